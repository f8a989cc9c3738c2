//! The evidence of a proof, as it is stored and handed out.

use cflow_core::{Channel, Code, Error, Finding, Result};
use cflow_gate::proof;
use cflow_gate::session::RunSummary;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ledger::{Ledger, Stream};
use super::person::need_person;
use super::records::{HiddenTestsRan, ProofMade};
use super::{Gate, HiddenFailure, Ruling};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// All that the ruling on one change rests on: what was asked, what differs, and what each run
/// showed. It gives that ruling again without the project, and without running anything.
///
/// Rules differ between releases, so only the release that gathered it can rule on it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evidence {
    /// The release that gathered it.
    cflow: String,
    /// Its form belongs to that release.
    proof: Value,
}

impl Evidence {
    /// Reads evidence that was saved as JSON.
    pub fn from_json(bytes: &[u8]) -> Result<Self> {
        serde_json::from_str(&cflow_core::decode(bytes)).map_err(not_evidence)
    }

    /// The ruling on the scope and the runs. What a person released, what the card lacked and what
    /// git's index held are no part of it.
    pub fn ruling(&self) -> Result<Ruling> {
        if self.cflow != VERSION {
            let message = format!("It is from cflow {}, and this is {VERSION}.", self.cflow);
            let next = "Replay it with that release, or check the change again.";
            return Err(Error::new(Code::BadArgument, "evidence", message, next));
        }
        Ruling::of_replay(&self.read()?, &[])
    }

    pub(super) fn read(&self) -> Result<proof::Evidence> {
        proof::Evidence::deserialize(&self.proof).map_err(not_evidence)
    }
}

impl Ruling {
    /// The ruling that follows from `evidence`, joined by `other_findings`.
    pub(super) fn of_replay(
        evidence: &proof::Evidence,
        other_findings: &[Finding],
    ) -> Result<Self> {
        let judgement = evidence.replay()?;
        let runs = RunSummary::all_in(evidence, true);
        Ok(Self::new([&judgement.findings, other_findings].concat(), &judgement, &runs))
    }
}

pub(super) fn not_evidence(error: serde_json::Error) -> Error {
    let message = format!("It is not evidence that this cflow can read: {error}.");
    Error::new(
        Code::BadJson,
        "evidence",
        message,
        "Give a file that `cflow-cli audit evidence` wrote.",
    )
}

impl Gate {
    /// The evidence of the latest proof in this work tree, of a task or of a `check`.
    pub async fn evidence(&self) -> Result<Evidence> {
        self.blocking(|gate| {
            let root = gate.locate(None)?.root;
            let stored = gate.read()?.last_payload::<ProofMade, _>(&Stream::of_tree(&root))?;
            stored.ok_or_else(|| {
                let message =
                    "No proof has been made in this work tree, or its evidence was pruned.";
                Error::new(Code::NothingToDo, &root, message, "Run `cflow-cli check` first.")
            })
        })
        .await
    }

    /// The hidden tests that failed in the latest proof in this work tree. Only a person may ask.
    pub async fn hidden_failures(&self, channel: Channel) -> Result<Vec<HiddenFailure>> {
        self.blocking(move |gate| {
            need_person(channel)?;
            let root = gate.locate(None)?.root;
            let stored = gate.read()?.last_payload::<HiddenTestsRan, _>(&Stream::of_tree(&root))?;
            stored.ok_or_else(|| {
                let message = "No proof in this work tree has had hidden tests.";
                Error::new(Code::NothingToDo, &root, message, "Run `cflow-cli check` first.")
            })
        })
        .await
    }
}

impl Ledger<'_> {
    pub(super) fn add_evidence(&mut self, tree: &Stream, evidence: &proof::Evidence) -> Result<()> {
        let record = ProofMade { baseline: evidence.spec.baseline, snapshot: evidence.snapshot };
        let stored = Evidence { cflow: VERSION.into(), proof: serde_json::json!(evidence) };
        self.add_with(tree, &record, &stored)
    }
}
