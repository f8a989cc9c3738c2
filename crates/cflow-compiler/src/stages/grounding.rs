//! Grounding: with attachments, every stage and route must quote the words that call for it.

use cflow_core::{Code, Error, Finding, Result};

use super::{Stage, StageKind, walk};

/// Twelve letters, or six Chinese characters. Less would be found in almost any document.
const MIN_WEIGHT: usize = 12;
const MIN_FRAGMENT_WEIGHT: usize = 4;

/// Refuses unless each stage and route for which `is_new` holds quotes one of `documents`.
pub fn check_grounding(
    stages: &[Stage],
    documents: &[&str],
    is_new: impl Fn(&Stage) -> bool,
) -> Result<()> {
    let documents: Vec<_> = documents.iter().map(|it| fold(it)).collect();
    let mut findings = Vec::new();
    walk(stages, "", &mut |position, stage, route| {
        if documents.is_empty() || stage.kind == StageKind::Parallel || !is_new(stage) {
            return;
        }
        let (code, message) = match route.map_or(&stage.source_quote, |route| &route.source_quote) {
            Some(quote) if documents.iter().any(|document| is_quoted(quote, document)) => return,
            Some(quote) => (
                Code::RuntimeProposalUngrounded,
                format!("Its quote is too short, or in no attachment: {quote:.200}"),
            ),
            None => (Code::RuntimeProposalUnquoted, "It quotes no attachment.".into()),
        };
        findings.push(Finding::new(
            code,
            format!("stage {position}"),
            message,
            "Ask again, or ask without attachments.",
        ));
    });
    Error::unless_clear(findings).map(drop)
}

/// An ellipsis splits a quote into fragments, which must stand in the document in their order.
fn is_quoted(quote: &str, mut document: &str) -> bool {
    let weight =
        |text: &str| text.chars().map(|c| if c >= '\u{2E80}' { 2 } else { 1 }).sum::<usize>();
    let fragments: Vec<_> = quote
        .split('…')
        .flat_map(|it| it.split("..."))
        .map(fold)
        .filter(|it| !it.is_empty())
        .collect();
    let is_long_enough = fragments.iter().map(|it| weight(it)).sum::<usize>() >= MIN_WEIGHT
        && fragments.iter().all(|it| weight(it) >= MIN_FRAGMENT_WEIGHT);
    is_long_enough
        && fragments.iter().all(|fragment| {
            document.split_once(fragment.as_str()).map(|(_, rest)| document = rest).is_some()
        })
}

/// Letters and digits alone, in one case and one width, so that Markdown and line breaks do not count.
fn fold(text: &str) -> String {
    let narrow = |c: char| {
        if ('！'..='～').contains(&c) {
            char::from_u32(c as u32 - 0xFEE0).unwrap_or(c)
        } else {
            c
        }
    };
    text.chars().map(narrow).filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
