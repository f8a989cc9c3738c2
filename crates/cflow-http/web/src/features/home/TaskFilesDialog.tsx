import { Upload } from "lucide-react";
import { useState } from "react";
import { readText } from "@/lib/readText";
import { FileButton } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { t } from "./text";

interface Props {
  /** The flow file's name. */
  name: string;
  /** Each `does_file`, as the flow gives it. */
  paths: string[];
  onChosen: (texts: Record<string, string>) => Promise<void>;
  onClose: () => void;
}

/** A browser cannot read beside the file that it was given, so each task's file is asked for. */
export function TaskFilesDialog({ name, paths, onChosen, onClose }: Props) {
  const [chosen, setChosen] = useState(new Map<string, { name: string; text: string }>());

  async function choose(path: string, file?: File) {
    if (!file) return;
    const text = await readText(file);
    setChosen((old) => new Map(old).set(path, { name: file.name, text }));
  }

  const run = () =>
    onChosen(Object.fromEntries([...chosen].map(([path, { text }]) => [path, text])));
  return (
    <Dialog
      title={t.import}
      onClose={onClose}
      action={{ label: t.importNow, run, isDisabled: chosen.size < paths.length }}
    >
      <p>{t.needsFiles({ name })}</p>
      {paths.map((path) => (
        <div key={path} className="row" role="group" aria-label={path}>
          <span className="grow">
            <code>{path}</code>
          </span>
          <FileButton icon={Upload} onFiles={([file]) => choose(path, file)}>
            {chosen.get(path)?.name ?? t.chooseFile}
          </FileButton>
        </div>
      ))}
    </Dialog>
  );
}
