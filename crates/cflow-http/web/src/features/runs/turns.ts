/** Which agent left which part of a step's trace. */

import type { PlanNode, RunEvent, Trace } from "@/api/types";
import { asRecord, asString } from "@/lib/json";

/** What one start of an agent left. */
export interface Turn {
  agent: string;
  /** Only the agents of a gated step have one. */
  role?: "tester" | "author" | "reviewer";
  traces: Trace[];
}

function roleOf(node: PlanNode | undefined, agent: string, hasTests: boolean): Turn["role"] {
  if (!node?.gate) return undefined;
  if (node.gate.tester && !hasTests) return "tester";
  return agent === node.executorProfile?.id ? "author" : "reviewer";
}

/** `events` are those of one step. One agent may have every role, so their order decides too. */
export function turnsIn(node: PlanNode | undefined, events: RunEvent[]): Turn[] {
  let turn: Turn = { agent: "", traces: [] };
  const turns = [turn];
  let hasTests = false;
  for (const { type, data } of events) {
    if (type === "agent.invocation") {
      const agent = asString(asRecord(data).agent);
      turn = { agent, role: roleOf(node, agent, hasTests), traces: [] };
      turns.push(turn);
    } else if (type === "step.trace") turn.traces.push(data as Trace);
    else if (type === "gate.tester") hasTests = true;
    else if (type === "gate.reviewed") turn.role = "reviewer";
  }
  return turns.filter(({ traces }) => traces.length > 0);
}
