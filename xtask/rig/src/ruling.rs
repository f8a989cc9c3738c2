//! The proof's own work on a large suite, with runs that take no time.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use cflow_core::{Digest, RepoPath};
use cflow_gate::change::{Age, Change, Entry, Files, Form};
use cflow_gate::check::{Check, CheckRole};
use cflow_gate::command::{Author, VerifyCommand};
use cflow_gate::ecosystem::Machine;
use cflow_gate::policy::Policy;
use cflow_gate::proof::{HiddenTests, Host, Job, Observation, ScratchTree, Spec, Stage, prove};
use cflow_gate::report::{End, Report, Run, Status, TestId};

const TESTS_PER_FILE: usize = 100;

/// New code on which no test loads without it, and which no test notices when it is gutted. Every
/// test is then a candidate for a witness, and each has to be ruled out.
pub(crate) fn rule_on(tests: usize) -> Result<()> {
    let mut host = LargeSuite { tests, changes: Vec::new(), contents: BTreeMap::new() };
    host.add_change(
        "shop.py",
        "def total(): return 1",
        "def total(): return 1\ndef tax(): return 2",
    );
    host.add_change("tests/want.json", "1", "2");
    let command = VerifyCommand::new("pytest", &RepoPath::ROOT, Author::Person);
    let checks = vec![Check::new(CheckRole::Test, command)];
    let spec = Spec::new(Digest::of(b"old"), RepoPath::ROOT, Policy::default(), checks);
    let (evidence, judgement) = prove(spec, &mut host)?;
    ensure!(judgement.witnesses.is_empty() && evidence.first_of(Stage::Gutted(0)).is_some());
    Ok(())
}

struct LargeSuite {
    tests: usize,
    changes: Vec<Change>,
    contents: BTreeMap<Digest, &'static str>,
}

impl LargeSuite {
    fn add_change(&mut self, path: &str, old: &'static str, new: &'static str) {
        let [old, new] = [old, new].map(|text| {
            let content = Digest::of(text.as_bytes());
            self.contents.insert(content, text);
            Some(Entry { form: Form::File(0o644), content })
        });
        self.changes.push(Change { path: RepoPath::parse(path).unwrap_or_default(), old, new });
    }

    fn run(&self, job: &Job) -> cflow_core::Result<Observation> {
        let is_control = job.request.stage == Stage::Control;
        let mut report = Report { runners: ["pytest".into()].into(), ..Report::EMPTY };
        for n in 0..self.tests {
            let id =
                TestId::new(&format!("tests/test_{}.py", n / TESTS_PER_FILE), &format!("test_{n}"));
            if !job.narrowing.tests.contains(&id) {
                report.note(id, if is_control { Status::Unloadable } else { Status::Passed }, "");
            }
        }
        job.run_each(|part| {
            Ok(Run {
                check: part.name.clone(),
                role: part.role,
                command: part.command.text.clone(),
                end: End::Exited(report.has_failure().into()),
                millis: 0,
                report: report.clone(),
                reached: Vec::new(),
                stdout: String::new(),
                stderr: String::new(),
            })
        })
    }
}

impl Host for LargeSuite {
    fn work_tree(&self) -> (Digest, &[Change]) {
        (Digest::of(b"new"), &self.changes)
    }

    fn ignored_files(&self) -> Vec<RepoPath> {
        Vec::new()
    }

    fn has_installed(&self, _: Digest) -> cflow_core::Result<bool> {
        Ok(true)
    }

    fn hidden_tests(&self, _: &HiddenTests) -> cflow_core::Result<Vec<(RepoPath, Vec<u8>)>> {
        Ok(Vec::new())
    }

    fn run_live(&mut self, job: &Job) -> cflow_core::Result<(Observation, Option<RepoPath>)> {
        Ok((self.run(job)?, None))
    }

    fn run_in_scratch(&mut self, job: &Job, _: &ScratchTree) -> cflow_core::Result<Observation> {
        self.run(job)
    }
}

impl Files for LargeSuite {
    fn entry(&self, age: Age, path: &RepoPath) -> cflow_core::Result<Option<Entry>> {
        Ok(self
            .changes
            .iter()
            .find(|change| change.path == *path)
            .and_then(|change| change.at(age)))
    }

    fn content(&self, entry: Entry) -> cflow_core::Result<Option<Vec<u8>>> {
        Ok(self.contents.get(&entry.content).map(|text| text.as_bytes().to_vec()))
    }

    fn paths(&self, _: Age, folder: &RepoPath) -> cflow_core::Result<Vec<RepoPath>> {
        Ok(self
            .changes
            .iter()
            .map(|it| it.path.clone())
            .filter(|it| it.is_within(folder))
            .collect())
    }
}

impl Machine for LargeSuite {
    fn has_path(&self, _: &RepoPath) -> bool {
        false
    }

    fn read_from_disk(&self, _: &RepoPath) -> Option<Vec<u8>> {
        None
    }

    fn output_of(&self, _: &str, _: &[&str], _: &RepoPath) -> Option<String> {
        None
    }
}
