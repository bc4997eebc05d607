import { Mail, UserRoundPlus } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { useAction, usePaged } from "../api/queries";
import { date } from "../format";
import type { Invitation, MemberRole, NewInvitation } from "../generated/protocol";
import { Button, Callout, Copyable, FormDialog, Section, SelectField } from "../ui";
import { ROLE_NAMES, RoleOptions } from "./roles";
import { Row, Rows } from "../ui/Rows";

export function Invitations({ own }: { own: MemberRole }) {
  const [isInviting, setInviting] = useState(false);
  const withdraw = useAction((id: string) => api.post(`/api/invitations/${id}/withdraw`), {
    done: "Withdrawn.",
    topics: ["account"],
  });
  const invite = (
    <Button small icon={UserRoundPlus} onClick={() => setInviting(true)}>
      Invite
    </Button>
  );
  return (
    <Section title="Invitations" actions={invite}>
      <Rows query={usePaged<Invitation>("/api/invitations", ["account"])} empty="No invitation is open.">
        {({ id, role, expires_at }) => (
          <Row key={id} icon={Mail} title={ROLE_NAMES[role]} note={`Open until ${date(expires_at)}`}>
            <Button small onClick={() => withdraw.mutate(id)}>
              Withdraw
            </Button>
          </Row>
        )}
      </Rows>
      {isInviting && (
        <FormDialog
          title="Invite somebody"
          confirm="Make a link"
          submit={(field) => api.post<NewInvitation>("/api/invitations", { role: field("role") })}
          shown={(invitation) => <Link {...invitation} />}
          onClose={() => setInviting(false)}
        >
          <SelectField
            label="Role"
            name="role"
            hint="Every Member can use this Core’s tools. An admin also invites and removes."
          >
            <RoleOptions own={own} />
          </SelectField>
        </FormDialog>
      )}
    </Section>
  );
}

function Link({ code, expires_at }: NewInvitation) {
  return (
    <>
      <Copyable text={`${location.origin}/#/join?code=${code}`}>
        It is shown only now, and works once, until {date(expires_at)}.
      </Copyable>
      {["127.0.0.1", "localhost", "[::1]"].includes(location.hostname) && (
        <Callout tone="warn">
          This address works only on this computer. For another, begin the link with the Core’s address on
          your network.
        </Callout>
      )}
    </>
  );
}
