//! Documents in which a runner finds tests, such as a README with doctests.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use cflow_core::{RepoPath, Result};

use super::paths;
use crate::change::{Age, Change, Files};
use crate::ecosystem::{self, is_source};
use crate::edit::EditRole;
use crate::report::{Report, TestId};

/// Whether `change` is to a document that has tests in `verify`, and to more than its prose.
pub(super) fn edits_tests(change: &Change, files: &dyn Files, verify: &Report) -> Result<bool> {
    let path = &change.path;
    if is_source(path) {
        return Ok(false);
    }
    let is_docs = paths::role_by_name(path) == Some(EditRole::Docs);
    let has_doctests = match verify.tests_of(&TestId::new(&path.to_string(), "")).next() {
        // A runner's plugin may take any line for a test.
        Some(test) if !test.is_doctest() => return Ok(is_docs),
        Some(_) => true,
        None => is_docs && is_included_in_doctests(path, files, verify)?,
    };
    let text = |age| files.read(age, path).map(Option::unwrap_or_default);
    Ok(has_doctests && examples(&text(Age::Old)?) != examples(&text(Age::New)?))
}

/// Whether source takes its docs from `document`, whose tests are then reported as the source's.
fn is_included_in_doctests(
    document: &RepoPath,
    files: &dyn Files,
    verify: &Report,
) -> Result<bool> {
    let doctests = verify.tests.keys().filter(|id| id.is_doctest());
    let suites: BTreeSet<_> = doctests.map(TestId::suite).collect();
    let name = document.file_name();
    for source in suites.into_iter().filter_map(|suite| RepoPath::ROOT.resolve(suite)) {
        let Some(examples) = ecosystem::language(&source).and_then(|it| it.examples.as_ref())
        else {
            continue;
        };
        let includes_it = |line: &str| {
            line.contains(&*name) && examples.includes.iter().any(|mark| line.contains(mark))
        };
        if !examples.includes.is_empty()
            && files.text(Age::New, &source)?.is_some_and(|text| text.lines().any(includes_it))
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The lines of `text` that some language's doctests would run.
fn examples(text: &[u8]) -> Vec<&[u8]> {
    let lines: Vec<_> = text.lines().map(<[u8]>::trim_ascii).collect();
    let kinds = ecosystem::all().filter_map(|it| it.language.as_ref()?.examples.as_ref());
    kinds.flat_map(|examples| (examples.among)(&lines)).collect()
}
