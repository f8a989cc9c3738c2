//! The events of a run. Their JSON form is a stored format.

use cflow_compiler::Binding;
use cflow_core::{Channel, Code, Digest, Finding, Timestamp, Usage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{EffectState, Payload, StepError};

/// What can be started: a node, or one item of a node with `each`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Unit {
    /// The node's index in the plan.
    pub node: usize,
    /// The item's index in the list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item: Option<u32>,
}

impl From<usize> for Unit {
    fn from(node: usize) -> Self {
        Self { node, item: None }
    }
}

/// Why a run was started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RunMode {
    /// To do the work.
    #[default]
    Run,
    /// To try a draft. Its steps are as real as any.
    Test,
}

/// Where a run works, and what it is a part of.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Setting {
    /// The batch that it belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batch_id: Option<String>,
    /// The line of the batch's file that gave its input.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batch_line: Option<u32>,
    /// The commit in whose private copy it works, if it is isolated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_commit: Option<String>,
}

/// The step of another run that a run is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Parent {
    /// That run.
    pub run_id: String,
    /// That step.
    pub step: String,
}

impl Parent {
    /// The step `step` of the run `run_id`.
    pub fn new(run_id: String, step: String) -> Self {
        Self { run_id, step }
    }
}

/// Where the steps of a run are sent, when they are not to run on the machine that drives it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Workers {
    /// The address of the server that has the queues.
    pub server: String,
    /// The part of that server which has them. By default, what the settings say when the run starts.
    pub namespace: Option<String>,
    /// The queue of the steps that name none.
    pub queue: String,
    /// The name of the git remote through which trees and values travel.
    pub remote: String,
    /// How long a worker, the server or the remote may be silent.
    pub patience_ms: u64,
}

impl Workers {
    /// The usual [`queue`](Self::queue).
    pub const QUEUE: &str = "cflow";
    /// The usual [`remote`](Self::remote).
    pub const REMOTE: &str = "origin";

    /// The workers of the usual queue at `server`, with 30 seconds of patience.
    pub fn at(server: impl Into<String>) -> Self {
        let (queue, remote) = (Self::QUEUE.into(), Self::REMOTE.into());
        Self { server: server.into(), namespace: None, queue, remote, patience_ms: 30_000 }
    }
}

/// What a branch chose.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Choice {
    /// The case.
    pub case_id: String,
    /// Why.
    pub reason: String,
}

/// What a step waits for a person to answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Hold {
    /// The question.
    pub question: String,
    /// The start of what an approval would pass on, with secrets masked.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub preview: String,
    /// The gate's findings, if it is the gate that asks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
}

/// One entry of a ledger, without its number, time and hash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// What happened.
    #[serde(flatten)]
    pub fact: Fact,
    /// To what, unless it was to the run as a whole.
    #[serde(flatten)]
    pub unit: Option<Unit>,
}

/// What happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", content = "data", rename_all_fields = "camelCase")]
#[expect(missing_docs, reason = "the variants' fields are named for what they hold")]
pub enum Fact {
    /// The first event. Its value is the flow's input.
    #[serde(rename = "run.started")]
    RunStarted {
        plan_hash: Digest,
        mode: RunMode,
        #[serde(flatten)]
        setting: Setting,
        #[serde(flatten)]
        input: Payload,
    },
    /// The run's resources are these.
    #[serde(rename = "resources.bound")]
    ResourcesBound { resources: Vec<Binding> },
    /// The run is a step of another. It works in the private copy of the run `copy_of`, if that is
    /// given.
    #[serde(rename = "run.nested")]
    RunNested {
        parent: Parent,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        copy_of: Option<String>,
    },
    /// The run's steps go to these workers.
    #[serde(rename = "run.workers")]
    RunWorkers(Workers),
    /// A new owner took over from one that had gone.
    #[serde(rename = "run.resumed")]
    RunResumed,
    /// No more steps start. With `abort`, those that run are stopped too.
    #[serde(rename = "run.stopping")]
    RunStopping {
        error: StepError,
        abort: bool,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        by: Option<Channel>,
    },
    /// Nothing can go on until a person answers.
    #[serde(rename = "run.waiting")]
    RunWaiting { nodes: Vec<usize> },
    /// Nothing goes on until a person says what became of interrupted steps.
    #[serde(rename = "run.needs-reconciliation")]
    RunNeedsReconciliation { nodes: Vec<usize> },
    /// The run has its result.
    #[serde(rename = "run.completed")]
    RunCompleted { output_id: String },
    /// The run ended without a result.
    #[serde(rename = "run.failed")]
    RunFailed { code: Code },
    /// The run was cancelled.
    #[serde(rename = "run.cancelled")]
    RunCancelled,
    /// A try may begin.
    #[serde(rename = "node.started")]
    Started { attempt: u32 },
    /// A try goes on from an answer or a checkpoint, and repeats no effect.
    #[serde(rename = "node.resumed")]
    Resumed,
    /// With a state, the try's effects are done, and what is left is safe to repeat from that
    /// state. Without one, new effects are about to begin.
    #[serde(rename = "node.checkpoint")]
    Checkpoint { state: Option<Payload> },
    /// The list of a node with `each` has this many items.
    #[serde(rename = "node.expanded")]
    Expanded { count: u32 },
    /// It has its output. `by` is there if a person gave it.
    #[serde(rename = "node.completed")]
    Completed {
        #[serde(flatten)]
        output: Payload,
        #[serde(flatten)]
        choice: Option<Choice>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        by: Option<Channel>,
    },
    /// It has failed for good. `by` is there if a person decided so.
    #[serde(rename = "node.failed")]
    Failed {
        error: StepError,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        by: Option<Channel>,
    },
    /// A try failed and changed nothing, so there will be another.
    #[serde(rename = "node.retry")]
    Retry { attempt: u32, error: StepError, not_before: Timestamp },
    /// The wait before a retry is over.
    #[serde(rename = "node.due")]
    Due,
    /// It waits for a person.
    #[serde(rename = "node.waiting")]
    Waiting(Hold),
    /// A person said yes.
    #[serde(rename = "node.approved")]
    Approved {
        by: Channel,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        note: String,
    },
    /// A person said no to an agent's change, and why. The agent has another try if one is left.
    #[serde(rename = "node.rejected")]
    Rejected { by: Channel, reason: String },
    /// It waits for another run, which these findings are about.
    #[serde(rename = "node.parked")]
    Parked { findings: Vec<Finding> },
    /// It is to look at that run again.
    #[serde(rename = "node.woken")]
    Woken,
    /// Its owner died, or its worker was lost, while it ran. `processes` of it were still alive, and have been ended.
    #[serde(rename = "node.interrupted")]
    Interrupted { effect_state: EffectState, processes: usize },
    /// A person decided that an interrupted step is to run again.
    #[serde(rename = "node.resolved")]
    Resolved { by: Channel },
    /// No route to it was taken.
    #[serde(rename = "node.inactive")]
    Inactive,
    /// A step that it needs has failed.
    #[serde(rename = "node.blocked")]
    Blocked,
    /// An agent finished a turn.
    #[serde(rename = "agent.usage")]
    Used(Usage),
    /// A record that is there only to be read, such as a trace.
    #[serde(untagged)]
    Note { r#type: String, data: Value },
}

impl Fact {
    /// This fact about the run as a whole.
    pub fn of_run(self) -> Event {
        Event { fact: self, unit: None }
    }

    /// This fact about `unit`.
    pub fn of(self, unit: impl Into<Unit>) -> Event {
        Event { fact: self, unit: Some(unit.into()) }
    }

    /// Whether it may be folded in. The types `run.*` and `node.*` change a run's state, so one of
    /// them that reads as a note comes from a newer cflow.
    pub fn is_understood(&self) -> bool {
        !matches!(self, Self::Note { r#type, .. } if r#type.starts_with("run.") || r#type.starts_with("node."))
    }

    /// The value that the fact carries, and that later steps get.
    pub fn payload_mut(&mut self) -> Option<&mut Payload> {
        match self {
            Self::RunStarted { input: payload, .. } | Self::Completed { output: payload, .. } => {
                Some(payload)
            }
            Self::Checkpoint { state } => state.as_mut(),
            _ => None,
        }
    }
}
