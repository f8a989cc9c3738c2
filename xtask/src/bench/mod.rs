//! The figures of `docs/internals/performance.md`. Each time is a ratio to a peer run beside it.

mod documents;
mod engines;
mod figures;
mod flows;
mod gate;
mod hooks;
mod mcp;
mod peers;
mod project;
mod stores;
mod workers;

use std::path::Path;

use anyhow::{Result, ensure};

use self::project::Project;
use crate::shell::{self, cargo};

type Bench = fn(&Project) -> Result<()>;

const ALL: [(&str, Bench); 20] = [
    ("chain", engines::chain),
    ("fanout", engines::fanout),
    ("runs", engines::runs),
    ("cold", engines::cold),
    ("mcp", mcp::start),
    ("hooks", hooks::against_node),
    ("session", hooks::in_long_session),
    ("autocrlf", gate::autocrlf),
    ("audit", stores::audit),
    ("listing", stores::listing),
    ("scope", gate::scope),
    ("memory", mcp::memory),
    ("flows", flows::growth),
    ("subflows", flows::subflows),
    ("agents", flows::agents),
    ("server", flows::server),
    ("workers", workers::run),
    ("sheet", documents::sheet),
    ("ruling", gate::ruling),
    ("proof", gate::proof),
];

pub(crate) fn run(only: Option<&str>) -> Result<()> {
    let chosen = Vec::from_iter(ALL.iter().filter(|(name, _)| only.is_none_or(|it| it == *name)));
    ensure!(!chosen.is_empty(), "the benchmarks are {}", ALL.map(|(name, _)| name).join(", "));
    prepare()?;
    chosen.into_iter().try_for_each(|(_, bench)| bench(&Project::new()?))
}

/// Races markitdown over the documents in `folder`.
pub(crate) fn documents(folder: &str) -> Result<()> {
    prepare()?;
    documents::against_markitdown(Path::new(folder))
}

fn prepare() -> Result<()> {
    let packages = ["cflow-cli", "cflow-mcp", "cflow-rig", "cflow-temporal"];
    let mut build = cargo(&["build", "--release", "--quiet", "--features", "cflow-cli/temporal"]);
    build.args(["--bins", "--examples"]);
    shell::run(build.args(packages.map(|name| ["--package", name]).as_flattened()))
}
