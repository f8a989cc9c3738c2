//! What hooks write into the history of a work tree. The JSON forms are a stored format.

use std::time::Duration;

use cflow_core::{Digest, RepoPath, Result, Timestamp};
use cflow_gate::session::Baseline;
use serde::{Deserialize, Serialize};

use crate::gate::ledger::{Ledger, Stream};
use crate::gate::records::{Found, Record};

/// How far back hooks look, over all the conversations in one tree.
const REMEMBERED: u32 = 50;
/// After this, what differs from the start of a turn that never ended is taken for the user's.
pub(super) const BROKEN_OFF_FOR: Duration = Duration::from_secs(4 * 60 * 60);

/// A message of the user, as the prompt hook heard it.
pub(in crate::gate) struct Prompt {
    pub(in crate::gate) at: Timestamp,
    pub(in crate::gate) text: String,
    pub(in crate::gate) seq: u64,
    pub(in crate::gate) conversation: Stream,
    pub(in crate::gate) start: Option<TurnStart>,
}

impl Prompt {
    /// Whether `quote` is a part of it, however the two are spaced.
    pub(in crate::gate) fn holds(&self, quote: &str) -> bool {
        let fold = |text: &str| text.split_whitespace().collect::<String>();
        fold(&self.text).contains(&fold(quote))
    }
}

/// The record of a prompt. The text is its payload, so that `prune` can forget it.
#[derive(Serialize, Deserialize)]
pub(in crate::gate) struct HeardPrompt {
    root: String,
    conversation: Stream,
    start: Option<TurnStart>,
}

impl Record for HeardPrompt {
    const KIND: &str = "prompt";
}

/// What a turn is measured from, where the policy has every turn checked.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::gate) struct TurnStart {
    /// The work tree as the turn found it, less what earlier turns left unproved.
    pub(in crate::gate) baseline: Baseline,
    pub(in crate::gate) folder: RepoPath,
    /// The snapshot with that work, if there was any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(in crate::gate) found: Option<Digest>,
}

/// The turns that are under way are measured from `start` from now on.
#[derive(Serialize, Deserialize)]
pub(in crate::gate) struct TurnRestarted {
    pub(super) root: String,
    pub(super) start: TurnStart,
}

impl Record for TurnRestarted {
    const KIND: &str = "turn_restarted";
}

/// What the stop hook did.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::gate) enum Ending {
    /// It sent the agent back.
    SentBack,
    /// It let a question through.
    Asked,
    /// It let the agent stop, and told the user that the work is unproved.
    Unproved,
    /// The turn came to its end, and so was not broken off.
    Closed,
}

/// What happened at a stop.
#[derive(Serialize, Deserialize)]
pub(in crate::gate) struct TurnEnd {
    /// Its place in the chain, which the store adds.
    #[serde(skip_serializing)]
    pub(in crate::gate) seq: u64,
    pub(in crate::gate) ending: Ending,
    pub(in crate::gate) root: String,
    pub(in crate::gate) conversation: Stream,
    /// The id of the task, or without one, the snapshot at the start of the turn.
    pub(in crate::gate) work: Digest,
    pub(in crate::gate) snapshot: Digest,
}

impl Record for TurnEnd {
    const KIND: &str = "turn_end";
    const TYPE: &str = "decision";
}

impl Ledger<'_> {
    pub(in crate::gate) fn add_prompt(
        &mut self,
        root: &str,
        text: &str,
        start: Option<TurnStart>,
    ) -> Result<()> {
        let conversation = self.gate.stream();
        let tree = Stream::of_tree(root).by(&conversation);
        self.add_with(&tree, &HeardPrompt { root: root.into(), conversation, start }, &text)
    }

    /// The latest prompts in the tree at `root`, the newest first.
    pub(in crate::gate) fn prompts(&mut self, root: &str) -> Result<Vec<Prompt>> {
        let mut prompts = Vec::new();
        for Found { stored, record } in self.recent(&Stream::of_tree(root), REMEMBERED)? {
            let HeardPrompt { conversation, start, .. } = record;
            let text = self.payload(&stored)?;
            // A turn whose words were pruned is still to be checked.
            if text.is_some() || start.is_some() {
                let text = text.unwrap_or_default();
                prompts.push(Prompt { at: stored.at, text, seq: stored.seq, conversation, start });
            }
        }
        Ok(prompts)
    }

    /// Whether the latest turn in the tree at `root` is checked.
    pub(in crate::gate) fn is_last_turn_checked(&mut self, root: &str) -> Result<bool> {
        Ok(self.prompts(root)?.first().is_some_and(|last| last.start.is_some()))
    }

    /// What the turns that may be under way in the tree at `root` are measured from.
    pub(in crate::gate) fn turn_starts(&mut self, root: &str) -> Result<Vec<TurnStart>> {
        let is_recent = |at| cflow_host::now().since(at) < BROKEN_OFF_FOR;
        let prompts = self.prompts(root)?.into_iter().filter(|prompt| is_recent(prompt.at));
        let restart = self.last::<TurnRestarted>(&Stream::of_tree(root))?;
        let restart = restart.filter(|it| is_recent(it.stored.at)).map(|it| it.record.start);
        Ok(prompts.filter_map(|prompt| prompt.start).chain(restart).collect())
    }

    pub(in crate::gate) fn add_turn_end(
        &mut self,
        root: &str,
        work: Digest,
        snapshot: Digest,
        ending: Ending,
    ) -> Result<()> {
        let conversation = self.gate.stream();
        let tree = Stream::of_tree(root).by(&conversation);
        let end = TurnEnd { seq: 0, ending, root: root.into(), conversation, work, snapshot };
        self.add(&tree, &end).map(drop)
    }

    /// The latest stops in the tree at `root`, the newest first.
    pub(in crate::gate) fn turn_ends(&mut self, root: &str) -> Result<Vec<TurnEnd>> {
        let ends = self.recent(&Stream::of_tree(root), REMEMBERED)?;
        Ok(ends.into_iter().map(|found| found.record).collect())
    }
}
