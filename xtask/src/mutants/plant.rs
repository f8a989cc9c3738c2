//! Writes the mutants into the text of the sources.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};

use super::Mutants;
use crate::sources;

/// Names the mutant that is live. Tests clear every variable that starts with `CFLOW_`.
pub(super) const SWITCH: &str = "XTASK_MUTANT";

pub(super) fn bad_anchors(root: &Path, mutants: &Mutants) -> Vec<String> {
    let files = BTreeSet::from_iter(mutants.values().map(|mutant| &mutant.file));
    let problems = files.into_iter().filter_map(|file| {
        let text = sources::read(root.join(file));
        text.and_then(|text| into_text(&text, file, mutants, Path::new(""))).err()
    });
    let none = mutants.is_empty().then(|| "there is no mutant".to_owned());
    problems.map(|error| error.to_string()).chain(none).collect()
}

/// `text` with each anchor in `file` turned into a choice by [`SWITCH`]. A mutant that is reached
/// writes the file `mark`.
pub(super) fn into_text(text: &str, file: &Path, mutants: &Mutants, mark: &Path) -> Result<String> {
    let mut arms = BTreeMap::<_, String>::new();
    for (name, mutant) in mutants.iter().filter(|(_, mutant)| mutant.file == file) {
        let starts = Vec::from_iter(text.match_indices(&mutant.anchor).map(|(start, _)| start));
        let (count, file) = (starts.len(), file.display());
        ensure!(count == 1, "the anchor of \"{name}\" matches {count} times in {file}");
        *arms.entry((starts[0], starts[0] + mutant.anchor.len())).or_default() += &format!(
            "Ok({name:?}) => {{ let _ = std::fs::write({mark:?}, \"\"); {} }}, ",
            mutant.becomes
        );
    }
    let (mut planted, mut done) = ("#![allow(unused_parens)]".to_owned(), 0);
    for ((start, end), arms) in arms {
        let anchor = &text[start..end];
        ensure!(start >= done, "the anchor `{anchor}` overlaps another in {}", file.display());
        planted += &text[done..start];
        planted +=
            &format!("(match std::env::var({SWITCH:?}).as_deref() {{ {arms}_ => {anchor} }})");
        done = end;
    }
    Ok(planted + &text[done..])
}
