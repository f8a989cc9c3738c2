import { createContext, use } from "react";
import { api } from "@/api/client";
import { refresh } from "@/api/query";
import type { Agent, Settings, Workspace } from "@/api/types";
import { keptStore, useStore } from "@/lib/store";

/** What every page needs to know. */
export interface Surroundings {
  workspace: Workspace;
  settings: Settings;
  agents: Agent[];
}

export const SurroundingsContext = createContext<Surroundings | null>(null);

export function useSurroundings(): Surroundings {
  const surroundings = use(SurroundingsContext);
  if (!surroundings) throw new Error("A page was rendered outside the app.");
  return surroundings;
}

/** Projects take turns on one port, and so share the browser's storage: hence `root`. */
export const keptName = (root: string, name: string) => `project.${root}.${name}`;

/** As `useState`, but the value outlasts the page, a change of language and a reload. */
export function useKept<Value>(name: string, initial: Value) {
  const store = keptStore(keptName(useSurroundings().workspace.root, name), initial);
  return [useStore(store), store.set] as const;
}

export async function saveSettings(patch: Partial<Settings>) {
  await api.put("/settings", patch);
  refresh("/settings");
}
