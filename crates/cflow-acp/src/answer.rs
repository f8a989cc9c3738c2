//! Finds the JSON in what an agent said. Real agents put warnings, prose and fences around it.

use cflow_core::parse_json;
use serde_json::Value;

/// The whole text if it is JSON, or else the last value in it of the type that `contract` asks for.
pub fn find_json(text: &str, contract: &Value) -> Option<Value> {
    let whole = parse_json(text.trim()).ok();
    whole.or_else(|| match contract["type"].as_str() {
        Some("array") => last_value(text, '['),
        None | Some("object") => last_value(text, '{'),
        Some(_) => {
            let last_line =
                text.lines().map(str::trim).rfind(|it| !it.is_empty() && !it.starts_with("```"));
            parse_json(last_line?).ok()
        }
    })
}

/// Each byte is read about once, since the search goes on from where a parse ended or failed. That
/// also keeps a part of a broken value from being taken for the answer.
fn last_value(mut text: &str, opener: char) -> Option<Value> {
    let mut last = None;
    while let Some(start) = text.find(opener) {
        text = &text[start..];
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
        let read = match values.next()? {
            Ok(_) => {
                last = Some(&text[..values.byte_offset()]);
                values.byte_offset()
            }
            // What was said before an answer that was cut off is not the answer.
            Err(error) if error.is_eof() && text.contains('"') => return None,
            Err(error) => {
                let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
                (lines.map(str::len).sum::<usize>() + error.column()).saturating_sub(1).max(1)
            }
        };
        text = &text[text.ceil_char_boundary(read)..];
    }
    parse_json(last?).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_answer_is_the_last_whole_value() {
        let cases = [
            (r#"{"a":1}"#, json!({}), Some(json!({ "a": 1 }))),
            (
                "Warning: {no}\n```json\n{\"a\": {\"b\": 1}}\n```\nSee [1].",
                json!({}),
                Some(json!({ "a": { "b": 1 } })),
            ),
            ("先 {\"a\":1}，后 {\"a\":2} {是}", json!({}), Some(json!({ "a": 2 }))),
            (r#"{{"a":1} done"#, json!({}), Some(json!({ "a": 1 }))),
            (r#"Here: [{"a":1}]"#, json!({ "type": "array" }), Some(json!([{ "a": 1 }]))),
            ("The count:\n```\n3\n```", json!({ "type": "integer" }), Some(json!(3))),
            (r#"{"draft":1} then {"a": {"b":1}, "c": "#, json!({}), None),
            ("exceeded retry limit", json!({}), None),
            (&"{".repeat(100_000), json!({}), None),
        ];
        for (text, contract, expected) in cases {
            assert_eq!(find_json(text, &contract), expected, "{text:.60}");
        }
    }
}
