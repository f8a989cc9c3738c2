//! Old failures that a person has accepted. Each is remembered until it is seen to pass.

use std::collections::BTreeSet;

use cflow_core::Digest;
use serde::{Deserialize, Serialize};

use super::{Evidence, Judgement};
use crate::report::TestId;

/// What the latest proof in a project knew of its old failures.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OldFailures {
    accepted: BTreeSet<TestId>,
    /// Those that it put to a person, by the approval that accepts them.
    held: Vec<(Digest, Vec<TestId>)>,
}

impl OldFailures {
    /// What is to be remembered after the proof that has this `evidence` and `judgement`.
    pub fn after(evidence: &Evidence, judgement: &Judgement) -> Self {
        let verify = &evidence.runs[0].1;
        let loads_again = |suite: &TestId| {
            suite.name().is_empty()
                && verify.status(suite).is_none()
                && verify.report().tests_of(suite).next().is_some()
        };
        let mut accepted = evidence.spec.accepted_failures.clone();
        accepted.retain(|test| !verify.is_good(test) && !loads_again(test));
        Self { accepted, held: judgement.held_failures.clone() }
    }

    /// The failures that stand accepted, given all that people have released.
    pub fn accepted(&self, approvals: &BTreeSet<Digest>) -> BTreeSet<TestId> {
        let mut accepted = self.accepted.clone();
        for (approval, tests) in &self.held {
            if approvals.contains(approval) {
                accepted.extend(tests.iter().cloned());
            }
        }
        accepted
    }
}
