//! A step under the gate: its change is proved and reviewed, and what is found goes back to it.

use std::path::Path;

use cflow_compiler::GateSpec;
use cflow_core::{Code, Finding, Severity};
use cflow_engine::{EffectState, Hold, StepError};
use cflow_gate::card::{StepPart, TaskStep};
use cflow_gate::session::{Closing, TaskState};
use cflow_host::steps::PrivateCopy;
use serde_json::{Value, json};

use super::guarded::{Progress, Stage};
use super::link::stopped;
use super::refusal::{asked_again, feedback, refused, task_closed};
use super::review::{Judged, sent_back};
use super::{Job, Performer, Step};
use crate::flows::remarks::{GATE_PASSED, GATE_REFUSED};
use crate::gate::proving::RunOptions;
use crate::gate::steps::{Proved, StepTerms};
use crate::{Gate, Outcome};

const DEFAULT_AGENT_TRIES: u32 = 3;
const MAX_GOAL_CHARS: usize = 300;

const ASK_FOR_SUBJECT: &str = "It will be committed for you: if your answer may have more fields, \
    add `subject`, one imperative line of up to 72 characters that says what you changed. ";

impl Job {
    /// Has `performer` work until the gate and the reviewers pass the change, or hold it.
    pub(super) async fn work_under_gate(
        &self,
        performer: &Performer,
        mut step: Step,
        progress: &mut Progress,
    ) -> Result<Option<Hold>, StepError> {
        let task = self.site.task(self.unit(), Stage::Work).await?;
        let mut has_output = progress.tries > 0 && progress.feedback.is_none();
        let state = task.task_state().await?;
        let rejection = self.request.rejection.as_ref();
        // Anyone can pass or close a task while its step waits, and that must not outweigh a no.
        if let Some(reason) = rejection.filter(|_| state != Some(TaskState::Open)) {
            self.note_edits_of_closed_task();
            return Err(self.last_refusal(&[sent_back(reason, &[], progress)], progress));
        } else if has_output && state == Some(TaskState::Passed) {
            return self.pass(&task, Stage::Work, progress).await.map(|()| None);
        } else if has_output && state == Some(TaskState::Cancelled) {
            // A new task would take the edits for its baseline.
            self.note_edits_of_closed_task();
            return Err(task_closed());
        }
        if progress.tries == 0 && self.queue.is_none() {
            self.write_tests(&step).await?;
        }
        self.site.begin(self.unit(), Stage::Work).await?;
        let goal = step.task.clone();
        let contract = task
            .open_step(self.terms(StepPart::Work, &goal).await?)
            .await
            .map_err(|it| StepError::from(it).with_effects(EffectState::None))?;
        let for_commit = if self.site.base_commit.is_some() { ASK_FOR_SUBJECT } else { "" };
        step.task = format!(
            "{goal}\n\nA gate will run the tests and judge the change. Do not commit. {for_commit}Its terms:\n{contract}"
        );
        let allowed = self.allowed_tries();
        let mut persons_reason = rejection;
        let mut approved = progress.shown.filter(|_| self.request.is_approved && has_output);
        loop {
            if !std::mem::take(&mut has_output) {
                self.make_try(performer, &step, Some(&task), progress).await?;
            }
            let findings = match persons_reason.take() {
                Some(reason) => vec![sent_back(reason, &task.changed_in_step().await?, progress)],
                None => match self.judge(&task, &step, &goal, progress).await? {
                    Judged::Passed => {
                        return self.pass(&task, Stage::Work, progress).await.map(|()| None);
                    }
                    Judged::Held(hold) => {
                        if approved.is_some() && approved != progress.shown {
                            self.link.notice(&asked_again(&self.site.graph.label(self.unit())));
                        }
                        return Ok(Some(hold));
                    }
                    Judged::Refused(findings) => findings,
                },
            };
            self.link.note(
                GATE_REFUSED,
                json!({ "try": progress.tries, "of": allowed, "findings": findings }),
            );
            let has = |code| findings.iter().any(|it| it.code == code);
            // Whoever took the change back while it waited did not ask for it to be made again.
            let was_undone = approved.take().is_some() && has(Code::NothingChanged);
            // No try of the agent's would mend the others.
            let is_hopeless = was_undone || has(Code::NoVerifyCommand) || has(Code::BaseMoved);
            if progress.tries >= allowed || is_hopeless {
                return Err(self.last_refusal(&findings, progress));
            }
            progress.feedback = Some(feedback(&findings, progress.tries + 1, allowed));
            // Here new effects are about to begin. On a worker none do until it has an order.
            self.link.checkpoint(self.queue.is_some().then_some(&progress)).await?;
        }
    }

    pub(super) fn allowed_tries(&self) -> u32 {
        let usual = if self.planned().executor_profile.is_some() { DEFAULT_AGENT_TRIES } else { 1 };
        self.node().gate.as_ref().and_then(|gate| gate.attempts).unwrap_or(usual)
    }

    /// Merges a passed change into the run's folder, and proves it there too.
    pub(super) async fn merge_under_gate(
        &self,
        copy: &PrivateCopy,
        progress: &mut Progress,
    ) -> Result<(), StepError> {
        let task = self.site.task(self.unit(), Stage::Merge).await?;
        if task.task_state().await? == Some(TaskState::Passed) {
            return Ok(());
        }
        task.open_step(self.terms(StepPart::Merge, "").await?).await?;
        self.site.begin(self.unit(), Stage::Merge).await?;
        self.site.merge(copy).await?;
        let proved = self.prove(&task, Stage::Merge, &self.site.folder, progress).await?;
        if proved.ruling.outcome == Outcome::Pass {
            return self.pass(&task, Stage::Merge, progress).await;
        }
        let findings = blocking_findings(proved);
        // A person has released these for this change already.
        if findings.iter().all(|it| {
            it.severity == Severity::Hold && progress.holds.contains(&(it.code, it.subject.clone()))
        }) {
            return Ok(task.close_step(Closing::Released).await?);
        }
        Err(refused("The change passed by itself, and not once it was merged.", &findings)
            .with_variant("merge-refused"))
    }

    /// The terms of the task for `part` of this step, of which the flow's author asks `does`.
    pub(super) async fn terms(&self, part: StepPart, does: &str) -> Result<StepTerms, StepError> {
        let gate = self.node().gate.clone().unwrap_or_default();
        let input = if gate.scope_from.is_some() { self.input().await? } else { Value::Null };
        let scope = gate.scope_for(&input).map_err(|reason| {
            let source = gate.scope_from.as_deref().unwrap_or_default();
            let message = format!("The scope in `{source}` is refused: {}.", reason.message);
            let next = "Have that step name paths within the gate's `scope`, or widen it.";
            StepError::new(Code::BadScope, message, next)
                .with_variant("narrowed-scope-refused")
                .with_field("source", source)
                .with_causes([&reason])
                .permanent()
                .with_effects(EffectState::None)
        })?;
        let GateSpec { verify, kind, acceptance, .. } = gate;
        let (label, flow) = (self.site.graph.label(self.unit()), &self.site.graph.plan().name);
        let shorten = |text: &str| -> String {
            self.site.workspace.redact(text).trim().chars().take(MAX_GOAL_CHARS).collect()
        };
        let asked = if part == StepPart::Merge { "Merge its change." } else { does };
        let goal = shorten(&format!("Step {label} of the flow {flow}. {asked}"));
        let name = self.node().name.as_deref().map(shorten);
        let step = Some(TaskStep::new(shorten(flow), label, part, shorten(does)).named(name));
        let (kind, is_for_worker) = (kind.unwrap_or_default(), self.queue.is_some());
        Ok(StepTerms { goal, step, scope, verify, kind, acceptance, is_for_worker })
    }

    /// Proves the change of `task`, which is in `folder`.
    pub(super) async fn prove(
        &self,
        task: &Gate,
        stage: Stage,
        folder: &Path,
        progress: &mut Progress,
    ) -> Result<Proved, StepError> {
        if let Some(queue) = &self.queue {
            return Box::pin(self.prove_away(queue, folder, task, progress)).await;
        }
        let left_out = self.site.left_out_by(self.unit(), stage).await?;
        let testers_folder = self.testers_folder()?.filter(|_| stage == Stage::Work);
        let options = RunOptions { left_out, testers_folder, ..RunOptions::default() };
        self.while_running(task, async |task| task.prove_step(options).await).await
    }

    /// Has `task` run `tests`, which are noted in the ledger and stop when the step does.
    pub(super) async fn while_running<T, Tests: Future<Output = cflow_core::Result<T>>>(
        &self,
        task: &Gate,
        tests: impl FnOnce(Gate) -> Tests,
    ) -> Result<T, StepError> {
        let (cancel, link) = (self.stop.child(), self.link.clone());
        // The tests run on another thread, and must not outlive a step that is dropped.
        let _guard = cancel.cancel_on_drop();
        let task = task.with_cancel(cancel).with_progress(move |progress| {
            if let crate::Progress::Finished(run) = progress {
                link.note("gate.run", run);
            }
        });
        // A step that is stopped waits too: the tests must end before its edits are taken away.
        let proved = tests(task).await;
        if self.stop.is_cancelled() { Err(stopped()) } else { Ok(proved?) }
    }

    async fn pass(&self, task: &Gate, stage: Stage, progress: &Progress) -> Result<(), StepError> {
        if task.task_state().await? != Some(TaskState::Passed) {
            task.pass_step().await?;
        }
        let ruling = task.overview().await?.task.and_then(|task| task.ruling);
        let (proof, witnesses) = ruling.map(|it| (it.proof, it.witnesses)).unwrap_or_default();
        let shown = json!({
            "proof": proof,
            "witnesses": witnesses,
            "sessionId": self.site.session(self.unit(), stage),
            "tries": progress.tries,
            "review": progress.review,
            "approved": self.request.is_approved,
        });
        self.link.note(GATE_PASSED, shown);
        Ok(())
    }
}

pub(super) fn blocking_findings(proved: Proved) -> Vec<Finding> {
    proved.ruling.findings.into_iter().filter(Finding::blocks).collect()
}
