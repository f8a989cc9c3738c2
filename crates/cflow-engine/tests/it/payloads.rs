//! Values whose large or private parts are stored apart.

use cflow_engine::{Fact, MAX_VALUE_BYTES, MAX_VALUE_DEPTH, Outcome, Payload};
use serde_json::{Value, json};

use crate::World;

fn nested(depth: usize) -> Value {
    (0..depth).fold(
        json!(1),
        |inner, level| if level % 2 == 0 { json!([inner]) } else { json!({ "a": inner }) },
    )
}

#[test]
fn a_value_is_stored_apart_if_it_is_long_deep_or_private() {
    let text = |bytes: usize| json!("x".repeat(bytes - r#"{"value":""}"#.len()));
    for (value, is_private, is_apart) in [
        (text(1024), false, false),
        (text(1025), false, true),
        (nested(24), false, false),
        (nested(25), false, true),
        (json!("secret"), true, true),
    ] {
        let mut payload = Payload::from(value.clone());
        let stored = payload.pack(|_| is_private);
        assert_eq!((stored.is_some(), payload.value == value), (is_apart, !is_apart));
        assert_eq!(payload.bytes_elsewhere(), stored.unwrap_or_default().len() as u64);
    }
}

#[test]
fn a_part_travels_into_the_next_input_and_is_filled_in_there() {
    let mut world = World::new("steps: [{ id: a, value: 1 }, { id: b, value: 1 }]");
    world.record(&world.run.next(world.now).unwrap());
    let mut output = Payload::from(json!("secret"));
    let stored = output.pack(|_| true).unwrap();
    world.record(&world.run.finish(0.into(), Outcome::Completed(output), world.now));

    let mut input = world.run.input(1);
    let part = input.next_part().unwrap();
    assert!(input.clone().fill(&part, nested(118).into()).is_err());
    let mut wrapped = input.clone();
    wrapped.fill(&part, world.run.input(1)).unwrap();
    assert_eq!(wrapped.next_part().unwrap().at, "/upstream/0/output/upstream/0/output");
    input.fill(&part, serde_json::from_str(&stored).unwrap()).unwrap();
    let upstream = json!([{ "nodeId": "a", "nodeName": "a", "output": "secret" }]);
    assert_eq!(input, json!({ "flowInput": {}, "upstream": upstream }).into());
}

#[test]
fn a_value_past_the_limit_of_depth_or_size_is_refused() {
    assert_eq!(
        [0, 1].map(|more| Payload::checked(nested(MAX_VALUE_DEPTH + more)).is_ok()),
        [true, false]
    );
    let mut payload = Payload::default();
    payload.pack(|_| true);
    let fits = [0, 1].map(|more| {
        payload.parts[0].bytes = MAX_VALUE_BYTES + more;
        payload.check_size().is_ok()
    });
    assert_eq!((fits, MAX_VALUE_BYTES), ([true, false], 64 * 1024 * 1024));
}

#[test]
fn every_value_that_a_later_step_gets_can_be_stored_apart() {
    let done = Fact::Completed { output: Payload::default(), choice: None, by: None };
    let facts = [done, Fact::Checkpoint { state: Some(Payload::default()) }, Fact::Due];
    assert_eq!(facts.map(|mut fact| fact.payload_mut().is_some()), [true, true, false]);
}

#[test]
fn bound_resources_are_in_every_input() {
    let mut world = World::new("steps: [{ id: a, value: 1 }]");
    let bound = json!([{ "requirementId": "db", "resourceId": "shop", "type": "database" }]);
    let resources = serde_json::from_value(bound.clone()).unwrap();
    world.record(&Fact::ResourcesBound { resources }.of_run());
    assert_eq!(world.run.input(0).value["resources"], bound);
}
