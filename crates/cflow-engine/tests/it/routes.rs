//! Which steps run, in which order, and with which input.

use cflow_core::{Channel, Code, Timestamp};
use cflow_engine::{
    Choice, Decision, EffectState, Fact, Outcome, Payload, RunStatus, StepError, Usage,
};
use serde_json::{Value, json};

use crate::World;

impl World {
    /// Runs until nothing is due. A step whose id starts with `bad` fails, one with `slow` ends last,
    /// a branch takes its first case, and any other step gives its id.
    fn played(flow: &str) -> Self {
        let mut world = Self::new(flow);
        loop {
            while let Some(event) = world.run.next(world.now) {
                world.record(&event);
            }
            let graph = world.run.graph().clone();
            let Some(unit) =
                world.run.running().min_by_key(|it| graph.label(*it).starts_with("slow"))
            else {
                let Some(wake) = world.run.wake_at() else { return world };
                world.now = wake;
                continue;
            };
            let (node, label) = (graph.node(unit.node), graph.label(unit));
            let outcome = match node.cases.first() {
                Some(case) => {
                    Outcome::Chose(Choice { case_id: case.clone(), reason: String::new() })
                }
                None if graph.is_list(unit) => Outcome::Listed(3),
                None if label.starts_with("bad") && unit.item.is_none_or(|it| it == 1) => {
                    Outcome::Failed(StepError::other("no"))
                }
                None => world.control(unit).unwrap_or(Outcome::Completed(json!(label).into())),
            };
            world.record(&world.run.finish(unit, outcome, world.now));
        }
    }

    fn statuses(&self) -> String {
        let steps = self.run.steps().filter(|it| !it.id.starts_with('$'));
        let words = steps.map(|it| format!("{}:{}", it.id, json!(it.status).as_str().unwrap()));
        format!("{} {}", self.run.status().as_str(), Vec::from_iter(words).join(" "))
    }

    fn result(&self) -> &Value {
        &self.run.result().unwrap().1.value
    }
}

fn short(steps: &str) -> String {
    let steps = steps.split(';').map(|step| {
        let kind = if step.contains("branch") || step.contains("run") { "" } else { ", value: 1" };
        format!("{{ id: {}{kind} }}", step.trim())
    });
    format!("{{ limits: {{ maxConcurrency: 4 }}, steps: [{}] }}", Vec::from_iter(steps).join(", "))
}

fn upstream(input: &Value) -> Vec<&str> {
    input["upstream"].as_array().unwrap().iter().map(|it| it["nodeId"].as_str().unwrap()).collect()
}

#[test]
fn skips_failures_and_their_ways_round() {
    let pick = "pick, branch: { on: k, cases: [x, y] }";
    let cases = [
        (
            format!("{pick}; a, when: y; b; c; d, when: x"),
            "completed pick:completed a:inactive b:inactive c:inactive d:completed",
        ),
        (
            format!("{pick}; a, needs: []; b, when: y, needs: [a]"),
            "completed pick:completed a:completed b:inactive",
        ),
        (
            format!("{pick}; a, needs: []; b, when: x, needs: [a]"),
            "completed pick:completed a:completed b:completed",
        ),
        ("bad; a, on_failure: h; h".into(), "failed bad:failed a:blocked h:inactive"),
        ("bad; a; b".into(), "failed bad:failed a:blocked b:blocked"),
        ("bad; slow, needs: []; a".into(), "failed bad:failed slow:completed a:completed"),
        ("bad, on_failure: h; a; h".into(), "completed bad:failed a:blocked h:completed"),
        ("a, on_failure: h; b; h".into(), "completed a:completed b:completed h:inactive"),
        ("bad, on_failure: continue; a".into(), "completed bad:failed a:completed"),
        ("bad, on_failure: h; h; ship".into(), "completed bad:failed h:completed ship:blocked"),
        ("a, on_failure: h; h; ship".into(), "completed a:completed h:inactive ship:completed"),
        (
            "bad, on_failure: h; a; h; h2, needs: [h]; c, needs: [a, h2]".into(),
            "completed bad:failed a:blocked h:completed h2:completed c:completed",
        ),
        (
            "bad, on_failure: h; a; b, needs: []; c, needs: [a, b]; h".into(),
            "completed bad:failed a:blocked b:completed c:blocked h:completed",
        ),
        (
            "bad, on_failure: h; bad2, needs: []; h".into(),
            "failed bad:failed bad2:failed h:completed",
        ),
        (
            "bad; a, needs: []; b, needs: [bad, a], join: any".into(),
            "completed bad:failed a:completed b:completed",
        ),
        (
            "bad, each: input.x, on_failure: continue".into(),
            "completed bad:completed bad[0]:completed bad[1]:failed bad[2]:completed",
        ),
        (
            "bad, each: input.x; a".into(),
            "failed bad:failed bad[0]:completed bad[1]:failed bad[2]:completed a:blocked",
        ),
    ];
    for (steps, expected) in cases {
        assert_eq!(World::played(&short(&steps)).statuses(), expected, "{steps}");
    }
}

#[test]
fn a_branch_passes_its_input_on_and_only_taken_routes_give_input() {
    let world = World::played(&short(
        "a; pick, branch: { on: k, cases: [x, y] }; b, when: y; c, needs: [b, pick], uses: [a]",
    ));
    let input = world.run.input(3).value;
    assert_eq!(upstream(&input), ["pick", "a"]);
    assert_eq!(
        (&input["upstream"][0]["output"], &input["upstream"][0]["caseId"]),
        (&json!("a"), &json!("x"))
    );
}

#[test]
fn an_any_join_fires_once_and_a_slower_route_changes_neither_it_nor_the_result() {
    let world = World::played(&short(
        "slow; fast, needs: []; next, needs: [slow, fast], join: any, uses: [slow]",
    ));
    assert_eq!(world.statuses(), "completed slow:completed fast:completed next:completed");
    assert_eq!(upstream(&world.run.input(2).value), ["fast"]);
}

/// Two steps from the entry, each leading to the node after it in `ends`.
fn long(first: &str, ends: [&str; 2], extra: Value) -> String {
    let call = |id| json!({ "id": id, "kind": "cf-call", "cfRef": { "cfId": "builtin:value.constant", "version": "1.0.0" }, "toolInput": { "value": 1 } });
    let links =
        [("$entry", first), ("$entry", "b"), (first, ends[0]), ("b", ends[1]), ("join", "one")];
    let links = links.iter().filter(|(from, _)| *from != "join" || ends[0] == "join");
    let edges = Value::from_iter(
        links.map(|(from, to)| json!({ "id": format!("{from}{to}"), "from": from, "to": to })),
    );
    let nodes = json!([call(first), call("b"), { "id": "one", "kind": "output", "outputId": "one" }, extra]);
    json!({ "flowDraft": { "flowId": "f", "nodes": nodes, "edges": edges } }).to_string()
}

#[test]
fn the_first_output_stands_and_a_lenient_join_takes_what_arrived() {
    let raced = World::played(&long(
        "slow",
        ["one", "two"],
        json!({ "id": "two", "kind": "output", "outputId": "two" }),
    ));
    assert_eq!((raced.run.result().unwrap().0, raced.result()), ("two", &json!("b")));
    let join = |mode| {
        long(
            "bad",
            ["join", "join"],
            json!({ "id": "join", "kind": "join", "onUpstreamFailure": mode }),
        )
    };
    assert_eq!(upstream(World::played(&join("continue-eligible")).result()), ["b"]);
    assert_eq!(World::played(&join("fail")).run.status(), RunStatus::Failed);
}

#[test]
fn retries_back_off_and_never_repeat_an_effect() {
    let safe =
        World::played(&short("bad, run: x, effects: [], retry: { attempts: 4, backoff: 1s }"));
    assert_eq!((safe.run.attempt(0.into()), safe.now), (4, Timestamp(1000 + 2000 + 4000)));
    let cases = [
        (Code::StepFailed, EffectState::None, true),
        (Code::StepFailed, EffectState::Started, false),
        (Code::StepFailed, EffectState::Committed, false),
        (Code::StepFailed, EffectState::Unknown, false),
        (Code::RateLimited, EffectState::Started, false),
    ];
    for (code, effects, is_retried) in cases {
        let mut world = World::new(&short("a, run: x, retry: 3"));
        world.record(&world.run.next(world.now).unwrap());
        let event = world.run.finish(
            0.into(),
            Outcome::Failed(StepError::new(code, "", "").with_effects(effects)),
            world.now,
        );
        assert_eq!(matches!(event.fact, Fact::Retry { attempt: 2, .. }), is_retried, "{effects:?}");
    }
}

#[test]
fn a_crash_reruns_a_safe_step_and_a_cancel_needs_no_reconciliation() {
    let crashed = |step: &str| {
        let mut world = World::new(&short(step));
        world.record(&world.run.next(world.now).unwrap());
        world.record(&world.run.interrupt(0.into(), false, 0));
        world
    };
    assert_eq!(
        crashed("a, run: x, effects: []").run.next(Timestamp(0)),
        Some(Fact::Started { attempt: 2 }.of(0))
    );
    let mut world = crashed("a, run: x");
    assert_eq!(
        world.run.next(world.now),
        Some(Fact::RunNeedsReconciliation { nodes: vec![0] }.of_run())
    );
    world.record(&world.run.decide(&Decision::Cancel, None, Channel::Terminal).unwrap()[0]);
    assert_eq!(world.run.next(world.now), Some(Fact::RunCancelled.of_run()));
}

#[test]
fn limits_and_budgets_stop_a_run_and_an_unknown_cost_is_not_zero() {
    let limited = World::played(
        "{ limits: { maxNodeDispatches: 1 }, steps: [{ id: a, value: 1 }, { id: b, value: 1 }] }",
    );
    assert_eq!(
        (limited.statuses(), limited.run.failure().1.code),
        ("failed a:completed b:pending".into(), Code::StepLimitExceeded)
    );

    let mut world = World::new("{ budget: { time: 10s, cost: 1 }, steps: [{ id: a, value: 1 }] }");
    world.record(&world.run.next(world.now).unwrap());
    world.now = Timestamp(4000);
    world.record(&Fact::Used(Usage { tokens: None, cost_usd: Some(0.25) }).of(0));
    world.now = Timestamp(1_000_000);
    world.record(&Fact::RunResumed.of_run());
    assert_eq!(
        (world.run.wake_at(), world.run.allowance().unwrap().cost_usd),
        (Some(Timestamp(1_006_000)), Some(0.75))
    );
    world.record(&Fact::Used(Usage::default()).of(0));
    assert_eq!(world.run.allowance().unwrap_err().code, Code::BudgetExceeded);
    assert!(matches!(
        world.run.next(Timestamp(1_006_000)).unwrap().fact,
        Fact::RunStopping { abort: true, .. }
    ));
}

#[test]
fn an_event_that_cannot_have_happened_is_refused() {
    let world = World::new(&short("a; b"));
    let done = Fact::Completed { output: Payload::default(), choice: None, by: None };
    let note = Fact::Note { r#type: "node.completed".into(), data: Value::Null };
    for event in [
        Fact::Started { attempt: 1 }.of(1),
        Fact::Started { attempt: 1 }.of(9),
        done.of(0),
        Fact::Inactive.of(0),
        note.of(0),
        Fact::RunCompleted { output_id: String::new() }.of_run(),
    ] {
        assert!(world.run.clone().apply(&event, world.now).is_err(), "{event:?}");
    }
}

/// Anything that rescanned the graph at each event would take hours over this.
#[test]
fn a_long_chain_and_a_wide_join_take_a_fixed_number_of_events_for_each_node() {
    let ids = || (0..3000).map(|it| format!("s{it}"));
    let wide = ids().map(|id| format!("{id}, needs: []"));
    for steps in [Vec::from_iter(ids()), wide.collect()] {
        assert_eq!(World::played(&short(&steps.join(";"))).ledger.len(), 2 * 3001 + 2);
    }
}

#[test]
fn a_failed_item_keeps_those_that_have_not_started_from_starting() {
    let one_by_one =
        |steps| World::played(&short(steps).replace("Concurrency: 4", "Concurrency: 1"));
    assert_eq!(one_by_one("a, each: input.x").result(), &json!(["a[0]", "a[1]", "a[2]"]));
    let stopped = one_by_one("bad, each: input.x");
    assert_eq!(stopped.statuses(), "failed bad:failed bad[0]:completed bad[1]:failed");
    assert_eq!(stopped.run.failure().1.to_string(), "STEP_FAILED: Item 1 failed. no");
}

#[test]
fn a_step_waits_for_all_that_it_needs_and_for_its_case() {
    let world = World::played(&short("slow; fast, needs: []; next, needs: [slow, fast]"));
    assert_eq!(upstream(&world.run.input(2).value), ["slow", "fast"]);
    let guarded =
        "slow, branch: { on: k, cases: [x, y] }; a, needs: []; b, when: x, needs: [a], join: any";
    assert!(World::played(&short(guarded)).statuses().ends_with("b:completed"));
}

#[test]
fn a_branch_passes_on_the_flows_input_or_the_failure_that_led_to_it() {
    let pick = "pick, branch: { on: k, cases: [x, y] }";
    assert_eq!(World::played(&short(pick)).result(), &json!({}));
    let after_failure = World::played(&short(&format!("bad, on_failure: continue; {pick}")));
    assert_eq!(after_failure.result()["error"]["message"], "no");
}

#[test]
fn the_failure_to_blame_is_one_that_cut_off_an_output() {
    let steps = "bad; a, needs: []; b, needs: [bad, a], join: any; bad2";
    assert_eq!(World::played(&short(steps)).run.failure().0, Some(3));
}
