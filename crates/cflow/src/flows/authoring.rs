//! Checking, publishing and exporting flows.

use cflow_compiler::{Catalogue, CfVersion, FlowDraft, FlowFile, FlowPlan, FlowSource};
use cflow_core::{Code, Digest, Error, Finding, Result};
use cflow_engine::RunStatus;
use cflow_host::now;
use cflow_store::{Blob, Document, FlowRow, Page, RunFilter, Shelf, format_time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::compiling::Built;
use super::{Listing, Paging, Workspace, not_found};

/// A flow that compiles.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Checked {
    /// Its plan, pinned to this workspace's agents.
    pub plan: FlowPlan,
    /// The capabilities that it calls.
    pub programs: Vec<CfVersion>,
    /// What is worth knowing. An agent that cannot run here is one such thing.
    pub warnings: Vec<Finding>,
}

/// A record that a flow was checked or tested.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Snapshot {
    /// Its id.
    pub id: String,
    /// The flow.
    pub flow_id: String,
    /// The draft's revision.
    pub flow_revision: u32,
    /// `preview` or `test`.
    pub mode: String,
    /// The `contentHash` of its plan.
    pub content_hash: Digest,
    /// The test's run.
    pub run_id: Option<String>,
    /// When it was taken.
    pub created_at: String,
    /// The draft as it was.
    pub flow_draft: FlowDraft,
    /// What it compiled to.
    #[serde(flatten)]
    pub checked: Checked,
}

/// One published version of a flow. It never changes.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FlowVersion {
    /// The flow.
    pub flow_id: String,
    /// The version, as `3.0.0`.
    pub flow_version: String,
    /// The flow's name for people.
    pub name: String,
    /// The same on every machine.
    pub content_hash: Digest,
    /// Also covers the version, the agents and the workspace.
    pub plan_hash: Digest,
    /// The run that showed it to work. Null if it was published untested.
    pub tested_by: Option<String>,
    /// When it was published.
    pub created_at: String,
}

impl From<FlowRow> for FlowVersion {
    fn from(row: FlowRow) -> Self {
        let FlowRow { flow_id, name, content_hash, plan_hash, tested_by, .. } = row;
        let (flow_version, created_at) = (version_name(row.number), format_time(row.created_at));
        Self { flow_id, flow_version, name, content_hash, plan_hash, tested_by, created_at }
    }
}

fn version_name(number: u32) -> String {
    format!("{number}.0.0")
}

/// The number of a version that is written `3`, `v3` or `3.0.0`. One that is none matches nothing.
fn version_number(name: &str) -> u32 {
    name.trim_start_matches('v').trim_end_matches(".0.0").parse().unwrap_or(0)
}

fn split_version(name: &str) -> (&str, Option<u32>) {
    name.split_once('@').map_or((name, None), |(id, version)| (id, Some(version_number(version))))
}

fn unknown_flow(name: &str) -> Error {
    not_found("published flow", name, "`cflow-cli flow list` shows those that there are.")
}

pub(super) fn blob_of(value: &impl Serialize) -> Blob {
    Blob::new(serde_json::to_string(value).unwrap_or_default())
}

impl Workspace {
    /// Compiles `file`, or refuses it with every problem. `agent` serves steps that name none.
    pub async fn check(&self, file: &FlowFile, agent: Option<&str>) -> Result<Checked> {
        let Built { mut checked, obstacles, .. } = self.compile(file, agent).await?;
        checked.warnings.extend(obstacles.into_iter().map(|obstacle| {
            let note = Finding::new(
                Code::AgentNotReady,
                &obstacle.subject,
                &obstacle.message,
                &obstacle.next,
            );
            let mut note = note.with_variant("agent-not-ready").with_causes([&obstacle]);
            note.location = obstacle.location;
            note
        }));
        self.take_snapshot(file, &checked, None).await.map(|()| checked)
    }

    /// The published capabilities that `source` calls, and no others.
    pub(super) async fn catalogue(&self, source: &FlowSource) -> Result<Catalogue> {
        let mut catalogue = Catalogue::new();
        for reference in source.missing_capabilities() {
            let revision = Some(version_number(&reference.version));
            if let Some(document) =
                self.store().document(Shelf::Capabilities, &reference.cf_id, revision).await?
            {
                let version = self.published_capability(&document)?;
                catalogue.insert(version.draft.reference(), version);
            }
        }
        Ok(catalogue)
    }

    pub(super) async fn take_snapshot(
        &self,
        file: &FlowFile,
        checked: &Checked,
        run_id: Option<&str>,
    ) -> Result<()> {
        let draft = &file.source().flow_draft;
        let snapshot = Snapshot {
            id: cflow_host::random_digest()?.name(),
            flow_id: draft.flow_id.clone(),
            flow_revision: draft.revision,
            mode: if run_id.is_some() { "test" } else { "preview" }.into(),
            content_hash: checked.plan.content_hash,
            run_id: run_id.map(Into::into),
            created_at: format_time(now()),
            flow_draft: draft.clone(),
            checked: checked.clone(),
        };
        self.store()
            .put(Shelf::Snapshots, &Document::new(&draft.flow_id, 0, &snapshot, now()))
            .await
            .map(drop)
    }

    /// The latest checks and tests, of one flow or of all. Twenty of each flow are kept.
    pub async fn snapshots(
        &self,
        flow_id: Option<&str>,
        paging: Paging,
    ) -> Result<Listing<Snapshot>> {
        self.list(Shelf::Snapshots, flow_id, paging).await
    }

    /// Publishes `file` and its capabilities as the flow's next version, all or nothing. A run of
    /// exactly this content with exactly these agents must have completed.
    pub async fn publish(&self, file: &FlowFile, agent: Option<&str>) -> Result<FlowVersion> {
        let Built { checked, obstacles, source } = self.compile(file, agent).await?;
        Error::unless_clear(obstacles)?;
        let test = self.passing_test(&checked.plan).await?.ok_or_else(|| {
            let message = "No run of the flow as it now is, with these agents, has completed.";
            Error::new(
                Code::TestRequired,
                &checked.plan.flow_id,
                message,
                "Run `cflow-cli flow test` first, or publish with `--untested`.",
            )
        })?;
        self.add_version(source, checked, Some(test)).await
    }

    /// As [`publish`](Self::publish), but it needs no test, and its agents need not be installed.
    pub async fn publish_untested(
        &self,
        file: &FlowFile,
        agent: Option<&str>,
    ) -> Result<FlowVersion> {
        let Built { checked, mut obstacles, source } = self.compile(file, agent).await?;
        obstacles.retain(|it| it.code == Code::RuntimeNotFound);
        Error::unless_clear(obstacles)?;
        let test = self.passing_test(&checked.plan).await?;
        self.add_version(source, checked, test).await
    }

    /// The latest completed run that did what `plan` does, by its own ledger's account.
    pub async fn passing_test(&self, plan: &FlowPlan) -> Result<Option<String>> {
        let behaviour = plan.behaviour();
        let filter = RunFilter {
            behaviour: Some(behaviour),
            status: Some(RunStatus::Completed.as_str()),
            ..RunFilter::default()
        };
        let Some(row) = self.store().runs(filter, Page { limit: 1, ..Page::ALL }).await?.pop()
        else {
            return Ok(None);
        };
        let run = self.replay(&row).await?.run;
        Ok((run.status() == RunStatus::Completed && run.graph().plan().behaviour() == behaviour)
            .then_some(row.run.id))
    }

    async fn add_version(
        &self,
        source: FlowSource,
        checked: Checked,
        tested_by: Option<String>,
    ) -> Result<FlowVersion> {
        let Checked { mut plan, mut programs, .. } = checked;
        programs.retain(|it| !it.draft.reference().is_builtin());
        let own = programs.iter().filter(|it| it.created_at.is_none());
        let own: Vec<_> =
            own.map(|it| Document::new(&it.cf_id, it.draft.revision.max(1), it, now())).collect();
        let flow_id = plan.flow_id.clone();
        let published = self.store().publish(&flow_id, &own, |number| {
            plan.seal(self.store().id(), &version_name(number));
            let blobs = [blob_of(&plan), blob_of(&source)];
            let FlowPlan { flow_id, name, plan_hash, content_hash, .. } = plan;
            let [plan, source] = blobs.each_ref().map(Blob::digest);
            (
                FlowRow {
                    key: 0,
                    flow_id,
                    number,
                    name,
                    plan_hash,
                    content_hash,
                    plan,
                    source,
                    tested_by,
                    created_at: now(),
                },
                blobs,
            )
        });
        Ok(published.await?.into())
    }

    /// The published versions, of one flow or of all.
    pub async fn flows(
        &self,
        flow_id: Option<&str>,
        paging: Paging,
    ) -> Result<Listing<FlowVersion>> {
        let mut rows = self.store().flows(flow_id, None, paging.page()).await?;
        let next_cursor = paging.cut(&mut rows, |row| row.key);
        Ok(Listing { items: rows.into_iter().map(Into::into).collect(), next_cursor })
    }

    /// The version that `name` means: `NAME@VERSION`, or the latest of `NAME`.
    pub(super) async fn version(&self, name: &str) -> Result<FlowRow> {
        let (flow_id, number) = split_version(name);
        self.store()
            .flows(Some(flow_id), number, Page { limit: 1, ..Page::ALL })
            .await?
            .pop()
            .ok_or_else(|| unknown_flow(name))
    }

    /// The plan of `NAME` or `NAME@VERSION`, checked against its hash.
    pub async fn plan(&self, name: &str) -> Result<FlowPlan> {
        self.published_plan(&self.version(name).await?).await
    }

    pub(super) async fn published_plan(&self, row: &FlowRow) -> Result<FlowPlan> {
        self.load_plan(row.plan, row.plan_hash, (&row.flow_id, &version_name(row.number))).await
    }

    /// Reads a stored plan, and refuses it unless it is that version of that flow in this workspace.
    pub(super) async fn load_plan(
        &self,
        blob: Digest,
        hash: Digest,
        version: (&str, &str),
    ) -> Result<FlowPlan> {
        let plan = FlowPlan::load(&self.store().blob(blob).await?.unwrap_or_default(), hash)?;
        if (&*plan.flow_id, &*plan.flow_version) != version
            || plan.workspace_id != self.store().id()
        {
            let message = "The stored plan belongs to another flow, version or workspace.";
            return Err(Error::new(
                Code::PlanHashMismatch,
                version.0,
                message,
                "Publish the flow again. Nothing was run.",
            ));
        }
        Ok(plan)
    }

    /// The source of `NAME` or `NAME@VERSION`, which compiles to the same `contentHash` anywhere.
    pub async fn export(&self, name: &str) -> Result<FlowSource> {
        let row = self.version(name).await?;
        let source = self
            .store()
            .blob(row.source)
            .await?
            .and_then(|bytes| serde_json::from_slice(&bytes).ok());
        source.ok_or_else(|| {
            Error::new(
                Code::PlanHashMismatch,
                name,
                "Its stored source is damaged.",
                "Restore `.cflow` from a backup.",
            )
        })
    }

    /// Withdraws `NAME@VERSION`, or every version of `NAME`. Runs stay, and no number is used again.
    pub async fn delete_flow(&self, name: &str) -> Result<u64> {
        let (flow_id, number) = split_version(name);
        Some(self.store().delete_flow(flow_id, number).await?)
            .filter(|count| *count > 0)
            .ok_or_else(|| unknown_flow(name))
    }
}
