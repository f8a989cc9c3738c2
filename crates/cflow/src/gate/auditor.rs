//! The policy's `auditor`: an agent that the gate starts itself, and whose ruling a PASS needs.

use cflow_core::{Channel, Code, Digest, Finding, Result};
use cflow_gate::session::{AuditorReview, Event, Session, Task};

use super::Gate;
use super::inspection::Inspection;

impl Inspection<'_> {
    /// What the policy's auditor, or the lack of its ruling on this very tree, holds against `task`.
    pub(super) fn auditor_finding(&self, task: &Task) -> Option<Finding> {
        let auditor = self.policy.auditor.as_ref()?;
        let finding = match self.review_of(task).map(|review| (review.approved, &review.reason)) {
            Some((Some(true), _)) => return None,
            Some((Some(false), reason)) => Finding::new(
                Code::ReviewRejected,
                auditor,
                "The auditor rejected the change",
                "Change the work as it says. If it is wrong, a person can accept the change with `cflow-cli approve`.",
            ).with_variant("auditor-rejected").quoting(reason),
            other => Finding::new(
                Code::ReviewRequired,
                auditor,
                format!(
                    "The policy asks for a review by `{auditor}`, and cflow has none from it. {}",
                    other.map_or("", |it| it.1)
                )
                .trim_end(),
                "A person has to make that agent work, or review the change with `cflow-cli approve`.",
            ).with_variant("auditor-silent").with_field("auditor", auditor).with_field("said", other.map(|it| it.1)),
        };
        Some(finding.releasable(Digest::of_json(&(task.id, self.snapshot))))
    }

    fn review_of<'a>(&self, task: &'a Task) -> Option<&'a AuditorReview> {
        let is_current = |it: &&AuditorReview| {
            it.snapshot == self.snapshot && Some(&it.auditor) == self.policy.auditor.as_ref()
        };
        task.review.as_ref().filter(is_current)
    }
}

impl Gate {
    /// Has the auditor read the change, if its ruling is all that the gate still lacks. It rules
    /// once on each tree, so asking again does not roll the dice again.
    pub(super) fn consult_auditor(
        &self,
        inspection: &Inspection,
        session: &mut Session,
    ) -> Result<()> {
        let Some(auditor) = inspection.policy.auditor.clone() else { return Ok(()) };
        let ruling = inspection.ruling(session)?;
        let is_due = ruling.outcome <= super::Outcome::Hold
            && ruling.findings.iter().any(|it| it.code == Code::ReviewRequired);
        if !is_due {
            return Ok(());
        }
        let card = &session.need_card()?.card;
        let (approved, reason) =
            match self.ask_auditor(&auditor, card, &ruling, &inspection.diff()?) {
                Ok((approved, reason)) => (Some(approved), reason),
                Err(fault) => (None, fault),
            };
        self.cancel.check()?;
        let review = AuditorReview { auditor, snapshot: inspection.snapshot, approved, reason };
        let (stream, mut ledger) = (self.stream(), self.write(Channel::Agent)?);
        *session = ledger.session(&stream, &session.root)?;
        ledger.record(&stream, session, &Event::Audited { review })?;
        ledger.commit()
    }

    #[cfg(feature = "flows")]
    fn ask_auditor(
        &self,
        auditor: &str,
        card: &super::Card,
        ruling: &super::Ruling,
        diff: &str,
    ) -> Result<(bool, String), String> {
        self.report(super::Progress::Running {
            stage: "review".into(),
            command: auditor.into(),
            tests_done: 0,
        });
        let machine = cflow_acp::Machine {
            root: card.env.root.clone().into(),
            home: self.shared.home.path().into(),
        };
        let goal =
            format!("{}\nIt is done when: {}", card.draft.goal, card.draft.acceptance.join("; "));
        let change = crate::agents::review::Change {
            diff,
            to_read: &ruling.to_read,
            findings: &ruling.findings,
        };
        crate::agents::review::audit_change(machine, auditor, &goal, &change, &self.cancel)
    }

    #[cfg(not(feature = "flows"))]
    fn ask_auditor(
        &self,
        _: &str,
        _: &super::Card,
        _: &super::Ruling,
        _: &str,
    ) -> Result<(bool, String), String> {
        Err("This build has no feature `flows`, and so starts no agents.".into())
    }
}
