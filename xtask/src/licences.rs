//! Every dependency has a licence that `deny.toml` allows, and comes from crates.io.

use std::process::Command;

use anyhow::Result;

use crate::shell::{cargo, command, run, target, works};

pub(crate) fn check() -> Result<()> {
    // Advisories are left out: they change without a commit, and need their database.
    run(cargo_deny()?.args(["--locked", "check", "licenses", "sources"]))
}

/// The user's own, or else one in the tools' folder. conda-forge's build saves minutes.
fn cargo_deny() -> Result<Command> {
    if works(command("cargo-deny").arg("--version")) {
        return Ok(command("cargo-deny"));
    }
    let prefix = target()?.join("tools/deny");
    let program = prefix.join("bin/cargo-deny");
    if !program.exists() && works(command("micromamba").arg("--version")) {
        let create = ["create", "--yes", "--quiet", "--channel", "conda-forge", "cargo-deny"];
        run(command("micromamba").args(create).arg("--prefix").arg(prefix))?;
    } else if !program.exists() {
        run(cargo(&["install", "--locked", "--debug", "cargo-deny", "--root"]).arg(prefix))?;
    }
    Ok(command(program))
}
