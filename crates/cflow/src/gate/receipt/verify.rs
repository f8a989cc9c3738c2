//! Rules on a receipt again, and compares it with a checkout.

use std::path::PathBuf;

use cflow_core::{Code, Finding, RepoPath, Result};
use cflow_gate::change::Age;
use cflow_gate::policy::Policy;
use cflow_gate::proof::Judgement;
use cflow_host::{Location, real_path};
use serde::Serialize;

use super::{
    PolicyFile, Predicate, Receipt, VERSION, read_evidence, sha256, snapshots, subject, summary,
};
use crate::gate::check::{need_commit, policy_at};
use crate::gate::{Check, Gate, Ruling};

const CHECK_AGAIN: &str = "Check this tree, and write a new receipt.";

/// What is asked of a receipt.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReceiptTerms {
    /// The commit that the change must have been compared with. By default any may.
    pub base: Option<String>,
    /// The commit whose `cflow.toml` must have applied. By default the receipt's base.
    pub policy_from: Option<String>,
    /// Also make the check again, with the receipt's options and commands.
    pub rerun: bool,
    /// Where the receipt lies. If that is in the work tree and untracked, it is no part of the tree, and
    /// nor is a signature whose name begins with its own.
    pub file: Option<PathBuf>,
}

/// The answer on a receipt.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verified {
    /// The receipt's ruling as it was worked out again, or else why the receipt is refused.
    #[serde(flatten)]
    pub ruling: Ruling,
    /// The commit that the receipt compares with, if this repository has it.
    pub base: Option<String>,
    /// The git tree that it is about.
    pub tree: String,
    /// Whether the check was made again.
    pub rerun: bool,
}

impl Gate {
    /// Rules on `receipt` again, and compares it with the work tree. This says nothing of who wrote it.
    pub async fn verify_receipt(&self, receipt: Receipt, terms: ReceiptTerms) -> Result<Verified> {
        self.blocking(move |gate| {
            let predicate = &receipt.predicate;
            let mut ruling = receipt.replay();
            let base = gate.base_of(predicate, &terms)?;
            let (mut refusals, policy, own_files) =
                gate.compare(predicate, &terms, base.as_ref())?;
            let is_altered =
                matches!(&ruling, Err(refusal) if refusal.code == Code::ReceiptAltered);
            let rerun = terms.rerun && refusals.is_empty() && !is_altered;
            if rerun {
                let stated = predicate.base.as_ref().map(|it| it.commit.clone());
                ruling = gate.rerun(predicate, base.clone().or(stated), &policy, own_files)?;
            }
            let ruling = match ruling {
                Ok(ruling) if refusals.is_empty() => ruling,
                ruling => {
                    refusals.extend(ruling.err().map(|it| *it));
                    Ruling::new(refusals, &Judgement::default(), &[])
                }
            };
            Ok(Verified { ruling, base, tree: predicate.tree.clone(), rerun })
        })
        .await
    }

    /// The commit that `terms` demand, or else the receipt's own if this repository has it. Only its
    /// tree is in the evidence, so another commit of that tree does as well.
    fn base_of(&self, predicate: &Predicate, terms: &ReceiptTerms) -> Result<Option<String>> {
        let tree = self.tree(&self.locate(None)?.root)?;
        match (&terms.base, &predicate.base) {
            (Some(demanded), _) => need_commit(&tree, demanded).map(Some),
            (None, Some(base)) => tree.commit(&base.commit),
            (None, None) => Ok(None),
        }
    }

    /// How the checkout differs from what `predicate` is about; the policy that applies; and the
    /// receipt's own files.
    fn compare(
        &self,
        predicate: &Predicate,
        terms: &ReceiptTerms,
        base: Option<&String>,
    ) -> Result<(Vec<Finding>, Policy, Vec<RepoPath>)> {
        let here = self.locate(None)?;
        let tree = self.tree(&here.root)?;
        let head = tree.commit("HEAD")?;
        let mut now = self.inspect_against(head.as_deref(), &here, &tree, None)?;
        let file = terms.file.as_deref().and_then(|it| real_path(&std::path::absolute(it).ok()?));
        let file = file.and_then(|it| here.resolve(&it));
        let is_own = |path: &RepoPath| {
            let ending =
                file.as_ref().and_then(|file| path.as_bytes().strip_prefix(file.as_bytes()));
            ending.is_some_and(|it| {
                it.is_empty() || SIGNATURES.iter().any(|end| it == end.as_bytes())
            })
        };
        let own_files = now.changes.extract_if(.., |it| it.old.is_none() && is_own(&it.path));
        let own_files = own_files.map(|change| change.path).collect();

        let mut refusals = Vec::new();
        let own_tree = tree.git_tree(head.as_deref(), &now.changes)?;
        if own_tree != predicate.tree {
            let mut message = format!(
                "The receipt is about the tree {}, and the checkout is {own_tree}.",
                predicate.tree
            );
            if !now.changes.is_empty() {
                let paths = Vec::from_iter(now.changes.iter().map(|it| &it.path));
                message += &format!(" Not committed: {}.", cflow_core::Few::of(paths));
            }
            let next = "Check out the commit that it was written for, or check this tree.";
            refusals.push(Finding::new(Code::ReceiptOtherTree, "tree", message, next));
        }
        if let Some(commit) = base
            && Some(&tree.git_tree(Some(commit), &[])?)
                != predicate.base.as_ref().map(|it| &it.tree)
        {
            let message =
                format!("The receipt compares with another tree than that of {commit:.10}.");
            refusals.push(Finding::new(Code::ReceiptOtherTree, "base", message, CHECK_AGAIN));
        }

        let folder = &predicate.asked.folder;
        let of_checkout = || Policy::nearest(&now.files(), Age::New, folder);
        let (policy, whose) = match terms.policy_from.as_ref().or(base) {
            // Of another tree, only its own policy can be meant.
            Some(revision) if refusals.is_empty() || terms.policy_from.is_some() => {
                (policy_at(&tree, revision, folder)?, format!("{revision:.20}"))
            }
            _ => (of_checkout()?, "the checkout".into()),
        };
        let [theirs, ours] = [predicate.policy.clone(), PolicyFile::of(&policy)].map(|it| {
            it.map_or("no policy".into(), |it| {
                format!("`{}` with the SHA-256 {}", it.path, it.sha256)
            })
        });
        if theirs != ours {
            let message = format!("The receipt was made under {theirs}, and {whose} has {ours}.");
            let next = "Name the commit whose policy is to apply with `--policy-from`, or check the change again.";
            refusals.push(Finding::new(Code::ReceiptOtherPolicy, "policy", message, next));
        }
        Ok((refusals, policy, own_files))
    }

    /// The ruling of the same check on this machine, if its outcome and its proof are the receipt's.
    fn rerun(
        &self,
        predicate: &Predicate,
        base: Option<String>,
        policy: &Policy,
        own_files: Vec<RepoPath>,
    ) -> Result<Replayed> {
        let asked = predicate.asked.clone();
        let check = Check {
            base,
            scope: asked.scope,
            verify: asked.verify,
            kind: asked.kind,
            kind_is_claimed: !asked.refactor_agreed,
            fresh: true,
            unjudged: own_files,
            ..Check::default()
        };
        let there = Location { folder: asked.folder, ..self.locate(None)? };
        let ruling = self.in_folder(there.path()).run_check(&check, Some(policy))?.ruling;
        let stated = (&predicate.ruling["outcome"], &predicate.ruling["proof"]);
        let found = serde_json::json!([ruling.outcome, ruling.proof]);
        if stated == (&found[0], &found[1]) {
            return Ok(Ok(ruling));
        }
        let cause = ruling
            .findings
            .iter()
            .find(|it| it.blocks())
            .map(|it| format!(" {it}"))
            .unwrap_or_default();
        let message = format!(
            "The receipt has the outcome {} and the proof {}. Here they are {} and {}.{cause}",
            stated.0, stated.1, found[0], found[1]
        );
        let next = "Compare the receipt's `tools` with this machine's, and run `cflow-cli check` for the details.";
        Ok(Err(Finding::new(Code::ReceiptNotReproduced, "rerun", message, next).into()))
    }
}

/// What signing tools add to the name of a file.
const SIGNATURES: [&str; 5] = [".bundle", ".sig", ".sigstore", ".sigstore.json", ".intoto.jsonl"];

/// A ruling, or why a receipt gives none.
type Replayed = std::result::Result<Ruling, Box<Finding>>;

impl Receipt {
    fn replay(&self) -> Replayed {
        let Predicate { base, tree, asked, evidence, .. } = &self.predicate;
        let altered = |part: &str, message: &str| {
            let message = format!("{message} The file was changed after it was written.");
            Box::new(Finding::new(Code::ReceiptAltered, part, message, CHECK_AGAIN))
        };
        if sha256(evidence.to_string().as_bytes()) != self.predicate.evidence_sha256 {
            return Err(altered(
                "evidence",
                "Its evidence does not have the digest that it states.",
            ));
        } else if self.subject != subject(tree) {
            return Err(altered("subject", "Its subject is not the tree that it judges."));
        } else if self.predicate.cflow != VERSION {
            let message = format!(
                "It is from cflow {}, whose rules this {VERSION} does not have.",
                self.predicate.cflow
            );
            let next = "Verify it with that release, or add `--rerun`.";
            return Err(Finding::new(Code::ReceiptOtherRelease, "cflow", message, next).into());
        }
        let unreadable = |_| altered("evidence", "No ruling follows from its evidence.");
        let evidence = read_evidence(evidence).map_err(unreadable)?;
        let (ruling, stated) =
            summary(&evidence, &self.predicate.other_findings).map_err(unreadable)?;
        let spec = &evidence.spec;
        if [spec.baseline, evidence.snapshot] != snapshots(base.as_ref(), tree) {
            return Err(altered("tree", "Its evidence is about other trees than it states."));
        }
        // A secret in the policy is masked in the evidence, and not in the digest.
        if PolicyFile::of(&spec.policy) != self.predicate.policy
            && !spec.policy.text().contains("[redacted]")
        {
            return Err(altered("policy", "Its evidence has another policy than it states."));
        }
        let scope = spec.scope.clone().unwrap_or_default();
        if (&spec.folder, &scope, spec.kind, spec.refactor_declared)
            != (&asked.folder, &asked.scope, asked.kind, asked.refactor_agreed)
        {
            return Err(altered("asked", "Its evidence is of another check than it states."));
        }
        let mut parts = stated.as_object().into_iter().flatten();
        match parts.find(|(name, value)| self.predicate.ruling[name] != **value) {
            Some((name, _)) => {
                Err(altered(name, &format!("Its `{name}` is not what its evidence gives.")))
            }
            None => Ok(ruling),
        }
    }
}
