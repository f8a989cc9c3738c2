//! The programs that cflow is measured against. Each is installed when it is first needed.

use std::env::{join_paths, split_paths, var_os};
use std::fs;
use std::path::{Path, PathBuf, absolute};
use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;

use super::figures::Sample;
use crate::shell::{command, read};
use crate::tools::{npm_ci, python_venv, temporal};

const PINS: &str = "xtask/peers";
const INSTALLED: &str = "target/bench";

/// The durable workflow engines that `peers.py` runs.
pub(super) struct Engines {
    python: PathBuf,
    temporal_bin: PathBuf,
}

impl Engines {
    pub(super) const NAMES: [&str; 3] = ["langgraph", "dbos", "temporal"];

    pub(super) fn install() -> Result<Self> {
        let venv = absolute(INSTALLED)?.join("venv");
        python_venv(PINS.as_ref(), &venv)?;
        let mut temporal_bin = temporal()?;
        temporal_bin.pop();
        Ok(Self { python: venv.join("bin/python"), temporal_bin })
    }

    pub(super) fn measure(&self, peer: &str, workload: &str, size: usize) -> Result<Sample> {
        #[derive(Deserialize)]
        struct Printed {
            seconds: f64,
            mebibytes: f64,
        }
        let path = var_os("PATH").unwrap_or_default();
        let path = join_paths([self.temporal_bin.clone()].into_iter().chain(split_paths(&path)))?;
        let mut python = command(&self.python);
        python.arg(Path::new(PINS).join("peers.py")).args([peer, workload, &size.to_string()]);
        let Printed { seconds, mebibytes } =
            serde_json::from_str(&read(python.env("PATH", path))?)?;
        Ok(Sample { time: Duration::from_secs_f64(seconds), mebibytes })
    }
}

/// Node itself. A version manager's stand-in would add its own start to the peer's.
pub(super) fn node() -> Result<PathBuf> {
    Ok(read(command("node").args(["--print", "process.execPath"]))?.trim().into())
}

/// The script of a minimal server on the Node SDK, beside the packages that it imports.
pub(super) fn node_server() -> Result<PathBuf> {
    let folder = absolute(INSTALLED)?.join("node");
    npm_ci(PINS.as_ref(), &folder)?;
    let script = folder.join("server.mjs");
    fs::copy(Path::new(PINS).join("server.mjs"), &script)?;
    Ok(script)
}
