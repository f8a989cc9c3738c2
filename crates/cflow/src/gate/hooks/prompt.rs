//! The prompt hook: records the user's own words, and runs the trigger on them.

use std::collections::BTreeSet;

use cflow_core::{Channel, RepoPath, Result};
use cflow_gate::hook::Decision;
use cflow_gate::policy::{self, Policy};
use cflow_gate::session::Baseline;
use cflow_host::{Location, WorkTree, variable};

use super::records::{BROKEN_OFF_FOR, Ending, Prompt, TurnEnd, TurnStart};
use crate::Gate;

/// A longer prompt is mostly pasted. Its start and its end are kept, where the request is.
const MAX_PROMPT_BYTES: usize = 256 << 10;

impl Gate {
    pub(super) fn record_prompt(&self, here: &Location, text: &str) -> Result<Decision> {
        let (text, conversation) = (shortened(text), self.stream());
        let (start, unchecked) = match checks_every_turn(here) {
            Ok(is_on) => (is_on.then(|| self.start_turn(here)).transpose()?, None),
            Err(error) => (None, Some(error)),
        };
        let mut ledger = self.write(Channel::PromptHook)?;
        ledger.add_prompt(&here.root, &text, start)?;
        let is_wanted =
            !text.trim().is_empty() && variable("CARLOS_FLOW_TRIGGER").is_none_or(|it| it != "off");
        let activated = is_wanted && ledger.trigger(text, 1.0, false, here.clone())?.activated;
        ledger.commit()?;

        Ok(match unchecked {
            Some(error) => Decision::Notify(Decision::explain(
                "This turn will not be checked.",
                error.findings(),
            )),
            None if activated => Decision::Brief(format!(
                "The user has switched the gate on. Before you edit, call the tool `flow_start` with a \
                 quote from their message, a scope, acceptance criteria and a verify command. Give \
                 `sessionId: {:?}` in that call and in every later one.",
                conversation.label
            )),
            None => Decision::Allow,
        })
    }

    /// A turn that was broken off, or ended in a question, hands its unjudged changes on.
    fn start_turn(&self, here: &Location) -> Result<TurnStart> {
        let (conversation, mut ledger) = (self.stream(), self.read()?);
        let (prompts, ends) = (ledger.prompts(&here.root)?, ledger.turn_ends(&here.root)?);
        drop(ledger);
        let tree = self.tree(&here.root)?;
        let afresh = |baseline| Ok(TurnStart { baseline, folder: here.folder.clone() });
        let last = prompts.into_iter().find(|it| it.conversation == conversation);
        let Some(Prompt { at, seq, start: Some(start), .. }) = last else {
            return afresh(tree.take_baseline(&[])?.0);
        };
        let is_this_project =
            cflow_host::absence(&self.shared.home, &here.root, &start.baseline)?.is_none();
        if !is_this_project || !tree.keeps(start.baseline.snapshot)? {
            return afresh(tree.take_baseline(&[])?.0);
        }
        let ends = Vec::from_iter(ends.iter().filter(|end| {
            end.conversation == conversation && end.seq > seq && end.ending != Ending::SentBack
        }));
        if ends.is_empty() && cflow_host::now().since(at) < BROKEN_OFF_FOR {
            return Ok(start);
        }
        let asked = ends
            .iter()
            .find(|end| (end.ending, end.work) == (Ending::Asked, start.baseline.snapshot));
        afresh(match asked {
            Some(asked) if tree.keeps(asked.snapshot)? => baseline_after_question(&tree, asked)?,
            _ => tree.take_baseline(&[])?.0,
        })
    }
}

/// The tree as it is, less the agent's changes before its question, which are yet to be judged.
fn baseline_after_question(tree: &WorkTree, asked: &TurnEnd) -> Result<Baseline> {
    let unjudged = tree.diff(asked.work, asked.snapshot)?;
    let paths = Vec::from_iter(unjudged.iter().map(|change| change.path.clone()));
    let (mut baseline, _) = tree.take_baseline(&paths)?;
    // What has changed since the question is the user's.
    let users = tree.diff(asked.snapshot, baseline.snapshot)?;
    let users = BTreeSet::from_iter(users.into_iter().map(|change| change.path));
    let agents = unjudged.into_iter().filter(|change| !users.contains(&change.path));
    baseline.snapshot = tree.edit(baseline.snapshot, agents.map(|it| (it.path, it.old)))?;
    Ok(baseline)
}

/// A policy that does not mention the key is not parsed, so a mistake in it disturbs no prompt.
fn checks_every_turn(here: &Location) -> Result<bool> {
    let read = |path: &RepoPath| {
        cflow_host::read_text(&Location { root: here.root.clone(), folder: path.clone() }.path())
    };
    let Some((path, text)) = policy::find_nearest(&here.folder, read)? else { return Ok(false) };
    Ok(text.contains("check_every_turn") && Policy::parse(&path, text.as_bytes())?.check_every_turn)
}

fn shortened(text: &str) -> String {
    if text.len() <= MAX_PROMPT_BYTES {
        return text.to_owned();
    }
    let head = text.floor_char_boundary(MAX_PROMPT_BYTES / 2);
    let tail = text.ceil_char_boundary(text.len() - MAX_PROMPT_BYTES / 2);
    format!("{}\n…\n{}", &text[..head], &text[tail..])
}
