// One request to the page's own origin, with every failure as an `ApiError`.

import type { ErrorCode, Refusal } from "../generated/protocol";

export class ApiError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    /** 0 if no answer came. */
    readonly status = 0,
  ) {
    super(message);
  }
}

export const isRefused = (error: unknown, code: ErrorCode) =>
  error instanceof ApiError && error.code === code;

export interface Request {
  method: "GET" | "POST" | "PUT" | "DELETE";
  body?: unknown;
  bearer?: string;
}

export async function send<T>(path: string, { method, body, bearer }: Request): Promise<T> {
  const headers = new Headers(bearer ? { Authorization: `Bearer ${bearer}` } : {});
  if (body !== undefined) headers.set("Content-Type", "application/json");
  let response: Response;
  let text: string;
  try {
    response = await fetch(path, { method, headers, body: JSON.stringify(body), cache: "no-store" });
    text = await response.text();
  } catch {
    throw new ApiError("unavailable", "Jarvis cannot be reached. Check that it is running.");
  }
  const json = parsed(text);
  if (response.ok && (json !== undefined || text === "")) return json as T;
  // A proxy in between may answer with anything.
  const refusal = json as Partial<Refusal> | null | undefined;
  const code = refusal?.code ?? (response.status === 404 ? "not_found" : "unavailable");
  const message = refusal?.message ?? `The server gave an unreadable answer, with status ${response.status}.`;
  throw new ApiError(code, message, response.status);
}

export function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
