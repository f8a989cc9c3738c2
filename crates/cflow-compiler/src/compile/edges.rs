//! The rules about edges.

use std::collections::{BTreeMap, BTreeSet};

use cflow_core::Code;

use super::node_at;
use crate::problems::{At, Message, Problems};
use crate::{ENTRY, Edge, EdgeOutcome, FlowDraft, Node, NodeKind, PlanEdge};

/// Checks every edge, and returns those whose ends exist.
pub(super) fn check(
    draft: &FlowDraft,
    ids: &BTreeMap<&str, usize>,
    problems: &mut Problems,
) -> Vec<PlanEdge> {
    let cases = draft.nodes.iter().enumerate();
    let mut cases: BTreeMap<_, _> = cases
        .flat_map(|(index, node)| {
            node.cases.iter().map(move |case| ((index, case.as_str()), false))
        })
        .collect();
    let (mut seen, mut edges) = (BTreeSet::new(), Vec::new());
    for (index, edge) in draft.edges.iter().enumerate() {
        let owner = if ids.contains_key(&*edge.to) { &edge.to } else { &edge.from };
        let at = At::new(format!("/flowDraft/edges/{index}")).of_node(owner);
        if edge.id.trim().is_empty() {
            problems.add(
                Code::FlowEdgeIdRequired,
                &at.key("id"),
                "The edge has no id.",
                "Give it one.",
            );
        } else if !seen.insert(&edge.id) {
            let message = format!("Another edge is called `{}`.", edge.id);
            problems.add(Code::FlowDuplicateEdge, &at.key("id"), message, "Rename one.");
        }
        let mut find = |id: &str, key, code| {
            let found = ids.get(id).copied();
            if found.is_none() {
                let next = problems.suggest(id, ids.keys().copied(), "Name a step of this flow.");
                problems.add(code, &at.key(key), format!("There is no step `{id}`."), next);
            }
            found
        };
        let from = if edge.from == ENTRY {
            Some(None)
        } else {
            find(&edge.from, "from", Code::BadEdgeFrom).map(Some)
        };
        let to = find(&edge.to, "to", Code::BadEdgeTo);
        let Some(from) = from else { continue };
        let source = from.map(|index| &draft.nodes[index]);
        check_outcome(edge, source, &at.key("when"), problems);
        if let (Some(index), Some(source), EdgeOutcome::BranchCase) = (from, source, edge.outcome())
            && source.kind == Some(NodeKind::Branch)
        {
            let case =
                edge.when.as_ref().and_then(|when| when.case_id.as_deref()).unwrap_or_default();
            match cases.get_mut(&(index, case)) {
                Some(has_edge) => *has_edge = true,
                None => {
                    let next = problems.suggest(
                        case,
                        source.cases.iter().map(String::as_str),
                        "Use one of its cases.",
                    );
                    let message = format!("`{}` has no case `{case}`.", source.id);
                    let message =
                        Message::with_variant("case-unknown", message).with_field("case", case);
                    problems.add(Code::UnknownBranchCase, &at.key("when"), message, next);
                }
            }
        }
        edges.extend(to.map(|to| PlanEdge::new(edge, from, to)));
    }
    for ((index, case), _) in cases.into_iter().filter(|(_, has_edge)| !has_edge) {
        if draft.nodes[index].kind == Some(NodeKind::Branch) {
            let (at, message) =
                (node_at(draft, index).key("cases"), format!("No edge has the case `{case}`."));
            let message =
                Message::with_variant("case-unconnected", message).with_field("case", case);
            problems.add(Code::BranchCasesIncomplete, &at, message, "Add one, or remove the case.");
        }
    }
    edges
}

fn check_outcome(edge: &Edge, source: Option<&Node>, at: &At, problems: &mut Problems) {
    let has_case = edge.when.as_ref().is_some_and(|when| when.case_id.is_some());
    let from = &edge.from;
    let (code, message, next) = match (source.map(|node| node.kind), edge.outcome()) {
        // The node has no kind, which is a problem of its own.
        (Some(None), _) | (Some(Some(NodeKind::Branch)), EdgeOutcome::BranchCase) => return,
        (Some(Some(NodeKind::Branch)), EdgeOutcome::Completed) => (
            Code::BranchCasesIncomplete,
            format!("The edge leaves the branch `{from}` without a case."),
            "Give it the outcome `branch-case` and a `caseId`.",
        ),
        (_, EdgeOutcome::BranchCase) => (
            Code::BranchEdgeSourceRequired,
            format!("The edge has a case, and `{from}` is no branch."),
            "Remove `when`, or start the edge at a branch.",
        ),
        (None, EdgeOutcome::Failed) => {
            (Code::FlowEdgeOutcomeInvalid, "The entry cannot fail.".into(), "Remove `when`.")
        }
        _ if has_case => (
            Code::FlowEdgeOutcomeInvalid,
            "The edge has a `caseId`, and its outcome is not `branch-case`.".into(),
            "Change one or the other.",
        ),
        _ => return,
    };
    problems.add(code, at, message, next);
}
