//! The live tree's ignored files: dependencies, `.env` and build output. They are copied, not
//! linked, so that a run can neither damage them nor reach the live code through them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use cflow_core::{Code, Digest, Error, RepoPath, Result, decode};

use super::Scratch;
use crate::WorkTree;
use crate::disk::{self, IoContext, if_present};
use crate::git::Worktrees;
use crate::runner::is_report;
use crate::snapshot::{Scan, is_cache_folder, is_named_like_install};

const MAX_FILES: usize = 2_000_000;
/// Text up to this size is searched for the live tree's path: `.pth` files, launchers, `.env`.
const MAX_RELOCATED_BYTES: u64 = 256 << 10;
/// On Linux, where the live tree is read-only to a scratch run, a larger file is linked.
const MAX_COPIED_BYTES: u64 = 256 << 20;

#[derive(Default)]
pub(super) struct Ignored {
    /// Each file and link, with a digest of its state.
    pub(super) files: Vec<(RepoPath, Digest)>,
    pub(super) folders: Vec<RepoPath>,
    pub(super) linked: Vec<PathBuf>,
    /// The build caches, which are not copied.
    pub(super) caches: Vec<RepoPath>,
}

impl Ignored {
    pub(super) fn list(tree: &WorkTree, scan: &Scan) -> Result<Self> {
        let mut ignored = Self { caches: scan.caches.clone(), ..Self::default() };
        let parents = scan.ignored.iter().filter_map(RepoPath::parent);
        ignored.folders.extend(
            parents.chain(scan.empty_folders.iter().cloned()).flat_map(|it| it.ancestors()),
        );
        let links =
            scan.ignored.iter().filter(|path| is_dependency(path)).map(|path| tree.locate(path));
        ignored.linked.extend(
            links
                .filter_map(|it| dunce::canonicalize(it).ok())
                .filter(|it| !it.starts_with(&tree.root)),
        );

        let worktrees = Worktrees::of(&tree.root);
        let mut pending = scan.ignored.clone();
        while let Some(path) = pending.pop() {
            let place = tree.locate(&path);
            let Some(metadata) = if_present(place.symlink_metadata()).at(&place)? else { continue };
            let name = path.names().next_back().unwrap_or_default();
            let is_cache =
                name == b".cflow" || place.parent().is_some_and(|it| is_cache_folder(it, name));
            if is_cache {
                ignored.caches.push(path);
            } else if metadata.is_file() && is_old_report(&path, &place) {
                continue;
            } else if !metadata.is_dir() {
                ignored.files.push((path, Digest::of(&disk::stamp(&metadata).0)));
            } else if place != tree.home.path()
                && !is_tagged_cache(&place)
                && !worktrees.contains(&place)
            {
                // What the user cannot read, their tests cannot either.
                let entries = place.read_dir().into_iter().flatten().flatten();
                pending.extend(entries.map(|it| path.child(it.file_name().as_encoded_bytes())));
                ignored.folders.push(path);
            }
            if ignored.files.len() > MAX_FILES {
                let message = format!("A scratch tree takes at most {MAX_FILES} ignored files.");
                return Err(Error::new(
                    Code::TooLarge,
                    place.display(),
                    message,
                    "Keep bulk data outside the project.",
                )
                .with_variant("too-many-ignored")
                .with_field("limit", MAX_FILES));
            }
        }
        Ok(ignored)
    }
}

/// A folder that calls itself a cache. Virtual environments do too, and are not.
fn is_tagged_cache(folder: &Path) -> bool {
    folder.join("CACHEDIR.TAG").exists() && !folder.join("pyvenv.cfg").exists()
}

pub(super) fn is_dependency(path: &RepoPath) -> bool {
    path.names().any(is_named_like_install)
}

/// A build tool that finds its last test report takes the tests to be up to date, and runs none.
fn is_old_report(path: &RepoPath, place: &Path) -> bool {
    if !path.as_bytes().ends_with(b".xml") || is_dependency(path) {
        return false;
    }
    let mut start = Vec::new();
    let read = File::open(place).and_then(|file| file.take(2048).read_to_end(&mut start));
    read.is_ok() && is_report(&decode(&start))
}

impl Scratch<'_> {
    pub(super) fn copy_ignored(&self, path: &RepoPath) -> io::Result<()> {
        let from = self.originals.get(path).cloned().unwrap_or_else(|| self.tree.locate(path));
        let to = disk::locate(&self.root, path);
        let metadata = from.symlink_metadata()?;
        if metadata.is_symlink() {
            return self.write_link(path, &disk::read_link(&from)?);
        } else if !metadata.is_file() {
            // A pipe or a socket cannot be copied, and a secret manager may serve `.env` as one.
            return disk::link(&from, &to);
        }
        match File::open(&from) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Ok(()),
            _ if cfg!(target_os = "linux") && metadata.len() > MAX_COPIED_BYTES => {
                return disk::link(&from, &to);
            }
            _ if metadata.len() > MAX_RELOCATED_BYTES => {
                reflink_copy::reflink_or_copy(&from, &to)?;
                disk::set_mode(&to, disk::mode(&metadata))?;
            }
            _ => {
                let bytes = fs::read(&from)?;
                // A binary file may hold offsets, which a path of another length would spoil.
                let is_text = bytes.is_utf8() && !bytes.contains(&0);
                fs::write(&to, if is_text { self.relocate(&bytes) } else { bytes })?;
                disk::set_mode(&to, disk::mode(&metadata))?;
            }
        }
        disk::set_modified(&to, metadata.modified()?)
    }
}
