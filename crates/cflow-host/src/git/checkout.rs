//! A commit as git would check it out, so that line endings, LFS content and the umask are not
//! taken for changes.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use bstr::ByteSlice;
use cflow_core::{Digest, RepoPath, Result};
use cflow_gate::change::{Age, Entry, Files, Form};
use serde::{Deserialize, Serialize};

use super::{Git, fields, unreadable};
use crate::disk::{self, IoContext};
use crate::snapshot::{Node, Pair};

/// The settings on which the form of a checkout depends.
const SETTINGS: &str = r"^(core\.(attributesfile|autocrlf|eol|filemode)$|filter\.)";

/// The last answer. Under `core.autocrlf` every text file differs from the commit, so only the
/// paths that have changed since are looked at again.
#[derive(Serialize, Deserialize)]
struct LastCheckout {
    /// Of the objects and of git's settings.
    basis: Digest,
    stored: Digest,
    on_disk: Digest,
    checked_out: Digest,
}

/// A file that the commit and the disk both have, with other bytes.
struct Differing {
    path: RepoPath,
    stored: Entry,
    on_disk: Entry,
}

impl Git {
    /// `pair.old`, which is `commit` as git stores it, with each file that differs from the work
    /// tree in the form that a checkout gives it. `memory` is a folder in which to remember that.
    pub(crate) fn as_checked_out(&self, commit: &str, pair: Pair, memory: &Path) -> Result<Digest> {
        let objects = pair.trees.0;
        let settings = self.answer(&["config", "--get-regexp", SETTINGS])?;
        let basis = Digest::of_json(&(objects.generation(), settings));
        let note = memory.join("checkout");
        let last = disk::recall::<LastCheckout>(&note).filter(|last| last.basis == basis);
        if let Some(last) = &last
            && (last.stored, last.on_disk) == (pair.old, pair.new)
        {
            return Ok(last.checked_out);
        }

        let (start, files) = match last.map(|last| changed_since(&last, pair)).transpose()? {
            Some(Some(since)) => since,
            _ => (pair.old, all_differing(pair)?),
        };
        let checked_out = pair.trees.edit(start, self.convert(commit, &files, pair)?)?;
        objects.commit()?;
        let last = LastCheckout { basis, stored: pair.old, on_disk: pair.new, checked_out };
        disk::remember(&note, &last)?;
        Ok(checked_out)
    }

    /// Those of the files at `paths` that `git add` would store as `commit` has them.
    pub(crate) fn as_committed<'a>(
        &self,
        commit: &str,
        paths: impl Iterator<Item = &'a RepoPath> + Clone,
    ) -> Result<BTreeSet<RepoPath>> {
        let committed = self.entries_of(commit)?;
        let mut same = BTreeSet::new();
        for (path, as_added) in paths.clone().zip(self.blob_ids(paths)?) {
            if committed.get(path).is_some_and(|entry| entry.id == as_added) {
                same.insert(path.clone());
            }
        }
        Ok(same)
    }

    /// Each of `files` as a checkout of `commit` would have it.
    fn convert(
        &self,
        commit: &str,
        files: &[Differing],
        pair: Pair,
    ) -> Result<Vec<(RepoPath, Option<Node>)>> {
        let is_executable =
            |file: Entry| matches!(file.form, Form::File(mode) if mode & 0o100 != 0);
        let mode_differs = |it: &Differing| is_executable(it.stored) != is_executable(it.on_disk);
        let compares_modes = files.iter().any(mode_differs) && !self.ignores_modes()?;
        let contents = self.converted_contents(commit, &self.converted(files, pair)?, pair)?;
        let mut edits = Vec::new();
        for file in files {
            let keeps_own_mode = compares_modes && mode_differs(file);
            let form = if keeps_own_mode { file.stored.form } else { file.on_disk.form };
            let content = contents.get(&file.path).copied().unwrap_or(file.stored.content);
            edits.push((file.path.clone(), Some(Node::Leaf(Entry { form, content }))));
        }
        Ok(edits)
    }

    /// Those of `files` that git may convert on checkout, by settings that can be trusted.
    fn converted<'a>(&self, files: &'a [Differing], pair: Pair) -> Result<Vec<&'a Differing>> {
        let files =
            Vec::from_iter(files.iter().filter(|it| it.stored.content != it.on_disk.content));
        if files.is_empty() {
            return Ok(files);
        }
        let input = bstr::concat(files.iter().flat_map(|it| [it.path.as_bytes(), b"\0"]));
        let output = self.filter(
            &["check-attr", "--stdin", "-z", "filter", "ident", "working-tree-encoding"],
            &input,
        )?;
        let output: Vec<_> = fields(&output)?.collect();
        let mut attributes: HashMap<&[u8], Vec<_>> = HashMap::new();
        for [path, name, value] in output.as_chunks().0 {
            if !matches!(*value, b"unspecified" | b"unset") {
                attributes.entry(path).or_default().push((*name, *value));
            }
        }
        let mut converted = Vec::new();
        for file in files {
            let is_converted = match attributes.get(file.path.as_bytes()) {
                Some(set) => is_declared_at_base(set, &file.path, pair)?,
                None => pair.content(file.on_disk)?.is_none_or(|text| text.contains_str("\r\n")),
            };
            if is_converted {
                converted.push(file);
            }
        }
        Ok(converted)
    }

    /// The content that a checkout of `commit` gives each of `files`, where git can tell.
    fn converted_contents(
        &self,
        commit: &str,
        files: &[&Differing],
        pair: Pair,
    ) -> Result<HashMap<RepoPath, Digest>> {
        let mut contents = HashMap::new();
        if files.is_empty() {
            return Ok(contents);
        }
        let committed = self.entries_of(commit)?;
        let as_added = self.blob_ids(files.iter().map(|file| &file.path))?;
        for (Differing { path, stored, on_disk }, as_added) in files.iter().zip(as_added) {
            let place = disk::locate(&self.root, path);
            let content = match committed.get(path) {
                // Git read the disk, which may have changed since the snapshot.
                Some(entry)
                    if entry.id == as_added
                        && disk::holds(&place, Some(*on_disk)).at(&place)? =>
                {
                    Some(on_disk.content)
                }
                Some(entry) => self.smudge(path, &entry.id, pair)?,
                // It lies in a submodule, where only line endings are told from changes.
                None => {
                    let with_lf = pair.content(*on_disk)?.map(|text| text.replace("\r\n", "\n"));
                    let is_same = with_lf.is_some_and(|text| Digest::of(&text) == stored.content);
                    is_same.then_some(on_disk.content)
                }
            };
            if let Some(content) = content {
                contents.insert(path.clone(), content);
            }
        }
        Ok(contents)
    }

    /// Stores `blob` as git would write it to `path`. `None` if a filter fails.
    fn smudge(&self, path: &RepoPath, blob: &str, pair: Pair) -> Result<Option<Digest>> {
        let mut child = self.spawn(&["cat-file", "--filters", &format!("--path={path}"), blob])?;
        let content = pair.trees.0.put_stream(&mut child.stdout.take().ok_or_else(unreadable)?)?;
        Ok(self.finish(child, &[])?.status.success().then_some(content))
    }
}

fn all_differing(pair: Pair) -> Result<Vec<Differing>> {
    let changes = pair.trees.diff(pair.old, pair.new)?.into_iter();
    Ok(changes.filter_map(|it| Differing::of(it.path, it.old, it.new)).collect())
}

/// The last answer with every path that has changed since put back as it is stored, and those of
/// them that differ from the disk. `None` if attributes changed, and so any path may have.
fn changed_since(last: &LastCheckout, pair: Pair) -> Result<Option<(Digest, Vec<Differing>)>> {
    let mut changes = pair.trees.diff(last.stored, pair.old)?;
    changes.extend(pair.trees.diff(last.on_disk, pair.new)?);
    let paths = BTreeSet::from_iter(changes.into_iter().map(|change| change.path));
    if paths.iter().any(|path| path.file_name() == ".gitattributes") {
        return Ok(None);
    }
    let stored = pair.trees.entries(pair.old, &paths)?;
    let on_disk = pair.trees.entries(pair.new, &paths)?;
    let mut edits = Vec::new();
    let mut differing = Vec::new();
    for ((path, stored), on_disk) in paths.into_iter().zip(stored).zip(on_disk) {
        edits.push((path.clone(), stored));
        differing.extend(Differing::of(
            path,
            stored.and_then(Node::leaf),
            on_disk.and_then(Node::leaf),
        ));
    }
    Ok(Some((pair.trees.edit(last.checked_out, edits)?, differing)))
}

impl Differing {
    fn of(path: RepoPath, stored: Option<Entry>, on_disk: Option<Entry>) -> Option<Self> {
        let (stored, on_disk) = (stored?, on_disk?);
        let are_files = stored.form != Form::Link && on_disk.form != Form::Link;
        (are_files && stored != on_disk).then_some(Self { path, stored, on_disk })
    }
}

/// A filter can make any content look unchanged, so it counts only if the base commit asks for it.
fn is_declared_at_base(attributes: &[(&[u8], &[u8])], path: &RepoPath, pair: Pair) -> Result<bool> {
    let mut declared = Vec::new();
    for folder in path.ancestors().skip(1) {
        declared.extend(pair.read(Age::Old, &folder.child(".gitattributes"))?.unwrap_or_default());
    }
    Ok(attributes.iter().all(|&(name, value)| match value {
        b"set" => declared.contains_str(name),
        _ => declared.contains_str([name, b"=", value].concat()),
    }))
}
