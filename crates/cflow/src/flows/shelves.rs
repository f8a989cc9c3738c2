//! What a workspace keeps beside its flows and runs: drafts, capabilities, resources and settings.

use std::collections::btree_map::Entry;

use cflow_compiler::{
    CfDraft, CfVersion, FlowDraft, FlowFile, FlowSource, ResourceProfile, builtins,
};
use cflow_core::{Code, Digest, Error, Result};
use cflow_host::now;
use cflow_store::{Document, Shelf, changed_since_read, format_time};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Listing, Paging, Workspace, not_found};

const SETTINGS: &str = "workspace";
const MAX_ID_BYTES: usize = 640;

/// A workspace's settings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Settings {
    /// The agent for steps that name none. By default, the first that is installed.
    pub default_runtime_id: Option<String>,
    /// The resource profile for runs that name none.
    pub default_resource_profile_id: Option<String>,
    /// Whether the workbench saves a draft as it is edited.
    pub auto_save_drafts: bool,
    /// How long the assistant may take.
    pub test_timeout_ms: u64,
    /// `en` or `zh-CN`. By default, the workbench follows the browser.
    pub locale: Option<String>,
    /// When they were last saved.
    pub updated_at: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        let (default_runtime_id, default_resource_profile_id, locale, updated_at) =
            Default::default();
        Self {
            default_runtime_id,
            default_resource_profile_id,
            auto_save_drafts: true,
            test_timeout_ms: 300_000,
            locale,
            updated_at,
        }
    }
}

/// Names a saved draft with its capabilities, as [`Workspace::draft`] gave it.
pub fn draft_digest(source: &FlowSource) -> Digest {
    Digest::of_canonical(source)
}

fn document(id: &str, revision: u32, body: &impl Serialize) -> Result<Document> {
    if id.trim().is_empty() || id.len() > MAX_ID_BYTES {
        return Err(Error::new(
            Code::BadArgument,
            "id",
            "The id is blank or too long.",
            "Give a short name.",
        )
        .with_variant("id-unusable"));
    }
    Ok(Document::new(id, revision, body, now()))
}

impl Workspace {
    pub(super) async fn read<T: DeserializeOwned>(
        &self,
        shelf: Shelf,
        id: &str,
        revision: Option<u32>,
    ) -> Result<Option<T>> {
        self.store()
            .document(shelf, id, revision)
            .await?
            .map(|it| self.store().parse(&it))
            .transpose()
    }

    pub(super) async fn list<T: DeserializeOwned>(
        &self,
        shelf: Shelf,
        id: Option<&str>,
        paging: Paging,
    ) -> Result<Listing<T>> {
        let mut documents = self.store().documents(shelf, id, paging.page()).await?;
        let next_cursor = paging.cut(&mut documents, |it| it.key);
        Ok(Listing {
            items: documents.iter().map(|it| self.store().parse(it)).collect::<Result<_>>()?,
            next_cursor,
        })
    }

    async fn remove(&self, shelf: Shelf, what: &str, id: &str) -> Result<()> {
        let was_there = self.store().remove(shelf, id).await?;
        if was_there {
            Ok(())
        } else {
            Err(not_found(what, id, "List them to see which there are."))
        }
    }

    /// The saved flow drafts.
    pub async fn drafts(&self, paging: Paging) -> Result<Listing<FlowDraft>> {
        self.list(Shelf::FlowDrafts, None, paging).await
    }

    /// The saved draft `flow_id`, with the capability drafts that it calls.
    pub async fn draft(&self, flow_id: &str) -> Result<FlowSource> {
        let draft = self.read(Shelf::FlowDrafts, flow_id, None).await?;
        let mut source = FlowSource::new(
            draft.ok_or_else(|| {
                not_found("draft", flow_id, "It was deleted or never saved. List the drafts.")
            })?,
            Vec::new(),
        );
        source.cf_drafts = self.saved_capabilities(&source).await?;
        Ok(source)
    }

    /// The saved capability drafts that `source` calls and does not bring along.
    pub async fn saved_capabilities(&self, source: &FlowSource) -> Result<Vec<CfDraft>> {
        let mut drafts = Vec::new();
        for reference in source.missing_capabilities() {
            let saved: Option<CfDraft> = self.read(Shelf::CfDrafts, &reference.cf_id, None).await?;
            drafts.extend(saved.filter(|draft| draft.reference() == *reference));
        }
        Ok(drafts)
    }

    /// `source` with every capability and published flow that it calls, so that it compiles in any
    /// workspace.
    pub async fn self_contained(&self, mut source: FlowSource) -> Result<FlowSource> {
        source.cf_drafts.extend(self.saved_capabilities(&source).await?);
        source
            .cf_drafts
            .extend(self.catalogue(&source).await?.into_values().map(|version| version.draft));
        for (_, call) in FlowFile::from(source.clone()).flow_calls() {
            if let Entry::Vacant(place) = source.flow_draft.subflows.entry(call.flow) {
                match self.export(place.key()).await {
                    Err(error) if error.code() == Code::NotFound => {}
                    found => _ = place.insert(found?),
                }
            }
        }
        Ok(source)
    }

    /// Saves a draft and its capability drafts, all or none. Each must be new, unchanged, or have
    /// the revision after the saved one; otherwise someone else has saved since, and it is refused.
    pub async fn save_draft(&self, source: &FlowSource) -> Result<()> {
        self.save_draft_over(source, None).await.map(drop)
    }

    /// The same, if the saved draft still has the [digest](draft_digest) `based_on`. Revisions alone
    /// miss a draft that was deleted and made again. Returns the digest of what is now saved.
    pub async fn save_draft_over(
        &self,
        source: &FlowSource,
        based_on: Option<Digest>,
    ) -> Result<Digest> {
        let mut flow = source.flow_draft.clone();
        flow.workspace_root = None;
        let replaced = self.store().document(Shelf::FlowDrafts, &flow.flow_id, None).await?;
        self.need_draft_as_read(&flow.flow_id, based_on).await?;
        let mut drafts = vec![(Shelf::FlowDrafts, document(&flow.flow_id, flow.revision, &flow)?)];
        for draft in &source.cf_drafts {
            drafts.push((Shelf::CfDrafts, document(&draft.cf_id, draft.revision, draft)?));
        }
        self.store().save_drafts(&drafts, based_on.and(replaced.as_ref())).await?;
        let mut saved = FlowSource::new(flow, Vec::new());
        saved.cf_drafts = self.saved_capabilities(&saved).await?;
        Ok(draft_digest(&saved))
    }

    /// Refuses unless the saved draft `flow_id` has the [digest](draft_digest) `based_on`, if one
    /// is given.
    pub async fn need_draft_as_read(&self, flow_id: &str, based_on: Option<Digest>) -> Result<()> {
        let Some(based_on) = based_on else { return Ok(()) };
        match self.draft(flow_id).await {
            Ok(saved) if draft_digest(&saved) == based_on => Ok(()),
            Err(error) if error.code() != Code::NotFound => Err(error),
            _ => Err(changed_since_read(flow_id)),
        }
    }

    /// Deletes a flow draft. Its published versions and runs stay.
    pub async fn delete_draft(&self, flow_id: &str) -> Result<()> {
        self.remove(Shelf::FlowDrafts, "draft", flow_id).await
    }

    /// The saved capability drafts.
    pub async fn capability_drafts(&self, paging: Paging) -> Result<Listing<CfDraft>> {
        self.list(Shelf::CfDrafts, None, paging).await
    }

    /// Saves one capability draft, by the rule of [`save_draft`](Self::save_draft).
    pub async fn save_capability_draft(&self, draft: &CfDraft) -> Result<()> {
        self.store()
            .save_drafts(&[(Shelf::CfDrafts, document(&draft.cf_id, draft.revision, draft)?)], None)
            .await
    }

    /// The published capabilities. The first page starts with the built-in tools.
    pub async fn capabilities(&self, paging: Paging) -> Result<Listing<CfVersion>> {
        let mut documents =
            self.store().documents(Shelf::Capabilities, None, paging.page()).await?;
        let next_cursor = paging.cut(&mut documents, |it| it.key);
        let tools = builtins().iter().filter(|_| paging.cursor.is_none()).cloned().map(Ok);
        let items = tools
            .chain(documents.iter().map(|it| self.published_capability(it)))
            .collect::<Result<_>>()?;
        Ok(Listing { items, next_cursor })
    }

    pub(super) fn published_capability(&self, document: &Document) -> Result<CfVersion> {
        let mut version: CfVersion = self.store().parse(document)?;
        if !version.is_intact() {
            let message = "The stored capability is not what its hash says.";
            return Err(Error::new(
                Code::PlanHashMismatch,
                &document.id,
                message,
                "Publish it again with a higher revision.",
            ));
        }
        version.created_at = Some(format_time(document.saved_at));
        Ok(version)
    }

    /// Compiles and publishes a capability. A version, once published, never changes.
    pub async fn publish_capability(&self, draft: &CfDraft) -> Result<CfVersion> {
        let version = draft.compile()?;
        self.store()
            .publish_capability(&document(&draft.cf_id, draft.revision.max(1), &version)?)
            .await
            .map(|()| version)
    }

    /// The saved resource profiles.
    pub async fn resource_profiles(&self, paging: Paging) -> Result<Listing<ResourceProfile>> {
        self.list(Shelf::Resources, None, paging).await
    }

    /// Saves a resource profile, in place of one with its id.
    pub async fn save_resource_profile(&self, profile: &ResourceProfile) -> Result<()> {
        if let Some(binding) =
            profile.bindings.iter().find(|it| self.shared.redactor.finds_secret(&it.resource_id))
        {
            let next = "Name the variable or file that holds the secret instead.";
            return Err(Error::new(
                Code::SecretInCommand,
                &binding.requirement_id,
                "The resource's id holds a secret.",
                next,
            )
            .with_variant("resource-holds-secret"));
        }
        self.store().put(Shelf::Resources, &document(&profile.id, 0, profile)?).await.map(drop)
    }

    /// Deletes a resource profile. Runs keep the bindings that they started with.
    pub async fn delete_resource_profile(&self, id: &str) -> Result<()> {
        let mut settings = self.settings().await?;
        if settings.default_resource_profile_id.take_if(|it| it == id).is_some() {
            self.save_settings(settings).await?;
        }
        self.remove(Shelf::Resources, "resource profile", id).await
    }

    /// The workspace's settings.
    pub async fn settings(&self) -> Result<Settings> {
        Ok(self.read(Shelf::Settings, SETTINGS, None).await?.unwrap_or_default())
    }

    /// Saves the settings, and returns them as they are saved.
    pub async fn save_settings(&self, mut settings: Settings) -> Result<Settings> {
        let refuse = |field, next| {
            Err(Error::new(Code::BadArgument, field, "The value is out of range.", next)
                .with_variant("value-out-of-range"))
        };
        if !matches!(settings.locale.as_deref(), None | Some("en" | "zh-CN")) {
            return refuse("locale", "Use `en` or `zh-CN`.");
        } else if !(1000..=3_600_000).contains(&settings.test_timeout_ms) {
            return refuse("testTimeoutMs", "Give a number from 1000 to 3600000.");
        }
        settings.updated_at = Some(format_time(now()));
        self.store()
            .put(Shelf::Settings, &document(SETTINGS, 0, &settings)?)
            .await
            .map(|_| settings)
    }
}
