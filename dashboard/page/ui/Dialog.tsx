import { useId, useLayoutEffect, useRef, type ReactNode } from "react";
import { Button } from "./Button";
import { ToastList } from "./ToastList";

interface DialogProps {
  title: string;
  /** Called for Escape. The dialog is open for as long as it is rendered. */
  onClose: () => void;
  actions?: ReactNode;
  children?: ReactNode;
  /** It opens unasked, so it takes the focus itself: a key meant for something else must press no button. */
  interrupts?: boolean;
}

export function Dialog({ title, onClose, actions, children, interrupts }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    if (interrupts) element?.focus();
    return () => element?.close();
  }, [interrupts]);
  return (
    <dialog
      ref={dialog}
      className="dialog"
      role={interrupts ? "alertdialog" : undefined}
      tabIndex={-1}
      aria-labelledby={heading}
      onCancel={(event) => {
        event.preventDefault();
        onClose();
      }}
    >
      <h2 id={heading}>{title}</h2>
      <div className="stack">{children}</div>
      {actions && <div className="dialog-actions">{actions}</div>}
      <ToastList />
    </dialog>
  );
}

interface ConfirmProps extends Pick<DialogProps, "title" | "onClose" | "children"> {
  /** The button's words, such as "Forget". */
  confirm: string;
  danger?: boolean;
  busy?: boolean;
  onConfirm: () => void;
}

export function ConfirmDialog({ confirm, danger, busy, onConfirm, ...dialog }: ConfirmProps) {
  const actions = (
    <>
      <Button onClick={dialog.onClose}>Cancel</Button>
      <Button variant={danger ? "danger" : "primary"} busy={busy} onClick={onConfirm}>
        {confirm}
      </Button>
    </>
  );
  return <Dialog {...dialog} actions={actions} />;
}
