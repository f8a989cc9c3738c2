//! The proof against scripted reports.

use cflow_core::{Digest, RepoPath};
use cflow_gate::card::Kind;
use cflow_gate::command::{Author, VerifyCommand};
use cflow_gate::policy::Policy;
use cflow_gate::proof::{Case, Judgement, Observation, Outcome, Request, Runs, Stage, judge};
use cflow_gate::report::{End, Report, Run, Status, TestId};
use proptest::prelude::*;

use crate::files::Memory;

/// Code and a fixture change, so that any test may be affected.
const CHANGE: Memory =
    Memory(&[("shop.py", "", "def tax(): return 1"), ("tests/want.json", "1", "2")]);

/// Plays a proof. `script` gives each run as one letter for each of the tests `a` and `b`: passed,
/// failed, skipped, unloadable, cut short, or `-` for absent. `T` is a time-out.
fn play(script: impl Fn(&Request) -> String) -> Judgement {
    let observe = |request: &Request| {
        let (letters, mut report) = (script(request), Report::default());
        report.runners.insert("pytest".into());
        for (name, letter) in ["a", "b"].into_iter().zip(letters.chars()) {
            let statuses = [
                Status::Passed,
                Status::Failed,
                Status::Skipped,
                Status::Unloadable,
                Status::Unfinished,
            ];
            let (id, status) =
                (TestId::new("t.py", name), "PFSUC".find(letter).map(|at| statuses[at]));
            // A runner meets a file that does not load before it can leave any test out.
            status
                .filter(|it| *it == Status::Unloadable || !request.skip.contains(&id))
                .into_iter()
                .for_each(|it| report.note(id.clone(), it, ""));
        }
        let end = if letters.contains('T') {
            End::TimedOut
        } else {
            End::Exited(report.has_failure().into())
        };
        Observation::new(vec![Run {
            command: "pytest".into(),
            end,
            millis: 0,
            report,
            stdout: String::new(),
            stderr: String::new(),
        }])
    };
    let commands = [VerifyCommand::new("pytest", &RepoPath::ROOT, Author::Agent)];
    let case = Case {
        kind: Kind::Change,
        split: &CHANGE.split(observe(&Request::whole(Stage::Verify)).report()),
        policy: &Policy::default(),
        readings: &[commands[0].read(&CHANGE).unwrap()],
        commands: &commands,
        refactor_declared: false,
        control_waived: false,
        identity: Digest::of(b""),
    };
    let mut runs = Runs::default();
    for _ in 0..30 {
        match judge(case, &runs) {
            Ok(judgement) => return judgement,
            Err(request) => runs.insert(request.clone(), observe(&request)),
        }
    }
    panic!("the proof asks for runs without end");
}

/// Runs in the order verify, control, original, baseline, sanity, gutted; `x/y` reruns as `y`.
fn scripted(runs: &str) -> impl Fn(&Request) -> String {
    move |request| {
        let stages =
            [Stage::Verify, Stage::Control, Stage::Original, Stage::Baseline, Stage::Sanity];
        let run =
            runs.split(' ').nth(stages.iter().position(|it| *it == request.stage).unwrap_or(5));
        let run = run.unwrap_or_else(|| panic!("`{runs}` should not need a {} run", request.stage));
        if request.is_rerun { run.rsplit('/').next() } else { run.split('/').next() }
            .unwrap()
            .to_owned()
    }
}

#[test]
fn each_rule_of_the_proof() {
    for (runs, expected) in [
        ("PP FP PP FP PP", "pass per-test"),
        ("PP SP PP PP PP", "pass per-test"),
        ("PP CC PP PP PP", "pass per-test"),
        ("PP UP -P -P PP FP", "pass new-code"),
        ("PP UU PP UU PP", "pass per-test"),
        ("P- F- PP FP P-", "pass per-test TEST_REMOVED"),
        ("PP PP PP PP", "fail NO_WITNESS"),
        ("PP UP -P -P PP PP", "fail NO_WITNESS"),
        ("PF FP PF FP", "fail TEST_FAILED"),
        ("PF/PP FP PP FP", "inconclusive FLAKY"),
        ("PP FP/PP PP PP PP", "inconclusive FLAKY"),
        ("PP FP PP PP FP", "inconclusive SANITY_FAILED"),
        ("PC", "inconclusive REPORT_CUT_SHORT"),
        ("PT", "inconclusive TIMED_OUT"),
        ("PP TT PP PP", "inconclusive TIMED_OUT"),
        ("SS SS SS SS", "inconclusive NO_TEST_RAN"),
        ("PF FF PF FF PF", "hold ALREADY_FAILING"),
        ("PP FP PF FF PP", "hold OLD_TEST_FAILS"),
        ("PS FS PS FP PS", "hold TEST_VANISHED"),
        ("P- F- P- FP P-", "hold TEST_VANISHED"),
        ("PP UP -P -P PP UU", "hold NEW_CODE_UNPROVED"),
    ] {
        let judgement = play(scripted(runs));
        let outcome = Outcome::of(&judgement.findings);
        let proof =
            judgement.proof.filter(|_| outcome == Outcome::Pass).map(|proof| proof.to_string());
        let codes = judgement.findings.iter().map(|finding| finding.code.to_string());
        let words: Vec<_> = [outcome.to_string()].into_iter().chain(proof).chain(codes).collect();
        assert_eq!(words.join(" "), expected, "{runs}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, ..crate::seeded() })]

    #[test]
    fn a_pass_always_has_green_tests_and_a_witness(runs in "[PPPPPFSC-]{2}( [PPPPPFFSUCT-]{2}/[PFF]{2}){5}") {
        let script = scripted(&runs);
        let judgement = play(&script);
        if Outcome::of(&judgement.findings) == Outcome::Pass {
            let run = |stage| script(&Request::whole(stage));
            prop_assert!(judgement.proof.is_some() && !judgement.witnesses.is_empty());
            prop_assert!(!run(Stage::Verify).contains(['F', 'C']));
            for at in judgement.witnesses.iter().map(|test| usize::from(test.name() == "b")) {
                let passes = |stage| run(stage).as_bytes()[at] == b'P';
                prop_assert!(passes(Stage::Verify) && passes(Stage::Sanity) && !passes(Stage::Control));
            }
        }
    }
}
