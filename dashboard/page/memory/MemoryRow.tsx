import { Lock, Pencil, Quote, Trash2, Users } from "lucide-react";
import { useId, useState } from "react";
import { api } from "../api/client";
import { useAction, useMe } from "../api/queries";
import { ago, clock, dateTime, inWords } from "../format";
import type { Hit, Memory } from "../generated/protocol";
import { linkTo } from "../sessions/words";
import { Badge, IconButton, Loaded } from "../ui";
import { ForgetMemory } from "./forgetting";
import { Quotes, useMemories } from "./Quotes";
import { Correct } from "./writing";

interface Props {
  memory: Memory;
  /** If a search found it. */
  hit?: Hit;
}

export function MemoryRow({ memory, hit }: Props) {
  const me = useMe().data;
  const isOwn = me?.user.id === memory.owner;
  const [showsSources, setShowsSources] = useState(false);
  const [dialog, setDialog] = useState<"correct" | "forget">();
  const share = useAction(
    (shared: boolean) => api.post("/api/memories/share", { ids: [memory.id], shared }),
    {
      done: memory.shared
        ? "Only you can recall this now."
        : "Everyone in your Workspace can recall this now.",
      // A search's hits follow only `forgotten`.
      topics: ["memories", "forgotten"],
    },
  );
  const text = useId();
  const about = { "aria-describedby": text, small: true };
  const when = hit ? dateTime(memory.time) : clock(memory.time);
  return (
    <li className="memory">
      <p id={text} className={memory.superseded_by ? "verbatim muted" : "verbatim"}>
        {memory.text}
      </p>
      <p className="row small muted">
        {memory.kind !== "message" && <Badge tone="accent">{inWords(memory.kind)}</Badge>}
        <span>{memory.speaker ? `${memory.speaker} · ${when}` : when}</span>
        {memory.superseded_by && <Badge tone="warn">Replaced since</Badge>}
        {memory.shared && <Badge>{me && !isOwn ? "Shared with you" : "Shared"}</Badge>}
        {memory.expires_at && <Badge>Expires {ago(memory.expires_at)}</Badge>}
      </p>
      <div className="memory-actions">
        <IconButton
          {...about}
          icon={Quote}
          label="Sources"
          aria-expanded={showsSources}
          onClick={() => setShowsSources(!showsSources)}
        />
        {isOwn && (
          <>
            <IconButton {...about} icon={Pencil} label="Correct" onClick={() => setDialog("correct")} />
            <IconButton
              {...about}
              icon={memory.shared ? Lock : Users}
              label={memory.shared ? "Stop sharing" : "Share"}
              onClick={() => share.mutate(!memory.shared)}
            />
            <IconButton {...about} icon={Trash2} label="Forget" onClick={() => setDialog("forget")} />
          </>
        )}
      </div>
      {showsSources && <Sources memory={memory} hit={hit} isOwn={isOwn} />}
      {dialog === "correct" && <Correct memory={memory} onClose={() => setDialog(undefined)} />}
      {dialog === "forget" && <ForgetMemory memory={memory} onClose={() => setDialog(undefined)} />}
    </li>
  );
}

function originOf({ kind, connector_type, track }: Memory): string {
  if (kind === "note") return "A note, kept on request.";
  if (kind !== "message") return "Jarvis drew this from what was said.";
  if (connector_type === "import") return "Imported from a file.";
  if (track === "loopback") return "Heard from the far side of a call.";
  return track ? "Heard at the microphone." : `It came through the ${connector_type} Channel.`;
}

function Sources({ memory, hit, isOwn }: Props & { isOwn: boolean }) {
  const related = useMemories(
    memory.superseded_by ? [...memory.sources, memory.superseded_by] : memory.sources,
  );
  const around = hit && hit.before.length + hit.after.length > 0 ? [...hit.before, memory, ...hit.after] : [];
  return (
    <div className="memory-sources stack small">
      <Loaded query={related}>
        {(found) => {
          const sources = found.filter(({ id }) => id !== memory.superseded_by);
          const spoken = memory.kind === "message" ? memory : sources.find(({ kind }) => kind === "message");
          return (
            <>
              <p>
                {originOf(memory)} {isOwn && spoken && <a href={linkTo(spoken.entry)}>Open in its Session</a>}
              </p>
              <Evidence heading="Drawn from" memories={sources} />
              <Evidence heading="Said around it" memories={around} marked={memory.id} />
              <Evidence heading="It replaced" memories={hit?.replaced ?? []} />
              <Evidence
                heading="Replaced by"
                memories={found.filter(({ id }) => id === memory.superseded_by)}
              />
            </>
          );
        }}
      </Loaded>
    </div>
  );
}

function Evidence({ heading, ...quotes }: { heading: string; memories: Memory[]; marked?: string }) {
  if (quotes.memories.length === 0) return null;
  return (
    <>
      <p className="item-name">{heading}</p>
      <Quotes {...quotes} />
    </>
  );
}
