//! The cases, as the files in `tests/params` give them.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::sources;

pub(super) const FOLDER: &str = "tests/params";

pub(super) type Arguments = Map<String, Value>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Cases {
    #[serde(rename = "case")]
    pub(super) cases: Vec<Case>,
    /// For an operation, each parameter that it accepts without effect, and why.
    unread: BTreeMap<String, BTreeMap<String, String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Case {
    /// The operations to call, each by itself.
    pub(super) of: Vec<String>,
    /// The function of `states.sh` that lays out the project.
    pub(super) state: String,
    /// Requests that the server gets first, each a route and perhaps a body.
    #[serde(default)]
    pub(super) before: Vec<String>,
    /// The usual arguments. A text `$NAME/POINTER` stands for that part of a fact.
    #[serde(default)]
    pub(super) with: Arguments,
    #[serde(rename = "try")]
    pub(super) tries: BTreeMap<String, Variation>,
    /// A command's standard input.
    pub(super) input: Option<String>,
    /// A route to ask after the call. Its response belongs to the outcome.
    pub(super) after: Option<String>,
    /// A script to run after the call. What it prints belongs to the outcome.
    pub(super) then: Option<String>,
    #[serde(default)]
    pub(super) manner: Manner,
}

/// How a command is run.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Manner {
    #[default]
    ToItsEnd,
    /// In a terminal, where a person says yes.
    InTerminal,
    /// Until it has printed one line, as for a server.
    ToItsFirstLine,
}

/// `[VALUE, SIGN]`, or `[VALUE, SIGN, RIVAL]`.
#[derive(Deserialize)]
pub(super) struct Variation {
    value: Value,
    pub(super) sign: String,
    /// A usual argument that cannot be given together with this one.
    #[serde(default)]
    rival: Option<String>,
}

impl Cases {
    pub(super) fn read() -> Result<Self> {
        let mut all = Self::default();
        let files = sources::under(Path::new(FOLDER))?;
        for file in files.iter().filter(|file| file.extension().is_some_and(|it| it == "toml")) {
            let Self { cases, unread } =
                sources::read_toml(&format!("{FOLDER}/{}", file.display()))?;
            all.cases.extend(cases);
            all.unread.extend(unread);
        }
        Ok(all)
    }

    /// Each operation and parameter that is tried or excused.
    pub(super) fn named(&self) -> Vec<(&str, &str)> {
        let mut named = Vec::new();
        for case in &self.cases {
            for operation in &case.of {
                named.extend(case.tries.keys().map(|name| (operation.as_str(), name.as_str())));
            }
        }
        for (operation, excuses) in &self.unread {
            named.extend(excuses.keys().map(|name| (operation.as_str(), name.as_str())));
        }
        named
    }
}

impl Variation {
    pub(super) fn apply(&self, name: &str, usual: &Arguments) -> Arguments {
        let mut arguments = usual.clone();
        arguments.retain(|other, _| Some(other) != self.rival.as_ref());
        arguments.insert(name.into(), self.value.clone());
        arguments
    }
}
