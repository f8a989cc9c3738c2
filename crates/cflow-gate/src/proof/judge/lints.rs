//! Lints: is a complaint new, and did one go from red to green?

use std::collections::{BTreeMap, BTreeSet};

use cflow_core::{Code, Finding, RepoPath};

use super::failures::{FIX_OR_ACCEPT, accepted_failure};
use super::findings::at_line;
use super::{Judge, NOTHING_TO_DO, Tests};
use crate::check::CheckRole;
use crate::proof::{Observation, Request, Selection, Stage};
use crate::report::{Complaint, Run};

impl<'a> Judge<'a> {
    /// The lints that pass in the verify run, and that the baseline could run too.
    pub(super) fn green_lints(&self) -> Vec<&'a Run> {
        let is_old =
            |run: &Run| self.evidence.part(&run.check).is_some_and(|it| !it.reading.is_new);
        let lints = self.verify.runs().filter(|run| run.role == CheckRole::Lint);
        lints.filter(|run| run.succeeded() && is_old(run)).collect()
    }

    /// Those of `lints` that fail on the tree of `stage`, as they ran there.
    pub(super) fn failing_at(
        &mut self,
        stage: Stage,
        lints: &[&Run],
    ) -> Result<Vec<&'a Run>, Request> {
        if lints.is_empty() {
            return Ok(Vec::new());
        }
        let seen = self.observe(lint_request(stage, lints))?;
        Ok(seen.into_iter().flat_map(Observation::failed_lints).collect())
    }

    /// Those of `lints`, which failed in the scratch tree, that pass there on the new tree.
    pub(super) fn sane_lints(&mut self, mut lints: Vec<&'a Run>) -> Result<Vec<&'a Run>, Request> {
        for run in self.failing_at(Stage::Sanity, &lints)? {
            let message =
                "It passes in the work tree, and fails in the scratch tree even with the change.";
            let next = "Make it independent of where the project lies.";
            let finding = Finding::new(Code::SanityFailed, &run.check, message, next);
            self.findings.add_with(run, finding.with_variant("fails-in-copy"));
            lints.retain(|lint| lint.check != run.check);
        }
        Ok(lints)
    }

    /// The lints that fail on the old code, under the old settings and the new, and pass now.
    pub(super) fn mended_lints(&mut self) -> Result<Tests<'a>, Request> {
        let mut lints = self.failing_at(Stage::Baseline, &self.green_lints())?;
        // With the new tests, in case the complaint was about one of the old.
        if !self.split.tests.is_empty() {
            lints = self.failing_at(Stage::Control, &lints)?;
        }
        let lints = self.sane_lints(lints)?;
        Ok(lints.iter().filter_map(|run| self.verify.id_of(&run.check)).collect())
    }

    /// Reports the lints that fail in the verify run, and returns whether all of them failed before.
    pub(super) fn sort_lint_failures(&mut self) -> Result<bool, Request> {
        let failed: Vec<_> = self.verify.failed_lints().collect();
        let before = self.failing_at(Stage::Baseline, &failed)?;
        let mut are_old = true;
        for run in failed {
            match before.iter().find(|before| before.check == run.check) {
                Some(before) => are_old &= self.report_lint_that_failed_before(run, before),
                None => {
                    self.report_complaints(run, &run.complaints());
                    are_old = false;
                }
            }
        }
        Ok(are_old)
    }

    /// Returns whether it may be the same failure.
    fn report_lint_that_failed_before(&mut self, run: &Run, before: &Run) -> bool {
        let (complaints, old) = (run.complaints(), before.complaints());
        if let Some(cause) = run.missing_program()
            && complaints.is_empty()
        {
            self.not_started(run, cause);
            return false;
        }
        let is_whole = !run.is_output_cut() && !before.is_output_cut();
        let is_comparable = is_whole && !complaints.is_empty() && !old.is_empty();
        let new = self.beyond(&complaints, &old);
        if is_comparable && !new.is_empty() {
            self.report_complaints(run, &new);
            return false;
        }
        if self.policy.is_known_failing(&run.id()) {
            let message = "It fails, as it did before the change, and the policy lists it.";
            let note = Finding::new(Code::KnownFailing, &run.check, message, NOTHING_TO_DO);
            self.findings.add(note.with_variant("known-failing"));
        } else if is_comparable && self.evidence.spec.accepted_failures.contains(&run.id()) {
            self.findings.add(accepted_failure(&run.check));
        } else if is_comparable {
            let message = "It fails, as it did at the baseline";
            let finding = Finding::new(Code::AlreadyFailing, &run.check, message, FIX_OR_ACCEPT)
                .with_variant("failed-before")
                .quoting(&complaints[0].text);
            self.findings.add_about(&[&run.id()], self.placed(finding, run, &complaints[0]));
        } else {
            let message =
                "It fails with the change and without it, and cflow cannot compare what it says.";
            let finding = Finding::new(Code::FailsEitherWay, &run.check, message, FIX_OR_ACCEPT);
            self.findings.add_with(run, finding.with_variant("complaints-not-comparable"));
        }
        true
    }

    /// Those of `complaints` for which none of `old` is left to account.
    fn beyond(&self, complaints: &[Complaint], old: &[Complaint]) -> Vec<Complaint> {
        // A complaint goes along with a file that is renamed.
        let moved = self.evidence.changes.iter().filter(|it| it.old.is_none() || it.new.is_none());
        let moved: BTreeSet<_> = moved.map(|change| change.path.file_name()).collect();
        let identity = |complaint: &Complaint| {
            let (file, text) = complaint.identity();
            (if moved.contains(file) { String::new() } else { file.to_owned() }, text)
        };
        let mut allowed = BTreeMap::<_, usize>::new();
        for complaint in old {
            *allowed.entry(identity(complaint)).or_default() += 1;
        }
        let mut new = Vec::new();
        for complaint in complaints {
            match allowed.get_mut(&identity(complaint)) {
                Some(left) if *left > 0 => *left -= 1,
                _ => new.push(complaint.clone()),
            }
        }
        new
    }

    /// `complaint` as a line, with its file as a path from the root if that is known.
    pub(super) fn quote(&self, run: &Run, complaint: &Complaint) -> String {
        let file = self.file_of(run, complaint).map_or(complaint.file.clone(), |it| it.to_string());
        format!("{file}:{}: {}", complaint.line, complaint.text)
    }

    fn report_complaints(&mut self, run: &Run, complaints: &[Complaint]) {
        let next = "Fix what it says, then verify again.";
        let failure = |message: &str| Finding::new(Code::LintFailed, &run.check, message, next);
        let Some((first, rest)) = complaints.split_first() else {
            let finding = failure("It fails with the change").with_variant("fails-with-change");
            self.findings.add_with(run, finding.quoting(&self.verify.said(&run.id())));
            return;
        };
        let said = self.quote(run, first);
        let mut finding = failure(&said).with_variant("new-complaint").with_field("said", said);
        if !rest.is_empty() {
            finding.message += &format!(" ({} more.)", rest.len());
            finding = finding.with_field("moreComplaints", rest.len());
        }
        self.findings.add_with(run, self.placed(finding, run, first));
    }

    /// `finding`, placed where `complaint` is, if that is in the work tree.
    pub(super) fn placed(&self, finding: Finding, run: &Run, complaint: &Complaint) -> Finding {
        match self.file_of(run, complaint) {
            Some(file) => at_line(finding, &file, complaint.line),
            None => finding,
        }
    }

    /// The file that `complaint` is about. A full path, or one after a `cd`, is known by its end.
    fn file_of(&self, run: &Run, complaint: &Complaint) -> Option<RepoPath> {
        let printed = format!("/{}", complaint.file.replace('\\', "/").trim_start_matches("./"));
        let direct = self.evidence.part(&run.check)?.command.folder.resolve(&complaint.file);
        if direct.as_ref().is_some_and(|path| self.split.paths().any(|it| it == path)) {
            return direct;
        }
        let changed = self.split.paths().find(|path| {
            let path = format!("/{path}");
            printed.ends_with(&path) || path.ends_with(&printed)
        });
        changed.cloned().or(direct)
    }
}

fn lint_request(stage: Stage, lints: &[&Run]) -> Request {
    let names: BTreeSet<_> = lints.iter().map(|run| run.check.clone()).collect();
    Request::of(stage, Selection::Lints(names))
}
