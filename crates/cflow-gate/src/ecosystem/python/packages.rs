//! Python's lock files, and the packages that are installed.

use cflow_core::Result;
use serde_json::Value;

use super::own_interpreter;
use crate::dependencies::{Lock, Pins, Versions};
use crate::ecosystem::Project;
use crate::ecosystem::project::callable;

pub(super) const LOCKS: &[Lock] = &[
    Lock::of("pyproject.toml", "uv.lock").pinning(pins("uv sync", in_toml)),
    Lock::of("pyproject.toml", "poetry.lock").pinning(pins("poetry install", in_toml)),
    Lock::of("pyproject.toml", "pdm.lock").pinning(pins("pdm sync", in_toml)),
    Lock::of("Pipfile", "Pipfile.lock").pinning(pins("pipenv sync --dev", in_pipfile_lock)),
    requirements("requirements.txt"),
    requirements("requirements-dev.txt"),
    requirements("requirements_dev.txt"),
    requirements("requirements-test.txt"),
    requirements("dev-requirements.txt"),
    // cflow installs only those above by itself, since these may be for some other tool.
    requirements("requirements*.txt"),
    requirements("requirements*.in"),
    requirements("*-requirements.txt"),
    requirements("constraints.txt"),
    requirements("requirements/*.txt"),
    requirements("requirements/*.in"),
];

const LIST_INSTALLED: &str = "import importlib.metadata as m
for it in m.distributions(): print(it.metadata['Name'], it.version)";
/// These keep the tests' packages where only they know.
const OWN_ENVIRONMENTS: [&str; 8] =
    ["docker", "hatch", "nox", "pdm", "pipenv", "poetry", "tox", "uv"];

const fn pins(install: &'static str, read: fn(&str) -> Versions) -> Pins {
    Pins { read, installed, install }
}

const fn requirements(file: &'static str) -> Lock {
    Lock { manifest: None, file, pins: Some(pins("pip install -r LOCK", in_requirements)) }
}

/// Only into the project's own environment: any other is the user's.
pub(super) fn detect_install(project: &Project) -> Result<Option<String>> {
    let Some(python) = own_interpreter(project) else { return Ok(None) };
    let mut installs = Vec::new();
    for Lock { file, manifest, pins } in LOCKS.iter().filter(|lock| project.has(lock.file)) {
        let install = pins.as_ref().map_or("", |pins| pins.install).replace("LOCK", file);
        installs.push(match manifest {
            // The test runner may have been installed beside what the lock pins.
            Some(_) if *file == "uv.lock" => format!("{install} --active --frozen --inexact"),
            Some(_) => install,
            None => format!("python -m {install}"),
        });
    }
    let activate = match python.strip_suffix("python.exe") {
        Some(folder) => callable(&format!("{folder}activate"), true),
        None => format!(". {}", python.replace("/python", "/activate")),
    };
    Ok((!installs.is_empty()).then(|| format!("{activate} && {}", installs.join(" && "))))
}

fn in_toml(text: &str) -> Versions {
    let lock: Value = toml::from_str(text).unwrap_or_default();
    let mut versions = Versions::default();
    for package in lock["package"].as_array().into_iter().flatten() {
        // The project's own packages are read from the tree, whatever version they were installed as.
        let source = &package["source"];
        let is_own = ["editable", "virtual", "directory"].iter().any(|it| source.get(it).is_some())
            || source["type"] == "directory";
        if let (Some(name), Some(version)) = (package["name"].as_str(), package["version"].as_str())
            && !is_own
        {
            add(&mut versions, name, version);
        }
    }
    versions
}

fn in_pipfile_lock(text: &str) -> Versions {
    let lock: Value = serde_json::from_str(text).unwrap_or_default();
    let mut versions = Versions::default();
    for group in ["default", "develop"] {
        for (name, package) in lock[group].as_object().into_iter().flatten() {
            if let Some(version) = package["version"].as_str() {
                add(&mut versions, name, version.trim_start_matches('='));
            }
        }
    }
    versions
}

fn in_requirements(text: &str) -> Versions {
    let mut versions = Versions::default();
    for line in text.lines() {
        let requirement = line.split('#').next().unwrap_or_default();
        // With a marker or a wildcard, another version may be the right one here.
        if requirement.contains([';', '*']) {
            continue;
        }
        if let Some((name, rest)) = requirement.split_once("==")
            && let Some(version) = rest.split_whitespace().next()
        {
            add(&mut versions, name.split('[').next().unwrap_or_default().trim(), version);
        }
    }
    versions
}

fn installed(project: &Project, _: &Versions, commands: &[&str]) -> Versions {
    let mut words = commands.iter().flat_map(|command| command.split_whitespace());
    let named = words.clone().find(|word| word.contains('/') && word.ends_with("/python"));
    let own = own_interpreter(project);
    let python = match named.or(own.as_deref()) {
        Some(python) => python,
        None if words.any(|word| OWN_ENVIRONMENTS.contains(&word)) => return Versions::default(),
        None => "python3",
    };
    let listing = project.machine.output_of(python, &["-c", LIST_INSTALLED], &project.folder);
    let mut versions = Versions::default();
    for line in listing.unwrap_or_default().lines() {
        if let Some((name, version)) = line.split_once(' ') {
            add(&mut versions, name, version);
        }
    }
    versions
}

/// Adds a package in the spelling that makes equal names and versions equal.
fn add(versions: &mut Versions, name: &str, version: &str) {
    let name = name.to_lowercase().replace(['_', '.'], "-");
    // `2.1+cpu` is a build of `2.1`, and `2` is `2.0.0`.
    let mut numbers: Vec<_> = version.split('+').next().unwrap_or_default().split('.').collect();
    while numbers.len() < 3 {
        numbers.push("0");
    }
    versions.entry(name).or_default().insert(numbers.join("."));
}
