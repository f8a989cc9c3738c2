//! What cflow can do for each ecosystem, for the manual.

use serde::Serialize;

use super::{Ecosystem, all};

/// A test runner whose results are read test by test.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Runner {
    name: &'static str,
    /// What a narrowed run can leave out.
    leaves_out: Option<&'static str>,
    /// Whether cflow's own tests run it.
    is_tried: bool,
}

impl Runner {
    pub(super) const fn whole(name: &'static str) -> Self {
        Self { name, leaves_out: None, is_tried: true }
    }

    pub(super) const fn narrowed(name: &'static str, leaves_out: &'static str) -> Self {
        Self { leaves_out: Some(leaves_out), ..Self::whole(name) }
    }

    pub(super) const fn untried(self) -> Self {
        Self { is_tried: false, ..self }
    }
}

/// One row of the manual's table.
#[derive(Serialize)]
pub struct Support {
    name: &'static str,
    runners: &'static [Runner],
    /// Whether its source is parsed, which gives the roles of edits and gutting.
    is_parsed: bool,
    has_map: bool,
    has_gaming_rules: bool,
    /// The files that are compared entry by entry.
    manifests: Vec<&'static str>,
}

/// The ecosystems that have a name.
pub fn support() -> Vec<Support> {
    let row = |it: &'static Ecosystem| Support {
        name: it.name,
        runners: it.runners,
        is_parsed: it.language.is_some(),
        has_map: it.language.as_ref().is_some_and(|it| it.tracing.is_some()),
        has_gaming_rules: it
            .language
            .as_ref()
            .is_some_and(|it| !it.signs.test_detections.is_empty()),
        manifests: it
            .manifests
            .iter()
            .map(|it| it.file)
            .chain(it.build_files.iter().map(|it| it.file))
            .collect(),
    };
    all().filter(|it| !it.name.is_empty()).map(row).collect()
}
