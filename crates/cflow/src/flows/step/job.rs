//! One try of one unit, from its input to its outcome.

use std::sync::Arc;

use cflow_compiler::{Contract, Each, Node, NodeKind, PlanNode, ProfilePin, Program, Tool};
use cflow_core::Code;
use cflow_engine::{Claim, EffectState, Hold, Outcome, Payload, Run, StepError, Unit};
use cflow_host::Cancel;
use cflow_host::steps::room_for_a_process;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::link::stopped;
use super::perform::check;
use super::{AnyExecutor, Link, Performer, Site, Step, builtin};
use crate::flows::remarks::{Pass, Remarks};

const MAX_PREVIEW_CHARS: usize = 2000;

/// The items of an `each`, and the input that they share. It is read once for all of them.
#[derive(Clone, Default)]
pub(in crate::flows) struct List(Arc<OnceCell<(Vec<Value>, Value)>>);

pub(in crate::flows) struct Job {
    pub(super) site: Arc<Site>,
    pub(super) link: Link,
    pub(super) stop: Cancel,
    pub(super) checkpoint: Option<Payload>,
    attempt: u32,
    pub(super) is_approved: bool,
    /// Why a person has just sent its change back.
    pub(super) rejection: Option<String>,
    /// How many turns of its present subflow the run has counted.
    pub(super) turns_counted: usize,
    list: Option<List>,
    input: Payload,
    /// What the unit hands on, if it makes nothing of its own.
    passed_on: Option<Payload>,
    /// For the output of an isolated run, the gated steps that have passed.
    passed_gates: Vec<Pass>,
}

impl Job {
    pub(in crate::flows) fn new(
        site: &Arc<Site>,
        run: &Run,
        remarks: &Remarks,
        link: Link,
        list: Option<List>,
        stop: Cancel,
    ) -> Self {
        let (unit, plan) = (link.unit, run.graph().plan());
        let node = &plan.nodes[unit.node];
        let is_output = node.node.kind == Some(NodeKind::Output);
        let passes_on = is_output
            || (unit.item.is_none()
                && matches!(plan.tool(node), Some(Tool::Approval(_) | Tool::Flow(_))));
        let has_input = list.as_ref().is_some_and(|list| list.0.initialized());
        Self {
            site: Arc::clone(site),
            attempt: run.attempt(unit),
            is_approved: run.is_approved(unit),
            rejection: run.rejection(unit).map(Into::into),
            turns_counted: remarks.turns_of(unit),
            checkpoint: run.checkpoint(unit).cloned(),
            input: if has_input { Payload::default() } else { run.input(unit.node) },
            passed_on: passes_on.then(|| run.passed_on(unit.node)),
            passed_gates: if is_output && run.setting().base_commit.is_some() {
                remarks.passes(run.graph())
            } else {
                Vec::new()
            },
            link,
            list,
            stop,
        }
    }

    pub(in crate::flows) fn unit(&self) -> Unit {
        self.link.unit
    }

    pub(super) fn planned(&self) -> &PlanNode {
        &self.site.graph.plan().nodes[self.unit().node]
    }

    pub(super) fn node(&self) -> &Node {
        &self.planned().node
    }

    pub(in crate::flows) async fn run(self) -> Outcome {
        self.work().await.unwrap_or_else(Outcome::Failed)
    }

    async fn work(&self) -> Result<Outcome, StepError> {
        if self.stop.is_cancelled() && self.checkpoint.is_none() {
            return Err(stopped().with_effects(EffectState::None));
        }
        match (self.node().kind, &self.passed_on) {
            (Some(NodeKind::Branch), _) => self.choose().await.map(Outcome::Chose),
            (Some(NodeKind::Join), _) => Ok(Outcome::Completed(self.input.clone())),
            (Some(NodeKind::Output), Some(result)) => {
                // A result that cannot be put together is no result.
                self.site.workspace.whole(result.clone()).await?;
                if !self.passed_gates.is_empty() {
                    Box::pin(self.recheck(&self.passed_gates)).await?;
                }
                Ok(Outcome::Completed(result.clone()))
            }
            _ if self.site.graph.is_list(self.unit()) => {
                Ok(Outcome::Listed(self.items().await?.0.len() as u32))
            }
            _ => self.call().await,
        }
    }

    async fn call(&self) -> Result<Outcome, StepError> {
        let plan = self.site.graph.plan();
        let [input_contract, output_contract] =
            plan.contracts(self.planned()).ok_or_else(unplanned)?;
        let tool = plan.tool(self.planned());
        let ignores_input = matches!(tool, Some(Tool::Value(_) | Tool::Approval(_)))
            && *input_contract == Contract::any_object();
        let input = if ignores_input {
            json!({})
        } else {
            self.input().await.map_err(|it| it.with_effects(EffectState::None))?
        };
        check(&input, input_contract, Code::CfInputContractFailed)
            .map_err(|it| it.permanent().with_effects(EffectState::None))?;
        let is_agent =
            self.planned().executor_profile.as_ref().is_some_and(|it| it.profile_hash.is_some());
        let mut _room = None;
        if is_agent || matches!(tool, Some(Tool::Command(_))) {
            _room = self.stop.run_until_cancelled(room_for_a_process()).await;
            // A step with a checkpoint must go on, to take its edits out of the way.
            if _room.is_none() && self.checkpoint.is_none() {
                return Err(stopped().with_effects(EffectState::None));
            }
        }
        let performer = match tool {
            Some(Tool::Approval(_)) if self.is_approved => {
                return self.pass_on(output_contract).await;
            }
            Some(Tool::Approval(input)) => {
                return Ok(Outcome::Held(Hold {
                    question: input.question,
                    preview: self.preview().await?,
                    findings: Vec::new(),
                }));
            }
            Some(Tool::Flow(call)) => {
                let graph = self.site.graph.subflow(self.unit()).ok_or_else(unplanned)?;
                return Box::pin(self.run_subflow(graph, &call, input)).await;
            }
            Some(Tool::Value(value)) => {
                AnyExecutor::new(move |_| std::future::ready(Ok(value.clone()))).performer()
            }
            Some(Tool::Command(input)) => {
                self.need_confinement().await?;
                let workspace = self.site.workspace.clone();
                AnyExecutor::new(builtin::Command { input, workspace }).performer()
            }
            #[cfg(feature = "extract")]
            Some(Tool::Extract(input)) => AnyExecutor::new(super::documents::Documents(
                self.site.workspace.extractor.clone(),
                input,
            ))
            .performer(),
            Some(_) => return Err(unplanned()),
            None => self.own_agent().await?,
        };
        let mut step = self.step(input, output_contract.clone());
        if let Some(Program::Task { task, .. }) = plan.program(self.planned()).map(|it| &it.program)
        {
            step.task.clone_from(task);
        }
        match self.site.graph.claim(self.unit()) {
            Claim::None => Ok(Outcome::Completed(self.perform(&performer, step).await?.into())),
            _ => Box::pin(self.guarded(&performer, step)).await,
        }
    }

    /// What an approval is about and hands on, and what a subflow is given.
    pub(super) async fn subject(&self) -> Result<Payload, StepError> {
        Ok(match self.unit().item {
            Some(_) => self.input().await?["item"].take().into(),
            None => self.passed_on.clone().unwrap_or_default(),
        })
    }

    async fn preview(&self) -> Result<String, StepError> {
        let mut value = self.site.workspace.whole(self.subject().await?).await?;
        self.site.workspace.shared.redactor.json(&mut value);
        if value == json!({}) {
            return Ok(String::new());
        }
        let text = value.as_str().map_or_else(|| format!("{value:#}"), Into::into);
        let cut = if text.chars().nth(MAX_PREVIEW_CHARS).is_some() { "…" } else { "" };
        Ok(format!("{text:.MAX_PREVIEW_CHARS$}{cut}"))
    }

    async fn pass_on(&self, contract: &Value) -> Result<Outcome, StepError> {
        let payload = self.subject().await?;
        if *contract != json!({}) {
            check(
                &self.site.workspace.whole(payload.clone()).await?,
                contract,
                Code::CfOutputContractFailed,
            )?;
        }
        Ok(Outcome::Completed(payload))
    }

    pub(super) async fn input(&self) -> Result<Value, StepError> {
        let Some(index) = self.unit().item else {
            return Ok(self.site.workspace.whole(self.input.clone()).await?);
        };
        let (items, shared) = self.items().await?;
        let mut input = shared.clone();
        (input["item"], input["index"]) = (json!(items.get(index as usize)), index.into());
        Ok(input)
    }

    /// The list is taken out of the input that its items share, or n items would cost n squared.
    async fn items(&self) -> Result<&(Vec<Value>, Value), StepError> {
        let (list, each) =
            self.list.as_ref().zip(self.node().each.as_ref()).ok_or_else(unplanned)?;
        let read = async || {
            let mut input = self.site.workspace.whole(self.input.clone()).await?;
            let found = each
                .source
                .pointer_in(&input)
                .and_then(|pointer| Some(input.pointer_mut(&pointer)?.take()));
            let reason = match found {
                Some(Value::Array(items)) if items.len() <= Each::MAX_ITEMS as usize => {
                    return Ok((items, input));
                }
                Some(Value::Array(items)) => {
                    format!("has {} items, and {} is the most", items.len(), Each::MAX_ITEMS)
                }
                Some(_) => "is not a list".into(),
                None => "is not there".into(),
            };
            let message = format!("The source of `each` {reason}.");
            Err(StepError::new(Code::EachNotAList, message, "Point `each` at a JSON list.")
                .with_variant("each-no-list")
                .with_field("limit", Each::MAX_ITEMS)
                .permanent())
        };
        list.0.get_or_try_init(read).await
    }

    pub(super) fn performer(&self, pin: Option<&ProfilePin>) -> Result<Performer, StepError> {
        pin.and_then(|pin| self.site.cast.get(&pin.id)).cloned().ok_or_else(unplanned)
    }

    /// This try as an executor sees it, with no task yet.
    pub(super) fn step(&self, input: Value, output_contract: Value) -> Step {
        let plan = self.site.graph.plan();
        Step {
            run_id: self.site.run_id.clone(),
            id: self.site.graph.label(self.unit()),
            attempt: self.attempt,
            task: String::new(),
            objective: plan.objective.clone(),
            input: Arc::new(input),
            output_contract,
            effects: plan.effects(self.planned()).collect(),
            folder: self.site.folder.clone(),
            model: self.node().model.clone(),
            feedback: None,
            link: self.link.clone(),
            stop: self.stop.clone(),
            mark: self.site.mark(self.unit()),
            is_alone: false,
            confinement: self.site.confinement(&[self.unit().node]),
        }
    }
}

fn unplanned() -> StepError {
    let error = StepError::new(
        Code::RuntimeUnavailable,
        "This build of cflow cannot do the step.",
        "Use one with all its features.",
    );
    error.permanent().with_effects(EffectState::None)
}
