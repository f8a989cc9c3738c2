//! The rules about one node.

use std::collections::{BTreeMap, BTreeSet};

use cflow_core::Code;

use super::{Catalogue, is_hashable, node_at};
use crate::problems::{At, Message, Problems};
use crate::{Condition, ENTRY, FlowDraft, Node, NodeKind, ValueSource, contract};

const MAX_ID_CHARS: usize = 128;
const MAX_ATTEMPTS: u32 = 100;
const MAX_GATE_ATTEMPTS: u32 = 10;
/// Thirty days.
pub(crate) const MAX_TIMEOUT_MS: u64 = 30 * 24 * 3_600_000;

pub(crate) fn is_id(id: &str) -> bool {
    !id.trim().is_empty() && id.chars().count() <= MAX_ID_CHARS && !id.contains(char::is_control)
}

/// The index of each node, by its id.
pub(super) fn index<'a>(draft: &'a FlowDraft, problems: &mut Problems) -> BTreeMap<&'a str, usize> {
    let mut ids = BTreeMap::new();
    for (index, Node { id, .. }) in draft.nodes.iter().enumerate() {
        if !is_id(id) || id == ENTRY {
            let next = format!("Give it an id of 1 to {MAX_ID_CHARS} characters.");
            let at = node_at(draft, index).key("id");
            problems.add(Code::FlowNodeIdRequired, &at, "The step has no usable id.", next);
        } else if *ids.entry(id.as_str()).or_insert(index) != index {
            let (at, message) =
                (node_at(draft, index).key("id"), format!("Another step is called `{id}`."));
            problems.add(Code::FlowDuplicateNode, &at, message, "Rename one.");
        }
    }
    ids
}

/// Checks `node`, and returns the steps whose output it reads, each with the place that says so.
pub(super) fn check(
    node: &Node,
    at: &At,
    programs: &Catalogue,
    problems: &mut Problems,
) -> Vec<(At, String)> {
    let mut checker = Checker { node, at, problems, reads: Vec::new() };
    checker.run(programs);
    checker.reads
}

pub(super) struct Checker<'a> {
    pub(super) node: &'a Node,
    pub(super) at: &'a At,
    pub(super) problems: &'a mut Problems,
    reads: Vec<(At, String)>,
}

impl Checker<'_> {
    pub(super) fn add(
        &mut self,
        code: Code,
        key: &str,
        message: impl Into<Message>,
        next: impl Into<String>,
    ) {
        let at = key.split('/').fold(self.at.clone(), |at, key| at.key(key));
        self.problems.add(code, &at, message, next);
    }

    fn run(&mut self, programs: &Catalogue) {
        let node = self.node;
        let Some(kind) = node.kind else {
            let next = "Use `cf-call`, `branch`, `join` or `output`.";
            return self.add(Code::FlowNodeKindInvalid, "kind", "The node has no kind.", next);
        };
        self.fields_fit(kind);
        let values = [
            ("inputDefaults", &node.input_defaults, None),
            ("toolInput", &node.tool_input, None),
            ("cond", &node.cond, None),
            ("inputContract", &node.input_contract, Some(Code::FlowInputContractInvalid)),
            ("outputContract", &node.output_contract, Some(Code::FlowOutputContractInvalid)),
        ];
        for (key, value, code) in values.into_iter().filter(|(_, value, _)| value.is_some()) {
            let at = self.at.key(key);
            let is_hashable = is_hashable(value.as_ref(), &at, self.problems);
            if let Some(code) = code.filter(|_| is_hashable) {
                contract::check(value.as_ref(), code, &at, self.problems);
            }
        }
        self.numbers();
        self.confinement();
        self.queue();
        match kind {
            NodeKind::CfCall => self.call(programs),
            NodeKind::Branch => self.branch(),
            NodeKind::Join | NodeKind::Output => {}
        }
    }

    /// A field that would be ignored is refused, since its author expects something of it.
    fn fields_fit(&mut self, kind: NodeKind) {
        use NodeKind::{Branch, CfCall, Join, Output};
        let node = self.node;
        let fields: [(_, _, &[_]); 21] = [
            ("cfRef", node.cf_ref.is_some(), &[CfCall]),
            ("executor", node.executor.is_some(), &[CfCall, Branch]),
            ("model", node.model.is_some(), &[CfCall, Branch]),
            ("onError", node.on_error.is_some(), &[CfCall, Branch]),
            ("timeoutMs", node.timeout_ms.is_some(), &[CfCall, Branch]),
            ("sandbox", node.sandbox.is_some(), &[CfCall, Branch]),
            ("wrap", node.wrap.is_some(), &[CfCall, Branch]),
            ("queue", node.queue.is_some(), &[CfCall, Branch]),
            ("inputDefaults", node.input_defaults.is_some(), &[CfCall]),
            ("toolInput", node.tool_input.is_some(), &[CfCall]),
            ("inputContract", node.input_contract.is_some(), &[CfCall]),
            ("outputContract", node.output_contract.is_some(), &[CfCall]),
            ("effects", node.effects.is_some(), &[CfCall]),
            ("each", node.each.is_some(), &[CfCall]),
            ("gate", node.gate.is_some(), &[CfCall]),
            ("isolate", node.isolate, &[CfCall]),
            ("cond", node.cond.is_some(), &[Branch]),
            ("cases", !node.cases.is_empty() || node.case_conditions.is_some(), &[Branch]),
            ("defaultCase", node.default_case.is_some(), &[Branch]),
            ("onUpstreamFailure", node.on_upstream_failure.is_some(), &[Join]),
            ("outputId", node.output_id.is_some(), &[Output]),
        ];
        for (key, _, _) in
            fields.iter().filter(|(_, given, kinds)| *given && !kinds.contains(&kind))
        {
            self.misplaced(key);
        }
    }

    pub(super) fn misplaced(&mut self, key: &str) {
        let code = if key == "toolInput" { Code::ToolInputInvalid } else { Code::BadValue };
        let message = "This setting means nothing for this kind of step.";
        self.add(code, key, Message::with_variant("setting-misplaced", message), "Remove it.");
    }

    fn numbers(&mut self) {
        let Node { on_error, gate, timeout_ms, .. } = self.node;
        let (on_error, gate) = (on_error.as_ref(), gate.as_ref());
        let numbers = [
            ("timeoutMs", *timeout_ms, 1..=MAX_TIMEOUT_MS),
            ("onError/backoffMs", on_error.and_then(|it| it.backoff_ms), 0..=MAX_TIMEOUT_MS),
            (
                "onError/maxAttempts",
                on_error.and_then(|it| it.max_attempts).map(u64::from),
                1..=MAX_ATTEMPTS.into(),
            ),
            (
                "gate/attempts",
                gate.and_then(|it| it.attempts).map(u64::from),
                1..=MAX_GATE_ATTEMPTS.into(),
            ),
        ];
        for (key, number, range) in numbers {
            if let Some(number) = number.filter(|it| !range.contains(it)) {
                let next = format!("Give a number from {} to {}.", range.start(), range.end());
                let message = Message::with_variant(
                    "number-out-of-range",
                    format!("{number} is out of range."),
                )
                .with_field("number", number)
                .with_field("min", range.start())
                .with_field("max", range.end());
                self.add(Code::BadValue, key, message, next);
            }
        }
    }

    fn queue(&mut self) {
        if let Some(fault) = self.node.queue.as_deref().and_then(crate::queue_fault) {
            self.add(
                Code::BadValue,
                "queue",
                Message::with_variant("queue-name-unusable", fault),
                "Give the name that the workers were started with.",
            );
        }
    }

    fn confinement(&mut self) {
        let Node { sandbox, wrap, .. } = self.node;
        if wrap.is_some() && sandbox.is_some() {
            let message =
                "A wrap takes the place of `sandbox`, and neither works inside the other.";
            self.add(
                Code::BadValue,
                "wrap",
                Message::with_variant("wrap-and-sandbox", message),
                "Remove one.",
            );
        }
        let is_unusable = |text: &String| text.trim().is_empty() || text.contains('\0');
        if wrap.iter().any(is_unusable) {
            let message = Message::with_variant("setting-blank", "The wrap is blank.")
                .with_field("setting", "wrap");
            self.add(Code::BadValue, "wrap", message, "Give a command, or remove it.");
        }
        if sandbox.iter().flat_map(|it| &it.write).any(is_unusable) {
            let message = Message::with_variant("path-blank", "A path is blank.");
            self.add(Code::BadValue, "sandbox/write", message, "Remove it.");
        }
    }

    fn branch(&mut self) {
        let Node { cases, case_conditions, cond, default_case, .. } = self.node;
        let known: BTreeSet<_> = cases.iter().map(String::as_str).collect();
        if cases.is_empty() {
            self.add(Code::BranchCasesRequired, "cases", "The branch has no cases.", "List them.");
        } else if known.len() < cases.len() || !cases.iter().all(|case| is_id(case)) {
            let message = "A case is blank or repeated.";
            self.add(Code::BranchCaseIdsInvalid, "cases", message, "Give each its own name.");
        }
        let described =
            case_conditions.iter().flat_map(|it| it.keys()).map(|it| ("caseConditions", it));
        for (key, case) in described.chain(default_case.iter().map(|it| ("defaultCase", it))) {
            if !known.contains(case.as_str()) {
                let next =
                    self.problems.suggest(case, known.iter().copied(), "Add it to the cases.");
                let message =
                    Message::with_variant("case-unknown", format!("There is no case `{case}`."))
                        .with_field("case", case);
                self.add(Code::UnknownBranchCase, key, message, next);
            }
        }
        if let Some(conditions) = case_conditions {
            let lacks_prose =
                |case: &&String| conditions.get(*case).is_none_or(|it| it.trim().is_empty());
            for case in
                cases.iter().filter(lacks_prose).filter(|it| Some(*it) != default_case.as_ref())
            {
                let message = format!("The case `{case}` does not say when it holds.");
                let message =
                    Message::with_variant("case-undescribed", message).with_field("case", case);
                self.add(Code::BranchConditionRequired, "caseConditions", message, "Describe it.");
            }
        }
        match cond.as_ref().map(Condition::new) {
            Some(Ok(condition)) => {
                condition.sources().into_iter().for_each(|it| self.read("cond", it))
            }
            Some(Err(refusal)) => {
                let message = Message::repeating(&refusal, refusal.message.clone());
                self.add(refusal.code, "cond", message, &refusal.next);
            }
            None if case_conditions.is_none() && !cases.is_empty() => self.add(
                Code::BranchConditionRequired,
                "cond",
                "The branch has no way to decide.",
                "Name the field that holds the case, or describe each case for an agent.",
            ),
            None => {}
        }
    }

    pub(super) fn read(&mut self, key: &str, source: &ValueSource) {
        let (step, pointer) = source.parts();
        if !pointer.is_empty() && !pointer.starts_with('/') {
            let message = format!("`{pointer}` is no JSON Pointer.");
            let message =
                Message::with_variant("pointer-invalid", message).with_field("pointer", pointer);
            self.add(Code::BadValue, key, message, "Start it with `/`.");
        }
        self.reads.extend(step.map(|id| (self.at.key(key), id.to_owned())));
    }
}
