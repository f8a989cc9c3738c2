//! `kill -9` at a random moment.

use anyhow::{Result, ensure};

use super::pace::Pace;
use super::{Fault, Hit};
use crate::soak::dice::Dice;
use crate::soak::world::{Call, Reply, Running, World};

#[derive(Default)]
pub(in crate::soak) struct Kill(Pace);

impl Fault for Kill {
    fn allows_company(&self) -> bool {
        true
    }

    fn run(&mut self, world: &World, call: &Call, dice: &mut Dice) -> Result<(Reply, Hit)> {
        let (reply, hit) = self.0.interrupt(world, call, dice, Running::kill)?;
        // A command can still end by itself between the last look and the signal.
        let hit = if was_killed(&reply) { hit } else { Hit::Missed };
        Ok((reply, hit))
    }

    fn excuse(&self, reply: &Reply) -> Result<()> {
        ensure!(was_killed(reply) && reply.json.is_null(), "the answer is wrong: {reply}");
        Ok(())
    }
}

/// Any other signal, such as that of an abort, is the command's own failure.
fn was_killed(reply: &Reply) -> bool {
    reply.status.to_string().contains("SIGKILL")
}
