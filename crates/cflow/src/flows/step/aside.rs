//! Takes the edits of a step that did not pass out of the way, and keeps for the user whatever a
//! step made that is not handed on.

use std::path::{Path, PathBuf};

use cflow_core::{Channel, Code, Few, Finding, RepoPath, Result, counted};
use cflow_engine::Unit;
use cflow_gate::change::Change;
use cflow_gate::session::{Closing, TaskState};
use cflow_host::steps::{Destination, PrivateCopy, Work, make_private_folder};
use cflow_host::{Location, WorkTree};
use serde::Deserialize;
use serde_json::Value;

use super::Site;
use super::guarded::{Progress, Stage};
use crate::flows::blocking;
use crate::gate::steps::save_aside;
use crate::{Gate, Undo};

/// Which of the changes since a step's start are the step's own.
#[derive(Clone, Copy)]
enum Own<'a> {
    All,
    /// Those that it had made when it began to wait.
    Paths(&'a [String]),
    /// The user has had the tree since, so to undo them could undo their work.
    Unknown,
}

impl Site {
    /// Throws away an interrupted step that could write nowhere but in its private copy, and returns
    /// whether it was such a step.
    pub(in crate::flows) async fn discard(&self, unit: Unit) -> bool {
        let node = &self.graph.plan().nodes[unit.node];
        let is_contained = node.node.isolate
            && node.executor_profile.as_ref().is_some_and(|pin| pin.profile_hash.is_some())
            && self.is_confined(unit);
        is_contained && self.try_to_set_aside(unit, Own::All, Closing::StepStopped).await.is_ok()
    }

    /// Takes the edits of a gated or isolated step that did not pass out of the way of later steps,
    /// and says where they are. `was_left` says that it has waited or been interrupted.
    pub(in crate::flows) async fn set_aside(
        &self,
        unit: Unit,
        checkpoint: &Value,
        was_left: bool,
        closing: Closing,
    ) -> Vec<Finding> {
        let Progress { held_paths: held, sent, .. } =
            Progress::deserialize(checkpoint).unwrap_or_default();
        let mut notices = match sent {
            Some(sent) => self.call_off(unit, &sent).await.notices,
            None => Vec::new(),
        };
        let own = match held.is_empty() {
            false => Own::Paths(&held),
            true if was_left && self.copy.is_none() => Own::Unknown,
            true => Own::All,
        };
        notices.extend(self.try_to_set_aside(unit, own, closing).await.unwrap_or_else(|error| {
            let message = format!("Its edits could not all be set aside: {}", error.worst());
            vec![
                Finding::new(
                    Code::EditsSetAside,
                    self.graph.label(unit),
                    message,
                    &error.worst().next,
                )
                .with_variant("edits-not-set-aside")
                .with_causes([error.worst()]),
            ]
        }));
        notices
    }

    async fn try_to_set_aside(
        &self,
        unit: Unit,
        own: Own<'_>,
        closing: Closing,
    ) -> Result<Vec<Finding>> {
        let (node, label, mut notices) =
            (self.graph.node(unit.node), self.graph.label(unit), Vec::new());
        let in_folder = if node.isolate { Stage::Merge } else { Stage::Work };
        if node.gate.is_some() {
            let task = self.task(unit, in_folder).await?;
            if task.task_state().await? == Some(TaskState::Open) {
                notices.extend(self.undo(&task, unit, own).await?);
            }
            task.close_step(closing).await?;
            self.task(unit, Stage::Work).await?.close_step(closing).await?;
        }
        if let Some(copy) = self.copy_of(unit)? {
            if copy.exists() {
                notices.extend(self.save_copy(&copy, &self.mark(unit), &label).await?);
            }
            blocking(move || copy.remove()).await?;
        }
        Ok(notices)
    }

    async fn undo(&self, task: &Gate, unit: Unit, own: Own<'_>) -> Result<Vec<Finding>> {
        let mut plan = task.plan_undo(Undo::default()).await?;
        if let Own::Paths(held) = own {
            plan.keep_only(|path| held.iter().any(|it| it == path));
        }
        if plan.steps.is_empty() {
            return Ok(Vec::new());
        }
        let (home, root, changes) = (
            self.workspace.home()?,
            Location::find(Some(&self.folder))?.root,
            plan.changes().to_vec(),
        );
        let folder = self.aside_folder(&self.mark(unit))?;
        let folder =
            blocking(move || save_aside(&WorkTree::open(&home, root.as_ref())?, &changes, folder))
                .await?;
        if let Own::Unknown = own {
            return Ok(vec![left_notice(&self.graph.label(unit), plan.changes(), &folder)]);
        }
        let undone = task.undo(plan, Channel::Flow).await?;
        let mut notice = aside_notice(&self.graph.label(unit), undone.paths.len(), &folder);
        if self.copy.is_none() {
            notice.next = format!("To have them back: cflow-cli undo --revert --id {}", undone.id);
            notice = notice.with_variant("edits-undone").with_field("undo", undone.id);
        }
        let mut notices = vec![notice];
        for left in &undone.findings {
            let notice =
                Finding::new(Code::EditsSetAside, &left.subject, &left.message, &left.next);
            notices.push(notice.with_variant("edits-not-set-aside").with_causes([left]));
        }
        Ok(notices)
    }

    /// Saves all the work in `copy`, none of which is handed on. A copy that cannot be read is
    /// moved aside as it is, so that a run can always end.
    pub(super) async fn save_copy(
        &self,
        copy: &PrivateCopy,
        name: &str,
        subject: &str,
    ) -> Result<Vec<Finding>> {
        let folder = self.aside_folder(name)?;
        let error = match self.save_work(copy, folder.clone(), subject).await {
            Ok(notices) => return Ok(notices),
            Err(error) => error,
        };
        let message = format!("Its private copy could not be compared: {}", error.worst());
        let next = format!("The copy is kept, whole, in {}.", folder.display());
        let notice = Finding::new(Code::EditsSetAside, subject, message, next)
            .with_variant("copy-kept")
            .with_field("folder", folder.display().to_string())
            .with_causes([error.worst()]);
        let copy = copy.clone();
        blocking(move || copy.move_to(&folder)).await?;
        Ok(vec![notice])
    }

    async fn save_work(
        &self,
        copy: &PrivateCopy,
        folder: PathBuf,
        subject: &str,
    ) -> Result<Vec<Finding>> {
        let Work { changes, left_out } = self.workspace.work_in(copy, Destination::Files).await?;
        let mut notices = Vec::new();
        if !changes.is_empty() {
            notices.push(aside_notice(subject, changes.len(), &folder));
            let (copy, folder) = (copy.clone(), folder.clone());
            blocking(move || save_aside(&copy.tree()?, &changes, folder)).await?;
        }
        notices.extend(self.save_left_out(copy, left_out, folder, subject).await?);
        Ok(notices)
    }

    /// Saves in `folder` the files `left_out` of `copy`, and the commits that were made there beside
    /// its result.
    pub(super) async fn save_left_out(
        &self,
        copy: &PrivateCopy,
        left_out: Vec<RepoPath>,
        folder: PathBuf,
        subject: &str,
    ) -> Result<Option<Finding>> {
        let (copy, subject) = (copy.clone(), subject.to_owned());
        blocking(move || {
            let (commits, beside) = (copy.side_commits()?, copy.made_beside()?);
            if left_out.is_empty() && commits.is_empty() && beside.is_empty() {
                return Ok(None);
            }
            make_private_folder(&folder)?;
            let (mut message, mut next) = (Vec::new(), Vec::new());
            if !left_out.is_empty() {
                let files = folder.join("files");
                copy.save_files(&left_out, &files)?;
                message.push(format!(
                    "These files are ignored by git, lie in a submodule or were written by the tests, and were not handed on: {}.",
                    Few::of(&left_out)
                ));
                next.push(format!("The files are in {}.", files.display()));
            }
            if !beside.is_empty() {
                let saved = folder.join("beside");
                PrivateCopy::save_places(&beside, &saved)?;
                message.push("Files were made beside the project's folder.".into());
                next.push(format!("What was made beside it is in {}.", saved.display()));
            }
            if !commits.is_empty() {
                let repository = folder.join("commits.git");
                copy.save_repository(&repository)?;
                message.push(format!("These commits were not handed on: {}.", commits.join(", ")));
                next.push(format!("To have a branch, while your repository still has the run's base commit: git fetch '{}' NAME:NAME", repository.display()));
            }
            let paths = Few::of(&left_out);
            let (message, next) = (message.join(" "), next.join(" "));
            let notice = Finding::new(Code::NotDelivered, subject, message, next)
                .with_variant("not-delivered")
                .with_field("folder", folder.display().to_string())
                .with_field("files", left_out.len())
                .with_field("paths", paths)
                .with_field("beside", beside.len())
                .with_field("commits", &commits);
            Ok(Some(notice))
        })
        .await
    }

    /// A folder that no earlier try has used.
    pub(super) fn aside_folder(&self, name: &str) -> Result<PathBuf> {
        Ok(self.workspace.home()?.aside().join(format!("{name}-{}", cflow_host::now().0)))
    }
}

fn left_notice(subject: &str, changes: &[Change], folder: &Path) -> Finding {
    let paths = Few::of(changes.iter().map(|it| &it.path));
    let message = format!(
        "Others may have edited while it was not running, so nothing was undone. {} changed since its start, unproved: {paths}.",
        counted(changes.len(), "path")
    );
    let next =
        format!("Read `changes.diff` in {}, and take out what you do not want.", folder.display());
    Finding::new(Code::EditsLeft, subject, message, next)
        .with_variant("edits-left")
        .with_field("count", changes.len())
        .with_field("paths", paths)
        .with_field("folder", folder.display().to_string())
}

pub(super) fn aside_notice(subject: &str, count: usize, folder: &Path) -> Finding {
    let message = format!(
        "Its changes to {} are not in the work tree. They are saved in {}.",
        counted(count, "path"),
        folder.display()
    );
    Finding::new(
        Code::EditsSetAside,
        subject,
        message,
        "Read `changes.diff` there; `files` has each file as the step left it.",
    )
    .with_variant("edits-saved")
    .with_field("count", count)
    .with_field("folder", folder.display().to_string())
}
