import { TriangleAlert } from "lucide-react";
import { use, useState } from "react";
import { api, hasCode, path } from "@/api/client";
import { useQuery, useWholeList } from "@/api/query";
import type {
  Agent,
  FlowPlan,
  FlowVersion,
  PublishedFlow,
  ResourceProfile,
  RunStarted,
} from "@/api/types";
import { useSurroundings } from "@/app/workspace";
import { defaultsOf, formFieldsOf } from "@/flow/schema";
import { plansIn } from "@/flow/subflows";
import { formatVersion } from "@/i18n/format";
import { breachesByField } from "@/i18n/messages/breaches";
import { canonical } from "@/lib/json";
import { Dialog } from "@/ui/Dialog";
import { type Option, SelectField } from "@/ui/fields";
import { Failure, NamesContext } from "@/ui/Findings";
import { InputForm, labelOf } from "./InputForm";
import { t } from "./text";

export interface RunRequest {
  input: unknown;
  resourceProfileId?: string;
}

interface Props {
  title: string;
  label: string;
  plan: FlowPlan;
  isTest?: boolean;
  onStart: (request: RunRequest) => Promise<void>;
  onClose: () => void;
}

/** The last input for each flow and contract. It may hold secrets, so the browser does not keep it. */
const lastInputs = new Map<string, unknown>();
/** The resource profile that was last chosen for each flow. */
const lastProfiles = new Map<string, string>();

function canWrite({ nodes, programs }: FlowPlan): boolean {
  return nodes.some((node) =>
    (node.effects ?? programs[node.programHash ?? ""]?.effects)?.some(
      ({ type }) => type !== "file-read",
    ),
  );
}

/** The agents that a plan has pinned, and that Settings no longer offers. */
function withdrawnAgents(plan: FlowPlan, agents: Agent[]): string[] {
  const nodes = plansIn(plan).flatMap((it) => it.nodes);
  const pins = nodes.flatMap((node) => [
    node.executorProfile,
    node.reviewerProfile,
    node.testerProfile,
  ]);
  const ids = new Set(pins.flatMap((pin) => (pin?.profileHash ? [pin.id] : [])));
  return [...ids].flatMap((id) => {
    const agent = agents.find((it) => it.id === id);
    return agent?.enabled ? [] : [agent?.name ?? id];
  });
}

export function StartRunDialog({ title, label, plan, isTest, onStart, onClose }: Props) {
  const { agents } = useSurroundings();
  const form = canonical([plan.flowId, plan.inputContract]);
  const [input, setInput] = useState<unknown>(
    () => lastInputs.get(form) ?? defaultsOf(plan.inputContract),
  );
  const [problems, setProblems] = useState<ReadonlyMap<string, string>>();
  const hasResources = plan.resources.length > 0;
  const [chosenId, setChosenId] = useState(hasResources ? lastProfiles.get(plan.flowId) : "");
  const profiles = useWholeList<ResourceProfile>("/resources");
  const profileNames = (profiles.data ?? []).map(({ id, name }): Option => [id, name || id]);
  // A kept profile may have been deleted since, which only the list can tell.
  const profileId = profiles.data?.find(({ id }) => id === chosenId)?.id;
  const isDisabled = Boolean(chosenId) && !profiles.data && !profiles.error;
  const warnings = withdrawnAgents(plan, agents).map((agent) => t.agentChanged({ agent }));
  if (plansIn(plan).some(canWrite)) warnings.push(isTest ? t.testWrites : t.writes);

  async function run() {
    try {
      await onStart({ input, resourceProfileId: profileId });
    } catch (error) {
      if (!hasCode(error, "BAD_FLOW_INPUT")) throw error;
      const breaches = breachesByField(error.findings[0]?.fields?.breaches);
      const marked = formFieldsOf(plan.inputContract).filter(({ name }) => breaches.has(name));
      setProblems(breaches);
      if (marked.length === 0) throw error;
      throw new Error(t.correctFields({ fields: marked.map(labelOf).join(", ") }));
    }
  }

  function edit(value: unknown) {
    lastInputs.set(form, value);
    setInput(value);
    setProblems(undefined);
  }

  function choose(id: string) {
    lastProfiles.set(plan.flowId, id);
    setChosenId(id);
  }

  return (
    <NamesContext value={new Map([...use(NamesContext), ...profileNames])}>
      <Dialog title={title} onClose={onClose} action={{ label, run, isDisabled }}>
        {warnings.map((warning) => (
          <p key={warning} className="finding warn">
            <TriangleAlert />
            {warning}
          </p>
        ))}
        <InputForm schema={plan.inputContract} problems={problems} value={input} onChange={edit} />
        {hasResources && (
          <>
            <SelectField
              label={t.resourceProfile}
              value={profileId}
              options={[["", t.defaultProfile], ...profileNames]}
              onChange={choose}
            />
            <Failure error={profiles.error} />
          </>
        )}
      </Dialog>
    </NamesContext>
  );
}

interface VersionProps {
  version: FlowVersion;
  onStarted: (started: RunStarted) => void;
  onClose: () => void;
}

export function RunVersionDialog({
  version: { flowId, flowVersion, name },
  onStarted,
  onClose,
}: VersionProps) {
  const { data, error } = useQuery<PublishedFlow>(path`/flows/${flowId}/${flowVersion}`);
  const title = t.runVersion({ name, version: formatVersion(flowVersion) });
  const start = async (request: RunRequest) =>
    onStarted(await api.post<RunStarted>("/runs", { flowId, flowVersion, ...request }));
  if (data)
    return (
      <StartRunDialog
        title={title}
        label={t.start}
        plan={data.plan}
        onStart={start}
        onClose={onClose}
      />
    );
  return error ? (
    <Dialog title={title} onClose={onClose}>
      <Failure error={error} />
    </Dialog>
  ) : null;
}
