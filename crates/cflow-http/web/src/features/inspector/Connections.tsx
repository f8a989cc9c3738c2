import { X } from "lucide-react";
import type { FlowNode, FlowSource } from "@/api/types";
import { useEditor } from "@/features/editor/context";
import { waysToConnect } from "@/flow/choices";
import {
  caseOf,
  type Link,
  type Route,
  routesOf,
  routeTitle,
  stepsFrom,
  stepsUpTo,
  type Way,
  waysOut,
} from "@/flow/routes";
import { ENTRY, nodeById, stepNames, titleById, titleOf } from "@/flow/stepTypes";
import { rewire } from "@/flow/wiring";
import { common } from "@/i18n/common";
import { IconButton } from "@/ui/Button";
import { CheckField, type Option, SelectField } from "@/ui/fields";
import { Fold } from "@/ui/Fold";
import { WaitField } from "./RoutingFields";
import { StepPicker } from "./StepPicker";
import { t, wayNames } from "./text";
import { type NodeProps, useNodeEdit } from "./useNodeEdit";

function stepOptions(source: FlowSource, isOffered: (node: FlowNode) => boolean): Option[] {
  return source.flowDraft.nodes.filter(isOffered).map((node) => [node.id, titleOf(source, node)]);
}

/** A step's connections, and a way to make one without a mouse. */
export function Connections({ node }: NodeProps) {
  const { source, select, reshape } = useEditor();
  const edit = useNodeEdit(node);
  const { id, uses = [] } = node;
  const routes = routesOf(source);
  const earlier = stepsUpTo(source, id);
  const isUsable = (it: FlowNode) => it.id !== id && earlier.has(it.id) && !uses.includes(it.id);
  return (
    <Fold title={t.connections}>
      <div>
        {routes
          .filter(({ from, to }) => from === id || to === id)
          .map((route) => (
            <button
              key={route.id}
              type="button"
              className="list-item"
              onClick={() => select({ kind: "edge", id: route.id })}
            >
              {routeTitle(source, route)}
            </button>
          ))}
      </div>
      {node.kind !== "join" && routes.filter(({ to }) => to === id).length > 1 && (
        <WaitField node={node} />
      )}
      {node.kind !== "output" && (
        <StepPicker
          label={t.connectTo}
          action={t.connect}
          steps={stepOptions(source, (it) => !earlier.has(it.id))}
          onPick={(to) => reshape(waysToConnect(source, id, to))}
        />
      )}
      <StepPicker
        label={t.uses}
        action={common.add}
        steps={stepOptions(source, isUsable)}
        onPick={(used) => edit({ uses: [...uses, used] })}
      />
      {uses.map((used) => (
        <p key={used} className="row">
          <span className="grow">{titleById(source, used)}</span>
          <IconButton
            icon={X}
            label={common.remove}
            onClick={() => edit({ uses: uses.filter((other) => other !== used) })}
          />
        </p>
      ))}
    </Fold>
  );
}

export function RouteFields({ route }: { route: Route }) {
  const { draft, source, reshape } = useEditor();
  const { from, to, way } = route;
  const edit = (patch: Partial<Link>) => draft.edit(rewire([route], [{ ...route, ...patch }]));
  const ways = waysOut(nodeById(source, from));
  if (from !== ENTRY) ways.push("failed");
  if (from !== ENTRY && ways.includes("completed")) ways.push("always");
  const wayName = (it: Way) =>
    it === "completed" || it === "failed" || it === "always"
      ? wayNames[it]
      : t.whenCase({ id: caseOf(it) ?? "" });
  const [earlier, later] = [stepsUpTo(source, from), stepsFrom(source, to)];

  return (
    <>
      <SelectField
        label={t.from}
        value={from}
        options={[
          [ENTRY, stepNames.entry],
          ...stepOptions(
            source,
            ({ id, kind }) => id === from || (kind !== "output" && !later.has(id)),
          ),
        ]}
        onChange={(id) => reshape(waysToConnect(source, id, to, route))}
      />
      <SelectField
        label={t.to}
        value={to}
        options={stepOptions(source, ({ id }) => id === to || !earlier.has(id))}
        onChange={(id) => reshape(waysToConnect(source, from, id, route))}
      />
      <SelectField
        label={t.when}
        value={way}
        options={ways.map((it) => [it, wayName(it)] as const)}
        onChange={(chosen) => edit({ way: chosen })}
      />
      <CheckField label={t.guard} value={route.isGuard} onChange={(isGuard) => edit({ isGuard })} />
    </>
  );
}
