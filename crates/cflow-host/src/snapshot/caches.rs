//! What test runners and package managers leave in a tree, ignored by git or not.

use std::path::Path;

use cflow_core::RepoPath;

const CACHE_FOLDERS: &[&[u8]] = &[
    b".gradle",
    b".hypothesis",
    b".mypy_cache",
    b".nox",
    b".nyc_output",
    b".pytest_cache",
    b".ruff_cache",
    b".tox",
    b".turbo",
];
const CACHE_FILES: &[&[u8]] = &[b".DS_Store", b".coverage", b".eslintcache"];

/// Whether `name` in `folder` is a cache that its tool rebuilds, so that each tree keeps its own.
pub(crate) fn is_build_cache(folder: &Path, name: &[u8]) -> bool {
    CACHE_FOLDERS.contains(&name) || (name == b"target" && folder.join("Cargo.toml").exists())
}

/// Whether `name` in `folder` holds installed dependencies.
pub(crate) fn is_installed(folder: &Path, name: &[u8]) -> bool {
    match name {
        b"node_modules" => folder.join("package.json").exists(),
        b".venv" => folder.join(".venv/pyvenv.cfg").exists(),
        b"venv" => folder.join("venv/pyvenv.cfg").exists(),
        _ => name.ends_with(b".egg-info"),
    }
}

/// Whether the file `name` in `folder` is one that every run rewrites, even where it is tracked.
pub(crate) fn is_cache_file(folder: &Path, name: &[u8]) -> bool {
    CACHE_FILES.contains(&name)
        || name.ends_with(b".tsbuildinfo")
        || (name.ends_with(b".pyc") && folder.ends_with("__pycache__"))
        || ((name.starts_with(b"cflow.sqlite") || name == b".gitignore")
            && folder.ends_with(".cflow"))
        || folder.ends_with(".cflow/tmp")
}

/// Whether `path`, in the tree at `root`, is such a file.
pub(crate) fn is_cache_path(root: &Path, path: &RepoPath) -> bool {
    let folder = crate::disk::locate(root, &path.parent().unwrap_or_default());
    is_cache_file(&folder, path.names().next_back().unwrap_or_default())
}
