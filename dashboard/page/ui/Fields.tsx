// A tool's arguments or result, whole and exactly.

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Spells out characters that would hide or reorder the text around them. */
export function revealed(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Cf}]/gu,
    (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`,
  );
}

function Value({ value }: { value: unknown }) {
  if (typeof value === "string" && value !== "") return <div className="verbatim">{revealed(value)}</div>;
  const flat = JSON.stringify(value) ?? "";
  return (
    <div className="verbatim mono">{revealed(flat.length < 80 ? flat : JSON.stringify(value, null, 2))}</div>
  );
}

export function Fields({ value }: { value: unknown }) {
  if (!isRecord(value)) return <Value value={value} />;
  const entries = Object.entries(value);
  if (entries.length === 0) return <p className="muted small">None</p>;
  return (
    <dl className="fields">
      {entries.map(([name, field]) => (
        <div key={name}>
          <dt>{revealed(name)}</dt>
          <dd>
            <Value value={field} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
