//! The end of an isolated run: its work becomes a branch, and all else in its copy is saved.

use std::cmp::Reverse;

use cflow_core::{Code, Finding, Result};
use cflow_engine::{Claim, EffectState, Fact, Payload, Run, StepError, Unit};
use cflow_gate::change::Change;
use cflow_host::steps::{Destination, PrivateCopy};
use serde_json::{Value, json};

use super::away::Assignment;
use super::message::Work;
use super::tree_lock::lock_tree;
use super::{Job, Site};
use crate::Gate;
use crate::flows::blocking;
use crate::flows::remarks::{BRANCH_MADE, Branch, NOTICE, Pass, Remarks};

const MAX_FLOW_NAME_CHARS: usize = 40;
/// The steps whose outputs are searched for a commit's message.
const MAX_ANSWERS: usize = 10;

impl Job {
    /// A branch is to pass the tests by which its gated steps passed, whatever later steps did.
    pub(super) async fn recheck(&self, passes: &[Pass]) -> Result<(), StepError> {
        let Site { workspace, folder, .. } = &*self.site;
        let _lock = lock_tree(workspace, folder, Claim::Sole, &self.link, &self.stop).await?;
        let refusal = |message: String| {
            let next =
                "Read the edits that were set aside. Put those steps first, or gate them too.";
            let error = StepError::new(Code::GateRefused, message, next);
            error.permanent().with_effects(EffectState::None)
        };
        let (mut tasks, mut let_go) = (Vec::new(), Vec::new());
        for pass in passes {
            let session = pass.shown["sessionId"].as_str().unwrap_or_default();
            let task = self.site.task_in(folder.clone(), session, &pass.nodes).await?;
            let_go.extend(task.tests_let_go().await?);
            tasks.push(task);
        }
        for (task, Pass { step, nodes, .. }) in tasks.iter().zip(passes) {
            if let Some(broken) = self.recheck_task(task, nodes, &let_go).await? {
                let message =
                    format!("Later steps broke what the gate passed in `{step}`.\n{broken}");
                return Err(refusal(message)
                    .with_variant("pass-broken")
                    .with_field("step", step)
                    .with_causes([&broken]));
            }
        }
        let Some(copy) = self.site.copy.clone() else { return Ok(()) };
        for moved in blocking(move || copy.untested_submodules()).await? {
            let mut holds = Vec::new();
            for task in &tasks {
                holds.push(task.hold_on(moved.clone()).await?);
            }
            let is_released = holds.iter().any(Option::is_none);
            if let Some(hold) = holds.pop().flatten().filter(|_| !is_released) {
                let message = format!("A step outside the gate moved a submodule.\n{hold}");
                return Err(refusal(message).with_variant("submodule-moved").with_causes([&hold]));
            }
        }
        Ok(())
    }

    /// What has broken in `task`. Its tests run where those of its step did, which `nodes` lead to.
    async fn recheck_task(
        &self,
        task: &Gate,
        nodes: &[usize],
        let_go: &[String],
    ) -> Result<Option<Finding>, StepError> {
        let Some(queue) = self.site.queue(nodes) else {
            let recheck = async |it: Gate| it.recheck_step(let_go.into(), Default::default()).await;
            return self.while_running(task, recheck).await;
        };
        let folder = &self.site.folder;
        let assignment = Assignment { queue, nodes, folder, task: Some(task), is_only_proof: true };
        let recheck = |options| task.recheck_step(let_go.into(), options);
        self.rule_on_evidence(&assignment, &mut Default::default(), recheck).await
    }
}

impl Site {
    /// Turns the changes of an isolated run into a branch, or without a result sets them aside.
    /// Returns what the ledger is to say of that.
    pub(in crate::flows) async fn deliver(
        &self,
        run: &Run,
        remarks: &Remarks,
        has_result: bool,
    ) -> Result<Vec<Fact>> {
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
        let work = self.workspace.work_in(&copy, Destination::Branch).await?;
        let (subject, body) = self.commit_message(run, remarks, &work.changes).await?;
        let (names, message) = (self.branch_names(run), format!("{subject}\n\n{body}\n"));
        let committer = copy.clone();
        let branch =
            blocking(move || committer.commit(&work.changes, &base, &names, &message)).await?;
        let mut facts = Vec::new();
        if let Some(branch) = branch {
            let data = json!(Branch { branch, subject, body });
            facts.push(Fact::Note { r#type: BRANCH_MADE.into(), data });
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

    async fn commit_message(
        &self,
        run: &Run,
        remarks: &Remarks,
        changes: &[Change],
    ) -> Result<(String, String)> {
        let masked = async |payload: &Payload| -> Result<Value> {
            let mut value = self.workspace.whole(payload.clone()).await?;
            self.workspace.shared.redactor.json(&mut value);
            Ok(value)
        };
        let units = (0..self.graph.plan().nodes.len()).map(Unit::from);
        let mut workers = Vec::from_iter(units.filter(|it| self.graph.claim(*it) != Claim::None));
        workers.sort_by_key(|it| Reverse((self.graph.node(it.node).gate.is_some(), it.node)));
        let mut answers = Vec::new();
        for output in workers.into_iter().filter_map(|unit| run.output(unit)).take(MAX_ANSWERS) {
            answers.push(masked(output).await?);
        }
        let work = Work {
            result: &masked(&run.result().map(|(_, it)| it.clone()).unwrap_or_default()).await?,
            answers: &answers,
            input: &masked(run.flow_input()).await?,
            paths: &Vec::from_iter(changes.iter().map(|change| change.path.to_string())),
            passes: &remarks.passes(&self.graph),
            run_id: &self.run_id,
        };
        Ok(work.message())
    }
}
