//! Which step of a flow a card stands for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The values in the goal of a flow's task, so that a screen can word it in any language.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TaskStep {
    /// The flow's name.
    pub flow: String,
    /// The step's id, with the item's number if it has one.
    pub id: String,
    /// What the flow's author calls the step, if it has a name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Which of the step's tasks it is.
    pub part: StepPart,
    /// The start of what the flow's author asks of the step. Empty for a command or a merge.
    pub does: String,
}

impl TaskStep {
    /// The task for `part` of the step `id` of `flow`.
    pub fn new(flow: String, id: String, part: StepPart, does: String) -> Self {
        Self { flow, id, name: None, part, does }
    }

    /// The same, for a step that its author calls `name`.
    pub fn named(self, name: Option<String>) -> Self {
        Self { name, ..self }
    }
}

/// Which of a gated step's tasks one is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum StepPart {
    /// Its tester's.
    Tests,
    /// The merge of its private copy.
    Merge,
    /// Its own work.
    #[serde(other)]
    Work,
}
