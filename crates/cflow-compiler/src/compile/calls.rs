//! The rules about a node that calls an agent, a built-in tool or a flow.

use cflow_core::{Code, Network, NetworkUser, Pattern, RepoPath};

use super::Catalogue;
use super::nodes::Checker;
use crate::capability::check_effects;
use crate::problems::Message;
use crate::scope::ScopeSource;
use crate::tool_fault::ToolFault;
use crate::{
    CfVersion, EffectType, ErrorAction, ExtractSource, FlowCall, GateSpec, Program, Tool, builtins,
};

impl Checker<'_> {
    pub(super) fn call(&mut self, programs: &Catalogue) {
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
                let missing = ToolFault::Unreadable("it has no `toolInput`".into());
                let tool = input.as_ref().map_or(Err(missing), |it| Tool::read(tool, it));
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
            ("queue", node.queue.is_some()),
        ];
        let runs_flow = matches!(Tool::of(node), Some(Tool::Flow(_)));
        for (key, is_given) in given {
            if is_given && unfit.contains(&key) && runs_flow {
                let next =
                    "Put it on the steps of that flow. For a time limit, give it a `budget`.";
                let message = Message::with_variant(
                    "setting-not-for-flows",
                    "A step that runs a flow cannot have this.",
                );
                self.add(Code::BadValue, key, message, next);
            } else if is_given && unfit.contains(&key) {
                self.misplaced(key);
            } else if runs_flow {
                continue;
            } else if is_given && !changes_things && matches!(key, "gate" | "isolate") {
                let next = "Give it the effect `file-write`, or remove this.";
                let message = Message::with_variant(
                    "changes-no-files",
                    "The step declares no change to files.",
                );
                self.add(Code::BadValue, key, message, next);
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
    fn tool(&mut self, tool: Result<Tool, ToolFault>) -> &'static [&'static str] {
        const FOR_QUESTIONS: [&str; 10] = [
            "executor",
            "model",
            "effects",
            "gate",
            "isolate",
            "onError",
            "timeoutMs",
            "sandbox",
            "wrap",
            "queue",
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
                &["executor", "model", "effects", "gate", "isolate", "sandbox", "wrap", "queue"]
            }
            Err(fault) => {
                self.add(Code::ToolInputInvalid, "toolInput", fault.message(), "Correct it.");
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
                let message = Message::with_variant("input-with-each", message);
                self.add(Code::BadValue, "toolInput/input", message, "Remove `input`.");
            }
        }
        if call.repeat.is_some() && self.node.isolate {
            let message =
                "Each round would start from `HEAD` again, and leave a branch of its own.";
            let next = "Put this step in a flow of its own, and isolate the step that runs that.";
            let message = Message::with_variant("rounds-isolated", message);
            self.add(Code::BadValue, "isolate", message, next);
        }
    }

    fn gate(&mut self, gate: &GateSpec) {
        match gate.scope_source() {
            Some(ScopeSource::Value(source)) => self.read("gate/scope_from", &source),
            Some(ScopeSource::Item(_)) if self.node.each.is_none() => {
                let next = "Start the path with `input` or a step's id.";
                let message = Message::with_variant("item-without-each", "The step has no `each`.");
                self.add(Code::BadValue, "gate/scope_from", message, next);
            }
            _ => {}
        }
        if gate.approval.as_ref().is_some_and(|question| question.trim().is_empty()) {
            let message = Message::with_variant("setting-blank", "The question is blank.")
                .with_field("setting", "approval");
            self.add(Code::BadValue, "gate/approval", message, "Ask one.");
        }
        if gate.scope.is_empty() {
            let next = "List the files and folders that may change, tests included.";
            let message = Message::with_variant("scope-empty", "An empty scope allows no change.");
            self.add(Code::BadScope, "gate/scope", message, next);
        }
        for finding in Pattern::of_scope(&RepoPath::ROOT, &gate.scope)
            .err()
            .iter()
            .flat_map(|it| it.findings())
        {
            let message = format!("`{}`: {}", finding.subject, finding.message);
            self.add(
                finding.code,
                "gate/scope",
                Message::repeating(finding, message),
                &finding.next,
            );
        }
        if gate.review.as_ref().is_some_and(|it| it.agent.trim().is_empty()) {
            let message = Message::with_variant("setting-blank", "The review names no agent.")
                .with_field("setting", "review");
            self.add(Code::BadValue, "gate/review", message, "Add `agent`.");
        }
        if gate.tester.as_ref().is_some_and(|it| it.agent.trim().is_empty()) {
            let message = Message::with_variant("setting-blank", "The tester names no agent.")
                .with_field("setting", "tester");
            self.add(Code::BadValue, "gate/tester", message, "Add `agent`.");
        } else if gate.tester.is_some()
            && gate.kind.is_some_and(|kind| kind != cflow_core::Kind::Change)
        {
            let message =
                "A tester's tests must fail on the old code, so the kind must be `change`.";
            let message = Message::with_variant("tester-needs-change", message);
            self.add(Code::BadValue, "gate/tester", message, "Take `tester` or `kind` out.");
        }
    }
}
