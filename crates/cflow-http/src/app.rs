//! What the routes share.

use std::collections::{BTreeSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use cflow::flows::{RunHandle, Trace};
use cflow::{Result, Workspace};
use tokio::sync::{Notify, watch};

/// How often writes by other processes are looked for, while anyone listens.
const POLL: Duration = Duration::from_millis(250);
const FILES_KEPT_FOR: Duration = Duration::from_secs(15);
const MAX_FILES: usize = 200_000;
const MAX_INVOCATIONS: usize = 20;

#[derive(Clone)]
pub(crate) struct App {
    pub(crate) workspace: Workspace,
    shared: Arc<Shared>,
}

struct Shared {
    /// Fires when the workspace may have changed.
    changes: watch::Sender<()>,
    has_listener: Notify,
    files: tokio::sync::Mutex<Option<(Instant, Arc<Vec<String>>)>>,
    /// The traces of the assistant's latest calls, by id.
    invocations: Mutex<VecDeque<Invocation>>,
    /// The batches that it drives.
    batches: Mutex<BTreeSet<String>>,
}

#[derive(Clone)]
pub(crate) struct Invocation {
    pub(crate) id: String,
    pub(crate) traces: Vec<Trace>,
    pub(crate) is_done: bool,
}

impl App {
    pub(crate) fn new(workspace: &Workspace) -> Self {
        let (has_listener, files, invocations, batches) = Default::default();
        let shared = Arc::new(Shared {
            changes: watch::Sender::new(()),
            has_listener,
            files,
            invocations,
            batches,
        });
        let changes = shared.changes.clone();
        let app =
            Self { workspace: workspace.with_progress(move |_| changes.send_replace(())), shared };
        tokio::spawn(report(app.clone().watch_other_processes()));
        app
    }

    /// Carries on the runs that this user was driving when their process ended.
    pub(crate) async fn recover(&self) -> Result<()> {
        for id in self.workspace.interrupted_here().await? {
            report(async { self.workspace.resume(&id).await.map(|run| _ = self.drive(run)) }).await;
        }
        Ok(())
    }

    /// Drives `run` in the background, and returns its id.
    pub(crate) fn drive(&self, run: RunHandle) -> String {
        let (id, changes) = (run.id().to_owned(), self.shared.changes.clone());
        tokio::spawn(async move {
            report(async { run.drive().await.map(drop) }).await;
            changes.send_replace(());
        });
        id
    }

    /// Drives the batch `id` in the background, `jobs` runs at a time, unless it is being driven.
    pub(crate) fn drive_batch(&self, id: String, jobs: usize) {
        if !self.batches().insert(id.clone()) {
            return;
        }
        let app = self.clone();
        tokio::spawn(async move {
            report(async { app.workspace.drive_batch(&id, jobs).await.map(drop) }).await;
            app.batches().remove(&id);
            app.shared.changes.send_replace(());
        });
    }

    fn batches(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.shared.batches.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn subscribe(&self) -> watch::Receiver<()> {
        let receiver = self.shared.changes.subscribe();
        self.shared.has_listener.notify_one();
        receiver
    }

    /// One look serves every listener, and without one nothing is looked at.
    async fn watch_other_processes(self) -> Result<()> {
        let mut changes = self.workspace.changes().await?;
        loop {
            if self.shared.changes.is_closed() {
                self.shared.has_listener.notified().await;
            }
            if changes.happened().await? {
                self.shared.changes.send_replace(());
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// The workspace's files. One walk serves all the keystrokes of a search.
    pub(crate) async fn files(&self) -> Result<Arc<Vec<String>>> {
        let mut kept = self.shared.files.lock().await;
        match kept.as_ref().filter(|(at, _)| at.elapsed() < FILES_KEPT_FOR) {
            Some((_, files)) => Ok(Arc::clone(files)),
            None => Ok(Arc::clone(
                &kept.insert((Instant::now(), Arc::new(self.workspace.files(MAX_FILES).await?))).1,
            )),
        }
    }

    pub(crate) fn invocation(&self, id: &str) -> Option<Invocation> {
        self.invocations().iter().find(|it| it.id == id).cloned()
    }

    /// Changes the invocation `id`, which is made if it is new.
    pub(crate) fn update_invocation(&self, id: &str, change: impl FnOnce(&mut Invocation)) {
        let mut invocations = self.invocations();
        if !invocations.iter().any(|it| it.id == id) {
            invocations.push_front(Invocation {
                id: id.into(),
                traces: Vec::new(),
                is_done: false,
            });
            invocations.truncate(MAX_INVOCATIONS);
        }
        invocations.iter_mut().find(|it| it.id == id).map(change);
        self.shared.changes.send_replace(());
    }

    fn invocations(&self) -> MutexGuard<'_, VecDeque<Invocation>> {
        self.shared.invocations.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Work in the background has no request to answer, so its error goes to the log.
async fn report(work: impl Future<Output = Result<()>>) {
    if let Err(error) = work.await {
        eprintln!("{error}");
    }
}
