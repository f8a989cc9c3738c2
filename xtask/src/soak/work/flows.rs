//! Runs of flows, with the resumes and the decisions that bring each to its end.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::{Outcome, Work, reset};
use crate::soak::dice::Dice;
use crate::soak::files::{Files, is_draft};
use crate::soak::world::{Call, Reply, VERIFY, World, items, text};

/// The file in which each effect leaves a line: its run, and its step.
pub(in crate::soak) const EFFECTS: &str = "effects";
/// What the step `edit` may change.
const EDITED: [&str; 2] = ["src/value", "tests/new.sh"];

/// A command that leaves a line in [`EFFECTS`], and then takes a moment to end.
pub(in crate::soak) fn effect() -> String {
    format!(r#"echo "$CFLOW_RUN_ID $CFLOW_STEP_ID" >> "$OUTSIDE/{EFFECTS}"; sleep 0.02"#)
}

#[derive(Default)]
pub(super) struct Flows {
    file: String,
    is_isolated: bool,
    /// What the step `edit` writes to `src/value`, if the flow has that step.
    value: Option<u64>,
    before: Option<Files>,
    /// The runs of earlier trials.
    earlier: usize,
    /// The run as it was last shown, with its events. Null until it exists.
    run: Value,
    /// How often each step was told to run again.
    retries: BTreeMap<String, usize>,
}

impl Work for Flows {
    fn begin(&mut self, world: &World, dice: &mut Dice) -> Result<()> {
        reset(world)?;
        let value = dice.one_in(2).then(|| dice.number());
        let steps = value.map_or_else(branching_steps, |value| editing_steps(value, dice));
        *self = Self {
            file: world.write_flow("work", &json!({ "steps": steps }))?,
            is_isolated: value.is_some() && dice.one_in(3),
            value,
            before: Some(Files::read(&world.repo)?),
            earlier: self.earlier + usize::from(!self.run.is_null()),
            ..Self::default()
        };
        Ok(())
    }

    fn next(&mut self, world: &World, dice: &mut Dice) -> Result<Option<Call>> {
        let id = text(&self.run["runId"]);
        Ok(Some(match text(&self.run["status"]) {
            "" if self.is_isolated => Call::of(&["flow", "run", &self.file, "--isolate"]),
            "" => Call::of(&["flow", "run", &self.file]),
            "running" => Call::of(&["runs", "resume", id]),
            "waiting" => Call::of(&["runs", "approve", id]),
            "needs-reconciliation" => {
                let steps = items(&self.run["steps"]).iter().rev();
                let mut waiting = steps.filter(|step| step["status"] == "needs-reconciliation");
                let step = text(&waiting.next().context("no step needs a decision")?["id"]);
                let has_run = world.traces(EFFECTS).contains(&format!("{id} {step}"));
                if has_run && step != "edit" && dice.one_in(2) {
                    Call::of(&["runs", "resolve", id, "--step", step, "--accept", "\"\""])
                } else {
                    *self.retries.entry(step.into()).or_default() += 1;
                    Call::of(&["runs", "resolve", id, "--step", step, "--retry"])
                }
            }
            _ => return self.check_end(world).map(|()| None),
        }))
    }

    fn check(&mut self, world: &World, reply: &Reply) -> Result<Outcome> {
        let run = self.show(world)?;
        check_acknowledged(reply, &run)?;
        let (old, new) = (items(&self.run["events"]), items(&run["events"]));
        ensure!(new.starts_with(old), "an acknowledged event is lost: {reply}");
        check_effects(&run, &world.traces(EFFECTS), &self.retries)?;
        self.check_files(world, true)?;
        let has_paused = ["completed", "waiting", "needs-reconciliation"];
        let is_done = has_paused.contains(&text(&reply.json["status"]));
        let outcome = if reports_failure_in(old, reply) {
            Outcome::FailedEarlier
        } else {
            Outcome::of(is_done, new.len() > old.len())
        };
        self.run = run;
        Ok(outcome)
    }
}

impl Flows {
    /// Showing a run checks its plan and its whole ledger.
    fn show(&self, world: &World) -> Result<Value> {
        let mut id = self.run["runId"].clone();
        if id.is_null() {
            let listed = world.ask(&Call::of(&["runs", "list"]))?;
            match items(&listed["runs"]).len().checked_sub(self.earlier) {
                Some(0) => return Ok(Value::Null),
                Some(1) => id = listed["runs"][0]["runId"].clone(),
                _ => bail!("an acknowledged run is lost, or one was made twice: {listed}"),
            }
        }
        let shown = world.run(&Call::of(&["runs", "show", text(&id), "--events"]))?;
        ensure!(shown.is_ok(), "the ledger broke: {shown}");
        Ok(shown.json)
    }

    fn check_files(&self, world: &World, may_have_drafts: bool) -> Result<()> {
        let edits_here = self.value.is_some() && !self.is_isolated;
        let before = self.before.as_ref().context("the work has not begun")?;
        Files::read(&world.repo)?.check_against(before, |path| {
            edits_here && (EDITED.iter().any(|it| path == *it) || may_have_drafts && is_draft(path))
        })
    }

    /// A run that completed has left its edit where it belongs, and nothing else.
    fn check_end(&self, world: &World) -> Result<()> {
        self.check_files(world, false)?;
        let Some(value) = self.value.filter(|_| self.run["status"] == "completed") else {
            return Ok(());
        };
        if self.is_isolated {
            let branch = text(&self.run["branch"]);
            let script = format!(r#"test "$(git show '{branch}:src/value')" = {value}"#);
            return world.sh(&script).context("the run's branch lacks its edit");
        }
        let found = fs::read_to_string(world.repo.join("src/value"))?;
        ensure!(found == format!("{value}\n"), "the run's edit is lost");
        Ok(())
    }
}

/// A list, a retry after a wait, a join and an approval.
fn branching_steps() -> Value {
    let shy = format!(r#"[ "$CFLOW_ATTEMPT" != 1 ] || exit 75; {}"#, effect());
    json!([
        { "id": "first", "run": effect() },
        { "id": "list", "value": [1, 2, 3] },
        { "id": "each", "each": "list", "run": effect() },
        { "id": "shy", "needs": ["first"], "run": shy, "retry": { "attempts": 9, "backoff": "150ms" } },
        { "id": "big", "needs": ["each", "shy"], "run": "seq 900", "effects": [] },
        { "id": "ask", "approval": "Go on?" },
        { "id": "last", "run": effect() },
    ])
}

/// An edit that is gated, isolated or both.
fn editing_steps(value: u64, dice: &mut Dice) -> Value {
    let edit =
        format!("echo {value} > src/value && echo 'grep -qx {value} src/value' > tests/new.sh");
    let mut step = json!({ "id": "edit", "run": format!("{}; {edit}", effect()) });
    let (is_gated, is_isolated) = dice.pick(&[(true, false), (false, true), (true, true)]);
    step["isolate"] = is_isolated.into();
    if is_gated {
        step["gate"] = json!({ "scope": ["src", "tests"], "verify": VERIFY });
    }
    json!([{ "id": "first", "run": effect() }, step, { "id": "last", "run": effect() }])
}

/// Whether `reply` fails its run for a reason that is among these `events`. One fault can fail a
/// step and then stop the command, which leaves the run's end to the next.
fn reports_failure_in(events: &[Value], reply: &Reply) -> bool {
    let reason = reply.json["message"].to_string();
    reply.json["status"] == "failed" && events.iter().any(|it| it.to_string().contains(&reason))
}

/// Fails unless `run` has all that the command printed of it: its id, each step's end, its status.
fn check_acknowledged(reply: &Reply, run: &Value) -> Result<()> {
    let has_completed = |id| {
        items(&run["steps"]).iter().any(|step| step["id"] == id && step["status"] == "completed")
    };
    for line in reply.progress.split_inclusive('\n').filter(|line| line.ends_with('\n')) {
        let is_kept = match Vec::from_iter(line.split_whitespace())[..] {
            [id] if id.starts_with("run-") => run["runId"] == id,
            ["✓", step, ..] => has_completed(step),
            _ => true,
        };
        ensure!(is_kept, "an acknowledged event is lost: {line}");
    }
    let status = &reply.json["status"];
    ensure!(status.is_null() || *status == run["status"], "an acknowledged end is lost: {reply}");
    Ok(())
}

/// Compares the effects that `run` really had with its ledger, and with the `retries` asked for.
pub(in crate::soak) fn check_effects(
    run: &Value,
    effects: &[String],
    retries: &BTreeMap<String, usize>,
) -> Result<()> {
    for step in items(&run["steps"]) {
        let id = text(&step["id"]);
        let line = format!("{} {id}", text(&run["runId"]));
        let happened = effects.iter().filter(|it| **it == line).count();
        let recorded = |kind: &str| {
            let is_own = |it: &&Value| it["node"] == step["node"] && it["item"] == step["item"];
            items(&run["events"]).iter().filter(is_own).filter(|it| it["type"] == kind).count()
        };
        // A decision counts only if it was both given and recorded.
        let decided = recorded("node.resolved").min(retries.get(id).copied().unwrap_or(0));
        ensure!(happened <= 1 + decided, "an effect was repeated without a decision: {line}");
        ensure!(happened <= recorded("node.started"), "an effect has no recorded start: {line}");
        let has_effect = ["first", "shy", "edit", "last"].contains(&id) || !step["item"].is_null();
        let is_skipped = has_effect && step["status"] == "completed" && happened == 0;
        ensure!(!is_skipped, "a step completed without its effect: {line}");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::soak::planted::cli;

    #[test]
    fn only_a_failure_that_was_recorded_before_is_put_down_to_an_earlier_command() {
        let world = World::empty(&cli()).unwrap();
        world.populate().unwrap();
        let gate = json!({ "scope": ["src"], "verify": VERIFY });
        let flow = json!({ "steps": [{ "id": "edit", "run": "exit 3", "gate": gate }] });
        let file = world.write_flow("work", &flow).unwrap();
        let reply = world.run(&Call::of(&["flow", "run", &file])).unwrap();
        let run = Flows::default().show(&world).unwrap();
        let events = items(&run["events"]);
        // A gated step notes its failure in a checkpoint, and then sets its edits aside.
        let noted = events.iter().rposition(|it| it["type"] == "node.checkpoint").unwrap();
        assert!(reports_failure_in(&events[..=noted], &reply));
        assert!(!reports_failure_in(&events[..noted], &reply));
    }
}
