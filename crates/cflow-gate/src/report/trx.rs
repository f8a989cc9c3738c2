//! TRX, which `dotnet test --logger trx` writes.

use std::collections::BTreeMap;

use quick_xml::Reader;
use quick_xml::events::Event;

use super::junit::attribute;
use super::{Report, Status, TRX, TestId, WHOLE_RUN};

/// One `<UnitTestResult>`.
struct TestResult {
    id: String,
    name: String,
    status: Status,
    message: String,
}

impl Report {
    /// Adds one TRX file. One that is malformed, or says that its run was aborted, counts as cut short.
    pub fn add_trx(&mut self, xml: &str) {
        self.runners.insert(TRX.to_owned());
        let (mut results, mut classes) = (Vec::new(), BTreeMap::new());
        if read(xml, &mut results, &mut classes).is_none() {
            self.note(TestId::new(WHOLE_RUN, ""), Status::Unfinished, "the TRX file is incomplete");
        }
        for TestResult { id, name, status, message } in results {
            let class = classes.get(&id).map_or("", String::as_str);
            // xUnit puts the class before the name, and MSTest and NUnit do not.
            let name = name.strip_prefix(&format!("{class}.")).unwrap_or(&name);
            self.note(TestId::new(class, name), status, message.lines().next().unwrap_or_default());
        }
    }
}

/// `classes` gets the class of each test, by the test's id.
fn read(
    xml: &str,
    results: &mut Vec<TestResult>,
    classes: &mut BTreeMap<String, String>,
) -> Option<()> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut defined, mut has_ended) = (String::new(), false);
    loop {
        let tag = match reader.read_event().ok()? {
            Event::Start(tag) => tag,
            Event::End(tag) if tag.local_name().as_ref() == "TestRun" => {
                return has_ended.then_some(());
            }
            Event::Eof => return None,
            _ => continue,
        };
        let text = |name| attribute(&tag, name).unwrap_or_default();
        match tag.local_name().as_ref() {
            "UnitTestResult" => results.push(TestResult {
                id: text("testId"),
                name: attribute(&tag, "testName")?,
                status: status_of(&text("outcome")),
                message: String::new(),
            }),
            "Message" => {
                let message = reader.read_text(tag.name()).ok()?.xml10_content().into_owned();
                if let Some(result) = results.last_mut() {
                    result.message = quick_xml::escape::unescape(&message).ok()?.into_owned();
                }
            }
            "UnitTest" => defined = text("id"),
            "TestMethod" => {
                // Older versions add the assembly after a comma.
                let class = text("className").split(',').next().unwrap_or_default().to_owned();
                classes.insert(defined.clone(), class);
            }
            "ResultSummary" => {
                has_ended = !matches!(&*text("outcome"), "Aborted" | "InProgress" | "Timeout")
            }
            _ => {}
        }
    }
}

fn status_of(outcome: &str) -> Status {
    match outcome {
        "Passed" | "PassedButRunAborted" | "Warning" => Status::Passed,
        "NotExecuted" | "NotRunnable" | "Inconclusive" => Status::Skipped,
        "Failed" | "Error" | "Timeout" => Status::Failed,
        _ => Status::Unfinished,
    }
}
