//! The runs that a proof asks for.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::report::TestId;

/// Which code, tests and settings a run has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    /// New code, new tests, in the live tree.
    Verify,
    /// Old code, new tests.
    Control,
    /// New code, old tests.
    Original,
    /// Old code, old tests.
    Baseline,
    /// New code, new tests, in the scratch tree.
    Sanity,
    /// New tests, with the new code gutted by the recipe of this index.
    Gutted(usize),
    /// New code, new tests, old settings.
    OldSettings,
    /// New code, new tests, without the suppressions that the change adds.
    Unsuppressed,
    /// New code, new tests, without some ignored files.
    Clean(LeftOut),
    /// New code, new tests, with a marker before each changed statement.
    Traced,
    /// New code, new tests, with the edit of this index undone.
    Undone(usize),
    /// New code, new tests, with the hidden tests of this index laid over them.
    Hidden(usize),
}

/// The ignored files that a clean run does without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LeftOut {
    /// Those that a step wrote in its private copy, and that will not leave it.
    NotHandedOn,
    /// Those that the change may have come to need.
    Needed,
    /// Those that seem to be built from changed code.
    Built,
}

impl Stage {
    /// Whether its tests are those of the baseline.
    pub(crate) fn has_old_tests(self) -> bool {
        matches!(self, Self::Baseline | Self::Original)
    }

    /// The question that a run of it answers.
    pub(crate) fn question(self) -> &'static str {
        match self {
            Self::Verify => "do the checks pass on the work tree?",
            Self::Control => "does a test fail without the change?",
            Self::Original => "do the old tests, as they were written, pass on the new code?",
            Self::Baseline => "which tests were there before, and what failed already?",
            Self::Sanity => "does the scratch tree give the same results as the work tree?",
            Self::Gutted(_) => "does a test notice when the new code does nothing?",
            Self::OldSettings => "do the checks pass under their old settings?",
            Self::Unsuppressed => "do the checks pass without the added suppressions?",
            Self::Clean(_) => "do the tests pass without certain ignored files?",
            Self::Traced => "which of the changed statements do the tests run?",
            Self::Undone(_) => "does a test notice when one edit alone is undone?",
            Self::Hidden(_) => "do the tests pass that the change's author has not seen?",
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Verify => "verify",
            Self::Control => "control",
            Self::Original => "original",
            Self::Baseline => "baseline",
            Self::Sanity => "sanity",
            Self::Gutted(_) => "gutted",
            Self::OldSettings => "settings",
            Self::Unsuppressed => "unmuted",
            Self::Clean(_) => "clean",
            Self::Traced => "traced",
            Self::Undone(_) => "undone",
            Self::Hidden(_) => "hidden",
        })
    }
}

/// What a run has to show.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Selection {
    /// Every test. The first verify run has the lints too.
    All,
    /// Of the tests that the verify run showed, only these. Any that it did not show run too, so
    /// that none can vanish unseen.
    Tests(BTreeSet<TestId>),
    /// The lints of these names, and no test.
    Lints(BTreeSet<String>),
}

/// A run that a ruling needs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    /// On which tree.
    pub stage: Stage,
    /// What it has to show.
    pub selection: Selection,
    /// Whether it repeats a run to see if the result holds, so that the first cannot serve for it.
    pub is_rerun: bool,
}

impl Request {
    /// A first run of all tests.
    pub fn whole(stage: Stage) -> Self {
        Self::of(stage, Selection::All)
    }

    pub(super) fn of(stage: Stage, selection: Selection) -> Self {
        Self { stage, selection, is_rerun: false }
    }

    pub(super) fn again(self) -> Self {
        Self { is_rerun: true, ..self }
    }

    /// Whether it is the run with which every proof begins.
    pub fn is_first(&self) -> bool {
        *self == Self::whole(Stage::Verify)
    }
}
