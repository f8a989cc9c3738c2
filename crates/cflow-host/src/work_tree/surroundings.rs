//! What lies in a work tree outside its snapshots, and still bears on its tests.

use std::collections::{BTreeSet, VecDeque};
use std::fs::File;
use std::process::{Command, Stdio};
use std::time::SystemTime;

use cflow_core::{Digest, RepoPath};
use cflow_gate::change::Change;
use cflow_gate::detect::Machine;
use cflow_gate::split::is_source;

use super::WorkTree;
use crate::disk;
use crate::git::Worktrees;
use crate::process::without_secrets;
use crate::snapshot::Scan;

impl WorkTree {
    /// Keeps a build cache from standing in for changed source. Python and Cargo go by modification
    /// times, so a backdated file would be tested as it once was. No content is touched.
    pub fn outdate_builds(&self, changes: &[Change]) {
        for change in changes.iter().filter(|change| is_source(&change.path)) {
            // Where this is not allowed, neither was the build that would have made the cache.
            let place = self.locate(&change.path);
            let _ = disk::forget_bytecode(&place);
            if place.symlink_metadata().is_ok_and(|it| it.is_file() && disk::is_backdated(&it)) {
                let _ = File::open(&place).and_then(|file| file.set_modified(SystemTime::now()));
            }
        }
    }

    /// Changes when a dependency is installed, or an ignored `.env` or source file is edited, which
    /// can change a result without changing a snapshot.
    pub fn surroundings(&self, scan: &Scan) -> Digest {
        const MAX_LOOKED_AT: usize = 5000;
        let mut seen = Vec::new();
        let worktrees = Worktrees::of(&self.root);
        let mut pending = VecDeque::from(scan.ignored.clone());
        for _ in 0..scan.ignored.len() + MAX_LOOKED_AT {
            let Some(path) = pending.pop_front() else { break };
            let place = self.locate(&path);
            if place.join("pyvenv.cfg").exists() || path.file_name() == "node_modules" {
                let versions = place.join("lib").read_dir().into_iter().flatten().flatten();
                let folders =
                    versions.map(|it| it.path().join("site-packages")).chain([place.clone()]);
                let packages = folders.flat_map(|it| it.read_dir().into_iter().flatten().flatten());
                let names: BTreeSet<_> =
                    packages.map(|it| it.file_name().into_encoded_bytes()).collect();
                seen.extend(
                    names
                        .into_iter()
                        .filter(|name| !name.starts_with(b".") && name != b"__pycache__"),
                );
                seen.extend(std::fs::read(place.join(".package-lock.json")));
            } else if path.file_name().starts_with(".env") && place.is_file() {
                seen.extend(std::fs::read(place));
            } else if is_source(&path) {
                seen.extend(self.stamp(&path).map(|stamp| stamp.0.to_vec()));
            } else if !place.is_symlink()
                && path.file_name() != "__pycache__"
                && !worktrees.contains(&place)
            {
                let names =
                    place.read_dir().into_iter().flatten().flatten().map(|it| it.file_name());
                pending.extend(
                    names.map(|name| path.child(name.as_encoded_bytes())).collect::<BTreeSet<_>>(),
                );
            }
        }
        Digest::of(&bstr::join("\0", seen))
    }
}

impl Machine for WorkTree {
    fn has_path(&self, path: &RepoPath) -> bool {
        self.locate(path).exists()
    }

    fn has_pytest(&self, python: &str, folder: &RepoPath) -> bool {
        let folder = self.locate(folder);
        let program = if python.contains('/') { folder.join(python) } else { python.into() };
        let mut command = without_secrets(Command::new(program));
        command.args([
            "-c",
            "import importlib.util as u; raise SystemExit(not u.find_spec('pytest'))",
        ]);
        command
            .current_dir(folder)
            .stdin(Stdio::null())
            .output()
            .is_ok_and(|output| output.status.success())
    }
}
