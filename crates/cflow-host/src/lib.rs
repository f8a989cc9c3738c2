//! What cflow asks of the machine: snapshots, git, scratch trees and child processes.
//!
//! **Invariant:** only [`WorkTree::restore`], [`rewrite`] and the commands that it is asked to run
//! change what the user's files hold. Git is only read, except for the refs of an isolated run, and
//! to fetch what a partial clone lacks. All code that depends on the platform lives here.
//!
//! Everything but a [`process::Process`] blocks; asynchronous callers run it on a thread of its own.
//!
//! This crate is an internal part of `cflow`, which is the one to embed. Its API may change in
//! any release.

mod cancel;
mod copies;
mod disk;
mod git;
mod history;
mod home;
mod lock;
pub mod process;
mod runner;
mod scratch;
mod snapshot;
#[cfg(feature = "steps")]
pub mod steps;
mod work_tree;

pub use cancel::Cancel;
pub use disk::{IoContext, Stamp, read_text, real_path, rewrite, write_atomically};
pub use git::Movement;
pub use history::{HistoryClone, PastCommit};
pub use home::{Home, now, random_digest, variable};
pub use lock::FileLock;
pub use runner::{Runner, StartedJob};
pub use scratch::{LeftOutFile, Scratch};
pub use snapshot::{Cover, Pair, Scan};
pub use work_tree::{
    InUse, Keep, Location, Restored, Stamps, Surroundings, TreeLock, WorkTree, absence,
};
