//! `check`: judges a work tree against a commit, with no card and no set-up.

use std::collections::BTreeSet;

use cflow_core::{Channel, Code, Digest, Error, Finding, Kind, RepoPath, Result, Severity};
use cflow_gate::command::{Author, VerifyCommand};
use cflow_gate::policy::{self, Policy};
use cflow_gate::proof::{Judgement, Spec, unsettled};
use cflow_gate::scope::{self, Scope};
use cflow_gate::session::release;
use cflow_host::{Location, TreeLock, WorkTree};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::inspection::{ChangedPath, Frame, Inspection, Ruling};
use super::ledger::{Ledger, Stream};
use super::proving::RunOptions;
use super::records::{CheckRuled, Listed};
use super::{Gate, Receipt};

/// What to check. Each field counts as a person's word, unless it says otherwise.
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
    /// `kind` is only what the change's author says, so a refactor still needs a person.
    pub kind_is_claimed: bool,
    /// Give a [`Checked::receipt`] too.
    pub receipt: bool,
    /// New files that are no part of the change.
    pub(super) unjudged: Vec<RepoPath>,
}

impl Check {
    pub(super) fn need_usable_command(&self) -> Result<()> {
        if self.verify.as_ref().is_some_and(|command| command.trim().is_empty()) {
            let next = "Give one, or leave it out.";
            return Err(Error::new(Code::BadArgument, "verify", "The command is blank.", next));
        }
        Ok(())
    }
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
    /// If one was asked for, and something changed.
    #[serde(skip)]
    pub receipt: Option<Receipt>,
}

/// What is declared of a change that has no card.
#[derive(Default)]
pub(super) struct CheckTerms {
    asked: Check,
    base: Option<String>,
    /// They join the findings.
    notes: Vec<Finding>,
}

impl CheckTerms {
    pub(super) fn of_kind(kind: Option<Kind>) -> Self {
        Self { asked: Check { kind, ..Check::default() }, ..Self::default() }
    }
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
        self.blocking(move |gate| gate.run_check(&check, None)).await
    }

    /// With a `policy`, that applies in place of any commit's.
    pub(super) fn run_check(&self, check: &Check, policy: Option<&Policy>) -> Result<Checked> {
        check.need_usable_command()?;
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
        if let Some(scope) = &scope {
            Error::unless_clear(entries_leaving(&tree, scope))?;
        }
        let lock = self.lock(&tree)?;
        let (base, mut inspection) = self.choose_base(check, &here, &tree)?;
        let policy = match &check.policy_from {
            Some(revision) => Some(policy_at(&tree, revision, &here.folder)?),
            None => policy.cloned(),
        };
        if let Some(policy) = policy {
            inspection.policy = policy;
            inspection.measure()?;
        }
        if !check.unjudged.is_empty() {
            let unjudged = inspection.changes.iter().filter(|it| check.unjudged.contains(&it.path));
            inspection.frame.baseline =
                tree.edit(inspection.frame.baseline, unjudged.map(|it| (it.path.clone(), it.new)))?;
            inspection.measure()?;
        }
        tracing::info!(
            "the base is {}",
            base.as_deref().unwrap_or("an empty tree: there is no commit")
        );
        let mut notes = Vec::new();
        if check.base.is_none()
            && let Some(base) = &base
            && let Some(fork) = tree.fork_point()?.filter(|fork| fork != base)
        {
            let message = "Only the uncommitted edits were judged, not this branch's commits.";
            let next = format!("To judge both, pass `--base {fork:.10}`.");
            let note = Finding::new(Code::CommitsNotJudged, "HEAD", message, next);
            notes.push(note.with_variant("commits-not-judged"));
        }
        let terms = CheckTerms { asked: Check { kind, ..check.clone() }, base, notes };
        let by_person = Self { caller: Channel::Terminal, ..self.clone() };
        by_person.judge_without_task(inspection, terms, &lock)
    }

    /// Judges and records the change in `inspection`.
    pub(super) fn judge_without_task(
        &self,
        mut inspection: Inspection,
        terms: CheckTerms,
        lock: &TreeLock,
    ) -> Result<Checked> {
        let asked = &terms.asked;
        let mut proved = None;
        let mut judgement = Judgement::of_nothing();
        if inspection.changes.is_empty() {
            judgement.findings[0].next =
                "Make a change, or name an earlier commit with `--base`.".into();
        } else {
            let spec = Spec {
                kind: asked.kind,
                scope: (!asked.scope.is_empty()).then(|| asked.scope.clone()),
                refactor_declared: asked.kind == Some(Kind::Refactor) && !asked.kind_is_claimed,
                ..inspection.spec()?
            };
            let options = RunOptions { fresh: asked.fresh, ..RunOptions::default() };
            judgement =
                proved.insert(self.prove(spec, &mut inspection, &options, lock)?).judgement.clone();
        }
        let mut findings = scope_findings(&inspection, &asked.scope)?;
        if let Some(proved) = &proved
            && let Some(edit) = inspection.tree.diff(proved.tested(), inspection.snapshot)?.first()
            && !judgement.findings.iter().any(|it| it.code == Code::TreeUnsettled)
        {
            findings.push(unsettled(&edit.path));
        }
        findings.extend(judgement.findings.iter().cloned().chain(terms.notes));
        findings.extend(inspection.outputs_note());

        let stream = Stream::of_tree(&inspection.root);
        let mut ledger = self.write(self.caller)?;
        let findings = release(findings, &ledger.approvals(&stream)?);
        let mut checked = Checked {
            ruling: Ruling::new(
                findings,
                &judgement,
                proved.as_ref().map_or(&[], |it| it.summaries()),
            ),
            kind: None,
            base: terms.base,
            snapshot: inspection.snapshot,
            commands: Vec::new(),
            changes: ChangedPath::with_hunks(&inspection.changes, &inspection.files())?,
            receipt: None,
        };
        if let Some(proved) = &proved {
            proved.save(&mut ledger, &inspection, &stream)?;
            checked.kind = Some(proved.evidence.kind());
            checked.commands = proved.evidence.spec.commands().map(|it| it.text.clone()).collect();
        }
        record_check(&mut ledger, &inspection, &checked)?;
        ledger.commit()?;
        if let Some(proved) = proved.filter(|_| asked.receipt) {
            let receipt = Receipt::new(
                asked,
                &checked,
                &proved.evidence,
                &inspection,
                &self.shared.redactor,
            )?;
            checked.receipt = Some(receipt);
        }
        Ok(checked)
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

    pub(crate) fn inspect_against<'a>(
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

/// All that can be said of a change against the scope `entries` without a test run.
fn scope_findings(inspection: &Inspection, entries: &[String]) -> Result<Vec<Finding>> {
    let Inspection { changes, frame, root, .. } = inspection;
    let scope = if entries.is_empty() { None } else { Some(Scope::new(&frame.folder, entries)?) };
    let mut findings = match &scope {
        Some(scope) => scope.violations(changes, frame.baseline),
        None => {
            let message = "No scope applies, so any path may change.";
            let next = "Pass `--scope` to limit what may change.";
            vec![Finding::new(Code::NoScope, "scope", message, next).with_variant("no-scope")]
        }
    };
    findings.extend(scope::escaping_links(
        changes,
        &inspection.files(),
        root.as_bytes(),
        frame.baseline,
    )?);
    findings.extend(inspection.staged_findings(
        scope.as_ref(),
        &BTreeSet::new(),
        frame.baseline,
    )?);
    Ok(findings)
}

fn record_check(ledger: &mut Ledger, inspection: &Inspection, checked: &Checked) -> Result<()> {
    let Checked { ruling, base, snapshot, .. } = checked;
    let record = CheckRuled {
        outcome: ruling.outcome,
        proof: ruling.proof,
        root: inspection.root.clone(),
        base: base.clone(),
        snapshot: *snapshot,
        findings: Listed::of(&ruling.findings).findings,
    };
    let releasable = ruling.findings.iter().filter(|it| it.approval.is_some()).cloned().collect();
    let memo = CheckMemo { baseline: inspection.frame.baseline, snapshot: *snapshot, releasable };
    ledger.add_with(&Stream::of_tree(&inspection.root), &record, &memo)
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

pub(super) fn need_commit(tree: &WorkTree, revision: &str) -> Result<String> {
    let next = "Name a commit that this clone has; a shallow clone may need `git fetch --deepen`.";
    let missing = || Error::new(Code::BadRevision, revision, "Git knows no such commit.", next);
    tree.commit(revision)?.ok_or_else(missing)
}

/// The policy that the commit `revision` has for `folder`.
pub(super) fn policy_at(tree: &WorkTree, revision: &str, folder: &RepoPath) -> Result<Policy> {
    let commit = &need_commit(tree, revision)?;
    match policy::find_nearest(folder, |path| tree.file_in(commit, path))? {
        Some((path, bytes)) => Policy::parse(&path, &bytes),
        None => Ok(Policy::default()),
    }
}

/// A refusal for each scope entry that leads out of the tree through a link.
pub(crate) fn entries_leaving(tree: &WorkTree, scope: &Scope) -> Vec<Finding> {
    let finding = |entry| {
        let message = "The scope entry leads out of the work tree through a link.";
        Finding::new(
            Code::LinkLeavesTree,
            entry,
            message,
            "Name only paths that lie in the project.",
        )
        .with_variant("scope-entry-leaves")
    };
    scope.stems().filter(|stem| tree.leaves_tree(stem)).map(finding).collect()
}
