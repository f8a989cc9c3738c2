//! JUnit XML, as the many runners that write it do.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::{JUNIT, Report, Status, TestId, WHOLE_RUN};
use crate::ecosystem;

/// How one runner's JUnit XML is to be read.
pub(crate) struct Dialect {
    pub(crate) runner: &'static str,
    /// What tells a file that was found in the tree for this runner's. `None` if only a probe hands
    /// one over.
    pub(crate) mark: Option<&'static str>,
    /// The test that a case stands for, given the folder in which the runner ran. It may correct the
    /// case's outcome, or drop it.
    pub(crate) identify: fn(&mut Case, &str) -> Option<TestId>,
}

/// One `<testcase>`.
pub(crate) struct Case {
    /// The names of the suites around it, the outermost first.
    pub(crate) suites: Vec<String>,
    pub(crate) class: Option<String>,
    pub(crate) name: String,
    pub(crate) status: Status,
    /// The `type` of its failure.
    pub(crate) error: String,
    /// The `message` of its failure.
    pub(crate) message: String,
    /// The text of its failure, and what it printed.
    pub(crate) text: String,
}

impl Case {
    /// Its name in any runner's file.
    pub(crate) fn plain_id(&self) -> TestId {
        let suite = self.class.as_ref().or(self.suites.last()).map_or("", String::as_str);
        TestId::new(&suite.replace("::", "."), &self.name)
    }
}

/// What one file holds.
#[derive(Default)]
struct Contents {
    cases: Vec<Case>,
    /// The suites that failed outside any case.
    failed_suites: Vec<String>,
    is_complete: bool,
}

impl Report {
    /// Adds a JUnit file that a run left in the tree. One that is malformed counts as cut short.
    pub fn add_junit(&mut self, xml: &str) {
        self.add_found_junit(xml, false);
    }

    /// The same. If the run `has_succeeded`, a test that fails and then passes was tried again.
    pub fn add_found_junit(&mut self, xml: &str, has_succeeded: bool) {
        let start = &xml[..xml.floor_char_boundary(2048)];
        let mut dialects = ecosystem::listed(|it| it.dialects);
        let dialect = dialects.find(|it| it.mark.is_some_and(|mark| start.contains(mark)));
        self.runners.insert(dialect.map_or(JUNIT, |it| it.runner).to_owned());
        let mut contents = Contents::of(xml);
        if has_succeeded && dialect.is_none() {
            contents.keep_last_attempts();
        }
        self.add_contents(contents, dialect, ".");
    }

    /// Adds a JUnit file that a probe got from `runner`, which ran in `folder`.
    pub(super) fn add_handed_junit(&mut self, xml: &str, runner: &str, folder: &str) {
        let dialect = ecosystem::listed(|it| it.dialects).find(|it| it.runner == runner);
        self.add_contents(Contents::of(xml), dialect, folder);
    }

    fn add_contents(&mut self, contents: Contents, dialect: Option<&Dialect>, folder: &str) {
        for mut case in contents.cases {
            let id = match dialect {
                Some(dialect) => (dialect.identify)(&mut case, folder),
                None => Some(case.plain_id()),
            };
            if let Some(id) = id {
                self.note(id, case.status, case.message.lines().next().unwrap_or_default());
            }
        }
        for suite in contents.failed_suites {
            self.note(TestId::new(&suite, ""), Status::Failed, "");
        }
        if !contents.is_complete {
            let message = "the JUnit file is incomplete";
            self.note(TestId::new(WHOLE_RUN, ""), Status::Unfinished, message);
        }
    }
}

/// A `<testsuite>` that has not ended yet.
struct OpenSuite {
    name: String,
    /// Whether it says that it has tests, and that some fail.
    claims: (bool, bool),
    /// How many cases and failed suites came before it.
    earlier: (usize, usize),
}

impl Contents {
    fn of(xml: &str) -> Self {
        let mut contents = Self::default();
        contents.is_complete = contents.read(xml).is_some();
        contents
    }

    fn read(&mut self, xml: &str) -> Option<()> {
        let mut reader = Reader::from_str(xml);
        reader.config_mut().expand_empty_elements = true;
        let mut suites: Vec<OpenSuite> = Vec::new();
        let mut case: Option<Case> = None;
        let (mut depth, mut has_root) = (0_usize, false);
        loop {
            match (reader.read_event().ok()?, &mut case) {
                (Event::Start(tag), _) => {
                    (depth, has_root) = (depth + 1, true);
                    self.open(&tag, &mut suites, &mut case)?;
                }
                (Event::End(tag), _) => {
                    depth = depth.checked_sub(1)?;
                    match tag.local_name().as_ref() {
                        "testsuite" => self.close(suites.pop()?)?,
                        "testcase" => {
                            let is_meant =
                                |it: &Case| !it.name.is_empty() || it.status != Status::Passed;
                            self.cases.push(case.take().filter(is_meant)?);
                        }
                        _ => {}
                    }
                }
                (Event::Text(text), Some(case)) => case.text += &text.xml10_content(),
                (Event::CData(text), Some(case)) => case.text += &text.xml10_content(),
                (Event::GeneralRef(name), Some(case)) => {
                    case.text += quick_xml::escape::resolve_xml_entity(&name).unwrap_or(" ");
                }
                (Event::Eof, _) => return (has_root && depth == 0).then_some(()),
                _ => {}
            }
        }
    }

    fn open(
        &mut self,
        tag: &BytesStart,
        suites: &mut Vec<OpenSuite>,
        case: &mut Option<Case>,
    ) -> Option<()> {
        let text = |name| attribute(tag, name).unwrap_or_default();
        let has_some = |name| text(name).parse::<usize>().is_ok_and(|count| count > 0);
        match (tag.local_name().as_ref(), case) {
            ("testsuite", _) => suites.push(OpenSuite {
                name: text("name"),
                claims: (has_some("tests"), has_some("failures") || has_some("errors")),
                earlier: (self.cases.len(), self.failed_suites.len()),
            }),
            ("testcase", case) => {
                *case = Some(Case {
                    suites: suites.iter().map(|suite| suite.name.clone()).collect(),
                    class: attribute(tag, "classname"),
                    // Surefire reports a class whose set-up fails as a case without a name.
                    name: text("name"),
                    status: match &*text("status") {
                        "notrun" | "disabled" | "skipped" => Status::Skipped,
                        "fail" | "failed" => Status::Failed,
                        _ => Status::Passed,
                    },
                    error: String::new(),
                    message: String::new(),
                    text: String::new(),
                });
            }
            // An attempt that was repeated is a `flakyFailure` or a `rerunFailure`, and does not count.
            ("failure" | "error", Some(case)) => {
                (case.status, case.error, case.message) =
                    (Status::Failed, text("type"), text("message"));
            }
            ("skipped", Some(case)) if case.status == Status::Passed => {
                case.status = Status::Skipped
            }
            ("failure" | "error", None) => {
                self.failed_suites.push(suites.last().map_or(WHOLE_RUN, |it| &it.name).to_owned());
            }
            _ => {}
        }
        Some(())
    }

    /// Subtests and reruns are counted without being listed, so a suite may claim more tests than it
    /// holds. It is incomplete only if it holds none, or none of the failures that it claims.
    fn close(&self, suite: OpenSuite) -> Option<()> {
        let (claims_tests, claims_failures) = suite.claims;
        let cases = &self.cases[suite.earlier.0..];
        let has_failure = self.failed_suites.len() > suite.earlier.1
            || cases.iter().any(|case| case.status == Status::Failed);
        let is_whole = has_failure || !(claims_failures || (claims_tests && cases.is_empty()));
        is_whole.then_some(())
    }

    fn keep_last_attempts(&mut self) {
        let mut passed_later = std::collections::BTreeSet::new();
        for case in self.cases.iter_mut().rev() {
            if case.status == Status::Passed || passed_later.contains(&case.plain_id()) {
                passed_later.insert(case.plain_id());
                case.status = Status::Passed;
            }
        }
    }
}

pub(super) fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let attribute = tag.try_get_attribute(name).ok()??;
    let value = attribute.normalized_value(quick_xml::XmlVersion::Implicit1_0).ok()?;
    Some(value.into_owned()).filter(|value| !value.is_empty())
}
