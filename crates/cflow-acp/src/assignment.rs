//! One piece of work for one agent, with all that bounds it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use cflow_compiler::Contract;
use cflow_core::Code;
use cflow_core::EffectType;
use cflow_core::{Confinement, EffectState, NetworkUser, StepError, Usage};
use cflow_host::process::{Grant, Launch, Sandbox, expand_path};
use cflow_host::{Cancel, IoContext};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::trace::clip;
use crate::{
    Backend, Machine, Manifest, OutputMode, Profile, Report, client, find_json, plain, presets,
};

/// Set for every agent that cflow starts, and so for whatever that agent runs.
pub const AGENT_VARIABLE: &str = "CFLOW_AGENT";
const ALWAYS_ALLOWED: [&str; 6] =
    ["PATH", "HOME", "SystemRoot", "USERPROFILE", "APPDATA", "PATHEXT"];

/// One piece of work for one agent.
#[derive(Clone)]
pub struct Assignment {
    /// What the agent's paths mean, and whether it is trusted.
    pub machine: Machine,
    /// The agent.
    pub profile: Profile,
    /// Where it works.
    pub folder: PathBuf,
    /// What it may do there.
    pub effects: Vec<EffectType>,
    /// The model that it is to use.
    pub model: Option<String>,
    /// What it runs in. The caller has checked that the machine can give it.
    pub confinement: Confinement,
    /// Finds its processes again after a crash.
    pub mark: String,
    /// Variables to set for it.
    pub variables: Vec<(String, OsString)>,
    /// What it may use.
    pub allowance: Usage,
    /// Ends it.
    pub stop: Cancel,
    /// Hears what it does.
    pub listener: Arc<dyn Fn(Report) + Send + Sync>,
}

/// Reads an agent's text as an answer that keeps a contract.
pub(crate) struct Examiner<'a> {
    schema: &'a Value,
    contract: Contract,
    mode: OutputMode,
}

impl Assignment {
    /// Work in the workspace with no effects, for a caller to fill in.
    pub fn new(machine: Machine, profile: Profile) -> cflow_core::Result<Self> {
        Ok(Self {
            folder: machine.root.clone(),
            machine,
            profile,
            effects: Vec::new(),
            model: None,
            confinement: Confinement::default().implied_if(Sandbox::is_available()),
            mark: cflow_host::random_digest()?.name(),
            variables: Vec::new(),
            allowance: Usage::default(),
            stop: Cancel::default(),
            listener: Arc::new(drop),
        })
    }

    /// Has the agent answer `prompt` with a value that fits `schema`. It is shown the schema, and
    /// gets one turn to repair an answer that does not fit.
    pub async fn ask(&self, prompt: &str, schema: &Value) -> Result<Value, StepError> {
        let contract =
            Contract::new(schema).map_err(|reason| untouched(StepError::other(reason)))?;
        let examiner = Examiner { schema, contract, mode: self.profile.manifest.output_mode };
        let prompt = format!("{prompt}\n\n{}", examiner.demand());
        match self.profile.manifest.backend {
            Backend::Cli => plain::ask(self, &prompt, &examiner).await,
            _ => client::ask(self, prompt, &examiner).await,
        }
    }

    pub(crate) fn may_write(&self) -> bool {
        self.effects.iter().any(|effect| effect.changes_things())
    }

    pub(crate) fn model(&self) -> Option<&String> {
        self.model.as_ref().or(self.profile.manifest.model.as_ref())
    }

    /// How to start the agent with `args`, and its temporary folder, which must outlive it.
    pub(crate) fn launch(&self, args: &[String]) -> Result<(Launch, TempDir), StepError> {
        let manifest = &self.profile.manifest;
        let prepare = || -> cflow_core::Result<_> {
            let program = self.machine.program(&self.profile)?;
            let temporary =
                tempfile::Builder::new().prefix("cflow-").tempdir().at(&std::env::temp_dir())?;
            let mut variables: Vec<(String, OsString)> = self.variables.clone();
            variables.push((AGENT_VARIABLE.into(), manifest.id.clone().into()));
            variables.extend(
                ["TMPDIR", "TEMP", "TMP"].map(|name| (name.into(), temporary.path().into())),
            );
            let unset = presets::variables(&manifest.id)
                .iter()
                .filter(|(name, _)| std::env::var_os(name).is_none());
            variables.extend(unset.map(|(name, value)| ((*name).into(), value.into())));
            if let Some((name, command)) =
                manifest.assistant_path_environment.clone().zip(manifest.assistant_command.as_ref())
            {
                variables.push((name, self.machine.find(&self.profile, command)?.into()));
            }
            let mut launch = Launch {
                words: std::iter::once(program.into()).chain(args.iter().map(Into::into)).collect(),
                folder: self.folder.clone(),
                allowed: Some(
                    [&ALWAYS_ALLOWED.map(Into::into), &manifest.env_allowlist[..]].concat(),
                ),
                variables,
                mark: self.mark.clone(),
                ..Launch::default()
            };
            let grant = Grant {
                tree: &self.folder,
                may_write: self.may_write(),
                temporary: Some(&temporary),
                more: manifest.state_paths.iter().filter_map(|it| expand_path(it)).collect(),
                user: Some(NetworkUser::Agent),
            };
            launch.confine(&self.confinement, grant);
            Ok((launch, temporary))
        };
        prepare().map_err(|error| untouched(error.into()))
    }

    pub(crate) fn cannot_start(&self, cause: &std::io::Error) -> StepError {
        let Manifest { id, command, .. } = &self.profile.manifest;
        let message = format!("`{command}` could not be started: {cause}.");
        untouched(
            StepError::new(
                Code::RuntimeUnavailable,
                message,
                format!("Run `cflow-cli agents check {id}`."),
            )
            .with_variant("program-not-started")
            .with_field("program", command)
            .with_field("said", cause.to_string()),
        )
    }

    pub(crate) fn flooded(&self) -> StepError {
        let message = format!(
            "The agent said more than its limit of {} bytes, and was stopped.",
            self.profile.manifest.max_output_bytes
        );
        let next =
            "Have it write long results to a file, or raise `maxOutputBytes` in its manifest.";
        StepError::new(Code::RuntimeOutputLimitExceeded, message, next)
            .with_variant("agent-flooded")
            .with_field("limit", self.profile.manifest.max_output_bytes)
            .permanent()
    }

    /// The failure that `text` tells of, if it is a provider's refusal.
    pub(crate) fn refusal(&self, text: &str) -> Option<StepError> {
        let Manifest { name, sign_in, .. } = &self.profile.manifest;
        let (lower, text) = (text.to_lowercase(), clip(text, 300));
        let has = |words: &[&str]| words.iter().any(|word| lower.contains(word));
        if has(&["too many requests", "rate limit", "rate_limit", "resource_exhausted"]) {
            let next = "Run it again later, or lower `maxConcurrency`.";
            Some(
                StepError::new(Code::RateLimited, format!("{name} was rate-limited: {text}"), next)
                    .with_variant("agent-rate-limited")
                    .with_field("agent", name)
                    .with_field("said", &text),
            )
        } else if has(&[
            "authentication required",
            "unauthorized",
            "invalid api key",
            "missing environment variable",
        ]) {
            let next = sign_in
                .as_deref()
                .unwrap_or("Sign in to it, and allow its key's variable in `envAllowlist`.");
            Some(
                StepError::new(
                    Code::AgentSignedOut,
                    format!("{name} is not signed in: {text}"),
                    next,
                )
                .with_variant("agent-signed-out")
                .with_field("agent", name)
                .with_field("said", &text)
                .permanent(),
            )
        } else {
            None
        }
    }
}

pub(crate) fn untouched(error: StepError) -> StepError {
    error.with_effects(EffectState::None)
}

pub(crate) fn stopped() -> StepError {
    StepError::new(Code::RunCancelled, "The agent was stopped.", "Nothing to do.").permanent()
}

impl Examiner<'_> {
    fn demand(&self) -> String {
        match self.mode {
            OutputMode::Text => "Answer in plain text.".into(),
            OutputMode::Json if *self.schema == Contract::any_object() => {
                "End your reply with one JSON object that holds your result. If no field is asked for, use {\"summary\": \"…\"}.".into()
            }
            OutputMode::Json => format!("End your reply with one JSON value that fits this JSON Schema:\n{}", self.schema),
        }
    }

    pub(crate) fn read(&self, text: &str) -> Result<Value, StepError> {
        let next = "Say more clearly what is wanted, or loosen the step's `output`.";
        let value = match self.mode {
            // An agent that only writes text can still be asked for a choice or a ruling.
            OutputMode::Text => find_json(text, self.schema)
                .filter(|it| {
                    self.schema.get("required").is_some() && self.contract.breach(it).is_none()
                })
                .unwrap_or_else(|| json!({ "content": text.trim() })),
            OutputMode::Json => find_json(text, self.schema).ok_or_else(|| {
                StepError::new(
                    Code::RuntimeJsonInvalid,
                    format!("The answer holds no JSON: {:?}", clip(text, 300)),
                    next,
                )
                .with_variant("answer-without-json")
                .with_field("said", clip(text, 300))
            })?,
        };
        match self.contract.breach(&value) {
            Some(breach) => Err(StepError::new(
                Code::CfOutputContractFailed,
                format!("The answer breaks its contract: {breach}."),
                next,
            )
            .with_variant("output-breaks-contract")
            .with_field("breaches", self.contract.breaches(&value))),
            None => Ok(value),
        }
    }

    pub(crate) fn repair(&self, error: &StepError) -> String {
        let demand = format!(
            "Give one JSON value that fits this JSON Schema, and nothing else:\n{}",
            self.schema
        );
        format!("{}\nDo none of the work again. {demand}", error.message)
    }
}
