//! Reading a document without following a link, and bounding the process that parses it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use cflow_core::{Code, Error, RepoPath, Result};

use crate::disk;

/// The bytes of the regular file `path` under `root`. No link on the way is followed, not even one
/// that is swapped in meanwhile, and a file that changes as it is read is refused.
pub fn read_regular(root: &Path, path: &RepoPath, limit: u64) -> Result<Vec<u8>> {
    let refuse = |code, message: &str, next: &str| Error::new(code, path, message, next);
    let irregular = || {
        refuse(
            Code::NotRegularFile,
            "It is a link, lies behind one, or is no regular file.",
            "Copy the file itself into the workspace.",
        )
    };
    let fault = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => {
            refuse(Code::Enoent, "There is no such file.", "Check the path.")
        }
        io::ErrorKind::PermissionDenied => {
            refuse(Code::Io, "You may not read it.", "Correct its permissions.")
        }
        _ => irregular(),
    };
    let file = open(root, path).map_err(fault)?;
    let before = file.metadata().ok().filter(|it| it.is_file()).ok_or_else(irregular)?;
    if before.len() > limit {
        return Err(refuse(
            Code::FileTooLarge,
            &format!("It is larger than {} MiB.", limit >> 20),
            "Split it.",
        ));
    }
    let mut bytes = Vec::with_capacity(before.len() as usize);
    (&file).take(limit + 1).read_to_end(&mut bytes).map_err(fault)?;
    let after = disk::locate(root, path).symlink_metadata().map_err(fault)?;
    if disk::stamp(&after) != disk::stamp(&before) {
        return Err(refuse(
            Code::FileChanged,
            "It changed while it was read.",
            "Try again when nothing writes to it.",
        ));
    }
    Ok(bytes)
}

#[cfg(unix)]
fn open(root: &Path, path: &RepoPath) -> io::Result<File> {
    use rustix::fs::{Mode, OFlags, openat};
    // Without NONBLOCK, opening a named pipe would wait for a writer.
    let flags =
        OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    path.names().try_fold(File::open(root)?, |folder, name| {
        Ok(openat(folder, name, flags, Mode::empty())?.into())
    })
}

/// A link that is swapped in between the look and the opening can slip through here.
#[cfg(not(unix))]
fn open(root: &Path, path: &RepoPath) -> io::Result<File> {
    if path.ancestors().any(|it| !it.is_root() && disk::locate(root, &it).is_symlink()) {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    File::open(disk::locate(root, path))
}

/// Keeps this process to `bytes` of memory, and from leaving a core file. Only Unix can.
pub fn limit_own_memory(bytes: u64) {
    #[cfg(unix)]
    for (resource, limit) in
        [(rustix::process::Resource::Data, bytes), (rustix::process::Resource::Core, 0)]
    {
        let _ = rustix::process::setrlimit(
            resource,
            rustix::process::Rlimit { current: Some(limit), maximum: Some(limit) },
        );
    }
    #[cfg(not(unix))]
    let _ = bytes;
}
