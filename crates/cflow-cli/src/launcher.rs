//! The binary's side of npm's launcher, `packaging/npm/launcher.cjs`.

use std::process::ExitCode;

/// The launcher turns this into 0. It cannot tell 0 itself from death by a real-time signal.
const SUCCESS: u8 = 100;

/// `code`, as whoever started this process is to get it.
pub(crate) fn exit_code(code: ExitCode) -> ExitCode {
    if code == ExitCode::SUCCESS && is_parent() { ExitCode::from(SUCCESS) } else { code }
}

/// The variable holds the launcher's process id, since what this process starts inherits it.
#[cfg(unix)]
fn is_parent() -> bool {
    let parent = std::os::unix::process::parent_id().to_string();
    std::env::var("CFLOW_LAUNCHER").is_ok_and(|launcher| launcher == parent)
}

#[cfg(not(unix))]
fn is_parent() -> bool {
    false
}
