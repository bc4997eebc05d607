// Where a turn's time went: a share for each kind of work, and under that each step in its place.

import { span } from "../format";
import { totalOf, type Phase, type Work } from "./turns";

const WORK: [Work, string][] = [
  ["recalling", "Recalling"],
  ["deciding", "Deciding"],
  ["model", "Language model"],
  ["tool", "Tools"],
  ["other", "Queue and journal"],
];

/** Under this share of the turn, the time between two steps gets no row of its own. */
const SLIGHT = 0.05;

export function TimePicture({ phases }: { phases: Phase[] }) {
  // A wait for a person would dwarf the rest, so it is named and not drawn to scale.
  const working = (some: Phase[]) => totalOf(some.filter((phase) => phase.work !== "waiting"));
  const whole = Math.max(working(phases), 1);
  const percent = (ms: number) => `${(100 * ms) / whole}%`;
  const shares = WORK.map(([work, name]) => ({
    work,
    name,
    ms: totalOf(phases.filter((phase) => phase.work === work)),
  })).filter(({ ms }) => ms > 0);
  return (
    <div className="stack">
      <div className="time-bar" aria-hidden>
        {shares.map(({ work, ms }) => (
          <span key={work} className={`work-${work}`} style={{ width: percent(ms) }} />
        ))}
      </div>
      <ul className="time-legend" aria-label="Time by kind of work">
        {shares.map(({ work, name, ms }) => (
          <li key={work} className={`work-${work}`}>
            {name} <span className="muted">{span(ms)}</span>
          </li>
        ))}
      </ul>
      <ol className="time-steps" aria-label="Time by step">
        {phases.map(({ work, label, ms }, place) =>
          work === "other" && ms < SLIGHT * whole ? null : (
            <li key={place} className={`work-${work}`}>
              <span className="one-line" title={label}>
                {label}
              </span>
              <span className="time-track" aria-hidden>
                {work !== "waiting" && (
                  <span style={{ left: percent(working(phases.slice(0, place))), width: percent(ms) }} />
                )}
              </span>
              <span className="muted">{span(ms)}</span>
            </li>
          ),
        )}
      </ol>
    </div>
  );
}
