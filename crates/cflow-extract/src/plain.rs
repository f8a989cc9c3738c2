//! Plain text, Markdown and JSON, which are given as they are written.

use cflow_core::Result;
use serde::de::IgnoredAny;

use crate::text::Writer;
use crate::{BlockKind, damaged};

pub(crate) fn read(source: &str, is_markdown: bool, writer: &mut Writer) -> Result<()> {
    let (mut paragraph, mut is_fenced) = (String::new(), false);
    for line in source.lines().map(str::trim_end) {
        is_fenced ^= is_markdown && (line.starts_with("```") || line.starts_with("~~~"));
        let is_heading = is_markdown
            && !is_fenced
            && line.starts_with('#')
            && line.trim_start_matches('#').starts_with(' ');
        if is_heading || (line.is_empty() && !is_fenced) {
            writer.block(BlockKind::Paragraph, &std::mem::take(&mut paragraph))?;
            writer.block(BlockKind::Heading, line)?;
        } else {
            paragraph.extend([line, "\n"]);
        }
    }
    writer.block(BlockKind::Paragraph, &paragraph)
}

pub(crate) fn read_json(source: &str, writer: &mut Writer) -> Result<()> {
    match serde_json::from_str::<IgnoredAny>(source) {
        Err(error) if error.is_eof() && !source.trim().is_empty() => return Err(damaged(error)),
        // Settings files have comments, and logs a value on each line.
        Err(error) => writer.warn(format!("The file is not strict JSON: {error}.")),
        Ok(_) => {}
    }
    writer.block(BlockKind::Paragraph, &unescape(source))
}

/// Spells out what a writer of ASCII has escaped, so that `\u4e2d` can be read and searched.
fn unescape(mut rest: &str) -> String {
    let mut text = String::with_capacity(rest.len());
    while let Some(at) = rest.find('\\') {
        text += &rest[..at];
        rest = &rest[at..];
        let decoded = [6, 12].into_iter().filter(|_| rest.starts_with("\\u")).find_map(|length| {
            let letters: String =
                serde_json::from_str(&format!("\"{}\"", rest.get(..length)?)).ok()?;
            letters.chars().all(|c| !c.is_ascii() && !c.is_control()).then_some((letters, length))
        });
        let (letters, length) = decoded.unwrap_or_else(|| {
            (rest[..rest.ceil_char_boundary(2)].into(), rest.ceil_char_boundary(2))
        });
        text += &letters;
        rest = &rest[length..];
    }
    text + rest
}
