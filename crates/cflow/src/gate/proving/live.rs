//! The verify run, which is made in the live tree. The tests may write there, and so may anyone
//! else meanwhile; a run in the scratch tree tells the two apart.

use std::collections::BTreeSet;

use cflow_core::{Code, Digest, Finding, RepoPath, Result};
use cflow_gate::change::{self, Age, Change, Files};
use cflow_gate::outputs;
use cflow_gate::proof::{Observation, Request, Stage};

use super::Prover;
use crate::gate::inspection::Inspection;

/// What a run in the live tree showed.
pub(super) struct LiveRun {
    pub(super) seen: Observation,
    /// A file that changed under the run, so that `seen` is not about the tree as it is.
    pub(super) disturbed_by: Option<RepoPath>,
}

/// The files that were written during a run, by what they could be.
#[derive(Default)]
struct Written {
    /// New files, logs and leftovers. Those that the tests wrote are no changes.
    possible_outputs: BTreeSet<RepoPath>,
    /// Files that hold what they held before, as after `git stash` and `git stash pop`.
    put_back: BTreeSet<RepoPath>,
}

impl Prover<'_, '_> {
    /// Makes the verify run. Evidence must name the tree that was tested, so if the tree changes
    /// meanwhile, by a formatter or a lock file's update, the run is made once more.
    pub(super) fn verify_until_settled(&mut self) -> Result<LiveRun> {
        let request = Request::whole(Stage::Verify);
        let mut run = self.run_live(&request)?;
        if run.disturbed_by.is_some() {
            run = self.run_live(&request)?;
        }
        self.proved.shown.insert(Stage::Verify, run.seen.clone());
        self.verify = Some(run.seen.clone());
        Ok(run)
    }

    pub(super) fn run_live(&mut self, request: &Request) -> Result<LiveRun> {
        if let Some(seen) = self.recall(request, None)? {
            return Ok(LiveRun { seen, disturbed_by: None });
        }
        let Inspection { tree, scan, snapshot, changes, .. } = &*self.inspection;
        let (tree, before, began_on) = (*tree, scan.snapshot, *snapshot);
        let leftovers = changes.iter().filter(|change| self.may_be_leftover(change));
        let leftovers = leftovers.map(|change| change.path.clone()).collect();
        tree.outdate_builds(changes);
        let stamps = tree.stamps(before)?;
        let runs = self.run_anew(request, None)?;
        let seen = Observation::new(runs.clone());
        self.verify.get_or_insert_with(|| seen.clone());

        let after = tree.scan(&self.inspection.frame.cover)?;
        let mut written =
            self.sort_written(tree.written_since(stamps), before, after.snapshot, &leftovers)?;
        let outputs = self.written_by_tests(&mut written, request, &seen, began_on)?;
        self.inspection.scan = after;
        let tested = self.leave_out_outputs(outputs, began_on)?;

        let changed = tree.diff(tested, self.inspection.snapshot)?.into_iter().next();
        let disturbed_by = changed.map(|change| change.path).or(written.put_back.pop_first());
        if disturbed_by.is_none() {
            self.remember(request, None, runs);
        }
        Ok(LiveRun { seen, disturbed_by })
    }

    /// Whether a changed file could be what an earlier run of the tests, the agent's own, left.
    fn may_be_leftover(&self, change: &Change) -> bool {
        let is_in_scope =
            self.claim.scope.as_ref().is_some_and(|scope| scope.contains(&change.path));
        change.old.is_none() && !is_in_scope && change::is_named_like_output(&change.path)
    }

    /// Sorts the files that are new in the snapshot `after`, and those of `before` that were
    /// `written` to. What is left over is a change, whoever made it.
    fn sort_written(
        &self,
        mut written: BTreeSet<RepoPath>,
        before: Digest,
        after: Digest,
        leftovers: &BTreeSet<RepoPath>,
    ) -> Result<Written> {
        let Inspection { tree, test_writes, .. } = &*self.inspection;
        let may_be_output = |path: &RepoPath| {
            test_writes.outputs.contains_key(path)
                || leftovers.contains(path)
                || change::is_log(path)
        };
        let mut sorted = Written::default();
        for Change { path, old, new } in tree.diff(before, after)? {
            written.remove(&path);
            let is_new = old.is_none() && !self.inspection.files().has(Age::Old, &path)?;
            if new.is_some() && (is_new || may_be_output(&path)) {
                sorted.possible_outputs.insert(path);
            }
        }
        for path in written {
            if may_be_output(&path) {
                sorted.possible_outputs.insert(path);
            } else if !test_writes.rewritten.contains(&path) {
                sorted.put_back.insert(path);
            }
        }
        Ok(sorted)
    }

    /// The outputs of the tests among `written`. It also takes from `written.put_back` the files
    /// that cannot have misled the run, which began on the snapshot `began_on` and showed `seen`.
    fn written_by_tests(
        &mut self,
        written: &mut Written,
        request: &Request,
        seen: &Observation,
        began_on: Digest,
    ) -> Result<BTreeSet<RepoPath>> {
        let is_known = |path: &RepoPath| {
            self.inspection.test_writes.outputs.contains_key(path)
                || (change::is_named_like_output(path)
                    && self.readings.iter().any(|it| it.writes(path)))
        };
        let mut known = BTreeSet::new();
        let mut has_doubts = !written.put_back.is_empty();
        for path in &written.possible_outputs {
            if is_known(path) {
                known.insert(path.clone());
            } else {
                has_doubts = true;
            }
        }
        if !has_doubts {
            return Ok(known);
        }

        let sanity = Request { stage: Stage::Sanity, ..request.clone() };
        let in_scratch = Observation::new(self.run_anew(&sanity, Some(began_on))?);
        // The next scratch run is to have the ignored files that the live run has just made.
        let scratch_wrote =
            self.scratch.take().map(|it| it.written()).transpose()?.unwrap_or_default();
        let rewritten = written.put_back.intersection(&scratch_wrote).cloned().collect::<Vec<_>>();
        written.put_back.retain(|path| !scratch_wrote.contains(path));
        if in_scratch.agrees_with(seen) {
            written.put_back.clear();
        }
        self.proved.memory.test_writes_changed |= !rewritten.is_empty();
        self.inspection.test_writes.rewritten.extend(rewritten);
        known.extend(outputs::written_by_tests(&written.possible_outputs, &scratch_wrote));
        Ok(known)
    }

    /// Takes `outputs` out of the change, and returns the snapshot `began_on` without them.
    fn leave_out_outputs(
        &mut self,
        outputs: BTreeSet<RepoPath>,
        began_on: Digest,
    ) -> Result<Digest> {
        let Inspection { tree, test_writes, frame, scan, .. } = &mut *self.inspection;
        let files = tree.pair(frame.baseline, scan.snapshot);
        let mut as_at_baseline = Vec::new();
        for path in outputs {
            as_at_baseline.push((path.clone(), files.entry(Age::Old, &path)?));
            if let Some(entry) = files.entry(Age::New, &path)? {
                self.proved.memory.test_writes_changed |=
                    test_writes.outputs.insert(path, entry) != Some(entry);
            }
        }
        test_writes.outputs.retain(|path, _| tree.stamp(path).is_some());
        let tested = tree.edit(began_on, as_at_baseline)?;
        self.inspection.measure()?;
        Ok(tested)
    }
}

/// The finding that the file `path` changed under the proof.
pub(in crate::gate) fn unsettled(path: &RepoPath) -> Finding {
    Finding::new(
        Code::TreeUnsettled,
        path,
        "It changed while the tests ran, so no result can be tied to the tree as it is.",
        "Edit nothing during the proof, and try again. If the tests write this file, have git ignore it.",
    )
}
