//! Receipts: the evidence of a check as an in-toto statement, which any machine can rule on again.
//!
//! Nothing here signs one. An unsigned receipt proves nothing about who made it.

mod verify;

use std::collections::BTreeMap;

use cflow_audit::Redactor;
use cflow_core::{Code, Digest, Error, Finding, Kind, RepoPath, Result};
use cflow_gate::policy::Policy;
use cflow_gate::proof::{Evidence, Outcome};
use cflow_gate::{ecosystem, proof};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::Sha256;

pub use self::verify::{ReceiptTerms, Verified};
use super::inspection::Inspection;
use super::{Check, Checked, Ruling};

const STATEMENT: &str = "https://in-toto.io/Statement/v1";
const PREDICATE: &str = "urn:cflow:receipt:1";
const VERSION: &str = env!("CARGO_PKG_VERSION");
/// A larger file is refused before it is parsed.
const MAX_RECEIPT_BYTES: usize = 256 << 20;

/// What one check showed, of which git trees and under which policy. Its JSON is an in-toto statement.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    #[serde(rename = "_type")]
    statement: String,
    subject: Value,
    predicate_type: String,
    predicate: Predicate,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Predicate {
    /// The release that wrote it.
    cflow: String,
    /// `None` in a repository without a commit.
    base: Option<Base>,
    /// The git tree that was judged.
    tree: String,
    policy: Option<PolicyFile>,
    asked: Asked,
    /// The versions of the tool chains, by program.
    tools: BTreeMap<String, String>,
    /// What follows from `evidence` and `other_findings`: the outcome, the checks, the edits and the runs.
    ruling: Value,
    /// What blocked the change apart from its scope and its runs, such as a link that leaves the tree.
    other_findings: Vec<Finding>,
    evidence_sha256: String,
    /// Its form belongs to the release.
    evidence: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Base {
    commit: String,
    tree: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct PolicyFile {
    path: String,
    /// Of its text, with Unix line ends.
    sha256: String,
}

/// The options of the check, with which it can be made again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Asked {
    folder: RepoPath,
    scope: Vec<String>,
    verify: Option<String>,
    kind: Option<Kind>,
    refactor_agreed: bool,
}

impl Receipt {
    /// Reads a receipt that was saved as JSON.
    pub fn from_json(bytes: &[u8]) -> Result<Self> {
        let refuse = |cause: String| {
            let next = "Give a file that `cflow-cli check --write receipt=FILE` wrote.";
            Error::new(
                Code::BadJson,
                "receipt",
                format!("It is no receipt that this cflow can read: {cause}."),
                next,
            )
        };
        if bytes.len() > MAX_RECEIPT_BYTES {
            return Err(refuse("it is over 256 MiB".into()));
        }
        let receipt: Self = serde_json::from_str(&cflow_core::decode(bytes))
            .map_err(|it| refuse(it.to_string()))?;
        if receipt.statement != STATEMENT || receipt.predicate_type != PREDICATE {
            return Err(refuse(format!("its type is `{}`", receipt.predicate_type)));
        }
        Ok(receipt)
    }

    /// The receipt of `check`, which gathered `evidence` on the change in `inspection`.
    pub(super) fn new(
        check: &Check,
        checked: &Checked,
        evidence: &Evidence,
        inspection: &Inspection,
        redactor: &Redactor,
    ) -> Result<Self> {
        let (tree, spec) = (inspection.tree, &evidence.spec);
        let base = match &checked.base {
            Some(commit) => {
                Some(Base { commit: commit.clone(), tree: tree.git_tree(Some(commit), &[])? })
            }
            None => None,
        };
        let judged = tree.git_tree(checked.base.as_deref(), &evidence.changes)?;
        let portable = evidence.portable(snapshots(base.as_ref(), &judged), &tree.places_of_runs());
        let mut stored = json!(portable);
        redactor.json(&mut stored);

        let own = evidence.replay()?.findings;
        let is_own =
            |it: &Finding| own.iter().any(|own| (own.code, &own.subject) == (it.code, &it.subject));
        let mut other_findings = checked.ruling.findings.clone();
        other_findings.retain(|finding| finding.blocks() && !is_own(finding));
        for finding in &mut other_findings {
            finding.approval = None;
        }
        let tools = ecosystem::tool_versions(evidence, &inspection.files(), &inspection.machine());
        let predicate = Predicate {
            cflow: VERSION.into(),
            policy: PolicyFile::of(&spec.policy),
            asked: Asked {
                folder: spec.folder.clone(),
                scope: check.scope.clone(),
                verify: check.verify.clone(),
                kind: spec.kind,
                refactor_agreed: spec.refactor_declared,
            },
            ruling: summary(&read_evidence(&stored)?, &other_findings)?.1,
            evidence_sha256: sha256(stored.to_string().as_bytes()),
            evidence: stored,
            tree: judged,
            base,
            tools,
            other_findings,
        };
        Ok(Self {
            statement: STATEMENT.into(),
            subject: subject(&predicate.tree),
            predicate_type: PREDICATE.into(),
            predicate,
        })
    }
}

impl PolicyFile {
    fn of(policy: &Policy) -> Option<Self> {
        let sha256 = sha256(policy.text().replace("\r\n", "\n").as_bytes());
        Some(Self { path: policy.path()?.to_string(), sha256 })
    }
}

/// Signing tools match only SHA-256, so that is given too: of what `git rev-parse` prints for the tree.
fn subject(tree: &str) -> Value {
    json!([{ "name": "tree", "digest": { "gitTree": tree, "sha256": sha256(format!("{tree}\n").as_bytes()) } }])
}

/// What stands for the two snapshots, whose own digests depend on the umask.
fn snapshots(base: Option<&Base>, tree: &str) -> [Digest; 2] {
    [base.map_or("", |it| &it.tree), tree].map(|id| Digest::of(id.as_bytes()))
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(<Sha256 as sha2::Digest>::digest(bytes))
}

fn read_evidence(stored: &Value) -> Result<Evidence> {
    proof::Evidence::deserialize(stored).map_err(super::evidence::not_evidence)
}

/// The ruling on `evidence`, and the same as a receipt states it.
fn summary(evidence: &Evidence, other_findings: &[Finding]) -> Result<(Ruling, Value)> {
    let ruling = Ruling::of_replay(evidence, other_findings)?;
    let checks = evidence.parts.iter().map(|part| {
        json!({ "name": part.name, "run": part.command.text, "folder": part.command.folder, "role": part.role })
    });
    let findings =
        ruling.findings.iter().map(|it| json!({ "code": it.code, "subject": it.subject }));
    let runs = ruling.runs.iter().map(|run| {
        json!({
            "stage": run.stage, "command": run.command, "exitCode": run.exit_code,
            "passed": run.passed, "failed": run.failed, "skipped": run.skipped,
        })
    });
    let stated = json!({
        "outcome": Outcome::of(&ruling.findings), "proof": ruling.proof, "kind": evidence.kind(),
        "witnesses": ruling.witnesses, "findings": Vec::from_iter(findings), "edits": ruling.edits,
        "checks": Vec::from_iter(checks), "runs": Vec::from_iter(runs),
    });
    Ok((ruling, stated))
}
