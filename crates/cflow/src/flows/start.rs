//! Starting runs.

use std::sync::Arc;

use cflow_compiler::{Binding, Contract, FlowFile, FlowPlan, FlowSource, ResourceProfile};
use cflow_core::{Code, Digest, Error, Finding, Result};
use cflow_engine::{
    Fact, Graph, MAX_VALUE_BYTES, Parent, Payload, Run, RunMode, RunStatus, Setting, Workers,
};
use cflow_host::{Location, WorkTree};
use cflow_store::{Blob, Lease, NewRun, Shelf};
use serde_json::{Value, json};

use super::authoring::blob_of;
use super::compiling::Built;
use super::driver::{Driver, Journal};
use super::step::Outer;
use super::{Checked, RunHandle, RunReport, Workspace, blocking, not_found};

const MAX_KEY_BYTES: usize = 256;

/// What to run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Flow {
    /// A published flow: `NAME`, for its latest version, or `NAME@VERSION`.
    Published(String),
    /// A file or a draft, which is compiled first.
    Unpublished(Box<FlowFile>),
}

impl From<FlowFile> for Flow {
    fn from(file: FlowFile) -> Self {
        Self::Unpublished(Box::new(file))
    }
}

impl From<FlowSource> for Flow {
    fn from(source: FlowSource) -> Self {
        FlowFile::from(source).into()
    }
}

/// How to start a run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Start {
    /// The flow's input. Default: `{}`.
    pub input: Option<Value>,
    /// Whether it is a test. A test's steps are as real as any.
    pub mode: RunMode,
    /// The agent for the steps of an unpublished flow that name none.
    pub agent: Option<String>,
    /// The resource profile. Default: that of the settings.
    pub resources: Option<String>,
    /// Works in a private copy of `HEAD`, and leaves its changes as a new branch.
    pub isolate: bool,
    /// A key of up to 256 bytes. If the flow was started with it before, that run or batch is
    /// carried on, and no other is made. If that is gone, the refusal is `ALREADY_STARTED`.
    pub once: Option<String>,
    /// Sends the run's command and agent steps to workers. The handle needs
    /// [`with_queues`](Workspace::with_queues), and so does any that carries the run on.
    pub workers: Option<Workers>,
}

impl Start {
    /// A run with `input`.
    pub fn with_input(input: Value) -> Self {
        Self { input: Some(input), ..Self::default() }
    }
}

/// All that the runs of one start have in common.
pub(super) struct Prepared {
    pub(super) graph: Arc<Graph>,
    /// The blob of the plan, and its text unless it is stored already.
    plan: (Digest, Option<Blob>),
    mode: RunMode,
    resources: Vec<Binding>,
    base_commit: Option<String>,
    /// Present for a test of a draft.
    checked: Option<Checked>,
    once: Option<String>,
    workers: Option<Workers>,
    /// For a subflow, its step, and the run in whose private copy it works.
    nesting: Option<(Parent, Option<String>)>,
}

impl Prepared {
    /// For the flow `graph`, as the step `outer`.
    pub(super) fn nested(graph: &Arc<Graph>, outer: &Outer) -> Self {
        let (plan, mut resources) = (blob_of(graph.plan()), outer.resources.clone());
        resources.retain(|it| graph.plan().resources.iter().any(|own| own.id == it.requirement_id));
        Self {
            graph: Arc::clone(graph),
            plan: (plan.digest(), Some(plan)),
            mode: outer.mode,
            resources,
            base_commit: outer.base_commit.clone().filter(|_| outer.copy_of.is_none()),
            checked: None,
            once: None,
            workers: outer.workers.clone(),
            nesting: Some((outer.parent.clone(), outer.copy_of.clone())),
        }
    }
}

impl Workspace {
    /// Runs `flow` until it ends or waits for a person. A run that fails is an `Ok` that says so.
    pub async fn run(&self, flow: &Flow, start: Start) -> Result<RunReport> {
        self.start(flow, start).await?.drive().await
    }

    /// Records a new run of `flow`. No step starts until the handle is driven.
    pub async fn start(&self, flow: &Flow, start: Start) -> Result<RunHandle> {
        let mut prepared = self.prepare(flow, &start).await?;
        let (id, input) = (fresh_id("run")?, start.input.unwrap_or_else(|| json!({})));
        let driver = match self.create_run(&prepared, &id, input).await {
            Err(error) if error.code() == Code::AlreadyStarted => return self.rejoin(error).await,
            created => created?,
        };
        if let (Flow::Unpublished(file), Some(checked)) = (flow, prepared.checked.take()) {
            self.take_snapshot(file, &checked, Some(&id)).await?;
        }
        Ok(RunHandle::owning(driver))
    }

    /// Records the run `id`, and owns it.
    pub(super) async fn create_run(
        &self,
        prepared: &Prepared,
        id: &str,
        input: Value,
    ) -> Result<Driver> {
        let cast =
            self.cast(&Run::new(Arc::clone(&prepared.graph)), prepared.workers.as_ref()).await?;
        let lock = self.lock_run(id).await?.ok_or_else(|| super::control::busy(id))?;
        let run = (id.to_owned(), Setting::default(), input);
        let created = self.create(prepared, vec![run], RunStatus::Running).await;
        if created.is_err() {
            self.unlock_if_ended(id, RunStatus::Failed);
        }
        let (journal, lease) = created?.pop().ok_or_else(|| not_found("run", id, "Try again."))?;
        Driver::new(self, journal, lease, lock, cast)
    }

    /// The run that `refusal` says was started with the same key.
    async fn rejoin(&self, refusal: Error) -> Result<RunHandle> {
        let id = &refusal.worst().subject;
        let handle = match self.resume(id).await {
            Err(error) if error.code() == Code::RunBusy => RunHandle::watching(self, id),
            Err(error) if error.code() == Code::NotFound => {
                return Err(not_to_rejoin(refusal, "run"));
            }
            resumed => resumed?,
        };
        Ok(handle.with_notice(refusal.worst().clone()))
    }

    pub(super) async fn prepare(&self, flow: &Flow, start: &Start) -> Result<Prepared> {
        if start.once.as_ref().is_some_and(|key| key.trim().is_empty() || key.len() > MAX_KEY_BYTES)
        {
            let message = format!("The key is blank, or longer than {MAX_KEY_BYTES} bytes.");
            return Err(Error::new(Code::BadArgument, "once", message, "Use a date or an id."));
        }
        let (plan, stored, checked) = match flow {
            Flow::Published(name) if start.agent.is_some() => {
                let message = "A published flow keeps the agents that it was published with.";
                return Err(Error::new(
                    Code::BadArgument,
                    name,
                    message,
                    "Leave the agent out, or run the flow's file.",
                ));
            }
            Flow::Published(name) => {
                let row = self.version(name).await?;
                (self.published_plan(&row).await?, (row.plan, None), None)
            }
            Flow::Unpublished(file) => {
                let compiler =
                    Self { has_agents_elsewhere: start.workers.is_some(), ..self.clone() };
                let Built { checked, obstacles, .. } =
                    compiler.compile(file, start.agent.as_deref()).await?;
                Error::unless_clear(obstacles)?;
                let (blob, kept) = (
                    blob_of(&checked.plan),
                    (start.mode == RunMode::Test).then(|| checked.clone()),
                );
                (checked.plan, (blob.digest(), Some(blob)), kept)
            }
        };
        let workers = match &start.workers {
            Some(workers) => Some(self.need_workers(workers, &plan).await?),
            None => None,
        };
        Ok(Prepared {
            resources: self.bind(&plan, start.resources.as_deref()).await?,
            base_commit: if start.isolate { Some(self.head().await?) } else { None },
            graph: Arc::new(Graph::new(plan)?),
            plan: stored,
            mode: start.mode,
            checked,
            once: start.once.clone(),
            workers,
            nesting: None,
        })
    }

    async fn bind(&self, plan: &FlowPlan, named: Option<&str>) -> Result<Vec<Binding>> {
        let id = match named {
            None if plan.resources.is_empty() => return Ok(Vec::new()),
            None => self.settings().await?.default_resource_profile_id,
            Some(id) => Some(id.into()),
        };
        let profile = match id {
            Some(id) => self.read(Shelf::Resources, &id, None).await?.ok_or_else(|| {
                not_found(
                    "resource profile",
                    &id,
                    "`cflow-cli flow resources list` shows those that there are.",
                )
            })?,
            None => ResourceProfile::default(),
        };
        profile.bind(&plan.resources)
    }

    pub(super) async fn head(&self) -> Result<String> {
        let (home, root) = (self.home()?, self.root().to_owned());
        let mark = blocking(move || {
            WorkTree::open(&home, Location::find(Some(&root))?.root.as_ref())?.mark()
        });
        mark.await?.map(|mark| mark.commit).ok_or_else(|| {
            let message = "A private copy starts from `HEAD`, and there is no commit.";
            Error::new(
                Code::BadRevision,
                self.root().display(),
                message,
                "Commit the project to git first.",
            )
            .with_variant("no-commit")
        })
    }

    /// Records a run for each id, setting and input, all or none.
    pub(super) async fn create(
        &self,
        prepared: &Prepared,
        runs: Vec<(String, Setting, Value)>,
        status: RunStatus,
    ) -> Result<Vec<(Journal, Lease)>> {
        let Prepared { graph, mode, resources, base_commit, nesting, once, workers, .. } = prepared;
        let plan = graph.plan();
        check_inputs(plan, &runs)?;
        let (behaviour, mut journals, mut firsts) = (plan.behaviour(), Vec::new(), Vec::new());
        for (id, setting, input) in runs {
            let run = NewRun {
                id: id.clone(),
                flow_id: plan.flow_id.clone(),
                flow_version: plan.flow_version.clone(),
                mode: json!(mode).as_str().unwrap_or_default().into(),
                batch_id: setting.batch_id.clone(),
                parent: nesting.clone().map(|(parent, _)| (parent.run_id, parent.step)),
                plan_hash: plan.plan_hash,
                plan: prepared.plan.0,
                behaviour,
            };
            let mut journal = Journal::new(self, id, Run::new(Arc::clone(graph)));
            let setting = Setting { base_commit: base_commit.clone(), ..setting };
            journal.record(
                Fact::RunStarted {
                    plan_hash: plan.plan_hash,
                    mode: *mode,
                    setting,
                    input: input.into(),
                }
                .of_run(),
            )?;
            if let Some((parent, copy_of)) = nesting.clone() {
                journal.record(Fact::RunNested { parent, copy_of }.of_run())?;
            }
            if let Some(workers) = workers.clone() {
                journal.record(Fact::RunWorkers(workers).of_run())?;
            }
            if !resources.is_empty() {
                journal.record(Fact::ResourcesBound { resources: resources.clone() }.of_run())?;
            }
            firsts.push((run, cflow_store::Append { status: status.as_str(), ..journal.take() }));
            journals.push(journal);
        }
        let leases =
            self.store().create_runs(prepared.plan.1.as_ref(), &firsts, once.as_deref()).await?;
        Ok(journals.into_iter().zip(leases).collect())
    }
}

/// What to say when `refusal` names nothing that a start of a `kind`, run or batch, can carry on.
pub(super) fn not_to_rejoin(refusal: Error, kind: &str) -> Error {
    let Finding { subject, message, next, .. } = refusal.worst();
    if subject.starts_with(kind) {
        let message = format!("{message} That has been pruned, so how it ended is not known.");
        return Error::new(Code::AlreadyStarted, subject, message, next);
    }
    let message = format!("{message} That was no {kind}, and so is not what is asked for now.");
    let next = format!("See it with `cflow-cli runs show {subject}`. {next}");
    Error::new(Code::BadArgument, subject, message, next)
}

fn check_inputs(plan: &FlowPlan, runs: &[(String, Setting, Value)]) -> Result<()> {
    let contract = plan.input_contract.as_ref().and_then(|schema| Contract::new(schema).ok());
    let fault = |(_, setting, input): &(String, Setting, Value)| {
        let subject = setting.batch_line.map_or("input".into(), |line| format!("line {line}"));
        if !Payload::fits(input) || input.to_string().len() as u64 > MAX_VALUE_BYTES {
            let message = "The input is larger than 64 MiB, or nests deeper than 64.";
            return Some(
                Finding::new(
                    Code::TooLarge,
                    subject,
                    message,
                    "Put the data in a file, and pass its path.",
                )
                .with_variant("input-too-large"),
            );
        }
        let contract = contract.as_ref()?;
        let breach = contract.breach(input)?;
        let next = "Give an input that fits the flow's `input`, as with `--input '{…}'`.";
        Some(
            Finding::new(
                Code::BadFlowInput,
                subject,
                format!("The input breaks the flow's contract: {breach}."),
                next,
            )
            .with_variant("input-breaks-contract")
            .with_field("breaches", contract.breaches(input)),
        )
    };
    Error::unless_clear(runs.iter().filter_map(fault).collect()).map(drop)
}

pub(super) fn fresh_id(kind: &str) -> Result<String> {
    Ok(format!("{kind}-{}", &cflow_host::random_digest()?.name()[..12]))
}
