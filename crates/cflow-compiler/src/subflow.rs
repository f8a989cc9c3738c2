//! A flow that another runs as a step, once or in rounds.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::ValueSource;
use crate::tool_fault::ToolFault;

/// How many flows may lie inside one another, the outermost included.
pub const MAX_NESTING: usize = 6;
/// How many flows one may hold, at all depths together.
pub const MAX_SUBFLOWS: usize = 100;

/// The `toolInput` of `builtin:flow.run`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct FlowCall {
    /// One of the draft's `subflows`, a file beside this one, or a published `NAME[@VERSION]`.
    pub flow: String,
    /// Where its input stands. Default: the item, or else what an approval would pass on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub input: Option<ValueSource>,
    /// Runs it in rounds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeat: Option<Repeat>,
}

/// Runs a flow in rounds. Each gets the result of the one before as its input.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Repeat {
    /// The field of a round's result that ends the rounds, such as `done` or `tests.green`. `output`
    /// is the whole result. Without it there are exactly `max` rounds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<String>,
    /// The value that the field must have. Default: `true`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub is: Option<Value>,
    /// The most rounds, from 1 to 10000. If `until` does not hold after those, the step fails.
    pub max: u32,
}

impl FlowCall {
    /// Whether it names a file. Anything else is the name of a published flow.
    pub fn is_file(&self) -> bool {
        let name = self.flow.to_lowercase();
        name.contains(['/', '\\']) || [".yaml", ".yml", ".json"].iter().any(|it| name.ends_with(it))
    }

    pub(crate) fn fault(&self) -> Option<ToolFault> {
        match &self.repeat {
            _ if self.flow.trim().is_empty() => Some(ToolFault::NoFlow),
            Some(Repeat { max, .. }) if !(1..=Repeat::MAX_ROUNDS).contains(max) => {
                Some(ToolFault::RoundsOutOfRange)
            }
            Some(Repeat { until: None, is: Some(_), .. }) => Some(ToolFault::IsWithoutUntil),
            Some(Repeat { until: Some(path), .. })
                if path.is_empty() || path.contains(['=', '<', '>', '!', '$']) =>
            {
                Some(ToolFault::UntilIsNoName)
            }
            _ => None,
        }
    }
}

impl Repeat {
    /// The most rounds.
    pub const MAX_ROUNDS: u32 = 10_000;

    /// Whether round `number`, which gave `result`, is the last. An error says what `until` found
    /// if no round is left.
    #[doc(hidden)]
    pub fn is_over(&self, number: u32, result: &Value) -> Result<bool, String> {
        let Some(until) = &self.until else { return Ok(number >= self.max) };
        let wanted = self.wanted();
        match self.found_in(result) {
            Some(found) if found == wanted => Ok(true),
            Some(found) if found.is_number() && found.as_f64() == wanted.as_f64() => Ok(true),
            _ if number < self.max => Ok(false),
            Some(found) => Err(format!("`{until}` is {:.200}, not {wanted}", found.to_string())),
            None => Err(format!("its result has no `{until}`")),
        }
    }

    /// The value that ends the rounds.
    #[doc(hidden)]
    pub fn wanted(&self) -> &Value {
        self.is.as_ref().unwrap_or(&Value::Bool(true))
    }

    /// The field of `result` that `until` names.
    #[doc(hidden)]
    pub fn found_in<'a>(&self, result: &'a Value) -> Option<&'a Value> {
        let mut path = self.until.as_ref()?.split('.').peekable();
        path.next_if_eq(&"output");
        path.try_fold(result, crate::condition::child)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn rounds_end_when_the_field_has_its_value_and_fail_at_their_bound() {
        let result = json!({ "done": true, "tests": { "state": "red" }, "count": 1 });
        for (mut repeat, early, last) in [
            (json!({}), false, Ok(true)),
            (json!({ "until": "done" }), true, Ok(true)),
            (json!({ "until": "output.done" }), true, Ok(true)),
            (json!({ "until": "tests.state", "is": "red" }), true, Ok(true)),
            (json!({ "until": "count", "is": 1.0 }), true, Ok(true)),
            (json!({ "until": "count" }), false, Err("`count` is 1, not true")),
            (json!({ "until": "dome" }), false, Err("its result has no `dome`")),
        ] {
            repeat["max"] = 2.into();
            let repeat = Repeat::deserialize(repeat).unwrap();
            assert_eq!(repeat.is_over(1, &result), Ok(early), "{repeat:?}");
            assert_eq!(repeat.is_over(2, &result), last.map_err(String::from), "{repeat:?}");
        }
    }
}
