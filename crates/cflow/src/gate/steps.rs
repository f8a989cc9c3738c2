//! The tasks of the gated steps of flows.

use std::path::PathBuf;

use cflow_core::{Channel, Code, Confinement, Digest, Error, Finding, Kind, Result};
use cflow_gate::card::{Env, TaskStep, Terms, step_card};
use cflow_gate::change::Change;
use cflow_gate::contract::{Role, step_contract};
use cflow_gate::policy::{self, Policy};
use cflow_gate::proof::{Spec, Stage};
use cflow_gate::session::{Closing, Event, TaskState, Verdict, release};
use cflow_gate::staged::{self, Staged};
use cflow_gate::{command, outputs};
use cflow_host::process::need_confinement;
use cflow_host::steps::Work;
use cflow_host::{Location, WorkTree};
use serde::{Deserialize, Serialize};

use super::check::entries_leaving;
use super::diff::FileDiff;
use super::inspection::Inspection;
use super::proving::RunOptions;
use super::{Gate, Ruling};

/// What a flow asks of one step's change. A person wrote it, so it needs no quote and no review.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StepTerms {
    pub(crate) goal: String,
    /// The values in `goal`. A driver of an earlier release sends none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) step: Option<TaskStep>,
    pub(crate) scope: Vec<String>,
    pub(crate) verify: Option<String>,
    pub(crate) kind: Kind,
    pub(crate) acceptance: Vec<String>,
    /// A worker runs its checks, so this machine need not be able to.
    pub(crate) is_for_worker: bool,
}

/// A proved change, as a reviewer is to see it.
pub(crate) struct Proved {
    pub(crate) ruling: Ruling,
    pub(crate) snapshot: Digest,
    pub(crate) changes: Vec<Change>,
    pub(crate) diff: String,
}

impl Gate {
    /// A handle whose calls are recorded as a flow's, and whose checks run in `confinement`.
    pub(crate) fn for_flow(&self, confinement: Confinement) -> Self {
        Self { caller: Channel::Flow, confinement, ..self.clone() }
    }

    /// Whether this session's task is open, passed or cancelled, if it has one.
    pub(crate) async fn task_state(&self) -> Result<Option<TaskState>> {
        self.blocking(|gate| Ok(gate.state()?.task().map(|task| task.state))).await
    }

    /// Opens a task on `terms` unless this session has one open, and returns the agent's contract.
    pub(crate) async fn open_step(&self, terms: StepTerms) -> Result<String> {
        self.blocking(|gate| {
            let mut session = gate.state()?;
            if session.open_task().is_none() {
                let here = gate.locate(None)?;
                gate.need_no_unproved_task(&here)?;
                let gate = gate.in_tree(&here.root);
                if !terms.is_for_worker {
                    gate.need_policys_confinement(&here)?;
                }
                gate.record_step_terms(terms, here)?;
                session = gate.dispatch(&gate.claim(Role::Executor)?, Role::Executor)?;
            }
            Ok(step_contract(&session.need_card()?.card.draft))
        })
        .await
    }

    /// A step would take another task's changes over, and undo them with its own if it failed.
    fn need_no_unproved_task(&self, here: &Location) -> Result<()> {
        let anyone = Self { session: None, ..self.clone() };
        let Some(other) = anyone.find_task(here)?.filter(|it| it.task.is_open()) else {
            return Ok(());
        };
        let tree = self.tree(&other.task.root)?;
        if Inspection::of_task(self, &tree, &other.task, &other.terms)?.changes.is_empty() {
            return Ok(());
        }
        let message = "That task is open, and has unproved changes in the work tree.";
        let next =
            "Finish it or close it with `cflow-cli cancel`, or give the step `isolate: true`.";
        Err(Error::new(Code::TreeBusy, other.stream.label, message, next)
            .with_variant("task-still-open"))
    }

    /// Work that could never be proved is not begun.
    fn need_policys_confinement(&self, here: &Location) -> Result<()> {
        let tree = self.tree(&here.root)?;
        let found = policy::find_nearest(&here.folder, |path| Ok(tree.read_from_disk(path)))?;
        let Some((path, bytes)) = found else { return Ok(()) };
        let confinement = self.confinement.clone().and(&Policy::parse(&path, &bytes)?.confinement);
        need_confinement(&confinement, here.root.as_ref(), &self.cancel)
    }

    fn record_step_terms(&self, asked: StepTerms, here: Location) -> Result<()> {
        let StepTerms { goal, step, scope, verify, kind, acceptance, .. } = asked;
        if verify.iter().chain(&scope).any(|text| self.shared.redactor.finds_secret(text)) {
            return Err(command::secret_in("gate").into());
        }
        let folder = here.folder.clone();
        let terms = Terms { folder, scope, command: verify, kind, acceptance, from_flow: true };
        let tree = self.tree(&here.root)?;
        Error::unless_clear(entries_leaving(&tree, &terms.scope()?))?;
        let project = here.path().display().to_string();
        let commit = if here.is_repository() { tree.commit("HEAD")? } else { None };
        let mut env = Env::new(commit, project, here.root, here.folder);
        env.step = step;
        let (card, tier) = step_card(terms, goal, env);

        let mut ledger = self.write(Channel::Flow)?;
        let mut session = ledger.session(&self.stream(), &card.env.root)?;
        ledger.accept(&mut session, card, tier)?;
        ledger.commit()
    }

    /// Gives this session's task its PASS, which is refused unless its proof passed.
    pub(crate) async fn pass_step(&self) -> Result<()> {
        self.blocking(|gate| {
            gate.give_verdict(Verdict::Pass, String::new(), String::new()).map(drop)
        })
        .await
    }

    /// Runs the proof of this session's task, and gives no verdict.
    pub(crate) async fn prove_step(&self, options: RunOptions) -> Result<Proved> {
        self.blocking(move |gate| {
            let session = gate.state()?;
            let (_, ruling) = gate.prove_task(&session, &options)?;
            let (held, task) = session.need_task()?;
            let tree = gate.tree(&task.root)?;
            let inspection = Inspection::of_task(gate, &tree, task, &held.card.terms())?;
            Ok(Proved {
                ruling,
                snapshot: inspection.snapshot,
                diff: inspection.diff()?,
                changes: inspection.changes,
            })
        })
        .await
    }

    /// The paths that have changed since this session's task began.
    pub(crate) async fn changed_in_step(&self) -> Result<Vec<String>> {
        self.blocking(|gate| {
            let session = gate.state()?;
            let (held, task) = session.need_task()?;
            let tree = gate.tree(&task.root)?;
            let changes = Inspection::of_task(gate, &tree, task, &held.card.terms())?.changes;
            Ok(changes.iter().map(|change| change.path.to_string()).collect())
        })
        .await
    }

    /// The old tests that a person has let this session's task break.
    pub(crate) async fn tests_let_go(&self) -> Result<Vec<String>> {
        self.blocking(|gate| {
            let findings =
                gate.state()?.evidence.map(|it| it.judgement.findings).unwrap_or_default();
            let let_go = |it: &Finding| matches!(it.code, Code::OldTestFails | Code::Approved);
            Ok(findings.into_iter().filter(let_go).map(|it| it.subject).collect())
        })
        .await
    }

    /// What has broken, if the tree has changed since this session's task passed in it. The old
    /// tests `let_go` do not count.
    pub(crate) async fn recheck_step(
        &self,
        let_go: Vec<String>,
        options: RunOptions,
    ) -> Result<Option<Finding>> {
        self.blocking(move |gate| {
            let session = gate.state()?;
            let (Ok((held, task)), Some(passed)) = (session.need_task(), &session.evidence) else {
                return Ok(None);
            };
            let tree = gate.tree(&task.root)?;
            let lock = gate.lock(&tree)?;
            let mut inspection = Inspection::of_task(gate, &tree, task, &held.card.terms())?;
            if inspection.snapshot == passed.snapshot {
                return Ok(None);
            }
            let spec = Spec { kind: Some(held.card.terms().kind), ..options.spec(&inspection)? };
            let proved = gate.prove(spec, &mut inspection, &options, &lock)?;
            let mut ledger = gate.write(Channel::Flow)?;
            proved.save(&mut ledger, &inspection, &gate.stream())?;
            ledger.commit()?;
            let verify = proved.evidence.first_of(Stage::Verify);
            let broken = verify.and_then(|it| passed.judgement.broken_in(it, &inspection.policy));
            // A later step may have bent or removed the test that it broke.
            let is_hidden =
                |it: &&Finding| it.code == Code::OldTestFails && !let_go.contains(&it.subject);
            let hidden = proved.judgement.findings.iter().find(is_hidden).cloned();
            Ok(broken.or(hidden).or_else(|| passed.judgement.unproved_in(&proved.judgement)))
        })
        .await
    }

    /// The hold on `staged`, unless a person has released it in this session's task.
    pub(crate) async fn hold_on(&self, staged: Staged) -> Result<Option<Finding>> {
        self.blocking(move |gate| {
            let session = gate.state()?;
            let Some(task) = session.task() else { return Ok(None) };
            let findings = staged::findings(&[staged], &[], None, task.id);
            Ok(release(findings, &task.approvals).into_iter().find(Finding::blocks))
        })
        .await
    }

    /// Closes this session's task without a pass, if it is open.
    pub(crate) async fn close_step(&self, closing: Closing) -> Result<()> {
        self.blocking(move |gate| {
            let before = gate.state()?;
            let open = before.need_task().ok().filter(|(_, task)| task.is_open());
            let snapshot = open.and_then(|(held, task)| gate.end_of(task, &held.card.terms()));
            let (stream, mut ledger) = (gate.stream(), gate.write(Channel::Flow)?);
            let mut session = ledger.own_session()?;
            if let Some(root) = session.open_task().map(|task| task.root.clone()) {
                let closed = Event::Cancelled { root, snapshot, closing: Some(closing) };
                ledger.record(&stream, &mut session, &closed)?;
            }
            ledger.commit()
        })
        .await
    }

    /// Leaves out of `work`, which was done in the tree at `root`, what only the tests wrote there.
    /// A lock file or a test's snapshot stays, as it would in a person's commit.
    pub(crate) async fn leave_out_test_outputs(
        &self,
        root: String,
        mut work: Work,
    ) -> Result<Work> {
        self.blocking(move |gate| {
            let writes = gate.read()?.test_writes(&root)?;
            let is_litter =
                |it: &mut Change| writes.is_output(it) && !outputs::belongs_in_commit(&it.path);
            work.left_out.extend(work.changes.extract_if(.., is_litter).map(|change| change.path));
            Ok(work)
        })
        .await
    }
}

/// Saves `changes` of `tree` in `folder`: as a diff to read, and each file as it now is.
pub(crate) fn save_aside(tree: &WorkTree, changes: &[Change], folder: PathBuf) -> Result<PathBuf> {
    // Only the content of entries is read, so the two snapshots need not exist.
    let files = tree.pair(Digest::of(&[]), Digest::of(&[]));
    let diff: String = changes
        .iter()
        .map(|it| Ok(FileDiff::read(it, &files)?.unified()))
        .collect::<Result<_>>()?;
    cflow_host::steps::make_private_folder(&folder)?;
    cflow_host::write_atomically(&folder.join("changes.diff"), diff.as_bytes())?;
    tree.save_files(changes, &folder.join("files")).map(|()| folder)
}
