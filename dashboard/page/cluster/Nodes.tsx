import { Laptop, Server } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { useAction } from "../api/queries";
import { count, inWords } from "../format";
import type { NodeState, NodeView } from "../generated/protocol";
import { Badge, Button, Card, ConfirmDialog, type Tone } from "../ui";
import { actorsUnder, branchOf } from "./tree";

const TONES: Record<NodeState, Tone> = { up: "good", draining: "warn", unreachable: "bad" };

export function Nodes({ nodes }: { nodes: NodeView[] }) {
  const cores = nodes.filter(({ kind }) => kind === "core").length;
  return (
    <Card>
      <ul className="rows">
        {nodes.map((node) => (
          <Node key={node.name} node={node} hasPeers={cores > 1} />
        ))}
      </ul>
    </Card>
  );
}

function Node({ node, hasPeers }: { node: NodeView; hasPeers: boolean }) {
  const { name, kind, state } = node;
  const [isAsking, setAsking] = useState(false);
  const isDraining = state === "draining";
  const drain = useAction(() => api.post("/api/admin/drain", { node: name, draining: !isDraining }), {
    done: isDraining ? `${name} takes Sessions again.` : `${name} is handing its Sessions over.`,
    topics: ["cluster"],
  });
  const branch = branchOf(node);
  const actors = actorsUnder(branch);
  const failed = actors.filter((actor) => actor.state === "failed").length;
  const facts = [
    inWords(kind),
    node.address,
    actors.length > 0 && count(actors.length, "actor"),
    branch.total.restarts > 0 && count(branch.total.restarts, "restart"),
  ];
  const Icon = kind === "core" ? Server : Laptop;
  return (
    <li className="item">
      <span className="tile">
        <Icon aria-hidden />
      </span>
      <div className="grow">
        <div className="row">
          <h3>{name}</h3>
          <Badge tone={TONES[state]}>{inWords(state)}</Badge>
          {failed > 0 && <Badge tone="bad">{count(failed, "failed actor")}</Badge>}
        </div>
        <p className="small muted">{facts.filter(Boolean).join(" · ")}</p>
      </div>
      {(isDraining || (kind === "core" && state === "up" && hasPeers)) && (
        <Button small onClick={() => (isDraining ? drain.mutate() : setAsking(true))}>
          {isDraining ? "Stop draining" : "Drain"} <span className="sr-only">{name}</span>
        </Button>
      )}
      {isAsking && (
        <ConfirmDialog
          title={`Drain ${name}?`}
          confirm="Drain"
          busy={drain.isPending}
          onConfirm={() => drain.mutate(undefined, { onSuccess: () => setAsking(false) })}
          onClose={() => setAsking(false)}
        >
          <p>
            It hands its Sessions to the other nodes, and takes no more until you undo this. It keeps running.
          </p>
        </ConfirmDialog>
      )}
    </li>
  );
}
