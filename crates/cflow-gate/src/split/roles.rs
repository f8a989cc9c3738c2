//! The role of a file that its name, the policy and the checks do not put on the test side.

use cflow_core::{RepoPath, Result};

use super::paths;
use super::readers::Sources;
use crate::ecosystem;
use crate::edit::EditRole;

/// What a file is, and why.
pub(super) type Reasoned = (EditRole, &'static str);

/// What else is known of the change.
#[derive(Clone, Copy)]
pub(super) struct Around {
    /// Whether it edits the behaviour of source.
    pub(super) edits_code: bool,
    /// Whether a check runs something that may be any tool, such as a script or a build.
    pub(super) may_run_any_tool: bool,
}

/// The role of the source at `path` as a whole; `None` if its content decides.
pub(super) fn of_source(path: &RepoPath, sources: &mut Sources) -> Result<Option<Reasoned>> {
    if paths::is_named_like_test_helper(path) {
        let readers = sources.readers_of(path)?;
        return Ok(
            (readers.tests && !readers.product).then_some((EditRole::Test, "only tests import it"))
        );
    }
    let role = paths::role_by_name(path);
    // A project's own package may be called `bench` or `example`.
    if role == Some(EditRole::Tooling) && !paths::is_housekeeping(path) {
        let importers = sources.importers_of_top_folder(path)?;
        if importers.product || importers.tests {
            return Ok(None);
        }
    }
    Ok(role.map(|role| (role, "its name or its folder says so")))
}

/// The role of a file that is neither source nor a manifest.
pub(super) fn of_other(path: &RepoPath, around: Around, sources: &mut Sources) -> Result<Reasoned> {
    if ecosystem::lock(path).is_some() {
        return Ok((EditRole::Dependency, "it pins dependencies"));
    } else if paths::is_task_file(path) && !around.may_run_any_tool {
        return Ok((EditRole::Tooling, "no check runs it"));
    }
    let by_name = paths::role_by_name(path);
    if let Some(role) = by_name.filter(|_| paths::is_housekeeping(path)) {
        return Ok((role, "its name says so"));
    }
    let readers = sources.readers_of(path)?;
    // Data that only tests name may still be what a project ships, such as a schema.
    let is_test_data =
        paths::is_named_like_test_data(path) || (around.edits_code && paths::is_data(path));
    Ok(match by_name {
        _ if readers.tests && !readers.product && is_test_data => {
            (EditRole::Test, "only tests read it")
        }
        Some(EditRole::Asset) => (EditRole::Asset, "its name says so"),
        Some(_) if readers.product && !paths::is_in_docs(path) => {
            (EditRole::Behaviour, "the product reads it")
        }
        Some(role) => (role, "its name or its folder says so"),
        None => (EditRole::Behaviour, "nothing says otherwise"),
    })
}
