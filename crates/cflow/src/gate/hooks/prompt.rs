//! The prompt hook: records the user's own words, and runs the trigger on them.

use cflow_core::{Channel, RepoPath, Result};
use cflow_gate::change::Age;
use cflow_gate::hook::Decision;
use cflow_gate::policy::{self, Policy};
use cflow_host::{Location, variable};

use crate::Gate;
use crate::gate::turns::TurnStart;

/// A longer prompt is mostly pasted. Its start and its end are kept, where the request is.
const MAX_PROMPT_BYTES: usize = 256 << 10;

impl Gate {
    pub(super) fn record_prompt(&self, here: &Location, text: &str) -> Result<Decision> {
        let (text, conversation) = (shortened(text), self.stream());
        let (start, unchecked) = match checks_every_turn(here) {
            Ok(true) => (Some(self.start_turn(here)?), None),
            off => {
                let start = self.start_if_agent_switched_off(here)?;
                let fault = off.err().filter(|_| start.is_none());
                (start, fault)
            }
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

    /// Only the user switches the check off, so an unproved edit to the policy does not count.
    fn start_if_agent_switched_off(&self, here: &Location) -> Result<Option<TurnStart>> {
        if !self.read()?.is_last_turn_checked(&here.root)? {
            return Ok(None);
        }
        let (start, tree) = (self.start_turn(here)?, self.tree(&here.root)?);
        let files = tree.pair(start.baseline.snapshot, start.baseline.snapshot);
        let policy = Policy::nearest(&files, Age::Old, &start.folder);
        Ok(policy.is_ok_and(|policy| policy.check_every_turn).then_some(start))
    }
}

/// A policy that does not mention the key is not parsed, so a mistake in it disturbs no prompt.
pub(crate) fn checks_every_turn(here: &Location) -> Result<bool> {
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
