//! Confines the writes of a step, a check or a scratch run, on Linux.
//!
//! Landlock lists what is writable, and cannot carve a folder out of it. A private mount namespace
//! does that, where the machine allows one.

use std::io;
use std::path::PathBuf;
use std::process::Command;

/// Where a process and all that it starts may write.
#[derive(Clone, Debug)]
pub enum Sandbox {
    /// The process is not started unless this can be enforced.
    Only {
        /// Files and folders that it may write. Those that do not exist are left out.
        writable: Vec<PathBuf>,
        /// Places inside those that it may not.
        protected: Vec<PathBuf>,
        /// Whether it has only a loopback of its own.
        is_offline: bool,
    },
    /// For a scratch run. Where this cannot be enforced, its copies are the only protection.
    AllBut {
        /// Folders that it may not write.
        read_only: Vec<PathBuf>,
        /// Stays writable, even inside one of those.
        own: PathBuf,
    },
}

impl Sandbox {
    /// Whether this machine can confine writes. `CFLOW_SANDBOX=off` says that it is not to.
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
    use std::path::Path;

    use landlock::{
        ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
        path_beneath_rules,
    };

    use super::*;
    use crate::process::namespaces::{check, leave_network, mount_read_only};

    /// What shells and test runners write to, and what keeps nothing.
    const DEVICES: [&str; 7] =
        ["/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts", "/dev/shm"];

    pub(super) fn is_available() -> bool {
        ruleset(&[]).is_some()
    }

    pub(super) fn apply(sandbox: &Sandbox, command: &mut Command, mounts: bool) -> io::Result<()> {
        match sandbox {
            Sandbox::Only { writable, protected, is_offline } => {
                let protected: Vec<_> =
                    protected.iter().filter(|it| it.exists()).cloned().collect();
                if mounts && !protected.is_empty() {
                    mount_read_only(command, &protected, None)?;
                }
                if *is_offline {
                    leave_network(command);
                }
                let refused = || io::Error::other("Landlock refused its rules");
                restrict(command, ruleset(writable).ok_or_else(refused)?);
            }
            Sandbox::AllBut { read_only, own } if mounts => {
                mount_read_only(command, read_only, Some(own))?;
            }
            // This also keeps the run from making new entries in the folders above those.
            Sandbox::AllBut { read_only, own } => {
                let mut writable = vec![own.clone()];
                add_all_but(Path::new("/"), read_only, &mut writable);
                if let Some(ruleset) = ruleset(&writable) {
                    restrict(command, ruleset);
                }
            }
        }
        Ok(())
    }

    fn ruleset(writable: &[PathBuf]) -> Option<OwnedFd> {
        let write = AccessFs::from_write(ABI::V3);
        let rules =
            path_beneath_rules(writable.iter().cloned().chain(DEVICES.map(PathBuf::from)), write);
        // Before Linux 5.19, Landlock denies every move between folders, which compilers make.
        let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        let ruleset =
            ruleset.handle_access(AccessFs::Refer).ok()?.set_compatibility(CompatLevel::BestEffort);
        ruleset.handle_access(write).ok()?.create().ok()?.add_rules(rules).ok()?.into()
    }

    #[expect(
        unsafe_code,
        reason = "Landlock forbids mounting, so it must come after that, between fork and exec"
    )]
    fn restrict(command: &mut Command, ruleset: OwnedFd) {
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
    }

    fn add_all_but(folder: &Path, read_only: &[PathBuf], writable: &mut Vec<PathBuf>) {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let path = entry.path();
            // A rule on a link would be a rule on its target.
            if read_only.contains(&path) || path.is_symlink() {
                continue;
            } else if read_only.iter().any(|it| it.starts_with(&path)) {
                add_all_but(&path, read_only, writable);
            } else {
                writable.push(path);
            }
        }
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        /// The namespace is tested through the binary; this is the way that a machine may never take.
        #[test]
        fn under_landlock_a_command_writes_everywhere_but_the_live_tree() {
            let top = tempfile::tempdir().unwrap();
            let [live, own, other] =
                ["live", "live/own", "other"].map(|name| top.path().join(name));
            for folder in [&own, &other] {
                std::fs::create_dir_all(folder).unwrap();
            }
            std::fs::write(live.join("kept"), "whole").unwrap();
            let script = "echo > live/kept; rm -f live/kept; touch live/new live/own/a other/b";
            let mut command = Command::new("sh");
            command.args(["-c", script]).current_dir(top.path());
            let sandbox = Sandbox::AllBut { read_only: vec![live.clone()], own: own.clone() };
            sandbox.apply(&mut command, false).unwrap();
            command.output().unwrap();
            assert_eq!(std::fs::read_to_string(live.join("kept")).unwrap(), "whole");
            let made = [live.join("new"), own.join("a"), other.join("b")].map(|it| it.exists());
            assert_eq!(made, [false, true, true]);
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use super::*;

    pub(super) fn is_available() -> bool {
        false
    }

    pub(super) fn apply(sandbox: &Sandbox, _: &mut Command, _: bool) -> io::Result<()> {
        match sandbox {
            Sandbox::Only { .. } => Err(io::ErrorKind::Unsupported.into()),
            Sandbox::AllBut { .. } => Ok(()),
        }
    }
}
