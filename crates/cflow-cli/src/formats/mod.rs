//! The forms in which `check` gives its result.

mod markdown;
mod sarif;

use std::path::PathBuf;
use std::str::FromStr;

use cflow::{Checked, Finding, Result};
use clap::ValueEnum;

use crate::{Output, io_error};

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Format {
    /// For a terminal
    Text,
    /// As with --json
    Json,
    /// For a pull request or a job summary
    Markdown,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

impl Format {
    /// `output` holds `result` as text and as JSON.
    pub(crate) fn render(self, result: &Result<Checked>, output: &Output) -> String {
        match self {
            Self::Text => anstream::adapter::strip_str(&output.text).to_string(),
            Self::Json => format!("{:#}\n", output.answer.json),
            Self::Markdown => markdown::render(result),
            Self::Sarif => format!("{:#}\n", sarif::render(result)),
        }
    }
}

/// A file to write the result to.
#[derive(Clone)]
pub(crate) struct Report {
    /// `None` for a receipt.
    format: Option<Format>,
    path: PathBuf,
}

impl Report {
    /// Removes the file that an earlier check wrote, which would count as a change.
    pub(crate) fn clear(&self) {
        if self.path.symlink_metadata().is_ok_and(|it| it.is_file()) {
            let _ = std::fs::remove_file(&self.path);
        }
    }

    pub(crate) fn is_receipt(&self) -> bool {
        self.format.is_none()
    }

    /// A check that could not be made, or had nothing to judge, has no receipt.
    pub(crate) fn write(&self, result: &Result<Checked>, output: &Output) -> Result<()> {
        let text = match (self.format, result) {
            (Some(format), _) => format.render(result, output),
            (None, Ok(Checked { receipt: Some(receipt), .. })) => {
                format!("{:#}\n", serde_json::json!(receipt))
            }
            (None, _) => return Ok(()),
        };
        std::fs::write(&self.path, text).map_err(|error| io_error(&self.path, &error))
    }
}

impl FromStr for Report {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (format, path) = text
            .split_once('=')
            .filter(|(_, path)| !path.is_empty())
            .ok_or("it is not FORMAT=FILE")?;
        let format = match Format::from_str(format, true) {
            Ok(format) => Some(format),
            Err(_) if format.eq_ignore_ascii_case("receipt") => None,
            Err(_) => return Err("the formats are text, json, markdown, sarif and receipt"),
        };
        Ok(Self { format, path: path.into() })
    }
}

fn findings(result: &Result<Checked>) -> Vec<Finding> {
    let all =
        result.as_ref().map_or_else(|error| error.findings(), |checked| &checked.ruling.findings);
    // Most checks have no scope, and want none.
    all.iter().filter(|finding| finding.code != cflow::Code::NoScope).cloned().collect()
}
