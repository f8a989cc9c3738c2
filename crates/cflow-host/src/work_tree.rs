//! A user's work tree, with the snapshots that cflow keeps of it.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cflow_core::{Code, Digest, Error, RepoPath, Result};
use cflow_gate::change::{Age, Change, Content, Entry, Files, Recipe};
use cflow_gate::detect::Machine;
use cflow_gate::session::{Baseline, GitMark};
use cflow_gate::split::is_source;

use crate::disk::{self, IoContext, Stamp, write_atomically};
use crate::git::{Git, Movement};
use crate::home::{Home, expand_tilde};
use crate::process::{Cancel, without_secrets};
use crate::snapshot::{Cover, Node, Objects, Pair, Scan, Scanner, Trees};

/// A folder, and the work tree that it is in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// The root of the work tree: that of the nearest git repository, or else the folder itself.
    pub root: String,
    /// The folder, from the root.
    pub folder: RepoPath,
}

impl Location {
    /// Finds the work tree of `folder`, which is the current one if `None`.
    pub fn find(folder: Option<&Path>) -> Result<Self> {
        let given = expand_tilde(folder.unwrap_or(Path::new(".")))?;
        let refuse = |cause: &str| {
            Error::new(Code::BadFolder, given.display(), cause, "Give the project's own folder.")
        };
        let real = dunce::canonicalize(&given).ok().filter(|real| real.is_dir());
        let real = real.ok_or_else(|| refuse("There is no such folder."))?;
        // A repository of dotfiles does not make everything under the home one project.
        let user_home = PathBuf::from(Home::of_user());
        let mut above = real.ancestors().take_while(|it| *it == real || *it != user_home);
        let root = above.find(|it| Git::at(it).is_some()).unwrap_or(&real);
        if Git::at(root).is_none() && (root == user_home || root.parent().is_none()) {
            return Err(refuse(
                "It is the home folder or the root of the disk, and no repository.",
            ));
        }
        let folder = disk::within(root, &real).unwrap_or_default();
        Ok(Self {
            root: root.to_str().ok_or_else(|| refuse("Its path is not UTF-8."))?.to_owned(),
            folder,
        })
    }

    /// The folder's full path.
    pub fn path(&self) -> PathBuf {
        disk::locate(Path::new(&self.root), &self.folder)
    }

    /// Whether the work tree is a git repository.
    pub fn is_repository(&self) -> bool {
        Git::at(self.root.as_ref()).is_some()
    }

    /// The same folder as a part of the work tree at `root`, if it lies there.
    pub fn under(&self, root: &str) -> Option<Self> {
        Some(Self { root: root.to_owned(), folder: disk::within(Path::new(root), &self.path())? })
    }

    /// A path as a person typed it in this folder, from the root. `None` if it is outside.
    pub fn resolve(&self, typed: &Path) -> Option<RepoPath> {
        if typed.is_absolute() {
            return disk::within(Path::new(&self.root), typed);
        }
        let names = typed.iter().map(<Vec<u8> as bstr::ByteVec>::from_os_str_lossy);
        self.folder.resolve(bstr::join("/", names))
    }
}

/// A work tree and its snapshots. While one is open, they cannot be pruned.
pub struct WorkTree {
    pub(crate) root: PathBuf,
    pub(crate) home: Home,
    /// Where cflow keeps what it has of this tree.
    pub(crate) data: PathBuf,
    pub(crate) objects: Objects,
    in_use: File,
}

/// What a prune must leave.
#[derive(Debug, Default)]
pub struct Keep {
    /// Snapshots, with all their content.
    pub snapshots: Vec<Digest>,
    /// Frozen ignore rules.
    pub covers: Vec<Digest>,
    /// The scratch tree and its warm build cache.
    pub scratch: bool,
}

/// The right to run a proof or an undo in a work tree. It ends with its process.
pub struct TreeLock {
    _file: File,
}

impl WorkTree {
    /// Opens the work tree at `root`, as [`Location`] gives it.
    pub fn open(home: &Home, root: &Path) -> Result<Self> {
        let data =
            home.path().join("trees").join(Digest::of(root.as_os_str().as_encoded_bytes()).name());
        if !data.join("root").exists() {
            write_atomically(&data.join("root"), root.as_os_str().as_encoded_bytes())?;
            // It will hold copies of the user's files, in a home that may not be private.
            disk::set_mode(&data, 0o700).at(&data)?;
        }
        let in_use = File::create(data.join("in-use")).at(&data)?;
        in_use.lock_shared().at(&data)?;
        let objects = Objects::open(&data.join("objects"))?;
        Ok(Self { root: root.to_owned(), home: home.clone(), data, objects, in_use })
    }

    /// Where `path` lies on disk.
    pub fn locate(&self, path: &RepoPath) -> PathBuf {
        disk::locate(&self.root, path)
    }

    /// Waits until no other proof or undo is under way here, calling `on_wait` if it has to.
    pub fn lock(&self, cancel: &Cancel, on_wait: impl FnOnce()) -> Result<TreeLock> {
        let file = File::create(self.data.join("busy")).at(&self.data)?;
        let mut on_wait = Some(on_wait);
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(TreeLock { _file: file }),
                Err(std::fs::TryLockError::Error(error)) => return Err(error).at(&self.data),
                Err(std::fs::TryLockError::WouldBlock) => {
                    on_wait.take().into_iter().for_each(|tell| tell())
                }
            }
            cancel.check()?;
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
    }

    /// Takes a snapshot under the ignore rules as they are now, and freezes them. The paths in
    /// `also` are covered whatever the rules say.
    pub fn take_baseline(&self, also: &[RepoPath]) -> Result<(Baseline, Scan)> {
        let head = self.mark()?;
        let mut cover = self.excludes()?;
        let scan = self.scanner(&cover, true).scan()?;
        cover.rules.clone_from(&scan.learnt);
        let scan = self.pin_tracked(&mut cover, scan, also.to_vec())?;
        let stored = self
            .objects
            .put(&serde_json::to_vec(&cover).map_err(std::io::Error::from).at(&self.data)?)?;
        self.objects.commit()?;
        Ok((Baseline { snapshot: scan.snapshot, cover: stored, head }, scan))
    }

    /// The ignore rules that `baseline` froze.
    pub fn cover(&self, baseline: &Baseline) -> Result<Cover> {
        serde_json::from_slice(&self.objects.get(baseline.cover)?)
            .map_err(std::io::Error::from)
            .at(&self.data)
    }

    /// Takes a snapshot under frozen rules.
    pub fn scan(&self, cover: &Cover) -> Result<Scan> {
        self.scanner(cover, false).scan()
    }

    /// Makes a baseline of a commit, or of nothing if there is none yet. The ignore rules are the
    /// commit's and the user's own. Returns its snapshot, its rules, and the work tree under them.
    pub fn baseline_of(&self, commit: Option<&str>) -> Result<(Digest, Cover, Scan)> {
        let Some(commit) = commit else {
            let (baseline, scan) = self.take_baseline(&[])?;
            return Ok((self.edit(self.trees().empty()?, [])?, self.cover(&baseline)?, scan));
        };
        let git = self.need_git()?;
        let stored = git.import(commit, &self.objects, &self.data.join("imports"))?;
        let files = self.pair(stored, stored);
        let paths = files.paths(Age::Old, &RepoPath::ROOT)?;
        let mut cover = self.excludes()?;
        for path in paths.iter().filter(|path| {
            path.as_bytes().ends_with(b".gitignore") && path.file_name() == ".gitignore"
        }) {
            let text = files.read(Age::Old, path)?.unwrap_or_default();
            let rules = cover.rules.entry(path.parent().unwrap_or_default()).or_default();
            rules.text.extend(["\n", &encoding_rs::UTF_8.decode(&text).0]);
        }
        let scan = self.scan(&cover)?;
        let scan = self.pin_tracked(&mut cover, scan, paths)?;
        let snapshot = git.as_checked_out(commit, self.pair(stored, scan.snapshot))?;
        // A tracked cache file is in the commit and in no snapshot of the disk.
        let gone = self.diff(snapshot, scan.snapshot)?.into_iter().filter(|it| it.new.is_none());
        let unseen = gone
            .filter(|it| crate::snapshot::is_cache_path(&self.root, &it.path))
            .map(|it| (it.path, None));
        Ok((self.edit(snapshot, unseen)?, cover, scan))
    }

    /// The commit that `revision` names. `None` if it names none; an error outside a repository.
    pub fn commit(&self, revision: &str) -> Result<Option<String>> {
        self.need_git()?.commit(revision)
    }

    /// Where HEAD left the default branch.
    pub fn fork_point(&self) -> Result<Option<String>> {
        self.need_git()?.fork_point()
    }

    /// Where git's HEAD stands, if there is one.
    pub fn mark(&self) -> Result<Option<GitMark>> {
        Git::at(&self.root).map_or(Ok(None), |git| git.mark())
    }

    /// What pulls and branch switches have brought since `baseline`.
    pub fn movement(&self, baseline: &Baseline) -> Result<Movement> {
        match (Git::at(&self.root), &baseline.head) {
            (Some(git), Some(mark)) => git.movement_since(mark),
            _ => Ok(Movement::default()),
        }
    }

    /// What the moved paths hold in the commit that `movement` came from. `now` is a snapshot of
    /// the work tree.
    pub fn arrivals(
        &self,
        movement: &Movement,
        now: Digest,
    ) -> Result<Vec<(RepoPath, Option<Entry>)>> {
        let Some(commit) = &movement.base else { return Ok(Vec::new()) };
        let git = self.need_git()?;
        let stored = git.import(commit, &self.objects, &self.data.join("imports"))?;
        let base = self.pair(git.as_checked_out(commit, self.pair(stored, now))?, now);
        movement.paths.iter().map(|path| Ok((path.clone(), base.entry(Age::Old, path)?))).collect()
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

    /// Changes when a dependency is installed, or an ignored `.env` or source file is edited, which
    /// can change a result without changing a snapshot.
    pub fn surroundings(&self, scan: &Scan) -> Digest {
        const MAX_LOOKED_AT: usize = 5000;
        let mut seen = Vec::new();
        let mut pending = VecDeque::from(scan.ignored.clone());
        for _ in 0..scan.ignored.len() + MAX_LOOKED_AT {
            let Some(path) = pending.pop_front() else { break };
            let place = self.locate(&path);
            if place.join("pyvenv.cfg").exists() || path.file_name() == "node_modules" {
                let versions = place.join("lib").read_dir().into_iter().flatten().flatten();
                let folders =
                    versions.map(|it| it.path().join("site-packages")).chain([place.clone()]);
                let packages = folders.flat_map(|it| it.read_dir().into_iter().flatten().flatten());
                let names: BTreeSet<_> =
                    packages.map(|it| it.file_name().into_encoded_bytes()).collect();
                seen.extend(
                    names
                        .into_iter()
                        .filter(|name| !name.starts_with(b".") && name != b"__pycache__"),
                );
                seen.extend(std::fs::read(place.join(".package-lock.json")));
            } else if path.file_name().starts_with(".env") {
                seen.extend(std::fs::read(place));
            } else if is_source(&path) {
                seen.extend(self.stamp(&path).map(|stamp| stamp.0.to_vec()));
            } else if !place.is_symlink() && path.file_name() != "__pycache__" {
                let names =
                    place.read_dir().into_iter().flatten().flatten().map(|it| it.file_name());
                pending.extend(
                    names.map(|name| path.child(name.as_encoded_bytes())).collect::<BTreeSet<_>>(),
                );
            }
        }
        Digest::of(&bstr::join("\0", seen))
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

    /// Whether a snapshot or a cover is still kept.
    pub fn keeps(&self, digest: Digest) -> bool {
        self.objects.size(digest).is_ok()
    }

    /// Frees all that `decide` does not keep; it is asked once nothing else can use this tree.
    /// Returns the bytes freed, or `None` if another process is using it.
    pub fn prune(self, decide: impl FnOnce() -> Result<Keep>) -> Result<Option<u64>> {
        self.in_use.unlock().at(&self.data)?;
        if self.in_use.try_lock().is_err() {
            return Ok(None);
        }
        let before = size_of(&self.data);
        let keep = decide()?;
        let mut live: HashSet<_> = keep.covers.into_iter().filter(|it| self.keeps(*it)).collect();
        for snapshot in keep.snapshots.into_iter().filter(|it| self.keeps(*it)) {
            self.trees().visit(Node::Folder(snapshot), &RepoPath::ROOT, &mut |_, node| {
                _ = live.insert(node.digest())
            })?;
        }
        self.objects.retain(&live)?;
        let scratch = ["scratch", "scratch-ledger", "build"].into_iter().filter(|_| !keep.scratch);
        for name in scratch.chain(["imports", "revert", "runs", "stat-cache"]) {
            disk::remove(&self.data.join(name)).at(&self.data)?;
        }
        Ok(Some(before.saturating_sub(size_of(&self.data))))
    }

    pub(crate) fn trees(&self) -> Trees<'_> {
        Trees(&self.objects)
    }

    fn need_git(&self) -> Result<Git> {
        Git::at(&self.root).ok_or_else(|| {
            let message = "This is no git repository, so there is no commit to compare with.";
            Error::new(
                Code::BadRevision,
                self.root.display(),
                message,
                "Run it in a repository, or open a task with `flow_start`.",
            )
        })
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

    fn excludes(&self) -> Result<Cover> {
        let mut cover = Cover::default();
        if let Some(git) = Git::at(&self.root) {
            cover.rules.entry(RepoPath::ROOT).or_default().text = git.excludes()?;
        }
        Ok(cover)
    }

    /// Covers what `scan` left out though git tracks it or `wanted` names it.
    fn pin_tracked(
        &self,
        cover: &mut Cover,
        scan: Scan,
        mut wanted: Vec<RepoPath>,
    ) -> Result<Scan> {
        let left_out: HashSet<_> = scan.ignored.iter().chain(&scan.caches).collect();
        if left_out.is_empty() {
            return Ok(scan);
        }
        wanted.extend(Git::at(&self.root).map_or(Ok(Vec::new()), |git| git.tracked())?);
        for (folder, _) in
            cover.rules.iter().filter(|(folder, rules)| rules.is_repository && !folder.is_root())
        {
            // A nested repository that git cannot read is still covered, by its files and rules.
            let tracked = Git::at(&self.locate(folder)).and_then(|git| git.tracked().ok());
            wanted.extend(tracked.into_iter().flatten().map(|path| folder.join(&path)));
        }
        cover.pinned = wanted
            .into_iter()
            .filter(|path| path.ancestors().any(|it| left_out.contains(&it)))
            .collect();
        if cover.pinned.is_empty() { Ok(scan) } else { self.scan(cover) }
    }
}

impl Machine for WorkTree {
    fn has_path(&self, path: &RepoPath) -> bool {
        self.locate(path).exists()
    }

    fn has_pytest(&self, python: &str, folder: &RepoPath) -> bool {
        let folder = self.locate(folder);
        let program = if python.contains('/') { folder.join(python) } else { python.into() };
        let mut command = without_secrets(Command::new(program));
        command.args([
            "-c",
            "import importlib.util as u; raise SystemExit(not u.find_spec('pytest'))",
        ]);
        command
            .current_dir(folder)
            .stdin(Stdio::null())
            .output()
            .is_ok_and(|output| output.status.success())
    }
}

fn size_of(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => {
            path.read_dir().into_iter().flatten().flatten().map(|it| size_of(&it.path())).sum()
        }
        metadata => metadata.map_or(0, |it| it.len()),
    }
}
