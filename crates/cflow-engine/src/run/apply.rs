//! The fold: how each event changes a run.

use cflow_compiler::{Each, NodeKind};
use cflow_core::Timestamp;

use super::routes::Due;
use super::{Phase, Run, RunStatus, Task};
use crate::{EffectState, Event, Fact, Hold, Unit, Usage};

type Applied = Result<(), &'static str>;

const OUT_OF_TURN: &str = "it cannot follow the events before it";

impl Run {
    /// Folds in `event`, which happened `at` that time, or says why it cannot have happened.
    pub fn apply(&mut self, event: &Event, at: Timestamp) -> Applied {
        let is_first = matches!(event.fact, Fact::RunStarted { .. });
        if self.status.is_final() || is_first != (self.status == RunStatus::Queued) {
            return Err(OUT_OF_TURN);
        }
        // Nothing ran between an owner's death and the next one's arrival.
        if event.fact != Fact::RunResumed {
            self.spent.busy_ms = self.busy(at).as_millis().try_into().unwrap_or(u64::MAX);
        } else {
            let died_at = self.last_at;
            for unit in Vec::from_iter(self.running()) {
                self.task_mut(unit).clock(died_at, false);
                self.nodes[unit.node].task.clock(died_at, false);
            }
        }
        (self.events, self.last_at) = (self.events + 1, at);
        match (&event.fact, event.unit) {
            (fact, _) if !fact.is_understood() => Err("this cflow cannot read it"),
            (_, Some(unit)) if !self.has(unit) => Err("it names no step of the plan"),
            (Fact::Note { .. }, _) => Ok(()),
            (Fact::Used(usage), _) => {
                self.add(*usage);
                Ok(())
            }
            (fact, Some(unit)) => self.apply_to_unit(fact, unit, at),
            (fact, None) => self.apply_to_run(fact),
        }
    }

    fn has(&self, unit: Unit) -> bool {
        self.nodes
            .get(unit.node)
            .is_some_and(|node| unit.item.is_none_or(|it| (it as usize) < node.items.len()))
    }

    fn add(&mut self, Usage { tokens, cost_usd }: Usage) {
        let spent = &mut self.spent;
        spent.turns += 1;
        spent.turns_without_tokens += u32::from(tokens.is_none());
        spent.turns_without_cost += u32::from(cost_usd.is_none());
        spent.tokens = spent.tokens.into_iter().chain(tokens).reduce(u64::saturating_add);
        spent.cost_usd = spent.cost_usd.into_iter().chain(cost_usd).reduce(|a, b| a + b);
    }

    fn apply_to_run(&mut self, fact: &Fact) -> Applied {
        let is_idle = self.agenda.running.is_empty();
        self.status = match fact {
            Fact::RunStarted { plan_hash, mode, setting, input }
                if *plan_hash == self.graph.plan().plan_hash =>
            {
                (self.mode, self.setting, self.input) = (*mode, setting.clone(), input.clone());
                self.open_entries();
                RunStatus::Running
            }
            Fact::RunStarted { .. } => return Err("it names another plan"),
            Fact::ResourcesBound { resources } => {
                self.resources.clone_from(resources);
                self.status
            }
            Fact::RunNested { parent, copy_of } if self.spent.dispatches == 0 => {
                (self.parent, self.copy_of) = (Some(parent.clone()), copy_of.clone());
                self.status
            }
            Fact::RunWorkers(workers) if self.spent.dispatches == 0 => {
                self.workers = Some(workers.clone());
                self.status
            }
            Fact::RunResumed => RunStatus::Running,
            Fact::RunStopping { error, abort, .. } => {
                self.stop = Some((error.clone(), *abort));
                RunStatus::Running
            }
            Fact::RunWaiting { .. } if is_idle => RunStatus::Waiting,
            Fact::RunNeedsReconciliation { .. } if is_idle => RunStatus::NeedsReconciliation,
            Fact::RunCompleted { .. } if is_idle && self.result.is_some() => RunStatus::Completed,
            Fact::RunFailed { .. } if is_idle => RunStatus::Failed,
            Fact::RunCancelled if is_idle => RunStatus::Cancelled,
            _ => return Err(OUT_OF_TURN),
        };
        if self.status.is_final() {
            let lists =
                (0..self.nodes.len()).filter(|&it| self.nodes[it].task.phase == Phase::Iterating);
            let unfinished: Vec<_> = self.suspended().chain(lists.map(Unit::from)).collect();
            unfinished.into_iter().for_each(|unit| self.enter(unit, Phase::Dropped));
        }
        Ok(())
    }

    fn apply_to_unit(&mut self, fact: &Fact, unit: Unit, at: Timestamp) -> Applied {
        let due = self.due.get(&unit.node).copied().filter(|_| unit.item.is_none());
        let phase = match (self.task(unit).phase, fact) {
            (Phase::Ready, Fact::Started { attempt }) if *attempt == self.attempt(unit) + 1 => {
                Phase::Running
            }
            (Phase::Ready, Fact::Resumed) if self.attempt(unit) > 0 => Phase::Running,
            (Phase::Running, Fact::Checkpoint { state }) => {
                let task = self.task_mut(unit);
                // An answer is about the work that was shown, not about what comes after it.
                (task.checkpoint, task.is_approved) = (state.clone().map(Box::new), false);
                task.rejection = None;
                return Ok(());
            }
            (Phase::Running, Fact::Expanded { count })
                if self.graph.is_list(unit) && *count <= Each::MAX_ITEMS =>
            {
                Phase::Iterating
            }
            (Phase::Running | Phase::Uncertain, Fact::Completed { .. }) => Phase::Completed,
            (Phase::Running | Phase::Uncertain | Phase::Waiting, Fact::Failed { .. }) => {
                Phase::Failed
            }
            (Phase::Iterating, Fact::Completed { .. }) if due == Some(Due::Gather) => {
                Phase::Completed
            }
            (Phase::Iterating, Fact::Failed { .. }) if due == Some(Due::Gather) => Phase::Failed,
            (Phase::Running, Fact::Retry { not_before, .. }) => Phase::Backoff(*not_before),
            (Phase::Running, Fact::Waiting(_)) => Phase::Waiting,
            (Phase::Running, Fact::Parked { .. }) => Phase::Parked,
            (Phase::Running, Fact::Interrupted { effect_state: EffectState::None, .. })
            | (Phase::Parked, Fact::Woken)
            | (Phase::Backoff(_), Fact::Due)
            | (Phase::Waiting, Fact::Approved { .. } | Fact::Rejected { .. })
            | (Phase::Uncertain, Fact::Resolved { .. }) => Phase::Ready,
            (Phase::Running, Fact::Interrupted { .. }) => Phase::Uncertain,
            (Phase::Pending, Fact::Inactive) if due == Some(Due::Skip) => Phase::Inactive,
            (Phase::Pending, Fact::Blocked) if due == Some(Due::Block) => Phase::Blocked,
            _ => return Err(OUT_OF_TURN),
        };
        self.status = RunStatus::Running;
        self.enter(unit, phase);
        self.spent.dispatches += u32::from(matches!(fact, Fact::Started { attempt: 1 }));
        self.task_mut(unit).clock(at, phase == Phase::Running);
        if unit.item.is_some() {
            let has_running_item = self.running().any(|other| other.node == unit.node);
            self.nodes[unit.node].task.clock(at, has_running_item);
        }
        self.task_mut(unit).note(fact, at);
        match (fact, unit.item) {
            (Fact::Expanded { count }, _) => self.expand(unit.node, *count),
            (Fact::Completed { .. } | Fact::Failed { .. }, Some(item)) => {
                self.end_item(unit.node, item, phase)
            }
            (
                Fact::Completed { .. } | Fact::Failed { .. } | Fact::Inactive | Fact::Blocked,
                None,
            ) => {
                self.end_node(unit.node, fact);
            }
            _ => {}
        }
        Ok(())
    }

    fn expand(&mut self, node: usize, count: u32) {
        let state = &mut self.nodes[node];
        (state.items, state.open_items) = (vec![Task::default(); count as usize], count);
        (0..count).for_each(|item| self.enter(Unit { node, item: Some(item) }, Phase::Ready));
        self.due.extend((count == 0).then_some((node, Due::Gather)));
    }

    fn end_item(&mut self, node: usize, item: u32, phase: Phase) {
        self.nodes[node].open_items -= 1;
        let keeps_going = self.graph.node(node).each.as_ref().is_some_and(|each| each.keep_going);
        if phase == Phase::Failed && !keeps_going && self.nodes[node].failed_item.is_none() {
            self.nodes[node].failed_item = Some(item);
            for item in 0..self.nodes[node].items.len() as u32 {
                let unit = Unit { node, item: Some(item) };
                if self.attempt(unit) == 0 {
                    self.enter(unit, Phase::Dropped);
                    self.nodes[node].open_items -= 1;
                }
            }
        }
        self.due.extend((self.nodes[node].open_items == 0).then_some((node, Due::Gather)));
    }

    fn end_node(&mut self, node: usize, fact: &Fact) {
        self.due.remove(&node);
        if let Fact::Completed { choice, .. } = fact {
            self.nodes[node].choice = choice.clone().map(Box::new);
            if self.graph.node(node).kind == Some(NodeKind::Output) {
                self.result.get_or_insert(node);
            }
        }
        self.route_from(node);
    }
}

impl Task {
    /// Counts the time in which it has run up to `at`. `goes_on` says whether it runs after that.
    fn clock(&mut self, at: Timestamp, goes_on: bool) {
        if let Some(since) = self.running_since {
            self.busy_ms += u64::try_from(at.since(since).as_millis()).unwrap_or_default();
        }
        self.running_since = goes_on.then_some(at);
    }

    fn note(&mut self, fact: &Fact, at: Timestamp) {
        match fact {
            Fact::Started { attempt } => {
                self.attempts = *attempt;
                self.started_at.get_or_insert(at);
            }
            Fact::Completed { output, .. } => {
                (self.output, self.error) = (Some(Box::new(output.clone())), None);
                (self.ended_at, self.checkpoint) = (Some(at), None);
            }
            Fact::Failed { error, .. } => {
                (self.error, self.ended_at, self.checkpoint) =
                    (Some(Box::new(error.clone())), Some(at), None);
            }
            Fact::Retry { error, .. } => {
                self.failures += 1;
                (self.error, self.checkpoint, self.is_approved) =
                    (Some(Box::new(error.clone())), None, false);
            }
            Fact::Waiting(hold) => {
                (self.hold, self.is_approved) = (Some(Box::new(hold.clone())), false)
            }
            Fact::Approved { .. } => self.is_approved = true,
            Fact::Rejected { reason, .. } => self.rejection = Some(reason.as_str().into()),
            Fact::Parked { findings } => {
                let (question, preview) = (String::new(), String::new());
                self.hold = Some(Box::new(Hold { question, preview, findings: findings.clone() }));
            }
            Fact::Woken => self.is_woken = true,
            Fact::Resumed => self.is_woken = false,
            _ => {}
        }
    }
}
