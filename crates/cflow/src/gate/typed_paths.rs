//! Paths that a person or an agent typed, to narrow what a call is about.

use std::path::Path;

use cflow_core::{Code, Error, RepoPath, Result};
use cflow_host::Location;

/// Reads paths that were typed in the folder `here`, refusing any outside its work tree.
pub(crate) fn resolve_all<'a>(
    here: &Location,
    typed: impl Iterator<Item = &'a Path>,
) -> Result<Vec<RepoPath>> {
    let outside = |path: &Path| {
        Error::new(
            Code::BadArgument,
            path.display(),
            "It is outside the work tree.",
            "Name a path inside it.",
        )
    };
    typed.map(|path| here.resolve(path).ok_or_else(|| outside(path))).collect()
}

/// Whether `path` is one of `wanted` or lies in one. An empty list wants everything.
pub(crate) fn is_among(path: &RepoPath, wanted: &[RepoPath]) -> bool {
    wanted.is_empty() || wanted.iter().any(|it| path.is_within(it))
}
