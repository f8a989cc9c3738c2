//! Tries a host's hooks as the host would call them, and asks the host for its version.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use cflow_core::{Code, Error, Result};
use cflow_gate::card::Draft;
use cflow_host::IoContext;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use super::hook_commands::Event;
use super::{Host, Machine};
use crate::tools::Start;
use crate::{Config, Gate};

const PATIENCE: Duration = Duration::from_secs(60);
const REQUEST: &str = "Correct the greeting";
const POLICY: &str = if cfg!(windows) {
    "verify = 'if exist greeting.broken exit 1'"
} else {
    "verify = 'test ! -e greeting.broken'"
};

/// The program of `host`, and the versions of it that cflow's hooks have been tried in.
pub(super) fn program_of(host: Host) -> Option<(&'static str, &'static [&'static str])> {
    Some(match host {
        Host::ClaudeCode => ("claude", &["2.1.318"]),
        Host::Codex => ("codex", &["0.172.0"]),
        Host::Gemini => ("gemini", &["0.72.0"]),
        Host::OpenCode => ("opencode", &["1.19.5", "2.2.5"]),
        Host::VsCode => ("copilot", &["1.0.102"]),
        Host::Cline => ("cline", &["3.0.76"]),
        _ => return None,
    })
}

/// What `program --version` says, if it is installed and answers.
pub(super) async fn version_of(program: &str) -> Option<String> {
    let mut command = Command::new(which::which(program).ok()?);
    command.arg("--version").stdin(Stdio::null()).kill_on_drop(true);
    let output = tokio::time::timeout(PATIENCE, command.output()).await.ok()?.ok()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    let mut words = printed.split_whitespace().map(|word| word.trim_matches(['v', '.', ',']));
    let is_version = |word: &&str| {
        word.starts_with(|c: char| c.is_ascii_digit()) && word.matches('.').count() > 1
    };
    words.find(is_version).map(str::to_owned)
}

impl Machine {
    /// Plays a write outside the scope and a false "done" through the hook commands of `host`, in
    /// a project and a home of their own. It is refused unless the hooks stop both.
    pub(super) async fn rehearse(&self, host: Host) -> Result<()> {
        let stage = tempfile::tempdir().at(&std::env::temp_dir())?;
        let (project, home) = (stage.path().join("project"), stage.path().join("home"));
        std::fs::create_dir(&project).at(&project)?;
        let write = |name, text| std::fs::write(project.join(name), text).at(&project);
        write("cflow.toml", POLICY)?;
        let machine = Self { gate_home: Some(home.display().to_string()), ..self.clone() };
        let call = |event, fields| machine.call_hook(host, event, &project, fields);

        call(Event::Prompt, json!({ "hook_event_name": "UserPromptSubmit", "prompt": REQUEST }))
            .await?;
        let mut draft = Draft::default();
        (draft.goal, draft.quote) = (REQUEST.into(), REQUEST.into());
        draft.scope = vec!["greeting.*".into()];
        draft.acceptance = vec!["It greets".into()];
        let gate = Gate::open(Config::at(&home)).await?;
        let started = gate.in_folder(&project).call(Start::new(draft, REQUEST)).await;
        gate.close().await;
        started?;

        let edit = json!({
            "hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": { "file_path": "other" },
        });
        let answer = call(Event::Edit, edit).await?;
        need(&answer, Code::OutOfScope, "did not deny a write outside the scope")?;
        write("greeting.broken", "")?;
        let done = json!({ "hook_event_name": "Stop", "last_assistant_message": "Done." });
        let answer = call(Event::Stop, done).await?;
        need(&answer, Code::VerifyFailed, "did not send a false \"done\" back")
    }

    /// All that the hook prints.
    async fn call_hook(
        &self,
        host: Host,
        event: Event,
        project: &Path,
        mut payload: Value,
    ) -> Result<String> {
        payload["cwd"] = project.display().to_string().into();
        let program = if host == Host::Codex { &self.program } else { self.shared_program() };
        let mut command =
            Command::from(cflow_host::process::shell(&self.shell_line(host, program, event)));
        command.current_dir(project).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut hook = command.spawn().at(Path::new(program))?;
        if let Some(mut input) = hook.stdin.take() {
            // A hook that ends without reading shows that in what it prints.
            let _ = input.write_all(payload.to_string().as_bytes()).await;
        }
        let output = tokio::time::timeout(PATIENCE, hook.wait_with_output()).await;
        let output = output.map_err(|_| broken("did not answer in a minute", ""))?;
        let output = output.at(Path::new(program))?;
        Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
    }
}

fn need(answer: &str, code: Code, fault: &str) -> Result<()> {
    if answer.contains(&code.to_string()) { Ok(()) } else { Err(broken(fault, answer)) }
}

fn broken(fault: &str, answer: &str) -> Error {
    let message = format!("In a trial, they {fault}. {:.300}", answer.trim());
    Error::new(
        Code::SetupBroken,
        "hooks",
        message.trim_end(),
        "Correct that, or install cflow again.",
    )
}
