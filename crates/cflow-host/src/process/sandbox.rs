//! Confines an agent's writes, on Linux.
//!
//! Landlock lists what is writable, and cannot carve a folder out of it. A private mount namespace
//! does that, where the machine allows one.

use std::io;
use std::path::PathBuf;
use std::process::Command;

/// Where a process and all that it starts may write.
#[derive(Clone, Debug, Default)]
pub struct Sandbox {
    /// Files and folders that it may write. Those that do not exist are left out.
    pub writable: Vec<PathBuf>,
    /// Places inside those that it may not.
    pub protected: Vec<PathBuf>,
}

impl Sandbox {
    /// Whether this machine can enforce one. `CFLOW_SANDBOX=off` says that it is not to.
    pub fn is_available() -> bool {
        std::env::var_os("CFLOW_SANDBOX").is_none_or(|it| it != "off") && platform::is_available()
    }

    /// Confines `command`. With `mounts` it may fail to start, and must then be made anew without.
    pub(super) fn apply(&self, command: &mut Command, mounts: bool) -> io::Result<()> {
        platform::apply(self, command, mounts)
    }
}

#[cfg(target_os = "linux")]
mod platform {
    use std::os::fd::{AsRawFd, OwnedFd};
    use std::os::unix::process::CommandExt;

    use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules};

    use super::*;
    use crate::process::guard::{check, mount_read_only};

    /// What shells and test runners write to, and what keeps nothing.
    const DEVICES: [&str; 7] =
        ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm"];

    fn ruleset(writable: &[PathBuf]) -> Option<OwnedFd> {
        let write = AccessFs::from_write(ABI::V3);
        let rules =
            path_beneath_rules(writable.iter().cloned().chain(DEVICES.map(PathBuf::from)), write);
        Ruleset::default().handle_access(write).ok()?.create().ok()?.add_rules(rules).ok()?.into()
    }

    pub(super) fn is_available() -> bool {
        ruleset(&[]).is_some()
    }

    #[expect(
        unsafe_code,
        reason = "Landlock forbids mounting, so it must come after that, between fork and exec"
    )]
    pub(super) fn apply(sandbox: &Sandbox, command: &mut Command, mounts: bool) -> io::Result<()> {
        let protected: Vec<_> =
            sandbox.protected.iter().filter(|it| mounts && it.exists()).cloned().collect();
        if !protected.is_empty() {
            mount_read_only(command, &protected, None)?;
        }
        let ruleset = ruleset(&sandbox.writable)
            .ok_or_else(|| io::Error::other("Landlock refused its rules"))?;
        let restrict = move || {
            // SAFETY: both calls take only numbers, and the closure owns the descriptor.
            unsafe {
                check(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))?;
                check(libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0))
            }
        };
        // SAFETY: `restrict` makes only system calls, so it is sound in the child of a process with
        // threads.
        unsafe { command.pre_exec(restrict) };
        Ok(())
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use super::*;

    pub(super) fn is_available() -> bool {
        false
    }

    pub(super) fn apply(_: &Sandbox, _: &mut Command, _: bool) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
