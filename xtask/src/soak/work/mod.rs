//! The kinds of work that faults strike, each with what must hold whenever it stops.

mod flows;
mod proofs;
mod publishes;
mod undos;

use anyhow::Result;

pub(super) use self::flows::{EFFECTS, check_effects, effect};
pub(super) use self::publishes::check_versions;
use super::dice::Dice;
use super::world::{Call, Reply, World};

pub(super) type NewWork = fn() -> Box<dyn Work>;

pub(super) const ALL: [(&str, NewWork); 4] = [
    ("flows", || Box::<flows::Flows>::default()),
    ("proofs", || Box::<proofs::Proofs>::default()),
    ("undos", || Box::<undos::Undos>::default()),
    ("publishes", || Box::<publishes::Publishes>::default()),
];

/// What became of one command.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    /// It gave the right answer.
    Done,
    /// It gave none, and had already started a step or a test, or written a file or a version.
    HalfDone,
    /// It gave none, and left no such trace.
    NoTrace,
    /// It ended a run with the failure that an earlier command had met and recorded.
    FailedEarlier,
}

impl Outcome {
    fn of(is_done: bool, left_trace: bool) -> Self {
        match (is_done, left_trace) {
            (true, _) => Self::Done,
            (false, true) => Self::HalfDone,
            (false, false) => Self::NoTrace,
        }
    }
}

pub(super) trait Work {
    /// Sets up a new piece of work, without a fault.
    fn begin(&mut self, world: &World, dice: &mut Dice) -> Result<()>;

    /// What a user would type now. `None` once the work has ended.
    fn next(&mut self, world: &World, dice: &mut Dice) -> Result<Option<Call>>;

    /// Fails if a promise was broken, however the command ended.
    fn check(&mut self, world: &World, reply: &Reply) -> Result<Outcome>;
}

/// Takes the project back to its commit.
fn reset(world: &World) -> Result<()> {
    world.sh("git reset -q --hard; git clean -qfd -e .cflow")
}
