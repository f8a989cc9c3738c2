//! The pages of the manual that `generate` derives from help texts, schemas and constants.

pub(crate) mod blocked;
pub(crate) mod commands;
pub(crate) mod ecosystems;
pub(crate) mod keys;
pub(crate) mod limits;

/// `text` as one cell of a Markdown table.
fn cell(text: &str) -> String {
    text.replace('\n', " ").replace('|', "\\|")
}
