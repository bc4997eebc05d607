import type { ReactNode } from "react";
import { parsed } from "../api/http";
import { count, inWords } from "../format";
import type { CallStatus, StepDetail } from "../generated/protocol";
import { Quotes, useMemories } from "../memory/Quotes";
import { Badge, Fields, Loaded, type Tone } from "../ui";
import { isRecord } from "../ui/Fields";
import { callsOf, recalls, stepName, type Call } from "./turns";

const QUOTES_SHOWN = 5;
const GONE = <p className="small muted">Its words were forgotten, or never recorded.</p>;

export function Part({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className="stack" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

export function Recalled({ steps }: { steps: StepDetail[] }) {
  const query = useMemories([...new Set(steps.flatMap((step) => step.recalled))]);
  const inputs = steps.flatMap((step) => ("input" in step ? [step.input] : []));
  return (
    <Part title="Recalled">
      <Loaded query={query}>
        {(all) => {
          const memories = all.filter((memory) => !inputs.includes(memory.message));
          if (memories.length === 0) return <p className="small muted">Nothing that is in Memory now.</p>;
          const older = memories.slice(0, -QUOTES_SHOWN);
          return (
            <>
              {older.length > 0 && (
                <details className="disclosure">
                  <summary>{count(older.length, "older Memory", "older Memories")}</summary>
                  <Quotes memories={older} />
                </details>
              )}
              <Quotes memories={memories.slice(-QUOTES_SHOWN)} />
            </>
          );
        }}
      </Loaded>
    </Part>
  );
}

/** A route is a word, or one such as `{"desktop": "screenshot"}`. */
function routeIn(content: unknown): string | undefined {
  if (!isRecord(content) || content.route === undefined) return undefined;
  const route = isRecord(content.route) ? Object.entries(content.route).flat() : [content.route];
  const words = route.filter((word) => typeof word === "string").join(": ");
  return inWords(words) + (content.sure === false ? ", unsure" : "");
}

function Decision({ name, gist, step }: { name: string; gist: ReactNode; step: StepDetail }) {
  const content = step.content ?? step.words;
  const structured = typeof content === "string" ? parsed(content) : undefined;
  return (
    <details className="disclosure turn-entry">
      <summary>
        <span className="grow">{name}</span> {gist}
      </summary>
      {content === null ? GONE : <Fields value={isRecord(structured) ? structured : content} />}
    </details>
  );
}

function decisionIn(step: StepDetail): ReactNode[] {
  const show = (name: string, gist: ReactNode) => [<Decision key={step.seq} {...{ name, gist, step }} />];
  switch (step.fact) {
    case "judged":
      return show(stepName(step.step), routeIn(step.content) ?? "By similarity");
    case "model_replied": {
      const tokens = step.tokens ? ` · ${step.tokens.input} tokens in, ${step.tokens.output} out` : "";
      return show(stepName(step.step), (step.model ?? "Language model") + tokens);
    }
    case "step_failed":
      return show(stepName(step.step), <Badge tone="bad">Failed</Badge>);
    default:
      return [];
  }
}

export function Decided({ steps }: { steps: StepDetail[] }) {
  const decisions = steps.flatMap(decisionIn);
  return (
    <Part title="Decided">
      {decisions.length > 0 ? (
        <div>{decisions}</div>
      ) : (
        <p className="small muted">By rule alone, with no model.</p>
      )}
    </Part>
  );
}

const CALL_STATUS: Record<CallStatus, [Tone, string]> = {
  planned: ["warn", "Not approved"],
  approved: ["accent", "Approved"],
  declined: ["neutral", "Declined"],
  started: ["accent", "Running"],
  succeeded: ["good", "Succeeded"],
  failed: ["bad", "Failed"],
  unknown: ["warn", "Outcome unknown"],
};

export function Called({ steps }: { steps: StepDetail[] }) {
  const calls = callsOf(steps).filter((call) => !recalls(call));
  return (
    <Part title="Called">
      {calls.length === 0 ? (
        <p className="small muted">No tool, beyond those for recalling.</p>
      ) : (
        <div>
          {calls.map((call) => (
            <CallEntry key={call.id} call={call} />
          ))}
        </div>
      )}
    </Part>
  );
}

function CallEntry({ call }: { call: Call }) {
  const [tone, status] = CALL_STATUS[call.status];
  const { result } = call;
  const answer = result ? (result.status === "succeeded" ? result.output : result.error) : call.resultWords;
  return (
    <details className="disclosure turn-entry">
      <summary>
        <span className="grow mono">{call.tool}</span> {call.server} <Badge tone={tone}>{status}</Badge>
      </summary>
      <div className="stack">
        <p className="small item-name">Arguments</p>
        {call.arguments === null ? GONE : <Fields value={call.arguments} />}
        {answer !== undefined && <p className="small item-name">Result</p>}
        {answer !== undefined && (answer === null && !result ? GONE : <Fields value={answer} />)}
      </div>
    </details>
  );
}
