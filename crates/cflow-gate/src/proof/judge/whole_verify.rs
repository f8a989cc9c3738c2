//! Did the verify run show all that its commands hold? Where it did not, other runs complete it.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::check::CheckRole;
use crate::proof::{Evidence, Observation, Request, Selection, Stage};
use crate::report::{Run, TestId};

pub(super) struct WholeVerify<'a> {
    pub(super) seen: Cow<'a, Observation>,
    /// Tests that are known to fail, and that would keep the rest of their command from running.
    pub(super) excused: BTreeSet<TestId>,
}

impl<'a> WholeVerify<'a> {
    pub(super) fn of(evidence: &'a Evidence, first: &'a Observation) -> Result<Self, Request> {
        let mut seen = Cow::Borrowed(first);
        if first.runs().any(|run| was_up_to_date(run, evidence)) {
            // The scratch tree has no old reports, so the tool runs the tests there.
            let sanity = evidence.seen(Request::whole(Stage::Sanity))?;
            seen = Cow::Owned(first.clone().with_runs_edited(|run| {
                if let Some(rerun) = sanity.run_of(&run.check)
                    && was_up_to_date(run, evidence)
                    && !rerun.is_opaque()
                {
                    *run = rerun.clone();
                }
            }));
        }
        let excused = excused_tests(evidence, first);
        if !excused.is_empty() {
            let all = first.report().all().map(|(id, _)| id);
            let rest = all.filter(|id| !excused.contains(id)).cloned();
            let checks = first.runs().map(Run::id);
            let request =
                Request::of(Stage::Verify, Selection::Tests(rest.chain(checks).collect()));
            seen = Cow::Owned(seen.continued_by(evidence.seen(request)?));
        }
        Ok(Self { seen, excused })
    }
}

/// Whether a build tool ended well without writing the report that it is known to write.
fn was_up_to_date(verify: &Run, evidence: &Evidence) -> bool {
    let wrote_report = |seen: &Observation| {
        seen.run_of(&verify.check).is_some_and(|it| !it.is_opaque() && !it.report.is_from_probe())
    };
    let is_declared = evidence.part(&verify.check).is_some_and(|part| part.report.is_some());
    let should_write = is_declared || evidence.runs.iter().any(|(_, it)| wrote_report(it));
    verify.role == CheckRole::Test && verify.is_opaque() && verify.succeeded() && should_write
}

/// The failing tests of the commands that they may have cut short, if none of those is new.
fn excused_tests(evidence: &Evidence, verify: &Observation) -> BTreeSet<TestId> {
    let baselines = evidence.runs.iter().filter(|(request, _)| request.stage == Stage::Baseline);
    let is_old = |test: &TestId| {
        evidence.spec.policy.is_known_failing(test)
            || baselines.clone().any(|(_, baseline)| baseline.is_bad(test))
    };
    let mut excused = BTreeSet::new();
    for run in verify.runs() {
        let may_stop_early =
            evidence.part(&run.check).is_some_and(|it| it.reading.may_stop_early());
        if run.succeeded() || !run.report.is_from_probe() || !may_stop_early {
            continue;
        }
        let failing = run.report.all().filter(|(_, status)| status.is_red()).map(|(id, _)| id);
        let failing: Vec<_> = failing.collect();
        if !run.report.is_cut_short() && failing.iter().all(|test| is_old(test)) {
            excused.extend(failing.into_iter().cloned());
        }
    }
    excused
}
