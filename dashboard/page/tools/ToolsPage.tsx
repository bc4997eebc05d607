import { Plug, Plus } from "lucide-react";
import { useState } from "react";
import { useApi, useMe } from "../api/queries";
import type { ServerView } from "../generated/protocol";
import { Button, Card, Dialog, Empty, Loaded, Page, Section } from "../ui";
import { Capabilities } from "./Capabilities";
import { ConnectPreset } from "./ConnectPreset";
import { Server } from "./Server";

export function ToolsPage() {
  const servers = useApi<ServerView[]>("/api/servers", ["tools"]);
  const isAdmin = useMe().data?.is_admin;
  const [isConnecting, setConnecting] = useState(false);
  const connect = isAdmin && (
    <Button variant="primary" icon={Plus} onClick={() => setConnecting(true)}>
      Connect a tool
    </Button>
  );
  const close = () => setConnecting(false);
  return (
    <Page
      title="Tools"
      description="What Jarvis can act in, and when it must ask you first."
      actions={connect}
    >
      <Section
        title="MCP servers"
        description={isAdmin === false && "Only an admin can add a server or change a policy."}
      >
        <Loaded query={servers}>
          {(servers) => (
            <Card>
              {servers.length === 0 ? (
                <Empty icon={Plug} title="No servers yet">
                  Connect Jira, GitHub or any other MCP server, and Jarvis can act there.
                </Empty>
              ) : (
                <ul className="rows">
                  {servers.map((server) => (
                    <Server key={server.name} server={server} isAdmin={isAdmin ?? false} />
                  ))}
                </ul>
              )}
            </Card>
          )}
        </Loaded>
      </Section>
      <Capabilities />
      {isConnecting && (
        <Dialog title="Connect a tool" onClose={close} actions={<Button onClick={close}>Close</Button>}>
          <ConnectPreset />
        </Dialog>
      )}
    </Page>
  );
}
