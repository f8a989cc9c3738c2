//! Follows, line by line, what a test binary writes while it runs.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use crate::next::exit_code;
use crate::run::Run;

/// Runs `command`, and hands `take` each line of its standard output. Returns its status.
pub(crate) fn follow_output(mut command: Command, take: impl FnMut(&[u8])) -> io::Result<i32> {
    let (reader, writer) = io::pipe()?;
    let child = command.stdout(writer.try_clone()?).spawn()?;
    follow(child, reader, writer, take)
}

/// The end of the pipe would never come if a test left a child running. So a line of our own,
/// written when `child` has ended, marks the end.
fn follow(
    mut child: Child,
    reader: impl Read,
    mut writer: impl Write + Send + 'static,
    mut take: impl FnMut(&[u8]),
) -> io::Result<i32> {
    let end = format!("cflow-end-of-log-{}\n", std::process::id());
    let own_end = end.clone();
    let waiter = std::thread::spawn(move || {
        let status = child.wait();
        writer.write_all(own_end.as_bytes()).and(status)
    });
    let (mut reader, mut line) = (BufReader::new(reader), Vec::new());
    while reader.read_until(b'\n', &mut line)? > 0 {
        if let Some(rest) = line.strip_suffix(end.as_bytes()) {
            take(rest);
            break;
        }
        take(&line);
        line.clear();
    }
    waiter.join().map_err(|_| io::Error::other("the wait failed"))?.map(exit_code)
}

/// A file to which a test binary logs its results.
pub(crate) struct LogFile {
    path: PathBuf,
}

impl LogFile {
    pub(crate) fn new(run: &Run) -> Self {
        let mut path = run.folder.join(format!("log-{}", std::process::id()));
        // rustdoc splits the arguments for its tests at white space.
        if path.to_string_lossy().contains(char::is_whitespace) {
            let name = run.folder.file_name().unwrap_or_default().to_string_lossy();
            path = std::env::temp_dir().join(format!("cflow-log{name}-{}", std::process::id()));
        }
        Self { path }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Runs `command`, and hands `take` each line of the log. Returns its status.
    ///
    /// The log is a named pipe, since rustdoc opens it anew for each group of examples.
    #[cfg(unix)]
    #[expect(unsafe_code, reason = "the standard library cannot make a named pipe")]
    pub(crate) fn follow(&self, command: &mut Command, take: impl FnMut(&[u8])) -> io::Result<i32> {
        use std::ffi::{CString, c_char, c_int, c_uint};
        unsafe extern "C" {
            fn mkfifo(path: *const c_char, mode: c_uint) -> c_int;
        }
        let path = CString::new(self.path.as_os_str().as_encoded_bytes())?;
        // SAFETY: `path` ends with a zero, and outlives the call.
        if unsafe { mkfifo(path.as_ptr(), 0o600) } != 0 {
            return Err(io::Error::last_os_error());
        }
        let pipe = std::fs::File::options().read(true).write(true).open(&self.path)?;
        follow(command.spawn()?, pipe.try_clone()?, pipe, take)
    }

    /// Here the log is a plain file, which is looked at a few times a second.
    #[cfg(not(unix))]
    pub(crate) fn follow(
        &self,
        command: &mut Command,
        mut take: impl FnMut(&[u8]),
    ) -> io::Result<i32> {
        let mut child = command.spawn()?;
        let mut taken = Vec::new();
        loop {
            let status = child.try_wait()?;
            let log = std::fs::read(&self.path).unwrap_or_default();
            if !log.starts_with(&taken) {
                taken.clear();
            }
            for line in log[taken.len()..].split_inclusive(|byte| *byte == b'\n') {
                if line.ends_with(b"\n") {
                    take(line);
                    taken.extend(line);
                }
            }
            match status {
                Some(status) => return Ok(exit_code(status)),
                None => std::thread::sleep(std::time::Duration::from_millis(20)),
            }
        }
    }
}

impl Drop for LogFile {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path);
    }
}
