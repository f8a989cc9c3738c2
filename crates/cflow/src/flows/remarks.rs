//! What the notes in a run's ledger say. The engine has no use for them.

use std::collections::BTreeMap;

use cflow_core::Finding;
use cflow_engine::{Event, Fact, Graph, Unit, Usage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(super) const NOTICE: &str = "notice";
pub(super) const GATE_PASSED: &str = "gate.passed";
pub(super) const GATE_REFUSED: &str = "gate.refused";
pub(super) const BRANCH_MADE: &str = "git.branch";
/// All that an isolated run made is in its branch or set aside, so its private copy may be gone.
pub(super) const DELIVERED: &str = "tree.delivered";
pub(super) const CHILD_STARTED: &str = "flow.started";
pub(super) const CHILD_BRANCHED: &str = "flow.branch";
/// A gated step of a subflow has passed in the tree that both runs work in.
pub(super) const CHILD_PASSED: &str = "flow.passed";
pub(super) const STEP_TAKEN: &str = "step.taken";
pub(super) const STEP_RETURNED: &str = "step.returned";
const MAX_LISTED: usize = 200;

/// The run of a step that runs a flow.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ChildRun {
    /// Its id.
    pub run_id: String,
    /// Which round it is, if the step is repeated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub round: Option<u32>,
    /// The branch that it left.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
}

/// A try of a gated step that did not pass.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RefusedTry {
    /// The step.
    #[serde(default)]
    pub step: String,
    /// The number of the try, from 1.
    pub r#try: u32,
    /// How many it may have.
    pub of: u32,
    /// What the gate found, or why a reviewer or a person said no.
    pub findings: Vec<Finding>,
}

/// A gated step that has passed in the run's tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Pass {
    /// Its path from this run.
    pub(super) step: String,
    /// The same, as the index of a node in each plan on the way.
    pub(super) nodes: Vec<usize>,
    /// The data of its `gate.passed`.
    pub(super) shown: Value,
}

/// The branch that an isolated run left, and the message of its commit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Branch {
    pub(super) branch: String,
    pub(super) subject: String,
    pub(super) body: String,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Remarks {
    pub(super) notices: Vec<Finding>,
    proofs: BTreeMap<Unit, Value>,
    passes_of_children: Vec<Pass>,
    refusals: Vec<(Unit, RefusedTry)>,
    children: BTreeMap<Unit, ChildRun>,
    /// The last worker that each step has had.
    workers: BTreeMap<Unit, String>,
    pub(super) branch: Option<Branch>,
    pub(super) is_delivered: bool,
    /// Every turn of an agent, in order.
    pub(super) turns: Vec<Usage>,
    /// How many of them each step has had since its last checkpoint.
    turns_of_step: BTreeMap<Unit, usize>,
}

impl Remarks {
    pub(super) fn hear(&mut self, event: &Event) {
        match (&event.fact, event.unit) {
            (Fact::Note { r#type, data }, unit) => self.read(r#type, data, unit),
            (Fact::Used(usage), Some(unit)) => {
                self.turns.push(*usage);
                *self.turns_of_step.entry(unit).or_default() += 1;
            }
            (Fact::Checkpoint { .. }, Some(unit)) => _ = self.turns_of_step.remove(&unit),
            _ => {}
        }
    }

    fn read(&mut self, r#type: &str, data: &Value, unit: Option<Unit>) {
        match (r#type, unit) {
            (NOTICE, _) if self.notices.len() < MAX_LISTED => {
                self.notices.extend(
                    Finding::deserialize(data).ok().filter(|it| !self.notices.contains(it)),
                );
            }
            (GATE_PASSED, Some(unit)) => _ = self.proofs.insert(unit, data.clone()),
            (GATE_REFUSED, Some(unit)) if self.refusals.len() < MAX_LISTED => {
                self.refusals.extend(RefusedTry::deserialize(data).map(|it| (unit, it)));
            }
            (CHILD_STARTED | CHILD_BRANCHED, Some(unit)) => {
                self.children.extend(ChildRun::deserialize(data).map(|it| (unit, it)));
            }
            (CHILD_PASSED, _) => {
                // After a crash it may be said again.
                let pass = Pass::deserialize(data).ok();
                self.passes_of_children
                    .extend(pass.filter(|it| !self.passes_of_children.contains(it)));
            }
            (STEP_TAKEN | STEP_RETURNED, Some(unit)) => {
                self.workers.extend(data["worker"].as_str().map(|name| (unit, name.into())));
            }
            (BRANCH_MADE, _) => self.branch = Branch::deserialize(data).ok(),
            (DELIVERED, _) => self.is_delivered = true,
            _ => {}
        }
    }

    pub(super) fn passes(&self, graph: &Graph) -> Vec<Pass> {
        let own = self.proofs.iter().map(|(unit, shown)| Pass {
            step: graph.label(*unit),
            nodes: vec![unit.node],
            shown: shown.clone(),
        });
        own.chain(self.passes_of_children.iter().cloned()).collect()
    }

    pub(super) fn refusals(&self, graph: &Graph) -> Vec<RefusedTry> {
        let named = |(unit, refused): &(Unit, RefusedTry)| RefusedTry {
            step: graph.label(*unit),
            ..refused.clone()
        };
        self.refusals.iter().map(named).collect()
    }

    pub(super) fn children(&self, graph: &Graph) -> BTreeMap<String, ChildRun> {
        self.children.iter().map(|(unit, child)| (graph.label(*unit), child.clone())).collect()
    }

    pub(super) fn workers(&self, graph: &Graph) -> BTreeMap<String, String> {
        self.workers.iter().map(|(unit, name)| (graph.label(*unit), name.clone())).collect()
    }

    /// How many turns of its present subflow this run has counted for `unit`.
    pub(super) fn turns_of(&self, unit: Unit) -> usize {
        self.turns_of_step.get(&unit).copied().unwrap_or_default()
    }
}
