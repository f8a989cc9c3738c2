//! A folder that may be a project, as an ecosystem looks at it.

use cflow_core::{RepoPath, Result};

use crate::change::{Age, Files};

/// What can be asked of the machine, beside the files of the snapshots.
pub trait Machine {
    /// Whether something stands at `path`, even if it is ignored.
    fn has_path(&self, path: &RepoPath) -> bool;

    /// The content at `path`, even if it is ignored.
    fn read_from_disk(&self, path: &RepoPath) -> Option<Vec<u8>>;

    /// What `program` prints when it is run in `folder`; `None` if it fails.
    fn output_of(&self, program: &str, arguments: &[&str], folder: &RepoPath) -> Option<String>;
}

pub(crate) struct Project<'a> {
    pub(crate) files: &'a dyn Files,
    pub(crate) machine: &'a dyn Machine,
    pub(crate) folder: RepoPath,
}

impl Project<'_> {
    /// Whether something stands at `relative`, even if it is ignored.
    pub(crate) fn has(&self, relative: &str) -> bool {
        self.folder.resolve(relative).is_some_and(|path| self.machine.has_path(&path))
    }

    /// Whether `name` stands in this folder or in one above it.
    pub(crate) fn has_here_or_above(&self, name: &str) -> bool {
        self.folder.ancestors().any(|folder| self.machine.has_path(&folder.child(name)))
    }

    /// The way from here to the nearest folder, this one or one above, that has `relative`.
    pub(crate) fn way_up_to(&self, relative: &str) -> Option<String> {
        let has = |folder: RepoPath| {
            folder.resolve(relative).is_some_and(|it| self.machine.has_path(&it))
        };
        Some("../".repeat(self.folder.ancestors().position(has)?))
    }

    /// How this system's shell calls the wrapper script `name`, here or in a folder above.
    pub(crate) fn wrapper(&self, name: &str) -> Option<String> {
        let way = self.way_up_to(name)?;
        Some(callable(
            &format!("{}{name}", if way.is_empty() { "./" } else { &way }),
            cfg!(windows),
        ))
    }

    /// The text of the project's file `name`.
    pub(crate) fn text(&self, name: &str) -> Result<Option<String>> {
        self.files.text(Age::New, &self.folder.child(name))
    }
}

/// `path` as the first word of a command. `cmd` would take a `/` for the start of an option.
pub(super) fn callable(path: &str, is_windows: bool) -> String {
    if is_windows { path.replace('/', "\\") } else { path.to_owned() }
}
