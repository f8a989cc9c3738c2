//! Calls that outlast a host's patience: they go on in the background until they are collected.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use cflow::tools::{Answer, Effect, Spec};
use cflow::{Cancel, Code, Config, Digest, Error, Gate};
use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use serde_json::Value;
use tokio::sync::watch;

pub(crate) struct Jobs {
    wait: Duration,
    /// By tool, folder and arguments, so that the same call again finds its job.
    running: Mutex<HashMap<String, Job>>,
}

#[derive(Clone)]
struct Job {
    answer: watch::Receiver<Option<Answer>>,
    /// What its answer is about. Only a job that outlasts its call notes that.
    subject: Arc<OnceLock<Digest>>,
    progress: watch::Receiver<String>,
    cancel: Cancel,
}

/// Runs `work` on the gate. It is opened for each call, so that an idle server holds nothing and
/// a new key or a repaired store needs no restart.
pub(crate) async fn with_gate<T>(
    work: impl AsyncFnOnce(&Gate) -> cflow::Result<T>,
) -> cflow::Result<T> {
    let gate = Gate::open(Config::from_env()?).await?;
    let result = work(&gate).await;
    gate.close().await;
    result
}

/// Whether the tool runs the project's own commands, which may take long and do anything.
pub(crate) fn runs_things(spec: &Spec) -> bool {
    matches!(spec.effect, Effect::RunsTests | Effect::RunsFlow)
}

impl Jobs {
    pub(crate) fn new(wait: Duration) -> Self {
        Self { wait, running: Mutex::default() }
    }

    /// Whether any job has yet to end.
    pub(crate) fn are_busy(&self) -> bool {
        self.running().values().any(|job| job.answer.has_changed().is_ok())
    }

    /// The answer to a call in `folder`, or else in the server's; `None` if it is still running.
    pub(crate) async fn call(
        &self,
        spec: &'static Spec,
        arguments: &Value,
        folder: Option<&str>,
        context: Option<&RequestContext<RoleServer>>,
    ) -> Option<Answer> {
        if !runs_things(spec) {
            return Some(
                Job::start(spec, arguments.clone(), folder, self.wait).finish(context).await,
            );
        }
        let mut sorted = arguments.clone();
        sorted.sort_all_objects();
        let key = format!("{} {folder:?} {sorted}", spec.name);
        let uncollected =
            self.running().get(&key).filter(|job| job.answer.borrow().is_some()).cloned();
        if let Some(job) = uncollected
            && spec.effect == Effect::RunsTests
        {
            let is_current = job.subject.get().copied() == subject(spec, arguments, folder).await;
            let is_pass =
                job.answer.borrow().as_ref().is_some_and(|it| it.json["outcome"] == "pass");
            // A pass is always given anew. If nothing has changed, that runs no test.
            if is_pass || !is_current {
                self.running().remove(&key);
            }
            if is_current {
                sorted["fresh"] = false.into();
            }
        }
        let job = self
            .running()
            .entry(key.clone())
            .or_insert_with(|| Job::start(spec, sorted, folder, self.wait))
            .clone();
        let answer = tokio::time::timeout(self.wait, job.finish(context)).await.ok()?;
        self.running().remove(&key);
        Some(answer)
    }

    fn running(&self) -> MutexGuard<'_, HashMap<String, Job>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Names the task and the files that a call would be about now.
async fn subject(spec: &Spec, arguments: &Value, folder: Option<&str>) -> Option<Digest> {
    let subject = with_gate(async |gate| spec.subject(&in_folder(gate, folder), arguments).await);
    subject.await.ok().map(|(_, state)| state)
}

fn in_folder(gate: &Gate, folder: Option<&str>) -> Gate {
    folder.map_or_else(|| gate.clone(), |folder| gate.in_folder(folder))
}

impl Job {
    /// Its caller waits for `wait` at most.
    fn start(spec: &'static Spec, arguments: Value, folder: Option<&str>, wait: Duration) -> Self {
        let folder = folder.map(str::to_owned);
        let (answered, answer) = watch::channel(None);
        let (progressed, progress) = watch::channel(String::new());
        let cancel = Cancel::default();
        let switch = cancel.clone();
        let noted = Arc::new(OnceLock::new());
        let job = Self { answer, subject: Arc::clone(&noted), progress, cancel };
        let started = Instant::now();
        tokio::spawn(async move {
            let (called_with, called_in) = (arguments.clone(), folder.clone());
            let result = with_gate(async move |gate| {
                let gate = in_folder(gate, called_in.as_deref())
                    .with_cancel(switch)
                    .with_progress(move |it| _ = progressed.send(it.to_string()));
                Ok(spec.call(&gate, called_with).await)
            });
            let answer = result.await.unwrap_or_else(|error| Answer::refusal(&error));
            if spec.effect == Effect::RunsTests
                && started.elapsed() >= wait
                && let Some(subject) = subject(spec, &arguments, folder.as_deref()).await
            {
                let _ = noted.set(subject);
            }
            answered.send(Some(answer))
        });
        job
    }

    /// Waits for the answer, passing progress on to the host, and its cancellation to the job.
    async fn finish(mut self, context: Option<&RequestContext<RoleServer>>) -> Answer {
        let cancelled = context.map(|it| it.ct.clone()).unwrap_or_default();
        let mut steps = 0.0;
        let unanswered =
            |cause| Answer::refusal(&Error::new(Code::Cancelled, "call", cause, "Call again."));
        loop {
            tokio::select! {
                biased;
                Ok(()) = self.progress.changed() => {}
                answer = self.answer.wait_for(Option::is_some) => {
                    let answer = answer.ok().and_then(|answer| answer.clone());
                    return answer.unwrap_or_else(|| unanswered("The call ended without an answer, which is a bug in cflow."));
                }
                () = cancelled.cancelled() => {
                    self.cancel.cancel();
                    return unanswered("The host cancelled the call.");
                }
            }
            if let Some(context) = context
                && let Some(token) = context.meta.get_progress_token()
            {
                steps += 1.0;
                let mut notice = ProgressNotificationParam::new(token, steps);
                notice.message = Some(self.progress.borrow().clone());
                // A host that no longer listens will not get the answer either.
                let _ = context.peer.notify_progress(notice).await;
            }
        }
    }
}
