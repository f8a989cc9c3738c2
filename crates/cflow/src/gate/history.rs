//! `check --history`: judges a project's last commits, each against its parent, in a private clone.

use std::collections::BTreeMap;

use cflow_core::{Code, Digest, Error, Finding, Kind, RepoPath, Result};
use cflow_gate::change::Age;
use cflow_gate::history::{self, PolicyHint};
use cflow_gate::policy::Policy;
use cflow_gate::proof::{Judgement, Outcome};
use cflow_gate::{dependencies, ecosystem};
use cflow_host::{HistoryClone, Location, PastCommit, WorkTree};
use schemars::JsonSchema;
use serde::Serialize;

use super::check::{Check, policy_at};
use super::{Config, Gate, Progress, Ruling};

const MAX_COMMITS: usize = 10_000;
const MAX_PRINTED_BYTES: usize = 2000;

/// The rulings on a project's last commits.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct History {
    /// The newest first.
    pub commits: Vec<JudgedCommit>,
    /// How many had each outcome.
    pub totals: BTreeMap<Outcome, usize>,
    /// The lines of a policy that would have helped, the most useful first.
    pub hints: Vec<PolicyHint>,
}

/// The ruling on one commit, against its first parent.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct JudgedCommit {
    /// Its full id.
    pub commit: String,
    /// The first line of its message.
    pub subject: String,
    /// The kind that its edits make it; null if it could not be judged, or changes nothing.
    pub kind: Option<Kind>,
    /// The answer.
    #[serde(flatten)]
    pub ruling: Ruling,
}

impl Gate {
    /// Judges each of the last `count` commits on HEAD's line of first parents. Of `check`, only
    /// `verify` and `policy_from` apply; without the latter, the policy is the work tree's own.
    /// Neither the work tree nor the audit record is changed.
    pub async fn check_history(&self, count: usize, check: Check) -> Result<History> {
        self.blocking(move |gate| gate.judge_history(count, &check)).await
    }

    fn judge_history(&self, count: usize, check: &Check) -> Result<History> {
        if !(1..=MAX_COMMITS).contains(&count) {
            let next = format!("Give a number from 1 to {MAX_COMMITS}.");
            let message = format!("{count} commits cannot be judged.");
            return Err(Error::new(Code::BadArgument, "history", message, next));
        }
        check.need_usable_command()?;
        let here = self.locate(None)?;
        let origin = self.tree(&here.root)?;
        let commits = origin.past_commits(count)?;
        if commits.is_empty() {
            let message = "No commit here has a parent to be compared with.";
            let next = if origin.is_shallow()? {
                format!("Run `git fetch --deepen {count}` first.")
            } else {
                "Use plain `check` until there are two commits.".into()
            };
            return Err(Error::new(Code::BadRevision, "HEAD", message, next));
        }
        let now = origin.take_baseline(&[])?.0.snapshot;
        let files = origin.pair(now, now);
        let policy = match &check.policy_from {
            Some(revision) => policy_at(&origin, revision, &here.folder)?,
            None => Policy::nearest(&files, Age::New, &here.folder)?,
        };

        let clone = HistoryClone::of(&origin)?;
        let gate = self.wait(Self::open(Config::at(clone.home())))?;
        let root = clone.root().display().to_string();
        let place = Location { root, folder: here.folder.clone() };
        let mut judge = HistoryJudge {
            gate: Self { progress: self.progress.clone(), ..gate }
                .with_cancel(self.cancel.clone())
                .in_folder(place.path()),
            installed: dependencies::digest(&files, Age::New)?,
            verify: check.verify.clone(),
            origin: &origin,
            clone,
            place,
            policy,
        };
        let judged = judge.all(&commits);
        self.wait(judge.gate.clone().close());
        Ok(History::of(judged?, judge.policy.path(), &here.folder))
    }
}

impl History {
    fn of(commits: Vec<JudgedCommit>, policy: Option<&RepoPath>, folder: &RepoPath) -> Self {
        let outcomes = [Outcome::Pass, Outcome::Hold, Outcome::Inconclusive, Outcome::Fail];
        let count = |outcome| commits.iter().filter(|it| it.ruling.outcome == outcome).count();
        let rulings = commits.iter().map(|it| (&it.ruling.findings[..], &it.ruling.edits[..]));
        let folder = policy.and_then(RepoPath::parent).unwrap_or_else(|| folder.clone());
        Self {
            totals: outcomes.into_iter().map(|outcome| (outcome, count(outcome))).collect(),
            hints: history::hints(rulings, &folder),
            commits,
        }
    }
}

struct HistoryJudge<'a> {
    /// It works in the clone, and has the clone's home.
    gate: Gate,
    origin: &'a WorkTree,
    clone: HistoryClone<'a>,
    place: Location,
    policy: Policy,
    verify: Option<String>,
    /// The manifests and locks whose dependencies the clone has.
    installed: Digest,
}

impl HistoryJudge<'_> {
    fn all(&mut self, commits: &[PastCommit]) -> Result<Vec<JudgedCommit>> {
        let mut judged = Vec::new();
        for (index, commit) in commits.iter().enumerate() {
            let one = self.one(commit)?;
            let commit = Box::new(one.clone());
            self.gate.report(Progress::Judged { number: index + 1, of: commits.len(), commit });
            judged.push(one);
        }
        Ok(judged)
    }

    fn one(&mut self, commit: &PastCommit) -> Result<JudgedCommit> {
        let (kind, ruling) = match self.check(commit) {
            Ok(answer) => answer,
            Err(error) => {
                self.gate.cancel.check()?;
                let mut ruling = Ruling::new(error.findings().to_vec(), &Judgement::default(), &[]);
                ruling.outcome = Outcome::Inconclusive;
                (None, ruling)
            }
        };
        let subject = self.gate.shared.redactor.text(&commit.subject).into();
        Ok(JudgedCommit { commit: commit.id.clone(), subject, kind, ruling })
    }

    fn check(&mut self, commit: &PastCommit) -> Result<(Option<Kind>, Ruling)> {
        let snapshot = self.clone.check_out(&commit.id)?;
        let failed_install = self.install(commit, snapshot)?;
        let base = Some(commit.parent.clone());
        let check = Check { base, verify: self.verify.clone(), ..Check::default() };
        let mut checked = self.gate.run_check(&check, Some(&self.policy))?;
        checked.ruling.findings.retain(|finding| finding.code != Code::NoScope);
        checked.ruling.findings.extend(failed_install);
        Ok((checked.kind, checked.ruling))
    }

    /// Gives the clone the dependencies of `commit`, unless the policy's `setup` will. Returns a
    /// note if that failed.
    fn install(&mut self, commit: &PastCommit, snapshot: Digest) -> Result<Option<Finding>> {
        let files = self.origin.pair(snapshot, snapshot);
        let wanted = dependencies::digest(&files, Age::New)?;
        if wanted == self.installed || self.policy.has_setup() {
            return Ok(None);
        }
        self.installed = wanted;
        let tree = self.gate.tree(&self.place.root)?;
        let machine = tree.machine(self.policy.confinement.clone());
        let Some(install) = ecosystem::detect_install(&files, &machine, &self.place.folder)? else {
            return Ok(None);
        };
        let (stage, command) = ("install".into(), install.text.clone());
        self.gate.report(Progress::Running { stage, command, tests_done: 0 });
        let (policy, cancel) = (&self.policy, &self.gate.cancel);
        let failure = self.clone.install(&install.text, &install.folder, policy, cancel)?;
        // An install may rewrite a lock.
        self.clone.check_out(&commit.id)?;
        let Some(printed) = failure else { return Ok(None) };
        let message = "It failed, so this commit ran with the dependencies of a later one.";
        let next = "`setup` in `cflow.toml` can name another command.";
        let mut note = Finding::new(Code::SetupSkipped, &install.text, message, next);
        let printed = self.gate.shared.redactor.text(&printed);
        let end = printed.ceil_char_boundary(printed.len().saturating_sub(MAX_PRINTED_BYTES));
        note.output = Some(printed[end..].into());
        Ok(Some(note))
    }
}
