import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { Callout } from "./layout";
import { sentenceOf } from "./toasts";

interface FormDialogProps<Result> {
  title: string;
  /** The button's words. */
  confirm: string;
  /** Takes the fields' values by their names. */
  submit: (field: (name: string) => string) => Promise<Result>;
  /** What to show afterwards. With none, the dialog closes. */
  shown?: (result: Result) => ReactNode;
  onClose: () => void;
  children: ReactNode;
}

export function FormDialog<Result>({
  title,
  confirm,
  submit,
  shown,
  onClose,
  children,
}: FormDialogProps<Result>) {
  const attempt = useMutation({
    mutationFn: (fields: FormData) => submit((name) => fields.get(name) as string),
    onSuccess: shown ? undefined : onClose,
    // A result may be a secret.
    gcTime: 0,
  });
  if (shown && attempt.isSuccess) {
    return (
      <Dialog
        title={title}
        onClose={onClose}
        actions={
          <Button autoFocus onClick={onClose}>
            Close
          </Button>
        }
      >
        {shown(attempt.data)}
      </Dialog>
    );
  }
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          attempt.mutate(new FormData(event.currentTarget));
        }}
      >
        {children}
        {attempt.error && <Callout tone="bad">{sentenceOf(attempt.error)}</Callout>}
        <div className="dialog-actions">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" busy={attempt.isPending}>
            {confirm}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
