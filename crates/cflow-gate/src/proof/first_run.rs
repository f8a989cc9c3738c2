//! The run with which every proof begins: all its checks, in the live tree.

use cflow_core::{RepoPath, Result};

use super::{Evidence, Host, Job, Narrowing, Observation, Request, Spec, Stage};
use crate::change::Age;
use crate::check::{self, CheckRole, Part};
use crate::dependencies;
use crate::ignored::Suspects;
use crate::report::{Run, Status};
use crate::split::Split;

pub(super) struct FirstRun {
    parts: Vec<Part>,
    seen: Observation,
    pub(super) disturbed_by: Option<RepoPath>,
    failed_backstop: Option<Run>,
}

impl FirstRun {
    pub(super) fn make(spec: &Spec, host: &mut dyn Host) -> Result<Self> {
        let parts = check::parts(&spec.checks, &spec.policy, host.work_tree().1, host, host)?;
        if parts.is_empty() {
            return Ok(Self {
                parts,
                seen: Observation::default(),
                disturbed_by: None,
                failed_backstop: None,
            });
        }
        let mut installs = None;
        if parts.iter().any(|part| part.role == CheckRole::Setup) {
            let dependencies = dependencies::digest(host, Age::New)?;
            if host.has_installed(dependencies)? {
                tracing::info!("`setup` is not run: the manifests and locks are as last installed");
            } else {
                installs = Some(dependencies);
            }
        }
        let is_due = |part: &&Part| {
            !part.is_backstop() && (part.role != CheckRole::Setup || installs.is_some())
        };
        tracing::info!("verify run: {}", Stage::Verify.question());
        let (seen, disturbed_by) = host.run_live(&Job {
            request: &Request::whole(Stage::Verify),
            scratch: None,
            parts: parts.iter().filter(is_due).collect(),
            narrowing: Narrowing::default(),
            verify: None,
            installs,
        })?;
        let mut first = Self { parts, seen, disturbed_by, failed_backstop: None };
        first.add_backstop(spec, host)?;
        Ok(first)
    }

    /// Runs the tests that the agent's command left out. The parts for that are dropped if there
    /// are none and none are hidden, so that no later run pays for them.
    fn add_backstop(&mut self, spec: &Spec, host: &mut dyn Host) -> Result<()> {
        let parts: Vec<_> = self.parts.iter().filter(|part| part.is_backstop()).collect();
        let stops = |run: &Run| {
            self.parts
                .iter()
                .any(|it| it.name == run.check && it.chain.is_none() && it.stops_the_rest(run))
        };
        let can_go_on = self.disturbed_by.is_none()
            && self.seen.timed_out().is_none()
            && !self.seen.runs().any(stops);
        let mut more = Vec::new();
        if !parts.is_empty() && can_go_on {
            let mut narrowing = Narrowing::default();
            for run in self.seen.runs().filter(|run| run.report.is_from_probe()) {
                let ran = run.report.tests.iter().filter(|(_, status)| **status != Status::Skipped);
                narrowing.tests.extend(ran.map(|(id, _)| id.clone()));
            }
            let request = &Request::whole(Stage::Verify);
            let job =
                Job { request, scratch: None, parts, narrowing, verify: None, installs: None };
            let (seen, disturbed_by) = host.run_live(&job)?;
            self.disturbed_by = disturbed_by;
            more.extend(seen.runs().cloned());
        }
        let lacks_a_tool = |run: &&Run| {
            run.was_not_started()
                || (run.is_opaque() && !run.succeeded() && run.missing_program().is_some())
        };
        self.failed_backstop = more.iter().find(lacks_a_tool).cloned();
        let adds_something = |run: &Run| {
            run.is_opaque() || run.report.all().any(|(_, status)| status != Status::Skipped)
        };
        let is_useful =
            more.iter().any(adds_something) || (!more.is_empty() && !spec.hidden_tests.is_empty());
        if self.failed_backstop.is_some() || !is_useful {
            self.parts.retain(|part| !part.is_backstop());
        } else {
            self.seen = Observation::new(self.seen.runs().cloned().chain(more).collect());
        }
        Ok(())
    }

    pub(super) fn into_evidence(
        self,
        spec: Spec,
        host: &dyn Host,
        ignored: &[RepoPath],
    ) -> Result<Evidence> {
        let Self { parts, seen, disturbed_by, failed_backstop } = self;
        let (snapshot, changes) = host.work_tree();
        let split = Split::new(changes, host, &spec.policy, &parts, seen.report())?;
        let misses_a_module = seen.runs().any(Run::misses_a_module);
        Ok(Evidence {
            stale_locks: dependencies::stale_locks(changes, &parts, misses_a_module, host, host)?,
            suspects: Suspects::new(ignored, changes, &split.code, host)?,
            spec,
            snapshot,
            changes: changes.to_vec(),
            parts,
            split,
            disturbed_by,
            failed_install: None,
            failed_backstop,
            replaced_by_hidden: Vec::new(),
            hidden_failures: Vec::new(),
            has_all_its_runs: false,
            runs: vec![(Request::whole(Stage::Verify), seen)],
        })
    }
}
