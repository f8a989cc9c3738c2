//! The rules about one node.

use std::collections::{BTreeMap, BTreeSet};

use cflow_core::{Code, Network, NetworkUser, Pattern, RepoPath};

use super::{Catalogue, is_hashable, node_at};
use crate::capability::check_effects;
use crate::problems::{At, Problems};
use crate::scope::ScopeSource;
use crate::{
    CfVersion, Condition, ENTRY, EffectType, ErrorAction, ExtractSource, FlowCall, FlowDraft,
    GateSpec, Node, NodeKind, Program, Tool, ValueSource, builtins, contract,
};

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

struct Checker<'a> {
    node: &'a Node,
    at: &'a At,
    problems: &'a mut Problems,
    reads: Vec<(At, String)>,
}

impl Checker<'_> {
    fn add(&mut self, code: Code, key: &str, message: impl Into<String>, next: impl Into<String>) {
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
        let fields: [(_, _, &[_]); 20] = [
            ("cfRef", node.cf_ref.is_some(), &[CfCall]),
            ("executor", node.executor.is_some(), &[CfCall, Branch]),
            ("model", node.model.is_some(), &[CfCall, Branch]),
            ("onError", node.on_error.is_some(), &[CfCall, Branch]),
            ("timeoutMs", node.timeout_ms.is_some(), &[CfCall, Branch]),
            ("sandbox", node.sandbox.is_some(), &[CfCall, Branch]),
            ("wrap", node.wrap.is_some(), &[CfCall, Branch]),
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

    fn misplaced(&mut self, key: &str) {
        let code = if key == "toolInput" { Code::ToolInputInvalid } else { Code::BadValue };
        self.add(code, key, "This setting means nothing for this kind of step.", "Remove it.");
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
                self.add(Code::BadValue, key, format!("{number} is out of range."), next);
            }
        }
    }

    fn confinement(&mut self) {
        let Node { sandbox, wrap, .. } = self.node;
        if wrap.is_some() && sandbox.is_some() {
            let message =
                "A wrap takes the place of `sandbox`, and neither works inside the other.";
            self.add(Code::BadValue, "wrap", message, "Remove one.");
        }
        let is_unusable = |text: &String| text.trim().is_empty() || text.contains('\0');
        if wrap.iter().any(is_unusable) {
            self.add(Code::BadValue, "wrap", "The wrap is blank.", "Give a command, or remove it.");
        }
        if sandbox.iter().flat_map(|it| &it.write).any(is_unusable) {
            self.add(Code::BadValue, "sandbox/write", "A path is blank.", "Remove it.");
        }
    }

    fn call(&mut self, programs: &Catalogue) {
        let node = self.node;
        if let Some(each) = &node.each {
            self.read("each", &each.source);
        }
        if let Some(gate) = &node.gate {
            self.gate(gate);
        }
        let called = node.cf_ref.clone().unwrap_or_default();
        let Some(CfVersion { program, draft, .. }) = programs.get(&called) else {
            let known = builtins().iter().chain(programs.values()).map(|it| it.cf_id.as_str());
            let next = "Add it to `cfDrafts` with that revision, or publish it.";
            let next =
                self.problems.suggest(&called.cf_id, known.filter(|it| *it != called.cf_id), next);
            return self.add(
                Code::UnknownCf,
                "cfRef",
                format!("There is no capability `{called}`."),
                next,
            );
        };
        let effects = node.effects.as_ref().unwrap_or(&draft.effects);
        let changes_things =
            effects.iter().any(|it| it.r#type.is_some_and(EffectType::changes_things));
        let unfit: &[_] = match (program, &node.tool_input) {
            (Program::Task { .. }, _) => {
                self.agent();
                &["toolInput", "effects"]
            }
            (Program::Builtin { tool, .. }, input) => {
                let tool = input
                    .as_ref()
                    .map_or(Err("it has no `toolInput`".into()), |it| Tool::new(tool, it));
                self.tool(tool)
            }
        };
        let given = [
            ("toolInput", node.tool_input.is_some()),
            ("effects", node.effects.is_some()),
            ("executor", node.executor.is_some()),
            ("model", node.model.is_some()),
            ("gate", node.gate.is_some()),
            ("isolate", node.isolate),
            ("onError", node.on_error.as_ref().is_some_and(|it| it.action == ErrorAction::Retry)),
            ("timeoutMs", node.timeout_ms.is_some()),
            ("sandbox", node.sandbox.is_some()),
            ("wrap", node.wrap.is_some()),
        ];
        let runs_flow = matches!(Tool::of(node), Some(Tool::Flow(_)));
        for (key, is_given) in given {
            if is_given && unfit.contains(&key) && runs_flow {
                let next =
                    "Put it on the steps of that flow. For a time limit, give it a `budget`.";
                self.add(Code::BadValue, key, "A step that runs a flow cannot have this.", next);
            } else if is_given && unfit.contains(&key) {
                self.misplaced(key);
            } else if runs_flow {
                continue;
            } else if is_given && !changes_things && matches!(key, "gate" | "isolate") {
                let next = "Give it the effect `file-write`, or remove this.";
                self.add(Code::BadValue, key, "The step declares no change to files.", next);
            } else if is_given && changes_things && key == "onError" {
                self.add(
                    Code::RetryLimited,
                    key,
                    "The step has effects, so it is tried again only if it could not start, or exits with 75.",
                    "If it is safe to repeat, declare no effects: `effects: []`.",
                );
            }
        }
    }

    /// Returns the settings that mean nothing for `tool`.
    fn tool(&mut self, tool: Result<Tool, String>) -> &'static [&'static str] {
        const FOR_QUESTIONS: [&str; 9] = [
            "executor",
            "model",
            "effects",
            "gate",
            "isolate",
            "onError",
            "timeoutMs",
            "sandbox",
            "wrap",
        ];
        match tool {
            Ok(Tool::Command(_)) => {
                let effects = self.node.effects.as_deref().unwrap_or_default();
                check_effects(effects, &self.at.key("effects"), self.problems);
                &["executor", "model"]
            }
            Ok(Tool::Approval(_)) => &FOR_QUESTIONS,
            Ok(Tool::Flow(call)) => {
                self.flow(&call);
                &["executor", "model", "effects", "gate", "onError", "timeoutMs"]
            }
            Ok(tool) => {
                if let Tool::Extract(input) = tool
                    && let ExtractSource::Input(source) = input.source
                {
                    self.read("toolInput", &source);
                }
                &["executor", "model", "effects", "gate", "isolate", "sandbox", "wrap"]
            }
            Err(reason) => {
                let message = format!("The tool cannot be called: {reason}.");
                self.add(Code::ToolInputInvalid, "toolInput", message, "Correct it.");
                &[]
            }
        }
    }

    fn agent(&mut self) {
        let network = self.node.sandbox.as_ref().map(|it| it.network).unwrap_or_default();
        if ![Network::All(true), Network::Only(NetworkUser::Agent)].contains(&network) {
            let next = "To keep only the gate's checks off the network, say `network: agent`.";
            self.add(
                Code::AgentOffline,
                "sandbox/network",
                "The agent has no network either.",
                next,
            );
        }
    }

    fn flow(&mut self, call: &FlowCall) {
        if let Some(source) = &call.input {
            self.read("toolInput/input", source);
            if self.node.each.is_some() {
                let message = "With `each`, the flow's input is the item.";
                self.add(Code::BadValue, "toolInput/input", message, "Remove `input`.");
            }
        }
        if call.repeat.is_some() && self.node.isolate {
            let message =
                "Each round would start from `HEAD` again, and leave a branch of its own.";
            let next = "Put this step in a flow of its own, and isolate the step that runs that.";
            self.add(Code::BadValue, "isolate", message, next);
        }
    }

    fn gate(&mut self, gate: &GateSpec) {
        match gate.scope_source() {
            Some(ScopeSource::Value(source)) => self.read("gate/scope_from", &source),
            Some(ScopeSource::Item(_)) if self.node.each.is_none() => {
                let next = "Start the path with `input` or a step's id.";
                self.add(Code::BadValue, "gate/scope_from", "The step has no `each`.", next);
            }
            _ => {}
        }
        if gate.approval.as_ref().is_some_and(|question| question.trim().is_empty()) {
            self.add(Code::BadValue, "gate/approval", "The question is blank.", "Ask one.");
        }
        if gate.scope.is_empty() {
            let next = "List the files and folders that may change, tests included.";
            self.add(Code::BadScope, "gate/scope", "An empty scope allows no change.", next);
        }
        for finding in Pattern::of_scope(&RepoPath::ROOT, &gate.scope)
            .err()
            .iter()
            .flat_map(|it| it.findings())
        {
            let message = format!("`{}`: {}", finding.subject, finding.message);
            self.add(finding.code, "gate/scope", message, &finding.next);
        }
        if gate.review.as_ref().is_some_and(|it| it.agent.trim().is_empty()) {
            self.add(Code::BadValue, "gate/review", "The review names no agent.", "Add `agent`.");
        }
        if gate.tester.as_ref().is_some_and(|it| it.agent.trim().is_empty()) {
            self.add(Code::BadValue, "gate/tester", "The tester names no agent.", "Add `agent`.");
        } else if gate.tester.is_some()
            && gate.kind.is_some_and(|kind| kind != cflow_core::Kind::Change)
        {
            let message =
                "A tester's tests must fail on the old code, so the kind must be `change`.";
            self.add(Code::BadValue, "gate/tester", message, "Take `tester` or `kind` out.");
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
                self.add(Code::UnknownBranchCase, key, format!("There is no case `{case}`."), next);
            }
        }
        if let Some(conditions) = case_conditions {
            let lacks_prose =
                |case: &&String| conditions.get(*case).is_none_or(|it| it.trim().is_empty());
            for case in
                cases.iter().filter(lacks_prose).filter(|it| Some(*it) != default_case.as_ref())
            {
                let message = format!("The case `{case}` does not say when it holds.");
                self.add(Code::BranchConditionRequired, "caseConditions", message, "Describe it.");
            }
        }
        match cond.as_ref().map(Condition::new) {
            Some(Ok(condition)) => {
                condition.sources().into_iter().for_each(|it| self.read("cond", it))
            }
            Some(Err(reason)) => self.add(
                Code::BranchConditionInvalid,
                "cond",
                format!("It is no expression: {reason}."),
                "Use `$get`, `$at`, `$eq`, `$and` or `$or`.",
            ),
            None if case_conditions.is_none() && !cases.is_empty() => self.add(
                Code::BranchConditionRequired,
                "cond",
                "The branch has no way to decide.",
                "Name the field that holds the case, or describe each case for an agent.",
            ),
            None => {}
        }
    }

    fn read(&mut self, key: &str, source: &ValueSource) {
        let (step, pointer) = source.parts();
        if !pointer.is_empty() && !pointer.starts_with('/') {
            let message = format!("`{pointer}` is no JSON Pointer.");
            self.add(Code::BadValue, key, message, "Start it with `/`.");
        }
        self.reads.extend(step.map(|id| (self.at.key(key), id.to_owned())));
    }
}
