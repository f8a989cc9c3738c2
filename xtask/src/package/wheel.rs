//! The wheel. It is the only build: every other package gets its binary from there.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

use super::{VERSION, glibc};
use crate::operations::CLI;
use crate::shell::{command, run};

/// Builds it in `folder`, which is emptied first. `tools` holds maturin, and a Python with zig.
pub(super) fn build(tools: &Path, folder: &Path) -> Result<PathBuf> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    let path = env::var_os("PATH").context("there is no PATH")?;
    let path = env::join_paths([tools.to_owned()].into_iter().chain(env::split_paths(&path)))?;
    let mut maturin = command(tools.join("maturin"));
    maturin.current_dir("packaging/python").args(["build", "--release", "--out"]).arg(folder);
    maturin.env("PATH", path).env("CFLOW_WEB", "required");
    // So that it starts on a Windows without Visual C++'s run-time library.
    maturin.env("CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS", "-Ctarget-feature=+crt-static");
    if cfg!(target_os = "linux") {
        // zig links against an older glibc than this machine's.
        let [major, minor] = glibc::OLDEST;
        maturin.args(["--zig", "--compatibility", &format!("manylinux_{major}_{minor}")]);
    }
    run(&mut maturin)?;
    Ok(fs::read_dir(folder)?.next().context("maturin wrote no wheel")??.path())
}

/// Copies the binary out of `wheel`, into `folder`.
pub(super) fn take_binary(tools: &Path, wheel: &Path, folder: &Path) -> Result<PathBuf> {
    let unpacked = tempfile::tempdir()?;
    run(command(tools.join("python"))
        .args(["-m", "zipfile", "-e"])
        .args([wheel, unpacked.path()]))?;
    let name = format!("{CLI}{EXE_SUFFIX}");
    let inside = unpacked.path().join(format!("cflow_cli-{VERSION}.data/scripts/{name}"));
    let binary = folder.join(name);
    fs::create_dir_all(folder)?;
    fs::copy(inside, &binary).with_context(|| format!("the wheel has no {CLI} {VERSION}"))?;
    // Python unpacks without modes.
    #[cfg(unix)]
    fs::set_permissions(&binary, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(binary)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_wheels_licence_is_the_projects() {
        let copy = include_str!("../../../packaging/python/LICENSE");
        assert_eq!(copy, include_str!("../../../LICENSE"));
    }
}
