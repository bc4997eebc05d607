import { UserRound } from "lucide-react";
import { useState } from "react";
import { continueAs } from "../api/account";
import { api } from "../api/client";
import { useAction, usePaged } from "../api/queries";
import { date } from "../format";
import type { Member, MemberView } from "../generated/protocol";
import { Badge, Button, ConfirmDialog, Section, SelectField } from "../ui";
import { manages, ROLE_NAMES, RoleOptions } from "./roles";
import { Row, Rows } from "../ui/Rows";

export function Members({ me }: { me: Member }) {
  return (
    <Section title="Members">
      <Rows query={usePaged<MemberView>("/api/members", ["account"])}>
        {(member) => <MemberRow key={member.user} member={member} me={me} />}
      </Rows>
    </Section>
  );
}

function MemberRow({ member, me }: { member: MemberView; me: Member }) {
  const [{ name }, isMe, route] = [member.profile, member.user === me.user, `/api/members/${member.user}`];
  const [isAsking, setAsking] = useState(false);
  const setRole = useAction((role: string) => api.post(`${route}/role`, { role }), {
    done: "The role is changed.",
    topics: ["account"],
  });
  const remove = useAction(
    async () => {
      await api.post(`${route}/remove`);
      if (isMe) await continueAs(undefined);
    },
    { topics: ["account"] },
  );
  const [isManaged, verb] = [manages(me.role, member.role), isMe ? "Leave" : "Remove"];
  return (
    <Row
      icon={UserRound}
      title={isMe ? `${name} (you)` : name}
      note={`${member.username} · joined ${date(member.joined_at)}`}
    >
      {isManaged && !isMe ? (
        <SelectField
          label={`Role of ${name}`}
          hideLabel
          value={member.role}
          onChange={({ target }) => setRole.mutate(target.value)}
        >
          <RoleOptions own={me.role} />
        </SelectField>
      ) : (
        <Badge>{ROLE_NAMES[member.role]}</Badge>
      )}
      {(isManaged || isMe) && (
        <Button small onClick={() => setAsking(true)}>
          {verb} <span className="sr-only">{isMe ? "this Workspace" : name}</span>
        </Button>
      )}
      {isAsking && (
        <ConfirmDialog
          title={isMe ? "Leave this Workspace?" : `Remove ${name}?`}
          confirm={verb}
          danger
          busy={remove.isPending}
          onConfirm={() => remove.mutate()}
          onClose={() => setAsking(false)}
        >
          <p>
            {isMe ? "Your" : "Their"} logins, API tokens and devices here end at once. Sessions and Memories
            are kept, and come back with a new invitation.
          </p>
        </ConfirmDialog>
      )}
    </Row>
  );
}
