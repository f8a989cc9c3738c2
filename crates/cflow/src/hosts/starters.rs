//! The files with which a project starts: a policy that has every turn checked, and trigger words.

use cflow_core::{Code, Finding, RepoPath, Result};
use cflow_gate::policy::{self, Policy};
use cflow_gate::trigger;
use cflow_host::variable;

use super::setup::{BYTE_ORDER_MARK, read};
use super::{FileEdit, Host, Machine, Plan};
use crate::gate::commands::Detected;
use crate::{Config, Gate};

const POLICY: &str = include_str!("../../starters/policy.en.toml");
const CHINESE_POLICY: &str = include_str!("../../starters/policy.zh.toml");
const TRIGGER: &str = include_str!("../../starters/trigger-config.json");
/// The line of a starting policy that a detected command replaces.
const NO_COMMAND: &str = "# verify = \"make test\"";
const SWITCH: &str = "check_every_turn";

impl Machine {
    /// Whether it is seen from a project, and not from a home folder, say.
    pub fn has_project(&self) -> bool {
        self.project().is_ok()
    }

    /// The edit that has every turn checked: a starting `cflow.toml`, or one line more in the
    /// project's own. A policy that already says whether turns are checked is left as it is.
    pub async fn plan_policy(&self) -> Result<Plan> {
        let path = self.in_project(policy::FILE_NAME)?;
        let before = read(&path)?;
        let (after, command) = match &before {
            Some(text) if text.lines().any(|line| line.trim_start().starts_with(SWITCH)) => {
                return Ok(Plan::default());
            }
            Some(text) => (with_switch(text), None),
            None => {
                let command = self.detected_command().await?;
                (starting_policy(command.command()), Some(command))
            }
        };
        Policy::parse(&RepoPath::ROOT.child(policy::FILE_NAME), after.as_bytes())?;
        // A hook finds its Python on the `PATH` with which the host was started.
        let needs_environment = cflow_host::variable("VIRTUAL_ENV").is_some()
            && matches!(&command, Some(Detected::One(command)) if command.starts_with("python"));
        let tests = match command {
            Some(Detected::ByPackage) => {
                "the tests of each package that it can reach must pass".into()
            }
            Some(Detected::One(command)) => format!("`{command}` must pass"),
            Some(Detected::Nothing) => {
                "the tests must pass (none were detected: set `verify`)".into()
            }
            None => "the checks must pass".into(),
        };
        let message = format!(
            "Every turn in which an agent changes files is now checked: {tests}, and a change of \
             behaviour needs a test that fails without it."
        );
        let mut next =
            format!("Commit `cflow.toml`. To switch this off, set `{SWITCH} = false` in it.");
        if needs_environment {
            next += " Start your agent with this virtual environment active.";
        }
        Ok(Plan {
            files: vec![FileEdit::of(path, before, Some(after))],
            findings: vec![Finding::new(Code::HostStep, policy::FILE_NAME, message, next)],
        })
    }

    /// The removal of a `cflow.toml` that is still as [`Self::plan_policy`] wrote it, if `plan`
    /// leaves no host whose hooks would read it.
    pub async fn plan_policy_removal(&self, plan: &Plan) -> Option<FileEdit> {
        let path = self.in_project(policy::FILE_NAME).ok()?;
        let text = read(&path).ok()??;
        let hooked = Vec::from_iter(Host::ALL.iter().copied().filter(|host| host.has_hooks()));
        let is_planned = |file: &FileEdit| plan.files.iter().any(|it| it.path() == file.path());
        if plan.files.is_empty() || !self.plan_removal(&hooked).files.iter().all(is_planned) {
            return None;
        }
        let command = self.detected_command().await.ok()?;
        let written = [POLICY, CHINESE_POLICY].map(|it| with_command(it, command.command()));
        written.contains(&text).then(|| FileEdit::of(path, Some(text), None))
    }

    /// A starting `cflow.toml` and `trigger-config.json`, where the project has none.
    pub fn plan_starters(&self) -> Vec<FileEdit> {
        let starter = |(name, text): (&str, String)| {
            let path = self.in_project(name).ok().filter(|it| it.symlink_metadata().is_err())?;
            Some(FileEdit::of(path, None, Some(text)))
        };
        [(policy::FILE_NAME, starting_policy(None)), (trigger::Config::FILE_NAME, TRIGGER.into())]
            .into_iter()
            .filter_map(starter)
            .collect()
    }

    async fn detected_command(&self) -> Result<Detected> {
        let gate = Gate::open(Config::from_env()?).await?;
        let commands = gate.in_folder(self.in_project("")?).detected_commands().await;
        gate.close().await;
        commands
    }
}

fn starting_policy(command: Option<&str>) -> String {
    let locale = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(variable);
    let is_chinese = locale.is_some_and(|it| it.starts_with("zh"));
    with_command(if is_chinese { CHINESE_POLICY } else { POLICY }, command)
}

fn with_command(policy: &str, command: Option<&str>) -> String {
    let Some(command) = command else { return policy.into() };
    policy.replace(NO_COMMAND, &format!("verify = {}", toml_edit::Value::from(command)))
}

/// A key after a table would belong to that table, so the line goes first.
fn with_switch(policy: &str) -> String {
    let text = policy.trim_start_matches(BYTE_ORDER_MARK);
    let mark = &policy[..policy.len() - text.len()];
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    format!("{mark}{SWITCH} = true{line_end}{text}")
}
