//! Flows: graphs of agent and command steps, compiled to a hashed plan and run from a ledger.
//!
//! ```no_run
//! use cflow::flows::{Flow, RunStatus, Start, Step, StepError, read_flow};
//! use cflow::{Config, Workspace};
//! use serde_json::json;
//!
//! # async fn example() -> cflow::Result<()> {
//! let workspace = Workspace::open(".", Config::from_env()?).await?;
//! // Steps with `agent: shout` come here.
//! let workspace = workspace.with_executor("shout", async |step: Step| {
//!     let name = step.input["flowInput"]["name"].as_str().ok_or(StepError::other("no name"))?;
//!     Ok(json!({ "greeting": name.to_uppercase() }))
//! });
//! let flow = Flow::from(read_flow("greet.yaml")?);
//! let run = workspace.run(&flow, Start::with_input(json!({ "name": "Ada" }))).await?;
//! assert_eq!(run.status, RunStatus::Completed);
//! # Ok(())
//! # }
//! ```
//!
//! **Invariant:** a step's start is durable before its effects begin, and its result before its
//! successor starts. A step that may have had effects never starts again by itself.

mod agents;
mod assistant;
mod authoring;
mod batch;
mod compiling;
mod control;
mod driver;
mod family;
mod files;
mod history;
mod items;
mod listing;
mod pins;
mod printed;
mod provenance;
mod remarks;
mod report;
mod shelves;
mod start;
mod step;
mod workers;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use cflow_acp::Machine;
pub use cflow_acp::{
    Backend, Discovery, Health, HealthStatus, Manifest, Origin, Profile, Trace, TraceKind,
};
use cflow_audit::Redactor;
#[doc(hidden)]
pub use cflow_compiler::queue_fault;
pub use cflow_compiler::{
    Access, Binding, CfDraft, CfRef, CfVersion, Each, Edge, EdgeOutcome, Effect, EffectType,
    ErrorAction, FlowCall, FlowDraft, FlowFile, FlowPlan, FlowSource, GateSpec, HELLO_WORLD,
    JoinMode, Limits, Node, NodeKind, OnError, OnUpstreamFailure, PinnedProgram, PlanEdge,
    PlanLimits, PlanNode, ProfilePin, Program, Repeat, ResourceProfile, ResourceRequirement,
    Review, Tail, ValueSource, When, decode, file_schema, hello_world, to_yaml,
};
use cflow_core::{Code, Error, Finding, Result};
#[doc(hidden)]
pub use cflow_core::{Exact, parse_json};
pub use cflow_engine::{
    Choice, Decision, EffectState, Hold, Parent, RunMode, RunStatus, Setting, Spent, StepError,
    StepState, StepStatus, Usage, Workers,
};
use cflow_host::steps::{make_private_folder, real_path};
use cflow_host::{Cancel, Home, Location};
use cflow_store::FlowStore;
use tokio::sync::OnceCell;

pub use self::agents::{Agent, Agents, has_sandbox, is_inside_agent};
pub use self::assistant::{Ask, Attachment, Proposal, Revision, Turn};
pub use self::authoring::{Checked, FlowVersion, Snapshot};
pub use self::batch::{BatchReport, BatchRow, BatchSummary};
pub use self::control::RunHandle;
pub use self::files::{read_document, read_flow, read_input};
pub use self::items::{read_items, read_lines};
pub use self::listing::{Changes, Listing, Paging, RunQuery, RunSummary};
pub use self::printed::Printed;
pub use self::remarks::{ChildRun, RefusedTry};
pub use self::report::{RunEvent, RunReport, RunValue};
pub use self::shelves::{Settings, draft_digest};
pub use self::start::{Flow, Start};
use self::step::{AnyExecutor, Outer};
pub use self::step::{Executor, Step};
pub use self::workers::{Post, Queues, Standing, Worker};
use crate::threads::blocking;
use crate::{Config, Gate};
pub use cflow_compiler::stages::Intent;

const DATA: &str = ".cflow";
const STORE: &str = "cflow.sqlite";
/// Manifests in `agents.d` are meant to be committed.
const IGNORED: &str = "/.gitignore\n/cflow.sqlite*\n/tmp/\n";

type Progress = Arc<dyn Fn(&RunEvent) + Send + Sync>;

/// A handle on the flows and runs of one folder. Clones are cheap, and any number of processes may
/// share the folder.
#[derive(Clone)]
pub struct Workspace {
    shared: Arc<Shared>,
    executors: Arc<BTreeMap<String, AnyExecutor>>,
    progress: Option<Progress>,
    cancel: Cancel,
    pause: Cancel,
    /// The step that its runs are, if it drives a subflow.
    outer: Option<Arc<Outer>>,
    queues: Option<Arc<dyn Queues>>,
    /// The flows that it compiles are for workers, which have their own agents.
    has_agents_elsewhere: bool,
    #[cfg(feature = "extract")]
    extractor: crate::extract::Extractor,
}

struct Shared {
    machine: Machine,
    store: FlowStore,
    redactor: Redactor,
    config: Config,
    /// Most flows never need it.
    gate: OnceCell<Gate>,
    /// A secret of this user's, once it has been read.
    signature: OnceLock<Option<String>>,
}

impl Workspace {
    /// Opens the workspace at `root`, making its `.cflow` folder if need be. `config` says where
    /// gated steps are recorded, and its key also chains the ledgers of runs.
    pub async fn open(root: impl AsRef<Path>, config: Config) -> Result<Self> {
        let root = root.as_ref();
        let root = std::path::absolute(root)
            .ok()
            .filter(|it| it.is_dir())
            .and_then(|it| real_path(&it))
            .ok_or_else(|| {
                Error::new(
                    Code::BadFolder,
                    root.display(),
                    "There is no such folder.",
                    "Give the project's own folder.",
                )
            })?;
        let data = root.join(DATA);
        make_private_folder(&data)?;
        let store = FlowStore::open(
            &data.join(STORE),
            config.key.clone(),
            &cflow_host::random_digest()?.name(),
        )
        .await?;
        make_private_folder(&data.join("tmp"))?;
        if !data.join(".gitignore").exists() {
            cflow_host::write_atomically(&data.join(".gitignore"), IGNORED.as_bytes())?;
        }
        let home = std::path::absolute(&config.home).unwrap_or_else(|_| config.home.clone());
        let (machine, redactor) = (Machine { root, home }, Redactor::new(config.key.as_ref()));
        let shared = Arc::new(Shared {
            machine,
            store,
            redactor,
            config,
            gate: OnceCell::new(),
            signature: OnceLock::new(),
        });
        let workspace = Self {
            shared,
            executors: Arc::default(),
            progress: None,
            cancel: Cancel::default(),
            pause: Cancel::default(),
            outer: None,
            queues: None,
            has_agents_elsewhere: false,
            #[cfg(feature = "extract")]
            extractor: Default::default(),
        };
        Ok(workspace.with_executor(cflow_compiler::DEMO_EXECUTOR, step::demo))
    }

    /// The workspace that `folder` is in, if one has been made: the folder itself, or the nearest
    /// above it in the same git repository.
    pub fn find(folder: impl AsRef<Path>) -> Option<PathBuf> {
        let folder = real_path(&std::path::absolute(folder).ok()?)?;
        let top =
            Location::find(Some(&folder)).map_or_else(|_| folder.clone(), |it| it.root.into());
        let mut above = folder.ancestors().take_while(|it| it.starts_with(&top));
        above.find(|it| it.join(DATA).join(STORE).exists()).map(Into::into)
    }

    /// Closes the stores for this handle and all its clones. Nothing is lost without it.
    pub async fn close(self) {
        self.shared.store.close().await;
        if let Some(gate) = self.shared.gate.get() {
            gate.clone().close().await;
        }
    }

    /// The folder in which steps run.
    pub fn root(&self) -> &Path {
        &self.shared.machine.root
    }

    /// A handle on which steps that name the agent `name` are done by `executor`.
    #[must_use]
    pub fn with_executor(&self, name: impl Into<String>, executor: impl Executor) -> Self {
        let mut workspace = self.clone();
        Arc::make_mut(&mut workspace.executors).insert(name.into(), AnyExecutor::new(executor));
        workspace
    }

    /// A handle whose `extract` steps are done by `extractor`.
    #[cfg(feature = "extract")]
    #[must_use]
    pub fn with_extractor(&self, extractor: crate::extract::Extractor) -> Self {
        Self { extractor, ..self.clone() }
    }

    /// A handle that can drive runs whose steps go to [`Workers`], through `queues`.
    #[must_use]
    pub fn with_queues(&self, queues: impl Queues) -> Self {
        Self { queues: Some(Arc::new(queues)), ..self.clone() }
    }

    /// A handle that tells `listener` of each event of the runs that it drives, once it is durable.
    #[must_use]
    pub fn with_progress(&self, listener: impl Fn(&RunEvent) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(listener)), ..self.clone() }
    }

    /// A handle whose runs are cancelled when `cancel` says so. Dropping a run's future is a crash,
    /// not a cancel: its processes end, and it can be resumed.
    #[must_use]
    pub fn with_cancel(&self, cancel: Cancel) -> Self {
        Self { cancel, ..self.clone() }
    }

    /// A handle whose runs stop their steps when `pause` says so, and can be resumed. A step that may
    /// have had effects then waits for a person, as after a crash.
    #[must_use]
    pub fn with_pause(&self, pause: Cancel) -> Self {
        Self { pause, ..self.clone() }
    }

    /// Up to `limit` of the workspace's files that are not ignored, by their paths.
    pub async fn files(&self, limit: usize) -> Result<Vec<String>> {
        let root = self.root().to_owned();
        blocking(move || Ok(cflow_host::steps::list_files(&root, limit))).await
    }

    /// The gate, at this workspace's folder.
    pub async fn gate(&self) -> Result<Gate> {
        let gate =
            self.shared.gate.get_or_try_init(|| Gate::open(self.shared.config.clone())).await?;
        Ok(gate.in_folder(self.root()))
    }

    fn store(&self) -> &FlowStore {
        &self.shared.store
    }

    fn home(&self) -> Result<Home> {
        Home::open(&self.shared.machine.home)
    }

    /// The lock file called `name`.
    fn lock_path(&self, name: &str) -> PathBuf {
        self.root().join(DATA).join("tmp").join(format!("{}.lock", name.replace(['/', '\\'], "-")))
    }

    fn redact(&self, text: &str) -> String {
        self.shared.redactor.text(text).into_owned()
    }

    fn redact_finding(&self, finding: &mut Finding) {
        self.shared.redactor.finding(finding);
    }
}

fn not_found(what: &str, name: &str, next: &str) -> Error {
    Error::new(Code::NotFound, name, format!("There is no such {what}."), next)
}
