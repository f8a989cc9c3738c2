//! The private copies of isolated runs and steps: made, merged, delivered as a branch, removed.

use cflow_core::{Code, Error, Result};
use cflow_engine::{Fact, Run, Unit};
use cflow_gate::change::Change;
use cflow_host::steps::PrivateCopy;
use cflow_host::{Location, WorkTree};
use serde_json::json;

use super::Site;
use super::guarded::Stage;
use super::tree_lock::tree_lock_path;
use crate::flows::blocking;
use crate::flows::report::{BRANCH_MADE, NOTICE};

impl Site {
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

    pub(super) async fn changes_in(&self, copy: &PrivateCopy) -> Result<Vec<Change>> {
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
}
