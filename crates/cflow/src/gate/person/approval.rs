//! Putting a hold to a person, and binding their yes to what they saw.

use cflow_core::{Channel, Code, Digest, Error, Finding, Result};
use cflow_gate::change::{Age, Change, Files};
use cflow_gate::session::{Event, Session, release};
use cflow_host::WorkTree;
use schemars::JsonSchema;
use serde::Serialize;

use super::need_person;
use crate::Gate;
use crate::gate::check::CheckMemo;
use crate::gate::diff::FileDiff;
use crate::gate::inspection::Inspection;
use crate::gate::ledger::{Stream, superseded};
use crate::gate::records::{BypassRequested, CheckApproved, CheckRuled};

/// What a person is asked to release. Show them all of it before calling [`Gate::approve`].
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Question {
    /// The task's goal; empty for a `check`.
    pub goal: String,
    /// The findings. Remove any that the person does not release.
    pub findings: Vec<Finding>,
    /// The changes that the findings are about, as a unified diff.
    pub diff: String,
    #[serde(skip)]
    asker: Asker,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Asker {
    Session { stream: Stream, root: String },
    Check { root: String },
}

impl Question {
    /// The same for two questions exactly when they ask the same.
    pub fn id(&self) -> Digest {
        Digest::of_json(&(&self.findings, &self.diff))
    }

    fn new(
        goal: String,
        findings: Vec<Finding>,
        asker: Asker,
        changes: &[Change],
        files: &dyn Files,
    ) -> Result<Option<Self>> {
        let findings: Vec<_> = findings.into_iter().filter(|it| it.approval.is_some()).collect();
        let is_about_path = |it: &Finding| {
            matches!(it.code, Code::OutOfScope | Code::LinkLeavesTree | Code::SensitivePath)
        };
        let shows = |change: &&Change| {
            findings.iter().any(|it| !is_about_path(it) || it.subject == change.path.to_string())
        };
        let diffs =
            changes.iter().filter(shows).map(|change| Ok(FileDiff::read(change, files)?.unified()));
        let diff = diffs.collect::<Result<_>>()?;
        Ok((!findings.is_empty()).then_some(Self { goal, findings, diff, asker }))
    }
}

impl Gate {
    /// What there is for a person to release: in the task, or else in the latest `check`.
    pub async fn question(&self) -> Result<Option<Question>> {
        self.blocking(Self::ask).await
    }

    /// Releases the findings of `question`. It is refused if any of them is no longer as it was
    /// shown, and each release is void again once what it is about changes.
    pub async fn approve(&self, question: Question, channel: Channel) -> Result<()> {
        self.blocking(move |gate| {
            need_person(channel)?;
            let Question { findings, asker, .. } = question;
            let now = gate
                .ask()?
                .filter(|now| now.asker == asker)
                .map(|now| now.findings)
                .unwrap_or_default();
            if findings.is_empty() {
                return Err(Error::new(
                    Code::NothingToDo,
                    "approval",
                    "No finding was chosen.",
                    "Choose at least one.",
                ));
            } else if !findings
                .iter()
                .all(|shown| now.iter().any(|it| it.approval == shown.approval))
            {
                return Err(superseded());
            }
            let mut ledger = gate.write(channel)?;
            match asker {
                Asker::Check { root } => {
                    ledger.add(&Stream::of_tree(&root), &CheckApproved { findings })?;
                }
                Asker::Session { stream, root } => {
                    let mut session = ledger.session(&stream, &root)?;
                    let is_shown = |request: Finding| {
                        findings.iter().any(|it| it.approval == request.approval)
                    };
                    if let Some(bypass) = session
                        .bypass
                        .clone()
                        .filter(|_| session.bypass_request().is_some_and(is_shown))
                    {
                        ledger.record(
                            &stream,
                            &mut session,
                            &Event::BypassOn { reason: bypass.reason },
                        )?;
                    }
                    // The same change may come to a `check`, or to another task.
                    let for_tree = CheckApproved { findings: findings.clone() };
                    ledger.add(&Stream::of_tree(&root).by(&stream), &for_tree)?;
                    ledger.record(&stream, &mut session, &Event::Approved { root, findings })?;
                }
            }
            ledger.commit()
        })
        .await
    }

    fn ask(&self) -> Result<Option<Question>> {
        // A named session is found without a folder, wherever its server was started.
        let here = match self.locate(None) {
            Err(_) if self.session.is_some() => Default::default(),
            here => here?,
        };
        if let Some(found) = self.find_task(&here)?.filter(|found| found.task.is_open()) {
            let tree = self.tree(&found.task.root)?;
            let inspection = Inspection::of_task(self, &tree, &found.task, &found.terms)?;
            let mut findings = inspection.ruling(&found.session)?.findings;
            findings.extend(found.session.bypass_request());
            let goal = found.session.need_card()?.card.draft.goal.clone();
            let asker = Asker::Session { stream: found.stream, root: found.task.root };
            if let Some(question) =
                Question::new(goal, findings, asker, &inspection.changes, &inspection.files())?
            {
                return Ok(Some(question));
            }
        }
        if self.session.is_some() {
            return Ok(ask_for_bypass(self.stream(), self.state()?));
        }
        let requester = self.read()?.last::<BypassRequested>(&Stream::of_tree(&here.root))?;
        if let Some(stream) = requester.map(|found| found.record.session) {
            let session = self.read()?.session(&stream, &here.root)?;
            if let Some(question) = ask_for_bypass(stream, session) {
                return Ok(Some(question));
            }
        }
        self.ask_for_check(here.root)
    }

    fn ask_for_check(&self, root: String) -> Result<Option<Question>> {
        let (stream, tree) = (Stream::of_tree(&root), self.tree(&root)?);
        let mut ledger = self.read()?;
        let memo = ledger.last_payload::<CheckRuled, CheckMemo>(&stream)?;
        let Some(memo) = memo else { return Ok(None) };
        if !tree.keeps(memo.baseline)? || !tree.keeps(memo.snapshot)? {
            return Ok(None);
        }
        let findings = release(memo.releasable, &ledger.approvals(&stream)?);
        drop(ledger);
        let changes = tree.diff(memo.baseline, memo.snapshot)?;
        // A yes to a change that was taken back would let it pass when it is made again.
        if findings.iter().all(|it| it.approval.is_none()) || are_taken_back(&tree, &changes)? {
            return Ok(None);
        }
        Question::new(
            String::new(),
            findings,
            Asker::Check { root },
            &changes,
            &tree.pair(memo.baseline, memo.snapshot),
        )
    }
}

/// Whether there are `changes`, and each of their paths is as it was before them.
fn are_taken_back(tree: &WorkTree, changes: &[Change]) -> Result<bool> {
    let paths = Vec::from_iter(changes.iter().map(|change| change.path.clone()));
    let (now, _) = tree.take_baseline(&paths)?;
    let files = tree.pair(now.snapshot, now.snapshot);
    for change in changes {
        if files.entry(Age::New, &change.path)? != change.old {
            return Ok(false);
        }
    }
    Ok(!changes.is_empty())
}

/// A bypass may be asked for before there is a task.
fn ask_for_bypass(stream: Stream, session: Session) -> Option<Question> {
    let request = session.bypass_request()?;
    Some(Question {
        goal: session.card?.card.draft.goal,
        findings: vec![request],
        diff: String::new(),
        asker: Asker::Session { stream, root: session.root },
    })
}
