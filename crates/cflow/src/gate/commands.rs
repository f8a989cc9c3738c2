//! The commands that would judge a change here, for `init` and `doctor`.

use cflow_core::Result;
use cflow_gate::command::{Reading, VerifyCommand};
use cflow_gate::{check, ecosystem};

use super::Gate;
use super::inspection::{Frame, Inspection};

/// How a project is tested, as far as its files say.
pub(crate) enum Detected {
    Nothing,
    One(String),
    /// Which commands run depends on the change.
    ByPackage,
}

impl Detected {
    /// The command that a policy can name.
    pub(crate) fn command(&self) -> Option<&str> {
        if let Self::One(command) = self { Some(command) } else { None }
    }
}

impl Gate {
    /// The commands that would verify a change here if no card or flag named one, each with what
    /// its words say.
    pub(crate) async fn default_commands(&self) -> Result<Vec<(VerifyCommand, Reading)>> {
        self.with_tree_as_it_is(|it| {
            let (all, files) = (it.policy.all_checks(), it.files());
            let mut commands = Vec::new();
            for check in
                check::complete(all, &it.policy, &it.frame.folder, &[], &files, &it.machine())?
            {
                let reading = check.command.read(&files)?;
                commands.push((check.command, reading));
            }
            Ok(commands)
        })
        .await
    }

    /// The test commands that the project's files point to.
    pub(crate) async fn detected_commands(&self) -> Result<Detected> {
        self.with_tree_as_it_is(|it| {
            let (files, folder) = (it.files(), &it.frame.folder);
            let mut commands = ecosystem::detect_for(&files, &it.machine(), folder, &[])?;
            Ok(match commands.pop() {
                None => Detected::Nothing,
                Some(only) if commands.is_empty() && only.folder == *folder => {
                    Detected::One(only.text)
                }
                Some(_) => Detected::ByPackage,
            })
        })
        .await
    }

    async fn with_tree_as_it_is<T: Send + 'static>(
        &self,
        ask: impl FnOnce(&Inspection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(|gate| {
            let here = gate.locate(None)?;
            let tree = gate.tree(&here.root)?;
            let (now, scan) = tree.take_baseline(&[])?;
            let frame = Frame::of(&now, tree.cover(&now)?, &here.folder);
            ask(&Inspection::new(gate, &tree, &here.root, frame, scan)?)
        })
        .await
    }
}
