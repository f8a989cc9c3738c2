//! What each host must find in which of its files.

use std::path::PathBuf;

use cflow_core::Result;
use cflow_gate::hook::MARK;
use serde_json::{Value, json};

use super::{Host, Machine, cindy};

/// Stands in every script that is wholly cflow's.
pub(super) const SIGNATURE: &str = "Written by `cflow-cli init`";
/// A stop hook runs the proof, and a host that gives up on it lets the agent go.
const STOP_SECONDS: u32 = 2 * 60 * 60;
const OPENCODE_PLUGIN: &str = include_str!("../../plugins/opencode.mjs");
/// For a teammate who has the project's hooks, and not cflow.
const NOT_INSTALLED: &str = "[cflow] This project uses cflow, but cflow-cli was not found, so nothing is checked. To install it, see the README of cflow.";
/// Codex gives a server only a few variables and those that are named. Tests often need these.
const CODEX_VARIABLES: &[&str] = &[
    "ALL_PROXY",
    "ANDROID_HOME",
    "CARGO_HOME",
    "CARGO_TARGET_DIR",
    "CONDA_PREFIX",
    "DATABASE_URL",
    "DOCKER_HOST",
    "DOTNET_ROOT",
    "GEM_HOME",
    "GEM_PATH",
    "GOCACHE",
    "GOFLAGS",
    "GOMODCACHE",
    "GOPATH",
    "GOPRIVATE",
    "GOPROXY",
    "GOROOT",
    "GRADLE_USER_HOME",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "JAVA_HOME",
    "LD_LIBRARY_PATH",
    "NODE_EXTRA_CA_CERTS",
    "NODE_OPTIONS",
    "NODE_PATH",
    "NO_PROXY",
    "PKG_CONFIG_PATH",
    "PYTHONPATH",
    "REDIS_URL",
    "RUSTFLAGS",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "SSL_CERT_FILE",
    "VIRTUAL_ENV",
    "XDG_CACHE_HOME",
    "http_proxy",
    "https_proxy",
    "no_proxy",
];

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
    /// An item of the list `event` in the object at `under`: a handler, or a group that holds one.
    Hook { under: &'static [&'static str], event: &'static str, item: Value },
    /// An item of `hooks.EVENT` that an older cflow wrote. It is only ever removed.
    OldHook { event: &'static str },
    /// The version of the file's format, if it names none.
    Version,
}

/// When a hook is called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Event {
    Prompt,
    Edit,
    Stop,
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
                // Copilot CLI does not read VS Code's servers.
                project(".github/mcp.json", standard(shared))?,
                project(".github/hooks/cflow.json", self.hooks(host, shared))?,
            ],
            Host::Windsurf => {
                let folders = self.windsurf();
                let has_any = folders.iter().any(|it| it.exists());
                let folders = folders.into_iter().filter(|it| it.exists() || !has_any);
                let servers =
                    folders.map(|folder| json(folder.join("mcp_config.json"), standard(full)));
                let mut parts: Vec<_> = servers.collect();
                parts.push(project(".devin/hooks.v1.json", self.hooks(host, shared))?);
                let old = self.in_project(".windsurf/hooks.json")?;
                if old.exists() {
                    let events = ["pre_user_prompt", "pre_write_code"];
                    parts.push(json(old, events.map(|event| Entry::OldHook { event }).into()));
                }
                parts
            }
            Host::Cline => {
                let name = "settings/cline_mcp_settings.json";
                let own = self.named("CLINE_MCP_SETTINGS_PATH", &format!(".cline/data/{name}"));
                let in_vscode =
                    Some(self.cline_in_vscode()).filter(|it| it.exists()).map(|it| it.join(name));
                let servers =
                    [own].into_iter().chain(in_vscode).map(|path| Ok(json(path, standard(full))));
                let scripts = [
                    self.cline_script("UserPromptSubmit", Event::Prompt),
                    self.cline_script("PreToolUse", Event::Edit),
                ];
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
            Host::Codex => json!({
                "command": program, "args": ["mcp"], "env": environment, "env_vars": CODEX_VARIABLES,
            }),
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
        let mut line = self.hook_command(host, program);
        if cfg!(windows) {
            return line;
        }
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
        let quote = |word: &str| format!("'{}'", word.replace('\'', "''"));
        let words: Vec<_> = self.hook_words(host, program).into_iter().map(quote).collect();
        let (program, command) = (quote(program), words.join(" "));
        let answer = answer_without_cflow(host, event);
        let answer = answer.map(|it| format!("{}; ", quote(&it.to_string()))).unwrap_or_default();
        format!(
            "if (-not (Get-Command {program} -ErrorAction Ignore)) {{ {answer}exit 0 }}; & {command}; exit $LASTEXITCODE"
        )
    }

    fn hook_words<'a>(&'a self, host: Host, program: &'a str) -> Vec<&'a str> {
        let home = self.gate_home.iter().flat_map(|home| ["--home", home]);
        [program, "hook", host.name()].into_iter().chain(home).collect()
    }

    fn hook_command(&self, host: Host, program: &str) -> String {
        self.hook_words(host, program).into_iter().map(quoted).collect::<Vec<_>>().join(" ")
    }

    fn cline_script(&self, name: &str, event: Event) -> Result<Part> {
        let (host, program) = (Host::Cline, self.shared_program());
        let command = self.hook_command(host, program);
        let check = exit_unless_installed(host, program, event);
        let start = format!("#!/bin/sh\n# {SIGNATURE}.\n{check}\n");
        let (extension, text) = if cfg!(windows) {
            (".ps1", format!("# {SIGNATURE}.\n$input | & {command}\n"))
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
        let text = with_constant(&text, "NOT_INSTALLED", &json!(NOT_INSTALLED));
        Ok(vec![
            Part { path, content: Content::Json(vec![server]) },
            Part {
                path: self.in_project(".opencode/plugins/cflow.js")?,
                content: Content::Whole { text, sign: SIGNATURE, mode: 0o644 },
            },
        ])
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

/// `word`, as one word of this system's shell.
fn quoted(word: &str) -> String {
    match word {
        _ if word.chars().all(|c| c.is_alphanumeric() || "-_./:".contains(c)) => word.to_owned(),
        _ if cfg!(windows) => format!("\"{word}\""),
        _ => format!("'{}'", word.replace('\'', r"'\''")),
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
