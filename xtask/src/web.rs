//! The workbench's web app, through npm.

use std::process::Command;

use anyhow::Result;

use crate::shell::{command, run};

pub(crate) const FOLDER: &str = "crates/cflow-http/web";

pub(crate) fn npm(arguments: &[&str]) -> Command {
    let mut npm = command("npm");
    npm.args(arguments).current_dir(FOLDER);
    npm
}

/// Installs what its linters and tests need.
pub(crate) fn install() -> Result<()> {
    run(&mut npm(&["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]))
}
