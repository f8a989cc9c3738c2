//! A project folder and a user's home in a temporary folder, to try the product in.

mod mcp;
mod server;
mod talk;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

pub(crate) use self::mcp::McpClient;
pub(crate) use self::server::Server;
pub(crate) use self::talk::Talk;
use crate::shell::watch;

/// Only keeps a fault from hanging a check.
pub(crate) const PATIENCE: Duration = Duration::from_secs(300);
const GIT_CONFIG: &str =
    "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n";

pub(crate) struct Playground {
    folder: tempfile::TempDir,
    variables: Vec<(&'static str, OsString)>,
}

impl Playground {
    /// The product is the one in the folder `programs`. Nothing of the user's is in reach of it.
    pub(crate) fn new(programs: &Path) -> Result<Self> {
        let (folder, repository) = (tempfile::tempdir()?, env::current_dir()?);
        let home = folder.path().join("live/home");
        fs::create_dir_all(&home)?;
        fs::create_dir(folder.path().join("live/project"))?;
        fs::write(home.join(".gitconfig"), GIT_CONFIG)?;

        let path = env::var_os("PATH").context("there is no PATH")?;
        let first = [programs.to_owned(), repository.join("target/tools/venv/bin")];
        let mut variables = vec![
            ("PATH", env::join_paths(first.into_iter().chain(env::split_paths(&path)))?),
            ("HOME", home.into()),
            ("REPOSITORY", repository.into()),
            ("PORT", "0".into()),
            ("BRIDGE_PORT", "0".into()),
            ("CFLOW_BRIDGE_IDLE", "1".into()),
            ("CFLOW_NO_OPEN", "1".into()),
        ];
        // Rust has to be found though the home has moved.
        for (name, default) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
            let in_home = || Some(env::home_dir()?.join(default).into());
            variables.extend(env::var_os(name).or_else(in_home).map(|value| (name, value)));
        }
        variables.extend(env::var_os("RUSTUP_TOOLCHAIN").map(|value| ("RUSTUP_TOOLCHAIN", value)));
        Ok(Self { folder, variables })
    }

    pub(crate) fn project(&self) -> PathBuf {
        self.folder.path().join("live/project")
    }

    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.variables.iter().cloned());
        command.current_dir(self.project()).stdin(Stdio::null());
        command
    }

    /// What `script` prints. It fails at the first command that does.
    pub(crate) fn sh(&self, script: &str) -> Result<String> {
        let (status, printed) = watch(self.command("bash").args(["-ec", script]), PATIENCE)?;
        ensure!(status.success(), "a script failed:\n{printed}");
        Ok(printed)
    }

    /// Remembers the project and the home as they are.
    pub(crate) fn save(&self) -> Result<()> {
        self.sh("cp -a ../../live ../../saved").map(drop)
    }

    /// Brings back what was saved, at the same path, by which the gate knows a work tree.
    pub(crate) fn restore(&self) -> Result<()> {
        self.sh("cd ../..; rm -rf live; cp -a saved live").map(drop)
    }
}
