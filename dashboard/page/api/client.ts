// The Core's REST routes, signed in.

import { accessToken } from "./account";
import { ApiError, send, type Request } from "./http";

export { ApiError };

export type Params = Record<string, string | number | boolean | null | undefined>;

export interface Paged<T, Cursor = string | number> {
  items: T[];
  next: Cursor | null;
}

async function call<T>(path: string, request: Request): Promise<T> {
  const bearer = await accessToken();
  try {
    return await send<T>(path, { ...request, bearer });
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 401)) throw error;
    return send<T>(path, { ...request, bearer: await accessToken(bearer) });
  }
}

function withQuery(path: string, params: Params = {}): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) {
    if (value !== undefined && value !== null && value !== "") query.set(name, String(value));
  }
  const text = query.toString();
  return text ? `${path}?${text}` : path;
}

export const api = {
  get: <T>(path: string, params?: Params) => call<T>(withQuery(path, params), { method: "GET" }),
  post: <T = void>(path: string, body: unknown = {}) => call<T>(path, { method: "POST", body }),
};
