//! A host that runs nothing: a script says how each part ends.

use cflow_core::{Digest, Kind, RepoPath, Result};
use cflow_gate::change::{Age, Change, Entry, Files};
use cflow_gate::check::{Check, CheckRole, Part};
use cflow_gate::command::{Author, VerifyCommand};
use cflow_gate::ecosystem::Machine;
use cflow_gate::proof::{
    Evidence, HiddenTests, Host, Job, Judgement, Observation, ScratchTree, Spec, prove,
};
use cflow_gate::report::{End, Report, Run};

use crate::files::{Memory, path};
use crate::policy::policy;

pub(crate) struct FakeHost<'a> {
    files: Memory<'a>,
    changes: Vec<Change>,
    script: &'a dyn Fn(&Job, &Part) -> Run,
    pub(crate) ignored: &'a [&'a str],
    pub(crate) is_installed: bool,
    /// Whether runs in the scratch tree rewrite the files that are watched.
    pub(crate) rewrites: bool,
    /// How many of the first live runs a file changes under.
    pub(crate) disturbed_runs: usize,
    /// The stage and the part of each run that was made.
    pub(crate) made: Vec<String>,
}

impl<'a> FakeHost<'a> {
    pub(crate) fn new(
        files: &'a [(&'a str, &'a str, &'a str)],
        script: &'a dyn Fn(&Job, &Part) -> Run,
    ) -> Self {
        Self {
            changes: Memory(files).changes(),
            files: Memory(files),
            script,
            ignored: &[],
            is_installed: false,
            rewrites: false,
            disturbed_runs: 0,
            made: Vec::new(),
        }
    }

    /// Proves `spec`, and checks that its evidence gives the same ruling once it has been stored.
    pub(crate) fn prove(&mut self, spec: Spec) -> Judgement {
        let (evidence, judgement) = prove(spec, self).unwrap();
        let stored = serde_json::to_string(&evidence).unwrap();
        assert_eq!(
            serde_json::from_str::<Evidence>(&stored).unwrap().judge(),
            Ok(judgement.clone())
        );
        judgement
    }

    fn run(&mut self, job: &Job) -> Result<Observation> {
        assert!(self.made.len() < 60, "the proof asks for runs without end: {:?}", self.made);
        job.run_each(|part| {
            self.made.push(format!("{} {}", job.request.stage, part.name));
            Ok((self.script)(job, part))
        })
    }
}

/// The spec of a declared change with the policy `text`, whose one check is an agent's `command`.
pub(crate) fn spec(command: &str, text: &str) -> Spec {
    let command = VerifyCommand::new(command, &RepoPath::ROOT, Author::Agent);
    let checks = vec![Check::new(CheckRole::Test, command)];
    // The map has tests of its own.
    let policy = policy(&format!("map_time = '0s'\n{text}"));
    let spec = Spec::new(Digest::of(b"old"), RepoPath::ROOT, policy, checks);
    Spec { kind: Some(Kind::Change), ..spec }
}

/// A run of `part` that printed nothing.
pub(crate) fn run_of(part: &Part, end: End, report: Report) -> Run {
    Run {
        check: part.name.clone(),
        role: part.role,
        command: part.command.text.clone(),
        end,
        millis: 0,
        report,
        reached: Vec::new(),
        stdout: String::new(),
        stderr: String::new(),
    }
}

/// The level of a pass, and the code of each finding.
pub(crate) fn summary(judgement: &Judgement) -> String {
    let proof = judgement.proof.filter(|_| !judgement.findings.iter().any(|it| it.blocks()));
    let codes = judgement.findings.iter().map(|finding| finding.code.to_string());
    // Every command without a runner has this note, which the tests of the binary look at.
    let codes = codes.filter(|code| code != "EXIT_CODE_ONLY");
    Vec::from_iter(proof.map(|it| it.to_string()).into_iter().chain(codes)).join(" ")
}

impl Host for FakeHost<'_> {
    fn work_tree(&self) -> (Digest, &[Change]) {
        (Digest::of(b"new"), &self.changes)
    }

    fn ignored_files(&self) -> Vec<RepoPath> {
        self.ignored.iter().map(|it| path(it)).collect()
    }

    fn has_installed(&self, _: Digest) -> Result<bool> {
        Ok(self.is_installed)
    }

    fn hidden_tests(&self, _: &HiddenTests) -> Result<Vec<(RepoPath, Vec<u8>)>> {
        Ok(vec![(path("test_hidden.py"), b"def test_secret(): 1".into())])
    }

    fn run_live(&mut self, job: &Job) -> Result<(Observation, Option<RepoPath>)> {
        let disturbed_by = (self.disturbed_runs > 0).then(|| path("busy"));
        self.disturbed_runs = self.disturbed_runs.saturating_sub(1);
        Ok((self.run(job)?, disturbed_by))
    }

    fn run_in_scratch(&mut self, job: &Job, tree: &ScratchTree) -> Result<Observation> {
        let rewritten = if self.rewrites { tree.watched.to_vec() } else { Vec::new() };
        Ok(self.run(job)?.having_rewritten(rewritten))
    }
}

impl Files for FakeHost<'_> {
    fn entry(&self, age: Age, path: &RepoPath) -> Result<Option<Entry>> {
        self.files.entry(age, path)
    }

    fn content(&self, entry: Entry) -> Result<Option<Vec<u8>>> {
        self.files.content(entry)
    }

    fn paths(&self, age: Age, folder: &RepoPath) -> Result<Vec<RepoPath>> {
        self.files.paths(age, folder)
    }
}

impl Machine for FakeHost<'_> {
    fn has_path(&self, wanted: &RepoPath) -> bool {
        self.files.has_path(wanted) || self.ignored.iter().any(|it| path(it).is_within(wanted))
    }

    fn read_from_disk(&self, path: &RepoPath) -> Option<Vec<u8>> {
        self.files.read_from_disk(path)
    }

    fn output_of(&self, program: &str, arguments: &[&str], folder: &RepoPath) -> Option<String> {
        self.files.output_of(program, arguments, folder)
    }
}
