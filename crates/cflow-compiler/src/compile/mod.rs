//! Drafts to plans.

mod calls;
mod edges;
mod graph;
mod nodes;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use cflow_core::{Code, Digest, Error, Finding, Result};
use serde_json::Value;

pub(crate) use self::nodes::{MAX_TIMEOUT_MS, is_id};
use crate::plan::PLAN_VERSION;
use crate::problems::{At, Message, Problems};
use crate::{
    CfRef, CfVersion, FlowDraft, FlowPlan, FlowSource, Limits, PlanLimits, PlanNode, Tail,
    builtins, contract, resources,
};

pub(crate) const MAX_NODES: usize = 100_000;
pub(crate) const DEFAULT_DISPATCHES: u32 = 32;
const MAX_EDGES: usize = 500_000;
const MAX_CONCURRENCY: u32 = 1024;
/// Canonical JSON writes numbers as doubles, so two larger integers could share a hash.
const MAX_EXACT: f64 = 9_007_199_254_740_991.0;
/// Leaves room for a stored plan's own nesting under the JSON reader's limit.
pub(crate) const MAX_DEPTH: usize = 64;

/// The published capabilities that a source may call.
pub type Catalogue = BTreeMap<CfRef, CfVersion>;

/// A plan, not yet pinned to agents or sealed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The plan.
    pub plan: FlowPlan,
    /// The capabilities that it calls.
    pub programs: Catalogue,
    /// What is worth knowing, and blocks nothing.
    pub warnings: Vec<Finding>,
}

/// Compiles `source`, or refuses it with every problem.
pub fn compile(source: &FlowSource, published: &Catalogue) -> Result<Compiled> {
    let mut problems = Problems::default();
    let mut compiled = build(source, published, &mut problems)?;
    compiled.warnings = Error::unless_clear(problems.findings)?;
    Ok(compiled)
}

/// The plan means nothing if a blocking problem was added.
pub(crate) fn build(
    source: &FlowSource,
    published: &Catalogue,
    problems: &mut Problems,
) -> Result<Compiled> {
    let (draft, at) = (&source.flow_draft, At::new("/flowDraft"));
    if draft.nodes.len() > MAX_NODES || draft.edges.len() > MAX_EDGES {
        let message = format!("It has more than {MAX_NODES} steps or {MAX_EDGES} edges.");
        return Err(Error::new(Code::TooLarge, "flow", message, "Split it, or use `each`.")
            .with_variant("flow-too-large")
            .with_field("maxSteps", MAX_NODES)
            .with_field("maxConnections", MAX_EDGES));
    }
    check_flow(draft, &at, problems);
    let limits = limits(draft, &at.key("limits"), problems);
    let mut programs = programs(source, published, problems);
    let ids = nodes::index(draft, problems);
    let mut reads = Vec::new();
    for (index, node) in draft.nodes.iter().enumerate() {
        let found = nodes::check(node, &node_at(draft, index), &programs, problems);
        reads.extend(found.into_iter().map(|(at, id)| (index, at, id)));
    }
    let edges = edges::check(draft, &ids, problems);
    graph::check(draft, &ids, &edges, &reads, problems);
    // Until here, one that nothing calls may be what a misspelt call meant.
    let called: BTreeSet<_> = draft.nodes.iter().filter_map(|node| node.cf_ref.as_ref()).collect();
    programs.retain(|reference, _| called.contains(reference));

    let nodes = draft.nodes.iter().enumerate().map(|(index, node)| PlanNode {
        index,
        program_hash: node.cf_ref.as_ref().and_then(|it| Some(programs.get(it)?.program_hash)),
        executor_profile: None,
        reviewer_profile: None,
        tester_profile: None,
        node: node.clone(),
    });
    let mut entries: Vec<_> =
        edges.iter().filter(|it| it.from == Tail::Entry).map(|it| it.to).collect();
    entries.sort_unstable();
    entries.dedup();
    let unsealed = Digest::from_bytes([0; 32]);
    let mut plan = FlowPlan {
        version: PLAN_VERSION.into(),
        flow_id: draft.flow_id.clone(),
        flow_version: FlowPlan::UNPUBLISHED.into(),
        name: if draft.name.trim().is_empty() { &draft.flow_id } else { &draft.name }.clone(),
        workspace_id: String::new(),
        objective: draft.objective.clone(),
        input_contract: draft.input_contract.clone(),
        entries,
        nodes: nodes.collect(),
        edges,
        resources: draft.resources.clone(),
        limits,
        programs: programs.values().map(|it| (it.program_hash, it.into())).collect(),
        subflows: BTreeMap::new(),
        content_hash: unsealed,
        plan_hash: unsealed,
    };
    plan.content_hash = plan.hash(false);
    Ok(Compiled { plan, programs, warnings: Vec::new() })
}

fn node_at(draft: &FlowDraft, index: usize) -> At {
    At::new(format!("/flowDraft/nodes/{index}")).of_node(&draft.nodes[index].id)
}

fn check_flow(draft: &FlowDraft, at: &At, problems: &mut Problems) {
    if !is_id(&draft.flow_id) || draft.flow_id.contains(['@', '/', '\\']) {
        problems.add(
            Code::FlowIdInvalid,
            &at.key("flowId"),
            format!("`{}` cannot name a flow.", draft.flow_id),
            "Use 1 to 128 characters, without `@` or a slash.",
        );
    }
    if draft.nodes.is_empty() {
        problems.add(Code::FlowEmpty, &at.key("nodes"), "The flow has no steps.", "Add one.");
    }
    let (schema, place) = (draft.input_contract.as_ref(), at.key("inputContract"));
    if is_hashable(schema, &place, problems) {
        contract::check(schema, Code::FlowInputContractInvalid, &place, problems);
    }
    resources::check(&draft.resources, &at.key("resources"), problems);
}

fn limits(draft: &FlowDraft, at: &At, problems: &mut Problems) -> PlanLimits {
    let Limits { max_concurrency, max_node_dispatches, max_duration_ms, max_tokens, max_cost_usd } =
        draft.limits;
    let max_concurrency = max_concurrency.unwrap_or(2);
    let max_node_dispatches = max_node_dispatches.unwrap_or(DEFAULT_DISPATCHES);
    if !(1..=MAX_CONCURRENCY).contains(&max_concurrency) {
        let (message, next) = (
            format!("{max_concurrency} steps cannot run at once."),
            format!("Give a number from 1 to {MAX_CONCURRENCY}."),
        );
        problems.add(Code::FlowInvalidConcurrency, &at.key("maxConcurrency"), message, next);
    }
    let (place, steps) = (at.key("maxNodeDispatches"), draft.nodes.len());
    let enough = format!("Give {} or more.", steps.max(1));
    if max_node_dispatches == 0 {
        problems.add(Code::FlowInvalidDispatchLimit, &place, "No step could start.", enough);
    } else if (max_node_dispatches as usize) < steps {
        let message =
            format!("The flow has {steps} nodes, and a run may start {max_node_dispatches}.");
        let message = Message::with_variant("dispatch-limit-low", message)
            .with_field("count", steps)
            .with_field("limit", max_node_dispatches);
        problems.add(Code::DispatchLimitLow, &place, message, enough);
    }
    let budgets = [
        ("maxDurationMs", max_duration_ms.map(|it| it as f64)),
        ("maxTokens", max_tokens.map(|it| it as f64)),
        ("maxCostUsd", max_cost_usd),
    ];
    for (key, budget) in budgets {
        if budget.is_some_and(|it| !(it > 0.0 && it <= MAX_EXACT)) {
            let next = "Give an amount above 0, or leave it out.";
            let message = Message::with_variant("budget-unusable", "It is no usable budget.");
            problems.add(Code::BadValue, &at.key(key), message, next);
        }
    }
    PlanLimits { max_concurrency, max_node_dispatches, max_duration_ms, max_tokens, max_cost_usd }
}

/// The flow's own capabilities, and those that it calls. Its own come before published ones.
fn programs(source: &FlowSource, published: &Catalogue, problems: &mut Problems) -> Catalogue {
    let mut callers = BTreeMap::new();
    for node in source.flow_draft.nodes.iter().rev() {
        callers.extend(node.cf_ref.as_ref().map(|called| (called, &node.id)));
    }
    let mut programs = Catalogue::new();
    for (index, draft) in source.cf_drafts.iter().enumerate() {
        let caller = callers.get(&draft.reference()).map_or("", |id| id.as_str());
        let at = At::new(format!("/cfDrafts/{index}")).of_node(caller);
        is_hashable(draft.input_contract.as_ref(), &at.key("inputContract"), problems);
        is_hashable(draft.output_contract.as_ref(), &at.key("outputContract"), problems);
        let version = draft.compile_at(&at, problems);
        match programs.entry(draft.reference()) {
            Entry::Vacant(slot) => drop(slot.insert(version)),
            Entry::Occupied(slot) => {
                let message = format!("`{}` stands here twice.", slot.key());
                problems.add(Code::CfIdInvalid, &at.key("cfId"), message, "Remove or rename one.");
            }
        }
    }
    programs.retain(|reference, _| !reference.is_builtin());
    for called in callers.into_keys() {
        let builtin = builtins().iter().find(|it| it.draft.reference() == *called);
        if let Some(version) = builtin.or(published.get(called)) {
            programs.entry(called.clone()).or_insert_with(|| version.clone());
        }
    }
    programs
}

/// Whether `value` can be hashed and stored without loss. If not, that is reported.
fn is_hashable(value: Option<&Value>, at: &At, problems: &mut Problems) -> bool {
    fn fault(value: &Value, depth: usize) -> Option<(Message, &'static str)> {
        match value {
            _ if depth > MAX_DEPTH => Some((
                Message::with_variant("value-too-deep", "It is nested more than 64 deep."),
                "Flatten it.",
            )),
            Value::Number(number) if number.as_f64().is_some_and(|it| it.abs() > MAX_EXACT) => {
                let text = "It holds a number past 2^53, which JSON cannot keep exact.";
                Some((Message::with_variant("number-inexact", text), "Put it in quotes."))
            }
            Value::Array(items) => items.iter().find_map(|it| fault(it, depth + 1)),
            Value::Object(fields) => fields.values().find_map(|it| fault(it, depth + 1)),
            _ => None,
        }
    }
    let Some((message, next)) = value.and_then(|value| fault(value, 0)) else { return true };
    problems.add(Code::BadValue, at, message, next);
    false
}
