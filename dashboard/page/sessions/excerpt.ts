const LEAD = 60;
const LENGTH = 260;

/** The part of `text` around the first word that was searched for. Every second piece is such a word. */
export function excerpt(text: string, searched: string): string[] {
  const words = searched.split(/\s+/).filter(Boolean);
  const literals = words
    .sort((a, b) => b.length - a.length)
    .map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const anyWord = new RegExp(`(${literals.join("|")})`, "i");
  const first = text.search(anyWord);
  const start = first > 2 * LEAD ? first - LEAD : 0;
  const end = start + LENGTH;
  return `${start > 0 ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`.split(anyWord);
}
