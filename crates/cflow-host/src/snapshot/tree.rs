//! Folders as objects. Equal folders have equal digests, so a difference costs what changed.
//!
//! A folder is its entries in the order of their names, each as: a tag (`d`, `f` or `l`), the mode
//! in two bytes, the digest, the name, and a zero byte.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use bstr::ByteSlice;
use cflow_core::{Digest, RepoPath, Result};
use cflow_gate::change::{Change, Entry, Form};

use super::objects::{Objects, damaged};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Node {
    Folder(Digest),
    Leaf(Entry),
}

impl Node {
    pub(crate) fn leaf(self) -> Option<Entry> {
        if let Self::Leaf(entry) = self { Some(entry) } else { None }
    }

    pub(crate) fn digest(self) -> Digest {
        match self {
            Self::Folder(digest) | Self::Leaf(Entry { content: digest, .. }) => digest,
        }
    }

    fn folder(self) -> Option<Digest> {
        if let Self::Folder(digest) = self { Some(digest) } else { None }
    }

    /// Appends this node, as the entry `name`, to a folder's bytes.
    pub(super) fn encode(self, name: &[u8], folder: &mut Vec<u8>) {
        let (tag, mode) = match self {
            Self::Folder(_) => (b'd', 0),
            Self::Leaf(Entry { form: Form::File(mode), .. }) => (b'f', mode),
            Self::Leaf(Entry { form: Form::Link, .. }) => (b'l', 0),
        };
        for part in [&[tag][..], &mode.to_le_bytes(), self.digest().as_bytes(), name, &[0]] {
            folder.extend_from_slice(part);
        }
    }
}

type Listing = BTreeMap<Vec<u8>, Node>;

fn decode(mut bytes: &[u8]) -> Option<Listing> {
    let mut listing = Listing::new();
    while let Some((&[tag, low, high], rest)) = bytes.split_first_chunk() {
        let (content, rest) = rest.split_first_chunk()?;
        let content = Digest::from_bytes(*content);
        let (name, rest) = rest.split_once_str(b"\0")?;
        let node = match tag {
            b'd' => Node::Folder(content),
            b'f' => {
                Node::Leaf(Entry { form: Form::File(u16::from_le_bytes([low, high])), content })
            }
            b'l' => Node::Leaf(Entry { form: Form::Link, content }),
            _ => return None,
        };
        listing.insert(name.to_vec(), node);
        bytes = rest;
    }
    bytes.is_empty().then_some(listing)
}

/// The trees in a store of objects.
#[derive(Clone, Copy)]
pub(crate) struct Trees<'a>(pub(crate) &'a Objects);

impl Trees<'_> {
    pub(crate) fn empty(self) -> Result<Digest> {
        self.0.put(&[])
    }

    pub(crate) fn find(self, root: Digest, path: &RepoPath) -> Result<Option<Node>> {
        let mut node = Some(Node::Folder(root));
        for name in path.names() {
            node = self.list(node.and_then(Node::folder))?.remove(name);
        }
        Ok(node)
    }

    /// What stands at each of `paths`. A folder is read once for all the paths in it.
    pub(crate) fn entries(
        self,
        root: Digest,
        paths: &BTreeSet<RepoPath>,
    ) -> Result<Vec<Option<Node>>> {
        let mut listings = BTreeMap::<RepoPath, Listing>::new();
        let mut nodes = Vec::new();
        for path in paths {
            let folder = path.parent().unwrap_or_default();
            if !listings.contains_key(&folder) {
                let listing = self.list(self.find(root, &folder)?.and_then(Node::folder))?;
                listings.insert(folder.clone(), listing);
            }
            nodes
                .push(listings[&folder].get(path.names().next_back().unwrap_or_default()).copied());
        }
        Ok(nodes)
    }

    /// Calls `see` on `node`, which is at `path`, and on all below it.
    pub(crate) fn visit(
        self,
        node: Node,
        path: &RepoPath,
        see: &mut dyn FnMut(&RepoPath, Node),
    ) -> Result<()> {
        see(path, node);
        self.list(node.folder())?
            .into_iter()
            .try_for_each(|(name, node)| self.visit(node, &path.child(name), see))
    }

    /// The files and links that differ. Folders count only for what is in them.
    pub(crate) fn diff(self, old: Digest, new: Digest) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        self.diff_folders(Some(old), Some(new), &RepoPath::ROOT, &mut changes)?;
        Ok(changes)
    }

    /// The tree `root` with each path set or removed. A later edit of a path wins.
    pub(crate) fn edit(
        self,
        root: Digest,
        edits: impl IntoIterator<Item = (RepoPath, Option<Node>)>,
    ) -> Result<Digest> {
        let edits: BTreeMap<_, _> = edits.into_iter().collect();
        let edits = edits.iter().map(|(path, node)| (path.names().collect::<Vec<_>>(), *node));
        let edits: Vec<_> = edits.collect();
        let edits: Vec<_> = edits.iter().map(|(names, node)| (&names[..], *node)).collect();
        self.edit_folder(Some(root), &edits)?.map_or_else(|| self.empty(), Ok)
    }

    fn list(self, folder: Option<Digest>) -> Result<Listing> {
        let Some(folder) = folder else { return Ok(Listing::new()) };
        decode(&self.0.get(folder)?).ok_or_else(|| damaged(Path::new(&folder.to_string())))
    }

    fn diff_folders(
        self,
        old: Option<Digest>,
        new: Option<Digest>,
        at: &RepoPath,
        changes: &mut Vec<Change>,
    ) -> Result<()> {
        if old == new {
            return Ok(());
        }
        let (old, new) = (self.list(old)?, self.list(new)?);
        for name in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let (old, new) = (old.get(name).copied(), new.get(name).copied());
            if old == new {
                continue;
            }
            let change = Change {
                path: at.child(name),
                old: old.and_then(Node::leaf),
                new: new.and_then(Node::leaf),
            };
            self.diff_folders(
                old.and_then(Node::folder),
                new.and_then(Node::folder),
                &change.path,
                changes,
            )?;
            if change.old != change.new {
                changes.push(change);
            }
        }
        Ok(())
    }

    /// `None` if the folder is left empty.
    fn edit_folder(
        self,
        folder: Option<Digest>,
        edits: &[(&[&[u8]], Option<Node>)],
    ) -> Result<Option<Digest>> {
        let mut listing = self.list(folder)?;
        let mut below: BTreeMap<&[u8], Vec<_>> = BTreeMap::new();
        for &(names, node) in edits {
            match (names, node) {
                ([], _) => {}
                ([name], Some(node)) => drop(listing.insert(name.to_vec(), node)),
                ([name], None) => drop(listing.remove(*name)),
                ([name, rest @ ..], _) => below.entry(name).or_default().push((rest, node)),
            }
        }
        for (name, edits) in below {
            let before = listing.get(name).copied();
            match self.edit_folder(before.and_then(Node::folder), &edits)? {
                Some(edited) => drop(listing.insert(name.to_vec(), Node::Folder(edited))),
                // A file that took the folder's place stays.
                None if before.and_then(Node::leaf).is_some() => {}
                None => drop(listing.remove(name)),
            }
        }
        let mut bytes = Vec::new();
        listing.iter().for_each(|(name, node)| node.encode(name, &mut bytes));
        (!listing.is_empty()).then(|| self.0.put(&bytes)).transpose()
    }
}
