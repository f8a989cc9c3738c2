//! A draft as a stage list, for an assistant to revise.

use std::collections::{BTreeMap, BTreeSet};

use super::{Route, Stage, StageEffect, StageKind};
use crate::{ENTRY, EdgeOutcome, FlowSource, Node, NodeKind, Tool};

/// The steps of `source` that lie on its ordinary routes, as stages. Those that only failures reach
/// are left out, and a revision keeps them.
pub fn outline(source: &FlowSource) -> Vec<Stage> {
    let draft = &source.flow_draft;
    let mut next = BTreeMap::<_, Vec<_>>::new();
    for edge in draft.edges.iter().filter(|edge| edge.outcome() != EdgeOutcome::Failed) {
        next.entry(edge.from.as_str())
            .or_default()
            .push((edge.to.as_str(), edge.when.as_ref().and_then(|it| it.case_id.as_deref())));
    }
    let nodes = draft.nodes.iter().map(|node| (node.id.as_str(), node)).collect();
    let mut outliner = Outliner { source, nodes, next, listed: BTreeSet::new() };
    let first = outliner.after(ENTRY, None);
    outliner.sequence(first, &BTreeSet::new(), 0)
}

struct Outliner<'a> {
    source: &'a FlowSource,
    nodes: BTreeMap<&'a str, &'a Node>,
    next: BTreeMap<&'a str, Vec<(&'a str, Option<&'a str>)>>,
    listed: BTreeSet<&'a str>,
}

impl<'a> Outliner<'a> {
    /// The nodes that follow `id`, for `case` or for any.
    fn after(&self, id: &str, case: Option<&str>) -> Vec<&'a str> {
        let edges =
            self.next.get(id).into_iter().flatten().filter(|(_, it)| case.is_none() || *it == case);
        let mut seen = BTreeSet::new();
        edges.map(|(to, _)| *to).filter(|to| seen.insert(*to)).collect()
    }

    fn reach(&self, starts: &[&'a str]) -> BTreeSet<&'a str> {
        let (mut open, mut seen) = (starts.to_vec(), BTreeSet::new());
        while let Some(id) = open.pop() {
            if seen.insert(id) {
                open.extend(self.after(id, None));
            }
        }
        seen
    }

    /// What two or more of `routes` lead to, and the nodes at which that begins.
    fn meeting(&self, routes: &[Vec<&'a str>]) -> (BTreeSet<&'a str>, Vec<&'a str>) {
        let mut seen = BTreeSet::new();
        let shared: BTreeSet<_> = routes
            .iter()
            .flat_map(|route| self.reach(route))
            .filter(|id| !seen.insert(*id))
            .collect();
        let later: BTreeSet<_> = shared.iter().flat_map(|id| self.after(id, None)).collect();
        let first = shared.difference(&later).copied().collect();
        (shared, first)
    }

    /// The stages from `heads` on, up to what is in `fence`.
    fn sequence(
        &mut self,
        mut heads: Vec<&'a str>,
        fence: &BTreeSet<&'a str>,
        depth: usize,
    ) -> Vec<Stage> {
        let mut stages = Vec::new();
        loop {
            heads.retain(|id| {
                !fence.contains(id)
                    && !self.listed.contains(id)
                    && self.nodes.get(id).is_some_and(|it| it.kind != Some(NodeKind::Output))
            });
            // A head that another leads to comes after that one.
            let later = if heads.len() > 1 {
                self.reach(&Vec::from_iter(heads.iter().flat_map(|id| self.after(id, None))))
            } else {
                BTreeSet::new()
            };
            heads.retain(|id| !later.contains(id));
            let (mut stage, routes) = match heads[..] {
                [] => return stages,
                _ if depth > super::MAX_NESTING => return stages,
                [id] => {
                    self.listed.insert(id);
                    let node = self.nodes[id];
                    if node.kind != Some(NodeKind::Branch) {
                        stages
                            .extend((node.kind == Some(NodeKind::CfCall)).then(|| self.step(node)));
                        heads = self.after(id, None);
                        continue;
                    }
                    (
                        self.branch(node),
                        node.cases
                            .iter()
                            .map(|case| self.after(id, Some(case)))
                            .collect::<Vec<_>>(),
                    )
                }
                _ => {
                    let routes = vec![Route::default(); heads.len()];
                    (
                        Stage { kind: StageKind::Parallel, routes, ..Stage::default() },
                        heads.iter().map(|id| vec![*id]).collect(),
                    )
                }
            };
            let (shared, first) = self.meeting(&routes);
            let goes_on =
                |id: &&str| self.nodes.get(id).is_some_and(|it| it.kind != Some(NodeKind::Output));
            let rejoins: BTreeSet<_> =
                shared.iter().chain(fence).copied().filter(goes_on).collect();
            let inner = fence.union(&shared).copied().collect();
            for (route, starts) in stage.routes.iter_mut().zip(routes) {
                route.ends_flow = stage.kind == StageKind::Branch
                    && !rejoins.is_empty()
                    && self.reach(&starts).is_disjoint(&rejoins);
                route.stages = self.sequence(starts, &inner, depth + 1);
            }
            stages.push(stage);
            heads = first;
        }
    }

    fn branch(&self, node: &Node) -> Stage {
        let route = |case: &String| Route {
            case_id: case.clone(),
            condition: node
                .case_conditions
                .as_ref()
                .and_then(|it| it.get(case))
                .cloned()
                .unwrap_or_default(),
            ..Route::default()
        };
        Stage {
            kind: StageKind::Branch,
            routes: node.cases.iter().map(route).collect(),
            ..named(node)
        }
    }

    fn step(&self, node: &Node) -> Stage {
        let draft =
            self.source.cf_drafts.iter().find(|draft| Some(draft.reference()) == node.cf_ref);
        match (Tool::of(node), draft) {
            (Some(Tool::Command(it)), _) => {
                Stage { kind: StageKind::Command, command: Some(it.command), ..named(node) }
            }
            (Some(Tool::Approval(it)), _) => {
                Stage { kind: StageKind::Approval, does: Some(it.question), ..named(node) }
            }
            (_, Some(draft)) => Stage {
                name: node.name.clone().unwrap_or_else(|| draft.name.clone()),
                does: Some(draft.does.clone()),
                effects: Some(
                    draft
                        .effects
                        .iter()
                        .filter_map(|it| it.r#type)
                        .map(StageEffect::Named)
                        .collect(),
                ),
                ..named(node)
            },
            _ => Stage { cf_id: node.cf_ref.clone().map(|it| it.cf_id), ..named(node) },
        }
    }
}

fn named(node: &Node) -> Stage {
    Stage {
        id: Some(node.id.clone()),
        name: node.name.clone().unwrap_or_default(),
        ..Stage::default()
    }
}
