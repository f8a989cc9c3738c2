//! `cflow.toml`: what a project asks of every change.

use std::time::Duration;

use bstr::ByteSlice;
use cflow_core::{Code, Error, RepoPath, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;
use toml::de::DeTable;

use crate::change::{Age, Files};
use crate::command::{Author, VerifyCommand};
use crate::patterns::Pattern;
use crate::report::TestId;

/// The name of the policy file.
pub const FILE_NAME: &str = "cflow.toml";

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20 * 60);

/// The policy of a project that cflow judges. Every key is optional.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "cflow.toml")]
struct PolicyFile {
    /// The oldest cflow that may judge this project, such as `0.2`.
    #[schemars(with = "Option<String>")]
    min_version: Option<Spanned<String>>,
    /// A command that must pass, whatever narrower command a card gives.
    #[schemars(with = "Option<String>")]
    verify: Option<Spanned<String>>,
    /// The time limit of one run, such as `90s` or `20m` (the default).
    #[schemars(with = "Option<String>")]
    timeout: Option<Spanned<String>>,
    /// More paths that belong to the tests.
    #[schemars(with = "Vec<String>")]
    tests: Vec<Spanned<String>>,
    /// More paths that need no proof, beside docs and CI files.
    #[schemars(with = "Vec<String>")]
    no_proof: Vec<Spanned<String>>,
    /// More paths that a card may reach only when it is confirmed.
    #[schemars(with = "Vec<String>")]
    sensitive: Vec<Spanned<String>>,
    /// Tests that are allowed to fail, as findings name them, or whole files of tests.
    known_failing: Vec<String>,
    /// A declared refactor needs no person.
    allow_refactor: bool,
    /// PASS needs this agent's review.
    auditor: Option<String>,
    /// With no task open, a host's stop hook checks whatever the agent's turn changed.
    check_every_turn: bool,
    /// Parts of a monorepo. An area's command runs only when one of its paths changed.
    area: Vec<AreaFile>,
}

/// A part of a monorepo with tests of its own.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Area")]
struct AreaFile {
    /// The files, folders and globs of the area.
    #[schemars(with = "Vec<String>")]
    paths: Vec<Spanned<String>>,
    /// The command that tests it, run in the folder of `cflow.toml`.
    #[schemars(with = "String")]
    verify: Spanned<String>,
}

/// The JSON Schema of `cflow.toml`, for editors.
pub fn schema() -> serde_json::Value {
    schemars::schema_for!(PolicyFile).to_value()
}

/// A project's policy, checked and ready to use. The default is that of a project without one.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    folder: RepoPath,
    verify: Option<String>,
    timeout: Option<Duration>,
    tests: Vec<Pattern>,
    no_proof: Vec<Pattern>,
    sensitive: Vec<Pattern>,
    known_failing: Vec<String>,
    areas: Vec<(Vec<Pattern>, String)>,
    /// Whether a declared refactor needs no person.
    pub allow_refactor: bool,
    /// The agent whose review a PASS needs.
    pub auditor: Option<String>,
    /// Whether a turn's changes are checked even with no task open.
    pub check_every_turn: bool,
}

impl Policy {
    /// Reads the policy file in `folder` or the nearest one above it.
    pub fn nearest(files: &dyn Files, age: Age, folder: &RepoPath) -> Result<Self> {
        for folder in folder.ancestors() {
            let path = folder.child(FILE_NAME);
            if let Some(entry) = files.entry(age, &path)? {
                let bytes = files.content(entry)?;
                return Self::parse(&path, &bytes.ok_or_else(|| refusal(&path, 1, "too large"))?);
            }
        }
        Ok(Self::default())
    }

    /// Reads the file at `path`. A refusal names the line.
    pub fn parse(path: &RepoPath, bytes: &[u8]) -> Result<Self> {
        let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
        let refuse = |offset: usize, reason: &str| {
            refusal(path, bytes[..offset.min(bytes.len())].find_iter("\n").count() + 1, reason)
        };
        let text = bytes.to_str().map_err(|error| refuse(error.valid_up_to(), "not UTF-8"))?;
        need_version(path, text)?;
        let file: PolicyFile = toml::from_str(text)
            .map_err(|error| refuse(error.span().map_or(0, |it| it.start), error.message()))?;

        let folder = path.parent().unwrap_or_default();
        let refuse_value = |value: &Spanned<String>, reason: &str| {
            refuse(value.span().start, &format!("`{}`: {reason}", value.get_ref()))
        };
        if let Some(wanted) = file.min_version.filter(|it| version(it.get_ref()).is_none()) {
            return Err(refuse_value(&wanted, "a version reads like `0.2` or `0.2.1`"));
        }
        let patterns = |texts: &[Spanned<String>]| -> Result<Vec<Pattern>> {
            let parse = |text: &Spanned<String>| {
                Pattern::new(&folder, text.get_ref()).map_err(|reason| refuse_value(text, &reason))
            };
            texts.iter().map(parse).collect()
        };
        let command = |text: &Spanned<String>| match text.get_ref().trim() {
            "" => Err(refuse_value(text, "a verify command cannot be blank")),
            command => Ok(command.to_owned()),
        };
        let timeout = |text: &Spanned<String>| {
            let limit = humantime::parse_duration(text.get_ref()).ok().filter(|it| !it.is_zero());
            limit.ok_or_else(|| refuse_value(text, "a time limit reads like `90s` or `20m`"))
        };
        let area = |area: &AreaFile| Ok((patterns(&area.paths)?, command(&area.verify)?));
        Ok(Self {
            verify: file.verify.as_ref().map(command).transpose()?,
            timeout: file.timeout.as_ref().map(timeout).transpose()?,
            tests: patterns(&file.tests)?,
            no_proof: patterns(&file.no_proof)?,
            sensitive: patterns(&file.sensitive)?,
            areas: file.area.iter().map(area).collect::<Result<_>>()?,
            known_failing: file.known_failing,
            allow_refactor: file.allow_refactor,
            auditor: file.auditor,
            check_every_turn: file.check_every_turn,
            folder,
        })
    }

    /// The commands that must pass when `changed` paths change: the project's, then each area's.
    pub fn commands(&self, changed: &[&RepoPath]) -> Vec<VerifyCommand> {
        self.commands_of(|area| changed.iter().any(|it| any(area, it)))
    }

    /// The project's command, and every area's.
    pub fn all_commands(&self) -> Vec<VerifyCommand> {
        self.commands_of(|_| true)
    }

    fn commands_of(&self, is_touched: impl Fn(&[Pattern]) -> bool) -> Vec<VerifyCommand> {
        let touched = self.areas.iter().filter(|(area, _)| is_touched(area));
        let texts = self.verify.iter().chain(touched.map(|(_, command)| command));
        texts.map(|text| VerifyCommand::new(text, &self.folder, Author::Person)).collect()
    }

    /// Whether areas alone say what is tested, and `path` is in none of them.
    pub fn leaves_out(&self, path: &RepoPath) -> bool {
        self.verify.is_none()
            && !self.areas.is_empty()
            && !self.areas.iter().any(|(area, _)| any(area, path))
    }

    /// The time limit of one run.
    pub fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    /// Whether `path` is sensitive by the built-in list or by this policy.
    pub fn is_sensitive(&self, path: &RepoPath) -> bool {
        crate::card::is_sensitive(path) || any(&self.sensitive, path)
    }

    /// Whether the policy lets `test` fail. An entry names a test, its file, or a group between;
    /// it may leave out the file, as a runner's own output does.
    pub fn is_known_failing(&self, test: &TestId) -> bool {
        let begins = |id: &str, entry: &str| {
            let rest = id.strip_prefix(entry);
            rest.is_some_and(|rest| {
                rest.is_empty() || rest.starts_with("::") || rest.starts_with('[')
            })
        };
        let id = test.to_string();
        self.known_failing.iter().any(|entry| {
            begins(&id, entry)
                || begins(&id, &format!("{}/{entry}", self.folder))
                || test.name() == entry
        })
    }

    pub(crate) fn names_as_test(&self, path: &RepoPath) -> bool {
        any(&self.tests, path)
    }

    pub(crate) fn names_as_no_proof(&self, path: &RepoPath) -> bool {
        any(&self.no_proof, path)
    }
}

/// Refuses a policy that asks for a newer cflow. It may use keys and syntax that this one does not
/// know, so nothing else in it has to be readable.
fn need_version(path: &RepoPath, text: &str) -> Result<()> {
    const OWN: &str = env!("CARGO_PKG_VERSION");
    let (table, _errors) = DeTable::parse_recoverable(text);
    let wanted = table.get_ref().get("min_version").and_then(|value| value.get_ref().as_str());
    match wanted {
        Some(wanted) if version(wanted) > version(OWN) => Err(Error::new(
            Code::CflowTooOld,
            path,
            format!("The policy needs cflow {wanted} or later, and this is {OWN}."),
            "Upgrade cflow.",
        )),
        _ => Ok(()),
    }
}

/// Reads one to three numbers with dots between them. Those left out are zero.
fn version(text: &str) -> Option<[u64; 3]> {
    let mut numbers = [0; 3];
    for (place, part) in text.split('.').enumerate() {
        *numbers.get_mut(place)? = part.parse().ok()?;
    }
    Some(numbers)
}

fn any(patterns: &[Pattern], path: &RepoPath) -> bool {
    patterns.iter().any(|pattern| pattern.matches(path))
}

fn refusal(path: &RepoPath, line: usize, reason: &str) -> Error {
    Error::new(
        Code::BadPolicy,
        format!("{path}:{line}"),
        format!("The policy is refused at line {line}: {}.", reason.trim_end_matches('.')),
        "Correct that line. The policy is read from the baseline, so commit the correction or \
         start the task anew.",
    )
}
