//! The events of probes: no failure and no missing result is ever read as a green run.

use cflow_gate::report::{Report, TestId};

/// Parts the files of one run, each of which another process wrote.
const NEXT_FILE: char = '\u{c}';

pub(crate) fn run(text: &str) {
    let report = read(text.split(NEXT_FILE));
    let backwards = read(text.rsplit(NEXT_FILE));
    assert!(report.all().eq(backwards.all()), "the order of the files matters");

    let lines = text.split(NEXT_FILE).flat_map(|file| file.split_inclusive('\n'));
    let events: Vec<Vec<_>> =
        lines.filter_map(|line| Some(line.strip_suffix('\n')?.split('\t').collect())).collect();
    let finished = events.iter().filter_map(|event| match event[..] {
        ["result", suite, name, _, ..] => Some(id(suite, name)),
        _ => None,
    });
    let finished: Vec<_> = finished.collect();
    for event in &events {
        let is_bad = match event[..] {
            ["result", _, _, status, ..] | ["suite", _, status, ..] => {
                !matches!(status, "passed" | "skipped")
            }
            ["queue", suite, name] => !finished.contains(&id(suite, name)),
            ["exit", code] => code != "0",
            _ => false,
        };
        assert!(!is_bad || report.has_failure(), "{event:?} is lost in {report:?}");
    }
    let stored = serde_json::to_string(&report).and_then(|json| serde_json::from_str(&json));
    assert_eq!(stored.ok(), Some(report));
}

fn read<'a>(files: impl Iterator<Item = &'a str>) -> Report {
    let mut report = Report::default();
    report.add_events(files);
    report
}

fn id(suite: &str, name: &str) -> TestId {
    TestId::new(suite, if name.is_empty() { "(unnamed)" } else { name })
}
