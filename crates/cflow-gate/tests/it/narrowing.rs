//! Which runs a proof asks for, and which tests each may leave out.

use std::cell::RefCell;

use cflow_gate::check::Part;
use cflow_gate::proof::{Job, Judgement};
use cflow_gate::report::{End, Report, Status, TestId};

use crate::host::{FakeHost, run_of, spec};

type File = (&'static str, &'static str, &'static str);

const CODE: File = ("shop.py", "def tax(): 1", "def tax(): 2");
const ADDED: File = ("t_test.py", "def test_a(): 1", "def test_a(): 1\ndef test_b(): 1");
const EDITED: File =
    ("t_test.py", "def test_a(): 1\ndef test_b(): 1", "def test_a(): 1\ndef test_b(): 2");
const FIXTURE: File = ("tests/want.json", "1", "2");

/// Plays a proof of the tests `a` to `e` and a namesake of `b` in another file. Returns its ruling
/// and the runs that it asked for.
///
/// A run is named by its stage, a `'` if it is a rerun, and `-x` for each test that it leaves out.
/// `script` holds `NAME=RESULTS` for a name or for a whole stage, with a letter for each test: passed,
/// failed, skipped, unloadable, cut short, `-` for absent, or `T` for a time-out.
fn play(files: &[File], script: &str) -> (Judgement, String) {
    let id = |name: char| match name {
        'f' => TestId::new("u_test.py", "test_b"),
        _ => TestId::new("t_test.py", &format!("test_{name}")),
    };
    let asked = RefCell::new(Vec::new());
    let run = |job: &Job, part: &Part| {
        let (stage, skip) = (job.request.stage, &job.narrowing.tests);
        let skipped = String::from_iter(skip.iter().map(|it| it.name().replace("test_", "-")));
        let name = format!("{stage}{}{skipped}", if job.request.is_rerun { "'" } else { "" });
        let scripted = |name: String| script.split(' ').find_map(|it| it.strip_prefix(&name));
        let letters = scripted(format!("{name}=")).or(scripted(format!("{stage}=")));
        let letters = letters.unwrap_or_else(|| panic!("`{script}` lacks {name}"));
        let mut report = Report { runners: ["pytest".into()].into(), ..Report::EMPTY };
        for (test, letter) in ('a'..).map(id).zip(letters.chars()) {
            use Status::{Failed, Passed, Skipped, Unfinished, Unloadable};
            let Some(at) = "PFSUC".find(letter) else { continue };
            if !skip.contains(&test) {
                report.note(test, [Passed, Failed, Skipped, Unloadable, Unfinished][at], "");
            }
        }
        asked.borrow_mut().push(name);
        let exit = End::Exited(report.has_failure().into());
        run_of(part, if letters.contains('T') { End::TimedOut } else { exit }, report)
    };
    let judgement = FakeHost::new(files, &run).prove(spec("pytest", "known_failing = ['test_e']"));
    (judgement, asked.take()[1..].join(" "))
}

/// Each witness, and then each finding's code and subject.
fn ruling(files: &[File], script: &str) -> String {
    let (Judgement { witnesses, findings, .. }, _) = play(files, script);
    let findings = findings.iter().map(|it| format!("{} {}", it.code, it.subject));
    let parts = Vec::from_iter(witnesses.iter().map(TestId::to_string).chain(findings));
    parts.join(", ").replace("t_test.py::test_", "")
}

#[test]
fn a_run_leaves_out_every_test_that_cannot_change_the_answer() {
    for (files, script, expected) in [
        (&[CODE][..], "verify=PP control=PF sanity=PP", "control control'-a sanity-a"),
        (
            &[CODE, ADDED],
            "verify=PP baseline=P control=PF sanity=PP",
            "baseline-a-b control-a control'-a sanity-a",
        ),
        (
            &[CODE, ADDED],
            "verify=PP baseline=F control=FP sanity=PP",
            "baseline-a-b control-a control control'-b sanity-b",
        ),
        (
            &[CODE, EDITED],
            "verify=PP original=PP baseline=PP control=PF sanity=PP",
            "original-a baseline-a-b control-a control'-a sanity-a",
        ),
        (
            &[CODE, EDITED],
            "verify=PP original=PF baseline=PP control=PF sanity=PP",
            "original-a original baseline-a original'-a control-a control'-a sanity-a",
        ),
        (
            &[CODE, EDITED],
            "verify=SP original=SP baseline=SP control=SF sanity=SP",
            "original baseline-b control control'-a sanity-a",
        ),
        (&[CODE], "verify=PF baseline=PP", "baseline-a verify'-a"),
        (&[CODE], "verify=PFF verify'-a=PFP baseline=PPP", "baseline-a verify'-a verify'"),
    ] {
        assert_eq!(play(files, script).1, expected, "{script}");
    }
}

#[test]
fn a_test_that_needs_the_tests_before_it_is_judged_by_a_whole_run() {
    for (files, script, expected) in [
        (&[CODE][..], "verify=PF verify'-a=PP baseline=PP", "TEST_FAILED b"),
        (&[CODE], "verify=PP control=PF sanity-a=PF sanity=PP", "b"),
        (&[CODE], "verify=PP control=FF sanity'=FF sanity=PF", "a"),
        (
            &[CODE, ADDED],
            "verify=PP baseline=P control-a=PF control'-a=PF control=PP sanity-a=PF sanity=PP",
            "NO_WITNESS pytest",
        ),
        (&[CODE], "verify=PPP control=PFF sanity-a=PFF sanity=PPF", "b"),
        (
            &[CODE, EDITED],
            "verify=PP original-a=PF original=PP baseline=PP control=PF sanity=PP",
            "b",
        ),
        (
            &[CODE, EDITED],
            "verify=PP original=PF original'-a=PP baseline=PP control=PF sanity=PP",
            "b, OLD_TEST_FAILS b",
        ),
    ] {
        assert_eq!(ruling(files, script), expected, "{script}");
    }
}

#[test]
fn three_witnesses_are_confirmed_and_the_rest_only_if_none_holds() {
    for (script, expected) in [
        ("verify=PPPP control=FFFF sanity=PPPP", "a, b, c"),
        ("verify=PPPP control=FFFF control'-d=PPPP sanity=PPPP", "d"),
        ("verify=PP control=CC sanity=PF", "SANITY_FAILED b"),
        ("verify=PP control=CC control'=PC sanity=PP", "a, b"),
        ("verify=PP control=PF sanity=P-", "NO_WITNESS pytest"),
        ("verify=PP control=PF sanity=--", "SANITY_FAILED b"),
    ] {
        assert_eq!(ruling(&[CODE], script), expected, "{script}");
    }
}

#[test]
fn an_old_test_is_missed_unless_it_never_ran_or_has_no_steady_name() {
    let witnessed = "control=F sanity=P";
    for (files, script, expected) in [
        (&[CODE, FIXTURE], "verify=P original=P baseline=PP", "a, TEST_VANISHED b"),
        (&[CODE, FIXTURE], "verify=P original=P baseline=PS", "a"),
        (&[CODE, FIXTURE], "verify=P original=P baseline=PP baseline'-a=P", "a"),
        (&[CODE, FIXTURE], "verify=P original=P baseline=PP baseline'-a=T", "a, TEST_VANISHED b"),
        (&[CODE, FIXTURE], "verify=P original=PC baseline=PP", "a, OLD_TEST_FAILS b"),
        (&[CODE, FIXTURE], "verify=P original=P---F baseline=P---F", "a"),
    ] {
        assert_eq!(ruling(files, &format!("{script} {witnessed}")), expected, "{script}");
    }
}

#[test]
fn a_test_that_left_its_file_has_moved_only_to_a_namesake_that_is_new() {
    let left = ("t_test.py", "def test_a(): 1\ndef test_b(): 1", "def test_a(): 1");
    let files = [CODE, left, ("u_test.py", "", "def test_b(): 1"), FIXTURE];
    for (baseline, expected) in [("PP", "a"), ("PP---P", "a, TEST_VANISHED b")] {
        let script =
            format!("verify=P----P original=P baseline={baseline} control=F----P sanity=P");
        assert_eq!(ruling(&files, &script), expected);
    }
}

#[test]
fn a_deleted_test_must_still_pass_as_it_was_written() {
    let files = [CODE, ("u_test.py", "def test_b(): 1", "")];
    let script = "verify=P original=P----F baseline=P----P control=F sanity=P";
    assert_eq!(ruling(&files, script), "a, OLD_TEST_FAILS u_test.py::test_b");
}

#[test]
fn a_test_that_the_control_lacks_is_no_witness_if_it_only_moved() {
    let left = ("t_test.py", "def test_a(): 1\ndef test_b(): 1", "def test_a(): 1");
    let script = "verify=P----P original=PP baseline=P control=P gutted=P----F sanity=P----P";
    for (arrival, expected) in
        [("def test_b(): 1", "NO_WITNESS pytest"), ("def test_b(): 2", "u_test.py::test_b")]
    {
        assert_eq!(ruling(&[CODE, left, ("u_test.py", "", arrival)], script), expected);
    }
}

#[test]
fn a_finding_says_what_became_of_its_test() {
    for (script, expected) in [
        (
            "verify=FCC",
            "The runner stopped before this had a result. (1 more have none.) `t_test.py::test_a` had failed.",
        ),
        (
            "verify=P original=U baseline=P",
            "As it was at the baseline, it does not load with the new code.",
        ),
        (
            "verify=P original=C baseline=P",
            "As it was at the baseline, it does not finish on the new code.",
        ),
        ("verify=P original=F baseline=P", "As it was at the baseline, it fails on the new code."),
        ("verify=PS original=PS baseline=PP", "It ran at the baseline and is now skipped."),
    ] {
        let (judgement, _) = play(&[CODE, FIXTURE], &format!("{script} control=F sanity=P"));
        assert_eq!(judgement.findings[0].message, expected);
    }
}

#[test]
fn a_narrowed_run_loads_only_the_files_that_hold_its_tests() {
    let skipped = RefCell::new(Vec::new());
    let run = |job: &Job, part: &Part| {
        let stage = job.request.stage.to_string();
        let mut report = Report { runners: ["pytest".into()].into(), ..Report::EMPTY };
        report.note(TestId::new("u_test.py", "test_b"), Status::Passed, "");
        let status = if stage == "control" { Status::Failed } else { Status::Passed };
        report.note(TestId::new("t_test.py", "test_b"), status, "");
        let suites = Vec::from_iter(job.narrowing.suites.iter().cloned()).join("+");
        let listed = if job.narrowing.lists_tests { ", listed" } else { "" };
        skipped.borrow_mut().push(format!("{stage} [{suites}{listed}]"));
        run_of(part, End::Exited(report.has_failure().into()), report)
    };
    FakeHost::new(&[CODE, ADDED], &run).prove(spec("pytest", ""));
    assert_eq!(
        skipped.take().join(" "),
        "verify [] baseline [u_test.py, listed] control [u_test.py] control [u_test.py] sanity [u_test.py]"
    );
}
