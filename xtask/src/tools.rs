//! Installs the test runners, the MCP client, the agents and the linters that the tests drive.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::shell::{NPM, cargo, cargo_on_all, command, run, works};

const PINS: &str = "tests/tools";
const TOOLS: &str = "target/tools";
/// The folder of a Python virtual environment that holds its programs.
pub(crate) const VENV_PROGRAMS: &str = if cfg!(windows) { "Scripts" } else { "bin" };
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

pub(crate) fn install() -> Result<()> {
    let (pins, tools) = (Path::new(PINS), Path::new(TOOLS));
    python_venv(pins, &tools.join("venv"))?;
    npm_ci(pins, &tools.join("node"))?;
    npm_ci(&pins.join("agents"), &tools.join("agents"))?;
    conda_unless_present("go", "version", "go-nocgo")?;
    // The tests that use these run only there.
    if cfg!(unix) {
        conda_unless_present("actionlint", "-version", "actionlint=1.7.12")?;
        conda("cosign", &["cosign=3.0"], &tools.join("cosign"))?;
    }
    if cfg!(target_os = "linux") {
        temporal()?;
    }
    if !works(&mut cargo(&["nextest", "--version"])) && !tools.join("bin/cargo-nextest").exists() {
        run(cargo(&["install", "--locked", "--debug", "cargo-nextest", "--root"]).arg(tools))?;
    }
    Ok(())
}

/// Temporal's command line, which has its development server.
pub(crate) fn temporal() -> Result<PathBuf> {
    conda("temporal", &["temporalio-cli=1.7.0"], &Path::new(TOOLS).join("temporal"))
}

/// Installs the hosts that `ci` leaves out, and runs their tests.
pub(crate) fn try_hosts() -> Result<()> {
    install()?;
    npm_ci(&Path::new(PINS).join("hosts"), &Path::new(TOOLS).join("hosts"))?;
    run(&mut cargo_on_all("test", &["other_hosts::", "--", "--ignored"]))
}

/// The user's own `program`, or else conda-forge's `package`, in a folder named after it.
pub(crate) fn conda_unless_present(
    program: &str,
    version_flag: &str,
    package: &str,
) -> Result<PathBuf> {
    if works(command(program).arg(version_flag)) {
        return Ok(program.into());
    }
    conda(program, &[package], &Path::new(TOOLS).join(program))
}

/// Installs conda-forge's `packages` into `prefix`, unless their `program` is there. Returns that.
pub(crate) fn conda(program: &str, packages: &[&str], prefix: &Path) -> Result<PathBuf> {
    let prefix = std::path::absolute(prefix)?;
    let installed = prefix.join("bin").join(program);
    if !installed.exists() {
        let arguments = ["create", "--yes", "--quiet", "--channel", "conda-forge"];
        run(command("micromamba").args(arguments).args(packages).arg("--prefix").arg(prefix))
            .with_context(|| format!("`{program}` is needed: install it, or micromamba"))?;
    }
    Ok(installed)
}

/// Installs the Python packages that are pinned in the folder `pins` into `folder`.
pub(crate) fn python_venv(pins: &Path, folder: &Path) -> Result<()> {
    let pins = pins.join("requirements.txt");
    unless_current(folder, &pins, |folder| {
        run(command(PYTHON).args(["-m", "venv", "--clear"]).arg(folder))?;
        let programs = folder.join(VENV_PROGRAMS);
        if cfg!(windows) {
            // The tests call it by the name that it has elsewhere.
            fs::copy(programs.join("python.exe"), programs.join("python3.exe"))?;
        }
        run(command(programs.join("python"))
            .args(["-m", "pip", "install", "--quiet", "-r"])
            .arg(&pins))
    })
}

/// Installs the Node packages that are pinned in the folder `pins` into `folder`.
pub(crate) fn npm_ci(pins: &Path, folder: &Path) -> Result<()> {
    unless_current(folder, &pins.join("package-lock.json"), |folder| {
        fs::create_dir_all(folder)?;
        for name in ["package.json", "package-lock.json"] {
            fs::copy(pins.join(name), folder.join(name))?;
        }
        run(command(NPM)
            .args(["ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"])
            .current_dir(folder))
    })
}

/// Calls `install` unless the folder was made, where it now lies, from the pins as they now are.
fn unless_current(
    folder: &Path,
    pins: &Path,
    install: impl FnOnce(&Path) -> Result<()>,
) -> Result<()> {
    let folder = std::path::absolute(folder)?;
    let wanted = format!("{}\n{}", folder.display(), fs::read_to_string(pins)?);
    let receipt = folder.join("installed-from");
    if fs::read_to_string(&receipt).ok().as_ref() != Some(&wanted) {
        install(&folder)?;
        fs::write(receipt, wanted)?;
    }
    Ok(())
}
