//! Proofs with lints, set-up, builds and ignored files, against a host that runs nothing.

use cflow_core::{Code, Kind};
use cflow_gate::check::{self, Part};
use cflow_gate::proof::{Job, Judgement, Spec};
use cflow_gate::report::{End, Report, Run, Status, TestId};

use crate::host::{FakeHost, run_of, spec, summary};

type File<'a> = (&'a str, &'a str, &'a str);

const CODE: File = ("shop.py", "def tax(): return 1", "def tax(): return 2");
const TEST: File = ("test_new.py", "", "def test_a(): 1");
const COMPLAINT: &str = "shop.py:3: error: wrong type";

/// `failing` lists `STAGE:PROGRAM` for each run that fails. `pytest` has one test, and any other
/// program prints [`COMPLAINT`] when it fails.
fn scripted(failing: &str) -> impl Fn(&Job, &Part) -> Run {
    move |job, part| {
        let program = part.command.text.split(' ').next().unwrap();
        let fails = failing.split(' ').any(|it| it == format!("{}:{program}", job.request.stage));
        let (id, mut report) = (TestId::new("test_new.py", "test_a"), Report::default());
        if program == "pytest" {
            report.runners.insert("pytest".into());
            if !job.narrowing.tests.contains(&id) {
                report.note(id, if fails { Status::Failed } else { Status::Passed }, "why");
            }
        }
        // Some linters pad their lines to the width of a table.
        let padded = format!("{COMPLAINT:200}");
        let stdout = if fails && program != "pytest" { &padded } else { "" };
        Run { stdout: stdout.into(), ..run_of(part, End::Exited(fails.into()), report) }
    }
}

fn judge(command: &str, files: &[File], failing: &str) -> Judgement {
    FakeHost::new(files, &scripted(failing)).prove(spec(command, ""))
}

/// A spec whose checks are those of the policy `text`.
fn spec_of_policy(text: &str) -> Spec {
    let mut spec = spec("", text);
    spec.checks = [spec.policy.preparations(), check::named(&spec.policy, None, &[])].concat();
    spec
}

#[test]
fn each_part_of_a_command_answers_for_itself_in_either_order() {
    const SILENCED: File = ("shop.py", "x = f()", "x = f()  # type: ignore");
    const LOOSENED: File = ("mypy.ini", "[mypy]", "[mypy]\nignore_errors = True");
    for (files, failing, expected) in [
        (&[CODE][..], "control:pytest", "per-test"),
        (&[CODE], "baseline:mypy", "exit-code"),
        (&[CODE], "", "NO_WITNESS"),
        (&[CODE], "verify:mypy", "LINT_FAILED"),
        (&[CODE], "verify:mypy verify:pytest", "TEST_FAILED LINT_FAILED"),
        (&[CODE], "verify:mypy baseline:mypy control:pytest", "ALREADY_FAILING"),
        (&[CODE], "verify:mypy baseline:mypy verify:pytest", "TEST_FAILED ALREADY_FAILING"),
        (&[CODE], "baseline:mypy sanity:mypy", "SANITY_FAILED"),
        (&[SILENCED], "baseline:mypy unmuted:mypy", "SUPPRESSED"),
        (&[SILENCED], "baseline:mypy", "exit-code"),
        (&[SILENCED], "control:pytest unmuted:mypy", "per-test"),
        (&[CODE, LOOSENED], "control:pytest settings:mypy", "SETTINGS_LOOSENED"),
        (&[CODE, LOOSENED], "control:pytest", "per-test"),
        (
            &[CODE, (".gitignore", "a", "shop.py")],
            "baseline:mypy settings:mypy",
            "SETTINGS_LOOSENED",
        ),
        (
            &[("a.py", "def f(): 1", "@no_type_check\ndef f(): 1")],
            "baseline:mypy unmuted:mypy",
            "SUPPRESSED",
        ),
    ] {
        for command in ["mypy . && pytest", "pytest && mypy ."] {
            assert_eq!(summary(&judge(command, files, failing)), expected, "{command}: {failing}");
        }
    }
}

#[test]
fn a_lint_is_not_run_again_when_a_test_proves_the_change() {
    let script = scripted("control:pytest");
    let mut host = FakeHost::new(&[CODE], &script);
    host.prove(spec("mypy . && pytest", ""));
    host.made.retain(|run| run.contains("mypy"));
    assert_eq!(host.made, ["verify mypy ."]);
}

#[test]
fn a_failing_lint_is_reported_with_its_place_and_its_output() {
    let finding = judge("mypy . && pytest", &[CODE], "verify:mypy").findings.remove(0);
    let place = finding.location.unwrap();
    assert_eq!((place.file.as_deref(), place.line), (Some("shop.py"), Some(3)));
    assert_eq!((&*finding.message, finding.output.as_deref()), (COMPLAINT, Some(COMPLAINT)));
}

#[test]
fn an_old_complaint_excuses_no_new_one_in_any_linters_words() {
    for (old, new, expected) in [
        ("a.py:1: E1 x", "a.py:7: E1 x", Code::AlreadyFailing),
        ("a.py:1: E1 x", "a.py:1: E1 x\na.py:9: E1 x", Code::LintFailed),
        ("a.ts(1,2): error TS1: x", "a.ts(1,2): error TS1: y", Code::LintFailed),
        ("error: x\n --> a.rs:1:1", "error: x\n --> a.rs:5:1", Code::AlreadyFailing),
        ("error: x\n --> a.rs:1:1", "error: y\n --> a.rs:1:1", Code::LintFailed),
        ("/old/a.js\n  1:1  error  x", "/new/a.js\n  4:1  error  x", Code::AlreadyFailing),
        ("/old/a.js\n  1:1  error  x", "/new/b.js\n  1:1  error  x", Code::LintFailed),
        ("was.py:1: E1 x", "now.py:1: E1 x", Code::AlreadyFailing),
        ("it is wrong", "it is wrong", Code::FailsEitherWay),
        ("python: No module named mypy", "python: No module named mypy", Code::NoTestRan),
    ] {
        let script = |job: &Job, part: &Part| {
            let run = scripted("verify:mypy baseline:mypy control:pytest")(job, part);
            Run { stdout: if job.scratch.is_some() { old } else { new }.into(), ..run }
        };
        let files = [CODE, ("was.py", "x = 1", ""), ("now.py", "", "x = 1")];
        let judge = |policy| {
            summary(&FakeHost::new(&files, &script).prove(spec("mypy . && pytest", policy)))
        };
        assert_eq!(judge(""), expected.to_string(), "{old} to {new}");
        let is_excused = judge("known_failing = ['mypy .']") == "per-test KNOWN_FAILING";
        assert_eq!(is_excused, matches!(expected, Code::AlreadyFailing | Code::FailsEitherWay));
    }
}

#[test]
fn a_known_failure_excuses_no_other_part() {
    let script = scripted("verify:pytest verify:mypy");
    let spec = spec("pytest && mypy .", "known_failing = ['test_a']");
    assert!(summary(&FakeHost::new(&[CODE], &script).prove(spec)).contains("LINT_FAILED"));
}

#[test]
fn a_coverage_floor_may_rise_but_not_fall() {
    for (name, template) in [
        (".coveragerc", "[report]\nfail_under = N"),
        ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = '--cov-fail-under=N'"),
        ("jest.config.js", "module.exports = { coverageThreshold: { global: { lines: N } } }"),
    ] {
        for (floor, expected) in [("20", "SETTINGS_LOOSENED"), ("95", "per-test")] {
            let [old, new] = ["80", floor].map(|it| template.replace('N', it));
            let judgement = judge("pytest", &[CODE, (name, &old, &new)], "control:pytest");
            assert_eq!(summary(&judgement), expected, "{new}");
        }
    }
}

#[test]
fn a_command_that_rewrites_old_snapshots_is_held() {
    let script = scripted("control:pytest");
    for (old, expected) in [("1", "SNAPSHOT_REWRITTEN"), ("", "per-test")] {
        let files = [CODE, ("tests/__snapshots__/a.ambr", old, "2")];
        let mut host = FakeHost::new(&files, &script);
        host.rewrites = true;
        assert_eq!(summary(&host.prove(spec("pytest", ""))), expected);
    }
}

#[test]
fn set_up_runs_only_where_the_dependencies_differ_and_a_build_everywhere() {
    const LOCK: File = ("Cargo.lock", "1", "2");
    let policy = "setup = 'fetch'\nbuild = 'make'\nverify = 'pytest'";
    let script = scripted("control:pytest");
    for (files, is_installed, expected) in [
        (&[CODE][..], true, ""),
        (&[CODE], false, "verify"),
        (&[CODE, LOCK], false, "verify control control"),
    ] {
        let mut host = FakeHost::new(files, &script);
        host.is_installed = is_installed;
        assert_eq!(summary(&host.prove(spec_of_policy(policy))), "per-test");
        let stages = |name| Vec::from_iter(host.made.iter().filter_map(|it| it.strip_suffix(name)));
        assert_eq!(stages(" fetch").join(" "), expected);
        assert_eq!(stages(" make"), stages(" pytest"));
    }
}

#[test]
fn a_failed_install_or_build_is_never_a_witness_for_an_old_test() {
    const LOCK: File = ("Cargo.lock", "1", "2");
    let policy = "setup = 'fetch'\nbuild = 'make'\nverify = 'pytest'";
    for (files, failing, expected) in [
        (&[CODE][..], "verify:fetch", "INSTALL_FAILED"),
        (&[CODE], "verify:make", "VERIFY_FAILED"),
        (&[CODE, LOCK], "control:fetch", "NO_WITNESS SETUP_SKIPPED"),
        (&[CODE], "control:make baseline:make", "exit-code"),
    ] {
        let judgement = FakeHost::new(files, &scripted(failing)).prove(spec_of_policy(policy));
        assert_eq!(summary(&judgement), expected, "{failing}");
    }
}

#[test]
fn a_lock_whose_packages_are_installed_at_other_versions_names_the_command_to_run() {
    let lock =
        |version| format!(r#"{{"packages": {{"node_modules/tax": {{"version": "{version}"}}}}}}"#);
    let (old, new) = (lock("1.0.0"), lock("2.0.0"));
    for (version, expected) in [("1.0.0", "DEPENDENCIES_STALE"), ("2.0.0", "per-test")] {
        let installed = format!(r#"{{"version": "{version}"}}"#);
        let installed = ("node_modules/tax/package.json", &*installed, &*installed);
        let judgement = judge(
            "pytest",
            &[CODE, ("package-lock.json", &old, &new), installed],
            "control:pytest",
        );
        assert_eq!(summary(&judgement), expected);
        assert!(judgement.findings.iter().all(|it| it.next.contains("`npm ci`")));
    }
}

#[test]
fn an_ignored_file_is_held_against_a_change_only_if_a_run_without_it_fails() {
    const IMPORTS: File = ("shop.py", "x = 1", "from lib.maths import x");
    for (change, ignored, failing, expected) in [
        (IMPORTS, "lib/maths.py", "control:pytest clean:pytest", "NEEDS_IGNORED_FILE"),
        (IMPORTS, "lib/maths.py", "control:pytest", "per-test"),
        (CODE, "lib/maths.py", "control:pytest clean:pytest", "per-test"),
        (CODE, "dist/shop.py", "clean:pytest", "STALE_BUILD"),
        (CODE, "dist/shop.py", "", "NO_WITNESS"),
    ] {
        let (files, ignored, script) = ([change], [ignored], scripted(failing));
        let mut host = FakeHost::new(&files, &script);
        host.ignored = &ignored;
        assert_eq!(summary(&host.prove(spec("pytest", ""))), expected, "{ignored:?}: {failing}");
    }
}

#[test]
fn the_verify_run_is_made_once_more_if_the_tree_changed_under_it() {
    let script = scripted("control:pytest");
    for (disturbed_runs, expected) in [(1, "per-test"), (2, "TREE_UNSETTLED")] {
        let mut host = FakeHost::new(&[CODE], &script);
        host.disturbed_runs = disturbed_runs;
        assert_eq!(summary(&host.prove(spec("pytest", ""))), expected);
    }
}

/// A run of `pytest` with the tests `names`, which all end alike.
fn run_with(
    part: &Part,
    names: impl IntoIterator<Item = String>,
    status: Status,
    why: &str,
) -> Run {
    let mut report = Report { runners: ["pytest".into()].into(), ..Report::EMPTY };
    for name in names {
        report.note(TestId::new("test_new.py", &name), status, why);
    }
    run_of(part, End::Exited(status.is_bad().into()), report)
}

#[test]
fn a_witness_counts_though_its_name_differs_from_run_to_run() {
    for template in ["test_a[2026-01-31T10:00:0N]", "test_a[/tmp/treeN/a]", "test_a[9fN3c2e1]"] {
        let runs = std::cell::Cell::new(0);
        let script = |job: &Job, part: &Part| {
            let name = template.replace('N', &runs.replace(runs.get() + 1).to_string());
            match &*job.request.stage.to_string() {
                "baseline" => run_with(part, [], Status::Passed, ""),
                "control" => run_with(part, [name], Status::Failed, ""),
                _ => run_with(part, [name], Status::Passed, ""),
            }
        };
        let judgement = FakeHost::new(&[CODE, TEST], &script).prove(spec("pytest", ""));
        assert_eq!(summary(&judgement), "per-test", "{template}");
    }
}

#[test]
fn one_cause_gives_one_finding_however_many_tests_it_breaks() {
    let script = |job: &Job, part: &Part| {
        let status = if job.scratch.is_some() { Status::Passed } else { Status::Failed };
        run_with(part, (0..300).map(|n| format!("test_{n}")), status, "KeyError: 'tax'")
    };
    let judgement = FakeHost::new(&[CODE], &script).prove(spec("pytest", ""));
    assert_eq!(summary(&judgement), "TEST_FAILED");
    assert!(judgement.findings[0].message.ends_with("and 289 more.)"));
}

#[test]
fn a_failure_is_called_old_only_on_evidence() {
    for (at_baseline, in_scratch, expected) in [
        ("/own: 12 != 19", "", "ALREADY_FAILING"),
        ("/live: 12 != 13", "/live: 12 != 19", "ALREADY_FAILING"),
        ("wrong folder", "wrong folder", "FAILS_EITHER_WAY"),
        ("/own: 12 != 13", "/own: 12 != 19", "FAILS_EITHER_WAY"),
    ] {
        let script = |job: &Job, part: &Part| {
            let why = match &*job.request.stage.to_string() {
                "verify" => "/live: 12 != 19",
                "sanity" => in_scratch,
                _ => at_baseline,
            };
            run_with(part, ["test_a".into()], Status::Failed, why)
        };
        let spec = Spec { kind: Some(Kind::Refactor), ..spec("pytest", "") };
        assert_eq!(summary(&FakeHost::new(&[CODE], &script).prove(spec)), expected);
    }
}

#[test]
fn a_check_that_does_not_write_its_declared_report_is_no_pass() {
    let spec = spec_of_policy("[[check]]\nrun = 'suite'\nreport = 'out.xml'");
    assert_eq!(
        summary(&FakeHost::new(&[CODE], &scripted("control:suite")).prove(spec)),
        "NO_TEST_RAN"
    );
}

#[test]
fn a_build_that_passes_only_under_new_settings_is_one_finding_with_the_lint_that_does() {
    const LOOSENED: File = ("tsconfig.json", r#"{"compilerOptions": {"strict": true}}"#, "{}");
    let script = scripted("control:pytest original:make settings:make settings:mypy");
    let spec = spec_of_policy("build = 'make'\nverify = 'mypy . && pytest'");
    assert_eq!(
        summary(&FakeHost::new(&[CODE, LOOSENED], &script).prove(spec)),
        "SETTINGS_LOOSENED"
    );
}

#[test]
fn a_new_pin_that_is_not_installed_is_named_when_a_module_is_missing() {
    const LOCK: File =
        ("package-lock.json", "{}", r#"{"packages": {"node_modules/tax": {"version": "1.0.0"}}}"#);
    for (why, expected) in
        [("Cannot find module 'tax'", "DEPENDENCIES_STALE"), ("1 != 2", "TEST_FAILED")]
    {
        let script = |job: &Job, part: &Part| {
            let status = if job.scratch.is_some() { Status::Passed } else { Status::Failed };
            run_with(part, ["test_a".into()], status, why)
        };
        assert_eq!(
            summary(&FakeHost::new(&[CODE, LOCK], &script).prove(spec("pytest", ""))),
            expected
        );
    }
}
