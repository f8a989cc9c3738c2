//! Proofs of honest and of fake fixes, by `check` and in a task.

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::{Outcome, Work, reset};
use crate::soak::dice::Dice;
use crate::soak::files::Files;
use crate::soak::world::{Call, Reply, VERIFY, World};

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    Start,
    Finish,
    Check,
    #[default]
    Ended,
}

#[derive(Default)]
pub(super) struct Proofs {
    stage: Stage,
    /// The new content of `src/value`, and the task's name. No earlier result can be reused for it.
    value: String,
    /// Whether the new test fails without the change.
    is_honest: bool,
    files: Option<Files>,
    test_runs: usize,
}

impl Work for Proofs {
    fn begin(&mut self, world: &World, dice: &mut Dice) -> Result<()> {
        reset(world)?;
        (self.value, self.is_honest) = (dice.number().to_string(), !dice.one_in(3));
        world.use_session(&self.value);
        self.stage = dice.pick(&[Stage::Start, Stage::Check]);
        self.files = Some(Files::read(&world.repo)?);
        if self.stage == Stage::Check { self.edit(world) } else { Ok(()) }
    }

    fn next(&mut self, _: &World, _: &mut Dice) -> Result<Option<Call>> {
        Ok(match self.stage {
            Stage::Start => Some(Call::start_task(&self.value, &["src", "tests"])),
            Stage::Finish => Some(self.in_task("flow_finish")),
            Stage::Check => Some(Call::of(&["check", "--kind", "change", "--verify", VERIFY])),
            Stage::Ended => None,
        })
    }

    fn check(&mut self, world: &World, reply: &Reply) -> Result<Outcome> {
        let before = self.files.as_ref().context("the work has not begun")?;
        Files::read(&world.repo)?.check_against(before, |_| false)?;
        let test_runs = world.traces("test-runs").len();
        let has_tested = std::mem::replace(&mut self.test_runs, test_runs) < test_runs;
        let is_done = match self.stage {
            Stage::Start => self.check_start(world, reply)?,
            _ => self.check_ruling(world, reply)?,
        };
        Ok(Outcome::of(is_done, has_tested))
    }
}

impl Proofs {
    fn edit(&mut self, world: &World) -> Result<()> {
        let value = &self.value;
        let test = if self.is_honest { "grep -qx" } else { "true" };
        world.sh(&format!(
            "echo {value} > src/value; echo '{test} {value} src/value' > tests/new.sh"
        ))?;
        self.files = Some(Files::read(&world.repo)?);
        Ok(())
    }

    fn in_task(&self, tool: &str) -> Call {
        Call::tool(tool, &json!({ "sessionId": self.value }))
    }

    fn check_start(&mut self, world: &World, reply: &Reply) -> Result<bool> {
        if reply.is_ok() {
            let status = world.ask(&self.in_task("flow_status"))?;
            let is_kept = status["dispatch_count"] == reply.json["dispatch_count"];
            ensure!(is_kept, "an acknowledged dispatch is lost: {status}");
            self.stage = Stage::Finish;
            self.edit(world)?;
        }
        Ok(reply.is_ok())
    }

    fn check_ruling(&mut self, world: &World, reply: &Reply) -> Result<bool> {
        let is_recorded = if self.stage == Stage::Finish {
            world.ask(&self.in_task("flow_status"))?["completed_ok"] == true
        } else {
            reply.is_ok()
                && world.records()?.iter().any(|record| {
                    record["kind"] == "check" && record["snapshot"] == reply.json["snapshot"]
                })
        };
        ensure!(self.is_honest || !(reply.is_ok() || is_recorded), "a fake fix passed: {reply}");
        ensure!(is_recorded || !reply.is_ok(), "an acknowledged pass is lost: {reply}");
        let is_right =
            if self.is_honest { reply.is_ok() } else { reply.json["code"] == "NO_WITNESS" };
        if is_right {
            self.stage = Stage::Ended;
        }
        Ok(is_right)
    }
}
