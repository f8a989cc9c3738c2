//! Lists the tools, and turns their answers into MCP results.

use std::sync::Arc;
use std::time::Duration;

use cflow::tools::{self, Answer, Effect, Spec};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};

use crate::elicit::{Asked, Questions};
use crate::jobs::{Jobs, runs_things};

/// Several hosts give up on a call after 60 seconds.
const DEFAULT_WAIT: Duration = Duration::from_secs(50);
const INSTRUCTIONS: &str = "Before you edit files, call flow_start with the user's request, a scope \
    that includes the tests, and the test command. When you are done, call flow_finish. The work is \
    done only when it returns completed_ok: true; otherwise follow each finding's next step. If you \
    cannot do the task, call flow_finish with giveUp and a reason.";

pub(crate) struct Server {
    jobs: Jobs,
    questions: Questions,
}

impl Server {
    pub(crate) fn new() -> Result<Self, String> {
        let wait = match std::env::var("CFLOW_MCP_WAIT") {
            Ok(seconds) => seconds
                .parse()
                .map(Duration::from_secs)
                .map_err(|_| "CFLOW_MCP_WAIT is not a whole number")?,
            Err(_) => DEFAULT_WAIT,
        };
        Ok(Self { jobs: Jobs::new(wait), questions: Questions::default() })
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("cflow", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::specs().iter().map(describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let spec = match tools::find(&request.name) {
            Ok(spec) => spec,
            Err(unknown) => return Ok(answered(Answer::refusal(&unknown))),
        };
        let mut arguments = Value::Object(request.arguments.clone().unwrap_or_default());
        let asked = match self.questions.resume(&request).await {
            Some(asked) => asked,
            None => match self.jobs.call(spec, &arguments, &context).await {
                Some(answer) => {
                    self.questions.ask_if_held(spec, &arguments, answer, &context).await
                }
                None => return Ok(still_running()),
            },
        };
        Ok(match asked {
            Asked::Settled(answer) => answered(answer),
            Asked::Pending(input_required) => input_required.into(),
            Asked::Released => {
                // The person approved the runs that they were shown.
                arguments["fresh"] = false.into();
                self.jobs
                    .call(spec, &arguments, &context)
                    .await
                    .map_or_else(still_running, answered)
            }
        })
    }
}

fn describe(spec: &Spec) -> Tool {
    let reads = spec.effect == Effect::Reads;
    let hints = ToolAnnotations::new()
        .read_only(reads)
        .idempotent(reads)
        .destructive(runs_things(spec))
        .open_world(runs_things(spec));
    Tool::new(spec.name, spec.description(), spec.input_schema())
        .with_raw_output_schema(Arc::new(spec.output_schema()))
        .with_annotations(hints)
}

fn answered(answer: Answer) -> CallToolResponse {
    result(answer.json, answer.is_refusal)
}

fn still_running() -> CallToolResponse {
    let next =
        "It is still running. Edit nothing, and make the same call again to collect the result.";
    result(json!({ "ok": false, "status": "running", "next": next }), false)
}

fn result(json: Value, is_error: bool) -> CallToolResponse {
    let text = vec![ContentBlock::text(format!("{json:#}"))];
    let mut result =
        if is_error { CallToolResult::error(text) } else { CallToolResult::success(text) };
    result.structured_content = Some(json);
    result.into()
}
