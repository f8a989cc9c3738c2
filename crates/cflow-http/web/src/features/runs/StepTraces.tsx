import { Fragment } from "react";
import type { PlanNode, RunEvent } from "@/api/types";
import { useSurroundings } from "@/app/workspace";
import { roleNames, t } from "./text";
import { Traces } from "./Traces";
import { type Turn, turnsIn } from "./turns";

/** The trace of each agent that worked on a step. `events` are those of that step. */
export function StepTraces({ node, events }: { node?: PlanNode; events: RunEvent[] }) {
  const { agents } = useSurroundings();
  const headingOf = ({ role, agent }: Turn) =>
    [t.trace, role && roleNames[role], agents.find(({ id }) => id === agent)?.name ?? agent]
      .filter(Boolean)
      .join(" · ");
  return turnsIn(node, events).map((turn, index) => (
    <Fragment key={index}>
      <h3>{headingOf(turn)}</h3>
      <Traces traces={turn.traces} />
    </Fragment>
  ));
}
