//! The `cli` backend: a program that takes one prompt, prints its answer and ends.

use cflow_core::Code;
use cflow_core::EffectType;
use cflow_core::{EffectState, StepError, Usage};
use cflow_host::process::{Ending, printed_text};
use serde_json::Value;

use crate::assignment::{Examiner, stopped, untouched};
use crate::trace::clip;
use crate::{Assignment, PromptTransport, Report, Trace};

/// Linux refuses one argument past 128 KiB, and Windows a whole command line past 32 KiB.
const MAX_ARGUMENT_BYTES: usize = if cfg!(windows) { 30_000 } else { 120_000 };

pub(crate) async fn ask(
    assignment: &Assignment,
    prompt: &str,
    examiner: &Examiner<'_>,
) -> Result<Value, StepError> {
    let said = turn(assignment, prompt).await?;
    let fault = match examiner.read(&said) {
        Ok(answer) => return Ok(answer),
        Err(fault) => fault,
    };
    (assignment.listener)(Report::Trace(Trace::repair(&fault)));
    // It has no session, so it is shown its answer, and is kept from doing the work a second time.
    let repairer = Assignment { effects: Vec::new(), ..assignment.clone() };
    let prompt = format!(
        "You gave this answer:\n{}\n\n{}",
        clip(&said, MAX_ARGUMENT_BYTES / 2),
        examiner.repair(&fault)
    );
    let repaired = turn(&repairer, &prompt).await.and_then(|said| examiner.read(&said));
    repaired.map_err(|error| error.with_effects(EffectState::Committed))
}

async fn turn(assignment: &Assignment, prompt: &str) -> Result<String, StepError> {
    let manifest = &assignment.profile.manifest;
    let level = match assignment.effects.iter().max() {
        None => "none",
        Some(EffectType::FileRead) => "read",
        Some(EffectType::FileWrite) => "write",
        Some(_) => "full",
    };
    let mut args = manifest.args.clone();
    args.extend(manifest.permission_args.get(level).into_iter().flatten().cloned());
    let input = match manifest.prompt_transport {
        PromptTransport::Stdin => prompt,
        PromptTransport::Argument if prompt.len() > MAX_ARGUMENT_BYTES || prompt.contains('\0') => {
            let message = format!(
                "The prompt has {} bytes, and cannot be passed as an argument.",
                prompt.len()
            );
            let next = "Set `promptTransport` to `stdin` in the agent's manifest.";
            return Err(untouched(
                StepError::new(Code::ValueTooLarge, message, next)
                    .with_variant("prompt-no-argument")
                    .with_field("count", prompt.len())
                    .permanent(),
            ));
        }
        PromptTransport::Argument => {
            args.push(prompt.into());
            ""
        }
    };
    let said = run(assignment, &args, input).await;
    if !said.as_ref().is_err_and(|error| error.effect_state == EffectState::None) {
        (assignment.listener)(Report::Used(Usage::default()));
    }
    said.inspect(|said| (assignment.listener)(Report::Trace(Trace::answer(said))))
}

/// What the agent prints when it is run with `args` and `input`.
pub(crate) async fn run(
    assignment: &Assignment,
    args: &[String],
    input: &str,
) -> Result<String, StepError> {
    let (mut launch, _temporary) = assignment.launch(args)?;
    launch.variables.extend(assignment.model().map(|model| ("CFLOW_MODEL".into(), model.into())));
    let ending = launch.run(
        input.as_bytes(),
        assignment.profile.manifest.max_output_bytes,
        assignment.stop.cancelled(),
    );
    match ending.await.map_err(|error| assignment.cannot_start(&error))? {
        Ending::Exited { status: 0, stdout, .. } => Ok(printed_text(&stdout)),
        Ending::Exited { status, stderr, .. } => {
            let message = format!("The agent ended with status {status}. {}", clip(&stderr, 2000));
            let failure = StepError::new(
                Code::AgentFailed,
                message.trim_end(),
                "Run its command yourself to see why.",
            )
            .with_variant("agent-ended")
            .with_field("status", status)
            .with_field("said", clip(&stderr, 2000));
            Err(assignment.refusal(&stderr).unwrap_or(failure).with_effects(EffectState::Started))
        }
        Ending::Flooded => Err(assignment.flooded()),
        Ending::Stopped => Err(stopped()),
    }
}
