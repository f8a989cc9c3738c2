import { useSyncExternalStore } from "react";
import { parseJson, printJson } from "./json";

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

/** What the browser keeps under `name`. */
export function readKept<T>(name: string): T | undefined {
  let value: T | undefined;
  withStorage((storage) => {
    value = parseJson<T | null>(storage.getItem(`cflow.${name}`) ?? "null") ?? undefined;
  });
  return value;
}

/** Has the browser keep `value`, or with `undefined` forget it. */
export function writeKept(name: string, value: unknown) {
  withStorage((storage) => {
    if (value === undefined) storage.removeItem(`cflow.${name}`);
    else storage.setItem(`cflow.${name}`, printJson(value));
  });
}

const keptStores = new Map<string, unknown>();

/**
 * The store that the browser keeps under `name`. If its storage is full or barred, the value lasts
 * for the visit.
 */
export function keptStore<T>(name: string, initial: T): Store<T> {
  if (keptStores.has(name)) return keptStores.get(name) as Store<T>;
  const store = createStore(readKept<T>(name) ?? initial);
  store.subscribe(() => writeKept(name, store.get()));
  keptStores.set(name, store);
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
