//! Finding the work tree that a folder is in.

use std::path::{Path, PathBuf};

use cflow_core::{Code, Error, RepoPath, Result};

use crate::disk;
use crate::git::{Git, Worktrees};
use crate::home::{Home, expand_tilde};

/// A folder, and the work tree that it is in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// The root of the work tree: that of the nearest git repository, or else the folder itself.
    pub root: String,
    /// The folder, from the root.
    pub folder: RepoPath,
}

impl Location {
    /// Finds the work tree of `folder`, which is the current one if `None`.
    pub fn find(folder: Option<&Path>) -> Result<Self> {
        let given = expand_tilde(folder.unwrap_or(Path::new(".")))?;
        let refuse = |cause: &str| {
            Error::new(Code::BadFolder, given.display(), cause, "Give the project's own folder.")
        };
        let real = dunce::canonicalize(&given).ok().filter(|real| real.is_dir());
        let real = real.ok_or_else(|| refuse("There is no such folder."))?;
        // A repository of dotfiles does not make everything under the home one project.
        let user_home = PathBuf::from(Home::of_user());
        let mut above = real.ancestors().take_while(|it| *it == real || *it != user_home);
        let root = above.find(|it| Git::at(it).is_some()).unwrap_or(&real);
        if Git::at(root).is_none() && (root == user_home || root.parent().is_none()) {
            return Err(refuse(
                "It is the home folder or the root of the disk, and no repository.",
            ));
        }
        let folder = disk::within(root, &real).unwrap_or_default();
        Ok(Self {
            root: root.to_str().ok_or_else(|| refuse("Its path is not UTF-8."))?.to_owned(),
            folder,
        })
    }

    /// The folder's full path.
    pub fn path(&self) -> PathBuf {
        disk::locate(Path::new(&self.root), &self.folder)
    }

    /// Whether the work tree is a git repository.
    pub fn is_repository(&self) -> bool {
        Git::at(self.root.as_ref()).is_some()
    }

    /// The same folder as a part of the work tree at `root`, if it lies there. Another work tree
    /// of that repository is no part of it.
    pub fn under(&self, root: &str) -> Option<Self> {
        let own = Path::new(&self.root);
        if own.starts_with(root) && Worktrees::of(root.as_ref()).contains(own) {
            return None;
        }
        Some(Self { root: root.to_owned(), folder: disk::within(Path::new(root), &self.path())? })
    }

    /// A path as a person typed it in this folder, from the root. `None` if it is outside.
    pub fn resolve(&self, typed: &Path) -> Option<RepoPath> {
        if typed.is_absolute() {
            return disk::within(Path::new(&self.root), typed);
        }
        let names = typed.iter().map(<Vec<u8> as bstr::ByteVec>::from_os_str_lossy);
        self.folder.resolve(bstr::join("/", names))
    }
}
