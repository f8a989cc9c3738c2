//! Is the verify run complete, and is it green?

use std::fmt::Display;

use cflow_core::{Code, Finding, Severity};

use super::{Judge, NOTHING_TO_DO, Tests, timed_out};
use crate::check::CheckRole;
use crate::proof::{Request, Stage};
use crate::report::{Run, Status, TestId};

impl Judge<'_> {
    /// Returns whether further runs could add anything.
    pub(super) fn check_verify(&mut self) -> Result<bool, Request> {
        if !self.is_complete() {
            return Ok(false);
        }
        let verify = self.verify;
        let mut known = Vec::new();
        let mut red = Tests::new();
        for (id, _) in verify.results().filter(|(_, status)| status.is_red()) {
            if self.policy.is_known_failing(id) {
                let message = "It fails, and the policy lists it.";
                let note = Finding::new(Code::KnownFailing, id, message, NOTHING_TO_DO);
                known.push((id, note.with_variant("known-failing")));
            } else {
                red.insert(id);
            }
        }
        // pytest gives "no tests" an exit code, which is no failure of the change.
        if !self.command_has_tests() && !verify.report().has_failure() {
            red.retain(|id| !verify.shows_runner(id.name()));
        }
        self.findings.add_by_cause(known);

        let tests_are_old = red.is_empty() || self.sort_failures(&red)?;
        let lints_are_old = self.sort_lint_failures()?;
        if red.is_empty() {
            self.check_some_test_passed();
        }
        if !tests_are_old || !lints_are_old || self.check_nothing_loads() {
            return Ok(false);
        }
        self.check_nothing_was_stopped();
        Ok(true)
    }

    /// Returns whether no test loads. None did before the change either, so the machine is to blame,
    /// and to accept the old failures would leave a proof with no test in it.
    fn check_nothing_loads(&mut self) -> bool {
        let verify = self.verify;
        let unloadable = verify.results().filter(|(_, status)| *status == Status::Unloadable);
        let suites = Vec::from_iter(unloadable.map(|(suite, _)| suite));
        let has_passed = verify.passed().any(|id| !self.only_prepares(id));
        let Some(first) = suites.first().filter(|_| !has_passed) else { return false };
        if !self.findings.has(Code::NoTestRan) {
            let message = "No test ran, because this does not load";
            let next = "Install what the tests need, or give a command that works here.";
            let finding = self.no_test_ran(first, message, next);
            self.findings.add(finding.with_variant("nothing-loads").quoting(&verify.said(first)));
        }
        self.findings.withdraw_old_failures(&suites);
        true
    }

    /// A finding that the command may be the wrong one, with the way to correct it.
    pub(super) fn no_test_ran(&self, subject: impl Display, message: &str, next: &str) -> Finding {
        let mut finding = Finding::new(Code::NoTestRan, subject, message, next);
        if self.policy.all_checks().iter().any(|it| self.evidence.spec.checks.contains(it)) {
            finding.next +=
                " If it is the one in `cflow.toml`, correct it there and commit that first.";
        }
        finding
    }

    /// Whether the commands that were named report any test.
    fn command_has_tests(&self) -> bool {
        self.verify.report().tests.keys().any(|id| !self.evidence.is_outside_command(id))
    }

    fn is_complete(&mut self) -> bool {
        let verify = self.verify;
        if let Some(run) = verify.timed_out() {
            self.findings.add(timed_out(Stage::Verify, run));
            return false;
        }
        if let Some(run) = verify.runs().find(|run| run.role.installs() && !run.succeeded()) {
            let next = "Make it work here: the tests cannot run without their dependencies.";
            let finding = Finding::new(Code::InstallFailed, &run.check, "It fails", next);
            self.findings.add_with(
                run,
                finding.with_variant("install-fails").quoting(&verify.said(&run.id())),
            );
            return false;
        }
        // Whatever the tests showed, they showed it of other dependencies than the change has.
        if !self.evidence.stale_locks.is_empty() {
            for lock in &self.evidence.stale_locks {
                self.findings.add(lock.finding());
            }
            return false;
        }
        for run in verify.runs().filter(|run| run.was_not_started()) {
            self.not_started(run, run.likely_cause());
        }
        self.check_reports_were_written();
        self.check_commands_ran_tests();
        self.check_every_test_ended();
        !self.findings.has(Code::NoTestRan) && !self.findings.has(Code::ReportCutShort)
    }

    pub(super) fn not_started(&mut self, run: &Run, cause: &str) {
        let message = "It could not be started";
        let next = "Activate the project's environment or install what it needs, or give a command that works here.";
        let finding = self.no_test_ran(&run.check, message, next);
        self.findings.add(finding.with_variant("not-started").quoting(cause));
    }

    /// A runner that writes reports may well exit with zero whatever its tests did.
    fn check_reports_were_written(&mut self) {
        let verify = self.verify;
        for part in self.evidence.parts.iter().filter(|part| part.role == CheckRole::Test) {
            let same_check = || self.evidence.parts.iter().filter(|it| it.chain == part.chain);
            if let Some(report) = &part.report
                && !part.may_prepare
                && same_check().all(|it| {
                    verify.run_of(&it.name).is_some_and(|run| run.succeeded() && run.is_opaque())
                })
            {
                let message = format!("It wrote no JUnit report at `{report}`.");
                let next = "Have it write one there, or correct `report` in `cflow.toml`.";
                let finding = Finding::new(Code::NoTestRan, &part.name, message, next);
                self.findings.add(
                    finding.with_variant("no-junit-report").with_field("path", report.to_string()),
                );
            }
        }
    }

    fn check_every_test_ended(&mut self) {
        let verify = self.verify;
        let unfinished = verify.results().filter(|(_, status)| *status == Status::Unfinished);
        let unfinished: Vec<_> = unfinished.map(|(id, _)| id).collect();
        let Some(first) = unfinished.first() else { return };
        let message = "The runner stopped before this had a result";
        let next = "Find what ends the process early: a call to exit, an abort or a crash.";
        let mut finding = Finding::new(Code::ReportCutShort, first, message, next)
            .with_variant("runner-stopped")
            .quoting(&verify.said(first));
        if let more @ 1.. = unfinished.len() - 1 {
            finding.message += &format!(" ({more} more have none.)");
            finding = finding.with_field("moreUnfinished", more);
        }
        // A test that failed before the runner died is likely the cause.
        if let Some((test, _)) = verify.report().tests.iter().find(|it| *it.1 == Status::Failed) {
            finding.message += &format!(" `{test}` had failed.");
            finding = finding.with_field("hadFailed", test.to_string());
        }
        self.findings.add_with(verify.run_behind(first), finding);
    }

    fn check_some_test_passed(&mut self) {
        let verify = self.verify;
        // The project's own tests do not make up for an agent's command that runs none.
        let is_asked_for = |id: &TestId| !self.evidence.is_outside_command(id);
        if verify.passed().any(|id| !self.only_prepares(id) && is_asked_for(id)) {
            let is_known = |run: &Run| self.policy.is_known_failing(&run.id());
            self.verify_green = verify.failed_lints().all(is_known);
            return;
        }
        let tests = verify.runs().filter(|run| run.role == CheckRole::Test);
        let Some(run) = tests.clone().find(|run| !run.is_opaque()).or(tests.last()) else {
            // The policy has lints alone, and no test command was found.
            self.verify_green = verify.failed_lints().next().is_none();
            return;
        };
        let has_results = self.command_has_tests()
            || verify.failures().any(|id| self.policy.is_known_failing(id));
        let next =
            "Give a command that runs the tests of this change, and check that it works here.";
        let none_ran = |message| self.no_test_ran(&run.check, message, next);
        let finding = if has_results {
            none_ran("Every test was skipped or is listed as failing.").with_variant("all-skipped")
        } else {
            none_ran("It ran no test.").with_variant("ran-no-test")
        };
        self.findings.add(finding);
    }

    /// Whether `id` is a part of a command in which another part shows the tests.
    pub(super) fn only_prepares(&self, id: &TestId) -> bool {
        let Some(part) = self.evidence.part(id.name()).filter(|_| id.is_command()) else {
            return false;
        };
        let mut others = self.evidence.parts.iter().filter(|other| other.chain == part.chain);
        others.any(|other| self.verify.shows_runner(&other.name))
    }

    /// A person may accept an old failure, but not for the checks that it kept from running.
    fn check_nothing_was_stopped(&mut self) {
        let verify = self.verify;
        let next = "Fix that failure, or list the commands as separate checks in `cflow.toml`.";
        for part in self
            .evidence
            .parts
            .iter()
            .filter(|part| part.role != CheckRole::Setup && !part.is_backstop())
        {
            if verify.run_of(&part.name).is_none() && !self.findings.reach(Severity::Inconclusive) {
                let message = "It was not run, because a command before it failed.";
                let finding = Finding::new(Code::NoTestRan, &part.name, message, next);
                self.findings.add(finding.with_variant("not-reached"));
            }
        }
        for run in verify.runs() {
            let is_cut_short = !run.succeeded() && self.excused.iter().any(|test| run.shows(test));
            if is_cut_short
                && verify.is_good(&run.id())
                && !self.findings.reach(Severity::Inconclusive)
            {
                let message = "An old failure ends it early, so the rest of it may not have run.";
                let finding = Finding::new(Code::NoTestRan, &run.check, message, next);
                self.findings.add_with(run, finding.with_variant("ended-early"));
            }
        }
    }
}
