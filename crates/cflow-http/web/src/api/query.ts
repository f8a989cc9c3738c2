import { useCallback, useEffect, useState } from "react";
import { createStore } from "@/lib/store";
import { api, getPages } from "./client";

const stalePrefix = createStore("");

/** Reloads every query on screen whose route starts with `prefix`. */
export const refresh = (prefix: string) => stalePrefix.set(prefix);

export interface Query<Data> {
  data?: Data;
  error?: unknown;
}

function useLoaded<Data>(
  route: string | null,
  load: (route: string) => Promise<Data>,
): Query<Data> {
  const [state, setState] = useState<Query<Data> & { route?: string }>({});

  useEffect(() => {
    if (route === null) return;
    let isMounted = true;
    let isStale = false;
    let isLoading = false;
    // One request at a time: a burst of changes costs one more, and answers cannot overtake.
    const reload = async () => {
      isStale = true;
      if (isLoading) return;
      isLoading = true;
      while (isStale && isMounted) {
        isStale = false;
        const result = await load(route).then(
          (data) => ({ data, error: undefined }),
          (error: unknown) => ({ error }),
        );
        if (isMounted) setState((old) => ({ ...(old.route === route && old), route, ...result }));
      }
      isLoading = false;
    };
    void reload();
    const unsubscribe = stalePrefix.subscribe(() => {
      if (route.startsWith(stalePrefix.get())) void reload();
    });
    return () => {
      isMounted = false;
      unsubscribe();
    };
  }, [route, load]);

  return state.route === route ? state : {};
}

/** The answer of a GET. What was loaded stays on screen while it reloads. */
export function useQuery<Data>(route: string | null): Query<Data> {
  return useLoaded<Data>(route, api.get);
}

/** A paged list. `showMore` is there while the list goes on. */
export function useList<Item>(route: string, firstPages = 1) {
  const [pages, setPages] = useState(firstPages);
  const { data, error } = useLoaded(
    route,
    useCallback((list: string) => getPages<Item>(list, pages), [pages]),
  );
  return {
    data: data?.items,
    error,
    showMore: data?.hasMore ? () => setPages(pages + 1) : undefined,
  };
}

/** Every page of a list, for those that are searched or chosen from. */
export const useWholeList = <Item>(route: string) => useList<Item>(route, Infinity);
