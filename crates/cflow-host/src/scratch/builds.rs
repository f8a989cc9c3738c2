//! The scratch tree's own build folders. They are kept between runs, so that builds are incremental.

use std::path::Path;
use std::{fs, io};

use bstr::ByteSlice;
use cflow_core::{Digest, RepoPath, Result};
use cflow_gate::ecosystem::LeftoverSort;

use super::Scratch;
use crate::disk::{self, IoContext};
use crate::snapshot::build_cache_at;

/// In a copy of a configured folder, the digest of the settings from which it was made.
const COPIED_FROM: &str = ".cflow-copied-from";
/// A larger file is no script of a build.
const MAX_SCRIPT_BYTES: u64 = 64 << 20;

/// Removes from the cache at `place` what its tool would wrongly take over from an earlier run.
pub(super) fn remove_stale_parts(place: &Path) -> io::Result<()> {
    for part in build_cache_at(place).map_or(&[][..], |cache| cache.stale_parts) {
        disk::remove(&place.join(part))?;
    }
    Ok(())
}

impl Scratch<'_> {
    /// Gives the tree each build folder that the user has configured, without what was compiled there.
    pub(super) fn copy_configured_builds(&self) -> Result<()> {
        for path in &self.ignored.caches {
            let (live, own) = (self.tree.locate(path), disk::locate(&self.root, path));
            let cache = build_cache_at(&live).filter(|it| it.sort == LeftoverSort::ConfiguredCache);
            let Some(settings) = cache.and_then(|it| it.content) else { continue };
            let digest = Digest::of(&fs::read(live.join(settings)).at(&live)?).name();
            if disk::read_text(&own.join(COPIED_FROM))?.as_ref() != Some(&digest) {
                disk::remove(&own).and_then(|()| self.copy_scripts(path, false)).at(&own)?;
                fs::write(own.join(COPIED_FROM), digest).at(&own)?;
            }
        }
        Ok(())
    }

    /// Copies the text files under `folder`, or with `is_download` all files. An empty file stays
    /// behind too: it is a stamp, which says that something was built.
    fn copy_scripts(&self, folder: &RepoPath, is_download: bool) -> io::Result<()> {
        fs::create_dir_all(disk::locate(&self.root, folder))?;
        for entry in fs::read_dir(self.tree.locate(folder))? {
            let entry = entry?;
            let path = folder.child(entry.file_name().as_encoded_bytes());
            let (own, metadata) = (disk::locate(&self.root, &path), entry.metadata()?);
            if metadata.is_dir() {
                let name = path.file_name();
                self.copy_scripts(
                    &path,
                    is_download || name.ends_with("-src") || name.ends_with("-subbuild"),
                )?;
            } else if metadata.is_file() && metadata.len() <= MAX_SCRIPT_BYTES {
                let bytes = fs::read(entry.path())?;
                if !bytes.is_empty() && bytes.find_byte(0).is_none() {
                    fs::write(&own, self.relocate(&bytes))?;
                } else if is_download {
                    fs::write(&own, bytes)?;
                } else {
                    continue;
                }
                // What was generated from the live tree's files must look older than any of these.
                let time = if is_download { metadata.modified()? } else { std::time::UNIX_EPOCH };
                disk::set_modified(&own, time + std::time::Duration::from_secs(1))?;
                disk::set_mode(&own, disk::mode(&metadata))?;
            }
        }
        Ok(())
    }
}
