import { describe, expect, test } from "vitest";
import type { StepDetail } from "../generated/protocol";
import { excerpt } from "./excerpt";
import { callsOf, phasesOf, readTurn, totalOf, type ReadSteps } from "./turns";

const HEARD = { fact: "input_accepted", queued: false };
const PAGE = 3;

function journal(...facts: object[]): StepDetail[] {
  const blank = { took_ms: 0, content: null, words: null, recalled: [] };
  return facts.map((fact, place) => ({ ...blank, seq: place + 1, ...fact }) as unknown as StepDetail);
}

/** Pages as the Core does. */
function reader(steps: StepDetail[]): ReadSteps {
  return (from) => {
    const beyond = steps.filter(({ seq }) => ("after" in from ? seq > from.after : seq < from.before));
    const items = "after" in from ? beyond.slice(0, PAGE) : beyond.slice(-PAGE);
    const edge = "after" in from ? items.at(-1) : items[0];
    return Promise.resolve({ items, next: beyond.length > PAGE ? (edge?.seq ?? null) : null });
  };
}

const heard = (lines: number) => Array<object>(lines).fill(HEARD);

const APPROVAL = journal(
  HEARD,
  { fact: "turn_started", turn: "t", input: "request", took_ms: 4 },
  { fact: "call_planned", turn: "t", call: "look", server: "jarvis", tool: "search_memory" },
  { fact: "call_finished", turn: "t", call: "look", status: "succeeded", took_ms: 30 },
  { fact: "model_replied", turn: "t", step: "draft", took_ms: 900 },
  {
    fact: "call_planned",
    turn: "t",
    call: "write",
    server: "jira",
    tool: "jira_update_issue",
    content: { key: "JX-1" },
  },
  { fact: "replied", turn: "t", step: "ask" },
  { fact: "question_asked", turn: "t", step: "ask" },
  { fact: "turn_started", turn: "other", input: "aside" },
  { fact: "turn_ended", turn: "other", outcome: "completed" },
  HEARD,
  { fact: "question_answered", turn: "t", input: "yes", took_ms: 40_000 },
  { fact: "call_finished", turn: "t", call: "write", status: "unknown", took_ms: 200 },
  { fact: "turn_ended", turn: "t", outcome: "completed" },
  HEARD,
);
const OWN = [2, 3, 4, 5, 6, 7, 8, 12, 13, 14];

describe("reading a turn", () => {
  test.each([
    ["its request", { id: "request", seq: 1 }],
    ["its reply", { id: "reply", seq: 7 }],
    ["the answer to its question", { id: "yes", seq: 11 }],
  ])("from %s gives all of its steps and no other turn's", async (_, message) => {
    const { steps, isCutShort } = await readTurn(reader(APPROVAL), message);
    expect(steps.map(({ seq }) => seq)).toEqual(OWN);
    expect(isCutShort).toBe(false);
  });

  test("a dropped input gives the step that says why", async () => {
    const steps = journal(HEARD, HEARD, { fact: "input_dropped", input: "thanks" }, ...heard(100));
    expect(await readTurn(reader(steps), { id: "thanks", seq: 1 })).toEqual({
      steps: [steps[2]],
      isCutShort: false,
    });
  });

  test("one that is under way is whole, and one that ends far off is cut short", async () => {
    const start = [HEARD, { fact: "turn_started", turn: "t", input: "request" }];
    const read = (steps: StepDetail[]) => readTurn(reader(steps), { id: "request", seq: 1 });
    expect((await read(journal(...start, ...heard(5)))).isCutShort).toBe(false);
    expect((await read(journal(...start, ...heard(100), { fact: "turn_ended", turn: "t" }))).isCutShort).toBe(
      true,
    );
  });
});

describe("a turn's account", () => {
  const steps = APPROVAL.filter(({ seq }) => OWN.includes(seq));

  test("puts each millisecond in one phase", () => {
    const phases = phasesOf(steps);
    expect(phases.map(({ work, ms }) => `${work} ${ms}`)).toEqual([
      "other 4",
      "recalling 30",
      "model 900",
      "waiting 40000",
      "tool 200",
    ]);
    expect(totalOf(phases)).toBe(41_134);
  });

  test("counts a question that expired as waiting", () => {
    const expired = journal(
      { fact: "question_asked", turn: "t" },
      { fact: "turn_ended", turn: "t", took_ms: 9000 },
    );
    expect(phasesOf(expired)).toMatchObject([{ work: "waiting", ms: 9000 }]);
  });

  test("lets a late answer replace an unknown outcome", () => {
    expect(callsOf(steps)[1]).toMatchObject({ arguments: { key: "JX-1" }, status: "unknown" });
    const late = journal({ fact: "call_finished", turn: "t", call: "write", status: "succeeded" });
    expect(callsOf([...steps, ...late])[1]?.status).toBe("succeeded");
  });
});

test("an excerpt reaches a late match, and takes the searched words literally", () => {
  expect(excerpt("Is C++ (or c) fine?", "c++ (or")).toEqual(["Is ", "C++", " ", "(or", " c) fine?"]);
  const [before, match, after] = excerpt(`${"a".repeat(500)}retry${"z".repeat(500)}`, "RETRY");
  expect([before?.at(0), match, after?.at(-1)]).toEqual(["…", "retry", "…"]);
});
