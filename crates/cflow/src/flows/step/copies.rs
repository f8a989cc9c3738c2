//! The private copies of isolated runs and steps: made, merged and removed.

use cflow_core::{Code, Error, Finding, Result};
use cflow_engine::{Run, Unit};
use cflow_gate::session::Closing;
use cflow_host::FileLock;
use cflow_host::steps::{Destination, PrivateCopy, Work};
use cflow_host::{LeftOutFile, Location, WorkTree};

use super::Site;
use super::guarded::Stage;
use super::tree_lock::tree_lock_path;
use crate::flows::{Workspace, blocking};

impl Workspace {
    pub(super) async fn work_in(
        &self,
        copy: &PrivateCopy,
        destination: Destination,
    ) -> Result<Work> {
        let (root, copy) = (copy.location().root, copy.clone());
        let work = blocking(move || copy.work(destination)).await?;
        self.gate().await?.leave_out_test_outputs(root, work).await
    }
}

impl Site {
    /// Makes the run's private copy, if it is to have one.
    pub(in crate::flows) async fn enter(&self, run: &Run) -> Result<()> {
        let Some((copy, base)) = self.copy.clone().zip(run.setting().base_commit.clone()) else {
            return Ok(());
        };
        if run.abort().is_some() {
            Ok(())
        } else if !copy.exists() && run.spent().dispatches > 0 {
            let next = format!(
                "Cancel it with `cflow-cli runs cancel {}`, and start another.",
                self.run_id
            );
            Err(Error::new(
                Code::BadFolder,
                self.folder.display(),
                "The run's private copy is gone, with what its steps did there.",
                next,
            )
            .with_variant("run-copy-gone"))
        } else {
            blocking(move || copy.make(Some(&base))).await
        }
    }

    /// Removes the run's private copy, once what it held has been delivered.
    pub(in crate::flows) async fn leave(&self) {
        if let Some(copy) = self.copy.clone() {
            // What cannot be removed now is no longer marked as whole, and `prune` takes it.
            let _ = std::fs::remove_file(tree_lock_path(&self.workspace, &self.folder));
            let _ = blocking(move || copy.remove()).await;
        }
    }

    /// The private copy in which the gate judges `unit` at `stage`, if it does so in one.
    fn copy_at(&self, unit: Unit, stage: Stage) -> Result<Option<PrivateCopy>> {
        match (self.copy_of(unit)?, stage) {
            (Some(own), Stage::Work) => Ok(Some(own)),
            _ => Ok(self.copy.clone()),
        }
    }

    /// Notes that what is written from now on is the work of `unit`.
    pub(super) async fn begin(&self, unit: Unit, stage: Stage) -> Result<()> {
        let Some(copy) = self.copy_at(unit, stage)? else { return Ok(()) };
        let mark = self.mark(unit);
        blocking(move || copy.begin(&mark)).await
    }

    /// The files that `unit` has written in a private copy, and that will not leave it.
    pub(super) async fn left_out_by(&self, unit: Unit, stage: Stage) -> Result<Vec<LeftOutFile>> {
        let Some(copy) = self.copy_at(unit, stage)? else { return Ok(Vec::new()) };
        let destination =
            if self.copy.is_some() { Destination::Branch } else { Destination::Files };
        let mark = self.mark(unit);
        blocking(move || copy.left_out_by(&mark, destination)).await
    }

    /// Brings the changes of an isolated step into the run's folder.
    pub(super) async fn merge(&self, copy: &PrivateCopy) -> Result<()> {
        let changes = self.workspace.work_in(copy, Destination::Files).await?.changes;
        let (home, here) = (self.workspace.home()?, Location::find(Some(&self.folder))?);
        let copy = copy.clone();
        blocking(move || WorkTree::open(&home, here.root.as_ref())?.merge(&copy.tree()?, &changes))
            .await
    }

    /// Saves what a merge did not take from the copy of `unit`, and says where.
    pub(super) async fn save_unmerged(
        &self,
        copy: &PrivateCopy,
        unit: Unit,
    ) -> Result<Option<Finding>> {
        let left_out = self.workspace.work_in(copy, Destination::Files).await?.left_out;
        let folder = self.aside_folder(&self.mark(unit))?;
        self.save_left_out(copy, left_out, folder, &self.graph.label(unit)).await
    }

    /// Keeps the edits of a step that a person has accepted as done.
    pub(in crate::flows) async fn keep(&self, unit: Unit) -> Result<Option<Finding>> {
        let copy = self.copy_of(unit)?.filter(PrivateCopy::exists);
        let mut notice = None;
        if let Some(copy) = &copy {
            // To wait here would be to wait for steps that need this driver in order to end.
            let lock = FileLock::try_take(&tree_lock_path(&self.workspace, &self.folder), false)?;
            let _lock = lock.ok_or_else(|| {
                let message = "Another step is working in the folder that its edits go into.";
                let next = "Decide again when that step has ended.";
                Error::new(Code::TreeBusy, self.graph.label(unit), message, next)
                    .with_variant("folder-in-use")
            })?;
            self.merge(copy).await?;
            notice = self.save_unmerged(copy, unit).await?;
        }
        if self.graph.node(unit.node).gate.is_some() {
            self.task(unit, Stage::Work).await?.close_step(Closing::MarkedDone).await?;
        }
        blocking(move || copy.map_or(Ok(()), |copy| copy.remove())).await?;
        Ok(notice)
    }
}
