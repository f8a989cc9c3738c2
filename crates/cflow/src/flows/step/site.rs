//! Where a run's steps work, and which task of the gate is whose.

use std::path::PathBuf;
use std::sync::Arc;

use cflow_core::{Code, Error, Result};
use cflow_engine::{Graph, Run, Unit};
use cflow_host::Location;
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
    /// The private copy of an isolated run.
    pub(in crate::flows) copy: Option<PrivateCopy>,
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
        self.task_in(folder, &self.session(unit, stage)).await
    }

    pub(super) async fn task_in(&self, folder: PathBuf, session: &str) -> Result<Gate> {
        let session = session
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
}
