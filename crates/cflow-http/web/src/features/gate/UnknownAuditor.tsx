import { parse } from "smol-toml";
import { useSurroundings } from "@/app/workspace";
import { Prose } from "@/ui/Findings";
import { t } from "./text";

function auditorIn(policy: string): unknown {
  try {
    return parse(policy).auditor;
  } catch {
    // The server is the one to refuse a broken policy.
    return undefined;
  }
}

/** Warns of an auditor that is none of the agents. The server saves a policy with any name. */
export function UnknownAuditor({ policy }: { policy: string }) {
  const { agents } = useSurroundings();
  const auditor = auditorIn(policy);
  // The list is empty until it has been loaded.
  if (typeof auditor !== "string" || agents.length === 0) return null;
  if (agents.some(({ id }) => id === auditor)) return null;
  return (
    <p className="finding warn" role="alert">
      <Prose text={t.unknownAuditor({ auditor })} />
    </p>
  );
}
