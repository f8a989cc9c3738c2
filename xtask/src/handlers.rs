//! Nothing is registered twice, all that is declared is served, and the docs name nothing else.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::json;

use crate::operations::{self, CLI, Kind, Operation};
use crate::page::{Page, Part};
use crate::playground::{McpClient, PATIENCE, Playground, Server};
use crate::shell::{target, watch};
use crate::surface::Surface;

/// What a server says when no handler is there to answer.
const UNSERVED: [&str; 3] =
    ["UNKNOWN_TOOL", "There is no such route.", "The route does not take this method."];
const METHODS: [&str; 5] = ["GET", "POST", "PUT", "PATCH", "DELETE"];

/// A route or a command that is registered twice makes axum or clap panic as it is listed here.
pub(crate) fn check() -> Result<()> {
    let surface = Surface::read()?;
    let operations = operations::all(&surface)?;
    let playground = Playground::new(&target()?.join("debug"))?;
    let (mut mcp, server) = (McpClient::connect(&playground)?, Server::start(&playground)?);

    let mut problems = repeated(operations.iter().map(|operation| &operation.name));
    problems.extend(repeated(surface.codes.iter().map(|code| &code.name)));
    problems.extend(misreported(&operations, &mcp.tools()?));
    problems.extend(unserved(&operations, |Operation { kind, name, .. }| match kind {
        Kind::Tool => {
            let over_mcp = mcp.request("tools/call", json!({ "name": name }))?;
            let (_, printed) = watch(playground.command(CLI).arg(name), PATIENCE)?;
            Ok(format!("{over_mcp}{printed}"))
        }
        Kind::Route => server.glance(&name.replace(['{', '}'], "")),
        // It was found by its answer to `-h`.
        Kind::Command => Ok(String::new()),
    })?);
    problems.extend(Page::all()?.iter().flat_map(|page| unknown_in(page, &operations)));
    crate::report("check-handlers", &problems)
}

fn repeated<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    names.filter(|name| !seen.insert(*name)).map(|it| format!("{it} is registered twice")).collect()
}

fn misreported(operations: &[Operation], listed: &[String]) -> Option<String> {
    let tools = operations.iter().filter(|it| it.kind == Kind::Tool).map(|it| &it.name);
    (!tools.eq(listed)).then(|| format!("the MCP server lists other tools: {}", listed.join(", ")))
}

fn unserved(
    operations: &[Operation],
    mut call: impl FnMut(&Operation) -> Result<String>,
) -> Result<Vec<String>> {
    let mut problems = Vec::new();
    let is_unserved = |answer: String| UNSERVED.iter().any(|sign| answer.contains(sign));
    // If the wording changed, everything would seem to be served.
    for (kind, name) in [
        (Kind::Tool, "flow_absent"),
        (Kind::Route, "GET /api/absent"),
        (Kind::Route, "PUT /api/runs"),
    ] {
        if !is_unserved(call(&Operation::new(kind, name, [].into_iter()))?) {
            problems.push(format!("{name} does not exist, and its refusal is not recognised"));
        }
    }
    for operation in operations {
        if is_unserved(call(operation)?) {
            problems.push(format!("{} is declared and not served", operation.name));
        }
    }
    Ok(problems)
}

/// The tools, commands, options and routes that the code in `page` names, and that do not exist.
fn unknown_in(page: &Page, operations: &[Operation]) -> Vec<String> {
    let mut problems = Vec::new();
    for (line, part) in &page.parts {
        let (Part::Code(code) | Part::Block { text: code, .. }) = part else { continue };
        for words in code.lines().map(shell_words) {
            let unknown = (0..words.len()).filter_map(|at| unknown_at(&words, at, operations));
            problems
                .extend(unknown.map(|name| format!("{}:{line}: there is no {name}", page.path)));
        }
    }
    problems
}

/// The words of `line` up to a comment, without what is quoted.
fn shell_words(line: &str) -> Vec<&str> {
    let unquoted = line.split(['"', '\'']).step_by(2);
    unquoted.flat_map(str::split_whitespace).take_while(|word| *word != "#").collect()
}

fn unknown_at(words: &[&str], at: usize, operations: &[Operation]) -> Option<String> {
    let find = |name: &str| operations.iter().find(|operation| operation.name == name);
    let is_name = |word: &str| word.chars().all(|c| c.is_ascii_lowercase() || "_-".contains(c));
    match words[at..] {
        [tool, ..] if tool.starts_with("flow_") && is_name(tool) => {
            find(tool).is_none().then(|| format!("tool `{tool}`"))
        }
        [method, path, ..] if METHODS.contains(&method) && path.starts_with("/api/") => {
            let route = format!("{method} {}", path.split('?').next()?);
            let is_known = operations.iter().any(|it| fits_route(&it.name, &route));
            (!is_known).then(|| format!("route `{route}`"))
        }
        // After `-p`, it is the name of a package.
        [CLI, ref rest @ ..] if !words[..at].ends_with(&["-p"]) => {
            let mut command = find(CLI)?;
            for word in rest.iter().take_while(|it| !["|", "||", "&&", ";", "--"].contains(it)) {
                let inner = format!("{} {word}", command.name);
                let option = word.trim_matches(['[', ']']).split('=').next()?;
                let parent = format!("{} ", command.name);
                if let Some(inner) = find(&inner) {
                    command = inner;
                } else if option.starts_with('-') && option.len() > 1 && is_name(option) {
                    if command.parameter(option).is_none() {
                        return Some(format!("option `{option}` of `{}`", command.name));
                    }
                } else if is_name(word)
                    && !word.starts_with('-')
                    && !word.starts_with("flow_")
                    && operations.iter().any(|it| it.name.starts_with(&parent))
                {
                    return Some(format!("command `{inner}`"));
                }
            }
            None
        }
        _ => None,
    }
}

fn fits_route(declared: &str, named: &str) -> bool {
    let [declared, named] = [declared, named].map(|route| Vec::from_iter(route.split('/')));
    declared.len() == named.len()
        && declared.iter().zip(named).all(|(part, given)| part.starts_with('{') || *part == given)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn operations() -> Vec<Operation> {
        let all: [(_, _, &[_]); 5] = [
            (Kind::Tool, "flow_claim", &[]),
            (Kind::Command, "cflow-cli", &[]),
            (Kind::Command, "cflow-cli runs", &[]),
            (Kind::Command, "cflow-cli runs show", &["ID", "--step"]),
            (Kind::Route, "GET /api/runs/{id}", &["id"]),
        ];
        all.map(|(kind, name, names)| Operation::new(kind, name, names.iter().copied())).into()
    }

    #[test]
    fn a_name_that_is_registered_twice_or_not_listed_is_found() {
        let names = ["a", "b", "a"].map(String::from);
        assert_eq!(repeated(names.iter()), ["a is registered twice"]);
        assert_eq!(misreported(&operations(), &["flow_claim".into()]), None);
        assert!(misreported(&operations(), &[]).is_some());
        assert!(misreported(&operations(), &["flow_claim".into(), "flow_claim".into()]).is_some());
    }

    #[test]
    fn a_declared_operation_without_a_handler_is_found() {
        let serving = |count: usize, refusal: &str| {
            let all = operations();
            let call = |asked: &Operation| {
                let is_served = all[..count].iter().any(|it| it.name == asked.name);
                Ok(if is_served { "fine" } else { refusal }.to_owned())
            };
            unserved(&all, call).unwrap().join("\n")
        };
        assert_eq!(serving(5, UNSERVED[1]), "");
        assert_eq!(serving(4, UNSERVED[1]), "GET /api/runs/{id} is declared and not served");
        assert!(serving(4, "Nobody is home.").contains("its refusal is not recognised"));
    }

    #[test]
    fn what_is_documented_and_not_served_is_found() {
        let unknown = |text| unknown_in(&Page::new("a.md", text), &operations()).join("\n");
        let right = "`flow_claim`, `GET /api/runs/7?x=1`, `cflow-cli flow_NAME`\n```sh\n\
            cflow-cli runs show latest [--step 'a --b'] | wc -l # or --all\n\
            cargo run -p cflow-cli --release\n```";
        assert_eq!(unknown(right), "");
        for (text, expected) in [
            ("\n`cflow-cli flow_clam`", "a.md:2: there is no tool `flow_clam`"),
            ("`cflow-cli runs hide`", "there is no command `cflow-cli runs hide`"),
            (
                "```sh\ncflow-cli runs show 7 --all\n```",
                "no option `--all` of `cflow-cli runs show`",
            ),
            ("`PUT /api/runs/{id}`", "there is no route `PUT /api/runs/{id}`"),
        ] {
            assert!(unknown(text).ends_with(expected), "{expected}");
        }
    }
}
