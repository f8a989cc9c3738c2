//! Lock files, and whether what they pin is what is installed.

use std::collections::{BTreeMap, BTreeSet};

use cflow_core::{Code, Digest, Few, Finding, RepoPath, Result};
use serde::{Deserialize, Serialize};

use crate::change::{Age, Change, Files};
use crate::check::Part;
use crate::ecosystem::{self, Machine, Project};

/// The versions of each package, by its name.
pub(crate) type Versions = BTreeMap<String, BTreeSet<String>>;

/// A file that pins dependencies.
pub(crate) struct Lock {
    /// The manifest from which a tool writes it; `None` if people write it.
    pub(crate) manifest: Option<&'static str>,
    /// Its name, or its folder's name and its own. One `*` stands for any text.
    pub(crate) file: &'static str,
    /// `None` if the build tool fetches what it pins by itself, or cflow cannot read it.
    pub(crate) pins: Option<Pins>,
}

pub(crate) struct Pins {
    pub(crate) read: fn(&str) -> Versions,
    /// What is installed of the packages given, for the commands given.
    pub(crate) installed: fn(&Project, &Versions, &[&str]) -> Versions,
    /// Installs what the file pins. `LOCK` stands for its name.
    pub(crate) install: &'static str,
}

impl Lock {
    pub(crate) const fn of(manifest: &'static str, file: &'static str) -> Self {
        Self { manifest: Some(manifest), file, pins: None }
    }

    /// One that people write.
    pub(crate) const fn by_hand(file: &'static str) -> Self {
        Self { manifest: None, file, pins: None }
    }

    pub(crate) fn is_at(&self, path: &RepoPath) -> bool {
        match self.file.split_once('/') {
            Some((folder, name)) => {
                path.parent().is_some_and(|it| it.file_name() == folder)
                    && ecosystem::fits(name, &*path.file_name())
            }
            None => ecosystem::fits(self.file, &*path.file_name()),
        }
    }

    pub(crate) const fn pinning(self, pins: Pins) -> Self {
        Self { pins: Some(pins), ..self }
    }
}

/// A changed lock file whose packages are installed at other versions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StaleLock {
    path: RepoPath,
    /// Each package, with the version that is installed and the one that is pinned.
    packages: Vec<String>,
    install: String,
}

impl StaleLock {
    pub(crate) fn finding(&self) -> Finding {
        let packages = Few::of(&self.packages);
        let (install, folder) = (&self.install, self.path.parent().unwrap_or_default());
        let message = format!("The tests ran without what it pins: {packages}.");
        let next = format!(
            "Run `{install}` in `{folder}`, and check again. With `setup` in `cflow.toml`, cflow does that itself."
        );
        Finding::new(Code::DependenciesStale, &self.path, message, next)
            .with_variant("pins-not-installed")
            .with_field("packages", packages)
            .with_field("command", install)
            .with_field("folder", folder.to_string())
    }
}

/// The lock files among `changes` that pin new versions, which the checks `parts` do not get.
/// A package that is absent may be optional, so it counts only if a check `misses_a_module`.
pub(crate) fn stale_locks(
    changes: &[Change],
    parts: &[Part],
    misses_a_module: bool,
    files: &dyn Files,
    machine: &dyn Machine,
) -> Result<Vec<StaleLock>> {
    let commands: Vec<_> = parts.iter().map(|part| &*part.command.text).collect();
    let mut stale = Vec::new();
    for Change { path, .. } in changes {
        let Some(Lock { pins: Some(pins), .. }) = ecosystem::lock(path) else { continue };
        let folder = path.parent().unwrap_or_default();
        // The lock of the docs or of an example says nothing of what the tests run with.
        let is_used = |part: &Part| {
            part.command.folder.is_within(&folder) || part.reading.named.contains(&folder)
        };
        if !parts.iter().any(is_used) {
            continue;
        }
        let read = |age| files.text(age, path).map(|text| (pins.read)(&text.unwrap_or_default()));
        let old = read(Age::Old)?;
        let mut pinned = read(Age::New)?;
        pinned.retain(|name, versions| old.get(name) != Some(versions));
        if pinned.is_empty() {
            continue;
        }
        let installed = (pins.installed)(&Project { files, machine, folder }, &pinned, &commands);
        let mut packages = Vec::new();
        for (name, versions) in &pinned {
            match installed.get(name) {
                Some(present) if present.is_disjoint(versions) => {
                    packages.push(format!(
                        "{name} is {} and not {}",
                        joined(present),
                        joined(versions)
                    ));
                }
                None if misses_a_module => packages.push(format!("{name} is not installed")),
                _ => {}
            }
        }
        if !packages.is_empty() {
            let install = pins.install.replace("LOCK", &path.file_name());
            stale.push(StaleLock { path: path.clone(), packages, install });
        }
    }
    Ok(stale)
}

fn joined(versions: &BTreeSet<String>) -> String {
    versions.iter().map(String::as_str).collect::<Vec<_>>().join(" or ")
}

/// The same for two trees exactly when their manifests and lock files are.
pub fn digest(files: &dyn Files, age: Age) -> Result<Digest> {
    let mut entries = Vec::new();
    for path in files.paths(age, &RepoPath::ROOT)? {
        if ecosystem::names_dependencies(&path) {
            entries.push((files.entry(age, &path)?.map(|entry| entry.content), path));
        }
    }
    Ok(Digest::of_json(&entries))
}
