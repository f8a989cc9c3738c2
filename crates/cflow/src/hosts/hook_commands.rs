//! The commands by which each host calls cflow's hooks.

use cflow_core::Result;
use cflow_gate::hook::MARK;
use serde_json::{Value, json};

use super::layout::{Content, Entry, Part, SIGNATURE};
use super::{Host, Machine};

/// A stop hook runs the proof, and a host that gives up on it lets the agent go.
const STOP_SECONDS: u32 = 2 * 60 * 60;
/// For a teammate who has the project's hooks, and not cflow.
pub(super) const NOT_INSTALLED: &str = "[cflow] This project uses cflow, but cflow-cli was not found, so nothing is checked. To install it, see the README of cflow.";

/// When a hook is called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    Prompt,
    Edit,
    Stop,
}

impl Machine {
    pub(super) fn hooks(&self, host: Host, program: &str) -> Vec<Entry> {
        let [prompt, edit, stop] =
            [Event::Prompt, Event::Edit, Event::Stop].map(|it| self.handler(host, program, it));
        let grouped = |editors: &str| {
            [
                json!({ "hooks": [prompt] }),
                json!({ "matcher": editors, "hooks": [edit] }),
                json!({ "hooks": [stop] }),
            ]
        };
        let flat = |editors: &str| {
            let mut edit = edit.clone();
            edit["matcher"] = editors.into();
            [prompt.clone(), edit, stop.clone()]
        };
        let usual = ["UserPromptSubmit", "PreToolUse", "Stop"];
        let (events, items) = match host {
            Host::ClaudeCode => (usual, grouped("Write|Edit|MultiEdit|NotebookEdit")),
            Host::Codex => (usual, grouped("apply_patch|Bash")),
            Host::Gemini => {
                (["BeforeAgent", "BeforeTool", "AfterAgent"], grouped("^(write_file|replace)$"))
            }
            Host::Cursor => (["beforeSubmitPrompt", "preToolUse", "stop"], flat("Write|Delete")),
            Host::Windsurf => (usual, grouped("^(write|edit|apply_patch|notebook_edit)$")),
            // Copilot gives all its editing tools these two names.
            _ => (usual, flat("Write|Edit")),
        };
        let under: &[_] = if host == Host::Windsurf { &[] } else { &["hooks"] };
        let hooks =
            events.into_iter().zip(items).map(|(event, item)| Entry::Hook { under, event, item });
        (host == Host::Cursor).then_some(Entry::Version).into_iter().chain(hooks).collect()
    }

    fn handler(&self, host: Host, program: &str, event: Event) -> Value {
        let command = self.shell_line(host, program, event);
        let mut handler = match host {
            Host::Cursor => json!({ "command": command }),
            _ => json!({ "type": "command", "command": command }),
        };
        if host == Host::VsCode {
            // Copilot denies an edit if its hook fails, as a line for `sh` does in PowerShell.
            handler["powershell"] = self.powershell_line(host, program, event).into();
        }
        match (host, event) {
            (Host::Cursor, Event::Edit) => handler["failClosed"] = true.into(),
            (Host::Gemini, Event::Stop) => handler["timeout"] = (STOP_SECONDS * 1000).into(),
            (_, Event::Stop) => handler["timeout"] = STOP_SECONDS.into(),
            _ => {}
        }
        handler
    }

    pub(super) fn shell_line(&self, host: Host, program: &str, event: Event) -> String {
        if cfg!(windows) {
            return windows_line(host, &self.hook_words(host, program));
        }
        let mut line = self.hook_command(host, program);
        if event == Event::Edit {
            // Hosts go on after any failure but status 2, and a hook that was killed gives another.
            line += " || exit 2";
        }
        // Codex's hooks are in the user's own files, which no teammate gets.
        if host == Host::Codex {
            return line;
        }
        format!("{}; {line}", exit_unless_installed(host, program, event))
    }

    fn powershell_line(&self, host: Host, program: &str, event: Event) -> String {
        let quote = quoted_for_powershell;
        let words: Vec<_> = self.hook_words(host, program).into_iter().map(quote).collect();
        let (program, command) = (quote(program), words.join(" "));
        let answer = answer_without_cflow(host, event);
        let answer = answer.map(|it| format!("{}; ", quote(&it.to_string()))).unwrap_or_default();
        format!(
            "if (-not (Get-Command {program} -ErrorAction Ignore)) {{ {answer}exit 0 }}; & {command}; exit $LASTEXITCODE"
        )
    }

    pub(super) fn hook_words<'a>(&'a self, host: Host, program: &'a str) -> Vec<&'a str> {
        let home = self.gate_home.iter().flat_map(|home| ["--home", home]);
        [program, "hook", host.name()].into_iter().chain(home).collect()
    }

    fn hook_command(&self, host: Host, program: &str) -> String {
        self.hook_words(host, program).into_iter().map(quoted).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn cline_script(&self, name: &str, event: Event) -> Result<Part> {
        let (host, program) = (Host::Cline, self.shared_program());
        let command = self.hook_command(host, program);
        let check = exit_unless_installed(host, program, event);
        let start = format!("#!/bin/sh\n# {SIGNATURE}.\n{check}\n");
        let (extension, text) = if cfg!(windows) {
            (
                ".ps1",
                format!(
                    "# {SIGNATURE}.\n$input | {}\n",
                    windows_line(host, &self.hook_words(host, program))
                ),
            )
        } else if event == Event::Edit {
            // Cline takes no notice of a hook's status, so one that was killed needs an answer.
            let failed =
                json!({ "cancel": true, "errorMessage": format!("{MARK} The hook failed.") });
            let failed = quoted(&failed.to_string());
            (
                "",
                format!(
                    "{start}answer=$({command}) || answer={failed}\nprintf '%s\\n' \"$answer\"\n"
                ),
            )
        } else {
            ("", format!("{start}exec {command}\n"))
        };
        let path = self.in_project(&format!(".clinerules/hooks/{name}{extension}"))?;
        Ok(Part { path, content: Content::Whole { text, sign: SIGNATURE, mode: 0o755 } })
    }
}

/// A line for `sh` that ends the hook where `program` is not installed, so that a teammate can work.
fn exit_unless_installed(host: Host, program: &str, event: Event) -> String {
    let otherwise = match answer_without_cflow(host, event) {
        Some(answer) => format!("{{ echo {}; exit 0; }}", quoted(&answer.to_string())),
        None => "exit 0".to_owned(),
    };
    format!("command -v {} >/dev/null || {otherwise}", quoted(program))
}

/// What a hook prints where cflow is not installed: a notice at each prompt, and no denial.
fn answer_without_cflow(host: Host, event: Event) -> Option<Value> {
    Some(match (host, event) {
        (Host::Cursor, Event::Prompt) => json!({ "continue": true, "user_message": NOT_INSTALLED }),
        // A hook that fails closed must always answer.
        (Host::Cursor, Event::Edit) => json!({ "permission": "allow" }),
        (Host::Cline, Event::Prompt) => {
            json!({ "cancel": false, "contextModification": NOT_INSTALLED })
        }
        (Host::Cline, Event::Edit) => json!({ "cancel": false }),
        (Host::VsCode, Event::Prompt) => {
            json!({ "type": "progress", "message": NOT_INSTALLED, "systemMessage": NOT_INSTALLED })
        }
        (_, Event::Prompt) => json!({ "systemMessage": NOT_INSTALLED }),
        _ => return None,
    })
}

/// On Windows, Claude Code gives a hook to Git's bash, and the other hosts to PowerShell.
fn windows_line(host: Host, words: &[&str]) -> String {
    if host == Host::ClaudeCode || words.iter().all(|word| is_plain(word)) {
        return Vec::from_iter(words.iter().map(|word| quoted(word))).join(" ");
    }
    // PowerShell takes a line that begins with a quote for a value, unless `&` comes first.
    format!("& {}", Vec::from_iter(words.iter().map(|word| quoted_for_powershell(word))).join(" "))
}

fn is_plain(word: &str) -> bool {
    word.chars().all(|c| c.is_alphanumeric() || "-_./:".contains(c))
}

/// `word`, as one word for `sh`.
fn quoted(word: &str) -> String {
    if is_plain(word) { word.to_owned() } else { cflow_gate::command::quoted(word, false) }
}

fn quoted_for_powershell(word: &str) -> String {
    format!("'{}'", word.replace('\'', "''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_windows_each_host_gets_a_line_for_its_own_shell() {
        let full = [r"C:\Users\O'Neil $x\cflow-cli.exe", "hook"];
        assert_eq!(
            windows_line(Host::Codex, &full),
            r"& 'C:\Users\O''Neil $x\cflow-cli.exe' 'hook'"
        );
        assert_eq!(
            windows_line(Host::ClaudeCode, &full),
            r"'C:\Users\O'\''Neil $x\cflow-cli.exe' hook"
        );
        assert_eq!(windows_line(Host::Gemini, &["cflow-cli", "hook"]), "cflow-cli hook");
    }
}
