//! Reads the tests that are kept out of the work tree: in a git ref, or in a folder elsewhere.

use std::path::Path;

use cflow_core::{Code, Error, RepoPath, Result};
use cflow_gate::change::MAX_PARSED_BYTES;
use cflow_gate::proof::HiddenTests;
use cflow_gate::split::is_test_path;

use super::WorkTree;
use crate::disk::{self, IoContext};
use crate::home::expand_tilde;
use crate::snapshot::is_cache_folder;

const MAX_FILES: usize = 2000;

impl WorkTree {
    /// Each file of `hidden`, by the path that it is to have in the tree.
    pub fn hidden_tests(&self, hidden: &HiddenTests) -> Result<Vec<(RepoPath, Vec<u8>)>> {
        let refuse = |reason: &str| {
            let next =
                "The user can put the tests there, or correct `hidden_tests` in `cflow.toml`.";
            Error::new(
                Code::BadPolicy,
                "hidden_tests",
                format!("`{}` {reason}.", hidden.place),
                next,
            )
            .with_field("place", &hidden.place)
        };
        let mut files = Vec::new();
        if hidden.place.starts_with("refs/") {
            let commit = self
                .commit(&hidden.place)?
                .ok_or_else(|| refuse("is no ref of this clone").with_variant("hidden-no-ref"))?;
            // The ref may be a whole commit of the project, whose code must not replace the change.
            let paths = self.need_git()?.paths_in(&commit)?;
            for path in paths.into_iter().filter(is_test_path).take(MAX_FILES + 1) {
                files.extend(self.file_in(&commit, &path)?.map(|content| (path, content)));
            }
        } else {
            let place = self.locate(&hidden.folder).join(expand_tilde(Path::new(&hidden.place))?);
            let place = dunce::canonicalize(place)
                .map_err(|_| refuse("is no folder").with_variant("hidden-no-folder"))?;
            if self.root.starts_with(&place)
                || (place.starts_with(&self.root) && !place.starts_with(self.home.path()))
            {
                return Err(refuse("must lie outside the work tree").with_variant("hidden-in-tree"));
            }
            read_folder(&place, &hidden.folder, &mut files)?;
        }
        if files.is_empty() {
            return Err(refuse("holds no test file").with_variant("hidden-empty"));
        } else if files.len() > MAX_FILES || files.iter().any(|it| it.1.len() > MAX_PARSED_BYTES) {
            return Err(refuse("holds more than 2,000 files, or one of more than 4 MiB")
                .with_variant("hidden-too-large"));
        }
        Ok(files)
    }
}

fn read_folder(place: &Path, path: &RepoPath, files: &mut Vec<(RepoPath, Vec<u8>)>) -> Result<()> {
    for entry in place.read_dir().at(place)? {
        let entry = entry.at(place)?;
        let name = entry.file_name().into_encoded_bytes();
        if name == b".git" || is_cache_folder(place, &name) || files.len() > MAX_FILES {
            continue;
        }
        let (place, path) = (entry.path(), path.child(&name));
        if entry.file_type().at(&place)?.is_dir() {
            read_folder(&place, &path, files)?;
        } else if place.is_file() {
            files.extend(disk::if_present(std::fs::read(&place)).at(&place)?.map(|it| (path, it)));
        }
    }
    Ok(())
}
