//! Reading and editing the project's two settings files.

use std::path::PathBuf;

use cflow_core::{Code, Digest, Error, RepoPath, Result, Severity};
use cflow_gate::policy::{self, Policy};
use cflow_gate::trigger;
use cflow_host::IoContext;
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
    /// The file's name.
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
    /// The text of `file` in this handle's folder.
    pub fn read_settings(&self, file: SettingsFile) -> Result<SettingsText> {
        let text = cflow_host::read_text(&self.settings_path(file)?)?.unwrap_or_default();
        Ok(SettingsText { path: file.name().into(), digest: Digest::of(text.as_bytes()), text })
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
            ));
        }
        // In place, so that its mode, and a link that stands for it, stay.
        let path = self.settings_path(file)?;
        std::fs::write(&path, &edited.text).at(&path)?;
        self.read_settings(file)
    }

    fn settings_path(&self, file: SettingsFile) -> Result<PathBuf> {
        let here = self.locate(None)?;
        if self.tree(&here.root)?.leaves_tree(&here.folder.child(file.name())) {
            return Err(Error::new(
                Code::LinkLeavesTree,
                file.name(),
                "It is a link that leads out of the project.",
                "Edit it by hand.",
            ));
        }
        Ok(here.path().join(file.name()))
    }
}
