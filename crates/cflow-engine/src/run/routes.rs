//! Which edges are taken, and what that means for the nodes that they lead to.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use cflow_compiler::{EdgeOutcome, JoinMode, OnUpstreamFailure, Tail};

use super::{Phase, Run};
use crate::graph::{is_guard, outcome};

/// What became of an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Route {
    /// Its source has not settled.
    Open,
    Taken,
    /// Its source went another way, or was skipped.
    Untaken,
    /// It would have been wanted, and a failure cut it off.
    Broken,
    /// It was taken after its `any` join had fired, and gives no input.
    Late,
}

/// What is known of a node's incoming edges.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Arrivals {
    settled: usize,
    has_taken: bool,
    has_guard_taken: bool,
    is_decided: bool,
    /// The failed nodes that broke routes to it. A chain of blocked nodes shares one set.
    pub(super) failures: Option<Arc<BTreeSet<usize>>>,
}

/// What is to be recorded of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Due {
    Skip,
    Block,
    /// Its items have all ended.
    Gather,
}

impl Run {
    pub(super) fn open_entries(&mut self) {
        let graph = Arc::clone(&self.graph);
        let edges = graph.plan().edges.iter().enumerate();
        edges
            .filter(|(_, edge)| edge.from == Tail::Entry)
            .for_each(|(edge, _)| self.arrive(edge, Route::Taken, None));
    }

    /// Settles the edges that leave `node`, which has just ended.
    pub(super) fn route_from(&mut self, node: usize) {
        let graph = Arc::clone(&self.graph);
        let state = &mut self.nodes[node];
        state.settled_by = self.events;
        let (phase, case) = (state.task.phase, state.choice.as_ref().map(|it| it.case_id.clone()));
        let failures = match phase {
            Phase::Failed => Some(Arc::new(BTreeSet::from([node]))),
            _ => state.arrivals.failures.clone(),
        };
        for &index in &graph.links(node).outgoing {
            let edge = &graph.plan().edges[index];
            let wanted_case = edge.when.as_ref().and_then(|when| when.case_id.as_ref());
            let route = match (phase, outcome(edge)) {
                (Phase::Failed, EdgeOutcome::Failed)
                | (Phase::Completed, EdgeOutcome::Completed) => Route::Taken,
                (Phase::Completed, EdgeOutcome::BranchCase) if wanted_case == case.as_ref() => {
                    Route::Taken
                }
                (_, EdgeOutcome::Failed) => Route::Untaken,
                (Phase::Failed | Phase::Blocked, _) => Route::Broken,
                _ => Route::Untaken,
            };
            self.arrive(index, route, failures.as_ref().filter(|_| route == Route::Broken));
        }
    }

    fn arrive(&mut self, index: usize, route: Route, failures: Option<&Arc<BTreeSet<usize>>>) {
        let edge = &self.graph.plan().edges[index];
        let (target, links, node) = (edge.to, self.graph.links(edge.to), self.graph.node(edge.to));
        let arrivals = &mut self.nodes[target].arrivals;
        if arrivals.is_decided {
            self.routes[index] = if route == Route::Taken { Route::Late } else { route };
            return;
        }
        self.routes[index] = route;
        arrivals.settled += 1;
        arrivals.has_taken |= route == Route::Taken && !is_guard(edge);
        arrivals.has_guard_taken |= route == Route::Taken && is_guard(edge);
        match (&mut arrivals.failures, failures) {
            (Some(known), Some(new)) if !Arc::ptr_eq(known, new) => {
                Arc::make_mut(known).extend(new.iter())
            }
            (known @ None, new) => *known = new.cloned(),
            _ => {}
        }
        let may_run = if links.is_guarded { arrivals.has_guard_taken } else { arrivals.has_taken };
        let is_first_enough = node.mode == Some(JoinMode::Any) && arrivals.has_taken;
        arrivals.is_decided =
            arrivals.settled == links.incoming.len() || (is_first_enough && may_run);
        if !arrivals.is_decided {
            return;
        }
        let tolerates = is_first_enough
            || node.on_upstream_failure == Some(OnUpstreamFailure::ContinueEligible);
        let is_cut_off = arrivals.failures.is_some();
        if may_run && (!is_cut_off || tolerates || self.is_recovered(target)) {
            self.enter(target.into(), Phase::Ready);
        } else {
            self.due.insert(target, if is_cut_off { Due::Block } else { Due::Skip });
        }
    }

    /// Whether every failure that cut a route to `node` also reached it through its failure edge.
    /// Then `node` is where the way round rejoins the main one.
    fn is_recovered(&self, node: usize) -> bool {
        let failures = self.nodes[node].arrivals.failures.iter().flat_map(|it| it.iter().copied());
        if !failures.clone().all(|failed| self.graph.links(failed).has_failure_edge) {
            return false;
        }
        let mut missing: BTreeSet<_> = failures.collect();
        let earliest =
            missing.iter().map(|&it| self.nodes[it].settled_by).min().unwrap_or_default();
        let (mut open, mut seen) = (VecDeque::from([node]), BTreeSet::new());
        while let Some(node) = open.pop_front().filter(|_| !missing.is_empty()) {
            for from in self.taken_into(node) {
                missing.remove(&from);
                if self.nodes[from].settled_by > earliest && seen.insert(from) {
                    open.push_back(from);
                }
            }
        }
        missing.is_empty()
    }

    /// The sources of the edges that were taken to `node`, in the order of the edges.
    pub(super) fn taken_into(&self, node: usize) -> impl Iterator<Item = usize> {
        let taken =
            self.graph.links(node).incoming.iter().filter(|&&it| self.routes[it] == Route::Taken);
        taken.filter_map(|&edge| self.graph.plan().edges[edge].from.node())
    }
}
