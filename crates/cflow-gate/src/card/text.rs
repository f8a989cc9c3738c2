//! A card written into prose, as `FLOW_CARD:` and a JSON object.

use cflow_core::{Code, Error, Result};
use serde_json::{Map, Value};

const MARKER: &str = "FLOW_CARD:";
const MAX_DEPTH: usize = 32;
const MAX_MARKERS_TRIED: usize = 16;

/// The object after the last marker that has a readable one.
///
/// Trailing commas, single or curly quotes and bare keys are forgiven. No text is altered.
pub fn parse(text: &str) -> Result<Map<String, Value>> {
    let tails = text.rmatch_indices(MARKER).map(|(at, _)| &text[at + MARKER.len()..]);
    tails.take(MAX_MARKERS_TRIED).find_map(object_in).ok_or_else(|| {
        Error::new(
            Code::BadCardText,
            "cardText",
            format!("No `{MARKER}` is followed by a JSON object, at most {MAX_DEPTH} levels deep."),
            r#"Write `FLOW_CARD: {"goal": "…", "quote": "…", "scope": ["…"]}`, or pass the fields as arguments."#,
        )
    })
}

fn object_in(tail: &str) -> Option<Map<String, Value>> {
    let tail = &tail[tail.find('{')?..];
    let read = |text: &str| json5::from_str(balanced(text)?).ok();
    // Curly quotes are straightened last: inside a well-formed string they are the author's text.
    read(tail).or_else(|| read(&tail.replace(['“', '”'], "\"").replace(['‘', '’'], "'")))
}

/// `text` up to the bracket that closes its first one.
fn balanced(text: &str) -> Option<&str> {
    let (mut depth, mut quote) = (0, None);
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        match (quote, c) {
            (Some(_), '\\') => drop(chars.next()),
            (Some(open), c) if c == open => quote = None,
            (None, '"' | '\'') => quote = Some(c),
            (None, '{' | '[') if depth == MAX_DEPTH => return None,
            (None, '{' | '[') => depth += 1,
            (None, '}' | ']') if depth == 1 => return Some(&text[..=at]),
            (None, '}' | ']') => depth -= 1,
            _ => {}
        }
    }
    None
}
