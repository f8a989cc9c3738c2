//! Snapshots: a work tree's files as a tree of digests, with their content kept by digest.

mod caches;
mod cover;
mod objects;
mod scan;
mod stat_cache;
mod tree;

use cflow_core::{Digest, RepoPath, Result};
use cflow_gate::change::{Age, Entry, Files, MAX_PARSED_BYTES};

pub(crate) use caches::{
    build_cache_at, is_build_cache, is_bytecode_folder, is_cache_file, is_cache_folder,
    is_cache_path, is_installed, is_named_like_install,
};
pub use cover::Cover;
pub(crate) use objects::{MAX_IN_MEMORY, Objects, copy_hashing};
pub use scan::Scan;
pub(crate) use scan::Scanner;
pub(crate) use tree::{Node, Trees};

/// A baseline and a later snapshot, to be read side by side.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub(crate) trees: Trees<'a>,
    pub(crate) old: Digest,
    pub(crate) new: Digest,
}

impl Pair<'_> {
    pub(crate) fn root(&self, age: Age) -> Digest {
        match age {
            Age::Old => self.old,
            Age::New => self.new,
        }
    }
}

impl Files for Pair<'_> {
    fn entry(&self, age: Age, path: &RepoPath) -> Result<Option<Entry>> {
        Ok(self.trees.find(self.root(age), path)?.and_then(Node::leaf))
    }

    fn content(&self, entry: Entry) -> Result<Option<Vec<u8>>> {
        let objects = self.trees.0;
        let fits = objects.size(entry.content)? <= MAX_PARSED_BYTES as u64;
        fits.then(|| objects.get(entry.content)).transpose()
    }

    fn paths(&self, age: Age, folder: &RepoPath) -> Result<Vec<RepoPath>> {
        let mut paths = Vec::new();
        if let Some(node) = self.trees.find(self.root(age), folder)? {
            self.trees.visit(node, folder, &mut |path, node| {
                paths.extend(node.leaf().map(|_| path.clone()))
            })?;
        }
        Ok(paths)
    }
}
