//! A hook's whole process, against the least that a hook written for Node would take.

use std::fs::File;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;

use super::figures::Target::AtLeast;
use super::figures::{Figure, in_turns, time_of_each};
use super::{Project, peers};
use crate::shell::{built, read};

pub(super) fn against_node(large: &Project) -> Result<()> {
    let node = peers::node()?;
    for (project, files) in [(&Project::new()?, 100), (large, 100_000)] {
        project.fill(files)?;
        project.sh("git add -A; git commit -qm base")?;
        project.start("true")?;
        project.sh("sync -f .")?;
        let write = |path| json!({ "hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": { "file_path": path } });
        let prompt = json!({ "hook_event_name": "UserPromptSubmit", "prompt": "Fix the discount, and add a test." });
        for (work, payload, is_denied) in [
            ("prompt hook", prompt, false),
            ("edit hook that allows", write("src/new.txt"), false),
            ("edit hook that denies", write("other/new.txt"), true),
        ] {
            project.write("../payload.json", &payload.to_string())?;
            let hook = || {
                let mut hook = project.command(built("release", "cflow-cli")?);
                hook.stdin(File::open(project.root.join("../payload.json"))?);
                let answer = read(hook.args(["hook", "claude-code"]))?;
                let is_right =
                    if is_denied { answer.contains("OUT_OF_SCOPE") } else { answer.is_empty() };
                ensure!(is_right, "the {work} answered `{answer}`");
                Ok(())
            };
            let idle = || read(Command::new(&node).args(["-e", "0"]));
            let [ours, theirs] = in_turns([&|| time_of_each(hook), &|| time_of_each(idle)])?;
            let figure = Figure(&format!("{work}, {files} files"), ours);
            figure.speed_against("node -e 0", theirs, AtLeast(5.0));
        }
    }
    Ok(())
}
