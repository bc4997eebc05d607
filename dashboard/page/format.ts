// Times and amounts, in the browser's locale and time zone.

type Time = string | number | Date;

const CLOCK = new Intl.DateTimeFormat(undefined, { hour: "numeric", minute: "2-digit" });
const DAY = new Intl.DateTimeFormat(undefined, { weekday: "long", day: "numeric", month: "long" });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const DATE_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const RELATIVE = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
export const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

export const clock = (time: Time) => CLOCK.format(new Date(time));
export const day = (time: Time) => DAY.format(new Date(time));
export const date = (time: Time) => DATE.format(new Date(time));
export const dateTime = (time: Time) => DATE_TIME.format(new Date(time));
export const clockRange = (since: Time, until: Time) => CLOCK.formatRange(new Date(since), new Date(until));

export function ago(time: Time, now = Date.now()): string {
  const ahead = new Date(time).getTime() - now;
  const apart = Math.abs(ahead);
  if (apart < MINUTE) return ahead > 5000 ? "in under a minute" : "just now";
  if (apart < HOUR) return RELATIVE.format(Math.trunc(ahead / MINUTE), "minute");
  if (apart < 24 * HOUR) return RELATIVE.format(Math.trunc(ahead / HOUR), "hour");
  return RELATIVE.format(Math.trunc(ahead / (24 * HOUR)), "day");
}

export function span(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 10_000) return `${Number((ms / 1000).toFixed(1))} s`;
  if (ms < MINUTE - 500) return `${Math.round(ms / 1000)} s`;
  const minutes = Math.round(ms / MINUTE);
  if (minutes < 60) return `${minutes} min`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

export function bytes(amount: number): string {
  if (amount >= 1e9) return `${(amount / 1e9).toFixed(1)} GB`;
  return amount >= 1e6 ? `${Math.round(amount / 1e6)} MB` : `${Math.round(amount / 1e3)} kB`;
}

export function count(amount: number, one: string, many = `${one}s`): string {
  return `${amount.toLocaleString()} ${amount === 1 ? one : many}`;
}

/** `jira_create_issue` becomes "Jira create issue". */
export function inWords(name: string): string {
  const words = name.replaceAll("_", " ").toLowerCase();
  return words.charAt(0).toUpperCase() + words.slice(1);
}
