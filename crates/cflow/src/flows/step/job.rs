//! One try of one unit, from its input to its outcome.

use std::sync::{Arc, OnceLock};

use cflow_compiler::{Contract, Each, Node, NodeKind, PlanNode, ProfilePin, Program, Tool};
use cflow_core::Code;
use cflow_engine::{Claim, EffectState, Hold, Outcome, Payload, StepError, Unit};
use cflow_host::Cancel;
use cflow_host::steps::room_for_a_process;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::link::stopped;
use super::perform::check;
use super::{AnyExecutor, Link, Performer, Site, Step, StepRequest, builtin, preview};

/// The items of an `each`, and the input that they share. It is read once for all of them.
#[derive(Clone, Default)]
pub(in crate::flows) struct List(Arc<OnceCell<(Vec<Value>, Value)>>);

impl List {
    pub(in crate::flows) fn is_read(&self) -> bool {
        self.0.initialized()
    }
}

pub(in crate::flows) struct Job {
    pub(super) site: Arc<Site>,
    pub(super) request: StepRequest,
    pub(super) link: Link,
    pub(super) stop: Cancel,
    /// The queue of the workers that do its work, unless that is done here.
    pub(super) queue: Option<String>,
    /// `None` for an item whose input is whole already.
    list: Option<List>,
    suspension: OnceLock<Outcome>,
}

impl Job {
    pub(in crate::flows) fn new(
        site: &Arc<Site>,
        request: StepRequest,
        link: Link,
        list: Option<List>,
        stop: Cancel,
    ) -> Self {
        let queue = site.queue(&[request.unit.node]).map(Into::into);
        Self {
            site: Arc::clone(site),
            request,
            link,
            stop,
            queue,
            list,
            suspension: OnceLock::new(),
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

    pub(in crate::flows) async fn run(&self) -> Outcome {
        self.work()
            .await
            .unwrap_or_else(|error| self.suspension().unwrap_or(Outcome::Failed(error)))
    }

    /// Has the try end with `outcome`, which is no failure. Returns the error that takes it there.
    pub(super) fn suspend(&self, outcome: Outcome) -> StepError {
        self.suspension.get_or_init(|| outcome);
        stopped()
    }

    /// How the try ends in place of an error, so that all which it has made so far stays.
    pub(super) fn suspension(&self) -> Option<Outcome> {
        // A pause leaves a step with its worker, for the next driver to collect.
        let is_left = self.queue.is_some()
            && self.stop.is_cancelled()
            && self.site.workspace.pause.is_cancelled();
        let left = is_left.then_some(Outcome::Interrupted(EffectState::None));
        self.suspension.get().cloned().or(left)
    }

    async fn work(&self) -> Result<Outcome, StepError> {
        if self.stop.is_cancelled() && self.request.checkpoint.is_none() {
            return Err(stopped().with_effects(EffectState::None));
        }
        match (self.node().kind, &self.request.passed_on) {
            (Some(NodeKind::Branch), _) => self.choose().await.map(Outcome::Chose),
            (Some(NodeKind::Join), _) => Ok(Outcome::Completed(self.request.input.clone())),
            (Some(NodeKind::Output), Some(result)) => {
                // A result that cannot be put together is no result.
                self.site.workspace.whole(result.clone()).await?;
                if !self.request.passed_gates.is_empty() {
                    Box::pin(self.recheck(&self.request.passed_gates)).await?;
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
        if (is_agent || matches!(tool, Some(Tool::Command(_)))) && self.queue.is_none() {
            _room = self.stop.run_until_cancelled(room_for_a_process()).await;
            // A step with a checkpoint must go on, to take its edits out of the way.
            if _room.is_none() && self.request.checkpoint.is_none() {
                return Err(stopped().with_effects(EffectState::None));
            }
        }
        let performer = match tool {
            Some(Tool::Approval(_)) if self.request.is_approved => {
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
            Claim::None if self.queue.is_none() => {
                Ok(Outcome::Completed(self.perform(&performer, step).await?.into()))
            }
            _ => Box::pin(self.guarded(&performer, step)).await,
        }
    }

    /// What an approval is about and hands on, and what a subflow is given.
    pub(super) async fn subject(&self) -> Result<Payload, StepError> {
        Ok(match self.unit().item {
            Some(_) => self.input().await?["item"].take().into(),
            None => self.request.passed_on.clone().unwrap_or_default(),
        })
    }

    async fn preview(&self) -> Result<String, StepError> {
        let redactor = &self.site.workspace.shared.redactor;
        if self.unit().item.is_none()
            && let Value::Array(steps) = &mut self.input().await?["upstream"]
            && steps.len() > 1
        {
            for step in steps.iter_mut() {
                redactor.json(step);
            }
            return Ok(preview::of_steps(steps));
        }
        let mut value = self.site.workspace.whole(self.subject().await?).await?;
        redactor.json(&mut value);
        Ok(preview::of_value(&value))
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
        let (Some(index), Some(_)) = (self.unit().item, &self.list) else {
            return Ok(self.site.workspace.whole(self.request.input.clone()).await?);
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
            let mut input = self.site.workspace.whole(self.request.input.clone()).await?;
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
            attempt: self.request.attempt,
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
    )
    .with_variant("build-lacks-step");
    error.permanent().with_effects(EffectState::None)
}
