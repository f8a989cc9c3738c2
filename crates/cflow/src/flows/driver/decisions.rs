//! How the owner of a run carries out what others decide.

use cflow_core::{Channel, Code, Finding, Result};
use cflow_engine::{Decision, Event, Fact, Unit};
use cflow_gate::session::Closing;

use super::Driver;
use crate::flows::control::Request;
use crate::flows::remarks::NOTICE;
use crate::flows::step::Round;

impl Driver {
    /// Makes a decision durable.
    pub(in crate::flows) async fn decide(&mut self, request: &Request) -> Result<()> {
        self.carry_out(request.events(&self.journal.run)?).await?;
        self.commit().await
    }

    /// Acts on a pause or a cancel in this process, and on the decisions that others have left.
    pub(super) async fn listen(&mut self) -> Result<()> {
        let workspace = self.workspace().clone();
        // A pause comes first, since to a subflow the stop of its step looks like a cancel.
        if workspace.pause.is_cancelled() {
            self.is_pausing = true;
        } else if workspace.cancel.is_cancelled() {
            self.carry_out(
                self.journal
                    .run
                    .decide(&Decision::Cancel, None, Channel::Embedder)
                    .unwrap_or_default(),
            )
            .await?;
        }
        for (key, body) in workspace.store().requests(self.lease.key()).await? {
            let request = serde_json::from_str::<Request>(&body).ok();
            if let Some(Request { decision: Decision::Wake, step, .. }) = &request {
                let run = &self.journal.run;
                self.woken_early
                    .extend(run.running().filter(|it| run.is_named(*it, step.as_deref())));
            }
            // One that no longer fits was overtaken, as its sender will see.
            let events = request.and_then(|it| it.events(&self.journal.run).ok());
            // The steps that are running must not fall with one decision, such as a merge that clashes.
            if let Err(error) = self.carry_out(events.unwrap_or_default()).await {
                let Finding { subject, next, .. } = error.worst();
                let message = format!("A decision could not be carried out: {}", error.worst());
                self.notice(
                    &Finding::new(Code::DecisionFailed, subject, message, next)
                        .with_variant("decision-failed")
                        .with_causes([error.worst()]),
                )?;
            }
            self.journal.answered.push(key);
        }
        Ok(())
    }

    /// Records a person's decision. A step that it ends is cleared up first, which can be done twice.
    async fn carry_out(&mut self, events: Vec<Event>) -> Result<()> {
        for event in events {
            match (&event.fact, event.unit) {
                (Fact::Completed { .. }, Some(unit)) => {
                    if let Some(notice) = self.site.keep(unit).await? {
                        self.notice(&notice)?;
                    }
                }
                (Fact::Failed { .. }, Some(unit)) => {
                    self.clear_up(unit, Closing::StepFailed).await?
                }
                _ => {}
            }
            self.journal.record(event)?;
        }
        Ok(())
    }

    /// Ends what `unit` has left under way, when it will not go on.
    pub(super) async fn clear_up(&mut self, unit: Unit, closing: Closing) -> Result<()> {
        let checkpoint = self.journal.run.checkpoint(unit);
        let notices = if self.journal.run.graph().subflow(unit).is_none() {
            let checkpoint =
                self.workspace().whole(checkpoint.cloned().unwrap_or_default()).await?;
            self.site.set_aside(unit, &checkpoint, true, closing).await
        } else if let Some(round) = Round::of(self.workspace(), checkpoint).await? {
            self.site.end_round(unit, &round).await?
        } else {
            Vec::new()
        };
        notices.iter().try_for_each(|notice| self.notice(notice))
    }

    fn notice(&mut self, notice: &Finding) -> Result<()> {
        self.journal
            .record(Fact::Note { r#type: NOTICE.into(), data: serde_json::json!(notice) }.of_run())
    }
}
