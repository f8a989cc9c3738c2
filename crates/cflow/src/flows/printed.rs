//! What a command step has printed so far. It is no part of the run's state, so it is kept in a
//! file beside the run's lock, where any process can read it, and it goes when the run ends.

use std::convert::Infallible;
use std::path::PathBuf;
use std::time::Duration;

use cflow_core::{Digest, Result};
use cflow_host::process::Tail;

use super::Workspace;

const REFRESH: Duration = Duration::from_millis(500);

impl Workspace {
    /// The last lines that the command of `step` has printed, with secrets masked. They are empty
    /// before its first half second, and once the run `id` has ended.
    pub async fn printed(&self, id: &str, step: &str) -> Result<String> {
        let id = self.find_run(id).await?.run.id;
        Ok(cflow_host::read_text(&self.printed_file(&id, step))?.unwrap_or_default())
    }

    /// Keeps what [`printed`](Self::printed) gives up to date with `tail`, until it is dropped.
    pub(super) async fn show_printed(&self, id: &str, step: &str, tail: &Tail) -> Infallible {
        // The step must not fail for want of a view of it, so errors are passed over.
        let file = self.printed_file(id, step);
        let _ = std::fs::remove_file(&file);
        let mut shown = String::new();
        loop {
            tokio::time::sleep(REFRESH).await;
            let lines = tail.whole_lines();
            if lines != shown {
                let _ = cflow_host::write_atomically(&file, self.redact(&lines).as_bytes());
                shown = lines;
            }
        }
    }

    pub(super) fn printed_folder(&self, id: &str) -> PathBuf {
        self.lock_path(id).with_extension("printed")
    }

    fn printed_file(&self, id: &str, step: &str) -> PathBuf {
        self.printed_folder(id).join(Digest::of(step.as_bytes()).name())
    }
}
