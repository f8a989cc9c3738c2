//! What a person may decide, what a ledger may say, and what a run may use.

use cflow_compiler::ProfilePin;
use cflow_core::{Channel, Code, Digest, Timestamp};
use cflow_engine::{
    Decision, EffectState, Fact, Hold, Outcome, Payload, Run, RunMode, RunStatus, Setting,
    StepError, StepStatus, Unit, Usage,
};
use serde_json::json;

use crate::World;

const TWO: &str = "steps: [{ id: a, run: x }, { id: b, run: x, needs: [] }]";

impl World {
    fn settle(&mut self) {
        while let Some(event) = self.run.next(self.now) {
            self.record(&event);
        }
    }

    fn started(flow: &str) -> Self {
        let mut world = Self::new(flow);
        world.settle();
        world
    }

    fn end(&mut self, node: usize, outcome: Outcome) {
        self.record(&self.run.finish(node.into(), outcome, self.now));
        self.settle();
    }

    fn status(&self, node: usize) -> StepStatus {
        self.run.step(node.into()).status
    }
}

fn held() -> Outcome {
    Outcome::Held(Hold { question: "Go?".into(), preview: String::new(), findings: Vec::new() })
}

fn waiting() -> World {
    let mut world = World::started(TWO);
    (0..2).for_each(|node| world.end(node, held()));
    world
}

fn interrupted() -> World {
    let mut world = World::started(TWO);
    (0..2).for_each(|node| world.record(&world.run.interrupt(node.into(), false, 0)));
    world.settle();
    world
}

#[test]
fn a_decision_reaches_only_the_steps_that_wait_for_its_kind() {
    let (yes, no) = (|| Decision::Approve(String::new()), || Decision::Reject(String::new()));
    for (world, decision, step, expected) in [
        (waiting(), yes(), Some("b"), Ok(vec![1])),
        (waiting(), yes(), None, Err(Code::StepAmbiguous)),
        (waiting(), yes(), Some("c"), Err(Code::NotWaiting)),
        (waiting(), no(), None, Ok(vec![0, 1])),
        (waiting(), Decision::Retry, None, Err(Code::NotWaiting)),
        (interrupted(), yes(), Some("a"), Err(Code::NotWaiting)),
        (interrupted(), Decision::Accept(json!(1)), None, Err(Code::StepAmbiguous)),
        (interrupted(), Decision::Accept(json!(1)), Some("a"), Ok(vec![0])),
        (interrupted(), Decision::Abandon, None, Ok(vec![0, 1])),
    ] {
        let events = world.run.decide(&decision, step, Channel::Terminal);
        let nodes =
            events.map(|it| Vec::from_iter(it.iter().map(|event| event.unit.unwrap().node)));
        assert_eq!(nodes.map_err(|error| error.code()), expected, "{decision:?} {step:?}");
    }
}

#[test]
fn a_yes_covers_one_question_and_resumes_the_same_try() {
    let mut world = waiting();
    assert_eq!(world.run.status(), RunStatus::Waiting);
    assert!(world.run.step(0.into()).hold.is_some());
    let yes = Decision::Approve(String::new());
    world.record(&world.run.decide(&yes, Some("a"), Channel::Terminal).unwrap()[0]);
    world.settle();
    let state = |run: &Run| {
        (run.is_approved(0.into()), run.attempt(0.into()), run.step(0.into()).hold.is_some())
    };
    assert_eq!((state(&world.run), world.run.is_approved(1.into())), ((true, 1, false), false));
    world.end(0, held());
    assert_eq!(state(&world.run), (false, 1, true));
}

#[test]
fn a_cancel_is_recorded_once_and_ends_what_waits() {
    let mut world = waiting();
    let cancel = |run: &Run| run.decide(&Decision::Cancel, None, Channel::Terminal);
    world.record(&cancel(&world.run).unwrap()[0]);
    assert_eq!(cancel(&world.run).unwrap(), []);
    world.settle();
    assert_eq!(
        (world.run.status(), world.status(0)),
        (RunStatus::Cancelled, StepStatus::Cancelled)
    );
    assert_eq!(cancel(&world.run).unwrap_err().code(), Code::RunNotRunning);
    assert!(world.run.apply(&Fact::RunResumed.of_run(), world.now).is_err());
}

#[test]
fn an_interrupted_step_goes_on_by_itself_only_if_it_was_undone_or_has_a_checkpoint() {
    for (is_undone, state, next) in [
        (false, None, None),
        (true, None, Some(Fact::Started { attempt: 2 })),
        (false, Some(Payload::default()), Some(Fact::Resumed)),
    ] {
        let mut world = World::started(TWO);
        world.record(&Fact::Checkpoint { state }.of(0));
        world.record(&world.run.interrupt(0.into(), is_undone, 0));
        assert_eq!(world.run.next(world.now), next.map(|fact| fact.of(0)));
    }
}

#[test]
fn a_steps_time_leaves_out_the_wait_for_a_new_owner_and_for_a_person() {
    let mut world = World::started(TWO);
    for (seconds, event) in [
        (2, Fact::Used(Default::default()).of(0)),
        (100, Fact::RunResumed.of_run()),
        (101, world.run.interrupt(0.into(), false, 0)),
        (200, Fact::Resolved { by: Channel::Terminal }.of(0)),
        (201, Fact::Started { attempt: 2 }.of(0)),
        (204, Fact::Completed { output: Payload::default(), choice: None, by: None }.of(0)),
    ] {
        world.now = cflow_core::Timestamp(seconds * 1000);
        world.record(&event);
    }
    assert_eq!(world.run.step(0.into()).busy_ms, 5000);
}

#[test]
fn a_list_takes_the_time_in_which_any_item_ran_and_its_cancel_is_no_failure() {
    let mut world = World::started("steps: [{ id: a, run: x, each: input.x }]");
    let item = |item| Unit { node: 0, item: Some(item) };
    let cancelled = StepError::new(Code::RunCancelled, "It was cancelled.", "");
    for (seconds, event) in [
        (0, Fact::Expanded { count: 2 }.of(0)),
        (0, Fact::Started { attempt: 1 }.of(item(0))),
        (1, Fact::Started { attempt: 1 }.of(item(1))),
        (2, Fact::Parked { findings: Vec::new() }.of(item(0))),
        (3, Fact::Completed { output: Payload::default(), choice: None, by: None }.of(item(1))),
        (100, Fact::Woken.of(item(0))),
        (100, Fact::Resumed.of(item(0))),
        (104, Fact::Failed { error: cancelled, by: None }.of(item(0))),
    ] {
        world.now = cflow_core::Timestamp(seconds * 1000);
        world.record(&event);
    }
    world.settle();
    let list = world.run.step(0.into());
    assert_eq!(list.busy_ms, 7000);
    assert_eq!(list.error.unwrap().message, "It was cancelled.");
}

#[test]
fn a_ledger_cannot_skip_a_try_invent_an_item_or_end_a_run_that_still_works() {
    let done = || Fact::Completed { output: Payload::default(), choice: None, by: None };
    let failed = || Fact::Failed { error: StepError::other("no"), by: None };
    let note = |r#type: &str| Fact::Note { r#type: r#type.into(), data: json!({}) };
    let mut listing =
        World::started("steps: [{ id: a, run: x, each: input.x }, { id: b, run: x }]");
    let unlisted = listing.run.clone();
    listing.end(0, Outcome::Listed(1));
    let (fresh, busy) = (World::new(TWO).run, World::started(TWO).run);
    let item = |item| Unit { node: 0, item: Some(item) };
    for (run, event, can_be) in [
        (&fresh, Fact::Started { attempt: 2 }.of(0), false),
        (&fresh, Fact::Resumed.of(0), false),
        (&busy, Fact::RunWaiting { nodes: vec![] }.of_run(), false),
        (&busy, Fact::RunNeedsReconciliation { nodes: vec![] }.of_run(), false),
        (&busy, Fact::RunFailed { code: Code::StepFailed }.of_run(), false),
        (&busy, Fact::RunCancelled.of_run(), false),
        (&busy, Fact::Approved { by: Channel::Terminal, note: String::new() }.of(0), false),
        (&busy, Fact::Expanded { count: 1 }.of(0), false),
        (&busy, note("run.paused").of_run(), false),
        (&busy, note("step.trace").of(0), true),
        (&unlisted, Fact::Expanded { count: u32::MAX }.of(0), false),
        (&listing.run, done().of(0), false),
        (&listing.run, failed().of(0), false),
        (&listing.run, done().of(item(0)), true),
        (&listing.run, done().of(item(1)), false),
        (&listing.run, Fact::Blocked.of(1), false),
        (&listing.run, Fact::Inactive.of(1), false),
    ] {
        assert_eq!(run.clone().apply(&event, Timestamp(0)).is_ok(), can_be, "{event:?}");
    }
    let (mode, setting, input) = Default::default();
    let other = Fact::RunStarted { plan_hash: Digest::of(b"other"), mode, setting, input };
    let refusal = Run::new(fresh.graph().clone()).apply(&other.of_run(), Timestamp(0));
    assert_eq!(refusal, Err("it names another plan"));
}

#[test]
fn a_budget_is_what_is_left_and_is_spent_once_nothing_or_nobody_knows_what_is() {
    let used = |tokens, cost_usd| Usage { tokens, cost_usd };
    for (budget, turns, left) in [
        ("{}", vec![Usage::default()], Some(Usage::default())),
        (
            "{ tokens: 9 }",
            vec![used(Some(2), None), used(Some(3), None)],
            Some(used(Some(4), None)),
        ),
        ("{ tokens: 9 }", vec![used(Some(9), None)], None),
        ("{ tokens: 9 }", vec![used(None, Some(1.0))], None),
        (
            "{ cost: 9 }",
            vec![used(None, Some(2.0)), used(None, Some(3.0))],
            Some(used(None, Some(4.0))),
        ),
        ("{ cost: 9 }", vec![used(None, Some(9.0))], None),
    ] {
        let mut world = World::started(&format!("budget: {budget}\n{TWO}"));
        turns.iter().for_each(|usage| world.record(&Fact::Used(*usage).of(0)));
        assert_eq!(
            (world.run.allowance().ok(), world.run.spent().turns as usize),
            (left, turns.len())
        );
    }
}

#[test]
fn a_rate_limit_is_waited_out_without_a_retry_setting_and_a_permanent_failure_is_not() {
    let safe = |code| StepError::new(code, "", "").with_effects(EffectState::None);
    for (error, status, wake_at) in [
        (safe(Code::RateLimited), StepStatus::Retrying, Some(Timestamp(2000))),
        (safe(Code::RateLimited).permanent(), StepStatus::Failed, None),
        (safe(Code::StepFailed), StepStatus::Failed, None),
    ] {
        let mut world = World::started(TWO);
        world.end(0, Outcome::Failed(error));
        assert_eq!((world.status(0), world.run.wake_at()), (status, wake_at));
    }
}

#[test]
fn a_gated_step_has_the_work_tree_to_itself_unless_it_is_isolated() {
    let gated = "gate: { scope: [a] }";
    for (first, second, together) in [
        ("", "", true),
        (gated, "", false),
        ("", gated, false),
        (gated, "effects: []", true),
        (&format!("{gated}, isolate: true"), "", true),
    ] {
        let flow = format!(
            "steps: [{{ id: a, run: x, {first} }}, {{ id: b, run: x, needs: [], {second} }}]"
        );
        let mut world = World::started(&flow);
        assert_eq!(world.status(1) == StepStatus::Running, together, "{flow}");
        world.end(0, Outcome::Completed(Payload::default()));
        assert_eq!(world.status(1), StepStatus::Running, "{flow}");
    }
}

#[test]
fn a_gated_step_that_was_approved_goes_on_in_the_tree_that_it_holds() {
    let mut world = World::started("steps: [{ id: a, run: x, gate: { scope: [a] } }]");
    world.end(0, held());
    let yes = Decision::Approve(String::new());
    world.record(&world.run.decide(&yes, None, Channel::Terminal).unwrap()[0]);
    assert_eq!(world.run.next(world.now), Some(Fact::Resumed.of(0)));
}

#[test]
fn a_run_starts_once_and_keeps_what_it_was_started_with() {
    let graph = World::new(TWO).run.graph().clone();
    let setting = Setting { batch_line: Some(2), ..Setting::default() };
    let (plan_hash, mode, input) = (graph.plan().plan_hash, RunMode::Test, Payload::from(json!(1)));
    let first =
        Fact::RunStarted { plan_hash, mode, setting: setting.clone(), input: input.clone() };
    let (mut run, at) = (Run::new(graph), Timestamp(5));
    assert!(run.apply(&Fact::RunResumed.of_run(), at).is_err());
    run.apply(&first.clone().of_run(), at).unwrap();
    assert_eq!(
        (run.mode(), run.setting(), run.flow_input(), run.last_at()),
        (mode, &setting, &input, at)
    );
    assert!(run.apply(&first.of_run(), at).is_err());
}

#[test]
fn a_decision_names_one_item_or_the_step_of_all() {
    let mut world = World::started("steps: [{ id: a, run: x, each: input.x }]");
    world.end(0, Outcome::Listed(2));
    for item in 0..2 {
        world.record(&world.run.finish(Unit { node: 0, item: Some(item) }, held(), world.now));
    }
    let no =
        |step| world.run.decide(&Decision::Reject(String::new()), Some(step), Channel::Terminal);
    assert_eq!(["a", "a[1]"].map(|step| no(step).unwrap().len()), [2, 1]);
    assert_eq!(no("a[2]").unwrap_err().worst().message, "No such step waits for a yes or no.");
}

#[test]
fn a_cancel_ends_the_wait_for_a_retry_and_is_no_failure_of_a_step() {
    let mut world = World::started(TWO);
    let limited = StepError::new(Code::RateLimited, "", "").with_effects(EffectState::None);
    world.end(0, Outcome::Failed(limited));
    let mut due = world.run.clone();
    due.apply(&Fact::Due.of(0), world.now).unwrap();
    assert_eq!(due.step(0.into()).status, StepStatus::Retrying);

    world.record(&world.run.decide(&Decision::Cancel, None, Channel::Terminal).unwrap()[0]);
    world.end(1, Outcome::Failed(world.run.abort().unwrap().clone()));
    assert_eq!([0, 1].map(|node| world.status(node)), [StepStatus::Cancelled; 2]);
}

#[test]
fn no_retry_falls_due_while_another_steps_effects_are_unknown() {
    let mut world = World::started(TWO);
    let limited = StepError::new(Code::RateLimited, "", "").with_effects(EffectState::None);
    world.end(0, Outcome::Failed(limited));
    world.record(&world.run.interrupt(1.into(), false, 0));
    assert_eq!(world.run.wake_at(), None);
}

#[test]
fn a_failure_says_so_if_only_its_effects_kept_it_from_a_retry() {
    let error = || StepError::other("no");
    for (retry, error, says_so) in [
        ("retry: 1", error(), true),
        ("", error(), false),
        ("retry: 1", error().permanent(), false),
        ("retry: 1", error().with_effects(EffectState::None), false),
    ] {
        let mut world = World::started(&format!("steps: [{{ id: a, run: x, {retry} }}]"));
        world.end(0, Outcome::Failed(error));
        assert_eq!(world.run.failure().1.next.contains("not tried again"), says_so);
    }
}

#[test]
fn with_its_time_used_a_run_starts_no_work_and_still_gives_its_result() {
    for (more, next) in [("", StepStatus::Running), (", { id: b, run: x }", StepStatus::Pending)] {
        let flow = format!("budget: {{ time: 1s }}\nsteps: [{{ id: a, run: x }}{more}]");
        let mut world = World::started(&flow);
        world.now = Timestamp(1000);
        world.record(&world.run.finish(
            0.into(),
            Outcome::Completed(Payload::default()),
            world.now,
        ));
        world.record(&world.run.next(world.now).unwrap());
        assert_eq!(world.status(1), next, "{flow}");
    }
}

#[test]
fn with_its_tokens_used_a_run_starts_no_agent_and_still_its_commands() {
    for (has_agent, next) in [(true, StepStatus::Pending), (false, StepStatus::Running)] {
        let mut plan =
            crate::plan("budget: { tokens: 1 }\nsteps: [{ id: a, run: x }, { id: b, run: x }]");
        let pin = ProfilePin { id: "agent".into(), profile_version: 1, profile_hash: None };
        plan.nodes[1].executor_profile = has_agent.then_some(pin);
        let mut world = World::of(plan);
        world.settle();
        world.record(&Fact::Used(Usage { tokens: Some(1), cost_usd: None }).of(0));
        world.end(0, Outcome::Completed(Payload::default()));
        assert_eq!(world.status(1), next);
    }
}
