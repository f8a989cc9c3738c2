//! Finds and starts the real program that this one stands in for.

use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, io};

use crate::{go, libtest, rustdoc};

/// The last call that a stand-in passed on, the process that took it, and the programs that it has
/// been given to.
const PASSED_IN: &str = "CFLOW_RELAYED_IN";
const PASSED_CALL: &str = "CFLOW_RELAYED_CALL";
const PASSED_TO: &str = "CFLOW_RELAYED_TO";
const PROGRAM_ENDINGS: &[&str] = if cfg!(windows) { &[".exe", ".cmd", ".bat"] } else { &[""] };

/// How this program was called.
pub(crate) struct Call {
    pub(crate) name: String,
    pub(crate) arguments: Vec<OsString>,
}

impl Call {
    pub(crate) fn arguments_as_text(&self) -> Option<Vec<String>> {
        self.arguments.iter().map(|word| word.to_str().map(String::from)).collect()
    }

    /// The real program, with the arguments as they were given.
    pub(crate) fn unchanged(&self) -> io::Result<Command> {
        self.with(&self.arguments)
    }

    /// The real program, with `arguments`.
    pub(crate) fn with(&self, arguments: &[impl AsRef<OsStr>]) -> io::Result<Command> {
        match self.name.as_str() {
            go::RUNNER => under_users_runner("CFLOW_GO_EXEC", arguments),
            libtest::RUNNER => under_users_runner("CFLOW_CARGO_RUNNER", arguments),
            rustdoc::NAME => {
                let mut command =
                    Command::new(env::var_os("CFLOW_RUSTDOC").unwrap_or("rustdoc".into()));
                command.args(arguments);
                Ok(command)
            }
            _ => self.next_on_path(arguments),
        }
    }

    /// Whether a version manager's shim has sent this very call back, by searching `PATH` again.
    pub(crate) fn was_sent_back(&self) -> bool {
        env::var(PASSED_CALL) == Ok(signature(&self.name, &self.arguments)) && is_same_process()
    }

    fn next_on_path(&self, arguments: &[impl AsRef<OsStr>]) -> io::Result<Command> {
        let mut tried = Vec::new();
        if self.was_sent_back() {
            tried.extend(env::split_paths(&env::var_os(PASSED_TO).unwrap_or_default()));
        }
        let program = programs_called(&self.name).find(|program| !tried.contains(program));
        let program =
            program.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "command not found"))?;
        let mut command = Command::new(&program);
        tried.push(program);
        command.args(arguments).env(PASSED_CALL, signature(&self.name, arguments));
        command.env(PASSED_IN, format!("child of {}", std::process::id()));
        command.env(PASSED_TO, env::join_paths(tried).map_err(io::Error::other)?);
        Ok(command)
    }
}

fn signature(name: &str, arguments: &[impl AsRef<OsStr>]) -> String {
    let mut hasher = DefaultHasher::new();
    for word in arguments {
        word.as_ref().hash(&mut hasher);
    }
    format!("{name} {}", hasher.finish())
}

/// Whether this is the process that took the last call. A shim replaces its own process.
#[cfg(unix)]
fn is_same_process() -> bool {
    let process = env::var(PASSED_IN).unwrap_or_default();
    process == std::process::id().to_string()
        || process == format!("child of {}", std::os::unix::process::parent_id())
}

/// Here a shim starts a new process, so the call alone must tell.
#[cfg(not(unix))]
fn is_same_process() -> bool {
    true
}

/// Every program of this name on `PATH`, but for stand-ins.
fn programs_called(name: &str) -> impl Iterator<Item = PathBuf> {
    let stand_in = format!("{}{}", libtest::RUNNER, env::consts::EXE_SUFFIX);
    let mut programs = Vec::new();
    for folder in env::split_paths(&env::var_os("PATH").unwrap_or_default()) {
        let folder = if folder.as_os_str().is_empty() { ".".into() } else { folder };
        programs.extend(PROGRAM_ENDINGS.iter().map(|end| folder.join(format!("{name}{end}"))));
    }
    programs.into_iter().filter(move |it| is_program(it) && !it.with_file_name(&stand_in).exists())
}

fn is_program(path: &Path) -> bool {
    let Ok(metadata) = path.metadata() else { return false };
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&metadata) & 0o111 == 0 {
        return false;
    }
    metadata.is_file()
}

/// The test binary with which `words` begin, under the user's own runner if `variable` names one.
fn under_users_runner(variable: &str, words: &[impl AsRef<OsStr>]) -> io::Result<Command> {
    let runner = env::var(variable).unwrap_or_default();
    // Cargo and go split it into words too.
    let mut all = runner.split_whitespace().map(OsStr::new).chain(words.iter().map(AsRef::as_ref));
    let mut command = Command::new(all.next().ok_or(io::ErrorKind::InvalidInput)?);
    command.args(all);
    Ok(command)
}

/// Hands this process over to `command`, or where that cannot be done, waits for it.
pub(crate) fn become_this(mut command: Command) -> io::Result<i32> {
    command.env(PASSED_IN, std::process::id().to_string());
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(&mut command));
    #[cfg(not(unix))]
    return wait_for(&mut command);
}

pub(crate) fn wait_for(command: &mut Command) -> io::Result<i32> {
    command.status().map(exit_code)
}

/// As a shell would give it.
pub(crate) fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}

/// Whether the program at `path` holds the ASCII `text`. Asking it might run its tests.
pub(crate) fn holds_text(path: &str, text: &str) -> bool {
    let Ok(file) = std::fs::File::open(path) else { return false };
    let (mut file, mut piece) = (io::BufReader::with_capacity(1 << 16, file), Vec::new());
    let (rest, last) = text.as_bytes().split_at(text.len() - 1);
    // Each piece ends with the text's last byte, and what came before is kept for the comparison.
    while io::BufRead::read_until(&mut file, last[0], &mut piece).is_ok_and(|read| read > 0) {
        if piece.ends_with(text.as_bytes()) {
            return true;
        }
        piece.drain(..piece.len().saturating_sub(rest.len()));
    }
    false
}
