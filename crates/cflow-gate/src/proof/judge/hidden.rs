//! Does the change pass the tests that its author has not seen?

use cflow_core::{Code, Finding, RepoPath, Severity};

use super::{Judge, Tests};
use crate::proof::hidden::not_passed;
use crate::proof::{Request, Stage};
use crate::source::Outline;

impl Judge<'_> {
    pub(super) fn check_hidden_tests(&mut self) -> Result<(), Request> {
        if self.split.code.is_empty() || self.findings.reach(Severity::Inconclusive) {
            return Ok(());
        }
        for (index, hidden) in self.evidence.spec.hidden_tests.iter().enumerate() {
            let replaced = &self.evidence.replaced_by_hidden[index];
            let seen = self.seen(self.request_for_hidden(Stage::Hidden(index), replaced))?;
            let mut failed = not_passed(seen, self.verify);
            // Some tests cannot pass in a scratch tree at all.
            let is_visible = |test: &&_| self.verify.is_good(test);
            let visible: Vec<_> = failed.iter().copied().filter(is_visible).collect();
            if !visible.is_empty() {
                let sanity = self.seen(self.narrowed(Stage::Sanity, visible))?;
                failed.retain(|test| !sanity.is_bad(test));
            }
            let is_own = |test| !self.verify.report().tests.contains_key(test);
            let shows_none = self.verify.report().is_from_probe()
                && !seen.report().tests.keys().any(is_own)
                && replaced.is_empty();
            if failed.is_empty() && shows_none {
                let message = "The checks did not find them, so none of them ran.";
                let next = "A person can give them the paths at which the project's runner looks.";
                let finding = Finding::new(Code::NoTestRan, "hidden tests", message, next);
                self.findings.add(finding.with_variant("hidden-not-found"));
            } else if hidden.by_tester {
                let message = "The tester wrote it from the request, and it fails";
                let next = "Read the request again, and make the code do all that it asks.";
                let disagrees = |test| {
                    let finding = Finding::new(Code::TesterDisagrees, test, message, next);
                    (test, finding.with_variant("testers-test-fails").quoting(&seen.said(test)))
                };
                self.findings.add_as_one(failed.into_iter().map(disagrees).collect(), None);
            } else if !failed.is_empty() {
                let message = format!("{} of them did not pass.", failed.len());
                let next = "Read the request again, and make the code right for more than the \
                            tests that you see. A person can run `cflow-cli audit hidden`.";
                let finding = Finding::new(Code::HiddenTestsFail, "hidden tests", message, next)
                    .with_variant("hidden-fail")
                    .with_field("count", failed.len());
                self.findings.add(finding);
            }
        }
        Ok(())
    }

    /// Of the visible tests, only those of the files that are `replaced` have to run again.
    fn request_for_hidden(&self, stage: Stage, replaced: &[RepoPath]) -> Request {
        let mut wanted = Tests::new();
        for path in replaced {
            // Where only a file's text names its suites, this finds none.
            let empty = Outline::new(path, Vec::new());
            let suites = empty.map(|it| (it.language.suites_of)(path, &it)).unwrap_or_default();
            let tests = self.tests_where(|test| suites.iter().any(|it| it == test.suite()));
            // A helper or a fixture may serve any test.
            if tests.is_empty() {
                return self.whole(stage);
            }
            wanted.extend(tests);
        }
        self.narrowed(stage, wanted)
    }
}
