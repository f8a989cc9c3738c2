//! The executors of commands and of the example flow.

use cflow_compiler::CommandInput;
use cflow_core::{Code, Exact};
use cflow_engine::{EffectState, StepError};
use cflow_host::process::{Ending, Launch, Tail, printed_text};
use serde_json::{Value, json};

use super::link::stopped;
use super::{Executor, Step};
use crate::Workspace;

const MAX_OUTPUT_BYTES: usize = 16 << 20;
/// `EX_TEMPFAIL`: the command's own word that it did nothing, and may be tried again.
const TRY_AGAIN: i32 = 75;
const MAX_LINES_SHOWN: usize = 20;
const MAX_BYTES_SHOWN: usize = 4000;

pub(super) struct Command {
    pub(super) input: CommandInput,
    pub(super) workspace: Workspace,
}

impl Executor for Command {
    async fn execute(&self, step: Step) -> Result<Value, StepError> {
        let own = [
            ("CFLOW_RUN_ID", step.run_id.clone()),
            ("CFLOW_STEP_ID", step.id.clone()),
            ("CFLOW_ATTEMPT", step.attempt.to_string()),
        ];
        let variables = self
            .input
            .env
            .clone()
            .into_iter()
            .chain(own.map(|(name, value)| (name.to_owned(), value)));
        let mut launch = Launch {
            script: Some(self.input.command.clone()),
            folder: step.folder.clone(),
            variables: variables.map(|(name, value)| (name, value.into())).collect(),
            mark: step.mark.clone(),
            printed: Tail::to_follow(),
            ..Launch::default()
        };
        let may_write = step.effects.iter().any(|effect| effect.changes_things());
        let _temporary = launch
            .confine_to(&step.folder, &step.confinement, may_write, None)
            .map_err(|error| StepError::from(error).with_effects(EffectState::None))?;
        let next = if step.confinement.has_sandbox() {
            "It ran in a sandbox. If it was denied a write or the network, allow that in the step's `sandbox`."
        } else {
            "Run the command yourself to see why."
        };
        let failed = |message: String, effects| {
            StepError::new(Code::CommandFailed, message.trim_end(), next).with_effects(effects)
        };
        let input = format!("{}\n", Exact(&step.input));
        let running = launch.run(input.as_bytes(), MAX_OUTPUT_BYTES, step.stopped());
        let ending =
            self.workspace.log_printed(&step.run_id, &step.id, &launch.printed, running).await;
        match ending {
            Ok(Ending::Exited { status: 0, stdout, stderr }) => {
                if !stderr.is_empty() {
                    step.link.note("command.stderr", json!({ "text": last_lines(&stderr) }));
                }
                Ok(output(&stdout, step.output_contract["type"] == "string"))
            }
            Ok(Ending::Exited { status, stdout, stderr }) => {
                let stdout =
                    printed_text(&stdout[stdout.len().saturating_sub(4 * MAX_BYTES_SHOWN)..]);
                let said = last_lines(&format!("{}\n{stderr}", stdout.trim()));
                let effects = match status {
                    TRY_AGAIN => EffectState::None,
                    129.. => EffectState::Unknown,
                    _ => EffectState::Started,
                };
                Err(failed(format!("The command ended with status {status}.\n{said}"), effects)
                    .with_variant("command-ended")
                    .with_field("status", status)
                    .with_field("said", &said))
            }
            Ok(Ending::Flooded) => {
                let (message, next) = (
                    "The command printed more than 16 MiB, and was stopped.",
                    "Send its output to a file, and print the path.",
                );
                Err(StepError::new(Code::RuntimeOutputLimitExceeded, message, next)
                    .with_variant("command-flooded")
                    .permanent())
            }
            Ok(Ending::Stopped) => Err(stopped()),
            Err(error) => Err(failed(
                format!("The command could not be started: {error}."),
                EffectState::None,
            )
            .with_variant("command-not-started")
            .with_field("said", error.to_string())),
        }
    }
}

/// What a command printed: JSON if it is that, and else text without its last line break.
fn output(stdout: &[u8], wants_text: bool) -> Value {
    let text = cflow_core::decode(stdout);
    let text = text.trim_end_matches(['\r', '\n']);
    match cflow_core::parse_json(text) {
        // `1e5` and `1.10` may be a commit and a version, which a number would not keep.
        Ok(Value::Number(number)) if text.trim() != number.to_string().as_str() => text.into(),
        Ok(value) if !wants_text || Value::is_string(&value) => value,
        _ => text.into(),
    }
}

fn last_lines(text: &str) -> String {
    let mut room = MAX_BYTES_SHOWN;
    let fits = |line: &&str| room.checked_sub(line.len()).map(|left| room = left).is_some();
    let mut lines: Vec<_> =
        text.trim().lines().rev().take(MAX_LINES_SHOWN).take_while(fits).collect();
    lines.reverse();
    lines.join("\n")
}

/// Answers every step of the example with one small page, in the style that the run asks for.
pub(in crate::flows) async fn demo(step: Step) -> Result<Value, StepError> {
    let asked = &step.input["flowInput"];
    let style = if asked["pageStyle"] == "plain" { "plain" } else { "illustrated" };
    let greeting = format!(
        "Hello, {}!",
        asked["name"].as_str().filter(|it| !it.is_empty()).unwrap_or("World")
    );
    let escaped = greeting.replace('&', "&amp;").replace('<', "&lt;");
    let picture = if style == "plain" { "" } else { "<p style=\"font-size:4rem\">🌍</p>" };
    Ok(json!({
        "title": "Hello World",
        "greeting": greeting,
        "html": format!("<!doctype html><title>Hello World</title>{picture}<h1>{escaped}</h1>"),
        "note": "The built-in demo executor made this; no agent was asked.",
        "pageStyle": style,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stdout_is_json_when_that_loses_nothing_and_else_text() {
        let cases: [(&[u8], _, _); 10] = [
            (b"[18446744073709551616]", false, json!([{ "$integer": "18446744073709551616" }])),
            (b"{\"a\": 1}\n", false, json!({ "a": 1 })),
            (b"\xEF\xBB\xBF[1]\r\n", false, json!([1])),
            (b"\xFF\xFE[\x001\x00]\x00", false, json!([1])),
            (b"  3\n", false, json!(3)),
            (b"3\n", true, json!("3")),
            (b"1234e56\n", false, json!("1234e56")),
            (b"1.10\n", false, json!("1.10")),
            (b" two\nlines\n", false, json!(" two\nlines")),
            (b"", false, json!("")),
        ];
        for (stdout, wants_text, expected) in cases {
            assert_eq!(output(stdout, wants_text), expected);
        }
    }
}
