//! Follows one session: what the agent says, does and spends, and when it has to be cut off.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use agent_client_protocol::v1::schema::{
    ContentBlock, PermissionOptionKind, RequestPermissionOutcome, RequestPermissionRequest,
    SelectedPermissionOutcome, SessionUpdate, ToolCallId, ToolCallStatus, ToolKind,
};
use cflow_core::Code;
use cflow_core::{EffectState, StepError, Usage};
use cflow_host::Cancel;

use super::permission::{self, Objection};
use crate::{Assignment, Report, Trace, TraceKind};

const MAX_TRACES: usize = 500;
const MAX_OPEN_CALLS: usize = 1000;
/// Tool calls and their results are not kept, so they may be this many times the output limit.
const TRAFFIC_FACTOR: usize = 64;

pub(super) struct Watch {
    assignment: Assignment,
    /// Fires when the agent has passed a limit, or the step is stopped.
    pub(super) cut_off: Cancel,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    text: String,
    said: usize,
    traffic: usize,
    traces: usize,
    calls: BTreeMap<String, (ToolKind, String)>,
    is_in_turn: bool,
    has_prompt: bool,
    /// Whether it has called a tool that may change something.
    has_acted: bool,
    is_repairing: bool,
    /// The session's cost so far, and how much of it has been reported.
    cost: (Option<f64>, f64),
    fault: Option<StepError>,
}

impl Watch {
    pub(super) fn new(assignment: &Assignment) -> Self {
        Self {
            assignment: assignment.clone(),
            cut_off: assignment.stop.child(),
            state: Mutex::default(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn limit(&self) -> usize {
        self.assignment.profile.manifest.max_output_bytes
    }

    fn fail(&self, fault: StepError) {
        self.state().fault.get_or_insert(fault);
        self.cut_off.cancel();
    }

    pub(super) fn flood(&self) {
        self.fail(self.assignment.flooded());
    }

    /// Why the agent was cut off, unless it was the step that was stopped.
    pub(super) fn fault(&self) -> Option<StepError> {
        self.state().fault.clone()
    }

    /// Counts a line of the agent's standard output.
    pub(super) fn count(&self, bytes: usize, is_message: bool) {
        let mut state = self.state();
        *if is_message { &mut state.traffic } else { &mut state.said } += bytes;
        let is_over = state.said > self.limit() || state.traffic / TRAFFIC_FACTOR > self.limit();
        drop(state);
        if is_over {
            self.flood();
        }
    }

    pub(super) fn trace(&self, trace: Trace) {
        let mut state = self.state();
        state.traces += 1;
        let trace = match state.traces {
            ..MAX_TRACES => trace,
            MAX_TRACES => Trace::new(TraceKind::Notice, "The rest of the trace is left out")
                .variant("rest-left-out"),
            _ => return,
        };
        (self.assignment.listener)(Report::Trace(trace));
    }

    pub(super) fn begin_turn(&self) {
        let mut state = self.state();
        (state.is_repairing, state.has_prompt, state.is_in_turn) = (state.has_prompt, true, true);
        (state.text, state.said) = Default::default();
    }

    /// Reports what the turn used, if one is open, and returns what the agent said in it.
    pub(super) fn end_turn(&self, tokens: Option<u64>) -> String {
        let mut state = self.state();
        if std::mem::take(&mut state.is_in_turn) {
            let (total, reported) = state.cost;
            state.cost = (None, total.unwrap_or(reported));
            let cost_usd = total.map(|total| (total - reported).max(0.0));
            (self.assignment.listener)(Report::Used(Usage { tokens, cost_usd }));
        }
        std::mem::take(&mut state.text)
    }

    /// A turn that the provider turned away before it began used nothing.
    pub(super) fn void_turn(&self) {
        let mut state = self.state();
        state.is_in_turn &= state.has_acted || !state.calls.is_empty() || state.cost.0.is_some();
    }

    /// What the agent may have done by now. Its own word is taken only if it `has_answered`.
    pub(super) fn effects(&self, has_answered: bool) -> EffectState {
        match *self.state() {
            State { has_prompt: false, .. } => EffectState::None,
            _ if !has_answered => EffectState::Unknown,
            State { is_repairing: true, .. } => EffectState::Committed,
            State { has_acted: true, .. } => EffectState::Started,
            _ => EffectState::None,
        }
    }

    pub(super) fn update(&self, update: SessionUpdate) {
        match update {
            SessionUpdate::AgentMessageChunk(chunk) => self.hear(chunk.content, true),
            SessionUpdate::AgentThoughtChunk(chunk) => self.hear(chunk.content, false),
            SessionUpdate::ToolCall(call) => {
                self.call(&call.tool_call_id, Some(call.kind), Some(call.title), Some(call.status))
            }
            SessionUpdate::ToolCallUpdate(update) => {
                self.call(
                    &update.tool_call_id,
                    update.fields.kind,
                    update.fields.title,
                    update.fields.status,
                );
            }
            SessionUpdate::Plan(plan) => {
                let steps: Vec<_> = plan.entries.into_iter().map(|entry| entry.content).collect();
                let trace = Trace::new(TraceKind::Plan, "Plan").variant("plan");
                self.trace(trace.detail(&steps.join("\n")));
            }
            SessionUpdate::UsageUpdate(usage) => {
                let Some(cost) = usage.cost.filter(|it| it.currency == "USD" && it.amount >= 0.0)
                else {
                    return;
                };
                self.state().cost.0 = Some(cost.amount);
            }
            _ => {}
        }
    }

    fn hear(&self, content: ContentBlock, is_answer: bool) {
        let ContentBlock::Text(content) = content else { return };
        self.count(content.text.len(), false);
        if is_answer && !self.cut_off.is_cancelled() {
            self.state().text += &content.text;
        }
    }

    fn call(
        &self,
        id: &ToolCallId,
        kind: Option<ToolKind>,
        title: Option<String>,
        status: Option<ToolCallStatus>,
    ) {
        let mut state = self.state();
        if state.calls.len() >= MAX_OPEN_CALLS {
            state.calls.pop_first();
        }
        let is_new = !state.calls.contains_key(&*id.0);
        let call = state.calls.entry(id.0.to_string()).or_insert((ToolKind::Other, String::new()));
        *call = (
            kind.unwrap_or(call.0),
            title.map_or_else(|| call.1.clone(), |it| Trace::new(TraceKind::Tool, &it).title),
        );
        let (kind, trace) = (call.0, Trace::new(TraceKind::Tool, &call.1));
        state.has_acted |= !matches!(kind, ToolKind::Read | ToolKind::Search | ToolKind::Think);
        let is_overspent = self
            .assignment
            .allowance
            .cost_usd
            .zip(state.cost.0)
            .is_some_and(|(left, cost)| cost > left);
        drop(state);
        match status {
            Some(ToolCallStatus::Completed) => self.trace(trace.status("completed")),
            Some(ToolCallStatus::Failed) => self.trace(trace.status("failed")),
            _ => {}
        }
        // Not when the cost is reported: agents do that as they finish, and finished work is kept.
        if is_new && is_overspent {
            let (message, next) = (
                "The run has spent all its money, so the agent was stopped.",
                "Raise or remove the flow's budget.",
            );
            self.fail(
                StepError::new(Code::BudgetExceeded, message, next)
                    .with_variant("money-spent")
                    .permanent(),
            );
        }
    }

    /// Answers a request for permission. A yes is for this once only.
    pub(super) fn decide(&self, request: RequestPermissionRequest) -> RequestPermissionOutcome {
        let (id, fields) = (&request.tool_call.tool_call_id, &request.tool_call.fields);
        let mut state = self.state();
        let known = state.calls.get(&*id.0).cloned();
        let kind = fields.kind.or(known.as_ref().map(|it| it.0)).unwrap_or(ToolKind::Other);
        let title = fields.title.clone().or(known.map(|it| it.1)).unwrap_or_default();
        let Assignment { effects, folder, .. } = &self.assignment;
        let objection = match state.is_repairing {
            true => {
                Some(Objection::new("work-over", "the work is over, and only the answer is wanted"))
            }
            false => permission::objection(kind, &permission::paths(fields), effects, folder),
        };
        state.has_acted |= objection.is_none()
            && !matches!(kind, ToolKind::Read | ToolKind::Search | ToolKind::Think);
        drop(state);
        let once = objection.is_none().then_some(PermissionOptionKind::AllowOnce);
        let mut wanted = once
            .into_iter()
            .chain([PermissionOptionKind::RejectOnce, PermissionOptionKind::RejectAlways]);
        let chosen =
            wanted.find_map(|kind| request.options.iter().find(|option| option.kind == kind));
        let trace = Trace::new(TraceKind::Tool, &title);
        self.trace(match chosen {
            Some(option) if option.kind == PermissionOptionKind::AllowOnce => {
                trace.status("allowed")
            }
            _ => {
                let not_once = Objection::new("not-once", "it cannot be allowed just once");
                let Objection { variant, text } = objection.unwrap_or(not_once);
                trace.status("denied").variant(variant).detail(text)
            }
        });
        match chosen.filter(|_| !self.cut_off.is_cancelled()) {
            Some(option) => RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(
                option.option_id.clone(),
            )),
            None => RequestPermissionOutcome::Cancelled,
        }
    }
}
