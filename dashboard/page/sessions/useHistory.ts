// A stretch of a Session's Messages, which costs the same however long the Session is.

import { useInfiniteQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { api, type Paged } from "../api/client";
import type { Message } from "../generated/protocol";

type Cursor = number | "end";

/** It grows both ways from `seq`, or from the end. Only the later part is read again as people speak. */
export function useHistory(session: string, seq: number | undefined) {
  const path = `/api/sessions/${encodeURIComponent(session)}/messages`;
  const start: Cursor = seq === undefined ? "end" : seq + 1;
  const earlier = useInfiniteQuery({
    queryKey: [path, "before", start],
    queryFn: ({ pageParam }) => api.get<Paged<Message, Cursor>>(path, { before: pageParam }),
    initialPageParam: start,
    getNextPageParam: (page) => page.next,
    meta: { topics: ["forgotten"] },
    // No words that may since have been forgotten stay behind.
    gcTime: 0,
  });
  const middle = earlier.data && (earlier.data.pages[0]?.items.at(-1)?.seq ?? 0);
  const later = useInfiniteQuery({
    queryKey: [path, "after", middle],
    queryFn: ({ pageParam }) => api.get<Paged<Message, number>>(path, { after: pageParam }),
    initialPageParam: middle ?? 0,
    getNextPageParam: (page) => page.next,
    enabled: middle !== undefined,
    meta: { topics: ["sessions", "forgotten"] },
    gcTime: 0,
  });
  const messages = useMemo(() => {
    const pages = [...(earlier.data?.pages ?? [])].reverse().concat(later.data?.pages ?? []);
    return pages.flatMap((page) => page.items);
  }, [earlier.data, later.data]);
  return { earlier, later, messages };
}
