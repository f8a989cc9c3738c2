//! Asking an agent, as both the gate and flows do.

pub(crate) mod review;

use std::path::Path;

use cflow_acp::Assignment;
use cflow_core::{Code, EffectType, Error, StepError};
use cflow_host::{Home, Location, WorkTree};
use serde_json::Value;

use crate::threads::blocking;

pub(crate) fn unknown_agent(id: &str) -> Error {
    let next = "`cflow-cli agents list` shows those that there are; a manifest adds one.";
    Error::new(Code::RuntimeNotFound, id, format!("There is no agent `{id}`."), next)
}

/// Tells an agent what it may do.
pub(crate) fn limits(effects: &[EffectType]) -> String {
    let may = |effect| effects.contains(&effect);
    let files = match (may(EffectType::FileWrite), effects.is_empty()) {
        (true, _) => "You may read and change files in the working folder, and nowhere else.",
        (false, false) => "You may read files in the working folder. Change none.",
        (false, true) => "Answer from the input alone. Read and change no files.",
    };
    let commands = if may(EffectType::Command) {
        "You may run commands."
    } else {
        "Run no command that does more than read."
    };
    format!("{files} {commands} Nobody is there to answer questions.")
}

/// Asks an agent. If it may not write and no sandbox sees to that, snapshots before and after do.
pub(crate) async fn ask_watched(
    assignment: &Assignment,
    prompt: &str,
    schema: &Value,
) -> Result<Value, StepError> {
    let may = |effect| assignment.effects.contains(&effect);
    // Commands need to write their caches, so the sandbox leaves the workspace open to them.
    if may(EffectType::FileWrite)
        || (assignment.confinement.has_sandbox() && !may(EffectType::Command))
    {
        return assignment.ask(prompt, schema).await;
    }
    let (home, folder) = (assignment.machine.home.clone(), assignment.folder.clone());
    let (tree, before) = blocking(move || {
        let tree =
            WorkTree::open(&Home::open(&home)?, Path::new(&Location::find(Some(&folder))?.root))?;
        tree.take_baseline(&[]).map(|(before, _)| (tree, before))
    })
    .await?;
    let answer = assignment.ask(prompt, schema).await;
    let changes =
        blocking(move || tree.diff(before.snapshot, tree.scan(&tree.cover(&before)?)?.snapshot))
            .await?;
    if changes.is_empty() {
        return answer;
    }
    let paths: Vec<_> =
        changes.iter().take(10).map(|change| format!("`{}`", change.path)).collect();
    let message = format!(
        "The step may change no file, and {} changed while it ran. The changes were left as they are.",
        paths.join(", ")
    );
    Err(StepError::new(
        Code::UndeclaredWrite,
        message,
        "Look at them. If they are wanted, give the step `file-write`.",
    )
    .with_variant("undeclared-write")
    .with_field(
        "paths",
        Vec::from_iter(changes.iter().take(10).map(|change| change.path.to_string())),
    )
    .permanent())
}
