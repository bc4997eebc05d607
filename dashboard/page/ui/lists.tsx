// What a long list has above and below it.

import { Search } from "lucide-react";
import { useState } from "react";
import { Button } from "./Button";
import "./lists.css";

interface SearchProps {
  label: string;
  placeholder?: string;
  /** What is being searched for now. */
  value: string;
  /** Called for Enter, and with "" when the box is emptied. */
  onSearch: (text: string) => void;
  /** For a list that is held whole, and so can follow each key. */
  instant?: boolean;
}

export function SearchBox({ label, placeholder = label, value, onSearch, instant }: SearchProps) {
  const [draft, setDraft] = useState({ of: value, text: value });
  // The search also changes from outside, as when the user goes back.
  if (draft.of !== value) setDraft({ of: value, text: draft.text.trim() === value ? draft.text : value });
  return (
    <form
      className="search-box"
      role="search"
      aria-label={label}
      onSubmit={(event) => {
        event.preventDefault();
        onSearch(draft.text.trim());
      }}
    >
      <Search aria-hidden />
      <input
        type="search"
        aria-label={label}
        placeholder={placeholder}
        maxLength={1000}
        value={draft.text}
        onChange={({ target }) => {
          setDraft({ of: value, text: target.value });
          if (instant || target.value === "") onSearch(target.value.trim());
        }}
      />
      {!instant && draft.text.trim() !== value && (
        <Button type="submit" variant="primary" small>
          Search
        </Button>
      )}
    </form>
  );
}

interface MoreProps {
  query: {
    hasNextPage: boolean;
    isFetchingNextPage: boolean;
    isFetchNextPageError: boolean;
    fetchNextPage: () => unknown;
  };
  children: string;
}

export function More({ query, children }: MoreProps) {
  if (!query.hasNextPage) return null;
  return (
    <div className="more">
      {query.isFetchNextPageError && (
        <p className="small bad" role="alert">
          Those could not be loaded.
        </p>
      )}
      {/* Not disabled while it loads, which would drop the keyboard's focus. */}
      <Button small aria-busy={query.isFetchingNextPage} onClick={() => void query.fetchNextPage()}>
        {query.isFetchingNextPage ? "Loading…" : children}
      </Button>
    </div>
  );
}

/** Neighbours with the same heading, in order. */
export function grouped<T>(
  items: T[],
  headingOf: (item: T) => string,
): { heading: string; items: [T, ...T[]] }[] {
  const groups: ReturnType<typeof grouped<T>> = [];
  for (const item of items) {
    const [heading, last] = [headingOf(item), groups.at(-1)];
    if (last?.heading === heading) last.items.push(item);
    else groups.push({ heading, items: [item] });
  }
  return groups;
}
