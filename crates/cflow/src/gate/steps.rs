//! What the gated steps of flows ask of the gate, beyond its tools.

use std::path::PathBuf;

use cflow_core::{Channel, Code, Digest, Error, Finding, Result};
use cflow_gate::change::Change;
use cflow_gate::contract::{Role, contract};
use cflow_gate::outputs;
use cflow_gate::proof::Stage;
use cflow_gate::session::{Event, TaskState, release};
use cflow_gate::staged::{self, Staged};
use cflow_host::steps::Work;
use cflow_host::{LeftOut, WorkTree};

use super::diff::FileDiff;
use super::inspection::Inspection;
use super::proving::Claim;
use super::test_writes::TestWrites;
use super::tools::Start;
use super::{Draft, Gate, Ruling};

/// A proved change, as a reviewer is to see it.
pub(crate) struct Proved {
    pub(crate) ruling: Ruling,
    pub(crate) snapshot: Digest,
    pub(crate) changes: Vec<Change>,
    pub(crate) diff: String,
}

impl Gate {
    /// A handle whose calls are recorded as a flow's, and whose cards count as a person's word.
    pub(crate) fn for_flow(&self) -> Self {
        Self { caller: Channel::Flow, ..self.clone() }
    }

    /// Whether this session's task is open, passed or cancelled, if it has one.
    pub(crate) async fn task_state(&self) -> Result<Option<TaskState>> {
        self.blocking(|gate| Ok(gate.state()?.task().map(|task| task.state))).await
    }

    /// Opens a task on `card` unless this session has one open, and returns the agent's contract.
    pub(crate) async fn open_step(&self, card: Draft) -> Result<String> {
        if self.task_state().await? == Some(TaskState::Open) {
            return Ok(contract(&card, Role::Executor, None));
        }
        // The task would take those changes over, and undo them with its own if it failed.
        let anyone = Self { session: None, ..self.clone() };
        if let Some(other) =
            anyone.overview().await?.task.filter(|it| it.state == "open" && !it.changes.is_empty())
        {
            let message = "That task is open, and has unproved changes in the work tree.";
            let next =
                "Finish it or close it with `cflow-cli cancel`, or give the step `isolate: true`.";
            return Err(Error::new(Code::TreeBusy, other.session_id, message, next));
        }
        let request = card.quote.clone();
        Ok(self.call(Start::new(card, request)).await?.prompt)
    }

    /// Runs the proof of this session's task, and gives no verdict. The tests must also pass
    /// without the files `left_out`.
    pub(crate) async fn prove_step(&self, left_out: Vec<LeftOut>) -> Result<Proved> {
        self.blocking(|gate| {
            let session = gate.state()?;
            let (_, ruling) = gate.prove_task(&session, false, left_out)?;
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

    /// What has broken, if the tree has changed since this session's task passed in it.
    pub(crate) async fn recheck_step(&self) -> Result<Option<Finding>> {
        self.blocking(|gate| {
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
            let claim = Claim { kind: Some(held.card.terms().kind), ..Claim::default() };
            let proved = gate.prove(&task.root, &mut inspection, &claim, &lock)?;
            let mut ledger = gate.write(Channel::Flow)?;
            proved.save(&mut ledger, &inspection, &gate.stream())?;
            ledger.commit()?;
            let verify = proved.shown.get(&Stage::Verify);
            let broken = verify.and_then(|it| passed.judgement.broken_in(it, &inspection.policy));
            Ok(broken.or_else(|| passed.judgement.unproved_in(&proved.judgement)))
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
    pub(crate) async fn close_step(&self) -> Result<()> {
        self.blocking(|gate| {
            let (stream, mut ledger) = (gate.stream(), gate.write(Channel::Flow)?);
            let mut session = ledger.own_session()?;
            if let Some(root) = session.open_task().map(|task| task.root.clone()) {
                ledger.record(&stream, &mut session, &Event::Cancelled { root, snapshot: None })?;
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
            let writes = TestWrites::read(&mut gate.read()?, &root)?;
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
