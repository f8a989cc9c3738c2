//! Files that appear or are rewritten while the tests run. Those that the tests wrote are nobody's
//! work, and those that anyone else wrote are changes like any other.

use std::collections::{BTreeMap, BTreeSet};

use cflow_core::{Code, Few, Finding, RepoPath, Result};

use crate::change::{self, Age, Change, Entry, Files};
use crate::command::Reading;
use crate::ecosystem;
use crate::scope::Scope;

/// What the tests of a work tree have been seen to write in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TestWrites {
    /// Files that the tests made, as they last wrote them. They are not changes.
    pub outputs: BTreeMap<RepoPath, Entry>,
    /// Files of the project that the tests write again as they were.
    pub rewritten: BTreeSet<RepoPath>,
}

impl TestWrites {
    /// Whether `change` is an output, just as the tests left it.
    pub fn is_output(&self, change: &Change) -> bool {
        change.new.is_some() && self.outputs.get(&change.path) == change.new.as_ref()
    }
}

/// One run in the live tree, as the file system saw it.
pub struct LiveWrites<'a> {
    /// What differs between the tree before the run and after it.
    pub during: Vec<Change>,
    /// The files that were written to, whether or not they hold the same again.
    pub touched: BTreeSet<RepoPath>,
    /// The change as it stood before the run.
    pub changes: &'a [Change],
    /// The baseline, and the tree before the run.
    pub files: &'a dyn Files,
    /// The scope, if there is one.
    pub scope: Option<&'a Scope>,
}

/// The files that were written during a run, by what they could be. Any other is a change.
#[derive(Debug, Default)]
pub struct Written {
    /// New files, logs and leftovers. Those that the tests wrote are no changes.
    pub possible_outputs: BTreeSet<RepoPath>,
    /// Files that hold what they held before, as after `git stash` and `git stash pop`.
    pub put_back: BTreeSet<RepoPath>,
}

impl LiveWrites<'_> {
    /// Sorts the files, given what is `known` of the tests.
    pub fn sort(mut self, known: &TestWrites) -> Result<Written> {
        // An earlier run of the tests, the agent's own, may have left these.
        let mut leftovers = BTreeSet::new();
        for Change { path, old, .. } in self.changes {
            let is_in_scope = self.scope.is_some_and(|scope| scope.contains(path));
            if old.is_none() && !is_in_scope && change::is_named_like_output(path) {
                leftovers.insert(path);
            }
        }
        let may_be_output = |path: &RepoPath| {
            known.outputs.contains_key(path) || leftovers.contains(path) || change::is_log(path)
        };
        let mut written = Written::default();
        for Change { path, old, new } in self.during {
            self.touched.remove(&path);
            let is_new = old.is_none() && !self.files.has(Age::Old, &path)?;
            if new.is_some() && (is_new || may_be_output(&path)) {
                written.possible_outputs.insert(path);
            }
        }
        for path in self.touched {
            if may_be_output(&path) {
                written.possible_outputs.insert(path);
            } else if !known.rewritten.contains(&path) {
                written.put_back.insert(path);
            }
        }
        Ok(written)
    }
}

impl Written {
    /// The outputs that were seen before, or that one of the commands `readings` names.
    pub fn known_outputs(&self, known: &TestWrites, readings: &[&Reading]) -> BTreeSet<RepoPath> {
        let is_known = |path: &&RepoPath| {
            known.outputs.contains_key(*path)
                || (change::is_named_like_output(path) && readings.iter().any(|it| it.writes(path)))
        };
        self.possible_outputs.iter().filter(is_known).cloned().collect()
    }
}

/// Those of `changes` that may be reports, so that a command which names one takes it out of the
/// change. A command could name any file, so one that was there must already have been a report.
pub fn possible_reports(changes: &[Change], files: &dyn Files) -> Result<Vec<RepoPath>> {
    let mut reports = Vec::new();
    for Change { path, old, .. } in changes {
        if !change::is_named_like_output(path) {
            continue;
        }
        let was_report = match old {
            Some(old) => files.content(*old)?.is_some_and(|it| change::looks_like_report(&it)),
            None => true,
        };
        if was_report || change::is_log(path) {
            reports.push(path.clone());
        }
    }
    Ok(reports)
}

/// Which of the files `in_live_tree` the tests wrote, given those that the same run wrote
/// `in_scratch_tree`, where nobody else works.
///
/// A name may hold a time or a random id. So files that have no namesake are the tests' own if the
/// other run wrote at least as many of their sort.
pub fn written_by_tests(
    in_live_tree: &BTreeSet<RepoPath>,
    in_scratch_tree: &BTreeSet<RepoPath>,
) -> BTreeSet<RepoPath> {
    let mut own: BTreeSet<_> = in_live_tree.intersection(in_scratch_tree).cloned().collect();
    let in_scratch_alone = by_sort(in_scratch_tree.difference(in_live_tree));
    for (sort, paths) in by_sort(in_live_tree.difference(in_scratch_tree)) {
        if in_scratch_alone.get(&sort).is_some_and(|others| others.len() >= paths.len()) {
            own.extend(paths.into_iter().cloned());
        }
    }
    own
}

/// Groups paths by their depth and their extension.
fn by_sort<'a>(
    paths: impl Iterator<Item = &'a RepoPath>,
) -> BTreeMap<(usize, String), Vec<&'a RepoPath>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for path in paths {
        groups.entry((path.names().count(), path.extension())).or_default().push(path);
    }
    groups
}

/// Whether a file that the tests wrote is one that people commit: a lock file or a test's snapshot.
pub fn belongs_in_commit(path: &RepoPath) -> bool {
    ecosystem::is_generated_lock(path)
        || path.extension() == "snap"
        || path.names().any(|name| name == b"__snapshots__")
}

/// A note that `outputs` were left out of the change, if there are any.
pub fn note(outputs: &[RepoPath]) -> Option<Finding> {
    let first = outputs.first()?;
    let paths = Few::of(outputs);
    let message = format!("The tests write these, so they were not judged: {paths}.");
    let next = "Have git ignore those that are not to be committed.";
    let note = Finding::new(Code::TestOutput, first, message, next);
    Some(note.with_variant("tests-write").with_field("paths", paths))
}
