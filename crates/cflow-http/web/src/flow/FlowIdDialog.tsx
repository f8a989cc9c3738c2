import { useState } from "react";
import { common } from "@/i18n/common";
import { dictionary } from "@/i18n/locale";
import { Dialog } from "@/ui/Dialog";
import { TextField } from "@/ui/fields";

const t = dictionary({
  hint: ["The name by which the flow is published and run.", "发布和运行此流程时使用的名称。"],
  unfit: [
    "Give 1 to 128 characters, without @ or slashes.",
    "请填写 1 到 128 个字符，且不含 @ 或斜杠。",
  ],
});

interface Props {
  title: string;
  body: string;
  suggestion: string;
  onChosen: (flowId: string) => Promise<void>;
  onClose: () => void;
}

export function FlowIdDialog({ title, body, suggestion, onChosen, onClose }: Props) {
  const [typed, setTyped] = useState(suggestion);
  const flowId = typed.trim();
  // `.` and `..` cannot stand in an address.
  const fits = /^(?!\.\.?$)[^@/\\]{1,128}$/u.test(flowId);
  return (
    <Dialog
      title={title}
      onClose={onClose}
      action={{ label: common.save, run: () => onChosen(flowId) }}
    >
      <p>{body}</p>
      <TextField
        label={common.id}
        hint={t.hint}
        isCode
        problem={fits ? undefined : t.unfit}
        value={typed}
        onChange={setTyped}
      />
    </Dialog>
  );
}
