// The day at a glance. The lists below it say the same in words.

import { clock, MINUTE } from "../format";
import { Card } from "../ui";
import type { Gap, Stretch, Talk } from "./agenda";

const HOUR = 60 * MINUTE;
const TICKS = 4;

export function DayStrip({
  day,
  talks,
  gaps,
  now,
}: {
  day: Stretch;
  talks: Talk[];
  gaps: Gap[];
  now: number;
}) {
  // A night of not running would squeeze the day into a corner.
  const starts = [
    ...talks.map(({ since }) => since),
    ...gaps.map((gap) => (gap.cause === "not_running" ? gap.until : gap.since)),
  ];
  const hoursTo = (time: number) => Math.floor((time - day.since) / HOUR);
  const first = Math.max(0, hoursTo(Math.min(now, ...starts)));
  const length = TICKS * Math.ceil((hoursTo(now) + 1 - first) / TICKS);
  const since = day.since + Math.min(first, 24 - length) * HOUR;
  const along = (time: number) => (100 * (Math.min(Math.max(time, since), now) - since)) / (length * HOUR);
  const bar = (kind: string) => (stretch: Stretch, place: number) => (
    <i
      key={place}
      className={kind}
      style={{ left: `${along(stretch.since)}%`, width: `${along(stretch.until) - along(stretch.since)}%` }}
    />
  );
  return (
    <Card className="strip" aria-hidden>
      <div className="strip-track">
        {gaps.map(bar("unheard"))}
        {talks.map(bar("heard"))}
        <i className="now" style={{ left: `${along(now)}%` }} />
      </div>
      <div className="strip-hours">
        {Array.from({ length: TICKS + 1 }, (_, tick) => (
          <span key={tick}>{clock(since + (tick * length * HOUR) / TICKS)}</span>
        ))}
      </div>
      <div className="strip-key">
        <i className="heard" /> Talk <i className="unheard" /> Not heard <i className="now" /> Now
      </div>
    </Card>
  );
}
