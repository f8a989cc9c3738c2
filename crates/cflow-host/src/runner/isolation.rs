//! Keeps a run in the scratch tree from reading the live code, and from changing what is the user's.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use bstr::ByteSlice;
use cflow_core::RepoPath;
use cflow_gate::check::Part;
use cflow_gate::ecosystem;

use crate::process::Sandbox;
use crate::{Scratch, WorkTree, disk};

/// The variables that `part` gets in `scratch`. `None` removes one.
pub(super) fn variables(
    tree: &WorkTree,
    scratch: &Scratch,
    part: &Part,
) -> Vec<(String, Option<OsString>)> {
    let mut variables = Vec::new();
    for (name, value) in env::vars_os() {
        let moved = scratch.relocate(value.as_encoded_bytes());
        if let Ok(name) = name.into_string()
            && moved != value.as_encoded_bytes()
        {
            variables.push((name, Some(moved.to_os_str_lossy().into_owned())));
        }
    }
    for (name, value) in ecosystem::listed(|it| it.scratch_variables) {
        variables.push(((*name).into(), value.map(OsString::from)));
    }
    if part.role.installs() {
        for (name, value) in ecosystem::listed(|it| it.scratch_install_variables) {
            variables.push(((*name).into(), Some(value.into())));
        }
    }
    // A target folder shared with the live tree would hold one tree's code for the other.
    let target = cargo_target(tree, scratch, &part.command.folder);
    for name in ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
        variables.push((name.into(), Some(target.clone().into())));
    }
    variables.push(("CFLOW_LIVE_ROOT".into(), Some(tree.root.clone().into())));
    variables
}

fn cargo_target(tree: &WorkTree, scratch: &Scratch, folder: &RepoPath) -> PathBuf {
    let folders = folder.ancestors().map(|it| disk::locate(&scratch.root, &it));
    match folders.filter(|it| it.join("Cargo.toml").exists()).last() {
        Some(workspace) => workspace.join("target"),
        None => tree.data.join("build"),
    }
}

/// The live tree is read-only, and so are the dependencies outside it that both trees share.
pub(super) fn sandbox(tree: &WorkTree, scratch: &Scratch) -> Sandbox {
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
    read_only.extend_from_slice(scratch.linked_dependencies());
    read_only.push(tree.root.clone());
    Sandbox::AllBut { read_only, own: tree.data.clone() }
}
