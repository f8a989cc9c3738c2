//! Finds a project's test command from its files.

use bstr::ByteSlice;
use cflow_core::{RepoPath, Result};

use crate::change::{Age, Files};
use crate::command::{Author, VerifyCommand, npm_script};

const NODE_LOCKS: [(&str, &str); 2] = [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn")];
const PYTHON_MARKS: [&str; 5] =
    ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini"];

/// What detection asks of the machine, beside the files under the gate's cover.
pub trait Machine {
    /// Whether something stands at `path`, even if it is ignored.
    fn has_path(&self, path: &RepoPath) -> bool;
    /// Whether `python`, a command run in `folder`, can import pytest.
    fn has_pytest(&self, python: &str, folder: &RepoPath) -> bool;
}

/// The test command of the project in `folder`, or of the nearest one above it.
pub fn detect(
    files: &dyn Files,
    machine: &dyn Machine,
    folder: &RepoPath,
) -> Result<Option<VerifyCommand>> {
    for folder in folder.ancestors() {
        if let Some(text) = detect_in(files, machine, &folder)? {
            return Ok(Some(VerifyCommand::new(&text, &folder, Author::Detection)));
        }
    }
    Ok(None)
}

fn detect_in(
    files: &dyn Files,
    machine: &dyn Machine,
    folder: &RepoPath,
) -> Result<Option<String>> {
    let read = |name: &str| files.read(Age::New, &folder.child(name));
    if let Some(manifest) = read("Cargo.toml")? {
        let is_workspace = manifest.lines().any(|line| line.trim_ascii() == b"[workspace]");
        return Ok(Some(format!("cargo test{}", if is_workspace { " --workspace" } else { "" })));
    }
    if read("go.mod")?.is_some() {
        return Ok(Some("go test ./...".into()));
    }
    let script = read("package.json")?.and_then(|manifest| npm_script(&manifest, "test"));
    if script.is_some_and(|script| !script.contains("no test specified")) {
        let is_locked = |lock| folder.ancestors().any(|above| machine.has_path(&above.child(lock)));
        let manager = NODE_LOCKS.iter().find(|(lock, _)| is_locked(lock));
        return Ok(Some(format!("{} test", manager.map_or("npm", |(_, manager)| manager))));
    }
    if let Some(command) = python(files, machine, folder)? {
        return Ok(Some(command));
    }
    let makefile = read("Makefile")?.unwrap_or_default();
    if makefile.lines().any(|line| line.starts_with(b"test:")) {
        return Ok(Some("make test".into()));
    }
    let builds = [("gradlew", "./gradlew test"), ("mvnw", "./mvnw test"), ("pom.xml", "mvn test")];
    let build = builds.iter().find(|(mark, _)| machine.has_path(&folder.child(mark)));
    Ok(build.map(|(_, command)| (*command).to_owned()))
}

fn python(files: &dyn Files, machine: &dyn Machine, folder: &RepoPath) -> Result<Option<String>> {
    let has = |path: &str| folder.resolve(path).is_some_and(|path| machine.has_path(&path));
    let test_folder = ["tests", "test"].into_iter().find(|name| has(name));
    let searched = test_folder.map_or_else(|| folder.clone(), |name| folder.child(name));
    let is_test = |path: &RepoPath| {
        let name = path.file_name();
        name.ends_with("_test.py") || (name.starts_with("test") && name.ends_with(".py"))
    };
    // A folder of tests is a part of the project above it, not a project.
    let is_project = PYTHON_MARKS.into_iter().any(has)
        || ((test_folder.is_some() || folder.is_root())
            && files.paths(Age::New, &searched)?.iter().any(is_test));
    if !is_project {
        return Ok(None);
    }
    let own = [".venv/bin/python", "venv/bin/python"].into_iter().find(|path| has(path));
    if own.is_none() && has("uv.lock") {
        return Ok(Some("uv run pytest".into()));
    }
    let python = own.unwrap_or("python3");
    Ok(Some(match test_folder {
        _ if machine.has_pytest(python, folder) => format!("{python} -m pytest"),
        Some(name) if !has(&format!("{name}/__init__.py")) => {
            format!("{python} -m unittest discover -s {name}")
        }
        _ => format!("{python} -m unittest discover"),
    }))
}
