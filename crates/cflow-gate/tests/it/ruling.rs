//! What the proof makes of a change's kind, its policy and its command, and of bare exit codes.

use cflow_core::{Kind, Severity};
use cflow_gate::check::{Check, CheckRole, Part};
use cflow_gate::command::{Author, VerifyCommand};
use cflow_gate::proof::{Job, Judgement, Spec, Stage};
use cflow_gate::report::{End, Report, Run, Status, TestId};
use cflow_gate::session::RunSummary;

use crate::files::path;
use crate::host::{FakeHost, run_of, spec, summary};

type File = (&'static str, &'static str, &'static str);

const CODE: File = ("shop.py", "def tax(): return 1", "def tax(): return 2");
const NEW_CODE: File = ("shop.py", "", "def tax(): return 2");
const NEW_TYPE: File = ("shop.rs", "", "struct Tax;");
const NEW_LINK: File = ("shop.py", "", "-> other.py");
const UNREAD_CODE: File = ("shop.zig", "1", "2");
const TEST: File = ("tests/want.json", "1", "2");
const DOC: File = ("README.md", "1", "2");
const POLICY: File = ("cflow.toml", "1", "2");
const AREA: &str = "[[area]]\npaths = ['web']\nverify = 'npm test'";

#[derive(Clone, Copy, Debug)]
struct Trial {
    kind: Kind,
    files: &'static [File],
    policy: &'static str,
    command: &'static str,
    author: Author,
    folder: &'static str,
    runner: &'static str,
    stderr: &'static str,
    /// Whether `pytest` runs first, with a test that always passes.
    after_pytest: bool,
    refactor_declared: bool,
    control_waived: bool,
    /// Verify, control, original, baseline, sanity and gutted; `x/y` reruns as `y`. See [`run`].
    runs: &'static str,
}

const FIX: Trial = Trial {
    kind: Kind::Change,
    files: &[CODE],
    policy: "",
    command: "check",
    author: Author::Agent,
    folder: "",
    runner: "pytest",
    stderr: "",
    after_pytest: false,
    refactor_declared: false,
    control_waived: false,
    runs: "P F P F P",
};
const GREEN: Trial = Trial { runs: "P P P P P", ..FIX };

/// A number is the exit code of a command that shows no runner. A letter is how the one test ends:
/// passed, failed, skipped, unloadable, cut short, unexpectedly passed, or `-` for absent.
fn run(part: &Part, runner: &str, script: &str) -> Run {
    use Status::{Failed, Passed, Skipped, UnexpectedPass, Unfinished, Unloadable};
    let mut report = Report::default();
    report.runners.extend(script.parse::<i32>().is_err().then(|| runner.to_owned()));
    if let Some(at) = "PFSUCX".find(script) {
        let status = [Passed, Failed, Skipped, Unloadable, Unfinished, UnexpectedPass][at];
        report.note(TestId::new("t.py", "a"), status, "why");
    }
    let end = match script {
        "T" => End::TimedOut,
        _ => End::Exited(script.parse().unwrap_or(report.has_failure().into())),
    };
    run_of(part, end, report)
}

impl Trial {
    fn run(&self, job: &Job, part: &Part) -> Run {
        if part.command.text != self.command {
            return run(part, "pytest", "P");
        }
        let stages =
            [Stage::Verify, Stage::Control, Stage::Original, Stage::Baseline, Stage::Sanity];
        let place = stages.iter().position(|it| *it == job.request.stage).unwrap_or(5);
        let tries = self.runs.split(' ').nth(place);
        let mut tries =
            tries.unwrap_or_else(|| panic!("{self:?} needs {:?}", job.request)).split('/');
        let script = if job.request.is_rerun { tries.next_back() } else { tries.next() };
        Run { stderr: self.stderr.into(), ..run(part, self.runner, script.unwrap()) }
    }

    fn judge(&self) -> Judgement {
        let texts = self.after_pytest.then_some("pytest").into_iter().chain([self.command]);
        let command = |text| VerifyCommand::new(text, &path(self.folder), self.author);
        let checks =
            texts.filter(|it| !it.is_empty()).map(|it| Check::new(CheckRole::Test, command(it)));
        FakeHost::new(self.files, &|job, part| self.run(job, part)).prove(Spec {
            kind: Some(self.kind),
            checks: checks.collect(),
            refactor_declared: self.refactor_declared,
            control_waived: self.control_waived,
            ..spec("", self.policy)
        })
    }
}

#[track_caller]
fn expect(trials: &[(Trial, &str)]) {
    for (trial, expected) in trials {
        let judgement = trial.judge();
        assert_eq!(summary(&judgement), *expected, "{trial:?}");
        for finding in judgement.findings {
            assert_eq!(finding.approval.is_some(), finding.severity == Severity::Hold, "{finding}");
        }
    }
}

#[test]
fn a_change_must_be_of_its_kind() {
    let of = |kind, files| Trial { kind, files, ..GREEN };
    expect(&[
        (of(Kind::Docs, &[DOC]), "preserved"),
        (of(Kind::Docs, &[DOC, CODE]), "WRONG_KIND"),
        (of(Kind::Docs, &[DOC, TEST]), "WRONG_KIND"),
        (of(Kind::Tests, &[TEST, DOC]), "tests-only"),
        (of(Kind::Tests, &[TEST, CODE]), "WRONG_KIND"),
        (of(Kind::Tests, &[CODE]), "WRONG_KIND"),
        (of(Kind::Tests, &[DOC]), "WRONG_KIND"),
        (of(Kind::Refactor, &[TEST]), "WRONG_KIND"),
        (of(Kind::Change, &[DOC]), "NO_WITNESS"),
        (Trial { files: &[TEST, DOC], ..FIX }, "per-test"),
    ]);
}

#[test]
fn only_a_person_or_the_policy_excuses_a_change_from_its_witness() {
    let refactor = Trial { kind: Kind::Refactor, ..GREEN };
    expect(&[
        (GREEN, "NO_WITNESS"),
        (Trial { control_waived: true, ..GREEN }, "preserved CONTROL_WAIVED"),
        (refactor, "REFACTOR"),
        (Trial { refactor_declared: true, ..refactor }, "preserved"),
        (Trial { policy: "allow_refactor = true", ..refactor }, "preserved"),
        (Trial { runs: "S S S S", ..refactor }, "NO_TEST_RAN"),
        (Trial { runs: "- - - -", ..FIX }, "NO_TEST_RAN"),
        (
            Trial { policy: "known_failing = ['t.py']", runs: "F F F F", ..FIX },
            "KNOWN_FAILING NO_TEST_RAN",
        ),
    ]);
}

#[test]
fn a_changed_policy_and_code_that_no_command_covers_are_held() {
    let in_area = Trial { policy: AREA, command: "npm test", author: Author::Person, ..FIX };
    expect(&[
        (Trial { files: &[CODE, POLICY], ..FIX }, "POLICY_CHANGED"),
        (Trial { folder: "web", ..FIX }, "per-test OUTSIDE_FOLDER"),
        (Trial { files: &[("web/a.c", "1", "2")], ..in_area }, "per-test"),
        (Trial { files: &[("web/a.c", "1", "2"), CODE], ..in_area }, "NO_AREA"),
        (Trial { policy: AREA, ..FIX }, "per-test"),
    ]);
}

#[test]
fn a_runner_that_cannot_be_watched_is_believed_only_as_far_as_its_command() {
    let opaque = Trial { runs: "0 1 0 1 0", ..FIX };
    let chosen = Trial { author: Author::Person, ..opaque };
    expect(&[
        (opaque, "UNKNOWN_RUNNER"),
        (Trial { kind: Kind::Docs, files: &[DOC], ..opaque }, "UNKNOWN_RUNNER"),
        (Trial { after_pytest: true, ..opaque }, "UNKNOWN_RUNNER"),
        (chosen, "exit-code"),
        (Trial { runner: "junit", ..FIX }, "UNKNOWN_RUNNER"),
        (Trial { runner: "junit", command: "mvn test", ..FIX }, "per-test"),
        (Trial { command: "mvn test", ..opaque }, "UNKNOWN_RUNNER"),
        (Trial { runs: "0 0", ..chosen }, "NO_WITNESS"),
        (Trial { runs: "0 1/0 0 1 0", ..chosen }, "FLAKY"),
        (Trial { runs: "0 1 0 1 1", ..chosen }, "SANITY_FAILED"),
        (Trial { runs: "1 0 0 0", ..chosen }, "VERIFY_FAILED"),
        (Trial { runs: "127", ..chosen }, "NO_TEST_RAN"),
        (Trial { runs: "1 1 1 1 1", ..chosen }, "FAILS_EITHER_WAY NO_WITNESS"),
        (
            Trial { runs: "1 1 1 1", stderr: "python: No module named pytest", ..chosen },
            "NO_TEST_RAN",
        ),
        (Trial { runs: "0 P", ..chosen }, "RUNNER_CHANGED TEST_VANISHED NO_WITNESS"),
        (Trial { runs: "P 0", ..FIX }, "RUNNER_CHANGED"),
        (Trial { files: &[CODE, TEST], runs: "0 1 1 0 0", ..chosen }, "OLD_TEST_FAILS"),
        (Trial { files: &[CODE, TEST], runs: "P F 1 P P", ..FIX }, "OLD_TEST_FAILS"),
        (Trial { files: &[CODE, TEST], runs: "P F 1 1 P", ..FIX }, "per-test"),
    ]);
}

#[test]
fn a_test_that_only_needs_new_names_is_no_witness() {
    let feature = Trial { files: &[NEW_CODE, TEST], ..FIX };
    expect(&[
        (Trial { runs: "P U - - P F", ..feature }, "new-code"),
        (Trial { runs: "P U - - P -", ..feature }, "new-code"),
        (Trial { runs: "P U - - P P", ..feature }, "NO_WITNESS"),
        (Trial { runs: "P U - - P 0", ..feature }, "NO_WITNESS"),
        (Trial { runs: "P U - - P 1", ..feature }, "NEW_CODE_UNPROVED"),
        (Trial { runs: "P U - - P T", ..feature }, "NEW_CODE_UNPROVED"),
        (Trial { runs: "P U - - F F", ..feature }, "SANITY_FAILED"),
        (
            Trial { files: &[NEW_CODE, UNREAD_CODE, TEST], runs: "P U - - P P", ..FIX },
            "NEW_CODE_UNPROVED",
        ),
        (Trial { files: &[UNREAD_CODE, TEST], runs: "P U - - P", ..FIX }, "NEW_CODE_UNPROVED"),
        (Trial { files: &[NEW_LINK, TEST], runs: "P U - - P", ..FIX }, "NEW_CODE_UNPROVED"),
        (Trial { files: &[NEW_TYPE, TEST], runs: "P U - - P", ..FIX }, "new-code"),
        (Trial { files: &[NEW_TYPE, TEST], runs: "P - - - P", ..FIX }, "NO_WITNESS"),
        (Trial { runs: "P U P U P", ..FIX }, "per-test"),
    ]);
}

#[test]
fn a_new_file_that_the_command_names_excuses_only_itself_from_the_old_tests() {
    const SCRIPT: File = ("check.sh", "", "test");
    const NAMED: File = ("test_new.py", "", "def test_new(): 1");
    let script = Trial { command: "sh check.sh", author: Author::Person, ..FIX };
    expect(&[
        (Trial { files: &[CODE, SCRIPT], runs: "0 1 1 1 0", ..script }, "exit-code"),
        (
            Trial {
                files: &[CODE, NAMED, TEST],
                command: "pytest test_new.py t.py",
                runs: "P F F P P",
                ..FIX
            },
            "OLD_TEST_FAILS",
        ),
    ]);
}

#[test]
fn a_result_that_does_not_hold_on_a_second_run_is_no_evidence() {
    expect(&[
        (Trial { runs: "P C/P P P P", ..FIX }, "FLAKY"),
        (Trial { runs: "P C P P F", ..FIX }, "SANITY_FAILED"),
        (Trial { runs: "P X", ..FIX }, "NO_WITNESS"),
        (Trial { runs: "X P P P", ..FIX }, "TEST_FAILED"),
        (Trial { files: &[CODE, TEST], runs: "P F F/P P P", ..FIX }, "FLAKY"),
        (Trial { files: &[CODE, TEST], runs: "P F U P P", ..FIX }, "OLD_TEST_FAILS"),
    ]);
}

#[test]
fn without_a_command_only_docs_outside_every_area_pass() {
    for (kind, files, text, expected) in [
        (Kind::Docs, &[DOC][..], AREA, "preserved"),
        (Kind::Docs, &[DOC], "", "NO_VERIFY_COMMAND"),
        (Kind::Docs, &[], AREA, "NO_VERIFY_COMMAND"),
        (Kind::Docs, &[DOC, POLICY], AREA, "NO_VERIFY_COMMAND"),
        (Kind::Docs, &[DOC, CODE], AREA, "NO_VERIFY_COMMAND"),
        (Kind::Change, &[DOC], AREA, "NO_VERIFY_COMMAND"),
    ] {
        let judgement = Trial { kind, files, policy: text, command: "", ..FIX }.judge();
        assert_eq!(
            (&*summary(&judgement), judgement.verify_green),
            (expected, expected == "preserved")
        );
    }
}

#[test]
fn an_unchanged_tree_is_refused_whatever_its_verify_run_shows() {
    for (script, expected, is_green) in [
        ("P", "NOTHING_CHANGED", true),
        ("S", "NOTHING_CHANGED", false),
        ("F", "NOTHING_CHANGED VERIFY_FAILED", false),
        ("T", "NOTHING_CHANGED TIMED_OUT", false),
    ] {
        let judgement = Trial { files: &[], runs: script, ..FIX }.judge();
        assert_eq!((&*summary(&judgement), judgement.verify_green), (expected, is_green));
    }
}

#[test]
fn a_failure_is_reported_with_its_reason_and_its_counts() {
    let message = |runs| Trial { runs, ..FIX }.judge().findings.remove(0).message;
    assert_eq!(message("F P P P"), "It fails with the change: why");
    assert_eq!(message("U P P P"), "It does not load with the change: why");
    assert_eq!(message("1 0 0 0"), "It fails with the change.");
    assert_eq!(message("C"), "The runner stopped before this had a result: why");
    assert_eq!(message("- - - -"), "It ran no test.");
    assert_eq!(message("S S S S"), "Every test was skipped or is listed as failing.");
    assert_eq!(message("P T"), "The control run passed its time limit.");
    let counts = |_: &Job, part: &Part| {
        for (script, expected) in
            [("P", (0, 1, 0, 0)), ("F", (1, 0, 1, 0)), ("S", (0, 0, 0, 1)), ("T", (-1, 0, 0, 0))]
        {
            let it = RunSummary::new(Stage::Verify, &run(part, "pytest", script), false);
            assert_eq!((it.exit_code, it.passed, it.failed, it.skipped), expected);
        }
        run(part, "pytest", "P")
    };
    assert!(FakeHost::new(&[], &counts).prove(spec("pytest", "")).verify_green);
}

#[test]
fn a_command_that_fails_is_reported_with_its_likeliest_line() {
    for (stderr, cause) in [
        ("building\n error: no disk\nbye", "error: no disk"),
        ("building\nKeyError: 1\nbye", "KeyError: 1"),
        ("building\nbye\n\n", "bye"),
        ("ERROR: Coverage failure\n2 passed", "ERROR: Coverage failure"),
        ("bye\nnpm error code 1", "bye"),
    ] {
        let finding = Trial { stderr, runs: "1 0 0 0", ..FIX }.judge().findings.remove(0);
        assert_eq!(
            (&*finding.subject, finding.message),
            ("check", format!("It fails with the change: {cause}"))
        );
    }
}

#[test]
fn a_change_of_the_wrong_kind_is_told_which_it_is() {
    let finding = |kind, files| Trial { kind, files, ..GREEN }.judge().findings.remove(0);
    assert_eq!(
        finding(Kind::Docs, &[CODE]).message,
        "The declared kind is `docs`, and this edits behaviour: `tax` in shop.py:1."
    );
    assert!(finding(Kind::Change, &[DOC]).next.contains("declare the kind `docs`"));
}
