//! Turns: what an agent has changed since the user's last prompt, and what earlier turns left
//! unproved. The stop hook judges that work, and a task that opens takes it over.

mod judging;
mod leftovers;
mod records;
mod requests;

use cflow_core::{Channel, Digest, RepoPath, Result};
use cflow_gate::change::Change;
use cflow_gate::session::Baseline;
use cflow_host::{Location, WorkTree};

pub(super) use self::judging::Judged;
pub(super) use self::leftovers::LeftUnproved;
use self::records::BROKEN_OFF_FOR;
pub(super) use self::records::{Ending, HeardPrompt, Prompt, TurnEnd, TurnRestarted, TurnStart};
pub(super) use self::requests::Request;
use super::Gate;
use super::inspection::{Frame, Inspection};
use super::ledger::Stream;

/// The unproved work in a tree whose turns are checked.
pub(super) struct Turn<'a> {
    /// All of it, whichever turn did it.
    pub(super) inspection: Inspection<'a>,
    /// The changes that earlier turns made, and this one has left as they were.
    pub(super) earlier: Vec<Change>,
    /// Whether this turn has edited some of the earlier work, and so carries on with it.
    carries_on: bool,
    start: TurnStart,
}

impl Turn<'_> {
    /// Whether this turn has changed nothing.
    pub(super) fn is_idle(&self) -> bool {
        !self.carries_on && self.earlier.len() == self.inspection.changes.len()
    }
}

impl Gate {
    /// What the turn that begins now is measured from.
    pub(super) fn start_turn(&self, here: &Location) -> Result<TurnStart> {
        let tree = self.tree(&here.root)?;
        let prompts = self.read()?.prompts(&here.root)?;
        if let Some(last) = prompts.iter().find(|it| it.conversation == self.stream())
            && let Some(start) = self.start_if_under_way(&here.root, last)?
            && cflow_host::absence(&self.shared.home, &here.root, &start.baseline)?.is_none()
            && tree.keeps(start.baseline.snapshot)?
        {
            // It was broken off, and hands its changes on.
            let (_, _, scan) = tree.compare_with(&start.baseline)?;
            return Ok(TurnStart { found: Some(scan.snapshot), ..start });
        }
        let (now, leftovers) = self.baseline_and_leftovers(&tree, &here.root)?;
        TurnStart::new(&tree, now, &leftovers, &here.folder)
    }

    /// What the turn that `prompt` began is measured from, if it is checked.
    pub(super) fn start_of(&self, root: &str, prompt: &Prompt) -> Result<Option<TurnStart>> {
        let Some(start) = &prompt.start else { return Ok(None) };
        let restart = self.read()?.recent::<TurnRestarted>(&Stream::of_tree(root), 1)?.pop();
        Ok(Some(match restart.filter(|it| it.stored.seq > prompt.seq) {
            Some(restart) => TurnStart { folder: start.folder.clone(), ..restart.record.start },
            None => start.clone(),
        }))
    }

    /// The same, unless that turn has ended or is too old to be going on.
    pub(super) fn start_if_under_way(
        &self,
        root: &str,
        prompt: &Prompt,
    ) -> Result<Option<TurnStart>> {
        let has_ended = self.read()?.turn_ends(root)?.iter().any(|end| {
            end.conversation == prompt.conversation
                && end.seq > prompt.seq
                && end.ending != Ending::SentBack
        });
        if has_ended || cflow_host::now().since(prompt.at) >= BROKEN_OFF_FOR {
            return Ok(None);
        }
        self.start_of(root, prompt)
    }

    pub(super) fn measure_turn<'a>(
        &self,
        tree: &'a WorkTree,
        root: &str,
        start: &TurnStart,
    ) -> Result<Turn<'a>> {
        let (snapshot, cover, scan) = tree.compare_with(&start.baseline)?;
        let mut frame =
            Frame { baseline: snapshot, ..Frame::of(&start.baseline, cover, &start.folder) };
        // What a pull or a branch switch brought is not the turn's work. A side branch may well be.
        let movement = tree.movement(&start.baseline)?;
        if !movement.merges_local_work {
            frame.follow(&movement, tree, &scan)?;
        }
        let inspection = Inspection::new(self, tree, root, frame, scan)?;

        let mut earlier = Vec::new();
        if let Some(found) = start.found {
            earlier = tree.diff(start.baseline.snapshot, found)?;
        }
        let before = earlier.len();
        earlier.retain(|change| inspection.changes.contains(change));
        Ok(Turn { carries_on: earlier.len() < before, earlier, inspection, start: start.clone() })
    }

    /// Takes the tree `settled` out of the judgement of turns, but for the changes `unproved`: a
    /// task has proved it, or a person has closed the matter.
    pub(super) fn settle(&self, root: &str, settled: Baseline, unproved: &[Change]) -> Result<()> {
        let tree = self.tree(root)?;
        self.leave_unproved(&tree, root, settled.snapshot, unproved, Vec::new())?;
        if !self.read()?.is_last_turn_checked(root)? {
            return Ok(());
        }
        let settled = Baseline { head: tree.mark()?, ..settled };
        let start = TurnStart::new(&tree, settled, unproved, &RepoPath::ROOT)?;
        let mut ledger = self.write(Channel::Agent)?;
        ledger.add(&Stream::of_tree(root), &TurnRestarted { root: root.into(), start })?;
        ledger.commit()
    }
}

impl TurnStart {
    fn new(
        tree: &WorkTree,
        now: Baseline,
        leftovers: &[Change],
        folder: &RepoPath,
    ) -> Result<Self> {
        Ok(Self {
            found: (!leftovers.is_empty()).then_some(now.snapshot),
            baseline: Baseline { snapshot: without(tree, now.snapshot, leftovers)?, ..now },
            folder: folder.clone(),
        })
    }
}

/// `snapshot`, with `changes` taken back.
pub(super) fn without(tree: &WorkTree, snapshot: Digest, changes: &[Change]) -> Result<Digest> {
    tree.edit(snapshot, changes.iter().map(|change| (change.path.clone(), change.old)))
}
