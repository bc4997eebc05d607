import { History } from "lucide-react";
import { useApi, usePaged } from "../api/queries";
import { ago, clock, count, day, inWords } from "../format";
import type { ConnectionView, SessionType, SessionView } from "../generated/protocol";
import { go } from "../route";
import { Badge, Card, Empty, LinkButton, Loaded, Page, Segmented } from "../ui";
import { grouped, More, SearchBox } from "../ui/lists";
import { Matches } from "./Matches";
import { StatusBadge, titleOf, TYPE_ICONS } from "./words";

const TYPES = [
  { value: "", label: "All" },
  ...Object.keys(TYPE_ICONS).map((type) => ({ value: type as SessionType, label: inWords(type) })),
];

export function SessionList({ query }: { query: URLSearchParams }) {
  const text = query.get("q") ?? "";
  const type = TYPES.find(({ value }) => value === query.get("type"))?.value ?? "";
  return (
    <Page title="Sessions" description="Every conversation, and what Jarvis did in it.">
      <div className="stack">
        <SearchBox
          label="Search Sessions"
          placeholder="Search what was said, typed or answered"
          value={text}
          onSearch={(words) => go(words ? `/sessions?q=${encodeURIComponent(words)}` : "/sessions")}
        />
        {!text && (
          <Segmented
            label="Type of Session"
            value={type}
            options={TYPES}
            onChange={(chosen) => go(chosen ? `/sessions?type=${chosen}` : "/sessions", { replace: true })}
          />
        )}
      </div>
      {text ? <Matches text={text} /> : <Days type={type} />}
    </Page>
  );
}

function Days({ type }: { type: string }) {
  const sessions = usePaged<SessionView>("/api/sessions", ["sessions", "forgotten"], { type });
  const connections = useApi<ConnectionView[]>("/api/connections", ["connections"]).data ?? [];
  const days = grouped(sessions.items, (session) => day(session.created_at));
  const none = (
    <Empty
      icon={History}
      title={type ? `No ${inWords(type)} Sessions` : "No Sessions yet"}
      action={<LinkButton href="#/live">Go to Live</LinkButton>}
    >
      Whatever you say or type to Jarvis is kept here.
    </Empty>
  );
  return (
    <Loaded query={sessions}>
      {() => (
        <>
          {days.length === 0 && none}
          {days.map(({ heading, items }) => (
            <div className="stack" key={items[0].id}>
              <h2 className="group-heading">{heading}</h2>
              <Card>
                <ul className="rows link-rows">
                  {items.map((session) => (
                    <Row
                      key={session.id}
                      session={session}
                      connected={connections.filter((open) => open.session === session.id).length}
                    />
                  ))}
                </ul>
              </Card>
            </div>
          ))}
          <More query={sessions}>Show older Sessions</More>
        </>
      )}
    </Loaded>
  );
}

function Row({ session, connected }: { session: SessionView; connected: number }) {
  const Icon = TYPE_ICONS[session.type];
  const used = session.updated_at > session.created_at ? ` · last used ${ago(session.updated_at)}` : "";
  return (
    <li>
      <a className="item" href={`#/sessions/${session.id}`}>
        <span className="tile">
          <Icon aria-hidden />
        </span>
        <div className="grow">
          <p className="item-name one-line">{titleOf(session)}</p>
          <p className="small muted">
            {inWords(session.type)} · {clock(session.created_at)}
            {used}
          </p>
        </div>
        {connected > 0 && <Badge tone="accent">{count(connected, "Connection")}</Badge>}
        {session.status !== "ACTIVE" && <StatusBadge status={session.status} />}
      </a>
    </li>
  );
}
