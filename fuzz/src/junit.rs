//! JUnit XML: no failure is lost, and no part of a file reads as a whole one.

use cflow_gate::report::Report;
use quick_xml::Reader;
use quick_xml::events::Event;

use crate::pick;

pub(crate) fn run(xml: &str) {
    let report = read(xml);
    let (mut reader, mut depth, mut root_end) = (Reader::from_str(xml), 0_usize, None);
    reader.config_mut().expand_empty_elements = true;
    loop {
        match reader.read_event() {
            Ok(Event::Start(tag)) => {
                depth += 1;
                let is_failure = matches!(tag.local_name().as_ref(), "failure" | "error");
                assert!(!is_failure || report.has_failure(), "a failure is lost in {report:?}");
            }
            Ok(Event::End(_)) => {
                depth -= 1;
                root_end = root_end.or((depth == 0).then(|| reader.buffer_position() as usize));
            }
            Ok(Event::Eof) => break,
            Ok(_) => {}
            Err(error) => return assert!(report.has_failure(), "{error} is lost in {report:?}"),
        }
    }
    if let Some(end) = root_end {
        let part = &xml[..xml.floor_char_boundary(pick(xml.as_bytes(), end))];
        assert!(read(part).has_failure(), "{part:?} reads as a whole file");
    }
}

fn read(xml: &str) -> Report {
    let mut report = Report::default();
    report.add_junit(xml);
    report
}
