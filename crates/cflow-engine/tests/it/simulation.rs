//! Random graphs, run with failures, cancels and crashes.

use std::collections::BTreeSet;
use std::time::Duration;

use cflow_compiler::NodeKind;
use cflow_core::{Channel, Code};
use cflow_engine::{
    Choice, Claim, Decision, EffectState, Event, Fact, Hold, Outcome, RunStatus, StepError, Unit,
};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use crate::World;

const GRAPHS: u8 = 90;
const MAX_EVENTS: usize = 3000;

struct Dice(TestRng);

impl Dice {
    fn new(seed: u8) -> Self {
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]))
    }

    fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }
}

fn random_flow(dice: &mut Dice) -> String {
    let (count, mut steps, mut branches) = (2 + dice.below(8), Vec::new(), Vec::new());
    for index in 0..count {
        let mut step = match dice.below(7) {
            0 => json!({ "branch": { "on": "case", "cases": ["x", "y"] } }),
            1 => json!({ "approval": "Go?" }),
            2 => json!({ "run": "x", "gate": { "scope": ["src"] } }),
            3 | 4 => json!({ "run": "x", "retry": 3 }),
            _ => json!({ "run": "x", "retry": 2, "effects": [] }),
        };
        step["id"] = format!("s{index}").into();
        step["needs"] =
            Value::from_iter((0..index).filter(|_| dice.one_in(3)).map(|it| format!("s{it}")));
        step["join"] = if dice.one_in(4) { "any" } else { "all" }.into();
        if !branches.is_empty() && dice.one_in(2) {
            step["when"] = format!("s{}.x", branches[dice.below(branches.len())]).into();
        }
        if dice.one_in(3) {
            let handler = index + dice.below(3);
            step["on_failure"] = if (index + 1..count).contains(&handler) {
                format!("s{handler}")
            } else {
                "continue".into()
            }
            .into();
        }
        if step.get("branch").is_some() {
            branches.push(index);
        } else if dice.one_in(5) {
            step["each"] = "input.items".into();
        }
        steps.push(step);
    }
    let limits =
        json!({ "maxConcurrency": 1 + dice.below(3), "maxNodeDispatches": 4 + dice.below(40) });
    let budget = if dice.one_in(6) { json!({ "time": "3s" }) } else { json!({}) };
    json!({ "limits": limits, "budget": budget, "steps": steps }).to_string()
}

/// A run, and an onlooker who knows nothing of the engine's state but what it has seen happen.
struct Simulation {
    world: World,
    dice: Dice,
    /// The units with effects that have started, and that no decision has allowed to start again.
    spent: BTreeSet<Unit>,
    started: BTreeSet<Unit>,
}

impl Simulation {
    fn record(&mut self, event: &Event) {
        let graph = self.world.run.graph().clone();
        match (&event.fact, event.unit) {
            (Fact::Started { .. }, Some(unit)) => {
                assert!(
                    graph.claim(unit) == Claim::None || self.spent.insert(unit),
                    "{unit:?} started twice"
                );
                self.started.insert(unit);
            }
            (
                Fact::Retry { error: StepError { effect_state: EffectState::None, .. }, .. }
                | Fact::Resolved { .. },
                Some(unit),
            ) => {
                self.spent.remove(&unit);
            }
            _ => {}
        }
        self.world.record(event);
        let (limits, claims) = (
            &graph.plan().limits,
            Vec::from_iter(self.world.run.running().map(|it| graph.claim(it))),
        );
        assert!(
            claims.len() <= limits.max_concurrency as usize
                && self.started.len() <= limits.max_node_dispatches as usize
        );
        assert!(
            !claims.contains(&Claim::Sole)
                || claims.iter().filter(|it| **it != Claim::None).count() == 1
        );
    }

    fn crash(&mut self) {
        let replayed = self.world.replayed();
        assert_eq!(replayed, self.world.run);
        self.world.run = replayed;
        if self.world.run.status() == RunStatus::Running {
            self.record(&Fact::RunResumed.of_run());
            for unit in Vec::from_iter(self.world.run.running()) {
                self.record(&self.world.run.interrupt(unit, false, 0));
            }
        }
    }

    fn outcome(&mut self, unit: Unit) -> Outcome {
        let (run, dice) = (&self.world.run, &mut self.dice);
        let node = run.graph().node(unit.node);
        let asks = node.gate.is_some() && dice.one_in(3)
            || node.tool_input.as_ref().is_some_and(|it| it.get("question").is_some());
        if dice.one_in(5) {
            let effects = [
                EffectState::None,
                EffectState::Started,
                EffectState::Committed,
                EffectState::Unknown,
            ][dice.below(4)];
            Outcome::Failed(StepError::new(Code::StepFailed, "It broke.", "").with_effects(effects))
        } else if run.graph().is_list(unit) {
            Outcome::Listed(dice.below(4) as u32)
        } else if node.kind == Some(NodeKind::Branch) {
            Outcome::Chose(Choice {
                case_id: node.cases[dice.below(2)].clone(),
                reason: String::new(),
            })
        } else if asks && !run.is_approved(unit) {
            Outcome::Held(Hold {
                question: "Go?".into(),
                preview: String::new(),
                findings: Vec::new(),
            })
        } else {
            self.world.control(unit).unwrap_or(Outcome::Completed(json!(unit.node).into()))
        }
    }

    /// The next thing to happen, whoever causes it.
    fn step(&mut self) {
        self.world.now = self.world.now.after(Duration::from_millis(self.dice.below(300) as u64));
        let (run, now) = (&self.world.run, self.world.now);
        let (running, paused) = (Vec::from_iter(run.running()), run.paused().next());
        let decision = match (run.status(), self.dice.below(3)) {
            _ if self.dice.one_in(150) => Some(Decision::Cancel),
            (RunStatus::Waiting, 0) => Some(Decision::Reject(String::new())),
            (RunStatus::Waiting, _) => Some(Decision::Approve(String::new())),
            (RunStatus::NeedsReconciliation, choice) => Some(
                [Decision::Retry, Decision::Accept(json!(1)), Decision::Abandon][choice].clone(),
            ),
            _ => None,
        };
        if let Some(decision) = decision {
            let step = paused.map(|unit| run.graph().label(unit));
            run.decide(&decision, step.as_deref(), Channel::Terminal)
                .unwrap()
                .iter()
                .for_each(|event| self.record(event));
        } else if let Some(event) = run.next(now) {
            self.record(&event);
        } else if running.is_empty() {
            self.world.now = run.wake_at().expect("the run has stalled").max(now);
        } else {
            let unit = running[self.dice.below(running.len())];
            let outcome = self.outcome(unit);
            if matches!(outcome, Outcome::Held(_))
                && self.world.run.graph().claim(unit) == Claim::Sole
            {
                self.record(&Fact::Checkpoint { state: Some(json!({}).into()) }.of(unit));
            }
            self.record(&self.world.run.finish(unit, outcome, now));
        }
    }

    /// Runs the flow of `seed` to its end, with a crash after the event numbered `crash_at`.
    fn run(seed: u8, mut crash_at: Option<usize>) -> World {
        let mut dice = Dice::new(seed);
        let mut it = Self {
            world: World::new(&random_flow(&mut dice)),
            dice,
            spent: BTreeSet::new(),
            started: BTreeSet::new(),
        };
        for _ in 0..MAX_EVENTS {
            if it.world.run.status().is_final() {
                assert_eq!(it.world.replayed(), it.world.run);
                return it.world;
            } else if crash_at.take_if(|at| it.world.ledger.len() >= *at).is_some() {
                it.crash();
                crash_at = it.dice.one_in(4).then(|| it.world.ledger.len() + it.dice.below(5));
            } else {
                it.step();
            }
        }
        panic!("flow {seed} never ends");
    }
}

#[test]
fn whichever_event_a_crash_follows_a_run_replays_ends_keeps_its_limits_and_repeats_no_effect() {
    let mut seen = BTreeSet::new();
    for seed in 0..GRAPHS {
        for crash_at in 1..=Simulation::run(seed, None).ledger.len() {
            let ledger = Simulation::run(seed, Some(crash_at)).ledger;
            seen.extend(
                ledger.iter().filter_map(|(line, _)| Some(line.split('"').nth(3)?.to_owned())),
            );
        }
    }
    // The simulation is worth only as much as it reaches.
    assert_eq!(seen.len(), 22, "{seen:?}");
}
