//! Examines what the gate needs of a machine, and says how to mend what is wrong.

use std::path::Path;
use std::process::Command;

use cflow_core::{Error, Result};
use cflow_gate::command::{Author, Reading, VerifyCommand, Work};
use cflow_host::{read_text, variable};
use serde::Serialize;
use serde_json::Value;

use super::rehearsal::{program_of, version_of};
use super::{Host, Machine, json, toml};
use crate::gate::checks_every_turn;
use crate::{Config, Gate, Mode, hooks_are_on};

/// How one thing stands, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Health {
    /// It works.
    Ok,
    /// The gate works, and does less than it could.
    Warn,
    /// The gate, or this part of it, does not work.
    Fail,
}

/// One thing that was examined.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Examined {
    /// `git`, `audit`, `runner`, `sandbox`, `hosts`, `turns`, or the name of a host.
    pub name: &'static str,
    /// How it stands.
    pub status: Health,
    /// What was found.
    pub detail: String,
    /// What to do, unless it works.
    pub fix: Option<String>,
}

impl Examined {
    fn ok(name: &'static str, detail: impl Into<String>) -> Self {
        Self { name, status: Health::Ok, detail: detail.into(), fix: None }
    }

    fn warn(name: &'static str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { status: Health::Warn, fix: Some(fix.into()), ..Self::ok(name, detail) }
    }

    fn fail(name: &'static str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { status: Health::Fail, ..Self::warn(name, detail, fix) }
    }

    fn refused(name: &'static str, error: &Error) -> Self {
        Self::fail(name, error.worst().to_string(), &error.worst().next)
    }
}

impl Machine {
    /// Examines git, the audit record, the project's test command, the sandbox and the hosts. It
    /// runs none of the project's tests, and starts a host only to ask for its version.
    pub async fn examine(&self) -> Vec<Examined> {
        let mut examined = vec![self.git()];
        match async { Gate::open(Config::from_env()?).await }.await {
            Ok(gate) => {
                examined.push(
                    audit(&gate).await.unwrap_or_else(|error| Examined::refused("audit", &error)),
                );
                examined.extend(
                    self.runners(&gate)
                        .await
                        .unwrap_or_else(|error| vec![Examined::refused("runner", &error)]),
                );
                gate.close().await;
            }
            Err(error) => examined.push(Examined::refused("audit", &error)),
        }
        examined.push(if crate::flows::has_sandbox() {
            Examined::ok("sandbox", "Landlock confines the writes of agents in flows.")
        } else {
            let fix = "Use Linux 5.13 or later with Landlock, and unset `CFLOW_SANDBOX`.";
            Examined::warn("sandbox", "The writes of agents in flows are not confined.", fix)
        });
        let hosts = self.hosts();
        if hosts.is_empty() {
            examined.push(Examined::warn(
                "hosts",
                "No agent host was found.",
                "Run `cflow-cli init --target HOST`.",
            ));
        } else if !hooks_are_on() {
            let fix = "Unset `CFLOW_HOOKS` and `CFLOW_AGENT` before you start a host.";
            examined.push(Examined::warn(
                "hosts",
                "Hooks are switched off in this environment.",
                fix,
            ));
        }
        examined.extend(self.turns(&hosts));
        for host in hosts {
            examined.push(self.host(host).await);
        }
        examined
    }

    fn git(&self) -> Examined {
        let version =
            Command::new("git").arg("--version").output().ok().filter(|it| it.status.success());
        let version = version.map(|it| String::from_utf8_lossy(&it.stdout).trim().to_owned());
        match (version, self.project().is_ok_and(|it| it.is_repository())) {
            (Some(version), true) => Examined::ok("git", version),
            (None, true) => Examined::fail(
                "git",
                "Git could not be started.",
                "Install git, and put it on `PATH`.",
            ),
            (_, false) => Examined::warn(
                "git",
                "This is no git repository: tasks work, and `check` does not.",
                "Run it in the project's folder, or run `git init`.",
            ),
        }
    }

    async fn runners(&self, gate: &Gate) -> Result<Vec<Examined>> {
        let Ok(project) = self.project() else { return Ok(Vec::new()) };
        let commands = gate.in_folder(project.path()).default_commands().await?;
        if commands.is_empty() {
            return Ok(vec![Examined::warn(
                "runner",
                "No test command was detected.",
                "Set `verify` in `cflow.toml`.",
            )]);
        }
        let examine = |(command, reading): &(VerifyCommand, Reading)| {
            let folder = Path::new(&project.root).join(command.folder.to_string());
            let is_missing =
                |program: &&str| which::which_in(program, variable("PATH"), &folder).is_err();
            match command.program().filter(is_missing) {
                Some(program) => Examined::fail(
                    "runner",
                    format!("`{}` needs `{program}`, which was not found.", command.text),
                    "Install it, or set `verify` in `cflow.toml`.",
                ),
                None => describe_command(command, reading),
            }
        };
        Ok(commands.iter().map(examine).collect())
    }

    /// Whether an agent that opens no task is checked, if one of `hosts` has hooks.
    fn turns(&self, hosts: &[Host]) -> Option<Examined> {
        let project = self.project().ok().filter(|_| hosts.iter().any(|it| it.has_hooks()))?;
        Some(match checks_every_turn(project) {
            Ok(true) => Examined::ok("turns", "Every turn that changes files is checked."),
            Ok(false) => Examined::warn(
                "turns",
                "An agent that opens no task is not checked.",
                "Set `check_every_turn = true` in `cflow.toml`.",
            ),
            Err(error) => Examined::refused("turns", &error),
        })
    }

    async fn host(&self, host: Host) -> Examined {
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
                None => detail += &format!(" `{program}` gave no version, or is not on `PATH`."),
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

/// Says what `command` would really run, as far as its words and the package's scripts tell.
fn describe_command(command: &VerifyCommand, reading: &Reading) -> Examined {
    let (text, calls) = (&command.text, reading.test_calls().collect::<Vec<_>>().join("`, `"));
    if reading.work.contains(&Work::Tests) {
        return Examined::ok(
            "runner",
            format!("`{text}` runs `{calls}`, which is read test by test."),
        );
    } else if !reading.work.contains(&Work::Unknown) && !reading.work.is_empty() {
        return Examined::ok(
            "runner",
            format!("`{text}` runs no tests, and counts by its exit code."),
        );
    }
    let detail = format!(
        "`{text}` names no test runner that cflow knows. Unless `{calls}` starts one, only its \
         exit code counts."
    );
    if command.author == Author::Detection {
        let fix = "Check that it runs your tests, and then set it as `verify` in `cflow.toml`.";
        return Examined::warn("runner", detail, fix);
    }
    Examined::ok("runner", detail)
}

async fn audit(gate: &Gate) -> Result<Examined> {
    let length = gate.checkpoint().await?.length;
    let is_in_environment = ["CFLOW_AUDIT_KEY", "CARLOS_FLOW_AUDIT_KEY", "CFLOW_AUDIT_KEY_FILE"]
        .into_iter()
        .any(|it| variable(it).is_some());
    let key_file = cflow_host::Home::default_path()?.join("audit.key");
    let fix = format!("Put a secret of 16 or more characters in `{}`.", key_file.display());
    Ok(match gate.audit_mode() {
        Mode::Plain => Examined::warn(
            "audit",
            format!("The chain of {length} records is `plain`: whoever can write it can forge it."),
            fix,
        ),
        _ if is_in_environment && !key_file.exists() => Examined::warn(
            "audit",
            "The chain is `hmac`, and its key is in the environment, which some hosts withhold from their servers.",
            format!("Put the same key in `{}`.", key_file.display()),
        ),
        _ => Examined::ok("audit", format!("The chain of {length} records is `hmac`.")),
    })
}

fn read_json(path: &Path) -> Option<Value> {
    json::value(&read_text(path).ok()??)
}
