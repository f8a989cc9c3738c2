//! Makes one call of a case, from a fresh copy of its state.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::cases::{self, Arguments, Case, Manner};
use crate::operations::{CLI, Kind, Operation};
use crate::playground::{PATIENCE, Playground, Server, Talk};
use crate::shell::{built, target, watch};
use crate::sources;

pub(super) struct Stage(Playground);

impl Stage {
    pub(super) fn set(state: &str) -> Result<Self> {
        let stage = Self(Playground::new(&target()?.join("debug"))?);
        stage.script(state)?;
        stage.0.save()?;
        Ok(stage)
    }

    /// All that the call answers, and what the case's script prints after it.
    pub(super) fn outcome(
        &self,
        operation: &Operation,
        case: &Case,
        arguments: &Arguments,
    ) -> Result<String> {
        self.0.restore()?;
        let needs_server = operation.kind == Kind::Route || !case.before.is_empty();
        let server = needs_server.then(|| Server::start(&self.0)).transpose()?;
        if let Some(server) = &server {
            case.before.iter().try_for_each(|request| self.prepare(server, request))?;
        }
        let arguments = arguments.iter().map(|(name, it)| Ok((name.clone(), self.resolve(it)?)));
        let arguments = arguments.collect::<Result<Arguments>>()?;
        let mut outcome = match (operation.kind, &server) {
            (Kind::Route, Some(server)) => request(server, operation, arguments)?,
            (Kind::Tool, _) => {
                self.run(&[operation.name.clone(), Value::from(arguments).to_string()], case)?
            }
            _ => self.run(&command_line(operation, &arguments), case)?,
        };
        if let Some((server, route)) = server.as_ref().zip(case.after.as_ref()) {
            outcome += &server.call(route, "")?;
        }
        if let Some(script) = &case.then {
            outcome += &self.script(script)?;
        }
        Ok(outcome)
    }

    fn script(&self, script: &str) -> Result<String> {
        self.0.sh(&format!("source \"$REPOSITORY/{}/states.sh\"\n{script}", cases::FOLDER))
    }

    fn fact(&self, name: &str) -> PathBuf {
        self.0.project().join("../facts").join(name)
    }

    /// Sends `METHOD PATH [BODY]`, and keeps the response as the fact `answer`.
    fn prepare(&self, server: &Server, request: &str) -> Result<()> {
        let (route, body) = request.split_at(request.find(" {").unwrap_or(request.len()));
        let response = server.call(route, body)?;
        let (head, body) = response.split_once("\r\n\r\n").unwrap_or_default();
        ensure!(head.starts_with("HTTP/1.0 200"), "{route} was refused: {response}");
        sources::write(&self.fact("answer"), body)
    }

    fn resolve(&self, value: &Value) -> Result<Value> {
        let Some(reference) = value.as_str().and_then(|text| text.strip_prefix('$')) else {
            return Ok(value.clone());
        };
        let (name, pointer) = reference.split_at(reference.find('/').unwrap_or(reference.len()));
        let fact: Value = serde_json::from_str(&sources::read(self.fact(name))?)?;
        fact.pointer(pointer).cloned().with_context(|| format!("{fact} has no `{pointer}`"))
    }

    fn run(&self, words: &[String], case: &Case) -> Result<String> {
        let mut command = self.0.command(CLI);
        if let Manner::InTerminal = case.manner {
            command = self.0.command("python3");
            command.arg(std::path::absolute("tests/drivers/terminal.py")?);
            command.args(["", "y"]).arg(built("debug", CLI)?);
        }
        command.args(words);
        if let Some(input) = &case.input {
            sources::write(&self.fact("input"), input)?;
            command.stdin(std::fs::File::open(self.fact("input"))?);
        }
        if let Manner::ToItsFirstLine = case.manner {
            return Talk::start(command)?.hear();
        }
        let (status, printed) = watch(&mut command, PATIENCE)?;
        Ok(format!("{status}\n{printed}"))
    }
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// The words after the program's name. A case may have arguments for others of its operations.
fn command_line(command: &Operation, arguments: &Arguments) -> Vec<String> {
    let mut words = Vec::from_iter(command.name.split(' ').skip(1).map(str::to_owned));
    for name in command.parameters.iter().map(|parameter| &parameter.name) {
        words.extend(arguments.get(name).and_then(|value| match value {
            Value::Bool(is_given) => is_given.then(|| name.clone()),
            _ if name.starts_with('-') => Some(format!("{name}={}", text(value))),
            _ => Some(text(value)),
        }));
    }
    words
}

/// The argument `body` holds fields that no schema names.
fn request(server: &Server, route: &Operation, arguments: Arguments) -> Result<String> {
    let (mut path, mut query, mut body) = (route.name.clone(), Vec::new(), Arguments::new());
    for (name, value) in arguments {
        let slot = format!("{{{name}}}");
        if path.contains(&slot) {
            path = path.replace(&slot, &text(&value));
        } else if route.parameter(&name).is_some_and(|parameter| !parameter.is_in_body) {
            query.push(format!("{name}={}", text(&value)));
        } else if let ("body", Value::Object(fields)) = (name.as_str(), &value) {
            body.extend(fields.clone());
        } else if route.parameter(&name).is_some() {
            body.insert(name, value);
        }
    }
    server.call(&format!("{path}?{}", query.join("&")), &Value::from(body).to_string())
}
