//! What a person is shown beside an approval's question.

use cflow_core::Exact;
use serde_json::{Value, json};

const MAX_CHARS: usize = 2000;

/// The one value that the approval is about.
pub(super) fn of_value(value: &Value) -> String {
    if *value == json!({}) {
        return String::new();
    }
    clipped(value, MAX_CHARS)
}

/// What each of `steps` gave, under its id. They share the room, so that none hides another.
pub(super) fn of_steps(steps: &[Value]) -> String {
    let mut parts = Vec::new();
    for step in steps {
        let id = step["nodeId"].as_str().unwrap_or_default();
        let (heading, shown) = match step.get("error") {
            Some(error) => (format!("{id} failed"), &error["message"]),
            None => (id.to_owned(), &step["output"]),
        };
        parts.push(format!("{heading}:\n{}", clipped(shown, MAX_CHARS / steps.len())));
    }
    parts.join("\n\n")
}

fn clipped(value: &Value, room: usize) -> String {
    let text = value.as_str().map_or_else(|| format!("{:#}", Exact(value)), Into::into);
    let cut = if text.chars().nth(room).is_some() { "…" } else { "" };
    format!("{text:.room$}{cut}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_output_hides_neither_a_later_one_nor_a_failure() {
        let steps = [
            json!({ "nodeId": "log", "output": "é".repeat(MAX_CHARS) }),
            json!({ "nodeId": "lint", "error": { "message": "It ended with status 2." } }),
        ];
        let log = "é".repeat(MAX_CHARS / 2);
        let expected = format!("log:\n{log}…\n\nlint failed:\nIt ended with status 2.");
        assert_eq!(of_steps(&steps), expected);
    }
}
