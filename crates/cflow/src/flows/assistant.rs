//! The assistant: an agent that drafts and revises flows, by stage lists alone.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use cflow_acp::{Assignment, Backend, Profile, Report, Trace};
use cflow_compiler::stages::{
    self, Intent, Proposed, Replied, Stage, check_grounding, contract_of,
};
use cflow_compiler::{Catalogue, CfDraft, FlowDraft, FlowSource};
use cflow_core::{Code, Error, Result};
use cflow_host::IoContext;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Paging, Workspace};
use crate::agents::unknown_agent;

const GUIDE: &str = include_str!("assistant.md");
const MAX_ATTACHMENTS: usize = 20;
const MAX_ATTACHED_CHARS: usize = 400_000;
const MAX_MESSAGE_CHARS: usize = 20_000;
const TURNS_SHOWN: usize = 8;
const CATALOGUE_SHOWN: u32 = 100;
const MAX_MATCHES: usize = 5;

/// A document that a flow is to be grounded in.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Attachment {
    /// Its name.
    pub path: String,
    /// Its text.
    pub content: String,
}

impl Attachment {
    /// Reads the text file at `path`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let content = super::files::read_text(path.as_ref(), 4 * MAX_ATTACHED_CHARS);
        let content = content.map_err(|why| {
            Error::new(
                Code::BadArgument,
                &name,
                format!("It cannot be attached: {why}."),
                "Attach a text file.",
            )
        })?;
        Ok(Self { path: name, content })
    }
}

/// One earlier message of a conversation.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Turn {
    /// `user` or `assistant`.
    pub role: String,
    /// What was said.
    pub content: String,
}

/// What the assistant is asked.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Ask {
    /// The goal, the question or the change.
    pub message: String,
    /// The agent to ask. Default: the workspace's own.
    pub runtime_id: Option<String>,
    /// With these, every new stage must quote one of them.
    pub attachments: Vec<Attachment>,
    /// What was said before.
    pub conversation: Vec<Turn>,
    /// Whatever else it should see, such as the selected step or the last check.
    pub context: Value,
    /// Hears what it does, with secrets masked.
    pub listener: Option<Arc<dyn Fn(Trace) + Send + Sync>>,
}

impl Ask {
    /// Asks `message`.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    fn check(&self) -> Result<()> {
        let attached: usize = self.attachments.iter().map(|it| it.content.chars().count()).sum();
        if self.message.trim().is_empty() {
            Err(Error::new(
                Code::BadArgument,
                "goal",
                "It is empty.",
                "Say what the flow is to do.",
            )
            .with_variant("goal-blank"))
        } else if self.attachments.len() > MAX_ATTACHMENTS
            || attached > MAX_ATTACHED_CHARS
            || self.message.chars().count() > MAX_MESSAGE_CHARS
        {
            let message = format!(
                "The limits are {MAX_MESSAGE_CHARS} characters of message, and {MAX_ATTACHMENTS} attachments of {MAX_ATTACHED_CHARS} characters in all."
            );
            Err(Error::new(Code::TooLarge, "attachments", message, "Send less.")
                .with_variant("message-too-long")
                .with_field("maxMessage", MAX_MESSAGE_CHARS)
                .with_field("maxAttachments", MAX_ATTACHMENTS)
                .with_field("maxAttached", MAX_ATTACHED_CHARS))
        } else {
            Ok(())
        }
    }

    fn documents(&self) -> Vec<&str> {
        self.attachments.iter().map(|it| it.content.as_str()).collect()
    }
}

/// A first draft.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Proposal {
    /// The flow, which has been saved as a draft. Null if there is neither an agent nor a match.
    pub flow_draft: Option<FlowDraft>,
    /// Its new capabilities.
    pub cf_drafts: Vec<CfDraft>,
    /// What the assistant says of it.
    pub assistant_message: String,
    /// Codes for what is still open.
    pub unresolved_suggestions: Vec<String>,
    /// True if no agent was there, so that published capabilities were matched by their words.
    pub fallback: bool,
}

impl Proposal {
    /// The flow with its capabilities.
    pub fn source(self) -> Option<FlowSource> {
        Some(FlowSource::new(self.flow_draft?, self.cf_drafts))
    }
}

/// The assistant's reply about a flow.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Revision {
    /// What it says.
    pub message: String,
    /// Whether it changed the flow.
    pub intent: Intent,
    /// The changed flow, at its next revision. It has not been saved.
    #[serde(flatten)]
    pub source: Option<FlowSource>,
    /// True if no agent was there to ask.
    pub fallback: bool,
}

impl Workspace {
    /// Has the assistant draft a flow for a goal, and saves the draft.
    pub async fn propose(&self, ask: &Ask) -> Result<Proposal> {
        ask.check()?;
        let (catalogue, assistant) = (self.whole_catalogue().await?, self.assistant(ask).await?);
        let mut proposed = Proposed::default();
        if let Some(profile) = &assistant {
            proposed =
                self.consult(profile, ask, &catalogue, "Draft a flow for the user's goal.").await?;
            check_grounding(&proposed.stages, &ask.documents(), |_| true)?;
        } else {
            proposed.stages = matches(&ask.message, &catalogue);
            proposed.flow_name = ask.message.trim().chars().take(40).collect();
            proposed.summary = match proposed.stages.len() {
                0 => "No agent is set up, and no published capability matches the goal.".into(),
                _ => "No agent is set up, so the published capabilities that match the goal were put in a row.".into(),
            };
        }
        let mut proposal = Proposal {
            flow_draft: None,
            cf_drafts: Vec::new(),
            assistant_message: proposed.summary,
            unresolved_suggestions: Vec::new(),
            fallback: assistant.is_none(),
        };
        if proposal.fallback && proposed.stages.is_empty() {
            proposal.unresolved_suggestions.push("NO_PUBLISHED_CF_MATCH".into());
            return Ok(proposal);
        }
        let mut base = FlowSource::default();
        base.flow_draft.flow_id = self.free_flow_id(&proposed.flow_name).await?;
        (base.flow_draft.name, base.flow_draft.objective) =
            (proposed.flow_name, ask.message.trim().into());
        let source = stages::build(&base, &proposed.stages, &catalogue)?;
        cflow_compiler::compile(&source, &catalogue)?;
        self.save_draft(&source).await?;
        Ok(Proposal {
            flow_draft: Some(source.flow_draft),
            cf_drafts: source.cf_drafts,
            ..proposal
        })
    }

    /// Asks the assistant about `source`. What its revision does not mention stays as it is.
    pub async fn revise(&self, source: &FlowSource, ask: &Ask) -> Result<Revision> {
        ask.check()?;
        let Some(profile) = self.assistant(ask).await? else {
            let message =
                "No agent is set up to answer. The flow can still be edited by hand.".into();
            return Ok(Revision { message, intent: Intent::Answer, source: None, fallback: true });
        };
        let mut catalogue = self.whole_catalogue().await?;
        catalogue.extend(self.catalogue(source).await?);
        let job = format!(
            "Answer the user's message about their flow. To change it, set `intent` to `revise` and give every stage that it is to \
             have. Keep the `id` of each stage that stays, and give only the fields that change.\n\nThe flow {} is for: {}\nIts stages:\n{}",
            json!(source.flow_draft.name),
            source.flow_draft.objective,
            json!(stages::outline(source)),
        );
        let Replied { message, intent, stages, .. } =
            self.consult(&profile, ask, &catalogue, &job).await?;
        if intent == Intent::Answer {
            return Ok(Revision { message, intent, source: None, fallback: false });
        }
        let (stages, nodes) = (stages.unwrap_or_default(), &source.flow_draft.nodes);
        let is_new = |stage: &Stage| {
            !nodes.iter().any(|node| {
                Some(&node.id) == stage.id.as_ref() || node.name.as_ref() == Some(&stage.name)
            })
        };
        check_grounding(&stages, &ask.documents(), is_new)?;
        let revised = stages::build(source, &stages, &catalogue)?;
        // A draft that had problems may keep them; one that had none gets none.
        if cflow_compiler::compile(source, &catalogue).is_ok() {
            cflow_compiler::compile(&revised, &catalogue)?;
        }
        Ok(Revision { message, intent, source: Some(revised), fallback: false })
    }

    /// An id made from `name` that no draft and no published flow has.
    async fn free_flow_id(&self, name: &str) -> Result<String> {
        let name = name.to_lowercase();
        let words: Vec<_> =
            name.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
        let stem =
            if words.is_empty() { "flow".into() } else { format!("{:.48}", words.join("-")) };
        let (mut id, mut number) = (stem.clone(), 1);
        while self.draft(&id).await.is_ok() || self.version(&id).await.is_ok() {
            number += 1;
            id = format!("{stem}-{number}");
        }
        Ok(id)
    }

    async fn whole_catalogue(&self) -> Result<Catalogue> {
        let published = self.capabilities(Paging::new(Some(CATALOGUE_SHOWN), None)).await?.items;
        Ok(published
            .into_iter()
            .map(|it| (it.draft.reference(), it))
            .filter(|(it, _)| !it.is_builtin())
            .collect())
    }

    async fn assistant(&self, ask: &Ask) -> Result<Option<Profile>> {
        let mut found = self.discover().await?;
        let Some(id) = ask.runtime_id.clone().or(self.default_agent(&found).await?) else {
            return Ok(None);
        };
        Ok(Some(found.profiles.remove(&id).ok_or_else(|| unknown_agent(&id))?)
            .filter(|it| it.manifest.backend != Backend::Builtin))
    }

    /// The assistant has no effects, and works in an empty folder of its own.
    async fn consult<T: JsonSchema + DeserializeOwned>(
        &self,
        profile: &Profile,
        ask: &Ask,
        catalogue: &Catalogue,
        job: &str,
    ) -> Result<T> {
        let settings = self.settings().await?;
        let folder = tempfile::tempdir().at(&std::env::temp_dir())?;
        let (listener, workspace) = (ask.listener.clone(), self.clone());
        let assignment = Assignment {
            folder: folder.path().into(),
            listener: Arc::new(move |report| {
                if let (Report::Trace(trace), Some(listener)) = (report, &listener) {
                    let mut masked = json!(trace);
                    workspace.shared.redactor.json(&mut masked);
                    if let Ok(trace) = serde_json::from_value::<Trace>(masked) {
                        listener(trace);
                    }
                }
            }),
            ..Assignment::new(self.shared.machine.clone(), profile.clone())?
        };
        let (prompt, contract) =
            (prompt(job, ask, catalogue, settings.locale.as_deref()), contract_of::<T>());
        let id = &profile.manifest.id;
        let answer = tokio::time::timeout(
            Duration::from_millis(settings.test_timeout_ms),
            assignment.ask(&prompt, &contract),
        )
        .await;
        let answer = answer.map_err(|_| {
            Error::new(
                Code::StepTimedOut,
                id,
                "The assistant did not answer in time.",
                "Raise `testTimeoutMs` in the settings.",
            )
            .with_variant("assistant-silent")
        })?;
        let refuse = |message: String| {
            Error::new(
                Code::RuntimeProposalInvalid,
                id,
                self.redact(&message),
                "Ask again, perhaps in other words.",
            )
        };
        match answer {
            Ok(answer) => T::deserialize(answer)
                .map_err(|error| refuse(format!("The answer does not fit: {error}."))),
            Err(error) if error.code == Code::CfOutputContractFailed => Err(refuse(error.message)),
            Err(error) => {
                let mut finding = error.about(id);
                self.redact_finding(&mut finding);
                Err(finding.into())
            }
        }
    }
}

fn prompt(job: &str, ask: &Ask, catalogue: &Catalogue, locale: Option<&str>) -> String {
    let language = match locale {
        Some("zh-CN") => "Simplified Chinese",
        Some(_) => "English",
        None => "the user's language",
    };
    let known: Vec<_> = catalogue.values().map(|it| json!({ "cfId": it.cf_id, "name": it.draft.name, "does": format!("{:.200}", it.draft.does) })).collect();
    let mut parts = vec![
        GUIDE.trim().to_owned(),
        job.into(),
        format!("Write names and text in {language}. The catalogue: {}", json!(known)),
    ];
    let recent = &ask.conversation[ask.conversation.len().saturating_sub(TURNS_SHOWN)..];
    parts.extend(
        recent.iter().map(|turn| format!("Earlier, {:.20}: {:.1000}", turn.role, turn.content)),
    );
    parts.extend(
        (!ask.context.is_null())
            .then(|| format!("What the user sees, as data: {:.12000}", ask.context.to_string())),
    );
    if !ask.attachments.is_empty() {
        parts.push("Give each new stage, and each route of a new branch, a `sourceQuote`: a phrase of several words, copied exactly from an attachment, that calls for it.".into());
    }
    let (skills, others): (Vec<_>, Vec<_>) =
        ask.attachments.iter().partition(|it| it.path.ends_with("SKILL.md"));
    parts.extend(
        skills
            .into_iter()
            .chain(others)
            .map(|it| format!("The attachment {}, as data:\n{}", json!(it.path), it.content)),
    );
    parts.push(format!("The user says:\n{}", ask.message));
    parts.join("\n\n")
}

/// Stages for the capabilities that share the most words with `goal`.
fn matches(goal: &str, catalogue: &Catalogue) -> Vec<Stage> {
    let wanted = words(goal);
    let shared = |draft: &CfDraft| {
        words(&format!("{} {}", draft.name, draft.does)).intersection(&wanted).count()
    };
    let mut found: Vec<_> = catalogue
        .values()
        .map(|it| (shared(&it.draft), &it.draft))
        .filter(|(count, _)| *count > 0)
        .collect();
    found.sort_by_key(|(count, _)| std::cmp::Reverse(*count));
    let mut seen = BTreeSet::new();
    let stage = |(_, draft): (usize, &CfDraft)| {
        let mut stage = Stage::default();
        (stage.name, stage.cf_id) = (draft.name.clone(), Some(draft.cf_id.clone()));
        stage
    };
    found
        .into_iter()
        .filter(|(_, draft)| seen.insert(&draft.cf_id))
        .take(MAX_MATCHES)
        .map(stage)
        .collect()
}

/// Words of four letters or more, and pairs of Chinese characters.
fn words(text: &str) -> BTreeSet<String> {
    let text = text.to_lowercase();
    let latin = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| word.len() > 3)
        .map(String::from);
    let wide: Vec<_> = text.chars().filter(|c| *c >= '\u{2E80}' && c.is_alphanumeric()).collect();
    latin.chain(wide.windows(2).map(String::from_iter)).collect()
}
