//! Taking a task's changes back, and taking that back too.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use cflow_core::{Channel, Code, Digest, Error, Finding, RepoPath, Result};
use cflow_gate::change::{Age, Change, Files};
use cflow_gate::session::Baseline;
use cflow_host::{InUse, Location, WorkTree};
use schemars::JsonSchema;
use serde::Serialize;

use super::detail::MAX_FILES;
use super::{FoundTask, no_task};
use crate::Gate;
use crate::gate::diff::FileDiff;
use crate::gate::inspection::Inspection;
use crate::gate::ledger::Stream;
use crate::gate::records::{Found, UndoBegun, UndoDone, UndoTrees};
use crate::gate::turns::without;
use crate::gate::typed_paths::{is_among, resolve_all};

/// What to undo.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Undo {
    /// Only these files and folders. If empty, every change.
    pub paths: Vec<PathBuf>,
    /// Take back an earlier undo, in place of the task's changes.
    pub revert: bool,
    /// With `revert`, which undo; by default the latest.
    pub id: Option<u64>,
}

/// What an undo would do to one path.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct UndoStep {
    /// From the root of the work tree.
    pub path: String,
    /// `restore` or `delete`.
    pub action: &'static str,
    /// Whether it was changed again after the task had ended. That later work goes too.
    #[serde(rename = "changedSince")]
    pub changed_since: bool,
}

/// A preview. [`Gate::undo`] carries out exactly this, and leaves any file that has changed since.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct UndoPlan {
    /// Only paths that differ are listed, and only those are written.
    pub steps: Vec<UndoStep>,
    #[serde(skip)]
    root: String,
    #[serde(skip)]
    changes: Vec<Change>,
    #[serde(skip)]
    target: Digest,
    #[serde(skip)]
    saved: Baseline,
    /// No record names `saved` yet, so a prune would drop it.
    #[serde(skip)]
    _in_use: InUse,
}

impl UndoPlan {
    /// The root of the work tree in which it would act.
    pub fn root(&self) -> &str {
        &self.root
    }

    /// The same for two previews exactly when they would do the same.
    pub fn id(&self) -> Digest {
        Digest::of_json(&(&self.steps, self.target, self.saved.snapshot))
    }
}

#[cfg(feature = "flows")]
impl UndoPlan {
    pub(crate) fn keep_only(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.steps.retain(|step| is_wanted(&step.path));
        self.changes.retain(|change| is_wanted(&change.path.to_string()));
    }

    pub(crate) fn changes(&self) -> &[Change] {
        &self.changes
    }
}

/// What an undo did.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Undone {
    /// Names this undo, for taking it back.
    pub id: u64,
    /// The paths that were restored or deleted.
    pub paths: Vec<String>,
    /// Why each of the others was left.
    pub findings: Vec<Finding>,
}

impl Gate {
    /// Previews an undo. Nothing in the work tree is touched.
    pub async fn plan_undo(&self, undo: Undo) -> Result<UndoPlan> {
        self.blocking(move |gate| {
            let here = gate.locate(None)?;
            let found = gate.find_task(&here)?;
            let here =
                found.as_ref().and_then(|found| here.under(&found.task.root)).unwrap_or(here);
            let wanted = resolve_all(&here, undo.paths.iter().map(PathBuf::as_path))?;
            let root = found.as_ref().map_or(&here.root, |found| &found.task.root).clone();
            let tree = gate.tree(&root)?;
            let has_open_task = found.as_ref().is_some_and(|found| found.task.is_open());
            let leftovers = if has_open_task { None } else { gate.changes_of_turns(&tree, &root)? };
            let is_of_task = !undo.revert && leftovers.is_none();
            let ended_at = match found.as_ref().and_then(FoundTask::last_snapshot) {
                Some(snapshot) if is_of_task && tree.keeps(snapshot)? => Some(snapshot),
                _ => None,
            };
            let (mut changes, target, saved) = if undo.revert {
                gate.changes_since_undo(&tree, &here, undo.id)?
            } else if let Some(leftovers) = leftovers {
                leftovers
            } else {
                match found {
                    Some(found) if tree.keeps(found.task.baseline.snapshot)? => {
                        gate.changes_of_task(&tree, found, ended_at)?
                    }
                    _ => return Err(no_task(&here)),
                }
            };
            changes.retain(|change| is_among(&change.path, &wanted));
            let is_unknown = |path: &&RepoPath| {
                tree.stamp(path).is_none() && !changes.iter().any(|it| it.path.is_within(path))
            };
            if let Some(path) = wanted.iter().find(is_unknown) {
                return Err(Error::new(
                    Code::BadArgument,
                    path,
                    "There is no such path, and no change to one.",
                    "`cflow-cli undo --dry-run` lists the changes.",
                ));
            }
            let mut steps = Vec::new();
            for Change { path, old, new } in &changes {
                let changed_since = match ended_at {
                    Some(end) => tree.pair(end, end).entry(Age::New, path)? != *new,
                    None => false,
                };
                let action = if old.is_some() { "restore" } else { "delete" };
                steps.push(UndoStep { path: path.to_string(), action, changed_since });
            }
            Ok(UndoPlan { steps, root, changes, target, saved, _in_use: tree.keep_in_use() })
        })
        .await
    }

    /// What each of the first 500 steps of `plan` would do to its file, as a unified diff.
    pub async fn undo_diffs(&self, plan: &UndoPlan) -> Result<Vec<String>> {
        let UndoPlan { root, changes, target, saved, .. } = plan.clone();
        self.blocking(move |gate| {
            let tree = gate.tree(&root)?;
            let files = tree.pair(saved.snapshot, target);
            let mut diffs = Vec::new();
            for Change { path, old, new } in changes.into_iter().take(MAX_FILES) {
                let reversed = Change { path, old: new, new: old };
                diffs.push(FileDiff::read(&reversed, &files)?.unified());
            }
            Ok(diffs)
        })
        .await
    }

    /// Carries out `plan`. Every byte that it replaces or deletes has been saved first.
    pub async fn undo(&self, plan: UndoPlan, channel: Channel) -> Result<Undone> {
        self.blocking(move |gate| gate.carry_out(plan, channel)).await
    }

    fn carry_out(&self, plan: UndoPlan, channel: Channel) -> Result<Undone> {
        let UndoPlan { root, changes, target, saved, _in_use, .. } = plan;
        let (tree, stream) = (self.tree(&root)?, Stream::of_tree(&root));
        let _lock = self.lock(&tree)?;
        tree.check_saved(changes.iter().filter_map(|change| change.new))?;
        let result =
            tree.edit(saved.snapshot, changes.iter().map(|it| (it.path.clone(), it.old)))?;
        let begun = UndoBegun { root, count: changes.len(), undo: UndoTrees { saved, result } };
        let mut ledger = self.write(channel)?;
        let id = ledger.add(&stream, &begun)?.seq;
        ledger.commit()?;

        let restored = tree.restore(&changes, target)?;
        let mut ledger = self.write(channel)?;
        ledger.add(&stream, &UndoDone { id, left: restored.blocked.len() })?;
        ledger.commit()?;
        let paths = restored.paths.iter().map(ToString::to_string).collect();
        Ok(Undone { id, paths, findings: restored.blocked })
    }

    /// The task's own changes, its baseline, and the work tree now.
    fn changes_of_task(
        &self,
        tree: &WorkTree,
        found: FoundTask,
        ended_at: Option<Digest>,
    ) -> Result<(Vec<Change>, Digest, Baseline)> {
        let FoundTask { task, terms, .. } = found;
        let inspection = Inspection::of_task(self, tree, &task, &terms)?;
        let mut changes = inspection.own_changes().changes;
        let baseline = inspection.frame.baseline;
        // What was first touched after its end is no part of the task.
        if let Some(ended_at) = ended_at {
            let own = tree.diff(baseline, ended_at)?;
            let own: BTreeSet<_> = own.into_iter().map(|change| change.path).collect();
            changes.retain(|change| own.contains(&change.path));
        }
        Ok((changes, baseline, Baseline { snapshot: inspection.scan.snapshot, ..task.baseline }))
    }

    /// What turns have left unproved, the tree without that, and the work tree now.
    fn changes_of_turns(
        &self,
        tree: &WorkTree,
        root: &str,
    ) -> Result<Option<(Vec<Change>, Digest, Baseline)>> {
        if self.read()?.left_unproved(root)?.is_none() {
            return Ok(None);
        }
        let (now, changes) = self.baseline_and_leftovers(tree, root)?;
        let target = without(tree, now.snapshot, &changes)?;
        Ok((!changes.is_empty()).then_some((changes, target, now)))
    }

    /// What differs from the state before an undo, that state, and the work tree now.
    fn changes_since_undo(
        &self,
        tree: &WorkTree,
        here: &Location,
        id: Option<u64>,
    ) -> Result<(Vec<Change>, Digest, Baseline)> {
        let stream = Stream::of_tree(&here.root);
        let mut ledger = self.read()?;
        let mut undos = Vec::new();
        for Found { stored: record, record: UndoBegun { undo, .. } } in ledger.every(&stream)? {
            if id.is_none_or(|id| record.seq <= id)
                && tree.keeps(undo.saved.snapshot)?
                && cflow_host::absence(&self.shared.home, &here.root, &undo.saved)?.is_none()
            {
                undos.push((record, undo));
            }
        }
        let Some((_, last)) =
            undos.pop().filter(|(record, _)| id.is_none_or(|id| record.seq == id))
        else {
            let next = "`cflow-cli audit show` lists undos; one that was pruned is gone.";
            return Err(Error::new(
                Code::NothingToDo,
                &here.root,
                "There is no such undo to take back.",
                next,
            ));
        };
        // An undo that was killed, or had to leave files, and was run again is one undo to the user.
        let endings = ledger.every::<UndoDone>(&stream)?;
        let cut_short = undos.iter().rev().take_while(|(record, undo)| {
            let ending = endings.iter().find(|it| it.record.id == record.seq);
            ending.is_none_or(|it| it.record.left != 0 && undo.result == last.result)
        });
        let mut before = BTreeMap::new();
        for undo in std::iter::once(&last).chain(cut_short.map(|(_, undo)| undo)) {
            for change in tree.diff(undo.saved.snapshot, undo.result)? {
                before.entry(change.path).or_insert(change.old);
            }
        }
        let now = tree.scan(&tree.cover(&last.saved)?)?.snapshot;
        let mut changes = Vec::new();
        for (path, old) in before {
            let new = tree.pair(now, now).entry(Age::New, &path)?;
            changes.extend((old != new).then_some(Change { path, old, new }));
        }
        Ok((changes, last.saved.snapshot, Baseline { snapshot: now, ..last.saved }))
    }
}
