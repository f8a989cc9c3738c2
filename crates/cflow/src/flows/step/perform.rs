//! One call of an executor: whether it may begin, its time limit, and the check of what it gives.

use std::time::Duration;

use cflow_compiler::{Contract, ProfilePin};
use cflow_core::Code;
use cflow_engine::{EffectState, MAX_VALUE_BYTES, Payload, StepError};
use cflow_host::process::need_confinement;
use serde_json::Value;

use super::link::stopped;
use super::{Job, Performer, Step};
use crate::flows::blocking;

/// How long a stopped executor has to end by itself.
const GRACE: Duration = Duration::from_secs(3);
/// The waits, in seconds, for a rate limit that comes when the step as a whole cannot be retried.
const PAUSES: [u64; 5] = [2, 4, 8, 16, 32];

impl Job {
    /// The step's agent, if it may take a turn here.
    pub(super) async fn own_agent(&self) -> Result<Performer, StepError> {
        // The engine sees to the run's own budget.
        if self.site.workspace.outer.is_some() && self.request.checkpoint.is_none() {
            self.link.allowance().await?;
        }
        self.need_confinement().await?;
        self.performer(self.planned().executor_profile.as_ref())
    }

    /// Refuses unless the sandbox or the wrap that was asked for can be had.
    pub(super) async fn need_confinement(&self) -> Result<(), StepError> {
        let confinement = self.site.confinement(&[self.unit().node]);
        // A step with a checkpoint must go on, to take its edits out of the way. Its proof asks again.
        if !confinement.is_asked() || self.queue.is_some() || self.request.checkpoint.is_some() {
            return Ok(());
        }
        let untouched = |error: StepError| error.permanent().with_effects(EffectState::None);
        if let Some(ProfilePin { id, profile_hash: None, .. }) = &self.planned().executor_profile {
            let message = format!("`{id}` is code in this process, which no sandbox can confine.");
            let next = "Give the step an agent that is a program, or take its sandbox away.";
            return Err(untouched(
                StepError::new(Code::SandboxUnavailable, message, next)
                    .with_variant("executor-unconfinable")
                    .with_field("agent", id),
            ));
        }
        let (folder, stop) = (self.site.folder.clone(), self.stop.clone());
        let tried = blocking(move || need_confinement(&confinement, &folder, &stop)).await;
        tried.map_err(|error| untouched(error.into()))
    }

    pub(super) async fn perform_patiently(
        &self,
        performer: &Performer,
        step: &Step,
    ) -> Result<Value, StepError> {
        let mut pauses = PAUSES.into_iter();
        loop {
            let result = self.perform(performer, step.clone()).await;
            let is_turned_away = result.as_ref().is_err_and(|it| {
                it.code == Code::RateLimited && it.effect_state == EffectState::None
            });
            let Some(seconds) = pauses.next().filter(|_| is_turned_away) else { return result };
            step.trace(&format!("Rate-limited; trying again in {seconds} s"));
            self.stop
                .run_until_cancelled(tokio::time::sleep(Duration::from_secs(seconds)))
                .await
                .ok_or_else(stopped)?;
        }
    }

    /// Has `performer` make one try within the time limit, and checks what it gives.
    pub(super) async fn perform(
        &self,
        performer: &Performer,
        mut step: Step,
    ) -> Result<Value, StepError> {
        let limit = self.node().timeout_ms.map_or(performer.time_limit, Duration::from_millis);
        step.stop = self.stop.child();
        let (stop, contract) = (step.stop.clone(), step.output_contract.clone());
        let mut work = (performer.executor.0)(step);
        let in_time = tokio::select! {
            biased;
            result = &mut work => Some(result),
            () = self.stop.cancelled() => None,
            () = tokio::time::sleep(limit) => None,
        };
        let output = match in_time {
            Some(result) => result?,
            None => {
                stop.cancel();
                let late =
                    tokio::time::timeout(GRACE, work).await.unwrap_or_else(|_| Err(stopped()));
                let effects =
                    late.as_ref().err().map_or(EffectState::Unknown, |error| error.effect_state);
                match late {
                    // Work that was finished as the cancel came is work done.
                    Ok(output) if self.stop.is_cancelled() => output,
                    _ if self.stop.is_cancelled() => return Err(stopped().with_effects(effects)),
                    _ => {
                        let message =
                            format!("The step was stopped after its time limit of {limit:?}.");
                        return Err(StepError::new(
                            Code::StepTimedOut,
                            message,
                            "Raise its `timeout`, or make it quicker.",
                        )
                        .with_variant("timed-out")
                        .with_field("duration", limit.as_millis() as u64)
                        .with_effects(effects));
                    }
                }
            }
        };
        check_output(output, &contract)
    }
}

/// `output`, if a step may give it under `contract`.
pub(super) fn check_output(output: Value, contract: &Value) -> Result<Value, StepError> {
    let committed = |error: StepError| error.with_effects(EffectState::Committed);
    if !Payload::fits(&output) || output.to_string().len() as u64 > MAX_VALUE_BYTES {
        return Err(committed(StepError::too_large()));
    }
    check(&output, contract, Code::CfOutputContractFailed).map(|()| output).map_err(committed)
}

pub(super) fn check(value: &Value, schema: &Value, code: Code) -> Result<(), StepError> {
    let Some(breach) = Contract::new(schema).map_or_else(Some, |contract| contract.breach(value))
    else {
        return Ok(());
    };
    let side = if code == Code::CfInputContractFailed { "input" } else { "output" };
    let error = StepError::new(
        code,
        format!("The {side} breaks its contract: {breach}."),
        format!("Correct the step's {side}, or its contract."),
    );
    let Ok(contract) = Contract::new(schema) else { return Err(error) };
    let error = error.with_field("breaches", contract.breaches(value));
    Err(match code {
        Code::CfInputContractFailed => error.with_variant("input-breaks-contract"),
        _ => error.with_variant("output-breaks-contract"),
    })
}
