//! The events that probes write: one a line, with tabs between the fields.
//!
//! | Event | Fields | Meaning |
//! |---|---|---|
//! | `runner` | name | A runner takes part. |
//! | `open`, `close` | suite | The suite began; it ended properly. |
//! | `queue` | suite, name | The test will run. |
//! | `result` | suite, name, status, message | How the test ended. |
//! | `suite` | suite, status, message | What befell a whole suite. |
//! | `exit` | code | How a runner that compiles first ended. |
//! | `junit` | folder | The rest of the file is the runner's JUnit XML, with paths from this folder. |

use std::collections::{BTreeMap, BTreeSet};

use super::{Report, Status, TestId, WHOLE_RUN};

impl Report {
    /// Adds the events of one run. Each of `files` was written by one process.
    pub fn add_events<'a>(&mut self, files: impl IntoIterator<Item = &'a str>) {
        let mut report = Self::default();
        let mut queued = BTreeSet::new();
        let mut runner_failed = false;
        for file in files {
            let mut open = BTreeSet::new();
            let (file, xml) = match file.find("\njunit\t") {
                Some(at) => file.split_at(at + 1),
                None => (file, ""),
            };
            if let Some((folder, xml)) = xml.trim_start_matches("junit\t").split_once('\n') {
                let runner = file.lines().find_map(|line| line.strip_prefix("runner\t"));
                report.add_handed_junit(xml, runner.unwrap_or_default(), folder);
            } else if !xml.is_empty() {
                open.insert(WHOLE_RUN);
            }
            // A line without its end was being written when the process died.
            for line in file.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')) {
                match line.split('\t').collect::<Vec<_>>()[..] {
                    ["runner", name] => drop(report.runners.insert(name.to_owned())),
                    ["open", suite] => drop(open.insert(suite)),
                    ["close", suite] => drop(open.remove(suite)),
                    ["queue", suite, name] => drop(queued.insert(test(suite, name))),
                    ["result", suite, name, status, ref message @ ..] => {
                        report.note(test(suite, name), parse(status), &message.join(" "));
                    }
                    ["suite", suite, status, ref message @ ..] => {
                        report.note(TestId::new(suite, ""), parse(status), &message.join(" "));
                    }
                    ["exit", code] => runner_failed |= code != "0",
                    _ => report.note(
                        TestId::new(WHOLE_RUN, ""),
                        Status::Unfinished,
                        "unreadable event",
                    ),
                }
            }
            for suite in open {
                report.note(TestId::new(suite, ""), Status::Unfinished, "");
            }
        }
        for id in queued {
            report.tests.entry(id).or_insert(Status::Unfinished);
        }
        if runner_failed && !report.has_failure() {
            report.note(TestId::new(WHOLE_RUN, ""), Status::Unloadable, "");
        }
        report.number_doctests();
        self.merge(&report);
    }

    /// Rustdoc names an example by its line, which any edit above it moves. Its rank does not move.
    fn number_doctests(&mut self) {
        let mut by_item: BTreeMap<TestId, BTreeMap<u32, TestId>> = BTreeMap::new();
        for id in self.tests.keys().filter(|id| id.is_doctest()) {
            let Some((item, line)) = id.name().rsplit_once("(line ") else { continue };
            let Ok(line) = line.trim_end_matches(')').parse() else { continue };
            by_item.entry(TestId::new(id.suite(), item)).or_default().insert(line, id.clone());
        }
        for (item, examples) in by_item {
            for (rank, id) in (1..).zip(examples.into_values()) {
                let message = self.messages.remove(&id).unwrap_or_default();
                if let Some(status) = self.tests.remove(&id) {
                    let name = format!("{}#{rank}", item.name());
                    self.note(TestId::new(item.suite(), &name), status, &message);
                }
            }
        }
    }
}

/// An empty name would read as the suite itself.
fn test(suite: &str, name: &str) -> TestId {
    TestId::new(suite, if name.is_empty() { "(unnamed)" } else { name })
}

fn parse(status: &str) -> Status {
    match status {
        "passed" => Status::Passed,
        "failed" => Status::Failed,
        "skipped" => Status::Skipped,
        "xpassed" => Status::UnexpectedPass,
        "unloadable" => Status::Unloadable,
        _ => Status::Unfinished,
    }
}
