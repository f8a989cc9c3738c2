//! Splits a change into its code side and its test side, and describes the trees that mix them.

mod build_file;
mod documents;
mod expectations;
mod fingerprints;
mod floors;
mod focus;
mod manifest;
mod paths;
mod plan;
mod readers;
mod roles;
mod sorting;

use cflow_core::{Kind, RepoPath};
use serde::{Deserialize, Serialize};

pub(crate) use self::build_file::{BuildEntry, BuildFile, xml_entries};
pub use self::expectations::EditedTest;
pub use self::fingerprints::Fingerprints;
pub use self::floors::LoweredFloor;
pub use self::focus::Focus;
pub(crate) use self::manifest::{Manifest, Syntax};
pub use self::paths::is_test_path;
pub(crate) use self::paths::{
    is_ci_file, is_docs_or_test_by_name, is_host_setting, is_paperwork, may_hold_a_package,
};
pub use self::plan::EditPlan;
pub(crate) use self::plan::EditSort;
pub(crate) use self::sorting::Versions;
use crate::change::{Age, Recipe};
use crate::ecosystem;
use crate::edit::Edit;
use crate::gaming::Gaming;

/// A change, split. A file that holds both code and tests is on both sides.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Split {
    /// Every edit, by path.
    pub edits: Vec<Edit>,
    /// The edits to behaviour again, as the map tries them.
    pub plans: Vec<EditPlan>,
    marker_count: usize,
    /// Signs that the change games its tests.
    pub gaming: Gaming,
    /// Paths whose behaviour changed.
    pub code: Vec<RepoPath>,
    /// Paths whose tests, fixtures or settings changed.
    pub tests: Vec<RepoPath>,
    /// Paths of which only docs changed, with CI and other housekeeping.
    pub docs: Vec<RepoPath>,
    /// The other paths whose edits are no behaviour.
    pub chores: Vec<RepoPath>,
    /// Paths that hold changed settings of a runner or a linter.
    pub settings: Vec<RepoPath>,
    /// Those settings of agents' hosts that called cflow before the change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gate_wiring: Vec<RepoPath>,
    /// Those of `tests` that are old, and may hold a snapshot of what a test expects.
    pub snapshots: Vec<RepoPath>,
    /// New test files that a command names, and that are empty where the tests are old.
    pub stand_ins: Vec<RepoPath>,
    /// The old tests whose text it edits.
    pub edited_tests: Vec<EditedTest>,
    /// The old helpers and data of the tests that it edits.
    pub edited_test_support: Vec<RepoPath>,
    /// The coverage floors that the change lowers or removes.
    pub lowered_floors: Vec<LoweredFloor>,
    /// The comments and attributes that it adds to silence a linter.
    pub suppressions: Vec<Suppression>,
    /// How many ways there are to gut the new code.
    pub guttings: usize,
    /// Whether some changed code is of a kind that cannot be gutted.
    pub has_unread_code: bool,
    /// Which tests the test side of the change can reach.
    pub focus: Focus,
    /// What an approval is bound to.
    pub fingerprints: Fingerprints,
    /// Runs are made on these. A ruling needs only what the runs showed.
    #[serde(skip)]
    pub trees: Trees,
}

/// A comment or an attribute that silences a linter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Suppression {
    /// The file that holds it.
    pub path: RepoPath,
    /// Its line, from 1.
    pub line: usize,
    /// As it is written.
    pub text: String,
}

/// The trees that mix the sides of a change.
#[derive(Clone, Debug)]
pub struct Trees {
    /// The old code with the new tests.
    pub control: Recipe,
    /// The new code with the old tests.
    pub original: Recipe,
    /// The old code with the old tests.
    pub baseline: Recipe,
    /// The new code and tests with the old settings.
    pub old_settings: Recipe,
    /// The new code and tests without the suppressions that the change adds.
    pub unsuppressed: Recipe,
    /// The new tests with the new code gutted, in the order to try them.
    pub gutted: Vec<Recipe>,
    /// The new code and tests, with a marker before each changed statement.
    pub traced: Recipe,
    /// The new code and tests, each with one edit undone.
    pub undone: Vec<Recipe>,
    /// The new code and tests, each with a set of hidden tests laid over them.
    pub hidden: Vec<Recipe>,
}

impl Default for Trees {
    fn default() -> Self {
        Self {
            control: Recipe::of(Age::Old),
            original: Recipe::of(Age::New),
            baseline: Recipe::of(Age::Old),
            old_settings: Recipe::of(Age::New),
            unsuppressed: Recipe::of(Age::New),
            gutted: vec![Recipe::of(Age::New); 2],
            traced: Recipe::of(Age::New),
            undone: Vec::new(),
            hidden: Vec::new(),
        }
    }
}

impl Split {
    /// The kind that the change is, by what it touches.
    pub fn kind(&self) -> Kind {
        if !self.code.is_empty() {
            Kind::Change
        } else if !self.tests.is_empty() && self.chores_beyond_tests().next().is_none() {
            Kind::Tests
        } else if !self.chores.is_empty() {
            Kind::Chore
        } else {
            Kind::Docs
        }
    }

    /// The chores that a change of tests may not hold. It may hold a lock, for what the tests need.
    pub(crate) fn chores_beyond_tests(&self) -> impl Iterator<Item = &RepoPath> {
        self.chores.iter().filter(|path| ecosystem::lock(path).is_none())
    }

    /// Every changed path. One that is on both sides comes twice.
    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.code.iter().chain(&self.tests).chain(&self.docs).chain(&self.chores)
    }
}
