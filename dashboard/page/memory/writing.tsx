// Putting words into Memory: a note, or a correction.

import { useId, useState } from "react";
import { api } from "../api/client";
import { useAction } from "../api/queries";
import type { Memory } from "../generated/protocol";
import { Button, Dialog, TextArea } from "../ui";

interface Props {
  title: string;
  label: string;
  hint: string;
  before?: string;
  path: string;
  done: string;
  onClose: () => void;
}

function TextDialog({ title, label, hint, before = "", path, done, onClose }: Props) {
  const [text, setText] = useState(before);
  const save = useAction(() => api.post(path, { text: text.trim() }), {
    done,
    topics: ["memories", "forgotten"],
  });
  const form = useId();
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button
        type="submit"
        form={form}
        variant="primary"
        busy={save.isPending}
        disabled={["", before].includes(text.trim())}
      >
        Save
      </Button>
    </>
  );
  return (
    <Dialog title={title} onClose={onClose} actions={actions}>
      <form
        id={form}
        onSubmit={(event) => {
          event.preventDefault();
          save.mutate(undefined, { onSuccess: onClose });
        }}
      >
        <TextArea
          label={label}
          hint={hint}
          rows={4}
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
      </form>
    </Dialog>
  );
}

export function AddNote({ onClose }: { onClose: () => void }) {
  return (
    <TextDialog
      title="Add a note"
      label="What should Jarvis remember?"
      hint="A note is kept until you forget it, whatever the retention."
      path="/api/memories"
      done="Jarvis will remember that."
      onClose={onClose}
    />
  );
}

export function Correct({ memory, onClose }: { memory: Memory; onClose: () => void }) {
  return (
    <TextDialog
      title="Correct this Memory"
      label="What it should say"
      hint="The old words are forgotten for good, with any fact or reply that was drawn from them."
      before={memory.text}
      path={`/api/memories/${memory.id}/correct`}
      done="Corrected. The old words are forgotten."
      onClose={onClose}
    />
  );
}
