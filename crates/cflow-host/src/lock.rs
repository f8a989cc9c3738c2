//! Locks that end with their process, however it ends.

use std::fs::{File, TryLockError};
use std::path::Path;

use cflow_core::Result;

use crate::disk::{IoContext, if_present};

/// A lock on a file.
#[derive(Debug)]
pub struct FileLock {
    _file: File,
}

impl FileLock {
    /// Takes the lock at `path`, alone or beside others that share it. `None` if it is not free.
    pub fn try_take(path: &Path, is_shared: bool) -> Result<Option<Self>> {
        let file = File::options().create(true).append(true).read(true).open(path).at(path)?;
        match if is_shared { file.try_lock_shared() } else { file.try_lock() } {
            Ok(()) => Ok(Some(Self { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).at(path),
        }
    }

    /// Whether some process has the lock at `path` alone.
    pub fn is_held(path: &Path) -> bool {
        let file = if_present(File::open(path)).ok().flatten();
        file.is_some_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}
