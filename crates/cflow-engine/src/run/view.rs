//! A run as people see it.

use cflow_compiler::NodeKind;
use cflow_core::{Code, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Phase, Run};
use crate::{Choice, EffectState, Hold, Payload, StepError, Unit};

/// Where a step stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum StepStatus {
    /// It has not started.
    Pending,
    /// It is under way.
    Running,
    /// It will be tried again.
    Retrying,
    /// It waits for a person's answer.
    Waiting,
    /// It was interrupted, and a person must say what became of it.
    NeedsReconciliation,
    /// It has an output.
    Completed,
    /// It failed.
    Failed,
    /// A step that it needs failed.
    Blocked,
    /// No route to it was taken.
    Inactive,
    /// The run ended first.
    Cancelled,
}

/// One step of a run, or one item of a step.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct StepState {
    /// How a decision names it: the node's id, and `[N]` for an item.
    pub id: String,
    /// The node's index in the plan.
    pub node: usize,
    /// The item's index in the list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<u32>,
    /// The node's name.
    pub name: String,
    /// The node's kind.
    pub kind: Option<NodeKind>,
    /// Where it stands.
    pub status: StepStatus,
    /// How many tries it has begun.
    pub attempts: u32,
    /// When the first began, in milliseconds since the Unix epoch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<Timestamp>,
    /// When it ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended_at: Option<Timestamp>,
    /// How long it has run, without its waits for a person, a retry or a new owner. For a step with
    /// `each`, it is the time in which any item ran.
    pub busy_ms: u64,
    /// Why it, or its last try, failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<StepError>,
    /// What it waits for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hold: Option<Hold>,
    /// Whether it waits for another run, and so takes no answer itself.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub parked: bool,
    /// What a branch chose.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choice: Option<Choice>,
}

impl Run {
    /// Every node, each followed by those of its items that have started.
    pub fn steps(&self) -> impl Iterator<Item = StepState> {
        self.nodes.iter().enumerate().flat_map(move |(node, state)| {
            let items = (0..)
                .zip(&state.items)
                .filter(|(_, task)| task.attempts > 0)
                .map(|(item, _)| Some(item));
            std::iter::once(None).chain(items).map(move |item| self.step(Unit { node, item }))
        })
    }

    /// Where `unit` stands.
    pub fn step(&self, unit: Unit) -> StepState {
        let (task, node) = (self.task(unit), self.graph.node(unit.node));
        let was_cancelled = task.error.as_ref().is_some_and(|it| it.code == Code::RunCancelled);
        let status = match task.phase {
            Phase::Pending => StepStatus::Pending,
            Phase::Ready if task.attempts == 0 => StepStatus::Pending,
            Phase::Ready | Phase::Backoff(_) => StepStatus::Retrying,
            Phase::Running | Phase::Iterating => StepStatus::Running,
            Phase::Parked if self.is_parked_for_reconciliation(unit) => {
                StepStatus::NeedsReconciliation
            }
            Phase::Waiting | Phase::Parked => StepStatus::Waiting,
            Phase::Uncertain => StepStatus::NeedsReconciliation,
            Phase::Completed => StepStatus::Completed,
            Phase::Failed if !was_cancelled => StepStatus::Failed,
            Phase::Blocked => StepStatus::Blocked,
            Phase::Inactive => StepStatus::Inactive,
            Phase::Failed | Phase::Dropped => StepStatus::Cancelled,
        };
        StepState {
            id: self.graph.label(unit),
            node: unit.node,
            item: unit.item,
            name: node.name.as_ref().unwrap_or(&node.id).clone(),
            kind: node.kind,
            status,
            attempts: task.attempts,
            started_at: task.started_at,
            ended_at: task.ended_at,
            busy_ms: task.busy_ms,
            error: task.error.as_deref().cloned(),
            hold: task.hold.as_deref().filter(|_| task.phase == Phase::Waiting).cloned(),
            parked: task.phase == Phase::Parked,
            choice: self.nodes[unit.node].choice.as_deref().cloned(),
        }
    }

    /// The name and the value of the first output to complete.
    pub fn result(&self) -> Option<(&str, &Payload)> {
        let node = self.result?;
        Some((
            self.graph.node(node).output_id.as_deref().unwrap_or("result"),
            self.output(node.into())?,
        ))
    }

    /// Why a run that ended has no result, and the node to blame if there is one.
    pub fn failure(&self) -> (Option<usize>, StepError) {
        if let Some((error, _)) = &self.stop {
            return (None, error.clone());
        }
        let outputs =
            (0..self.nodes.len()).filter(|&it| self.graph.node(it).kind == Some(NodeKind::Output));
        let failed = outputs.flat_map(|it| {
            self.nodes[it].arrivals.failures.iter().flat_map(|it| it.iter().copied()).chain([it])
        });
        let failed =
            failed.filter_map(|node| Some((node, self.nodes[node].task.error.as_deref()?)));
        // A failure that had a way round is to blame only if no other is.
        match failed.min_by_key(|(node, _)| {
            (self.graph.links(*node).has_failure_edge, self.nodes[*node].settled_by)
        }) {
            Some((node, error)) => (Some(node), error.clone()),
            None => {
                let (message, next) = (
                    "Every route ended without reaching an output.",
                    "Lead each route to an output.",
                );
                (
                    None,
                    StepError::new(Code::NoTerminalOutput, message, next)
                        .permanent()
                        .with_effects(EffectState::None),
                )
            }
        }
    }
}
