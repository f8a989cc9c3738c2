//! Keeps the steps of different runs from writing in one folder at once.

use std::path::{Path, PathBuf};
use std::time::Duration;

use cflow_core::Digest;
use cflow_engine::{Claim, EffectState, StepError};
use cflow_host::Cancel;
use cflow_host::FileLock;
use serde_json::json;

use super::Link;
use super::link::stopped;
use crate::flows::Workspace;

const LOCK_POLL: Duration = Duration::from_millis(50);

/// Waits until `folder` can be claimed so. The engine sees to that within one run; this does between
/// runs, and for the moment of a merge.
pub(super) async fn lock_tree(
    workspace: &Workspace,
    folder: &Path,
    claim: Claim,
    link: &Link,
    stop: &Cancel,
) -> Result<Option<FileLock>, StepError> {
    // A flow that a step started would wait for ever for that step.
    if claim == Claim::None || std::env::var_os("CFLOW_RUN_ID").is_some() {
        return Ok(None);
    }
    let path = tree_lock_path(workspace, folder);
    let mut link = Some(link);
    loop {
        let untouched = |error: StepError| error.with_effects(EffectState::None);
        if let Some(lock) =
            FileLock::try_take(&path, claim == Claim::Shared).map_err(|it| untouched(it.into()))?
        {
            return Ok(Some(lock));
        }
        if let Some(link) = link.take() {
            link.note("tree.waiting", json!({}));
        }
        stop.run_until_cancelled(tokio::time::sleep(LOCK_POLL))
            .await
            .ok_or_else(|| untouched(stopped()))?;
    }
}

pub(super) fn tree_lock_path(workspace: &Workspace, folder: &Path) -> PathBuf {
    workspace
        .lock_path(&format!("tree-{}", Digest::of(folder.as_os_str().as_encoded_bytes()).name()))
}
