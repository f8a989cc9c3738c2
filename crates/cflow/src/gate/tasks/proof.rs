//! The proof of a task.

use cflow_core::{Channel, Result};
use cflow_gate::proof::Spec;
use cflow_gate::session::{Event, ProofSummary, Session};
use serde_json::json;

use crate::Gate;
use crate::gate::inspection::{Frame, Inspection, Ruling};
use crate::gate::ledger::superseded;
use crate::gate::person::test_results;
use crate::gate::proving::{Proved, RunOptions};

impl Gate {
    /// Proves the task of `before`, this handle's session, and records the evidence. Without a
    /// task, or on a base that has moved, it only makes the verify run.
    pub(crate) fn prove_task(
        &self,
        before: &Session,
        options: &RunOptions,
    ) -> Result<(Proved, Ruling)> {
        let held = before.need_card()?;
        let (terms, root) = (held.card.terms(), &held.card.env.root);
        let tree = self.tree(root)?;
        let lock = self.lock(&tree)?;
        let (mut inspection, refusal) = match before.need_task() {
            Ok((_, task)) => {
                let inspection = Inspection::of_task(self, &tree, task, &terms)?;
                let moved = inspection.own_changes().moved;
                (inspection, moved)
            }
            Err(undispatched) => {
                let (now, scan) = tree.take_baseline(&[])?;
                let frame = Frame::of_terms(&now, tree.cover(&now)?, &terms);
                let inspection = Inspection::new(self, &tree, root, frame, scan)?;
                (inspection, Some(undispatched.worst().clone()))
            }
        };
        let is_whole_proof = refusal.is_none();
        let spec = Spec {
            kind: Some(terms.kind),
            scope: Some(terms.scope),
            control_waived: before.is_control_waived(),
            refactor_declared: terms.from_flow,
            refusal,
            ..options.spec(&inspection)?
        };
        let proved = self.prove(spec, &mut inspection, options, &lock)?;

        let stream = self.stream();
        let mut ledger = self.write(Channel::Agent)?;
        proved.save(&mut ledger, &inspection, &stream)?;
        let mut session = ledger.session(&stream, root)?;
        let is_current = has_same_task(&session, before);
        if is_current && is_whole_proof {
            let event = Event::Falsify { evidence: Box::new(summary(&proved)) };
            ledger.record_with(
                &stream,
                &mut session,
                &event,
                Some(json!(test_results(&proved))),
            )?;
            if session.is_complete() && session.is_contradicted() {
                ledger.record(&stream, &mut session, &Event::Withdrawn)?;
            }
        }
        ledger.commit()?;
        if !is_current {
            return Err(superseded());
        }
        let ruling = if is_whole_proof {
            self.consult_auditor(&inspection, &mut session)?;
            inspection.ruling(&session)?
        } else {
            Ruling::new(proved.judgement.findings.clone(), &proved.judgement, proved.summaries())
        };
        Ok((proved, ruling))
    }
}

fn has_same_task(one: &Session, other: &Session) -> bool {
    let card = |session: &Session| session.card.as_ref().map(|held| held.stamp);
    let task = |session: &Session| {
        session.need_task().ok().map(|(_, task)| (task.id, task.baseline.snapshot))
    };
    card(one) == card(other) && task(one) == task(other)
}

fn summary(proved: &Proved) -> ProofSummary {
    ProofSummary {
        baseline: proved.evidence.spec.baseline,
        snapshot: proved.tested(),
        control_waived: proved.evidence.spec.control_waived,
        judgement: proved.judgement.clone(),
        runs: proved.summaries().to_vec(),
    }
}
