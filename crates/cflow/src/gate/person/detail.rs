//! Why the gate ruled as it did: a task's diff against its scope, and each test across the runs.

use std::collections::{BTreeMap, BTreeSet};

use cflow_core::{Digest, Result};
use cflow_gate::proof::Stage;
use cflow_gate::report::Status;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Closing, FoundTask, TaskOverview, no_task};
use crate::Gate;
use crate::gate::diff::FileDiff;
use crate::gate::inspection::Inspection;
use crate::gate::proving::Proved;

const USUAL_TASKS: usize = 20;
pub(super) const MAX_FILES: usize = 500;
const RECORDS_SEARCHED: u32 = 50;
const MAX_TESTS: usize = 1000;

/// A task, with all that its ruling rests on.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TaskDetail {
    /// Where it stands.
    pub task: TaskOverview,
    /// Its first 500 changes: as they are now if it is open, and as they were at its end if not.
    /// If its step did not pass, they are as its latest proof saw them.
    pub files: Vec<FileChange>,
    /// Up to 1000 tests of its latest proof, those that did not pass everywhere first.
    pub tests: Vec<TestResults>,
}

/// One changed path.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FileChange {
    /// From the root of the work tree.
    pub path: String,
    /// What happened to it.
    pub change: &'static str,
    /// Whether the scope allows it.
    pub in_scope: bool,
    /// As a unified diff.
    pub diff: String,
}

/// One test, across the runs of a proof.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TestResults {
    /// The test.
    pub id: String,
    /// By stage: `passed`, `failed`, `skipped`, `unloadable`, `unfinished` or `unexpected-pass`.
    pub results: BTreeMap<String, String>,
}

/// What the record keeps of a task's latest proof.
struct LastProof {
    /// The work tree that was tested.
    snapshot: Option<Digest>,
    tests: Vec<TestResults>,
}

pub(in crate::gate) fn test_results(proved: &Proved) -> Vec<TestResults> {
    let mut tests = BTreeMap::<_, Vec<(&Stage, Status)>>::new();
    let stages: BTreeSet<_> =
        proved.evidence.runs.iter().map(|(request, _)| &request.stage).collect();
    for stage in stages {
        for (id, status) in proved.evidence.first_of(*stage).iter().flat_map(|it| it.report().all())
        {
            tests.entry(id).or_default().push((stage, status));
        }
    }
    let mut tests = Vec::from_iter(tests);
    tests.sort_by_key(|(_, results)| results.iter().all(|(_, status)| *status == Status::Passed));
    let name = |(stage, status): &(&Stage, Status)| {
        (stage.to_string(), json!(status).as_str().unwrap_or_default().to_owned())
    };
    tests
        .iter()
        .take(MAX_TESTS)
        .map(|(id, results)| TestResults {
            id: id.to_string(),
            results: results.iter().map(name).collect(),
        })
        .collect()
}

impl Gate {
    /// The latest twenty tasks of the work tree, the newest first. It runs no test.
    pub async fn tasks(&self) -> Result<Vec<TaskOverview>> {
        self.latest_tasks(USUAL_TASKS).await
    }

    /// The latest `limit` tasks of the work tree, the newest first. It runs no test.
    pub async fn latest_tasks(&self, limit: usize) -> Result<Vec<TaskOverview>> {
        self.blocking(move |gate| {
            let here = gate.locate(None)?;
            let mut sessions = Vec::from_iter(gate.read()?.dispatchers(&here.root)?);
            sessions.sort_by_key(|(_, at)| std::cmp::Reverse(*at));
            let mut tasks = Vec::new();
            for (stream, at) in sessions {
                if tasks.len() == limit {
                    break;
                }
                let Ok(session) = stream.label.parse() else { continue };
                let found = gate.session(session).find_task(&here)?;
                if let Some(found) = found.filter(|found| found.task.root == here.root) {
                    tasks.push(TaskOverview { dispatched_at: Some(at), ..gate.describe(&found)? });
                }
            }
            Ok(tasks)
        })
        .await
    }

    /// The task of this handle's session, or the latest, with its diff and its tests. It runs none.
    pub async fn detail(&self) -> Result<TaskDetail> {
        self.blocking(|gate| {
            let here = gate.locate(None)?;
            let found = gate.find_task(&here)?.ok_or_else(|| no_task(&here))?;
            let tree = gate.tree(&found.task.root)?;
            let proof = gate.last_proof(&found)?;
            let baseline = match &found.session.evidence {
                Some(proved) => proved.baseline,
                None => found.task.baseline.snapshot,
            };
            let proved = proof.as_ref().and_then(|proof| proof.snapshot);
            let last = match found.task.closing() {
                // A flow undoes the edits of such a step before it closes the task.
                Some(Closing::StepFailed | Closing::StepStopped) => {
                    proved.or(found.last_snapshot())
                }
                _ => found.last_snapshot().or(proved),
            };
            let sides = match last {
                _ if found.task.is_open() => {
                    let now = Inspection::of_task(gate, &tree, &found.task, &found.terms)?;
                    Some((now.frame.baseline, now.snapshot))
                }
                Some(last) if tree.keeps(baseline)? && tree.keeps(last)? => Some((baseline, last)),
                _ => None,
            };
            let (mut files, scope) = (Vec::new(), found.terms.scope()?);
            if let Some((baseline, snapshot)) = sides {
                let changes = tree.diff(baseline, snapshot)?;
                for change in changes.iter().take(MAX_FILES) {
                    let diff = FileDiff::read(change, &tree.pair(baseline, snapshot))?.unified();
                    let in_scope = scope.allows(&change.path, &changes);
                    files.push(FileChange {
                        path: change.path.to_string(),
                        change: change.verb(),
                        in_scope,
                        diff,
                    });
                }
            }
            // Closing a task drops its evidence. Its tests still hold for the files that they saw.
            let is_current = |proof: &LastProof| {
                found.session.evidence.is_some()
                    || (!found.task.is_open() && proof.snapshot == last)
            };
            let tests = proof.filter(is_current).map(|proof| proof.tests).unwrap_or_default();
            Ok(TaskDetail { task: gate.describe(&found)?, files, tests })
        })
        .await
    }

    fn last_proof(&self, found: &FoundTask) -> Result<Option<LastProof>> {
        let mut ledger = self.read()?;
        // The session may have worked in other trees since. Store format 1 named no tree.
        let is_here = |root: Option<&str>| root.is_none_or(|root| root == found.task.root);
        let openings = ledger.newest(&found.stream, "dispatch_baseline", RECORDS_SEARCHED)?;
        let opening = openings.iter().find(|it| is_here(it.fields["task"]["root"].as_str()));
        let opened = opening.map_or(0, |it| it.seq);
        let mut proofs = ledger.newest(&found.stream, "falsify", RECORDS_SEARCHED)?;
        proofs.retain(|it| it.trusted && it.seq > opened && is_here(it.fields["root"].as_str()));
        let Some(proof) = proofs.first() else { return Ok(None) };
        let tests: Option<Vec<TestResults>> = ledger.payload(proof)?;
        let snapshot = serde_json::from_value(proof.fields["evidence"]["snapshot"].clone()).ok();
        Ok(Some(LastProof { snapshot, tests: tests.unwrap_or_default() }))
    }
}
