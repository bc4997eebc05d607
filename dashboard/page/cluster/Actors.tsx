import { ChevronDown, ChevronRight, RefreshCw, RotateCw } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { useAction } from "../api/queries";
import { ago, inWords } from "../format";
import type { ClusterView } from "../generated/protocol";
import { Badge, Button, Card, ConfirmDialog, IconButton, Section } from "../ui";
import { SearchBox } from "../ui/lists";
import { branchOf, rowsOf, type Row } from "./tree";

const MOST_ROWS = 300;

export function Actors({ cluster, onRefresh }: { cluster: ClusterView; onRefresh: () => void }) {
  const [filter, setFilter] = useState("");
  const [opened, setOpened] = useState(new Map<string, boolean>());
  const [restarting, setRestarting] = useState<Row>();
  const rows = rowsOf(cluster.nodes.map(branchOf), opened, filter);
  const refresh = (
    <Button small icon={RefreshCw} onClick={onRefresh}>
      Refresh counts
    </Button>
  );
  return (
    <Section
      title="Actors"
      description={`Starts, stops and failures show at once. The counts are from ${new Date(cluster.time).toLocaleTimeString()}.`}
      actions={refresh}
    >
      <SearchBox instant label="Filter actors by name or state" value={filter} onSearch={setFilter} />
      <Card className="actors">
        <table aria-label="Actors">
          <thead>
            <tr>
              <th scope="col">Actor</th>
              <th scope="col">State</th>
              <th scope="col" className="figure minor">
                Backlog
              </th>
              <th scope="col" className="figure minor">
                Handled
              </th>
              <th scope="col" className="figure minor">
                Restarts
              </th>
              <th scope="col">
                <span className="sr-only">Actions</span>
              </th>
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, MOST_ROWS).map((row) => (
              <ActorRow
                key={row.key}
                row={row}
                onFold={filter ? undefined : () => setOpened(new Map(opened).set(row.key, !row.isOpen))}
                onRestart={() => setRestarting(row)}
              />
            ))}
          </tbody>
        </table>
        <p className="small muted" role="status">
          {rows.length === 0 && "No actor matches."}
          {rows.length > MOST_ROWS && `${rows.length - MOST_ROWS} more rows. Fold a branch, or filter.`}
        </p>
      </Card>
      {restarting && <Restart row={restarting} onClose={() => setRestarting(undefined)} />}
    </Section>
  );
}

function ActorRow({ row, onFold, onRestart }: { row: Row; onFold?: () => void; onRestart: () => void }) {
  const { name, state, actor, children, isOpen } = row;
  const canRestart = actor && !actor.supervisor;
  // Nodes and supervisors handle little themselves, so they stand for what is under them.
  const { backlog, handled, restarts } = canRestart ? actor : row.total;
  const failure = actor?.last_failure;
  const Chevron = isOpen ? ChevronDown : ChevronRight;
  return (
    <tr>
      <th scope="row">
        <div className="actor" style={{ paddingLeft: `${row.depth}em` }}>
          {children.length > 0 ? (
            <button type="button" aria-expanded={isOpen} disabled={!onFold} onClick={onFold}>
              <Chevron aria-hidden />
              <span className={actor ? undefined : "item-name"}>{name}</span>
              <span className="muted">{children.length}</span>
            </button>
          ) : (
            <p>{name}</p>
          )}
          {failure && (
            <p className="warn">
              {failure.cause === "killed" ? "Restarted on request" : failure.cause} · {ago(failure.time)}
            </p>
          )}
        </div>
      </th>
      <td>
        {state === "running" || state === "up" ? (
          <span className="muted">{inWords(state)}</span>
        ) : (
          <Badge tone={state === "failed" || state === "unreachable" ? "bad" : "warn"}>
            {inWords(state)}
          </Badge>
        )}
      </td>
      {[backlog, handled, restarts].map((figure, column) => (
        <td key={column} className={figure ? "figure minor" : "figure minor muted"}>
          {figure.toLocaleString()}
        </td>
      ))}
      <td>
        {canRestart && <IconButton small icon={RotateCw} label={`Restart ${name}`} onClick={onRestart} />}
      </td>
    </tr>
  );
}

function Restart({ row: { node, name }, onClose }: { row: Row; onClose: () => void }) {
  const restart = useAction(() => api.post("/api/admin/restart", { node, actor: name }), {
    done: `Restarted ${name}.`,
    topics: ["cluster"],
  });
  return (
    <ConfirmDialog
      title="Restart this actor?"
      confirm="Restart"
      danger
      busy={restart.isPending}
      onConfirm={() => restart.mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p>
        <strong>{name}</strong> on {node} ends as it would in a crash, and recovers in the same way. That
        counts towards its budget of failures.
      </p>
    </ConfirmDialog>
  );
}
