//! A step with effects: it claims its work tree or gets a private copy, and may be gated.

use cflow_core::{Code, Digest, Finding};
use cflow_engine::{Claim, EffectState, Hold, Outcome, StepError};
use cflow_gate::session::{Closing, TaskState};
use cflow_host::FileLock;
use cflow_host::steps::PrivateCopy;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::tree_lock::lock_tree;
use super::{Job, Performer, Step};
use crate::Gate;
use crate::flows::blocking;
use crate::flows::workers::Sent;

/// Which tree a step's change is in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Stage {
    /// The one in which it was made.
    #[default]
    Work,
    /// It was made in a private copy, and is on its way into the run's folder.
    Merge,
}

/// How far a step has come that is gated, isolated or sent to a worker. It is the step's
/// checkpoint, and so a stored format.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Progress {
    pub(super) stage: Stage,
    /// What the executor returned.
    pub(super) output: Value,
    /// How many tries it has had under the gate.
    pub(super) tries: u32,
    /// The snapshot that the reviewer approved.
    pub(super) reviewed: Option<Digest>,
    /// The code and subject of each hold that was put to a person.
    pub(super) holds: Vec<(Code, String)>,
    /// The paths that had changed when it began to wait.
    pub(super) held_paths: Vec<String>,
    /// The paths that others changed while it waited.
    #[serde(default)]
    pub(super) paths_of_others: Vec<String>,
    /// Who approved the change, and why.
    #[serde(default)]
    pub(super) review: Option<Value>,
    /// The snapshot that was put to a person.
    #[serde(default)]
    pub(super) shown: Option<Digest>,
    /// Set once it has failed, while its edits are set aside.
    pub(super) failure: Option<StepError>,
    /// Why the last try was refused, when another is due.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) feedback: Option<String>,
    /// The order whose answer it waits for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) sent: Option<Sent>,
    /// The evidence of a worker's last proof. Its form belongs to one release.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) evidence: Option<Value>,
}

impl Job {
    pub(super) async fn guarded(
        &self,
        performer: &Performer,
        mut step: Step,
    ) -> Result<Outcome, StepError> {
        let (node, unit) = (self.node(), self.unit());
        let claim = if node.isolate { Claim::None } else { self.site.graph.claim(unit) };
        let mut progress = self.progress().await?;
        let _lock = match self.claim(claim).await {
            Ok(lock) => lock,
            Err(error) => return Err(self.call_off(error, &mut progress).await),
        };
        step.is_alone = node.isolate || self.site.is_workers || claim == Claim::Sole;
        if node.gate.is_none() && !node.isolate && self.queue.is_none() {
            return Ok(Outcome::Completed(self.perform(performer, step).await?.into()));
        }
        let (was_left, head) = (self.has_open_task().await?, self.head().await);
        let result = match progress.failure.clone() {
            Some(failure) => Err(failure),
            None => self.see_through(performer, step, &mut progress).await,
        };
        if self.site.is_workers {
            self.link.checkpoint(Some(&progress)).await?;
        }
        let error = match result {
            Ok(None) => return Ok(Outcome::Completed(progress.output.into())),
            Ok(Some(hold)) => {
                return self.link.checkpoint(Some(&progress)).await.map(|()| Outcome::Held(hold));
            }
            Err(error) if error.code == Code::TreeBusy && self.site.is_in_batch => {
                let label = self.site.graph.label(unit);
                let message =
                    format!("It waits for the work tree, which is taken by {}", error.message);
                return Ok(Outcome::Parked(vec![
                    Finding::new(Code::TreeQueued, label, message, "")
                        .with_variant("tree-taken")
                        .with_causes([&error.about("")]),
                ]));
            }
            Err(error) if self.suspension().is_some() => return Err(error),
            Err(error) => self.call_off(error, &mut progress).await,
        };
        // Only a first try that did nothing leaves nothing to repeat.
        let has_worked = progress.tries > 0 && error.effect_state == EffectState::None;
        let error = if has_worked { error.with_effects(EffectState::Committed) } else { error };
        if self.site.is_workers {
            return Err(error);
        }
        progress = Progress {
            failure: Some(error.clone()),
            held_paths: progress.held_paths,
            ..Progress::default()
        };
        self.link.checkpoint(Some(&progress)).await?;
        let closing = match error.code {
            Code::RunCancelled | Code::Cancelled => Closing::StepStopped,
            _ => Closing::StepFailed,
        };
        self.site
            .set_aside(unit, &json!(progress), was_left, closing)
            .await
            .iter()
            .for_each(|notice| self.link.notice(notice));
        if let Some(before) = head
            && self.head().await.is_some_and(|now| now != before)
        {
            let message = format!(
                "`HEAD` moved from {before:.12} while it ran. No commit was undone, so its refused edits may be in one."
            );
            let next = "Read `git log` before you push.";
            self.link.notice(
                &Finding::new(Code::EditsLeft, self.site.graph.label(unit), message, next)
                    .with_variant("head-moved")
                    .with_field("commit", format!("{before:.12}")),
            );
        }
        Err(error)
    }

    /// Where its checkpoint has it.
    pub(super) async fn progress(&self) -> Result<Progress, StepError> {
        let Some(stored) = self.request.checkpoint.clone() else { return Ok(Progress::default()) };
        Ok(Progress::deserialize(self.site.workspace.whole(stored).await?).unwrap_or_default())
    }

    /// Whether an earlier try, since interrupted or held, has begun its work in the run's folder.
    async fn has_open_task(&self) -> Result<bool, StepError> {
        if self.node().gate.is_none() {
            return Ok(false);
        }
        let stage = if self.node().isolate { Stage::Merge } else { Stage::Work };
        Ok(self.site.task(self.unit(), stage).await?.task_state().await? == Some(TaskState::Open))
    }

    /// The user's commit, if the step works in their tree.
    async fn head(&self) -> Option<String> {
        let workspace = &self.site.workspace;
        if self.node().isolate || self.queue.is_some() || self.site.folder != workspace.root() {
            return None;
        }
        workspace.head().await.ok()
    }

    async fn claim(&self, claim: Claim) -> Result<Option<FileLock>, StepError> {
        lock_tree(&self.site.workspace, &self.site.folder, claim, &self.link, &self.stop).await
    }

    /// Takes the step from `progress` to its end, or to a hold.
    async fn see_through(
        &self,
        performer: &Performer,
        mut step: Step,
        progress: &mut Progress,
    ) -> Result<Option<Hold>, StepError> {
        let copy = self.site.copy_of(self.unit())?;
        if progress.stage == Stage::Work {
            if let Some(copy) = copy.clone() {
                step.folder = copy.location().path();
                self.make(copy, progress).await?;
            }
            if self.node().gate.is_some() {
                if let Some(hold) = self.work_under_gate(performer, step, progress).await? {
                    return Ok(Some(hold));
                }
            } else if progress.tries == 0 {
                self.make_try(performer, &step, None, progress).await?;
            }
        }
        // A copy that is gone by now was merged before a crash.
        let Some(copy) = copy.filter(PrivateCopy::exists) else { return Ok(None) };
        progress.stage = Stage::Merge;
        self.link.checkpoint(Some(&progress)).await?;
        let _lock = self.claim(Claim::Sole).await?;
        match &self.node().gate {
            Some(_) => self.merge_under_gate(&copy, progress).await?,
            None => self.site.merge(&copy).await?,
        }
        if let Some(notice) = self.site.save_unmerged(&copy, self.unit()).await? {
            self.link.notice(&notice);
        }
        self.link.note("tree.merged", json!({}));
        Ok(blocking(move || copy.remove()).await.map(|()| None)?)
    }

    /// Has the step's executor work, here or on a worker, and makes what it gives durable.
    pub(super) async fn make_try(
        &self,
        performer: &Performer,
        step: &Step,
        task: Option<&Gate>,
        progress: &mut Progress,
    ) -> Result<(), StepError> {
        if let Some(queue) = &self.queue {
            return Box::pin(self.work_away(queue, &step.folder, task, progress)).await.map(drop);
        }
        let step = Step { feedback: progress.feedback.take(), ..step.clone() };
        progress.output = match progress.tries {
            0 => self.perform(performer, step).await?,
            _ => self.perform_patiently(performer, &step).await?,
        };
        (progress.tries, progress.held_paths) = (progress.tries + 1, Vec::new());
        self.link.checkpoint(Some(&progress)).await
    }

    async fn make(&self, copy: PrivateCopy, progress: &Progress) -> Result<(), StepError> {
        if progress.tries > 0 && !copy.exists() {
            return Err(StepError::new(
                Code::BadFolder,
                "The step's private copy is gone, with its work.",
                "Start another run.",
            )
            .with_variant("copy-gone")
            .permanent());
        }
        // Not while a merge is half done.
        let _lock = self.claim(Claim::Shared).await?;
        blocking(move || copy.make(None))
            .await
            .map_err(|error| StepError::from(error).with_effects(EffectState::None))
    }
}
