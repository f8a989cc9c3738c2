//! A plan with the indexes that keep the cost of an event independent of its size.

use std::collections::BTreeMap;
use std::sync::Arc;

use cflow_compiler::{EdgeOutcome, EffectType, FlowPlan, Node, PlanEdge, PlanNode, Tool};
use cflow_core::{Code, Error, Result};

use crate::Unit;

/// What a step needs of the work tree while it runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// Nothing: it has no effects there.
    #[default]
    None,
    /// It may write, beside others that do.
    Shared,
    /// Its changes are judged, so nothing else may write until it has ended.
    Sole,
}

/// A plan, ready to run.
#[derive(Debug, PartialEq)]
pub struct Graph {
    plan: FlowPlan,
    links: Vec<Links>,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Links {
    pub(crate) incoming: Vec<usize>,
    pub(crate) outgoing: Vec<usize>,
    pub(crate) uses: Vec<usize>,
    pub(crate) is_guarded: bool,
    pub(crate) has_failure_edge: bool,
    /// It, or a step of the flow that it runs, is done by an agent.
    pub(crate) has_agent: bool,
    claim: Claim,
    subflow: Option<Arc<Graph>>,
}

impl Links {
    fn of_node(plan: &FlowPlan, node: &PlanNode) -> Self {
        let pin = node.executor_profile.as_ref();
        // An agent that may run commands and change no file is watched, by snapshots.
        let is_watched = pin.is_some_and(|pin| pin.profile_hash.is_some())
            && plan.effects(node).all(|effect| effect != EffectType::FileWrite);
        let claim = if !plan.effects(node).any(EffectType::changes_things) {
            Claim::None
        } else if (node.node.gate.is_some() || is_watched) && !node.node.isolate {
            Claim::Sole
        } else {
            Claim::Shared
        };
        Self { claim, has_agent: pin.is_some() && node.node.cf_ref.is_some(), ..Self::default() }
    }

    /// A flow needs of the work tree the most that any of its steps does.
    fn of_subflow(node: &Node, subflow: &Arc<Graph>) -> Self {
        let claims = subflow.links.iter().map(|it| it.claim).filter(|_| !node.isolate);
        Self {
            claim: claims.max().unwrap_or_default(),
            has_agent: subflow.links.iter().any(|it| it.has_agent),
            subflow: Some(Arc::clone(subflow)),
            ..Self::default()
        }
    }
}

impl Graph {
    /// Indexes `plan`. One whose edges lead outside it is refused.
    pub fn new(plan: FlowPlan) -> Result<Self> {
        let ids: BTreeMap<_, _> =
            plan.nodes.iter().enumerate().map(|(index, it)| (&it.node.id, index)).collect();
        let mut subflows = BTreeMap::new();
        for (name, subflow) in &plan.subflows {
            subflows.insert(name, Arc::new(Self::new(subflow.clone())?));
        }
        let mut links = Vec::new();
        for node in &plan.nodes {
            let tool = if subflows.is_empty() { None } else { plan.tool(node) };
            let mut own = match tool {
                Some(Tool::Flow(call)) if subflows.contains_key(&call.flow) => {
                    Links::of_subflow(&node.node, &subflows[&call.flow])
                }
                _ => Links::of_node(&plan, node),
            };
            own.uses = node.node.uses.iter().filter_map(|id| ids.get(id).copied()).collect();
            links.push(own);
        }
        for (index, edge) in plan.edges.iter().enumerate() {
            if edge.to.max(edge.from.node().unwrap_or(0)) >= links.len() {
                let message = "An edge of the stored plan leads to no node.";
                return Err(Error::new(
                    Code::PlanHashMismatch,
                    &edge.id,
                    message,
                    "Publish the flow again.",
                ));
            }
            links[edge.to].incoming.push(index);
            links[edge.to].is_guarded |= is_guard(edge);
            if let Some(from) = edge.from.node() {
                links[from].outgoing.push(index);
                links[from].has_failure_edge |= outcome(edge) == EdgeOutcome::Failed;
            }
        }
        Ok(Self { plan, links })
    }

    /// The plan.
    pub fn plan(&self) -> &FlowPlan {
        &self.plan
    }

    /// The node at `index`.
    pub fn node(&self, index: usize) -> &Node {
        &self.plan.nodes[index].node
    }

    /// How people name `unit`: `ID`, or `ID[ITEM]`.
    pub fn label(&self, unit: Unit) -> String {
        let id = &self.node(unit.node).id;
        unit.item.map_or_else(|| id.clone(), |item| format!("{id}[{item}]"))
    }

    /// Whether `unit` only finds the list of an `each`, whose items do the work.
    pub fn is_list(&self, unit: Unit) -> bool {
        unit.item.is_none() && self.node(unit.node).each.is_some()
    }

    /// What `unit` needs of the work tree.
    pub fn claim(&self, unit: Unit) -> Claim {
        if self.is_list(unit) { Claim::None } else { self.links[unit.node].claim }
    }

    /// The flow that `unit` runs, if it runs one.
    pub fn subflow(&self, unit: Unit) -> Option<&Arc<Graph>> {
        self.links[unit.node].subflow.as_ref().filter(|_| !self.is_list(unit))
    }

    /// Whether any step of it, at any depth, has effects.
    pub fn has_effects(&self) -> bool {
        let has_effects = |it: &Links| {
            it.claim != Claim::None || it.subflow.as_ref().is_some_and(|it| it.has_effects())
        };
        self.links.iter().any(has_effects)
    }

    pub(crate) fn links(&self, node: usize) -> &Links {
        &self.links[node]
    }
}

pub(crate) fn outcome(edge: &PlanEdge) -> EdgeOutcome {
    edge.when.as_ref().map(|when| when.outcome).unwrap_or_default()
}

pub(crate) fn is_guard(edge: &PlanEdge) -> bool {
    edge.when.as_ref().is_some_and(|when| when.guard)
}
