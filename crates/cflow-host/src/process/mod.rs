//! Child processes with capped output, which die as a group.

mod blocking;
mod caches;
mod confine;
#[cfg(feature = "steps")]
pub(crate) mod files;
mod group;
mod launch;
#[cfg(unix)]
mod marks;
#[cfg(target_os = "linux")]
mod namespaces;
mod sandbox;
mod tail;

use std::process::Command;

pub(crate) use self::blocking::{Limits, Sequence};
pub use self::confine::{Grant, expand_path, need_confinement, temporary_folder};
pub use self::launch::{Ending, Launch, Process, end_orphans};
pub use self::sandbox::Sandbox;
pub use self::tail::{Tail, printed_text};
use crate::git::REPOSITORY_VARIABLES;
use crate::home::{KEY_FILE_VARIABLE, KEY_VARIABLES};

/// `command` without the audit key, or the variables that would point git elsewhere.
pub(crate) fn without_secrets(mut command: Command) -> Command {
    for name in KEY_VARIABLES.into_iter().chain([KEY_FILE_VARIABLE]).chain(REPOSITORY_VARIABLES) {
        command.env_remove(name);
    }
    command
}

/// Starts a daemon: it outlives its starter, hears no signal meant for that, and opens no console.
pub fn start_detached(mut command: Command) -> std::io::Result<std::process::Child> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const DETACHED_PROCESS: u32 = 8;
        std::os::windows::process::CommandExt::creation_flags(&mut command, DETACHED_PROCESS);
    }
    let null = std::process::Stdio::null;
    command.stdin(null()).stdout(null()).stderr(null()).spawn()
}

/// `text`, to be read by the platform's shell.
pub fn shell(text: &str) -> Command {
    let mut command = without_secrets(Command::new(if cfg!(windows) { "cmd" } else { "/bin/sh" }));
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(&mut command, format!("/d /s /c \"{text}\""));
    #[cfg(not(windows))]
    command.args(["-c", text]);
    command
}
