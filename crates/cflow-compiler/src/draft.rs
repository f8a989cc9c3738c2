//! A flow as it is edited. A draft may be wrong in any way; the compiler says how.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Not;

use cflow_core::{Kind, Sandbox};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{CfDraft, CfRef, Effect, ResourceRequirement, ValueSource};

/// Where the edges start that a run begins with.
pub const ENTRY: &str = "$entry";

/// A flow, with the capabilities that it brings along.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct FlowSource {
    /// The flow.
    pub flow_draft: FlowDraft,
    /// Capabilities that it calls and that need not be published.
    pub cf_drafts: Vec<CfDraft>,
}

impl FlowSource {
    /// `flow_draft` with `cf_drafts`.
    pub fn new(flow_draft: FlowDraft, cf_drafts: Vec<CfDraft>) -> Self {
        Self { flow_draft, cf_drafts }
    }

    /// The capabilities that it calls, and that are neither built in nor among its own.
    pub fn missing_capabilities(&self) -> BTreeSet<&CfRef> {
        let own: BTreeSet<_> = self.cf_drafts.iter().map(CfDraft::reference).collect();
        let called = self.flow_draft.nodes.iter().filter_map(|node| node.cf_ref.as_ref());
        called.filter(|it| !it.is_builtin() && !own.contains(it)).collect()
    }
}

/// A graph of steps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct FlowDraft {
    /// The name by which it is published and run.
    pub flow_id: String,
    /// Counts its saves, from 1.
    pub revision: u32,
    /// Its name for people.
    pub name: String,
    /// What it is for. Agents are told.
    pub objective: String,
    /// Ignored: a flow runs in whichever workspace holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workspace_root: Option<String>,
    /// A JSON Schema for the input of a run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_contract: Option<Value>,
    /// The steps.
    pub nodes: Vec<Node>,
    /// What follows what.
    pub edges: Vec<Edge>,
    /// What it needs from its surroundings.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<ResourceRequirement>,
    /// The bounds of one run.
    pub limits: Limits,
    /// Where each node stands on the canvas, as `[x, y]`. It is no part of a plan.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub layout: BTreeMap<String, [f64; 2]>,
    /// Flows that its steps run and that it brings along, by the names that the steps use. They come
    /// before published ones.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub subflows: BTreeMap<String, FlowSource>,
}

/// The bounds of one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Limits {
    /// How many steps may run at once. Default: 2.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_concurrency: Option<u32>,
    /// How many steps and items may start; retries do not count. Default: 32, and in the short
    /// form enough for the graph.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_node_dispatches: Option<u32>,
    /// How long steps may run, all told. Waiting for a person does not count.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_duration_ms: Option<u64>,
    /// How many tokens its agents may use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u64>,
    /// How many US dollars its agents may spend.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_cost_usd: Option<f64>,
}

/// What a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum NodeKind {
    /// Calls a capability: an agent's task or a built-in tool.
    CfCall,
    /// Chooses one case, and passes its input on.
    Branch,
    /// Brings routes together.
    Join,
    /// Gives the run its result.
    Output,
}

/// One step. Which fields it may have depends on its kind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Node {
    /// Its id.
    pub id: String,
    /// What it is.
    pub kind: Option<NodeKind>,
    /// Its name for people.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Earlier steps whose output it also gets.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uses: Vec<String>,
    /// A call's capability.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cf_ref: Option<CfRef>,
    /// The agent that does a call's task, or decides a branch's prose.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executor: Option<String>,
    /// The model that the agent is to use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Added to a call's input when nothing comes before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_defaults: Option<Value>,
    /// The settings of a built-in tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_input: Option<Value>,
    /// Whether a failed try is repeated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_error: Option<OnError>,
    /// Replaces the capability's input contract.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_contract: Option<Value>,
    /// Replaces the capability's output contract.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_contract: Option<Value>,
    /// Replaces the effects of a command. An empty list says that it is safe to repeat.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effects: Option<Vec<Effect>>,
    /// The time limit of one try.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
    /// Makes the call once for each item of a list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub each: Option<Each>,
    /// Puts the call under the gate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gate: Option<GateSpec>,
    /// Gives the call a private copy of the work tree, whose changes are merged when it succeeds. A
    /// flow gets a copy of `HEAD`, and leaves a branch.
    #[serde(skip_serializing_if = "Not::not")]
    pub isolate: bool,
    /// Confines its processes, and the checks of its gate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<Sandbox>,
    /// In place of `sandbox`, shell text to put before their commands, such as a container's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wrap: Option<String>,
    /// In a run with workers, the queue of those that are to do it. `local` keeps it on the machine
    /// that drives the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub queue: Option<String>,
    /// The expression that names a branch's case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cond: Option<Value>,
    /// A branch's cases.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<String>,
    /// When each case holds, in prose. An agent decides by it if `cond` names no case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub case_conditions: Option<BTreeMap<String, String>>,
    /// The case to take when no other is named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_case: Option<String>,
    /// What it waits for, as a join does. Default: `all`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<JoinMode>,
    /// What a join does when a route into it has failed. Default: `fail`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_upstream_failure: Option<OnUpstreamFailure>,
    /// The name of an output. Default: `result`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_id: Option<String>,
}

/// What a join waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum JoinMode {
    /// Every route that was not skipped.
    All,
    /// The first route to arrive.
    Any,
}

/// What a join does when a route into it has failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum OnUpstreamFailure {
    /// It does not run.
    Fail,
    /// It runs with the routes that arrived.
    ContinueEligible,
}

/// What follows a failed try.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ErrorAction {
    /// The step fails.
    #[default]
    Stop,
    /// It is tried again, if that cannot repeat an effect.
    Retry,
}

/// Whether a failed try is repeated.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct OnError {
    /// What follows a failed try.
    pub action: ErrorAction,
    /// How many tries there may be, the first included. Default: 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_attempts: Option<u32>,
    /// The wait before the second try; each later one is twice as long. Default: 1000.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backoff_ms: Option<u64>,
}

/// Makes a call once for each item of a list. Its output is the list of their outputs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Each {
    /// Where the list stands.
    pub source: ValueSource,
    /// Goes on past a failed item, whose output is then `{error}`.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub keep_going: bool,
}

impl Each {
    /// The longest list.
    pub const MAX_ITEMS: u32 = 10_000;
}

/// The terms under which a step's change is judged.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct GateSpec {
    /// The files, folders and globs that may change. A gate needs at least one.
    pub scope: Vec<String>,
    /// Where a narrower scope stands: `STEP.PATH`, `input.PATH` or `item.PATH`. It must lie within
    /// `scope`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope_from: Option<String>,
    /// The command that runs the tests. Default: the policy's, or a detected one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verify: Option<String>,
    /// What kind of change it is. Default: `change`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    /// How one can tell that the work is done.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub acceptance: Vec<String>,
    /// A second agent, which reads the proved change and may reject it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<Review>,
    /// A second agent, which writes tests from the request and the old code. They judge the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tester: Option<Review>,
    /// A question for a person, who is shown the proved change and may reject it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<String>,
    /// How many tries the agent has, from 1 to 10. Default: 3 for an agent, 1 for a command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempts: Option<u32>,
}

/// A second agent of a gated step: its reviewer, or its tester.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Review {
    /// The agent.
    pub agent: String,
    /// What it is to look for.
    pub does: String,
    /// The model that it is to use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

/// One step follows another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Edge {
    /// Its id.
    pub id: String,
    /// A node's id, or `$entry`.
    pub from: String,
    /// A node's id.
    pub to: String,
    /// When it is taken. Default: when its source completes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub when: Option<When>,
}

impl Edge {
    pub(crate) fn outcome(&self) -> EdgeOutcome {
        self.when.as_ref().map(|when| when.outcome).unwrap_or_default()
    }
}

/// When an edge is taken.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct When {
    /// How its source must end.
    pub outcome: EdgeOutcome,
    /// The case that its branch must choose.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub case_id: Option<String>,
    /// A node with guard edges runs only if one of them is taken, whatever its other edges do.
    #[serde(skip_serializing_if = "Not::not")]
    pub guard: bool,
}

/// How a step ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum EdgeOutcome {
    /// It completes.
    #[default]
    Completed,
    /// It fails.
    Failed,
    /// It is a branch, and chooses `caseId`.
    BranchCase,
}
