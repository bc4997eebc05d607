// What the page knows of one Session, as `step(feed, event) -> [feed, effects]`. It has no socket and no clock.

import type { Paged } from "../api/client";
import type { Input, Message, Refusal, ServerEvent, Session } from "../generated/protocol";

export interface Unsent {
  input: Input;
  /** An answer is for the question on screen, so it is given up with the link: later it might meet another. */
  isAnswer: boolean;
  refusal?: string;
}

export interface Feed {
  session: Session | null;
  isLinked: boolean;
  /** Why the Core would not take the Connection. */
  refusal: Refusal | null;
  /** The last entry that the stream has passed. */
  cursor: number | null;
  /** In order, and each once. */
  messages: Message[];
  hasHistory: boolean;
  /** The `before` of the next older page. */
  older: number | null;
  /** The reply being streamed. A `broken` one has lost pieces, and is shown only once it is whole. */
  reply: { id: string; text: string; isBroken: boolean } | null;
  unsent: Unsent[];
}

export type FeedEvent =
  | ServerEvent
  | { event: "typed"; payload: Unsent }
  | { event: "discarded"; payload: { input: string } }
  | { event: "dropped" }
  | { event: "forgotten" }
  /** It stands in for everything up to `through`, some of which may have been forgotten since. */
  | { event: "newest_read"; payload: { page: Paged<Message, number>; through: number } }
  | { event: "older_read"; payload: { page: Paged<Message, number>; before: number } }
  | { event: "trimmed"; payload: { keep: number } };

export type Effect = { send: Input } | { readNewest: { session: string; through: number } };

export const EMPTY: Feed = {
  session: null,
  isLinked: false,
  refusal: null,
  cursor: null,
  messages: [],
  hasHistory: false,
  older: null,
  reply: null,
  unsent: [],
};

function merged(held: Message[], fresh: Message[]): Message[] {
  const bySeq = new Map([...held, ...fresh].map((message) => [message.seq, message]));
  return [...bySeq.values()].sort((one, other) => one.seq - other.seq);
}

const without = (unsent: Unsent[], id: string) => unsent.filter(({ input }) => input.id !== id);

function readNewest({ session, cursor, messages }: Feed): Effect[] {
  const through = Math.max(cursor ?? 0, messages.at(-1)?.seq ?? 0);
  return session ? [{ readNewest: { session: session.id, through } }] : [];
}

export function step(feed: Feed, event: FeedEvent): [Feed, Effect[]] {
  switch (event.event) {
    case "welcome": {
      const { session } = event.payload;
      const next = {
        ...feed,
        session,
        isLinked: true,
        refusal: null,
        cursor: feed.cursor ?? session.last_seq,
      };
      const sends = feed.unsent.filter(({ refusal }) => !refusal).map(({ input }) => ({ send: input }));
      return [next, [...sends, ...readNewest(next)]];
    }
    case "typed": {
      const { input } = event.payload;
      const unsent = [...without(feed.unsent, input.id), event.payload];
      return [{ ...feed, unsent }, feed.isLinked ? [{ send: input }] : []];
    }
    case "forgotten":
      return [feed, readNewest(feed)];
    default:
      return [{ ...feed, ...changes(feed, event) }, []];
  }
}

function changes(feed: Feed, event: FeedEvent): Partial<Feed> {
  const { messages, reply, unsent } = feed;
  switch (event.event) {
    case "message": {
      const message = event.payload;
      return {
        cursor: Math.max(feed.cursor ?? 0, message.seq),
        messages: merged(messages, [message]),
        reply: reply?.id === message.id ? null : reply,
        unsent: without(unsent, message.id),
      };
    }
    case "token": {
      const { reply: id, text } = event.payload;
      if (reply?.id !== id) return { reply: { id, text, isBroken: false } };
      return reply.isBroken ? {} : { reply: { ...reply, text: reply.text + text } };
    }
    case "reply_cut": {
      const { reply: id, spoken_chars } = event.payload;
      const cut = (message: Message) => ({
        ...message,
        text: [...message.text].slice(0, spoken_chars).join(""),
      });
      return { messages: messages.map((message) => (message.id === id ? cut(message) : message)) };
    }
    case "handled":
      return ["cancelled", "failed"].includes(event.payload.outcome) ? { reply: null } : {};
    case "accepted":
    case "discarded":
      return { unsent: without(unsent, event.payload.input) };
    case "status_changed":
      return { session: feed.session && { ...feed.session, status: event.payload.status } };
    case "error": {
      const { input: id, message: refusal } = event.payload;
      if (!id) return feed.isLinked ? {} : { refusal: event.payload };
      return { unsent: unsent.map((one) => (one.input.id === id ? { ...one, refusal } : one)) };
    }
    case "dropped":
      return {
        isLinked: false,
        reply: reply && { ...reply, isBroken: true },
        unsent: unsent.filter(({ isAnswer }) => !isAnswer),
      };
    case "newest_read": {
      const { page, through } = event.payload;
      const since = messages.filter(({ seq }) => seq > through);
      return { messages: merged(since, page.items), older: page.next, hasHistory: true };
    }
    case "older_read": {
      const { page, before } = event.payload;
      return before === feed.older ? { messages: merged(messages, page.items), older: page.next } : {};
    }
    case "trimmed": {
      const kept = messages.slice(-event.payload.keep);
      return kept[0] && kept.length < messages.length ? { messages: kept, older: kept[0].seq } : {};
    }
    default:
      return {};
  }
}
