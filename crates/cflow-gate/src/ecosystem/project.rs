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

    /// The text of the project's file `name`.
    pub(crate) fn text(&self, name: &str) -> Result<Option<String>> {
        self.files.text(Age::New, &self.folder.child(name))
    }
}
