//! Builds a draft's nodes and edges from a stage list, keeping all of an earlier draft that the
//! list does not speak of.

use std::collections::{BTreeMap, BTreeSet};

use cflow_core::{Digest, Error, Result};
use serde_json::json;

use super::outline::outline;
use super::{Stage, StageEffect, StageKind, check_shape, invalid, walk};
use crate::compile::DEFAULT_DISPATCHES;
use crate::{
    ApprovalInput, Catalogue, CfDraft, CommandInput, ENTRY, Each, Edge, EdgeOutcome, Effect,
    FlowDraft, FlowSource, JoinMode, Node, NodeKind, Tool, When,
};

/// Where the next stage is wired from: a node, and the case if that is a branch.
type Tail = (String, Option<String>);

/// `base` with the graph of `stages`. For a first draft, `base` has only a name and an objective.
/// A stage may call any capability of `published`.
pub fn build(base: &FlowSource, stages: &[Stage], published: &Catalogue) -> Result<FlowSource> {
    check_shape(stages)?;
    let mut source = base.clone();
    let old = &base.flow_draft;
    let mut builder = Builder {
        base,
        published,
        source: &mut source,
        nodes: Vec::new(),
        edges: Vec::new(),
        ends: Vec::new(),
    };
    let mut stages = stages.to_vec();
    builder.identify(&mut stages, &mut BTreeSet::new());
    let tails = builder.sequence(&stages, vec![(ENTRY.into(), None)], "")?;
    builder.ends.extend(tails);
    let before = outline(base);
    if shape(&stages) == shape(&before) {
        // The order is as it was, so the edges are too, however they were drawn.
        let changed: BTreeMap<_, _> =
            builder.nodes.into_iter().map(|node| (node.id.clone(), node)).collect();
        let keep = |node: &Node| {
            changed
                .get(&node.id)
                .filter(|_| node.kind != Some(NodeKind::Join))
                .unwrap_or(node)
                .clone()
        };
        source.flow_draft.nodes = old.nodes.iter().map(keep).collect();
    } else {
        builder.finish(&before);
    }
    let FlowDraft { nodes, limits, layout, revision, .. } = &mut source.flow_draft;
    let needed =
        nodes.iter().map(|it| it.each.as_ref().map_or(1, |_| 1 + Each::MAX_ITEMS)).sum::<u32>();
    if nodes.len() > old.nodes.len()
        && needed > limits.max_node_dispatches.unwrap_or(DEFAULT_DISPATCHES)
    {
        limits.max_node_dispatches = Some(needed);
    }
    layout.retain(|id, _| nodes.iter().any(|node| node.id == *id));
    *revision += 1;
    source
        .cf_drafts
        .retain(|draft| nodes.iter().any(|node| node.cf_ref == Some(draft.reference())));
    Ok(source)
}

/// A stage's position and id, with the case that it lies in and whether that ends the flow.
type Slot<'a> = (String, Option<&'a String>, Option<(&'a String, bool)>);

/// What a list says of the order of steps, and nothing else.
fn shape(stages: &[Stage]) -> Vec<Slot<'_>> {
    let mut parts = Vec::new();
    walk(stages, "", &mut |position, stage, route| {
        parts.push((
            position.into(),
            stage.id.as_ref(),
            route.map(|it| (&it.case_id, it.ends_flow)),
        ))
    });
    parts
}

struct Builder<'a> {
    base: &'a FlowSource,
    published: &'a Catalogue,
    source: &'a mut FlowSource,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// The tails that lead to an output.
    ends: Vec<Tail>,
}

impl Builder<'_> {
    fn old(&self, id: &str) -> Option<&Node> {
        self.base.flow_draft.nodes.iter().find(|node| node.id == id)
    }

    /// Gives each stage the id of the step that it stands for: by id, else by capability or name.
    fn identify(&self, stages: &mut [Stage], taken: &mut BTreeSet<String>) {
        for stage in stages {
            let kind = match stage.kind {
                StageKind::Parallel => None,
                StageKind::Branch => Some(NodeKind::Branch),
                _ => Some(NodeKind::CfCall),
            };
            let open =
                || {
                    self.base.flow_draft.nodes.iter().filter(|node| {
                        kind.is_some() && node.kind == kind && !taken.contains(&node.id)
                    })
                };
            let found = open().find(|node| Some(&node.id) == stage.id.as_ref());
            let found = found.or_else(|| {
                open().find(|node| node.name.as_ref().unwrap_or(&node.id) == &stage.name)
            });
            let found = found.or_else(|| {
                open().find(|node| {
                    node.cf_ref.as_ref().is_some_and(|it| {
                        !it.is_builtin() && Some(&it.cf_id) == stage.cf_id.as_ref()
                    })
                })
            });
            stage.id = found.map(|node| node.id.clone());
            taken.extend(stage.id.clone());
            stage.routes.iter_mut().for_each(|route| self.identify(&mut route.stages, taken));
        }
    }

    fn fresh(&self, prefix: &str, kind: NodeKind) -> Node {
        let is_free =
            |id: &String| self.old(id).is_none() && !self.nodes.iter().any(|node| node.id == *id);
        let id = (1..).map(|number| format!("{prefix}-{number}")).find(is_free).unwrap_or_default();
        Node { id, kind: Some(kind), ..Node::default() }
    }

    fn add(&mut self, node: Node, tails: Vec<Tail>) -> Vec<Tail> {
        for (from, case_id) in tails {
            let when = case_id.map(|case| When {
                outcome: EdgeOutcome::BranchCase,
                case_id: Some(case),
                guard: false,
            });
            self.edges.push(Edge { id: String::new(), from, to: node.id.clone(), when });
        }
        let tail = (node.id.clone(), None);
        self.nodes.push(node);
        vec![tail]
    }

    fn sequence(
        &mut self,
        stages: &[Stage],
        mut tails: Vec<Tail>,
        prefix: &str,
    ) -> Result<Vec<Tail>> {
        for (number, stage) in (1..).zip(stages) {
            let position = format!("{prefix}{number}");
            if tails.is_empty() {
                return Err(invalid(&position, "Every route before it ends the flow.").into());
            }
            let old = stage.id.as_ref().and_then(|id| self.old(id)).cloned();
            tails = match stage.kind {
                StageKind::Parallel => self.parallel(stage, &tails, &position)?,
                StageKind::Branch => self.branch(stage, old, tails, &position)?,
                _ => {
                    let node = self
                        .step(stage, old)
                        .map_err(|message| Error::from(invalid(&position, message)))?;
                    self.add(node, tails)
                }
            };
        }
        Ok(tails)
    }

    fn parallel(&mut self, stage: &Stage, tails: &[Tail], position: &str) -> Result<Vec<Tail>> {
        let mut ends = Vec::new();
        for (number, route) in (1..).zip(&stage.routes) {
            ends.extend(self.sequence(
                &route.stages,
                tails.to_vec(),
                &format!("{position}.{number}."),
            )?);
        }
        let follows_an_end = |edge: &&Edge| ends.iter().any(|(id, _)| *id == edge.from);
        let followers = self
            .base
            .flow_draft
            .edges
            .iter()
            .filter(follows_an_end)
            .filter_map(|edge| self.old(&edge.to));
        let mut joins = followers.filter(|node| {
            node.kind == Some(NodeKind::Join) && !self.nodes.iter().any(|it| it.id == node.id)
        });
        let join = joins.next().cloned().unwrap_or_else(|| Node {
            mode: Some(JoinMode::All),
            ..self.fresh("join", NodeKind::Join)
        });
        Ok(self.add(join, ends))
    }

    fn branch(
        &mut self,
        stage: &Stage,
        old: Option<Node>,
        tails: Vec<Tail>,
        position: &str,
    ) -> Result<Vec<Tail>> {
        let mut node = old.unwrap_or_else(|| self.fresh("branch", NodeKind::Branch));
        node.name = Some(stage.name.clone()).filter(|name| !name.is_empty()).or(node.name);
        node.cond = stage
            .cond
            .as_ref()
            .filter(|it| !it.is_empty())
            .map(|field| json!({ "$get": field }))
            .or(node.cond);
        node.cases = stage.routes.iter().map(|route| route.case_id.clone()).collect();
        node.default_case.take_if(|case| !node.cases.contains(case));
        let known = node.case_conditions.take().unwrap_or_default();
        let prose = stage.routes.iter().filter_map(|route| {
            let text =
                Some(&route.condition).filter(|it| !it.is_empty()).or(known.get(&route.case_id))?;
            Some((route.case_id.clone(), text.clone()))
        });
        node.case_conditions = Some(BTreeMap::from_iter(prose)).filter(|prose| !prose.is_empty());
        let (id, mut open) = (node.id.clone(), Vec::new());
        self.add(node, tails);
        for (number, route) in (1..).zip(&stage.routes) {
            let tails = self.sequence(
                &route.stages,
                vec![(id.clone(), Some(route.case_id.clone()))],
                &format!("{position}.{number}."),
            )?;
            if route.ends_flow { &mut self.ends } else { &mut open }.extend(tails);
        }
        Ok(open)
    }

    fn step(&mut self, stage: &Stage, old: Option<Node>) -> Result<Node, String> {
        let mut node = old.unwrap_or_else(|| self.fresh("step", NodeKind::CfCall));
        node.name = Some(stage.name.clone()).filter(|name| !name.is_empty()).or(node.name);
        let tool = match (stage.kind, Tool::of(&node), &stage.command, &stage.does) {
            (StageKind::Command, Some(Tool::Command(old)), Some(command), _) => {
                Tool::Command(CommandInput { command: command.clone(), ..old })
            }
            (StageKind::Command, _, Some(command), _) => {
                Tool::Command(CommandInput { command: command.clone(), ..CommandInput::default() })
            }
            (StageKind::Approval, _, _, Some(question)) => {
                Tool::Approval(ApprovalInput { question: question.clone() })
            }
            (_, Some(_), None, None) => return Ok(node),
            (StageKind::CfCall, ..) => return self.task(stage, node),
            _ => return Err("It lacks its `command`, or its question in `does`.".into()),
        };
        let (cf_ref, tool_input) = tool.call();
        if node.cf_ref.as_ref().is_some_and(|old| *old != cf_ref) {
            node = Node {
                id: node.id,
                kind: node.kind,
                name: node.name,
                uses: node.uses,
                ..Node::default()
            };
        }
        Ok(Node { cf_ref: Some(cf_ref), tool_input: Some(tool_input), ..node })
    }

    fn task(&mut self, stage: &Stage, node: Node) -> Result<Node, String> {
        let node = Node { tool_input: None, effects: None, ..node };
        let called = node.cf_ref.as_ref();
        if let Some(id) = stage
            .cf_id
            .as_ref()
            .filter(|id| !id.is_empty() && Some(*id) != called.map(|it| &it.cf_id))
        {
            let versions = self.published.values().filter(|it| it.cf_id == *id);
            let latest = versions
                .max_by_key(|it| it.draft.revision)
                .ok_or_else(|| format!("The catalogue has no `{id}`."))?;
            return Ok(Node { cf_ref: Some(latest.draft.reference()), ..node });
        }
        let own = self.base.cf_drafts.iter().find(|draft| Some(&draft.reference()) == called);
        let old = own.or_else(|| Some(&self.published.get(called?)?.draft));
        let mut draft = old
            .cloned()
            .unwrap_or_else(|| CfDraft { name: stage.name.clone(), ..CfDraft::default() });
        draft.does = stage.does.clone().unwrap_or(draft.does);
        (draft.input, draft.output) =
            (stage.input.clone().or(draft.input), stage.output.clone().or(draft.output));
        draft.process = stage.process.clone().or(draft.process);
        if let Some(effects) = &stage.effects {
            draft.effects =
                effects.iter().filter_map(|effect| describe(effect, &draft.effects)).collect();
        }
        if old == Some(&draft) {
            return Ok(node);
        } else if draft.does.trim().is_empty() {
            return Err("It does not say what it does.".into());
        }
        // A capability that another step also calls, or that is only published, is left as it is.
        let callers =
            self.base.flow_draft.nodes.iter().filter(|it| it.cf_ref.as_ref() == called).count();
        if own.is_some() && callers == 1 {
            draft.revision = draft.revision.max(1) + 1;
        } else {
            let name = Digest::of_json(&(&self.base.flow_draft.flow_id, &node.id, &draft)).name();
            (draft.cf_id, draft.revision) = (format!("cf-{}", &name[..12]), 1);
        }
        let cf_ref = Some(draft.reference());
        self.source.cf_drafts.push(draft);
        Ok(Node { cf_ref, ..node })
    }

    /// Adds the outputs, and all of the earlier draft that stages cannot speak of: its failure
    /// edges, and the steps that were not `shown`.
    fn finish(mut self, shown: &[Stage]) {
        let old = &self.base.flow_draft;
        let outputs: Vec<_> =
            old.nodes.iter().filter(|node| node.kind == Some(NodeKind::Output)).collect();
        let usual = Node {
            id: "output".into(),
            kind: Some(NodeKind::Output),
            output_id: Some("result".into()),
            ..Node::default()
        };
        let mut by_output = BTreeMap::<_, (Node, Vec<Tail>)>::new();
        for tail in std::mem::take(&mut self.ends) {
            let led_to = |output: &&&Node| {
                old.edges.iter().any(|it| {
                    it.from == tail.0
                        && it.to == output.id
                        && it.when.as_ref().and_then(|it| it.case_id.as_ref()) == tail.1.as_ref()
                })
            };
            let output = outputs.iter().find(led_to).or(outputs.first()).copied().unwrap_or(&usual);
            by_output
                .entry(output.id.clone())
                .or_insert_with(|| (output.clone(), Vec::new()))
                .1
                .push(tail);
        }
        by_output.into_values().for_each(|(output, tails)| _ = self.add(output, tails));

        let shown: BTreeSet<_> = shape(shown).into_iter().filter_map(|(_, id, _)| id).collect();
        let listed: BTreeSet<_> = self.nodes.iter().map(|node| node.id.clone()).collect();
        let is_hidden = |id: &String| !listed.contains(id) && !shown.contains(id);
        let mut open: Vec<_> = old
            .edges
            .iter()
            .filter(|it| it.outcome() == EdgeOutcome::Failed && listed.contains(&it.from))
            .collect();
        while let Some(edge) = open.pop() {
            let Some(target) = old.nodes.iter().find(|node| node.id == edge.to) else { continue };
            if listed.contains(&edge.to) || is_hidden(&edge.to) {
                self.edges.push(edge.clone());
            } else if let Some(output) =
                self.nodes.iter().find(|node| node.kind == Some(NodeKind::Output))
            {
                // The step that it led to was removed.
                self.edges.push(Edge { to: output.id.clone(), ..edge.clone() });
            }
            if is_hidden(&edge.to) && !self.nodes.iter().any(|node| node.id == edge.to) {
                self.nodes.push(target.clone());
                open.extend(old.edges.iter().filter(|it| it.from == edge.to));
            }
        }
        let ids: BTreeSet<_> = self.nodes.iter().map(|node| node.id.clone()).collect();
        self.nodes.iter_mut().for_each(|node| node.uses.retain(|id| ids.contains(id)));
        self.edges
            .iter_mut()
            .zip(1..)
            .for_each(|(edge, number)| edge.id = format!("edge-{number}"));
        (self.source.flow_draft.nodes, self.source.flow_draft.edges) = (self.nodes, self.edges);
    }
}

/// The effect, with the description that it had if it is given none.
fn describe(effect: &StageEffect, known: &[Effect]) -> Option<Effect> {
    let (r#type, description) = match effect {
        StageEffect::Named(r#type) => (*r#type, ""),
        StageEffect::Described(effect) => (effect.r#type?, effect.description.trim()),
    };
    let usual =
        known.iter().find(|it| it.r#type == Some(r#type)).cloned().unwrap_or_else(|| r#type.into());
    Some(if description.is_empty() {
        usual
    } else {
        Effect { description: description.into(), ..usual }
    })
}
