// The page as a Channel: it joins a Session over `/api/connect`, and performs the feed's effects.

import { useEffect } from "react";
import { forgettings } from "../api/changes";
import { api, type Paged } from "../api/client";
import { coreCredentials, Socket } from "../api/socket";
import { useMe } from "../api/queries";
import { useBridge } from "../bridge/store";
import type { ClientEvent, Input, Join, Message, ServerEvent } from "../generated/protocol";
import { Store, useStore } from "../store";
import { toastError } from "../ui";
import { EMPTY, step, type FeedEvent } from "./feed";

const PROTOCOL = 1;
const PAGE = 100;
/** The Core's limit on an input's text. */
export const TEXT_BYTES = 32 * 1024;

/** `crypto.randomUUID` is missing on a page served over plain HTTP from another machine. */
function newId(): string {
  const digits = [...crypto.getRandomValues(new Uint8Array(32))].map((byte) => (byte % 16).toString(16));
  return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => digits.pop() ?? "0");
}

export class Channel {
  readonly feed = new Store(EMPTY);
  readonly historyError = new Store<unknown>(null);
  private socket: Socket<ServerEvent>;
  private stopWatching = forgettings.subscribe(() => this.tell({ event: "forgotten" }));
  private latestRead = 0;
  private isLeaving = false;

  /** With no `session`, it joins the latest CHAT Session. */
  constructor(readonly session: string | null) {
    this.socket = new Socket("/api/connect", coreCredentials, {
      opened: () => this.hello(),
      received: (event) => this.tell(event),
      closed: () => this.tell({ event: "dropped" }),
    });
  }

  say(text: string, { isAnswer = false } = {}): void {
    const input: Input = {
      id: newId(),
      text,
      level: "INSTRUCTION",
      link_type: "CHAT",
      speaker: null,
      capture: null,
    };
    this.tell({ event: "typed", payload: { input, isAnswer } });
  }

  async readOlder(): Promise<void> {
    const { session, older: before } = this.feed.get();
    if (!session || before === null) return;
    const read = this.latestRead;
    const page = await this.page(session.id, before);
    if (read === this.latestRead) this.tell({ event: "older_read", payload: { page, before } });
  }

  /** Leaves once the Core has answered for everything that was typed. */
  leave(): void {
    this.isLeaving = true;
    const { unsent } = this.feed.get();
    if (unsent.some(({ refusal }) => !refusal) && !this.feed.get().refusal) return;
    this.socket.stop();
    this.stopWatching();
  }

  tell(event: FeedEvent): void {
    const [feed, effects] = step(this.feed.get(), event);
    this.feed.set(feed);
    for (const effect of effects) {
      if ("send" in effect) this.send({ event: "input", payload: effect.send });
      else if (!this.isLeaving) void this.readNewest(effect.readNewest.session, effect.readNewest.through);
    }
    if (!this.isLeaving) return;
    if (event.event === "error") toastError(event.payload.message);
    this.leave();
  }

  private hello(): void {
    const { session, cursor } = this.feed.get();
    const id = session?.id ?? this.session;
    const join: Join = id ? { session: id } : { latest: "CHAT" };
    // Beside a Bridge, Notices are left to it: it knows when a call is on.
    const capabilities = this.session ? ["text", "brief"] : ["text"];
    const payload = {
      protocol: PROTOCOL,
      connector_type: "dashboard",
      link_id: "browser",
      capabilities,
      join,
      cursor,
    };
    this.send({ event: "hello", payload });
  }

  private send(event: ClientEvent): void {
    this.socket.send({
      ...event,
      session: null,
      connection: null,
      user: null,
      time: new Date().toISOString(),
    });
  }

  private page(session: string, before: number | "end") {
    return api.get<Paged<Message, number>>(`/api/sessions/${session}/messages`, { before, limit: PAGE });
  }

  private async readNewest(session: string, through: number): Promise<void> {
    const read = ++this.latestRead;
    this.historyError.set(null);
    try {
      const page = await this.page(session, "end");
      if (read === this.latestRead) this.tell({ event: "newest_read", payload: { page, through } });
    } catch (error) {
      if (read === this.latestRead) this.historyError.set(error);
    }
  }
}

/** It outlives the page that opened it, so that what was typed is still sent. */
const live = new Store<Channel | null>(null);

export function rejoin(session: string | null): void {
  live.get()?.leave();
  live.set(new Channel(session));
}

/** The Channel into the Bridge's Session if that is this Member's, or the latest CHAT. None until that is known. */
export function useLiveChannel(): Channel | null {
  const { link, state } = useBridge();
  const [member, session] = [useMe().data?.member, state?.session];
  const isAnothers =
    member && session && (session.user !== member.user || session.workspace !== member.workspace);
  const wanted = link === "absent" || isAnothers ? null : member && session?.id;
  useEffect(() => {
    if (wanted !== undefined && live.get()?.session !== wanted) rejoin(wanted);
  }, [wanted]);
  return useStore(live);
}

const NO_FEED = new Store(EMPTY);
export const useFeed = (channel: Channel | null) => useStore(channel?.feed ?? NO_FEED);

/** Says something in any Session of the User's. */
export function sayIn(session: string, text: string, options?: { isAnswer: boolean }): void {
  const open = live.get();
  if (open?.feed.get().session?.id === session) return open.say(text, options);
  const visitor = new Channel(session);
  visitor.say(text, options);
  visitor.leave();
}
