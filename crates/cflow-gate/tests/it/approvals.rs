//! How long a person's word lasts: for a hold, and for an old failure.

use std::collections::BTreeSet;

use cflow_core::{Code, Digest};
use cflow_gate::check::Part;
use cflow_gate::proof::{Job, OldFailures, Spec, Stage, prove};
use cflow_gate::report::{End, Report, Run, Status, TestId};

use crate::host::{FakeHost, run_of, spec, summary};

type File<'a> = (&'a str, &'a str, &'a str);

const CODE: File = ("shop.py", "def tax(): return 1", "def tax(): return 2");
const OTHER_CODE: File = ("mail.py", "def send(): return 1", "def send(): return 2");
const TEST: File = ("test_a.py", "def test_a(): tax() == 1", "def test_a(): tax() == 2");

/// The one test fails in the `stages`.
fn failing_in(stages: &str) -> impl Fn(&Job, &Part) -> Run {
    move |job, part| {
        let fails = stages.contains(&job.request.stage.to_string());
        let mut report = Report::default();
        report.runners.insert("pytest".into());
        let status = if fails { Status::Failed } else { Status::Passed };
        let is_other = stages.contains("otherwise") && job.request.stage != Stage::Baseline;
        report.note(
            TestId::new("test_a.py", "test_a"),
            status,
            if is_other { "crash" } else { "why" },
        );
        report.note(TestId::new("test_b.py", "test_b"), Status::Passed, "");
        run_of(part, End::Exited(fails.into()), report)
    }
}

fn approval(code: Code, files: &[File], failing: &str) -> Digest {
    let spec = Spec { kind: None, ..spec("pytest", "") };
    let judgement = FakeHost::new(files, &failing_in(failing)).prove(spec);
    let finding = judgement.findings.iter().find(|it| it.code == code);
    finding.unwrap_or_else(|| panic!("{judgement:?}")).approval.unwrap()
}

#[test]
fn a_changed_expectation_stays_approved_until_its_test_or_its_code_changes() {
    let of = |files: &[File]| approval(Code::OldTestFails, files, "original control");
    let test = |new| ("test_a.py", TEST.1, new);
    let code = |new| ("shop.py", CODE.1, new);
    for (files, lasts) in [
        (&[CODE, TEST, ("README.md", "1", "2")][..], true),
        (&[CODE, TEST, OTHER_CODE], true),
        (&[CODE, TEST, ("test_c.py", "", "def test_c(): send()")], true),
        (&[code("# Why.\ndef tax(): return 2\ndef vat(): return 3"), TEST], true),
        (&[CODE, test("def test_a(): tax() == 2\ndef test_d(): tax()")], true),
        (&[CODE, test("def test_a(): tax() >= 2")], false),
        (&[code("def tax(): return 3"), TEST], false),
        (&[CODE, TEST, ("tests/want.json", "1", "2")], false),
        (&[CODE, TEST, ("conftest.py", "", "def pytest_configure(): pass")], false),
    ] {
        assert_eq!(of(files) == of(&[CODE, TEST]), lasts, "{files:?}");
    }
}

#[test]
fn an_approval_follows_a_test_through_helpers_and_to_code_that_it_does_not_name() {
    let of = |files: &[File]| approval(Code::OldTestFails, files, "original control");
    let helped = |new| ("test_a.py", TEST.1, new);
    let strict = helped("def same(a): a == 2\ndef test_a(): same(tax())");
    let lax = helped("def same(a): True\ndef test_a(): same(tax())");
    assert_ne!(of(&[CODE, strict]), of(&[CODE, lax]));

    let indirect = ("test_a.py", "def test_a(): pay() == 1", "def test_a(): pay() == 2");
    assert_ne!(of(&[CODE, indirect]), of(&[CODE, OTHER_CODE, indirect]));
    let calling = ("shop.py", CODE.1, "def tax(): return send()");
    let later = ("mail.py", OTHER_CODE.1, "def send(): return 3");
    assert_ne!(of(&[calling, OTHER_CODE, TEST]), of(&[calling, later, TEST]));
}

#[test]
fn an_untested_change_stays_approved_until_any_behaviour_changes() {
    let of = |files: &[File]| approval(Code::Unwitnessed, files, "");
    let documented = ("shop.py", CODE.1, "def tax() -> int:\n    'Docs.'\n    return 2");
    assert_eq!(of(&[CODE]), of(&[documented, ("README.md", "1", "2")]));
    assert_ne!(of(&[CODE]), of(&[CODE, OTHER_CODE]));
    assert_ne!(of(&[CODE]), of(&[CODE, ("rates.csv", "1", "2")]));
}

#[test]
fn an_accepted_old_failure_is_remembered_until_it_passes() {
    let mut known = OldFailures::default();
    let mut approvals = BTreeSet::new();
    for (failing, is_approved, expected) in [
        ("verify baseline", false, "ALREADY_FAILING"),
        ("verify baseline", true, "ALREADY_FAILING"),
        ("verify baseline", false, "preserved APPROVED"),
        ("verify baseline sanity otherwise", false, "ALREADY_FAILING"),
        // It passed at this baseline, so the change broke it.
        ("verify", false, "TEST_FAILED"),
        ("verify baseline", false, "preserved APPROVED"),
        ("", false, "preserved"),
        ("verify baseline", false, "ALREADY_FAILING"),
    ] {
        let accepted_failures = known.accepted(&approvals);
        let baseline = Digest::of_json(&(&known, &approvals));
        let spec = Spec { kind: None, baseline, accepted_failures, ..spec("pytest", "") };
        let script = failing_in(failing);
        let mut host = FakeHost::new(&[("README.md", "1", "2")], &script);
        let (evidence, judgement) = prove(spec, &mut host).unwrap();
        assert_eq!(summary(&judgement), expected);
        known = OldFailures::after(&evidence, &judgement);
        if is_approved {
            approvals.extend(judgement.findings[0].approval);
        }
    }
}
