import { parse } from "smol-toml";
import { useSurroundings } from "@/app/workspace";
import { Prose } from "@/ui/Findings";
import { t } from "./text";

/** A git ref, or a path that begins outside the policy's folder. */
const LEADS_OUT = /^(refs\/|\.\.|[~/\\]|[a-zA-Z]:)/;

function keysOf(policy: string): Record<string, unknown> {
  try {
    return parse(policy);
  } catch {
    // The server is the one to refuse a broken policy.
    return {};
  }
}

/** Warns of values that the server saves, and that would fail only once a change is judged. */
export function PolicyWarnings({ policy }: { policy: string }) {
  const { agents } = useSurroundings();
  const { auditor, hidden_tests: place } = keysOf(policy);
  const warnings = [];
  // The list is empty until it has been loaded.
  if (typeof auditor === "string" && agents.length > 0 && !agents.some(({ id }) => id === auditor))
    warnings.push(t.unknownAuditor({ auditor }));
  if (typeof place === "string" && !LEADS_OUT.test(place))
    warnings.push(t.hiddenTestsInside({ place }));
  return warnings.map((warning) => (
    <p key={warning} className="finding warn" role="alert">
      <Prose text={warning} />
    </p>
  ));
}
