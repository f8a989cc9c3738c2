import { TriangleAlert } from "lucide-react";
import { useState } from "react";
import { api, path } from "@/api/client";
import { useQuery, useWholeList } from "@/api/query";
import type {
  FlowPlan,
  FlowVersion,
  PublishedFlow,
  ResourceProfile,
  RunStarted,
} from "@/api/types";
import { defaultsOf } from "@/flow/schema";
import { formatVersion } from "@/i18n/format";
import { Dialog } from "@/ui/Dialog";
import { type Option, SelectField } from "@/ui/fields";
import { Failure } from "@/ui/Findings";
import { InputForm } from "./InputForm";
import { t } from "./text";

export interface RunRequest {
  input: unknown;
  resourceProfileId?: string;
}

interface Props {
  title: string;
  label: string;
  plan: FlowPlan;
  onStart: (request: RunRequest) => Promise<void>;
  onClose: () => void;
}

function canWrite({ nodes, programs }: FlowPlan): boolean {
  return nodes.some((node) =>
    (node.effects ?? programs[node.programHash ?? ""]?.effects)?.some(
      ({ type }) => type !== "file-read",
    ),
  );
}

export function StartRunDialog({ title, label, plan, onStart, onClose }: Props) {
  const [input, setInput] = useState<unknown>(() => defaultsOf(plan.inputContract));
  const [profileId, setProfileId] = useState("");
  return (
    <Dialog
      title={title}
      onClose={onClose}
      action={{ label, run: () => onStart({ input, resourceProfileId: profileId || undefined }) }}
    >
      {canWrite(plan) && (
        <p className="finding warn">
          <TriangleAlert />
          {t.writes}
        </p>
      )}
      <InputForm schema={plan.inputContract} value={input} onChange={setInput} />
      {plan.resources.length > 0 && <ProfileField value={profileId} onChange={setProfileId} />}
    </Dialog>
  );
}

function ProfileField(props: { value: string; onChange: (id: string) => void }) {
  const { data: profiles = [] } = useWholeList<ResourceProfile>("/resources");
  return (
    <SelectField
      label={t.resourceProfile}
      {...props}
      options={[
        ["", t.defaultProfile],
        ...profiles.map(({ id, name }): Option => [id, name || id]),
      ]}
    />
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
