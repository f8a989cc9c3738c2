//! One piece of work, struck by a fault a few times and then carried to its end.

use std::fmt;
use std::ops::AddAssign;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::company;
use super::dice::Dice;
use super::fault::{Fault, Hit};
use super::work::{NewWork, Outcome, Work};
use super::world::{Call, World, text};

/// A new world now and then lets faults meet the making of stores too.
const TRIALS_PER_WORLD: usize = 12;
/// Few enough to leave a task some of its five dispatches.
const MAX_FAULTS_PER_TRIAL: usize = 3;
const MAX_COMMANDS_PER_TRIAL: usize = 40;

/// What the faults met.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    hits: usize,
    /// See [`Hit::MidWork`].
    pub(super) mid_work: usize,
    /// See [`Outcome::HalfDone`].
    half_done: usize,
    misses: usize,
    /// See [`company`].
    beside: usize,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.hits += other.hits;
        self.mid_work += other.mid_work;
        self.half_done += other.half_done;
        self.misses += other.misses;
        self.beside += other.beside;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { hits, mid_work, half_done, misses, beside } = self;
        write!(f, "{hits:4} faults, {mid_work:4} mid-work, {half_done:4} left it half done")?;
        write!(f, "; {misses} more came too late")?;
        if *beside > 0 {
            write!(f, "; {beside} prunes, collections and tasks beside them")?;
        }
        Ok(())
    }
}

/// Makes trials until `fault` has hit `count` times.
pub(super) fn strike(
    cli: &Path,
    new_work: NewWork,
    fault: &mut dyn Fault,
    dice: &mut Dice,
    count: usize,
) -> Result<Tally> {
    let mut tally = Tally::default();
    while tally.hits < count {
        ensure!(tally.misses < 20 + 4 * count, "the fault keeps missing: {tally}");
        let mut world = World::empty(cli)?;
        fault.set_up(&mut world)?;
        world.populate()?;
        let mut trials =
            Trials { world: &world, work: new_work(), chain: Chain::default(), tally: &mut tally };
        let company_dice = fault.allows_company().then(|| dice.split());
        let mut work = || (0..TRIALS_PER_WORLD).try_for_each(|_| trials.make(fault, dice, count));
        let result = match company_dice {
            Some(dice) => company::beside(&world, dice, work).map(|done| tally.beside += done),
            None => work(),
        };
        let torn_down = fault.tear_down(&world);
        world.keep_if_failed(result.and(torn_down))?;
    }
    Ok(tally)
}

struct Trials<'a> {
    world: &'a World,
    work: Box<dyn Work>,
    chain: Chain,
    tally: &'a mut Tally,
}

impl Trials<'_> {
    fn make(&mut self, fault: &mut dyn Fault, dice: &mut Dice, count: usize) -> Result<()> {
        let Self { world, work, chain, tally } = self;
        if tally.hits >= count {
            return Ok(());
        }
        let (enough, mut is_first) = (count.min(tally.hits + MAX_FAULTS_PER_TRIAL), true);
        work.begin(world, dice)?;
        for _ in 0..MAX_COMMANDS_PER_TRIAL {
            let Some(call) = work.next(world, dice)? else { return chain.check(world) };
            // Sparing some commands lets the faults reach the later stages of the work.
            if tally.hits >= enough || (!std::mem::take(&mut is_first) && dice.one_in(3)) {
                let reply = world.run(&call)?;
                match work.check(world, &reply)? {
                    Outcome::Done => {}
                    Outcome::FailedEarlier => fault.excuse(&reply)?,
                    _ => bail!("the work does not go on once the fault is over: {reply}"),
                }
                continue;
            }
            let (reply, hit) = fault.run(world, &call, dice)?;
            let outcome = work.check(world, &reply)?;
            if outcome != Outcome::Done {
                fault.excuse(&reply)?;
            }
            chain.check(world)?;
            tally.hits += usize::from(hit != Hit::Missed);
            tally.misses += usize::from(hit == Hit::Missed);
            tally.mid_work += usize::from(hit == Hit::MidWork);
            tally.half_done += usize::from(outcome == Outcome::HalfDone);
        }
        bail!("the work has not ended after {MAX_COMMANDS_PER_TRIAL} commands")
    }
}

/// The audit chain, as far as it has been seen.
#[derive(Default)]
pub(super) struct Chain {
    checkpoint: Option<String>,
}

impl Chain {
    /// Fails unless the chain holds, and still has every record that it had.
    pub(super) fn check(&mut self, world: &World) -> Result<()> {
        let mut words = vec!["audit", "verify"];
        words.extend(self.checkpoint.iter().flat_map(|checkpoint| ["--checkpoint", checkpoint]));
        let reply = world.run(&Call::of(&words))?;
        ensure!(reply.is_ok(), "the audit chain broke: {reply}");
        self.checkpoint = Some(text(&reply.json["checkpoint"]).into());
        Ok(())
    }
}
