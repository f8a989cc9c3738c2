//! The prompt hook: records the user's own words, and runs the trigger on them.

use cflow_core::{Channel, RepoPath, Result};
use cflow_gate::hook::Decision;
use cflow_gate::policy::{self, Policy};
use cflow_host::{Location, variable};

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
