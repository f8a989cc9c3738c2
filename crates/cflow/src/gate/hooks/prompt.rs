//! The prompt hook: records the user's own words, and runs the trigger on them.

use cflow_core::{Channel, Result};
use cflow_gate::hook::Decision;
use cflow_gate::policy::{self, Policy};
use cflow_host::{Location, variable};

use super::records::{Ending, TurnStart};
use crate::Gate;
use crate::tools::TriggerCheck;

/// A longer prompt is mostly pasted. Its start and its end are kept, where the request is.
const MAX_PROMPT_BYTES: usize = 256 << 10;

impl Gate {
    pub(super) fn hear(&self, here: &Location, text: &str) -> Result<Decision> {
        let (text, conversation) = (shortened(text), self.stream());
        let (start, unchecked) = match checks_every_turn(here) {
            Ok(is_on) => (is_on.then(|| self.start_turn(here)).transpose()?, None),
            Err(error) => (None, Some(error)),
        };
        let mut ledger = self.write(Channel::PromptHook)?;
        ledger.add_prompt(&here.root, &conversation, &text, start)?;
        let is_wanted =
            !text.trim().is_empty() && variable("CARLOS_FLOW_TRIGGER").is_none_or(|it| it != "off");
        let trigger =
            is_wanted.then(|| TriggerCheck::new(text).apply(self, &mut ledger, here.clone()));
        let trigger = trigger.transpose()?;
        ledger.commit()?;

        Ok(match (unchecked, trigger) {
            (Some(error), _) => Decision::Notify(Decision::explain(
                "This turn will not be checked.",
                error.findings(),
            )),
            (_, Some(trigger)) if trigger.activated => Decision::Brief(format!(
                "The user has switched the gate on. Before you edit, call the tool `flow_start` with a \
                 quote from their message, a scope, acceptance criteria and a verify command. Give \
                 `sessionId: {:?}` in that call and in every later one.",
                conversation.label
            )),
            _ => Decision::Allow,
        })
    }

    /// A turn that ended in a question left its changes unjudged, so its baseline stays.
    fn start_turn(&self, here: &Location) -> Result<TurnStart> {
        let (conversation, mut ledger) = (self.stream(), self.read()?);
        let prompt =
            ledger.prompts(&here.root)?.into_iter().find(|it| it.conversation == conversation);
        let end =
            ledger.turn_ends(&here.root)?.into_iter().find(|it| it.conversation == conversation);
        drop(ledger);
        let tree = self.tree(&here.root)?;
        let unjudged = prompt.zip(end).and_then(|(prompt, end)| {
            let is_of =
                |start: &TurnStart| end.work == start.baseline.snapshot && tree.keeps(end.work);
            prompt
                .start
                .filter(|start| end.seq > prompt.seq && end.ending == Ending::Asked && is_of(start))
        });
        match unjudged {
            Some(start) => Ok(start),
            None => {
                Ok(TurnStart { baseline: tree.take_baseline(&[])?.0, folder: here.folder.clone() })
            }
        }
    }
}

/// A policy that does not mention the key is not parsed, so a mistake in it disturbs no prompt.
fn checks_every_turn(here: &Location) -> Result<bool> {
    for folder in here.folder.ancestors() {
        let path = folder.child(policy::FILE_NAME);
        let place = Location { root: here.root.clone(), folder }.path().join(policy::FILE_NAME);
        if let Some(text) = cflow_host::read_text(&place)? {
            return Ok(text.contains("check_every_turn")
                && Policy::parse(&path, text.as_bytes())?.check_every_turn);
        }
    }
    Ok(false)
}

fn shortened(text: &str) -> String {
    if text.len() <= MAX_PROMPT_BYTES {
        return text.to_owned();
    }
    let head = text.floor_char_boundary(MAX_PROMPT_BYTES / 2);
    let tail = text.ceil_char_boundary(text.len() - MAX_PROMPT_BYTES / 2);
    format!("{}\n…\n{}", &text[..head], &text[tail..])
}
