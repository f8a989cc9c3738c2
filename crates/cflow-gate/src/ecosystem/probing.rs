//! How an ecosystem's test runners come to be watched, without the project installing anything.

use std::ffi::{OsStr, OsString};

/// What a run of the checks gets for the sake of one ecosystem's probes.
pub struct Probing {
    /// Programs for which cflow's own stands in on `PATH`, if they are installed.
    pub stand_ins: &'static [&'static str],
    /// The variables that load the probes, or steer a runner.
    pub variables: fn(&RunPlaces) -> Vec<Variable>,
    /// Programs that no variable reaches, and the words that a call of one is to begin with.
    pub first_words: Option<(&'static [&'static str], Words)>,
    /// A file in the run's folder that tells a runner which suites to leave out, and a line of it.
    pub exclusions: Option<(&'static str, Line)>,
}

type Words = fn(&RunPlaces) -> Vec<String>;
type Line = fn(&str) -> String;

impl Probing {
    pub(super) const NONE: Self =
        Self { stand_ins: &[], variables: |_| Vec::new(), first_words: None, exclusions: None };
}

/// What those depend on. Each path is whole, with `/` between its names on every system.
pub struct RunPlaces<'a> {
    /// The unpacked probes.
    pub probes: &'a str,
    /// The run's own folder.
    pub run: &'a str,
    /// Whether the run may leave out whole suites.
    pub skips_suites: bool,
    /// Whether it is made in the scratch tree.
    pub is_scratch: bool,
}

/// A variable's name, cflow's value, and what becomes of the user's own.
pub type Variable = (&'static str, String, Joint);

/// How cflow's value of a variable goes with the user's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Joint {
    /// Before it, as folders in a search path.
    FirstFolder,
    /// After it. If the user has none, an empty entry stands for the program's default.
    LastFolder,
    /// Before it, as options.
    FirstWords,
    /// In its place.
    Instead,
}

impl Joint {
    /// `ours` with `theirs`, on a system that puts `separator` between folders.
    pub fn join(self, ours: &str, theirs: &OsStr, separator: &str) -> OsString {
        let [ours, separator, space] = [ours, separator, " "].map(OsStr::new);
        match self {
            Self::LastFolder => [theirs, ours].join(separator),
            Self::FirstFolder if !theirs.is_empty() => [ours, theirs].join(separator),
            Self::FirstWords if !theirs.is_empty() => [ours, theirs].join(space),
            _ => ours.to_owned(),
        }
    }
}
