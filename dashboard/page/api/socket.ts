// A WebSocket of JSON frames that dials again whenever it drops.

import { accessToken } from "./account";
import { api } from "./client";
import { parsed } from "./http";

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 4000;
/** A socket that lasted this long was healthy, so the delays start again. */
const STEADY_MS = 5000;

export interface Credentials {
  bearer(): Promise<string>;
  /** A page is not told why an upgrade failed. This finds out by a plain request, and mends what it can. */
  check(): Promise<unknown>;
}

export const coreCredentials: Credentials = { bearer: () => accessToken(), check: () => api.get("/api/me") };

export interface Listener<Event> {
  opened?(): void;
  received(event: Event): void;
  closed(): void;
}

export class Socket<Event> {
  private socket: WebSocket | undefined;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private delay = FIRST_DELAY_MS;
  private isStopped = false;

  constructor(
    private path: string,
    private credentials: Credentials,
    private listener: Listener<Event>,
  ) {
    void this.dial();
  }

  /** Whether the frame was handed to an open socket. */
  send(frame: unknown): boolean {
    if (this.socket?.readyState !== WebSocket.OPEN) return false;
    this.socket.send(JSON.stringify(frame));
    return true;
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
    this.socket?.close();
  }

  private async dial(): Promise<void> {
    try {
      const bearer = await this.credentials.bearer();
      if (this.isStopped) return;
      const address = location.origin.replace(/^http/, "ws") + this.path;
      this.follow(new WebSocket(address, ["jarvis", `bearer.${bearer}`]));
    } catch {
      this.dialLater();
    }
  }

  private follow(socket: WebSocket): void {
    let openedAt: number | undefined;
    this.socket = socket;
    socket.onopen = () => {
      openedAt = Date.now();
      this.listener.opened?.();
    };
    socket.onmessage = ({ data }) => {
      const event = parsed(String(data));
      if (event && !this.isStopped) this.listener.received(event as Event);
    };
    socket.onclose = () => {
      if (this.isStopped) return;
      if (openedAt === undefined) this.credentials.check().catch(() => undefined);
      else if (Date.now() - openedAt > STEADY_MS) this.delay = FIRST_DELAY_MS;
      this.dialLater();
    };
  }

  private dialLater(): void {
    if (this.isStopped) return;
    this.timer = setTimeout(() => void this.dial(), this.delay);
    this.delay = Math.min(this.delay * 2, LONGEST_DELAY_MS);
    this.listener.closed();
  }
}
