//! `cardText`: the limit of depth holds, and strict JSON is read as strict JSON is.

use cflow_gate::card::{Draft, parse_text};
use serde_json::{Map, Value};

use crate::{assert_explained, depth};

const MARKER: &str = "FLOW_CARD:";
const MAX_DEPTH: usize = 32;

pub(crate) fn run(text: &str) {
    match parse_text(text) {
        Err(error) => assert_explained(error.findings()),
        Ok(card) => {
            assert!(depth(&Value::Object(card.clone())) <= MAX_DEPTH, "too deep");
            assert_read_unaltered(&card);
            if let Err(error) = cflow_gate::json::arguments::<Draft>(card) {
                assert_explained(error.findings());
            }
        }
    }
    if let Ok(card) = serde_json::from_str(text.trim_start_matches(MARKER)) {
        assert_read_unaltered(&card);
    }
}

fn assert_read_unaltered(card: &Map<String, Value>) {
    let card = Value::Object(card.clone());
    // A marker inside the card may rightly start another one.
    if depth(&card) <= MAX_DEPTH && !card.to_string().contains(MARKER) {
        let read = parse_text(&format!("Here it is. {MARKER}\n```json\n{card:#}\n```\nDone {{}}."));
        assert_eq!(read.map(Value::Object), Ok(card));
    }
}
