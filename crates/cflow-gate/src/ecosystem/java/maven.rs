//! Maven: its `pom.xml`, and how Surefire is steered and read.

use cflow_core::Result;

use crate::ecosystem::{Project, RunPlaces};
use crate::edit::EditRole;
use crate::report::{Case, Dialect, SUREFIRE as RUNNER, Status, TestId};
use crate::split::{BuildEntry, xml_entries};

pub(super) const SUREFIRE: Dialect = Dialect { runner: RUNNER, mark: Some("surefire"), identify };
pub(super) const EXCLUSIONS: &str = "surefire-excludes";

const METADATA: [&str; 13] = [
    "ciManagement",
    "contributors",
    "description",
    "developers",
    "inceptionYear",
    "issueManagement",
    "licenses",
    "mailingLists",
    "name",
    "organization",
    "scm",
    "url",
    "version",
];
/// Parts of the names of plug-ins that document, check or publish.
const TOOLS: [&str; 16] = [
    "checkstyle",
    "coveralls",
    "deploy",
    "enforcer",
    "gpg",
    "japicmp",
    "javadoc",
    "license",
    "maven-source",
    "pmd",
    "publishing",
    "release",
    "site",
    "spotbugs",
    "spotless",
    "staging",
];
/// What a test throws that needs code which is not there.
const MISSING_CODE: [&str; 3] =
    ["ClassNotFoundException", "NoClassDefFoundError", "NoSuchMethodError"];

/// A failing test must not keep the other modules from being tested, and nothing is to be published.
pub(super) fn options(places: &RunPlaces) -> String {
    let mut options = "-Dmaven.test.failure.ignore=true -Dmaven.deploy.skip=true".to_owned();
    if places.is_scratch {
        options += " -Dmaven.install.skip=true";
    }
    // Maven's script splits its options at white space.
    if places.skips_suites && !places.run.contains(char::is_whitespace) {
        options += &format!(" -Dsurefire.excludesFile={}/{EXCLUSIONS}", places.run);
    }
    options
}

/// Anything but the name of a class gives a comment.
pub(super) fn exclusion(suite: &str) -> String {
    if suite.chars().all(|c| c.is_alphanumeric() || "._$".contains(c)) {
        format!("{}.java", suite.replace('.', "/"))
    } else {
        "#".into()
    }
}

fn identify(case: &mut Case, _: &str) -> Option<TestId> {
    if MISSING_CODE.iter().any(|error| case.error.ends_with(error)) {
        case.status = Status::Unloadable;
    }
    if case.message.is_empty() {
        case.message.clone_from(&case.error);
    }
    // A class whose set-up fails is reported under its own name.
    if case.class.as_ref() == Some(&case.name) {
        case.name.clear();
    }
    Some(case.plain_id())
}

pub(super) fn has_modules(project: &Project) -> Result<bool> {
    Ok(project.text("pom.xml")?.is_some_and(|pom| pom.contains("<module>")))
}

pub(super) fn artifact(pom: &str) -> Option<String> {
    entries(pom)?.into_iter().find(|entry| entry.name == "artifactId").map(|entry| entry.text)
}

pub(super) fn entries(pom: &str) -> Option<Vec<BuildEntry>> {
    xml_entries(pom, "artifactId", role_of)
}

fn role_of(path: &[String]) -> EditRole {
    let has = |names: &[&str]| path.iter().any(|part| names.contains(&&**part));
    let plugin = path.iter().skip_while(|part| *part != "plugin").nth(1);
    let is_plugin =
        |names: &[&str]| plugin.is_some_and(|it| names.iter().any(|name| it.contains(name)));
    let (section, last) = (path.get(1).map_or("", |it| it), path.last().map_or("", |it| it));
    if METADATA.contains(&section) || last == "project.build.outputTimestamp" || path.len() == 1 {
        EditRole::Inert
    } else if has(&["distributionManagement", "reporting"]) || is_plugin(&TOOLS) {
        EditRole::Tooling
    } else if last.to_lowercase().ends_with("version") && !has(&["configuration"]) {
        EditRole::Dependency
    } else if is_plugin(&["failsafe", "jacoco", "surefire"])
        || (is_plugin(&["compiler"]) && last.starts_with("test"))
        || (section == "properties"
            && ["skip", "argLine", "surefire"].iter().any(|it| last.contains(it)))
    {
        EditRole::Test
    } else if has(&["dependencies", "pluginRepositories", "repositories"]) {
        EditRole::Dependency
    } else {
        EditRole::Behaviour
    }
}
