//! What each host must find in which of its files.

use std::path::PathBuf;

use cflow_core::Result;
use serde_json::{Value, json};

use super::{Host, Machine, cindy};

/// Stands in every script that is wholly cflow's.
pub(super) const SIGNATURE: &str = "Written by `cflow-cli init`";
/// A stop hook runs the proof, and a host that gives up on it lets the agent go.
const STOP_SECONDS: u32 = 2 * 60 * 60;
const OPENCODE_PLUGIN: &str = include_str!("../../plugins/opencode.mjs");

/// cflow's part of one file.
pub(super) struct Part {
    pub(super) path: PathBuf,
    pub(super) content: Content,
}

pub(super) enum Content {
    /// Entries in a JSON file that may hold the user's too.
    Json(Vec<Entry>),
    /// The server in Codex's TOML, as a patch.
    CodexServer(Value),
    /// A whole file. One that is there already is cflow's if it holds `sign`.
    Whole { text: String, sign: &'static str, mode: u16 },
}

pub(super) enum Entry {
    /// The server named `cflow` in the object at `under`. A null in `patch` removes its key.
    Server { under: &'static [&'static str], patch: Value },
    /// An item of `hooks.EVENT`: a handler, or a group that holds one.
    Hook { event: &'static str, item: Value },
    /// The version of the file's format, if it names none.
    Version,
}

impl Machine {
    pub(super) fn parts(&self, host: Host) -> Result<Vec<Part>> {
        let json = |path, entries| Part { path, content: Content::Json(entries) };
        let project = |path, entries| self.in_project(path).map(|path| json(path, entries));
        let server = |under, program| Entry::Server { under, patch: self.server(host, program) };
        let (shared, full) = (self.shared_program(), &*self.program);
        let standard = |program| vec![server(&["mcpServers"], program)];
        Ok(match host {
            Host::ClaudeCode => vec![
                project(".mcp.json", standard(shared))?,
                project(".claude/settings.json", self.hooks(host, shared))?,
            ],
            // Its project files count only in a trusted project, and are otherwise skipped in silence.
            Host::Codex => vec![
                Part {
                    path: self.codex().join("config.toml"),
                    content: Content::CodexServer(self.server(host, full)),
                },
                json(self.codex().join("hooks.json"), self.hooks(host, full)),
            ],
            Host::Gemini => {
                let entries = standard(shared).into_iter().chain(self.hooks(host, shared));
                vec![project(".gemini/settings.json", entries.collect())?]
            }
            Host::OpenCode => self.opencode()?,
            Host::Cursor => vec![
                project(".cursor/mcp.json", standard(shared))?,
                project(".cursor/hooks.json", self.hooks(host, shared))?,
            ],
            Host::VsCode => vec![
                project(".vscode/mcp.json", vec![server(&["servers"], shared)])?,
                project(".github/hooks/cflow.json", self.hooks(host, shared))?,
            ],
            Host::Windsurf => {
                let folders = self.windsurf();
                let has_any = folders.iter().any(|it| it.exists());
                let folders = folders.into_iter().filter(|it| it.exists() || !has_any);
                let servers =
                    folders.map(|folder| json(folder.join("mcp_config.json"), standard(full)));
                servers
                    .chain([project(".windsurf/hooks.json", self.hooks(host, shared))?])
                    .collect()
            }
            Host::Cline => {
                let name = "settings/cline_mcp_settings.json";
                let own = self.named("CLINE_MCP_SETTINGS_PATH", &format!(".cline/data/{name}"));
                let in_vscode =
                    Some(self.cline_in_vscode()).filter(|it| it.exists()).map(|it| it.join(name));
                let servers =
                    [own].into_iter().chain(in_vscode).map(|path| Ok(json(path, standard(full))));
                let scripts =
                    ["UserPromptSubmit", "PreToolUse"].map(|event| self.cline_script(event));
                servers.chain(scripts).collect::<Result<_>>()?
            }
            Host::ClaudeDesktop => {
                vec![json(
                    self.app_data().join("Claude/claude_desktop_config.json"),
                    standard(full),
                )]
            }
            _ => cindy::parts(self),
        })
    }

    fn server(&self, host: Host, program: &str) -> Value {
        let environment = self.environment(host);
        match host {
            Host::OpenCode => {
                json!({ "type": "local", "command": [program, "mcp"], "environment": environment })
            }
            Host::VsCode => {
                json!({ "type": "stdio", "command": program, "args": ["mcp"], "env": environment })
            }
            _ => json!({ "command": program, "args": ["mcp"], "env": environment }),
        }
    }

    /// The server and the hooks must share one home, so one that is no longer named is removed.
    pub(super) fn environment(&self, host: Host) -> Value {
        let mut environment = json!({ "CFLOW_HOME": self.gate_home });
        if !host.has_hooks() {
            // Another host's hook may listen in the same project, and never hears this one's user.
            environment["CFLOW_HOOKS"] = "off".into();
        }
        environment
    }

    fn hooks(&self, host: Host, program: &str) -> Vec<Entry> {
        let command = self.hook_command(host, program);
        // Hosts go on after any failure but status 2, and a hook that was killed gives another.
        let guard = if cfg!(windows) { command.clone() } else { format!("{command} || exit 2") };
        let [prompt, edit] =
            [&command, &guard].map(|it| json!({ "type": "command", "command": it }));
        let stop = |timeout| json!({ "type": "command", "command": command, "timeout": timeout });
        let grouped = |events: [&'static str; 3], editors: &str, timeout| {
            let groups = [
                json!({ "hooks": [prompt] }),
                json!({ "matcher": editors, "hooks": [edit] }),
                json!({ "hooks": [stop(timeout)] }),
            ];
            events.into_iter().zip(groups).collect()
        };
        let usual = ["UserPromptSubmit", "PreToolUse", "Stop"];
        let hooks: Vec<_> = match host {
            Host::ClaudeCode => grouped(usual, "Write|Edit|MultiEdit|NotebookEdit", STOP_SECONDS),
            Host::Codex => grouped(usual, "apply_patch|Bash", STOP_SECONDS),
            Host::Gemini => grouped(
                ["BeforeAgent", "BeforeTool", "AfterAgent"],
                "^(write_file|replace)$",
                STOP_SECONDS * 1000,
            ),
            Host::Cursor => vec![
                ("beforeSubmitPrompt", json!({ "command": command })),
                (
                    "preToolUse",
                    json!({ "command": command, "matcher": "Write|Delete", "failClosed": true }),
                ),
                ("stop", json!({ "command": command, "timeout": STOP_SECONDS })),
            ],
            Host::Windsurf => vec![
                ("pre_user_prompt", json!({ "command": command, "show_output": true })),
                ("pre_write_code", json!({ "command": guard, "show_output": true })),
            ],
            _ => {
                usual.into_iter().zip([prompt.clone(), edit.clone(), stop(STOP_SECONDS)]).collect()
            }
        };
        let hooks = hooks.into_iter().map(|(event, item)| Entry::Hook { event, item });
        (host == Host::Cursor).then_some(Entry::Version).into_iter().chain(hooks).collect()
    }

    fn hook_words<'a>(&'a self, host: Host, program: &'a str) -> Vec<&'a str> {
        let home = self.gate_home.iter().flat_map(|home| ["--home", home]);
        [program, "hook", host.name()].into_iter().chain(home).collect()
    }

    fn hook_command(&self, host: Host, program: &str) -> String {
        let quote = |word: &str| match word {
            _ if word.chars().all(|c| c.is_alphanumeric() || "-_./:".contains(c)) => {
                word.to_owned()
            }
            _ if cfg!(windows) => format!("\"{word}\""),
            _ => format!("'{}'", word.replace('\'', r"'\''")),
        };
        self.hook_words(host, program).into_iter().map(quote).collect::<Vec<_>>().join(" ")
    }

    fn cline_script(&self, event: &str) -> Result<Part> {
        let command = self.hook_command(Host::Cline, self.shared_program());
        let (extension, text) = if cfg!(windows) {
            (".ps1", format!("# {SIGNATURE}.\n$input | & {command}\n"))
        } else {
            ("", format!("#!/bin/sh\n# {SIGNATURE}.\nexec {command}\n"))
        };
        let path = self.in_project(&format!(".clinerules/hooks/{event}{extension}"))?;
        Ok(Part { path, content: Content::Whole { text, sign: SIGNATURE, mode: 0o755 } })
    }

    fn opencode(&self) -> Result<Vec<Part>> {
        let (host, program) = (Host::OpenCode, self.shared_program());
        let with_comments = Some(self.in_project("opencode.jsonc")?).filter(|it| it.exists());
        let path = with_comments.unwrap_or(self.in_project("opencode.json")?);
        // Its second generation keeps servers one level down.
        let config = cflow_host::read_text(&path)?.and_then(|text| super::json::value(&text));
        let servers = config.as_ref().and_then(|config| config.pointer("/mcp/servers"));
        let is_nested = servers.is_some_and(|it| it.is_object() && it.get("type").is_none());
        let under: &[_] = if is_nested { &["mcp", "servers"] } else { &["mcp"] };
        let server = Entry::Server { under, patch: self.server(host, program) };
        let text =
            with_constant(OPENCODE_PLUGIN, "COMMAND", &json!(self.hook_words(host, program)));
        Ok(vec![
            Part { path, content: Content::Json(vec![server]) },
            Part {
                path: self.in_project(".opencode/plugins/cflow.js")?,
                content: Content::Whole { text, sign: SIGNATURE, mode: 0o644 },
            },
        ])
    }
}

/// `script`, with its one-line constant `name` set to `value`.
pub(super) fn with_constant(script: &str, name: &str, value: &Value) -> String {
    let start = format!("const {name} = ");
    let set = |line: &str| {
        if line.starts_with(&start) { format!("{start}{value};\n") } else { format!("{line}\n") }
    };
    script.lines().map(set).collect()
}
