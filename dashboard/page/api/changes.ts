// Follows `/api/changes`, so that nothing is polled.

import type { Change, Topic } from "../generated/protocol";
import { Store } from "../store";
import { queries, readAgain } from "./queries";
import { coreCredentials, Socket } from "./socket";

export type Link = "connecting" | "open" | "lost";

export const coreLink = new Store<Link>("connecting");
/** Counts the times that text was forgotten, for what holds Messages outside a query. */
export const forgettings = new Store(0);

/** Calls `read` for each topic, one read at a time: a busy topic must not keep cancelling its own read. */
export function inTurns(read: (topic: Topic) => Promise<void>): (topic: Topic) => Promise<void> {
  const reading = new Set<Topic>();
  const changed = new Set<Topic>();
  return async (topic) => {
    changed.add(topic);
    if (reading.has(topic)) return;
    reading.add(topic);
    while (changed.delete(topic)) await read(topic);
    reading.delete(topic);
  };
}

/** Gives the function that stops following. */
export function followChanges(): () => void {
  const changed = inTurns((topic) => readAgain([topic]));
  const socket = new Socket<Change>("/api/changes", coreCredentials, {
    opened() {
      coreLink.set("open");
      // Changes before this moment were told to nobody.
      void queries.invalidateQueries();
    },
    received({ topic }) {
      if (topic === "forgotten") forgettings.set(forgettings.get() + 1);
      void changed(topic);
    },
    closed: () => coreLink.set("lost"),
  });
  return () => socket.stop();
}
