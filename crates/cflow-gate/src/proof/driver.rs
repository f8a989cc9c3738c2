//! Makes the runs that the ruling asks for, until it has its answer.

use std::collections::BTreeSet;

use cflow_core::{Digest, RepoPath, Result};

use super::first_run::FirstRun;
use super::job::parts_for;
use super::{
    Evidence, HiddenTests, Job, Judgement, LeftOut, Narrowing, Observation, Request, ScratchTree,
    Selection, Spec, Stage, hidden,
};
use crate::change::{Age, Change, Content, Files, Form, Recipe};
use crate::check::{self, CheckRole};
use crate::ecosystem::{self, Machine};
use crate::ignored;
use crate::report::{Likeness, Report};

/// Where a proof's runs are made. Its [`Files`] are the baseline and the work tree.
pub trait Host: Files + Machine {
    /// The work tree as it was last seen: its snapshot, and what differs from the baseline.
    fn work_tree(&self) -> (Digest, &[Change]);

    /// The ignored files of the work tree, without dependencies and caches.
    fn ignored_files(&self) -> Vec<RepoPath>;

    /// Whether `setup` last ran in the work tree for these `dependencies`.
    fn has_installed(&self, dependencies: Digest) -> Result<bool>;

    /// Each file of `hidden`, by the path that it is to have in the tree.
    fn hidden_tests(&self, hidden: &HiddenTests) -> Result<Vec<(RepoPath, Vec<u8>)>>;

    /// Makes a run in the live tree, and looks at the tree again. The path is that of a file which
    /// changed under the run, if one did.
    fn run_live(&mut self, job: &Job) -> Result<(Observation, Option<RepoPath>)>;

    /// Makes a run in the scratch tree.
    fn run_in_scratch(&mut self, job: &Job, tree: &ScratchTree) -> Result<Observation>;
}

/// Gathers the evidence on `spec`, and rules on it.
pub fn prove(spec: Spec, host: &mut dyn Host) -> Result<(Evidence, Judgement)> {
    let mut first = FirstRun::make(&spec, host)?;
    // Evidence must name the tree that was tested. A formatter or an update of a lock file changes
    // that once.
    if let Some(path) = &first.disturbed_by {
        tracing::info!("`{path}` changed under the verify run, which is made again");
        first = FirstRun::make(&spec, host)?;
    }
    let ignored = host.ignored_files();
    let mut evidence = first.into_evidence(spec, host, &ignored)?;
    add_hidden_trees(&mut evidence, host)?;
    let mut driver = Driver { host, evidence, ignored, stages_without_install: BTreeSet::new() };
    loop {
        match driver.evidence.judge() {
            Ok(judgement) => return Ok((driver.evidence, judgement)),
            Err(request) => driver.add_run(request)?,
        }
    }
}

/// Hidden tests judge behaviour, and are not even read for a change without any.
fn add_hidden_trees(evidence: &mut Evidence, host: &dyn Host) -> Result<()> {
    if evidence.split.code.is_empty() {
        return Ok(());
    }
    for hidden in &evidence.spec.hidden_tests {
        let (mut recipe, mut replaced) = (Recipe::of(Age::New), Vec::new());
        for (path, content) in host.hidden_tests(hidden)? {
            let present = host.entry(Age::New, &path)?;
            if present.is_some() {
                replaced.push(path.clone());
            }
            let form = present.map(|it| it.form).filter(|form| *form != Form::Link);
            recipe.edits.push((path, Content::Written(form.unwrap_or(Form::File(0o755)), content)));
        }
        evidence.split.trees.hidden.push(recipe);
        evidence.replaced_by_hidden.push(replaced);
    }
    Ok(())
}

struct Driver<'a> {
    host: &'a mut dyn Host,
    evidence: Evidence,
    ignored: Vec<RepoPath>,
    /// The stages whose own dependencies could not be installed.
    stages_without_install: BTreeSet<Stage>,
}

impl Driver<'_> {
    fn add_run(&mut self, request: Request) -> Result<()> {
        let again = if request.is_rerun { " again" } else { "" };
        tracing::info!("{} run{again}: {}", request.stage, request.stage.question());
        let mut seen = self.run(&request)?;
        // A test that fails for want of its dependencies would pass for a witness.
        let failed_install = seen.runs().find(|run| run.role.installs() && !run.succeeded());
        if let Some(run) = failed_install.cloned() {
            tracing::info!(
                "`{}` failed, so this tree gets the work tree's dependencies",
                run.check
            );
            self.evidence.failed_install = Some(run);
            self.stages_without_install.insert(request.stage);
            seen = self.run(&request)?;
        }
        let mut seen = self.with_verify_names(&request, seen);
        if let Stage::Hidden(index) = request.stage
            && !self.evidence.spec.hidden_tests[index].by_tester
        {
            (self.evidence.hidden_failures, seen) = hidden::mask(seen, &self.evidence.runs[0].1);
        }
        self.evidence.runs.push((request, seen));

        let (snapshot, changes) = self.host.work_tree();
        if snapshot != self.evidence.snapshot && self.evidence.disturbed_by.is_none() {
            let before = &self.evidence.changes;
            let is_new = |change: &&Change| !before.contains(change) || !changes.contains(change);
            let edit = changes.iter().chain(before).find(is_new);
            self.evidence.disturbed_by = edit.map(|change| change.path.clone());
        }
        Ok(())
    }

    fn run(&mut self, request: &Request) -> Result<Observation> {
        let evidence = &self.evidence;
        let verify = &evidence.runs[0].1;
        let scratch = scratch_tree(request.stage, evidence, &self.ignored, self.host)?;
        let installs = !self.stages_without_install.contains(&request.stage)
            && scratch.as_ref().is_some_and(|tree| needs_install(&tree.recipe, evidence));
        let job = Job {
            request,
            parts: parts_for(request, &evidence.parts, verify, installs),
            narrowing: Narrowing::of(request, verify, evidence),
            verify: Some(verify),
            installs: None,
            scratch,
        };
        if let Some(tree) = &job.scratch {
            return self.host.run_in_scratch(&job, tree);
        }
        let (seen, disturbed_by) = self.host.run_live(&job)?;
        self.evidence.disturbed_by = disturbed_by;
        Ok(seen)
    }

    /// `seen` with the names that the verify run had for tests whose names differ from run to run.
    fn with_verify_names(&self, request: &Request, seen: Observation) -> Observation {
        let verify = &self.evidence.runs[0].1;
        let focus = &self.evidence.split.focus;
        let is_known = |id| verify.report().tests.contains_key(id);
        if matches!(request.stage, Stage::Hidden(_)) || seen.report().tests.keys().all(is_known) {
            return seen;
        }
        seen.with_runs_edited(|run| {
            let known = verify.run_of(&run.check).map_or(const { &Report::EMPTY }, |it| &it.report);
            let tests = known.tests.keys();
            match &request.selection {
                // The old form of an edited test may well have another name.
                _ if request.stage.has_old_tests() => {
                    let unedited = tests.filter(|id| !focus.is_touched(id));
                    run.report.recognise(unedited, known, Likeness::Close);
                }
                Selection::Tests(wanted) => {
                    run.report.recognise(
                        tests.filter(|id| wanted.contains(id)),
                        known,
                        Likeness::Loose,
                    );
                }
                _ => run.report.recognise(tests, known, Likeness::Loose),
            }
        })
    }
}

/// What the scratch tree holds for a run of `stage`; `None` if that is made in the live tree.
fn scratch_tree<'a>(
    stage: Stage,
    evidence: &'a Evidence,
    ignored: &[RepoPath],
    files: &dyn Files,
) -> Result<Option<ScratchTree<'a>>> {
    let Evidence { split, suspects, spec, changes, parts, .. } = evidence;
    let mut recipe = match stage {
        Stage::Verify => return Ok(None),
        Stage::Control => split.trees.control.clone(),
        Stage::Original => split.trees.original.clone(),
        Stage::Baseline => split.trees.baseline.clone(),
        Stage::Gutted(index) => split.trees.gutted[index].clone(),
        Stage::OldSettings => split.trees.old_settings.clone(),
        Stage::Unsuppressed => split.trees.unsuppressed.clone(),
        Stage::Traced => split.trees.traced.clone(),
        Stage::Undone(index) => split.trees.undone[index].clone(),
        Stage::Hidden(index) => split.trees.hidden[index].clone(),
        Stage::Sanity | Stage::Clean(_) => Recipe::of(Age::New),
    };
    let without = match stage {
        Stage::Clean(LeftOut::Needed) => suspects.needed.clone(),
        Stage::Clean(LeftOut::Built) => suspects.built.clone(),
        Stage::Clean(LeftOut::NotHandedOn) => {
            // Those in a submodule are part of the snapshot.
            for path in &spec.not_handed_on {
                recipe.edits.push((path.clone(), Content::Stored(files.entry(Age::Old, path)?)));
            }
            spec.not_handed_on.clone()
        }
        // A build leaves what it made from a file that this tree lacks.
        _ if parts.iter().any(check::may_build) => {
            let is_absent = |change: &&Change| {
                change.new.is_some() && recipe.content_at(change) == Content::Stored(None)
            };
            let absent = changes.iter().filter(is_absent).map(|change| &change.path);
            ignored::built_from(ignored, absent, files, Age::Old)?
        }
        _ => Vec::new(),
    };
    let watched = if stage == Stage::Original { &split.snapshots[..] } else { &[] };
    Ok(Some(ScratchTree { recipe, without, watched }))
}

/// Whether what is installed in the live tree may be wrong for the tree `recipe`.
fn needs_install(recipe: &Recipe, evidence: &Evidence) -> bool {
    // As in `pip install .`, which compiles such code.
    let compiles = evidence.parts.iter().any(|part| part.role == CheckRole::Install);
    evidence.changes.iter().any(|change| {
        let path = &change.path;
        let is_compiled = ecosystem::is_source(path) && ecosystem::language(path).is_none();
        (ecosystem::names_dependencies(path) || (compiles && is_compiled))
            && recipe.content_at(change) != Content::Stored(change.new)
    })
}
