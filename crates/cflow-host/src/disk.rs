//! Files, links and modes, with the differences between platforms kept in one place.

use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bstr::{ByteSlice, ByteVec};
use cflow_core::{Code, Digest, Error, RepoPath, Result};
use cflow_gate::change::Entry;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Turns an I/O error into a coded one that names its path.
pub trait IoContext<T> {
    /// Says that the error is about `path`.
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| {
            let next = match error.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                    "Free some disk space; `cflow-cli prune` may help."
                }
                io::ErrorKind::ReadOnlyFilesystem => "Make its folder writable, then try again.",
                io::ErrorKind::PermissionDenied => {
                    "Correct its permissions, or have git ignore it."
                }
                _ => "Check the path, then try again.",
            };
            Error::new(Code::Io, path.display(), format!("{error}."), next)
                .with_variant("file-error")
                .with_field("said", error.to_string())
        })
    }
}

/// `None` in place of the error that the path does not exist.
pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error)
            if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Ok(None)
        }
        result => result.map(Some),
    }
}

/// The text of a file, in UTF-8 or as its byte order mark says. `None` if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let bytes = if_present(fs::read(path)).at(path)?;
    Ok(bytes.map(|bytes| cflow_core::decode(&bytes).into_owned()))
}

/// Replaces the file at `path` in one step, making its folder if need be.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with_mode(path, bytes, 0o600)
}

/// The same, for a file that is to have `mode` from its first moment.
pub(crate) fn write_with_mode(path: &Path, bytes: &[u8], mode: u16) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(bytes)?;
        set_mode(draft.path(), mode)?;
        draft.persist(path).map(drop).map_err(|error| error.error)
    };
    write().at(path)
}

/// Stores what is costly to work out again.
pub(crate) fn remember(path: &Path, value: &impl Serialize) -> Result<()> {
    write_atomically(path, &serde_json::to_vec(value).map_err(io::Error::from).at(path)?)
}

/// What [`remember`] stored. Losing it costs only time, so no error is reported.
pub(crate) fn recall<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// `path` as the disk has it, with every link followed as far as it exists.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|it| it.symlink_metadata().is_ok())?;
    let rest = path.strip_prefix(existing).ok()?;
    let is_plain = rest.components().all(|it| matches!(it, std::path::Component::Normal(_)));
    let real = dunce::canonicalize(existing).ok().filter(|_| is_plain)?;
    Some(rest.iter().fold(real, |real, name| real.join(name)))
}

/// Replaces a file of the user's in one step. Its mode, and a link that stands for it, stay. A new
/// one gets `mode`.
pub fn rewrite(path: &Path, bytes: &[u8], mode: u16) -> Result<()> {
    let real = real_path(path).ok_or_else(|| io::Error::other("It is a link that leads nowhere"));
    let real = real.at(path)?;
    let mode = if_present(real.metadata()).at(path)?.map_or(mode, |it| self::mode(&it));
    let write = || {
        let folder = real.parent().unwrap_or(&real);
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        set_mode(draft.path(), mode)?;
        draft.persist(&real).map(drop).map_err(|error| error.error)
    };
    write().at(path)
}

/// Removes a file, a link or a whole folder of cflow's own, even one made read-only.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match if_present(fs::symlink_metadata(path))? {
        None => Ok(()),
        Some(metadata) if !metadata.is_dir() => fs::remove_file(path),
        Some(_) => fs::remove_dir_all(path).or_else(|_| {
            set_mode(path, 0o700)?;
            fs::read_dir(path)?.try_for_each(|entry| remove(&entry?.path()))?;
            fs::remove_dir(path)
        }),
    }
}

/// Copies a file, a link or a whole folder, if there is one.
#[cfg(feature = "steps")]
pub(crate) fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let Some(metadata) = if_present(from.symlink_metadata())? else { return Ok(()) };
    fs::create_dir_all(if metadata.is_dir() { to } else { to.parent().unwrap_or(to) })?;
    if metadata.is_dir() {
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(name))?;
        }
    } else if metadata.is_symlink() {
        link(&fs::read_link(from)?, to)?;
    } else if metadata.is_file() {
        fs::copy(from, to)?;
    }
    Ok(())
}

/// The bytes in a file, or in all the files of a folder.
pub(crate) fn size_of(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => {
            path.read_dir().into_iter().flatten().flatten().map(|it| size_of(&it.path())).sum()
        }
        metadata => metadata.map_or(0, |it| it.len()),
    }
}

/// Whether `place` holds exactly the content of `entry`, or nothing if there is none.
pub(crate) fn holds(place: &Path, entry: Option<Entry>) -> io::Result<bool> {
    let content = match if_present(place.symlink_metadata())? {
        None => None,
        Some(metadata) if metadata.is_symlink() => Some(Digest::of(&read_link(place)?)),
        Some(metadata) if metadata.is_file() => {
            Some(crate::snapshot::copy_hashing(&mut fs::File::open(place)?, &mut io::sink())?.0)
        }
        Some(_) => return Ok(false),
    };
    Ok(content == entry.map(|entry| entry.content))
}

/// Sets when the file at `place` seems to have been written, even if it is read-only.
pub(crate) fn set_modified(place: &Path, time: SystemTime) -> io::Result<()> {
    let mut options = fs::File::options();
    #[cfg(windows)]
    {
        const FILE_WRITE_ATTRIBUTES: u32 = 0x100;
        std::os::windows::fs::OpenOptionsExt::access_mode(&mut options, FILE_WRITE_ATTRIBUTES);
    }
    options.read(true).open(place)?.set_modified(time)
}

/// Whether `place` is a folder with anything in it.
pub(crate) fn has_entries(place: &Path) -> bool {
    place.read_dir().is_ok_and(|mut entries| entries.next().is_some())
}

/// Tells what is at `place` from whatever is made there later, if the file system knows when it
/// was made. Writing to it does not change this.
pub(crate) fn birth(place: &Path) -> Option<Digest> {
    let metadata = place.symlink_metadata().ok()?;
    let made = metadata.created().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?;
    Some(Digest::of_json(&(made, inode(&metadata))))
}

/// Removes what Python has cached of the module at `place`. It would trust that cache for a file
/// of the same size that seems to have been written in the same second.
pub(crate) fn forget_bytecode(place: &Path) -> io::Result<()> {
    let Some(stem) = place.file_stem().filter(|_| place.extension().is_some_and(|it| it == "py"))
    else {
        return Ok(());
    };
    let stem = [stem.as_encoded_bytes(), b"."].concat();
    let caches = place.with_file_name("__pycache__").read_dir().into_iter().flatten().flatten();
    let is_stale = |name: &[u8]| name.starts_with(&stem) && name.ends_with(b".pyc");
    caches
        .filter(|it| is_stale(it.file_name().as_encoded_bytes()))
        .try_for_each(|it| fs::remove_file(it.path()))
}

/// Where `path` lies on disk in the tree at `root`.
pub(crate) fn locate(root: &Path, path: &RepoPath) -> PathBuf {
    path.names().fold(root.to_owned(), |place, name| place.join(name.to_os_str_lossy()))
}

/// Where `place` lies in the tree at `root`, if it does.
pub(crate) fn within(root: &Path, place: &Path) -> Option<RepoPath> {
    let names = place.strip_prefix(root).ok()?.iter().map(Vec::from_os_str_lossy);
    RepoPath::parse(bstr::join("/", names))
}

pub(crate) fn read_link(path: &Path) -> io::Result<Vec<u8>> {
    Ok(Vec::from_path_lossy(&fs::read_link(path)?).into_owned())
}

/// What the file system says of a file, enough to tell that nothing has written to it.
///
/// On Unix it holds the change time, which no program can set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp(pub(crate) [u8; 32]);

impl Stamp {
    fn from_parts(parts: [u64; 4]) -> Self {
        Self(std::array::from_fn(|at| parts[at / 8].to_le_bytes()[at % 8]))
    }
}

#[cfg(unix)]
mod platform {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::time::Duration;

    use super::*;

    fn nanos(seconds: i64, nanos: i64) -> u64 {
        seconds.wrapping_mul(1_000_000_000).wrapping_add(nanos).cast_unsigned()
    }

    pub(crate) fn stamp(it: &Metadata) -> Stamp {
        let times = (nanos(it.mtime(), it.mtime_nsec()), nanos(it.ctime(), it.ctime_nsec()));
        Stamp::from_parts([it.len(), it.ino(), times.0, times.1])
    }

    pub(super) fn inode(it: &Metadata) -> u64 {
        it.ino()
    }

    /// When the file was last written to, moved or given another mode.
    pub(crate) fn changed_at(it: &Metadata) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_nanos(nanos(it.ctime(), it.ctime_nsec()))
    }

    /// Whether a write after `now` is sure to change the file's stamp. One that falls in the same
    /// tick of the file system's clock as the last would not.
    pub(crate) fn is_settled(it: &Metadata, now: SystemTime) -> bool {
        let tick = Duration::from_millis(if it.ctime_nsec() == 0 { 2500 } else { 50 });
        changed_at(it) + tick < now
    }

    /// Whether the file was changed well after the time that it claims, as by `cp -p` or `touch -d`.
    pub(crate) fn is_backdated(it: &Metadata) -> bool {
        nanos(it.ctime(), it.ctime_nsec()).saturating_sub(nanos(it.mtime(), it.mtime_nsec()))
            > 50_000_000
    }

    pub(crate) fn mode(it: &Metadata) -> u16 {
        (it.mode() & 0o7777) as u16
    }

    pub(crate) fn set_mode(path: &Path, mode: u16) -> io::Result<()> {
        fs::set_permissions(path, fs::Permissions::from_mode(mode.into()))
    }

    pub(crate) fn link(target: &Path, path: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, path)
    }
}

#[cfg(not(unix))]
mod platform {
    use super::*;

    pub(crate) fn stamp(it: &Metadata) -> Stamp {
        let modified = changed_at(it).duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Stamp::from_parts([it.len(), 0, modified.as_secs(), modified.subsec_nanos().into()])
    }

    pub(super) fn inode(_: &Metadata) -> u64 {
        0
    }

    pub(crate) fn changed_at(it: &Metadata) -> SystemTime {
        it.modified().unwrap_or(SystemTime::UNIX_EPOCH)
    }

    /// Every time that can be read here can also be set, so each file is read each time.
    pub(crate) fn is_settled(_: &Metadata, _: SystemTime) -> bool {
        false
    }

    pub(crate) fn is_backdated(_: &Metadata) -> bool {
        false
    }

    pub(crate) fn mode(it: &Metadata) -> u16 {
        if it.permissions().readonly() { 0o444 } else { 0o644 }
    }

    pub(crate) fn set_mode(path: &Path, mode: u16) -> io::Result<()> {
        let mut permissions = fs::metadata(path)?.permissions();
        permissions.set_readonly(mode & 0o200 == 0);
        fs::set_permissions(path, permissions)
    }

    /// A link needs a privilege. Without it, a folder gets a junction, and a file a second name.
    pub(crate) fn link(target: &Path, path: &Path) -> io::Result<()> {
        let full = path.parent().unwrap_or(path).join(target);
        // Its target may not have been copied yet, and in `node_modules` links lead to folders.
        if full.is_file() {
            std::os::windows::fs::symlink_file(target, path).or_else(|_| fs::hard_link(&full, path))
        } else {
            std::os::windows::fs::symlink_dir(target, path)
                .or_else(|_| junction::create(&full, path))
        }
    }
}

#[cfg(feature = "steps")]
pub(crate) use platform::changed_at;
use platform::inode;
pub(crate) use platform::{is_backdated, is_settled, link, mode, set_mode, stamp};
