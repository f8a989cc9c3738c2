//! Installs the product with Cargo, from its packaged crates and from git, and embeds the gate.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use toml::{Table, Value};

use super::VERSION;
use super::product::try_product;
use crate::operations::CLI;
use crate::playground::Playground;
use crate::shell::{cargo, command, read, run, target};
use crate::sources;

/// A crate that embeds only the gate must build without these.
const NOT_FOR_THE_GATE: [&str; 10] = [
    "agent-client-protocol",
    "axum",
    "calamine",
    "cflow-acp",
    "cflow-compiler",
    "cflow-engine",
    "cflow-extract",
    "jsonschema",
    "pdf_oxide",
    "rmcp",
];
const EMBEDDER: &str = r#"
[package]
name = "embedder"
edition = "2024"

[dependencies]
cflow = { version = "*", default-features = false, features = ["gate"] }
tokio = { version = "1", features = ["macros", "rt", "time"] }
"#;
const FIXED_PROJECT: &str = "
echo 'echo 190' > price.sh
echo '[ $(sh price.sh) = 180 ]' > check.sh
echo 'verify = \"sh check.sh\"' > cflow.toml
git init -q && git add -A && git commit -qm base
echo 'echo 180' > price.sh";

/// `flags` go to `cargo install`.
pub(crate) fn check(flags: &[&str]) -> Result<()> {
    let outside = tempfile::tempdir()?;
    let outside = outside.path();
    let crates = unpack(&outside.join("crates"))?;
    let install = |source: &str, arguments: &[&str]| -> Result<PathBuf> {
        let root = outside.join(source);
        run(building(&["install", "--locked"])?
            .args(flags)
            .args(arguments)
            .arg("--root")
            .arg(&root))?;
        Ok(root.join("bin"))
    };

    write_workspace(&outside.join("crates"), &crates, Table::new())?;
    let packaged = outside.join(format!("crates/{CLI}-{VERSION}"));
    try_product(&install("from-crates", &["--path", &packaged.to_string_lossy()])?)?;

    let repository = format!("file://{}", std::env::current_dir()?.display());
    let commit = read(command("git").args(["rev-parse", "HEAD"]))?;
    try_product(&install("from-git", &["--git", &repository, "--rev", commit.trim(), CLI])?)?;

    let embedder = outside.join("embedder");
    write_embedder(&embedder, &crates)?;
    let programs = install("embedded", &["--path", &embedder.to_string_lossy()])?;
    let said = Playground::new(&programs)?.sh(&format!("{FIXED_PROJECT}\nembedder price.sh"))?;
    ensure!(said.lines().any(|line| line == "Pass"), "the embedded gate said: {said}");
    crate::report("package --crates", &[])
}

/// A build that shares the workspace's dependencies, and leaves its binaries alone.
fn building(arguments: &[&str]) -> Result<Command> {
    let mut build = cargo(arguments);
    build
        .env("CARGO_BUILD_BUILD_DIR", target()?)
        .env("CARGO_TARGET_DIR", target()?.join("installed"))
        .env("CARGO_INCREMENTAL", "0")
        .env("CFLOW_WEB", "required");
    Ok(build)
}

/// Packages each published crate and unpacks it in `folder`. Returns each with its own folder.
fn unpack(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    let names =
        fs::read_dir("crates")?.map(|it| Ok(it?.file_name().to_string_lossy().into_owned()));
    let names = names.collect::<Result<Vec<_>>>()?;
    // Installing from them verifies more than `cargo package` would, in one build.
    run(cargo(&["package", "--locked", "--no-verify"])
        .args(names.iter().flat_map(|name| ["--package", name])))?;
    fs::create_dir(folder)?;
    let unpack = |name: String| {
        let archive = target()?.join(format!("package/{name}-{VERSION}.crate"));
        run(command("tar").arg("-xzf").arg(archive).arg("-C").arg(folder))?;
        let unpacked = folder.join(format!("{name}-{VERSION}"));
        Ok((name, unpacked))
    };
    names.into_iter().map(unpack).collect()
}

/// Makes `folder` the root of a workspace in which `crates` stand in for their published selves,
/// and every other dependency has its locked version.
fn write_workspace(folder: &Path, crates: &[(String, PathBuf)], mut manifest: Table) -> Result<()> {
    let patches = crates.iter().map(|(name, path)| {
        let path = path.display().to_string();
        (name.clone(), Value::from(toml::toml! { path = path }))
    });
    let patches = Table::from_iter(patches);
    let members = crates.iter().filter_map(|(_, path)| path.strip_prefix(folder).ok()?.to_str());
    let members = Vec::from_iter(members);
    let profile = sources::read_toml::<Table>("Cargo.toml")?.remove("profile");
    let profile = profile.context("the workspace has no profiles")?;
    manifest.extend(toml::toml! {
        workspace = { resolver = "3", members = members }
        patch = { crates-io = patches }
        profile = profile
    });
    sources::write(&folder.join("Cargo.toml"), manifest.to_string())?;
    fs::copy("Cargo.lock", folder.join("Cargo.lock"))?;
    run(cargo(&["update", "--workspace", "--quiet"]).current_dir(folder))
}

fn write_embedder(folder: &Path, crates: &[(String, PathBuf)]) -> Result<()> {
    sources::write(&folder.join("src/main.rs"), sources::read("crates/cflow/examples/gate.rs")?)?;
    write_workspace(folder, crates, EMBEDDER.parse()?)?;
    let tree = read(cargo(&["tree", "--edges=normal,build", "--prefix=none"]).current_dir(folder))?;
    crate::report("the embedder's dependencies", &needless(&tree))
}

fn needless(tree: &str) -> Vec<String> {
    let is_used = |name: &&str| tree.lines().any(|line| line.split(' ').next() == Some(name));
    NOT_FOR_THE_GATE.into_iter().filter(is_used).map(|it| format!("it builds {it}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dependency_that_the_gate_does_not_need_is_found() {
        assert!(needless("embedder v0.0.0\ncflow-gate v0.1.0\naxum-like v1.0.0").is_empty());
        assert_eq!(needless("embedder v0.0.0\naxum v0.8.0 (*)"), ["it builds axum"]);
    }
}
