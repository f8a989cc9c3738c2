use cflow_audit::Redactor;
use cflow_gate::report::{End, Report, Run, Status, TestId};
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

#[test]
fn each_event_and_status_is_read() {
    for (text, expected) in [
        ("result\ta\t\tskipped", "a::(unnamed) Skipped"),
        ("result\ta\tb\txpassed", "a::b UnexpectedPass"),
        ("result\ta\tb\tgreen", "a::b Unfinished"),
        ("result\ta\tb\tfailed\nresult\ta\tb\tpassed", "a::b Failed"),
        ("suite\ta\tunloadable", "a Unloadable"),
        ("PASSED", "the test suite Unfinished"),
        ("exit\t0", ""),
        ("exit\t1\nexit\t1\nexit\t0", "the test suite Unloadable"),
        ("result\ta\tb\tfailed\nexit\t1", "a::b Failed"),
    ] {
        assert_eq!(statuses(&events(&format!("{text}\n"))).join(", "), expected, "{text}");
    }
    assert!(["", "<?xml version='1.0'?> text"].iter().all(|xml| junit(xml).is_cut_short()));
    assert!(!events(EVENTS).is_cut_short() && !junit(JUNIT).is_cut_short());
}

#[test]
fn each_form_of_a_junit_result_is_read() {
    for (inner, expected) in [
        (r#"<testcase name="a" status="notrun"/>"#, "s::a Skipped"),
        (r#"<testcase name="a" status="fail"/>"#, "s::a Failed"),
        (r#"<testcase name="a"><failure/><skipped/></testcase>"#, "s::a Failed"),
        ("<error/>", "s Failed"),
        ("<testcase/>", "the test suite Unfinished"),
    ] {
        let report = junit(&format!(r#"<testsuite name="s">{inner}</testsuite>"#));
        assert_eq!(statuses(&report).join(", "), expected, "{inner}");
    }
}

#[test]
fn only_a_bad_result_keeps_its_first_reason() {
    let (id, mut report) = (TestId::new("a", "b::c"), Report::default());
    for (status, message) in [
        (Status::Passed, "fine"),
        (Status::Failed, ""),
        (Status::Failed, "1"),
        (Status::Failed, "2"),
    ] {
        report.note(id.clone(), status, message);
    }
    assert_eq!((report.message(&id), id.parent()), (Some("1"), Some(TestId::new("a", "b"))));
}

#[test]
fn a_run_keeps_its_results_when_its_secrets_are_masked() {
    let secret = || "token=abc123xyz".to_owned();
    let report = events(&format!("runner\tx\nresult\ta\t{0}\tfailed\t{0}\n", secret()));
    let (command, end) = ("check".into(), End::Exited(1));
    let run = Run {
        reached: Vec::new(),
        check: String::new(),
        role: Default::default(),
        command,
        end,
        millis: 0,
        report,
        stdout: secret(),
        stderr: secret(),
    };
    let run = run.redacted(|text| Redactor::default().text(text).into());
    assert!(!format!("{run:?}").contains("abc123xyz"), "{run:?}");
    assert_eq!(statuses(&run.report), ["a::token=[redacted] Failed"]);
    assert_eq!(run.report.runners.len(), 1);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_report_cut_anywhere_is_never_complete(cut in 16..EVENTS.len(), xml_cut in 0..JUNIT.len()) {
        prop_assert!(events(&EVENTS[..cut]).is_cut_short());
        prop_assert!(junit(&JUNIT[..xml_cut]).is_cut_short());
    }
}
