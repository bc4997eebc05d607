// The actors of every node as a list of rows: summed, filtered and folded.

import type { ActorState, ActorView, NodeState, NodeView } from "../generated/protocol";

/** A branch with more children than this starts folded. */
const OPEN_UP_TO = 20;

export type Figures = Pick<ActorView, "backlog" | "handled" | "restarts">;

export interface Branch {
  key: string;
  node: string;
  name: string;
  state: ActorState | NodeState;
  /** A node has none. */
  actor?: ActorView;
  /** With everything under it. */
  total: Figures;
  children: Branch[];
}

export interface Row extends Branch {
  depth: number;
  isOpen: boolean;
}

function sumOf(children: Branch[], own: Figures = { backlog: 0, handled: 0, restarts: 0 }): Figures {
  const sum = (figure: keyof Figures) =>
    children.reduce((sum, child) => sum + child.total[figure], own[figure]);
  return { backlog: sum("backlog"), handled: sum("handled"), restarts: sum("restarts") };
}

export function branchOf({ name: node, state, actors }: NodeView): Branch {
  const grow = (actor: ActorView): Branch => {
    const children = actor.children.map(grow);
    const { id, name, state } = actor;
    return { key: `${id} of ${node}`, node, name, state, actor, total: sumOf(children, actor), children };
  };
  const children = actors.map(grow);
  return { key: `node ${node}`, node, name: node, state, total: sumOf(children), children };
}

export const actorsUnder = (branch: Branch): Branch[] =>
  branch.children.flatMap((child) => [child, ...actorsUnder(child)]);

/** A filter looks inside what is folded, and keeps the ancestors of what it finds. */
export function rowsOf(branches: Branch[], opened: Map<string, boolean>, filter: string, depth = 0): Row[] {
  const wanted = filter.toLowerCase();
  return branches.flatMap((branch) => {
    const isOpen = wanted !== "" || (opened.get(branch.key) ?? branch.children.length <= OPEN_UP_TO);
    const under = isOpen ? rowsOf(branch.children, opened, wanted, depth + 1) : [];
    const matches = branch.name.toLowerCase().includes(wanted) || branch.state.startsWith(wanted);
    return matches || under.length > 0 ? [{ ...branch, depth, isOpen }, ...under] : [];
  });
}
