//! Examines one host: its files, whether it would run the hooks, and whether those work.

use std::path::Path;

use cflow_host::{read_text, variable};
use serde_json::Value;

use super::rehearsal::{program_of, version_of};
use super::{Examined, Health, Host, Machine, json, toml};
use crate::hooks_are_on;

impl Machine {
    pub(super) async fn host(&self, host: Host) -> Examined {
        let (name, setup) = (host.name(), self.plan_setup(&[host]));
        let init = format!("Run `cflow-cli init --target {host}`.");
        if let Some(refusal) = setup.findings.iter().find(|it| it.blocks()) {
            let status = if self.project().is_ok() { Health::Fail } else { Health::Warn };
            return Examined { status, ..Examined::refused(name, &refusal.clone().into()) };
        }
        match (setup.files.first(), self.obstacle(host)) {
            (Some(_), _) if self.plan_removal(&[host]).files.is_empty() => {
                Examined::warn(name, "It is here, and not set up.", init)
            }
            (Some(file), _) => {
                let detail = format!(
                    "`{}` lacks a part of cflow, or names another program or home.",
                    file.path().display()
                );
                Examined::fail(name, detail, init)
            }
            (None, Some((detail, fix))) => Examined::fail(name, detail, fix),
            (None, None) if host.has_hooks() => self.hooked_host(host).await,
            (None, None) => Examined::ok(name, "Its server is set up. It has no hooks."),
        }
    }

    /// Tries the hooks of a host whose files are in order.
    async fn hooked_host(&self, host: Host) -> Examined {
        let (name, mut detail) = (host.name(), "Its server and hooks are set up.".to_owned());
        if hooks_are_on() {
            if let Err(error) = self.rehearse(host).await {
                return Examined::refused(name, &error);
            }
            detail = "Its hook commands denied a write and sent a false \"done\" back.".into();
        }
        let mut doubt = self.shortcoming(host);
        match program_of(host) {
            None => detail += " cflow has not been tried in this host.",
            Some((program, tried)) => match version_of(program).await {
                None => {
                    detail += &format!(" `{program}` gave no version, or is not on `PATH`.");
                    // VS Code runs its hooks without Copilot's command line.
                    if host != Host::VsCode {
                        doubt = doubt.or(Some((
                            "Nothing may be there to call them.",
                            "Install it. If you use it inside an editor, have it say a false \"done\" once, and see that it is sent back.",
                        )));
                    }
                }
                Some(version) => {
                    let major = |version: &str| version.split('.').next().map(str::to_owned);
                    if tried.iter().all(|it| major(it) != major(&version)) {
                        doubt = doubt.or(Some((
                            "Its hooks may work in another way.",
                            "Have it say a false \"done\" once, and see that it is sent back.",
                        )));
                    }
                    let tried = tried.join(" and ");
                    detail += &format!(" `{program}` is {version}; cflow was tried in {tried}.");
                }
            },
        }
        match doubt {
            Some((doubt, fix)) => Examined::warn(name, format!("{detail} {doubt}"), fix),
            None => Examined::ok(name, detail),
        }
    }

    /// What a host does not do though its hooks run, and the way round that.
    fn shortcoming(&self, host: Host) -> Option<(&'static str, &'static str)> {
        let servers = self.in_project(".mcp.json").ok().and_then(|path| read_json(&path));
        match host {
            Host::VsCode if servers.is_some_and(|it| it["mcpServers"]["cflow"].is_null()) => {
                Some((
                    "Copilot CLI reads only `.mcp.json`, which lacks cflow's tools.",
                    "Copy the server `cflow` into it from `.github/mcp.json`.",
                ))
            }
            Host::Cline => Some((
                "Its CLI hides the prompt, and its extension the stop, so only tasks are checked.",
                "Ask it to use `flow_start` and `flow_finish`, or run `cflow-cli check` afterwards.",
            )),
            _ => None,
        }
    }

    /// What keeps a host from running hooks that are set up, and the fix.
    fn obstacle(&self, host: Host) -> Option<(&'static str, &'static str)> {
        // The first file that has the setting decides.
        let setting = |in_project: &[&str], of_user: &str, pointer: &str| {
            let paths = in_project.iter().filter_map(|it| self.in_project(it).ok());
            paths
                .chain([self.user_home.join(of_user)])
                .find_map(|it| read_json(&it)?.pointer(pointer)?.as_bool())
        };
        let (claude, gemini) = (".claude/settings.json", ".gemini/settings.json");
        match host {
            Host::ClaudeCode
                if setting(
                    &[".claude/settings.local.json", claude],
                    claude,
                    "/disableAllHooks",
                ) == Some(true) =>
            {
                Some(("Its settings switch every hook off.", "Remove `disableAllHooks` from them."))
            }
            Host::Gemini if setting(&[gemini], gemini, "/hooksConfig/enabled") == Some(false) => {
                Some((
                    "Its settings switch every hook off.",
                    "Remove `hooksConfig.enabled` from them.",
                ))
            }
            Host::Gemini
                if setting(&[], gemini, "/security/folderTrust/enabled") != Some(false)
                    && !self.is_trusted_by_gemini() =>
            {
                Some((
                    "It does not trust this folder yet, and so ignores its hooks.",
                    "Start it here, and trust the folder.",
                ))
            }
            Host::Codex if self.are_codex_hooks_trusted() != Some(true) => Some((
                "It does not trust cflow's hooks yet, and skips them in silence.",
                "Start it, type `/hooks`, and trust cflow's three.",
            )),
            _ => None,
        }
    }

    fn is_trusted_by_gemini(&self) -> bool {
        let rules = read_json(
            &self.named("GEMINI_CLI_TRUSTED_FOLDERS_PATH", ".gemini/trustedFolders.json"),
        );
        let root = self.in_project("").unwrap_or_default();
        let rules =
            rules.iter().filter_map(Value::as_object).flatten().filter_map(|(path, level)| {
                let folder = if level == "TRUST_PARENT" {
                    Path::new(path).parent()?
                } else {
                    Path::new(path)
                };
                root.starts_with(folder).then_some((path.len(), level != "DO_NOT_TRUST"))
            });
        variable("GEMINI_CLI_TRUST_WORKSPACE").is_some_and(|it| it == "true")
            || rules.max().is_some_and(|(_, is_trusted)| is_trusted)
    }

    /// Codex keys its trust by a hook's place in the file. Whether its hash is current, only it knows.
    fn are_codex_hooks_trusted(&self) -> Option<bool> {
        let file = self.codex().join("hooks.json");
        let config = toml::parse(&read_text(&self.codex().join("config.toml")).ok()??).ok()?;
        let (hooks, states) = (read_json(&file)?, config.get("hooks")?.get("state")?);
        let is_trusted = |(event, key): (&str, &str)| {
            let groups = hooks["hooks"][event].as_array()?.iter().enumerate();
            let mut places = groups.filter_map(|(group, it)| {
                Some((group, it["hooks"].as_array()?.iter().position(json::is_own_handler)?))
            });
            let (group, handler) = places.next()?;
            let state = states.get(format!("{}:{key}:{group}:{handler}", file.display()))?;
            let is_off = state.get("enabled").and_then(|it| it.as_bool()) == Some(false);
            Some(state.get("trusted_hash").is_some() && !is_off)
        };
        let events = [
            ("UserPromptSubmit", "user_prompt_submit"),
            ("PreToolUse", "pre_tool_use"),
            ("Stop", "stop"),
        ];
        Some(events.into_iter().all(|event| is_trusted(event) == Some(true)))
    }
}

fn read_json(path: &Path) -> Option<Value> {
    json::value(&read_text(path).ok()??)
}
