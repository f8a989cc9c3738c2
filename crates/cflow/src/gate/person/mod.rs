//! What only a person does: look at a task, release its holds, move its base, close it, undo it.
//!
//! The library cannot see who calls it. A program that offers these must be sure that a person,
//! and not the agent, is answering, and names the [`Channel`] that it used.

mod approval;
mod detail;
mod prune;
mod settings;
mod undo;

use cflow_core::{Channel, Code, Digest, Error, Finding, Kind, Result, Timestamp};
use cflow_gate::card::{TaskStep, Terms};
use cflow_gate::proof::Outcome;
use cflow_gate::session::{
    Baseline, Closing, Conversation, Event, MAX_DISPATCHES, ProofSummary, Session, Task, TaskState,
    release,
};
use cflow_host::Location;
use schemars::JsonSchema;
use serde::Serialize;

pub use self::approval::Question;
pub(super) use self::detail::test_results;
pub use self::detail::{FileChange, TaskDetail, TestResults};
pub use self::prune::Pruned;
pub use self::settings::{SettingsFile, SettingsText};
pub use self::undo::{Undo, UndoPlan, UndoStep, Undone};
use super::Gate;
use super::inspection::{ChangedPath, Inspection, OwnChanges, Ruling};
use super::ledger::{Ledger, Stream, superseded};
use super::sessions::root_around;

/// Where a work tree stands.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Overview {
    /// The root of the work tree.
    pub root: String,
    /// Its latest task, if it has had one.
    pub task: Option<TaskOverview>,
    /// With no task open, the edits that an agent's turns have left unproved.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unproved: Vec<ChangedPath>,
}

/// Where a task stands.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TaskOverview {
    /// Its session.
    #[serde(rename = "sessionId")]
    pub session_id: String,
    /// `open`, `passed` or `cancelled`.
    pub state: &'static str,
    /// Its ruling in one word.
    pub standing: Standing,
    /// Why it is `cancelled`, if no person cancelled it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub closing: Option<Closing>,
    /// The card's goal.
    pub goal: String,
    /// The step of a flow that it is for. The tasks of earlier releases have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<TaskStep>,
    /// The card's kind.
    pub kind: Kind,
    /// The card's scope.
    pub scope: Vec<String>,
    /// The dispatches spent on its work.
    pub dispatch_count: u32,
    /// How many it may have.
    pub max_dispatch: u32,
    /// When it was last dispatched, in milliseconds since the Unix epoch. Only in a list of tasks.
    #[serde(rename = "dispatchedAt", skip_serializing_if = "Option::is_none")]
    pub dispatched_at: Option<Timestamp>,
    /// Why the agent gave up, if it did.
    pub gave_up: Option<String>,
    /// What differs from the baseline, while it is open.
    pub changes: Vec<ChangedPath>,
    /// What a PASS would now meet with, or the ruling that it passed by. Absent once cancelled.
    #[serde(flatten)]
    pub ruling: Option<Ruling>,
}

/// A task's ruling in one word, for a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Standing {
    /// Nothing is wrong so far, and the work has not been proved as it is now.
    Unproved,
    /// It passes.
    Pass,
    /// It needs a person.
    Hold,
    /// The check could not be made.
    Inconclusive,
    /// It is refused.
    Fail,
    /// It was closed without a pass.
    Cancelled,
}

impl Standing {
    fn of(ruling: Option<&Ruling>) -> Self {
        let Some(ruling) = ruling else { return Self::Cancelled };
        let only_lacks_proof = |finding: &Finding| {
            let codes = [Code::NoEvidence, Code::StaleEvidence, Code::BypassRequested];
            !finding.blocks() || codes.contains(&finding.code)
        };
        match ruling.outcome {
            Outcome::Pass => Self::Pass,
            Outcome::Hold => Self::Hold,
            Outcome::Inconclusive => Self::Inconclusive,
            Outcome::Fail if ruling.findings.iter().all(only_lacks_proof) => Self::Unproved,
            Outcome::Fail => Self::Fail,
        }
    }
}

/// A task, with the session that it belongs to.
pub(crate) struct FoundTask {
    pub(super) stream: Stream,
    pub(super) session: Session,
    pub(crate) task: Task,
    pub(crate) terms: Terms,
}

impl FoundTask {
    /// The work tree as it was when the task passed or was cancelled, if that is known.
    fn last_snapshot(&self) -> Option<Digest> {
        match self.task.state {
            TaskState::Open => None,
            TaskState::Passed => self.session.evidence.as_ref().map(|passed| passed.snapshot),
            TaskState::Cancelled => self.task.cancelled_at,
        }
    }

    /// The ruling of its last proof, for a task that has passed.
    pub(super) fn passed_ruling(&self) -> Option<Ruling> {
        let ProofSummary { judgement, runs, .. } = self.session.evidence.as_ref()?;
        let mut findings = release(judgement.findings.clone(), &self.task.approvals);
        findings.extend(self.task.widening_note());
        Some(Ruling::new(findings, judgement, runs))
    }

    /// The task that the session of `stream` has in the tree at `root`.
    pub(super) fn read(ledger: &mut Ledger, stream: Stream, root: &str) -> Result<Option<Self>> {
        let session = ledger.session(&stream, root)?;
        let Some((held, task)) = session.card.as_ref().zip(session.task()) else { return Ok(None) };
        Ok(Some(Self { terms: held.card.terms(), task: task.clone(), stream, session }))
    }
}

impl Gate {
    /// Where the work tree and its latest task stand. It runs no test.
    pub async fn overview(&self) -> Result<Overview> {
        self.blocking(|gate| {
            let here = gate.locate(None)?;
            let found = gate.find_task(&here)?;
            let root = found.as_ref().map_or(here.root, |found| found.task.root.clone());
            let mut unproved = Vec::new();
            if found.as_ref().is_none_or(|found| !found.task.is_open())
                && gate.read()?.left_unproved(&root)?.is_some()
            {
                (_, unproved) = gate.baseline_and_leftovers(&gate.tree(&root)?, &root)?;
            }
            let task = found.map(|found| gate.describe(&found)).transpose()?;
            Ok(Overview { root, task, unproved: ChangedPath::all(&unproved) })
        })
        .await
    }

    /// Closes the open task without a pass, or gives up on what turns have left unproved. The edits
    /// stay, and a task's can still be undone.
    pub async fn cancel(&self, channel: Channel) -> Result<()> {
        self.blocking(move |gate| {
            let here = gate.locate(None)?;
            let Some(found) = gate.find_task(&here)?.filter(|found| found.task.is_open()) else {
                return gate.cancel_leftovers(&here, channel);
            };
            let FoundTask { task, terms, .. } = &found;
            let snapshot = gate.end_of(task, terms);
            let cancelled = Event::Cancelled { root: task.root.clone(), snapshot, closing: None };
            gate.decide(&found, channel, &cancelled)?;
            let Some(snapshot) = snapshot else { return Ok(()) };
            gate.settle(&task.root, Baseline { snapshot, ..task.baseline.clone() }, &[])
        })
        .await
    }

    /// The work tree as `task` leaves it, by which an undo tells later work from the task's. A tree
    /// that cannot be read must not keep its task open.
    pub(super) fn end_of(&self, task: &Task, terms: &Terms) -> Option<Digest> {
        let tree = self.tree(&task.root).ok()?;
        Some(Inspection::of_task(self, &tree, task, terms).ok()?.snapshot)
    }

    fn cancel_leftovers(&self, here: &Location, channel: Channel) -> Result<()> {
        if self.read()?.left_unproved(&here.root)?.is_none() {
            return Err(no_task(here));
        }
        need_person(channel)?;
        let (now, _) = self.tree(&here.root)?.take_baseline(&[])?;
        Self { caller: channel, ..self.clone() }.settle(&here.root, now, &[])
    }

    /// Moves the open task's baseline over what a pull or a branch switch brought. The task's own
    /// changes stay changes. Returns the paths that now belong to the baseline.
    pub async fn rebase(&self, channel: Channel) -> Result<Vec<String>> {
        self.blocking(move |gate| {
            let found = gate.need_open_task()?;
            let tree = gate.tree(&found.task.root)?;
            let _lock = gate.lock(&tree)?;
            let inspection = Inspection::of_task(gate, &tree, &found.task, &found.terms)?;
            let OwnChanges { changes: own, moved, .. } = inspection.own_changes();
            if moved.is_none() && inspection.pull_note().is_none() {
                let next = "To accept one path outside the scope, use `cflow-cli approve`.";
                return Err(Error::new(
                    Code::NothingToDo,
                    "HEAD",
                    "No pull or branch switch has moved the base.",
                    next,
                ));
            }
            let arrivals = tree.arrivals(&inspection.movement, inspection.scan.snapshot)?;
            let moved = arrivals.iter().map(|(path, _)| path.to_string()).collect();
            let edits: Vec<_> =
                own.into_iter().map(|change| (change.path, change.old)).chain(arrivals).collect();
            // The new base brings its own ignore rules, which must not hide what the task changed.
            let (mut baseline, _) = tree
                .take_baseline(&edits.iter().map(|(path, _)| path.clone()).collect::<Vec<_>>())?;
            baseline.snapshot = tree.edit(baseline.snapshot, edits)?;
            gate.decide(
                &found,
                channel,
                &Event::Rebased { root: found.task.root.clone(), baseline },
            )?;
            Ok(moved)
        })
        .await
    }

    /// The task of this handle's session, or else the one dispatched last in the tree of `here`.
    pub(crate) fn find_task(&self, here: &Location) -> Result<Option<FoundTask>> {
        let mut ledger = self.read()?;
        if self.session.is_some() {
            let conversation = ledger.conversation(&self.stream())?;
            let Some(root) = self.root_for_person(&conversation, here) else { return Ok(None) };
            return FoundTask::read(&mut ledger, self.stream(), root);
        }
        // Without git, a task's tree may start in any folder above this one.
        for root in std::path::Path::new(&here.root).ancestors().filter_map(|it| it.to_str()) {
            if let Some(stream) = ledger.last_dispatcher(root)? {
                return FoundTask::read(&mut ledger, stream, root);
            } else if here.is_repository() {
                break;
            }
        }
        Ok(None)
    }

    /// The tree that a person means by naming a session: the one that they are in, if the session
    /// has worked there. A handle on one folder, as the workbench has, never reaches past it by that.
    fn root_for_person<'a>(
        &self,
        conversation: &'a Conversation,
        here: &Location,
    ) -> Option<&'a str> {
        root_around(conversation, here)
            .or_else(|| self.roots_in_reach(conversation).first().copied())
            .or_else(|| conversation.roots().next().filter(|_| self.folder.is_none()))
    }

    fn need_open_task(&self) -> Result<FoundTask> {
        let here = self.locate(None)?;
        self.find_task(&here)?.filter(|found| found.task.is_open()).ok_or_else(|| no_task(&here))
    }

    fn describe(&self, found: &FoundTask) -> Result<TaskOverview> {
        let FoundTask { stream, session, task, terms } = found;
        let (state, changes, ruling) = match task.state {
            TaskState::Open => {
                let tree = self.tree(&task.root)?;
                let inspection = Inspection::of_task(self, &tree, task, terms)?;
                let mut ruling = inspection.ruling(session)?;
                ruling.findings.extend(session.bypass_request());
                ("open", ChangedPath::all(&inspection.changes), Some(ruling))
            }
            TaskState::Passed => ("passed", Vec::new(), found.passed_ruling()),
            TaskState::Cancelled => ("cancelled", Vec::new(), None),
        };
        let card = &session.need_card()?.card;
        Ok(TaskOverview {
            session_id: stream.label.clone(),
            state,
            standing: Standing::of(ruling.as_ref()),
            closing: task.closing(),
            goal: card.draft.goal.clone(),
            step: card.env.step.clone(),
            kind: terms.kind,
            scope: terms.scope.clone(),
            dispatch_count: task.spent(),
            max_dispatch: MAX_DISPATCHES,
            dispatched_at: None,
            gave_up: session.gave_up.clone(),
            changes,
            ruling,
        })
    }

    /// Records a person's decision, unless the task has moved on since it was found.
    fn decide(&self, found: &FoundTask, channel: Channel, event: &Event) -> Result<()> {
        need_person(channel)?;
        let mut ledger = self.write(channel)?;
        let mut session = ledger.session(&found.stream, &found.task.root)?;
        let is_same = |task: &Task| {
            task.is_open() && (task.id, &task.baseline) == (found.task.id, &found.task.baseline)
        };
        if !session.task().is_some_and(is_same) {
            return Err(superseded());
        }
        ledger.record(&found.stream, &mut session, event)?;
        ledger.commit()
    }
}

pub(super) fn need_person(channel: Channel) -> Result<()> {
    if channel.is_person() {
        return Ok(());
    }
    Err(Error::new(Code::NeedsTerminal, "channel", "Only a person decides this.", "Ask the user."))
}

fn no_task(here: &Location) -> Error {
    let next = "Run it in the project's folder, or name the session with `--session`. For edits \
                of your own, use `cflow-cli check` and `git restore`.";
    Error::new(Code::NoTask, &here.root, "No task is open in this work tree.", next)
}
