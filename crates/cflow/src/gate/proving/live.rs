//! The verify run, which is made in the live tree and may write to it.

use cflow_core::{Code, Digest, Finding, RepoPath, Result};
use cflow_gate::change::{self, Age, Change, Files};
use cflow_gate::proof::{Observation, Request, Stage};
use cflow_gate::split::is_source;
use cflow_host::Stamp;

use super::Prover;
use crate::gate::inspection::Inspection;

impl Prover<'_, '_> {
    /// Makes the verify run. Evidence must name the tree that was tested, so if the tree changes
    /// meanwhile, by a formatter or a lock file's update, the run is made once more.
    pub(super) fn verify_until_settled(&mut self) -> Result<Result<Observation, Finding>> {
        let mut attempts = 0;
        loop {
            let (seen, tested) = self.run_live_on(&Request::whole(Stage::Verify))?;
            self.proved.shown.insert(Stage::Verify, seen.clone());
            self.verify = Some(seen.clone());
            attempts += 1;
            if tested == self.inspection.snapshot {
                return Ok(Ok(seen));
            } else if attempts == 2 {
                return unsettled(self.inspection, tested).map(Err);
            }
        }
    }

    pub(super) fn run_live(&mut self, request: &Request) -> Result<Observation> {
        Ok(self.run_live_on(request)?.0)
    }

    /// Returns what the run showed, and the snapshot that it began on.
    fn run_live_on(&mut self, request: &Request) -> Result<(Observation, Digest)> {
        if let Some(seen) = self.recall(request, None)? {
            return Ok((seen, self.inspection.snapshot));
        }
        let tree = self.inspection.tree;
        tree.outdate_builds(&self.inspection.changes);
        let suspects = self.inspection.changes.iter().filter(|change| self.may_be_leftover(change));
        let suspects: Vec<_> =
            suspects.map(|change| (change.path.clone(), tree.stamp(&change.path))).collect();
        let runs = self.run_anew(request, None)?;
        self.verify.get_or_insert_with(|| Observation::new(runs.clone()));

        let after = tree.scan(&self.inspection.frame.cover)?;
        let written = self.written_by_run(after.snapshot, &suspects)?;
        let Inspection { artifacts, snapshot, frame, .. } = &mut *self.inspection;
        let (baseline, now) =
            (tree.pair(frame.baseline, frame.baseline), tree.pair(after.snapshot, after.snapshot));
        let mut not_changes = Vec::new();
        for path in written {
            let entry = now.entry(Age::New, &path)?;
            not_changes.push((path.clone(), baseline.entry(Age::Old, &path)?));
            self.proved.memory.artifacts_changed |= artifacts.get(&path) != entry.as_ref();
            artifacts.extend(entry.map(|entry| (path, entry)));
        }
        artifacts.retain(|path, _| tree.stamp(path).is_some());
        let tested = tree.edit(*snapshot, not_changes)?;
        self.inspection.scan = after;
        self.inspection.measure()?;
        let is_steady = tested == self.inspection.snapshot;
        Ok((
            if is_steady { self.remember(request, None, runs) } else { Observation::new(runs) },
            tested,
        ))
    }

    /// Whether a changed file could be what an earlier run of the tests, the agent's own, left.
    fn may_be_leftover(&self, change: &Change) -> bool {
        let is_in_scope =
            self.claim.scope.as_ref().is_some_and(|scope| scope.contains(&change.path));
        change::is_log(&change.path)
            || self.inspection.artifacts.contains_key(&change.path)
            || (change.old.is_none() && !is_in_scope && change::is_named_like_output(&change.path))
    }

    /// The files that the run just made wrote, and that are nobody's work.
    fn written_by_run(
        &mut self,
        after: Digest,
        suspects: &[(RepoPath, Option<Stamp>)],
    ) -> Result<Vec<RepoPath>> {
        let Inspection { tree, scan, artifacts, snapshot, .. } = &*self.inspection;
        let rewritten = suspects
            .iter()
            .filter(|(path, stamp)| tree.stamp(path).is_some_and(|now| Some(now) != *stamp));
        let mut written: Vec<_> = rewritten.map(|(path, _)| path.clone()).collect();
        let mut new_source = Vec::new();
        for Change { path, old, new } in tree.diff(scan.snapshot, after)? {
            let is_new = old.is_none() && !self.inspection.files().has(Age::Old, &path)?;
            if new.is_none() {
                continue;
            } else if artifacts.contains_key(&path)
                || change::is_log(&path)
                || (is_new && !is_source(&path))
            {
                written.push(path);
            } else if is_new {
                new_source.push(path);
            }
        }
        // The agent may have gone on working meanwhile. Source is the run's only if a run in the
        // scratch tree writes it too.
        if !new_source.is_empty() {
            self.run_anew(&Request::whole(Stage::Sanity), Some(*snapshot))?;
            written.extend(
                new_source
                    .into_iter()
                    .filter(|path| self.scratch.as_ref().is_some_and(|it| it.has(path))),
            );
        }
        Ok(written)
    }
}

/// The finding that the tree is no longer the snapshot `tested`.
pub(super) fn unsettled(inspection: &Inspection, tested: Digest) -> Result<Finding> {
    let changed = inspection.tree.diff(tested, inspection.snapshot)?.into_iter().next();
    Ok(Finding::new(
        Code::TreeUnsettled,
        changed.map(|change| change.path).unwrap_or_default(),
        "It keeps changing while the tests run, so no result can be tied to one tree.",
        "Edit nothing during the proof. If the tests write this file, have git ignore it.",
    ))
}
