//! Finds the changes that git's index holds and a snapshot does not show.

use std::collections::BTreeSet;

use cflow_core::{Digest, RepoPath, Result};
use cflow_gate::staged::{Gap, Staged};

use super::Git;
use super::entries::{ABSENT, Difference, EXECUTABLE, LINK, SUBMODULE};
use crate::disk::{self, IoContext, if_present};
use crate::snapshot::Cover;

impl Git {
    /// What the index has changed since `commit`, or since nothing, that a snapshot under `cover`
    /// does not show as the index has it.
    pub(crate) fn staged(&self, commit: Option<&str>, cover: &Cover) -> Result<Vec<Staged>> {
        let base = commit.map_or_else(|| self.empty_tree(), |commit| Ok(commit.to_owned()))?;
        let differences =
            self.differences("diff-index", &["--cached", "--ita-invisible-in-index", &base])?;
        if differences.is_empty() {
            return Ok(Vec::new());
        }
        let outside_cone = self.outside_cone()?;
        let mut staged = Vec::new();
        let mut files = Vec::new();
        for difference in &differences {
            let Difference { path, old, new } = difference;
            let place = disk::locate(&self.root, path);
            let metadata =
                if_present(place.symlink_metadata()).at(&place)?.filter(|it| !it.is_dir());
            let gap = match (new.mode.as_str(), metadata) {
                (SUBMODULE, _) => self.submodule_gap(difference)?,
                (ABSENT, None) if old.mode != SUBMODULE && cover.was_not_checked_out(path) => {
                    Some(Gap::OutsideCone)
                }
                (ABSENT, None) => None,
                (ABSENT, Some(_)) => Some(Gap::OtherContent),
                (_, None) if outside_cone.contains(path) => Some(Gap::OutsideCone),
                (LINK, Some(metadata)) if metadata.is_symlink() => {
                    let target = disk::read_link(&place).at(&place)?;
                    let id = self.filter(&["hash-object", "--stdin", "--no-filters"], &target)?;
                    (id.trim_ascii_end() != new.id.as_bytes()).then_some(Gap::OtherContent)
                }
                (_, Some(metadata)) if metadata.is_file() => {
                    files.push((difference, disk::mode(&metadata) & 0o100 != 0));
                    continue;
                }
                _ => Some(Gap::OtherContent),
            };
            staged.extend(gap.map(|gap| difference.staged(gap)));
        }

        let paths = Vec::from_iter(files.iter().map(|(difference, _)| &difference.path));
        let ignored = cover.ignored_among(&paths);
        let ids = self.blob_ids(paths.into_iter())?;
        for ((difference, is_executable), id) in files.into_iter().zip(ids) {
            let Difference { path, old, new } = difference;
            let has_other_mode = !cover.ignores_modes && is_executable != (new.mode == EXECUTABLE);
            if id != new.id || has_other_mode {
                staged.push(difference.staged(Gap::OtherContent));
            } else if ignored.contains(path) || (cover.ignores_modes && old.id == new.id) {
                staged.push(difference.staged(Gap::NotCompared));
            }
        }
        Ok(staged)
    }

    /// A submodule's files show its move only if it stands at the new commit, and has the old one.
    fn submodule_gap(&self, Difference { path, old, new }: &Difference) -> Result<Option<Gap>> {
        let Some(submodule) = Self::at(&disk::locate(&self.root, path)) else {
            return Ok(Some(Gap::SubmoduleElsewhere));
        };
        Ok(if submodule.commit("HEAD")?.as_ref() != Some(&new.id) {
            Some(Gap::SubmoduleElsewhere)
        } else if old.mode == SUBMODULE && submodule.commit(&old.id)?.is_none() {
            Some(Gap::SubmoduleShallow)
        } else {
            None
        })
    }

    /// The topmost paths that git tracks and has not put on disk: submodules that are not
    /// initialised, and what a sparse checkout leaves out.
    pub(crate) fn not_checked_out(&self) -> Result<BTreeSet<RepoPath>> {
        let is_missing =
            |path: &RepoPath| disk::locate(&self.root, path).symlink_metadata().is_err();
        let mut paths = BTreeSet::new();
        for path in self.outside_cone()? {
            if !path.ancestors().any(|folder| paths.contains(&folder)) {
                paths.extend(path.ancestors().take_while(is_missing).last());
            }
        }
        if self.root.join(".gitmodules").exists() {
            // In a private copy, a submodule that is checked out is a plain folder of its files.
            let is_empty = |path: &RepoPath| !disk::has_entries(&disk::locate(&self.root, path));
            paths.extend(self.submodules()?.into_keys().filter(is_empty));
        }
        Ok(paths)
    }
}

impl Difference {
    fn staged(&self, gap: Gap) -> Staged {
        Staged { path: self.path.clone(), version: Digest::of_json(&(&self.path, &self.new)), gap }
    }
}
