//! A gated step's tester: a second agent, which writes tests from the request and the old code.

use std::fs;
use std::path::PathBuf;

use cflow_compiler::{EffectType, Review};
use cflow_core::{Code, Finding, Kind, RepoPath};
use cflow_engine::{EffectState, StepError};
use cflow_gate::card::StepPart;
use cflow_gate::proof::HiddenTests;
use cflow_gate::session::Closing;
use cflow_host::steps::PrivateCopy;
use cflow_host::{IoContext, Location, WorkTree};
use serde_json::json;

use super::refusal::feedback;
use super::{Job, Step};
use crate::flows::blocking;
use crate::gate::steps::{Proved, StepTerms, save_aside};

const TRIES: u32 = 3;
/// Beside the tests: the folder in which they were first saved, which keeps their diff.
const DRAFT: &str = "draft";
const MAX_SOURCE_CHARS: usize = 20_000;

impl Job {
    /// The folder of the tester's tests, if the step has a tester. It is there once they are written.
    pub(super) fn testers_folder(&self) -> Result<Option<PathBuf>, StepError> {
        if self.node().gate.as_ref().is_none_or(|gate| gate.tester.is_none()) {
            return Ok(None);
        }
        Ok(Some(self.site.workspace.home()?.aside().join(self.testers_mark()).join("files")))
    }

    /// The tests that the tester has written, to go to a worker or to come back from one.
    pub(super) fn testers_files(&self) -> Result<Vec<(RepoPath, Vec<u8>)>, StepError> {
        let Some(folder) = self.testers_folder()?.filter(|it| it.exists()) else {
            return Ok(Vec::new());
        };
        let place = folder.display().to_string();
        let root = Location::find(Some(&self.site.folder))?.root;
        let tree = WorkTree::open(&self.site.workspace.home()?, root.as_ref())?;
        Ok(tree.hidden_tests(&HiddenTests { place, folder: RepoPath::ROOT, by_tester: true })?)
    }

    pub(super) fn keep_testers_files(
        &self,
        files: &[(RepoPath, Vec<u8>)],
    ) -> Result<(), StepError> {
        let Some(folder) = self.testers_folder()? else { return Ok(()) };
        for (path, content) in files {
            cflow_host::write_atomically(&folder.join(path.to_string()), content)?;
        }
        Ok(())
    }

    /// A person who decides whether the tester is wrong has to read what it wrote.
    pub(super) fn show_testers_tests(&self, findings: &mut [Finding]) -> Result<(), StepError> {
        let Some(folder) = self.testers_folder()? else { return Ok(()) };
        for finding in findings.iter_mut().filter(|it| it.code == Code::TesterDisagrees) {
            finding.message += &format!("\nThe tester's tests are in {}.", folder.display());
            // A worker sends the tests back without their diff.
            if let Ok(diff) = fs::read_to_string(folder.with_file_name(DRAFT).join("changes.diff"))
            {
                let source = format!("{diff:.MAX_SOURCE_CHARS$}");
                *finding = finding.clone().with_field("testSource", source);
            }
        }
        Ok(())
    }

    fn testers_mark(&self) -> String {
        format!("{}-tester", self.site.mark(self.unit()))
    }

    /// Has the tester write its tests in a private copy, unless it has. This comes before the
    /// step's own work, so that the copy holds the old code.
    pub(super) async fn write_tests(&self, step: &Step) -> Result<(), StepError> {
        let tester = self.node().gate.as_ref().and_then(|gate| gate.tester.as_ref());
        let (Some(tester), Some(folder)) = (tester, self.testers_folder()?) else { return Ok(()) };
        if folder.exists() {
            return Ok(());
        }
        let origin = Location::find(Some(&step.folder))?;
        let copy = PrivateCopy::named(&self.site.workspace.home()?, &origin, &self.testers_mark());
        let made = copy.clone();
        blocking(move || made.remove().and_then(|()| made.make(None))).await?;
        let written = self.ask_for_failing_tests(tester, step, &copy).await;
        let saved = blocking(move || {
            let saved = written.map(|proved| save(&copy, &proved, folder));
            copy.remove()?;
            Ok(saved)
        });
        // Nothing has happened in the step's own folder yet.
        Ok(saved.await?.map_err(|error| error.with_effects(EffectState::None))??)
    }

    async fn ask_for_failing_tests(
        &self,
        tester: &Review,
        step: &Step,
        copy: &PrivateCopy,
    ) -> Result<Proved, StepError> {
        let folder = copy.location().path();
        let name = cflow_host::random_digest()?.name();
        let session =
            format!("{}/tester-{name:.6}", self.site.session(self.unit(), Default::default()));
        let task = self.site.task_in(folder.clone(), &session, &[self.unit().node]).await?;
        let terms = self.terms(StepPart::Tests, &step.task).await?;
        let contract = task.open_step(StepTerms { kind: Kind::Tests, ..terms }).await?;
        let mut step = Step {
            task: prompt(&step.task, &tester.does, &contract),
            output_contract: json!({}),
            effects: vec![EffectType::FileRead, EffectType::FileWrite, EffectType::Command],
            model: tester.model.clone(),
            folder,
            is_alone: true,
            ..step.clone()
        };
        let performer = self.performer(self.planned().tester_profile.as_ref())?;
        let mut findings = Vec::new();
        for attempt in 1..=TRIES {
            self.perform_patiently(&performer, &step).await?;
            let proved = self
                .while_running(&task, async |it| it.prove_step(Default::default()).await)
                .await?;
            findings = faults_of(&proved);
            if findings.is_empty() {
                let paths = Vec::from_iter(proved.changes.iter().map(|it| it.path.to_string()));
                self.link.note("gate.tester", json!({ "agent": tester.agent, "files": paths }));
                task.close_step(Closing::TestsWritten).await?;
                return Ok(proved);
            }
            step.feedback = Some(feedback(&findings, attempt + 1, TRIES));
        }
        task.close_step(Closing::StepFailed).await?;
        let lines = String::from_iter(findings.iter().map(|finding| format!("\n{finding}")));
        let message = format!(
            "The tester wrote no tests that fail on the old code, in {TRIES} tries.{lines}"
        );
        let next = "Say more exactly what is to change, or take `tester` out.";
        Err(StepError::new(Code::GateRefused, message, next)
            .with_variant("tester-failed")
            .with_field("tries", TRIES)
            .with_causes(&findings)
            .permanent())
    }
}

fn prompt(goal: &str, guidance: &str, contract: &str) -> String {
    format!(
        "Another agent will be given the request below. Write the tests that will judge its work, \
         and change nothing else. They must fail on the code as it is, and pass on any right \
         answer, so use only names that the request or the code already has. {guidance}\n\n\
         The request:\n{goal}\n\nDo not commit. The tests must lie in this scope:\n{contract}"
    )
}

/// What keeps the tests of `proved` from judging a change. Here a failing test is what is wanted.
fn faults_of(proved: &Proved) -> Vec<Finding> {
    let findings = proved.ruling.findings.iter().filter(|it| it.blocks()).cloned();
    let (failures, mut faults): (Vec<_>, Vec<_>) =
        findings.partition(|it| matches!(it.code, Code::TestFailed | Code::VerifyFailed));
    // An old failure is for the step's own proof to report.
    faults.retain(|it| !matches!(it.code, Code::AlreadyFailing | Code::FailsEitherWay));
    if failures.is_empty() && faults.is_empty() {
        let (message, next) =
            ("No new test fails.", "Test what the request asks for and the code lacks.");
        faults.push(Finding::new(Code::NoWitness, "tests", message, next));
    }
    faults
}

/// The folder appears whole or not at all.
fn save(copy: &PrivateCopy, proved: &Proved, files: PathBuf) -> cflow_core::Result<()> {
    let folder = files.parent().unwrap_or(&files);
    let draft = save_aside(&copy.tree()?, &proved.changes, folder.join(DRAFT))?;
    fs::rename(draft.join("files"), &files).at(&files)
}
