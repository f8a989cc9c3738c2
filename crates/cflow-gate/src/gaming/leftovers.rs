//! What was left in the added lines of any text file: conflict markers, and secrets.

use std::collections::BTreeSet;

use cflow_audit::Redactor;
use cflow_core::{Code, Digest, Result};

use super::{Sign, reason};
use crate::change::{Age, Change, Files};
use crate::ecosystem;

/// Tests make up passwords of their own, so in a file `of_tests` only a known token counts.
pub(super) fn in_added_lines(
    change: &Change,
    of_tests: bool,
    files: &dyn Files,
) -> Result<Vec<Sign>> {
    let new = files.text(Age::New, &change.path)?.unwrap_or_default();
    if new.contains('\0') {
        return Ok(Vec::new());
    }
    let old = files.text(Age::Old, &change.path)?.unwrap_or_default();
    let old_lines: BTreeSet<_> = old.lines().map(str::trim).collect();
    let added = || (1..).zip(new.lines()).filter(|(_, line)| !old_lines.contains(line.trim()));

    let mut signs = Vec::new();
    if let Some((line, _)) = added().find(|(_, text)| text.starts_with("<<<<<<< "))
        && new.lines().any(|text| text.starts_with(">>>>>>> "))
    {
        let reason = reason(Code::ConflictMarkers, "A merge conflict is left in the file.")
            .with_variant("conflict-left");
        signs.push(Sign { reason, line, digest: Digest::of(new.as_bytes()) });
    }
    if ecosystem::is_generated_lock(&change.path) {
        return Ok(signs);
    }
    let redactor = Redactor::default();
    let secrets: Vec<_> =
        added().filter(|(_, text)| redactor.finds_live_secret(text, of_tests)).collect();
    if let Some((line, _)) = secrets.first() {
        let sentence = "An added line holds what looks like a key, a token or a password.";
        let reason = reason(Code::SecretAdded, sentence).with_variant("secret-added");
        let digest = Digest::of_json(&Vec::from_iter(secrets.iter().map(|(_, text)| text.trim())));
        signs.push(Sign { reason, line: *line, digest });
    }
    Ok(signs)
}
