//! Does the map show what the policy asks of each edit?

use cflow_core::{Code, Few, Finding, Kind, Severity};

use super::findings::at_edit;
use super::map::Map;
use super::{ASK_A_PERSON, Judge};
use crate::edit::{Edit, EditEvidence, places};
use crate::policy::{AllowRefactor, Require};
use crate::split::{EditPlan, EditSort};

const MAX_FINDINGS: usize = 20;

impl Judge<'_> {
    /// `edits` are those of the plans, as `map` has them.
    pub(super) fn check_demands(&mut self, map: &Map, edits: &[Edit]) {
        if self.findings.reach(Severity::Inconclusive) || self.evidence.spec.control_waived {
            return;
        }
        if self.kind == Kind::Refactor && self.proof.is_some() {
            self.check_refactor(map);
        }
        if self.policy.require == Require::Witness {
            return;
        }
        let needs_proof = self.policy.require == Require::Proved && !self.witnesses.is_empty();
        let mut untested = Vec::new();
        let mut unknown = Vec::new();
        for (plan, edit) in self.split.plans.iter().zip(edits) {
            let is_run = !plan.markers.is_empty() && map.unreached_lines(plan).is_empty();
            match edit.evidence {
                Some(EditEvidence::Proved) => {}
                Some(EditEvidence::Unrun) => untested.push(unrun(edit)),
                _ if has_nothing_to_run(plan) || plan.sort == EditSort::Removed => {}
                _ if is_run && (!needs_proof || plan.undone.is_none()) => {}
                Some(EditEvidence::Run) => untested.push(unnoticed(edit)),
                _ => unknown.push(edit),
            }
        }
        for finding in untested.into_iter().take(MAX_FINDINGS) {
            self.findings.add(finding);
        }
        if let Some(first) = unknown.first() {
            let message = format!(
                "The policy has `require`, and cflow could not tell whether a test shows {}.",
                Few::of(&unknown)
            );
            let next = "Add a test that fails without it. Or a person can accept it with \
                        `cflow-cli approve`.";
            let finding = Finding::new(Code::EditUnmapped, first, message, next)
                .with_variant("edits-unmapped")
                .with_field("edits", places(&unknown));
            self.findings.add(at_edit(finding, first));
        }
    }

    fn check_refactor(&mut self, map: &Map) {
        if self.evidence.spec.refactor_declared || self.split.code.is_empty() {
            return;
        }
        let hold = |message: &str| Finding::new(Code::Refactor, "change", message, ASK_A_PERSON);
        let finding = match self.policy.allow_refactor {
            AllowRefactor::Always => return,
            AllowRefactor::Never => {
                hold("The old tests pass, but only a person can tell that behaviour is the same.")
                    .with_variant("refactor-needs-person")
            }
            AllowRefactor::Covered => {
                let uncovered = self.split.plans.iter().filter(|it| !self.is_covered(it, map));
                let uncovered: Vec<_> = uncovered.map(|plan| &plan.edit).collect();
                if uncovered.is_empty() {
                    return;
                }
                let edits = Few::of(&uncovered);
                hold(&format!("The old tests pass, but were not seen to run all of {edits}."))
                    .with_variant("refactor-uncovered")
                    .with_field("edits", places(&uncovered))
            }
        };
        self.findings.add(finding);
    }

    /// Whether tests that the change leaves alone run all of the edit.
    fn is_covered(&self, plan: &EditPlan, map: &Map) -> bool {
        let is_moved =
            |other: &EditPlan| other.edit.line.is_some() && other.edit.name == plan.edit.name;
        if has_nothing_to_run(plan)
            || (plan.sort == EditSort::Removed && self.split.plans.iter().any(is_moved))
        {
            return true;
        }
        // Without a probe, the new tests cannot be left out of a run.
        let is_of_old_tests = self.split.tests.is_empty()
            || self.verify.runs().all(|run| {
                run.report.is_from_probe() || !self.verify.passed().any(|it| run.shows(it))
            });
        let is_reached = |(number, _): &_| map.rest.iter().any(|it| it.reached.contains(number));
        is_of_old_tests && !plan.markers.is_empty() && plan.markers.iter().all(is_reached)
    }
}

fn has_nothing_to_run(plan: &EditPlan) -> bool {
    plan.sort == EditSort::RemovedHelper
        || (plan.sort == EditSort::Declaration && plan.markers.is_empty())
}

fn unrun(edit: &Edit) -> Finding {
    let message = format!("No test runs {}, and the policy requires that.", edit.unrun_text());
    let next = "Add a test that runs those lines and checks what they do, or take them out.";
    let finding = Finding::new(Code::EditUntested, edit, message, next)
        .with_variant("lines-unrun")
        .with_field("inDefinition", &edit.name)
        .with_field("lines", Few::of(&edit.unrun_lines));
    at_edit(finding, edit)
}

fn unnoticed(edit: &Edit) -> Finding {
    let message = "Tests run it, and none fails when it alone is undone. The policy requires that.";
    let next = "Add a test that checks what this edit does, or take it back.";
    let finding = Finding::new(Code::EditUntested, edit, message, next);
    at_edit(finding.with_variant("edit-unnoticed").with_field("inDefinition", &edit.name), edit)
}
