//! Stage lists: all that an assistant may say of a flow. The graph is built from them here, the
//! same way every time, so no edge, hash or version ever comes from a model.

mod build;
mod grounding;
mod outline;

use cflow_core::{Code, Error, Finding, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::build::build;
pub use self::grounding::check_grounding;
pub use self::outline::outline;
use crate::EffectType;

const MAX_STAGES: usize = 200;
const MAX_NESTING: usize = 4;

/// What a stage is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum StageKind {
    /// A task for an agent, in `does`.
    #[default]
    #[serde(alias = "step", alias = "agent")]
    CfCall,
    /// A shell command, in `command`.
    Command,
    /// A question for a person, in `does`.
    Approval,
    /// Takes exactly one of `routes`.
    Branch,
    /// Takes all of `routes` side by side, and waits for them.
    Parallel,
}

/// One stage. With the `id` of an existing step, only the fields that are given change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Stage {
    /// What it is.
    pub kind: StageKind,
    /// The existing step that it stands for. A new stage has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// A short name.
    #[schemars(length(max = 80))]
    pub name: String,
    /// What is to be done, or asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 4000))]
    pub does: Option<String>,
    /// The shell command of a `command` stage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// A capability of the catalogue to use, in place of `does`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cf_id: Option<String>,
    /// Guidance on the input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    /// Guidance on the output.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// Constraints on how it is done.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub process: Option<String>,
    /// What an agent may do besides answering.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effects: Option<Vec<StageEffect>>,
    /// A field of an earlier output that names a branch's case. Without it, an agent decides.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cond: Option<String>,
    /// The two to eight routes of a branch or a parallel group.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub routes: Vec<Route>,
    /// The words of an attachment that call for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_quote: Option<String>,
}

/// An effect, by its type alone or with its reason.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
#[non_exhaustive]
pub enum StageEffect {
    /// The type alone.
    Named(EffectType),
    /// As a capability has it.
    Described(crate::Effect),
}

/// One way through a branch or a parallel group.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Route {
    /// A branch's name for it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub case_id: String,
    /// When a branch takes it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub condition: String,
    /// Whether the flow ends after it, in place of going on after the branch.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ends_flow: bool,
    /// Its stages.
    pub stages: Vec<Stage>,
    /// The words of an attachment that call for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_quote: Option<String>,
}

/// An assistant's first draft of a flow.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Proposed {
    /// A short name for the flow.
    #[schemars(length(min = 1, max = 80))]
    pub flow_name: String,
    /// What it does, for its user.
    #[serde(default)]
    pub summary: String,
    /// Its stages, in order.
    pub stages: Vec<Stage>,
}

/// Whether an assistant changes a flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Intent {
    /// It only answers.
    Answer,
    /// It gives a new stage list.
    Revise,
}

/// An assistant's reply about an existing flow.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Replied {
    /// What it says to the user.
    #[schemars(length(max = 3000))]
    pub message: String,
    /// Whether it changes the flow.
    pub intent: Intent,
    /// With `revise`, every stage that the flow is to have.
    #[serde(default)]
    pub stages: Option<Vec<Stage>>,
}

/// The contract of an assistant's answer. It has no room for an edge, a hash or a version.
pub fn contract_of<T: JsonSchema>() -> Value {
    let mut schema = schemars::schema_for!(T);
    schema.remove("$schema");
    schema.to_value()
}

/// Visits each stage, and each route of a branch, with its position such as `2.1.3`.
fn walk<'a>(
    stages: &'a [Stage],
    prefix: &str,
    visit: &mut dyn FnMut(&str, &'a Stage, Option<&'a Route>),
) {
    for (number, stage) in (1..).zip(stages) {
        let position = format!("{prefix}{number}");
        visit(&position, stage, None);
        for (number, route) in (1..).zip(&stage.routes) {
            visit(&format!("{position}.{number}"), stage, Some(route));
            walk(&route.stages, &format!("{position}.{number}."), visit);
        }
    }
}

fn invalid(position: &str, message: impl Into<String>) -> Finding {
    Finding::new(
        Code::RuntimeProposalInvalid,
        format!("stage {position}"),
        message,
        "Ask again, perhaps in other words.",
    )
}

/// Refuses a list that is empty, too large or ill-formed. Nothing is ever dropped from one.
fn check_shape(stages: &[Stage]) -> Result<()> {
    let (mut count, mut findings) = (0, Vec::new());
    walk(stages, "", &mut |position, stage, route| {
        count += usize::from(route.is_none());
        let is_group = matches!(stage.kind, StageKind::Branch | StageKind::Parallel);
        let fault = match (route, stage.kind) {
            (None, _) if position.matches('.').count() > 2 * MAX_NESTING => {
                "It is nested too deep."
            }
            (None, _)
                if is_group && stage.id.is_none() && !(2..=8).contains(&stage.routes.len()) =>
            {
                "It needs two to eight routes."
            }
            (None, _) if !is_group && !stage.routes.is_empty() => {
                "Only a branch or a parallel group has routes."
            }
            (Some(route), StageKind::Parallel) if route.stages.is_empty() || route.ends_flow => {
                "A route of a parallel group needs stages, and cannot end the flow."
            }
            _ => return,
        };
        findings.push(invalid(position, fault));
    });
    if !(1..=MAX_STAGES).contains(&count) {
        findings.push(invalid(
            "list",
            format!("It has {count} stages, and must have 1 to {MAX_STAGES}."),
        ));
    }
    Error::unless_clear(findings).map(drop)
}
