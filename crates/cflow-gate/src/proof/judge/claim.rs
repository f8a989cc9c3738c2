//! Is the change what it claims to be, and can what shows that be believed?

use cflow_core::{Code, Few, Finding, Kind, RepoPath};

use super::{ASK_A_PERSON, Judge};
use crate::check::CheckRole;
use crate::command::Trust;
use crate::ecosystem::is_source;
use crate::edit::{Edit, EditRole, places};
use crate::policy;
use crate::proof::{Proof, Request};
use crate::report::TestId;
use crate::split::Split;

impl<'a> Judge<'a> {
    pub(super) fn check_kind(&mut self) {
        let Split { code, tests, docs, chores, .. } = self.split;
        let (kind, actual) = (self.kind, self.split.kind());
        let strays: Vec<_> = match kind {
            Kind::Docs => code.iter().chain(tests).chain(chores).collect(),
            Kind::Tests | Kind::Repro if code.is_empty() && tests.is_empty() => {
                docs.iter().chain(chores).collect()
            }
            Kind::Tests | Kind::Repro => {
                code.iter().chain(self.split.chores_beyond_tests()).collect()
            }
            Kind::Chore => code.iter().collect(),
            // A style sheet needs no proof, but a card may still offer one for it.
            _ if actual == Kind::Tests && docs.is_empty() && chores.is_empty() => {
                tests.iter().collect()
            }
            _ => Vec::new(),
        };
        for path in strays {
            let finding = if code.contains(path) {
                let edits = self.behaviour_edits(Some(path));
                let message = format!(
                    "The declared kind is `{kind}`, and this edits behaviour: {}.",
                    Few::of(&edits)
                );
                let next = "Take that edit back, or declare a `change` and add a test that needs it. \
                            If it is no behaviour, a person can give its path a role under `[roles]` \
                            in `cflow.toml`.";
                Finding::new(Code::WrongKind, path, message, next)
                    .with_variant("kind-edits-behaviour")
                    .with_field("edits", places(&edits))
            } else {
                let message =
                    format!("The change is of the kind `{actual}`, and is declared as `{kind}`.");
                let next = format!(
                    "Declare the kind `{actual}`: with `--kind`, in an agent's new card, or in a step's `gate`."
                );
                Finding::new(Code::WrongKind, path, message, next)
                    .with_variant("kind-is-another")
                    .with_field("actual", actual)
            };
            self.findings.add(finding.with_field("declared", kind));
        }
    }

    /// The edits to behaviour: those of one file, or all.
    pub(super) fn behaviour_edits(&self, path: Option<&RepoPath>) -> Vec<&'a Edit> {
        let path = path.map(ToString::to_string);
        let mut edits = Vec::from_iter(&self.split.edits);
        edits.retain(|it| {
            it.role == EditRole::Behaviour && path.as_ref().is_none_or(|path| it.path == *path)
        });
        edits
    }

    /// Checks what the kind claims, and says how strongly it is shown.
    pub(super) fn check_claim(&mut self) -> Result<(), Request> {
        let spec = &self.evidence.spec;
        if self.kind == Kind::Repro {
            self.check_new_test_fails();
            return Ok(());
        }
        let has_tests = self.verify.runs().any(|run| run.role == CheckRole::Test);
        if has_tests && self.verify.passed().next().is_none() && self.kind != Kind::Change {
            return Ok(());
        }
        self.proof = Some(match self.kind {
            Kind::Docs | Kind::Chore | Kind::Refactor => Proof::Preserved,
            Kind::Tests => Proof::TestsOnly,
            _ if spec.control_waived => {
                let message =
                    "A person granted a bypass, so nothing shows that a test needs the change.";
                let next = "Review the change by hand.";
                let note = Finding::new(Code::ControlWaived, "control", message, next);
                self.findings.add(note.with_variant("control-waived"));
                Proof::Preserved
            }
            _ => return self.find_witness(),
        });
        self.check_source(self.verify.passed());
        Ok(())
    }

    fn check_new_test_fails(&mut self) {
        if self.findings.has(Code::NewTestFails) {
            self.proof = Some(Proof::FailingTest);
            self.check_source(self.verify.failures());
        } else if !self.findings.has(Code::Flaky) {
            let message = "The declared kind is `repro`, and no new test fails.";
            let next =
                "Add a test that shows the fault. For tests that pass, declare the kind `tests`.";
            let finding = Finding::new(Code::WrongKind, "kind", message, next);
            self.findings.add(finding.with_variant("no-new-test-fails"));
        }
    }

    /// Holds the change unless one of the results `shown` comes from a command that is believed.
    pub(super) fn check_source<'t>(&mut self, shown: impl IntoIterator<Item = &'t TestId>) {
        let mut doubted = None;
        for test in shown {
            for run in self.verify.runs().filter(|run| run.shows(test)) {
                let needed = if test.is_command() {
                    Trust::ExitCode
                } else if run.report.is_from_probe() {
                    Trust::None
                } else {
                    Trust::Report
                };
                if self.evidence.part(&run.check).is_some_and(|it| it.reading.trust >= needed) {
                    return;
                }
                doubted = Some(&run.check);
            }
        }
        if let Some(check) = doubted {
            let message = "cflow cannot watch this command's runner, and it is not an unchanged \
                           script of the baseline.";
            let next = "Verify with the project's test runner. Or a person can accept this \
                        command with `cflow-cli approve`.";
            let finding = Finding::new(Code::UnknownRunner, check, message, next);
            self.findings.add(finding.with_variant("runner-unknown"));
        }
    }

    pub(super) fn check_policy(&mut self) {
        for path in self.split.paths().filter(|path| path.file_name() == policy::FILE_NAME) {
            let message = "The policy changed. This change is still judged by the old one.";
            let finding = Finding::new(Code::PolicyChanged, path, message, ASK_A_PERSON);
            self.findings.add(finding.with_variant("policy-changed"));
        }
        for path in &self.split.gate_wiring {
            let message =
                "An agent's host calls the gate through it, so an edit can turn that off.";
            let finding = Finding::new(Code::PolicyChanged, path, message, ASK_A_PERSON);
            self.findings.add(finding.with_variant("wiring-changed"));
        }
        let checks = &self.evidence.spec.checks;
        let tests: Vec<_> = checks.iter().filter(|check| check.role == CheckRole::Test).collect();
        let from_policy = self.policy.checks_for(self.split.paths());
        let has_only_areas = tests.iter().all(|check| from_policy.contains(check));
        for path in self.split.code.iter().filter(|path| is_source(path)) {
            if has_only_areas && self.policy.leaves_out(path) {
                let message = "It is in no area of the policy, so no command was run for it.";
                let finding = Finding::new(Code::NoArea, path, message, ASK_A_PERSON);
                self.findings.add(finding.with_variant("no-area"));
            } else if !self.evidence.spec.commands().any(|it| path.is_within(&it.folder)) {
                let message = "It lies outside the folder in which the tests ran, and may not have been tested.";
                let next = "Check from a folder that holds it.";
                let note = Finding::new(Code::OutsideFolder, path, message, next);
                self.findings.add(note.with_variant("outside-folder"));
            }
        }
    }
}
