// Who is signed in. The key from a one-time link opens this device's controls, and tokens open the Core.

import type { Tokens } from "../generated/protocol";
import { Store } from "../store";
import { isRefused, send } from "./http";
import { SignedOut, TokenKeeper } from "./tokens";
import { browserVault } from "./vault";

const KEY = "jarvis.key";
const LOGIN_CHANGED = "jarvis.login";

export interface Account {
  /** `unknown` also while the Core is out of reach. */
  login: "unknown" | "signed_in" | "signed_out";
  /** Whether the page is served by a Bridge, and not by a Core alone. */
  isOnDevice: boolean;
  key: string | null;
  /** Why the link that opened the page did not work. */
  linkTrouble: string | null;
}

export const account = new Store<Account>({
  login: "unknown",
  isOnDevice: false,
  key: null,
  linkTrouble: null,
});

const keeper = new TokenKeeper(browserVault(), {
  refresh: (token) => send("/api/refresh", { method: "POST", body: { refresh_token: token } }),
  logInUnseen,
});

/** Gives nothing on a Bridge that is paired with another machine's Core, which takes a password. */
async function logInUnseen(): Promise<Tokens | undefined> {
  const { key } = account.get();
  if (!key) return undefined;
  try {
    return await send<Tokens>("/bridge/login", { method: "POST", bearer: key });
  } catch (error) {
    if (isRefused(error, "unauthorized")) keepKey(null);
    else if (!isRefused(error, "not_found")) throw error;
    return undefined;
  }
}

/** Forgets a key that the Bridge no longer takes. */
export const checkKey: () => Promise<unknown> = logInUnseen;

function keepKey(key: string | null): void {
  if (key) localStorage.setItem(KEY, key);
  else localStorage.removeItem(KEY);
  account.patch({ key });
}

export async function accessToken(refused?: string): Promise<string> {
  try {
    const token = await keeper.access(refused);
    if (account.get().login !== "signed_in") account.patch({ login: "signed_in" });
    return token;
  } catch (error) {
    if (error instanceof SignedOut) account.patch({ login: "signed_out" });
    throw error;
  }
}

/** Trades the code in `#link=CODE` for a key, and takes it out of the address and the history. */
async function openLink(): Promise<void> {
  if (!location.hash.startsWith("#link=")) return;
  const link = new URLSearchParams(location.hash.slice(1));
  location.replace(`#/${link.get("to") ?? ""}`);
  try {
    const opened = await send<{ key: string }>("/bridge/open", {
      method: "POST",
      body: { code: link.get("link") },
    });
    keepKey(opened.key);
    account.patch({ login: "unknown", linkTrouble: null });
  } catch (error) {
    const isSpent = isRefused(error, "unauthorized");
    account.patch({
      linkTrouble: isSpent ? "That link has expired or was already used." : (error as Error).message,
    });
  }
}

export async function openAccount(): Promise<void> {
  account.patch({ key: localStorage.getItem(KEY) });
  const here = send("/bridge/here", { method: "GET" }).then(
    () => true,
    () => false,
  );
  await openLink();
  account.patch({ isOnDevice: await here });
  addEventListener("hashchange", () => void openLink());
  // Another tab has opened a link, changed its login, or signed out.
  addEventListener("storage", ({ key }) => (key === KEY || key === LOGIN_CHANGED) && location.reload());
}

export async function signIn(username: string, password: string): Promise<void> {
  await keeper.keep(await send<Tokens>("/api/login", { method: "POST", body: { username, password } }));
  account.patch({ login: "signed_in", linkTrouble: null });
}

export async function join(code: string, username: string, password: string): Promise<void> {
  await continueAs(await send<Tokens>("/api/join", { method: "POST", body: { code, username, password } }));
}

/** The page starts afresh, so that nothing that was read for the last login is left on it. */
export async function continueAs(tokens: Tokens | undefined): Promise<void> {
  await keeper.keep(tokens);
  // In the address, an invitation's code is spent now. Setting it this way draws nothing.
  history.replaceState(null, "", "#/team");
  localStorage.setItem(LOGIN_CHANGED, String(Date.now()));
  location.reload();
}

export async function signOut(): Promise<void> {
  const { key } = account.get();
  // This browser forgets both, even when nobody can be told.
  await accessToken()
    .then((bearer) => send("/api/logout", { method: "POST", bearer }))
    .catch(() => undefined);
  if (key) await send("/bridge/close", { method: "POST", bearer: key }).catch(() => undefined);
  await keeper.keep(undefined);
  keepKey(null);
  location.reload();
}
