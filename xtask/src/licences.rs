//! Every dependency has a licence that `deny.toml` allows, and comes from the public registry.

use anyhow::Result;

use crate::shell::{command, run};
use crate::tools::conda_unless_present;

pub(crate) fn check() -> Result<()> {
    let cargo_deny = conda_unless_present("cargo-deny", "--version", "cargo-deny")?;
    // Advisories are left out: they change without a commit, and need their database.
    run(command(cargo_deny).args(["--locked", "check", "licenses", "sources"]))
}
