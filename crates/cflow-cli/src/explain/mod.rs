//! `explain`: the manual's page on one finding.

use cflow::{Code, Error, Result};
use serde_json::json;

use crate::Output;
use crate::render::BOLD;

/// A section for each finding that can block a change. The manual's page is made from it too.
const FINDINGS: &str = include_str!("findings.md");

pub(crate) fn run(name: &str) -> Result<Output> {
    let wanted = name.to_uppercase().replace('-', "_");
    let Some(code) = Code::ALL.iter().find(|code| code.as_str() == wanted) else {
        let next =
            "Give a code that `cflow-cli check` prints below its outcome, such as `NO_WITNESS`.";
        return Err(Error::new(Code::BadArgument, name, "No finding has this code.", next));
    };
    let page = page(*code);
    let reply = json!({ "finding": code, "severity": code.severity(), "page": page });
    Ok(Output::new(&reply, &[], format!("{BOLD}{code}{BOLD:#}\n\n{page}\n")))
}

/// The section on `code`, or for a note or an error, its one line.
pub(crate) fn page(code: Code) -> &'static str {
    let sections = FINDINGS.trim_start_matches("## ").split("\n## ");
    let mut pages = sections.filter_map(|section| section.split_once('\n'));
    let found = pages.find(|(heading, _)| heading.trim() == code.as_str());
    found.map_or(code.meaning(), |(_, page)| page.trim())
}
