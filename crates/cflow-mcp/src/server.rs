//! Lists the tools, and turns their answers into MCP results.

use std::sync::Arc;
use std::time::Duration;

use cflow::tools::{self, Answer, Effect, Finish, Spec, Start, Tool as _};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, MetaObject, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Map, Value, json};

use crate::elicit::{Asked, Questions};
use crate::jobs::{Jobs, runs_things};
use crate::setting;

/// Several hosts give up on a call after 60 seconds.
pub(crate) const DEFAULT_WAIT: Duration = Duration::from_secs(50);
const INSTRUCTIONS: &str = "Before you edit files, call flow_start with the user's request, a scope \
    that includes the tests, and the test command. When you are done, call flow_finish. The work is \
    done only when it returns completed_ok: true; otherwise follow each finding's next step. If you \
    cannot do the task, call flow_finish with giveUp and a reason.";

pub(crate) struct Server {
    jobs: Jobs,
    questions: Questions,
}

impl Server {
    pub(crate) fn new() -> cflow::Result<Self> {
        let wait = setting("CFLOW_MCP_WAIT")?.map_or(DEFAULT_WAIT, Duration::from_secs);
        Ok(Self { jobs: Jobs::new(wait), questions: Questions::default() })
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        info()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(listing())
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let spec = match tools::find(&request.name) {
            Ok(spec) => spec,
            Err(unknown) => return Ok(answered(Answer::refusal(&unknown)).into()),
        };
        let mut arguments = Value::Object(request.arguments.clone().unwrap_or_default());
        let asked = match self.questions.resume(&request).await {
            Some(asked) => asked,
            None => match self.jobs.call(spec, &arguments, None, Some(&context)).await {
                Some(answer) => {
                    self.questions.ask_if_held(spec, &arguments, answer, &context).await
                }
                None => return Ok(still_running().into()),
            },
        };
        Ok(match asked {
            Asked::Settled(answer) => answered(answer).into(),
            Asked::Pending(input_required) => input_required.into(),
            Asked::Released => {
                // The person approved the runs that they were shown.
                arguments["fresh"] = false.into();
                self.jobs
                    .call(spec, &arguments, None, Some(&context))
                    .await
                    .map_or_else(still_running, answered)
                    .into()
            }
        })
    }
}

pub(crate) fn info() -> ServerConfig {
    ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
        .with_server_info(Implementation::new("cflow", env!("CARGO_PKG_VERSION")))
        .with_instructions(INSTRUCTIONS)
}

pub(crate) fn listing() -> ListToolsResult {
    ListToolsResult::with_all_items(tools::specs().iter().map(describe).collect())
}

fn describe(spec: &Spec) -> Tool {
    let reads = spec.effect == Effect::Reads;
    let hints = ToolAnnotations::new()
        .read_only(reads)
        .idempotent(reads)
        .destructive(runs_things(spec))
        .open_world(runs_things(spec));
    let mut tool = Tool::new(spec.name, spec.description(), spec.input_schema())
        .with_raw_output_schema(Arc::new(spec.output_schema()))
        .with_annotations(hints);
    // Claude Code shows its model any other tool only after a search, which an agent may skip.
    if [Start::NAME, Finish::NAME].contains(&spec.name) {
        tool.meta =
            Some(MetaObject(Map::from_iter([("anthropic/alwaysLoad".into(), true.into())])));
    }
    tool
}

pub(crate) fn answered(answer: Answer) -> CallToolResult {
    result(answer.json, answer.is_refusal)
}

pub(crate) fn still_running() -> CallToolResult {
    let next =
        "It is still running. Edit nothing, and make the same call again to collect the result.";
    result(json!({ "ok": false, "status": "running", "next": next }), false)
}

fn result(json: Value, is_error: bool) -> CallToolResult {
    let text = vec![ContentBlock::text(format!("{:#}", cflow::flows::Exact(&json)))];
    let mut result =
        if is_error { CallToolResult::error(text) } else { CallToolResult::success(text) };
    result.structured_content = Some(json);
    result
}
