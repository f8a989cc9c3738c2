//! Where a run's steps work, and which task of the gate is whose.

use std::path::PathBuf;
use std::sync::Arc;

use cflow_compiler::{Binding, EffectType, FlowPlan, PlanNode};
use cflow_core::{Code, Confinement, Error, Result};
use cflow_engine::{Graph, Run, RunMode, Unit, Workers};
use cflow_host::Location;
use cflow_host::process::Sandbox;
use cflow_host::steps::PrivateCopy;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::guarded::{Progress, Stage};
use crate::Gate;
use crate::flows::Workspace;
use crate::flows::pins::Cast;
use crate::flows::workers::Courier;

pub(in crate::flows) struct Site {
    pub(in crate::flows) workspace: Workspace,
    pub(in crate::flows) run_id: String,
    /// Names its processes, tasks and folders: the run's id, or on a worker the order's.
    pub(super) name: String,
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
    /// What the steps around the run ask for.
    pub(super) confinement: Confinement,
    /// Where its steps are sent, if they are.
    pub(super) workers: Option<Workers>,
    pub(super) courier: OnceCell<Courier>,
    /// It is a worker's, which hands its edits back however the step ends.
    pub(super) is_workers: bool,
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
            name: run_id.into(),
            graph: Arc::clone(run.graph()),
            cast: Cast::new(),
            folder,
            copy,
            copy_owner: copy_owner.map(Into::into),
            base_commit: setting.base_commit.clone().or_else(|| outer?.base_commit.clone()),
            is_in_batch: setting.batch_id.is_some() || outer.is_some_and(|it| it.is_in_batch),
            mode: run.mode(),
            resources: run.resources().to_vec(),
            confinement: outer.map(|it| it.confinement.clone()).unwrap_or_default(),
            workers: run.workers().cloned(),
            courier: OnceCell::new(),
            is_workers: false,
        })
    }

    /// The steps at `nodes`, each with its plan. Each but the last runs the flow of the next.
    fn steps_along(&self, nodes: &[usize]) -> Vec<(&FlowPlan, &PlanNode)> {
        let (mut plan, mut steps) = (self.graph.plan(), Vec::new());
        for &index in nodes {
            let Some(step) = plan.nodes.get(index) else { break };
            steps.push((plan, step));
            plan = plan.subflow(step).unwrap_or(plan);
        }
        steps
    }

    /// What the step that `nodes` lead to, and the steps around it, ask for it and for its checks.
    pub(super) fn asked_confinement(&self, nodes: &[usize]) -> Confinement {
        let mut confinement = self.confinement.clone();
        for (_, PlanNode { node, .. }) in self.steps_along(nodes) {
            confinement =
                confinement.and(&Confinement::new(node.sandbox.as_ref(), node.wrap.as_ref()));
        }
        confinement
    }

    /// What they run in on this machine.
    pub(super) fn confinement(&self, nodes: &[usize]) -> Confinement {
        self.asked_confinement(nodes)
            .implied_if(self.has_agents_code(nodes) && Sandbox::is_available())
    }

    pub(super) fn has_agents_code(&self, nodes: &[usize]) -> bool {
        let steps = self.steps_along(nodes).into_iter();
        let mut pins =
            steps.flat_map(|(_, it)| it.executor_profile.iter().chain(&it.tester_profile));
        pins.any(|pin| pin.profile_hash.is_some())
    }

    /// Whether `unit` can write nowhere but in the folder in which it works.
    pub(super) fn is_confined(&self, unit: Unit) -> bool {
        let (plan, confinement) = (self.graph.plan(), self.confinement(&[unit.node]));
        confinement.has_sandbox()
            && confinement.writable().next().is_none()
            && plan.effects(&plan.nodes[unit.node]).all(|effect| effect != EffectType::Command)
    }

    /// The queue of the workers that do the step that `nodes` lead to, unless it is done here.
    pub(in crate::flows) fn queue(&self, nodes: &[usize]) -> Option<&str> {
        let usual = &self.workers.as_ref()?.queue;
        let steps = self.steps_along(nodes);
        let named = steps.iter().rev().find_map(|(_, step)| step.node.queue.as_ref());
        let (plan, step) = steps.last()?;
        plan.queue(step, named.unwrap_or(usual))
    }

    /// The way to the run's workers.
    pub(super) async fn courier(&self) -> Result<&Courier> {
        let none = || {
            Error::new(Code::NoWorker, &self.run_id, "The run has no workers.", "Cancel it.")
                .with_variant("run-has-no-workers")
        };
        let workers = self.workers.as_ref().ok_or_else(none)?;
        self.courier.get_or_try_init(|| self.workspace.courier(workers)).await
    }

    /// Names `unit` of this run, among processes, gate sessions and folders.
    pub(in crate::flows) fn mark(&self, unit: Unit) -> String {
        format!(
            "{}-{}{}",
            self.name,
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
        self.workspace.task(folder, session, self.confinement(nodes)).await
    }

    pub(super) fn session(&self, unit: Unit, stage: Stage) -> String {
        format!(
            "{}/{}{}",
            self.name,
            self.graph.label(unit),
            if stage == Stage::Merge { "/merge" } else { "" }
        )
    }

    pub(in crate::flows) async fn held_task(&self, unit: Unit, checkpoint: &Value) -> Result<Gate> {
        self.task(unit, Progress::deserialize(checkpoint).map_or(Stage::Work, |it| it.stage)).await
    }
}

impl Workspace {
    /// The gate, at the task `session` in `folder`, whose checks run in `confinement`.
    pub(super) async fn task(
        &self,
        folder: PathBuf,
        session: &str,
        confinement: Confinement,
    ) -> Result<Gate> {
        let session = session.parse().map_err(|reason| {
            Error::new(Code::BadArgument, "step", reason, "Shorten its id.")
                .with_variant("step-id-unusable")
        })?;
        Ok(self.gate().await?.for_flow(confinement).in_folder(folder).session(session))
    }
}
