import { Upload } from "lucide-react";
import { useEffect, useState } from "react";
import { readText } from "@/lib/readText";
import { FileButton } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { type FlowFile, missingFiles, readFlow, type Texts } from "./flowFiles";
import { t } from "./text";

interface Props {
  flow: FlowFile;
  /** The files that are known to be missing. */
  paths: string[];
  onChosen: (texts: Texts) => Promise<void>;
  onClose: () => void;
}

type Chosen = Map<string, FlowFile>;

const textsOf = (chosen: Chosen): Texts =>
  Object.fromEntries([...chosen].map(([path, { text }]) => [path, text]));

/** A browser cannot read beside the file that it was given, so each that it names is asked for. */
export function NamedFilesDialog({ flow, paths: firstPaths, onChosen, onClose }: Props) {
  const [chosen, setChosen] = useState<Chosen>(new Map());
  const [paths, setPaths] = useState(firstPaths);
  /** The choice with which nothing was missing. */
  const [complete, setComplete] = useState<Chosen>();

  // A chosen flow may name further files. Any other fault is told when Import is pressed.
  useEffect(() => {
    if (chosen.size === 0) return;
    let isCurrent = true;
    void readFlow(flow, textsOf(chosen))
      .then((): string[] => [], missingFiles)
      .then((missing) => {
        if (!isCurrent) return;
        setPaths((known) => [...new Set([...known, ...missing])]);
        if (missing.length === 0) setComplete(chosen);
      });
    return () => {
      isCurrent = false;
    };
  }, [flow, chosen]);

  async function choose(path: string, file?: File) {
    if (!file) return;
    const text = await readText(file);
    setChosen((old) => new Map(old).set(path, { name: file.name, text }));
  }

  const run = () => onChosen(textsOf(chosen));
  return (
    <Dialog
      title={t.import}
      onClose={onClose}
      action={{ label: t.importNow, run, isDisabled: complete !== chosen }}
    >
      <p>{t.needsFiles({ name: flow.name })}</p>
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
