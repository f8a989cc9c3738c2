//! Examines what the gate needs of a machine, and says how to mend what is wrong.

use std::path::Path;
use std::process::Command;

use cflow_core::{Error, Result};
use cflow_host::variable;
use serde::Serialize;

use super::{Host, Machine, runner_health};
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
    pub(super) fn ok(name: &'static str, detail: impl Into<String>) -> Self {
        Self { name, status: Health::Ok, detail: detail.into(), fix: None }
    }

    pub(super) fn warn(
        name: &'static str,
        detail: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self { status: Health::Warn, fix: Some(fix.into()), ..Self::ok(name, detail) }
    }

    pub(super) fn fail(
        name: &'static str,
        detail: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self { status: Health::Fail, ..Self::warn(name, detail, fix) }
    }

    pub(super) fn refused(name: &'static str, error: &Error) -> Self {
        Self::fail(name, error.worst().to_string(), &error.worst().next)
    }
}

impl Machine {
    /// Examines git, the audit record, the project's test command, the sandbox and the hosts. It
    /// runs none of the project's tests, and starts a host only to ask for its version, and Python
    /// only to ask for a module.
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
            Examined::ok("sandbox", "Linux confines the writes of agents in flows.")
        } else {
            let fix =
                "Use Linux 5.19 or later with its Landlock sandbox, and unset `CFLOW_SANDBOX`.";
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
        Ok(runner_health::examine(Path::new(&project.root), &commands))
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
            format!(
                "The audit record (length {length}) has no key, so whoever can write it can forge it."
            ),
            fix,
        ),
        _ if is_in_environment && !key_file.exists() => Examined::warn(
            "audit",
            "The audit record's key is in the environment, which some hosts withhold from their servers.",
            format!("Put the same key in `{}`.", key_file.display()),
        ),
        _ => Examined::ok(
            "audit",
            format!("The audit record (length {length}) is sealed with a key."),
        ),
    })
}
