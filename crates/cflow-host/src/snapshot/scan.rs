//! Takes a snapshot by walking the disk. Git's index, flags and filters have no say in it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File, Metadata};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use bstr::ByteVec;
use cflow_core::{Code, Digest, Error, RepoPath, Result};
use cflow_gate::change::{Entry, Form};
use rayon::prelude::*;

use super::cover::{Cover, Layers, Rules};
use super::{MAX_IN_MEMORY, Node, Objects, caches, stat_cache};
use crate::disk::{self, IoContext, if_present, read_text};
use crate::git::Worktrees;

const MAX_DEPTH: usize = 128;
const MAX_ENTRIES: usize = 2_000_000;

/// A snapshot, and what the walk that took it passed over.
#[derive(Clone, Debug)]
pub struct Scan {
    /// The snapshot.
    pub snapshot: Digest,
    /// The topmost ignored files and folders. A scratch tree gets a copy of them.
    pub ignored: Vec<RepoPath>,
    pub(crate) caches: Vec<RepoPath>,
    pub(crate) empty_folders: Vec<RepoPath>,
    pub(crate) has_cargo: bool,
    /// The `.gitignore` files read, when no cover gave the rules.
    pub(crate) learnt: BTreeMap<RepoPath, Rules>,
}

/// One walk over a tree.
pub(crate) struct Scanner<'a> {
    pub(crate) root: &'a Path,
    /// cflow's home, which may lie in the tree.
    pub(crate) home: &'a Path,
    pub(crate) objects: &'a Objects,
    pub(crate) stat_cache: PathBuf,
    pub(crate) cover: &'a Cover,
    /// Whether to add the rules found on disk to those of the cover.
    pub(crate) learns: bool,
}

struct Walk<'a> {
    scanner: &'a Scanner<'a>,
    pinned_folders: HashSet<RepoPath>,
    worktrees: Worktrees<'a>,
    cached: HashMap<&'a [u8], &'a [u8]>,
    started: SystemTime,
    entries: AtomicUsize,
    cache_is_stale: AtomicBool,
    found: Mutex<Found>,
}

#[derive(Default)]
struct Found {
    ignored: Vec<RepoPath>,
    caches: Vec<RepoPath>,
    empty_folders: Vec<RepoPath>,
    has_cargo: bool,
    learnt: BTreeMap<RepoPath, Rules>,
    blocks: Vec<(RepoPath, Vec<u8>)>,
}

type Named = (Vec<u8>, fs::DirEntry);

/// Where in the walk a folder stands.
#[derive(Clone, Copy)]
struct Context<'a> {
    layers: Option<&'a Layers<'a>>,
    /// Inside an ignored folder, only pinned paths are covered.
    only_pinned: bool,
    depth: usize,
}

impl Scanner<'_> {
    pub(crate) fn scan(&self) -> Result<Scan> {
        let generation = self.objects.generation();
        let loaded = stat_cache::load(&self.stat_cache, generation);
        let walk = Walk {
            scanner: self,
            pinned_folders: self.cover.pinned.iter().flat_map(RepoPath::ancestors).collect(),
            worktrees: Worktrees::of(self.root),
            cached: stat_cache::blocks(&loaded),
            started: SystemTime::now(),
            entries: AtomicUsize::new(0),
            cache_is_stale: AtomicBool::new(false),
            found: Mutex::default(),
        };
        let top = Context { layers: None, only_pinned: false, depth: 0 };
        // A walk may wait for the store's lock. On shared threads it would keep the walk that has
        // that lock from ever ending.
        let threads = rayon::ThreadPoolBuilder::new().build().map_err(std::io::Error::other);
        let snapshot =
            threads.at(self.root)?.install(|| walk.folder(&RepoPath::ROOT, self.root, top))?;
        let snapshot = snapshot.ok_or(std::io::ErrorKind::NotFound.into()).at(self.root)?;
        self.objects.commit()?;
        let found = walk.found.into_inner().unwrap_or_else(PoisonError::into_inner);
        if walk.cache_is_stale.into_inner() {
            stat_cache::save(&self.stat_cache, generation, &found.blocks)?;
        }
        let Found { mut ignored, caches, empty_folders, has_cargo, learnt, .. } = found;
        ignored.sort();
        Ok(Scan { snapshot, ignored, caches, empty_folders, has_cargo, learnt })
    }
}

impl Walk<'_> {
    /// `None` if the folder went away, is another work tree, or holds nothing but a cache.
    fn folder(&self, path: &RepoPath, place: &Path, context: Context) -> Result<Option<Digest>> {
        let Some(listing) = self.list(place, context.depth)? else { return Ok(None) };
        let has_git = listing.binary_search_by(|(name, _)| name[..].cmp(b".git")).is_ok();
        if has_git && self.scanner.cover.skips_worktree(&self.worktrees, path, place) {
            return Ok(None);
        }
        let mut found = Found::default();
        let own = self
            .rules(path, place, &listing, &mut found)?
            .map(|it| Layers::new(path, &it, context.layers));
        let context = Context {
            layers: own.as_ref().or(context.layers),
            depth: context.depth + 1,
            ..context
        };

        let cached = self.cached.get(path.as_bytes()).copied().unwrap_or_default();
        let (mut unread, mut block) = (cached, Vec::with_capacity(cached.len()));
        let mut nodes = vec![None; listing.len()];
        let mut folders = Vec::new();
        for (index, (name, entry)) in listing.iter().enumerate() {
            let Some(kind) = if_present(entry.file_type()).at(place)? else { continue };
            if name == b".git" || (!kind.is_dir() && caches::is_cache_file(place, name)) {
                continue;
            }
            let child = path.child(name);
            let is_cache = kind.is_dir() && caches::is_build_cache(place, name);
            let is_left_out = is_cache
                || context.only_pinned
                || context.layers.is_some_and(|layers| layers.ignores(&child, kind.is_dir()))
                || (!kind.is_file() && caches::is_installed(place, name));
            if kind.is_dir() && entry.path() == self.scanner.home {
                continue;
            } else if is_left_out && !self.pinned_folders.contains(&child) {
                if is_cache { &mut found.caches } else { &mut found.ignored }.push(child);
            } else if kind.is_dir() {
                folders.push((
                    index,
                    child,
                    entry.path(),
                    Context { only_pinned: is_left_out, ..context },
                ));
            } else if let Some(metadata) = if_present(entry.metadata()).at(place)? {
                let stamp = disk::stamp(&metadata);
                let content = match stat_cache::take(&mut unread, name, stamp) {
                    Some(content) => Some(content),
                    None => self.read(&entry.path(), &metadata)?,
                };
                let Some(content) = content else { continue };
                if disk::is_settled(&metadata, self.started) {
                    stat_cache::push(&mut block, name, stamp, content);
                }
                let form = if metadata.is_symlink() {
                    Form::Link
                } else {
                    Form::File(disk::mode(&metadata))
                };
                nodes[index] = Some(Node::Leaf(Entry { form, content }));
                found.has_cargo |= name == b"Cargo.toml";
            }
        }
        // Dropping the entries closes the folder before the walk goes deeper.
        let names: Vec<_> = listing.into_iter().map(|(name, _)| name).collect();
        let below = folders
            .into_par_iter()
            .map(|(index, path, place, context)| Ok((index, self.folder(&path, &place, context)?)));
        for (index, digest) in below.collect::<Result<Vec<_>>>()? {
            nodes[index] = digest.map(Node::Folder);
        }

        let mut bytes = Vec::new();
        names
            .iter()
            .zip(nodes)
            .for_each(|(name, node)| node.into_iter().for_each(|it| it.encode(name, &mut bytes)));
        if bytes.is_empty() && path.names().next_back().is_some_and(caches::is_bytecode_folder) {
            return Ok(None);
        }
        self.cache_is_stale.fetch_or(block != cached, Ordering::Relaxed);
        found.blocks.push((path.clone(), block));
        found.empty_folders.extend(bytes.is_empty().then(|| path.clone()));
        self.found.lock().unwrap_or_else(PoisonError::into_inner).absorb(found);
        self.scanner.objects.put(&bytes).map(Some)
    }

    /// The entries of a folder, by name.
    fn list(&self, place: &Path, depth: usize) -> Result<Option<Vec<Named>>> {
        let Some(entries) = if_present(fs::read_dir(place)).at(place)? else { return Ok(None) };
        let named = entries.map(|entry| {
            entry.map(|it| (Vec::from_os_str_lossy(&it.file_name()).into_owned(), it))
        });
        let mut listing = named.collect::<std::io::Result<Vec<_>>>().at(place)?;
        listing.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        if depth > MAX_DEPTH
            || self.entries.fetch_add(listing.len(), Ordering::Relaxed) > MAX_ENTRIES
        {
            let message =
                format!("A work tree has at most {MAX_ENTRIES} entries, {MAX_DEPTH} folders deep.");
            return Err(Error::new(
                Code::TooLarge,
                place.display(),
                message,
                "Have git ignore what is generated.",
            )
            .with_variant("tree-too-large")
            .with_field("limit", MAX_ENTRIES)
            .with_field("maxDepth", MAX_DEPTH));
        }
        Ok(Some(listing))
    }

    fn rules(
        &self,
        path: &RepoPath,
        place: &Path,
        listing: &[Named],
        found: &mut Found,
    ) -> Result<Option<Rules>> {
        let mut rules = self.scanner.cover.rules.get(path).cloned();
        let find =
            |wanted: &[u8]| listing.iter().find(|(name, _)| name == wanted).map(|(_, entry)| entry);
        if self.scanner.learns {
            if find(b".git").is_some() {
                rules.get_or_insert_default().is_repository = true;
            }
            if find(b".gitignore").is_some_and(|it| it.file_type().is_ok_and(|kind| kind.is_file()))
            {
                let text = read_text(&place.join(".gitignore"))?.unwrap_or_default();
                rules.get_or_insert_default().text.extend(["\n", &text]);
            }
            found.learnt.extend(rules.clone().map(|rules| (path.clone(), rules)));
        }
        Ok(rules)
    }

    /// Stores a file's content or a link's target. `None` for a pipe, socket or device.
    fn read(&self, place: &Path, metadata: &Metadata) -> Result<Option<Digest>> {
        let objects = self.scanner.objects;
        if metadata.is_symlink() {
            return if_present(disk::read_link(place))
                .at(place)?
                .map(|target| objects.put(&target))
                .transpose();
        }
        let file = if metadata.is_file() { if_present(File::open(place)).at(place)? } else { None };
        let Some(mut file) = file else { return Ok(None) };
        if metadata.len() > MAX_IN_MEMORY {
            return objects.put_file(&mut file, place).map(Some);
        }
        let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
        // `File::read_to_end` would ask for the size again.
        file.take(u64::MAX).read_to_end(&mut bytes).at(place)?;
        objects.put(&bytes).map(Some)
    }
}

impl Found {
    fn absorb(&mut self, other: Self) {
        self.ignored.extend(other.ignored);
        self.caches.extend(other.caches);
        self.empty_folders.extend(other.empty_folders);
        self.has_cargo |= other.has_cargo;
        self.learnt.extend(other.learnt);
        self.blocks.extend(other.blocks);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use crate::{Home, WorkTree};

    #[test]
    fn walks_of_one_tree_do_not_wait_for_one_another_for_ever() {
        let top = tempfile::tempdir().unwrap();
        let root = top.path().join("project");
        for number in 0..200 {
            let path = root.join(format!("{}/{number}/file", number % 10));
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, number.to_string()).unwrap();
        }
        let (sender, snapshots) = std::sync::mpsc::channel();
        for round in 0..10 {
            let home = Home::open(&top.path().join(round.to_string())).unwrap();
            for tree in [(); 8].map(|()| WorkTree::open(&home, &root).unwrap()) {
                let sender = sender.clone();
                std::thread::spawn(move || sender.send(tree.take_baseline(&[]).is_ok()));
            }
            for _ in 0..8 {
                assert_eq!(snapshots.recv_timeout(Duration::from_secs(60)), Ok(true));
            }
        }
    }
}
