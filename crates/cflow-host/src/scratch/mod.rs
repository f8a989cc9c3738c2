//! The scratch tree: a copy of the project that can be set to any snapshot.
//!
//! It has the project's folder name, git history and ignored files, with every path that pointed
//! into the live tree pointed at the copy. It is kept between proofs, so that its build cache
//! stays warm, and each change of snapshot writes only the files that differ.

mod builds;
mod ignored;
mod ledger;
pub(crate) mod relocate;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bstr::ByteSlice;
use cflow_core::{Digest, RepoPath, Result};
use cflow_gate::change::{Age, Entry, Files, Form};

use self::ignored::Ignored;
pub(crate) use self::ledger::Ledger;
use crate::disk::{self, IoContext};
use crate::git::Git;
use crate::snapshot::{Node, Scan, is_cache_folder};
use crate::{TreeLock, WorkTree};

const MAX_NEIGHBOURS: usize = 256;

/// Where a file of the scratch tree comes from.
#[derive(Clone, Copy)]
enum Source {
    Snapshot(Entry),
    /// An ignored file of the live tree, in this state.
    Live(Digest),
}

impl Source {
    fn id(self) -> Digest {
        match self {
            Self::Snapshot(Entry { form, content }) => {
                let mode = if let Form::File(mode) = form { mode } else { u16::MAX };
                Digest::of(&[&content.as_bytes()[..], &mode.to_le_bytes()].concat())
            }
            Self::Live(state) => state,
        }
    }
}

/// An ignored file that a tree is to do without.
#[derive(Clone, Debug)]
pub struct LeftOutFile {
    /// From the root of the tree.
    pub path: RepoPath,
    /// What it has in its place: for a file of a private copy, the user's own of that path.
    pub original: Option<PathBuf>,
}

/// The scratch tree of one work tree.
pub struct Scratch<'a> {
    tree: &'a WorkTree,
    pub(crate) root: PathBuf,
    live: Digest,
    ignored: Ignored,
    /// The ignored files that are copied from elsewhere than the live tree.
    originals: HashMap<RepoPath, PathBuf>,
    ledger: Ledger,
    /// Whether installed dependencies stay as they are, in place of following the live tree's.
    keeps_installed: bool,
}

impl WorkTree {
    /// The folders whose paths a run's output may hold, each before any that it may lie in.
    pub fn places_of_runs(&self) -> Vec<String> {
        let scratch = self.data.join("scratch").join(self.root.file_name().unwrap_or_default());
        [&scratch, self.home.path(), &self.root].map(|it| it.display().to_string()).into()
    }
}

impl<'a> Scratch<'a> {
    /// Prepares the scratch tree to mirror the live tree as `scan` saw it.
    pub fn new(tree: &'a WorkTree, scan: &Scan, _: &'a TreeLock) -> Result<Self> {
        Self::at(tree, scan, &tree.data.join("scratch"), tree.data.join("scratch-ledger"))
    }

    /// A scratch tree in the folder `parent`, which is to hold nothing else.
    pub(crate) fn at(
        tree: &'a WorkTree,
        scan: &Scan,
        parent: &Path,
        ledger: PathBuf,
    ) -> Result<Self> {
        let root = parent.join(tree.root.file_name().unwrap_or("root".as_ref()));
        if root.is_symlink() {
            disk::remove(&root).at(&root)?;
        }
        fs::create_dir_all(&root).at(&root)?;
        link_neighbours(&tree.root, &root).at(parent)?;
        match Git::at(&tree.root) {
            Some(git) => git.mirror_to(&root)?,
            None => disk::remove(&root.join(".git")).at(&root)?,
        }
        let ledger = Ledger::load(ledger);
        let (ignored, originals) = (Ignored::list(tree, scan)?, HashMap::new());
        Ok(Self {
            tree,
            root,
            live: scan.snapshot,
            ignored,
            originals,
            ledger,
            keeps_installed: false,
        })
    }

    /// From now on, leaves the dependencies that are installed here as they are.
    pub(crate) fn keep_installed(&mut self) {
        self.keeps_installed = true;
        self.ignored.files.retain(|(path, _)| !ignored::is_dependency(path));
        self.ignored.folders.retain(|path| !ignored::is_dependency(path));
    }

    /// Makes the tree hold `snapshot` and the ignored files but those `left_out`, and nothing that
    /// a run left behind.
    pub fn set_to(&mut self, snapshot: Digest, left_out: &[LeftOutFile]) -> Result<()> {
        let mut wanted: BTreeMap<_, _> =
            self.ignored.files.iter().map(|(path, it)| (path.clone(), Source::Live(*it))).collect();
        self.originals.clear();
        for LeftOutFile { path, original } in left_out {
            if let (Some(source), Some(original)) = (wanted.remove(path), original) {
                let state = Digest::of_json(&(source.id(), "original"));
                wanted.insert(path.clone(), Source::Live(state));
                self.originals.insert(path.clone(), original.clone());
            }
        }
        let mut folders: HashSet<_> = self.ignored.folders.iter().cloned().collect();
        self.tree.trees().visit(Node::Folder(snapshot), &RepoPath::ROOT, &mut |path, node| {
            match node {
                Node::Folder(_) => _ = folders.insert(path.clone()),
                Node::Leaf(entry) => _ = wanted.insert(path.clone(), Source::Snapshot(entry)),
            }
        })?;
        // Where the snapshot has a file or a link, the live tree's folder of that name gives way.
        let overruled: Vec<_> =
            folders.iter().filter(|folder| wanted.contains_key(*folder)).cloned().collect();
        for file in overruled {
            folders.retain(|folder| !folder.is_within(&file));
            wanted.retain(|path, _| *path == file || !path.is_within(&file));
        }

        self.clear(&RepoPath::ROOT, &mut wanted, &mut folders).at(&self.root)?;
        for folder in folders.iter().map(|folder| disk::locate(&self.root, folder)) {
            fs::create_dir_all(&folder).at(&folder)?;
        }
        for (path, source) in &wanted {
            self.write(path, *source)?;
        }
        self.copy_configured_builds()?;
        if wanted.iter().any(|(path, source)| {
            matches!(source, Source::Live(_)) && !ignored::is_dependency(path)
        }) {
            self.outdate_copied_builds(snapshot)?;
        }
        self.ledger.save()
    }

    /// The files of the last snapshot, and the new ones, that a run has written since it was set.
    pub fn written(&self) -> Result<BTreeSet<RepoPath>> {
        Ok(self.ledger.written_in(&self.root)?.into_iter().collect())
    }

    /// Those of the files `watched` to which a run has given other content than `snapshot` has.
    pub fn rewritten(&self, snapshot: Digest, watched: &[RepoPath]) -> Result<Vec<RepoPath>> {
        let files = self.tree.pair(snapshot, snapshot);
        let mut rewritten = Vec::new();
        for path in watched {
            let place = disk::locate(&self.root, path);
            if place.symlink_metadata().is_ok_and(|it| it.is_file())
                && let Some(before) = files.read(Age::New, path)?
                && fs::read(&place).at(&place)? != before
            {
                rewritten.push(path.clone());
            }
        }
        Ok(rewritten)
    }

    /// The folders outside the tree that ignored links lead to, such as a shared `node_modules`.
    pub(crate) fn linked_dependencies(&self) -> &[PathBuf] {
        &self.ignored.linked
    }

    /// `text` with each mention of the live tree's path pointed at this one.
    pub(crate) fn relocate(&self, text: &[u8]) -> Vec<u8> {
        relocate::between_trees(text, &self.tree.root, &self.root, self.tree.home.path())
    }

    /// Removes what does not belong under `folder`, and takes what is already right off both lists.
    fn clear(
        &mut self,
        folder: &RepoPath,
        wanted: &mut BTreeMap<RepoPath, Source>,
        folders: &mut HashSet<RepoPath>,
    ) -> std::io::Result<()> {
        let place = disk::locate(&self.root, folder);
        if disk::mode(&place.metadata()?) & 0o700 != 0o700 {
            disk::set_mode(&place, 0o755)?;
        }
        for entry in fs::read_dir(&place)? {
            let entry = entry?;
            let name = entry.file_name().into_encoded_bytes();
            let (path, metadata) = (folder.child(&name), entry.metadata()?);
            if metadata.is_dir() && folders.remove(&path) {
                self.clear(&path, wanted, folders)?;
            } else if wanted
                .get(&path)
                .is_some_and(|source| self.ledger.holds(&path, source.id(), &metadata))
            {
                wanted.remove(&path);
            } else {
                let is_own_cache = name == b".git" || is_cache_folder(&place, &name);
                let is_kept = (metadata.is_dir() && is_own_cache)
                    || (self.keeps_installed && ignored::is_dependency(&path));
                if !is_kept || wanted.contains_key(&path) {
                    disk::remove(&entry.path())?;
                    disk::forget_bytecode(&entry.path())?;
                    self.ledger.forget(&path);
                } else if is_own_cache {
                    builds::remove_stale_parts(&entry.path())?;
                }
            }
        }
        Ok(())
    }

    fn write(&mut self, path: &RepoPath, source: Source) -> Result<()> {
        let place = disk::locate(&self.root, path);
        match source {
            Source::Snapshot(entry) if entry.form == Form::Link => {
                self.write_link(path, &self.tree.objects.get(entry.content)?).at(&place)?;
            }
            Source::Snapshot(entry) => drop(self.tree.write_entry(entry, &place)?),
            Source::Live(_) => {
                disk::if_present(self.copy_ignored(path)).at(&self.tree.locate(path))?;
            }
        }
        disk::forget_bytecode(&place).at(&place)?;
        self.ledger.note(path, source.id(), &place);
        Ok(())
    }

    fn write_link(&self, path: &RepoPath, target: &[u8]) -> std::io::Result<()> {
        let folder = path.parent().unwrap_or_default();
        let target = match folder.resolve(target) {
            Some(_) => target.to_path_lossy().into_owned(),
            None if target.to_path_lossy().is_absolute() => {
                self.relocate(target).to_path_lossy().into_owned()
            }
            None => self.tree.locate(&folder).join(target.to_path_lossy()),
        };
        disk::link(&target, &disk::locate(&self.root, path))
    }

    /// Ignored build output is made from the live code. Whatever differs here must look newer
    /// than it, or `make` would test the live code in this tree's name.
    fn outdate_copied_builds(&mut self, snapshot: Digest) -> Result<()> {
        for change in self.tree.diff(self.live, snapshot)? {
            let Some(entry) = change.new.filter(|entry| entry.form != Form::Link) else { continue };
            let place = disk::locate(&self.root, &change.path);
            disk::set_modified(&place, SystemTime::now()).at(&place)?;
            self.ledger.note(&change.path, Source::Snapshot(entry).id(), &place);
        }
        Ok(())
    }
}

/// Links the folders beside the live tree, which `path = "../lib"` and the like lead to.
fn link_neighbours(live: &Path, own: &Path) -> std::io::Result<()> {
    let (Some(theirs), Some(ours)) = (live.parent(), own.parent()) else { return Ok(()) };
    for entry in fs::read_dir(ours)? {
        let path = entry?.path();
        if path != own {
            disk::remove(&path)?;
        }
    }
    let neighbours = theirs.read_dir().into_iter().flatten().flatten();
    // Dot folders are settings, and the tools that search upwards find the user's own anyway.
    let neighbours = neighbours
        .filter(|it| it.path() != live && !it.file_name().as_encoded_bytes().starts_with(b"."));
    let neighbours: Vec<_> = neighbours.take(MAX_NEIGHBOURS + 1).collect();
    if neighbours.len() <= MAX_NEIGHBOURS {
        // Where links cannot be made, a project that needs them is inconclusive, and others work.
        for neighbour in neighbours {
            let _ = disk::link(&neighbour.path(), &ours.join(neighbour.file_name()));
        }
    }
    Ok(())
}
