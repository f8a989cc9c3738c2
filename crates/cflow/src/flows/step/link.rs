//! How a running step reaches its driver, which alone writes the ledger.

use std::sync::Arc;

use cflow_core::{Code, Finding};
use cflow_engine::{Event, Fact, Payload, StepError, Unit, Usage};
use serde::Serialize;
use serde_json::json;
use tokio::sync::{mpsc, oneshot};

use super::Outer;
use crate::flows::remarks::NOTICE;
use crate::flows::{Trace, Workspace};

pub(in crate::flows) enum Message {
    /// Events to record in one commit, and who waits for them to be durable.
    Record(Vec<Event>, Option<oneshot::Sender<()>>),
    Allowance(oneshot::Sender<Result<Usage, StepError>>),
}

#[derive(Clone)]
pub(in crate::flows) struct Link {
    pub(super) unit: Unit,
    driver: mpsc::UnboundedSender<Message>,
    /// The step that its run is.
    outer: Option<Arc<Outer>>,
}

pub(super) fn stopped() -> StepError {
    StepError::new(Code::RunCancelled, "The step was stopped.", "Nothing to do.").permanent()
}

impl Link {
    pub(in crate::flows) fn new(
        unit: Unit,
        driver: mpsc::UnboundedSender<Message>,
        workspace: &Workspace,
    ) -> Self {
        Self { unit, driver, outer: workspace.outer.clone() }
    }

    /// Without a driver there is no ledger to write to, and the step is about to be dropped.
    pub(super) fn send(&self, fact: Fact) {
        let _ = self.driver.send(Message::Record(vec![fact.of(self.unit)], None));
    }

    pub(super) fn note(&self, r#type: &str, data: impl Serialize) {
        self.send(Fact::Note { r#type: r#type.into(), data: json!(data) });
    }

    pub(super) fn trace(&self, trace: &Trace) {
        self.note("step.trace", trace);
    }

    /// Records something that the run's report is to show.
    pub(super) fn notice(&self, finding: &Finding) {
        self.note(NOTICE, finding);
    }

    /// Makes durable that the step can go on from `state`, or with `None` that new effects begin.
    pub(super) async fn checkpoint(&self, state: Option<impl Serialize>) -> Result<(), StepError> {
        self.checkpoint_after(Vec::new(), state).await
    }

    /// The same, with `facts` that are recorded exactly if the checkpoint is.
    pub(super) async fn checkpoint_after(
        &self,
        mut facts: Vec<Fact>,
        state: Option<impl Serialize>,
    ) -> Result<(), StepError> {
        let (waiter, durable) = oneshot::channel();
        facts.push(Fact::Checkpoint { state: state.map(|state| Payload::from(json!(state))) });
        let events = facts.into_iter().map(|fact| fact.of(self.unit)).collect();
        let _ = self.driver.send(Message::Record(events, Some(waiter)));
        durable.await.map_err(|_| stopped())
    }

    /// What agents may still use in this run and in all above it, or why they may take no more turns.
    pub(super) async fn allowance(&self) -> Result<Usage, StepError> {
        let (mut least, mut next) = (Usage::default(), Some(self));
        while let Some(link) = next {
            let (asker, answer) = oneshot::channel();
            let _ = link.driver.send(Message::Allowance(asker));
            let left = answer.await.map_err(|_| stopped())??;
            least.tokens = least.tokens.into_iter().chain(left.tokens).min();
            least.cost_usd = least.cost_usd.into_iter().chain(left.cost_usd).reduce(f64::min);
            next = link.outer.as_ref().map(|outer| &outer.link);
        }
        Ok(least)
    }
}
