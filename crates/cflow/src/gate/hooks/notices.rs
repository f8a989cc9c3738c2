//! What the stop hook says: to the person when a turn ends, and to an agent that is sent back.

use cflow_core::{Code, Error, Few, Finding, Severity};
use cflow_gate::change::Change;
use cflow_gate::hook::Decision;
use cflow_gate::proof::Proof;

use crate::gate::inspection::Ruling;

pub(super) const UNPROVED: &str = "The agent stopped, and its work is not proved.";
pub(super) const STILL_RED: &str = "Tests fail, as they did before this turn.";
const HELD: &str = "HOLD: the work waits for you. `cflow-cli approve` shows it, and releases it.";
const MAX_PLACES: usize = 3;
/// The notes that tell the person of something that the agent did without asking.
const NOTES_TOLD: [Code; 3] = [Code::ScopeWidened, Code::BaseUpdated, Code::KindChanged];

/// One line: what was proved, and what is left to read.
pub(super) fn passed(ruling: &Ruling) -> String {
    let mut line = match ruling.proof {
        Some(proof) => format!("PASS ({proof}): {}", ruling.to_read.headline()),
        None => "PASS".into(),
    };
    let places = &ruling.to_read.places;
    for (index, place) in places.iter().take(MAX_PLACES).enumerate() {
        line += &format!("{} {place}", if index == 0 { ":" } else { ";" });
    }
    if places.len() > MAX_PLACES {
        line += &format!("; and {} more", places.len() - MAX_PLACES);
    }
    line += ".";
    if ruling.proof == Some(Proof::FailingTest) {
        let red = ruling.findings.iter().filter(|it| it.code == Code::NewTestFails);
        let tests = Few::of(red.map(|it| &it.subject));
        line += &format!(" The new test {tests} fails, and nothing else does.");
    } else if ruling.runs.iter().any(|run| run.stage == "verify" && run.failed > 0) {
        line += " Some tests still fail, as they did before.";
    }
    for note in ruling.findings.iter().filter(|it| NOTES_TOLD.contains(&it.code)) {
        line += &format!(" {}", note.message);
    }
    line
}

/// Says that the `changes` of earlier turns are still there.
pub(super) fn still_unproved(changes: &[Change]) -> String {
    let paths = Few::of(changes.iter().map(|change| &change.path));
    format!(
        "The work on {paths} is still not proved. `cflow-cli undo` takes it back. To keep it \
         as it is, commit it or run `cflow-cli cancel`."
    )
}

/// For an agent that was asked for a fix, and has changed nothing that the program does.
pub(super) fn no_fix() -> Finding {
    let message = "The user asked for a fix, and no edit changes behaviour.";
    let next =
        "If behaviour was to change, that is still to do. If not, say what you changed, and stop.";
    Finding::new(Code::NoWitness, "turn", message, next)
}

/// For the person, when the agent may stop in spite of `refusal`.
pub(super) fn refused(refusal: &Error) -> String {
    Decision::explain(if is_hold(refusal) { HELD } else { UNPROVED }, refusal.findings())
}

/// For the agent, which is sent back for the `round`th time of `rounds`.
pub(super) fn sent_back(refusal: &Error, round: usize, rounds: usize, advice: &str) -> String {
    let mut headline = if is_hold(refusal) {
        format!(
            "The work is not done: the gate holds it ({round} of {rounds}). Remove the cause if \
             you can. If it is what the user asked for, say so and stop, and they will be asked."
        )
    } else {
        format!(
            "The work is not done: the gate refuses it ({round} of {rounds}). Fix these findings."
        )
    };
    if refusal.findings().iter().any(|it: &Finding| it.code == Code::Unwitnessed) {
        headline += " To declare a refactor, call `flow_start` with `kind: \"refactor\"`: your \
                     edits so far belong to that task.";
    }
    headline += &format!(" {advice} If you need an answer from the user, ask and stop.");
    Decision::explain(&headline, refusal.findings())
}

pub(super) fn is_hold(refusal: &Error) -> bool {
    refusal.worst().severity == Severity::Hold
}
