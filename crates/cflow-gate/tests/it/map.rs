//! The map of edits, hidden tests and the project's own tests, against a host that runs nothing.

use cflow_core::{Kind, RepoPath};
use cflow_gate::check::{self, Part};
use cflow_gate::proof::{Job, Judgement, Spec, Stage, prove};
use cflow_gate::report::{End, Reached, Report, Run, Status, TestId};
use serde_json::json;

use crate::files::Memory;
use crate::host::{FakeHost, run_of, spec, summary};
use crate::policy::policy;

type File<'a> = (&'a str, &'a str, &'a str);

/// `a`, `b` and `c` get the markers 0, 1 and 2, and the same numbers for their trees.
const CODE: File = (
    "shop.py",
    "def a(): return 1\ndef b(): return 1\ndef c(): return 1",
    "def a(): return 2\ndef b(): return 2\ndef c(): return 2",
);
const TEST: File = ("test_new.py", "", "def test_new(): assert a() == 2");

/// The suite has `test_new` and `test_old`.
#[derive(Clone, Copy)]
struct Suite {
    /// `STAGE:TEST` for each failure.
    failing: &'static str,
    /// The markers that each of the two reaches.
    reached: [&'static str; 2],
    millis_each: u64,
}

const FIX: Suite =
    Suite { failing: "Control:new Undone(0):new", reached: ["01", ""], millis_each: 100 };

impl Suite {
    fn run(&self, job: &Job, part: &Part) -> Run {
        let (mut report, mut trace) = (Report::default(), String::new());
        report.runners.insert("pytest".into());
        let mut tests = vec![("new", self.reached[0]), ("old", self.reached[1])];
        if matches!(job.request.stage, Stage::Hidden(_)) {
            tests.push(("secret", ""));
        }
        for (name, markers) in tests {
            let id = TestId::new(&format!("test_{name}.py"), &format!("test_{name}"));
            let is_left_out = part.command.text.contains("test_new") && name != "new";
            if job.narrowing.tests.contains(&id) || is_left_out {
                continue;
            }
            let fails =
                self.failing.split(' ').any(|it| it == format!("{:?}:{name}", job.request.stage));
            report.note(
                id,
                if fails { Status::Failed } else { Status::Passed },
                &format!("why {name}"),
            );
            trace.extend(markers.chars().map(|it| format!("{it}\t\ttest_{name}\n")));
        }
        let (end, millis) = (
            End::Exited(report.has_failure().into()),
            self.millis_each * report.tests.len() as u64,
        );
        Run { reached: Reached::all_in(&trace), millis, ..run_of(part, end, report) }
    }

    fn judge(self, files: &[File], spec: Spec) -> (Judgement, String) {
        let script = |job: &Job, part: &Part| self.run(job, part);
        let mut host = FakeHost::new(files, &script);
        let judgement = host.prove(spec);
        let stages = host.made.iter().filter_map(|it| it.split(' ').next());
        let of_map: Vec<_> = stages.filter(|it| matches!(*it, "traced" | "undone")).collect();
        (judgement, of_map.join(" "))
    }
}

fn under(text: &str) -> Spec {
    let Spec { baseline, checks, kind, .. } = spec("pytest", "");
    Spec { kind, ..Spec::new(baseline, RepoPath::ROOT, policy(text), checks) }
}

fn evidence(judgement: &Judgement) -> String {
    let all = judgement.edits.iter().filter_map(|edit| edit.evidence);
    Vec::from_iter(all.map(|it| json!(it).as_str().unwrap().to_owned())).join(" ")
}

#[test]
fn each_edit_gets_the_evidence_that_the_runs_and_the_time_allow() {
    for (suite, policy, expected, runs) in [
        (FIX, "", "proved run unrun", "traced traced undone undone"),
        (
            Suite { reached: ["012", ""], ..FIX },
            "",
            "proved run run",
            "traced undone undone undone",
        ),
        (
            Suite {
                reached: ["0", "12"],
                failing: "Control:new Undone(0):new Undone(2):old",
                ..FIX
            },
            "",
            "proved run proved",
            "traced traced undone undone undone",
        ),
        // A test that fails with the markers may have stopped short of one.
        (
            Suite { failing: "Control:new Undone(0):new Traced:old", ..FIX },
            "",
            "proved run unknown",
            "traced traced undone undone",
        ),
        (Suite { millis_each: 3000, ..FIX }, "", "proved unknown unrun", "traced traced undone"),
        (FIX, "map_time = '0s'", "unknown unknown unknown", ""),
    ] {
        let (judgement, made) = suite.judge(&[CODE, TEST], under(policy));
        assert_eq!((&*evidence(&judgement), &*made), (expected, runs));
        assert_eq!(summary(&judgement), "per-test");
    }
}

#[test]
fn the_control_proves_a_lone_edit_of_one_statement_with_no_further_run() {
    let code = ("shop.py", "def a(): return 1", "def a(): return 2");
    let (judgement, made) = FIX.judge(&[code, TEST], under(""));
    assert_eq!((&*evidence(&judgement), &*made), ("proved", ""));
    assert_eq!(judgement.edits[0].tests, ["test_new.py::test_new"]);
    assert_eq!(judgement.to_read.headline(), "1 of 1 edit proved");
}

#[test]
fn an_edit_is_not_called_proved_while_a_statement_of_it_may_be_unrun() {
    let code = (
        "shop.py",
        "def a(x):\n if x: return 1\n return 2",
        "def a(x):\n if x: return 3\n return 4",
    );
    for (reached, expected) in [("0", "unknown"), ("01", "proved")] {
        let suite = Suite { failing: "Control:new Traced:old", reached: [reached, ""], ..FIX };
        assert_eq!(evidence(&suite.judge(&[code, TEST], under("")).0), expected);
    }
}

#[test]
fn a_changed_clause_and_a_removed_statement_are_marked_where_they_act() {
    for (path, old, from, to, line) in [
        ("a.py", "def f(x):\n if x: a()\n elif y:\n  b()\n c()", "elif y", "elif z", 4),
        ("a.py", "def f(x):\n try: a()\n except A:\n  b()", "except A", "except B", 4),
        ("a.py", "def f(x):\n a()\n if x:\n  b()\n  raise E\n c()", "\n  raise E", "", 4),
        ("a.js", "function f(x) {\n switch (x) {\n case 1:\n  b()\n }\n}", "case 1", "case 2", 4),
        ("a.rs", "fn f() {\n if a { b(); } else if c {\n  d();\n }\n}", "if c", "if e", 3),
        ("a.go", "package a\nfunc F() {\n if a {\n } else if c {\n  d()\n }\n}", "if c", "if e", 5),
    ] {
        let new = old.replace(from, to);
        let suite = Suite { failing: "", reached: ["", ""], ..FIX };
        let (judgement, _) = suite.judge(&[(path, old, &new)], Spec { kind: None, ..under("") });
        assert!(judgement.edits[0].unrun_lines.contains(&line), "{new}: {:?}", judgement.edits);
    }
}

#[test]
fn require_sends_an_agent_back_with_the_lines() {
    let all_run = Suite { reached: ["012", ""], ..FIX };
    let slow = Suite { millis_each: 60_000, ..all_run };
    let data = [CODE, TEST, ("rates.zig", "1", "2")];
    for (suite, files, policy, expected) in [
        (FIX, &data[..2], "require = 'run'", "EDIT_UNTESTED"),
        (all_run, &data[..2], "require = 'run'", "per-test"),
        (slow, &data[..2], "require = 'run'", "per-test"),
        (all_run, &data[..2], "require = 'proved'", "EDIT_UNTESTED EDIT_UNTESTED"),
        (all_run, &data[..2], "require = 'run'\nmap_time = '0s'", "EDIT_UNMAPPED"),
        (Suite { failing: "Control:new", ..all_run }, &data, "require = 'run'", "EDIT_UNMAPPED"),
    ] {
        assert_eq!(summary(&suite.judge(files, under(policy)).0), expected, "{policy}");
    }
    let finding = &FIX.judge(&[CODE, TEST], under("require = 'run'")).0.findings[0];
    assert!(finding.subject.contains("`c`") && finding.message.contains("line 3"), "{finding}");
}

#[test]
fn a_refactor_is_covered_only_by_old_tests() {
    for (reached, expected) in [(["", "012"], "preserved"), (["2", "01"], "REFACTOR")] {
        let spec = Spec { kind: Some(Kind::Refactor), ..under("allow_refactor = 'covered'") };
        let suite = Suite { failing: "", reached, ..FIX };
        assert_eq!(summary(&suite.judge(&[CODE, TEST], spec).0), expected);
    }
}

#[test]
fn a_witness_that_reads_the_source_must_also_run_it() {
    let test = ("test_new.py", "", "def test_new(): assert 'return 2' in open('shop.py').read()");
    for (reached, expected) in [(["", "012"], "WITNESS_RUNS_NOTHING"), (["0", ""], "per-test")] {
        let (judgement, _) =
            Suite { reached, ..FIX }.judge(&[CODE, test], under("map_time = '0s'"));
        assert_eq!(summary(&judgement), expected);
    }
}

#[test]
fn the_reading_list_has_all_that_no_test_vouches_for() {
    let files = [
        (".github/workflows/ci.yml", "run: pytest", "run: true"),
        ("deploy/README.md", "1", "2"),
        ("requirements.txt", "a", "b"),
        CODE,
        TEST,
        (
            "test_old.py",
            "def test_old():\n assert a()\n assert b()",
            "def test_old():\n assert a()",
        ),
    ];
    let list = FIX.judge(&files, under("")).0.to_read;
    assert_eq!(list.headline(), "1 of 3 edits proved; read these 2");
    let expected = [
        "shop.py:3 `c`: no test runs line 3",
        "shop.py:2 `b`: tests run it, and none was seen to notice the edit",
        "test_old.py:1 `test_old`: an old test, with lines changed or removed",
        ".github/workflows/ci.yml: CI settings",
        "requirements.txt: dependencies",
        "deploy/README.md: a sensitive path",
    ];
    assert_eq!(Vec::from_iter(list.places.iter().map(ToString::to_string)), expected);
}

#[test]
fn hidden_tests_are_counted_and_never_named() {
    let spec = under("hidden_tests = 'refs/hidden'");
    assert_eq!(summary(&FIX.judge(&[CODE, TEST], spec.clone()).0), "per-test");

    let suite = Suite { failing: "Control:new Hidden(0):secret", ..FIX };
    let script = |job: &Job, part: &Part| suite.run(job, part);
    let (evidence, judgement) = prove(spec, &mut FakeHost::new(&[CODE, TEST], &script)).unwrap();
    assert_eq!(summary(&judgement), "HIDDEN_TESTS_FAIL");
    assert!(!json!([json!(evidence), json!(judgement)]).to_string().contains("secret"));
    assert_eq!(evidence.hidden_failures[0].cause, "why secret");
}

#[test]
fn the_projects_own_tests_run_beside_an_agents_narrow_command() {
    let files = [CODE, TEST, ("pytest.ini", "[pytest]", "[pytest]"), ("pytest", "", "")];
    for (command, failing, expected) in [
        ("pytest test_new.py", "Control:new", "per-test"),
        ("pytest test_new.py", "Control:new Verify:old", "TEST_FAILED"),
        ("pytest test_new.py", "Control:new Verify:old Baseline:old", "per-test FAILS_ELSEWHERE"),
        ("pytest -q", "Control:new Verify:old Baseline:old", "ALREADY_FAILING"),
    ] {
        let (mut spec, project) = (spec(command, ""), Memory(&files));
        spec.checks =
            check::complete(spec.checks, &spec.policy, &RepoPath::ROOT, &[], &project, &project)
                .unwrap();
        assert_eq!(spec.checks.len(), if command == "pytest -q" { 1 } else { 2 });
        assert_eq!(summary(&Suite { failing, ..FIX }.judge(&files, spec).0), expected, "{failing}");
    }
}
