import { Trash2 } from "lucide-react";
import { api, basedOn, hasCode, versioned } from "@/api/client";
import { useReadOnce } from "@/api/query";
import { dictionary } from "@/i18n/locale";
import { Dialog, DialogButton } from "./Dialog";
import { Loaded } from "./Loaded";

const t = dictionary({
  changed: [
    "It was changed elsewhere meanwhile, so it was not deleted. Close this and look at it again.",
    "它在此期间已在别处被修改，因此未被删除。请关闭后重新查看。",
  ],
});

interface Props {
  /** Where the document is read and deleted. */
  route: string;
  label: string;
  warning: string;
  onDeleted: () => unknown;
}

/** Deletes a document, unless it changes while the person is being asked. */
export function DeleteButton(props: Props) {
  return (
    <DialogButton
      look="quiet"
      icon={Trash2}
      aria-label={props.label}
      dialog={(close) => <DeleteDialog {...props} onClose={close} />}
    />
  );
}

function DeleteDialog({
  route,
  label,
  warning,
  onDeleted,
  onClose,
}: Props & { onClose: () => void }) {
  const read = useReadOnce(() => versioned.get(route));

  async function run() {
    if (!read.data) return;
    try {
      await api.delete(basedOn(route, read.data.digest));
    } catch (error) {
      throw hasCode(error, "SUPERSEDED", "FLOW_DRAFT_STALE") ? new Error(t.changed) : error;
    }
    await onDeleted();
  }

  return (
    <Dialog
      title={label}
      onClose={onClose}
      action={{ label, run, isDangerous: true, isDisabled: !read.data }}
    >
      <Loaded query={read}>{() => <p>{warning}</p>}</Loaded>
    </Dialog>
  );
}
