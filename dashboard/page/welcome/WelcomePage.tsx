import { Check, Users } from "lucide-react";
import type { ReactNode } from "react";
import { coreLink } from "../api/changes";
import { useAction, useApi } from "../api/queries";
import { askBridge, useBridge } from "../bridge/store";
import type { ServerView } from "../generated/protocol";
import { go } from "../route";
import { useStore } from "../store";
import { ConnectPreset } from "../tools/ConnectPreset";
import { Badge, Button, Callout, Page } from "../ui";
import { MicrophoneStep, ModelsStep, WakeStep } from "./deviceSteps";
import { Step } from "./Step";
import "./welcome.css";

export function WelcomePage() {
  const { link, setup } = useBridge();
  const finish = useAction(async () => {
    if (setup?.is_first_run) await askBridge({ action: "finish_first_run" });
    go("/live");
  });
  const button = (variant: "ghost" | "primary", label: ReactNode) => (
    <Button variant={variant} disabled={finish.isPending} onClick={() => finish.mutate()}>
      {label}
    </Button>
  );
  return (
    <div className="welcome">
      <Page
        title="Welcome to Jarvis"
        description="It listens through your day, remembers what was said, and acts when you call it by name."
        actions={button("ghost", "Skip setup")}
      >
        <Callout tone="warn" icon={Users}>
          <strong>Recording other people may need their consent.</strong> In many places the law asks for it,
          so tell them that Jarvis is listening. Audio is not kept, but the words are. Mute and Off the record
          are always at the top of this page.
        </Callout>
        <ol className="setup-steps">
          {link !== "absent" && (
            <>
              <ModelsStep />
              <MicrophoneStep />
              <WakeStep />
            </>
          )}
          <ToolStep />
        </ol>
        <div className="row setup-end">
          {button(
            "primary",
            <>
              <Check aria-hidden /> Finish setup
            </>,
          )}
        </div>
      </Page>
    </div>
  );
}

function ToolStep() {
  const isCoreUp = useStore(coreLink) === "open";
  const running =
    useApi<ServerView[]>("/api/servers", ["tools"]).data?.filter(
      ({ status, is_built_in }) => status === "running" && !is_built_in,
    ) ?? [];
  return (
    <Step title="Connect a tool" isDone={running.length > 0}>
      <p className="muted">
        Jarvis files tickets, opens pull requests and sends messages in the tools that you connect. You can
        also do this later, in Tools.
      </p>
      {running.length > 0 && (
        <div className="row">
          {running.map(({ name }) => (
            <Badge key={name} tone="good">
              {name} is connected
            </Badge>
          ))}
        </div>
      )}
      {isCoreUp ? (
        <ConnectPreset />
      ) : (
        <p className="small muted">The choices appear once Jarvis has started.</p>
      )}
    </Step>
  );
}
