import { useSyncExternalStore } from "react";

/** A value that lives outside React, so that it outlasts the components that show it. */
export interface Store<T> {
  get: () => T;
  set: (value: T) => void;
  subscribe: (listener: () => void) => () => void;
}

export function createStore<T>(initial: T): Store<T> {
  let value = initial;
  const listeners = new Set<() => void>();
  return {
    get: () => value,
    set(next) {
      value = next;
      listeners.forEach((listener) => listener());
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/** A store that the browser keeps. If its storage is full or barred, the value lasts for the visit. */
export function keptStore<T>(name: string, initial: T): Store<T> {
  const key = `cflow.${name}`;
  const store = createStore(initial);
  withStorage((storage) => {
    const kept = storage.getItem(key);
    if (kept !== null) store.set(JSON.parse(kept) as T);
  });
  store.subscribe(() =>
    withStorage((storage) => storage.setItem(key, JSON.stringify(store.get()))),
  );
  return store;
}

function withStorage(work: (storage: Storage) => void) {
  try {
    if (typeof window !== "undefined") work(window.localStorage);
  } catch (error) {
    console.warn("The browser's storage cannot be used.", error);
  }
}

export function patchStore<T extends object>(store: Store<T>, patch: Partial<T>) {
  store.set({ ...store.get(), ...patch });
}

export function useStore<T>(store: Store<T>): T {
  return useSyncExternalStore(store.subscribe, store.get);
}
