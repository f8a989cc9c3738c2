//! A plan with the indexes that keep the cost of an event independent of its size.

use std::collections::BTreeMap;

use cflow_compiler::{EdgeOutcome, EffectType, FlowPlan, Node, PlanEdge};
use cflow_core::{Code, Error, Result};

use crate::Unit;

/// What a step needs of the work tree while it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// Nothing: it has no effects.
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
    has_effects: bool,
    /// It is an agent that may run commands and change no file, which snapshots must show.
    is_watched: bool,
}

impl Graph {
    /// Indexes `plan`. One whose edges lead outside it is refused.
    pub fn new(plan: FlowPlan) -> Result<Self> {
        let ids: BTreeMap<_, _> =
            plan.nodes.iter().enumerate().map(|(index, it)| (&it.node.id, index)).collect();
        let links = plan.nodes.iter().map(|node| Links {
            uses: node.node.uses.iter().filter_map(|id| ids.get(id).copied()).collect(),
            has_effects: plan.effects(node).any(EffectType::changes_things),
            is_watched: node
                .executor_profile
                .as_ref()
                .is_some_and(|pin| pin.profile_hash.is_some())
                && plan.effects(node).all(|effect| effect != EffectType::FileWrite),
            ..Links::default()
        });
        let mut links: Vec<_> = links.collect();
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
        let node = self.node(unit.node);
        match self.links[unit.node].has_effects && !self.is_list(unit) {
            false => Claim::None,
            true if (node.gate.is_some() || self.links[unit.node].is_watched) && !node.isolate => {
                Claim::Sole
            }
            true => Claim::Shared,
        }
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
