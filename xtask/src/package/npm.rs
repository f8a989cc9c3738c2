//! The npm packages: the launcher, and the one that holds the binary for this platform.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::VERSION;
use crate::operations::CLI;
use crate::shell::{NPM, command, read};
use crate::sources;

/// The launcher's manifest has this in place of each version.
const ANY_VERSION: &str = "0.0.0";

/// Writes both tarballs into `folder`.
pub(super) fn pack(binary: &Path, folder: &Path) -> Result<[PathBuf; 2]> {
    let launcher = launcher_manifest(&sources::read("packaging/npm/package.json")?)?;
    let platform = platform_manifest(&launcher, OS, ARCH)?;
    let in_bin = Path::new("bin").join(binary.file_name().context("the binary has no name")?);
    let script = Path::new("packaging/npm/launcher.cjs");
    let launcher_files = [(script, "launcher.cjs"), ("README.md".as_ref(), "README.md")];
    Ok([
        pack_one(launcher, &launcher_files.map(|(from, to)| (from, to.as_ref())), folder)?,
        pack_one(platform, &[(binary, &in_bin)], folder)?,
    ])
}

fn launcher_manifest(source: &str) -> Result<Value> {
    Ok(serde_json::from_str(&source.replace(ANY_VERSION, VERSION))?)
}

/// `os` and `arch` are Rust's names. A package manager installs only the package that fits.
fn platform_manifest(launcher: &Value, os: &str, arch: &str) -> Result<Value> {
    let (os, cpu) = (node_name(os), node_name(arch));
    let name = format!("{CLI}-{os}-{cpu}");
    ensure!(launcher["optionalDependencies"][&name] == VERSION, "the launcher has no {name}");
    let mut manifest = json!({
        "name": name,
        "version": VERSION,
        "description": format!("The binary of {CLI} for {os} on {cpu}"),
        "license": launcher["license"],
        "os": [os],
        "cpu": [cpu],
        // Yarn would otherwise keep it in an archive, from which it cannot start.
        "preferUnplugged": true,
    });
    if os == "linux" {
        manifest["libc"] = json!(["glibc"]);
    }
    Ok(manifest)
}

fn node_name(rust_name: &str) -> &str {
    match rust_name {
        "macos" => "darwin",
        "windows" => "win32",
        "x86_64" => "x64",
        "aarch64" => "arm64",
        same => same,
    }
}

/// `files` gives each file, and its path in the package.
fn pack_one(mut manifest: Value, files: &[(&Path, &Path)], folder: &Path) -> Result<PathBuf> {
    // Trusted publishing refuses a package that does not name the repository that publishes it.
    if let (Ok(server), Ok(name)) = (env::var("GITHUB_SERVER_URL"), env::var("GITHUB_REPOSITORY")) {
        manifest["repository"] =
            json!({ "type": "git", "url": format!("git+{server}/{name}.git") });
    }
    let package = tempfile::tempdir()?;
    let package = package.path();
    fs::write(package.join("package.json"), format!("{manifest:#}\n"))?;
    fs::copy("LICENSE", package.join("LICENSE"))?;
    for (from, to) in files {
        let to = package.join(to);
        fs::create_dir_all(to.parent().context("a file has a folder")?)?;
        fs::copy(from, to)?;
    }
    let mut pack = command(NPM);
    pack.current_dir(package).args(["pack", "--loglevel=error", "--pack-destination"]).arg(folder);
    Ok(folder.join(read(&mut pack)?.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_platform_has_a_package_that_the_launcher_asks_for() {
        let launcher = include_str!("../../../packaging/npm/package.json");
        let launcher = launcher_manifest(launcher).unwrap();
        assert_eq!((&launcher["version"], &launcher["scripts"]), (&json!(VERSION), &Value::Null));
        for (os, arch, expected) in [
            ("linux", "x86_64", json!([["linux"], ["x64"], ["glibc"]])),
            ("linux", "aarch64", json!([["linux"], ["arm64"], ["glibc"]])),
            ("macos", "x86_64", json!([["darwin"], ["x64"], null])),
            ("macos", "aarch64", json!([["darwin"], ["arm64"], null])),
            ("windows", "x86_64", json!([["win32"], ["x64"], null])),
        ] {
            let manifest = platform_manifest(&launcher, os, arch).unwrap();
            assert_eq!(json!([manifest["os"], manifest["cpu"], manifest["libc"]]), expected);
        }
        assert!(platform_manifest(&launcher, "freebsd", "x86_64").is_err());
    }
}
