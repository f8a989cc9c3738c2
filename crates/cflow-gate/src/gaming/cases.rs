//! The examples in a project's tests: what they give some code, and what they expect of it.

use std::collections::BTreeSet;

use cflow_core::{RepoPath, Result};
use tree_sitter::Node;

use super::values::Value;
use crate::change::{Age, Files};
use crate::source::{Item, ItemKind, Outline, words};
use crate::split::is_test_path;

/// One call in a test.
pub(super) struct Case {
    /// What it calls.
    pub(super) callee: String,
    /// The literals among its arguments. If it has other arguments, all those of the test.
    pub(super) inputs: BTreeSet<Value>,
    /// The test's other literals.
    pub(super) expected: BTreeSet<Value>,
    /// Where the test is.
    pub(super) place: String,
}

/// The calls that tests make of what the source at `path`, which is `code`, defines.
pub(super) fn of_callers(path: &RepoPath, code: &Outline, files: &dyn Files) -> Result<Vec<Case>> {
    let defined = code.items.iter().filter(|it| !it.test_only && it.kind != ItemKind::Import);
    let names: BTreeSet<_> = defined.filter_map(Item::short_name).map(str::as_bytes).collect();
    let mut cases = Vec::new();
    for item in code.items.iter().filter(|item| item.test_only) {
        cases.extend(in_item(item, code, path, &names));
    }
    let mut tests = Vec::new();
    for test in files.paths(Age::New, &RepoPath::ROOT)? {
        if code.language.extensions.contains(&&*test.extension()) && is_test_path(&test) {
            let source =
                files.read(Age::New, &test)?.filter(|text| !words(text).is_disjoint(&names));
            tests.extend(source.map(|source| (test, source)));
        }
    }
    // Another module may define the same names, so the tests that name this one come first.
    let module = path.file_name().split('.').next().unwrap_or_default().to_owned();
    tests.sort_by_cached_key(|(_, source)| !words(source).contains(module.as_bytes()));
    for (test, source) in tests {
        if let Some(outline) = Outline::new(&test, source) {
            for item in &outline.items {
                cases.extend(in_item(item, &outline, &test, &names));
            }
        }
    }
    Ok(cases)
}

fn in_item(item: &Item, outline: &Outline, path: &RepoPath, names: &BTreeSet<&[u8]>) -> Vec<Case> {
    let used = words(outline.text_of(item));
    if matches!(item.kind, ItemKind::Container | ItemKind::Import) || used.is_disjoint(names) {
        return Vec::new();
    }
    let tokens = outline.tokens_in(item.range.clone());
    let values = |tokens: &[Node]| -> BTreeSet<_> {
        tokens.iter().filter_map(|token| Value::of(*token, outline)).collect()
    };
    // Its table of examples may stand beside it.
    let mut beside = BTreeSet::new();
    for table in outline.items.iter().filter(|it| it.kind == ItemKind::Constant) {
        if used.contains(table.name.as_bytes()) {
            beside.extend(values(&outline.tokens_in(table.range.clone())));
        }
    }
    let mut cases = Vec::new();
    let mut loose_callees = BTreeSet::new();
    for (at, token) in tokens.iter().enumerate() {
        let name = &outline.source()[token.byte_range()];
        let Some(arguments) =
            names.contains(name).then(|| arguments_at(&tokens[at + 1..])).flatten()
        else {
            continue;
        };
        let callee = String::from_utf8_lossy(name).into_owned();
        let place = format!("{path}:{}", crate::source::line_of(*token));
        let inputs = values(arguments);
        if !inputs.is_empty() {
            let end = at + 1 + arguments.len();
            // An expected value is seldom far from its call.
            let around = [
                &tokens[at.saturating_sub(NEARBY)..at],
                &tokens[end..tokens.len().min(end + NEARBY)],
            ];
            let expected = &values(&around.concat()) | &beside;
            cases.push(Case { callee: callee.clone(), inputs, expected, place: place.clone() });
        }
        let has_variables = arguments.windows(2).any(|pair| {
            matches!(pair[0].kind(), "identifier" | "name")
                && matches!(pair[1].kind(), "," | ")" | "." | "[")
        });
        if has_variables && loose_callees.insert(name) {
            let all = &values(&tokens) | &beside;
            cases.push(Case { callee, inputs: all.clone(), expected: all, place });
        }
    }
    cases
}

/// In tokens.
const NEARBY: usize = 400;

/// The tokens from the opening bracket with which `rest` begins to the one that closes it.
fn arguments_at<'a, 't>(rest: &'a [Node<'t>]) -> Option<&'a [Node<'t>]> {
    let mut depth = 0;
    for (at, token) in rest.iter().enumerate() {
        depth += i32::from(token.kind() == "(") - i32::from(token.kind() == ")");
        if depth <= 0 {
            return (at > 0).then(|| &rest[..=at]);
        }
    }
    None
}
