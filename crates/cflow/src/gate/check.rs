//! `check`: judges a work tree against a commit, with no card and no set-up.

use std::collections::BTreeSet;

use cflow_core::{Channel, Code, Digest, Error, Finding, RepoPath, Result, Severity};
use cflow_gate::card::Kind;
use cflow_gate::command::{Author, VerifyCommand};
use cflow_gate::policy::{self, Policy};
use cflow_gate::proof::Judgement;
use cflow_gate::scope::{self, Scope};
use cflow_gate::session::release;
use cflow_host::{Location, TreeLock, WorkTree};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Gate;
use super::inspection::{ChangedPath, Frame, Inspection, Ruling};
use super::ledger::{Ledger, Stream, listed, parse};
use super::proving::{Claim, unsettled};

pub(super) const CHECK: &str = "check";
pub(super) const CHECK_APPROVED: &str = "check_approved";

/// What to check. Each field counts as a person's word.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Check {
    /// The commit to compare with. By default `HEAD` if the tree is dirty, and otherwise the commit
    /// at which `HEAD` left the default branch.
    pub base: Option<String>,
    /// The files, folders and globs that may change. If empty, no scope applies.
    pub scope: Vec<String>,
    /// The command that runs the tests. By default the policy's, or a detected one.
    pub verify: Option<String>,
    /// The change keeps behaviour, so the old tests passing is all that is asked.
    pub refactor: bool,
    /// The kind of change that it is meant to be. By default that follows from the changed paths.
    pub kind: Option<Kind>,
    /// Run the tests even if there are results for this very tree.
    pub fresh: bool,
    /// The commit whose `cflow.toml` applies, in place of the base's. For a pull request that is
    /// the tip of its target, since its author chooses the base.
    pub policy_from: Option<String>,
}

/// The result of a check. It is never a task's PASS.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Checked {
    /// The answer.
    #[serde(flatten)]
    pub ruling: Ruling,
    /// The kind that the change was judged as; null if nothing changed.
    pub kind: Option<Kind>,
    /// The commit compared with; null in a repository without one.
    pub base: Option<String>,
    /// The snapshot that was judged.
    pub snapshot: Digest,
    /// The verify commands.
    pub commands: Vec<String>,
    /// What differs from the base.
    pub changes: Vec<ChangedPath>,
}

/// What a later `approve` needs to know of a check.
#[derive(Serialize, Deserialize)]
pub(super) struct CheckMemo {
    pub(super) baseline: Digest,
    pub(super) snapshot: Digest,
    pub(super) releasable: Vec<Finding>,
}

impl Gate {
    /// Judges the work tree against a commit.
    pub async fn check(&self, check: Check) -> Result<Checked> {
        self.blocking(move |gate| gate.run_check(&check)).await
    }

    /// The commands that would verify a change here, if no card or flag named one.
    #[cfg(feature = "hosts")]
    pub(crate) async fn default_commands(&self) -> Result<Vec<VerifyCommand>> {
        self.blocking(|gate| {
            let here = gate.locate(None)?;
            let tree = gate.tree(&here.root)?;
            let (now, scan) = tree.take_baseline(&[])?;
            let frame = Frame::of(&now, tree.cover(&now)?, &here.folder);
            let inspection = Inspection::new(gate, &tree, &here.root, frame, scan)?;
            let commands = inspection.policy.all_commands();
            if commands.is_empty() { inspection.commands() } else { Ok(commands) }
        })
        .await
    }

    fn run_check(&self, check: &Check) -> Result<Checked> {
        if check.verify.as_ref().is_some_and(|command| command.trim().is_empty()) {
            return Err(Error::new(
                Code::BadArgument,
                "verify",
                "The command is blank.",
                "Give one, or leave it out.",
            ));
        }
        let kind = declared_kind(check)?;
        let here = self.locate(None)?;
        let scope = (!check.scope.is_empty()).then(|| Scope::new(&here.folder, &check.scope));
        // A card with a bad scope is refused; here it is a mistyped flag, and says nothing of the change.
        let scope = scope.transpose().map_err(|error| {
            let mut finding = error.worst().clone();
            finding.severity = Severity::BadInput;
            finding
        })?;
        let tree = self.tree(&here.root)?;
        scope
            .iter()
            .try_for_each(|scope| Error::unless_clear(entries_leaving(&tree, scope)).map(drop))?;
        let lock = self.lock(&tree)?;
        let (base, mut inspection) = self.choose_base(check, &here, &tree)?;
        if let Some(revision) = &check.policy_from {
            inspection.policy = policy_in(&tree, &need_commit(&tree, revision)?, &here.folder)?;
            inspection.measure()?;
        }
        let mut notes = Vec::new();
        if check.base.is_none() && base.is_some() {
            notes.extend(tree.fork_point()?.filter(|fork| Some(fork) != base.as_ref()).map(
                |fork| {
                    let message =
                        "Only the uncommitted edits were judged, not this branch's commits.";
                    let next = format!("To judge both, pass `--base {fork:.10}`.");
                    Finding::new(Code::CommitsNotJudged, "HEAD", message, next)
                },
            ));
        }
        let claim = Claim {
            kind,
            scope,
            refactor_declared: kind == Some(Kind::Refactor),
            fresh: check.fresh,
            ..Claim::default()
        };
        let by_person = Self { caller: Channel::Terminal, ..self.clone() };
        by_person.judge_without_task(&here, base, inspection, &claim, &lock, notes)
    }

    /// Judges and records the change in `inspection`. `notes` join its findings.
    pub(super) fn judge_without_task(
        &self,
        here: &Location,
        base: Option<String>,
        mut inspection: Inspection,
        claim: &Claim,
        lock: &TreeLock,
        notes: Vec<Finding>,
    ) -> Result<Checked> {
        let has_changes = !inspection.changes.is_empty();
        let proved = has_changes
            .then(|| self.prove(&here.root, &mut inspection, claim, lock))
            .transpose()?;
        let mut judgement =
            proved.as_ref().map_or_else(Judgement::of_nothing, |proved| proved.judgement.clone());
        if !has_changes {
            judgement.findings[0].next =
                "Make a change, or name an earlier commit with `--base`.".into();
        }

        let (changes, against) = (&inspection.changes, inspection.frame.baseline);
        let mut findings = match &claim.scope {
            Some(scope) => scope.violations(changes, against),
            None => {
                let next = "Pass `--scope` to limit what may change.";
                vec![Finding::new(
                    Code::NoScope,
                    "scope",
                    "No scope applies, so any path may change.",
                    next,
                )]
            }
        };
        findings.extend(scope::escaping_links(
            changes,
            &inspection.files(),
            here.root.as_bytes(),
            against,
        )?);
        findings.extend(inspection.staged_findings(
            claim.scope.as_ref(),
            &BTreeSet::new(),
            against,
        )?);
        if let Some(proved) = &proved
            && let Some(edit) = inspection.tree.diff(proved.tested, inspection.snapshot)?.first()
        {
            findings.push(unsettled(&edit.path));
        }
        findings.extend(judgement.findings.iter().cloned().chain(notes));
        findings.extend(inspection.outputs_note());

        let stream = Stream::of_tree(&here.root);
        let mut ledger = self.write(self.caller)?;
        let findings = release(findings, &approvals(&mut ledger, &stream)?);
        let ruling = Ruling::new(
            findings,
            &judgement,
            proved.as_ref().map_or(&[], |proved| &proved.summaries),
        );
        proved.iter().try_for_each(|proved| proved.save(&mut ledger, &inspection, &stream))?;
        let event = json!({
            "kind": CHECK, "outcome": ruling.outcome, "proof": ruling.proof, "root": here.root,
            "base": base, "snapshot": inspection.snapshot, "findings": listed(&ruling.findings),
        });
        let releasable =
            ruling.findings.iter().filter(|it| it.approval.is_some()).cloned().collect();
        let memo = CheckMemo { baseline: against, snapshot: inspection.snapshot, releasable };
        ledger.append(&stream, "resolution", event, Some(json!(memo)))?;
        ledger.commit()?;
        Ok(Checked {
            ruling,
            kind: proved.as_ref().map(|proved| proved.kind),
            base,
            snapshot: inspection.snapshot,
            commands: proved
                .into_iter()
                .flat_map(|proved| proved.commands)
                .map(|it| it.text)
                .collect(),
            changes: ChangedPath::all(changes),
        })
    }

    fn choose_base<'a>(
        &self,
        check: &Check,
        here: &Location,
        tree: &'a WorkTree,
    ) -> Result<(Option<String>, Inspection<'a>)> {
        let command = check
            .verify
            .as_ref()
            .map(|text| VerifyCommand::new(text, &here.folder, Author::Person));
        let against = |commit: Option<String>| {
            let inspection =
                self.inspect_against(commit.as_deref(), here, tree, command.clone())?;
            Ok((commit, inspection))
        };
        if let Some(revision) = &check.base {
            return against(Some(need_commit(tree, revision)?));
        }
        let (head, inspection) = against(tree.commit("HEAD")?)?;
        if head.is_none()
            || !inspection.changes.is_empty()
            || !tree.staged(head.as_deref(), &inspection.frame.cover)?.is_empty()
        {
            return Ok((head, inspection));
        }
        match tree.fork_point()? {
            Some(fork) if Some(&fork) != head.as_ref() => against(Some(fork)),
            None if tree.is_shallow()? => Err(Error::new(
                Code::BadRevision,
                "base",
                "The clone is shallow, and does not reach where this branch began.",
                "Run `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`, or pass `--base`.",
            )),
            _ => Ok((head, inspection)),
        }
    }

    pub(super) fn inspect_against<'a>(
        &self,
        commit: Option<&str>,
        here: &Location,
        tree: &'a WorkTree,
        command: Option<VerifyCommand>,
    ) -> Result<Inspection<'a>> {
        let (baseline, cover, scan) = tree.baseline_of(commit)?;
        Inspection::new(
            self,
            tree,
            &here.root,
            Frame {
                baseline,
                cover,
                commit: commit.map(Into::into),
                folder: here.folder.clone(),
                command,
            },
            scan,
        )
    }
}

fn declared_kind(check: &Check) -> Result<Option<Kind>> {
    match (check.kind, check.refactor) {
        (kind, false) => Ok(kind),
        (None | Some(Kind::Refactor), true) => Ok(Some(Kind::Refactor)),
        (Some(kind), true) => Err(Error::new(
            Code::BadArgument,
            "kind",
            format!("The change is declared both as `{kind}` and as a refactor."),
            "Declare one kind.",
        )),
    }
}

fn need_commit(tree: &WorkTree, revision: &str) -> Result<String> {
    let next = "Name a commit that this clone has; a shallow clone may need `git fetch --deepen`.";
    let missing = || Error::new(Code::BadRevision, revision, "Git knows no such commit.", next);
    tree.commit(revision)?.ok_or_else(missing)
}

/// The policy that `commit` has for `folder`.
fn policy_in(tree: &WorkTree, commit: &str, folder: &RepoPath) -> Result<Policy> {
    for path in folder.ancestors().map(|folder| folder.child(policy::FILE_NAME)) {
        if let Some(bytes) = tree.file_in(commit, &path)? {
            return Policy::parse(&path, &bytes);
        }
    }
    Ok(Policy::default())
}

/// A refusal for each scope entry that leads out of the tree through a link.
pub(super) fn entries_leaving(tree: &WorkTree, scope: &Scope) -> Vec<Finding> {
    let finding = |entry| {
        let message = "The scope entry leads out of the work tree through a link.";
        Finding::new(
            Code::LinkLeavesTree,
            entry,
            message,
            "Name only paths that lie in the project.",
        )
    };
    scope.stems().filter(|stem| tree.leaves_tree(stem)).map(finding).collect()
}

/// What people have released of the checks in one tree.
pub(super) fn approvals(ledger: &mut Ledger, tree: &Stream) -> Result<BTreeSet<Digest>> {
    let mut approvals = BTreeSet::new();
    for record in
        ledger.all(tree, CHECK_APPROVED)?.iter().filter(|it| it.trusted && it.by.is_person())
    {
        let findings: Vec<Finding> = parse(record, &record.fields["findings"])?;
        approvals.extend(findings.iter().filter_map(|finding| finding.approval));
    }
    Ok(approvals)
}
