//! The reports of runners that write XML, each in its own way.

use cflow_gate::report::Report;

fn statuses(report: &Report) -> String {
    Vec::from_iter(report.all().map(|(id, status)| format!("{id} {status:?}"))).join(", ")
}

#[test]
fn counts_above_the_cases_and_repeated_attempts_are_no_failure_but_a_lost_one_is() {
    let (passes, fails) =
        (r#"<testcase name="a"/>"#, r#"<testcase name="a"><failure/></testcase>"#);
    let flaky =
        r#"<testcase name="a"><flakyFailure><stackTrace>x</stackTrace></flakyFailure></testcase>"#;
    for (counts, inner, has_succeeded, expected) in [
        (r#"tests="6""#, passes, true, "s::a Passed"),
        (r#"tests="2" flakes="1""#, flaky, true, "s::a Passed"),
        (r#"tests="2" failures="1""#, &[fails, passes].concat(), true, "s::a Passed"),
        (r#"tests="2" failures="1""#, &[fails, passes].concat(), false, "s::a Failed"),
        (r#"tests="2" failures="1""#, &[passes, fails].concat(), true, "s::a Failed"),
        (r#"tests="2" failures="1""#, passes, true, "s::a Passed, the test suite Unfinished"),
        (r#"tests="2""#, "", true, "the test suite Unfinished"),
        (r#"tests="1" errors="1""#, r#"<testcase name=""><error/></testcase>"#, false, "s Failed"),
    ] {
        let mut report = Report::default();
        report.add_found_junit(
            &format!(r#"<testsuite name="s" {counts}>{inner}</testsuite>"#),
            has_succeeded,
        );
        assert_eq!(statuses(&report), expected, "{counts} {inner}");
    }
}

#[test]
fn what_a_probe_hands_over_is_read_in_its_runners_dialect() {
    let in_ctest = |status: &str, printed: &str| {
        format!(
            r#"<testcase name="all" classname="all" status="{status}"><system-out>{printed}</system-out></testcase>"#
        )
    };
    let two =
        "[==========] Running 2 tests\n[ RUN      ] A.x\n[       OK ] A.x\n[ RUN      ] A.y\n";
    let in_php = |error: &str| format!(r#"<testcase name="t" classname="A.B">{error}</testcase>"#);
    for (runner, inner, expected) in [
        ("ctest", in_ctest("run", "fine"), "ctest::all Passed"),
        ("ctest", in_ctest("run", two), ""),
        ("ctest", in_ctest("fail", &format!("{two} 1 FAILED TEST")), ""),
        ("ctest", in_ctest("fail", two), "A::y Failed"),
        (
            "phpunit",
            in_php("<error>A::t\nError: Call to undefined method</error>"),
            "A.B::t Unloadable",
        ),
        ("phpunit", in_php("<failure>A::t\nFailed asserting</failure>"), "A.B::t Failed"),
        ("phpunit", in_php(r#"<error type="RiskyTestError"/>"#), "A.B::t Passed"),
        (
            "bun",
            r#"<testsuite name="g"><testcase name="t"/></testsuite>"#.into(),
            "web/a.js::g::t Passed",
        ),
        (
            "deno",
            r#"<testcase name="g &gt; t" classname="./b.js"/>"#.into(),
            "web/b.js::g::t Passed",
        ),
    ] {
        let mut report = Report::default();
        report.add_events([&*format!(
            "runner\t{runner}\njunit\tweb\n<testsuite name=\"a.js\">{inner}</testsuite>"
        )]);
        assert_eq!(statuses(&report), expected, "{inner}");
    }
}

#[test]
fn phpunits_message_is_the_line_after_the_tests_name() {
    let mut report = Report::default();
    report
        .add_events(["runner\tphpunit\njunit\t\n<testsuite><testcase name=\"t\" classname=\"A\">
        <failure>A::t\nFailed asserting\n\nATest.php:3</failure></testcase></testsuite>"]);
    assert_eq!(Vec::from_iter(report.messages.values()), ["Failed asserting"]);
}

#[test]
fn trx_is_read_and_no_part_of_a_file_reads_as_a_whole_one() {
    const TRX: &str = r#"<TestRun xmlns="x"><Results>
        <UnitTestResult testId="1" testName="Shop.PriceTests.Adds(n: 1)" outcome="Passed"/>
        <UnitTestResult testId="2" testName="Taxes" outcome="Failed">
          <Output><ErrorInfo><Message>1 &lt; 2</Message></ErrorInfo></Output></UnitTestResult>
        <UnitTestResult testId="2" testName="Later" outcome="NotExecuted"/></Results><TestDefinitions>
        <UnitTest id="1"><TestMethod className="Shop.PriceTests"/></UnitTest>
        <UnitTest id="2"><TestMethod className="Shop.Tax, Shop.Tests"/></UnitTest>
        </TestDefinitions><ResultSummary outcome="Completed"/></TestRun>"#;
    let read = |xml: &str| {
        let mut report = Report::default();
        report.add_trx(xml);
        report
    };
    let expected =
        "Shop.PriceTests::Adds(n: 1) Passed, Shop.Tax::Later Skipped, Shop.Tax::Taxes Failed";
    assert_eq!(statuses(&read(TRX)), expected);
    assert_eq!(Vec::from_iter(read(TRX).messages.into_values()), ["1 < 2"]);
    assert!(read(&TRX.replace("Completed", "Aborted")).is_cut_short());
    assert!((0..TRX.len()).all(|end| read(&TRX[..end]).is_cut_short()));
}
