//! A step's work on a worker: its order is packed here, and its answer is taken in.

use std::path::Path;

use cflow_core::{Code, Finding, Result};
use cflow_engine::{Claim, EffectState, Fact, Outcome, Payload, StepError, Unit};
use cflow_host::steps::Parcel;
use cflow_host::{Cancel, Location, WorkTree};
use serde::Deserialize;
use serde_json::{Value, json};

use super::aside::aside_notice;
use super::guarded::Progress;
use super::{Job, Site, StepRequest};
use crate::Gate;
use crate::flows::blocking;
use crate::flows::remarks::{GATE_PASSED, STEP_RETURNED};
use crate::flows::workers::{Answer, Errand, Order};
use crate::gate::proving::{Brought, RunOptions, Runs};
use crate::gate::steps::{Proved, save_aside};

/// How often a change is proved again, when the work tree is no longer what the worker had.
const MAX_PROOFS: u32 = 3;

/// What an order is made of.
pub(super) struct Assignment<'a> {
    pub(super) queue: &'a str,
    /// The step that it is for, through the flows that steps run.
    pub(super) nodes: &'a [usize],
    pub(super) folder: &'a Path,
    pub(super) task: Option<&'a Gate>,
    /// The change in `task` is to be proved, and nothing else is to be done.
    pub(super) is_only_proof: bool,
}

impl Job {
    /// Has a worker of `queue` take the step on from `progress`, through all the tries that it
    /// needs. Its edits are then in `folder`, and the rest is in `progress`.
    pub(super) async fn work_away(
        &self,
        queue: &str,
        folder: &Path,
        task: Option<&Gate>,
        progress: &mut Progress,
    ) -> Result<Outcome, StepError> {
        let nodes = &[self.unit().node];
        let assignment = Assignment { queue, nodes, folder, task, is_only_proof: false };
        progress.evidence = None;
        let mut answer = self.send(&assignment, progress).await?;
        self.keep_testers_files(&answer.testers_files)?;
        let theirs = Progress::deserialize(&answer.checkpoint).unwrap_or_default();
        (progress.tries, progress.output) = (theirs.tries.max(progress.tries), theirs.output);
        (progress.reviewed, progress.review) = (theirs.reviewed, theirs.review);
        (progress.feedback, progress.held_paths) = (None, Vec::new());
        match &mut answer.outcome {
            Outcome::Failed(error) => {
                error.next += &format!(
                    " It ran on the worker `{}`, with the tools, variables and ignored files of that machine.",
                    answer.worker
                );
                progress.failure = Some(error.clone());
            }
            Outcome::Completed(output) => {
                (progress.tries, progress.output) = (theirs.tries.max(1), output.value.take());
            }
            _ => {}
        }
        let outcome = self.take_in(&assignment, answer, progress).await?;
        let Some(failure) = progress.failure.clone() else { return Ok(outcome) };
        if let Some(task) = task.filter(|_| failure.code == Code::GateRefused) {
            // The step has failed either way. This puts the reason in this machine's record.
            let _ = task.prove_step(options(progress)).await;
        }
        Err(failure)
    }

    /// Rules on the change of `task`, which is in `folder`, by runs that a worker of `queue` made.
    pub(super) async fn prove_away(
        &self,
        queue: &str,
        folder: &Path,
        task: &Gate,
        progress: &mut Progress,
    ) -> Result<Proved, StepError> {
        let nodes = &[self.unit().node];
        let assignment = Assignment { queue, nodes, folder, task: Some(task), is_only_proof: true };
        let proved = self.rule_on_evidence(&assignment, progress, |it| task.prove_step(it)).await?;
        // A reviewer there has approved the snapshot by the name that it has there.
        let named_there = progress.evidence.as_ref().map(|it| &it["evidence"]["snapshot"]);
        if progress.reviewed.is_some() && named_there == Some(&json!(progress.reviewed)) {
            progress.reviewed = Some(proved.snapshot);
        }
        Ok(proved)
    }

    /// Has `rule` judge by the evidence in `progress`. If that is about other files than `task` now
    /// has, a worker proves those first.
    pub(super) async fn rule_on_evidence<T, Ruling: Future<Output = Result<T>>>(
        &self,
        assignment: &Assignment<'_>,
        progress: &mut Progress,
        rule: impl Fn(RunOptions) -> Ruling,
    ) -> Result<T, StepError> {
        for _ in 0..MAX_PROOFS {
            match rule(options(progress)).await {
                Err(error) if error.code() == Code::StaleEvidence => {}
                ruled => return Ok(ruled?),
            }
            let answer = self.send(assignment, progress).await?;
            if let Outcome::Failed(error) = self.take_in(assignment, answer, progress).await? {
                return Err(error);
            }
        }
        Ok(rule(options(progress)).await?)
    }

    pub(super) async fn pack(
        &self,
        assignment: &Assignment<'_>,
        progress: &Progress,
    ) -> Result<Order, StepError> {
        let Site { workspace, base_commit, .. } = &*self.site;
        let errand = match assignment.is_only_proof {
            true => None,
            false => Some(self.errand(progress).await?),
        };
        let commit = match base_commit {
            Some(commit) => commit.clone(),
            None => workspace.head().await?,
        };
        let here = Location::find(Some(assignment.folder))?;
        let (files, task) = match assignment.task {
            Some(task) => {
                task.pack_task(commit.clone()).await.map(|(it, task)| (it, Some(task)))?
            }
            None => {
                let commit = commit.clone();
                let pack = move |tree: &WorkTree| {
                    tree.pack_since(&commit, tree.take_baseline(&[])?.0.snapshot)
                };
                (self.site.in_tree(assignment.folder, pack).await?, None)
            }
        };
        Ok(Order {
            run_id: self.site.run_id.clone(),
            commit,
            files,
            folder: here.folder,
            task,
            confinement: self.site.asked_confinement(assignment.nodes),
            has_agents_code: self.site.has_agents_code(assignment.nodes),
            relies_on_sandbox: errand.is_some()
                && self.has_effects()
                && self.site.is_confined(self.unit()),
            errand,
        })
    }

    /// Whether a try that may have begun can be made again with no harm.
    pub(super) fn can_be_repeated(&self, assignment: &Assignment) -> bool {
        assignment.is_only_proof || !self.has_effects() || self.site.is_confined(self.unit())
    }

    fn has_effects(&self) -> bool {
        self.site.graph.claim(self.unit()) != Claim::None
    }

    async fn errand(&self, progress: &Progress) -> Result<Errand, StepError> {
        let mut plan = self.site.graph.plan().clone();
        plan.subflows.clear();
        // A worker's copy is private already, and its change is merged here.
        plan.nodes[self.unit().node].node.isolate = false;
        let step = self.planned();
        if step
            .executor_profile
            .iter()
            .chain(&step.reviewer_profile)
            .chain(&step.tester_profile)
            .count()
            > 0
        {
            let left = self.link.allowance().await?;
            (plan.limits.max_tokens, plan.limits.max_cost_usd) = (left.tokens, left.cost_usd);
        }
        let so_far = Progress {
            tries: progress.tries,
            feedback: progress.feedback.clone(),
            ..Progress::default()
        };
        let request = StepRequest {
            input: self.input().await?.into(),
            checkpoint: (progress.tries > 0).then(|| Payload::from(json!(so_far))),
            is_approved: false,
            rejection: None,
            ..self.request.clone()
        };
        let (is_for_branch, testers_files) =
            (self.site.base_commit.is_some(), self.testers_files()?);
        Ok(Errand { plan, request, is_for_branch, testers_files })
    }

    /// Makes the worker's edits here, which can be done twice, and then records all else at once.
    async fn take_in(
        &self,
        assignment: &Assignment<'_>,
        answer: Answer,
        progress: &mut Progress,
    ) -> Result<Outcome, StepError> {
        let Answer { worker, mut outcome, mut facts, changes, evidence, .. } = answer;
        facts.retain(is_for_the_ledger);
        facts.push(Fact::Note { r#type: STEP_RETURNED.into(), data: json!({ "worker": worker }) });
        if !changes.is_empty() {
            let theirs = changes.clone();
            let merge = move |tree: &WorkTree| tree.merge(tree, tree.unpack(&theirs)?);
            if let Err(error) = self.site.in_tree(assignment.folder, merge).await {
                let notice = self.site.save_parcel(self.unit(), changes).await?;
                notice.iter().for_each(|notice| self.link.notice(notice));
                let error = StepError::from(error).with_effects(EffectState::Committed);
                (progress.failure, outcome) = (Some(error.clone()), Outcome::Failed(error));
            }
        }
        progress.evidence = evidence.map(|it| json!(it));
        let sent = progress.sent.take();
        self.link.checkpoint_after(facts, Some(&progress)).await?;
        if let Some(sent) = sent {
            self.stop.run_until_cancelled(self.site.courier().await?.forget(&sent)).await;
        }
        Ok(outcome)
    }
}

impl Site {
    /// Has `work` read or write the work tree of `folder`, while no other step's answer is put there.
    async fn in_tree<T: Send + 'static>(
        &self,
        folder: &Path,
        work: impl FnOnce(&WorkTree) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (home, root) = (self.workspace.home()?, Location::find(Some(folder))?.root);
        blocking(move || {
            let tree = WorkTree::open(&home, root.as_ref())?;
            let _lock = tree.lock(&Cancel::default(), || {})?;
            work(&tree)
        })
        .await
    }

    /// Sets aside the `changes` that a worker has made for `unit`, and says where they are.
    pub(super) async fn save_parcel(&self, unit: Unit, changes: Parcel) -> Result<Option<Finding>> {
        if changes.is_empty() {
            return Ok(None);
        }
        let (folder, label) = (self.aside_folder(&self.mark(unit))?, self.graph.label(unit));
        let save = move |tree: &WorkTree| {
            let changes = tree.unpack(&changes)?;
            let folder = save_aside(tree, changes, folder)?;
            Ok(Some(aside_notice(&label, changes.len(), &folder)))
        };
        self.in_tree(self.workspace.root(), save).await
    }
}

/// Only this machine's gate passes a step, and only its driver changes the state of the run.
pub(super) fn is_for_the_ledger(fact: &Fact) -> bool {
    match fact {
        Fact::Note { r#type, .. } => fact.is_understood() && r#type != GATE_PASSED,
        fact => matches!(fact, Fact::Used(_)),
    }
}

fn options(progress: &Progress) -> RunOptions {
    let read = |stored: &Value| Box::<Brought>::deserialize(stored).ok();
    RunOptions {
        runs: Runs::Brought(progress.evidence.as_ref().and_then(read)),
        ..Default::default()
    }
}
