//! Turns the short form into a draft: a node for each step, and one output after the last ones.

use std::collections::BTreeMap;

use cflow_core::{Code, Digest};
use serde_json::{Value, json};

use super::ReadFile;
use super::lenient::{ShortOr, Texts};
use super::origins::Origins;
use super::short::{Branch, Extract, ShortFlow, Step};
use super::wiring::{OUTPUT, wire};
use crate::compile::{DEFAULT_DISPATCHES, is_id};
use crate::problems::{At, Message, Problems};
use crate::{
    ApprovalInput, CfDraft, CommandInput, Each, EffectType, ErrorAction, ExtractInput,
    ExtractSource, FlowCall, FlowDraft, FlowSource, Node, NodeKind, OnError, Tool, ValueSource,
};

/// The first part of a path that starts at the flow's input.
const INPUT: &str = "input";
const DEFAULT_AGENT: &str = "default";

pub(super) struct Lowering<'a> {
    pub(super) source: FlowSource,
    pub(super) origins: Origins,
    /// The index of each step, by its id.
    pub(super) ids: BTreeMap<String, usize>,
    pub(super) problems: &'a mut Problems,
    read_file: ReadFile<'a>,
}

pub(super) fn lower(
    flow: ShortFlow,
    file_stem: &str,
    read_file: ReadFile,
    problems: &mut Problems,
) -> (FlowSource, Origins) {
    let ShortFlow { name, objective, input, mut limits, budget, resources, steps } = flow;
    let name = name.map_or(file_stem.to_owned(), |name| name.0);
    limits.max_duration_ms = budget.time.map(|span| span.0).or(limits.max_duration_ms);
    limits.max_tokens = budget.tokens.or(limits.max_tokens);
    limits.max_cost_usd = budget.cost.or(limits.max_cost_usd);
    let draft = FlowDraft {
        flow_id: name.clone(),
        revision: 1,
        name,
        objective,
        input_contract: input,
        resources,
        limits,
        ..FlowDraft::default()
    };
    let (source, origins, ids) =
        (FlowSource::new(draft, Vec::new()), Origins::default(), BTreeMap::new());
    let mut lowering = Lowering { source, origins, ids, problems, read_file };
    let names: Vec<_> =
        steps.iter().enumerate().map(|(index, step)| lowering.name(index, step)).collect();
    for ((index, step), id) in steps.iter().enumerate().zip(names) {
        let node = lowering.node(index, step, id);
        lowering.add_node(node, index);
    }
    if !steps.is_empty() {
        wire(&mut lowering, &steps);
        let output = Node { output_id: Some("result".into()), ..bare(OUTPUT, NodeKind::Output) };
        lowering.add_node(output, steps.len() - 1);
    }
    let FlowDraft { nodes, limits, .. } = &mut lowering.source.flow_draft;
    let dispatches = nodes.iter().map(|node| node.each.as_ref().map_or(1, |_| 1 + Each::MAX_ITEMS));
    limits
        .max_node_dispatches
        .get_or_insert(dispatches.fold(0, u32::saturating_add).max(DEFAULT_DISPATCHES));
    (lowering.source, lowering.origins)
}

fn bare(id: &str, kind: NodeKind) -> Node {
    Node { id: id.into(), kind: Some(kind), ..Node::default() }
}

pub(super) fn step_at(index: usize, step: &Step) -> At {
    At::new(format!("/steps/{index}")).of_node(&step.id.0)
}

fn owned(texts: Option<&Texts>) -> Vec<String> {
    texts.into_iter().flat_map(Texts::iter).map(str::to_owned).collect()
}

impl Lowering<'_> {
    fn add_node(&mut self, node: Node, step: usize) {
        self.source.flow_draft.nodes.push(node);
        self.origins.nodes.push(step);
    }

    /// The id of the step's node. A bad one gets a stand-in, so that it is one problem only.
    fn name(&mut self, index: usize, step: &Step) -> String {
        let (id, at) = (&step.id.0, step_at(index, step).key("id"));
        if !is_id(id) || id.contains('.') || id.starts_with('$') {
            let next = "Give it an `id` of 1 to 128 characters, with no dot and no `$` first.";
            self.problems.add(Code::FlowNodeIdRequired, &at, "The step has no usable id.", next);
        } else if *self.ids.entry(id.clone()).or_insert(index) != index {
            let message = format!("Another step is called `{id}`.");
            self.problems.add(Code::FlowDuplicateNode, &at, message, "Rename one.");
        } else {
            return id.clone();
        }
        format!("$step-{}", index + 1)
    }

    fn node(&mut self, index: usize, step: &Step, id: String) -> Node {
        let at = step_at(index, step);
        let on_error = step.retry.as_ref().map(|retry| {
            let (attempts, backoff) = match retry {
                ShortOr::Short(attempts) => (*attempts, None),
                ShortOr::Map(retry) => (retry.attempts.unwrap_or(3), retry.backoff),
            };
            let backoff_ms = backoff.map(|span| span.0);
            OnError { action: ErrorAction::Retry, max_attempts: Some(attempts), backoff_ms }
        });
        let mut node = Node {
            name: Some(step.name.as_ref().unwrap_or(&step.id).0.clone()),
            uses: owned(step.uses.as_ref()),
            model: step.model.clone().map(|model| model.0),
            on_error,
            output_contract: step.output.clone(),
            effects: step.effects.as_ref().map(|it| it.iter().copied().map(Into::into).collect()),
            timeout_ms: step.timeout.map(|span| span.0),
            gate: step.gate.clone(),
            isolate: step.isolate,
            sandbox: step.sandbox.clone(),
            wrap: step.wrap.clone(),
            queue: step.queue.clone().map(|queue| queue.0),
            mode: step.join,
            ..bare(&id, NodeKind::CfCall)
        };
        let keep_going = step.on_failure.as_ref().is_some_and(|it| it.0 == "continue");
        let list =
            step.each.as_ref().and_then(|path| self.source_of(path, &at.key("each"), &mut node));
        node.each = list.map(|source| Each { source, keep_going });
        let scope_from = step.gate.as_ref().and_then(|gate| gate.scope_from.as_ref());
        if let Some(path) = scope_from.filter(|path| path.split('.').next() != Some("item")) {
            let at = at.key("gate").key("scope_from");
            if self.source_of(path, &at, &mut node).is_none() {
                self.problems.give_up_on(&at);
            }
        }

        let is_agent = self.check_kind(step, &at);
        let tool = if let Some(branch) = &step.branch {
            return self.branch(branch, &at.key("branch"), node);
        } else if is_agent {
            return self.agent(index, step, node);
        } else if let Some(command) = &step.run {
            let env = step.env.iter().flatten().map(|(name, text)| (name.clone(), text.0.clone()));
            Tool::Command(CommandInput { command: command.0.clone(), env: env.collect() })
        } else if let Some(flow) = &step.flow {
            let input =
                step.input.as_ref().and_then(|it| self.source_of(it, &at.key("input"), &mut node));
            Tool::Flow(FlowCall { flow: flow.0.clone(), input, repeat: step.repeat.clone() })
        } else if let Some(question) = &step.approval {
            Tool::Approval(ApprovalInput { question: question.0.clone() })
        } else if let Some(extract) = &step.extract {
            Tool::Extract(self.extract(extract, &at.key("extract"), &mut node))
        } else if let Some(value) = &step.value {
            Tool::Value(value.clone())
        } else {
            node = Node { uses: node.uses, ..bare(&id, NodeKind::CfCall) };
            Tool::Value(Value::Null)
        };
        let (cf_ref, tool_input) = tool.call();
        Node { cf_ref: Some(cf_ref), tool_input: Some(tool_input), ..node }
    }

    /// Reports a step of no kind or of several, and returns whether it is an agent's.
    fn check_kind(&mut self, step: &Step, at: &At) -> bool {
        let kinds = [
            ("agent", step.agent.is_some()),
            ("run", step.run.is_some()),
            ("flow", step.flow.is_some()),
            ("approval", step.approval.is_some()),
            ("extract", step.extract.is_some()),
            ("branch", step.branch.is_some()),
            ("value", step.value.is_some()),
        ];
        let given: Vec<_> = kinds.iter().filter(|it| it.1).map(|it| it.0).collect();
        let is_unreadable =
            kinds.iter().any(|(key, _)| self.problems.is_unreadable(&at.key(key).pointer));
        if given.len() > 1 || (given.is_empty() && !is_unreadable) {
            let message = match given.join("` and `") {
                both if given.len() > 1 => format!("The step has both `{both}`."),
                _ => "The step does not say what it is.".into(),
            };
            let next = "Give it exactly one of `agent`, `run`, `flow`, `approval`, `extract`, `branch` and `value`.";
            self.problems.add(Code::StepKindRequired, at, message, next);
        }
        let settings = [
            ("does", step.does.is_some(), "agent"),
            ("does_file", step.does_file.is_some(), "agent"),
            ("files", step.files.is_some(), "agent"),
            ("env", step.env.is_some(), "run"),
            ("input", step.input.is_some(), "flow"),
            ("repeat", step.repeat.is_some(), "flow"),
        ];
        for (key, is_given, kind) in settings {
            if is_given && !given.is_empty() && !given.contains(&kind) {
                let message = format!("Only a step with `{kind}` has `{key}`.");
                let message = Message::with_variant("key-of-another-kind", message)
                    .with_field("key", key)
                    .with_field("kind", kind);
                self.problems.add(Code::BadValue, &at.key(key), message, "Remove it.");
            }
        }
        step.agent.is_some()
    }

    fn agent(&mut self, index: usize, step: &Step, node: Node) -> Node {
        let (at, inline) = (step_at(index, step), step.does.as_ref().map(|does| does.0.clone()));
        let does = match &step.does_file {
            Some(_) if inline.is_some() => {
                Err(Message::with_variant("task-given-twice", "The step has `does` too."))
            }
            Some(path) => (self.read_file)(path).map_err(|why| {
                Message::with_variant("file-not-read", format!("`{path}` cannot be read: {why}."))
                    .with_field("path", path)
            }),
            None => Ok(inline.unwrap_or_default()),
        };
        let does = does.unwrap_or_else(|message| {
            let next = "Give either `does`, or the path of a text file relative to the flow file.";
            self.problems.add(Code::BadValue, &at.key("does_file"), message, next);
            self.problems.give_up_on(&at.key("does"));
            String::new()
        });
        let usual: &[_] = match step.gate {
            Some(_) => &[EffectType::FileRead, EffectType::FileWrite, EffectType::Command],
            None => &[EffectType::FileRead],
        };
        let mut capability = CfDraft {
            revision: 1,
            name: node.name.clone().unwrap_or_default(),
            does: does.trim().to_owned(),
            output_contract: step.output.clone(),
            effects: step
                .effects
                .as_deref()
                .unwrap_or(usual)
                .iter()
                .copied()
                .map(Into::into)
                .collect(),
            file_references: owned(step.files.as_ref()),
            ..CfDraft::default()
        };
        // Named for its content, so that editing the file can never clash with a published version.
        capability.cf_id =
            format!("{}-{}", node.id, &Digest::of_canonical(&capability).name()[..12]);
        let cf_ref = Some(capability.reference());
        self.source.cf_drafts.push(capability);
        self.origins.capabilities.push(index);
        let executor =
            step.agent.clone().map(|agent| agent.0).filter(|agent| agent != DEFAULT_AGENT);
        Node { cf_ref, executor, effects: None, output_contract: None, ..node }
    }

    fn branch(&mut self, branch: &Branch, at: &At, mut node: Node) -> Node {
        node.kind = Some(NodeKind::Branch);
        match &branch.cases {
            Some(ShortOr::Short(cases)) => {
                node.cases = cases.iter().map(|it| it.0.clone()).collect()
            }
            Some(ShortOr::Map(cases)) => {
                node.cases = cases.keys().cloned().collect();
                let prose = |it: &Value| it.as_str().unwrap_or_default().to_owned();
                node.case_conditions =
                    Some(cases.iter().map(|(case, it)| (case.clone(), prose(it))).collect());
            }
            None => {}
        }
        node.default_case = branch.default.clone().map(|case| case.0);
        let unlisted = node
            .default_case
            .clone()
            .filter(|it| !node.cases.is_empty() && !node.cases.contains(it));
        node.cases.extend(unlisted);
        node.executor = branch.agent.clone().filter(|agent| agent != DEFAULT_AGENT);
        node.cond = branch.on.as_ref().map(|path| {
            if path.contains('.') || path == INPUT || self.ids.contains_key(path) {
                self.source_of(path, &at.key("on"), &mut node)
                    .map_or(json!(""), |it| json!({ "$at": it }))
            } else {
                json!({ "$get": path })
            }
        });
        node
    }

    fn extract(
        &mut self,
        extract: &ShortOr<Texts, Extract>,
        at: &At,
        node: &mut Node,
    ) -> ExtractInput {
        let listed = |files| ExtractSource::Files { paths: owned(files) };
        let extract = match extract {
            ShortOr::Map(extract) => extract,
            ShortOr::Short(files) => &Extract { files: Some(files.clone()), ..Extract::default() },
        };
        if extract.from.is_some() && extract.files.is_some() {
            let message =
                Message::with_variant("files-given-twice", "It has both `files` and `from`.");
            self.problems.add(Code::BadValue, at, message, "Remove one.");
        }
        let source = match &extract.from {
            Some(path) => {
                let source = self.source_of(path, &at.key("from"), node);
                ExtractSource::Input(
                    source.unwrap_or(ValueSource::FlowInput { pointer: String::new() }),
                )
            }
            None => listed(extract.files.as_ref()),
        };
        let (encoding, max_chars) = (extract.encoding.clone(), extract.max_chars);
        ExtractInput { source, encoding, max_chars, require_all: extract.all }
    }

    /// Reads a path such as `input.files` or `STEP.items`, and has `node` get that step's output.
    fn source_of(&mut self, path: &str, at: &At, node: &mut Node) -> Option<ValueSource> {
        let mut parts = path.split('.');
        let start = parts.next().unwrap_or_default();
        let pointer = parts.fold(At::default(), |at, key| at.key(key)).pointer;
        if start == INPUT && self.ids.contains_key(INPUT) {
            let message = "`input` is both the flow's input and a step.";
            let message = Message::with_variant("step-named-input", message);
            self.problems.add(Code::BadValue, at, message, "Rename the step.");
            return None;
        } else if self.ids.contains_key(start) {
            if !node.uses.iter().any(|used| used == start) {
                node.uses.push(start.into());
            }
            return Some(ValueSource::Upstream { node_id: start.into(), pointer });
        } else if start == INPUT {
            return Some(ValueSource::FlowInput { pointer });
        }
        let names = self.ids.keys().map(String::as_str).chain([INPUT]);
        let next =
            self.problems.suggest(start, names, "Start the path with `input` or a step's id.");
        self.problems.add(
            Code::SourceNotUpstream,
            at,
            format!("There is no step `{start}`."),
            next,
        );
        None
    }
}
