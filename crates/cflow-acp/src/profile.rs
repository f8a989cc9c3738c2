//! An agent as one machine has it: where its manifest came from, and whether it may be started.

use std::path::{Path, PathBuf};

use cflow_core::{Code, Digest, Error, Finding, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Manifest;

/// Where a manifest came from, the weakest first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Origin {
    /// A program on `PATH` whose name says that it speaks ACP.
    Path,
    /// cflow's own list.
    Preset,
    /// `cflowAgent` in a package under the project's `node_modules`.
    Package,
    /// `~/.config/cflow/agents.d`.
    User,
    /// The project's `.cflow/agents.d`.
    Project,
    /// Code in this process.
    Builtin,
}

/// Where a manifest was found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Discovery {
    /// The kind of place.
    pub source: Origin,
    /// Its file; relative, if that is in the workspace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub manifest_path: Option<PathBuf>,
}

/// A manifest with its defaults filled in, and where it came from. Plans pin one version of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Profile {
    /// Where it was found.
    pub discovery: Discovery,
    /// What it says.
    #[serde(flatten)]
    pub manifest: Manifest,
}

impl Profile {
    /// `manifest`, from `source`.
    pub fn new(manifest: Manifest, source: Origin, manifest_path: Option<PathBuf>) -> Self {
        Self { manifest, discovery: Discovery { source, manifest_path } }
    }
}

/// The two folders that say what an agent's paths mean, and what its user trusts.
#[derive(Clone, Debug)]
pub struct Machine {
    /// The workspace.
    pub root: PathBuf,
    /// cflow's home. Trust is kept there, since a project could bring along anything in its folder.
    pub home: PathBuf,
}

impl Machine {
    /// The full path of `command`, which `profile` names.
    pub(crate) fn find(&self, profile: &Profile, command: &str) -> Result<PathBuf> {
        let manifest = profile.discovery.manifest_path.as_ref().map(|path| self.root.join(path));
        let folder = manifest.as_deref().and_then(Path::parent).unwrap_or(&self.root);
        // A relative entry of `PATH` would let whichever folder this is supply the program.
        let path = std::env::var_os("PATH").unwrap_or_default();
        let path = std::env::join_paths(std::env::split_paths(&path).filter(|it| it.is_absolute()));
        which::which_in(command, path.ok(), folder).map_err(|_| {
            let Manifest { id, install, .. } = &profile.manifest;
            let next =
                install.as_ref().map_or("Install it, or correct the manifest.".into(), |it| {
                    format!("Install it: {it}")
                });
            let message = format!("There is no program `{command}` to run.");
            let finding = Finding::new(Code::RuntimeUnavailable, id, message, next);
            Error::from(finding.with_variant("program-missing").with_field("program", command))
        })
    }

    /// The program of `profile`, unless it is disabled, missing or untrusted. Nothing is started.
    pub fn program(&self, profile: &Profile) -> Result<PathBuf> {
        let Manifest { id, command, assistant_command, enabled, .. } = &profile.manifest;
        if !enabled {
            let next = "Set `enabled` in its manifest.";
            let finding =
                Finding::new(Code::RuntimeUnavailable, id, "The agent is disabled.", next);
            return Err(finding.with_variant("agent-disabled").into());
        } else if !self.is_trusted(profile) {
            let message =
                "The agent comes from this project, and has not been trusted as it now is.";
            return Err(Error::new(
                Code::AgentUntrusted,
                id,
                message,
                format!("Read its manifest, then run `cflow-cli agents trust {id}`."),
            ));
        }
        assistant_command.iter().try_for_each(|it| self.find(profile, it).map(drop))?;
        self.find(profile, command)
    }

    /// Whether `profile` may be started: it is not the project's, or its user has accepted it.
    pub fn is_trusted(&self, profile: &Profile) -> bool {
        let is_foreign = match profile.discovery.source {
            Origin::Package | Origin::Project => true,
            // `npm run` puts the project's own programs on `PATH`.
            _ => self
                .find(profile, &profile.manifest.command)
                .is_ok_and(|it| it.starts_with(self.root.join("node_modules"))),
        };
        !is_foreign || self.receipt(profile).exists()
    }

    /// Accepts `profile` in this workspace, for as long as it and its program stay as they are.
    pub fn trust(&self, profile: &Profile) -> Result<()> {
        cflow_host::write_atomically(&self.receipt(profile), profile.manifest.id.as_bytes())
    }

    fn receipt(&self, profile: &Profile) -> PathBuf {
        let Manifest { command, args, .. } = &profile.manifest;
        // In `node agent.js` it is the first argument that holds the code.
        let code = self
            .find(profile, command)
            .ok()
            .into_iter()
            .chain(args.first().map(|it| self.root.join(it)));
        let code = code.filter(|path| path.starts_with(&self.root) && path.is_file());
        let code: Vec<_> =
            code.map(|path| std::fs::read(path).ok().map(|bytes| Digest::of(&bytes))).collect();
        let name = Digest::of_json(&(self.root.to_string_lossy(), profile, code)).name();
        self.home.join("trusted-agents").join(name)
    }
}
