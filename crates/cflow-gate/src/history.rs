//! The lines of a policy that would have let more of a project's past commits through.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use cflow_core::{Code, Finding, RepoPath};
use schemars::JsonSchema;
use serde::Serialize;

use crate::ecosystem;
use crate::edit::{Edit, EditRole};
use crate::report::WHOLE_SUITE;

const MAX_ENTRIES: usize = 10;
/// Where projects keep programs that are not the product.
const SCRIPT_FOLDERS: [&str; 7] = ["build", "ci", "fuzz", "hack", "script", "scripts", "tools"];

/// A line for `cflow.toml`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PolicyHint {
    /// As it would stand in the file.
    pub line: String,
    /// How many commits had a finding that it answers.
    pub commits: usize,
    /// What must be true for it to be right.
    pub condition: &'static str,
}

/// The values that one key might get, and how many commits asked for any.
#[derive(Default)]
struct Wanted {
    values: BTreeMap<String, usize>,
    commits: usize,
}

impl Wanted {
    fn add(&mut self, values: BTreeSet<String>) {
        self.commits += usize::from(!values.is_empty());
        for value in values {
            *self.values.entry(value).or_default() += 1;
        }
    }

    /// The commonest first, as TOML.
    fn ranked(&self) -> Vec<String> {
        let mut values = Vec::from_iter(&self.values);
        values.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        let first = values.into_iter().take(MAX_ENTRIES);
        first.map(|(value, _)| toml::Value::from(&**value).to_string()).collect()
    }
}

/// The hints for the rulings on some commits, each given by its findings and its edits. `folder`
/// is where the policy would lie.
pub fn hints<'a>(
    rulings: impl Iterator<Item = (&'a [Finding], &'a [Edit])>,
    folder: &RepoPath,
) -> Vec<PolicyHint> {
    let mut wanted = BTreeMap::<&str, Wanted>::new();
    for (findings, edits) in rulings {
        let mut values = BTreeMap::<&str, BTreeSet<String>>::new();
        for finding in findings {
            let (key, entries) = match finding.code {
                // With the whole suite listed, no test would be left to pass.
                Code::AlreadyFailing if finding.subject == WHOLE_SUITE => continue,
                Code::AlreadyFailing | Code::Flaky => {
                    ("known_failing", vec![finding.subject.clone()])
                }
                Code::DependenciesStale => ("setup", Vec::from_iter(install_of(&finding.subject))),
                Code::TimedOut => ("timeout", vec!["1h".into()]),
                Code::NoVerifyCommand => ("verify", vec!["COMMAND".into()]),
                Code::StaleBuild => ("build", vec!["COMMAND".into()]),
                Code::Unwitnessed => ("roles.tooling", possible_tooling(edits, folder)),
                _ => continue,
            };
            values.entry(key).or_default().extend(entries);
        }
        for (key, values) in values {
            wanted.entry(key).or_default().add(values);
        }
    }
    let mut hints = Vec::new();
    for (key, wanted) in wanted.into_iter().filter(|(_, wanted)| wanted.commits > 0) {
        let values = wanted.ranked();
        let value = match key {
            "known_failing" | "roles.tooling" => format!("[{}]", values.join(", ")),
            _ => values[0].clone(),
        };
        let line = format!("{key} = {value}");
        hints.push(PolicyHint { line, commits: wanted.commits, condition: condition_of(key) });
    }
    hints.sort_by_key(|hint| std::cmp::Reverse(hint.commits));
    hints
}

fn condition_of(key: &str) -> &'static str {
    match key {
        "known_failing" => "if these may fail",
        "roles.tooling" => "if the product neither reads nor ships these",
        "setup" => "if this installs what the tests need",
        "timeout" => "if the tests are slow, and do not hang",
        "build" => "with the command that builds what the tests load",
        _ => "with the command that runs the tests",
    }
}

fn install_of(lock: &str) -> Option<String> {
    let pins = ecosystem::lock(&RepoPath::parse(lock.as_bytes())?)?.pins.as_ref()?;
    Some(pins.install.replace("LOCK", lock))
}

/// The paths whose edits were taken for behaviour, if all of them may be a project's tools.
fn possible_tooling(edits: &[Edit], folder: &RepoPath) -> Vec<String> {
    let mut entries = Vec::new();
    for edit in edits.iter().filter(|edit| edit.role == EditRole::Behaviour) {
        let path = RepoPath::parse(edit.path.as_bytes()).unwrap_or_default();
        let names: Vec<_> = path.names().skip(folder.names().count()).collect();
        let is_plain_file = !ecosystem::is_source(&path) && ecosystem::manifest(&path).is_none();
        match names[..] {
            _ if !path.is_within(folder) => return Vec::new(),
            [top, _, ..] if SCRIPT_FOLDERS.contains(&&*top.to_str_lossy()) => {
                entries.push(top.to_str_lossy().into_owned());
            }
            [name] if is_plain_file || name.contains_str(".config.") => {
                entries.push(name.to_str_lossy().into_owned());
            }
            _ => return Vec::new(),
        }
    }
    entries
}
