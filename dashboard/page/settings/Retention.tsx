import { useEffect, useState } from "react";
import { createPortal } from "react-dom";
import { count } from "../format";
import { ConfirmDialog } from "../ui";
import { SelectRow, type Option } from "./rows";

const USUAL_DAYS = [7, 30, 90, 180, 365, 730];

interface Props {
  days: number | null;
  awaitsRestart: boolean;
  save: (days: number | null) => Promise<unknown>;
}

/** A shorter retention erases text, so it asks first. */
export function Retention({ days, awaitsRestart, save }: Props) {
  const [question, setQuestion] = useState<{ days: number; answer: (agrees: boolean) => void }>();
  const offered = [...new Set(days ? [...USUAL_DAYS, days] : USUAL_DAYS)].sort((a, b) => a - b);
  const options = offered.map((length): Option => [String(length), count(length, "day")]);

  async function choose(value: string) {
    const chosen = value ? Number(value) : null;
    if (chosen !== null && chosen < (days ?? Infinity)) {
      const agrees = await new Promise<boolean>((answer) => setQuestion({ days: chosen, answer }));
      setQuestion(undefined);
      if (!agrees) return false;
    }
    return save(chosen);
  }

  // Leaving the page is a no. Unanswered, it would hold up every later save.
  useEffect(() => () => question?.answer(false), [question]);

  return (
    <>
      <SelectRow
        label="Retention"
        hint="How long a Core on this computer keeps what was said. Notes stay."
        options={[...options, ["", "Keep everything"]]}
        awaitsRestart={awaitsRestart}
        value={String(days ?? "")}
        save={choose}
      />
      {question &&
        createPortal(
          <ConfirmDialog
            title={`Keep only ${count(question.days, "day")}?`}
            confirm="Erase older text"
            danger
            onConfirm={() => question.answer(true)}
            onClose={() => question.answer(false)}
          >
            <p>
              From the next start, everything older is erased for every User of this Core: what was said,
              replies and Tool Calls. Notes stay. This cannot be undone.
            </p>
          </ConfirmDialog>,
          document.body,
        )}
    </>
  );
}
