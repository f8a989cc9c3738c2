//! What a gated step says, to its agent and to people, when its change does not pass.

use cflow_core::{Code, Finding};
use cflow_engine::{EffectState, StepError};

use super::Job;
use super::guarded::{Progress, Stage};

pub(super) const MAX_FINDINGS: usize = 20;

impl Job {
    pub(super) fn last_refusal(&self, findings: &[Finding], progress: &Progress) -> StepError {
        if let [Finding { code: Code::ApprovalRejected, message, fields, .. }] = findings {
            let next = "Start another run when it is wanted.";
            let mut error = StepError::new(Code::ApprovalRejected, message, next);
            error.fields.clone_from(fields);
            return error.permanent().with_effects(EffectState::Committed);
        }
        let (tries, allowed) = (progress.tries, self.allowed_tries());
        let mut error = refused(
            &format!("The gate refused the change, on try {tries} of {allowed}."),
            findings,
        )
        .with_variant("gate-refused")
        .with_field("tries", tries)
        .with_field("allowed", allowed);
        if self.planned().executor_profile.is_some() {
            let said = self.site.workspace.redact(&progress.output.to_string());
            error.message += &format!("\nThe agent said: {said:.500}");
            error = error.with_field("answer", format!("{said:.500}"));
        }
        error
    }

    /// Only the edits of an open task are set aside. Those in a private copy go with it.
    pub(super) fn note_edits_of_closed_task(&self) {
        if self.node().isolate || self.site.folder != self.site.workspace.root() {
            return;
        }
        let session = self.site.session(self.unit(), Stage::Work);
        let message = "Its task was closed outside the run, so its edits were not undone.";
        let next = format!("To take them back, run `cflow-cli undo --session {session}`.");
        let note = Finding::new(Code::EditsLeft, self.site.graph.label(self.unit()), message, next);
        self.link.notice(&note.with_variant("closed-task-edits"));
    }
}

pub(super) fn task_closed() -> StepError {
    let message = "Its task was closed outside the run, so its change can no longer be proved.";
    StepError::new(Code::GateRefused, message, "Start another run when it is wanted.")
        .with_variant("task-closed")
        .permanent()
        .with_effects(EffectState::Committed)
}

pub(super) fn asked_again(step: &str) -> Finding {
    let message = "The files changed after the question was asked, so the yes did not count.";
    Finding::new(Code::AnswerOutdated, step, message, "Read the new diff, and answer again.")
        .with_variant("asked-again")
}

pub(super) fn refused(what: &str, findings: &[Finding]) -> StepError {
    let lines = findings.iter().take(MAX_FINDINGS).map(|finding| format!("\n{finding}"));
    let mut next = "A step's `scope` and `kind` are under its `gate`.".to_owned();
    if let Some(first) = findings.first() {
        next = format!("{} {next} `cflow-cli explain {}` says more.", first.next, first.code);
    }
    StepError::new(Code::GateRefused, format!("{what}{}", String::from_iter(lines)), next)
        .with_causes(findings.iter().take(MAX_FINDINGS))
        .permanent()
        .with_effects(EffectState::Committed)
}

pub(super) fn feedback(findings: &[Finding], next_try: u32, allowed: u32) -> String {
    let lines =
        findings.iter().take(MAX_FINDINGS).map(|finding| format!("\n- {finding} {}", finding.next));
    format!(
        "This is try {next_try} of {allowed}. The last try's edits are still in place, and were refused. \
         The whole change is judged against the files as they were before the first try. The findings:{}",
        String::from_iter(lines)
    )
}
