//! Audit logs, cflow's and Carlos Flow's: nothing verifies under a key that its writer lacked, and
//! no edit of a sealed chain goes unnoticed.

use std::sync::LazyLock;

use cflow_audit::{ChainReport, Checkpoint, Format, Key, Record, Verifier, seal};
use serde_json::json;

use crate::{assert_explained, pick};

/// Parts the days of a log.
const NEXT_DAY: char = '\u{c}';

/// No seed is written with it.
static KEY: LazyLock<Key> =
    LazyLock::new(|| Key::new("a key that the fuzzer lacks").expect("it is long enough"));

pub(crate) fn run(log: &str) {
    if let Ok(checkpoint) = log.parse::<Checkpoint>() {
        assert_eq!(checkpoint.to_string().parse(), Ok(checkpoint));
    }
    verify(log, None);
    let keyed = verify(log, Some(&KEY));
    assert!(!keyed.ok || keyed.total == 0, "a forged log verifies");
    assert_edit_is_found(log);
}

fn verify(log: &str, key: Option<&Key>) -> ChainReport {
    let first = log.split([NEXT_DAY, '\n']).next().unwrap_or_default();
    let mut verifier = Verifier::new(Format::of_first_line(first), key);
    let mut lines = 0;
    for day in log.split(NEXT_DAY) {
        verifier.new_day(String::new());
        for line in day.split_terminator('\n') {
            lines += 1;
            verifier.push(line);
        }
    }
    let report = verifier.finish();
    assert_eq!(report.total, lines);
    assert_eq!(report.ok, report.finding().is_none());
    assert_explained(report.finding().as_slice());
    if report.ok {
        assert!(report.checkpoint.parse::<Checkpoint>().is_ok(), "{report:?}");
    }
    report
}

/// The fuzzer cannot guess a hash, so its text becomes the content of a true chain, and an edit of it.
fn assert_edit_is_found(text: &str) {
    let (mut head, mut chain) = (Checkpoint::empty(), String::new());
    for message in text.lines().take(3) {
        let body = json!({ "kind": "message", "text": message });
        let line = seal(&head, Some(&KEY), &body).expect("the body is an object");
        head = Record::parse(&line).expect("a sealed line is a record").after();
        chain.extend([&line, "\n"]);
    }
    assert!(verify(&chain, Some(&KEY)).ok, "a true chain is refused");
    let at = pick(text.as_bytes(), chain.len().saturating_sub(1));
    let (Some(old), Some(new)) = (chain.get(at..=at), text.chars().next_back()) else { return };
    let swaps_line_breaks = old == "\n" && new == NEXT_DAY;
    if !old.starts_with(new) && !swaps_line_breaks {
        chain.replace_range(at..=at, new.encode_utf8(&mut [0; 4]));
        assert!(!verify(&chain, Some(&KEY)).ok, "an edit at byte {at} is not found");
    }
}
