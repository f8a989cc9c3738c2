//! The findings of one ruling, with one for each cause.

use std::collections::{BTreeMap, BTreeSet};

use cflow_core::{Code, Digest, Few, Finding, Location, RepoPath, Severity};

use super::concern;
use crate::edit::Edit;
use crate::proof::{Evidence, Judgement};
use crate::report::{Run, TestId};

/// Past this many causes of one kind, the other tests share a finding.
const MAX_CAUSES: usize = 20;

/// A test, and what was found of it alone.
pub(super) type OfTest<'a> = (&'a TestId, Finding);

pub(super) struct Findings<'e> {
    evidence: &'e Evidence,
    list: Vec<Finding>,
    held_failures: Vec<(Digest, Vec<TestId>)>,
}

impl<'e> Findings<'e> {
    pub(super) fn new(evidence: &'e Evidence) -> Self {
        Self { evidence, list: Vec::new(), held_failures: Vec::new() }
    }

    pub(super) fn add(&mut self, finding: Finding) {
        self.add_about(&[], finding);
    }

    /// Adds `finding`, which reports `tests`.
    pub(super) fn add_about(&mut self, tests: &[&TestId], mut finding: Finding) {
        let unfinished = &self.evidence.spec.unfinished;
        let is_old = [Code::AlreadyFailing, Code::FailsEitherWay, Code::FailsElsewhere];
        if is_old.contains(&finding.code) && !unfinished.is_empty() {
            finding = laid_to_unfinished(finding, unfinished);
        }
        if finding.severity == Severity::Hold {
            let concern = concern::of(&finding, tests, self.evidence);
            finding = finding.releasable(concern);
        }
        if let (Code::AlreadyFailing, Some(approval)) = (finding.code, finding.approval) {
            self.held_failures.push((approval, tests.iter().copied().cloned().collect()));
        }
        if !self.list.contains(&finding) {
            self.list.push(finding);
        }
    }

    /// Adds a hold whose approval lasts while `concern` stays the same, wherever it then stands.
    pub(super) fn add_bound_to(&mut self, concern: Digest, mut finding: Finding) {
        finding.approval = Some(Digest::of_json(&(finding.code, concern)));
        self.list.push(finding);
    }

    /// Adds `finding` with what `run` printed.
    pub(super) fn add_with<'a>(&mut self, run: impl Into<Option<&'a Run>>, mut finding: Finding) {
        finding.output = run.into().and_then(Run::excerpt);
        self.add(finding);
    }

    /// Adds one finding for each message among `tests`, about the first test that has it.
    pub(super) fn add_by_cause(&mut self, tests: Vec<OfTest>) {
        let causes = by_cause(tests);
        let (own, shared) = causes.split_at(causes.len().min(MAX_CAUSES));
        for cause in own.chunks(1).chain([shared]) {
            if let Some(finding) = joined(cause) {
                self.add_about(&tests_of(cause), finding);
            }
        }
    }

    /// Adds one finding for all `tests`, on which a person decides together.
    pub(super) fn add_as_one(&mut self, tests: Vec<OfTest>, output: Option<String>) {
        let causes = by_cause(tests);
        if let Some(mut finding) = joined(&causes) {
            finding.output = output;
            self.add_about(&tests_of(&causes), finding);
        }
    }

    pub(super) fn has(&self, code: Code) -> bool {
        self.list.iter().any(|finding| finding.code == code)
    }

    pub(super) fn say(&self, message: &str) -> bool {
        self.list.iter().any(|finding| finding.message == message)
    }

    /// Whether a finding weighs `severity` or more.
    pub(super) fn reach(&self, severity: Severity) -> bool {
        self.list.iter().any(|finding| finding.severity >= severity)
    }

    pub(super) fn withdraw(&mut self, code: Code) {
        self.list.retain(|finding| finding.code != code);
    }

    /// Takes back the holds on the old failures of `tests`.
    pub(super) fn withdraw_old_failures(&mut self, tests: &[&TestId]) {
        let subjects = BTreeSet::from_iter(tests.iter().map(ToString::to_string));
        let is_hold = |code| matches!(code, Code::AlreadyFailing | Code::FailsEitherWay);
        self.list.retain(|it| !is_hold(it.code) || !subjects.contains(&it.subject));
    }

    pub(super) fn into_judgement(self) -> Judgement {
        Judgement { findings: self.list, held_failures: self.held_failures, ..Judgement::default() }
    }
}

/// What an agent broke in an earlier turn is not the project's old failure.
fn laid_to_unfinished(old_failure: Finding, paths: &[RepoPath]) -> Finding {
    let paths = Few::of(paths);
    let message = format!(
        "An earlier turn left unproved edits to {paths}, which may be the cause. {}",
        old_failure.message
    );
    let next = "Finish that work or take it back, if the user wants that. If not, tell them: they \
                can pass this change with `cflow-cli approve`.";
    let mut finding = Finding::new(Code::UnfinishedWork, &old_failure.subject, message, next)
        .with_variant("earlier-turn")
        .with_field("paths", paths)
        .with_causes([&old_failure]);
    finding.output = old_failure.output;
    finding
}

/// The finding of the first test that has a message, and all the tests that have it.
type Cause<'a> = (Finding, Vec<&'a TestId>);

/// In the order in which each message first comes.
fn by_cause(tests: Vec<OfTest<'_>>) -> Vec<Cause<'_>> {
    let mut causes: Vec<Cause> = Vec::new();
    let mut places = BTreeMap::new();
    for (test, finding) in tests {
        let place = *places.entry(finding.message.clone()).or_insert(causes.len());
        if place == causes.len() {
            causes.push((finding, Vec::new()));
        }
        causes[place].1.push(test);
    }
    causes
}

fn tests_of<'a>(causes: &[Cause<'a>]) -> Vec<&'a TestId> {
    let mut tests: Vec<_> = causes.iter().flat_map(|(_, tests)| tests).copied().collect();
    tests.sort();
    tests
}

/// One finding that gives the first of `causes`, and names the tests of all.
fn joined(causes: &[Cause]) -> Option<Finding> {
    let ((finding, tests), others) = causes.split_first()?;
    let mut finding = finding.clone();
    if tests.len() > 1 {
        let alike = Few::of(&tests[1..]);
        finding.message += &format!(" (The same for {alike}.)");
        finding = finding.with_field("sameFor", alike);
    }
    if !others.is_empty() {
        let others = Few::of(others.iter().flat_map(|(_, tests)| tests));
        finding.message += &format!(" (For other reasons, also {others}.)");
        finding = finding.with_field("alsoFor", others);
    }
    Some(finding)
}

/// `finding`, placed at a line of a file.
pub(super) fn at_line(mut finding: Finding, file: &RepoPath, line: u64) -> Finding {
    let mut location = Location::default();
    location.file = Some(file.to_string());
    location.line = Some(line);
    finding.location = Some(Box::new(location));
    finding
}

/// `finding`, placed at the first line of `edit` that no test runs, or else at its start.
pub(super) fn at_edit(finding: Finding, edit: &Edit) -> Finding {
    let line = edit.unrun_lines.first().copied().or(edit.line).unwrap_or(1);
    at_line(finding, &RepoPath::parse(edit.path.as_bytes()).unwrap_or_default(), line as u64)
}
