//! Keeps a run in a copy, which is the scratch tree or a private clone, from reading the user's
//! code, and from changing what is theirs.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use cflow_core::RepoPath;
use cflow_gate::check::Part;
use cflow_gate::ecosystem;

use crate::process::Sandbox;
use crate::scratch::relocate;
use crate::{Scratch, WorkTree, disk};

/// The copy in which a run is made.
pub(super) struct TreeCopy<'a> {
    tree: &'a WorkTree,
    /// `None` if the run is made in `tree`, and that is a clone.
    scratch: Option<&'a Scratch<'a>>,
}

impl<'a> TreeCopy<'a> {
    /// `None` for a run in the user's own tree.
    pub(super) fn of(tree: &'a WorkTree, scratch: Option<&'a Scratch<'a>>) -> Option<Self> {
        (scratch.is_some() || tree.origin.is_some()).then_some(Self { tree, scratch })
    }

    /// `text` with each mention of the trees that it was copied from pointed at this one.
    pub(super) fn relocate(&self, text: &[u8]) -> Vec<u8> {
        let mut text = text.to_vec();
        if let Some(origin) = &self.tree.origin {
            text = relocate::between_trees(&text, origin, &self.tree.root, self.tree.home.path());
        }
        match self.scratch {
            Some(scratch) => scratch.relocate(&text),
            None => text,
        }
    }

    /// The variables that `part` gets. `None` removes one.
    pub(super) fn variables(&self, part: &Part) -> Vec<(String, Option<OsString>)> {
        let mut variables = Vec::new();
        for (name, value) in env::vars_os() {
            let moved = self.relocate(value.as_encoded_bytes());
            if let Ok(name) = name.into_string()
                && moved != value.as_encoded_bytes()
            {
                variables.push((name, Some(moved.to_os_str_lossy().into_owned())));
            }
        }
        if self.scratch.is_some() {
            for (name, value) in ecosystem::listed(|it| it.scratch_variables) {
                variables.push(((*name).into(), value.map(OsString::from)));
            }
            variables.push(("CFLOW_LIVE_ROOT".into(), Some(self.tree.root.clone().into())));
        }
        if let Some(origin) = &self.tree.origin {
            variables.push(("CFLOW_ORIGIN_ROOT".into(), Some(origin.into())));
        }
        if part.role.installs() {
            for (name, value) in ecosystem::listed(|it| it.scratch_install_variables) {
                variables.push(((*name).into(), Some(value.into())));
            }
        }
        // A target folder shared with the live tree would hold one tree's code for the other.
        let target = self.cargo_target(&part.command.folder);
        for name in ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
            variables.push((name.into(), Some(target.clone().into())));
        }
        variables
    }

    fn cargo_target(&self, folder: &RepoPath) -> PathBuf {
        let root = self.scratch.map_or(&self.tree.root, |scratch| &scratch.root);
        let folders = folder.ancestors().map(|it| disk::locate(root, &it));
        match folders.filter(|it| it.join("Cargo.toml").exists()).last() {
            Some(workspace) => workspace.join("target"),
            None => self.build_folder(),
        }
    }

    /// Where Cargo builds if the command's folder is in no package.
    pub(super) fn build_folder(&self) -> PathBuf {
        self.tree.data.join(if self.scratch.is_some() { "build" } else { "clone-build" })
    }

    pub(super) fn sandbox(&self) -> Sandbox {
        let mut read_only = Vec::from_iter(self.tree.origin.as_deref());
        let Some(scratch) = self.scratch else {
            // A clone lies beside its home, and both may lie in the user's tree.
            let home = self.tree.home.path();
            return sandbox(&read_only, home.parent().unwrap_or(home));
        };
        read_only.extend(scratch.linked_dependencies().iter().map(PathBuf::as_path));
        read_only.push(&self.tree.root);
        sandbox(&read_only, &self.tree.data)
    }
}

/// The `trees` are read-only, and so are the virtual environments that the user's shell knows.
pub(crate) fn sandbox(trees: &[&Path], own: &Path) -> Sandbox {
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&path).map(|programs| programs.join(".."));
    let named = ["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"].into_iter().filter_map(env::var_os);
    let mut read_only = Vec::new();
    for environment in named.map(PathBuf::from).chain(on_path) {
        if environment.join("pyvenv.cfg").exists() {
            read_only.extend(dunce::canonicalize(environment));
        }
    }
    read_only.dedup();
    read_only.extend(trees.iter().map(|tree| tree.to_path_buf()));
    Sandbox::AllBut { read_only, own: own.to_owned() }
}
