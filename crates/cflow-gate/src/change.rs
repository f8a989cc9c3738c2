//! What differs between two snapshots, and read access to both.

use cflow_core::{Digest, RepoPath, Result, decode};
use serde::{Deserialize, Serialize};

/// Source files and manifests past this size are not parsed; they count as code, whole.
pub const MAX_PARSED_BYTES: usize = 4 << 20;

/// What kind of thing a path is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    /// A regular file with these permission bits.
    File(u16),
    /// A symbolic link, whose content is its target.
    Link,
}

/// One file or link in a snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// File or link.
    pub form: Form,
    /// The digest of its content.
    pub content: Digest,
}

/// A path that differs between two snapshots.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// From the root of the work tree.
    pub path: RepoPath,
    /// At the baseline; `None` if the path was added.
    pub old: Option<Entry>,
    /// Now; `None` if the path was deleted.
    pub new: Option<Entry>,
}

impl Change {
    /// The entry on one side.
    pub fn at(&self, age: Age) -> Option<Entry> {
        match age {
            Age::Old => self.old,
            Age::New => self.new,
        }
    }

    /// What happened to the path, in a few words.
    pub fn verb(&self) -> &'static str {
        match (self.old, self.new) {
            (None, _) => "added",
            (_, None) => "deleted",
            (Some(old), Some(new)) if old.content == new.content => "given another mode",
            _ => "modified",
        }
    }

    /// Whether it is the same file with another mode.
    pub fn is_mode_only(&self) -> bool {
        matches!((self.old, self.new), (
            Some(Entry { form: Form::File(_), content }),
            Some(Entry { form: Form::File(_), content: now }),
        ) if content == now)
    }

    /// Whether only the group's write bit differs, which any checkout sets from the umask.
    pub fn is_umask_only(&self) -> bool {
        matches!((self.old, self.new), (
            Some(Entry { form: Form::File(old), content }),
            Some(Entry { form: Form::File(new), content: now }),
        ) if content == now && old ^ new == 0o020)
    }
}

/// One of the two snapshots of a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Age {
    /// The baseline.
    Old,
    /// The work tree now.
    New,
}

/// The files of the baseline and of the work tree now.
pub trait Files {
    /// The entry at `path`, if there is one.
    fn entry(&self, age: Age, path: &RepoPath) -> Result<Option<Entry>>;

    /// The content of `entry`; `None` if it is past [`MAX_PARSED_BYTES`].
    fn content(&self, entry: Entry) -> Result<Option<Vec<u8>>>;

    /// Every file and link under `folder`.
    fn paths(&self, age: Age, folder: &RepoPath) -> Result<Vec<RepoPath>>;

    /// The content at `path`; `None` if it is absent or too large.
    fn read(&self, age: Age, path: &RepoPath) -> Result<Option<Vec<u8>>> {
        self.entry(age, path)?.map_or(Ok(None), |entry| self.content(entry))
    }

    /// The text at `path`; `None` if it is absent or too large.
    fn text(&self, age: Age, path: &RepoPath) -> Result<Option<String>> {
        Ok(self.read(age, path)?.map(|bytes| decode(&bytes).into_owned()))
    }

    /// Whether a file or link stands at `path`.
    fn has(&self, age: Age, path: &RepoPath) -> Result<bool> {
        Ok(self.entry(age, path)?.is_some())
    }
}

/// What to put at a path of a derived tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// An entry that a snapshot already holds, or nothing.
    Stored(Option<Entry>),
    /// New bytes.
    Written(Form, Vec<u8>),
}

/// A tree, described as one of the two snapshots with some paths replaced.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipe {
    /// The snapshot to start from.
    pub from: Age,
    /// The replacements; a later one wins.
    pub edits: Vec<(RepoPath, Content)>,
}

impl Recipe {
    /// One of the two snapshots, as it is.
    pub fn of(from: Age) -> Self {
        Self { from, edits: Vec::new() }
    }

    /// What the tree has at the path of `change`.
    pub(crate) fn content_at(&self, change: &Change) -> Content {
        let edit = self.edits.iter().rfind(|(path, _)| *path == change.path);
        edit.map_or(Content::Stored(change.at(self.from)), |(_, content)| content.clone())
    }
}

/// Whether `bytes` begin as a JUnit or coverage report does.
pub fn looks_like_report(bytes: &[u8]) -> bool {
    use bstr::ByteSlice;
    let start = &bytes[..bytes.len().min(2048)];
    start.contains_str("<testsuite") || start.contains_str("<coverage")
}

/// Whether a file of this name is something that a run writes, not something that a person does.
pub fn is_named_like_output(path: &RepoPath) -> bool {
    is_log(path) || matches!(&*path.extension(), "xml" | "json" | "txt" | "html" | "csv" | "db")
}

/// Whether a file of this name can only be the output of a run.
pub fn is_log(path: &RepoPath) -> bool {
    matches!(&*path.extension(), "log" | "out" | "tap" | "lcov" | "info" | "trx" | "profraw")
}
