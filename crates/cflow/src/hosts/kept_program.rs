//! The copy of `cflow-cli` that hooks start when the program itself lies in a package manager's folder.
//!
//! `uvx` and `npx` run it from a cache, which may be cleared at any time, and npm puts a launcher in
//! front of it, which would start Node for each call.

use std::path::{Path, PathBuf};

use cflow_core::Result;
use cflow_host::{IoContext, read_text, real_path, rewrite};

use super::Machine;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Where the copy lies. It does not follow `CFLOW_HOME`, which may name a folder that is soon gone.
pub(super) fn place(user_home: &Path) -> PathBuf {
    user_home.join(".cflow").join("bin").join(format!("cflow-cli{}", std::env::consts::EXE_SUFFIX))
}

/// Whether `program` may be gone, or off `PATH`, by the time that a host calls it.
pub(super) fn is_transient(program: &Path) -> bool {
    let Some(real) = real_path(program) else { return false };
    let is_in_environment =
        real.ancestors().nth(2).is_some_and(|it| it.join("pyvenv.cfg").exists());
    // `pipx install` and `uv tool install` put a link on `PATH`, which they keep up.
    let is_linked = || {
        let mut on_path = which::which_all("cflow-cli").into_iter().flatten();
        on_path.any(|it| it.is_symlink() && real_path(&it).as_ref() == Some(&real))
    };
    real.iter().any(|name| name == "node_modules") || (is_in_environment && !is_linked())
}

impl Machine {
    /// Makes the copy of this program that the hosts are to start, if they need one.
    pub fn keep_program(&self) -> Result<()> {
        match &self.transient_program {
            Some(program) => copy(program, &place(&self.user_home)),
            None => Ok(()),
        }
    }
}

/// Replaces a copy that an older release made with `program`, so that hooks follow an upgrade.
pub fn renew_kept_program(program: &Path) -> Result<()> {
    let Some(kept) = std::env::home_dir().map(|home| place(&home)) else { return Ok(()) };
    match read_text(&kept.with_extension("version"))? {
        Some(version) if numbers(&version) < numbers(VERSION) => copy(program, &kept),
        _ => Ok(()),
    }
}

fn numbers(version: &str) -> Vec<u32> {
    version.trim().split(['.', '-']).map_while(|part| part.parse().ok()).collect()
}

fn copy(program: &Path, kept: &Path) -> Result<()> {
    let bytes = std::fs::read(program).at(program)?;
    if std::fs::read(kept).is_ok_and(|it| it != bytes) && cfg!(windows) {
        // A program that is running can be moved there, and not replaced.
        std::fs::rename(kept, kept.with_extension("old")).at(kept)?;
    }
    if !std::fs::read(kept).is_ok_and(|it| it == bytes) {
        rewrite(kept, &bytes, 0o755)?;
    }
    rewrite(&kept.with_extension("version"), VERSION.as_bytes(), 0o644)
}
