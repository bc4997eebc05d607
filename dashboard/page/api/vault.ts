import { del, get, set } from "idb-keyval";
import type { Login, Vault } from "./tokens";

const NAME = "jarvis.login";

/** IndexedDB, since a tab can read an old value from `localStorage` just after another has written it. */
const shared: Vault = {
  read: () => get<Login>(NAME),
  write: (login) => (login ? set(NAME, login) : del(NAME)),
  alone: async (work) => await navigator.locks.request(NAME, work),
};

export function vaultInMemory(): Vault {
  let kept: Login | undefined;
  let queue: Promise<unknown> = Promise.resolve();
  return {
    read: () => Promise.resolve(kept),
    write: (login) => Promise.resolve(void (kept = login)),
    alone(work) {
      const result = queue.then(work);
      queue = result.catch(() => undefined);
      return result;
    },
  };
}

/** Plain HTTP to another machine has no locks. Tabs cannot take turns there, so each has a login of its own. */
export function browserVault(): Vault {
  return "locks" in navigator ? shared : vaultInMemory();
}
