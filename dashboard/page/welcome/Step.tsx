import { Check } from "lucide-react";
import { useId, type ReactNode } from "react";
import { classes } from "../ui/classes";

export function Step({ title, isDone, children }: { title: string; isDone: boolean; children: ReactNode }) {
  const heading = useId();
  return (
    <li className={classes("setup-step", isDone && "done")} aria-labelledby={heading}>
      <span className="setup-number" aria-hidden>
        {isDone && <Check />}
      </span>
      <div className="stack">
        <h2 id={heading}>
          {title}
          {isDone && <span className="sr-only"> (done)</span>}
        </h2>
        {children}
      </div>
    </li>
  );
}
