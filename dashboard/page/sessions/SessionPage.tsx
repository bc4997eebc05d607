import { CircleStop, Pause, Play, SearchX } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { isRefused } from "../api/http";
import { useAction, useApi, useMe } from "../api/queries";
import { dateTime, inWords } from "../format";
import type { SessionStatus, SessionView } from "../generated/protocol";
import { go } from "../route";
import { Button, Callout, ConfirmDialog, Empty, Page, toast } from "../ui";
import { SearchBox } from "../ui/lists";
import { Connections } from "./Connections";
import { Matches } from "./Matches";
import { Share } from "./Share";
import { Transcript } from "./Transcript";
import { StatusBadge, titleOf } from "./words";

const BACK = { href: "#/sessions", label: "Sessions" };
const DONE: Record<SessionStatus, string> = {
  ACTIVE: "Resumed the Session.",
  PAUSED: "Paused the Session.",
  ENDED: "Ended the Session. Its history is kept.",
};

export function SessionPage({ id, query }: { id: string; query: URLSearchParams }) {
  const path = `/api/sessions/${encodeURIComponent(id)}`;
  const { data: session, error } = useApi<SessionView>(path, ["sessions", "forgotten"]);
  const me = useMe().data?.member.user;
  const text = query.get("q") ?? "";
  const seq = /^\d{1,15}$/.test(query.get("seq") ?? "") ? Number(query.get("seq")) : undefined;
  if (isRefused(error, "not_found") || isRefused(error, "malformed")) {
    return (
      <Page title="Session" back={BACK}>
        <Empty icon={SearchX} title="There is no such Session">
          The link may be wrong, or the Session may be somebody else’s.
        </Empty>
      </Page>
    );
  }
  const about = (
    <div className="row session-about">
      {session && <StatusBadge status={session.status} />}
      {session && `${inWords(session.type)} · opened ${dateTime(session.created_at)}`}
    </div>
  );
  return (
    <Page
      title={session ? titleOf(session) : "Session"}
      back={BACK}
      description={about}
      actions={
        session &&
        session.status !== "ENDED" && (
          <>
            {session.type !== "BACKGROUND" && <Share path={path} session={session} />}
            {session.user === me && <Controls path={path} status={session.status} />}
          </>
        )
      }
    >
      {session?.status === "PAUSED" && (
        <Callout tone="warn" icon={Pause}>
          While it is paused, this Session records nothing and Jarvis does not answer in it. To close the
          microphone too, mute it.
        </Callout>
      )}
      <div className="session">
        {text ? <Matches text={text} session={id} /> : <Transcript key={seq} session={id} seq={seq} />}
        <div className="session-search">
          <SearchBox
            label="Search this Session"
            value={text}
            onSearch={(words) => go(`/sessions/${id}${words && `?q=${encodeURIComponent(words)}`}`)}
          />
        </div>
        <Connections path={path} />
      </div>
    </Page>
  );
}

function Controls({ path, status }: { path: string; status: SessionStatus }) {
  const [isEnding, setEnding] = useState(false);
  const setStatus = useAction(
    (status: SessionStatus) => api.post(`${path}/status`, { status }).then(() => toast(DONE[status])),
    { topics: ["sessions"] },
  );
  const isPaused = status === "PAUSED";
  return (
    <>
      <Button
        variant={isPaused ? "primary" : "secondary"}
        icon={isPaused ? Play : Pause}
        onClick={() => setStatus.mutate(isPaused ? "ACTIVE" : "PAUSED")}
      >
        {isPaused ? "Resume" : "Pause"}
      </Button>
      <Button icon={CircleStop} onClick={() => setEnding(true)}>
        End
      </Button>
      {isEnding && (
        <ConfirmDialog
          title="End this Session?"
          confirm="End Session"
          danger
          busy={setStatus.isPending}
          onConfirm={() => setStatus.mutate("ENDED")}
          onClose={() => setEnding(false)}
        >
          <p>It takes nothing more, and cannot be resumed. Its history and its Memories are kept.</p>
        </ConfirmDialog>
      )}
    </>
  );
}
