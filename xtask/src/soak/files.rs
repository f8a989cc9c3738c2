//! What a user's folder holds, read without cflow.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::shell::{command, read};

/// cflow's own data, the test command's report, and git's files, which `git gc` rearranges.
const NOT_THE_USERS: [&str; 3] = [".cflow", "report.xml", ".git"];
/// What git holds, but for the refs of isolated runs.
const GIT_STATE: &str = "cat .git/config .git/HEAD; git ls-files --stage -v
git for-each-ref | grep -v '\trefs/cflow/\\|\trefs/heads/cflow/'";

#[derive(PartialEq)]
enum Entry {
    File(Permissions, Vec<u8>),
    Link(PathBuf),
    Git(String),
}

/// Every file and link, and git's settings, index and refs.
pub(super) struct Files(BTreeMap<PathBuf, Entry>);

impl Files {
    pub(super) fn read(root: &Path) -> Result<Self> {
        let (mut files, mut folders) = (BTreeMap::new(), vec![root.to_owned()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder)? {
                let place = entry?.path();
                let path = place.strip_prefix(root)?.to_owned();
                if NOT_THE_USERS.iter().any(|it| path == Path::new(it)) {
                    continue;
                }
                let metadata = place.symlink_metadata()?;
                if metadata.is_dir() {
                    folders.push(place);
                } else if metadata.is_symlink() {
                    files.insert(path, Entry::Link(place.read_link()?));
                } else {
                    files.insert(path, Entry::File(metadata.permissions(), fs::read(place)?));
                }
            }
        }
        let state = read(command("sh").args(["-ec", GIT_STATE]).current_dir(root))?;
        files.insert(".git".into(), Entry::Git(state));
        Ok(Self(files))
    }

    /// The paths at which this differs from `other`.
    pub(super) fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a Path> {
        let added = other.0.keys().filter(|path| !self.0.contains_key(*path));
        let paths = self.0.keys().chain(added);
        paths.filter(|path| self.0.get(*path) != other.0.get(*path)).map(PathBuf::as_path)
    }

    /// Fails if anything differs from `before`, except where a change `is_allowed`.
    pub(super) fn check_against(
        &self,
        before: &Self,
        is_allowed: impl Fn(&Path) -> bool,
    ) -> Result<()> {
        let changed = Vec::from_iter(self.differences(before).filter(|path| !is_allowed(path)));
        ensure!(changed.is_empty(), "a user's file changed: {changed:?}");
        Ok(())
    }

    pub(super) fn agrees_with(&self, other: &Self, path: &Path) -> bool {
        self.0.get(path) == other.0.get(path)
    }
}

/// Whether `path` is the half-written copy that a kill may leave beside a file that it was to
/// replace. It must be gone once the work has been carried on.
pub(super) fn is_draft(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(".cflow-undo-"))
}
