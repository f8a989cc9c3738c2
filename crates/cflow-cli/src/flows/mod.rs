//! Flows, their runs and their agents.

mod agents;
mod args;
mod flow;
mod live;
mod runs;
mod summary;
mod worker;

use std::path::PathBuf;

use cflow::flows::{Paging, is_inside_agent};
use cflow::{Cancel, Code, Config, Error, Result, Workspace};

pub(crate) use self::agents::agents;
use self::args::PageArgs;
pub(crate) use self::args::{AgentsArgs, FlowArgs, Place, RunsArgs};
pub(crate) use self::flow::flow;
pub(crate) use self::runs::runs;
pub(crate) use self::worker::{WorkerArgs, worker};
use crate::Output;

/// As a shell reports a program that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

impl Place {
    fn existing(&self) -> Option<PathBuf> {
        let found = Workspace::find(self.workspace.as_deref().unwrap_or(".".as_ref()));
        found.filter(|found| {
            self.workspace
                .as_ref()
                .is_none_or(|named| named.canonicalize().is_ok_and(|it| it == *found))
        })
    }

    pub(crate) async fn open(&self) -> Result<Workspace> {
        let root = self.existing().or_else(|| self.workspace.clone());
        let workspace =
            Workspace::open(root.unwrap_or_else(|| ".".into()), Config::from_env()?).await?;
        #[cfg(feature = "temporal")]
        let workspace = workspace.with_queues(cflow_temporal::Temporal::default());
        Ok(workspace)
    }

    /// Runs `work` on the workspace, which is made if there is none.
    async fn with(&self, work: impl AsyncFnOnce(&Workspace) -> Result<Output>) -> Result<Output> {
        let workspace = self.open().await?;
        let output = work(&workspace).await;
        workspace.close().await;
        output
    }
}

impl PageArgs {
    fn paging(&self) -> Paging {
        Paging::new(Some(self.limit), self.cursor)
    }
}

/// A handle whose runs show their progress, and are cancelled by Ctrl-C.
fn in_foreground(workspace: &Workspace) -> Workspace {
    live::follow(workspace).with_cancel(on_ctrl_c())
}

/// The same for a batch, which Ctrl-C only pauses.
fn batch_in_foreground(workspace: &Workspace) -> Workspace {
    live::follow(workspace).with_pause(on_ctrl_c())
}

/// A second Ctrl-C ends the process at once, which to a run is a crash.
fn on_ctrl_c() -> Cancel {
    let cancel = Cancel::default();
    let handle = cancel.clone();
    tokio::spawn(async move {
        if tokio::signal::ctrl_c().await.is_ok() {
            cancel.cancel();
            let _ = tokio::signal::ctrl_c().await;
            std::process::exit(INTERRUPTED);
        }
    });
    handle
}

fn not_for_agents(what: &str) -> Result<()> {
    if is_inside_agent() {
        let message = "This is a person's decision, and an agent of a flow asked for it.";
        return Err(Error::new(
            Code::NotFromAStep,
            what,
            message,
            "Say in your answer what is needed.",
        ));
    }
    Ok(())
}
