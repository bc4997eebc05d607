import { Users } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { useAction, useApi, useMe, usePaged } from "../api/queries";
import type { MemberView, SessionView } from "../generated/protocol";
import { Button, Dialog, Switch } from "../ui";
import { More } from "../ui/lists";

interface ShareProps {
  path: string;
  session: SessionView;
}

export function Share(props: ShareProps) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button icon={Users} onClick={() => setOpen(true)}>
        {typeof props.session.shared_after === "number" ? "Shared" : "Share"}
      </Button>
      {isOpen && <People {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

function People({ path, session, onClose }: ShareProps & { onClose: () => void }) {
  const me = useMe().data?.member.user;
  const members = usePaged<MemberView>("/api/members", ["account"]);
  const present = useApi<string[]>(`${path}/participants`, ["sessions"]).data;
  const change = useAction(
    (sharing: { add?: string[]; remove?: string[] }) => api.post(`${path}/share`, sharing),
    {
      topics: ["sessions"],
    },
  );
  const others = members.items.filter(({ user }) => user !== session.user);
  return (
    <Dialog
      title="Who is in this Session"
      onClose={onClose}
      actions={<Button onClick={onClose}>Close</Button>}
    >
      <div className="stack">
        <p>
          They see what is said from the time that it is first shared. From then on, Jarvis draws on nobody’s
          private Memory in it.
        </p>
        {members.isSuccess && others.length === 0 && (
          <p className="muted">Invite somebody on the Team page first.</p>
        )}
        {others.map(({ user, username }) => {
          const isIn = present?.includes(user) ?? false;
          return (
            <Switch
              key={user}
              label={username}
              checked={isIn}
              disabled={!present || (isIn && me !== session.user && me !== user)}
              onChange={() => change.mutate(isIn ? { remove: [user] } : { add: [user] })}
            />
          );
        })}
        <More query={members}>Show more</More>
      </div>
    </Dialog>
  );
}
