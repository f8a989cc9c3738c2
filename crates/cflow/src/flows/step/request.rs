//! All that one try of a step is told of its run, on this machine or on a worker.

use cflow_compiler::{NodeKind, Tool};
use cflow_engine::{Payload, Run, Unit};
use serde::{Deserialize, Serialize};

use crate::flows::remarks::{Pass, Remarks};

/// What a [`Job`](super::Job) turns into an [`Outcome`](cflow_engine::Outcome).
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::flows) struct StepRequest {
    pub(in crate::flows) unit: Unit,
    pub(super) attempt: u32,
    pub(super) input: Payload,
    /// The state from which it goes on.
    pub(super) checkpoint: Option<Payload>,
    pub(super) is_approved: bool,
    /// Why a person has just sent its change back.
    pub(super) rejection: Option<String>,
    /// How many turns of its present subflow the run has counted.
    pub(super) turns_counted: usize,
    /// What the unit hands on, if it makes nothing of its own.
    pub(super) passed_on: Option<Payload>,
    /// For the output of an isolated run, the gated steps that have passed.
    pub(super) passed_gates: Vec<Pass>,
}

impl StepRequest {
    /// For the try of `unit` that has just begun in `run`. An item whose list has been read
    /// `has_input` already.
    pub(in crate::flows) fn new(run: &Run, remarks: &Remarks, unit: Unit, has_input: bool) -> Self {
        let plan = run.graph().plan();
        let node = &plan.nodes[unit.node];
        let is_output = node.node.kind == Some(NodeKind::Output);
        let passes_on = is_output
            || (unit.item.is_none()
                && matches!(plan.tool(node), Some(Tool::Approval(_) | Tool::Flow(_))));
        Self {
            unit,
            attempt: run.attempt(unit),
            input: if has_input { Payload::default() } else { run.input(unit.node) },
            checkpoint: run.checkpoint(unit).cloned(),
            is_approved: run.is_approved(unit),
            rejection: run.rejection(unit).map(Into::into),
            turns_counted: remarks.turns_of(unit),
            passed_on: passes_on.then(|| run.passed_on(unit.node)),
            passed_gates: if is_output && run.setting().base_commit.is_some() {
                remarks.passes(run.graph())
            } else {
                Vec::new()
            },
        }
    }
}
