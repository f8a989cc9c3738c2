//! Document bytes to text, with the page, sheet or slide of each block.
//!
//! **Invariant:** a document gives its text or a coded error, never empty text or garbage. This
//! crate reads only the bytes that it is given: no macro runs, and nothing is fetched. Its readers
//! are not proof against every file, so callers run it in a process of its own.
//!
//! This crate is an internal part of `cflow`, which is the one to embed. Its API may change in
//! any release.

mod delimited;
mod encoding;
mod html;
mod office;
mod overprint;
mod pdf;
mod plain;
mod text;
mod xml;

use cflow_core::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::text::Writer;
pub use self::text::{Block, BlockKind, Cell, MAX_TEXT_BYTES, Text};

/// A kind of document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is named for its format")]
pub enum Format {
    Pdf,
    Docx,
    Xlsx,
    Pptx,
    Csv,
    #[serde(rename = "md")]
    Markdown,
    Html,
    Txt,
    Json,
    Xml,
}

impl Format {
    /// The format that the extension of `path` names, in any case.
    pub fn of(path: &str) -> Option<Self> {
        Some(match &*path.rsplit_once('.')?.1.to_ascii_lowercase() {
            "pdf" => Self::Pdf,
            "docx" | "docm" => Self::Docx,
            "xlsx" | "xlsm" => Self::Xlsx,
            "pptx" | "pptm" => Self::Pptx,
            "csv" | "tsv" => Self::Csv,
            "md" | "markdown" => Self::Markdown,
            "html" | "htm" => Self::Html,
            "txt" | "text" => Self::Txt,
            "json" => Self::Json,
            "xml" => Self::Xml,
            _ => return None,
        })
    }
}

/// How to read documents.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Options {
    /// The encoding of text files without a byte order mark. By default it is detected.
    pub encoding: Option<String>,
    /// Cuts each document's text at this many characters.
    pub max_chars: Option<usize>,
}

/// Reads `bytes` as a document of `format`.
pub fn extract(bytes: &[u8], format: Format, options: &Options) -> Result<Text> {
    let mut writer = Writer::new(options.max_chars);
    match format {
        _ if bytes.is_empty() => {}
        Format::Pdf => pdf::read(bytes, &mut writer)?,
        Format::Docx | Format::Xlsx | Format::Pptx => office::read(bytes, format, &mut writer)?,
        _ => {
            let source = encoding::decode(bytes, format, options.encoding.as_deref(), &mut writer)?;
            match format {
                Format::Csv => delimited::read(&source, &mut writer)?,
                Format::Html => html::read(&source, &mut writer)?,
                Format::Xml => xml::read(&source, &mut writer)?,
                Format::Json => plain::read_json(&source, &mut writer)?,
                _ => plain::read(&source, format == Format::Markdown, &mut writer)?,
            }
        }
    }
    writer.finish()
}

fn damaged(reason: impl std::fmt::Display) -> Error {
    let message = format!("The file is damaged or cut short: {:.200}.", reason.to_string());
    Error::new(
        Code::ParseFailed,
        "document",
        message,
        "Open it in its own program, and save it again.",
    )
}

fn mislabelled(what: &str) -> Error {
    let message = format!("The file is not what its extension says: {what}.");
    Error::new(
        Code::FormatMismatch,
        "document",
        message,
        "Give it its true extension, or save it in a format that cflow reads.",
    )
}

fn encrypted() -> Error {
    Error::new(
        Code::Encrypted,
        "document",
        "The file needs a password.",
        "Save a copy without one.",
    )
}

fn over_limit(what: &str) -> Error {
    Error::new(Code::DocumentLimit, "document", format!("The document has {what}."), "Split it.")
}
