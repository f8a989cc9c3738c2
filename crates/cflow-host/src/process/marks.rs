//! Finds processes by a variable in their environment. Only Linux has the `/proc` for that.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;
use rustix::process::Pid;

/// How many milliseconds a process gets to finish loading a program.
const MAX_WAITS: u32 = 2000;
/// What Linux allows for arguments and environment together, unless the stack's limit is raised.
const MAX_ENVIRONMENT_BYTES: usize = 2 << 20;

/// The processes that have `mark` in the variable `name`, each with its folder in `/proc`.
pub(super) fn marked(name: &str, mark: &str) -> impl Iterator<Item = (Pid, PathBuf)> {
    let variable = format!("{name}={mark}");
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(move |entry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let environment = environment_of(&entry.path())?;
        environment.split_str("\0").any(|it| it == variable.as_bytes()).then(|| (pid, entry.path()))
    })
}

/// While a process loads a program, its environment reads as empty. One that was just started often
/// does, and would be taken for a stranger.
fn environment_of(process: &Path) -> Option<Vec<u8>> {
    for _ in 0..MAX_WAITS {
        // In one call, since a second may come after the old program's memory is gone.
        let file = File::open(process.join("environ")).ok()?;
        let mut reader = BufReader::with_capacity(MAX_ENVIRONMENT_BYTES, file);
        let environment = reader.fill_buf().ok()?;
        if !environment.is_empty() || !will_have_environment(process)? {
            return Some(environment.to_vec());
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    None
}

/// False for a zombie, a thread of the kernel and a program that was started with no variables.
fn will_have_environment(process: &Path) -> Option<bool> {
    let stat = std::fs::read(process.join("stat")).ok()?;
    // The fields are numbered as in `proc_pid_stat(5)`. The second is a name, in brackets.
    let fields = Vec::from_iter(stat.rsplit_once_str(")")?.1.trim_ascii().split_str(" "));
    let field = |number: usize| fields.get(number - 3).copied();
    let has_memory = field(23)? != b"0";
    let is_loading = field(27)? == b"0";
    let has_variables = field(50)? != field(51)?;
    Some(has_memory && (is_loading || has_variables))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_process_is_found_while_it_loads_a_program() {
        let mark = crate::random_digest().unwrap().name();
        let again = r#"exec sh -c "$0" "$0""#;
        let mut command = Command::new("sh");
        let mut child = command.args(["-c", again, again]).env("MARK", &mark).spawn().unwrap();
        let misses = (0..200).filter(|_| marked("MARK", &mark).next().is_none()).count();
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(misses, 0);
    }

    #[test]
    fn a_process_without_variables_is_not_waited_for() {
        let mut child = Command::new("/bin/sleep").arg("600").env_clear().spawn().unwrap();
        let environment = environment_of(Path::new(&format!("/proc/{}", child.id())));
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(environment, Some(Vec::new()));
    }
}
