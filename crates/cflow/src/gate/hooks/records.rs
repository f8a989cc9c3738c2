//! What hooks write into the history of a work tree. The JSON forms are a stored format.

use std::time::Duration;

use cflow_core::{Digest, RepoPath, Result, Timestamp};
use cflow_gate::session::Baseline;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::gate::ledger::{Ledger, Stream, parse};

const PROMPT: &str = "prompt";
const TURN_END: &str = "turn_end";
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
#[derive(Deserialize)]
pub(super) struct TurnEnd {
    pub(super) seq: u64,
    pub(super) conversation: Stream,
    /// The id of the task, or without one, the snapshot at the start of the turn.
    pub(super) work: Digest,
    pub(super) snapshot: Digest,
    pub(super) ending: Ending,
}

impl Ledger<'_> {
    /// The text is a payload, so that `prune` can forget it.
    pub(super) fn add_prompt(
        &mut self,
        root: &str,
        conversation: &Stream,
        text: &str,
        start: Option<TurnStart>,
    ) -> Result<()> {
        let event =
            json!({ "kind": PROMPT, "root": root, "conversation": conversation, "start": start });
        self.append(&Stream::of_tree(root).by(conversation), "run", event, Some(text.into()))
            .map(drop)
    }

    /// The latest prompts in the tree at `root`, the newest first.
    pub(in crate::gate) fn prompts(&mut self, root: &str) -> Result<Vec<Prompt>> {
        let mut prompts = Vec::new();
        for record in self.newest(&Stream::of_tree(root), PROMPT, REMEMBERED)? {
            let start = parse::<Option<TurnStart>>(&record, &record.fields["start"])?;
            // A turn whose words were pruned is still to be checked.
            let text = self.payload(&record)?.or_else(|| start.as_ref().map(|_| String::new()));
            let Some(text) = text else { continue };
            prompts.push(Prompt {
                at: record.at,
                text,
                seq: record.seq,
                conversation: parse(&record, &record.fields["conversation"])?,
                start,
            });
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
        conversation: &Stream,
        work: Digest,
        snapshot: Digest,
        ending: Ending,
    ) -> Result<()> {
        let event = json!({
            "kind": TURN_END, "ending": ending, "root": root, "conversation": conversation,
            "work": work, "snapshot": snapshot,
        });
        self.append(&Stream::of_tree(root).by(conversation), "decision", event, None).map(drop)
    }

    /// The latest such stops in the tree at `root`, the newest first.
    pub(super) fn turn_ends(&mut self, root: &str) -> Result<Vec<TurnEnd>> {
        let records = self.newest(&Stream::of_tree(root), TURN_END, REMEMBERED)?;
        records.iter().map(|record| parse(record, &record.fields)).collect()
    }
}
