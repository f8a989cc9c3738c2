//! Judges a turn that has no task.

use cflow_core::{Code, Finding, Kind, Result};
use cflow_gate::change::Change;
use cflow_gate::proof::{Outcome, Proof};
use cflow_host::TreeLock;

use super::Turn;
use crate::Gate;
use crate::gate::check::CheckTerms;
use crate::gate::inspection::{Inspection, Ruling};

/// What became of a turn.
pub(in crate::gate) struct Judged {
    /// The ruling on this turn's work, or on all of it if that is one piece.
    pub(in crate::gate) ruling: Ruling,
    /// The ruling on all the work, if what stands against it is only that of earlier turns.
    pub(in crate::gate) with_earlier: Option<Ruling>,
    /// The changes that the next turn takes over, even though nothing is wrong with this one.
    pub(in crate::gate) left: Vec<Change>,
}

impl Gate {
    /// `wants_failing_test` lets a turn end well with a new test that fails.
    pub(in crate::gate) fn judge_turn(
        &self,
        turn: Turn,
        wants_failing_test: bool,
        lock: &TreeLock,
    ) -> Result<Judged> {
        let is_other_work = !turn.earlier.is_empty() && !turn.carries_on && !turn.is_idle();
        let Turn { inspection, earlier, start, .. } = turn;
        let Inspection { tree, root, changes, .. } = inspection;
        let judge = |left_out: &[Change], kind| {
            let mut inspection = self.measure_turn(tree, &root, &start)?.inspection;
            inspection.leave_out(left_out)?;
            self.judge_without_task(inspection, CheckTerms::of_kind(kind), lock)
        };
        let rule = |left_out: &[Change]| -> Result<Ruling> {
            let checked = judge(left_out, None)?;
            let is_red_test = checked.kind == Some(Kind::Tests)
                && checked.ruling.findings.iter().any(|it| it.code == Code::TestFailed);
            if wants_failing_test && is_red_test {
                return Ok(judge(left_out, Some(Kind::Repro))?.ruling);
            }
            Ok(checked.ruling)
        };

        // All the work is judged last, since `approve` asks about the latest ruling.
        let own = if is_other_work { Some(rule(&earlier)?) } else { None };
        let whole = rule(&[])?;
        let Some(mut own) = own.filter(|_| whole.outcome != Outcome::Pass) else {
            // The fix for a failing test is judged together with it.
            let left = if whole.proof == Some(Proof::FailingTest) { changes } else { Vec::new() };
            return Ok(Judged { ruling: whole, with_earlier: None, left });
        };
        let no_test_can_pass = own.runs.first().is_some_and(|verify| verify.passed == 0)
            && own.findings.iter().any(|it| it.code == Code::UnfinishedWork);
        let is_from_earlier = |finding: &Finding| {
            finding.code == Code::UnfinishedWork
                || (no_test_can_pass && matches!(finding.code, Code::NoWitness | Code::NoTestRan))
        };
        own.findings.retain(|finding| !is_from_earlier(finding));
        let left = if no_test_can_pass { changes } else { earlier };
        Ok(Judged { ruling: own, with_earlier: Some(whole), left })
    }
}
