import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { useAction, usePaged } from "../api/queries";
import { date } from "../format";
import type { ApiToken, NewApiToken } from "../generated/protocol";
import { Button, ConfirmDialog, Copyable, FormDialog, Section, SelectField, TextField } from "../ui";
import { Row, Rows } from "../ui/Rows";

export function ApiTokens() {
  const [isAdding, setAdding] = useState(false);
  const [doomed, setDoomed] = useState<ApiToken | null>(null);
  const revoke = useAction((id: string) => api.post(`/api/tokens/${id}/revoke`), {
    done: "Revoked.",
    topics: ["account"],
  });
  const add = (
    <Button small icon={Plus} onClick={() => setAdding(true)}>
      New token
    </Button>
  );
  return (
    <Section
      title="Your API tokens"
      description="A program that has one acts as you, in this Workspace."
      actions={add}
    >
      <Rows query={usePaged<ApiToken>("/api/tokens", ["account"])} empty="You have no API token.">
        {(token) => (
          <Row
            key={token.id}
            icon={KeyRound}
            title={token.name}
            note={`Made ${date(token.created_at)} · until ${token.expires_at ? date(token.expires_at) : "it is revoked"}`}
          >
            <Button small onClick={() => setDoomed(token)}>
              Revoke <span className="sr-only">{token.name}</span>
            </Button>
          </Row>
        )}
      </Rows>
      {isAdding && (
        <FormDialog
          title="New API token"
          confirm="Make it"
          submit={(field) =>
            api.post<NewApiToken>("/api/tokens", { name: field("name"), days: Number(field("days")) || null })
          }
          shown={({ token }) => (
            <Copyable text={token}>It is shown only now. Keep it as you would a password.</Copyable>
          )}
          onClose={() => setAdding(false)}
        >
          <TextField label="What it is for" name="name" required maxLength={64} />
          <SelectField label="It lasts" name="days" defaultValue="90">
            <option value="30">30 days</option>
            <option value="90">90 days</option>
            <option value="365">A year</option>
            <option value="">Until it is revoked</option>
          </SelectField>
        </FormDialog>
      )}
      {doomed && (
        <ConfirmDialog
          title={`Revoke ${doomed.name}?`}
          confirm="Revoke"
          danger
          busy={revoke.isPending}
          onConfirm={() => revoke.mutate(doomed.id, { onSuccess: () => setDoomed(null) })}
          onClose={() => setDoomed(null)}
        >
          <p>Whatever uses it is shut out at once.</p>
        </ConfirmDialog>
      )}
    </Section>
  );
}
