// Routes live in the fragment, as in `#/sessions/ID?seq=3`, so the server knows one page.

import { useMemo, useSyncExternalStore } from "react";

export interface Route {
  page: string;
  id: string | undefined;
  query: URLSearchParams;
}

function parseRoute(hash: string): Route {
  const [, page = "", id, query] = /^#\/([^/?]*)(?:\/([^?]+))?\/?(?:\?(.*))?$/.exec(hash) ?? [];
  return { page, id, query: new URLSearchParams(query) };
}

function subscribe(listener: () => void) {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => parseRoute(hash), [hash]);
}

export function go(path: string, { replace = false } = {}): void {
  if (replace) location.replace(`#${path}`);
  else location.hash = path;
}
