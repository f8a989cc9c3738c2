//! Signs that a change games its tests, or was left unfinished. They are read from its text.
//!
//! Coverage and mutants cannot tell such a change from an honest one, and neither can these rules
//! for certain. So each sign is a hold, with its line and its reason.

mod answers;
mod assertions;
mod cases;
mod leftovers;
mod signs;
mod values;

use std::collections::BTreeSet;

use bstr::ByteSlice;
use cflow_core::{Code, Digest, Finding, RepoPath, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use self::assertions::Checking;
pub(crate) use self::signs::{Choice, Signs};
use crate::change::{Age, Change, Files};
use crate::ecosystem::is_source;
use crate::source::ItemKind;
use crate::split::{Split, Versions};

const MAX_SUSPICIONS: usize = 20;

/// What the text of a change says.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Gaming {
    /// The places that a person should see.
    pub suspicions: Vec<Suspicion>,
    /// Whether a test that it brings may read source as text.
    pub may_read_source: bool,
    /// Whether a test that it brings may check a result.
    pub checks_a_result: bool,
    /// The name, the file and the line of each test that it adds or edits.
    pub changed_tests: Vec<(String, RepoPath, usize)>,
}

/// One place that a person should see.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Suspicion {
    /// The finding that it gives.
    pub code: Code,
    /// The file.
    pub path: RepoPath,
    /// The line, from 1.
    pub line: usize,
    /// What is there, as a sentence.
    pub reason: String,
    /// The values in that sentence, as a finding has them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fields: Option<Box<Map<String, Value>>>,
    /// Of the code in question, wherever in its file that moves.
    pub digest: Digest,
}

/// A suspicion whose file is not yet named.
struct Sign {
    reason: Finding,
    line: usize,
    digest: Digest,
}

/// What is there, as a finding with no place and no next step yet.
fn reason(code: Code, sentence: impl Into<String>) -> Finding {
    Finding::new(code, "", sentence, "")
}

impl Gaming {
    /// Reads the `changes`, each with its source if that could be parsed, which `split` has sorted.
    pub(crate) fn of(
        changes: &[(&Change, Option<Versions>)],
        split: &Split,
        files: &dyn Files,
    ) -> Result<Self> {
        let (code, tests) = (BTreeSet::from_iter(&split.code), BTreeSet::from_iter(&split.tests));
        let mut product_words = BTreeSet::new();
        for (change, versions) in changes {
            if let Some(Versions { new, .. }) =
                versions.as_ref().filter(|_| code.contains(&change.path))
            {
                product_words.extend(new.words_in(|item| !item.test_only));
                product_words.extend(
                    new.items.iter().filter(|it| !it.test_only).map(|it| it.name.as_bytes()),
                );
            }
        }
        let mut gaming = Self::default();
        for (change, versions) in changes {
            let path = &change.path;
            let (is_code, is_test) = (code.contains(path), tests.contains(path));
            let mut found = leftovers::in_added_lines(change, is_test && !is_code, files)?;
            match versions {
                Some(versions) => {
                    if is_code {
                        found.extend(signs::in_code(versions));
                        found.extend(answers::in_code(path, versions, files)?);
                    }
                    if is_test {
                        found.extend(gaming.read_tests(path, versions, is_code, &product_words));
                    }
                }
                // A script that cflow cannot parse may do anything.
                None if is_test && is_source(path) => {
                    gaming.checks_a_result = true;
                    gaming.may_read_source |=
                        files.read(Age::New, path)?.is_some_and(|it| it.contains_str("grep"));
                }
                None => {}
            }
            for Sign { reason, line, digest } in found {
                gaming.suspicions.push(Suspicion {
                    code: reason.code,
                    path: path.clone(),
                    line,
                    reason: reason.message,
                    fields: reason.fields,
                    digest: Digest::of_json(&(path, digest)),
                });
            }
        }
        gaming.suspicions.truncate(MAX_SUSPICIONS);
        gaming.checks_a_result |= gaming.changed_tests.is_empty();
        Ok(gaming)
    }

    /// Notes what the changed tests of one file do, and returns the old ones that now check nothing.
    fn read_tests(
        &mut self,
        path: &RepoPath,
        Versions { old, new }: &Versions,
        is_embedded: bool,
        product_words: &BTreeSet<&[u8]>,
    ) -> Vec<Sign> {
        let mut emptied = Vec::new();
        let readers = new.language.signs.source_readers;
        for item in new.items.iter().filter(|item| item.test_only || !is_embedded) {
            let before = old.find(&item.key);
            if before.is_some_and(|it| it.tokens == item.tokens) || item.kind == ItemKind::Container
            {
                continue;
            }
            self.may_read_source |= readers.iter().any(|it| new.text_of(item).contains_str(it));
            if item.kind != ItemKind::Test {
                // A row of a table, or a loop that makes tests.
                self.checks_a_result |= matches!(item.kind, ItemKind::Constant | ItemKind::Effect);
                continue;
            }
            let line = new.line_at(item.range.start);
            self.changed_tests.push((item.name.clone(), path.clone(), line));
            let now = Checking::of(item, new);
            self.checks_a_result |= now.asserts
                || now.callees.iter().any(|callee| !product_words.contains(callee.as_bytes()));
            if let Some(was) = before.map(|before| Checking::of(before, old))
                && was.asserts
                && !now.asserts
                && now.callees.is_subset(&was.callees)
            {
                let name = &item.name;
                let sentence =
                    format!("The old test `{name}` is left with no assertion that can fail.");
                let reason = reason(Code::TestEmptied, sentence)
                    .with_variant("test-emptied")
                    .with_field("test", name);
                emptied.push(Sign { reason, line, digest: item.tokens });
            }
        }
        emptied
    }
}
