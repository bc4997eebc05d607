import { useQuery } from "@tanstack/react-query";
import { Brain, EyeOff, Eraser, Plus, SearchX } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { useAction, useApi, usePaged } from "../api/queries";
import { count, day } from "../format";
import type { Hit, Memory, MemoryKind, MemoryStatus, Recollection } from "../generated/protocol";
import { go, useRoute } from "../route";
import { Button, Callout, Card, Empty, Loaded, Page, Segmented } from "../ui";
import { grouped, More, SearchBox } from "../ui/lists";
import { ForgetPeriod } from "./forgetting";
import { MemoryRow } from "./MemoryRow";
import { AddNote } from "./writing";

const KINDS: { value: MemoryKind | ""; label: string }[] = [
  { value: "", label: "All" },
  { value: "decision", label: "Decisions" },
  { value: "commitment", label: "Commitments" },
  { value: "note", label: "Notes" },
  { value: "convention", label: "Conventions" },
  { value: "term", label: "Terms" },
  { value: "message", label: "Lines" },
];
/** Below this confidence, the Core calls a hit weak. */
const RELEVANT = 0.5;

export function MemoryPage() {
  const { query } = useRoute();
  const text = query.get("q") ?? "";
  const kind = KINDS.find(({ value }) => value === query.get("kind"))?.value ?? "";
  const [dialog, setDialog] = useState<"note" | "period">();
  const show = (view: { q: string; kind: string }) =>
    go(`/memory?${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`, {
      replace: true,
    });
  const actions = (
    <>
      <Button icon={Eraser} onClick={() => setDialog("period")}>
        Forget a period
      </Button>
      <Button icon={Plus} variant="primary" onClick={() => setDialog("note")}>
        Add a note
      </Button>
    </>
  );
  return (
    <Page title="Memory" description="What Jarvis remembers, and where it heard it." actions={actions}>
      <Warnings />
      <div className="stack">
        <SearchBox
          label="Search Memory"
          placeholder="What did we decide about the retry limit?"
          value={text}
          onSearch={(q) => show({ q, kind })}
        />
        <Segmented
          label="Kind of Memory"
          value={kind}
          options={KINDS}
          onChange={(kind) => show({ q: text, kind })}
        />
      </div>
      {text ? <Found text={text} kind={kind} /> : <Newest kind={kind} />}
      {dialog === "note" && <AddNote onClose={() => setDialog(undefined)} />}
      {dialog === "period" && <ForgetPeriod onClose={() => setDialog(undefined)} />}
    </Page>
  );
}

function Warnings() {
  const fault = useApi<MemoryStatus>("/api/memories/status", ["memories"]).data?.fault;
  const record = useApi<{ off_the_record: boolean }>("/api/memories/record", ["memories", "turns"]).data;
  const resume = useAction(() => api.post("/api/memories/record", { off_the_record: false }), {
    done: "You are back on the record.",
    topics: ["memories"],
  });
  const action = (
    <Button small busy={resume.isPending} onClick={() => resume.mutate()}>
      Go back on the record
    </Button>
  );
  return (
    <>
      {fault && <Callout tone="bad">Search is not working: {fault}</Callout>}
      {record?.off_the_record && (
        <Callout tone="warn" icon={EyeOff} action={action}>
          You are off the record in every Session, so nothing new is remembered.
        </Callout>
      )}
    </>
  );
}

function Newest({ kind }: { kind: string }) {
  const memories = usePaged<Memory>("/api/memories", ["memories", "forgotten"], { kinds: kind });
  const days = grouped(memories.items, (memory) => day(memory.time));
  return (
    <Loaded query={memories}>
      {() => (
        <>
          {days.length === 0 && (
            <Empty icon={Brain} title={kind ? "None of these yet" : "Nothing is remembered yet"}>
              Jarvis keeps what it hears. After a conversation it draws out decisions, commitments,
              conventions and terms.
            </Empty>
          )}
          {days.map(({ heading, items }) => (
            <div className="stack" key={new Date(items[0].time).toDateString()}>
              <h2 className="group-heading">{heading}</h2>
              <Card>
                <ul className="rows">
                  {items.map((memory) => (
                    <MemoryRow key={memory.id} memory={memory} />
                  ))}
                </ul>
              </Card>
            </div>
          ))}
          <More query={memories}>Show older Memories</More>
        </>
      )}
    </Loaded>
  );
}

function Found({ text, kind }: { text: string; kind: string }) {
  const found = useQuery({
    queryKey: ["recollection", text, kind],
    queryFn: () =>
      api.post<Recollection>("/api/memories/search", {
        text,
        limit: 20,
        neighbours: 2,
        filter: { kinds: kind ? [kind] : [] },
      }),
    // Not `memories`: each search raises its hits' relevance, so talk must not repeat it.
    meta: { topics: ["forgotten"] },
    gcTime: 0,
  });
  return (
    <Loaded query={found}>
      {({ hits, incomplete }) => {
        const close = hits.filter((hit) => hit.confidence >= RELEVANT);
        const weak = hits.filter((hit) => hit.confidence < RELEVANT);
        return (
          <>
            {incomplete && <Callout tone="warn">Some may be missing: {incomplete}</Callout>}
            <div role="status" className={close.length > 0 ? "sr-only" : undefined}>
              {close.length > 0 ? (
                count(close.length, "match", "matches")
              ) : (
                <Empty icon={SearchX} title="Nothing matches closely">
                  Try other words, a person’s name, or a time such as “last week”.
                </Empty>
              )}
            </div>
            <Hits heading="Best matches" hits={close} />
            <Hits heading="Weaker matches" hits={weak} />
          </>
        );
      }}
    </Loaded>
  );
}

function Hits({ heading, hits }: { heading: string; hits: Hit[] }) {
  if (hits.length === 0) return null;
  return (
    <div className="stack">
      <h2 className="group-heading">{heading}</h2>
      <Card>
        <ul className="rows">
          {hits.map((hit) => (
            <MemoryRow key={hit.memory.id} memory={hit.memory} hit={hit} />
          ))}
        </ul>
      </Card>
    </div>
  );
}
