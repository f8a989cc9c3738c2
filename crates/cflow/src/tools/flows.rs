//! The tools by which an agent uses flows. None of them publishes a flow, runs an unpublished one,
//! or answers for a person.

use std::path::Path;

use cflow_core::{Code, Digest, Error, Finding, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::sealed::Run;
use super::{Effect, Tool, worst};
use crate::flows::{Flow, Paging, RunReport, RunStatus, RunValue, Start, read_flow};
use crate::{Gate, Progress, Workspace};

const MAX_LISTED: u32 = 1000;

impl Gate {
    /// Runs `work` on the workspace of `cwd`.
    fn with_workspace<T>(
        &self,
        cwd: Option<&str>,
        work: impl AsyncFnOnce(&Workspace) -> Result<T>,
    ) -> Result<T> {
        let folder = self.locate(cwd)?.path();
        self.wait(async {
            let workspace = Workspace::open(
                Workspace::find(&folder).unwrap_or(folder),
                self.shared.config.clone(),
            )
            .await?;
            let result = work(&workspace).await;
            workspace.close().await;
            result
        })
    }
}

/// Lists the published flows of the workspace, each at its latest version, with the input it takes.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct ListFlows {
    /// The workspace's folder.
    pub cwd: Option<String>,
}

/// A published flow.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ListedFlow {
    /// The name by which it is run.
    pub flow_id: String,
    /// Its latest version.
    pub flow_version: String,
    /// What it is for.
    pub objective: String,
    /// The JSON Schema of its input.
    pub input_contract: Option<Value>,
}

/// The published flows.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct FlowsReply {
    /// The last published first.
    pub flows: Vec<ListedFlow>,
}

impl Tool for ListFlows {
    const NAME: &'static str = "flow_list_flows";
    type Reply = FlowsReply;
}

impl Run<FlowsReply> for ListFlows {
    const EFFECT: Effect = Effect::Reads;
    const TAKES_SESSION: bool = false;

    fn run(self, gate: &Gate) -> Result<FlowsReply> {
        let mut flows = Vec::<ListedFlow>::new();
        if Workspace::find(gate.locate(self.cwd.as_deref())?.path()).is_none() {
            return Ok(FlowsReply { flows });
        }
        gate.with_workspace(self.cwd.as_deref(), async |workspace| {
            for version in workspace.flows(None, Paging::new(Some(MAX_LISTED), None)).await?.items {
                if !flows.iter().any(|it| it.flow_id == version.flow_id) {
                    let plan = workspace.plan(&version.flow_id).await?;
                    let (objective, input_contract) = (plan.objective, plan.input_contract);
                    flows.push(ListedFlow {
                        flow_id: plan.flow_id,
                        flow_version: plan.flow_version,
                        objective,
                        input_contract,
                    });
                }
            }
            Ok(FlowsReply { flows })
        })
    }
}

/// Compiles a flow file and runs nothing. A refusal lists every problem with its line. Only the
/// user can test and publish it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckFlow {
    /// The flow file, relative to `cwd`.
    pub path: String,
    /// The workspace's folder.
    pub cwd: Option<String>,
}

/// A flow that compiles.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FlowCheckReply {
    /// The flow's id.
    pub flow_id: String,
    /// The hash of what it does.
    pub content_hash: Digest,
    /// Its graph, as a Mermaid flowchart.
    pub graph: String,
    /// Warnings.
    pub findings: Vec<Finding>,
}

impl Tool for CheckFlow {
    const NAME: &'static str = "flow_check_flow";
    type Reply = FlowCheckReply;
}

impl Run<FlowCheckReply> for CheckFlow {
    const EFFECT: Effect = Effect::Reads;
    const TAKES_SESSION: bool = false;

    fn run(self, gate: &Gate) -> Result<FlowCheckReply> {
        let file = read_flow(gate.locate(self.cwd.as_deref())?.path().join(Path::new(&self.path)))?;
        let checked = gate.with_workspace(self.cwd.as_deref(), async |workspace| {
            workspace.check(&file, None).await
        })?;
        let (graph, plan) = (checked.plan.mermaid(), checked.plan);
        Ok(FlowCheckReply {
            flow_id: plan.flow_id,
            content_hash: plan.content_hash,
            graph,
            findings: checked.warnings,
        })
    }
}

/// Runs a published flow until it ends or waits for a person. If it waits, tell the user: you
/// cannot approve it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RunFlow {
    /// `NAME`, or `NAME@VERSION`.
    pub flow: String,
    /// The flow's input.
    pub input: Option<Map<String, Value>>,
    /// The workspace's folder.
    pub cwd: Option<String>,
}

/// Where a run stands.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct FlowRunReply {
    /// The run's id.
    pub run_id: String,
    /// Its status.
    pub status: RunStatus,
    /// Its result, once it has completed.
    pub value: Option<RunValue>,
    /// Each step's status, by its id.
    pub steps: Map<String, Value>,
    /// Why it has no result, or what it waits for.
    pub findings: Vec<Finding>,
}

impl From<RunReport> for FlowRunReply {
    fn from(RunReport { summary, steps, findings, .. }: RunReport) -> Self {
        let steps =
            steps.into_iter().map(|step| (step.id, serde_json::json!(step.status))).collect();
        Self {
            run_id: summary.run_id,
            status: summary.status,
            value: summary.value,
            steps,
            findings,
        }
    }
}

impl Tool for RunFlow {
    const NAME: &'static str = "flow_run_flow";
    type Reply = FlowRunReply;
}

impl Run<FlowRunReply> for RunFlow {
    const EFFECT: Effect = Effect::RunsFlow;
    const TAKES_SESSION: bool = false;

    fn parse(mut fields: Map<String, Value>) -> Result<Self> {
        // Elsewhere `null` is absence. In a flow's input it is a value.
        let input = match fields.shift_remove("input") {
            None | Some(Value::Null) => None,
            Some(Value::Object(input)) => Some(input),
            Some(_) => {
                return Err(Error::new(
                    Code::BadArgument,
                    "input",
                    "It is not an object.",
                    "Send a JSON object.",
                ));
            }
        };
        Ok(Self { input, ..cflow_gate::json::arguments(fields)? })
    }

    fn failure(reply: &FlowRunReply) -> Option<Finding> {
        worst(&reply.findings)
    }

    fn run(self, gate: &Gate) -> Result<FlowRunReply> {
        let (start, listener) =
            (Start::with_input(self.input.unwrap_or_default().into()), gate.clone());
        gate.with_workspace(self.cwd.as_deref(), async |workspace| {
            let workspace =
                workspace.with_cancel(gate.cancel.clone()).with_progress(move |event| {
                    if let Some(step) =
                        event.step.as_ref().filter(|_| event.r#type == "node.started")
                    {
                        listener.report(Progress::Running {
                            stage: "step".into(),
                            command: step.id.clone(),
                            tests_done: 0,
                        });
                    }
                });
            Ok(workspace.run(&Flow::Published(self.flow), start).await?.into())
        })
    }
}

/// Reads where a run of a flow stands, from its ledger.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ShowRun {
    /// The run's id.
    pub run_id: String,
    /// The workspace's folder.
    pub cwd: Option<String>,
}

impl Tool for ShowRun {
    const NAME: &'static str = "flow_show_run";
    type Reply = FlowRunReply;
}

impl Run<FlowRunReply> for ShowRun {
    const EFFECT: Effect = Effect::Reads;
    const TAKES_SESSION: bool = false;

    fn run(self, gate: &Gate) -> Result<FlowRunReply> {
        gate.with_workspace(self.cwd.as_deref(), async |workspace| {
            Ok(workspace.show(&self.run_id).await?.into())
        })
    }
}
