//! The guide "I was blocked": an introduction, and then the product's own text on each finding.

use anyhow::{Result, ensure};

use crate::generate::NOTICE;
use crate::page::{Page, Part};
use crate::surface::Code;

pub(crate) const FINDINGS: &str = "crates/cflow-cli/src/explain/findings.md";

/// These wait for a person, but do not come from the gate's judgement of a change.
const NOT_OF_A_CHANGE: [&str; 9] = [
    "APPROVAL_REQUIRED",
    "CONFIRM_UNDO",
    "NEEDS_RECONCILIATION",
    "NO_WORKER",
    "REMOTE_UNREACHABLE",
    "RUN_INTERRUPTED",
    "TREE_QUEUED",
    "WORKERS_UNREACHABLE",
    "WORKER_REFUSED",
];

const INTRODUCTION: &str = "\
# I was blocked

Each reason for a refusal is a **finding**, with a code in capitals. Look that code up below.

| The [outcome](../concepts/proof.md#outcomes) | What to do |
|---|---|
| `FAIL` | Something is wrong with the change. Correct it, and check again. |
| `INCONCLUSIVE` | cflow could not find out. Repair the set-up, and check again. |
| `HOLD` | Only a person can tell. Remove the cause, or [approve it](approvals.md) with \
`cflow-cli approve`. In a pull request, [a maintainer releases it](ci.md#releasing-a-hold). |

The [glossary](../concepts/glossary.md) has the terms, such as baseline, card and scope. Keys such \
as `timeout` go in [`cflow.toml`](policy.md), which a change cannot alter for itself: commit it \
first. The codes of flows and of bad input are in [the list of codes](../reference/codes.md).
";

/// Fails if `findings` explains a code that does not exist, leaves out a hold or an inconclusive
/// finding, or has a link that would lead nowhere in a terminal.
pub(crate) fn page(findings: &Page, codes: &[Code]) -> Result<String> {
    for (_, name) in findings.headings() {
        let exists = codes.iter().any(|code| code.name == name);
        ensure!(exists, "{FINDINGS} explains {name}, and there is no such code");
    }
    for Code { name, severity, .. } in codes {
        let is_needed = ["hold", "inconclusive"].contains(&severity.as_str())
            && !NOT_OF_A_CHANGE.contains(&name.as_str());
        ensure!(!is_needed || explains(findings, name), "{FINDINGS} needs a section `## {name}`");
    }
    for (line, part) in &findings.parts {
        if let Part::Link(link) = part {
            ensure!(link.contains("://"), "{FINDINGS}:{line}: a terminal cannot follow {link}");
        }
    }
    Ok(format!("{NOTICE}\n{INTRODUCTION}\n{}", findings.text))
}

pub(crate) fn explains(findings: &Page, code: &str) -> bool {
    findings.headings().any(|heading| heading == (2, code))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn guide(findings: &str) -> String {
        let codes = [("FLAKY", "inconclusive"), ("ENCRYPTED", "fail"), ("CONFIRM_UNDO", "hold")];
        let codes = codes.map(|(name, severity)| Code {
            name: name.into(),
            severity: severity.into(),
            meaning: String::new(),
        });
        page(&Page::new(FINDINGS, findings), &codes).unwrap_or_else(|error| error.to_string())
    }

    #[test]
    fn a_missing_section_an_unknown_code_and_a_relative_link_are_found() {
        for (findings, expected) in [
            ("## FLAKY\nIt flips.\n", "\n\n## FLAKY\nIt flips.\n"),
            ("## ENCRYPTED\n", "needs a section `## FLAKY`"),
            ("## FLAKY\n## SHAKY\n", "explains SHAKY, and there is no such code"),
            ("## FLAKY\nSee [it](proof.md).", ":2: a terminal cannot follow proof.md"),
        ] {
            assert!(guide(findings).ends_with(expected), "{expected}");
        }
    }
}
