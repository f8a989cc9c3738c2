//! Running other programs.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

/// On Windows, npm's commands are scripts, which are found only by their full names.
pub(crate) const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };
pub(crate) const NPX: &str = if cfg!(windows) { "npx.cmd" } else { "npx" };

/// A command without the variables that `cargo run` set for xtask itself. Build scripts watch some
/// of them, so a nested cargo would otherwise rebuild what a plain one has just built.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if ["CARGO_PKG_", "CARGO_MANIFEST_"]
            .iter()
            .any(|prefix| name.to_string_lossy().starts_with(prefix))
        {
            command.env_remove(name);
        }
    }
    command
}

pub(crate) fn cargo(arguments: &[&str]) -> Command {
    let mut cargo = command(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(arguments);
    cargo
}

/// Cargo's `command` for the whole workspace. All such have the same features, or each would build
/// the programs anew.
pub(crate) fn cargo_on_all(command: &str, arguments: &[&str]) -> Command {
    let mut cargo = cargo(&[command, "--workspace", "--locked", "--features", "temporal"]);
    cargo.args(arguments);
    cargo
}

pub(crate) fn run(command: &mut Command) -> Result<()> {
    eprintln!("$ {}", describe(command));
    let status =
        command.status().with_context(|| format!("could not start `{}`", describe(command)))?;
    ensure!(status.success(), "`{}` failed", describe(command));
    Ok(())
}

/// What the command prints.
pub(crate) fn read(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("could not start `{}`", describe(command)))?;
    let printed = String::from_utf8(output.stdout)?;
    ensure!(output.status.success(), "`{}` failed: {printed}", describe(command));
    Ok(printed)
}

/// How the command ended and all that it printed, on either stream. It is killed after `limit`.
pub(crate) fn watch(command: &mut Command, limit: Duration) -> Result<(ExitStatus, String)> {
    // A pipe would be held open by whatever the command leaves running.
    let log = tempfile::NamedTempFile::new()?;
    command.stdout(log.as_file().try_clone()?).stderr(log.as_file().try_clone()?);
    let mut child =
        command.spawn().with_context(|| format!("could not start `{}`", describe(command)))?;
    let printed = || fs::read(&log).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let deadline = Instant::now() + limit;
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait()? {
            return Ok((status, printed()?));
        }
        std::thread::sleep(Duration::from_millis(3));
    }
    child.kill()?;
    child.wait()?;
    bail!("`{}` did not end within {limit:?}: {}", describe(command), printed()?)
}

/// Whether the command can be started, and succeeds.
pub(crate) fn works(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}

/// The folder that Cargo builds the workspace in.
pub(crate) fn target() -> Result<PathBuf> {
    let xtask = std::env::current_exe()?;
    Ok(xtask.ancestors().nth(2).context("xtask is not in a target folder")?.to_owned())
}

/// A binary of the workspace, as built with the profile whose folder is `profile`.
pub(crate) fn built(profile: &str, name: &str) -> Result<PathBuf> {
    Ok(target()?.join(profile).join(name))
}

fn describe(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}
