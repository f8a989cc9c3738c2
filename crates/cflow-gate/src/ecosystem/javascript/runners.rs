//! How JavaScript's runners are watched: Node's by a preloaded probe, and Bun's and Deno's by their reports.

use cflow_core::RepoPath;

use crate::ecosystem::{Joint, Probing, RunPlaces, Variable};
use crate::report::{Case, Dialect, Status, TestId};

pub(super) const PROBING: Probing =
    Probing { stand_ins: &["bun", "deno", "node"], variables, ..Probing::NONE };
pub(super) const DIALECTS: &[Dialect] = &[
    Dialect { runner: "bun", mark: None, identify: in_bun },
    Dialect { runner: "deno", mark: None, identify: in_deno },
];

fn variables(places: &RunPlaces) -> Vec<Variable> {
    vec![
        (
            "NODE_OPTIONS",
            format!("--require \"{}/node/preload.cjs\"", places.probes),
            Joint::FirstWords,
        ),
        // A cached task replays its log and runs no test, and Turborepo's strict mode drops the probes.
        ("TURBO_FORCE", "true".into(), Joint::Instead),
        ("TURBO_ENV_MODE", "loose".into(), Joint::Instead),
        ("NX_SKIP_NX_CACHE", "true".into(), Joint::Instead),
    ]
}

/// The outermost suite is the file, and those inside it are groups.
fn in_bun(case: &mut Case, folder: &str) -> Option<TestId> {
    let (file, groups) = case.suites.split_first()?;
    let names = [groups, std::slice::from_ref(&case.name)].concat();
    Some(TestId::new(&in_tree(folder, file), &names.join("::")))
}

/// A step is named after its test, as in `total > adds`.
fn in_deno(case: &mut Case, folder: &str) -> Option<TestId> {
    if case.status == Status::Failed && case.message.contains("is not a function") {
        case.status = Status::Unloadable;
    }
    let file = in_tree(folder, case.class.as_ref()?);
    Some(TestId::new(&file, &case.name.replace(" > ", "::")))
}

fn in_tree(folder: &str, file: &str) -> String {
    let path = RepoPath::ROOT.resolve(format!("{folder}/{}", file.replace('\\', "/")));
    path.map_or(file.to_owned(), |path| path.to_string())
}
