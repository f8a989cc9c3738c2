//! The part of the home that isolated runs and steps use: their private copies, and what they set
//! aside.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cflow_core::Result;

use crate::disk::{self, IoContext, if_present, size_of};
use crate::{Home, WorkTree};

/// The file by which a private copy is known to be whole. It is written last, and removed first.
pub(crate) const WHOLE: &str = "baseline";

impl Home {
    pub(crate) fn copies(&self) -> PathBuf {
        self.path().join("worktrees")
    }

    /// The folder for the work that runs and steps did not hand on.
    pub fn aside(&self) -> PathBuf {
        self.path().join("aside")
    }

    /// Whether the work tree at `root` is a private copy. Its snapshots last as long as it does.
    pub fn is_copy(&self, root: &Path) -> bool {
        root.starts_with(self.copies())
    }

    /// The file that is locked, shared, while any copy is being made or removed.
    pub(crate) fn copies_lock(&self) -> Result<File> {
        File::create(self.path().join("worktrees.lock")).at(self.path())
    }

    /// Removes what killed processes have left of private copies, and returns the bytes freed. A
    /// whole copy belongs to a run that has not ended.
    pub fn prune_copies(&self) -> Result<u64> {
        let lock = self.copies_lock()?;
        if lock.try_lock().is_err() {
            return Ok(0);
        }
        let mut freed = 0;
        for copy in children(&self.copies())? {
            if !copy.join(WHOLE).try_exists().at(&copy)? {
                freed += free(&copy)?;
            }
        }
        for root in self.known_roots()?.into_iter().filter(|root| self.is_copy(root)) {
            if !root.try_exists().at(&root)? {
                freed += free(&WorkTree::data_folder(self, &root))?;
            }
        }
        Ok(freed)
    }

    /// Removes what was set aside more than `age` ago, and returns the bytes freed.
    pub fn prune_aside(&self, age: Duration) -> Result<u64> {
        let mut freed = 0;
        for folder in children(&self.aside())? {
            let modified = folder.metadata().and_then(|it| it.modified()).at(&folder)?;
            if modified.elapsed().is_ok_and(|elapsed| elapsed >= age) {
                freed += free(&folder)?;
            }
        }
        Ok(freed)
    }
}

fn children(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = if_present(folder.read_dir()).at(folder)?.into_iter().flatten();
    entries.map(|entry| Ok(entry.at(folder)?.path())).collect()
}

fn free(path: &Path) -> Result<u64> {
    let size = size_of(path);
    disk::remove(path).at(path)?;
    Ok(size)
}
