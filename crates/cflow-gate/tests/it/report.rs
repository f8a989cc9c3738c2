use cflow_gate::report::{Report, Status, TestId};
use proptest::prelude::*;

const EVENTS: &str = "runner\tx\nopen\t*\nqueue\ta\tt1\nqueue\ta\tt2\nresult\ta\tt1\tpassed\nresult\ta\tt2\tfailed\twhy\nclose\t*\n";
const JUNIT: &str = r#"<?xml version="1.0"?><testsuites><testsuite name="s" tests="3">
    <testcase classname="C" name="a &amp; b"><system-out><![CDATA[<failure/>]]></system-out></testcase>
    <testcase name="b"><error message="why"/></testcase><testcase name="c"><skipped/></testcase></testsuite></testsuites>"#;

fn events(text: &str) -> Report {
    let mut report = Report::default();
    report.add_events([text]);
    report
}

fn junit(xml: &str) -> Report {
    let mut report = Report::default();
    report.add_junit(xml);
    report
}

fn statuses(report: &Report) -> Vec<String> {
    report.all().map(|(id, status)| format!("{id} {status:?}")).collect()
}

#[test]
fn whole_reports_are_read_test_by_test() {
    assert_eq!(statuses(&events(EVENTS)), ["a::t1 Passed", "a::t2 Failed"]);
    assert_eq!(statuses(&junit(JUNIT)), ["C::a & b Passed", "s::b Failed", "s::c Skipped"]);
    assert_eq!(junit(JUNIT).message(&TestId::new("s", "b")), Some("why"));
    assert!(junit(&JUNIT.replace(r#"tests="3""#, r#"tests="4""#)).is_cut_short());
}

#[test]
fn a_runner_that_fails_without_a_failing_test_did_not_build() {
    let report = events("runner\tcargo-test\nexit\t101\n");
    assert_eq!(report.status(&TestId::new("src/lib.rs", "any")), Some(Status::Unloadable));
}

#[test]
fn doctests_are_known_by_rank_not_line() {
    let at = |first, second| {
        events(&format!(
            "result\tl.rs\tdoctest f (line {second})\tfailed\nresult\tl.rs\tdoctest f (line {first})\tpassed\n"
        ))
    };
    assert_eq!(statuses(&at(9, 10)), ["l.rs::doctest f #1 Passed", "l.rs::doctest f #2 Failed"]);
    assert_eq!(at(9, 10), at(30, 41));
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_report_cut_anywhere_is_never_complete(cut in 16..EVENTS.len(), xml_cut in 40..JUNIT.len()) {
        prop_assert!(events(&EVENTS[..cut]).is_cut_short());
        prop_assert!(junit(&JUNIT[..xml_cut]).is_cut_short());
    }
}
