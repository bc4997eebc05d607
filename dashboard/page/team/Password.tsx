import { useState } from "react";
import { continueAs } from "../api/account";
import { api } from "../api/client";
import type { Tokens } from "../generated/protocol";
import { Button, FormDialog, TextField } from "../ui";

async function change(field: (name: string) => string) {
  if (field("new") !== field("again")) throw new Error("the two new passwords differ; type them again");
  await continueAs(
    await api.post<Tokens>("/api/me/password", { current: field("current"), new: field("new") }),
  );
}

export function Password() {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button small onClick={() => setOpen(true)}>
        Change your password
      </Button>
      {isOpen && (
        <FormDialog
          title="Change your password"
          confirm="Change it"
          submit={change}
          onClose={() => setOpen(false)}
        >
          <TextField
            label="Current password"
            name="current"
            type="password"
            required
            autoComplete="current-password"
          />
          <TextField
            label="New password"
            name="new"
            type="password"
            required
            minLength={8}
            autoComplete="new-password"
            hint="At least 8 characters. Your other logins end."
          />
          <TextField
            label="The new one again"
            name="again"
            type="password"
            required
            autoComplete="new-password"
          />
        </FormDialog>
      )}
    </>
  );
}
