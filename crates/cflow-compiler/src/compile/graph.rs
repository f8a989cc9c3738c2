//! The rules about the graph as a whole. None of them recurses, so a long chain is as safe as a
//! short one.

use std::collections::{BTreeMap, BTreeSet};

use cflow_core::Code;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::Dfs;

use super::node_at;
use crate::problems::{At, Message, Problems};
use crate::{ENTRY, FlowDraft, NodeKind, PlanEdge};

const MAX_NAMED_IN_CYCLE: usize = 12;

type Graph = DiGraph<(), ()>;

/// `reads` holds each node that reads another's output, with the place and the other's id.
pub(super) fn check(
    draft: &FlowDraft,
    ids: &BTreeMap<&str, usize>,
    edges: &[PlanEdge],
    reads: &[(usize, At, String)],
    problems: &mut Problems,
) {
    let mut graph = Graph::with_capacity(draft.nodes.len(), edges.len());
    draft.nodes.iter().for_each(|_| _ = graph.add_node(()));
    let links: BTreeSet<_> = edges.iter().filter_map(|it| Some((it.from.node()?, it.to))).collect();
    graph.extend_with_edges(
        links.iter().map(|&(from, to)| (NodeIndex::new(from), NodeIndex::new(to))),
    );

    let components = kosaraju_scc(&graph);
    let is_cycle =
        |it: &&Vec<NodeIndex>| it.len() > 1 || links.contains(&(it[0].index(), it[0].index()));
    let cycles: Vec<_> = components.iter().filter(is_cycle).collect();
    for cycle in &cycles {
        report_cycle(draft, cycle, problems);
    }
    // What hangs on a cycle or on a bad edge would only repeat that problem.
    let starts = draft.edges.iter().filter(|it| !ids.contains_key(&*it.from));
    let starts = starts.filter_map(|it| Some(NodeIndex::new(*ids.get(&*it.to)?)));
    let mut walk = Dfs::empty(&graph);
    walk.stack.extend(starts.chain(cycles.iter().map(|cycle| cycle[0])));
    while walk.next(&graph).is_some() {}
    check_ends(draft, ids, &|index| walk.discovered.contains(index), problems);

    let mut uses = Vec::new();
    for (user, node) in draft.nodes.iter().enumerate() {
        for (place, id) in node.uses.iter().enumerate() {
            uses.push((ids.get(id.as_str()).copied(), user, place));
        }
    }
    let order: Vec<_> = components.iter().rev().flatten().map(|it| it.index()).collect();
    let pairs = uses.iter().filter_map(|&(used, user, _)| Some((used?, user))).collect();
    let connected = if cycles.is_empty() { connected(&graph, &order, pairs) } else { pairs };
    for (used, user, place) in uses {
        if !used.is_some_and(|used| connected.contains(&(used, user))) {
            let id = &draft.nodes[user].uses[place];
            let others = ids.keys().copied().filter(|_| used.is_none());
            let next = problems.suggest(id, others, "Name a step that this one comes after.");
            let message = format!("No step `{id}` comes before this one.");
            let message = Message::with_variant("step-not-before", message).with_field("step", id);
            problems.add(
                Code::SourceNotUpstream,
                &node_at(draft, user).key("uses").key(place),
                message,
                next,
            );
        }
    }
    for (reader, at, id) in reads {
        let is_adjacent = ids.get(id.as_str()).is_some_and(|&it| links.contains(&(it, *reader)));
        if !is_adjacent && !draft.nodes[*reader].uses.contains(id) {
            let message = format!("The step does not get the output of `{id}`.");
            let message =
                Message::with_variant("output-not-received", message).with_field("step", id);
            problems.add(
                Code::SourceNotUpstream,
                at,
                message,
                "Add an edge from it, or name it in `uses`.",
            );
        }
    }
}

fn report_cycle(draft: &FlowDraft, cycle: &[NodeIndex], problems: &mut Problems) {
    let members: BTreeSet<_> = cycle.iter().map(|it| it.index()).collect();
    let ids =
        Vec::from_iter(members.iter().take(MAX_NAMED_IN_CYCLE).map(|&it| &draft.nodes[it].id));
    let names = Vec::from_iter(ids.iter().map(|id| format!("`{id}`")));
    let more = if members.len() > MAX_NAMED_IN_CYCLE { " and more" } else { "" };
    let message = format!("There is a cycle through {}{more}.", names.join(", "));
    let message = Message::with_variant("cycle", message).with_field("steps", ids);
    problems.add(
        Code::NonTerminatingPath,
        &node_at(draft, members.first().copied().unwrap_or_default()),
        message,
        "Remove one of its links. To loop, put those steps in a flow of their own, and `repeat` it.",
    );
}

fn check_ends(
    draft: &FlowDraft,
    ids: &BTreeMap<&str, usize>,
    is_reached: &dyn Fn(usize) -> bool,
    problems: &mut Problems,
) {
    if draft.nodes.is_empty() {
        return;
    }
    let sources: BTreeSet<_> = draft.edges.iter().map(|edge| edge.from.as_str()).collect();
    if !sources.contains(ENTRY) {
        let (at, next) =
            (At::new("/flowDraft/edges"), "Add an edge from `$entry` to the first step.");
        problems.add(Code::FlowNoEntry, &at, "No step starts the flow.", next);
    }
    if !draft.nodes.iter().any(|node| node.kind == Some(NodeKind::Output)) {
        let (at, next) =
            (At::new("/flowDraft/nodes"), "Add an output, and lead the last step to it.");
        problems.add(Code::FlowNoOutput, &at, "The flow has no output.", next);
    }
    for index in ids.values().copied().collect::<BTreeSet<_>>() {
        let node = &draft.nodes[index];
        let mut add =
            |code, message, next| problems.add(code, &node_at(draft, index), message, next);
        if !is_reached(index) && sources.contains(ENTRY) {
            add(Code::UnreachableNode, "No path leads to the step.", "Connect it, or remove it.");
        }
        match (node.kind.map(|kind| kind == NodeKind::Output), sources.contains(&*node.id)) {
            (Some(true), true) => {
                add(Code::OutputMustBeTerminal, "An edge leaves the output.", "Remove that edge.");
            }
            (Some(false), false) => {
                add(
                    Code::NonTerminalNode,
                    "Nothing follows the step.",
                    "Lead it to a step or an output.",
                );
            }
            _ => {}
        }
    }
}

/// Those of `pairs` whose first node leads to their second. `order` is topological.
///
/// One pass serves 64 first nodes, a bit for each, and covers only the stretch that they span.
fn connected(
    graph: &Graph,
    order: &[usize],
    pairs: BTreeSet<(usize, usize)>,
) -> BTreeSet<(usize, usize)> {
    let mut rank = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &node)| rank[node] = place);
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for (used, user) in pairs.into_iter().filter(|&(used, user)| rank[used] < rank[user]) {
        users.entry(rank[used]).or_default().push(rank[user]);
    }
    let mut found = BTreeSet::new();
    for group in Vec::from_iter(users).chunks(u64::BITS as usize) {
        let first = group[0].0;
        let last = group.iter().flat_map(|(_, users)| users).fold(first, |last, &it| last.max(it));
        let mut reached_from = vec![0_u64; last - first + 1];
        for (bit, (used, _)) in group.iter().enumerate() {
            reached_from[used - first] = 1 << bit;
        }
        for place in first..=last {
            let successors =
                graph.neighbors(NodeIndex::new(order[place])).map(|it| rank[it.index()]);
            for next in successors.filter(|&next| next <= last) {
                reached_from[next - first] |= reached_from[place - first];
            }
        }
        for (bit, (used, users)) in group.iter().enumerate() {
            let reached =
                users.iter().filter(|&&user| reached_from[user - first] & (1 << bit) != 0);
            found.extend(reached.map(|&user| (order[*used], order[user])));
        }
    }
    found
}
