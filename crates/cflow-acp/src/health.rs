//! Whether an agent works. A check sends no prompt, so it costs nothing, and its result is kept.

use std::path::PathBuf;
use std::time::Duration;

use cflow_audit::Redactor;
use cflow_core::{Code, Digest, Finding, Result, StepError, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::trace::clip;
use crate::{Assignment, Backend, Machine, Profile, client, plain};

const KEPT_FOR: Duration = Duration::from_secs(600);
const TIME_LIMIT: Duration = Duration::from_secs(20);

/// Whether an agent can be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum HealthStatus {
    /// It answered. Some agents find out only at the first prompt that they are signed out.
    Available,
    /// Its program is there, and has not been started lately.
    Unchecked,
    /// It is missing, untrusted or signed out, or did not answer.
    Unavailable,
    /// Its manifest turns it off.
    Disabled,
}

/// What is known of an agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Health {
    /// The agent.
    pub runtime_id: String,
    /// Whether it can be used.
    pub status: HealthStatus,
    /// When that was found.
    pub checked_at: Timestamp,
    /// How long the check took.
    pub latency_ms: u64,
    /// The version that it gave.
    pub version: Option<String>,
    /// What is wrong, and what to do about it.
    pub error: Option<Finding>,
}

impl Health {
    /// The health of `id`, as of now.
    pub fn new(id: &str, status: HealthStatus) -> Self {
        Self {
            runtime_id: id.into(),
            status,
            checked_at: cflow_host::now(),
            latency_ms: 0,
            version: None,
            error: None,
        }
    }
}

impl Machine {
    /// What is known of `profile` without starting it.
    pub fn known_health(&self, profile: &Profile) -> Health {
        let id = &profile.manifest.id;
        if let Err(error) = self.program(profile) {
            let status = if profile.manifest.enabled {
                HealthStatus::Unavailable
            } else {
                HealthStatus::Disabled
            };
            return Health { error: Some(error.worst().clone()), ..Health::new(id, status) };
        }
        let kept = cflow_host::read_text(&self.health_file(profile)).ok().flatten();
        let kept = kept.and_then(|text| serde_json::from_str::<Health>(&text).ok());
        let now = cflow_host::now();
        let fresh = kept.filter(|it| (it.checked_at..it.checked_at.after(KEPT_FOR)).contains(&now));
        fresh.unwrap_or_else(|| Health::new(id, HealthStatus::Unchecked))
    }

    /// Starts the agent, sees that it answers, and keeps the result with its secrets masked.
    pub async fn check_health(&self, profile: &Profile, redactor: &Redactor) -> Result<Health> {
        if self.program(profile).is_err() {
            return Ok(self.known_health(profile));
        }
        let (assignment, manifest) =
            (Assignment::new(self.clone(), profile.clone())?, &profile.manifest);
        let mut health = Health::new(&manifest.id, HealthStatus::Available);
        let probe = async {
            if manifest.backend != Backend::Cli {
                return client::probe(&assignment).await;
            }
            let args = manifest.version_args.clone().unwrap_or_else(|| vec!["--version".into()]);
            Ok(plain::run(&assignment, &args, "").await?.lines().next().map(Into::into))
        };
        let silent = || {
            StepError::new(
                Code::RuntimeUnavailable,
                "The agent did not answer in 20 seconds.",
                "Run its command yourself to see why.",
            )
            .with_variant("agent-silent")
        };
        match tokio::time::timeout(TIME_LIMIT, probe).await.unwrap_or_else(|_| Err(silent())) {
            Ok(version) => health.version = version.map(|it| clip(&redactor.text(&it), 100)),
            Err(error) => {
                let mut error = error.about(&manifest.id);
                redactor.finding(&mut error);
                (health.status, health.error) = (HealthStatus::Unavailable, Some(error));
            }
        }
        health.latency_ms =
            cflow_host::now().since(health.checked_at).as_millis().try_into().unwrap_or(u64::MAX);
        cflow_host::write_atomically(
            &self.health_file(profile),
            serde_json::json!(health).to_string().as_bytes(),
        )?;
        Ok(health)
    }

    fn health_file(&self, profile: &Profile) -> PathBuf {
        let program = self.find(profile, &profile.manifest.command).unwrap_or_default();
        self.home
            .join("agent-health")
            .join(Digest::of_json(&(profile, program.to_string_lossy())).name())
    }
}
