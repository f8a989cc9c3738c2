//! The work that git does for isolated steps and runs.

use std::path::Path;

use bstr::ByteSlice;
use cflow_core::Result;
use cflow_gate::change::{Change, Form};

use super::Git;
use crate::WorkTree;
use crate::disk::IoContext;

/// The author where the user has told git of none.
const STAND_IN: [&str; 4] = ["-c", "user.name=cflow", "-c", "user.email=cflow@localhost"];

impl Git {
    /// Makes the branch `name`: `base` with `changes`, whose content `tree` has. It uses an index
    /// of its own, and runs no commit hook.
    pub(crate) fn commit_branch(
        &self,
        tree: &WorkTree,
        changes: &[Change],
        base: &str,
        name: &str,
        message: &str,
    ) -> Result<()> {
        let reference = format!("refs/heads/{name}");
        if self.commit(&reference)?.is_some() {
            return Ok(());
        }
        let folder = tempfile::tempdir_in(&tree.data).at(&tree.data)?;
        let git = Self { root: self.root.clone(), index: Some(folder.path().join("index")) };
        let line = |output: Vec<u8>| output.trim_ascii_end().to_str_lossy().into_owned();
        let mut entries = Vec::new();
        for change in changes {
            let (mode, object) = match change.new {
                None => ("0", "0".repeat(base.len())),
                Some(entry) => {
                    // With its path, the project's line endings and filters apply as in `git add`.
                    let (mode, filters) = match entry.form {
                        Form::Link => ("120000", "--no-filters".into()),
                        Form::File(mode) => (
                            if mode & 0o100 == 0 { "100644" } else { "100755" },
                            format!("--path={}", change.path),
                        ),
                    };
                    let content = tree.objects.get(entry.content)?;
                    (mode, line(git.filter(&["hash-object", "-w", "--stdin", &filters], &content)?))
                }
            };
            entries.extend(
                [format!("{mode} {object}\t").as_bytes(), change.path.as_bytes(), b"\0"].concat(),
            );
        }
        git.read(&["read-tree", base])?;
        git.filter(&["update-index", "--add", "--replace", "-z", "--index-info"], &entries)?;
        let root = line(git.read(&["write-tree"])?);
        let author =
            if git.read(&["var", "GIT_COMMITTER_IDENT"]).is_ok() { &[][..] } else { &STAND_IN };
        let commit = [author, &["commit-tree", "--no-gpg-sign", "-p", base, &root]].concat();
        let commit = line(git.filter(&commit, message.as_bytes())?);
        git.read(&["update-ref", &reference, &commit, ""]).map(drop)
    }

    /// Merges `[ours, old, theirs]`, working under `folder`. `None` if they clash or are not text.
    pub(crate) fn merge_lines(folder: &Path, sides: [&[u8]; 3]) -> Result<Option<Vec<u8>>> {
        const NAMES: [&str; 3] = ["ours", "old", "theirs"];
        let folder = tempfile::tempdir_in(folder).at(folder)?;
        for (name, bytes) in NAMES.iter().zip(sides) {
            std::fs::write(folder.path().join(name), bytes).at(folder.path())?;
        }
        let git = Self { root: folder.path().to_owned(), index: None };
        Ok(git.read(&[&["merge-file", "--stdout"][..], &NAMES].concat()).ok())
    }
}
