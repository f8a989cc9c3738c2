//! Stands in for `python`, `node` and the like. A command such as `PYTHONPATH=src pytest` replaces
//! the variable that loads a probe, and this puts it back.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use crate::next::{self, Call};
use crate::run::{Run, path_in};

pub(crate) fn run(call: &Call, run: &Run, arguments: &[String]) -> io::Result<i32> {
    let mut command = call.unchanged()?;
    if let Some(probes) = path_in("CFLOW_PROBES") {
        put_probes_back(&mut command, &probes)?;
    }
    if call.name == "poetry"
        && let Some(environment) = poetrys_environment(call, run, arguments)?
    {
        command.env("VIRTUAL_ENV", environment);
    }
    next::become_this(command)
}

fn put_probes_back(command: &mut Command, probes: &Path) -> io::Result<()> {
    let mut folders = Vec::from_iter(path_in("PYTHONPATH").iter().flat_map(env::split_paths));
    // It must come first, or another `sitecustomize` would shadow it.
    if folders.first() != Some(&probes.join("python")) {
        folders.insert(0, probes.join("python"));
        command.env("PYTHONPATH", env::join_paths(folders).map_err(io::Error::other)?);
    }
    let preload = format!("{}/node/preload.cjs", probes.display()).replace('\\', "/");
    let options = env::var("NODE_OPTIONS").unwrap_or_default();
    if !options.contains(&preload) {
        command.env("NODE_OPTIONS", format!("--require \"{preload}\" {options}").trim_end());
    }
    Ok(())
}

/// Poetry names an environment after the project's path, and would give a copy an empty one. So
/// `poetry run` gets that of the tree which was copied, unless this job has installed its own.
fn poetrys_environment(
    call: &Call,
    run: &Run,
    arguments: &[String],
) -> io::Result<Option<PathBuf>> {
    let has_installed = run.folder.with_file_name("poetry-has-installed");
    match arguments
        .iter()
        .map(String::as_str)
        .find(|word| matches!(*word, "install" | "run" | "sync"))
    {
        Some("run") => {}
        Some(_) => return fs::write(has_installed, "").map(|()| None),
        None => return Ok(None),
    }
    if has_installed.exists() || path_in("VIRTUAL_ENV").is_some() || Path::new(".venv").exists() {
        return Ok(None);
    }
    let folder = run.name_of_folder(Path::new("."));
    for original in run.live_root.clone().into_iter().chain(path_in("CFLOW_ORIGIN_ROOT")) {
        let mut question = call.with(&["env", "info", "--path"])?;
        let answer = question.current_dir(original.join(&folder)).env_remove("CFLOW_RUN").output();
        if let Some(answer) = answer.ok().filter(|it| it.status.success()) {
            return Ok(Some(String::from_utf8_lossy(&answer.stdout).trim().into()));
        }
    }
    Ok(None)
}
