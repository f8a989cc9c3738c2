//! `cflow-cli flow_NAME '<json>'`: any tool, with the JSON that it has over MCP.

use std::io::Read;

use cflow::tools::{Tool, TriggerCheck};
use cflow::{Code, Error, Gate, Result, tools};
use serde_json::Value;

use crate::args::Command;
use crate::{Output, bad_usage};

const PREFIX: &str = "flow_";
/// Past the tools' own limit, so that they are the ones to refuse.
const MAX_STDIN_BYTES: u64 = 16 << 20;
const SURE_SCORE: u32 = 25;
const SURE_CONFIDENCE: f64 = 0.8;

pub(crate) fn is_call(command: &Command) -> bool {
    matches!(command, Command::Tool(words) if words.iter().any(|it| it.starts_with(PREFIX) || it == "--json"))
}

pub(crate) async fn call(gate: &Gate, words: &[String]) -> Result<Output> {
    let words: Vec<_> = words.iter().map(String::as_str).filter(|word| *word != "--json").collect();
    let (name, arguments) = match words[..] {
        [name, ..] if !name.starts_with(PREFIX) => {
            return Err(bad_usage(&format!("There is no command `{name}`.")));
        }
        [name] => (name, "{}"),
        [name, arguments] => (name, arguments),
        _ => return Err(bad_usage("A tool takes one JSON object; put it in single quotes.")),
    };
    let spec = tools::find(name)?;
    if matches!(arguments, "--help" | "-h") {
        let help = serde_json::json!({ "description": spec.description(), "arguments": spec.input_schema() });
        return Ok(Output::new(&help, &[], String::new()));
    }
    let mut arguments = parse(arguments)?;
    if name != TriggerCheck::NAME {
        trigger_first(gate, &mut arguments).await?;
    }
    Ok(Output::of(spec.call(gate, arguments).await, String::new()))
}

/// Carlos Flow's command line takes the user's message beside any call, and activates the session
/// first if the trigger is sure of it.
async fn trigger_first(gate: &Gate, arguments: &mut Value) -> Result<()> {
    let Some(fields) = arguments.as_object_mut() else { return Ok(()) };
    let (message, complexity) = (fields.remove("triggerMessage"), fields.remove("complexity"));
    let message = message.and_then(|it| it.as_str().map(str::to_owned));
    let message = message.or_else(|| std::env::var("CARLOS_TRIGGER_MESSAGE").ok());
    let Some(message) = message.filter(|it| !it.trim().is_empty()) else { return Ok(()) };
    let mut check = TriggerCheck::new(message);
    check.complexity = complexity.and_then(|it| it.as_f64());
    check.cwd = arguments["cwd"].as_str().map(str::to_owned);
    let gate =
        gate.session(tools::find(TriggerCheck::NAME)?.session_in(arguments)?.unwrap_or_default());
    let mut dry_run = check.clone();
    dry_run.execute = Some(false);
    let assessment = gate.call(dry_run).await?.assessment;
    if assessment.score >= SURE_SCORE && assessment.confidence >= SURE_CONFIDENCE {
        gate.call(check).await?;
    }
    Ok(())
}

fn parse(argument: &str) -> Result<Value> {
    let refuse = |cause: &dyn std::fmt::Display| {
        Error::new(
            Code::BadJson,
            "arguments",
            format!("They are not JSON: {cause}."),
            "Pass one JSON object, in single quotes.",
        )
    };
    let mut piped = String::new();
    if argument == "-" {
        std::io::stdin()
            .take(MAX_STDIN_BYTES)
            .read_to_string(&mut piped)
            .map_err(|error| refuse(&error))?;
    }
    let text = if argument == "-" { &piped } else { argument };
    serde_json::from_str(text.trim_start_matches('\u{FEFF}')).map_err(|error| refuse(&error))
}
