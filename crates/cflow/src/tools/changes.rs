//! Looking at the change: its scope, its hunks, and how to take it back.

use std::collections::BTreeSet;
use std::path::Path;

use cflow_core::{Channel, Code, Finding, Result};
use cflow_host::Location;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::sealed::Run;
use super::{Effect, Hunk, Tool, worst};
use crate::Gate;
use crate::gate::diff::FileDiff;
use crate::gate::inspection::Inspection;
use crate::gate::records::{Listed, Remark};
use crate::gate::typed_paths::{is_among, resolve_all};

/// Compares the whole work tree with the baseline, and lists the changes outside the scope.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct CheckScope {
    /// Paths that you mean to change, relative to the card's folder. They are checked too.
    pub paths: Vec<String>,
    /// Your project's folder, if the session has cards in several. A folder without one gets a note.
    pub cwd: Option<String>,
}

/// The changes against the scope.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ScopeReply {
    /// The card's scope.
    pub scope: Vec<String>,
    /// The paths checked, from the root of the work tree.
    pub checked: Vec<String>,
    /// Those of them that may not change.
    pub violations: Vec<String>,
    /// The same with next steps, and anything else that would block PASS without a test run.
    pub findings: Vec<Finding>,
}

impl Tool for CheckScope {
    const NAME: &'static str = "flow_check_scope";
    type Reply = ScopeReply;
}

impl Run<ScopeReply> for CheckScope {
    const EFFECT: Effect = Effect::Reads;

    fn failure(reply: &ScopeReply) -> Option<Finding> {
        worst(&reply.findings)
    }

    fn run(self, gate: &Gate) -> Result<ScopeReply> {
        let session = gate.in_judged_tree(self.cwd.as_deref())?.state()?;
        let card = &session.need_card()?.card;
        let (terms, tree) = (card.terms(), gate.tree(&card.env.root)?);
        let (mut findings, changes) = match session.need_task() {
            Ok((_, task)) => {
                let inspection = Inspection::of_task(gate, &tree, task, &terms)?;
                (inspection.scope_findings(card, task)?, inspection.changes)
            }
            Err(undispatched) if self.paths.is_empty() => return Err(undispatched),
            Err(_) => Default::default(),
        };
        let mut checked: BTreeSet<_> =
            changes.iter().map(|change| change.path.to_string()).collect();
        let (scope, folder) =
            (terms.scope()?, Location { root: card.env.root.clone(), folder: terms.folder });
        for typed in &self.paths {
            let path = folder.resolve(Path::new(&typed.replace('\\', "/")));
            let is_allowed =
                path.as_ref().is_some_and(|it| scope.allows(it, &changes) && !tree.leaves_tree(it));
            let name = path.map_or_else(|| typed.clone(), |path| path.to_string());
            if checked.insert(name.clone()) && !is_allowed {
                findings.push(Finding::new(
                    Code::OutOfScope,
                    name,
                    "It is outside the scope.",
                    "Leave it as it is.",
                ));
            }
        }
        findings.extend(gate.stray_cwd(self.cwd.as_deref(), &card.env.root));

        let strays =
            findings.iter().filter(|it| matches!(it.code, Code::OutOfScope | Code::LinkLeavesTree));
        let violations: BTreeSet<_> = strays.map(|finding| finding.subject.clone()).collect();
        if !violations.is_empty() {
            let mut ledger = gate.write(Channel::Agent)?;
            ledger.remark(&gate.stream(), &Remark::ScopeViolation(Listed::of(&findings)))?;
            ledger.commit()?;
        }
        Ok(ScopeReply {
            scope: terms.scope,
            checked: Vec::from_iter(checked),
            violations: Vec::from_iter(violations),
            findings,
        })
    }
}

/// Lists the changed line ranges of each file, new files included: since the baseline if a task is
/// open in the work tree, and otherwise since `HEAD`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct DiffHunks {
    /// The project's folder. Default: the server's.
    pub cwd: Option<String>,
    /// Only these files and folders, relative to `cwd`.
    pub paths: Vec<String>,
}

/// The hunks of one file.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FileHunks {
    /// From the root of the work tree.
    pub path: String,
    /// Empty for a binary file, or a change of mode.
    pub hunks: Vec<Hunk>,
}

/// The hunks of a change.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct HunksReply {
    /// Each changed file.
    pub files: Vec<FileHunks>,
    /// The length of the whole as a unified diff.
    pub raw_length: usize,
}

impl Tool for DiffHunks {
    const NAME: &'static str = "flow_diff_hunks";
    type Reply = HunksReply;
}

impl Run<HunksReply> for DiffHunks {
    const EFFECT: Effect = Effect::Reads;
    const TAKES_SESSION: bool = false;

    fn run(self, gate: &Gate) -> Result<HunksReply> {
        let here = gate.locate(self.cwd.as_deref())?;
        let wanted = resolve_all(&here, self.paths.iter().map(Path::new))?;
        let found = gate.find_task(&here)?.filter(|found| found.task.is_open());
        let tree = gate.tree(found.as_ref().map_or(&here.root, |found| &found.task.root))?;
        let inspection = match &found {
            Some(found) => Inspection::of_task(gate, &tree, &found.task, &found.terms)?,
            None => gate.inspect_against(tree.commit("HEAD")?.as_deref(), &here, &tree, None)?,
        };
        let mut reply = HunksReply { files: Vec::new(), raw_length: 0 };
        for change in inspection.changes.iter().filter(|change| is_among(&change.path, &wanted)) {
            let diff = FileDiff::read(change, &inspection.files())?;
            reply.raw_length += diff.unified().len();
            reply.files.push(FileHunks { path: change.path.to_string(), hunks: diff.hunks() });
        }
        Ok(reply)
    }
}

/// Says how to take the work tree back to the baseline: which files to restore, from which copy,
/// and which to delete. It changes nothing.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct RevertPlan {
    /// Your project's folder, if the session has cards in several.
    pub cwd: Option<String>,
}

/// One step back to the baseline.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RevertStep {
    /// `restore` or `delete`.
    pub action: &'static str,
    /// A copy of the file as it was; null for `delete`.
    pub source: Option<String>,
    /// The file's full path.
    pub target: String,
}

/// The way back to the baseline.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RevertReply {
    /// The session.
    #[serde(rename = "sessionId")]
    pub session_id: String,
    /// How many steps there are.
    pub count: usize,
    /// The steps.
    pub plan: Vec<RevertStep>,
    /// How to use them.
    pub note: &'static str,
}

impl Tool for RevertPlan {
    const NAME: &'static str = "flow_revert_plan";
    type Reply = RevertReply;
}

impl Run<RevertReply> for RevertPlan {
    const EFFECT: Effect = Effect::Reads;

    fn run(self, gate: &Gate) -> Result<RevertReply> {
        let session = gate.in_judged_tree(self.cwd.as_deref())?.state()?;
        let (mut plan, mut note) =
            (Vec::new(), "Nothing was dispatched, so there is no baseline to go back to.");
        if let Some((held, task)) = session.card.as_ref().zip(session.task()) {
            note = "Nothing was changed. Some of these edits may be the user's own: take back only yours, \
                    or ask the user to run `cflow-cli undo`.";
            let tree = gate.tree(&task.root)?;
            for change in
                Inspection::of_task(gate, &tree, task, &held.card.terms())?.own_changes().changes
            {
                let source = change.old.map(|entry| tree.export(entry)).transpose()?;
                plan.push(RevertStep {
                    action: if source.is_some() { "restore" } else { "delete" },
                    source: source.map(|path| path.display().to_string()),
                    target: tree.locate(&change.path).display().to_string(),
                });
            }
        }
        Ok(RevertReply { session_id: gate.stream().label, count: plan.len(), plan, note })
    }
}
