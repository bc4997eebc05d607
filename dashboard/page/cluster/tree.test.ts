import { expect, test } from "vitest";
import type { ActorView } from "../generated/protocol";
import { branchOf, rowsOf } from "./tree";

function actor(id: number, name: string, more: Partial<ActorView> = {}): ActorView {
  const figures = { backlog: 1, handled: 10, restarts: 0, last_failure: null };
  return { id, name, supervisor: false, state: "running", children: [], ...figures, ...more };
}

const sessions = Array.from({ length: 21 }, (_, n) =>
  actor(n, `Session ${n}`, n === 7 ? { state: "failed" } : {}),
);
const actors = [
  actor(100, "Sessions", { supervisor: true, children: sessions }),
  actor(101, "McpServers", { supervisor: true, children: [actor(102, "jira", { restarts: 3 })] }),
];
const nodes = ["a", "b"].map((name) => branchOf({ name, kind: "core", state: "up", address: null, actors }));
const names = (opened: [string, boolean][], filter = "") =>
  rowsOf(nodes, new Map(opened), filter).map((row) => row.name);

test("a node sums all that is under it", () => {
  expect(nodes[0]?.total).toEqual({ backlog: 24, handled: 240, restarts: 3 });
});

test("a large supervisor starts folded, and folding on one node leaves the other alone", () => {
  const key = nodes[0]?.children[1]?.key ?? "";
  expect(names([[key, false]])).toEqual([
    "a",
    "Sessions",
    "McpServers",
    "b",
    "Sessions",
    "McpServers",
    "jira",
  ]);
});

test("a filter looks inside what is folded, and keeps the ancestors", () => {
  expect(names([], "FAIL")).toEqual(["a", "Sessions", "Session 7", "b", "Sessions", "Session 7"]);
  expect(names([], "nothing")).toEqual([]);
});
