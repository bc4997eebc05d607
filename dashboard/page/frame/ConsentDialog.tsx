import { useState } from "react";
import { useAction } from "../api/queries";
import { askBridge } from "../bridge/store";
import { count } from "../format";
import type { ConsentAnswer, ConsentView } from "../generated/protocol";
import { useArmed } from "../hooks";
import { Button, Callout, Dialog, Segmented } from "../ui";
import { revealed } from "../ui/Fields";

const REACHES = [
  { value: "once", label: "This time" },
  { value: "session", label: "This Session" },
  { value: "always", label: "From now on" },
] as const;

const ALLOW = { once: "Allow once", session: "Allow for this Session", always: "Always allow" };

export function ConsentDialog({ consent }: { consent: ConsentView }) {
  const { question, permission, action, seconds_to_switch } = consent;
  const [reach, setReach] = useState<keyof typeof ALLOW>("once");
  const answer = useAction((answer: ConsentAnswer) => askBridge({ action: "consent", question, answer }));
  const disabled = !useArmed() || answer.isPending;
  const actions = (
    <>
      <Button disabled={disabled} onClick={() => answer.mutate(reach === "always" ? "never" : "refuse")}>
        {reach === "always" ? "Never allow" : "Refuse"}
      </Button>
      <Button variant="primary" disabled={disabled} onClick={() => answer.mutate(reach)}>
        {ALLOW[reach]}
      </Button>
    </>
  );
  return (
    <Dialog interrupts title="Jarvis wants to" onClose={() => answer.mutate("refuse")} actions={actions}>
      <pre className="exactly verbatim">{revealed(action)}</pre>
      {seconds_to_switch !== null && (
        <Callout>
          After you allow it, you have {count(seconds_to_switch, "second")} to bring the right window forward.
        </Callout>
      )}
      <Segmented label="How long the answer holds" value={reach} options={REACHES} onChange={setReach} />
      {reach !== "once" && (
        <p className="small muted">
          This covers every use of <code>{permission}</code>, and not only this one.
        </p>
      )}
    </Dialog>
  );
}
