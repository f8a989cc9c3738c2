//! What counts as a change, and what as the output of a run.

use cflow_core::Digest;
use cflow_gate::change::{self, Change, Entry, Form};

use crate::files::path;

#[test]
fn only_the_groups_write_bit_is_no_change() {
    let file = |mode, text: &str| {
        Some(Entry { form: Form::File(mode), content: Digest::of(text.as_bytes()) })
    };
    for (old, new, verb, is_umask_only) in [
        (file(0o644, "a"), file(0o664, "a"), "given another mode", true),
        (file(0o644, "a"), file(0o775, "a"), "given another mode", false),
        (file(0o644, "a"), file(0o664, "b"), "modified", false),
        (None, file(0o644, "a"), "added", false),
        (file(0o644, "a"), None, "deleted", false),
    ] {
        let change = Change { path: path("a"), old, new };
        assert_eq!((change.verb(), change.is_umask_only()), (verb, is_umask_only));
    }
}

#[test]
fn source_code_is_never_taken_for_a_runs_output() {
    let kinds = ["a.log", "a.xml", "a.py"]
        .map(path)
        .map(|it| (change::is_log(&it), change::is_named_like_output(&it)));
    assert_eq!(kinds, [(true, true), (false, true), (false, false)]);
    let texts = ["<?xml?><testsuites>", "<coverage>", "<settings>"];
    assert_eq!(texts.map(|text| change::looks_like_report(text.as_bytes())), [true, true, false]);
}
