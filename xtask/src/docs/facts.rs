//! A page names no path of someone's machine, and only the versions and tasks that are in force.

use anyhow::{Context, Result};
use serde_json::Value;

use crate::page::Page;
use crate::sources;

const PERSONAL_FOLDERS: [&str; 4] = ["/home/", "/Users/", "\\Users\\", "/root/"];

pub(super) struct Facts {
    /// What comes before a version in a text, and the version that must follow.
    versions: Vec<(&'static str, String)>,
    /// The commands of `cargo xtask`.
    tasks: Vec<&'static str>,
}

impl Facts {
    pub(super) fn read() -> Result<Self> {
        let web: Value =
            serde_json::from_str(&sources::read("crates/cflow-http/web/package.json")?)?;
        let node = web["engines"]["node"].as_str().context("the web app names no Node version")?;
        let (node, own) = (node.trim_start_matches(">="), env!("CARGO_PKG_VERSION"));
        let versions = [
            ("Rust ", env!("CARGO_PKG_RUST_VERSION")),
            ("Node ", node),
            ("Node.js ", node),
            ("cflow ", own),
            ("cflow-cli ", own),
            ("cflow = \"", own),
            ("cflow = { version = \"", own),
        ];
        let listed = crate::USAGE.lines().filter_map(|line| line.strip_prefix("  "));
        Ok(Self {
            versions: versions.map(|(lead, version)| (lead, version.to_owned())).into(),
            tasks: listed.filter_map(|line| line.split(' ').next()).collect(),
        })
    }

    pub(super) fn contradicted_by(&self, page: &Page) -> Vec<String> {
        let mut problems = Vec::new();
        for (number, line) in (1..).zip(page.text.lines()) {
            let mut find = |problem| problems.push(format!("{}:{number}: {problem}", page.path));
            for folder in PERSONAL_FOLDERS.iter().filter(|folder| starts_a_path(line, folder)) {
                find(format!("{folder} is a personal path"));
            }
            for (lead, version) in &self.versions {
                let stated = words_after(line, lead, |c| c.is_ascii_digit() || c == '.');
                let stated =
                    stated.map(|it| it.trim_end_matches('.')).filter(|it| it.contains('.'));
                for stated in
                    stated.filter(|it| !format!("{version}.").starts_with(&format!("{it}.")))
                {
                    find(format!("it says {lead}{stated}, and the manifest says {version}"));
                }
            }
            let tasks = words_after(line, "cargo xtask ", |c| c.is_ascii_lowercase() || c == '-');
            for task in tasks.filter(|task| !task.is_empty() && !self.tasks.contains(task)) {
                find(format!("there is no `cargo xtask {task}`"));
            }
        }
        problems
    }
}

/// Whether `folder` occurs in `line` other than in the middle of a relative path or a link.
fn starts_a_path(line: &str, folder: &str) -> bool {
    let is_continuation =
        |before: &str| before.ends_with(|c: char| c.is_alphanumeric() || c == '.');
    line.match_indices(folder).any(|(at, _)| !is_continuation(&line[..at]))
}

fn words_after<'a>(
    line: &'a str,
    lead: &'a str,
    belongs: fn(char) -> bool,
) -> impl Iterator<Item = &'a str> {
    line.split(lead).skip(1).filter_map(move |rest| rest.split(|c| !belongs(c)).next())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_personal_path_an_old_version_and_an_unknown_task_are_found() {
        let facts = Facts { versions: vec![("Rust ", "1.94.0".into())], tasks: vec!["ci"] };
        let problems = |text| facts.contradicted_by(&Page::new("a.md", text)).join("\n");
        assert_eq!(problems("Rust 1.94+ or Rust 2024, in ../home/x. Run `cargo xtask ci`."), "");
        for (text, expected) in [
            ("\nSee `/home/ada/shop`.", "a.md:2: /home/ is a personal path"),
            ("In C:\\Users\\ada", "is a personal path"),
            ("It needs Rust 1.9.", "it says Rust 1.9, and the manifest says 1.94.0"),
            ("Run `cargo xtask cd`.", "there is no `cargo xtask cd`"),
        ] {
            assert!(problems(text).ends_with(expected), "{expected}");
        }
    }
}
