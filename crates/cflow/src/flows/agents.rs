//! The agents that a workspace's steps can name.

use std::path::PathBuf;

use cflow_acp::{
    AGENT_VARIABLE, Backend, Discovered, Health, HealthStatus, Manifest, Origin, PROJECT_MANIFESTS,
    Profile,
};
use cflow_core::{Code, Digest, Error, Finding, Result};
use cflow_host::IoContext;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::{Workspace, blocking};
use crate::agents::unknown_agent;

/// An agent, with what is known of it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Agent {
    /// How it is started, and where that was found.
    #[serde(flatten)]
    pub profile: Profile,
    /// False for a manifest of the project that its user has not accepted.
    pub trusted: bool,
    /// Whether it works, as far as is known.
    pub health: Health,
}

/// Every agent of a workspace.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Agents {
    /// The agents, by id.
    pub agents: Vec<Agent>,
    /// The agent for steps that name none, if there is one.
    pub default_runtime_id: Option<String>,
    /// A finding for each manifest that was left out.
    pub warnings: Vec<Finding>,
}

/// Whether this process was started by an agent that cflow started.
pub fn is_inside_agent() -> bool {
    std::env::var_os(AGENT_VARIABLE).is_some()
}

/// Whether agents' writes are confined on this machine.
pub fn has_sandbox() -> bool {
    cflow_host::process::Sandbox::is_available()
}

impl Workspace {
    /// Lists the agents. It starts none of them: their health is what was last found.
    pub async fn agents(&self) -> Result<Agents> {
        let found = self.discover().await?;
        let default_runtime_id = self.default_agent(&found).await?;
        let agents = found.profiles.into_values().map(|profile| self.describe(profile)).collect();
        Ok(Agents { agents, default_runtime_id, warnings: found.warnings })
    }

    /// The agent `id`. It is not started.
    pub async fn agent(&self, id: &str) -> Result<Agent> {
        Ok(self
            .describe(self.discover().await?.profiles.remove(id).ok_or_else(|| unknown_agent(id))?))
    }

    /// Starts the agent `id` and sees that it answers. No prompt is sent.
    pub async fn check_agent(&self, id: &str) -> Result<Agent> {
        let mut agent = self.agent(id).await?;
        if agent.profile.manifest.backend != Backend::Builtin {
            agent.health =
                self.shared.machine.check_health(&agent.profile, &self.shared.redactor).await?;
        }
        Ok(agent)
    }

    /// Lets the project's agent `id` be started, for as long as its manifest and program stay as
    /// they are. Call it only on a person's word. `seen` is the [`Agent`] that they were shown, as
    /// JSON; a manifest that has changed since is refused.
    pub async fn trust_agent(&self, id: &str, seen: Option<&Value>) -> Result<Agent> {
        let Agent { profile, trusted, .. } = self.agent(id).await?;
        let now = serde_json::json!(profile.manifest);
        let mut fields = now.as_object().into_iter().flatten();
        if seen.is_some_and(|seen| fields.any(|(name, value)| seen[name] != *value)) {
            let message = "The manifest has changed since it was shown.";
            return Err(Error::new(Code::Superseded, id, message, "Load it again, and read it.")
                .with_variant("manifest-changed"));
        } else if !trusted {
            self.home()?;
            self.shared.machine.trust(&profile)?;
        }
        Ok(self.describe(profile))
    }

    /// Writes `manifest` to the project's `.cflow/agents.d`. It is not trusted by that.
    pub async fn save_project_agent(&self, manifest: &Value) -> Result<Agent> {
        let Manifest { id, .. } = Manifest::read(manifest, "manifest")?;
        let own_file = self.project_manifest(&id).await?;
        let new_file = self.root().join(PROJECT_MANIFESTS).join(format!("{id}.json"));
        if own_file.is_none() && new_file.symlink_metadata().is_ok() {
            return Err(Error::new(
                Code::WouldOverwrite,
                format!("{PROJECT_MANIFESTS}/{id}.json"),
                "The file is there, and holds other agents or a manifest that cannot be read.",
                "Choose another id, or edit the file by hand.",
            )
            .with_variant("manifest-file-taken"));
        }
        let path = own_file.unwrap_or(new_file);
        cflow_host::write_atomically(&path, format!("{manifest:#}\n").as_bytes())?;
        self.agent(&id).await
    }

    /// The project's manifest of `id` as its file has it, with no default filled in, and its digest.
    pub async fn project_agent_manifest(&self, id: &str) -> Result<(Value, Digest)> {
        let path = self.project_manifest(id).await?.ok_or_else(|| unknown_agent(id))?;
        let text = cflow_host::read_text(&path)?.ok_or_else(|| unknown_agent(id))?;
        let manifest = serde_json::from_str(&text).map_err(|_| unknown_agent(id))?;
        Ok((manifest, Digest::of(text.as_bytes())))
    }

    /// Removes the project's manifest of `id`, so that a preset of that name applies again.
    pub async fn delete_project_agent(&self, id: &str) -> Result<()> {
        let path = self.project_manifest(id).await?.ok_or_else(|| unknown_agent(id))?;
        std::fs::remove_file(&path).at(&path)
    }

    /// The project's file for `id`. One that it shares with other agents is not rewritten.
    async fn project_manifest(&self, id: &str) -> Result<Option<PathBuf>> {
        let profile = self
            .discover()
            .await?
            .profiles
            .remove(id)
            .filter(|it| it.discovery.source == Origin::Project);
        let Some(path) =
            profile.and_then(|it| it.discovery.manifest_path).map(|it| self.root().join(it))
        else {
            return Ok(None);
        };
        if cflow_host::read_text(&path)?.is_some_and(|text| text.trim_start().starts_with('[')) {
            return Err(Error::new(
                Code::WouldOverwrite,
                path.display(),
                "The file holds a list of agents.",
                "Edit it by hand.",
            )
            .with_variant("manifest-in-list"));
        }
        Ok(Some(path))
    }

    pub(super) async fn discover(&self) -> Result<Discovered> {
        let root = self.root().to_owned();
        let mut found = blocking(move || Ok(cflow_acp::discover(&root))).await?;
        let own =
            self.executors.keys().filter_map(|name| Manifest::plain(name, Backend::Builtin, ""));
        found.profiles.extend(
            own.map(|manifest| {
                (manifest.id.clone(), Profile::new(manifest, Origin::Builtin, None))
            }),
        );
        Ok(found)
    }

    /// The agent of the settings, or else the first that is installed: a preset, or one of the
    /// user's own. Never a project's, which its user may not have read.
    pub(super) async fn default_agent(&self, found: &Discovered) -> Result<Option<String>> {
        let is_usable = |id: &&String| {
            found.profiles.get(*id).is_some_and(|it| self.shared.machine.program(it).is_ok())
        };
        let own = found.profiles.iter().filter(|(_, it)| it.discovery.source == Origin::User);
        let mut candidates = found.presets.iter().chain(own.map(|(id, _)| id));
        let chosen = self.settings().await?.default_runtime_id;
        Ok(chosen.or_else(|| candidates.find(is_usable).cloned()))
    }

    fn describe(&self, profile: Profile) -> Agent {
        let machine = &self.shared.machine;
        let health = match profile.manifest.backend {
            Backend::Builtin => Health::new(&profile.manifest.id, HealthStatus::Available),
            _ => machine.known_health(&profile),
        };
        Agent { trusted: machine.is_trusted(&profile), health, profile }
    }
}
