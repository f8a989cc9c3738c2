/** Saving a manifest without losing what else is in the project's files. */

import { api, basedOn, hasCode, path, versioned } from "@/api/client";
import type { Agent, Agents, Manifest } from "@/api/types";
import { t } from "./text";

export const PROJECT_MANIFESTS = ".cflow/agents.d";
const FOUND_OUT = ["discovery", "trusted", "health"];

export const manifestRoute = (id: string) => path`/project-agents/${id}`;

/** What describes an agent, without what cflow found out about it. */
export function manifestOf(agent: Agent): Partial<Manifest> {
  return Object.fromEntries(Object.entries(agent).filter(([key]) => !FOUND_OUT.includes(key)));
}

/** An agent's manifest as an edit begins. It has a digest if it is a file of the project. */
export interface OpenedManifest {
  agent: Agent;
  document: Partial<Manifest>;
  digest?: string;
}

export async function openManifest(agent: Agent): Promise<OpenedManifest> {
  if (agent.discovery.source !== "project") return { agent, document: manifestOf(agent) };
  return { agent, ...(await versioned.get<Partial<Manifest>>(manifestRoute(agent.id))) };
}

/** Saves a new agent, or the edits to `opened`. An agent from elsewhere is overridden here. */
export async function saveManifest(edited: Partial<Manifest>, opened?: OpenedManifest) {
  const id = edited.id ?? "";
  try {
    if (opened?.digest) {
      await api.put(basedOn(manifestRoute(opened.agent.id), opened.digest), edited);
    } else {
      await needFreeId(id, opened?.agent);
      await api.post("/project-agents", edited);
    }
  } catch (error) {
    if (hasCode(error, "SUPERSEDED")) throw new Error(t.changedByHand);
    if (hasCode(error, "WOULD_OVERWRITE"))
      throw new Error(t.fileTaken({ file: `${PROJECT_MANIFESTS}/${id}.json` }));
    throw error;
  }
}

/** The server would let a new manifest take the place of any agent with its id. */
async function needFreeId(id: string, overridden?: Agent) {
  const { agents } = await api.post<Agents>("/runtimes/discover");
  const current = agents.find((agent) => agent.id === id);
  if (current && (id !== overridden?.id || current.discovery.source === "project"))
    throw new Error(t.idTaken({ id, name: current.name }));
}
