//! Reads `cflow.toml`, and refuses what is wrong with it by its line.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use cflow_core::{Code, Confinement, Error, Finding, Pattern, RepoPath, Result, Sandbox};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;
use toml::de::DeTable;

use super::{AllowRefactor, Policy, PolicyCheck, Require, Source};
use crate::check::{Check, CheckRole};
use crate::command::{Author, VerifyCommand};
use crate::edit::EditRole;
use crate::proof::HiddenTests;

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
    /// Installs the dependencies. It runs where the manifests or locks differ from those last installed.
    #[schemars(with = "Option<String>")]
    setup: Option<Spanned<String>>,
    /// Builds what the checks load. It runs before them, on every tree.
    #[schemars(with = "Option<String>")]
    build: Option<Spanned<String>>,
    /// The time limit of one run, such as `90s` or `20m` (the default).
    #[schemars(with = "Option<String>")]
    timeout: Option<Spanned<String>>,
    /// More paths that belong to the tests.
    #[schemars(with = "Vec<String>")]
    tests: Vec<Spanned<String>>,
    /// More paths that need no proof, beside docs and CI files.
    #[schemars(with = "Vec<String>")]
    no_proof: Vec<Spanned<String>>,
    /// For a role, the paths that have it as a whole, whatever else cflow would take them for.
    #[schemars(with = "BTreeMap<EditRole, Vec<String>>")]
    roles: BTreeMap<EditRole, Vec<Spanned<String>>>,
    /// More paths that a card may reach only when it is confirmed.
    #[schemars(with = "Vec<String>")]
    sensitive: Vec<Spanned<String>>,
    /// Tests that are allowed to fail, as findings name them, or whole files of tests.
    known_failing: Vec<String>,
    /// A declared refactor needs no person: if `true`, or if `"covered"` and old tests run every edit.
    #[schemars(extend("anyOf" = [{ "type": "boolean" }, { "const": "covered" }]), with = "serde_json::Value")]
    allow_refactor: Option<Spanned<toml::Value>>,
    /// What each edit to behaviour needs.
    require: Require,
    /// How long the map of edits may take, such as `2m`. `0s` switches it off.
    #[schemars(with = "Option<String>")]
    map_time: Option<Spanned<String>>,
    /// Tests that the agent is not shown: a git ref that starts with `refs/`, or a folder outside the work tree.
    #[schemars(with = "Option<String>")]
    hidden_tests: Option<Spanned<String>>,
    /// PASS needs this agent's review.
    auditor: Option<String>,
    /// With no task open, a host's stop hook checks whatever the agent's turn changed.
    check_every_turn: bool,
    /// Confines every command that the gate runs. Where that cannot be done, none is run.
    sandbox: Option<Sandbox>,
    /// In place of `sandbox`, shell text to put before every command, such as a container's.
    #[schemars(with = "Option<String>")]
    wrap: Option<Spanned<String>>,
    /// Parts of a monorepo. An area's command runs only when one of its paths changed.
    area: Vec<AreaFile>,
    /// Commands that must pass, each with results of its own.
    check: Vec<CheckFile>,
}

/// A command that must pass.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Check")]
struct CheckFile {
    /// What findings call it. Default: its command.
    #[schemars(with = "Option<String>")]
    name: Option<Spanned<String>>,
    /// The command.
    #[schemars(with = "String")]
    run: Spanned<String>,
    /// What it is for.
    #[serde(default)]
    role: RoleFile,
    /// Where it runs, from the folder of `cflow.toml`.
    #[schemars(with = "Option<String>")]
    folder: Option<Spanned<String>>,
    /// It runs only when one of these files, folders and globs changed. Default: always.
    #[schemars(with = "Option<Vec<String>>")]
    paths: Option<Vec<Spanned<String>>>,
    /// Its time limit, in place of the policy's.
    #[schemars(with = "Option<String>")]
    timeout: Option<Spanned<String>>,
    /// The file, folder or glob of the JUnit reports that it writes, from its folder.
    #[schemars(with = "Option<String>")]
    report: Option<Spanned<String>>,
}

/// What a check is for.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Role")]
enum RoleFile {
    /// It runs the code, on the old tree and the new.
    #[default]
    Test,
    /// It reads the code, and must pass under its old settings too.
    Lint,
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

impl TryFrom<Source> for Policy {
    type Error = Error;

    fn try_from(source: Source) -> Result<Self> {
        need_version(&source.path, &source.text)?;
        let folder = source.path.parent().unwrap_or_default();
        let reader = Reader { source: &source, folder: &folder };
        let file: PolicyFile = toml::from_str(&source.text).map_err(|error| {
            let reason = fault(error.message())
                .with_variant("policy-unreadable")
                .with_field("said", error.message());
            reader.refuse_at(error.span().map_or(0, |span| span.start), &reason)
        })?;
        if let Some(wanted) = &file.min_version
            && version(wanted.get_ref()).is_none()
        {
            let reason =
                fault("a version reads like `0.2` or `0.2.1`").with_variant("version-unreadable");
            return Err(reader.refuse(wanted, reason));
        }
        let mut roles = Vec::new();
        for (role, paths) in &file.roles {
            roles.push((*role, reader.patterns(paths)?));
        }
        Ok(Self {
            roles,
            confinement: reader.confinement(&file)?,
            preparations: reader.preparations(&file)?,
            checks: reader.checks(&file)?,
            timeout: reader.timeout(&file.timeout)?,
            tests: reader.patterns(&file.tests)?,
            no_proof: reader.patterns(&file.no_proof)?,
            sensitive: reader.patterns(&file.sensitive)?,
            known_failing: file.known_failing,
            allow_refactor: reader.allow_refactor(&file.allow_refactor)?,
            require: file.require,
            map_time: file.map_time.as_ref().map(|text| reader.duration(text)).transpose()?,
            hidden_tests: file
                .hidden_tests
                .as_ref()
                .map(|it| reader.hidden_tests(it))
                .transpose()?,
            auditor: file.auditor,
            check_every_turn: file.check_every_turn,
            folder,
            source,
        })
    }
}

struct Reader<'a> {
    source: &'a Source,
    folder: &'a RepoPath,
}

impl Reader<'_> {
    fn preparations(&self, file: &PolicyFile) -> Result<Vec<Check>> {
        let mut checks = Vec::new();
        for (role, text) in [(CheckRole::Setup, &file.setup), (CheckRole::Build, &file.build)] {
            if let Some(text) = text {
                checks.push(Check::new(role, self.command(text, self.folder)?));
            }
        }
        Ok(checks)
    }

    fn confinement(&self, file: &PolicyFile) -> Result<Confinement> {
        match &file.wrap {
            Some(wrap) if wrap.get_ref().trim().is_empty() => {
                let reason = fault("a wrap cannot be blank").with_variant("policy-wrap-blank");
                Err(self.refuse(wrap, reason))
            }
            Some(wrap) if file.sandbox.is_some() => {
                let reason = fault("a wrap takes the place of `sandbox`, so give only one")
                    .with_variant("wrap-and-sandbox");
                Err(self.refuse(wrap, reason))
            }
            wrap => {
                Ok(Confinement::new(file.sandbox.as_ref(), wrap.as_ref().map(Spanned::get_ref)))
            }
        }
    }

    fn checks(&self, file: &PolicyFile) -> Result<Vec<PolicyCheck>> {
        let test = |text| self.command(text, self.folder).map(|it| Check::new(CheckRole::Test, it));
        let mut checks = Vec::new();
        if let Some(verify) = &file.verify {
            checks.push(PolicyCheck { check: test(verify)?, paths: None });
        }
        for area in &file.area {
            let paths = Some(self.patterns(&area.paths)?);
            checks.push(PolicyCheck { check: test(&area.verify)?, paths });
        }
        let mut names = BTreeSet::new();
        for check in &file.check {
            if let Some(name) = &check.name
                && (name.get_ref().trim().is_empty() || !names.insert(name.get_ref()))
            {
                let reason = fault("each check needs a name of its own, or none")
                    .with_variant("check-name-unusable");
                return Err(self.refuse(name, reason));
            }
            checks.push(self.check(check)?);
        }
        Ok(checks)
    }

    fn check(&self, file: &CheckFile) -> Result<PolicyCheck> {
        let folder = match &file.folder {
            Some(folder) => self.pattern(folder, self.folder)?.literal().clone(),
            None => self.folder.clone(),
        };
        if let Some(report) = &file.report {
            self.pattern(report, &folder)?;
        }
        let check = Check {
            name: file.name.as_ref().map(|name| name.get_ref().trim().to_owned()),
            command: self.command(&file.run, &folder)?,
            role: match file.role {
                RoleFile::Test => CheckRole::Test,
                RoleFile::Lint => CheckRole::Lint,
            },
            timeout: self.timeout(&file.timeout)?,
            report: file.report.as_ref().map(|report| report.get_ref().clone()),
        };
        let paths = file.paths.as_ref().map(|paths| self.patterns(paths)).transpose()?;
        Ok(PolicyCheck { check, paths })
    }

    fn command(&self, text: &Spanned<String>, folder: &RepoPath) -> Result<VerifyCommand> {
        if text.get_ref().trim().is_empty() {
            let reason = fault("a command cannot be blank").with_variant("policy-command-blank");
            return Err(self.refuse(text, reason));
        }
        Ok(VerifyCommand::new(text.get_ref(), folder, Author::Person))
    }

    fn timeout(&self, text: &Option<Spanned<String>>) -> Result<Option<Duration>> {
        let Some(text) = text else { return Ok(None) };
        match self.duration(text)? {
            Duration::ZERO => Err(self.refuse(text, no_time_limit())),
            limit => Ok(Some(limit)),
        }
    }

    fn duration(&self, text: &Spanned<String>) -> Result<Duration> {
        humantime::parse_duration(text.get_ref()).map_err(|_| self.refuse(text, no_time_limit()))
    }

    fn allow_refactor(&self, value: &Option<Spanned<toml::Value>>) -> Result<AllowRefactor> {
        let Some(value) = value else { return Ok(AllowRefactor::Never) };
        match value.get_ref() {
            toml::Value::Boolean(true) => Ok(AllowRefactor::Always),
            toml::Value::Boolean(false) => Ok(AllowRefactor::Never),
            toml::Value::String(word) if word == "covered" => Ok(AllowRefactor::Covered),
            _ => {
                let reason = fault("it is `true`, `false` or `\"covered\"`")
                    .with_variant("allow-refactor-unknown");
                Err(self.refuse_at(value.span().start, &reason))
            }
        }
    }

    fn hidden_tests(&self, place: &Spanned<String>) -> Result<HiddenTests> {
        if place.get_ref().trim().is_empty() {
            let reason = fault("it names a git ref or a folder").with_variant("hidden-tests-blank");
            return Err(self.refuse(place, reason));
        }
        Ok(HiddenTests {
            place: place.get_ref().clone(),
            folder: self.folder.clone(),
            by_tester: false,
        })
    }

    fn patterns(&self, texts: &[Spanned<String>]) -> Result<Vec<Pattern>> {
        texts.iter().map(|text| self.pattern(text, self.folder)).collect()
    }

    fn pattern(&self, text: &Spanned<String>, folder: &RepoPath) -> Result<Pattern> {
        Pattern::new(folder, text.get_ref()).map_err(|reason| self.refuse(text, reason))
    }

    fn refuse(&self, value: &Spanned<String>, mut reason: Finding) -> Error {
        reason.message = format!("`{}`: {}", value.get_ref(), reason.message);
        self.refuse_at(value.span().start, &reason).with_field("givenValue", value.get_ref())
    }

    fn refuse_at(&self, offset: usize, reason: &Finding) -> Error {
        let before = self.source.text.bytes().take(offset);
        refusal(&self.source.path, before.filter(|byte| *byte == b'\n').count() + 1, reason)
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
        )
        .with_variant("cflow-too-old")
        .with_field("wanted", wanted)
        .with_field("own", OWN)),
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

/// What is wrong with a line, as a clause of the refusal.
fn fault(clause: &str) -> Finding {
    Finding::new(Code::BadPolicy, "", clause, "")
}

fn no_time_limit() -> Finding {
    fault("a time limit reads like `90s` or `20m`").with_variant("time-unreadable")
}

pub(super) fn too_large(path: &RepoPath) -> Error {
    refusal(path, 1, &fault("too large").with_variant("policy-too-large"))
}

fn refusal(path: &RepoPath, line: usize, reason: &Finding) -> Error {
    let message =
        format!("The policy is refused at line {line}: {}.", reason.message.trim_end_matches('.'));
    let next = "Correct that line. If it is right in your work tree, the fault is in the policy as \
        it was before the change: land the correction by itself, then check again or start the \
        task anew.";
    Error::new(Code::BadPolicy, format!("{path}:{line}"), message, next)
        .with_variant("policy-refused")
        .with_field("line", line)
        .with_causes([reason])
}
