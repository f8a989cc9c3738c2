//! A run in memory, with the events that have been applied to it and are not yet durable.

use cflow_audit::Redactor;
use cflow_core::{Code, Error, Finding, Result, Timestamp};
use cflow_engine::{Event, Fact, Run, RunStatus, Usage};
use cflow_store::{Append, Blob};
use serde_json::{Value, json};

use super::clock::Clock;
use crate::flows::remarks::Remarks;
use crate::flows::{RunEvent, Workspace};

pub(in crate::flows) struct Journal {
    pub(super) workspace: Workspace,
    pub(super) id: String,
    pub(super) run: Run,
    pub(in crate::flows) remarks: Remarks,
    clock: Clock,
    /// The time of every event of the next commit, so that a replay sees the same times.
    at: Option<Timestamp>,
    events: Vec<Event>,
    blobs: Vec<Blob>,
    pub(super) answered: Vec<i64>,
    /// What the listener is to hear once the events are durable.
    news: Vec<RunEvent>,
    /// The turns that the run above is to count once they are durable here.
    turns: Vec<Usage>,
}

impl Journal {
    pub(in crate::flows) fn new(workspace: &Workspace, id: String, run: Run) -> Self {
        let (events, blobs, answered, news) = Default::default();
        Self {
            workspace: workspace.clone(),
            id,
            clock: Clock::starting_at(run.last_at()),
            run,
            remarks: Remarks::default(),
            at: None,
            events,
            blobs,
            answered,
            news,
            turns: Vec::new(),
        }
    }

    pub(super) fn now(&self) -> Timestamp {
        self.at.unwrap_or_else(|| self.clock.now())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.events.is_empty() && self.answered.is_empty()
    }

    /// Applies `event` exactly as it will be stored: with its secrets masked, and with its value
    /// set apart if that is large or holds one. A value is never altered, since steps get it.
    pub(in crate::flows) fn record(&mut self, mut event: Event) -> Result<()> {
        let redactor = &self.workspace.shared.redactor;
        mask(&mut event.fact, redactor);
        let holds_secret = |value: &Value| {
            let mut masked = value.clone();
            redactor.json(&mut masked);
            masked != *value
        };
        self.blobs.extend(
            event.fact.payload_mut().and_then(|payload| payload.pack(holds_secret)).map(Blob::new),
        );
        let at = *self.at.get_or_insert_with(|| self.clock.tick());
        self.run.apply(&event, at).map_err(|reason| {
            Error::new(
                Code::LedgerBroken,
                &self.id,
                format!("cflow made an event that is wrong: {reason}."),
                "Report this as a bug.",
            )
        })?;
        self.remarks.hear(&event);
        if let Fact::Used(usage) = event.fact {
            self.turns.push(usage);
        }
        if self.workspace.progress.is_some() {
            let mut fact = json!(event.fact);
            self.news.push(RunEvent {
                run_id: self.id.clone(),
                r#type: fact["type"].as_str().unwrap_or_default().into(),
                data: fact["data"].take(),
                step: event.unit.map(|unit| self.run.step(unit)),
                within: self.workspace.outer.as_ref().map(|outer| outer.from_outermost.clone()),
            });
        }
        self.events.push(event);
        Ok(())
    }

    /// What the next commit is to hold.
    pub(in crate::flows) fn take(&mut self) -> Append<Event> {
        let status = self.run.status();
        Append {
            at: self.at.take().unwrap_or_else(|| self.clock.now()),
            events: std::mem::take(&mut self.events),
            blobs: std::mem::take(&mut self.blobs),
            status: status.as_str(),
            result: self
                .run
                .result()
                .filter(|_| status == RunStatus::Completed)
                .map(|result| json!(result).to_string()),
            answered: std::mem::take(&mut self.answered),
        }
    }

    /// Tells the run above, and the listener, of what has become durable.
    pub(super) fn announce(&mut self) {
        let turns = std::mem::take(&mut self.turns);
        if let Some(outer) = &self.workspace.outer {
            outer.count(&turns);
        }
        for event in self.news.drain(..) {
            self.workspace.progress.iter().for_each(|listener| listener(&event));
        }
    }
}

fn mask(fact: &mut Fact, redactor: &Redactor) {
    let mask_findings = |findings: &mut [Finding]| {
        for finding in findings {
            redactor.finding(finding);
        }
    };
    let text = match fact {
        Fact::Failed { error, .. } | Fact::Retry { error, .. } => {
            redactor.fields(error.fields.as_deref_mut());
            &mut error.message
        }
        Fact::Completed { choice: Some(choice), .. } => &mut choice.reason,
        Fact::Approved { note: text, .. } | Fact::Rejected { reason: text, .. } => text,
        Fact::Waiting(hold) => {
            mask_findings(&mut hold.findings);
            &mut hold.question
        }
        Fact::Parked { findings } => return mask_findings(findings),
        Fact::Note { data, .. } => return redactor.json(data),
        _ => return,
    };
    *text = redactor.text(text).into_owned();
}
