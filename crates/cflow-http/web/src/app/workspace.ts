import { createContext, use } from "react";
import { api } from "@/api/client";
import { refresh } from "@/api/query";
import type { Agent, Settings, Workspace } from "@/api/types";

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

export async function saveSettings(patch: Partial<Settings>) {
  await api.put("/settings", patch);
  refresh("/settings");
}
