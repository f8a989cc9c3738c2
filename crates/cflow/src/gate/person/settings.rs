//! Reading and editing the project's two settings files.

use std::path::PathBuf;

use cflow_core::{Code, Digest, Error, RepoPath, Result, Severity};
use cflow_gate::policy::{self, Policy};
use cflow_gate::trigger;
use cflow_host::{IoContext, WorkTree};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Gate;

/// One of the project's settings files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SettingsFile {
    /// `cflow.toml`.
    Policy,
    /// `trigger-config.json`.
    Trigger,
}

/// The text of a settings file.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SettingsText {
    /// The file's path from the handle's folder, such as `cflow.toml` or `../cflow.toml`.
    #[serde(default)]
    pub path: String,
    /// Its text; empty if there is no such file.
    pub text: String,
    /// The digest of the text as it was read. A save must bring it back.
    pub digest: Digest,
}

impl SettingsFile {
    fn name(self) -> &'static str {
        match self {
            Self::Policy => policy::FILE_NAME,
            Self::Trigger => trigger::Config::FILE_NAME,
        }
    }

    fn check(self, text: &str) -> Result<()> {
        match self {
            Self::Policy => {
                Policy::parse(&RepoPath::ROOT.child(self.name()), text.as_bytes()).map(drop)
            }
            Self::Trigger => trigger::Config::parse(text).1.map_or(Ok(()), |mut finding| {
                finding.severity = Severity::BadInput;
                Err(finding.into())
            }),
        }
    }
}

impl Gate {
    /// The text of the `file` that applies in this handle's folder.
    pub fn read_settings(&self, file: SettingsFile) -> Result<SettingsText> {
        let (place, path) = self.settings_path(file)?;
        let text = cflow_host::read_text(&place)?.unwrap_or_default();
        Ok(SettingsText { path, digest: Digest::of(text.as_bytes()), text })
    }

    /// Saves `edited` if it is valid and the file is still as it was read.
    pub fn save_settings(&self, file: SettingsFile, edited: &SettingsText) -> Result<SettingsText> {
        file.check(&edited.text)?;
        if self.read_settings(file)?.digest != edited.digest {
            return Err(Error::new(
                Code::Superseded,
                file.name(),
                "The file has changed since it was read.",
                "Load it again.",
            )
            .with_variant("file-changed"));
        }
        // In place, so that its mode, and a link that stands for it, stay.
        let (path, _) = self.settings_path(file)?;
        std::fs::write(&path, &edited.text).at(&path)?;
        self.read_settings(file)
    }

    /// The project's file that applies, or else a new one in this folder: its place on the disk,
    /// and its path from this folder.
    fn settings_path(&self, file: SettingsFile) -> Result<(PathBuf, String)> {
        let here = self.locate(None)?;
        // Not `self.tree`, which waits for the store: this may be called from async code.
        let tree = WorkTree::open(&self.shared.home, here.root.as_ref())?;
        let mut found = (0, here.folder.child(file.name()));
        for (levels_up, folder) in here.folder.ancestors().enumerate() {
            let is_looked_in = file == SettingsFile::Policy || levels_up == 0 || folder.is_root();
            if is_looked_in && tree.stamp(&folder.child(file.name())).is_some() {
                found = (levels_up, folder.child(file.name()));
                break;
            }
        }
        let (levels_up, path) = found;
        if tree.leaves_tree(&path) {
            return Err(Error::new(
                Code::LinkLeavesTree,
                file.name(),
                "It is a link that leads out of the project.",
                "Edit it by hand.",
            )
            .with_variant("settings-file-is-link"));
        }
        Ok((tree.locate(&path), "../".repeat(levels_up) + file.name()))
    }
}
