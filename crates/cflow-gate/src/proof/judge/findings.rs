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
        let mut causes: Vec<(String, Vec<&TestId>)> = Vec::new();
        let mut places = BTreeMap::new();
        let mut others = Vec::new();
        for (test, message) in tests {
            if !places.contains_key(&message) && causes.len() < MAX_CAUSES {
                places.insert(message.clone(), causes.len());
                causes.push((message.clone(), Vec::new()));
            }
            match places.get(&message) {
                Some(&place) => causes[place].1.push(test),
                None => others.push((test, message)),
            }
        }
        for (mut message, tests) in causes {
            if tests.len() > 1 {
                message += &format!(" (The same for {}.)", list(&tests[1..]));
            }
            self.add(Finding::new(code, tests[0], message, next));
        }
        if let Some((test, message)) = others.first() {
            let mut message = message.clone();
            if others.len() > 1 {
                let rest: Vec<_> = others[1..].iter().map(|(test, _)| test).collect();
                message += &format!(" (For other reasons, also {}.)", list(&rest));
            }
            self.add(Finding::new(code, test, message, next));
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

/// `finding`, placed at a line of a file.
pub(super) fn at_line(mut finding: Finding, file: &RepoPath, line: u64) -> Finding {
    let mut location = Location::default();
    location.file = Some(file.to_string());
    location.line = Some(line);
    finding.location = Some(Box::new(location));
    finding
}
