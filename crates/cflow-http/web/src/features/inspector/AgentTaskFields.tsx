import { api } from "@/api/client";
import { useWholeList } from "@/api/query";
import type { CfDraft, CfVersion, Effect } from "@/api/types";
import { useEditor } from "@/features/editor/context";
import { AgentField } from "@/features/settings/AgentField";
import { patchCapability, patchNode } from "@/flow/edits";
import { copyOfCapability } from "@/flow/revisions";
import { calls, capabilityOf, effectNames, refTo } from "@/flow/stepTypes";
import { common } from "@/i18n/common";
import { fieldLabels } from "@/i18n/messages/fieldLabels";
import { Button } from "@/ui/Button";
import { CheckField, TextField } from "@/ui/fields";
import { Fold } from "@/ui/Fold";
import { LinesField } from "@/ui/parsedFields";
import { toast } from "@/ui/toast";
import { TaskField } from "./TaskField";
import { t } from "./text";
import { type NodeProps, useNodeEdit } from "./useNodeEdit";

const EFFECT_TYPES = ["file-read", "file-write", "command"] as const;

export function AgentTaskFields({ node }: NodeProps) {
  const capability = capabilityOf(useEditor().source, node);
  return capability ? (
    <OwnTask node={node} capability={capability} />
  ) : (
    <PublishedTask node={node} />
  );
}

export function ExecutorFields({ node }: NodeProps) {
  const edit = useNodeEdit(node);
  return (
    <div className="pair">
      <AgentField
        label={common.agent}
        value={node.executor}
        onChange={(executor) => edit({ executor })}
      />
      <TextField
        label={t.model}
        placeholder={t.agentsOwn}
        value={node.model}
        onChange={(model) => edit({ model: model || undefined })}
      />
    </div>
  );
}

function OwnTask({ node, capability }: NodeProps & { capability: CfDraft }) {
  const { draft } = useEditor();
  const { cfId, effects, fileReferences = [] } = capability;
  const edit = (patch: Partial<CfDraft>) =>
    draft.edit(patchCapability(cfId, patch), `${cfId} ${Object.keys(patch)}`);
  const prose = (key: "input" | "output" | "process") => ({
    rows: 2,
    value: capability[key],
    onChange: (text: string) => edit({ [key]: text || undefined }),
  });
  const effectOf = (type: (typeof EFFECT_TYPES)[number]): Effect => ({
    type,
    scope: "workspace",
    description: effectNames[type],
  });

  // Runs show the name of the step, and the library that of its capability.
  function rename(name: string) {
    draft.edit(
      (source) => patchNode(node.id, { name })(patchCapability(cfId, { name })(source)),
      `${cfId} name`,
    );
  }

  function mention(does: string, file: string) {
    // An agent is pointed to its files only if it may read them.
    edit({
      does,
      fileReferences: [...new Set([...fileReferences, file])],
      effects: effects.length > 0 ? effects : [effectOf("file-read")],
    });
  }

  async function publish() {
    await api.post(
      "/cfs",
      (await draft.save()).document.cfDrafts.find((saved) => saved.cfId === cfId),
    );
    toast(t.taskPublished);
  }

  return (
    <>
      <TextField label={common.name} value={node.name ?? capability.name} onChange={rename} />
      <TaskField value={capability.does} onChange={(does) => edit({ does })} onMention={mention} />
      <ExecutorFields node={node} />
      <fieldset>
        <legend>{t.effects}</legend>
        {EFFECT_TYPES.map((type) => (
          <CheckField
            key={type}
            label={effectNames[type]}
            value={effects.some((effect) => effect.type === type)}
            onChange={(isOn) =>
              edit({
                effects: isOn
                  ? [...effects, effectOf(type)]
                  : effects.filter((effect) => effect.type !== type),
              })
            }
          />
        ))}
      </fieldset>
      <Fold title={t.guidance}>
        <LinesField
          label={fieldLabels.fileReferences}
          value={fileReferences}
          onChange={(files) => edit({ fileReferences: files })}
        />
        <TextField label={t.inputGuidance} {...prose("input")} />
        <TextField label={t.outputGuidance} {...prose("output")} />
        <TextField label={t.process} {...prose("process")} />
        {effects.map((effect, index) => (
          <TextField
            key={index}
            label={t.effectReason({ effect: effect.type ? effectNames[effect.type] : "" })}
            value={effect.description}
            onChange={(description) =>
              edit({ effects: effects.with(index, { ...effect, description }) })
            }
          />
        ))}
        <Button onClick={publish}>{t.publishTask}</Button>
      </Fold>
    </>
  );
}

function PublishedTask({ node }: NodeProps) {
  const { draft } = useEditor();
  const published = useWholeList<CfVersion>("/cfs").data?.find((version) =>
    calls(node, version.draft),
  )?.draft;

  function editCopy(original: CfDraft) {
    const copy = copyOfCapability(original);
    draft.edit((source) =>
      patchNode(node.id, { cfRef: refTo(copy) })({
        ...source,
        cfDrafts: [...source.cfDrafts, copy],
      }),
    );
  }

  return (
    <>
      {published && (
        <div className="record">
          <p>{published.does}</p>
          <small>{t.fromLibrary}</small>
          <Button onClick={() => editCopy(published)}>{t.editCopy}</Button>
        </div>
      )}
      <ExecutorFields node={node} />
    </>
  );
}
