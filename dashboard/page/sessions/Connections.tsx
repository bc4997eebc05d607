import { useApi } from "../api/queries";
import { ago, count, inWords } from "../format";
import type { Connection } from "../generated/protocol";
import { Badge, Loaded, Section } from "../ui";

/** One row for each link, since a device that sleeps and wakes leaves a Connection each time. */
function latestOfEachLink(connections: Connection[]): { latest: Connection; times: number }[] {
  const isOpen = (connection: Connection) => Number(connection.status === "CONNECTED");
  const ordered = [...connections].sort(
    (a, b) => isOpen(b) - isOpen(a) || Date.parse(b.connected_at) - Date.parse(a.connected_at),
  );
  const links = new Map<string, { latest: Connection; times: number }>();
  for (const connection of ordered) {
    const key = JSON.stringify([connection.connector_type, connection.link_id]);
    const { latest = connection, times = 0 } = links.get(key) ?? {};
    links.set(key, { latest, times: times + 1 });
  }
  return [...links.values()];
}

const SHOWN = 6;

export function Connections({ path }: { path: string }) {
  const query = useApi<Connection[]>(`${path}/connections`, ["connections"]);
  return (
    <Section title="Connections">
      <Loaded query={query}>
        {(connections) => {
          const rows = latestOfEachLink(connections).map((link) => <Row key={link.latest.id} {...link} />);
          if (rows.length === 0) return <p className="small muted">No Channel has joined this Session.</p>;
          return (
            <>
              <ul className="rows session-connections">{rows.slice(0, SHOWN)}</ul>
              {rows.length > SHOWN && (
                <details className="disclosure">
                  <summary>{rows.length - SHOWN} more</summary>
                  <ul className="rows session-connections">{rows.slice(SHOWN)}</ul>
                </details>
              )}
            </>
          );
        }}
      </Loaded>
    </Section>
  );
}

function Row({ latest, times }: { latest: Connection; times: number }) {
  const isOpen = latest.status === "CONNECTED";
  const when = latest.disconnected_at
    ? `Left ${ago(latest.disconnected_at)}`
    : `Joined ${ago(latest.connected_at)}`;
  return (
    <li>
      <div className="spread">
        <span className="item-name">{inWords(latest.connector_type)}</span>
        <Badge tone={isOpen ? "good" : "neutral"}>{inWords(latest.status)}</Badge>
      </div>
      <p className="small muted one-line" title={latest.link_id}>
        {latest.link_id}
      </p>
      <p className="small muted">
        {when}
        {times > 1 && ` · ${count(times, "visit")}`}
        {isOpen && latest.tools.length > 0 && (
          <>
            {" · "}
            <a href="#/tools">{count(latest.tools.length, "tool")}</a>
          </>
        )}
      </p>
    </li>
  );
}
