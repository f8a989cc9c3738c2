//! Installs the test runners, the MCP client, the agents and the linters that the tests drive.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::shell::{cargo, command, run, works};

const PINS: &str = "tests/tools";
const TOOLS: &str = "target/tools";

pub(crate) fn install() -> Result<()> {
    let (pins, tools) = (Path::new(PINS), Path::new(TOOLS));
    python_venv(pins, &tools.join("venv"))?;
    npm_ci(pins, &tools.join("node"))?;
    npm_ci(&pins.join("agents"), &tools.join("agents"))?;
    conda_unless_present("go", "version", "go-nocgo")
        .context("the tests need Go 1.21 or later on PATH, or micromamba to install it")?;
    conda_unless_present("actionlint", "-version", "actionlint=1.7.12")
        .context("the tests need actionlint on PATH, or micromamba to install it")?;
    if !works(&mut cargo(&["nextest", "--version"])) && !tools.join("bin/cargo-nextest").exists() {
        run(cargo(&["install", "--locked", "--debug", "cargo-nextest", "--root"]).arg(tools))?;
    }
    Ok(())
}

/// Installs `package` into a folder named after its `program`, unless that runs already.
fn conda_unless_present(program: &str, version_flag: &str, package: &str) -> Result<()> {
    let prefix = std::path::absolute(Path::new(TOOLS).join(program))?;
    if works(command(program).arg(version_flag))
        || works(command(prefix.join("bin").join(program)).arg(version_flag))
    {
        return Ok(());
    }
    let arguments = ["create", "--yes", "--quiet", "--channel", "conda-forge", package, "--prefix"];
    run(command("micromamba").args(arguments).arg(prefix))
}

/// Installs the Python packages that are pinned in the folder `pins` into `folder`.
pub(crate) fn python_venv(pins: &Path, folder: &Path) -> Result<()> {
    let pins = pins.join("requirements.txt");
    unless_current(folder, &pins, |folder| {
        run(command("python3").args(["-m", "venv", "--clear"]).arg(folder))?;
        run(command(folder.join("bin/python"))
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
        run(command("npm")
            .args(["ci", "--no-audit", "--no-fund", "--loglevel=error"])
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
