// Memories as evidence for something else.

import { useQuery } from "@tanstack/react-query";
import { api } from "../api/client";
import { dateTime, inWords } from "../format";
import type { Memory } from "../generated/protocol";
import { classes } from "../ui/classes";
import "./memory.css";

const MOST_IDS = 1000;

/** Those of `ids` that still exist, oldest first. */
export function useMemories(ids: string[]) {
  return useQuery({
    queryKey: ["lookup", ids],
    queryFn: async () => {
      if (ids.length === 0) return [];
      const found = await api.post<Memory[]>("/api/memories/lookup", { ids: ids.slice(-MOST_IDS) });
      return found.sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
    },
    meta: { topics: ["forgotten"] },
    gcTime: 0,
  });
}

export function Quotes({ memories, marked }: { memories: Memory[]; marked?: string }) {
  return (
    <ul className="memory-quotes">
      {memories.map((memory) => (
        <li key={memory.id} className={classes(memory.id === marked && "is-marked")}>
          <p className="verbatim">{memory.text}</p>
          <p className="muted">
            {[memory.kind !== "message" && inWords(memory.kind), memory.speaker, dateTime(memory.time)]
              .filter(Boolean)
              .join(" · ")}
          </p>
        </li>
      ))}
    </ul>
  );
}
