//! The proof against scripted reports.

use cflow_gate::check::Part;
use cflow_gate::proof::{Job, Judgement, Outcome, Request, Stage};
use cflow_gate::report::{End, Report, Status, TestId};
use proptest::prelude::*;

use crate::host::{FakeHost, run_of, spec};

/// Code and a fixture change, so that any test may be affected.
const CHANGE: &[(&str, &str, &str)] =
    &[("shop.py", "", "def tax(): return 1"), ("tests/want.json", "1", "2")];

/// Plays a proof. `script` gives each run as one letter for each of the tests `a` and `b`: passed,
/// failed, skipped, unloadable, cut short, or `-` for absent. `T` is a time-out.
fn play(script: impl Fn(&Request) -> String) -> Judgement {
    use Status::{Failed, Passed, Skipped, Unfinished, Unloadable};
    let run = |job: &Job, part: &Part| {
        let (letters, mut report) = (script(job.request), Report::default());
        report.runners.insert("pytest".into());
        for (name, letter) in ["a", "b"].into_iter().zip(letters.chars()) {
            let Some(at) = "PFSUC".find(letter) else { continue };
            let (id, status) =
                (TestId::new("t.py", name), [Passed, Failed, Skipped, Unloadable, Unfinished][at]);
            // A runner meets a file that does not load before it can leave any test out.
            if status == Unloadable || !job.narrowing.tests.contains(&id) {
                report.note(id, status, "");
            }
        }
        let exit = End::Exited(report.has_failure().into());
        run_of(part, if letters.contains('T') { End::TimedOut } else { exit }, report)
    };
    FakeHost::new(CHANGE, &run).prove(spec("pytest", ""))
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

#[test]
fn a_test_that_gutted_code_kept_from_running_is_no_witness_beside_the_one_that_crashed() {
    let judgement = play(scripted("PP UU -- -- PP -F"));
    assert_eq!(Vec::from_iter(judgement.witnesses.iter().map(TestId::name)), ["b"]);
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
