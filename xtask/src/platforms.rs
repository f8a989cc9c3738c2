//! Type-checks the workspace for macOS and Windows, with the oldest Rust that it supports.
//!
//! Nothing is linked or run, so the C code of dependencies need not be compiled.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::shell::{self, command, run};
use crate::tools;

pub(crate) const MACOS: &str = "aarch64-apple-darwin";
const WINDOWS: &str = "x86_64-pc-windows-msvc";
const RUST: &str = concat!(env!("CARGO_PKG_RUST_VERSION"), ".0");

/// Stands in for the C compiler, the archiver and the linker: it writes each output as an empty file.
const NO_COMPILER: &str = r#"for word in "$@"; do
  case "$previous $word" in *" -out:"* | *" /OUT:"*) : > "${word#*:}" ;; "-o "* | *.a) : > "$word" ;; esac
  previous=$word
done
"#;

pub(crate) fn check() -> Result<()> {
    let toolchain = Toolchain::install()?;
    let mut clippy = toolchain.cargo()?;
    clippy.args(["clippy", "--workspace", "--locked", "--target", MACOS, "--target", WINDOWS]);
    // Temporal's SDK would double the time, and the crate has no code for any one system.
    clippy.args(["--exclude", "cflow-temporal"]);
    run(clippy.args(["--", "--deny", "warnings"]))
}

/// A pinned Rust with the standard libraries of both systems.
pub(crate) struct Toolchain {
    prefix: PathBuf,
}

impl Toolchain {
    pub(crate) fn install() -> Result<Self> {
        let prefix = std::path::absolute(format!("target/tools/rust-{RUST}"))?;
        let packages = [
            format!("rust={RUST}"),
            format!("rust-std-{MACOS}={RUST}"),
            format!("rust-std-{WINDOWS}={RUST}"),
        ];
        tools::conda("rustc", &packages.each_ref().map(String::as_str), &prefix)?;
        Ok(Self { prefix })
    }

    /// Where it builds. Another compiler's output cannot be shared.
    pub(crate) fn output() -> Result<PathBuf> {
        Ok(shell::target()?.join("platforms"))
    }

    pub(crate) fn program(&self, name: &str) -> PathBuf {
        self.prefix.join("bin").join(name)
    }

    pub(crate) fn cargo(&self) -> Result<Command> {
        let own_path = std::env::var_os("PATH").unwrap_or_default();
        let path = [self.prefix.join("bin")].into_iter().chain(std::env::split_paths(&own_path));
        let mut cargo = command(self.program("cargo"));
        cargo.env("PATH", std::env::join_paths(path)?).env("CARGO", self.program("cargo"));
        // `cargo run` points the loader at its own toolchain's libraries.
        cargo.env_remove("LD_LIBRARY_PATH");
        cargo.env("CARGO_TARGET_DIR", Self::output()?).env("CFLOW_WEB", "skip");
        cargo.env("CARGO_INCREMENTAL", "0").env("CARGO_PROFILE_DEV_DEBUG", "false");
        let no_compiler = self.script("no-compiler", NO_COMPILER)?;
        for target in [MACOS, WINDOWS] {
            for tool in ["CC", "CXX", "AR"] {
                cargo.env(format!("{tool}_{}", target.replace('-', "_")), &no_compiler);
            }
            // The build script of `cflow-host` links a program.
            let target = target.replace('-', "_").to_uppercase();
            cargo.env(format!("CARGO_TARGET_{target}_LINKER"), &no_compiler);
        }
        Ok(cargo)
    }

    /// Installs a shell script beside the toolchain's programs.
    pub(crate) fn script(&self, name: &str, body: &str) -> Result<PathBuf> {
        let path = self.program(name);
        fs::write(&path, format!("#!/bin/sh\n{body}"))?;
        make_executable(&path)?;
        Ok(path)
    }
}

fn make_executable(path: &Path) -> Result<()> {
    shell::read(command("chmod").arg("+x").arg(path)).map(drop)
}
