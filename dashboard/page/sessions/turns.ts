// A turn, pieced together from the steps of a Session's journal.

import type { Paged } from "../api/client";
import { inWords } from "../format";
import type { CallStatus, Message, StepDetail, ToolResult } from "../generated/protocol";

export type ReadSteps = (from: { after: number } | { before: number }) => Promise<Paged<StepDetail, number>>;

export interface Turn {
  /** For an input that got no turn, the step that says why. */
  steps: StepDetail[];
  /** Some of its steps may lie further from the Message than was read. */
  isCutShort: boolean;
}

/** Each way. Overheard lines lie between a turn's steps, and a turn can sleep for hours. */
const MOST_PAGES = 10;

const turnOf = (step: StepDetail | undefined) => (step && "turn" in step ? step.turn : undefined);
const begins = (step: StepDetail) => step.fact === "turn_started" || step.fact === "noticed";

/** The turn that a Message started, answered or came from. */
export async function readTurn(read: ReadSteps, message: Pick<Message, "id" | "seq">): Promise<Turn> {
  const steps: StepDetail[] = [];
  const link = () =>
    steps.find(
      (step) => ("input" in step && step.input === message.id) || (step.seq === message.seq && turnOf(step)),
    );
  const own = () => {
    const linked = link();
    return steps.filter((step) => step === linked || (turnOf(linked) && turnOf(step) === turnOf(linked)));
  };
  const hasEnded = () => own().some((step) => step.fact === "turn_ended" || step.fact === "input_dropped");
  const hasBegun = () => !turnOf(link()) || own().some(begins);

  let after: number | null = message.seq - 1;
  for (let pages = 0; pages < MOST_PAGES && after !== null && !hasEnded(); pages++) {
    const page: Paged<StepDetail, number> = await read({ after });
    steps.push(...page.items);
    after = page.next;
  }
  let before: number | null = message.seq;
  for (let pages = 0; pages < MOST_PAGES && before !== null && !hasBegun(); pages++) {
    const page: Paged<StepDetail, number> = await read({ before });
    steps.unshift(...page.items);
    before = page.next;
  }
  return { steps: own(), isCutShort: !hasBegun() || (!hasEnded() && after !== null) };
}

export interface Call {
  id: string;
  server: string;
  tool: string;
  arguments: unknown;
  status: CallStatus;
  result?: ToolResult;
  /** The start of a result that is too large to be given whole. */
  resultWords?: string | null;
}

const OWN_SERVER = "jarvis";
const RECALLING = ["get_session_context", "search_memory", "list_memory", "list_promises"];

export const recalls = (call: Call) => call.server === OWN_SERVER && RECALLING.includes(call.tool);

export function callsOf(steps: StepDetail[]): Call[] {
  const calls = new Map<string, Call>();
  for (const step of steps) {
    if (step.fact === "call_planned") {
      const { call: id, server, tool } = step;
      calls.set(id, { id, server, tool, arguments: step.content ?? step.words, status: "planned" });
    }
    const call = "call" in step && calls.get(step.call);
    if (!call) continue;
    if (step.fact === "call_approved") call.status = "approved";
    if (step.fact === "call_declined") call.status = "declined";
    if (step.fact === "call_started") call.status = "started";
    if (step.fact === "call_finished") {
      call.status = step.status;
      call.result = (step.content ?? undefined) as ToolResult | undefined;
      call.resultWords = step.words;
    }
  }
  return [...calls.values()];
}

/** `waiting` is time in which Jarvis had nothing to do for this turn. */
export type Work = "recalling" | "deciding" | "model" | "tool" | "other" | "waiting";

export interface Phase {
  work: Work;
  label: string;
  ms: number;
}

/** Steps are named as in `jira/draft`. */
export const stepName = (step: string) => inWords(step.replaceAll("/", " "));

function phaseOf(step: StepDetail, calls: Call[]): [Work, string] {
  switch (step.fact) {
    case "turn_started":
      return ["other", "In the queue"];
    case "judged":
      return ["deciding", step.step === "route" ? "Choosing an Agent" : stepName(step.step)];
    case "model_replied":
    case "step_failed":
      return ["model", stepName(step.step)];
    case "call_finished": {
      const call = calls.find(({ id }) => id === step.call);
      return [call && recalls(call) ? "recalling" : "tool", inWords(call?.tool ?? "tool")];
    }
    case "question_answered":
      return ["waiting", "Waiting for your answer"];
    case "turn_woke":
      return ["waiting", "Waiting to look again"];
    default:
      return ["other", "Between steps"];
  }
}

/** Each step's time is what led up to it, and the phases add up to the whole turn. */
export function phasesOf(steps: StepDetail[]): Phase[] {
  const calls = callsOf(steps);
  return steps.flatMap((step, place) => {
    const before = steps[place - 1]?.fact;
    // Whatever follows these ends a wait, be it an answer, a "stop" or the question's expiry.
    const waited = before === "question_asked" || before === "turn_slept";
    const [work, label] = phaseOf(step, calls);
    const ms = step.took_ms ?? 0;
    if (waited && work !== "waiting") return [{ work: "waiting" as const, label: "Waiting", ms }];
    return work === "other" && ms === 0 ? [] : [{ work, label, ms }];
  });
}

export const totalOf = (phases: Phase[]) => phases.reduce((sum, phase) => sum + phase.ms, 0);
