import { dictionary, phraseWith } from "@/i18n/locale";
import { asRecord, asString } from "@/lib/json";

const byPart = dictionary({
  work: ["Step {id} of the flow {flow}. {does}", "流程 {flow} 的步骤 {id}。{does}"],
  tests: [
    "Tests for step {id} of the flow {flow}. {does}",
    "为流程 {flow} 的步骤 {id} 编写测试。{does}",
  ],
  merge: ["The merge of step {id} of the flow {flow}.", "合并流程 {flow} 的步骤 {id} 的改动。"],
});

/**
 * A task's goal. That of a flow's task is cflow's own sentence, so it is worded from its `step`,
 * which has no type in an audit record.
 */
export function goalOf({ goal, step }: { goal: string; step?: unknown }): string {
  const { flow, id, name, part, does } = asRecord(step);
  // The id of an item ends with its number, which the name lacks.
  const title = asString(id).replace(/^[^[]*/, (node) => asString(name) || node);
  const values = { flow: asString(flow), id: title, does: asString(does) };
  return phraseWith(byPart, asString(part), values)?.trim() ?? goal;
}
