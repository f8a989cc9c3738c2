//! Who has a say on one try of a gated step: the gate, then the reviewer, then a person.

use std::path::Path;

use cflow_compiler::EffectType;
use cflow_core::{Code, Finding};
use cflow_engine::{Hold, StepError};
use serde_json::json;

use super::gated::blocking_findings;
use super::guarded::{Progress, Stage};
use super::refusal::MAX_FINDINGS;
use super::{Job, Step};
use crate::agents::review::{self, Ruling};
use crate::gate::steps::Proved;
use crate::{Gate, Outcome};

const MAX_DIFF_BYTES: usize = 60_000;

/// What the gate and the reviewer make of one try.
pub(super) enum Judged {
    Passed,
    Held(Hold),
    Refused(Vec<Finding>),
}

impl Job {
    /// Proves the latest try, and has it reviewed if it is fit for that.
    pub(super) async fn judge(
        &self,
        task: &Gate,
        step: &Step,
        goal: &str,
        progress: &mut Progress,
    ) -> Result<Judged, StepError> {
        let mut proved = self.prove(task, Stage::Work, &step.folder, progress).await?;
        // The tester may be the one who is wrong, which a person decides after the last try.
        let goes_back = progress.tries < self.allowed_tries()
            && proved.ruling.findings.iter().any(|it| it.code == Code::TesterDisagrees);
        if goes_back || proved.ruling.outcome > Outcome::Hold {
            return Ok(Judged::Refused(blocking_findings(proved)));
        }
        if let Some(rejection) = self.review(step, goal, &proved, progress).await? {
            return Ok(Judged::Refused(vec![rejection]));
        }
        self.show_testers_tests(&mut proved.ruling.findings)?;
        let is_answered = self.request.is_approved && progress.shown == Some(proved.snapshot);
        let question = self.node().gate.as_ref().and_then(|gate| gate.approval.clone());
        Ok(match question {
            Some(question) if proved.ruling.outcome == Outcome::Hold || !is_answered => {
                let preview = diff_to_show(&self.site.workspace.redact(&proved.diff), &step.folder);
                Judged::Held(Hold { question, preview, ..hold(proved, progress) })
            }
            None if proved.ruling.outcome == Outcome::Hold => Judged::Held(hold(proved, progress)),
            _ => Judged::Passed,
        })
    }

    /// The reviewer's rejection, if the change is new to it and is rejected.
    async fn review(
        &self,
        step: &Step,
        goal: &str,
        proved: &Proved,
        progress: &mut Progress,
    ) -> Result<Option<Finding>, StepError> {
        let is_due = progress.reviewed != Some(proved.snapshot);
        let Some(review) =
            self.node().gate.as_ref().and_then(|gate| gate.review.as_ref()).filter(|_| is_due)
        else {
            return Ok(None);
        };
        let crate::Ruling { to_read, findings, .. } = &proved.ruling;
        let change = review::Change { diff: &proved.diff, to_read, findings };
        let step = Step {
            task: review::task(goal, &review.does, &change),
            output_contract: Ruling::contract(),
            effects: vec![EffectType::FileRead],
            model: review.model.clone(),
            feedback: None,
            ..step.clone()
        };
        let ruling = Ruling::of(
            &self
                .perform_patiently(
                    &self.performer(self.planned().reviewer_profile.as_ref())?,
                    &step,
                )
                .await?,
        );
        self.link.note(
            "gate.reviewed",
            json!({ "agent": review.agent, "approve": ruling.approve, "reason": ruling.reason }),
        );
        progress.reviewed = ruling.approve.then_some(proved.snapshot);
        let reviewer = self.planned().reviewer_profile.as_ref().map(|pin| &pin.id);
        progress.review = Some(json!({ "agent": reviewer, "reason": ruling.reason }));
        Ok((!ruling.approve).then(|| {
            Finding::new(
                Code::ReviewRejected,
                &review.agent,
                &ruling.reason,
                "Change the work as the reviewer says.",
            )
            .with_variant("reviewer-refused")
            .with_field("said", &ruling.reason)
        }))
    }
}

/// A yes covers the whole change, so a diff that is cut says where the rest is.
fn diff_to_show(diff: &str, folder: &Path) -> String {
    let (shown, rest) = diff.split_at(diff.floor_char_boundary(MAX_DIFF_BYTES));
    match rest.lines().count() {
        0 => shown.into(),
        lines => format!("{shown}\n{lines} more lines are in the files of {} …", folder.display()),
    }
}

fn hold(proved: Proved, progress: &mut Progress) -> Hold {
    // What changed during an earlier wait is not this try's.
    if progress.held_paths.is_empty() {
        progress.held_paths = proved.changes.iter().map(|it| it.path.to_string()).collect();
        progress.held_paths.retain(|path| !progress.paths_of_others.contains(path));
    }
    progress.shown = Some(proved.snapshot);
    let mut findings = blocking_findings(proved);
    progress.holds = findings.iter().map(|it| (it.code, it.subject.clone())).collect();
    findings.truncate(MAX_FINDINGS);
    Hold {
        question: "The gate holds this change for a person. Release it?".into(),
        preview: String::new(),
        findings,
    }
}

/// A person's rejection, when the paths `changed` differ from the step's start.
pub(super) fn sent_back(reason: &str, changed: &[String], progress: &mut Progress) -> Finding {
    progress.paths_of_others =
        changed.iter().filter(|path| !progress.held_paths.contains(path)).cloned().collect();
    let message = format!("A person said no. {reason}");
    Finding::new(Code::ApprovalRejected, "person", message, "Change the work as they say.")
        .with_variant("person-refused")
        .with_field("said", reason)
}
