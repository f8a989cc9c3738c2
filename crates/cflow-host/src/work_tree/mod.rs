//! A user's work tree, with the snapshots that cflow keeps of it.

mod baseline;
mod drafts;
mod hidden;
mod identity;
mod location;
mod machine;
mod prune;
mod restore;
mod surroundings;

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cflow_core::{Digest, RepoPath, Result};
use cflow_gate::change::{Age, Change, Content, Entry, Files, Recipe};
use rayon::prelude::*;

pub use self::identity::absence;
pub use self::location::Location;
pub use self::prune::Keep;
pub use self::restore::Restored;
pub use self::surroundings::Surroundings;
use crate::disk::{self, IoContext, Stamp, write_atomically};
use crate::home::Home;
use crate::snapshot::{Cover, Node, Objects, Pair, Scan, Scanner, Trees};
use crate::{Cancel, FileLock};

/// A work tree and its snapshots. While one is open, they cannot be pruned.
pub struct WorkTree {
    pub(crate) root: PathBuf,
    pub(crate) home: Home,
    /// Where cflow keeps what it has of this tree.
    pub(crate) data: PathBuf,
    pub(crate) objects: Objects,
    /// If it is a private clone, the root of the user's own tree, which its runs must not reach.
    pub(crate) origin: Option<PathBuf>,
    in_use: Arc<File>,
}

/// Keeps a work tree's snapshots from being pruned, for as long as it lives.
#[derive(Clone, Debug)]
pub struct InUse {
    _lock: Arc<File>,
}

/// What the file system said of each file of a snapshot, at one moment.
pub struct Stamps(Vec<(RepoPath, Option<Stamp>)>);

/// The right to run a proof or an undo in a work tree. It ends with its process.
pub struct TreeLock {
    _lock: FileLock,
}

impl WorkTree {
    /// Opens the work tree at `root`, as [`Location`] gives it.
    pub fn open(home: &Home, root: &Path) -> Result<Self> {
        let data = Self::data_folder(home, root);
        if !data.join("root").exists() {
            write_atomically(&data.join("root"), root.as_os_str().as_encoded_bytes())?;
            // It will hold copies of the user's files, in a home that may not be private.
            disk::set_mode(&data, 0o700).at(&data)?;
        }
        let in_use = File::create(data.join("in-use")).at(&data)?;
        in_use.lock_shared().at(&data)?;
        let objects = Objects::open(&data.join("objects"))?;
        let in_use = Arc::new(in_use);
        let origin = disk::read_text(&data.join("origin"))?.map(PathBuf::from);
        let (root, home) = (root.to_owned(), home.clone());
        let tree = Self { root, home, data, objects, origin, in_use };
        tree.sweep_drafts();
        Ok(tree)
    }

    /// Notes that the tree at `root` is a private clone of the one at `origin`.
    pub(crate) fn mark_as_clone(home: &Home, root: &Path, origin: &Path) -> Result<()> {
        let note = Self::data_folder(home, root).join("origin");
        write_atomically(&note, origin.as_os_str().as_encoded_bytes())
    }

    pub(crate) fn data_folder(home: &Home, root: &Path) -> PathBuf {
        home.path().join("trees").join(Digest::of(root.as_os_str().as_encoded_bytes()).name())
    }

    /// Keeps the snapshots after this handle is dropped.
    pub fn keep_in_use(&self) -> InUse {
        InUse { _lock: Arc::clone(&self.in_use) }
    }

    /// Where `path` lies on disk.
    pub fn locate(&self, path: &RepoPath) -> PathBuf {
        disk::locate(&self.root, path)
    }

    /// Waits until no other proof or undo is under way here, calling `on_wait` if it has to.
    pub fn lock(&self, cancel: &Cancel, on_wait: impl FnOnce()) -> Result<TreeLock> {
        let mut on_wait = Some(on_wait);
        loop {
            if let Some(lock) = FileLock::try_take(&self.data.join("busy"), false)? {
                return Ok(TreeLock { _lock: lock });
            }
            if let Some(tell) = on_wait.take() {
                tell();
            }
            cancel.check()?;
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
    }

    /// Takes a snapshot under frozen rules.
    pub fn scan(&self, cover: &Cover) -> Result<Scan> {
        self.scanner(cover, false).scan()
    }

    /// Two snapshots, to be read side by side.
    pub fn pair(&self, old: Digest, new: Digest) -> Pair<'_> {
        Pair { trees: self.trees(), old, new }
    }

    /// Whether `snapshot` has a file, link or folder at `path`.
    pub fn held(&self, snapshot: Digest, path: &RepoPath) -> Result<bool> {
        Ok(self.trees().find(snapshot, path)?.is_some())
    }

    /// The paths that differ between two snapshots, in order.
    pub fn diff(&self, old: Digest, new: Digest) -> Result<Vec<Change>> {
        let mut changes = self.trees().diff(old, new)?;
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }

    /// A new snapshot: `snapshot` with each path set or removed.
    pub fn edit(
        &self,
        snapshot: Digest,
        edits: impl IntoIterator<Item = (RepoPath, Option<Entry>)>,
    ) -> Result<Digest> {
        let edited = self
            .trees()
            .edit(snapshot, edits.into_iter().map(|(path, entry)| (path, entry.map(Node::Leaf))))?;
        self.objects.commit()?;
        Ok(edited)
    }

    /// The snapshot that `recipe` describes.
    pub fn build(&self, pair: Pair, recipe: &Recipe) -> Result<Digest> {
        let entry = |content: &Content| -> Result<_> {
            match content {
                Content::Stored(entry) => Ok(*entry),
                Content::Written(form, bytes) => {
                    Ok(Some(Entry { form: *form, content: self.objects.put(bytes)? }))
                }
            }
        };
        let edits = recipe.edits.iter().map(|(path, content)| Ok((path.clone(), entry(content)?)));
        self.edit(pair.root(recipe.from), edits.collect::<Result<Vec<_>>>()?)
    }

    /// What the file system says of `path` now.
    pub fn stamp(&self, path: &RepoPath) -> Option<Stamp> {
        self.locate(path).symlink_metadata().ok().map(|metadata| disk::stamp(&metadata))
    }

    /// Looks at each file of `snapshot` on disk.
    pub fn stamps(&self, snapshot: Digest) -> Result<Stamps> {
        let paths = self.pair(snapshot, snapshot).paths(Age::New, &RepoPath::ROOT)?;
        Ok(Stamps(paths.into_par_iter().map(|path| (path.clone(), self.stamp(&path))).collect()))
    }

    /// The files that were written to since `stamps`, even if they hold the same again.
    pub fn written_since(&self, stamps: Stamps) -> BTreeSet<RepoPath> {
        let written = stamps.0.into_par_iter().filter(|(path, stamp)| self.stamp(path) != *stamp);
        written.map(|(path, _)| path).collect()
    }

    /// Whether following the links on `path` leads out of the tree.
    pub fn leaves_tree(&self, path: &RepoPath) -> bool {
        let deepest =
            path.ancestors().map(|it| self.locate(&it)).find(|it| it.symlink_metadata().is_ok());
        deepest.is_some_and(|place| match (dunce::canonicalize(&place), place.read_link()) {
            (Ok(real), _) => !real.starts_with(&self.root),
            (Err(_), Ok(target)) => {
                let folder =
                    disk::within(&self.root, &place).and_then(|it| it.parent()).unwrap_or_default();
                Location { root: self.root.display().to_string(), folder }
                    .resolve(&target)
                    .is_none()
            }
            (Err(_), Err(_)) => false,
        })
    }

    pub(crate) fn trees(&self) -> Trees<'_> {
        Trees(&self.objects)
    }

    fn scanner<'a>(&'a self, cover: &'a Cover, learns: bool) -> Scanner<'a> {
        let stat_cache = self.data.join("stat-cache");
        Scanner {
            root: &self.root,
            home: self.home.path(),
            objects: &self.objects,
            stat_cache,
            cover,
            learns,
        }
    }
}
