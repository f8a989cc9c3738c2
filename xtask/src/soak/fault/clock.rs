//! A clock that steps back by hours or days while a command runs, and stays there.

use std::fs;

use anyhow::{Context, Result, bail, ensure};

use super::pace::Pace;
use super::{Fault, Hit};
use crate::shell::{command, read};
use crate::soak::dice::Dice;
use crate::soak::world::{Call, Reply, World, items, text};

#[derive(Default)]
pub(in crate::soak) struct SteppingClock {
    pace: Pace,
    hours_behind: u64,
}

impl Fault for SteppingClock {
    fn set_up(&mut self, world: &mut World) -> Result<()> {
        let library = read(command("faketime").args(["-m", "-f", "+0", "printenv", "LD_PRELOAD"]))
            .context("the soak needs faketime")?;
        world.environment = vec![
            ("LD_PRELOAD", library.trim().into()),
            ("FAKETIME_TIMESTAMP_FILE", world.outside.join("clock").display().to_string()),
            ("FAKETIME_NO_CACHE", "1".into()),
            // As with a real step, time-outs and the times that files already have stay true.
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1".into()),
            ("NO_FAKE_STAT", "1".into()),
        ];
        self.hours_behind = 0;
        set_clock(world, 0)
    }

    fn run(&mut self, world: &World, call: &Call, dice: &mut Dice) -> Result<(Reply, Hit)> {
        self.hours_behind += 1 + dice.below(48);
        self.pace.interrupt(world, call, dice, |_| set_clock(world, self.hours_behind))
    }

    fn excuse(&self, reply: &Reply) -> Result<()> {
        bail!("a step of the clock stopped the work: {reply}")
    }

    /// Sees that the binary does read this clock, which a static one would not.
    fn tear_down(&mut self, world: &World) -> Result<()> {
        set_clock(world, self.hours_behind + 48)?;
        world.ask(&Call::tool("flow_add_user_msg", &serde_json::json!({ "text": "Now" })))?;
        let shown = world.ask(&Call::of(&["audit", "show"]))?;
        let today = read(command("date").args(["--utc", "+%F"]))?;
        let is_past = |record: &serde_json::Value| text(&record["ts"]) < today.trim();
        ensure!(items(&shown["events"]).iter().any(is_past), "the clock did not step: {shown}");
        Ok(())
    }
}

fn set_clock(world: &World, hours_behind: u64) -> Result<()> {
    let draft = world.outside.join("clock.new");
    fs::write(&draft, format!("-{hours_behind}h\n"))?;
    Ok(fs::rename(draft, world.outside.join("clock"))?)
}
