//! Tells the project in which a baseline was taken from another that was later made at its path.

use std::path::Path;

use cflow_core::{RepoPath, Result};
use cflow_gate::session::{Absence, Baseline, Landmark};

use crate::git::Git;
use crate::{Home, disk};

const MAX_LANDMARKS: usize = 8;

/// The repository, or without one the folder itself, and some of what lies beside it. So neither a
/// new `.git` nor an editor that replaces files makes it another project.
pub(super) fn landmarks(root: &Path) -> Vec<Landmark> {
    let first = if Git::at(root).is_some() { RepoPath::ROOT.child(".git") } else { RepoPath::ROOT };
    let names = root.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
    // Tools' own dot folders may outlast a project.
    let names = names.filter(|name| !name.as_encoded_bytes().starts_with(b"."));
    let others = names.map(|name| RepoPath::ROOT.child(name.as_encoded_bytes()));
    let mut landmarks = Vec::new();
    for path in [first].into_iter().chain(others).take(MAX_LANDMARKS) {
        if let Some(birth) = disk::birth(&disk::locate(root, &path)) {
            landmarks.push(Landmark { path, birth });
        }
    }
    landmarks
}

/// Why the project in which `baseline` was taken is not at `root`, if it is not.
pub fn absence(home: &Home, root: &str, baseline: &Baseline) -> Result<Option<Absence>> {
    let place = Path::new(root);
    if !place.is_dir() {
        return Ok(Some(Absence::Gone(root.to_owned())));
    }
    let landmarks = &baseline.landmarks;
    let stands = |it: &Landmark| disk::birth(&disk::locate(place, &it.path)) == Some(it.birth);
    if landmarks.iter().any(stands) {
        return Ok(None);
    }
    let home_stands = baseline.home_birth.is_some_and(|it| disk::birth(home.path()) == Some(it));
    if home_stands && !landmarks.is_empty() {
        return Ok(Some(Absence::Replaced));
    }
    // A project that came with its home, from a backup, has new files and its old history.
    let is_same = match (Git::at(place), &baseline.head) {
        (Some(git), Some(mark)) if landmarks.is_empty() || mark.reflog_top.is_none() => {
            git.commit(&mark.commit)?.is_some()
        }
        (Some(git), Some(mark)) => git.has_been_at(mark)?,
        _ => {
            let has_namesake = |it: &Landmark| {
                !it.path.is_root()
                    && it.path.file_name() != ".git"
                    && disk::locate(place, &it.path).exists()
            };
            landmarks.is_empty() || landmarks.iter().any(has_namesake)
        }
    };
    Ok((!is_same).then_some(Absence::Replaced))
}
