//! A step that runs another flow. Each round is a run with a ledger of its own, which this drives.

use std::sync::Arc;

use cflow_compiler::{Binding, FlowCall, Repeat};
use cflow_core::{Code, Confinement, Finding, Result};
use cflow_engine::{
    EffectState, Fact, Graph, Outcome, Parent, Payload, RunMode, RunStatus, StepError, Unit, Usage,
    Workers,
};
use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::link::stopped;
use super::perform::check_output;
use super::{Job, Link, Site};
use crate::flows::control::Request;
use crate::flows::driver::Rest;
use crate::flows::remarks::{CHILD_BRANCHED, CHILD_PASSED, CHILD_STARTED, ChildRun};
use crate::flows::report::waits_of;
use crate::flows::start::{Prepared, fresh_id};
use crate::flows::{Workspace, blocking};

/// What a parked step keeps of all that its flow waits for.
const MAX_WAITS: usize = 40;

/// What a subflow has from the step that it is.
pub(in crate::flows) struct Outer {
    pub(super) link: Link,
    pub(in crate::flows) parent: Parent,
    /// The outermost run, and the path of the step from there.
    pub(in crate::flows) from_outermost: Parent,
    pub(super) confinement: Confinement,
    /// The isolated run in whose private copy it works.
    pub(in crate::flows) copy_of: Option<String>,
    /// The commit that this copy was made of, or that its own is to be.
    pub(in crate::flows) base_commit: Option<String>,
    pub(super) is_in_batch: bool,
    pub(in crate::flows) mode: RunMode,
    pub(in crate::flows) resources: Vec<Binding>,
    pub(in crate::flows) workers: Option<Workers>,
}

impl Outer {
    /// Counts `turns` of the subflow against the budget of the run above.
    pub(in crate::flows) fn count(&self, turns: &[Usage]) {
        for usage in turns {
            self.link.send(Fact::Used(*usage));
        }
    }
}

/// The step's checkpoint, and so a stored format. It is durable before the round's run is made, so
/// no round is ever run twice.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::flows) struct Round {
    pub(in crate::flows) run_id: String,
    number: u32,
    input: Value,
}

impl Round {
    pub(in crate::flows) async fn of(
        workspace: &Workspace,
        checkpoint: Option<&Payload>,
    ) -> Result<Option<Self>> {
        let stored = workspace.whole(checkpoint.cloned().unwrap_or_default()).await?;
        Ok(Self::deserialize(stored).ok())
    }
}

impl Site {
    /// Cancels the run of `round` of `unit`, unless it has ended, and returns its notes. It is boxed,
    /// since that ends the runs under it.
    pub(in crate::flows) fn end_round<'a>(
        &'a self,
        unit: Unit,
        round: &'a Round,
    ) -> BoxFuture<'a, Result<Vec<Finding>>> {
        let workspace = Workspace { outer: None, ..self.workspace.clone() };
        Box::pin(async move {
            Ok(self.as_own_notices(unit, workspace.end_subflow(&round.run_id).await?))
        })
    }

    /// The `notices` of the subflow of `unit`, as this run is to show them.
    fn as_own_notices(&self, unit: Unit, mut notices: Vec<Finding>) -> Vec<Finding> {
        // That one is about an agent, and would be the same for every item.
        for notice in notices.iter_mut().filter(|it| it.code != Code::NoSandbox) {
            notice.subject = format!("{}/{}", self.graph.label(unit), notice.subject);
        }
        notices
    }
}

impl Job {
    /// Runs the flow `graph` to the end of its last round, or until it waits. `input` is the step's.
    pub(super) async fn run_subflow(
        &self,
        graph: &Arc<Graph>,
        call: &FlowCall,
        input: Value,
    ) -> Result<Outcome, StepError> {
        let mut round =
            match Round::of(&self.site.workspace, self.request.checkpoint.as_ref()).await? {
                Some(round) => round,
                None => self.begin_round(call, 1, self.first_input(call, input).await?).await?,
            };
        let mut turns_counted = self.request.turns_counted;
        loop {
            let driven = self.drive_round(graph, &round, std::mem::take(&mut turns_counted)).await;
            let rest = match driven {
                Ok(Some(rest)) => rest,
                Ok(None) => {
                    return Err(stopped().with_effects(effects_after(graph, round.number - 1)));
                }
                Err(error) => {
                    // The step fails for the first cause, and `runs cancel` can still end the run.
                    for notice in self.site.end_round(self.unit(), &round).await.unwrap_or_default()
                    {
                        self.link.notice(&notice);
                    }
                    let begun = round.number - u32::from(error.code() == Code::BadFlowInput);
                    return Err(StepError::from(error).with_effects(effects_after(graph, begun)));
                }
            };
            match rest.run.status() {
                RunStatus::Running => return Err(stopped()),
                status if status.is_final() => self.take_notes(&rest),
                _ => return Ok(Outcome::Parked(first_waits(waits_of(&rest.run)))),
            }
            let result = self.result_of(&rest).await?;
            if let Some(copy) = self.site.copy.clone().filter(|_| self.node().isolate) {
                blocking(move || copy.fetch_branches()).await?;
            }
            let is_over = match &call.repeat {
                Some(repeat) => repeat.is_over(round.number, &result).map_err(|found| {
                    with_last_round(exhausted(graph, round.number, &found), repeat, &result)
                })?,
                None => true,
            };
            if is_over {
                return Ok(Outcome::Completed(self.output_of(&rest, result)?.into()));
            }
            round = self.begin_round(call, round.number + 1, result).await?;
        }
    }

    async fn first_input(&self, call: &FlowCall, input: Value) -> Result<Value, StepError> {
        let Some(source) = &call.input else {
            return Ok(self.site.workspace.whole(self.subject().await?).await?);
        };
        source.find(&input).cloned().ok_or_else(|| {
            let message = format!("The flow's input is to be `{source}`, which is not there.");
            let next = "Correct the step's `input`.";
            let error = StepError::new(Code::CfInputContractFailed, message, next)
                .with_variant("input-missing")
                .with_field("source", source.to_string());
            error.permanent().with_effects(EffectState::None)
        })
    }

    async fn begin_round(
        &self,
        call: &FlowCall,
        number: u32,
        input: Value,
    ) -> Result<Round, StepError> {
        let round = Round { run_id: fresh_id("run")?, number, input };
        let shown = call.repeat.is_some().then_some(number);
        let child = ChildRun { run_id: round.run_id.clone(), round: shown, branch: None };
        self.link.note(CHILD_STARTED, child);
        self.link.checkpoint(Some(&round)).await?;
        Ok(round)
    }

    /// Makes the run of `round` or takes it over, and drives it. Of its turns, this run has
    /// `turns_counted`. `None` if the step was stopped before there was a run.
    async fn drive_round(
        &self,
        graph: &Arc<Graph>,
        round: &Round,
        turns_counted: usize,
    ) -> Result<Option<Rest>> {
        let (outer, id) = (Arc::new(self.as_outer().await?), &round.run_id);
        let workspace = Workspace {
            outer: Some(Arc::clone(&outer)),
            cancel: self.stop.clone(),
            ..self.site.workspace.clone()
        };
        let Some(row) = workspace.try_find_run(id).await? else {
            if self.stop.is_cancelled() {
                return Ok(None);
            }
            let prepared = Prepared::nested(graph, &outer);
            let driver = workspace.create_run(&prepared, id, round.input.clone()).await?;
            return driver.drive().await.map(Some);
        };
        // Another process has it only for as long as it takes to record a decision.
        let lock = loop {
            if let Some(lock) = workspace.lock_run(id).await? {
                break lock;
            }
        };
        let replayed = workspace.replay(&row).await?;
        // A crash can come between a turn's record there and its record here.
        outer.count(replayed.remarks.turns.get(turns_counted..).unwrap_or_default());
        if !workspace.can_go_on(&replayed).await? {
            return Ok(Some(Rest { id: id.clone(), run: replayed.run, remarks: replayed.remarks }));
        }
        let mut driver = workspace.take_over(replayed, lock, true).await?;
        driver.decide(&Request::wake(None)).await?;
        driver.drive().await.map(Some)
    }

    async fn as_outer(&self) -> Result<Outer> {
        let site = &self.site;
        let parent = Parent::new(site.run_id.clone(), site.graph.label(self.unit()));
        let from_outermost = match &site.workspace.outer {
            Some(outer) => {
                let Parent { run_id, step, .. } = &outer.from_outermost;
                Parent::new(run_id.clone(), format!("{step}/{}", parent.step))
            }
            None => parent.clone(),
        };
        let (copy_of, base_commit) = match (self.node().isolate, site.base_commit.clone()) {
            (false, commit) => (site.copy_owner.clone(), commit),
            (true, Some(commit)) => (None, Some(commit)),
            (true, None) => (None, Some(site.workspace.head().await?)),
        };
        let mut workers = site.workers.clone();
        if let (Some(workers), Some(queue)) = (&mut workers, &self.node().queue) {
            workers.queue.clone_from(queue);
        }
        Ok(Outer {
            link: self.link.clone(),
            parent,
            from_outermost,
            confinement: site.confinement(&[self.unit().node]),
            copy_of,
            base_commit,
            is_in_batch: site.is_in_batch,
            mode: site.mode,
            resources: site.resources.clone(),
            workers,
        })
    }

    /// Notes here what this run must know of one that has ended.
    fn take_notes(&self, Rest { id, run, remarks }: &Rest) {
        let label = self.site.graph.label(self.unit());
        for notice in self.site.as_own_notices(self.unit(), remarks.notices.clone()) {
            self.link.notice(&notice);
        }
        if let Some(made) = &remarks.branch {
            let branch = Some(made.branch.clone());
            self.link.note(CHILD_BRANCHED, ChildRun { run_id: id.clone(), round: None, branch });
        }
        if !self.node().isolate {
            for mut pass in remarks.passes(run.graph()) {
                pass.step = format!("{label}/{}", pass.step);
                pass.nodes.insert(0, self.unit().node);
                self.link.note(CHILD_PASSED, pass);
            }
        }
    }

    /// The result of a run that has ended, or its failure as this step's.
    async fn result_of(&self, Rest { id, run, .. }: &Rest) -> Result<Value, StepError> {
        if let (RunStatus::Completed, Some((_, result))) = (run.status(), run.result()) {
            return Ok(self.site.workspace.whole(result.clone()).await?);
        }
        let (node, mut error) = run.failure();
        if error.code == Code::RunCancelled && !self.stop.is_cancelled() {
            // Only that run was cancelled. This one may have a way round it.
            error.code = Code::StepAbandoned;
        }
        error = match node.map(|it| &run.graph().node(it).id) {
            Some(at) => error
                .passed_up(&format!("In {id}, at `{at}`:"))
                .with_variant("inner-step-failed")
                .with_field("at", at),
            None => error.passed_up(&format!("In {id}:")).with_variant("inner-run-failed"),
        };
        if error.effect_state == EffectState::None {
            error.effect_state = effects_after(run.graph(), 1);
        }
        Err(error.permanent())
    }

    /// An isolated flow gives its branch beside its result.
    fn output_of(&self, rest: &Rest, result: Value) -> Result<Value, StepError> {
        let mut output = result;
        if self.node().isolate {
            let made = rest.remarks.branch.as_ref();
            output = json!({
                "value": output,
                "branch": made.map(|it| &it.branch),
                "subject": made.map(|it| &it.subject),
                "body": made.map(|it| &it.body),
                "runId": rest.id,
            });
        }
        let contracts = self.site.graph.plan().contracts(self.planned());
        check_output(output, contracts.map_or(&json!({}), |[_, output]| output))
    }
}

/// What `rounds` runs of `graph` may have done.
fn effects_after(graph: &Graph, rounds: u32) -> EffectState {
    if rounds > 0 && graph.has_effects() { EffectState::Started } else { EffectState::None }
}

/// An interrupted step decides the status of every run above it, so none is left out.
fn first_waits(waits: Vec<Finding>) -> Vec<Finding> {
    let (mut first, rest): (Vec<_>, _) =
        waits.into_iter().partition(|it| it.code == Code::NeedsReconciliation);
    first.extend(rest);
    first.truncate(MAX_WAITS);
    first
}

fn exhausted(graph: &Graph, rounds: u32, found: &str) -> StepError {
    let message = format!("Round {rounds} was the last, and {found}.");
    let error = StepError::new(Code::RoundsExhausted, message, "Raise `max`, or correct `until`.");
    error.with_field("round", rounds).permanent().with_effects(effects_after(graph, rounds))
}

/// `error`, with what the last round's `result` had in the field that was to end the rounds.
fn with_last_round(error: StepError, repeat: &Repeat, result: &Value) -> StepError {
    let error = error.with_field("until", &repeat.until);
    match repeat.found_in(result) {
        Some(found) => error
            .with_variant("rounds-unmet")
            .with_field("found", format!("{:.200}", found.to_string()))
            .with_field("wanted", repeat.wanted().to_string()),
        None => error.with_variant("rounds-without-field"),
    }
}
