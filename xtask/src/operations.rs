//! Every tool, command and route with the parameters that it declares, as the product reports them.

use anyhow::Result;
use serde_json::Value;

use crate::shell::{built, command, read};
use crate::surface::Surface;

pub(crate) const CLI: &str = "cflow-cli";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Tool,
    Command,
    Route,
}

#[derive(Debug)]
pub(crate) struct Operation {
    pub(crate) kind: Kind,
    /// Such as `flow_claim`, `cflow-cli runs list` or `GET /api/runs/{id}`.
    pub(crate) name: String,
    pub(crate) parameters: Vec<Parameter>,
    /// The arguments and options that a command cannot do without.
    pub(crate) required: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Parameter {
    /// Such as `sessionId`, `--limit` or `FILE`.
    pub(crate) name: String,
    /// The operation that declares it, which for a global option is a command further out.
    pub(crate) owner: String,
    /// An option's other spellings.
    pub(crate) aliases: Vec<String>,
    /// Whether a route takes it in its body.
    pub(crate) is_in_body: bool,
    /// Whether an option is followed by a value.
    pub(crate) takes_value: bool,
    /// The values that it allows, if they are listed.
    pub(crate) choices: Vec<String>,
}

impl Operation {
    pub(crate) fn new<'a>(kind: Kind, name: &str, names: impl Iterator<Item = &'a str>) -> Self {
        let parameters = names.map(|it| plain(it, name)).collect();
        Self { kind, name: name.into(), parameters, required: Vec::new() }
    }

    pub(crate) fn parameter(&self, name: &str) -> Option<&Parameter> {
        self.parameters.iter().find(|it| it.name == name || it.aliases.iter().any(|it| it == name))
    }
}

pub(crate) fn all(surface: &Surface) -> Result<Vec<Operation>> {
    let tools = surface.tools.iter();
    let mut all: Vec<_> =
        tools.map(|tool| Operation::new(Kind::Tool, &tool.name, properties(&tool.input))).collect();
    all.extend(commands(CLI)?);
    all.extend(routes(&surface.openapi));
    Ok(all)
}

/// The binary `program`, and each of its commands.
pub(crate) fn commands(program: &str) -> Result<Vec<Operation>> {
    let binary = built("debug", program)?;
    let help = |name: &str| read(command(&binary).args(name.split(' ').skip(1)).arg("-h"));
    let mut commands = Vec::new();
    add_commands(program, &[], &help, &mut commands)?;
    Ok(commands)
}

fn plain(name: &str, owner: &str) -> Parameter {
    Parameter { name: name.into(), owner: owner.into(), ..Parameter::default() }
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn properties(schema: &Value) -> impl Iterator<Item = &str> {
    entries(&schema["properties"]).map(|(name, _)| name.as_str())
}

fn routes(openapi: &Value) -> Vec<Operation> {
    let mut routes = Vec::new();
    for (path, methods) in entries(&openapi["paths"]) {
        for (method, described) in entries(methods) {
            let name = format!("{} {path}", method.to_uppercase());
            let in_url = described["parameters"].as_array().into_iter().flatten();
            let mut route =
                Operation::new(Kind::Route, &name, in_url.filter_map(|it| it["name"].as_str()));
            let body = &described["requestBody"]["content"]["application/json"]["schema"];
            let referred = body["$ref"].as_str().and_then(|it| openapi.pointer(it.get(1..)?));
            let in_body = properties(referred.unwrap_or(body));
            let in_body = in_body.map(|it| Parameter { is_in_body: true, ..plain(it, &name) });
            route.parameters.extend(in_body);
            routes.push(route);
        }
    }
    routes
}

/// Adds the command `name` and all below it, from their help. `outer` are its parent's parameters.
pub(crate) fn add_commands(
    name: &str,
    outer: &[Parameter],
    help: &dyn Fn(&str) -> Result<String>,
    all: &mut Vec<Operation>,
) -> Result<()> {
    let text = help(name)?;
    let (mut heading, mut parameters, mut subcommands) = ("", Vec::new(), Vec::new());
    for line in text.lines() {
        let entry = line.trim_start();
        let mut words = entry.split("  ").next().unwrap_or_default().split([' ', ',']);
        let first = words.clone().next().unwrap_or_default();
        let choices = choices_in(entry);
        match line.len() - entry.len() {
            0 => heading = line,
            2 if heading.to_lowercase().ends_with("commands:") => {
                subcommands.extend((first != "help").then_some(first));
            }
            2 if first.starts_with(['<', '[']) => {
                let bracketed = first.trim_end_matches("...");
                let argument = plain(&bracketed[1..bracketed.len() - 1], name);
                parameters.push(Parameter { choices, ..argument });
            }
            2 | 6 if first.starts_with('-') => {
                let long = words.find(|word| word.starts_with("--")).unwrap_or(first);
                let long = long.split(['[', '=', '.']).next().unwrap_or(long);
                let aliases = entry.split_once("[alias").map_or("", |(_, listed)| listed);
                let aliases = aliases.split([' ', ',', ']']).chain([first]);
                let aliases = aliases.filter(|it| it.starts_with('-')).map(str::to_owned).collect();
                let inherited = outer.iter().find(|it| it.name == long).cloned();
                let takes_value = words.any(|word| word.starts_with(['<', '[']));
                let own = Parameter { aliases, takes_value, choices, ..plain(long, name) };
                parameters.push(inherited.unwrap_or(own));
            }
            _ => {}
        }
    }
    all.push(Operation {
        kind: Kind::Command,
        name: name.into(),
        parameters: parameters.clone(),
        required: required_in(&text),
    });
    subcommands
        .into_iter()
        .try_for_each(|inner| add_commands(&format!("{name} {inner}"), &parameters, help, all))
}

fn choices_in(entry: &str) -> Vec<String> {
    let Some((_, listed)) = entry.split_once("[possible values: ") else { return Vec::new() };
    listed.split(']').next().unwrap_or(listed).split(", ").map(Into::into).collect()
}

/// The words of the usage line that are not in square brackets, with values left unnamed.
fn required_in(help: &str) -> Vec<String> {
    let usage = help.lines().find(|line| line.starts_with("Usage:")).unwrap_or_default();
    let mut required = Vec::new();
    for word in usage.split(' ').filter(|word| word.starts_with(['-', '<'])) {
        required.push(if word.contains("--") { word } else { "VALUE" }.into());
    }
    required
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn declared(operations: &[Operation]) -> Vec<String> {
        let parameters = operations.iter().flat_map(|operation| &operation.parameters);
        parameters.map(|it| format!("{} {}", it.owner, it.name)).collect()
    }

    #[test]
    fn commands_are_read_from_their_help_and_a_global_option_has_one_owner() {
        let help = |name: &str| {
            Ok(match name {
                "x" => "Commands:\n  go    Go\n  help  Help\n\nOptions:\n      --json  As JSON\n",
                _ => "Arguments:\n  <NAME[@V]|FILE>  It\n  [MORE]...\n\nOptions:\n      --json  As JSON\n  \
                      -n, --note <TEXT>  Say --this [alias: --reason]\n",
            }
            .to_owned())
        };
        let mut all = Vec::new();
        add_commands("x", &[], &help, &mut all).unwrap();
        let expected = ["x --json", "x go NAME[@V]|FILE", "x go MORE", "x --json", "x go --note"];
        assert_eq!(declared(&all), expected);
        let known = ["-n", "--reason", "--this"].map(|name| all[1].parameter(name).is_some());
        assert_eq!(known, [true, true, false]);
    }

    #[test]
    fn a_routes_parameters_are_those_of_its_url_and_its_body() {
        let body = json!({ "content": { "application/json": { "schema": { "$ref": "#/B" } } } });
        let openapi = json!({
            "paths": { "/a/{id}": { "put": { "parameters": [{ "name": "id" }], "requestBody": body } } },
            "B": { "properties": { "text": {} } },
        });
        assert_eq!(declared(&routes(&openapi)), ["PUT /a/{id} id", "PUT /a/{id} text"]);
    }
}
