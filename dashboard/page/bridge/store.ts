// The Bridge on this computer, over `/bridge`. None of this passes through the Core.

import { checkKey } from "../api/account";
import type { Link } from "../api/changes";
import { ApiError } from "../api/http";
import { Socket } from "../api/socket";
import type {
  BridgeState,
  ConsentView,
  Control,
  DeviceDay,
  PanelEvent,
  PanelRequest,
  SetupState,
  Track,
} from "../generated/protocol";
import { Store, useStore } from "../store";
import { toast, toastError } from "../ui/toasts";

type WithoutId<Request> = Request extends unknown ? Omit<Request, "id"> : never;
export type PanelAction = WithoutId<PanelRequest>;

export interface Bridge {
  /** `absent` when the page is served by a Core alone, or has no key. */
  link: Link | "absent";
  state: BridgeState | null;
  setup: SetupState | null;
  consent: ConsentView | null;
  day: DeviceDay | null;
}

const ABSENT: Bridge = { link: "absent", state: null, setup: null, consent: null, day: null };
const SILENCE = { microphone: 0, loopback: 0 };
const NO_WORDS = { microphone: "", loopback: "" };

export const bridge = new Store(ABSENT);
/** These two change many times a second, so only what shows them follows them. */
export const levels = new Store<Record<Track, number>>(SILENCE);
export const partials = new Store<Record<Track, string>>(NO_WORDS);

export const alerts = new Store<{ title: string; text: string } | null>(null);

export const useBridge = () => useStore(bridge);

let socket: Socket<PanelEvent> | undefined;
let lastId = 0;
const waiting = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();

const unreachable = () => new ApiError("unavailable", "Jarvis on this computer is not answering.");

function received({ event, payload }: PanelEvent): void {
  switch (event) {
    case "bridge":
      if (payload.hearing !== "passive" && payload.hearing !== "listening") {
        levels.patch({ microphone: 0 });
        partials.patch({ microphone: "" });
      }
      return bridge.patch({ state: payload });
    case "setup":
    case "consent":
    case "day":
      return bridge.patch({ [event]: payload });
    case "level":
      return levels.patch({ [payload.track]: payload.level });
    case "partial":
      return partials.patch({ [payload.track]: payload.text });
    case "alert":
      return alerts.set(payload);
    case "done":
      waiting.get(payload.id)?.resolve(payload.result);
      return void waiting.delete(payload.id);
    case "refused":
      waiting.get(payload.id)?.reject(new ApiError(payload.refusal.code, payload.refusal.message));
      return void waiting.delete(payload.id);
  }
}

function closed(): void {
  waiting.forEach((request) => request.reject(unreachable()));
  waiting.clear();
  levels.set(SILENCE);
  partials.set(NO_WORDS);
  bridge.patch({ link: "lost", consent: null });
}

/** Gives the function that stops following. A `quiet` page gets no levels or partial words, which cost CPU. */
export function followBridge(key: string, { quiet = false } = {}): () => void {
  const credentials = { bearer: () => Promise.resolve(key), check: checkKey };
  bridge.patch({ link: "connecting" });
  socket = new Socket(quiet ? "/bridge?quiet" : "/bridge", credentials, {
    opened: () => bridge.patch({ link: "open" }),
    received,
    closed,
  });
  return () => {
    socket?.stop();
    closed();
    bridge.set(ABSENT);
  };
}

/** A request is never queued: an unmute or a consent that arrived late would surprise. */
export function askBridge<T = null>(action: PanelAction): Promise<T> {
  return new Promise((resolve, reject) => {
    const id = ++lastId;
    if (socket?.send({ id, ...action })) waiting.set(id, { resolve, reject });
    else reject(unreachable());
  });
}

/** Tells the Bridge, and shows a refusal. The effect comes back as its state. */
export function control(control: Control, done?: string): void {
  askBridge({ action: "control", control }).then(() => done && toast(done), toastError);
}
