//! What a proof comes to.

use std::fmt;

use cflow_core::{Code, Digest, Finding, Severity};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Observation;
use crate::edit::Edit;
use crate::policy::Policy;
use crate::report::TestId;
use crate::review::ReadingList;

/// The gate's answer, best first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// The evidence holds.
    Pass,
    /// Only a person can tell.
    Hold,
    /// The check could not be made.
    Inconclusive,
    /// The change is refused.
    Fail,
}

impl Outcome {
    /// The outcome that the worst of `findings` gives.
    pub fn of(findings: &[Finding]) -> Self {
        match findings.iter().map(|finding| finding.severity).max() {
            None | Some(Severity::Note) => Self::Pass,
            Some(Severity::Hold) => Self::Hold,
            Some(Severity::Inconclusive) => Self::Inconclusive,
            Some(_) => Self::Fail,
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pass => "pass",
            Self::Hold => "hold",
            Self::Inconclusive => "inconclusive",
            Self::Fail => "fail",
        })
    }
}

/// How strongly a pass is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Proof {
    /// A named test fails without the change and passes with it.
    PerTest,
    /// The tests need the new code to load, and fail when it is gutted.
    NewCode,
    /// A command whose runner cflow cannot watch fails without the change and passes with it.
    ExitCode,
    /// Only tests changed, and they pass.
    TestsOnly,
    /// The old tests still pass. Nothing shows that anything new works.
    Preserved,
    /// Only tests changed. A new one fails, and nothing else does.
    FailingTest,
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PerTest => "per-test",
            Self::NewCode => "new-code",
            Self::ExitCode => "exit-code",
            Self::TestsOnly => "tests-only",
            Self::Preserved => "preserved",
            Self::FailingTest => "failing-test",
        })
    }
}

/// The ruling on a change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Judgement {
    /// Everything found. The outcome is that of the worst.
    pub findings: Vec<Finding>,
    /// How strong a pass would be, once nothing blocks it.
    pub proof: Option<Proof>,
    /// The tests that were seen to need the change.
    pub witnesses: Vec<TestId>,
    /// Whether the verify run was complete and free of failures that the policy does not list.
    pub verify_green: bool,
    /// The first edits of the change, those to behaviour before the others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
    /// What is left for a reviewer to read.
    #[serde(default, skip_serializing_if = "ReadingList::is_empty")]
    pub to_read: ReadingList,
    /// The old failures that it puts to a person, by the approval that accepts them.
    #[serde(skip)]
    pub held_failures: Vec<(Digest, Vec<TestId>)>,
}

impl Judgement {
    /// A ruling that rests on one finding.
    pub fn of(finding: Finding) -> Self {
        Self { findings: vec![finding], ..Self::default() }
    }

    /// The ruling on a tree that is the same as its baseline.
    pub fn of_nothing() -> Self {
        let message = "Nothing differs from the baseline.";
        let next =
            "Make the change first. Edits from before the dispatch are part of the baseline.";
        let finding = Finding::new(Code::NothingChanged, "work tree", message, next);
        Self::of(finding.with_variant("nothing-changed"))
    }

    /// What this ruling saw pass that `now`, a later run of its commands, shows to fail.
    pub fn broken_in(&self, now: &Observation, policy: &Policy) -> Option<Finding> {
        let was_good = |test: &TestId| {
            self.witnesses.contains(test) || (self.verify_green && !policy.is_known_failing(test))
        };
        let (test, _) = now.results().find(|(test, status)| status.is_bad() && was_good(test))?;
        let finding = Finding::new(Code::TestFailed, test, "It fails", "Make it pass.");
        Some(finding.with_variant("fails").quoting(&now.said(test)))
    }

    /// Why `now`, a later ruling from the same baseline, has no witness where this one had.
    pub fn unproved_in(&self, now: &Self) -> Option<Finding> {
        let is_lost = |it: &&Finding| matches!(it.code, Code::NoWitness | Code::NothingChanged);
        now.findings.iter().find(is_lost).filter(|_| !self.witnesses.is_empty()).cloned()
    }
}
