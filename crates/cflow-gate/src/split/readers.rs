//! Who reads a file: the product, the tests or neither, as far as the text of their source says.

use bstr::ByteSlice;
use cflow_core::{RepoPath, Result};

use super::paths;
use crate::change::{Age, Files};
use crate::ecosystem::is_source;

/// Whose source names a file.
#[derive(Clone, Copy, Default)]
pub(super) struct Readers {
    pub(super) product: bool,
    pub(super) tests: bool,
}

/// The source of both trees. It is read once, and only if some file's role depends on it.
pub(super) struct Sources<'a> {
    files: &'a dyn Files,
    texts: Option<Vec<(RepoPath, Vec<u8>)>>,
}

impl<'a> Sources<'a> {
    pub(super) fn new(files: &'a dyn Files) -> Self {
        Self { files, texts: None }
    }

    /// Who names the file at `path`, or the folder of data that it is in.
    pub(super) fn readers_of(&mut self, path: &RepoPath) -> Result<Readers> {
        let texts = self.texts()?;
        let folder = path.parent().unwrap_or_default();
        let mut names = vec![path.file_name().into_owned()];
        if is_source(path) {
            names.extend(path.file_name().split('.').next().map(String::from));
        }
        let holds_product = |(other, _): &(RepoPath, _)| {
            other != path && other.parent().as_ref() == Some(&folder) && is_product(other)
        };
        if !folder.is_root() && !texts.iter().any(holds_product) {
            names.push(folder.file_name().into_owned());
        }
        Ok(readers(texts, path, &names))
    }

    /// Who names the folder at the root that holds the source at `path`.
    pub(super) fn importers_of_top_folder(&mut self, path: &RepoPath) -> Result<Readers> {
        let top = path.names().next().unwrap_or_default().to_str_lossy().into_owned();
        Ok(readers(self.texts()?, path, &[top]))
    }

    fn texts(&mut self) -> Result<&[(RepoPath, Vec<u8>)]> {
        if self.texts.is_none() {
            let mut texts = Vec::new();
            for age in [Age::Old, Age::New] {
                for path in self.files.paths(age, &RepoPath::ROOT)? {
                    if is_source(&path) && (age == Age::Old || !self.is_unchanged(&path)?) {
                        texts.extend(self.files.read(age, &path)?.map(|text| (path, text)));
                    }
                }
            }
            self.texts = Some(texts);
        }
        Ok(self.texts.as_deref().unwrap_or_default())
    }

    fn is_unchanged(&self, path: &RepoPath) -> Result<bool> {
        Ok(self.files.entry(Age::Old, path)? == self.files.entry(Age::New, path)?)
    }
}

/// Whose source among `texts` has one of the `names` by which the file at `path` is known.
fn readers(texts: &[(RepoPath, Vec<u8>)], path: &RepoPath, names: &[String]) -> Readers {
    let mut readers = Readers::default();
    for (other, text) in texts.iter().filter(|(other, _)| other != path) {
        if names.iter().any(|name| names_path(text, name, is_source(path))) {
            readers.tests |= paths::is_test_path(other);
            readers.product |= is_product(other);
        }
    }
    readers
}

fn is_product(path: &RepoPath) -> bool {
    is_source(path)
        && !paths::is_test_path(path)
        && !paths::is_named_like_test_helper(path)
        && paths::role_by_name(path).is_none()
}

/// Whether `text` has `name` as a piece of a quoted path, or if it `is_module`, in an import.
fn names_path(text: &[u8], name: &str, is_module: bool) -> bool {
    text.find_iter(name).any(|at| {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        let is_edge = |byte: Option<&u8>| byte.is_some_and(|byte| b"\"'`/".contains(byte));
        let is_in_word =
            |byte: Option<&u8>| byte.is_some_and(|it| it.is_ascii_alphanumeric() || *it == b'_');
        let line = before.rsplit_str("\n").next().unwrap_or_default().trim_ascii_start();
        if ["#", "//", "*"].iter().any(|start| line.starts_with_str(start))
            && !line.starts_with(b"//go:")
        {
            return false;
        }
        let is_import = ["from ", "import ", "mod ", "pub ", "use ", "//go:"]
            .iter()
            .any(|it| line.starts_with_str(it));
        let is_whole_word = !is_in_word(before.last()) && !is_in_word(after.first());
        let is_quoted =
            is_edge(before.last()) && (is_edge(after.first()) || after.starts_with(b"."));
        is_quoted || (is_whole_word && is_import && (is_module || line.starts_with(b"//go:")))
    })
}
