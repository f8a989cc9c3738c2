import { RuleFile } from "./RuleFile";
import { t } from "./text";
import { PolicyWarnings } from "./PolicyWarnings";

export function Rules() {
  return (
    <div className="page">
      <h1>{t.rules}</h1>
      <RuleFile
        route="/gate/policy"
        title={t.policy}
        hint={t.policyHint}
        example={'verify = "npm test"\ntimeout = "10m"'}
        remarkOn={(policy) => <PolicyWarnings policy={policy} />}
      />
      <RuleFile
        route="/gate/trigger"
        title={t.trigger}
        hint={t.triggerHint}
        example={'{ "triggerThreshold": 15 }'}
        blank={"{}\n"}
      />
    </div>
  );
}
