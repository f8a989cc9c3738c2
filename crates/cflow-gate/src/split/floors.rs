//! Coverage floors: the share of the code that settings say the tests must run.

use std::collections::BTreeMap;

use cflow_core::RepoPath;
use serde::{Deserialize, Serialize};

use crate::ecosystem;

/// A floor that a change lowers or removes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LoweredFloor {
    /// The file that had it.
    pub path: RepoPath,
    /// The name of the setting.
    pub name: String,
    /// Its old value.
    pub old: f64,
    /// Its new value; `None` if it is gone.
    pub new: Option<f64>,
}

/// The floors in all the settings that a change edits, since one may move between files.
#[derive(Default)]
pub(super) struct Floors {
    old: BTreeMap<String, Vec<(f64, RepoPath)>>,
    new: BTreeMap<String, Vec<f64>>,
}

impl Floors {
    pub(super) fn add(&mut self, path: &RepoPath, old: &str, new: &str) {
        for (name, value) in floors_in(old) {
            self.old.entry(name).or_default().push((value, path.clone()));
        }
        for (name, value) in floors_in(new) {
            self.new.entry(name).or_default().push(value);
        }
    }

    /// For each setting, the highest floor that has no match as high.
    pub(super) fn lowered(mut self) -> Vec<LoweredFloor> {
        let mut lowered = Vec::new();
        for (name, mut old) in self.old {
            let mut new = self.new.remove(&name).unwrap_or_default();
            old.sort_by(|a, b| b.0.total_cmp(&a.0));
            new.sort_by(|a, b| b.total_cmp(a));
            for (rank, (old, path)) in old.into_iter().enumerate() {
                let new = new.get(rank).copied();
                if new.unwrap_or(0.0) < old {
                    lowered.push(LoweredFloor { path, name, old, new });
                    break;
                }
            }
        }
        lowered
    }
}

/// Each floor in `text`, which may be INI, TOML, JSON, source or a command line.
fn floors_in(text: &str) -> Vec<(String, f64)> {
    let mut floors = Vec::new();
    for line in text.lines().map(str::trim_start) {
        if ["#", ";", "//"].iter().any(|comment| line.starts_with(comment)) {
            continue;
        }
        for name in ecosystem::listed(|it| it.coverage_floors) {
            for (at, _) in line.match_indices(name) {
                // `max-lines` is a rule of a linter, and `--lines` and `--cov-fail-under` are floors.
                let before = line[..at].trim_end_matches("-cov-").trim_end_matches('-');
                let value = line[at + name.len()..].trim_start_matches(['"', '\'', ' ', ':', '=']);
                let end = value.find(|c: char| !c.is_ascii_digit() && c != '.');
                if !before.ends_with(|c: char| c.is_alphanumeric() || c == '_')
                    && let Ok(value) = value[..end.unwrap_or(value.len())].parse()
                {
                    floors.push((name.replace('-', "_"), value));
                }
            }
        }
    }
    floors
}
