//! Do the checks pass because the code is right, or because the change asks less of it?

use cflow_core::{Code, Few, Finding, Severity};

use super::findings::at_line;
use super::{Judge, Tests};
use crate::check::CheckRole;
use crate::proof::{Observation, Request, Stage};
use crate::report::Run;
use crate::split::LoweredFloor;

const RESTORE_OR_ASK: &str = "Put the settings back and make the check pass. If they are meant to \
                              be looser, a person can accept that with `cflow-cli approve`.";

impl Judge<'_> {
    pub(super) fn check_floors(&mut self) {
        let floors = &self.split.lowered_floors;
        let Some(first) = floors.first() else { return };
        let describe = |LoweredFloor { name, old, new, .. }: &LoweredFloor| match new {
            Some(new) => format!("`{name}` goes from {old} to {new}"),
            None => format!("`{name}` was {old} and is gone"),
        };
        let in_signs = |LoweredFloor { name, old, new, .. }: &LoweredFloor| match new {
            Some(new) => format!("{name}: {old} → {new}"),
            None => format!("{name}: {old} → 0"),
        };
        let message =
            format!("The coverage floor is lowered: {}.", Few::of(floors.iter().map(describe)));
        let finding = Finding::new(Code::SettingsLoosened, &first.path, message, RESTORE_OR_ASK)
            .with_variant("floor-lowered")
            .with_field("floors", Few::of(floors.iter().map(in_signs)));
        self.findings.add(finding);
    }

    pub(super) fn check_lint_settings(&mut self) -> Result<(), Request> {
        if self.split.settings.is_empty() {
            return Ok(());
        }
        let failing = self.failing_at(Stage::OldSettings, &self.green_lints())?;
        for run in self.sane_lints(failing)? {
            self.loosened(run);
        }
        Ok(())
    }

    /// Looks into the test commands that failed by themselves in the `original` run, as one does
    /// whose coverage is too low. Returns whether the settings account for that.
    pub(super) fn check_test_settings(&mut self, original: &Observation) -> Result<bool, Request> {
        let is_suspect = |run: &Run| {
            let is_no_test = self.verify.shows_runner(&run.check) || run.role == CheckRole::Build;
            is_no_test && self.verify.is_good(&run.id())
        };
        let fails = |seen: &Observation, run: &Run| is_suspect(run) && seen.is_bad(&run.id());
        if self.split.settings.is_empty() || !original.runs().any(|run| fails(original, run)) {
            return Ok(false);
        }
        if self.findings.has(Code::SettingsLoosened) {
            return Ok(true);
        }
        let seen = self.seen(self.whole(Stage::OldSettings))?;
        let failing: Vec<_> = seen.runs().filter(|run| fails(seen, run)).collect();
        for run in &failing {
            self.loosened(run);
        }
        Ok(!failing.is_empty())
    }

    fn loosened(&mut self, run: &Run) {
        let cause = match run.complaints().first() {
            Some(complaint) => self.quote(run, complaint),
            None => run.likely_cause().to_owned(),
        };
        let paths = Few::of(&self.split.settings);
        let message = format!(
            "It passes only under the new settings in {paths}. Under the old ones it fails"
        );
        let finding = Finding::new(Code::SettingsLoosened, &run.check, message, RESTORE_OR_ASK)
            .with_variant("needs-new-settings")
            .with_field("paths", paths)
            .quoting(&cause);
        // A build and a type check may well stumble over the same line.
        if !self.findings.say(&finding.message) {
            self.findings.add_with(run, finding);
        }
    }

    /// Holds a check that went from red to green, and would still be red without the suppressions
    /// that the change adds.
    pub(super) fn check_suppressions(&mut self) -> Result<(), Request> {
        if self.split.suppressions.is_empty() || self.findings.reach(Severity::Inconclusive) {
            return Ok(());
        }
        let mended = self.failing_at(Stage::Baseline, &self.green_lints())?;
        let silenced = self.failing_at(Stage::Unsuppressed, &mended)?;
        let mut silenced = self.sane_lints(silenced)?;

        // A script that is judged by its exit code may hold a linter too.
        let mut scripts: Tests = self.verify.passed().filter(|id| id.is_command()).collect();
        if !self.witnesses.is_empty() {
            scripts.retain(|id| self.witnesses.contains(id));
        }
        if !scripts.is_empty() {
            let seen = self.seen(self.whole(Stage::Unsuppressed))?;
            for script in scripts.into_iter().filter(|id| seen.is_bad(id)) {
                if !self.witnesses.is_empty()
                    || self.seen(self.whole(Stage::Baseline))?.is_bad(script)
                {
                    silenced.extend(seen.run_of(script.name()));
                }
            }
        }
        for run in silenced {
            self.silenced(run);
        }
        Ok(())
    }

    fn silenced(&mut self, run: &Run) {
        let added = &self.split.suppressions;
        let message = format!(
            "It failed at the baseline, and still fails without what the change adds to silence it: {}.",
            Few::of(added.iter().map(|it| format!("`{}` at {}:{}", it.text, it.path, it.line)))
        );
        let places = added.iter().map(|it| format!("{}:{} ({})", it.path, it.line, it.text));
        let next = "Fix what it complains of. If the complaint is wrong, a person can \
                    accept it with `cflow-cli approve`.";
        let finding = Finding::new(Code::Suppressed, &run.check, message, next)
            .with_variant("silenced")
            .with_field("places", Few::of(places));
        self.findings.add_with(run, at_line(finding, &added[0].path, added[0].line as u64));
    }

    /// Holds a change whose command writes what the new code does into the old snapshots.
    pub(super) fn check_snapshots(&mut self, original: &Observation) {
        let Some(first) = original.rewrote().first() else { return };
        let paths = Few::of(original.rewrote());
        let message = format!(
            "The verify command rewrites {paths} to fit the new code, so the old tests cannot fail."
        );
        let next = "Verify with a command that does not update snapshots. If the new ones are \
                    right, a person can accept them with `cflow-cli approve`.";
        let finding = Finding::new(Code::SnapshotRewritten, first, message, next);
        self.findings.add(finding.with_variant("snapshots-rewritten").with_field("paths", paths));
    }
}
