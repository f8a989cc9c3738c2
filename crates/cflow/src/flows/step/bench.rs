//! Where a worker does an order: a private copy that holds the driver's files. The step is the same
//! [`Job`] as on the driver's machine. This stands in for its driver, and keeps what it says.

use std::sync::Arc;

use cflow_core::{Code, Confinement, Digest, Error, Finding, Result};
use cflow_engine::{EffectState, Fact, Graph, Outcome, Payload, Run, RunMode, Setting, StepError};
use cflow_host::process::{Sandbox, need_confinement};
use cflow_host::steps::{Destination, Parcel, PrivateCopy};
use cflow_host::{Cancel, Location};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::guarded::Stage;
use super::{Job, Link, Message, Site, StepRequest};
use crate::flows::remarks::NOTICE;
use crate::flows::workers::{Answer, Errand, Order};
use crate::flows::{Workspace, blocking};
use crate::gate::proving::RunOptions;
use crate::{Closing, Gate, Progress};

pub(in crate::flows) struct Bench {
    workspace: Workspace,
    name: String,
    copy: PrivateCopy,
    /// The task of a gated step, and the driver's name for its baseline.
    task: Option<(Gate, Digest)>,
    step: Option<BenchStep>,
}

struct BenchStep {
    site: Arc<Site>,
    /// It only keeps the budget.
    run: Run,
    request: StepRequest,
    testers_files: Vec<(cflow_core::RepoPath, Vec<u8>)>,
}

impl Bench {
    /// Gets ready for `order`, and begins none of its work. `id` tells it from every other here.
    pub(in crate::flows) async fn prepare(
        workspace: &Workspace,
        order: Order,
        id: &str,
    ) -> Result<Self> {
        let name = format!("order-{id}");
        let origin =
            Location { folder: order.folder.clone(), ..Location::find(Some(workspace.root()))? };
        let copy = PrivateCopy::named(&workspace.home()?, &origin, &name);
        let mut bench = Self { workspace: workspace.clone(), name, copy, task: None, step: None };
        match bench.lay_out(order).await {
            Ok(()) => Ok(bench),
            Err(error) => {
                bench.clear().await;
                Err(error)
            }
        }
    }

    async fn lay_out(&mut self, order: Order) -> Result<()> {
        let Order { run_id, commit, files, task, confinement, errand, .. } = order;
        let confinement = confinement.implied_if(order.has_agents_code && Sandbox::is_available());
        if order.relies_on_sandbox && !Sandbox::is_available() {
            let message = "The step counts on a sandbox, and this machine has none.";
            return Err(Error::new(Code::SandboxUnavailable, "worker", message, "")
                .with_variant("worker-has-no-sandbox"));
        }
        if let Some(errand) = errand {
            self.step = Some(self.cast(errand, &run_id, &commit, &confinement).await?);
        }
        let (copy, asked) = (self.copy.clone(), confinement.clone());
        blocking(move || {
            copy.make(Some(&commit))?;
            copy.tree()?.overwrite(&files)?;
            need_confinement(&asked, &copy.location().path(), &Cancel::default())?;
            if files.is_empty() { Ok(()) } else { copy.start_from_here() }
        })
        .await?;
        let Some(task) = task else { return Ok(()) };
        let gate = match &self.step {
            Some(BenchStep { site, request, .. }) => site.task(request.unit, Stage::Work).await?,
            None => {
                self.workspace.task(self.copy.location().path(), &self.name, confinement).await?
            }
        };
        gate.open_step(task.terms).await?;
        self.task = Some((gate, task.baseline));
        if task.changes.is_empty() {
            return Ok(());
        }
        let copy = self.copy.clone();
        blocking(move || {
            copy.tree()?.overwrite(&task.changes).and_then(|()| copy.start_from_here())
        })
        .await
    }

    /// Gives the step of `errand` this machine's agents, and its place in the copy.
    async fn cast(
        &self,
        errand: Errand,
        run_id: &str,
        commit: &str,
        confinement: &Confinement,
    ) -> Result<BenchStep> {
        let Errand { plan, request, is_for_branch, testers_files } = errand;
        let broken =
            |why: &str| Error::new(Code::BadArgument, "order", format!("It is broken: {why}."), "");
        let step = plan.nodes.get(request.unit.node).ok_or_else(|| broken("it names no step"))?;
        let cast = self.workspace.own_cast(step).await?;
        let (mode, setting, input) = (RunMode::Run, Setting::default(), Payload::default());
        let start = Fact::RunStarted { plan_hash: plan.plan_hash, mode, setting, input };
        let mut run = Run::new(Arc::new(Graph::new(plan)?));
        run.apply(&start.of_run(), cflow_host::now()).map_err(broken)?;
        let site = Site {
            name: self.name.clone(),
            cast,
            folder: self.copy.location().path(),
            copy: Some(self.copy.clone()),
            base_commit: is_for_branch.then(|| commit.into()),
            confinement: confinement.clone(),
            is_workers: true,
            ..Site::of(&self.workspace, run_id, &run)?
        };
        Ok(BenchStep { site: Arc::new(site), run, request, testers_files })
    }

    /// Does the order, as the worker called `worker`.
    pub(in crate::flows) async fn work(&self, worker: &str, stop: Cancel) -> Answer {
        let mut answer = Answer {
            worker: worker.into(),
            outcome: Outcome::Completed(Payload::default()),
            checkpoint: Value::Null,
            facts: Vec::new(),
            changes: Parcel::default(),
            evidence: None,
            testers_files: Vec::new(),
        };
        let worked = match &self.step {
            Some(step) => step.run(stop, &mut answer).await,
            None => self.prove(stop, &mut answer).await,
        };
        let mut notices = Vec::new();
        let packed = self.pack(&mut answer, &mut notices).await;
        if packed.is_err() {
            notices.extend(self.save().await);
        }
        if let Err(error) = worked.and(packed.map_err(StepError::from)) {
            answer.outcome = Outcome::Failed(error.with_effects(EffectState::Committed));
        }
        for mut notice in notices {
            notice.next = format!("On the worker `{worker}`: {}", notice.next);
            answer.facts.push(Fact::Note { r#type: NOTICE.into(), data: json!(notice) });
        }
        answer
    }

    async fn prove(&self, stop: Cancel, answer: &mut Answer) -> Result<(), StepError> {
        let Some((task, _)) = &self.task else { return Ok(()) };
        let (sender, mut runs) = mpsc::unbounded_channel();
        let task = task.with_cancel(stop).with_progress(move |progress| {
            if let Progress::Finished(run) = progress {
                let _ = sender.send(Fact::Note { r#type: "gate.run".into(), data: json!(run) });
            }
        });
        task.prove_step(RunOptions::default()).await?;
        answer.facts.extend(std::iter::from_fn(|| runs.try_recv().ok()));
        Ok(())
    }

    async fn pack(&self, answer: &mut Answer, notices: &mut Vec<Finding>) -> Result<()> {
        if let Some((task, baseline)) = &self.task {
            answer.evidence = task.pack_evidence(*baseline).await?;
        }
        let work = self.workspace.work_in(&self.copy, Destination::Branch).await?;
        if let Some(BenchStep { site, request, .. }) = &self.step {
            let (folder, label) = (site.aside_folder(&self.name)?, site.graph.label(request.unit));
            let copy = self.copy.clone();
            blocking(move || copy.take_commits_off_head()).await?;
            notices.extend(site.save_left_out(&self.copy, work.left_out, folder, &label).await?);
        }
        let copy = self.copy.clone();
        answer.changes = blocking(move || copy.tree()?.pack(work.changes)).await?;
        Ok(())
    }

    /// Keeps on this machine the edits of a step that will not reach its driver, and says where.
    pub(in crate::flows) async fn save(&self) -> Vec<Finding> {
        let Some(BenchStep { site, request, .. }) = &self.step else { return Vec::new() };
        let saved = site.save_copy(&self.copy, &self.name, &site.graph.label(request.unit)).await;
        saved.unwrap_or_else(|error| vec![error.worst().clone()])
    }

    /// Removes the copy. What cannot be removed now is left for `prune`.
    pub(in crate::flows) async fn clear(self) {
        if let Some((task, _)) = &self.task {
            let _ = task.close_step(Closing::ByFlow).await;
        }
        if let Some(BenchStep { site, .. }) = &self.step {
            let _ = std::fs::remove_dir(self.workspace.printed_folder(&site.run_id));
            site.leave().await;
        } else {
            let _ = blocking(move || self.copy.remove()).await;
        }
    }
}

impl BenchStep {
    async fn run(&self, stop: Cancel, answer: &mut Answer) -> Result<(), StepError> {
        let (sender, mut messages) = mpsc::unbounded_channel();
        let link = Link::new(self.request.unit, sender, &self.site.workspace);
        let job = Job::new(&self.site, self.request.clone(), link, None, stop);
        job.keep_testers_files(&self.testers_files)?;
        let (mut run, mut working) = (self.run.clone(), std::pin::pin!(job.run()));
        answer.outcome = loop {
            tokio::select! {
                biased;
                Some(message) = messages.recv() => hear(message, &mut run, answer),
                outcome = &mut working => break outcome,
            }
        };
        while let Ok(message) = messages.try_recv() {
            hear(message, &mut run, answer);
        }
        answer.testers_files = job.testers_files()?;
        Ok(())
    }
}

fn hear(message: Message, run: &mut Run, answer: &mut Answer) {
    match message {
        Message::Allowance(asker) => _ = asker.send(run.allowance()),
        Message::Record(events, waiter) => {
            for event in events {
                match event.fact {
                    Fact::Checkpoint { state: Some(state) } => answer.checkpoint = state.value,
                    Fact::Used(usage) => {
                        let _ = run.apply(&Fact::Used(usage).of_run(), cflow_host::now());
                        answer.facts.push(event.fact);
                    }
                    fact => answer.facts.push(fact),
                }
            }
            waiter.into_iter().for_each(|waiter| _ = waiter.send(()));
        }
    }
}
