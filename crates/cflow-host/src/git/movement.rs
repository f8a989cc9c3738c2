//! Tells a pull or a branch switch from commits that were made during the task.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use cflow_core::{Digest, Error, RepoPath, Result};
use cflow_gate::session::{GitMark, ReflogEntry};

use super::{DEFAULT_BRANCHES, Git, paths, unreadable};

/// What came into the work tree from other commits since a baseline.
#[derive(Clone, Debug, Default)]
pub struct Movement {
    /// The paths that those commits changed.
    pub paths: BTreeSet<RepoPath>,
    /// The newest commit under HEAD that was not made during the task.
    pub base: Option<String>,
    /// Whether HEAD stayed on its branch, lost no commit, and gained only those that a remote has.
    pub is_from_upstream: bool,
    /// Whether commits were merged in that neither a remote nor the default branch had.
    pub merges_local_work: bool,
}

/// One move of HEAD, as its reflog has it.
struct Step {
    entry: ReflogEntry,
    to: String,
    action: String,
}

impl Git {
    pub(crate) fn mark(&self) -> Result<Option<GitMark>> {
        let Some(commit) = self.commit("HEAD")? else { return Ok(None) };
        let reflog_top = self.reflog(&["--max-count=1"])?.first().map(|step| step.entry);
        Ok(Some(GitMark { commit, reflog_top, reflog_length: 0 }))
    }

    /// Whether this repository's HEAD made the very move that `mark` names.
    pub(crate) fn has_been_at(&self, mark: &GitMark) -> Result<bool> {
        Ok(self.commit("HEAD")?.is_some()
            && self.reflog(&[])?.iter().any(|step| Some(step.entry) == mark.reflog_top))
    }

    pub(crate) fn movement_since(&self, mark: &GitMark) -> Result<Movement> {
        let head = self.commit("HEAD")?.filter(|head| *head != mark.commit);
        let Some(head) = head else { return Ok(Movement::default()) };
        let steps = since(mark, self.reflog(&[])?);
        // Without a reflog nothing tells the two apart, and each path is judged as the task's own.
        if steps.is_empty() || self.commit(&mark.commit)?.is_none() {
            return Ok(Movement::default());
        }
        let mut own = BTreeSet::new();
        let mut from = &mark.commit;
        for step in steps.iter().rev() {
            own.extend(step.commits_made(from));
            from = &step.to;
        }
        let range = format!("{}...{head}", mark.commit);
        let commits =
            self.read(&["rev-list", "--no-merges", "--topo-order", "--left-right", &range])?;
        let commits = commits.to_str_lossy();
        let foreign: Vec<_> = commits
            .lines()
            .filter(|line| line.get(1..).is_some_and(|it| !own.contains(it)))
            .collect();
        if foreign.is_empty() {
            return Ok(Movement::default());
        }

        let listing =
            ["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--no-commit-id", "--root"];
        let input: String = foreign.iter().flat_map(|line| [&line[1..], "\n"]).collect();
        let touched = BTreeSet::from_iter(paths(
            &self.filter(&[&listing[..], &["--stdin"]].concat(), input.as_bytes())?,
        )?);
        let differing = paths(&self.read(&[&listing[..], &[&mark.commit, &head]].concat())?)?;
        let with_merges = self.read(&["rev-list", "--topo-order", &head, "--not", &mark.commit])?;
        let newest =
            with_merges.to_str_lossy().lines().find(|it| !own.contains(it)).map(str::to_owned);
        let has_switched = steps.iter().any(|step| step.action.starts_with("checkout:"));
        let is_own = |side: &[&str]| {
            let commits = self.read(&[&["rev-list", "--no-merges", &range], side].concat())?;
            Ok::<_, Error>(commits.to_str_lossy().lines().all(|commit| own.contains(commit)))
        };
        let has_merged = steps.iter().any(|step| {
            ["merge", "pull", "reset"].iter().any(|action| step.action.starts_with(action))
        });
        let branch = self.answer(&["symbolic-ref", "--quiet", "--short", "HEAD"])?;
        let mut published = vec!["--right-only", "--not", "--remotes"];
        for name in DEFAULT_BRANCHES {
            if branch.as_deref() != Some(name) && self.commit(name)?.is_some() {
                published.push(name);
            }
        }
        published.push("--");
        Ok(Movement {
            merges_local_work: has_merged && !is_own(&published)?,
            is_from_upstream: !has_switched
                && is_own(&["--left-only", "--cherry-pick"])?
                && is_own(&["--right-only", "--not", "--remotes"])?,
            paths: differing.into_iter().filter(|path| touched.contains(path)).collect(),
            base: if newest.is_some() {
                newest
            } else {
                self.answer(&["merge-base", &mark.commit, &head])?
            },
        })
    }

    /// The paths in which HEAD differs from the commit `earlier`, unless git has lost that.
    pub(crate) fn committed_since(&self, earlier: &str) -> Result<Vec<RepoPath>> {
        let (Some(earlier), Some(head)) = (self.commit(earlier)?, self.commit("HEAD")?) else {
            return Ok(Vec::new());
        };
        paths(&self.read(&[
            "diff-tree",
            "-r",
            "-z",
            "--name-only",
            "--no-renames",
            &earlier,
            &head,
        ])?)
    }

    /// The moves of HEAD, the newest first.
    fn reflog(&self, limit: &[&str]) -> Result<Vec<Step>> {
        let log = ["log", "--walk-reflogs", "--date=unix", "--format=%H %gd %gs"];
        let output = self.read(&[&log, limit, &["HEAD", "--"]].concat())?;
        output.to_str_lossy().lines().map(|line| Step::parse(line).ok_or_else(unreadable)).collect()
    }
}

/// The steps after `mark`. `git gc` drops old entries, and perhaps the marked one with them.
fn since(mark: &GitMark, mut steps: Vec<Step>) -> Vec<Step> {
    let count = match mark.reflog_top {
        Some(top) => steps
            .iter()
            .position(|step| step.entry == top)
            .unwrap_or_else(|| steps.iter().take_while(|step| step.entry.at > top.at).count()),
        None => steps.len().saturating_sub(mark.reflog_length),
    };
    steps.truncate(count);
    steps
}

impl Step {
    /// Reads `COMMIT HEAD@{SECONDS} MESSAGE`.
    fn parse(line: &str) -> Option<Self> {
        let (to, rest) = line.split_once(' ')?;
        let (at, action) = rest.split_once('{')?.1.split_once('}')?;
        let entry = ReflogEntry { at: at.parse().ok()?, id: Digest::of(line.as_bytes()) };
        Some(Self { entry, to: to.into(), action: action.trim_start().into() })
    }

    /// `from` is where HEAD stood before.
    fn commits_made<'a>(&'a self, from: &'a str) -> Vec<&'a str> {
        let (action, detail) = self.action.split_once(": ").unwrap_or((&self.action, ""));
        let replays = ["(pick)", "(continue)", "(reword)", "(squash)", "(fixup)"]
            .iter()
            .any(|it| action.ends_with(it));
        match action {
            "commit (amend)" => vec![from, &self.to],
            "revert" | "cherry-pick" | "am" => vec![&self.to],
            _ if action.starts_with("commit") || replays || detail.starts_with("Merge made by") => {
                vec![&self.to]
            }
            _ => Vec::new(),
        }
    }
}
