//! Ending work: the verdict.

use cflow_core::{Channel, Code, Digest, Result};
use cflow_gate::session::{Baseline, Event, Session, Verdict};

use crate::Gate;
use crate::gate::inspection::{Inspection, Ruling};
use crate::gate::ledger::superseded;
use crate::gate::proving::RunOptions;
use crate::gate::records::Remark;

/// A verdict that was recorded.
pub(crate) struct RecordedVerdict {
    /// What a PASS rests on.
    pub(crate) pass: Option<Pass>,
    /// Another verdict that stood before it.
    pub(crate) replaced: Option<Verdict>,
}

pub(crate) struct Pass {
    pub(crate) ruling: Ruling,
    pub(crate) snapshot: Digest,
    /// Whether a person waived the control.
    pub(crate) bypassed: bool,
}

impl Gate {
    /// Proves the session's task if it is ready for that, and gives PASS, or refuses with every finding.
    pub(crate) fn finish(&self, options: &RunOptions, notes: String) -> Result<RecordedVerdict> {
        let session = self.state()?;
        if session.is_ready_for_proof() {
            self.prove_task(&session, options)?;
        }
        self.give_verdict(Verdict::Pass, notes, String::new())
    }

    /// Records the verdict of `role`. PASS is refused unless the proof of this very tree passed.
    pub(crate) fn give_verdict(
        &self,
        verdict: Verdict,
        notes: String,
        role: String,
    ) -> Result<RecordedVerdict> {
        self.refused(Remark::VerdictDenied, self.record_verdict(verdict, notes, role))
    }

    fn record_verdict(
        &self,
        verdict: Verdict,
        notes: String,
        role: String,
    ) -> Result<RecordedVerdict> {
        let before = self.state()?;
        let root = &before.need_card()?.card.env.root;
        before.need_activation_lifted()?;
        let pass = if verdict == Verdict::Pass { Some(self.need_pass(&before)?) } else { None };

        let stream = self.stream();
        let mut ledger = self.write(Channel::Agent)?;
        let mut session = ledger.session(&stream, root)?;
        if !has_same_proof(&session, &before) {
            return Err(superseded());
        }
        if pass.is_some()
            && let Some(first) = session.first_seq
        {
            ledger.check_since(first)?;
        }
        let replaced = session.verdict.filter(|earlier| *earlier != verdict);
        if let Some(from) = replaced {
            ledger.remark(&stream, &Remark::VerdictOverwrite { from, to: verdict })?;
        }
        let event = Event::Verdict {
            verdict,
            notes,
            role,
            snapshot: pass.as_ref().map(|pass| pass.snapshot),
            proof: pass.as_ref().and_then(|pass| pass.ruling.proof),
            bypassed: pass.as_ref().is_some_and(|pass| pass.bypassed),
        };
        ledger.record(&stream, &mut session, &event)?;
        ledger.commit()?;
        if let Some((pass, task)) = pass.as_ref().zip(before.open_task())
            && !task.agreed.from_flow
        {
            let proved = Baseline { snapshot: pass.snapshot, ..task.baseline.clone() };
            self.settle(root, proved, &task.unfinished)?;
        }
        Ok(RecordedVerdict { pass, replaced })
    }

    fn need_pass(&self, session: &Session) -> Result<Pass> {
        let (held, task) = session.need_task()?;
        let tree = self.tree(&held.card.env.root)?;
        let inspection = Inspection::of_task(self, &tree, task, &held.card.terms())?;
        let ruling = inspection.ruling(session)?.need_pass()?;
        let bypassed = ruling.findings.iter().any(|finding| finding.code == Code::ControlWaived);
        Ok(Pass { ruling, snapshot: inspection.snapshot, bypassed })
    }
}

fn has_same_proof(one: &Session, other: &Session) -> bool {
    let card = |session: &Session| session.card.as_ref().map(|held| held.stamp);
    let proof = |session: &Session| session.evidence.clone().map(|it| (it.snapshot, it.judgement));
    card(one) == card(other)
        && proof(one) == proof(other)
        && one.is_control_waived() == other.is_control_waived()
}
