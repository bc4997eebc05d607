import fc from "fast-check";
import { expect, test } from "vitest";
import type { Input, Message, Session } from "../generated/protocol";
import { EMPTY, step, type Effect, type FeedEvent } from "./feed";

/** A Core with one Session, and the page's feed of it. Frames in flight are lost with the link. */
class World {
  feed = EMPTY;
  readonly journal: Message[] = [];
  readonly typed: string[] = [];
  private toPage: FeedEvent[] = [];
  private toCore: Input[] = [];
  private reads: (() => void)[] = [];
  private isLinked = false;

  hear(id = `heard ${this.journal.length}`) {
    const message = { id, seq: this.journal.length + 1, text: id } as Message;
    this.journal.push(message);
    if (this.isLinked) this.toPage.push({ event: "message", payload: message });
  }

  type() {
    const id = `typed ${this.typed.length}`;
    this.typed.push(id);
    this.tell({ event: "typed", payload: { input: { id, text: id } as Input, isAnswer: false } });
  }

  drop() {
    [this.isLinked, this.toPage, this.toCore] = [false, [], []];
    this.tell({ event: "dropped" });
  }

  dial() {
    if (this.isLinked) return;
    this.isLinked = true;
    const session = { id: "session", last_seq: this.journal.length } as Session;
    const missed = this.journal.slice(this.feed.cursor ?? this.journal.length);
    this.toPage.push({ event: "welcome", payload: { session, question: null } });
    this.toPage.push(...missed.map((payload) => ({ event: "message" as const, payload })));
  }

  pageReceives() {
    const event = this.toPage.shift();
    if (event) this.tell(event);
  }

  coreReceives() {
    const input = this.toCore.shift();
    if (!input) return;
    if (!this.journal.some(({ id }) => id === input.id)) this.hear(input.id);
    this.toPage.push({ event: "accepted", payload: { input: input.id, seq: this.journal.length } });
  }

  historyArrives() {
    this.reads.pop()?.();
  }

  settle() {
    this.dial();
    while (this.toPage.length + this.toCore.length + this.reads.length > 0) {
      this.pageReceives();
      this.coreReceives();
      this.historyArrives();
    }
  }

  private tell(event: FeedEvent) {
    let effects: Effect[];
    [this.feed, effects] = step(this.feed, event);
    for (const effect of effects) {
      if ("send" in effect) this.toCore.push(effect.send);
      else this.read(effect.readNewest.through);
    }
  }

  /** As in the Channel, only the latest read counts. */
  private read(through: number) {
    const page = { items: [...this.journal], next: null };
    this.reads = [() => this.tell({ event: "newest_read", payload: { page, through } })];
  }
}

const MOVES = ["hear", "type", "drop", "dial", "pageReceives", "coreReceives", "historyArrives"] as const;

test("however the link drops, the page ends with every Message once and all that was typed is sent in order", () => {
  const holds = (moves: (typeof MOVES)[number][]) => {
    const world = new World();
    for (const move of moves) world[move]();
    world.settle();
    expect(world.feed.messages).toEqual(world.journal);
    expect(world.journal.map(({ id }) => id).filter((id) => id.startsWith("typed"))).toEqual(world.typed);
    expect(world.feed.unsent).toEqual([]);
  };
  fc.assert(fc.property(fc.array(fc.constantFrom(...MOVES), { maxLength: 60, size: "max" }), holds), {
    seed: 412,
    numRuns: 500,
  });
});

const play = (...events: FeedEvent[]) => events.reduce((feed, event) => step(feed, event)[0], EMPTY);

test("a yes is given up with the link, since it could meet another question later", () => {
  const input = { id: "yes", text: "yes" } as Input;
  expect(play({ event: "typed", payload: { input, isAnswer: true } }, { event: "dropped" }).unsent).toEqual(
    [],
  );
});

test("a reply that lost pieces is not shown with a hole in it", () => {
  const token = (text: string): FeedEvent => ({
    event: "token",
    payload: { reply: "reply", text, link_type: "CHAT", device: null },
  });
  expect(play(token("Do "), token("not ")).reply).toMatchObject({ text: "Do not ", isBroken: false });
  expect(play(token("Do "), { event: "dropped" }, token("delete it")).reply?.isBroken).toBe(true);
});
