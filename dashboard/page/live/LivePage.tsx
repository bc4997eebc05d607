import { Bookmark, Hourglass, MonitorCheck, Pause } from "lucide-react";
import { api } from "../api/client";
import { useAction } from "../api/queries";
import { isMicrophoneOpen } from "../bridge/hearing";
import { control, useBridge } from "../bridge/store";
import type { Session } from "../generated/protocol";
import { Button, Callout, Empty } from "../ui";
import { useTitle } from "../ui/layout";
import { rejoin, useFeed, useLiveChannel } from "./channel";
import { Composer } from "./Composer";
import { Transcript } from "./Transcript";
import { Work } from "./Work";
import "./live.css";

const SESSION_NAMES = {
  BACKGROUND: "Today’s Session",
  CHAT: "Chat Session",
  CALL: "Call Session",
  COPILOT: "Copilot Session",
};

export function LivePage() {
  useTitle("Live");
  const channel = useLiveChannel();
  const { session, refusal } = useFeed(channel);
  const { link, state } = useBridge();
  const isCopilot = state?.session?.type === "COPILOT";
  const hasEnded = session?.status === "ENDED" || refusal?.code === "session_ended";
  const join = (type: "BACKGROUND" | "COPILOT") => control({ control: "join", join: { latest: type } });

  return (
    <div className="live">
      <header className="live-head column">
        <h1>Live</h1>
        <span className="grow small clipped">
          {session && <a href={`#/sessions/${session.id}`}>{SESSION_NAMES[session.type]}</a>}
        </span>
        {link === "open" && state?.session && (
          <>
            {isMicrophoneOpen(state) && (
              <Button
                small
                icon={Bookmark}
                className="shrinks"
                onClick={() => control({ control: "mark" }, "The last minute is marked, in Today.")}
              >
                <span>Mark the last minute</span>
              </Button>
            )}
            <Button small icon={MonitorCheck} onClick={() => join(isCopilot ? "BACKGROUND" : "COPILOT")}>
              {isCopilot ? "Leave copilot" : "Start copilot"}
            </Button>
          </>
        )}
      </header>
      {channel ? (
        <Transcript key={session?.id} channel={channel} />
      ) : (
        <div className="transcript">
          <Empty icon={Hourglass} title="Waiting for a Session">
            The transcript appears as soon as Jarvis has started.
          </Empty>
        </div>
      )}
      <div className="dock column">
        {isCopilot && (
          <Callout tone="accent" icon={MonitorCheck}>
            {state.switches.screen_off
              ? "Copilot is on, but the screen is off: Jarvis sees no window and no screen."
              : "Copilot is on. Each request comes with your active window and, if you allow it, the screen."}
          </Callout>
        )}
        {session?.status === "PAUSED" && <Paused session={session} />}
        {hasEnded && (
          <Callout
            action={
              <Button small onClick={() => (link === "absent" ? rejoin(null) : join("BACKGROUND"))}>
                Start another
              </Button>
            }
          >
            This Session has ended.
          </Callout>
        )}
        <Work session={session?.id} />
        <Composer channel={channel} />
      </div>
    </div>
  );
}

function Paused({ session }: { session: Session }) {
  const resume = useAction(() => api.post(`/api/sessions/${session.id}/status`, { status: "ACTIVE" }));
  const action = (
    <Button small busy={resume.isPending} onClick={() => resume.mutate()}>
      Resume
    </Button>
  );
  return (
    <Callout tone="warn" icon={Pause} action={action}>
      This Session is paused. It records nothing and answers nothing.
    </Callout>
  );
}
