//! What the fuzz targets share. Each target is a file in `bin`, with inputs in `seeds/NAME` and
//! tokens in `dictionaries/NAME`.

use cflow_core::Finding;
use serde_json::Value;

/// Every finding says what was found, and what to do next.
pub fn assert_explained(findings: &[Finding]) {
    for finding in findings {
        assert!(!finding.message.trim().is_empty(), "no message: {finding:?}");
        assert!(!finding.next.trim().is_empty(), "no next step: {finding:?}");
    }
}

/// How many lists and objects enclose the innermost value.
pub fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// A number below `bound` that the input decides, so that a finding repeats.
pub fn pick(input: &[u8], bound: usize) -> usize {
    let mix = |sum: usize, byte: &u8| sum.wrapping_mul(31).wrapping_add(usize::from(*byte));
    input.iter().fold(0, mix) % bound.max(1)
}
