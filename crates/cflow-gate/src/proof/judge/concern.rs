//! What each hold is about. A person's approval lasts until that changes.

use cflow_core::{Code, Digest, Finding, RepoPath};

use crate::proof::Evidence;
use crate::report::TestId;

/// The digest of what `finding` is about. `tests` are those that it reports, if it reports any.
pub(super) fn of(finding: &Finding, tests: &[&TestId], evidence: &Evidence) -> Digest {
    let Evidence { spec, split, changes, .. } = evidence;
    let files = |paths: &[RepoPath]| {
        Digest::of_json(&Vec::from_iter(changes.iter().filter(|it| paths.contains(&it.path))))
    };
    let commands: Vec<_> = spec.commands().map(|it| (&it.text, &it.folder)).collect();
    let behaviour = split.fingerprints.of_behaviour();
    match finding.code {
        Code::OldTestFails | Code::TestVanished if !tests.is_empty() => {
            split.fingerprints.of_tests(tests)
        }
        Code::Unwitnessed | Code::Refactor | Code::NoArea | Code::EditUnmapped => behaviour,
        Code::SettingsLoosened => files(&split.settings),
        Code::PolicyChanged => files(&Vec::from_iter(RepoPath::parse(finding.subject.as_bytes()))),
        Code::Suppressed => {
            let added = split.suppressions.iter().map(|it| (&it.path, &it.text));
            Digest::of_json(&(Vec::from_iter(added), behaviour))
        }
        // The answer is remembered test by test, and must not come back once a test has passed.
        Code::AlreadyFailing => Digest::of_json(&(spec.baseline, evidence.snapshot, commands)),
        _ => Digest::of_json(&(behaviour, files(&split.tests), files(&split.chores), commands)),
    }
}
