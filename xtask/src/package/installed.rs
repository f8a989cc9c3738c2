//! Has each package judge a change as a new user would: outside the checkout, with no Rust on
//! `PATH`, an empty cache and no registry.

use std::env::consts::EXE_SUFFIX;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::VERSION;
use crate::operations::CLI;
use crate::playground::PATIENCE;
use crate::shell::{NPX, command, read, watch};

/// The project is one for Node, whose test runner needs no install on any system.
const OLD: [(&str, &str); 2] = [
    ("cflow.toml", "verify = \"node --test\"\n"),
    ("price.js", "exports.price = (total, off) => total - off;\n"),
];
const FIX: &str = "exports.price = (total, off) => (total * (100 - off)) / 100;\n";
const NO_FIX: &str = "exports.price = (total, off) => total + off;\n";
const TEST: &str = "const { price } = require('./price.js');
require('node:test')('takes a percentage off', () => {
  require('node:assert').equal(price(200, 10), 180);
});
";
const GIT_CONFIG: &str = "[user]\nname = Test\nemail = test@example.invalid\n";

pub(super) fn try_uvx(tools: &Path, wheel: &Path) -> Result<()> {
    judge_with("uvx", |user| {
        let mut uvx = user.command(tools.join("uvx"));
        uvx.env("UV_CACHE_DIR", user.path("cache")).env("UV_TOOL_DIR", user.path("tools"));
        uvx.args(["--offline", "--no-config", "--python"]);
        uvx.arg(tools.join(format!("python{EXE_SUFFIX}"))).arg("--from").arg(wheel).arg(CLI);
        uvx
    })
}

pub(super) fn try_npx(tarballs: &[PathBuf]) -> Result<()> {
    judge_with("npx", |user| {
        let mut npx = user.command(NPX);
        npx.env("npm_config_cache", user.path("cache")).args(["--offline", "--yes"]);
        for tarball in tarballs {
            npx.arg("--package").arg(tarball);
        }
        npx.args(["--", CLI]);
        npx
    })
}

/// `cli` gives a command that installs the product if need be, and starts it.
fn judge_with(installer: &str, cli: impl Fn(&User) -> Command) -> Result<()> {
    let user = User::with_a_fix()?;
    let expect = |argument: &str, code: i32, text: &str| {
        let (status, printed) = watch(cli(&user).arg(argument), PATIENCE)?;
        ensure!(
            status.code() == Some(code) && printed.contains(text),
            "`{CLI} {argument}` should say `{text}` and exit with {code} ({status}):\n{printed}"
        );
        Ok(())
    };
    let start = Instant::now();
    expect("check", 0, "takes a percentage off")?;
    let seconds = start.elapsed().as_secs_f64();
    println!("{seconds:6.2} s   from the start of {installer} to the verdict");

    fs::write(user.path("project/price.js"), NO_FIX)?;
    expect("check", 1, "FAIL")?;
    expect("--version", 0, &format!("{CLI} {VERSION}"))
}

struct User {
    folder: tempfile::TempDir,
    search_path: OsString,
}

impl User {
    /// Their project has a committed bug, and a fix with its test that is not yet committed.
    fn with_a_fix() -> Result<Self> {
        let path = env::var_os("PATH").context("there is no PATH")?;
        let user = Self { folder: tempfile::tempdir()?, search_path: without_rust(&path)? };
        fs::write(user.path("gitconfig"), GIT_CONFIG)?;
        fs::create_dir(user.path("project"))?;
        for (name, text) in OLD {
            fs::write(user.path("project").join(name), text)?;
        }
        for arguments in [&["init", "-q"][..], &["add", "-A"], &["commit", "-qm", "base"]] {
            read(user.command("git").args(arguments))
                .context("git is needed, in a folder that does not also hold Rust")?;
        }
        fs::write(user.path("project/price.js"), FIX)?;
        fs::write(user.path("project/price.test.js"), TEST)?;
        Ok(user)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = command(program);
        command.current_dir(self.path("project")).stdin(Stdio::null());
        command.env("PATH", &self.search_path).env("CFLOW_HOME", self.path("home"));
        command.env("GIT_CONFIG_GLOBAL", self.path("gitconfig"));
        // `cargo run` points the loader at Rust's libraries.
        command.env_remove("LD_LIBRARY_PATH").env_remove("DYLD_FALLBACK_LIBRARY_PATH");
        command
    }
}

/// Another copy of the product goes too, or it could be tried in place of the package's.
fn without_rust(search_path: &OsStr) -> Result<OsString> {
    let is_kept = |folder: &PathBuf| {
        !["cargo", "rustc", CLI].iter().any(|it| folder.join(format!("{it}{EXE_SUFFIX}")).exists())
    };
    Ok(env::join_paths(env::split_paths(search_path).filter(is_kept))?)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_package_that_loses_the_exit_code_is_found() {
        // It gets as far as the second verdict only if Rust is out of its reach.
        let script = "echo takes a percentage off, FAIL; ! command -v cargo";
        let problem = judge_with("sh", |user| {
            let mut sh = user.command("sh");
            sh.args(["-c", script]);
            sh
        });
        assert!(problem.unwrap_err().to_string().contains("should say `FAIL` and exit with 1"));
    }
}
