//! What a proof is asked, and all that it found.

use std::collections::BTreeSet;

use cflow_core::{Code, Digest, Error, Finding, Kind, RepoPath, Result, Severity};
use serde::{Deserialize, Serialize};

use super::{HiddenFailure, HiddenTests, Judgement, Observation, Request, Stage, judge};
use crate::change::Change;
use crate::check::{Check, Part};
use crate::command::{Author, VerifyCommand};
use crate::dependencies::StaleLock;
use crate::ignored::Suspects;
use crate::policy::Policy;
use crate::report::{Run, TestId};
use crate::scope::Scope;
use crate::split::Split;

/// What a proof is to show. The new tree is the work tree, as the verify run leaves it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spec {
    /// The snapshot that the change is measured from.
    pub baseline: Digest,
    /// The folder of the card or of the `check`.
    pub folder: RepoPath,
    /// The entries, from `folder`, of what may change. `None` if anything may.
    pub scope: Option<Vec<String>>,
    /// What the change is meant to be. `None` to take that from the change itself.
    pub kind: Option<Kind>,
    /// The project's policy, from the baseline.
    pub policy: Policy,
    /// What must pass, with what prepares for it.
    pub checks: Vec<Check>,
    /// The folder has packages that are tested apart, and the change may reach none.
    pub has_packages: bool,
    /// A person called the change a refactor.
    pub refactor_declared: bool,
    /// A person waived the control.
    pub control_waived: bool,
    /// Old failures that a person has accepted, and that have not passed since.
    pub accepted_failures: BTreeSet<TestId>,
    /// The paths at which the baseline holds an earlier turn's unproved edits.
    pub unfinished: Vec<RepoPath>,
    /// The policy's hidden tests, and a tester's.
    pub hidden_tests: Vec<HiddenTests>,
    /// Ignored files that will not be handed on with the change, so the tests must do without them.
    pub not_handed_on: Vec<RepoPath>,
    /// A refusal that no run could lift. The verify run is then made only for its output.
    pub refusal: Option<Finding>,
}

impl Spec {
    /// A spec of which nothing is declared or waived.
    pub fn new(baseline: Digest, folder: RepoPath, policy: Policy, checks: Vec<Check>) -> Self {
        Self {
            baseline,
            folder,
            scope: None,
            kind: None,
            hidden_tests: Vec::from_iter(policy.hidden_tests.clone()),
            policy,
            checks,
            has_packages: false,
            refactor_declared: false,
            control_waived: false,
            accepted_failures: BTreeSet::new(),
            unfinished: Vec::new(),
            not_handed_on: Vec::new(),
            refusal: None,
        }
    }

    /// The scope, ready to match.
    pub fn scope(&self) -> Result<Option<Scope>> {
        self.scope.as_ref().map(|entries| Scope::new(&self.folder, entries)).transpose()
    }

    /// The commands that test or lint, as they were given.
    pub fn commands(&self) -> impl Iterator<Item = &VerifyCommand> {
        let commands = self.checks.iter().filter(|check| check.judges()).map(|it| &it.command);
        commands.filter(|command| command.author != Author::Backstop)
    }
}

/// All that a ruling rests on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evidence {
    /// What was asked.
    pub spec: Spec,
    /// The snapshot that was tested.
    pub snapshot: Digest,
    /// What differs between the baseline and that snapshot.
    pub changes: Vec<Change>,
    /// The checks, as they were run.
    pub parts: Vec<Part>,
    /// The sides of the change.
    pub split: Split,
    /// The changed lock files whose packages are installed at other versions.
    pub stale_locks: Vec<StaleLock>,
    /// The ignored files that may bear on the change.
    pub suspects: Suspects,
    /// A file that kept changing under the runs, so that they are about no one tree.
    pub disturbed_by: Option<RepoPath>,
    /// A run that could not install an older tree's dependencies, which then had the new ones.
    pub failed_install: Option<Run>,
    /// The run of the project's own tests, if it could not be started beside the agent's command.
    pub failed_backstop: Option<Run>,
    /// For each set of hidden tests, the files of the work tree that it replaces.
    pub replaced_by_hidden: Vec<Vec<RepoPath>>,
    /// The policy's hidden tests that fail. The runs do not name them.
    #[serde(skip)]
    pub hidden_failures: Vec<HiddenFailure>,
    /// Whether no more runs can be made. A run of the map that it lacks was one without time.
    pub has_all_its_runs: bool,
    /// What each run showed, in the order in which they were made.
    pub runs: Vec<(Request, Observation)>,
}

impl Evidence {
    /// The kind that the change is judged as.
    pub fn kind(&self) -> Kind {
        self.spec.kind.unwrap_or_else(|| self.split.kind())
    }

    /// Rules on the runs, or names the next one that the ruling needs.
    pub fn judge(&self) -> Result<Judgement, Request> {
        judge::judge(self)
    }

    /// The ruling on the runs and on the scope, from evidence that was stored.
    pub fn replay(&self) -> Result<Judgement> {
        let mut judgement = self.judge().map_err(|request| {
            let message = format!("It lacks a {} run that this cflow would make.", request.stage);
            let next = "Replay it with the cflow that made it, or check the change again.";
            Error::new(Code::BadArgument, "evidence", message, next)
        })?;
        if let Some(scope) = self.spec.scope()? {
            judgement.findings.splice(..0, scope.violations(&self.changes, self.spec.baseline));
        }
        Ok(judgement)
    }

    /// Whether a later proof may use the runs that led to `judgement`. One that showed nothing may
    /// well show something once the machine is put right.
    pub fn has_reusable_runs(&self, judgement: &Judgement) -> bool {
        let ran_tests = self.first_of(Stage::Verify).is_some_and(|it| it.passed().next().is_some());
        ran_tests && !judgement.findings.iter().any(|it| it.severity == Severity::Inconclusive)
    }

    /// The first run of tests of `stage`.
    pub fn first_of(&self, stage: Stage) -> Option<&Observation> {
        let mut runs = self.runs.iter().filter(|(request, _)| {
            request.stage == stage && !matches!(request.selection, super::Selection::Lints(_))
        });
        runs.next().map(|(_, seen)| seen)
    }

    /// What `request` showed, or the request back if it has not been run.
    pub(super) fn seen(&self, request: Request) -> Result<&Observation, Request> {
        let found = self.runs.iter().find(|(made, _)| *made == request);
        found.map(|(_, seen)| seen).ok_or(request)
    }

    /// Whether only the project's own command, and not the agent's, has the test or command `id`.
    pub(super) fn is_outside_command(&self, id: &TestId) -> bool {
        let mut showing = self.runs[0].1.runs().filter(|run| run.shows(id)).peekable();
        showing.peek().is_some()
            && showing.all(|run| self.part(&run.check).is_some_and(Part::is_backstop))
    }

    pub(super) fn part(&self, name: &str) -> Option<&Part> {
        self.parts.iter().find(|part| part.name == name)
    }
}

/// The finding that the file `path` changed under the proof.
pub fn unsettled(path: &RepoPath) -> Finding {
    Finding::new(
        Code::TreeUnsettled,
        path,
        "It changed while the tests ran, so no result can be tied to the tree as it is.",
        "Edit nothing during the proof, and try again. If the tests write this file, have git ignore it.",
    )
    .with_variant("changed-under-proof")
}
