//! The fuzz targets. Each is a module, with inputs in `seeds/NAME` and tokens in
//! `dictionaries/NAME`.

mod agent_answer;
mod audit_log;
mod card_text;
mod event_lines;
mod flows;
mod hook_payload;
mod junit;
mod office_xml;

use cflow_core::Finding;
use serde_json::Value;

/// Panics if the input breaks a property of its parser.
pub type Target = fn(&[u8]);

/// Every target, by name.
pub const TARGETS: [(&str, Target); 8] = [
    ("agent_answer", |input| agent_answer::run(as_text(input))),
    ("audit_log", |input| audit_log::run(as_text(input))),
    ("card_text", |input| card_text::run(as_text(input))),
    ("event_lines", |input| event_lines::run(as_text(input))),
    ("flows", flows::run),
    ("hook_payload", hook_payload::run),
    ("junit", |input| junit::run(as_text(input))),
    ("office_xml", |input| office_xml::run(as_text(input))),
];

/// The input up to its first byte that is not UTF-8.
fn as_text(input: &[u8]) -> &str {
    input.utf8_chunks().next().map_or("", |chunk| chunk.valid())
}

/// Every finding says what was found, and what to do next.
fn assert_explained(findings: &[Finding]) {
    for finding in findings {
        assert!(!finding.message.trim().is_empty(), "no message: {finding:?}");
        assert!(!finding.next.trim().is_empty(), "no next step: {finding:?}");
    }
}

/// How many lists and objects enclose the innermost value.
fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// A number below `bound` that the input decides, so that a finding repeats.
fn pick(input: &[u8], bound: usize) -> usize {
    let mix = |sum: usize, byte: &u8| sum.wrapping_mul(31).wrapping_add(usize::from(*byte));
    input.iter().fold(0, mix) % bound.max(1)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::fs;
    use std::path::{Path, PathBuf};

    use super::TARGETS;

    fn entries(folder: &str) -> impl Iterator<Item = PathBuf> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
    }

    #[test]
    fn each_target_has_its_seeds_and_its_dictionary() {
        for folder in ["seeds", "dictionaries"] {
            let names = entries(folder).map(|it| it.file_name().unwrap().display().to_string());
            assert_eq!(BTreeSet::from_iter(names), TARGETS.map(|(name, _)| name.into()).into());
        }
    }

    #[test]
    fn each_property_holds_for_every_seed_whole_and_cut_short() {
        for (name, target) in TARGETS {
            for path in entries(&format!("seeds/{name}")) {
                println!("{}", path.display());
                let seed = fs::read(path).unwrap();
                (0..=16).for_each(|sixteenths| target(&seed[..seed.len() * sixteenths / 16]));
            }
        }
    }
}
