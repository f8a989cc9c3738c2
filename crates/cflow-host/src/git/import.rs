//! Turns a commit into a snapshot, by its difference from the commit imported last.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;

use bstr::ByteSlice;
use cflow_core::{Code, Digest, Error, RepoPath, Result};
use cflow_gate::change::{Entry, Form};
use serde::{Deserialize, Serialize};

use super::entries::{ABSENT, Difference, EXECUTABLE, GitEntry, LINK, SUBMODULE};
use super::{Git, unreadable};
use crate::disk::{self, IoContext};
use crate::snapshot::{MAX_IN_MEMORY, Node, Objects, Trees};

/// A commit as a snapshot, without its submodules.
#[derive(Serialize, Deserialize)]
struct Imported {
    generation: Digest,
    commit: String,
    snapshot: Digest,
    submodules: Vec<(RepoPath, String)>,
    /// Files that are not in the snapshot yet, since a sparse checkout left them out. A partial
    /// clone does not even have them.
    deferred: Vec<(RepoPath, GitEntry)>,
}

impl Git {
    /// The files of `commit` as git stores them, with those of its checked-out submodules, and
    /// without those outside a sparse checkout. `memory` is a folder for the last import.
    pub(crate) fn import(&self, commit: &str, objects: &Objects, memory: &Path) -> Result<Digest> {
        let note = memory.join(Digest::of(self.root.as_os_str().as_encoded_bytes()).name());
        let last =
            disk::recall::<Imported>(&note).filter(|it| it.generation == objects.generation());
        let absent = self.outside_cone()?;
        let is_current = |last: &Imported| {
            last.commit == commit && last.deferred.iter().all(|(path, _)| absent.contains(path))
        };
        let imported = match last {
            Some(last) if is_current(&last) => last,
            last => {
                let last = match last {
                    Some(last) if self.commit(&last.commit)?.is_some() => last,
                    _ => self.nothing(objects)?,
                };
                let imported = self.advance(last, commit, &absent, objects)?;
                objects.commit()?;
                disk::remember(&note, &imported)?;
                imported
            }
        };
        let mut edits = Vec::from_iter(absent.into_iter().map(|path| (path, None)));
        for (path, commit) in imported.submodules {
            let Some(git) = Self::at(&disk::locate(&self.root, &path)) else { continue };
            // A shallow submodule may lack the commit. Its edits can still be told from the one
            // that it has now, and `staged` reports the move between the two.
            let commit = match git.commit(&commit)? {
                Some(commit) => Some(commit),
                None => match self.submodules()?.get(&path) {
                    Some(staged) => git.commit(&staged.id)?,
                    None => None,
                },
            };
            if let Some(commit) = commit {
                edits.push((path, Some(Node::Folder(git.import(&commit, objects, memory)?))));
            }
        }
        Trees(objects).edit(imported.snapshot, edits)
    }

    fn nothing(&self, objects: &Objects) -> Result<Imported> {
        Ok(Imported {
            generation: objects.generation(),
            commit: self.empty_tree()?,
            snapshot: Trees(objects).empty()?,
            submodules: Vec::new(),
            deferred: Vec::new(),
        })
    }

    fn advance(
        &self,
        last: Imported,
        commit: &str,
        absent: &BTreeSet<RepoPath>,
        objects: &Objects,
    ) -> Result<Imported> {
        let mut submodules = BTreeMap::from_iter(last.submodules);
        let mut files = BTreeMap::from_iter(last.deferred);
        let mut edits = Vec::new();
        for Difference { path, new, .. } in
            self.differences("diff-tree", &[&last.commit, commit])?
        {
            submodules.remove(&path);
            files.remove(&path);
            edits.push((path.clone(), None));
            if new.mode == SUBMODULE {
                submodules.insert(path, new.id);
            } else if new.mode != ABSENT {
                files.insert(path, new);
            }
        }
        let (deferred, wanted): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|(path, _)| absent.contains(path));

        let blobs: Vec<_> = wanted.iter().map(|(_, entry)| entry.id.as_str()).collect();
        self.fetch_missing(commit, &blobs)?;
        let contents = self.store_blobs(&blobs, objects)?;
        // Git keeps only the executable bit. The others come from the umask.
        let plain = objects.mode_of_new_files()?;
        for ((path, entry), content) in wanted.into_iter().zip(contents) {
            let form = match entry.mode.as_str() {
                LINK => Form::Link,
                EXECUTABLE => Form::File(plain | ((plain & 0o444) >> 2)),
                _ => Form::File(plain),
            };
            edits.push((path, Some(Node::Leaf(Entry { form, content }))));
        }
        Ok(Imported {
            commit: commit.to_owned(),
            snapshot: Trees(objects).edit(last.snapshot, edits)?,
            submodules: Vec::from_iter(submodules),
            deferred,
            generation: last.generation,
        })
    }

    /// In a partial clone, gets those of `blobs` that it lacks in one fetch. Git would otherwise
    /// fetch them one by one as they are read.
    fn fetch_missing(&self, commit: &str, blobs: &[&str]) -> Result<()> {
        let promisors =
            self.answer(&["config", "--get-regexp", r"^remote\..*\.promisor$", "true"])?;
        let remote = promisors
            .as_deref()
            .and_then(|it| it.strip_prefix("remote.")?.split_once(".promisor "));
        let Some((remote, _)) = remote else { return Ok(()) };
        let listing =
            self.read(&["rev-list", "--objects", "--no-walk", "--missing=print", commit])?;
        let missing: BTreeSet<_> =
            listing.split_str("\n").filter_map(|it| it.strip_prefix(b"?")).collect();
        let needed = Vec::from_iter(blobs.iter().filter(|blob| missing.contains(blob.as_bytes())));
        if needed.is_empty() {
            return Ok(());
        }
        let fetch = [
            ["-c", "fetch.negotiationAlgorithm=noop", "fetch", "--stdin", "--filter=blob:none"],
            ["--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--", remote],
        ];
        self.filter(fetch.as_flattened(), &bstr::join("\n", &needed)).map(drop).map_err(|error| {
            let message = format!(
                "This partial clone lacks {} of the base commit, which could not be fetched. {}",
                cflow_core::counted(needed.len(), "file"),
                error.worst().message
            );
            Error::new(
                Code::GitFailed,
                remote,
                message,
                "Let git reach that remote, or use a full clone.",
            )
            .with_variant("clone-lacks-files")
            .with_field("count", needed.len())
            .with_causes([error.worst()])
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
