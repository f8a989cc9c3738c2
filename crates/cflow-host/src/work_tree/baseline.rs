//! Baselines: of the tree as it is, of a commit, and after the base has moved.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::io;

use bstr::ByteSlice;
use cflow_core::{Code, Digest, Error, RepoPath, Result};
use cflow_gate::change::{Age, Entry, Files};
use cflow_gate::session::{Baseline, GitMark};
use cflow_gate::staged::Staged;

use super::{WorkTree, identity};
use crate::disk::{self, IoContext, if_present};
use crate::git::{Git, Movement};
use crate::snapshot::{Cover, Scan, copy_hashing};

impl WorkTree {
    /// Takes a snapshot under the ignore rules as they are now, and freezes them. The paths in
    /// `also` are covered whatever the rules say.
    pub fn take_baseline(&self, also: &[RepoPath]) -> Result<(Baseline, Scan)> {
        let head = self.mark()?;
        let mut cover = self.cover_from_settings()?;
        let scan = self.scanner(&cover, true).scan()?;
        cover.rules.clone_from(&scan.learnt);
        let scan = self.pin_tracked(&mut cover, scan, also.to_vec())?;
        if let Some(git) = Git::at(&self.root) {
            cover.not_checked_out = git.not_checked_out()?;
            let staged = git.staged(head.as_ref().map(|mark| &*mark.commit), &cover)?;
            cover.staged = Some(staged.into_iter().map(|it| it.version).collect());
        }
        let stored = self
            .objects
            .put(&serde_json::to_vec(&cover).map_err(io::Error::from).at(&self.data)?)?;
        self.objects.commit()?;
        let landmarks = identity::landmarks(&self.root);
        let home_birth = disk::birth(self.home.path());
        Ok((Baseline { snapshot: scan.snapshot, cover: stored, head, landmarks, home_birth }, scan))
    }

    /// The snapshot and the rules of `baseline`, and the work tree under them. What git has only
    /// checked out since, a submodule or more of a sparse checkout, belongs to the baseline.
    pub fn compare_with(&self, baseline: &Baseline) -> Result<(Digest, Cover, Scan)> {
        let mut cover = self.cover(baseline)?;
        let has_come = |path: &&RepoPath| {
            let place = self.locate(path);
            place.is_file() || disk::has_entries(&place)
        };
        let arrived: BTreeSet<_> = cover.not_checked_out.iter().filter(has_come).cloned().collect();
        let mut snapshot = baseline.snapshot;
        if !arrived.is_empty()
            && let Some(commit) = self.commit_of(baseline)?
        {
            let (committed, its_cover, _) = self.baseline_of(Some(&commit))?;
            let nodes = self.trees().entries(committed, &arrived)?;
            let is_new = |path: &RepoPath| path.ancestors().any(|it| arrived.contains(&it));
            cover.rules.extend(its_cover.rules.into_iter().filter(|(folder, _)| is_new(folder)));
            cover.pinned.extend(its_cover.pinned.into_iter().filter(is_new));
            snapshot = self.trees().edit(snapshot, arrived.into_iter().zip(nodes))?;
        }
        let scan = self.scan(&cover)?;
        let snapshot = self.with_gits_line_endings(baseline, snapshot, scan.snapshot)?;
        Ok((snapshot, cover, scan))
    }

    /// The snapshot `old`, with the files of `new` that differ only in their line endings and are
    /// to git as they were committed. `git restore` makes such files under `core.autocrlf`.
    fn with_gits_line_endings(
        &self,
        baseline: &Baseline,
        old: Digest,
        new: Digest,
    ) -> Result<Digest> {
        let files = self.pair(old, new);
        let with_lf =
            |entry| Ok::<_, Error>(files.content(entry)?.map(|it| it.replace("\r\n", "\n")));
        let mut converted = Vec::new();
        for change in self.diff(old, new)? {
            if let (Some(before), Some(after)) = (change.old, change.new)
                && before.content != after.content
                && let Some(text) = with_lf(before)?
                && with_lf(after)? == Some(text)
            {
                converted.push((change.path, Entry { content: after.content, ..before }));
            }
        }
        if converted.is_empty() {
            return Ok(old);
        }
        let Some(commit) = self.commit_of(baseline)? else { return Ok(old) };
        let clean =
            self.need_git()?.as_committed(&commit, converted.iter().map(|(path, _)| path))?;
        converted.retain(|(path, _)| clean.contains(path));
        self.edit(old, converted.into_iter().map(|(path, entry)| (path, Some(entry))))
    }

    /// The commit of `baseline`, unless git has lost it.
    fn commit_of(&self, baseline: &Baseline) -> Result<Option<String>> {
        match (Git::at(&self.root), &baseline.head) {
            (Some(git), Some(mark)) => git.commit(&mark.commit),
            _ => Ok(None),
        }
    }

    /// What has been staged or committed since `commit` that a snapshot under `cover` does not show.
    pub fn staged(&self, commit: Option<&str>, cover: &Cover) -> Result<Vec<Staged>> {
        let (Some(git), Some(earlier)) = (Git::at(&self.root), &cover.staged) else {
            return Ok(Vec::new());
        };
        let mut staged = match (git.staged(commit, cover), commit) {
            // After a rewritten history and a `git gc`, there is only HEAD to compare with.
            (Err(_), Some(lost)) if git.commit(lost)?.is_none() => {
                git.staged(git.commit("HEAD")?.as_deref(), cover)?
            }
            (staged, _) => staged?,
        };
        staged.retain(|it| !earlier.contains(&it.version));
        Ok(staged)
    }

    /// The ignore rules that `baseline` froze.
    pub fn cover(&self, baseline: &Baseline) -> Result<Cover> {
        serde_json::from_slice(&self.objects.get(baseline.cover)?)
            .map_err(io::Error::from)
            .at(&self.data)
    }

    /// Whether a write to `path` would be its first change since `baseline`. That is not so for a
    /// path outside the cover, or one that differs already. The rest of the tree is not looked at.
    pub fn is_pristine(&self, baseline: &Baseline, path: &RepoPath) -> Result<bool> {
        if !self.cover(baseline)?.reaches(&self.root, path) {
            return Ok(false);
        }
        let then = self.pair(baseline.snapshot, baseline.snapshot).entry(Age::Old, path)?;
        let place = self.locate(path);
        let now = match if_present(place.symlink_metadata()).at(&place)? {
            None => None,
            Some(metadata) if metadata.is_file() => {
                let hashed =
                    File::open(&place).and_then(|mut it| copy_hashing(&mut it, &mut io::sink()));
                Some(hashed.at(&place)?.0)
            }
            Some(_) => return Ok(true),
        };
        Ok(then.map(|entry| entry.content) == now)
    }

    /// The file `path` as `commit` has it.
    pub fn file_in(&self, commit: &str, path: &RepoPath) -> Result<Option<Vec<u8>>> {
        let git = self.need_git()?;
        let blob =
            git.answer(&["rev-parse", "--verify", "--quiet", &format!("{commit}:{path}")])?;
        blob.map(|blob| git.read(&["cat-file", "blob", &blob])).transpose()
    }

    /// Whether the clone lacks the start of its history.
    pub fn is_shallow(&self) -> Result<bool> {
        Ok(self.need_git()?.answer(&["rev-parse", "--is-shallow-repository"])?.as_deref()
            == Some("true"))
    }

    /// Makes a baseline of a commit, or of nothing if there is none yet. The ignore rules are the
    /// commit's and the user's own. Returns its snapshot, its rules, and the work tree under them.
    pub fn baseline_of(&self, commit: Option<&str>) -> Result<(Digest, Cover, Scan)> {
        let Some(commit) = commit else {
            let (baseline, scan) = self.take_baseline(&[])?;
            let cover = Cover { staged: Some(BTreeSet::new()), ..self.cover(&baseline)? };
            return Ok((self.edit(self.trees().empty()?, [])?, cover, scan));
        };
        let git = self.need_git()?;
        let stored = git.import(commit, &self.objects, &self.imports())?;
        let files = self.pair(stored, stored);
        let paths = files.paths(Age::Old, &RepoPath::ROOT)?;
        let mut cover = self.cover_from_settings()?;
        for path in paths.iter().filter(|path| {
            path.as_bytes().ends_with(b".gitignore") && path.file_name() == ".gitignore"
        }) {
            let text = files.read(Age::Old, path)?.unwrap_or_default();
            let rules = cover.rules.entry(path.parent().unwrap_or_default()).or_default();
            rules.text.extend(["\n", &cflow_core::decode(&text)]);
        }
        let scan = self.scan(&cover)?;
        let scan = self.pin_tracked(&mut cover, scan, paths)?;
        let snapshot =
            git.as_checked_out(commit, self.pair(stored, scan.snapshot), &self.imports())?;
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
        let stored = git.import(commit, &self.objects, &self.imports())?;
        let base =
            self.pair(git.as_checked_out(commit, self.pair(stored, now), &self.imports())?, now);
        movement.paths.iter().map(|path| Ok((path.clone(), base.entry(Age::Old, path)?))).collect()
    }

    /// The snapshot `old`, with what `movement` brought. `now` is a snapshot of the work tree
    /// under `cover`.
    pub fn with_arrivals(
        &self,
        old: Digest,
        movement: &Movement,
        cover: &Cover,
        now: Digest,
    ) -> Result<Digest> {
        let files = self.pair(old, now);
        let mut seen = Vec::new();
        // A file that no snapshot would show is not to look deleted.
        for (path, entry) in self.arrivals(movement, now)? {
            let is_whole_checkout = cover.not_checked_out.is_empty();
            if files.has(Age::Old, &path)?
                || files.has(Age::New, &path)?
                || (is_whole_checkout && cover.reaches(&self.root, &path))
            {
                seen.push((path, entry));
            }
        }
        self.edit(old, seen)
    }

    /// The paths that have been committed since HEAD was the commit `earlier`.
    pub fn committed_since(&self, earlier: &str) -> Result<Vec<RepoPath>> {
        Git::at(&self.root).map_or(Ok(Vec::new()), |git| git.committed_since(earlier))
    }

    pub(crate) fn need_git(&self) -> Result<Git> {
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

    fn imports(&self) -> std::path::PathBuf {
        self.data.join("imports")
    }

    /// What git's settings say, before any file of the tree is read.
    fn cover_from_settings(&self) -> Result<Cover> {
        let mut cover = Cover::default();
        if let Some(git) = Git::at(&self.root) {
            cover.rules.entry(RepoPath::ROOT).or_default().text = git.excludes()?;
            cover.ignores_modes = git.ignores_modes()?;
            cover.staged = Some(BTreeSet::new());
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
