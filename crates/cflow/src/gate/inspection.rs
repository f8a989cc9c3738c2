//! A work tree measured against a baseline: what changed, and what follows without a test run.

use std::collections::BTreeSet;

use cflow_core::{Code, Confinement, Digest, Error, Few, Finding, RepoPath, Result, counted};
use cflow_gate::card::{Card, Terms};
use cflow_gate::change::{Age, Change, Files};
use cflow_gate::check::{self, Check};
use cflow_gate::command::{Author, VerifyCommand};
use cflow_gate::ecosystem::{self, Machine};
use cflow_gate::edit::Edit;
use cflow_gate::outputs::TestWrites;
use cflow_gate::policy::{self, Policy};
use cflow_gate::proof::{Judgement, Outcome, Proof, Spec};
use cflow_gate::review::ReadingList;
use cflow_gate::scope::Scope;
use cflow_gate::session::{Baseline, ProofSummary, RunSummary, Session, Task, release};
use cflow_gate::{outputs, staged};
use cflow_host::{Cover, Movement, Pair, Scan, WorkTree};
use schemars::JsonSchema;
use serde::Serialize;

use super::Gate;
use super::diff::FileDiff;

const MAX_DIFFED: usize = 200;

/// The gate's answer on one change.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Ruling {
    /// `pass`, `hold`, `inconclusive` or `fail`.
    pub outcome: Outcome,
    /// How strongly a pass is shown. Null for any other outcome.
    pub proof: Option<Proof>,
    /// Everything found, the worst first.
    pub findings: Vec<Finding>,
    /// Tests that were seen to pass with the change and fail without it.
    pub witnesses: Vec<String>,
    /// The first 200 edits with their roles and evidence, those to behaviour before the others.
    pub edits: Vec<Edit>,
    /// What is left for a reviewer to read.
    #[serde(rename = "toRead")]
    pub to_read: ReadingList,
    /// The runs that the answer rests on.
    pub runs: Vec<RunSummary>,
}

impl Ruling {
    /// Joins `findings` with those of a proof.
    pub(super) fn new(
        mut findings: Vec<Finding>,
        judgement: &Judgement,
        runs: &[RunSummary],
    ) -> Self {
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        let outcome = Outcome::of(&findings);
        Self {
            outcome,
            proof: judgement.proof.filter(|_| outcome == Outcome::Pass),
            findings,
            witnesses: judgement.witnesses.iter().take(20).map(ToString::to_string).collect(),
            edits: judgement.edits.clone(),
            to_read: judgement.to_read.clone(),
            runs: runs.to_vec(),
        }
    }
}

/// A path that differs from the baseline.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ChangedPath {
    /// From the root of the work tree.
    pub path: String,
    /// What happened to it: `added`, `modified`, `deleted` or `given another mode`.
    pub change: &'static str,
    /// In the result of a check, the lines of the new file that differ. Only the first 200 paths have them.
    #[serde(skip)]
    pub lines: Vec<std::ops::Range<usize>>,
}

impl ChangedPath {
    pub(super) fn all(changes: &[Change]) -> Vec<Self> {
        changes
            .iter()
            .map(|it| Self { path: it.path.to_string(), change: it.verb(), lines: Vec::new() })
            .collect()
    }

    pub(super) fn with_hunks(changes: &[Change], files: &dyn Files) -> Result<Vec<Self>> {
        let mut all = Self::all(changes);
        for (path, change) in all.iter_mut().zip(changes).take(MAX_DIFFED) {
            let hunks = FileDiff::read(change, files)?.hunks();
            path.lines = hunks.iter().map(|it| it.new_start..it.new_start + it.new_count).collect();
        }
        Ok(all)
    }
}

/// What a change is measured from, and how it is to be tested.
pub(super) struct Frame {
    pub(super) baseline: Digest,
    pub(super) cover: Cover,
    /// The commit that git's index is compared with.
    pub(super) commit: Option<String>,
    /// The folder of the card or of the `check`.
    pub(super) folder: RepoPath,
    /// The command of the card or of the `check`.
    pub(super) command: Option<VerifyCommand>,
}

/// A work tree as it stands, against a baseline.
pub(crate) struct Inspection<'a> {
    pub(super) tree: &'a WorkTree,
    pub(super) root: String,
    pub(super) frame: Frame,
    pub(super) policy: Policy,
    /// What a step asks of its checks, beside the policy.
    confinement_of_step: Confinement,
    pub(super) test_writes: TestWrites,
    pub(super) scan: Scan,
    pub(crate) changes: Vec<Change>,
    /// The paths that differ from the baseline only because the tests wrote them.
    outputs: Vec<RepoPath>,
    /// The baseline with exactly `changes` made. Evidence names this.
    pub(crate) snapshot: Digest,
    /// What pulls and branch switches have brought since a task began.
    pub(super) movement: Movement,
    /// Unproved edits of earlier turns, which the baseline holds.
    pub(super) unfinished: Vec<Change>,
}

/// The changes that a task made itself.
pub(crate) struct OwnChanges {
    pub(crate) changes: Vec<Change>,
    /// A hold, if a pull or a branch switch has changed other files.
    pub(super) moved: Option<Finding>,
    /// The paths that it brought, whether or not they are on disk.
    pub(super) pulled: BTreeSet<RepoPath>,
}

impl<'a> Inspection<'a> {
    pub(super) fn new(
        gate: &Gate,
        tree: &'a WorkTree,
        root: &str,
        frame: Frame,
        scan: Scan,
    ) -> Result<Self> {
        let files = tree.pair(frame.baseline, scan.snapshot);
        let policy = Policy::nearest(&files, Age::Old, &frame.folder)?;
        let mut inspection = Self {
            tree,
            root: root.to_owned(),
            confinement_of_step: gate.confinement.clone(),
            policy,
            test_writes: gate.read()?.test_writes(root)?,
            outputs: Vec::new(),
            changes: Vec::new(),
            snapshot: frame.baseline,
            movement: Movement::default(),
            unfinished: Vec::new(),
            frame,
            scan,
        };
        inspection.measure()?;
        Ok(inspection)
    }

    /// The work tree of `task`, to be tested as `terms` say.
    pub(crate) fn of_task(
        gate: &Gate,
        tree: &'a WorkTree,
        task: &Task,
        terms: &Terms,
    ) -> Result<Self> {
        let (snapshot, cover, scan) = tree.compare_with(&task.baseline)?;
        let mut frame =
            Frame { baseline: snapshot, ..Frame::of_terms(&task.baseline, cover, terms) };
        let movement = tree.movement(&task.baseline)?;
        if movement.is_from_upstream {
            frame.follow(&movement, tree, &scan)?;
        }
        let inspection = Self::new(gate, tree, &task.root, frame, scan)?;
        Ok(Self { movement, unfinished: task.unfinished.clone(), ..inspection })
    }

    /// Takes `changes`, which earlier turns left unproved, out of the change and into its baseline.
    pub(super) fn leave_out(&mut self, changes: &[Change]) -> Result<()> {
        let edits = changes.iter().map(|change| (change.path.clone(), change.new));
        self.frame.baseline = self.tree.edit(self.frame.baseline, edits)?;
        self.unfinished = changes.to_vec();
        self.measure()
    }

    /// A task's own changes, and those of earlier turns that its baseline holds.
    pub(super) fn unproved(&self) -> Vec<Change> {
        let mut changes = self.own_changes().changes;
        changes.extend(self.unfinished.iter().cloned());
        changes
    }

    /// Looks at the work tree again.
    pub(super) fn refresh(&mut self) -> Result<()> {
        self.scan = self.tree.scan(&self.frame.cover)?;
        self.measure()
    }

    /// Works out the changes from the scan.
    pub(super) fn measure(&mut self) -> Result<()> {
        let mut changes = self.tree.diff(self.frame.baseline, self.scan.snapshot)?;
        changes.retain(|change| self.frame.cover.counts(change));
        let outputs = changes.extract_if(.., |change| self.test_writes.is_output(change));
        self.outputs = outputs.map(|change| change.path).collect();
        self.changes = changes;
        let reports = self.named_reports()?;
        self.changes.retain(|change| !reports.contains(&change.path));
        let edits = self.changes.iter().map(|change| (change.path.clone(), change.new));
        self.snapshot = self.tree.edit(self.frame.baseline, edits)?;
        Ok(())
    }

    /// The changed files that are reports which a verify command names.
    fn named_reports(&self) -> Result<Vec<RepoPath>> {
        let files = self.tree.pair(self.frame.baseline, self.scan.snapshot);
        let mut reports = outputs::possible_reports(&self.changes, &files)?;
        if reports.is_empty() {
            return Ok(reports);
        }
        let mut readings = Vec::new();
        for check in self.named_checks() {
            readings.push(check.command.read(&files)?);
        }
        reports.retain(|path| readings.iter().any(|reading| reading.writes(path)));
        Ok(reports)
    }

    /// The changes as a unified diff.
    pub(super) fn diff(&self) -> Result<String> {
        self.changes.iter().map(|it| Ok(FileDiff::read(it, &self.files())?.unified())).collect()
    }

    pub(crate) fn files(&self) -> Pair<'a> {
        self.tree.pair(self.frame.baseline, self.snapshot)
    }

    /// What the project's code runs in.
    pub(super) fn confinement(&self) -> Confinement {
        self.confinement_of_step.clone().and(&self.policy.confinement)
    }

    pub(super) fn machine(&self) -> impl Machine {
        self.tree.machine(self.confinement())
    }

    fn named_checks(&self) -> Vec<Check> {
        check::named(&self.policy, self.frame.command.as_ref(), &self.changes)
    }

    /// The spec of a proof of this change, of which nothing is declared yet.
    pub(super) fn spec(&self) -> Result<Spec> {
        let Frame { baseline, folder, .. } = &self.frame;
        match self.policy.path() {
            Some(path) => tracing::info!("the policy is `{path}`, as it was before the change"),
            None => tracing::info!("there was no policy before the change"),
        }
        let checks = check::complete(
            self.named_checks(),
            &self.policy,
            folder,
            &self.changes,
            &self.files(),
            &self.machine(),
        )?;
        Ok(Spec {
            has_packages: checks.is_empty()
                && ecosystem::has_several_packages(&self.files(), &self.machine(), folder)?,
            unfinished: self.unfinished.iter().map(|change| change.path.clone()).collect(),
            ..Spec::new(*baseline, folder.clone(), self.policy.clone(), checks)
        })
    }

    /// Refuses a changed policy file that would not be readable once it is the baseline's.
    pub(super) fn check_new_policies(&self) -> Result<()> {
        for change in
            self.changes.iter().filter(|change| change.path.file_name() == policy::FILE_NAME)
        {
            if let Some(bytes) = self.files().read(Age::New, &change.path)? {
                Policy::parse(&change.path, &bytes)?;
            }
        }
        Ok(())
    }

    /// Sorts the changes of a task into its own, and those of a move that it did not follow.
    pub(crate) fn own_changes(&self) -> OwnChanges {
        let Movement { paths, is_from_upstream, .. } = &self.movement;
        let paths = if *is_from_upstream { BTreeSet::new() } else { paths.clone() };
        let (arrived, changes): (Vec<_>, _) =
            self.changes.iter().cloned().partition(|it| paths.contains(&it.path));
        let mut moved = None;
        if !arrived.is_empty() {
            let message = format!(
                "A pull or a branch switch has changed {} since the dispatch.",
                counted(arrived.len(), "path")
            );
            let next = "A person can move the baseline with `cflow-cli rebase`.";
            let hold = Finding::new(Code::BaseMoved, "HEAD", message, next);
            moved = Some(hold.with_variant("base-moved").with_field("count", arrived.len()));
        }
        OwnChanges { changes, moved, pulled: paths }
    }

    /// A note, if a task's baseline has followed a pull.
    pub(super) fn pull_note(&self) -> Option<Finding> {
        let Movement { paths, is_from_upstream, .. } = &self.movement;
        (*is_from_upstream && !paths.is_empty()).then(|| {
            let paths = Few::of(paths);
            let message = format!("A pull brought {paths} from upstream, which is not judged.");
            Finding::new(Code::BaseUpdated, "HEAD", message, "Nothing to do.")
                .with_variant("base-updated")
                .with_field("paths", paths)
        })
    }

    /// The findings on what only git's index holds, but for the paths that were `pulled`. An
    /// approval holds for `context` alone.
    pub(super) fn staged_findings(
        &self,
        scope: Option<&Scope>,
        pulled: &BTreeSet<RepoPath>,
        context: Digest,
    ) -> Result<Vec<Finding>> {
        let mut staged = self.tree.staged(self.frame.commit.as_deref(), &self.frame.cover)?;
        staged.retain(|it| !pulled.contains(&it.path) && !self.outputs.contains(&it.path));
        Ok(staged::findings(&staged, &self.changes, scope, context))
    }

    /// A note of the files that are left out of the change because the tests wrote them.
    pub(super) fn outputs_note(&self) -> Option<Finding> {
        outputs::note(&self.outputs)
    }

    /// Everything about `task` that needs no test run.
    pub(crate) fn scope_findings(&self, card: &Card, task: &Task) -> Result<Vec<Finding>> {
        let OwnChanges { changes, moved, pulled } = self.own_changes();
        let mut findings = task.inspect(card, &self.policy, &changes, &self.files())?;
        let staged = self.staged_findings(Some(&card.terms().scope()?), &pulled, task.id)?;
        findings.extend(release(staged, &task.approvals));
        findings.extend(moved.or_else(|| self.pull_note()));
        Ok(findings)
    }

    /// Whether `evidence` is about this very tree, under the waiver that now stands.
    pub(crate) fn is_shown_by(&self, evidence: &ProofSummary, session: &Session) -> bool {
        (evidence.baseline, evidence.snapshot) == (self.frame.baseline, self.snapshot)
            && evidence.control_waived == session.is_control_waived()
    }

    /// Where the session's task stands: its scope, and its evidence if that is fresh.
    pub(crate) fn ruling(&self, session: &Session) -> Result<Ruling> {
        let (held, task) = session.need_task()?;
        let mut findings = self.scope_findings(&held.card, task)?;
        let next = "Call `flow_run_verify`, or `flow_finish`.";
        let evidence = match &session.evidence {
            Some(evidence) if self.is_shown_by(evidence, session) => Ok(evidence),
            Some(_) => Err(Finding::new(
                Code::StaleEvidence,
                "proof",
                "The work tree, or a bypass, has changed since the proof.",
                next,
            )
            .with_variant("proof-stale")),
            None => Err(Finding::new(
                Code::NoEvidence,
                "proof",
                "The proof has not been run for this card and dispatch.",
                next,
            )
            .with_variant("proof-not-run")),
        };
        let ProofSummary { judgement, runs, .. } = match evidence {
            Ok(evidence) => evidence,
            // Testing a base that is about to move would be wasted.
            Err(_) if findings.iter().any(|it| it.code == Code::BaseMoved) => {
                return Ok(Ruling::new(findings, &Judgement::default(), &[]));
            }
            Err(missing) => {
                return Ok(Ruling::new(
                    [findings, vec![missing]].concat(),
                    &Judgement::default(),
                    &[],
                ));
            }
        };
        findings.extend(judgement.findings.iter().cloned());
        findings.extend(self.auditor_finding(task));
        findings.extend(self.outputs_note());
        Ok(Ruling::new(release(findings, &task.approvals), judgement, runs))
    }
}

impl Frame {
    pub(super) fn of_terms(baseline: &Baseline, cover: Cover, terms: &Terms) -> Self {
        let author = if terms.from_flow { Author::Flow } else { Author::Agent };
        let command =
            terms.command.as_ref().map(|text| VerifyCommand::new(text, &terms.folder, author));
        Self { command, ..Self::of(baseline, cover, &terms.folder) }
    }

    /// Takes what `movement` brought into the baseline.
    pub(super) fn follow(
        &mut self,
        movement: &Movement,
        tree: &WorkTree,
        now: &Scan,
    ) -> Result<()> {
        self.baseline = tree.with_arrivals(self.baseline, movement, &self.cover, now.snapshot)?;
        self.commit = movement.base.clone().or(self.commit.take());
        Ok(())
    }

    /// For the policy's commands, or a detected one.
    pub(super) fn of(baseline: &Baseline, cover: Cover, folder: &RepoPath) -> Self {
        let commit = baseline.head.as_ref().map(|mark| mark.commit.clone());
        Self { baseline: baseline.snapshot, cover, commit, folder: folder.clone(), command: None }
    }
}

impl Ruling {
    /// The ruling itself if it is a pass, and a refusal that repeats every finding otherwise.
    pub(super) fn need_pass(self) -> Result<Self> {
        let findings = Error::unless_clear(self.findings)?;
        Ok(Self { findings, ..self })
    }
}
