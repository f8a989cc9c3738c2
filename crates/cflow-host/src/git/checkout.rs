//! A commit as git would check it out, so that line endings, LFS content and the umask are not
//! taken for changes.

use std::collections::{BTreeSet, HashMap};

use bstr::ByteSlice;
use cflow_core::{Digest, RepoPath, Result};
use cflow_gate::change::{Age, Change, Entry, Files, Form};

use super::{Git, fields, unreadable};
use crate::disk::{self, IoContext};
use crate::snapshot::{Node, Pair};

impl Git {
    /// `pair.old`, which is `commit` as git stores it, with each file that differs from the work
    /// tree in the form that a checkout gives it.
    pub(crate) fn as_checked_out(&self, commit: &str, pair: Pair) -> Result<Digest> {
        let changes = pair.trees.diff(pair.old, pair.new)?;
        let head = self.path_of("HEAD")?;
        // Where even HEAD looks executable, the file system has no modes to compare.
        let has_modes = cfg!(unix) && disk::mode(&head.metadata().at(&head)?) & 0o100 == 0;
        let mut edits = Vec::new();
        let mut differing = Vec::new();
        for change in &changes {
            let (Some(old), Some(new)) = (change.old, change.new) else { continue };
            let (Form::File(was), Form::File(is)) = (old.form, new.form) else { continue };
            let form = if has_modes && (was ^ is) & 0o100 != 0 { old.form } else { new.form };
            edits.push((change.path.clone(), Some(Node::Leaf(Entry { form, ..old }))));
            differing.extend((old.content != new.content).then_some((change, form)));
        }
        let converted = self.converted(differing.iter().map(|(change, _)| *change), pair)?;
        for (change, form) in
            differing.into_iter().filter(|(change, _)| converted.contains(&change.path))
        {
            let content = self.checked_out(commit, change, pair)?;
            edits.extend(
                content.map(|content| {
                    (change.path.clone(), Some(Node::Leaf(Entry { form, content })))
                }),
            );
        }
        edits.extend(self.left_out_by_sparseness(&changes)?.into_iter().map(|path| (path, None)));
        pair.trees.edit(pair.old, edits)
    }

    /// The paths among `changes` that git converts on checkout, by settings that can be trusted.
    fn converted<'a>(
        &self,
        changes: impl Iterator<Item = &'a Change>,
        pair: Pair,
    ) -> Result<BTreeSet<RepoPath>> {
        let changes: Vec<_> = changes.collect();
        if changes.is_empty() {
            return Ok(BTreeSet::new());
        }
        let input: Vec<u8> =
            changes.iter().flat_map(|it| [it.path.as_bytes(), b"\0"].concat()).collect();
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
        let mut converted = BTreeSet::new();
        for change in changes {
            let is_converted = match attributes.get(change.path.as_bytes()) {
                Some(set) => is_declared_at_base(set, &change.path, pair)?,
                None => {
                    pair.read(Age::New, &change.path)?.is_none_or(|text| text.contains_str("\r\n"))
                }
            };
            converted.extend(is_converted.then(|| change.path.clone()));
        }
        Ok(converted)
    }

    /// The content of one path of `commit`, converted. `None` for a path inside a submodule.
    fn checked_out(&self, commit: &str, change: &Change, pair: Pair) -> Result<Option<Digest>> {
        let (Ok(path), Some(old), Some(new)) =
            (change.path.as_bytes().to_str(), change.old, change.new)
        else {
            return Ok(None);
        };
        // With `text=auto`, CRLF on disk can stand for LF in the repository and never be checked out.
        let crlf_to_lf = |entry| {
            Ok::<_, cflow_core::Error>(pair.content(entry)?.map(|text| text.replace("\r\n", "\n")))
        };
        let Some(blob) =
            self.answer(&["rev-parse", "--verify", "--quiet", &format!("{commit}:{path}")])?
        else {
            return Ok((crlf_to_lf(new)?.is_some_and(|text| Digest::of(&text) == old.content))
                .then_some(new.content));
        };
        if self.answer(&["hash-object", "--", path])?.as_ref() == Some(&blob) {
            return Ok(Some(new.content));
        }
        let mut child = self.spawn(&["cat-file", "--filters", &format!("--path={path}"), &blob])?;
        let content = pair.trees.0.put_stream(&mut child.stdout.take().ok_or_else(unreadable)?)?;
        Ok(self.finish(child, &[])?.status.success().then_some(content))
    }

    /// The deleted paths that a sparse checkout never put on disk.
    fn left_out_by_sparseness(&self, changes: &[Change]) -> Result<Vec<RepoPath>> {
        let deleted: BTreeSet<_> =
            changes.iter().filter(|it| it.new.is_none()).map(|it| &it.path).collect();
        if deleted.is_empty()
            || self.answer(&["config", "--bool", "core.sparseCheckout"])?.as_deref() != Some("true")
        {
            return Ok(Vec::new());
        }
        let listing = self.read(&["ls-files", "-z", "-t"])?;
        let skipped =
            fields(&listing)?.filter_map(|line| RepoPath::parse(line.strip_prefix(b"S ")?));
        Ok(skipped.filter(|path| deleted.contains(path)).collect())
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
