/** Saving a manifest without losing what else is in the project's files. */

import { api, path } from "@/api/client";
import type { Agent, Agents, Manifest } from "@/api/types";
import { asRecord, canonical } from "@/lib/json";
import { t } from "./text";

export const PROJECT_MANIFESTS = ".cflow/agents.d";
const FOUND_OUT = ["discovery", "trusted", "health"];

/** What an agent's file says, without what cflow found out about it. */
export function manifestOf(agent: Agent): Partial<Manifest> {
  return Object.fromEntries(Object.entries(agent).filter(([key]) => !FOUND_OUT.includes(key)));
}

/** `current`, with the changes that led from `opened` to `edited`. */
function merged(opened: object, edited: object, current: object): object {
  const [before, mine, theirs] = [asRecord(opened), asRecord(edited), { ...asRecord(current) }];
  for (const key of Object.keys({ ...before, ...mine })) {
    if (canonical(mine[key]) === canonical(before[key])) continue;
    if (canonical(theirs[key]) !== canonical(before[key]))
      throw new Error(t.changedByHand({ key }));
    theirs[key] = mine[key];
  }
  return theirs;
}

/** Saves a new agent, or the edits to `opened`. An agent from elsewhere is overridden here. */
export async function saveManifest(edited: Partial<Manifest>, opened?: Agent) {
  const id = edited.id ?? "";
  const { agents, warnings } = await api.post<Agents>("/runtimes/discover");
  const current = agents.find((agent) => agent.id === id);
  if (current && id !== opened?.id) throw new Error(t.idTaken({ id, name: current.name }));
  const manifest =
    opened && current ? merged(manifestOf(opened), edited, manifestOf(current)) : edited;
  if (current?.discovery.source === "project")
    return api.put(path`/project-agents/${id}`, manifest);

  // The server names a new file for its id, whatever that file holds.
  const file = `${PROJECT_MANIFESTS}/${id}.json`;
  const files = [
    ...agents.map((it) => it.discovery.manifestPath),
    ...warnings.map((it) => it.subject),
  ];
  if (files.some((it) => it?.toLowerCase().startsWith(file)))
    throw new Error(t.fileTaken({ file }));
  return api.post("/project-agents", manifest);
}
