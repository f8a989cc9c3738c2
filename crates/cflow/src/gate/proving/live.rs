//! A run in the live tree. The tests may write there, and so may anyone else meanwhile; a run in
//! the scratch tree tells the two apart.

use std::collections::BTreeSet;

use cflow_core::{Digest, RepoPath, Result};
use cflow_gate::change::{Age, Files, Recipe};
use cflow_gate::check::CheckRole;
use cflow_gate::outputs::{self, LiveWrites, Written};
use cflow_gate::proof::{Job, Observation, Request, ScratchTree, Stage};

use super::prover::Prover;
use crate::gate::inspection::Inspection;
use crate::gate::records::SetupRan;

impl Prover<'_, '_> {
    /// Also returns a file that changed under the run, if one did.
    pub(super) fn run_in_live_tree(
        &mut self,
        job: &Job,
    ) -> Result<(Observation, Option<RepoPath>)> {
        let tree = self.inspection.tree;
        let (before, began_on) = (self.inspection.scan.snapshot, self.inspection.snapshot);
        tree.outdate_builds(&self.inspection.changes);
        let stamps = tree.stamps(before)?;
        let seen = self.run(job)?;

        let after = tree.scan(&self.inspection.frame.cover)?;
        let writes = LiveWrites {
            during: tree.diff(before, after.snapshot)?,
            touched: tree.written_since(stamps),
            changes: &self.inspection.changes,
            files: &self.inspection.files(),
            scope: self.scope.as_ref(),
        };
        let mut written = writes.sort(&self.inspection.test_writes)?;
        let outputs = self.written_by_tests(&mut written, job, &seen, began_on)?;
        self.surroundings = tree.surroundings(&after);
        self.inspection.scan = after;
        let tested = self.leave_out_outputs(outputs, began_on)?;

        let (setup, checks): (Vec<_>, _) =
            seen.runs().cloned().partition(|it| it.role == CheckRole::Setup);
        let is_set_up = setup.iter().all(|run| run.succeeded());
        if let Some(dependencies) = job.installs.filter(|_| is_set_up) {
            self.log.setup_ran =
                Some(SetupRan { dependencies, installed: self.surroundings.installed });
        }
        let changed = tree.diff(tested, self.inspection.snapshot)?.into_iter().next();
        let disturbed_by = changed.map(|change| change.path).or(written.put_back.pop_first());
        if disturbed_by.is_none() && is_set_up {
            self.log.cache.add(self.key(job, self.inspection.snapshot), Observation::new(checks));
        }
        Ok((seen, disturbed_by))
    }

    /// The outputs of the tests among `written`. It also takes from `written.put_back` the files
    /// that cannot have misled the run, which began on the snapshot `began_on` and showed `seen`.
    fn written_by_tests(
        &mut self,
        written: &mut Written,
        job: &Job,
        seen: &Observation,
        began_on: Digest,
    ) -> Result<BTreeSet<RepoPath>> {
        let readings: Vec<_> = job.parts.iter().map(|part| &part.reading).collect();
        let mut outputs = written.known_outputs(&self.inspection.test_writes, &readings);
        if written.put_back.is_empty() && outputs == written.possible_outputs {
            return Ok(outputs);
        }
        tracing::info!(
            "files were written during the run; a scratch run tells whether the tests did"
        );
        let in_scratch = self.repeat_in_scratch(job, seen, began_on)?;
        // The next scratch run is to have the ignored files that the live run has just made.
        let scratch = self.scratch.take();
        let scratch_wrote = scratch.map(|it| it.written()).transpose()?.unwrap_or_default();

        for path in written.put_back.extract_if(.., |path| scratch_wrote.contains(path)) {
            self.inspection.test_writes.rewritten.insert(path);
            self.log.test_writes_changed = true;
        }
        if in_scratch.agrees_with(seen) {
            written.put_back.clear();
        }
        outputs.extend(outputs::written_by_tests(&written.possible_outputs, &scratch_wrote));
        Ok(outputs)
    }

    fn repeat_in_scratch(
        &mut self,
        live: &Job,
        seen: &Observation,
        snapshot: Digest,
    ) -> Result<Observation> {
        let request = Request { stage: Stage::Sanity, ..live.request.clone() };
        let tree = ScratchTree { recipe: Recipe::of(Age::New), without: Vec::new(), watched: &[] };
        let verify = live.verify.or(Some(seen));
        let mut job = Job { request: &request, scratch: Some(tree), verify, ..live.clone() };
        self.set_scratch_to(snapshot, &[])?;
        let in_scratch = self.run(&job)?;
        // Dependencies that lie outside the tree are read-only there, and are installed already.
        if in_scratch.runs().any(|run| run.role.installs() && !run.succeeded()) {
            job.parts.retain(|part| !part.role.installs());
            return self.run(&job);
        }
        Ok(in_scratch)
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
            tracing::debug!("`{path}` is no part of the change: the tests write it");
            as_at_baseline.push((path.clone(), files.entry(Age::Old, &path)?));
            if let Some(entry) = files.entry(Age::New, &path)? {
                self.log.test_writes_changed |=
                    test_writes.outputs.insert(path, entry) != Some(entry);
            }
        }
        test_writes.outputs.retain(|path, _| tree.stamp(path).is_some());
        let tested = tree.edit(began_on, as_at_baseline)?;
        self.inspection.measure()?;
        Ok(tested)
    }
}
