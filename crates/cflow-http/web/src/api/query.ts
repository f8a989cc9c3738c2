import { useCallback, useEffect, useState } from "react";
import { createStore } from "@/lib/store";
import { api, ApiError, getPages, versioned } from "./client";

const stalePrefix = createStore("");

/** Reloads every query on screen whose route starts with `prefix`. */
export const refresh = (prefix: string) => stalePrefix.set(prefix);

export interface Query<Data> {
  data?: Data;
  error?: unknown;
}

/** What `load` makes of `route`. It is reloaded whenever a query of that route would be. */
export function useLoaded<Data>(
  route: string | null,
  load: (route: string) => Promise<Data>,
  pollMs?: number,
): Query<Data> {
  const [state, setState] = useState<Query<Data> & { route?: string }>({});

  useEffect(() => {
    if (route === null) return;
    let isMounted = true;
    let isStale = false;
    let isLoading = false;
    let pollTimer: number | undefined;
    // One request at a time: a burst of changes costs one more, and answers cannot overtake.
    const reload = async () => {
      isStale = true;
      if (isLoading) return;
      isLoading = true;
      clearTimeout(pollTimer);
      while (isStale && isMounted) {
        isStale = false;
        const result = await load(route).then(
          (data) => ({ data, error: undefined }),
          // A refusal says that the old answer no longer holds. A broken connection does not.
          (error: unknown) => (error instanceof ApiError ? { data: undefined, error } : { error }),
        );
        if (isMounted) setState((old) => ({ ...(old.route === route && old), route, ...result }));
      }
      isLoading = false;
      if (isMounted) pollLater();
    };
    const pollLater = () => {
      if (pollMs)
        pollTimer = window.setTimeout(() => (document.hidden ? pollLater() : reload()), pollMs);
    };
    void reload();
    const unsubscribe = stalePrefix.subscribe(() => {
      if (route.startsWith(stalePrefix.get())) void reload();
    });
    return () => {
      isMounted = false;
      clearTimeout(pollTimer);
      unsubscribe();
    };
  }, [route, load, pollMs]);

  return state.route === route ? state : {};
}

/** How often to ask about what no event announces, such as an agent's edit or a process's death. */
export const POLL_MS = 3000;

/**
 * The answer of a GET. What was loaded stays on screen while it reloads. With `pollMs`, it is asked
 * for again that long after each answer.
 */
export function useQuery<Data>(route: string | null, pollMs?: number): Query<Data> {
  return useLoaded<Data>(route, api.get, pollMs);
}

/** The same, with the document's digest. */
export const useVersioned = <Document>(route: string) => useLoaded(route, versioned.get<Document>);

/** What `load` gave when the component appeared. A decision is about this, so it is never reloaded. */
export function useReadOnce<Data>(load: () => Promise<Data>): Query<Data> {
  const [firstLoad] = useState(() => load);
  const [state, setState] = useState<Query<Data>>({});
  useEffect(() => {
    firstLoad().then(
      (data) => setState({ data }),
      (error: unknown) => setState({ error }),
    );
  }, [firstLoad]);
  return state;
}

/** A paged list. `showMore` is there while the list goes on. */
export function useList<Item>(route: string | null, firstPages = 1, pollMs?: number) {
  const [pages, setPages] = useState(firstPages);
  const { data, error } = useLoaded(
    route,
    useCallback((list: string) => getPages<Item>(list, pages), [pages]),
    pollMs,
  );
  return {
    data: data?.items,
    error,
    showMore: data?.hasMore ? () => setPages(pages + 1) : undefined,
  };
}

/** Every page of a list, for those that are searched or chosen from. */
export const useWholeList = <Item>(route: string | null, pollMs?: number) =>
  useList<Item>(route, Infinity, pollMs);
