// The day's talk, from what the Core overheard and the meetings that this device noticed.

import type { ConversationView, Meeting, Period, Unheard } from "../generated/protocol";

/** In milliseconds, since the Core and the Bridge write times with different numbers of digits. */
export interface Stretch {
  since: number;
  until: number;
}

export interface Talk extends Stretch {
  meeting?: Meeting;
  /** None for a meeting, whose lines the Core counts with the talk around it. */
  conversation?: ConversationView;
}

export const stretchOf = ({ since, until }: Period): Stretch => ({
  since: Date.parse(since),
  until: Date.parse(until),
});

export const periodOf = ({ since, until }: Stretch) => ({
  since: new Date(since).toISOString(),
  until: new Date(until).toISOString(),
});

export function dayAround(time: number): Stretch {
  return { since: new Date(time).setHours(0, 0, 0, 0), until: new Date(time).setHours(24, 0, 0, 0) };
}

export const overlap = (one: Stretch, other: Stretch) => one.since < other.until && other.since < one.until;

/** Talk this close to a meeting is its greeting or farewell. */
const FRINGE_MS = 2 * 60_000;

/** Newest first. A conversation that a meeting covers is that meeting, and is not listed again. */
export function talksOf(day: Stretch, conversations: ConversationView[], meetings: Meeting[]): Talk[] {
  const calls = meetings
    .map((meeting) => ({
      meeting,
      since: Date.parse(meeting.started),
      until: meeting.ended ? Date.parse(meeting.ended) : day.until,
    }))
    .filter((call) => overlap(call, day));
  const isCovered = (talk: Stretch) =>
    calls.some(
      (call) =>
        overlap(call, talk) && call.since - FRINGE_MS <= talk.since && talk.until <= call.until + FRINGE_MS,
    );
  const others = conversations
    .map((conversation) => ({ conversation, ...stretchOf(conversation.period) }))
    // A Period leaves out its end, and a Date drops what is below a millisecond.
    .map((talk) => ({ ...talk, until: talk.until + 1 }))
    .filter((talk) => !isCovered(talk));
  return [...calls, ...others].sort((one, other) => other.since - one.since);
}

export type Gap = Stretch & { cause: Unheard["cause"]; isOngoing: boolean };

/** The part of each that falls in `day`, newest first. */
export function gapsOf(day: Stretch, unheard: Unheard[], now: number): Gap[] {
  return unheard
    .map(({ since, until, cause }) => ({
      since: Math.max(day.since, Date.parse(since)),
      until: until ? Date.parse(until) : Math.max(now, Date.parse(since)),
      cause,
      isOngoing: !until,
    }))
    .filter((gap) => gap.until > day.since)
    .reverse();
}
