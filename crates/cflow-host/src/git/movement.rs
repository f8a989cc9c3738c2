//! Tells a pull or a branch switch from commits that were made during the task.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use cflow_core::{RepoPath, Result};
use cflow_gate::session::GitMark;

use super::{Git, paths};

/// What came into the work tree from other commits since a baseline.
#[derive(Clone, Debug, Default)]
pub struct Movement {
    /// The paths that those commits changed.
    pub paths: BTreeSet<RepoPath>,
    /// The newest commit under HEAD that was not made during the task.
    pub(crate) base: Option<String>,
}

/// One line of HEAD's reflog.
struct Step<'a> {
    from: &'a str,
    to: &'a str,
    action: &'a str,
}

impl Git {
    pub(crate) fn mark(&self) -> Result<Option<GitMark>> {
        let Some(commit) = self.commit("HEAD")? else { return Ok(None) };
        Ok(Some(GitMark { commit, reflog_length: self.reflog()?.lines().count() }))
    }

    pub(crate) fn movement_since(&self, mark: &GitMark) -> Result<Movement> {
        let head = self.commit("HEAD")?.filter(|head| *head != mark.commit);
        let Some(head) = head else { return Ok(Movement::default()) };
        let reflog = self.reflog()?;
        let steps: Vec<_> =
            reflog.lines().skip(mark.reflog_length).filter_map(Step::parse).collect();
        // Without a reflog nothing tells the two apart, and each path is judged as the task's own.
        if steps.is_empty() || self.commit(&mark.commit)?.is_none() {
            return Ok(Movement::default());
        }
        let own: BTreeSet<_> = steps.iter().flat_map(Step::commits_made).collect();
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
        Ok(Movement {
            paths: differing.into_iter().filter(|path| touched.contains(path)).collect(),
            base: if newest.is_some() {
                newest
            } else {
                self.answer(&["merge-base", &mark.commit, &head])?
            },
        })
    }

    /// Read from its file, since git prints no old value for an entry.
    fn reflog(&self) -> Result<String> {
        Ok(crate::disk::read_text(&self.path_of("logs/HEAD")?)?.unwrap_or_default())
    }
}

impl<'a> Step<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (commits, message) = line.split_once('\t')?;
        let mut commits = commits.split(' ');
        Some(Self { from: commits.next()?, to: commits.next()?, action: message })
    }

    fn commits_made(&self) -> Vec<&'a str> {
        let (action, detail) = self.action.split_once(": ").unwrap_or((self.action, ""));
        let replays = ["(pick)", "(continue)", "(reword)", "(squash)", "(fixup)"]
            .iter()
            .any(|it| action.ends_with(it));
        match action {
            "commit (amend)" => vec![self.from, self.to],
            "revert" | "cherry-pick" | "am" => vec![self.to],
            _ if action.starts_with("commit") || replays || detail.starts_with("Merge made by") => {
                vec![self.to]
            }
            _ => Vec::new(),
        }
    }
}
