//! Where a run's steps work, and how what they leave there is kept, delivered or set aside.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use cflow_compiler::EffectType;
use cflow_core::{Channel, Code, Digest, Error, Finding, Result};
use cflow_engine::{Claim, EffectState, Fact, Graph, Run, StepError, Unit};
use cflow_gate::change::Change;
use cflow_gate::session::TaskState;
use cflow_host::steps::{FileLock, PrivateCopy};
use cflow_host::{Location, WorkTree};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::Link;
use super::guarded::{Progress, Stage};
use super::link::stopped;
use crate::flows::pins::Cast;
use crate::flows::report::{BRANCH_MADE, NOTICE};
use crate::flows::{Workspace, blocking};
use crate::gate::steps::save_aside;
use crate::{Gate, Undo};

const MAX_NAMED: usize = 20;
const LOCK_POLL: Duration = Duration::from_millis(50);

/// Which of the changes since a step's start are the step's own.
#[derive(Clone, Copy)]
enum Own<'a> {
    All,
    /// Those that it had made when it began to wait.
    Paths(&'a [String]),
    /// The user has had the tree since, so to undo them could undo their work.
    Unknown,
}

pub(in crate::flows) struct Site {
    pub(in crate::flows) workspace: Workspace,
    pub(in crate::flows) run_id: String,
    pub(in crate::flows) graph: Arc<Graph>,
    pub(in crate::flows) cast: Cast,
    /// The workspace, or its place in `copy`.
    pub(in crate::flows) folder: PathBuf,
    /// The private copy of an isolated run.
    pub(in crate::flows) copy: Option<PrivateCopy>,
}

/// Waits until `folder` can be claimed so. The engine sees to that within one run; this does between
/// runs, and for the moment of a merge.
pub(super) async fn lock_tree(
    workspace: &Workspace,
    folder: &Path,
    claim: Claim,
    link: &Link,
    stop: &CancellationToken,
) -> Result<Option<FileLock>, StepError> {
    // A flow that a step started would wait for ever for that step.
    if claim == Claim::None || std::env::var_os("CFLOW_RUN_ID").is_some() {
        return Ok(None);
    }
    let path = tree_lock_path(workspace, folder);
    let mut link = Some(link);
    loop {
        let untouched = |error: StepError| error.with_effects(EffectState::None);
        if let Some(lock) =
            FileLock::try_take(&path, claim == Claim::Shared).map_err(|it| untouched(it.into()))?
        {
            return Ok(Some(lock));
        }
        link.take().into_iter().for_each(|link| link.note("tree.waiting", json!({})));
        stop.run_until_cancelled(tokio::time::sleep(LOCK_POLL))
            .await
            .ok_or_else(|| untouched(stopped()))?;
    }
}

fn tree_lock_path(workspace: &Workspace, folder: &Path) -> PathBuf {
    workspace
        .lock_path(&format!("tree-{}", Digest::of(folder.as_os_str().as_encoded_bytes()).name()))
}

impl Site {
    pub(in crate::flows) fn of(workspace: &Workspace, run_id: &str, run: &Run) -> Result<Self> {
        let copy = match run.setting().base_commit {
            Some(_) => Some(PrivateCopy::named(
                &workspace.home()?,
                &Location::find(Some(workspace.root()))?,
                run_id,
            )),
            None => None,
        };
        let folder =
            copy.as_ref().map_or_else(|| workspace.root().into(), |copy| copy.location().path());
        Ok(Self {
            workspace: workspace.clone(),
            run_id: run_id.into(),
            graph: Arc::clone(run.graph()),
            cast: Cast::new(),
            folder,
            copy,
        })
    }

    /// Names `unit` of this run, among processes, gate sessions and folders.
    pub(in crate::flows) fn mark(&self, unit: Unit) -> String {
        format!(
            "{}-{}{}",
            self.run_id,
            unit.node,
            unit.item.map(|item| format!("-{item}")).unwrap_or_default()
        )
    }

    /// The private copy of an isolated step.
    pub(super) fn copy_of(&self, unit: Unit) -> Result<Option<PrivateCopy>> {
        if !self.graph.node(unit.node).isolate || self.graph.is_list(unit) {
            return Ok(None);
        }
        Ok(Some(PrivateCopy::named(
            &self.workspace.home()?,
            &Location::find(Some(&self.folder))?,
            &self.mark(unit),
        )))
    }

    /// The gate, at the task of `unit`. The session's id comes from the run and the step, so a task
    /// that was opened or passed just before a crash is found again.
    pub(super) async fn task(&self, unit: Unit, stage: Stage) -> Result<Gate> {
        let copy = self.copy_of(unit)?.filter(|_| stage == Stage::Work);
        let folder = copy.map_or_else(|| self.folder.clone(), |copy| copy.location().path());
        let session = self
            .session(unit, stage)
            .parse()
            .map_err(|reason| Error::new(Code::BadArgument, "step", reason, "Shorten its id."))?;
        Ok(self.workspace.gate().await?.for_flow().in_folder(folder).session(session))
    }

    pub(super) fn session(&self, unit: Unit, stage: Stage) -> String {
        format!(
            "{}/{}{}",
            self.run_id,
            self.graph.label(unit),
            if stage == Stage::Merge { "/merge" } else { "" }
        )
    }

    pub(in crate::flows) async fn held_task(&self, unit: Unit, checkpoint: &Value) -> Result<Gate> {
        self.task(unit, Progress::deserialize(checkpoint).map_or(Stage::Work, |it| it.stage)).await
    }

    /// Makes the run's private copy, if it is to have one.
    pub(in crate::flows) async fn enter(&self, run: &Run) -> Result<()> {
        let Some((copy, base)) = self.copy.clone().zip(run.setting().base_commit.clone()) else {
            return Ok(());
        };
        if copy.exists() || run.abort().is_some() {
            Ok(())
        } else if run.spent().dispatches > 0 {
            let next = format!(
                "Cancel it with `cflow-cli runs cancel {}`, and start another.",
                self.run_id
            );
            Err(Error::new(
                Code::BadFolder,
                self.folder.display(),
                "The run's private copy is gone, with what its steps did there.",
                next,
            ))
        } else {
            blocking(move || copy.make(Some(&base))).await
        }
    }

    /// Removes the private copy of a run that has ended. What it held has been delivered.
    pub(in crate::flows) async fn leave(&self, run: &Run) {
        if let Some(copy) = self.copy.clone().filter(|_| run.status().is_final()) {
            let _ = std::fs::remove_file(tree_lock_path(&self.workspace, &self.folder));
            let _ = blocking(move || copy.remove()).await;
        }
    }

    /// Turns the changes of an isolated run into a branch, or without a result sets them aside.
    pub(in crate::flows) async fn deliver(
        &self,
        run: &Run,
        has_result: bool,
    ) -> Result<Option<Fact>> {
        let Some((copy, base)) =
            self.copy.clone().filter(PrivateCopy::exists).zip(run.setting().base_commit.clone())
        else {
            return Ok(None);
        };
        if !has_result {
            let notice = self.save_copy(&copy, &self.run_id, &self.run_id).await?;
            return Ok(
                notice.map(|notice| Fact::Note { r#type: NOTICE.into(), data: json!(notice) })
            );
        }
        let changes = self.changes_in(&copy).await?;
        if changes.is_empty() {
            return Ok(None);
        }
        let (plan, line) = (self.graph.plan(), run.setting().batch_line);
        let flow: String = plan
            .flow_id
            .chars()
            .map(|c| if c.is_alphanumeric() { c } else { '-' })
            .take(40)
            .collect();
        let branch = format!(
            "cflow/{flow}/{}{}",
            line.map(|line| format!("{line}-")).unwrap_or_default(),
            self.run_id
        );
        let mut input = self.workspace.whole(run.flow_input().clone()).await?;
        self.workspace.shared.redactor.json(&mut input);
        let subject = format!(
            "Run {}{}",
            plan.name,
            line.map(|line| format!(" on line {line}")).unwrap_or_default()
        );
        let (name, message) = (
            branch.clone(),
            format!(
                "{subject}\n\nInput: {:.2000}\n\nCflow-Run: {}\n",
                input.to_string(),
                self.run_id
            ),
        );
        blocking(move || copy.commit(&changes, &base, &name, &message)).await?;
        Ok(Some(Fact::Note { r#type: BRANCH_MADE.into(), data: json!({ "branch": branch }) }))
    }

    async fn changes_in(&self, copy: &PrivateCopy) -> Result<Vec<Change>> {
        let (root, copy) = (copy.location().root, copy.clone());
        self.workspace
            .gate()
            .await?
            .without_artifacts(root, blocking(move || copy.changes()).await?)
            .await
    }

    /// Brings the changes of an isolated step into the run's folder.
    pub(super) async fn merge(&self, copy: &PrivateCopy) -> Result<()> {
        let (changes, copy) = (self.changes_in(copy).await?, copy.clone());
        let (home, here) = (self.workspace.home()?, Location::find(Some(&self.folder))?);
        blocking(move || WorkTree::open(&home, here.root.as_ref())?.merge(&copy.tree()?, &changes))
            .await
    }

    /// Throws away an interrupted step that could write nowhere but in its private copy, and returns
    /// whether it was such a step.
    pub(in crate::flows) async fn discard(&self, unit: Unit) -> bool {
        let plan = self.graph.plan();
        let node = &plan.nodes[unit.node];
        let is_contained = node.node.isolate
            && node.executor_profile.as_ref().is_some_and(|pin| pin.profile_hash.is_some())
            && cflow_host::steps::Sandbox::is_available()
            && plan.effects(node).all(|effect| effect != EffectType::Command);
        is_contained && self.try_to_set_aside(unit, Own::All).await.is_ok()
    }

    /// Keeps the edits of a step that a person has accepted as done.
    pub(in crate::flows) async fn keep(&self, unit: Unit) -> Result<()> {
        let copy = self.copy_of(unit)?.filter(PrivateCopy::exists);
        if let Some(copy) = &copy {
            self.merge(copy).await?;
        }
        if self.graph.node(unit.node).gate.is_some() {
            self.task(unit, Stage::Work).await?.close_step().await?;
        }
        blocking(move || copy.map_or(Ok(()), |copy| copy.remove())).await
    }

    /// Takes the edits of a gated or isolated step that did not pass out of the way of later steps,
    /// and says where they are. `was_left` says that it has waited or been interrupted.
    pub(in crate::flows) async fn set_aside(
        &self,
        unit: Unit,
        checkpoint: &Value,
        was_left: bool,
    ) -> Vec<Finding> {
        let held = Progress::deserialize(checkpoint).map(|it| it.held_paths).unwrap_or_default();
        let own = match held.is_empty() {
            false => Own::Paths(&held),
            true if was_left && self.copy.is_none() => Own::Unknown,
            true => Own::All,
        };
        self.try_to_set_aside(unit, own).await.unwrap_or_else(|error| {
            let message = format!("Its edits could not all be set aside: {}", error.worst());
            vec![Finding::new(
                Code::EditsSetAside,
                self.graph.label(unit),
                message,
                &error.worst().next,
            )]
        })
    }

    async fn try_to_set_aside(&self, unit: Unit, own: Own<'_>) -> Result<Vec<Finding>> {
        let (node, label, mut notices) =
            (self.graph.node(unit.node), self.graph.label(unit), Vec::new());
        let in_folder = if node.isolate { Stage::Merge } else { Stage::Work };
        if node.gate.is_some() {
            let task = self.task(unit, in_folder).await?;
            if task.task_state().await? == Some(TaskState::Open) {
                notices.extend(self.undo(&task, unit, own).await?);
            }
            task.close_step().await?;
            self.task(unit, Stage::Work).await?.close_step().await?;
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
        let mut notices = vec![aside_notice(&self.graph.label(unit), undone.paths.len(), &folder)];
        if self.copy.is_none() {
            notices[0].next =
                format!("To have them back: cflow-cli undo --revert --id {}", undone.id);
        }
        notices.extend(
            undone.findings.into_iter().map(|left| {
                Finding::new(Code::EditsSetAside, left.subject, left.message, left.next)
            }),
        );
        Ok(notices)
    }

    async fn save_copy(
        &self,
        copy: &PrivateCopy,
        name: &str,
        subject: &str,
    ) -> Result<Option<Finding>> {
        let (changes, copy, folder) =
            (self.changes_in(copy).await?, copy.clone(), self.aside_folder(name)?);
        let count = changes.len();
        if count == 0 {
            return Ok(None);
        }
        let folder = blocking(move || save_aside(&copy.tree()?, &changes, folder)).await?;
        Ok(Some(aside_notice(subject, count, &folder)))
    }

    /// A folder that no earlier try has used.
    fn aside_folder(&self, name: &str) -> Result<PathBuf> {
        Ok(self
            .workspace
            .home()?
            .path()
            .join("aside")
            .join(format!("{name}-{}", cflow_host::now().0)))
    }
}

fn left_notice(subject: &str, changes: &[Change], folder: &Path) -> Finding {
    let paths = Vec::from_iter(changes.iter().take(MAX_NAMED).map(|it| it.path.to_string()));
    let message = format!(
        "Others may have edited while it was not running, so nothing was undone. {} path(s) changed since its start, unproved: {}.",
        changes.len(),
        paths.join(", ")
    );
    let next =
        format!("Read `changes.diff` in {}, and take out what you do not want.", folder.display());
    Finding::new(Code::EditsLeft, subject, message, next)
}

fn aside_notice(subject: &str, count: usize, folder: &Path) -> Finding {
    let message = format!(
        "Its changes to {count} path(s) are not in the work tree. They are saved in {}.",
        folder.display()
    );
    Finding::new(
        Code::EditsSetAside,
        subject,
        message,
        "Read `changes.diff` there; `files` has each file as the step left it.",
    )
}
