//! A verify command, and what can be told from its words without running it.

mod call;
mod chain;
mod reading;

use std::collections::BTreeSet;

use cflow_core::{Code, Finding, RepoPath, Result};
use serde::{Deserialize, Serialize};
use tree_sitter::Node;

pub(crate) use self::call::Call;
pub use self::call::Work;
pub(crate) use self::chain::links;
pub use self::reading::{Reading, Trust};
use crate::change::Files;
use crate::source::{children, descendants, parse_shell};

/// Who chose a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Author {
    /// The agent, on its card.
    Agent,
    /// cflow, from the project's files.
    Detection,
    /// A person, on the command line or in the policy.
    Person,
    /// A person, in a flow. Unlike their word on the command line, it does not replace the policy.
    Flow,
    /// cflow, from the project's files, for the tests that an agent's command leaves out.
    Backstop,
}

/// A shell command that runs tests.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VerifyCommand {
    /// The command, exactly as it was given.
    pub text: String,
    /// Where it runs.
    pub folder: RepoPath,
    /// Who chose it.
    pub author: Author,
}

impl VerifyCommand {
    /// The command `text`, to run in `folder`.
    pub fn new(text: &str, folder: &RepoPath, author: Author) -> Self {
        Self { text: text.trim().to_owned(), folder: folder.clone(), author }
    }

    /// Another command of the same author, in the same folder.
    pub(crate) fn with_text(&self, text: &str) -> Self {
        Self::new(text, &self.folder, self.author)
    }

    /// The program that it starts with, if that is a plain name or path and not the shell's own.
    pub fn program(&self) -> Option<&str> {
        let word = self.text.split_whitespace().find(|word| !word.contains('='))?;
        let is_plain = word.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c));
        let is_shells =
            [".", "cd", "exec", "export", "for", "if", "set", "source", "time", "ulimit"]
                .contains(&word);
        (is_plain && !is_shells).then_some(word)
    }

    /// A refusal, if one of the command's own programs is plainly destructive. This guards against
    /// accidents only: any script that it calls can do the same.
    pub fn danger(&self) -> Option<Finding> {
        let is_destructive = |command: &str| {
            let words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
            let words: Vec<_> = words.skip_while(|word| word.contains('=')).collect();
            let Some(call) = Call::of(&words) else { return false };
            let has = |any: &[&str]| call.arguments.iter().any(|word| any.contains(word));
            match call.name() {
                "dd" | "halt" | "poweroff" | "reboot" | "shutdown" | "sudo" => true,
                "rm" => has(&["*", ".", "..", "/", "/*", "~", "~/", "$HOME"]),
                "git" => has(&["--hard", "clean", "push"]),
                // A shell without a script runs whatever is piped to it.
                "bash" | "sh" => call.arguments.is_empty(),
                program => program.starts_with("mkfs"),
            }
        };
        let tree = parse_shell(&self.text)?;
        let commands = descendants(tree.root_node()).filter(|node| node.kind() == "command");
        let found = commands
            .filter_map(|node| self.text.get(node.byte_range()))
            .find(|it| is_destructive(it))?;
        let message = "The verify command runs this, and `CARLOS_FLOW_BLOCK_DANGEROUS` is set.";
        Some(Finding::new(
            Code::DangerousCommand,
            found,
            message,
            "Give one that only runs the tests.",
        ))
    }

    /// Reads the command against the files of a change.
    pub fn read(&self, files: &dyn Files) -> Result<Reading> {
        let mut reading = Reading::of(&self.text, &self.folder, files)?;
        if matches!(self.author, Author::Person | Author::Flow) {
            reading.trust = Trust::ExitCode;
        }
        Ok(reading)
    }
}

/// `text` with `prefix` put before each value that it assigns to `variable`.
///
/// `PYTHONPATH=src .venv/bin/pytest` would otherwise drop the probe that watches the runner.
pub fn prefix_assignments(text: &str, variable: &str, prefix: &str) -> String {
    let assignment = format!("{variable}=");
    let Some(tree) = text.contains(&assignment).then(|| parse_shell(text)).flatten() else {
        return text.to_owned();
    };
    let is_assignment = |node: &Node| {
        matches!(node.kind(), "variable_assignment" | "word")
            && text[node.byte_range()].starts_with(&assignment)
    };
    let starts: BTreeSet<_> =
        descendants(tree.root_node()).filter(is_assignment).map(|it| it.start_byte()).collect();
    let mut patched = text.to_owned();
    for start in starts.into_iter().rev() {
        patched.insert_str(start + assignment.len(), prefix);
    }
    patched
}

/// `text` with `words` put after the name of each call of one of the `programs`.
pub fn with_first_words(text: &str, programs: &[&str], words: &str) -> String {
    let is_named = programs.iter().any(|program| text.contains(program));
    // The shell's grammar would take the `\` of a Windows path for an escape.
    let Some(tree) = is_named.then(|| parse_shell(&text.replace('\\', "/"))).flatten() else {
        return text.to_owned();
    };
    let mut ends = Vec::new();
    for command in descendants(tree.root_node()).filter(|node| node.kind() == "command") {
        let nodes: Vec<_> =
            children(command).into_iter().filter(|it| it.kind() != "variable_assignment").collect();
        let all: Vec<_> = nodes.iter().map(|it| text[it.byte_range()].replace('\\', "/")).collect();
        let all: Vec<_> = all.iter().map(String::as_str).collect();
        if let Some(call) = Call::of(&all).filter(|call| programs.contains(&call.name())) {
            ends.push(nodes[all.len() - call.arguments.len() - 1].end_byte());
        }
    }
    ends.sort_unstable();
    let mut patched = text.to_owned();
    for end in ends.into_iter().rev() {
        patched.insert_str(end, &format!(" {words}"));
    }
    patched
}

/// `word` as one word for the shell: `cmd` if `is_windows`, and else `sh`.
pub fn quoted(word: &str, is_windows: bool) -> String {
    if is_windows { format!("\"{word}\"") } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// The refusal of a command or path that holds a literal secret.
pub fn secret_in(field: &str) -> Finding {
    Finding::new(
        Code::SecretInCommand,
        field,
        "It holds what looks like a literal secret, which would be written to the audit record.",
        "Put the secret in the environment or an ignored `.env` file, and refer to it as `$NAME`.",
    )
}
