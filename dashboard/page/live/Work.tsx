// What Jarvis is doing or asking right now, in any of the User's Sessions.

import { Square } from "lucide-react";
import { useApi } from "../api/queries";
import { ago, inWords, MINUTE, span } from "../format";
import type { CodeRun, OpenTurn, RunView } from "../generated/protocol";
import { useHeldFor, useNow } from "../hooks";
import { Button, Card, Spinner, toast } from "../ui";
import { sayIn } from "./channel";
import { QuestionCard, useCancel, useOpenTurns } from "./QuestionCard";

export function Work({ session }: { session: string | undefined }) {
  const turns = useOpenTurns().data ?? [];
  const runs = (useApi<RunView[]>("/api/runs", ["runs"]).data ?? []).filter(
    ({ run }) => run.state.state !== "ended",
  );
  if (turns.length + runs.length === 0) return null;
  return (
    <section className="works stack" aria-label="Under way" tabIndex={0}>
      {turns.map((turn) =>
        turn.question ? (
          <QuestionCard
            key={turn.question.message.id}
            question={turn.question}
            isInView={turn.session === session}
          />
        ) : (
          <Turn key={turn.turn} turn={turn} />
        ),
      )}
      {runs.map(({ run }) => (
        <Run key={run.id} run={run} session={session ?? run.session} />
      ))}
    </section>
  );
}

interface AgentProps {
  title: string;
  progress: string;
  started: string;
  onStop: (() => void) | undefined;
}

function Agent({ title, progress, started, onStop }: AgentProps) {
  const elapsed = useNow() - Date.parse(started);
  return (
    <Card className="work" role="group" aria-label={title}>
      <div className="work-head">
        <Spinner />
        <div className="grow">
          <strong>{title}</strong>
          <p className="small muted clipped" title={progress}>
            {progress}
          </p>
        </div>
        {elapsed >= MINUTE && <span className="small muted">{span(elapsed)}</span>}
        {onStop && (
          <Button small icon={Square} onClick={onStop}>
            Stop
          </Button>
        )}
      </div>
    </Card>
  );
}

function progressOf({ calls, sleeps_until, instruction }: OpenTurn): string {
  if (sleeps_until) return `Looks again ${ago(sleeps_until)}`;
  const call = calls.at(-1);
  if (!call) return instruction ?? "Working";
  return call.status === "started" ? `Calling ${call.tool}` : `${call.tool}: ${call.status}`;
}

function Turn({ turn }: { turn: OpenTurn }) {
  const cancel = useCancel(turn.session);
  // Most turns are over at once, and a card that only flashes is noise.
  if (!useHeldFor(true, 400)) return null;
  const title = turn.agent && turn.agent !== "routing" ? `${inWords(turn.agent)} Agent` : "Thinking";
  // A sleeping turn only watches for an outcome, and cancelling would end another turn in its place.
  const onStop = turn.sleeps_until ? undefined : () => cancel.mutate();
  return <Agent title={title} progress={progressOf(turn)} started={turn.started} onStop={onStop} />;
}

function activityOf({ state }: CodeRun): string {
  if (state.state === "asking") return `Needs your permission: ${state.action}`;
  if (state.state === "testing") return `Testing: ${state.command}`;
  return (state.state === "working" && state.activity) || "Starting";
}

function Run({ run, session }: { run: CodeRun; session: string }) {
  const stop = () => {
    sayIn(session, `Stop the agent on ${run.ticket}`);
    toast(`Stopping ${run.agent}. Its work stays on ${run.branch}.`);
  };
  return (
    <Agent
      title={`${run.agent} on ${run.ticket}`}
      progress={activityOf(run)}
      started={run.started}
      onStop={stop}
    />
  );
}
