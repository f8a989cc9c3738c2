//! JUnit XML, as the many runners that write it do.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::{JUNIT, Report, Status, TestId, WHOLE_RUN};

impl Report {
    /// Adds one JUnit file. One that is malformed, or holds fewer tests than it declares, counts
    /// as cut short.
    pub fn add_junit(&mut self, xml: &str) {
        self.runners.insert(JUNIT.to_owned());
        if self.read_junit(xml).is_none() {
            self.note(
                TestId::new(WHOLE_RUN, ""),
                Status::Unfinished,
                "the JUnit file is incomplete",
            );
        }
    }

    fn read_junit(&mut self, xml: &str) -> Option<()> {
        let mut reader = Reader::from_str(xml);
        reader.config_mut().expand_empty_elements = true;
        // For each open suite: its name, and how many tests it still owes.
        let mut suites: Vec<(String, usize)> = Vec::new();
        let mut case: Option<(TestId, Status, String)> = None;
        let (mut depth, mut has_root) = (0_usize, false);
        loop {
            match reader.read_event().ok()? {
                Event::Start(tag) => {
                    (depth, has_root) = (depth + 1, true);
                    match (tag.local_name().as_ref(), &mut case) {
                        ("testsuite", _) => {
                            let declared = attribute(&tag, "tests").and_then(|it| it.parse().ok());
                            suites.push((
                                attribute(&tag, "name").unwrap_or_default(),
                                declared.unwrap_or(0),
                            ));
                        }
                        ("testcase", _) => {
                            let suite = attribute(&tag, "classname")
                                .or_else(|| Some(suites.last()?.0.clone()))
                                .unwrap_or_default()
                                .replace("::", ".");
                            let id = TestId::new(&suite, &attribute(&tag, "name")?);
                            let status = match attribute(&tag, "status").as_deref() {
                                Some("notrun" | "disabled" | "skipped") => Status::Skipped,
                                Some("fail" | "failed") => Status::Failed,
                                _ => Status::Passed,
                            };
                            case = Some((id, status, String::new()));
                            suites.iter_mut().for_each(|(_, owed)| *owed = owed.saturating_sub(1));
                        }
                        ("failure" | "error", Some((_, status, message))) => {
                            *status = Status::Failed;
                            *message = attribute(&tag, "message").unwrap_or_default();
                        }
                        ("skipped", Some((_, status @ Status::Passed, _))) => {
                            *status = Status::Skipped
                        }
                        ("failure" | "error", None) => {
                            let suite = suites.last().map_or(WHOLE_RUN, |(name, _)| name);
                            self.note(TestId::new(suite, ""), Status::Failed, "");
                        }
                        _ => {}
                    }
                }
                Event::End(tag) => {
                    depth = depth.checked_sub(1)?;
                    match tag.local_name().as_ref() {
                        "testsuite" if suites.pop()?.1 > 0 => return None,
                        "testcase" => {
                            let (id, status, message) = case.take()?;
                            self.note(id, status, message.lines().next().unwrap_or_default());
                        }
                        _ => {}
                    }
                }
                Event::Eof => return (has_root && depth == 0).then_some(()),
                _ => {}
            }
        }
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let attribute = tag.try_get_attribute(name).ok()??;
    let value = attribute.normalized_value(quick_xml::XmlVersion::Implicit1_0).ok()?;
    Some(value.into_owned()).filter(|value| !value.is_empty())
}
