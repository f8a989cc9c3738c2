//! The lock files of npm, pnpm and Yarn, and the packages that are installed.

use cflow_core::decode;
use serde_json::Value;

use crate::dependencies::{Lock, Pins, Versions};
use crate::ecosystem::Project;

pub(super) const LOCKS: &[Lock] = &[
    Lock::of("package.json", "package-lock.json").pinning(pins("npm ci", in_npm_lock)),
    Lock::of("package.json", "npm-shrinkwrap.json").pinning(pins("npm ci", in_npm_lock)),
    Lock::of("package.json", "pnpm-lock.yaml").pinning(pins("pnpm install", in_pnpm_lock)),
    Lock::of("package.json", "yarn.lock").pinning(pins("yarn install", in_yarn_lock)),
    Lock::of("package.json", "bun.lock"),
    Lock::of("deno.json", "deno.lock"),
];

const INSTALL_FOLDER: &str = "node_modules/";

const fn pins(install: &'static str, read: fn(&str) -> Versions) -> Pins {
    Pins { read, installed, install }
}

/// A package that is not at the top of `node_modules` is named by its whole path, after `./`.
fn in_npm_lock(text: &str) -> Versions {
    let lock: Value = serde_json::from_str(text).unwrap_or_default();
    let mut versions = Versions::default();
    for (place, package) in lock["packages"].as_object().into_iter().flatten() {
        let name = match place.strip_prefix(INSTALL_FOLDER) {
            Some(name) => name.to_owned(),
            None if place.contains(INSTALL_FOLDER) => format!("./{place}"),
            None => continue,
        };
        if let Some(version) = package["version"].as_str() {
            add(&mut versions, &name, version);
        }
    }
    versions
}

/// Each package has a line such as `  '@scope/name@1.2.3':`.
fn in_pnpm_lock(text: &str) -> Versions {
    let mut versions = Versions::default();
    for line in text.lines() {
        let Some(entry) = line.strip_prefix("  ").filter(|it| !it.starts_with(' ')) else {
            continue;
        };
        let entry = entry.split([':', '(']).next().unwrap_or_default();
        if let Some((name, version)) = entry.trim_matches(['\'', '/']).rsplit_once('@') {
            add(&mut versions, name, version);
        }
    }
    versions
}

/// Each package has a heading such as `name@^1.2:`, and under it its `version`.
fn in_yarn_lock(text: &str) -> Versions {
    let mut versions = Versions::default();
    let mut name = None;
    for line in text.lines() {
        if let Some(version) = line.strip_prefix("  version") {
            if let Some(name) = name.take() {
                add(&mut versions, name, version.trim_matches([':', ' ', '"']));
            }
        } else if !line.starts_with(' ') && !line.contains("@workspace:") {
            let heading = line.trim_start_matches('"');
            let end = heading.match_indices('@').find(|(at, _)| *at > 0);
            name = end.map(|(at, _)| &heading[..at]);
        }
    }
    versions
}

fn installed(project: &Project, wanted: &Versions, _: &[&str]) -> Versions {
    let mut versions = Versions::default();
    for name in wanted.keys() {
        let folder = if name.starts_with("./") { "" } else { INSTALL_FOLDER };
        let path = project.folder.resolve(format!("{folder}{name}/package.json"));
        let Some(bytes) = path.and_then(|path| project.machine.read_from_disk(&path)) else {
            continue;
        };
        let manifest: Value = serde_json::from_str(&decode(&bytes)).unwrap_or_default();
        // An alias installs one package under the name of another.
        let is_alias = manifest["name"].as_str().is_some_and(|own| !name.ends_with(own));
        if let Some(version) = manifest["version"].as_str()
            && !is_alias
        {
            add(&mut versions, name, version);
        }
    }
    versions
}

fn add(versions: &mut Versions, name: &str, version: &str) {
    if version.starts_with(|c: char| c.is_ascii_digit()) {
        let version = version.split('+').next().unwrap_or_default();
        versions.entry(name.to_owned()).or_default().insert(version.to_owned());
    }
}
