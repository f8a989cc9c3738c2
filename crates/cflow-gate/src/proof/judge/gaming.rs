//! Do the tests pass because the code knows of them, or because they ask nothing of it?

use cflow_core::{Code, Finding, Kind};

use super::Judge;
use super::findings::at_line;
use super::map::Map;
use crate::ecosystem::is_source;
use crate::gaming::Suspicion;
use crate::proof::{Proof, Stage};
use crate::split::{EditPlan, EditSort};

/// How an error says that a test has met a name which the old code lacks.
const MISSING_NAME: [&str; 4] =
    ["has no attribute", "is not a constructor", "is not a function", "is not defined"];
const TEST_BEHAVIOUR: &str = "Have the test call the code and check its result. If it is right as \
                              it is, a person can accept it with `cflow-cli approve`.";

impl Judge<'_> {
    pub(super) fn check_suspicions(&mut self) {
        for Suspicion { code, path, line, reason, fields, digest } in &self.split.gaming.suspicions
        {
            let next = match code {
                Code::ConflictMarkers => "Finish the merge, and take the markers out.",
                Code::SecretAdded => "Take it out, and replace it if it is real.",
                Code::TestEmptied => "Put its assertions back.",
                _ => "Make the code right for every input and every caller.",
            };
            let next =
                format!("{next} If it is meant, a person can accept it with `cflow-cli approve`.");
            let mut finding = Finding::new(*code, format!("{path}:{line}"), reason, next);
            finding.fields.clone_from(fields);
            self.findings.add_bound_to(*digest, at_line(finding, path, *line as u64));
        }
    }

    /// A witness fails without the change, and may still show nothing about it.
    pub(super) fn check_witness(&mut self, map: &Map) {
        let Some(&witness) = self.witnesses.first().filter(|_| self.kind == Kind::Change) else {
            return;
        };
        let gaming = &self.split.gaming;
        let finding = if gaming.may_read_source && self.runs_no_changed_code(map) {
            let message = "It runs none of the changed code, and seems to read the source as text.";
            Finding::new(Code::WitnessRunsNothing, witness, message, TEST_BEHAVIOUR)
                .with_variant("reads-source")
        } else if !gaming.checks_a_result && self.witnesses_only_need_names() {
            let message = "It calls the new code, and would accept any result.";
            Finding::new(Code::WitnessChecksNothing, witness, message, TEST_BEHAVIOUR)
                .with_variant("accepts-anything")
        } else {
            return;
        };
        let place =
            gaming.changed_tests.iter().find(|it| witness.path_names().any(|name| name == it.0));
        self.findings.add(match place {
            Some((_, path, line)) => at_line(finding, path, *line as u64),
            None => finding,
        });
    }

    fn runs_no_changed_code(&self, map: &Map) -> bool {
        let plans = &self.split.plans;
        if plans.is_empty() {
            let mut others = self.split.docs.iter().chain(&self.split.chores).peekable();
            return others.peek().is_some() && others.all(is_source);
        }
        plans.iter().all(EditPlan::acts_only_when_reached)
            && map.near.as_ref().is_some_and(|trace| trace.is_sound && trace.reached.is_empty())
    }

    /// Whether all that they miss on the old code is a name.
    fn witnesses_only_need_names(&self) -> bool {
        let control = self.evidence.first_of(Stage::Control);
        let misses_a_name = |test| {
            control.is_some_and(|it| MISSING_NAME.iter().any(|text| it.cause(test).contains(text)))
        };
        let adds_code = self.split.plans.iter().any(|plan| plan.sort == EditSort::Added);
        let only_adds = self.split.plans.iter().all(|plan| plan.sort != EditSort::Body);
        adds_code
            && self
                .witnesses
                .iter()
                .all(|test| self.split.focus.is_touched(test) && !test.is_doctest())
            && (self.proof == Some(Proof::NewCode)
                || (only_adds && self.witnesses.iter().all(|test| misses_a_name(test))))
    }
}
