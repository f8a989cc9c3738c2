//! Makes the packages that users install, and tries each as they get it.

pub(crate) mod crates;
mod glibc;
mod installed;
mod npm;
mod product;
mod wheel;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::shell::target;
use crate::tools::{VENV_PROGRAMS, python_venv};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const PINS: &str = "tests/tools/package";

/// Leaves this machine's packages in `target/packages`. With a `wheel`, nothing is compiled.
pub(crate) fn make(wheel: Option<&Path>) -> Result<()> {
    let venv = target()?.join("tools/package");
    python_venv(PINS.as_ref(), &venv)?;
    let (tools, folder) = (venv.join(VENV_PROGRAMS), target()?.join("packages"));

    let wheel = match wheel {
        Some(wheel) => std::path::absolute(wheel)?,
        None => wheel::build(&tools, &folder)?,
    };
    ensure!(wheel.is_file(), "there is no wheel at {}", wheel.display());
    let binary = wheel::take_binary(&tools, &wheel, &folder.join("bin"))?;
    let tarballs = npm::pack(&binary, &folder)?;
    for file in [&binary, &wheel].into_iter().chain(&tarballs) {
        let megabytes = fs::metadata(file)?.len() as f64 / 1e6;
        println!("{megabytes:6.2} MB  {}", file.file_name().unwrap_or_default().display());
    }

    installed::try_uvx(&tools, &wheel).context("the wheel does not work")?;
    installed::try_npx(&tarballs).context("the npm packages do not work")?;
    if cfg!(target_os = "linux") {
        crate::report("the oldest glibc", &glibc::too_new(&binary)?)?;
    }
    // Its scripts need a Unix shell.
    if cfg!(unix) {
        product::try_product(&folder.join("bin"))?;
    }
    crate::report("package", &[])
}
