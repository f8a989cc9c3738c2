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
    pub(super) seq: u64,
    pub(super) conversation: Stream,
    pub(super) start: Option<TurnStart>,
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

/// The work tree as a turn found it, where the policy has every turn checked.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct TurnStart {
    pub(super) baseline: Baseline,
    pub(super) folder: RepoPath,
}

/// What the stop hook did.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Ending {
    /// It sent the agent back.
    SentBack,
    /// It let a question through.
    Asked,
    /// It let the agent stop, and told the user that the work is unproved.
    Unproved,
    /// A turn that is checked came to its end, and so was not broken off.
    Closed,
}

/// What happened at a stop.
#[derive(Serialize, Deserialize)]
pub(in crate::gate) struct TurnEnd {
    /// Its place in the chain, which the store adds.
    #[serde(skip_serializing)]
    pub(super) seq: u64,
    pub(super) ending: Ending,
    pub(super) root: String,
    pub(super) conversation: Stream,
    /// The id of the task, or without one, the snapshot at the start of the turn.
    pub(super) work: Digest,
    pub(super) snapshot: Digest,
}

impl Record for TurnEnd {
    const KIND: &str = "turn_end";
    const TYPE: &str = "decision";
}

impl Ledger<'_> {
    pub(super) fn add_prompt(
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

    /// What the turns that may be under way in the tree at `root` are measured from.
    pub(in crate::gate) fn turn_baselines(&mut self, root: &str) -> Result<Vec<Baseline>> {
        let prompts = self.prompts(root)?.into_iter();
        let recent = prompts.filter(|prompt| cflow_host::now().since(prompt.at) < BROKEN_OFF_FOR);
        Ok(recent.filter_map(|prompt| Some(prompt.start?.baseline)).collect())
    }

    pub(super) fn add_turn_end(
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
    pub(super) fn turn_ends(&mut self, root: &str) -> Result<Vec<TurnEnd>> {
        let ends = self.recent(&Stream::of_tree(root), REMEMBERED)?;
        Ok(ends.into_iter().map(|found| found.record).collect())
    }
}
