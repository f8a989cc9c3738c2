//! Tests of the engine, with no clock, store or process.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod decisions;
mod payloads;
mod routes;
mod simulation;

use std::sync::Arc;

use cflow_compiler::{Catalogue, FlowFile, FlowPlan, NodeKind};
use cflow_core::Timestamp;
use cflow_engine::{Event, Fact, Graph, Outcome, Run, RunMode, Setting, Unit};
use serde_json::json;

fn plan(flow: &str) -> FlowPlan {
    let file = FlowFile::read("flow", flow.as_bytes(), &|_| Err(String::new())).unwrap();
    file.compile(&Catalogue::new()).unwrap_or_else(|error| panic!("{error}\n{flow}")).plan
}

/// A run with its ledger, kept as text.
struct World {
    run: Run,
    ledger: Vec<(String, Timestamp)>,
    now: Timestamp,
}

impl World {
    fn new(flow: &str) -> Self {
        Self::of(plan(flow))
    }

    fn of(plan: FlowPlan) -> Self {
        let first = Fact::RunStarted {
            plan_hash: plan.plan_hash,
            mode: RunMode::Run,
            setting: Setting::default(),
            input: json!({}).into(),
        };
        let mut world = Self {
            run: Run::new(Arc::new(Graph::new(plan).unwrap())),
            ledger: Vec::new(),
            now: Timestamp(0),
        };
        world.record(&first.of_run());
        world
    }

    fn record(&mut self, event: &Event) {
        self.run.apply(event, self.now).unwrap_or_else(|reason| panic!("{event:?}: {reason}"));
        self.ledger.push((json!(event).to_string(), self.now));
    }

    fn replayed(&self) -> Run {
        let mut run = Run::new(Arc::clone(self.run.graph()));
        self.ledger
            .iter()
            .for_each(|(line, at)| run.apply(&serde_json::from_str(line).unwrap(), *at).unwrap());
        run
    }

    /// What a driver makes of a join or an output.
    fn control(&self, unit: Unit) -> Option<Outcome> {
        match self.run.graph().node(unit.node).kind? {
            NodeKind::Join => Some(Outcome::Completed(self.run.input(unit.node))),
            NodeKind::Output => Some(Outcome::Completed(self.run.passed_on(unit.node))),
            _ => None,
        }
    }
}
