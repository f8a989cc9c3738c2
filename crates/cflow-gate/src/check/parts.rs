//! Takes checks apart at `&&`, so that each part answers for itself.

use std::collections::BTreeSet;
use std::time::Duration;

use cflow_core::Result;
use serde::{Deserialize, Serialize};

use super::{Check, CheckRole};
use crate::change::{Change, Files};
use crate::command::{Author, Reading, Trust, VerifyCommand, Work, links};
use crate::ecosystem::{self, Machine};
use crate::policy::Policy;
use crate::report::{Run, TestId};

/// One command that is run by itself, and has results of its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    /// What findings call it. No other part of the proof has the same name.
    pub name: String,
    /// What it runs.
    pub command: VerifyCommand,
    /// What it is for.
    pub role: CheckRole,
    /// The time limit of one run.
    pub timeout: Duration,
    /// The file, folder or glob of its JUnit reports, if the policy names one.
    pub report: Option<String>,
    /// What its words say.
    pub reading: Reading,
    /// Tells the parts of one check from those of another. `None` if it serves every check.
    pub chain: Option<usize>,
    /// Whether it is no known runner and a test comes after it, as `make` is in `make && ./test`.
    pub may_prepare: bool,
    /// Whether the policy lists it as failing.
    may_fail: bool,
}

impl Part {
    /// Whether it serves `later`, a part that comes after it.
    pub fn leads_to(&self, later: &Self) -> bool {
        self.chain.is_none() || self.chain == later.chain
    }

    /// Whether its `run` keeps the parts that it leads to from running. A failing test or lint does
    /// not. Anything else may be a build that they need, or a guard.
    pub fn stops_the_rest(&self, run: &Run) -> bool {
        !run.succeeded() && run.is_opaque() && self.role != CheckRole::Lint && !self.may_fail
    }

    /// Whether it is there for the tests that an agent's command leaves out.
    pub(crate) fn is_backstop(&self) -> bool {
        self.command.author == Author::Backstop
    }

    pub(crate) fn id(&self) -> TestId {
        TestId::of_command(&self.name)
    }
}

/// The parts of `checks` in the order in which they run, with any build that their tests need.
pub fn parts(
    checks: &[Check],
    policy: &Policy,
    changes: &[Change],
    files: &dyn Files,
    machine: &dyn Machine,
) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for (index, check) in checks.iter().enumerate() {
        parts.extend(parts_of(check, index, policy, files)?);
    }
    parts.retain(|part| !part.is_backstop() || part.role == CheckRole::Test);
    if !parts.iter().any(may_build) {
        let mut builds = Vec::new();
        for (folder, call) in parts.iter().flat_map(|part| &part.reading.test_calls) {
            let build = ecosystem::all().find_map(|it| (it.build_for)(call));
            builds.extend(build.map(|text| VerifyCommand::new(&text, folder, Author::Detection)));
        }
        for build in builds {
            parts.extend(parts_of(&Check::new(CheckRole::Build, build), 0, policy, files)?);
        }
    }
    if !parts.is_empty() && !parts.iter().any(may_build) {
        let changed = changes.iter().map(|change| &change.path);
        for build in ecosystem::detect_builds(files, machine, changed)? {
            tracing::info!("the tests load what `{}` makes in `{}`", build.text, build.folder);
            parts.extend(parts_of(&Check::new(CheckRole::Build, build), 0, policy, files)?);
        }
    }
    put_in_order(&mut parts);

    let mut names = BTreeSet::new();
    for (index, part) in parts.iter_mut().enumerate() {
        if names.contains(&part.name) {
            part.name = format!("{} in {}", part.name, part.command.folder);
        }
        if names.contains(&part.name) {
            part.name = format!("{} ({})", part.name, index + 1);
        }
        names.insert(part.name.clone());
        part.may_fail = policy.is_known_failing(&part.id());
        tracing::info!("check `{}` ({}): {}", part.name, part.role, part.command.text);
    }
    Ok(parts)
}

/// Whether `part` is a build, or may hold one.
pub(crate) fn may_build(part: &Part) -> bool {
    part.role == CheckRole::Build
        || (part.role == CheckRole::Test && part.reading.work.contains(&Work::Unknown))
}

/// Dependencies are installed before the build, and all else keeps its order.
fn put_in_order(parts: &mut Vec<Part>) {
    let mut begun = BTreeSet::new();
    let mut ranked = Vec::new();
    for part in parts.drain(..) {
        let rank = match part.role {
            CheckRole::Setup => 0,
            CheckRole::Install if !begun.contains(&part.chain) => 1,
            CheckRole::Build => 2,
            _ => {
                begun.insert(part.chain);
                3
            }
        };
        ranked.push((rank, part));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    parts.extend(ranked.into_iter().map(|(_, part)| part));
}

/// A part before its role is known.
struct Piece {
    /// As it stands in the check.
    label: String,
    command: VerifyCommand,
    reading: Reading,
}

fn parts_of(check: &Check, index: usize, policy: &Policy, files: &dyn Files) -> Result<Vec<Part>> {
    let pieces = if check.judges() {
        pieces_of(&check.command, files)?
    } else {
        vec![Piece::new(&check.command.text, check.command.clone(), files)?]
    };
    let roles = roles_of(check, &pieces);
    let is_split = pieces.len() > 1;
    let mut parts = Vec::new();
    // What runs before a command can make it say anything.
    let mut trust_so_far = Trust::ExitCode;
    for (at, Piece { label, command, mut reading }) in pieces.into_iter().enumerate() {
        let role = roles[at];
        if role == CheckRole::Lint && reading.is_plain_lint {
            reading.trust = Trust::ExitCode;
        }
        reading.trust = reading.trust.min(trust_so_far);
        if reading.work.contains(&Work::Unknown) {
            trust_so_far = reading.trust;
        }
        parts.push(Part {
            name: match &check.name {
                Some(name) if is_split => format!("{name}: {label}"),
                Some(name) => name.clone(),
                None => label,
            },
            may_prepare: role == CheckRole::Test
                && !reading.work.contains(&Work::Tests)
                && roles[at + 1..].contains(&CheckRole::Test),
            command,
            role,
            timeout: check.timeout.unwrap_or_else(|| policy.timeout()),
            report: check.report.clone(),
            reading,
            chain: check.judges().then_some(index),
            may_fail: false,
        });
    }
    Ok(parts)
}

fn roles_of(check: &Check, pieces: &[Piece]) -> Vec<CheckRole> {
    let role_of = |piece: &Piece| {
        if piece.reading.only_does(Work::Install) {
            CheckRole::Install
        } else if piece.reading.only_does(Work::Lint) {
            CheckRole::Lint
        } else {
            check.role
        }
    };
    let roles: Vec<_> = pieces.iter().map(role_of).collect();
    // A test command that only lints is taken at its word, as a check of types may be.
    if check.judges() && roles.contains(&check.role) {
        roles
    } else {
        vec![check.role; pieces.len()]
    }
}

fn pieces_of(command: &VerifyCommand, files: &dyn Files) -> Result<Vec<Piece>> {
    let mut pieces: Vec<Piece> = Vec::new();
    for link in links(&command.text) {
        let piece = Piece::new(link.text, command.with_text(&link.with_settings()), files)?;
        match pieces.last_mut() {
            // A report of coverage means nothing without the run that it is about.
            Some(tests) if piece.reading.only_does(Work::CoverageReport) => {
                let joined = command.with_text(&format!("{} && {}", tests.command.text, link.text));
                *tests = Piece::new(&format!("{} && {}", tests.label, link.text), joined, files)?;
            }
            _ => match pieces_of_script(&piece, files)? {
                Some(inner) => pieces.extend(inner),
                None => pieces.push(piece),
            },
        }
    }
    Ok(pieces)
}

/// The commands of the package script that `call` runs, if that both lints and tests.
fn pieces_of_script(call: &Piece, files: &dyn Files) -> Result<Option<Vec<Piece>>> {
    let Some(script) = &call.reading.script else { return Ok(None) };
    let is_bare_call = call.command.text.chars().all(|c| c.is_alphanumeric() || " -_:".contains(c));
    let is_quotable = !script.text.contains('\'') && cfg!(unix);
    let does_both = call.reading.work.contains(&Work::Lint) && !call.reading.only_does(Work::Lint);
    if !is_bare_call || !is_quotable || !does_both {
        return Ok(None);
    }
    let mut pieces = Vec::new();
    for link in links(&script.text) {
        let inner = call.command.with_text(&link.with_settings());
        let mut piece = Piece::new(link.text, inner, files)?;
        if piece.reading.only_does(Work::CoverageReport) {
            return Ok(None);
        }
        piece.command.text = format!("{} '{}'", script.part_runner, piece.command.text);
        piece.reading.trust = call.reading.trust;
        pieces.push(piece);
    }
    Ok((pieces.len() > 1).then_some(pieces))
}

impl Piece {
    fn new(label: &str, command: VerifyCommand, files: &dyn Files) -> Result<Self> {
        Ok(Self { label: label.to_owned(), reading: command.read(files)?, command })
    }
}
