//! Where a run's steps work, and which task of the gate is whose.

use std::path::PathBuf;
use std::sync::Arc;

use cflow_compiler::{Binding, ProfilePin};
use cflow_core::{Code, Confinement, Error, Result};
use cflow_engine::{Graph, Run, RunMode, Unit};
use cflow_host::Location;
use cflow_host::process::Sandbox;
use cflow_host::steps::PrivateCopy;
use serde::Deserialize;
use serde_json::Value;

use super::guarded::{Progress, Stage};
use crate::Gate;
use crate::flows::Workspace;
use crate::flows::pins::Cast;

pub(in crate::flows) struct Site {
    pub(in crate::flows) workspace: Workspace,
    pub(in crate::flows) run_id: String,
    pub(in crate::flows) graph: Arc<Graph>,
    pub(in crate::flows) cast: Cast,
    /// The workspace, or its place in `copy`.
    pub(in crate::flows) folder: PathBuf,
    /// The private copy of an isolated run, or of the one that this run is a part of.
    pub(in crate::flows) copy: Option<PrivateCopy>,
    /// The run that has that copy.
    pub(super) copy_owner: Option<String>,
    /// The commit that the copy was made of.
    pub(super) base_commit: Option<String>,
    /// Whether it is a row of a batch, or a part of one.
    pub(super) is_in_batch: bool,
    pub(super) mode: RunMode,
    pub(super) resources: Vec<Binding>,
}

impl Site {
    pub(in crate::flows) fn of(workspace: &Workspace, run_id: &str, run: &Run) -> Result<Self> {
        let (setting, outer) = (run.setting(), workspace.outer.as_ref());
        let copy_owner = if setting.base_commit.is_some() { Some(run_id) } else { run.copy_of() };
        let copy = match copy_owner {
            Some(owner) => Some(PrivateCopy::named(
                &workspace.home()?,
                &Location::find(Some(workspace.root()))?,
                owner,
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
            copy_owner: copy_owner.map(Into::into),
            base_commit: setting.base_commit.clone().or_else(|| outer?.base_commit.clone()),
            is_in_batch: setting.batch_id.is_some() || outer.is_some_and(|it| it.is_in_batch),
            mode: run.mode(),
            resources: run.resources().to_vec(),
        })
    }

    /// What a step and its checks run in. `nodes` lead to it, through the flows that steps run.
    pub(super) fn confinement(&self, nodes: &[usize]) -> Confinement {
        let outer = self.workspace.outer.as_ref();
        let mut confinement = outer.map(|it| it.confinement.clone()).unwrap_or_default();
        let mut plan = self.graph.plan();
        for &index in nodes {
            let Some(step) = plan.nodes.get(index) else { break };
            let is_agent = |pin: &ProfilePin| pin.profile_hash.is_some();
            let has_agents_code =
                step.executor_profile.iter().chain(&step.tester_profile).any(is_agent);
            confinement = confinement
                .and(&Confinement::new(step.node.sandbox.as_ref(), step.node.wrap.as_ref()))
                .implied_if(has_agents_code && Sandbox::is_available());
            plan = plan.subflow(step).unwrap_or(plan);
        }
        confinement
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
        let works_itself = !self.graph.is_list(unit) && self.graph.subflow(unit).is_none();
        if !self.graph.node(unit.node).isolate || !works_itself {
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
        self.task_in(folder, &self.session(unit, stage), &[unit.node]).await
    }

    /// The gate, at the task `session` of the step that `nodes` lead to.
    pub(super) async fn task_in(
        &self,
        folder: PathBuf,
        session: &str,
        nodes: &[usize],
    ) -> Result<Gate> {
        let session = session
            .parse()
            .map_err(|reason| Error::new(Code::BadArgument, "step", reason, "Shorten its id."))?;
        Ok(self
            .workspace
            .gate()
            .await?
            .for_flow(self.confinement(nodes))
            .in_folder(folder)
            .session(session))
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
}
