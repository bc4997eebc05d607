// What the page has read from the Core. A query names its topics, and is read again when one of them changes.

import { QueryClient, useInfiniteQuery, useMutation, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import type { Me, Topic } from "../generated/protocol";
import { toastError, toast } from "../ui/toasts";
import { api, type Paged, type Params } from "./client";
import { isRefused } from "./http";

declare module "@tanstack/react-query" {
  interface Register {
    queryMeta: { topics: Topic[] };
  }
}

export const queries = new QueryClient({
  defaultOptions: {
    // The Core is usually on this computer, so being offline says nothing about it.
    queries: {
      networkMode: "always",
      refetchOnWindowFocus: false,
      retry: (failures, error) => failures < 1 && isRefused(error, "unavailable"),
    },
    mutations: { networkMode: "always" },
  },
});

export function readAgain(topics: Topic[]): Promise<void> {
  return queries.invalidateQueries({
    predicate: ({ meta }) => meta?.topics.some((topic) => topics.includes(topic)) ?? false,
  });
}

export function useApi<T>(path: string, topics: Topic[], params?: Params) {
  return useQuery({ queryKey: [path, params], queryFn: () => api.get<T>(path, params), meta: { topics } });
}

/** A list that is read a page at a time with `before`. */
export function usePaged<T>(path: string, topics: Topic[], params?: Params) {
  const query = useInfiniteQuery({
    queryKey: [path, params, "pages"],
    queryFn: ({ pageParam }) => api.get<Paged<T>>(path, { ...params, before: pageParam }),
    initialPageParam: null as Paged<T>["next"],
    getNextPageParam: (page) => page.next,
    meta: { topics },
  });
  const items = useMemo(() => query.data?.pages.flatMap((page) => page.items) ?? [], [query.data]);
  return { ...query, items };
}

/** Something that the user does. Its failure is shown, and `done` on success. */
export function useAction<Input = void, Output = unknown>(
  action: (input: Input) => Promise<Output>,
  { done, topics = [] }: { done?: string; topics?: Topic[] } = {},
) {
  return useMutation({
    mutationFn: (input: Input) => action(input),
    onError: toastError,
    onSuccess: () => {
      if (done) toast(done);
      return readAgain(topics);
    },
  });
}

export const useMe = () => useApi<Me>("/api/me", ["account"]);
