//! The end of an isolated run: its work becomes a branch, and all else in its copy is saved.

use cflow_core::{Code, Finding, Result};
use cflow_engine::{Claim, EffectState, Fact, Run, StepError};
use cflow_host::steps::{Destination, PrivateCopy};
use serde_json::json;

use super::tree_lock::lock_tree;
use super::{Job, Site};
use crate::flows::blocking;
use crate::flows::report::{BRANCH_MADE, NOTICE};

const MAX_FLOW_NAME_CHARS: usize = 40;

impl Job {
    /// A branch is to pass the tests by which its gated steps passed, whatever later steps did.
    /// `sessions` name those steps' tasks.
    pub(super) async fn recheck(&self, sessions: &[String]) -> Result<(), StepError> {
        let Site { workspace, folder, .. } = &*self.site;
        let _lock = lock_tree(workspace, folder, Claim::Sole, &self.link, &self.stop).await?;
        let refuse = |message: String| {
            let next =
                "Read the edits that were set aside. Put those steps first, or gate them too.";
            let error = StepError::new(Code::GateRefused, message, next);
            Err(error.permanent().with_effects(EffectState::None))
        };
        let mut tasks = Vec::new();
        for session in sessions {
            let task = self.site.task_in(folder.clone(), session).await?;
            if let Some(broken) =
                self.while_running(&task, async |it| it.recheck_step().await).await?
            {
                return refuse(format!(
                    "Later steps broke what the gate passed in `{session}`.\n{broken}"
                ));
            }
            tasks.push(task);
        }
        let Some(copy) = self.site.copy.clone() else { return Ok(()) };
        for moved in blocking(move || copy.untested_submodules()).await? {
            let mut holds = Vec::new();
            for task in &tasks {
                holds.push(task.hold_on(moved.clone()).await?);
            }
            let is_released = holds.iter().any(Option::is_none);
            if let Some(hold) = holds.pop().flatten().filter(|_| !is_released) {
                return refuse(format!("A step outside the gate moved a submodule.\n{hold}"));
            }
        }
        Ok(())
    }
}

impl Site {
    /// Turns the changes of an isolated run into a branch, or without a result sets them aside.
    /// Returns what the ledger is to say of that.
    pub(in crate::flows) async fn deliver(&self, run: &Run, has_result: bool) -> Result<Vec<Fact>> {
        let Some((copy, base)) =
            self.copy.clone().filter(PrivateCopy::exists).zip(run.setting().base_commit.clone())
        else {
            return Ok(Vec::new());
        };
        let notice = |finding: Finding| Fact::Note { r#type: NOTICE.into(), data: json!(finding) };
        if !has_result {
            let notices = self.save_copy(&copy, &self.run_id, &self.run_id).await?;
            return Ok(notices.into_iter().map(notice).collect());
        }
        let work = self.work_in(&copy, Destination::Branch).await?;
        let (names, message) = (self.branch_names(run), self.commit_message(run).await?);
        let committer = copy.clone();
        let branch =
            blocking(move || committer.commit(&work.changes, &base, &names, &message)).await?;
        let mut facts = Vec::new();
        if let Some(branch) = branch {
            facts
                .push(Fact::Note { r#type: BRANCH_MADE.into(), data: json!({ "branch": branch }) });
        }
        let folder = self.aside_folder(&self.run_id)?;
        facts.extend(
            self.save_left_out(&copy, work.left_out, folder, &self.run_id).await?.map(notice),
        );
        Ok(facts)
    }

    /// The usual name, and one for a repository that has a branch called `cflow`.
    fn branch_names(&self, run: &Run) -> [String; 2] {
        let flow = self.graph.plan().flow_id.chars().take(MAX_FLOW_NAME_CHARS);
        let flow: String = flow.map(|c| if c.is_alphanumeric() { c } else { '-' }).collect();
        let line = run.setting().batch_line.map(|line| format!("{line}-")).unwrap_or_default();
        ['/', '-'].map(|joint| format!("cflow{joint}{flow}{joint}{line}{}", self.run_id))
    }

    async fn commit_message(&self, run: &Run) -> Result<String> {
        let mut input = self.workspace.whole(run.flow_input().clone()).await?;
        self.workspace.shared.redactor.json(&mut input);
        let line =
            run.setting().batch_line.map(|line| format!(" on line {line}")).unwrap_or_default();
        Ok(format!(
            "Run {}{line}\n\nInput: {:.2000}\n\nCflow-Run: {}\n",
            self.graph.plan().name,
            input.to_string(),
            self.run_id
        ))
    }
}
