//! The units that are under way, sorted so that finding the next to start scans none of them.

use std::collections::BTreeSet;

use cflow_core::Timestamp;

use super::Phase;
use crate::{Claim, Unit};

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Agenda {
    /// Ready for their first try, by claim.
    fresh: [BTreeSet<Unit>; 3],
    /// Ready to go on or to try again, by claim.
    begun: [BTreeSet<Unit>; 3],
    pub(super) running: BTreeSet<Unit>,
    pub(super) backoff: BTreeSet<(Timestamp, Unit)>,
    pub(super) waiting: BTreeSet<Unit>,
    pub(super) uncertain: BTreeSet<Unit>,
    /// The running units with a shared claim.
    writers: usize,
    /// The gated unit whose edits are in the work tree, from its start to its end.
    sole: Option<Unit>,
}

impl Agenda {
    pub(super) fn shift(
        &mut self,
        unit: Unit,
        claim: Claim,
        was_begun: bool,
        [from, to]: [Phase; 2],
    ) {
        for (phase, is_entering) in [(from, false), (to, true)] {
            let set = match phase {
                Phase::Ready if was_begun => &mut self.begun[claim as usize],
                Phase::Ready => &mut self.fresh[claim as usize],
                Phase::Running => &mut self.running,
                Phase::Waiting | Phase::Parked => &mut self.waiting,
                Phase::Uncertain => &mut self.uncertain,
                Phase::Backoff(until) => {
                    toggle(&mut self.backoff, (until, unit), is_entering);
                    continue;
                }
                _ => continue,
            };
            toggle(set, unit, is_entering);
        }
        match (claim, from, to) {
            (Claim::Shared, _, Phase::Running) => self.writers += 1,
            (Claim::Shared, Phase::Running, _) => self.writers -= 1,
            (Claim::Sole, _, Phase::Running) => self.sole = Some(unit),
            (Claim::Sole, _, Phase::Completed | Phase::Failed | Phase::Dropped) => {
                self.sole.take_if(|sole| *sole == unit);
            }
            _ => {}
        }
    }

    /// The first ready unit that the work tree has room for.
    pub(super) fn first_ready(&self, with_fresh: bool) -> Option<Unit> {
        let is_free = self.sole.is_none();
        let fresh = [with_fresh, with_fresh && is_free, with_fresh && is_free && self.writers == 0];
        // A gated unit that was begun is the one that has the tree.
        let begun = [true, is_free, true];
        let sets = self.fresh.iter().zip(fresh).chain(self.begun.iter().zip(begun));
        sets.filter(|(_, may_start)| *may_start).filter_map(|(set, _)| set.first().copied()).min()
    }

    pub(super) fn to_be_restarted(&self) -> impl Iterator<Item = Unit> {
        self.begun.iter().flatten().copied().chain(self.backoff.iter().map(|(_, unit)| *unit))
    }
}

fn toggle<T: Ord>(set: &mut BTreeSet<T>, member: T, is_entering: bool) {
    if is_entering {
        set.insert(member);
    } else {
        set.remove(&member);
    }
}
