//! The files that the project is made of.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

const NOT_SOURCE: [&str; 8] = [
    ".cflow",
    ".git",
    ".mypy_cache",
    ".ruff_cache",
    "__pycache__",
    "dist",
    "node_modules",
    "target",
];

/// Each file under `root`, as a path from there, without what builds and tools leave.
pub(crate) fn under(root: &Path) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|it| !NOT_SOURCE.iter().any(|name| it.file_name() == *name)) {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.push(entry.path().strip_prefix(root)?.to_owned());
        }
    }
    Ok(files)
}

pub(crate) fn read(path: impl AsRef<Path>) -> Result<String> {
    let path = path.as_ref();
    fs::read_to_string(path).with_context(|| format!("could not read {}", path.display()))
}

pub(crate) fn read_toml<T: DeserializeOwned>(path: &str) -> Result<T> {
    toml::from_str(&read(path)?).with_context(|| format!("could not read {path}"))
}

/// Writes `content` at `path`, unless it is there already: Cargo goes by modification times.
pub(crate) fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    if fs::read(path).is_ok_and(|present| present == content.as_ref()) {
        return Ok(());
    }
    fs::create_dir_all(path.parent().context("a file has a folder")?)?;
    fs::write(path, content).with_context(|| format!("could not write {}", path.display()))
}
