//! What only git's index holds, and what the tests themselves write.

use std::collections::BTreeSet;

use cflow_core::{Digest, RepoPath};
use cflow_gate::outputs::{belongs_in_commit, written_by_tests};
use cflow_gate::scope::Scope;
use cflow_gate::staged::{Gap, Staged, findings};

use crate::card::codes;
use crate::files::{Memory, path};

#[test]
fn a_staged_change_is_judged_by_where_it_lies_and_by_what_the_disk_shows() {
    let scope = Scope::new(&RepoPath::ROOT, &["src".into()]).unwrap();
    let changes = Memory(&[("src/edited", "1", "2")]).changes();
    for (name, gap, scope, expected) in [
        ("src/edited", Gap::OtherContent, Some(&scope), "STAGED_DIFFERS src/edited"),
        ("src/hidden", Gap::OtherContent, Some(&scope), "UNTESTED_CHANGE src/hidden"),
        ("src/ignored", Gap::NotCompared, Some(&scope), ""),
        ("ignored", Gap::NotCompared, Some(&scope), "OUT_OF_SCOPE ignored"),
        ("far", Gap::OutsideCone, Some(&scope), "OUT_OF_SCOPE far"),
        ("far", Gap::OutsideCone, None, "UNTESTED_CHANGE far"),
        ("lib", Gap::SubmoduleElsewhere, None, "UNTESTED_CHANGE lib"),
        ("lib", Gap::SubmoduleShallow, None, "UNTESTED_CHANGE lib"),
    ] {
        let staged = Staged { path: path(name), version: Digest::of(b""), gap };
        assert_eq!(codes(&findings(&[staged], &changes, scope, Digest::of(b""))), expected);
    }
}

#[test]
fn an_approval_of_a_staged_change_holds_for_that_version_alone() {
    let approval = |version: &[u8]| {
        let staged =
            Staged { path: path("a"), version: Digest::of(version), gap: Gap::OutsideCone };
        findings(&[staged], &[], None, Digest::of(b""))[0].approval.unwrap()
    };
    assert_ne!(approval(b"1"), approval(b"2"));
}

#[test]
fn a_file_is_the_tests_own_only_if_the_scratch_run_wrote_it_or_its_like() {
    let paths = |text: &str| BTreeSet::from_iter(text.split_whitespace().map(path));
    for (live, scratch, own) in [
        ("run.log deploy.yaml", "run.log", "run.log"),
        ("deploy.yaml", "", ""),
        ("tmp/a1.json", "tmp/b2.json", "tmp/a1.json"),
        ("a1.json mine.json", "b2.json", ""),
        ("deploy.yaml", "b2.json deep/b2.yaml", ""),
        ("same.json mine.json", "same.json", "same.json"),
    ] {
        assert_eq!(
            written_by_tests(&paths(live), &paths(scratch)),
            paths(own),
            "{live} / {scratch}"
        );
    }
}

#[test]
fn locks_and_snapshots_are_committed_and_reports_are_not() {
    let names = ["web/yarn.lock", "a.snap", "tests/__snapshots__/a.ambr", "report.xml", "run.log"];
    assert_eq!(names.map(|it| belongs_in_commit(&path(it))), [true, true, true, false, false]);
}
