//! What git would commit beside the work tree. The proof tests the files on disk, so a change that
//! only git's index holds must not pass with them.

use std::collections::BTreeSet;

use cflow_core::{Code, Digest, Finding, RepoPath, counted};
use serde::Serialize;

use crate::change::Change;
use crate::scope::Scope;

/// A staged or committed change that a snapshot does not show as git has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Staged {
    /// The file, or the folder of a submodule.
    pub path: RepoPath,
    /// Names the path with the content that git has for it.
    pub version: Digest,
    /// Why the snapshot does not show it.
    pub gap: Gap,
}

/// How the index and the snapshot part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gap {
    /// The disk has other content, or none.
    OtherContent,
    /// The disk has it, so the tests saw it. But it is ignored, or is a mode that is not compared.
    NotCompared,
    /// A sparse checkout leaves the path out.
    OutsideCone,
    /// The submodule is not checked out at the commit that the index names.
    SubmoduleElsewhere,
    /// The submodule lacks the commit that it was moved from, so what the move changes is unknown.
    SubmoduleShallow,
}

/// The findings on `staged`, beside `changes` on disk. An approval holds for `context` alone.
pub fn findings(
    staged: &[Staged],
    changes: &[Change],
    scope: Option<&Scope>,
    context: Digest,
) -> Vec<Finding> {
    if staged.is_empty() {
        return Vec::new();
    }
    let changed: BTreeSet<_> = changes.iter().map(|change| &change.path).collect();
    let mut findings = Vec::new();
    let mut edited_since = Vec::new();
    for Staged { path, version, gap } in staged {
        if changed.contains(path) {
            if *gap == Gap::OtherContent {
                edited_since.push(path);
            }
            continue;
        }
        let (cause, next) = gap.explain();
        let finding = if scope.is_some_and(|scope| !scope.allows(path, changes)) {
            let message = format!("Git has a change to it, and it is outside the scope. {cause}");
            let next = "Take the change out of git's index, as with `git restore --staged \
                        --source=BASE`. If it is meant, a person can accept it with `cflow-cli approve`.";
            Finding::new(Code::OutOfScope, path, message, next).with_variant("staged-outside-scope")
        } else if *gap == Gap::NotCompared {
            continue;
        } else {
            let message = format!("Git has a change to it that was not tested. {cause}");
            Finding::new(Code::UntestedChange, path, message, next).with_variant("staged-untested")
        };
        let finding = finding.with_field("gap", gap);
        findings.push(finding.releasable(Digest::of_json(&(context, version))));
    }
    if let Some(first) = edited_since.first() {
        let message = format!(
            "Git's index has another version of {}. The ruling is about what is on disk.",
            counted(edited_since.len(), "changed file")
        );
        let note =
            Finding::new(Code::StagedDiffers, first, message, "Stage them before you commit.");
        findings.push(note.with_variant("staged-differs").with_field("count", edited_since.len()));
    }
    findings
}

impl Gap {
    /// The cause, and the way to have the change tested.
    fn explain(self) -> (&'static str, &'static str) {
        match self {
            Self::OtherContent => (
                "It is staged or committed, and the disk does not have it.",
                "Make the two agree: `git restore PATH` takes git's version, and `git add PATH` the disk's.",
            ),
            Self::NotCompared => ("It is staged or committed.", "Nothing to do."),
            Self::OutsideCone => (
                "The sparse checkout leaves it out.",
                "Bring it in with `git sparse-checkout add`. Or a person can accept it with `cflow-cli approve`.",
            ),
            Self::SubmoduleElsewhere => (
                "The submodule is not checked out at its new commit.",
                "Run `git submodule update --init`. Or a person can accept it with `cflow-cli approve`.",
            ),
            Self::SubmoduleShallow => (
                "The submodule's clone lacks its old commit.",
                "Run `git fetch --unshallow` in the submodule. Or a person can accept it with `cflow-cli approve`.",
            ),
        }
    }
}
