//! Files that appear or are rewritten while the tests run. Those that the tests wrote are nobody's
//! work, and those that anyone else wrote are changes like any other.

use std::collections::{BTreeMap, BTreeSet};

use cflow_core::{Code, Finding, RepoPath};

use crate::scope;

const MAX_NAMED: usize = 10;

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
    scope::is_lock_file(path)
        || path.extension() == "snap"
        || path.names().any(|name| name == b"__snapshots__")
}

/// A note that `outputs` were left out of the change, if there are any.
pub fn note(outputs: &[RepoPath]) -> Option<Finding> {
    let message = format!("The tests write these, so they were not judged: {}.", list(outputs));
    let next = "Have git ignore those that are not to be committed.";
    outputs.first().map(|first| Finding::new(Code::TestOutput, first, message, next))
}

/// The first few of `paths`, and how many more there are.
pub fn list(paths: &[RepoPath]) -> String {
    let named = Vec::from_iter(paths.iter().take(MAX_NAMED).map(ToString::to_string)).join(", ");
    match paths.len().saturating_sub(MAX_NAMED) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
