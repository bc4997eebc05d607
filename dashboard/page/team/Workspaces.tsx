import { Building2, Plus } from "lucide-react";
import { useState } from "react";
import { continueAs } from "../api/account";
import { api } from "../api/client";
import { useAction, usePaged } from "../api/queries";
import type { Me, Tokens, WorkspaceView } from "../generated/protocol";
import { Badge, Button, FormDialog, Section, TextField } from "../ui";
import { ROLE_NAMES } from "./roles";
import { Row, Rows } from "../ui/Rows";

async function enter(id: string) {
  const tokens = await api.post<Tokens>(`/api/workspaces/${id}/login`);
  await api.post("/api/logout");
  await continueAs(tokens);
}

export function Workspaces({ me }: { me: Me }) {
  const [naming, setNaming] = useState<{ title: string; route: string; name: string } | null>(null);
  const entering = useAction(enter);
  const add = me.is_admin && (
    <Button
      small
      icon={Plus}
      onClick={() => setNaming({ title: "New Workspace", route: "/api/workspaces", name: "" })}
    >
      New Workspace
    </Button>
  );
  return (
    <Section
      title="Your Workspaces"
      description="Each has its own Members, Sessions and Memory."
      actions={add}
    >
      <Rows query={usePaged<WorkspaceView>("/api/workspaces", ["account"])}>
        {({ id, name, role }) => (
          <Row key={id} icon={Building2} title={name} note={ROLE_NAMES[role]}>
            {id !== me.member.workspace ? (
              <Button small onClick={() => entering.mutate(id)}>
                Switch <span className="sr-only">to {name}</span>
              </Button>
            ) : (
              <>
                <Badge tone="accent">You are here</Badge>
                {role !== "member" && (
                  <Button
                    small
                    onClick={() =>
                      setNaming({ title: "Rename this Workspace", route: "/api/workspace", name })
                    }
                  >
                    Rename
                  </Button>
                )}
              </>
            )}
          </Row>
        )}
      </Rows>
      {naming && (
        <FormDialog
          title={naming.title}
          confirm="Save"
          submit={(field) => api.post(naming.route, { name: field("name") })}
          onClose={() => setNaming(null)}
        >
          <TextField label="Name" name="name" required maxLength={64} defaultValue={naming.name} />
        </FormDialog>
      )}
    </Section>
  );
}
