//! Where the quote of a card may come from.

use std::path::PathBuf;
use std::time::Duration;

use cflow_core::{Code, Finding, Result};
use cflow_gate::hook::MARK;
use cflow_host::variable;

use super::{Gate, hooks_are_on};

/// A hook that has been silent for longer may have been removed.
const HOOK_TRUSTED_FOR: Duration = Duration::from_secs(4 * 60 * 60);

/// What the user is known to have said.
pub(crate) struct Quotable {
    pub(crate) messages: Vec<String>,
    /// Whether a prompt hook heard all of it.
    pub(crate) is_from_hook: bool,
    pub(crate) warning: Option<Finding>,
}

impl Gate {
    /// What a card in the tree at `root` may quote. While a prompt hook listens there, that is only
    /// what it heard, and not what the agent `reported`.
    pub(crate) fn quotable(&self, root: &str, reported: Vec<String>) -> Result<Quotable> {
        let prompts = self.read()?.prompts(root)?;
        let is_listening =
            prompts.first().is_some_and(|last| cflow_host::now().since(last.at) < HOOK_TRUSTED_FOR);
        let mut messages: Vec<_> = prompts.into_iter().map(|prompt| prompt.text).collect();
        if is_listening && hooks_are_on() {
            return Ok(Quotable { messages, is_from_hook: true, warning: None });
        }
        let from_host = variable("CARLOS_USER_MSGS").and_then(|it| serde_json::from_str(&it).ok());
        messages.extend([reported, from_host.unwrap_or_default()].concat());
        let warning = self.typed_into_opencode(root).map(|typed| messages.extend(typed)).err();
        Ok(Quotable { messages, is_from_hook: false, warning })
    }

    fn typed_into_opencode(&self, root: &str) -> Result<Vec<String>, Finding> {
        let named = variable("OPENCODE_DB_PATH").map(PathBuf::from);
        let data = variable("XDG_DATA_HOME").map(PathBuf::from);
        let data = data.or_else(|| Some(std::env::home_dir()?.join(".local/share")));
        let usual = data.map(|data| data.join("opencode/opencode.db")).filter(|it| it.exists());
        let Some(path) = named.clone().or(usual) else { return Ok(Vec::new()) };
        match self.wait(cflow_store::opencode_prompts(&path, &self.stream().label, root)) {
            Ok(typed) => Ok(typed.into_iter().filter(|text| !text.starts_with(MARK)).collect()),
            Err(_) if named.is_none() => Ok(Vec::new()),
            Err(cause) => Err(Finding::new(
                Code::MessagesUnread,
                path.display(),
                format!("OpenCode's database cannot be read: {cause}."),
                "Correct `OPENCODE_DB_PATH`.",
            )),
        }
    }
}
