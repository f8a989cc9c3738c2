//! A hook's whole process, against the least that a hook written for Node would take.

use std::fs::File;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::figures::Target::{self, AtLeast, AtMost};
use super::figures::{Figure, Sample, in_turns, time_of_each};
use super::{Project, peers};
use crate::shell::{built, read};

/// With the records of `flow_start`, this leaves the most that can follow a checkpoint.
const SESSION_RECORDS: usize = 10_010;

/// What each edit hook is called, the file that it is asked about, and whether it denies the write.
const EDITS: [(&str, &str, bool); 2] = [
    ("edit hook that allows", "src/new.txt", false),
    ("edit hook that denies", "other/new.txt", true),
];

pub(super) fn against_node(large: &Project) -> Result<()> {
    let node = peers::node()?;
    for (project, files) in [(&Project::new()?, 100), (large, 100_000)] {
        open_task(project, files)?;
        let prompt = json!({ "hook_event_name": "UserPromptSubmit", "prompt": "Fix the discount, and add a test." });
        let edits = EDITS.map(|(work, path, is_denied)| (work, write(path), is_denied));
        for (work, payload, is_denied) in [("prompt hook", prompt, false)].into_iter().chain(edits)
        {
            let idle = || time_of_each(|| read(Command::new(&node).args(["-e", "0"])));
            let [ours, theirs] = in_turns([&|| time_hook(project, &payload, is_denied), &idle])?;
            let figure = Figure(&format!("{work}, {files} files"), ours);
            // A prompt scans the tree, and so has no target in a large one.
            let is_scan = files > 100 && work == "prompt hook";
            let target = if is_scan { Target::None } else { AtLeast(4.0) };
            figure.speed_against("node -e 0", theirs, target);
        }
    }
    Ok(())
}

pub(super) fn in_long_session(long: &Project) -> Result<()> {
    open_task(long, 100)?;
    long.rig(&["session", &SESSION_RECORDS.to_string()])?;
    let new = &Project::new()?;
    open_task(new, 100)?;
    for (work, path, is_denied) in EDITS {
        let hook = |project| time_hook(project, &write(path), is_denied);
        let [ours, plain] = in_turns([&|| hook(long), &|| hook(new)])?;
        let figure = Figure(&format!("{work}, {SESSION_RECORDS} records in its session"), ours);
        figure.time_against("a new session", plain, AtMost(1.3));
    }
    Ok(())
}

fn open_task(project: &Project, files: usize) -> Result<()> {
    project.fill(files)?;
    project.write("cflow.toml", "check_every_turn = true\n")?;
    project.sh("git add -A; git commit -qm base")?;
    project.start("true")?;
    project.sh("sync -f .").map(drop)
}

fn write(path: &str) -> Value {
    json!({ "hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": { "file_path": path } })
}

fn time_hook(project: &Project, payload: &Value, is_denied: bool) -> Result<Sample> {
    project.write("../payload.json", &payload.to_string())?;
    time_of_each(|| {
        let mut hook = project.command(built("release", "cflow-cli")?);
        hook.stdin(File::open(project.root.join("../payload.json"))?);
        let answer = read(hook.args(["hook", "claude-code"]))?;
        let is_right = if is_denied { answer.contains("OUT_OF_SCOPE") } else { answer.is_empty() };
        ensure!(is_right, "the hook answered `{answer}` to {payload}");
        Ok(())
    })
}
