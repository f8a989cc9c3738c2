//! The gate: the handle, and what it offers.

mod audit;
mod auditor;
pub(crate) mod check;
#[cfg(feature = "hosts")]
pub(crate) mod commands;
mod decisions;
pub(crate) mod diff;
mod evidence;
mod history;
mod hooks;
pub(crate) mod inspection;
pub(crate) mod ledger;
mod person;
mod progress;
pub(crate) mod proving;
mod quotes;
mod receipt;
pub(crate) mod records;
mod sessions;
#[cfg(feature = "flows")]
pub(crate) mod steps;
pub(crate) mod tasks;
mod test_writes;
#[cfg(feature = "flows")]
pub(crate) mod travel;
mod turns;
pub(crate) mod typed_paths;

use std::path::PathBuf;
use std::sync::Arc;

use cflow_audit::{Key, Redactor};
use cflow_core::{Channel, Confinement, Result, SessionId};
use cflow_host::{Home, WorkTree};
use cflow_store::GateStore;
use tokio::runtime::Handle;

pub use self::audit::{Exported, verify_logs};
pub use self::check::{Check, Checked};
pub use self::evidence::Evidence;
pub use self::history::{History, JudgedCommit};
#[cfg(feature = "hosts")]
pub(crate) use self::hooks::checks_every_turn;
pub use self::hooks::hooks_are_on;
pub use self::inspection::{ChangedPath, Ruling};
pub use self::person::{
    FileChange, Overview, Pruned, Question, SettingsFile, SettingsText, Standing, TaskDetail,
    TaskOverview, TestResults, Undo, UndoPlan, UndoStep, Undone,
};
pub use self::progress::Progress;
pub use self::receipt::{Receipt, ReceiptTerms, Verified};
pub use cflow_audit::{Break, ChainReport, Checkpoint, DayReport, Format, Mode};
pub use cflow_core::Kind;
pub use cflow_gate::card::{Card, Draft, Env, Place, StepPart, TaskStep, Tier, Verify};
pub use cflow_gate::contract::Role;
pub use cflow_gate::edit::{Edit, EditEvidence, EditRole};
pub use cflow_gate::history::PolicyHint;
pub use cflow_gate::hook::{Decision, HookCall, HookReply, Host, MAX_PAYLOAD_BYTES, Moment};
pub use cflow_gate::policy::schema as policy_schema;
pub use cflow_gate::proof::{HiddenFailure, Outcome, Proof};
pub use cflow_gate::review::{PlaceToRead, ReadReason, ReadingList};
pub use cflow_gate::session::{Closing, RunSummary, Verdict};
pub use cflow_host::Cancel;

/// Where a gate keeps its data, and the key of its audit chain.
#[derive(Clone, Debug)]
pub struct Config {
    pub(crate) home: PathBuf,
    pub(crate) key: Option<Key>,
}

impl Config {
    /// A gate in the folder `home`, with a plain chain.
    pub fn at(home: impl Into<PathBuf>) -> Self {
        Self { home: home.into(), key: None }
    }

    /// The home and the key that `cflow-cli` would use.
    pub fn from_env() -> Result<Self> {
        Self::from_env_at(Home::default_path()?)
    }

    /// A gate in the folder `home`, with the key that `cflow-cli` would use there.
    pub fn from_env_at(home: impl Into<PathBuf>) -> Result<Self> {
        let config = Self::at(home);
        match Home::audit_key(&config.home)? {
            Some(key) => config.with_audit_key(key),
            None => Ok(config),
        }
    }

    /// Keys the chain with a secret of at least 16 characters.
    pub fn with_audit_key(self, key: impl Into<String>) -> Result<Self> {
        Ok(Self { key: Some(Key::new(key)?), ..self })
    }
}

/// A handle on one gate home. Clones are cheap, and any number of processes may share the home.
#[derive(Clone)]
pub struct Gate {
    pub(crate) shared: Arc<Shared>,
    pub(crate) session: Option<SessionId>,
    /// Stands for the id of a session that was found in the record, where its id may be masked.
    found_stream: Option<ledger::Stream>,
    folder: Option<PathBuf>,
    /// The root of the work tree that its calls are about, once that has been settled.
    root: Option<String>,
    progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    pub(crate) cancel: Cancel,
    /// Whose word its records are: an agent, a hook, or the driver of a flow.
    caller: Channel,
    /// What its checks run in, beside what the policy asks.
    confinement: Confinement,
}

pub(crate) struct Shared {
    pub(crate) home: Home,
    pub(crate) store: GateStore,
    pub(crate) redactor: Redactor,
    pub(crate) mode: Mode,
    runtime: Handle,
    #[cfg(feature = "flows")]
    pub(crate) config: Config,
}

impl Gate {
    /// Opens the home, making it if need be. A damaged, foreign or newer store is refused.
    pub async fn open(config: Config) -> Result<Self> {
        let home = Home::open(&config.home)?;
        let (redactor, mode) = (Redactor::new(config.key.as_ref()), Mode::of(config.key.as_ref()));
        let store =
            GateStore::open(&home.path().join("gate.sqlite"), config.key.clone(), &Home::of_user())
                .await?;
        let shared = Arc::new(Shared {
            home,
            store,
            redactor,
            mode,
            runtime: Handle::current(),
            #[cfg(feature = "flows")]
            config,
        });
        Ok(Self {
            shared,
            session: None,
            found_stream: None,
            folder: None,
            root: None,
            progress: None,
            cancel: Cancel::default(),
            caller: Channel::Agent,
            confinement: Confinement::default(),
        })
    }

    /// Closes the store for this handle and all its clones. Nothing is lost without it.
    pub async fn close(self) {
        self.shared.store.close().await;
    }

    /// A handle whose calls belong to `session`. Without one, tools use the session `unknown`, and
    /// a person's commands use the task that was dispatched last in the work tree.
    #[must_use]
    pub fn session(&self, session: SessionId) -> Self {
        Self { session: Some(session), found_stream: None, ..self.clone() }
    }

    /// A handle that works in `folder` in place of the current one.
    #[must_use]
    pub fn in_folder(&self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: Some(folder.into()), root: None, ..self.clone() }
    }

    /// A handle that tells `listener` how its test runs are getting on.
    #[must_use]
    pub fn with_progress(&self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self { progress: Some(Arc::new(listener)), ..self.clone() }
    }

    /// A handle whose test runs stop when `cancel` says so. Dropping a future does not stop them.
    #[must_use]
    pub fn with_cancel(&self, cancel: Cancel) -> Self {
        Self { cancel, ..self.clone() }
    }

    /// Runs `work` on a thread where it may block. Every operation is plain sequential code there.
    pub(crate) async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let gate = self.clone();
        crate::threads::blocking_on(&self.shared.runtime, move || work(&gate)).await
    }

    /// Finds `cwd`, which is relative to this handle's folder.
    pub(crate) fn locate(&self, cwd: Option<&str>) -> Result<cflow_host::Location> {
        let cwd = cwd.filter(|cwd| !cwd.is_empty()).map(PathBuf::from);
        let folder = match (&self.folder, cwd) {
            (Some(folder), Some(cwd)) if !cwd.starts_with("~") => Some(folder.join(cwd)),
            (folder, cwd) => cwd.or_else(|| folder.clone()),
        };
        cflow_host::Location::find(folder.as_deref())
    }

    pub(crate) fn tree(&self, root: &str) -> Result<WorkTree> {
        self.read()?.need_understood(root)?;
        WorkTree::open(&self.shared.home, root.as_ref())
    }

    pub(crate) fn report(&self, progress: Progress) {
        if let Some(listener) = &self.progress {
            listener(progress);
        }
    }
}
