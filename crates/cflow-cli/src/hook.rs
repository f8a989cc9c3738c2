//! `hook HOST`: one payload in, and one answer out, in the host's own words and exit statuses.

use std::io::{IsTerminal, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use cflow::{
    Code, Config, Decision, Error, Gate, HookCall, HookReply, Host, MAX_PAYLOAD_BYTES, Result,
};

use crate::args::HookArgs;
use crate::{bad_usage, block_on, io_error};

pub(crate) fn run(HookArgs { host, home }: HookArgs) -> ExitCode {
    let reply = match read(host) {
        Ok(call) => {
            let decision = catch_unwind(AssertUnwindSafe(|| decide(host, &call, home)))
                .unwrap_or_else(|_| {
                    Err(Error::new(
                        Code::HookCrashed,
                        "hook",
                        "It met a bug in cflow.",
                        "Please report it.",
                    ))
                });
            call.answer(&decision.unwrap_or_else(|error| call.decide_on_failure(&error)))
        }
        Err(_) if !cflow::hooks_are_on() => HookReply::default(),
        Err(error) => HookReply::unreadable(host, &error),
    };
    let is_said =
        say(std::io::stdout(), &reply.stdout).and(say(std::io::stderr(), &reply.stderr)).is_ok();
    ExitCode::from(if is_said { reply.status } else { 2 })
}

fn read(host: Host) -> Result<HookCall> {
    if std::io::stdin().is_terminal() {
        return Err(bad_usage("A host calls this, with a payload on standard input."));
    }
    let mut payload = Vec::new();
    let read = std::io::stdin().take(MAX_PAYLOAD_BYTES as u64 + 1).read_to_end(&mut payload);
    read.map_err(|error| io_error(Path::new("standard input"), &error))?;
    host.read(&payload)
}

fn decide(host: Host, call: &HookCall, home: Option<PathBuf>) -> Result<Decision> {
    // A host that has borrowed another's hooks may have its own too, and one answer is enough.
    // Devin Local's payloads look like Claude Code's, so only its variable tells it.
    let is_devin = host == Host::ClaudeCode && std::env::var_os("DEVIN_PROJECT_DIR").is_some();
    let caller = if is_devin { Host::Windsurf } else { call.host };
    let is_second = || {
        let machine = crate::init::machine(call.folder.as_deref().unwrap_or(".").as_ref());
        machine.is_ok_and(|machine| machine.is_hooked(caller))
    };
    if !cflow::hooks_are_on() || !call.needs_gate() || (caller != host && is_second()) {
        return Ok(Decision::Allow);
    }
    block_on(async {
        let gate = Gate::open(home.map_or_else(Config::from_env, Config::from_env_at)?).await?;
        let decision = gate.hook(call).await;
        gate.close().await;
        decision
    })
}

fn say(mut out: impl Write, text: &str) -> std::io::Result<()> {
    if text.is_empty() { Ok(()) } else { writeln!(out, "{text}") }
}
