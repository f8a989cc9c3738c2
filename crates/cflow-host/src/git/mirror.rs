//! Gives a scratch tree or a private copy a repository of its own, with the project's commits,
//! branches and tags, for tests and build scripts that ask git. It borrows the project's objects,
//! and only reads them.

use std::collections::BTreeMap;
use std::path::Path;

use bstr::ByteSlice;
use cflow_core::Result;

use super::Git;
use crate::disk::{self, IoContext, if_present, write_atomically};

/// The user's hooks are not run for a repository of cflow's own.
const NO_HOOKS: [&str; 2] = ["-c", "core.hooksPath=/dev/null"];

impl Git {
    /// Makes the repository of the tree at `root` stand as this one does.
    pub(crate) fn mirror_to(&self, root: &Path) -> Result<()> {
        let mirror = Self { root: root.to_owned(), index: None, objects: None };
        let wanted = self.refs(&["refs/heads", "refs/remotes", "refs/tags"])?;
        // Making thousands of tags anew for each proof would be slow. But a test run may have left
        // the last mirror in any state, and then only a new one will do.
        if Self::at(root).is_some() && mirror.follow(self, &wanted).is_ok() {
            return Ok(());
        }
        disk::remove(&root.join(".git")).at(root)?;
        let format = self.answer(&["rev-parse", "--show-object-format"])?.unwrap_or_default();
        mirror.read(&["init", "--quiet", "--template=", &format!("--object-format={format}")])?;
        mirror.follow(self, &wanted)
    }

    /// Has this repository borrow the objects of `source`, wherever that lies now.
    pub(crate) fn borrow_objects(&self, source: &Self) -> Result<()> {
        // Git has no command for this. It documents the file as the way to do it.
        let objects = source.path_of("objects")?;
        let alternates = self.root.join(".git/objects/info/alternates");
        write_atomically(&alternates, objects.as_os_str().as_encoded_bytes())
    }

    fn follow(&self, source: &Self, wanted: &BTreeMap<Vec<u8>, Vec<u8>>) -> Result<()> {
        self.borrow_objects(source)?;
        let (own, theirs) = (self.root.join(".git/shallow"), source.path_of("shallow")?);
        match if_present(std::fs::read(&theirs)).at(&theirs)? {
            Some(boundary) => write_atomically(&own, &boundary)?,
            None => disk::remove(&own).at(&own)?,
        }
        write_atomically(&self.root.join(".git/info/exclude"), source.excludes()?.as_bytes())?;

        let present = self.refs(&[])?;
        let mut updates = Vec::new();
        for name in present.keys().filter(|name| !wanted.contains_key(*name)) {
            updates.extend([b"delete ", &name[..], b"\n"].concat());
        }
        for (name, id) in wanted.iter().filter(|(name, id)| present.get(*name) != Some(id)) {
            updates.extend([b"update ", &name[..], b" ", id, b"\n"].concat());
        }
        if !updates.is_empty() {
            self.update(&["-c", "core.logAllRefUpdates=false", "update-ref", "--stdin"], &updates)?;
        }

        let commit = source.commit("HEAD")?;
        match (source.answer(&["symbolic-ref", "--quiet", "HEAD"])?, &commit) {
            (Some(branch), _) => self.update(&["symbolic-ref", "HEAD", &branch], &[])?,
            (None, Some(commit)) => self.detach(commit)?,
            (None, None) => {}
        }
        self.update(&["read-tree", commit.as_deref().unwrap_or("--empty")], &[])
    }

    /// Points HEAD at `commit`, and leaves the files as they are.
    pub(crate) fn detach(&self, commit: &str) -> Result<()> {
        self.update(&["update-ref", "--no-deref", "HEAD", commit], &[])
    }

    fn update(&self, arguments: &[&str], input: &[u8]) -> Result<()> {
        self.filter(&[&NO_HOOKS, arguments].concat(), input).map(drop)
    }

    /// The object of each ref under `folders`, or of every ref if none is given.
    pub(super) fn refs(&self, folders: &[&str]) -> Result<BTreeMap<Vec<u8>, Vec<u8>>> {
        let listing =
            self.read(&[&["for-each-ref", "--format=%(refname) %(objectname)"], folders].concat())?;
        let pairs = listing.lines().filter_map(|line| line.split_once_str(" "));
        Ok(pairs.map(|(name, id)| (name.to_vec(), id.to_vec())).collect())
    }
}
