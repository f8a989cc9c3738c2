//! What an ecosystem's tools leave in a tree.

use super::fits;

/// A file or folder that a tool leaves in a tree, ignored by git or not.
#[derive(Debug)]
pub struct Leftover {
    /// Its name, which may start or end with `*`.
    pub name: &'static str,
    /// A path, from the folder that holds it, that must exist for the name to mean this.
    pub marker: Option<&'static str>,
    /// A file that it must hold for the same.
    pub content: Option<&'static str>,
    /// What in it the tool would wrongly take over from the run of another tree.
    pub stale_parts: &'static [&'static str],
    /// What it is.
    pub sort: LeftoverSort,
}

/// What a [`Leftover`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeftoverSort {
    /// A folder that its tool rebuilds, so that each tree keeps its own.
    Cache,
    /// The same, but its `content` holds the user's choices. A copy begins with its text files.
    ConfiguredCache,
    /// A file that every run rewrites, even where it is tracked.
    CacheFile,
    /// A folder in which the files with this ending are such files, and any others count.
    Bytecode(&'static str),
    /// Installed dependencies.
    Installed,
}

impl Leftover {
    pub(super) const fn new(sort: LeftoverSort, name: &'static str) -> Self {
        Self { name, marker: None, content: None, stale_parts: &[], sort }
    }

    pub(super) const fn if_there_is(self, marker: &'static str) -> Self {
        Self { marker: Some(marker), ..self }
    }

    pub(super) const fn if_it_holds(self, content: &'static str) -> Self {
        Self { content: Some(content), ..self }
    }

    pub(super) const fn with_stale(self, stale_parts: &'static [&'static str]) -> Self {
        Self { stale_parts, ..self }
    }

    /// Whether a file or folder called `name` may be this one.
    pub fn is_named(&self, name: &[u8]) -> bool {
        fits(self.name, name)
    }
}
