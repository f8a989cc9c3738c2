//! Tells a run that this user drove here from one that came with a cloned folder, so that merely
//! opening a project never runs its commands.

use cflow_core::{Digest, Result};
use cflow_host::{random_digest, read_text, write_atomically};

use super::Workspace;

const SECRET_FILE: &str = "run-signature";

impl Workspace {
    /// Those of the [interrupted](Self::interrupted) runs that this user was driving in this very
    /// folder. They are safe to resume without asking.
    pub async fn interrupted_here(&self) -> Result<Vec<String>> {
        let mut ids = self.interrupted().await?;
        ids.retain(|id| {
            self.signature(id)
                .is_some_and(|own| read_text(&self.mark_path(id)).is_ok_and(|it| it == Some(own)))
        });
        Ok(ids)
    }

    /// Marks the run `id`. A run without the mark is only resumed when asked.
    pub(super) fn sign(&self, id: &str) {
        if let Some(signature) = self.signature(id) {
            let _ = std::fs::write(self.mark_path(id), signature);
        }
    }

    /// The run's lock file, but on Windows, where a locked file can be neither read nor written.
    fn mark_path(&self, id: &str) -> std::path::PathBuf {
        let lock = self.lock_path(id);
        if cfg!(windows) { lock.with_extension("mark") } else { lock }
    }

    fn signature(&self, id: &str) -> Option<String> {
        let read_secret = || {
            let path = self.home().ok()?.path().join(SECRET_FILE);
            if !path.exists() {
                write_atomically(&path, random_digest().ok()?.name().as_bytes()).ok()?;
            }
            read_text(&path).ok()?
        };
        let secret = self.shared.signature.get_or_init(read_secret).as_ref()?;
        Some(Digest::of_json(&(secret, self.root().to_string_lossy(), id)).name())
    }
}
