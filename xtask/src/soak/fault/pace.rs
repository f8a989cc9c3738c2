//! Finds a random moment in a command's life, however fast the machine is just now.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;

use super::Hit;
use crate::soak::dice::Dice;
use crate::soak::world::{Call, Reply, Running, World};

const FIRST_GUESS: Duration = Duration::from_millis(400);

/// How long each command is thought to take.
#[derive(Default)]
pub(super) struct Pace(HashMap<String, Duration>);

impl Pace {
    /// Runs `call`, and does `act` at a random moment, unless it has ended by then.
    pub(super) fn interrupt(
        &mut self,
        world: &World,
        call: &Call,
        dice: &mut Dice,
        act: impl FnOnce(&mut Running) -> Result<()>,
    ) -> Result<(Reply, Hit)> {
        let span = self.0.entry(call.name()).or_insert(FIRST_GUESS);
        let mut running = world.start(call)?;
        if !running.outlasts(span.mul_f64(dice.below(10_000) as f64 / 10_000.0))? {
            let reply = running.finish()?;
            *span = reply.took;
            return Ok((reply, Hit::Missed));
        }
        // Only a miss shows where a command ends, so the span grows until there is one.
        *span = span.mul_f64(1.2);
        let hit = if running.has_store_open() { Hit::MidWork } else { Hit::Grazed };
        act(&mut running)?;
        Ok((running.finish()?, hit))
    }
}
