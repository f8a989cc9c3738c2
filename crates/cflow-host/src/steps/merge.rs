//! Brings the changes of a private copy into the work tree that it was made from.

use std::fs::{self, File};
use std::path::Path;

use cflow_core::{Code, Error, Finding, Result};
use cflow_gate::change::{Age, Change, Entry, Files, Form};

use crate::disk::{self, IoContext};
use crate::git::Git;
use crate::{Pair, WorkTree};

impl WorkTree {
    /// Makes `changes`, which were made in `copy`, here too. A file that has changed on both sides
    /// is merged line by line. If any clashes, nothing is written. Doing it twice changes nothing.
    pub fn merge(&self, copy: &WorkTree, changes: &[Change]) -> Result<()> {
        let paths: Vec<_> = changes.iter().map(|change| change.path.clone()).collect();
        let now = self.take_baseline(&paths)?.0.snapshot;
        let (mut writes, mut clashes) = (Vec::new(), Vec::new());
        for change in changes {
            let current = self.pair(now, now).entry(Age::New, &change.path)?;
            let [old, ours, theirs] =
                [change.old, current, change.new].map(|it| it.map(|it| it.content));
            let wanted = if ours == old || ours == theirs {
                let new = change.new.map(|entry| self.adopt(copy, entry)).transpose()?;
                new.map(|entry| Entry { form: merged_form(change, entry, current), ..entry })
            } else if let Some(merged) =
                self.merge_lines(copy, change, self.pair(now, now), current)?
            {
                Some(merged)
            } else {
                let (message, next) = (
                    "It has changed in the work tree too.",
                    "Run the step again on the new state.",
                );
                clashes.push(Finding::new(Code::MergeConflict, &change.path, message, next));
                continue;
            };
            // A restore takes each path from its new side to its old.
            writes.extend((wanted != current).then(|| Change {
                path: change.path.clone(),
                old: wanted,
                new: current,
            }));
        }
        Error::unless_clear(clashes)?;
        let target = self.edit(now, writes.iter().map(|it| (it.path.clone(), it.old)))?;
        Error::unless_clear(self.restore(&writes, target)?.blocked).map(drop)
    }

    /// Writes the new side of each of `changes` under `folder`.
    pub fn save_files(&self, changes: &[Change], folder: &Path) -> Result<()> {
        for (path, entry) in changes.iter().filter_map(|change| Some((&change.path, change.new?))) {
            let place = disk::locate(folder, path);
            disk::remove(&place)
                .and_then(|()| fs::create_dir_all(place.parent().unwrap_or(folder)))
                .at(&place)?;
            self.write_entry(entry, &place)?.map_or(Ok(()), |file| file.sync_all()).at(&place)?;
        }
        Ok(())
    }

    /// Stores the content of `entry`, which is in `copy`'s store, in this one.
    fn adopt(&self, copy: &WorkTree, entry: Entry) -> Result<Entry> {
        let mut spool = tempfile::NamedTempFile::new_in(&self.data).at(&self.data)?;
        copy.objects.copy_to(entry.content, spool.as_file_mut(), &self.data)?;
        self.objects.put_file(&mut File::open(spool.path()).at(&self.data)?, spool.path())?;
        Ok(entry)
    }

    fn merge_lines(
        &self,
        copy: &WorkTree,
        change: &Change,
        here: Pair,
        current: Option<Entry>,
    ) -> Result<Option<Entry>> {
        let is_file = |entry: &Entry| entry.form != Form::Link;
        let sides = [current, change.old, change.new].map(|side| side.filter(is_file));
        let [Some(ours), Some(old), Some(theirs)] = sides else { return Ok(None) };
        let there = copy.pair(here.old, here.new);
        let [Some(a), Some(b), Some(c)] =
            [here.content(ours)?, there.content(old)?, there.content(theirs)?]
        else {
            return Ok(None);
        };
        let Some(merged) = Git::merge_lines(&self.data, [&a, &b, &c])? else { return Ok(None) };
        let form = merged_form(change, theirs, current);
        Ok(Some(Entry { form, content: self.objects.put(&merged)? }))
    }
}

/// A file keeps the mode that it has here as `current`, unless `change` gave it another with `new`.
fn merged_form(change: &Change, new: Entry, current: Option<Entry>) -> Form {
    let is_file = |entry: &Entry| entry.form != Form::Link;
    match (change.old.filter(is_file), current.filter(is_file)) {
        (Some(old), Some(current)) if old.form == new.form => current.form,
        _ => new.form,
    }
}

#[cfg(test)]
mod tests {
    use cflow_core::{Digest, RepoPath};

    use super::*;

    #[test]
    fn a_file_keeps_its_local_mode_unless_the_step_changed_that() {
        let entry = |form| Entry { form, content: Digest::of(b"") };
        let (plain, private, runnable) = (Form::File(0o644), Form::File(0o600), Form::File(0o755));
        for (old, new, here, merged) in [
            (Some(plain), plain, Some(private), private),
            (Some(plain), runnable, Some(private), runnable),
            (Some(plain), plain, Some(Form::Link), plain),
            (Some(plain), plain, None, plain),
            (None, plain, Some(private), plain),
        ] {
            let change =
                Change { path: RepoPath::ROOT, old: old.map(entry), new: Some(entry(new)) };
            assert_eq!(merged_form(&change, entry(new), here.map(entry)), merged);
        }
    }
}
