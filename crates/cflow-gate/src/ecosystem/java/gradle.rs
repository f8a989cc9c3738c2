//! Gradle: its scripts, and how `probes/java/init.gradle` is loaded.

use crate::ecosystem::{Project, RunPlaces};
use crate::edit::EditRole;
use crate::split::BuildEntry;

const SETTINGS: [&str; 2] = ["settings.gradle", "settings.gradle.kts"];
/// Words in the heads of blocks that document, check or publish.
const TOOLS: [&str; 9] = [
    "checkstyle",
    "javadoc",
    "mavenPublishing",
    "nexusPublishing",
    "pmd",
    "publishing",
    "signing",
    "spotless",
    "wrapper",
];

pub(super) fn is_project(project: &Project) -> bool {
    ["build.gradle", "build.gradle.kts"].into_iter().chain(SETTINGS).any(|name| project.has(name))
}

/// A folder with settings of its own is a build of its own.
pub(super) fn includes(outer: &Project, inner: &Project) -> bool {
    SETTINGS.into_iter().any(|name| outer.has(name))
        && !SETTINGS.into_iter().any(|name| inner.has(name))
}

/// The configuration cache would keep a listener from hearing the tests.
pub(super) fn first_words(places: &RunPlaces) -> Vec<String> {
    let script = format!("{}/java/init.gradle", places.probes);
    vec!["--init-script".into(), script, "-Dorg.gradle.configuration-cache=false".into()]
}

/// One entry for each line, whose role is that of the blocks around it.
pub(super) fn entries(script: &str) -> Option<Vec<BuildEntry>> {
    let mut entries = Vec::new();
    let mut heads: Vec<&str> = Vec::new();
    for line in script.lines().map(str::trim) {
        if line.is_empty() || line.starts_with("//") || line.starts_with('#') {
            continue;
        }
        let around = [&heads[..], &[line]].concat();
        let name = around[0].split(['{', '=']).next().unwrap_or_default().trim();
        match line.split_once(" version ") {
            Some((plugin, _)) if heads == ["plugins {"] => {
                entries.push(BuildEntry::new(EditRole::Behaviour, name, plugin));
                entries.push(BuildEntry::new(EditRole::Dependency, name, line));
            }
            _ => entries.push(BuildEntry::new(role_of(&around), name, line)),
        }
        for brace in line.matches(['{', '}']) {
            if brace == "{" {
                heads.push(line);
            } else {
                heads.pop()?;
            }
        }
    }
    heads.is_empty().then_some(entries)
}

/// `lines` are the heads of the blocks around a line, and then that line.
fn role_of(lines: &[&str]) -> EditRole {
    let is_apart = |c: char| !c.is_alphanumeric() && c != '_';
    let heads = lines.iter().filter_map(|line| Some(line.split_once('{')?.0));
    let words: Vec<_> = heads.flat_map(|head| head.split(is_apart)).collect();
    let has = |names: &[&str]| words.iter().any(|word| names.contains(word));
    let key = lines.last().and_then(|line| line.split(['=', ' ']).next()).unwrap_or_default();
    if has(&["Test", "jacoco", "jacocoTestCoverageVerification", "test", "testing"]) {
        EditRole::Test
    } else if has(&["dependencies", "repositories"]) {
        EditRole::Dependency
    } else if has(&TOOLS) || key.starts_with("org.gradle.") {
        EditRole::Tooling
    } else if matches!(key, "VERSION_NAME" | "description" | "version") && lines.len() <= 2 {
        EditRole::Inert
    } else if key.to_lowercase().ends_with("version") && !has(&["toolchain", "android"]) {
        EditRole::Dependency
    } else {
        EditRole::Behaviour
    }
}
