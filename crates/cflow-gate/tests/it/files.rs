//! A change held in memory.

use cflow_core::{Digest, RepoPath, Result};
use cflow_gate::change::{Age, Change, Content, Entry, Files, Form, Recipe};
use cflow_gate::ecosystem::Machine;
use cflow_gate::policy::Policy;
use cflow_gate::report::Report;
use cflow_gate::split::Split;

/// Each path with its old and its new text. An empty text is no file, and `-> NAME` a link.
pub(crate) struct Memory<'a>(pub(crate) &'a [(&'a str, &'a str, &'a str)]);

pub(crate) fn path(text: &str) -> RepoPath {
    RepoPath::parse(text).unwrap()
}

/// The text that `recipe` writes, without its layout.
pub(crate) fn written(recipe: &Recipe) -> String {
    let Some((_, Content::Written(_, bytes))) = recipe.edits.first() else { panic!("{recipe:?}") };
    String::from_utf8_lossy(bytes).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn entry(text: &str) -> Option<Entry> {
    let form = if text.starts_with("-> ") { Form::Link } else { Form::File(0o644) };
    (!text.is_empty()).then(|| Entry { form, content: Digest::of(text.as_bytes()) })
}

impl Memory<'_> {
    fn all(&self) -> impl Iterator<Item = Change> {
        self.0.iter().map(|(name, old, new)| Change {
            path: path(name),
            old: entry(old),
            new: entry(new),
        })
    }

    pub(crate) fn changes(&self) -> Vec<Change> {
        self.all().filter(|change| change.old != change.new).collect()
    }

    pub(crate) fn split(&self, verify: &Report) -> Split {
        Split::new(&self.changes(), self, &Policy::default(), &[], verify).unwrap()
    }
}

impl Files for Memory<'_> {
    fn entry(&self, age: Age, path: &RepoPath) -> Result<Option<Entry>> {
        Ok(self.all().find(|change| change.path == *path).and_then(|change| change.at(age)))
    }

    fn content(&self, wanted: Entry) -> Result<Option<Vec<u8>>> {
        let mut texts = self.0.iter().flat_map(|(_, old, new)| [old, new]);
        Ok(texts
            .find(|text| Digest::of(text.as_bytes()) == wanted.content)
            .map(|text| text.as_bytes().to_vec()))
    }

    fn paths(&self, age: Age, folder: &RepoPath) -> Result<Vec<RepoPath>> {
        Ok(self
            .all()
            .filter(|it| it.at(age).is_some() && it.path.is_within(folder))
            .map(|it| it.path)
            .collect())
    }
}

/// Its disk has every path, even one without text. Programs succeed if some file is called `pytest`.
impl Machine for Memory<'_> {
    fn has_path(&self, wanted: &RepoPath) -> bool {
        self.0.iter().any(|(name, ..)| path(name).is_within(wanted))
    }

    fn read_from_disk(&self, path: &RepoPath) -> Option<Vec<u8>> {
        self.read(Age::New, path).unwrap()
    }

    fn output_of(&self, _: &str, _: &[&str], _: &RepoPath) -> Option<String> {
        self.has_path(&path("pytest")).then(String::new)
    }
}
