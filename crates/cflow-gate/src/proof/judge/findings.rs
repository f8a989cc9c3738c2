//! The findings of one ruling, with one for each cause.

use std::collections::BTreeMap;

use cflow_core::{Code, Digest, Finding, Location, RepoPath, Severity};

use crate::outputs::list;
use crate::report::{Run, TestId};

/// Past this many causes of one kind, the other tests share a finding.
const MAX_CAUSES: usize = 20;

pub(super) struct Findings {
    list: Vec<Finding>,
    /// What a hold is released for.
    identity: Digest,
}

impl Findings {
    pub(super) fn new(identity: Digest) -> Self {
        Self { list: Vec::new(), identity }
    }

    pub(super) fn add(&mut self, mut finding: Finding) {
        if finding.severity == Severity::Hold {
            finding = finding.releasable(self.identity);
        }
        if !self.list.contains(&finding) {
            self.list.push(finding);
        }
    }

    /// Adds `finding` with what `run` printed.
    pub(super) fn add_with<'a>(&mut self, run: impl Into<Option<&'a Run>>, mut finding: Finding) {
        finding.output = run.into().and_then(Run::excerpt);
        self.add(finding);
    }

    /// Adds one finding for each message among `tests`, about the first test that has it.
    pub(super) fn add_by_cause(&mut self, code: Code, tests: Vec<(&TestId, String)>, next: &str) {
        let causes = by_cause(tests);
        let (own, shared) = causes.split_at(causes.len().min(MAX_CAUSES));
        for cause in own.chunks(1).chain([shared]) {
            if let Some(finding) = joined(code, cause, next) {
                self.add(finding);
            }
        }
    }

    /// Adds one finding for all `tests`, on which a person decides together.
    pub(super) fn add_as_one(
        &mut self,
        code: Code,
        tests: Vec<(&TestId, String)>,
        next: &str,
        output: Option<String>,
    ) {
        if let Some(mut finding) = joined(code, &by_cause(tests), next) {
            finding.output = output;
            self.add(finding);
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

    pub(super) fn into_list(self) -> Vec<Finding> {
        self.list
    }
}

/// A message, and the tests that have it.
type Cause<'a> = (String, Vec<&'a TestId>);

/// In the order in which each message first comes.
fn by_cause(tests: Vec<(&TestId, String)>) -> Vec<Cause<'_>> {
    let mut causes: Vec<Cause> = Vec::new();
    let mut places = BTreeMap::new();
    for (test, message) in tests {
        let place = *places.entry(message.clone()).or_insert(causes.len());
        if place == causes.len() {
            causes.push((message, Vec::new()));
        }
        causes[place].1.push(test);
    }
    causes
}

/// One finding that gives the first of `causes`, and names the tests of all.
fn joined(code: Code, causes: &[Cause], next: &str) -> Option<Finding> {
    let ((message, tests), others) = causes.split_first()?;
    let mut message = message.clone();
    if tests.len() > 1 {
        message += &format!(" (The same for {}.)", list(&tests[1..]));
    }
    if !others.is_empty() {
        let others: Vec<_> = others.iter().flat_map(|(_, tests)| tests).collect();
        message += &format!(" (For other reasons, also {}.)", list(&others));
    }
    Some(Finding::new(code, tests[0], message, next))
}

/// `finding`, placed at a line of a file.
pub(super) fn at_line(mut finding: Finding, file: &RepoPath, line: u64) -> Finding {
    let mut location = Location::default();
    location.file = Some(file.to_string());
    location.line = Some(line);
    finding.location = Some(Box::new(location));
    finding
}
