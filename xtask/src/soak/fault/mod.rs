//! What can befall a command.

mod clock;
mod disk;
mod kill;
mod pace;

use anyhow::Result;

pub(super) use self::clock::SteppingClock;
pub(super) use self::disk::{FullDisk, ReadOnly};
pub(super) use self::kill::Kill;
use super::dice::Dice;
use super::world::{Call, Reply, World};

/// How a fault met a command.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hit {
    /// The command had already ended. This does not count as a fault.
    Missed,
    /// It was starting or ending, or had no need of what it was denied.
    Grazed,
    /// It had a store open, or was stopped by the fault.
    MidWork,
}

pub(super) trait Fault {
    /// Prepares a world that has no project yet.
    fn set_up(&mut self, _: &mut World) -> Result<()> {
        Ok(())
    }

    /// Whether other commands can be expected to work beside those that it strikes.
    fn allows_company(&self) -> bool {
        false
    }

    /// Runs one command under the fault, which is over when this returns.
    fn run(&mut self, world: &World, call: &Call, dice: &mut Dice) -> Result<(Reply, Hit)>;

    /// Fails unless the fault accounts for `reply`, whose command did not do its work.
    fn excuse(&self, reply: &Reply) -> Result<()>;

    fn tear_down(&mut self, _: &World) -> Result<()> {
        Ok(())
    }
}
