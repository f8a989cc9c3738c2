import { useMemo } from "react";
import type { FlowSource } from "@/api/types";
import { common } from "@/i18n/common";
import { Status } from "@/ui/Badge";
import { Patch } from "@/ui/Patch";
import { difference } from "./difference";

export function FlowDifference({ before, after }: { before: FlowSource; after: FlowSource }) {
  const changes = useMemo(() => difference(before, after), [before, after]);
  if (changes.length === 0) return <p className="muted">{common.noDifference}</p>;
  return (
    <ul className="stack tight">
      {changes.map(({ key, kind, title, patch }) => (
        <li key={key} className="stack tight">
          <p className="row">
            <Status status={kind} />
            <span className="grow">{title}</span>
          </p>
          <Patch text={patch} />
        </li>
      ))}
    </ul>
  );
}
