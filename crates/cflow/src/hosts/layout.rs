//! What each host must find in which of its files.

use std::path::PathBuf;

use cflow_core::Result;
use serde_json::{Value, json};

use super::hook_commands::{Event, NOT_INSTALLED};
use super::{Host, Machine, cindy};

/// Stands in every script that is wholly cflow's.
pub(super) const SIGNATURE: &str = "Written by `cflow-cli init`";
const OPENCODE_PLUGIN: &str = include_str!("../../plugins/opencode.mjs");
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
                vec![json(self.claude_desktop().join("claude_desktop_config.json"), standard(full))]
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

/// `script`, with its one-line constant `name` set to `value`.
pub(super) fn with_constant(script: &str, name: &str, value: &Value) -> String {
    let start = format!("const {name} = ");
    let set = |line: &str| {
        if line.starts_with(&start) { format!("{start}{value};\n") } else { format!("{line}\n") }
    };
    script.lines().map(set).collect()
}
