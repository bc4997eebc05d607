import { Store } from "../store";

const SHOWN_MS = 5000;
const ERROR_SHOWN_MS = 12_000;
const MOST = 3;

interface Toast {
  id: number;
  text: string;
  isError: boolean;
}

export const toasts = new Store<Toast[]>([]);
let lastId = 0;

export function dismiss(id: number): void {
  toasts.set(toasts.get().filter((toast) => toast.id !== id));
}

function show(text: string, isError: boolean): void {
  const id = ++lastId;
  const others = toasts.get().filter((toast) => toast.text !== text);
  toasts.set([...others, { id, text, isError }].slice(-MOST));
  setTimeout(() => dismiss(id), isError ? ERROR_SHOWN_MS : SHOWN_MS);
}

/** The Core's refusals start in lower case, and have no full stop. */
export function sentenceOf(error: unknown): string {
  const text = error instanceof Error ? error.message : String(error);
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.!?]$/.test(text) ? "" : ".");
}

export const toast = (text: string) => show(text, false);
export const toastError = (error: unknown) => show(sentenceOf(error), true);
