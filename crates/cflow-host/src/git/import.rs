//! Turns a commit into a snapshot, by its difference from the commit imported last.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;

use bstr::ByteSlice;
use cflow_core::{Digest, RepoPath, Result};
use cflow_gate::change::{Entry, Form};
use serde::{Deserialize, Serialize};

use super::{Git, fields, unreadable};
use crate::disk::{self, IoContext, write_atomically};
use crate::snapshot::{Node, Objects, Trees};

const MAX_IN_MEMORY: u64 = 4 << 20;
const SUBMODULE: &str = "160000";

/// A commit as a snapshot, without its submodules.
#[derive(Serialize, Deserialize)]
struct Imported {
    generation: Digest,
    commit: String,
    snapshot: Digest,
    submodules: Vec<(RepoPath, String)>,
}

impl Git {
    /// The files of `commit` as git stores them, with those of its checked-out submodules.
    /// `memory` is a folder in which to remember the last import.
    pub(crate) fn import(&self, commit: &str, objects: &Objects, memory: &Path) -> Result<Digest> {
        let note = memory.join(Digest::of(self.root.as_os_str().as_encoded_bytes()).name());
        let last = std::fs::read(&note)
            .ok()
            .and_then(|bytes| serde_json::from_slice::<Imported>(&bytes).ok());
        let imported = match last.filter(|last| last.generation == objects.generation()) {
            Some(last) if last.commit == commit => last,
            last => {
                let last = match last {
                    Some(last) if self.commit(&last.commit)?.is_some() => last,
                    _ => self.nothing(objects)?,
                };
                let imported = self.advance(last, commit, objects)?;
                objects.commit()?;
                write_atomically(
                    &note,
                    &serde_json::to_vec(&imported).map_err(std::io::Error::from).at(&note)?,
                )?;
                imported
            }
        };
        let mut grafts = Vec::new();
        for (path, commit) in imported.submodules {
            if let Some(git) = Self::at(&disk::locate(&self.root, &path)) {
                grafts.push((path, Some(Node::Folder(git.import(&commit, objects, memory)?))));
            }
        }
        Trees(objects).edit(imported.snapshot, grafts)
    }

    fn nothing(&self, objects: &Objects) -> Result<Imported> {
        let commit =
            self.answer(&["hash-object", "-t", "tree", "--stdin"])?.ok_or_else(unreadable)?;
        Ok(Imported {
            generation: objects.generation(),
            commit,
            snapshot: Trees(objects).empty()?,
            submodules: Vec::new(),
        })
    }

    fn advance(&self, last: Imported, commit: &str, objects: &Objects) -> Result<Imported> {
        let arguments = [
            "diff-tree",
            "-r",
            "-z",
            "--no-renames",
            "--ignore-submodules=none",
            &last.commit,
            commit,
        ];
        let output = self.read(&arguments)?;
        let mut submodules = BTreeMap::from_iter(last.submodules);
        // Git keeps only the executable bit. The others come from the umask, as those of HEAD did.
        let head = self.path_of("HEAD")?;
        let plain = disk::mode(&head.metadata().at(&head)?) & 0o666;
        let (mut edits, mut wanted) = (Vec::new(), Vec::new());
        let mut fields = fields(&output)?;
        while let Some(summary) = fields.next() {
            let path = fields.next().and_then(RepoPath::parse).ok_or_else(unreadable)?;
            let summary: Vec<_> = summary.to_str().map_err(|_| unreadable())?.split(' ').collect();
            let [_, mode, _, blob, _] = summary[..] else { return Err(unreadable()) };
            submodules.remove(&path);
            match mode {
                "000000" => edits.push((path, None)),
                SUBMODULE => {
                    submodules.insert(path.clone(), blob.to_owned());
                    edits.push((path, None));
                }
                "120000" => wanted.push((path, Form::Link, blob)),
                "100755" => wanted.push((path, Form::File(plain | ((plain & 0o444) >> 2)), blob)),
                _ => wanted.push((path, Form::File(plain), blob)),
            }
        }
        let blobs: Vec<_> = wanted.iter().map(|(.., blob)| *blob).collect();
        for ((path, form, _), content) in wanted.into_iter().zip(self.store_blobs(&blobs, objects)?)
        {
            edits.push((path, Some(Node::Leaf(Entry { form, content }))));
        }
        let snapshot = Trees(objects).edit(last.snapshot, edits)?;
        Ok(Imported {
            commit: commit.to_owned(),
            snapshot,
            submodules: Vec::from_iter(submodules),
            ..last
        })
    }

    fn store_blobs(&self, blobs: &[&str], objects: &Objects) -> Result<Vec<Digest>> {
        let mut child = self.spawn(&["cat-file", "--batch", "--buffer"])?;
        let (mut stdin, stdout) =
            child.stdin.take().zip(child.stdout.take()).ok_or_else(unreadable)?;
        let digests = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(blobs.join("\n").as_bytes()));
            let mut reader = BufReader::with_capacity(1 << 16, stdout);
            blobs.iter().map(|_| self.store_next_blob(&mut reader, objects)).collect()
        });
        self.finish(child, &[])?;
        digests
    }

    fn store_next_blob(&self, reader: &mut impl BufRead, objects: &Objects) -> Result<Digest> {
        let mut header = String::new();
        reader.read_line(&mut header).at(&self.root)?;
        let size = header.trim_end().split_once(" blob ").and_then(|(_, size)| size.parse().ok());
        let size = size.ok_or_else(|| {
            self.failed(&format!("a file of the base commit is not there ({})", header.trim()))
        })?;
        let mut content = reader.take(size);
        let digest = if size > MAX_IN_MEMORY {
            objects.put_stream(&mut content)?
        } else {
            let mut bytes = Vec::with_capacity(size as usize);
            content.read_to_end(&mut bytes).at(&self.root)?;
            objects.put(&bytes)?
        };
        reader.read_exact(&mut [0]).map_err(|_| unreadable())?;
        Ok(digest)
    }
}
