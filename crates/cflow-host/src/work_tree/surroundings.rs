//! What lies in a work tree outside its snapshots, and still bears on its tests.

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;
use std::time::SystemTime;

use cflow_core::{Digest, RepoPath};
use cflow_gate::change::Change;
use cflow_gate::ecosystem::is_source;

use super::WorkTree;
use crate::disk;
use crate::git::Worktrees;
use crate::snapshot::{Scan, is_bytecode_folder, is_cache_folder, is_named_like_install};

/// Beyond the topmost ignored paths. Those that lie least deep come first.
const MAX_LOOKED_AT: usize = 5000;

/// The ignored files of a work tree.
pub struct Surroundings {
    /// Those that are neither installed dependencies nor caches.
    pub files: Vec<RepoPath>,
    /// Changes when a dependency is installed.
    pub installed: Digest,
    /// Changes when a dependency is installed, or an ignored `.env` or source file is edited, which
    /// can change a result without changing a snapshot.
    pub digest: Digest,
}

impl WorkTree {
    /// Keeps a build cache from standing in for changed source. Python and Cargo go by modification
    /// times, so a backdated file would be tested as it once was. No content is touched.
    pub fn outdate_builds(&self, changes: &[Change]) {
        for change in changes.iter().filter(|change| is_source(&change.path)) {
            // Where this is not allowed, neither was the build that would have made the cache.
            let place = self.locate(&change.path);
            let _ = disk::forget_bytecode(&place);
            if place.symlink_metadata().is_ok_and(|it| it.is_file() && disk::is_backdated(&it)) {
                let _ = disk::set_modified(&place, SystemTime::now());
            }
        }
    }

    /// Looks at what `scan` passed over.
    pub fn surroundings(&self, scan: &Scan) -> Surroundings {
        let mut files = Vec::new();
        let mut installed = Vec::new();
        let mut state = Vec::new();
        let worktrees = Worktrees::of(&self.root);
        let mut pending = VecDeque::from(scan.ignored.clone());
        for _ in 0..scan.ignored.len() + MAX_LOOKED_AT {
            let Some(path) = pending.pop_front() else { break };
            let place = self.locate(&path);
            let name = path.names().next_back().unwrap_or_default();
            if is_named_like_install(name) || place.join("pyvenv.cfg").exists() {
                installed.extend(installed_in(&place));
            } else if !place.is_dir() {
                if name.starts_with(b".env") && place.is_file() {
                    state.extend(std::fs::read(place));
                } else if is_source(&path) {
                    state.extend(self.stamp(&path).map(|stamp| stamp.0.to_vec()));
                }
                files.push(path);
            } else if !place.is_symlink()
                && name != b".cflow"
                && !place.parent().is_some_and(|folder| is_cache_folder(folder, name))
                && !worktrees.contains(&place)
            {
                pending.extend(names_in(&place).iter().map(|name| path.child(name)));
            }
        }
        let installed = Digest::of(&bstr::join("\0", installed));
        state.push(installed.as_bytes().to_vec());
        Surroundings { files, installed, digest: Digest::of(&bstr::join("\0", state)) }
    }
}

/// What tells one set of installed dependencies in `folder` from another.
fn installed_in(folder: &Path) -> Vec<Vec<u8>> {
    let mut names = names_in(folder);
    for version in folder.join("lib").read_dir().into_iter().flatten().flatten() {
        names.extend(names_in(&version.path().join("site-packages")));
    }
    names.extend(names_in(&folder.join("Lib/site-packages")));
    names.retain(|name| !name.starts_with(b".") && !is_bytecode_folder(name));
    // These folders' names have no versions in them.
    let receipts =
        [".package-lock.json", ".pnpm/lock.yaml", ".yarn-integrity", "composer/installed.json"];
    let receipts = receipts.iter().flat_map(|name| std::fs::read(folder.join(name)));
    names.into_iter().chain(receipts).collect()
}

fn names_in(folder: &Path) -> BTreeSet<Vec<u8>> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().into_encoded_bytes()).collect()
}
