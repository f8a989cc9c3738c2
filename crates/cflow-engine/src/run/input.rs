//! What a step is given.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Run;
use crate::Payload;

impl Run {
    /// The input of `node`: `{flowInput, upstream}`, with an entry for each step that led to it and
    /// then for each that it uses. A route that was not taken gives none.
    pub fn input(&self, node: usize) -> Payload {
        let has_ended = |&used: &usize| self.nodes[used].task.ended_at.is_some();
        // What ended after an `any` join let this node through would make its input a matter of luck.
        let ready_by =
            self.taken_into(node).map(|from| self.nodes[from].settled_by).max().unwrap_or_default();
        let used = self.graph.links(node).uses.iter().copied().filter(has_ended);
        let used = used.filter(|&used| self.nodes[used].settled_by <= ready_by);
        let sources = distinct(self.taken_into(node).chain(used));
        let upstream = Payload::list(sources.iter().map(|&source| self.entry(source)));
        let defaults = self.graph.node(node).input_defaults.clone().filter(|_| sources.is_empty());
        let resources = (!self.resources.is_empty()).then(|| json!(self.resources));
        let extras = [("inputDefaults", defaults), ("resources", resources)];
        let extras = extras.into_iter().filter_map(|(key, value)| Some((key, value?.into())));
        Payload::object(
            [("flowInput", self.input.clone()), ("upstream", upstream)].into_iter().chain(extras),
        )
    }

    /// What a branch, an approval or an output hands on: the output of the one step that led to
    /// it, the flow's input if none did, and its whole input if several did.
    pub fn passed_on(&self, node: usize) -> Payload {
        match distinct(self.taken_into(node))[..] {
            [] => self.input.clone(),
            [source] => match &self.nodes[source].task {
                task if task.output.is_none() => json!({ "error": task.error }).into(),
                task => task.output.as_deref().cloned().unwrap_or_default(),
            },
            _ => self.input(node),
        }
    }

    fn entry(&self, source: usize) -> Payload {
        let (node, task) = (self.graph.node(source), &self.nodes[source].task);
        let name = node.name.as_ref().or(node.cf_ref.as_ref().map(|called| &called.cf_id));
        let fields = [
            ("nodeId", Value::from(node.id.as_str()).into()),
            ("nodeName", name.map_or_else(|| json!(node.kind), |name| json!(name)).into()),
            ("output", task.output.as_deref().cloned().unwrap_or_default()),
        ];
        let error = task.error.as_ref().map(|error| ("error", json!(error).into()));
        let case =
            self.nodes[source].choice.as_ref().map(|it| ("caseId", json!(it.case_id).into()));
        Payload::object(fields.into_iter().chain(error).chain(case))
    }
}

fn distinct(nodes: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut seen = BTreeSet::new();
    nodes.filter(|node| seen.insert(*node)).collect()
}
