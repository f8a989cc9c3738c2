//! Each guarantee, sentence of a tool's description and section of the docs names a test that runs.
//!
//! In `docs/guarantees.md`, each line of a section ends with `<!-- tests: NAME, NAME -->`. For the
//! tools, `tests/claims.toml` has a key for each sentence of each description: its first words.
//! For the docs, `tests/doc-claims.toml` has a key for each section of each page: its heading.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Deserialize;

use crate::generate;
use crate::page::Page;
use crate::shell::{cargo_on_all, read};
use crate::sources;
use crate::surface::{Surface, Tool};

const GUARANTEES: &str = "docs/guarantees.md";

type ToolClaims = BTreeMap<String, BTreeMap<String, Vec<String>>>;
type DocClaims = BTreeMap<String, PageClaims>;

#[derive(Deserialize)]
#[serde(untagged)]
enum PageClaims {
    Sections(BTreeMap<String, Backing>),
    /// Why no test stands behind the page.
    Excuse(String),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Backing {
    Tests(Vec<String>),
    /// Why no test stands behind the section.
    Excuse(String),
}

struct Claim {
    place: String,
    tests: Vec<String>,
}

pub(crate) fn check() -> Result<()> {
    let list = |extra: &[&str]| -> Result<BTreeSet<String>> {
        let listing =
            read(cargo_on_all("test", &["--tests", "--quiet", "--", "--list"]).args(extra))?;
        Ok(listing
            .lines()
            .filter_map(|line| line.strip_suffix(": test"))
            .map(str::to_owned)
            .collect())
    };
    let running = &list(&[])? - &list(&["--ignored"])?;
    let (guarantees, tools) = (sources::read(GUARANTEES)?, Surface::read()?.tools);
    let mut problems =
        problems(&guarantees, &tools, sources::read_toml("tests/claims.toml")?, &running);
    let doc_claims = sources::read_toml("tests/doc-claims.toml")?;
    problems.extend(doc_problems(&Page::all()?, doc_claims, &running));
    crate::report("check-claims", &problems)
}

fn problems(
    guarantees: &str,
    tools: &[Tool],
    mut tool_claims: ToolClaims,
    running: &BTreeSet<String>,
) -> Vec<String> {
    let mut claims = guaranteed_claims(guarantees);
    let mut problems = Vec::new();
    if claims.is_empty() {
        problems.push(format!("{GUARANTEES} claims nothing"));
    }
    for tool in tools {
        let mut named = tool_claims.remove(&tool.name).unwrap_or_default();
        for sentence in tool.description.split_inclusive(". ") {
            let start = named.keys().find(|start| sentence.starts_with(*start)).cloned();
            let tests = start.and_then(|start| named.remove(&start)).unwrap_or_default();
            claims.push(Claim { place: format!("{}: \"{}\"", tool.name, sentence.trim()), tests });
        }
        problems
            .extend(named.keys().map(|start| format!("{} no longer says \"{start}\"", tool.name)));
    }
    problems.extend(tool_claims.keys().map(|name| format!("there is no tool {name}")));
    [problems, unbacked(claims, running)].concat()
}

fn doc_problems(pages: &[Page], mut named: DocClaims, running: &BTreeSet<String>) -> Vec<String> {
    let (mut claims, mut problems) = (Vec::new(), Vec::new());
    let is_manual =
        |it: &&Page| it.path.starts_with("docs/") && !it.text.starts_with(generate::NOTICE);
    for page @ Page { path, .. } in pages.iter().filter(is_manual) {
        let mut sections = match named.remove(path) {
            Some(PageClaims::Sections(sections)) => sections,
            Some(PageClaims::Excuse(why)) if !why.is_empty() => continue,
            _ => {
                problems.push(format!("{path} has no entry in tests/doc-claims.toml"));
                continue;
            }
        };
        for (_, heading) in page.headings().filter(|(level, _)| *level == 2) {
            let tests = match sections.remove(heading) {
                Some(Backing::Tests(tests)) => tests,
                Some(Backing::Excuse(why)) if !why.is_empty() => continue,
                _ => Vec::new(),
            };
            claims.push(Claim { place: format!("{path}: \"{heading}\""), tests });
        }
        problems.extend(sections.keys().map(|it| format!("{path} has no section \"{it}\"")));
    }
    problems.extend(named.keys().map(|path| format!("there is no page {path}")));
    [problems, unbacked(claims, running)].concat()
}

fn unbacked(claims: Vec<Claim>, running: &BTreeSet<String>) -> Vec<String> {
    let mut problems = Vec::new();
    for Claim { place, tests } in claims {
        problems.extend(tests.is_empty().then(|| format!("{place} names no test")));
        let missing = tests.iter().filter(|test| !running.contains(*test));
        problems.extend(
            missing
                .map(|test| format!("{place} names `{test}`, which does not exist or is ignored")),
        );
    }
    problems
}

/// Below the introduction, each line but a heading is a claim, bullet or not.
fn guaranteed_claims(guarantees: &str) -> Vec<Claim> {
    let sections = (1..).zip(guarantees.lines()).skip_while(|(_, line)| !line.starts_with("## "));
    let lines = sections.filter(|(_, line)| !line.starts_with("## ") && !line.trim().is_empty());
    let claim = |(number, line): (usize, &str)| {
        let named = line
            .split_once("<!-- tests:")
            .and_then(|(_, rest)| rest.strip_suffix("-->"))
            .unwrap_or_default();
        let tests = named.split([',', ' ']).filter(|name| !name.is_empty()).map(str::to_owned);
        Claim { place: format!("{GUARANTEES}:{number}"), tests: tests.collect() }
    };
    lines.map(claim).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: &str =
        "# x\nAn introduction.\n## Air\n\n- Flies. <!-- tests: a::flies -->\n\n## Water\n";
    const CLAIMS: &str = "[flow_x]\nRuns = ['a::flies']\nStops = ['a::flies']";

    fn check(guarantees: &str, claims: &str) -> String {
        let tool = Tool {
            name: "flow_x".into(),
            description: "Runs it. Stops it.".into(),
            ..Tool::default()
        };
        problems(
            guarantees,
            &[tool],
            toml::from_str(claims).unwrap(),
            &["a::flies".to_owned()].into(),
        )
        .join("\n")
    }

    #[test]
    fn each_planted_fault_is_found() {
        assert_eq!(check(PAGE, CLAIMS), "");
        for (guarantees, claims, expected) in [
            (&*format!("{PAGE}- Swims."), CLAIMS, "guarantees.md:8 names no test"),
            (&PAGE.replace("a::flies", "a::flew"), CLAIMS, "names `a::flew`, which does not exist"),
            ("# x\nAn introduction.\n", CLAIMS, "claims nothing"),
            (PAGE, "[flow_x]\nRuns = ['a::flies']", "flow_x: \"Stops it.\" names no test"),
            (PAGE, &format!("{CLAIMS}\nJumps = ['a::flies']"), "no longer says \"Jumps\""),
            (PAGE, &format!("{CLAIMS}\n[flow_y]"), "there is no tool flow_y"),
        ] {
            assert!(check(guarantees, claims).contains(expected), "{expected}");
        }
    }

    #[test]
    fn a_section_of_the_docs_without_a_running_test_is_found() {
        let check = |text: &str, claims: &str| {
            let (pages, running) = ([Page::new("docs/a.md", text)], ["a::flies".to_owned()].into());
            doc_problems(&pages, toml::from_str(claims).unwrap(), &running).join("\n")
        };
        let page = "# A\n## Flight\n### Wings\n## Speed\n";
        let claims = "['docs/a.md']\nFlight = ['a::flies']\nSpeed = 'It is measured.'\n";
        assert_eq!(check(page, claims), "");
        for (page, claims, expected) in [
            (&*format!("{page}## Diving"), claims, "docs/a.md: \"Diving\" names no test"),
            (page, &claims.replace("flies", "flew"), "names `a::flew`, which does not exist"),
            (page, &claims.replace("It is measured.", ""), "\"Speed\" names no test"),
            ("## Flight", claims, "docs/a.md has no section \"Speed\""),
            (page, "", "docs/a.md has no entry"),
            (page, &format!("{claims}['docs/b.md']"), "there is no page docs/b.md"),
        ] {
            assert!(check(page, claims).contains(expected), "{expected}");
        }
    }
}
