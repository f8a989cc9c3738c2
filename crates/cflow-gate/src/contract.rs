//! What an agent is told: its contract for one dispatch, and the standing protocol.

use std::fmt;

use cflow_core::Kind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::card::Draft;

/// What a dispatched agent is there to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Role {
    /// Does the work.
    #[default]
    Executor,
    /// Reviews it, and edits nothing.
    Auditor,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Executor => "executor",
            Self::Auditor => "auditor",
        })
    }
}

/// The four lines of a contract, then `message` after a blank line.
pub fn contract(card: &Draft, role: Role, message: Option<&str>) -> String {
    let format = match role {
        Role::Executor => {
            "at most 300 characters: the outcome, edits by file:line, checks run, open risks"
        }
        Role::Auditor => {
            "at most 200 characters: the ruling, failure class, scope, evidence, remarks"
        }
    };
    let [objective, guidance, boundaries] = terms(card, role);
    let lines = [objective, line("output format", format), guidance, boundaries].join("\n");
    match message.filter(|message| !message.trim().is_empty()) {
        Some(message) => format!("{lines}\n\n{message}"),
        None => lines,
    }
}

/// The contract of a flow's step, whose output has a format of its own.
pub fn step_contract(card: &Draft) -> String {
    terms(card, Role::Executor).join("\n")
}

/// The lines on the objective, the tools and the boundaries.
fn terms(card: &Draft, role: Role) -> [String; 3] {
    let mut objective = card.goal.clone();
    if !card.acceptance.is_empty() {
        objective += &format!(" | accepted when: {}", card.acceptance.join("; "));
    }
    let command = card.command().map_or("the project's tests".into(), |it| format!("`{it}`"));
    let scope = if card.scope.is_empty() { "nothing".into() } else { card.scope.join(", ") };
    let (guidance, boundaries) = match role {
        Role::Executor => (
            format!("verify with {command}. {}", demand(card)),
            format!("you may change only: {scope}"),
        ),
        Role::Auditor => (
            format!(
                "run {command}, and read `git status` and `git diff` yourself; trust no report"
            ),
            format!("edit nothing. The executor could change only: {scope}"),
        ),
    };
    [
        line("objective", &objective),
        line("tool guidance", &guidance),
        line("task boundaries", &boundaries),
    ]
}

/// A line break in a card's text must not start a line of the contract.
fn line(label: &str, text: &str) -> String {
    format!("{label}: {}", text.replace(['\r', '\n'], " "))
}

fn demand(card: &Draft) -> &'static str {
    match card.kind {
        _ if card.scope.is_empty() => {
            "This card allows no edit, so there is nothing to prove and no PASS to ask for."
        }
        Kind::Tests => "Change only tests, and leave what the old ones expect as it is.",
        Kind::Repro => "Add a test that fails, and fix nothing. Every other test must still pass.",
        Kind::Docs => "Change only docs.",
        Kind::Chore => {
            "Change no behaviour: only versions, dependencies, layout, types, tooling, assets, tests or docs."
        }
        Kind::Refactor => "Keep behaviour as it is: the old tests must pass unchanged.",
        _ => {
            "Some test must fail without your change and pass with it; add one if none does. Do \
             not weaken, skip or delete an old test."
        }
    }
}

/// The standing rules, as text for an agent to read.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub struct Protocol {
    /// Which requests go through the gate, and by which calls.
    pub route_table: &'static str,
    /// The lines of a contract.
    pub four_contract: &'static str,
    /// What a report holds.
    pub report_spec: &'static str,
    /// What to do about each kind of error.
    pub error_layers: &'static str,
    /// What `flow_status` returns.
    pub state_fields: &'static str,
    /// What the audit record holds.
    pub audit_events: &'static str,
    /// Words by which a user may ask for a bypass.
    pub bypass_words: &'static str,
    /// A card to fill in.
    pub card_template: &'static str,
}

/// The protocol of this release.
pub const PROTOCOL: Protocol = Protocol {
    route_table: "T0, talk: no gate. T1, read: no gate. T2, write: call flow_start before the \
        first edit and flow_finish after the last. Step by step, that is flow_add_user_msg, \
        flow_submit_requirement, flow_claim, flow_dispatch, the work, flow_run_verify, flow_verdict.",
    four_contract: "objective: the goal and its acceptance criteria. output format: what to \
        report. tool guidance: the verify command and what the proof needs. task boundaries: the \
        scope.",
    report_spec: "Executor, 300 characters: outcome, edits by file:line, checks run, open risks. \
        Auditor, 200 characters: ruling, failure class, scope, evidence, remarks. A report is \
        never evidence; only what the gate runs is.",
    error_layers: "Infrastructure trouble: say so, and never report a pass. Your own mistake: \
        each finding has a code, a subject and a next step; follow it. Takeover: after two \
        sub-agent failures in a row, go on read-only. A hold: stop and ask the user. If you \
        cannot do the task, say why with flow_finish {giveUp: true, reason}.",
    state_fields: "has_card, tier, dispatch_count, max_dispatch, verdict, verified, \
        verify_passed, completed_ok, stale, bypass, activation_pending, outcome, proof. Only \
        completed_ok means done.",
    audit_events: "run: user_message, record, trigger, activation, dispatch_baseline, dispatch, \
        test_run, falsify, agent_result. finding: card_finding, verdict_overwrite. decision: \
        accepted, blocked, claimed, scope_violation, verdict_denied, approved, bypass_on, \
        bypass_off, bypass_denied, activation_gate_held, activation_released. resolution: \
        verdict, gave_up, withdrawn, cancelled.",
    bypass_words: "直接干, 跳过门禁, 免检, 别管流程, 不用走流程, skip the gate. No word switches \
        anything off: flow_bypass records the request, and only a person can grant it.",
    card_template: r#"FLOW_CARD: {"goal": "<what to achieve>", "quote": "<the user's words>", "scope": ["<file, folder or glob>"], "acceptance": ["<how to tell>"], "files": [{"path": "<file>", "line": 1}], "verify": {"cmd": "<test command>"}, "kind": "change"}"#,
};
