// What Jarvis recalled, decided and called in one turn.

import { useQuery } from "@tanstack/react-query";
import { api } from "../api/client";
import { inWords, span } from "../format";
import type { Message, StepDetail } from "../generated/protocol";
import { Badge, Button, Callout, Dialog, Loaded, type Tone } from "../ui";
import { Called, Decided, Part, Recalled } from "./TurnParts";
import { TimePicture } from "./TimePicture";
import { phasesOf, readTurn, totalOf, type ReadSteps, type Turn } from "./turns";
import "./turn.css";

export function TurnSheet({ message, onClose }: { message: Message; onClose: () => void }) {
  const read: ReadSteps = (from) =>
    api.get(`/api/sessions/${message.session}/steps`, { ...from, limit: 200 });
  const turn = useQuery({
    queryKey: ["turn", message.session, message.seq],
    queryFn: () => readTurn(read, message),
    meta: { topics: ["turns", "forgotten"] },
    gcTime: 0,
  });
  return (
    <Dialog title="What happened" onClose={onClose}>
      <Button className="turn-close" small onClick={onClose}>
        Close
      </Button>
      <div className="turn">
        <Loaded query={turn}>{(turn) => <Account turn={turn} />}</Loaded>
      </div>
    </Dialog>
  );
}

function standing(steps: StepDetail[]): [Tone, string] {
  const last = steps.findLast((step) => step.fact === "turn_ended") ?? steps.at(-1);
  if (last?.fact === "question_asked") return ["warn", "Waiting for your answer"];
  if (last?.fact === "turn_slept") return ["neutral", "Waiting to look again"];
  if (last?.fact !== "turn_ended") return ["accent", "Under way"];
  return [
    last.outcome === "completed" ? "good" : last.outcome === "failed" ? "bad" : "neutral",
    inWords(last.outcome),
  ];
}

function Account({ turn: { steps, isCutShort } }: { turn: Turn }) {
  const [first] = steps;
  if (!first) return <Callout>No turn has taken this up.</Callout>;
  if (first.fact === "input_dropped") {
    const reason = first.not_acted_on ?? "it took effect at once";
    return <Callout>This started no turn: {reason}.</Callout>;
  }
  const phases = phasesOf(steps);
  const waited = totalOf(phases.filter((phase) => phase.work === "waiting"));
  const [tone, status] = standing(steps);
  return (
    <>
      <div className="stack">
        {first.fact === "turn_started" && first.words && <p className="turn-request">{first.words}</p>}
        <p className="row small muted">
          {!isCutShort && <Badge tone={tone}>{status}</Badge>}
          {span(totalOf(phases) - waited)} of work{waited > 0 && `, and ${span(waited)} of waiting`}
        </p>
        {isCutShort && (
          <Callout>
            This turn lasted a long time, so only its steps near this Message are shown.{" "}
            <code>jarvis sessions replay</code> lists them all.
          </Callout>
        )}
      </div>
      <Part title="Where the time went">
        <TimePicture phases={phases} />
      </Part>
      <Recalled steps={steps} />
      <Decided steps={steps} />
      <Called steps={steps} />
      <details className="disclosure">
        <summary>All {steps.length} steps</summary>
        <ol className="turn-journal small">
          {steps.map((step) => (
            <li key={step.seq}>
              <span className="muted">{step.turn_ms === null ? "" : span(step.turn_ms)}</span> {step.summary}
            </li>
          ))}
        </ol>
      </details>
    </>
  );
}
