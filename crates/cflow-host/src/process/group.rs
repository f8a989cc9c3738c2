//! A command and everything that it starts, to be ended together.

pub(super) use platform::Group;

#[cfg(unix)]
mod platform {
    use std::fs::File;
    use std::os::fd::AsRawFd;
    use std::os::unix::process::CommandExt;
    use std::path::{Path, PathBuf};
    use std::process::{Child, Command, Stdio};

    use cflow_core::Result;
    use rustix::process::{Pid, Signal, kill_process, kill_process_group};

    use crate::disk::IoContext;
    use crate::process::marks::marked;

    /// Leads the group and waits on a pipe from cflow. However cflow dies, the pipe closes.
    const WARDEN: &str = "trap '' TERM; read -r _; kill -s TERM 0; sleep 1; kill -s KILL 0";
    /// Marks the environment, so that on Linux a process that left the group can still be found.
    const MARK: &str = "CFLOW_PROCESS_GROUP";
    const WARDEN_OF: &str = "CFLOW_WARDEN_OF";
    const MAX_RESIDENT_KIB: u64 = 4 << 20;

    pub(in crate::process) struct Group {
        warden: Child,
        mark: String,
    }

    impl Group {
        pub(in crate::process) fn new(mark: String) -> Result<Self> {
            let mut warden = crate::process::shell(WARDEN);
            warden
                .process_group(0)
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            warden.env(WARDEN_OF, &mark);
            Ok(Self { warden: warden.current_dir("/").spawn().at(Path::new("/bin/sh"))?, mark })
        }

        pub(in crate::process) fn admit(&self, command: &mut Command) {
            command.process_group(self.warden.id().cast_signed()).env(MARK, &self.mark);
            leave_terminal(command);
        }

        pub(in crate::process) fn follow(&mut self, _: &tokio::process::Child) {}

        /// Asks the members to end. The warden does not listen.
        pub(in crate::process) fn ask_to_end(&self) {
            let _ = kill_process_group(Pid::from_child(&self.warden), Signal::TERM);
        }

        /// Ends what is left of the group with `mark`, whose owner has died, and counts it.
        pub(in crate::process) fn sweep(mark: &str) -> usize {
            let found = marked(MARK, mark).count();
            for (warden, _) in marked(WARDEN_OF, mark) {
                let _ = kill_process_group(warden, Signal::KILL);
            }
            kill_members(mark);
            found
        }

        /// Ends the group. A command that `was_stopped` also loses the processes that left it; one
        /// that ended by itself may have started a build server on purpose.
        pub(in crate::process) fn end(self, was_stopped: bool) {
            if was_stopped {
                // Members go first, so that none can report the death of a test as its failure.
                let _ = kill_process_group(Pid::from_child(&self.warden), Signal::KILL);
                kill_members(&self.mark);
            }
        }

        /// Ends any process past 4 GiB, or half the machine's memory if that is less.
        pub(in crate::process) fn kill_memory_hogs(&self) {
            let kib = |file: PathBuf, name: &str| {
                let text = std::fs::read_to_string(file).ok()?;
                text.split_once(name)?.1.split_whitespace().next()?.parse::<u64>().ok()
            };
            let limit = kib("/proc/meminfo".into(), "MemTotal:").map_or(u64::MAX, |all| all / 2);
            for (member, folder) in marked(MARK, &self.mark) {
                let resident = kib(folder.join("status"), "VmRSS:");
                if resident.is_some_and(|it| it > limit.min(MAX_RESIDENT_KIB)) {
                    let _ = kill_process(member, Signal::KILL);
                }
            }
        }
    }

    /// Kills the processes with `mark`, in the group or out of it.
    fn kill_members(mark: &str) {
        // A member may fork as it is killed, and a killed one takes a moment to go.
        for _ in 0..1000 {
            let left = Vec::from_iter(marked(MARK, mark));
            if left.is_empty() {
                break;
            }
            for (member, _) in left {
                let _ = kill_process(member, Signal::KILL);
            }
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
    }

    /// Takes the terminal from `command`. Its group is in the background, so a prompt such as sudo's
    /// would stop it until its time limit. With no terminal, the prompt fails at once.
    #[expect(unsafe_code, reason = "a process can give up its terminal only by itself")]
    fn leave_terminal(command: &mut Command) {
        let Ok(terminal) = File::open("/dev/tty") else { return };
        let leave = move || {
            // SAFETY: the closure owns the descriptor, and this request takes no argument.
            unsafe { libc::ioctl(terminal.as_raw_fd(), libc::TIOCNOTTY as _) };
            Ok(())
        };
        // SAFETY: `leave` makes one system call. It does not allocate or take a lock, so it is sound
        // in the child of a process with threads.
        unsafe { command.pre_exec(leave) };
    }

    impl Drop for Group {
        fn drop(&mut self) {
            // Until the warden is waited for, its id cannot pass to another process.
            let _ = kill_process_group(Pid::from_child(&self.warden), Signal::KILL);
            let _ = self.warden.wait();
        }
    }
}

#[cfg(windows)]
mod platform {
    use std::io;
    use std::path::Path;
    use std::process::Command;

    use cflow_core::Result;
    use win32job::{ExtendedLimitInfo, Job};

    use crate::disk::IoContext;

    /// A job object. Windows ends its processes when its handle closes, however cflow dies.
    pub(in crate::process) struct Group {
        job: Job,
    }

    impl Group {
        pub(in crate::process) fn new(_mark: String) -> Result<Self> {
            let job =
                Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close());
            Ok(Self { job: job.map_err(io::Error::other).at(Path::new("job object"))? })
        }

        pub(in crate::process) fn admit(&self, _: &mut Command) {}

        /// What `leader` starts from now on is in the job too.
        pub(in crate::process) fn follow(&mut self, leader: &tokio::process::Child) {
            // One that has ended already cannot be assigned, and need not be.
            if let Some(handle) = leader.raw_handle() {
                let _ = self.job.assign_process(handle as isize);
            }
        }

        pub(in crate::process) fn ask_to_end(&self) {}

        pub(in crate::process) fn sweep(_mark: &str) -> usize {
            0
        }

        pub(in crate::process) fn end(self, _was_stopped: bool) {}

        pub(in crate::process) fn kill_memory_hogs(&self) {}
    }
}
