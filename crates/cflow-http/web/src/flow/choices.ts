/**
 * What adding, connecting or removing can mean. With one choice it is simply done. With several the
 * person is asked, so that no route changes its meaning unseen.
 */

import type { CfDraft, FlowNode, FlowSource } from "@/api/types";
import { dictionary } from "@/i18n/locale";
import type { Edit, Selection } from "./edits";
import {
  exitTitle,
  type Link,
  type Route,
  routesOf,
  routeTitle,
  stepsUpTo,
  waysOut,
} from "./routes";
import { ENTRY, nodeById, titleById } from "./stepTypes";
import { addStep, removeStep, rewire } from "./wiring";

const t = dictionary({
  where: ["Which route does the new step go on?", "新步骤放在哪条路线上？"],
  everyRoute: ["Every route into {step}", "通向“{step}”的所有路线"],
  after: ["After {exit}", "在 {exit} 之后"],
  which: ["When is this connection taken?", "何时经过此连线？"],
  loop: [
    "“{to}” comes before “{from}”, and a flow cannot go back. To repeat a step, give it more tries.",
    "“{to}”位于“{from}”之前，而流程不能折返。如需重复某个步骤，请增加其尝试次数。",
  ],
  whatThen: ["What becomes of the routes through “{step}”?", "经过“{step}”的路线如何处理？"],
  cut: ["Remove them too", "一并移除"],
  cutFailure: ["Remove them too: a failure then fails the run", "一并移除：此后失败将导致运行失败"],
  bridge: ["Connect {routes}", "改为连接 {routes}"],
  bridgeFailure: [
    "Connect {routes}: the run then goes on after a failure",
    "改为连接 {routes}：此后失败时运行仍会继续",
  ],
});

export interface Choice {
  label: string;
  edit: Edit;
}

export interface Choices {
  question: string;
  choices: Choice[];
  /** Why there is no choice, if that needs saying. */
  refusal?: string;
}

const only = (edit: Edit): Choices => ({ question: "", choices: [{ label: "", edit }] });

/** Whether a step goes on before all its routes have come, or although one has failed. */
const isLenient = (node?: FlowNode) =>
  node?.mode === "any" || node?.onUpstreamFailure === "continue-eligible";

/** A new step goes into the selected route, after the selected step, or else before the result. */
export function waysToAdd(
  source: FlowSource,
  node: FlowNode,
  capability: CfDraft | undefined,
  at: Selection,
): Choices {
  const add = addStep(node, capability);
  const isResult = node.kind === "output";
  const selected = at?.kind === "node" ? nodeById(source, at.id) : undefined;
  const anchor = selected?.kind === "output" ? null : at;
  const results = source.flowDraft.nodes.filter(({ kind }) => kind === "output");
  const routes = routesOf(source).filter((route) => {
    if (isResult) return false;
    if (anchor?.kind === "edge") return route.id === anchor.id;
    if (anchor) return route.from === anchor.id && route.way !== "failed";
    return (selected ? [selected] : results).some(({ id }) => id === route.to);
  });

  // A guard is about the step that it leads to, so it moves to the new step's way out.
  function into(split: Route[], { to, isGuard }: Route): Edit {
    const before = split.map((route) => ({ ...route, to: node.id, isGuard: false }));
    const after = waysOut(node).map((way) => ({ from: node.id, to, way, isGuard }));
    return (current) => rewire(split, [...before, ...after])(add(current));
  }

  const choices = routes.map((route) => ({
    label: routeTitle(source, route),
    edit: into([route], route),
  }));
  const [first] = routes;
  const canMerge = routes.every(({ to, isGuard }) => to === first?.to && !isGuard);
  if (!anchor && first && routes.length > 1 && canMerge && !isLenient(nodeById(source, first.to))) {
    const label = t.everyRoute({ step: titleById(source, first.to) });
    choices.push({ label, edit: into(routes, first) });
  }
  if (anchor?.kind === "node") {
    for (const way of waysOut(selected)) {
      if (routes.some((route) => route.way === way || route.way === "always")) continue;
      const link = { from: anchor.id, to: node.id, way, isGuard: false };
      choices.push({
        label: t.after({ exit: exitTitle(source, link) }),
        edit: (current) => rewire([], [link])(add(current)),
      });
    }
  }
  return choices.length > 0 ? { question: t.where, choices } : only(add);
}

/** Connects two steps, or moves the ends of the route `moved`. */
export function waysToConnect(
  source: FlowSource,
  from: string,
  to: string,
  moved?: Route,
): Choices {
  if (from === to) return { question: "", choices: [] };
  if (stepsUpTo(source, from).has(to)) {
    const refusal = t.loop({ from: titleById(source, from), to: titleById(source, to) });
    return { question: "", choices: [], refusal };
  }
  const ways = waysOut(nodeById(source, from));
  const canFail = from !== ENTRY && ways.includes("completed");
  const keepsWay =
    moved &&
    (moved.from === from ||
      ways.includes(moved.way) ||
      (canFail && ["failed", "always"].includes(moved.way)));
  const choices = (keepsWay ? [moved.way] : ways).map((way) => {
    const link = { from, to, way, isGuard: moved?.isGuard ?? false };
    return { label: routeTitle(source, link), edit: rewire(moved ? [moved] : [], [link]) };
  });
  return { question: t.which, choices };
}

/** A removed step's gap is closed, unless that could change when another step runs. */
export function waysToRemove(source: FlowSource, { kind, id }: NonNullable<Selection>): Choices {
  const routes = routesOf(source);
  if (kind === "edge")
    return only(
      rewire(
        routes.filter((route) => route.id === id),
        [],
      ),
    );
  const node = nodeById(source, id);
  if (!node) return { question: "", choices: [] };
  const incoming = routes.filter(({ to }) => to === id);
  const outgoing = routes.filter(({ from, way }) => from === id && way !== "failed");
  const heirs = [...new Set(outgoing.map(({ to }) => to))];
  const cut = removeStep(id);
  // Joining what a branch kept apart would run every case.
  if (incoming.length === 0 || heirs.length === 0 || (node.kind === "branch" && heirs.length > 1))
    return only(cut);

  const links = incoming.flatMap(({ from, way }) =>
    outgoing.map(({ to, isGuard }): Link => ({ from, to, way, isGuard })),
  );
  const bridge: Edit = (current) => cut(rewire(incoming, links)(current));
  const handlesFailure = incoming.some(({ way }) => way === "failed");
  const waitsOtherwise =
    incoming.length > 1 && [id, ...heirs].some((step) => isLenient(nodeById(source, step)));
  const isConditional =
    incoming.some(({ isGuard }) => isGuard) ||
    waysOut(node).some((way) => !outgoing.some((it) => it.way === way || it.way === "always"));
  if (!handlesFailure && !waitsOtherwise && !isConditional) return only(bridge);

  const titles = { routes: [...new Set(links.map((link) => routeTitle(source, link)))].join(", ") };
  return {
    question: t.whatThen({ step: titleById(source, id) }),
    choices: [
      { label: handlesFailure ? t.cutFailure : t.cut, edit: cut },
      { label: handlesFailure ? t.bridgeFailure(titles) : t.bridge(titles), edit: bridge },
    ],
  };
}
