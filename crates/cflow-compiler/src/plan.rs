//! A compiled flow, and the two hashes that name it.

use std::collections::BTreeMap;

use cflow_core::{Digest, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{CfVersion, Edge, Effect, EffectType, Node, Program, ResourceRequirement, Tool, When};

pub(crate) const PLAN_VERSION: &str = "0.7";

/// A flow that is ready to run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FlowPlan {
    /// The plan format: `0.7`.
    pub version: String,
    /// The flow's id.
    pub flow_id: String,
    /// Its published version, or `0.0.0` for a check or a test.
    pub flow_version: String,
    /// Its name for people.
    pub name: String,
    /// The workspace that it was pinned in.
    pub workspace_id: String,
    /// What it is for.
    pub objective: String,
    /// A JSON Schema for the input of a run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input_contract: Option<Value>,
    /// The nodes that a run begins with.
    pub entries: Vec<usize>,
    /// The steps, in the draft's order.
    pub nodes: Vec<PlanNode>,
    /// The edges, in the draft's order.
    pub edges: Vec<PlanEdge>,
    /// What it needs from its surroundings.
    pub resources: Vec<ResourceRequirement>,
    /// The bounds of one run.
    pub limits: PlanLimits,
    /// Every program that it calls, by its hash.
    pub programs: BTreeMap<Digest, PinnedProgram>,
    /// The plan of every flow that its steps run, by the name that they use.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub subflows: BTreeMap<String, FlowPlan>,
    /// Covers graph, programs, contracts, effects and limits. The same on every machine.
    pub content_hash: Digest,
    /// Covers every other field.
    pub plan_hash: Digest,
}

/// The bounds of one run, with the defaults filled in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PlanLimits {
    /// How many steps may run at once.
    pub max_concurrency: u32,
    /// How many steps and items may start.
    pub max_node_dispatches: u32,
    /// How long steps may run, all told.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_duration_ms: Option<u64>,
    /// How many tokens its agents may use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u64>,
    /// How many US dollars its agents may spend.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_cost_usd: Option<f64>,
}

/// A node of a plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PlanNode {
    /// Its place among the nodes.
    pub index: usize,
    /// The program that it calls.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program_hash: Option<Digest>,
    /// The agent that was pinned for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub executor_profile: Option<ProfilePin>,
    /// The agent that was pinned for its review.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reviewer_profile: Option<ProfilePin>,
    /// The agent that was pinned as its tester.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tester_profile: Option<ProfilePin>,
    /// What the draft said.
    #[serde(flatten)]
    pub node: Node,
}

/// Names exactly one version of an agent's profile.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProfilePin {
    /// The agent.
    pub id: String,
    /// The version of its profile.
    pub profile_version: u32,
    /// The digest of that profile. An executor that is code in this process has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile_hash: Option<Digest>,
}

/// An edge of a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PlanEdge {
    /// Its id.
    pub id: String,
    /// Where it starts.
    pub from: Tail,
    /// The index of the node where it ends.
    pub to: usize,
    /// When it is taken, unless that is simply when its source completes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<When>,
}

impl PlanEdge {
    pub(crate) fn new(edge: &Edge, from: Option<usize>, to: usize) -> Self {
        let when = edge.when.clone().filter(|when| *when != When::default());
        Self { id: edge.id.clone(), from: from.map_or(Tail::Entry, Tail::Node), to, when }
    }
}

/// Where an edge starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Tail {
    /// At the start of the run.
    #[serde(rename = "$entry")]
    Entry,
    /// At the node with this index.
    #[serde(untagged)]
    Node(usize),
}

impl Tail {
    /// The node's index, unless this is the entry.
    pub fn node(self) -> Option<usize> {
        match self {
            Self::Entry => None,
            Self::Node(index) => Some(index),
        }
    }
}

/// All that a `programHash` covers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PinnedProgram {
    /// The contract of the input.
    pub input_contract: Value,
    /// The contract of the output.
    pub output_contract: Value,
    /// The declared effects.
    pub effects: Vec<Effect>,
    /// What it does.
    pub program: Program,
}

impl From<&CfVersion> for PinnedProgram {
    fn from(version: &CfVersion) -> Self {
        let [input_contract, output_contract] = version.draft.contracts();
        let (effects, program) = (version.draft.effects.clone(), version.program.clone());
        Self { input_contract, output_contract, effects, program }
    }
}

/// What the hashes cover. `contentHash` leaves out `identity`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Covered<'a> {
    version: &'a str,
    objective: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    input_contract: &'a Option<Value>,
    entries: &'a [usize],
    nodes: &'a [PlanNode],
    edges: &'a [PlanEdge],
    resources: &'a [ResourceRequirement],
    limits: &'a PlanLimits,
    programs: &'a BTreeMap<Digest, PinnedProgram>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    subflows: BTreeMap<&'a str, CoveredSubflow<'a>>,
    #[serde(flatten)]
    identity: Option<Identity<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum CoveredSubflow<'a> {
    Whole(&'a FlowPlan),
    Content(Digest),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Identity<'a> {
    flow_id: &'a str,
    flow_version: &'a str,
    name: &'a str,
    workspace_id: &'a str,
    content_hash: Digest,
}

impl FlowPlan {
    /// The `flowVersion` of a plan that is not published.
    pub const UNPUBLISHED: &str = "0.0.0";

    /// Gives the plan its place in a workspace, after its agents have been pinned.
    pub fn seal(&mut self, workspace_id: &str, flow_version: &str) {
        (self.workspace_id, self.flow_version) = (workspace_id.into(), flow_version.into());
        self.plan_hash = self.hash(true);
    }

    /// Pins the flows that its steps run. That comes before its own agents are pinned.
    #[doc(hidden)]
    pub fn link(&mut self, subflows: BTreeMap<String, FlowPlan>) {
        if !subflows.is_empty() {
            self.subflows = subflows;
            self.content_hash = self.hash(false);
        }
    }

    /// The plan that `node` runs, if it runs a flow.
    pub fn subflow(&self, node: &PlanNode) -> Option<&FlowPlan> {
        if self.subflows.is_empty() {
            return None;
        }
        let Tool::Flow(call) = self.tool(node)? else { return None };
        self.subflows.get(&call.flow)
    }

    /// This plan and all that lie in it, each with its depth from 1.
    pub fn with_subflows(&self) -> Vec<(usize, &FlowPlan)> {
        let mut all = vec![(1, self)];
        for subflow in self.subflows.values() {
            all.extend(subflow.with_subflows().into_iter().map(|(depth, it)| (depth + 1, it)));
        }
        all
    }

    /// The same for two plans exactly when they do the same with the same agents.
    pub fn behaviour(&self) -> Digest {
        let pins = self.nodes.iter().map(|it| (&it.executor_profile, &it.reviewer_profile));
        // Testers come last, so that a plan without any keeps the digest that is stored for it.
        let testers = self.nodes.iter().filter(|it| it.tester_profile.is_some());
        let pins = pins.chain(testers.map(|it| (&it.tester_profile, &None)));
        let own = Digest::of_json(&(self.content_hash, pins.collect::<Vec<_>>()));
        self.subflows.values().fold(own, |so_far, it| Digest::of_json(&(so_far, it.behaviour())))
    }

    /// Reads a stored plan, and refuses it unless it and its programs are what their hashes say. A
    /// plan in an older format is upgraded, and keeps its hashes.
    pub fn load(json: &[u8], expected: Digest) -> Result<Self> {
        crate::stored::load(json, expected, crate::stored::FORMATS)
    }

    pub(crate) fn hash(&self, with_identity: bool) -> Digest {
        let mut subflows = BTreeMap::new();
        for (name, plan) in &self.subflows {
            let covered = match with_identity {
                true => CoveredSubflow::Whole(plan),
                false => CoveredSubflow::Content(plan.content_hash),
            };
            subflows.insert(name.as_str(), covered);
        }
        Digest::of_canonical(&Covered {
            subflows,
            version: &self.version,
            objective: &self.objective,
            input_contract: &self.input_contract,
            entries: &self.entries,
            nodes: &self.nodes,
            edges: &self.edges,
            resources: &self.resources,
            limits: &self.limits,
            programs: &self.programs,
            identity: with_identity.then_some(Identity {
                flow_id: &self.flow_id,
                flow_version: &self.flow_version,
                name: &self.name,
                workspace_id: &self.workspace_id,
                content_hash: self.content_hash,
            }),
        })
    }

    /// The program that `node` calls.
    pub fn program(&self, node: &PlanNode) -> Option<&PinnedProgram> {
        self.programs.get(&node.program_hash?)
    }

    /// The built-in tool that `node` calls.
    pub fn tool(&self, node: &PlanNode) -> Option<Tool> {
        match &self.program(node)?.program {
            Program::Builtin { tool, .. } => Tool::new(tool, node.node.tool_input.as_ref()?).ok(),
            Program::Task { .. } => None,
        }
    }

    /// The effects of `node`.
    pub fn effects<'a>(&'a self, node: &'a PlanNode) -> impl Iterator<Item = EffectType> + 'a {
        let effects = node.node.effects.as_ref().or(self.program(node).map(|it| &it.effects));
        effects.into_iter().flatten().filter_map(|effect| effect.r#type)
    }

    /// The contracts of `node`'s input and output, if it is a call.
    pub fn contracts<'a>(&'a self, node: &'a PlanNode) -> Option<[&'a Value; 2]> {
        let PinnedProgram { input_contract, output_contract, .. } = self.program(node)?;
        Some([
            node.node.input_contract.as_ref().unwrap_or(input_contract),
            node.node.output_contract.as_ref().unwrap_or(output_contract),
        ])
    }
}
