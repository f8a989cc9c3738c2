//! The state of one run.

mod agenda;
mod apply;
mod decide;
mod input;
mod next;
mod routes;
mod view;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use cflow_compiler::Binding;
use cflow_core::{Code, Finding, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::agenda::Agenda;
pub use self::decide::{Decision, Outcome};
use self::routes::{Arrivals, Due, Route};
pub use self::view::{StepState, StepStatus};
use crate::{Choice, Graph, Hold, Parent, Payload, RunMode, Setting, StepError, Unit, Workers};

/// Where a run stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum RunStatus {
    /// It has not begun.
    Queued,
    /// It is under way, or was when its owner died.
    Running,
    /// It waits for a person's answer, and needs no live process.
    Waiting,
    /// A step with effects was interrupted. A person must say what became of it.
    NeedsReconciliation,
    /// It has a result.
    Completed,
    /// It ended without one.
    Failed,
    /// It was cancelled.
    Cancelled,
}

impl RunStatus {
    /// Whether the run has ended for good.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Completed | Self::Failed | Self::Cancelled)
    }

    /// The status as JSON has it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Waiting => "waiting",
            Self::NeedsReconciliation => "needs-reconciliation",
            Self::Completed => "completed",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
        }
    }
}

/// What a run has used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Spent {
    /// The time during which some step ran.
    pub busy_ms: u64,
    /// The steps and items that were started.
    pub dispatches: u32,
    /// The turns that agents took.
    pub turns: u32,
    /// The tokens that agents reported. Null if none did.
    pub tokens: Option<u64>,
    /// The US dollars that agents reported. Null if none did.
    pub cost_usd: Option<f64>,
    /// The turns whose tokens are not known.
    pub turns_without_tokens: u32,
    /// The turns whose cost is not known.
    pub turns_without_cost: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Pending,
    Ready,
    Running,
    Backoff(Timestamp),
    Waiting,
    /// It waits for another run, and not for an answer of its own.
    Parked,
    /// Interrupted, with effects that nobody knows.
    Uncertain,
    /// A node with `each`, while its items run.
    Iterating,
    Completed,
    Failed,
    Blocked,
    Inactive,
    /// It was begun or due, and the run or its list ended first.
    Dropped,
}

/// One unit's progress.
#[derive(Clone, Debug, Default, PartialEq)]
struct Task {
    phase: Phase,
    attempts: u32,
    /// The tries that count against `maxAttempts`; an interrupted one does not.
    failures: u32,
    is_approved: bool,
    /// Why a person has just sent its change back.
    rejection: Option<Box<str>>,
    /// It was parked, and goes on with the same try.
    is_woken: bool,
    checkpoint: Option<Box<Payload>>,
    output: Option<Box<Payload>>,
    error: Option<Box<StepError>>,
    hold: Option<Box<Hold>>,
    started_at: Option<Timestamp>,
    ended_at: Option<Timestamp>,
    /// The time in which it ran, up to when it last began or ceased to.
    busy_ms: u64,
    running_since: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct NodeState {
    task: Task,
    arrivals: Arrivals,
    choice: Option<Box<Choice>>,
    /// The number of the event that settled it.
    settled_by: u64,
    items: Vec<Task>,
    open_items: u32,
    /// The first item that failed.
    failed_item: Option<u32>,
}

/// The state of one run: the fold of its events.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    graph: Arc<Graph>,
    status: RunStatus,
    mode: RunMode,
    setting: Setting,
    parent: Option<Parent>,
    copy_of: Option<String>,
    workers: Option<Workers>,
    input: Payload,
    resources: Vec<Binding>,
    nodes: Vec<NodeState>,
    routes: Vec<Route>,
    agenda: Agenda,
    /// Nodes whose fate is known, and only has to be recorded.
    due: BTreeMap<usize, Due>,
    /// The first output node to complete.
    result: Option<usize>,
    /// Why no more steps start, and whether those that run are to be stopped.
    stop: Option<(StepError, bool)>,
    spent: Spent,
    events: u64,
    last_at: Timestamp,
}

impl Run {
    /// A run of `graph` before its first event.
    pub fn new(graph: Arc<Graph>) -> Self {
        let plan = graph.plan();
        Self {
            status: RunStatus::Queued,
            mode: RunMode::default(),
            setting: Setting::default(),
            parent: None,
            copy_of: None,
            workers: None,
            input: Payload::default(),
            resources: Vec::new(),
            nodes: vec![NodeState::default(); plan.nodes.len()],
            routes: vec![Route::Open; plan.edges.len()],
            agenda: Agenda::default(),
            due: BTreeMap::new(),
            result: None,
            stop: None,
            spent: Spent::default(),
            events: 0,
            last_at: Timestamp::default(),
            graph,
        }
    }

    /// What it runs.
    pub fn graph(&self) -> &Arc<Graph> {
        &self.graph
    }

    /// Where it stands.
    pub fn status(&self) -> RunStatus {
        self.status
    }

    /// Why it was started.
    pub fn mode(&self) -> RunMode {
        self.mode
    }

    /// Where it works, and what it is a part of.
    pub fn setting(&self) -> &Setting {
        &self.setting
    }

    /// The step of another run that it is.
    pub fn parent(&self) -> Option<&Parent> {
        self.parent.as_ref()
    }

    /// The isolated run around it, if it works in the private copy of that.
    pub fn copy_of(&self) -> Option<&str> {
        self.copy_of.as_deref()
    }

    /// Where its steps are sent, if they are.
    pub fn workers(&self) -> Option<&Workers> {
        self.workers.as_ref()
    }

    /// What its resources are.
    pub fn resources(&self) -> &[Binding] {
        &self.resources
    }

    /// What it has used.
    pub fn spent(&self) -> Spent {
        self.spent
    }

    /// The flow's input.
    pub fn flow_input(&self) -> &Payload {
        &self.input
    }

    /// The units that have started and not ended.
    pub fn running(&self) -> impl Iterator<Item = Unit> {
        self.agenda.running.iter().copied()
    }

    /// The units that wait for a person: for an answer, to be reconciled, or for another run that does.
    pub fn paused(&self) -> impl Iterator<Item = Unit> {
        self.agenda.uncertain.iter().chain(&self.agenda.waiting).copied()
    }

    /// What is known of the other run, if `unit` waits for one.
    pub fn parked_for(&self, unit: Unit) -> Option<&[Finding]> {
        let task = self.task(unit);
        task.hold.as_ref().filter(|_| task.phase == Phase::Parked).map(|hold| &hold.findings[..])
    }

    fn is_parked_for_reconciliation(&self, unit: Unit) -> bool {
        self.parked_for(unit).into_iter().flatten().any(|it| it.code == Code::NeedsReconciliation)
    }

    /// The units that were begun, have not ended, and are not running.
    pub fn suspended(&self) -> impl Iterator<Item = Unit> {
        self.paused().chain(self.agenda.to_be_restarted())
    }

    /// Why the steps that run are to be stopped, if they are.
    pub fn abort(&self) -> Option<&StepError> {
        self.stop.as_ref().filter(|(_, abort)| *abort).map(|(error, _)| error)
    }

    /// The number of `unit`'s present try, from 1.
    pub fn attempt(&self, unit: Unit) -> u32 {
        self.task(unit).attempts
    }

    /// Whether a person has just said yes to `unit`.
    pub fn is_approved(&self, unit: Unit) -> bool {
        self.task(unit).is_approved
    }

    /// The reason with which a person has just sent the change of `unit` back.
    pub fn rejection(&self, unit: Unit) -> Option<&str> {
        self.task(unit).rejection.as_deref()
    }

    /// The state from which `unit` can go on without repeating an effect.
    pub fn checkpoint(&self, unit: Unit) -> Option<&Payload> {
        self.task(unit).checkpoint.as_deref()
    }

    /// The output of `unit`, once it has completed.
    pub fn output(&self, unit: Unit) -> Option<&Payload> {
        self.task(unit).output.as_deref()
    }

    fn task(&self, unit: Unit) -> &Task {
        let node = &self.nodes[unit.node];
        unit.item.map_or(&node.task, |item| &node.items[item as usize])
    }

    fn task_mut(&mut self, unit: Unit) -> &mut Task {
        let node = &mut self.nodes[unit.node];
        match unit.item {
            Some(item) => &mut node.items[item as usize],
            None => &mut node.task,
        }
    }

    /// Moves `unit` to `phase`, and keeps the agenda in step.
    fn enter(&mut self, unit: Unit, phase: Phase) {
        let (claim, task) = (self.graph.claim(unit), self.task_mut(unit));
        let (left, was_begun) = (std::mem::replace(&mut task.phase, phase), task.attempts > 0);
        self.agenda.shift(unit, claim, was_begun, [left, phase]);
    }

    /// When its latest event happened.
    pub fn last_at(&self) -> Timestamp {
        self.last_at
    }

    fn is_closed(&self) -> bool {
        self.result.is_some() || self.stop.is_some()
    }

    /// The time during which some step has run, up to `now`.
    fn busy(&self, now: Timestamp) -> Duration {
        let ongoing =
            if self.agenda.running.is_empty() { Duration::ZERO } else { now.since(self.last_at) };
        Duration::from_millis(self.spent.busy_ms) + ongoing
    }
}
