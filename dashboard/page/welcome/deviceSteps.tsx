// The steps of the first run that concern this computer.

import { RotateCw } from "lucide-react";
import { useAction } from "../api/queries";
import { describeHearing, isMicrophoneOpen, useWakeWord } from "../bridge/hearing";
import { Meter } from "../bridge/Meter";
import { askBridge, levels, useBridge } from "../bridge/store";
import { bytes } from "../format";
import type { ModelState } from "../generated/protocol";
import { useEverTrue } from "../hooks";
import { useFeed, useLiveChannel } from "../live/channel";
import { useStore } from "../store";
import { Button, Progress } from "../ui";
import { sentenceOf } from "../ui/toasts";
import { Step } from "./Step";

/** A quiet room stays below this, and speech goes above it. */
const SPEECH_LEVEL = 0.3;

export function ModelsStep() {
  const models = useBridge().setup?.models ?? [];
  const retry = useAction(() => askBridge({ action: "fetch_models" }));
  return (
    <Step title="Download the models" isDone={models.every(({ is_ready }) => is_ready)}>
      <p className="muted">
        {models.length > 0
          ? "They are fetched once, and then run on this computer."
          : "This computer needs none."}
      </p>
      {models.length > 0 && (
        <ul className="models card">
          {models.map((model) => (
            <Model key={model.job} model={model} />
          ))}
        </ul>
      )}
      {models.some(({ error }) => error) && (
        <div>
          <Button icon={RotateCw} busy={retry.isPending} onClick={() => retry.mutate()}>
            Try again
          </Button>
        </div>
      )}
    </Step>
  );
}

function Model({ model: { job, is_ready, progress, error } }: { model: ModelState }) {
  let standing = <span className="muted">Waiting</span>;
  if (is_ready) standing = <span className="good">Ready</span>;
  else if (error) standing = <span className="bad">Failed</span>;
  else if (progress) standing = <span className="muted">{progress.map(bytes).join(" of ")}</span>;
  return (
    <li>
      <div className="spread small">
        {job} {standing}
      </div>
      {progress && !is_ready && <Progress label={job} value={progress[0] / Math.max(1, progress[1])} />}
      {error && (
        <p className="small bad" role="alert">
          {sentenceOf(error)}
        </p>
      )}
    </li>
  );
}

export function MicrophoneStep() {
  const bridge = useBridge();
  const hasHeard = useEverTrue(useStore(levels).microphone >= SPEECH_LEVEL);
  const { title, detail } = describeHearing(bridge);
  const prompt = hasHeard ? "Jarvis can hear you." : "Say a few words. The bars should move.";
  return (
    <Step title="Check the microphone" isDone={hasHeard}>
      <p className="muted" role="status">
        {isMicrophoneOpen(bridge.state) ? prompt : `${title}. ${detail}.`}
      </p>
      <div className="card microphone-check">
        <Meter track="microphone" bars={32} />
        <span className="small muted clipped grow">{bridge.state?.microphone}</span>
        <a className="small" href="#/settings">
          Choose another
        </a>
      </div>
    </Step>
  );
}

export function WakeStep() {
  const wakeWord = useWakeWord();
  const isListening = useBridge().state?.hearing === "listening";
  const { messages } = useFeed(useLiveChannel());
  const spoken = messages.findLast(({ level, capture }) => level === "INSTRUCTION" && capture);
  const hasWoken = useEverTrue(isListening || spoken !== undefined);
  const woken = spoken ? `Jarvis heard “${spoken.text}”` : "Jarvis woke up. It acts only after that word.";
  return (
    <Step title={`Say “${wakeWord}”`} isDone={hasWoken}>
      <p className="muted" role="status">
        {hasWoken
          ? woken
          : `Try “${wakeWord}, remind me in ten minutes to stretch.” Until it hears that word, Jarvis only remembers.`}
      </p>
    </Step>
  );
}
