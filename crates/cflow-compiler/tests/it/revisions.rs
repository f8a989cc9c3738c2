//! What a stage list keeps of the draft that it revises.

use cflow_compiler::stages::{Stage, build, outline};
use cflow_compiler::{Catalogue, FlowSource, hello_world};
use serde_json::{Value, json};

use crate::files::FULL;
use crate::read;
use crate::stages::{draft, edges, revise, source, step};

#[test]
fn a_revision_keeps_all_that_it_does_not_mention() {
    for base in [hello_world(), read(FULL).unwrap().source().clone()] {
        let mut same = revise(&base, json!(outline(&base))).unwrap();
        same.flow_draft.revision -= 1;
        assert_eq!(same, base);
    }

    let text = "steps:
      - { id: a, run: make, effects: [], retry: 3, on_failure: tell }
      - { id: b, agent: codex, does: Old, timeout: 1m }
      - { id: c, needs: [a], value: 1 }
      - { id: d, needs: [b, c], value: 2 }
      - { id: tell, run: mail }";
    let base = read(text).unwrap().source().clone();
    let group = json!({ "kind": "parallel", "routes": [{ "stages": [{ "id": "b", "does": "New" }] }, { "stages": [{ "id": "c" }] }] });
    let revised = revise(&base, json!([{ "id": "a" }, group, step("last")])).unwrap();
    assert_eq!(
        edges(&revised),
        "$entry>a a>b a>c b>join-1 c>join-1 join-1>step-1 step-1>$output a>tell tell>$output"
    );
    let [old, new] = [&base, &revised].map(|it| &it.flow_draft.nodes);
    assert_eq!(
        (&new[0], &new[1].executor, new[1].timeout_ms),
        (&old[0], &old[1].executor, Some(60_000))
    );
    assert_eq!((&*revised.cf_drafts[0].does, revised.cf_drafts[0].revision), ("New", 2));
}

#[test]
fn a_revised_step_keeps_its_settings_only_while_it_stays_of_its_kind() {
    let base = source(
        "{ id: z, value: 1 }, { id: a, name: Make, run: make, env: { A: b }, timeout: 1s, uses: [z] }",
    );
    let revised = |stage: Value| {
        let mut source = json!(revise(&base, json!([{ "id": "z" }, stage])).unwrap());
        let node = source["flowDraft"]["nodes"][1].take();
        json!([node["id"], node["name"], node["uses"], node["toolInput"], node["timeoutMs"]])
    };
    assert_eq!(
        revised(json!({ "kind": "command", "name": "Make", "command": "make all" })),
        json!(["a", "Make", ["z"], { "command": "make all", "env": { "A": "b" } }, 1000])
    );
    assert_eq!(
        revised(json!({ "kind": "approval", "id": "a", "does": "Go?" })),
        json!(["a", "Make", ["z"], { "question": "Go?" }, null])
    );
    assert_eq!(
        revised(json!({ "id": "a", "name": "Ask", "does": "Build" })),
        json!(["a", "Ask", ["z"], null, 1000])
    );
}

fn node(source: &FlowSource, index: usize) -> Value {
    json!(source.flow_draft.nodes[index])
}

#[test]
fn each_group_keeps_its_own_join_when_the_order_changes() {
    let group = |names: [&str; 2]| json!({ "kind": "parallel", "routes": names.map(|it| json!({ "stages": [step(it)] })) });
    let mut base = draft(json!([group(["a", "b"]), group(["c", "d"])])).unwrap();
    assert_eq!(
        (&node(&base, 2)["mode"], &node(&base, 6)["outputId"]),
        (&json!("all"), &json!("result"))
    );
    base.flow_draft.nodes[2].name = Some("First".into());
    base.flow_draft.nodes[5].name = Some("Second".into());
    let revised = revise(&base, json!([group(["c", "d"]), group(["a", "b"])])).unwrap();
    assert_eq!([2, 5].map(|it| node(&revised, it)["name"].take()), ["Second", "First"]);
}

#[test]
fn a_stage_takes_over_one_step_of_its_kind_by_name_or_by_capability() {
    let base = source(
        "{ id: a, agent: x, does: Read }, { id: b, agent: x, does: Write }, { id: c, value: 1 }",
    );
    let by_capability = json!({ "cfId": base.cf_drafts[1].cf_id });
    let branch = json!({ "kind": "branch", "name": "c", "cond": "k", "routes": [{ "caseId": "x" }, { "caseId": "y" }] });
    let revised = revise(&base, json!([by_capability, step("a"), step("a"), branch])).unwrap();
    let ids = revised.flow_draft.nodes.iter().map(|it| &*it.id);
    assert_eq!(Vec::from_iter(ids), ["b", "a", "step-1", "branch-1", "$output"]);
    assert_eq!(
        ["name", "cond"].map(|key| node(&revised, 3)[key].take()),
        [json!("c"), json!({ "$get": "k" })]
    );
    assert!(revise(&base, json!([{ "cfId": "builtin:value.constant" }])).is_err());
}

#[test]
fn a_stage_may_call_the_latest_version_of_a_published_capability() {
    let mut capability = source("{ id: a, agent: x, does: Read }").cf_drafts.remove(0);
    let published = [("read", 1), ("read", 2), ("write", 3)].map(|(id, revision)| {
        (capability.cf_id, capability.revision) = (id.into(), revision);
        (capability.reference(), capability.compile().unwrap())
    });
    let stage: Stage = serde_json::from_value(json!({ "cfId": "read" })).unwrap();
    let built = build(&FlowSource::default(), &[stage], &Catalogue::from(published)).unwrap();
    assert_eq!(node(&built, 0)["cfRef"], json!({ "cfId": "read", "version": "2.0.0" }));
}

#[test]
fn a_command_that_becomes_a_task_has_the_tasks_name_and_effects() {
    let effect = json!({ "type": "file-write", "scope": "workspace", "description": "It builds" });
    let stage = json!({ "id": "a", "name": "Build", "does": "Build it", "effects": [effect] });
    let mut revised = revise(&source("{ id: a, run: make, effects: [] }"), json!([stage])).unwrap();
    assert_eq!(json!(revised.cf_drafts[0].effects), json!([effect]));
    revised.flow_draft.nodes[0].name = None;
    assert_eq!(outline(&revised)[0].name, "Build");
}

#[test]
fn a_way_round_a_failure_leads_to_the_output_once_its_step_is_removed() {
    let base = source("{ id: a, run: x, on_failure: continue }, { id: b, run: x }");
    let revised = revise(&base, json!([{ "id": "a" }])).unwrap();
    assert_eq!(edges(&revised), "$entry>a a>$output a>$output");
}

#[test]
fn each_route_keeps_its_output_and_each_step_its_place() {
    let mut base =
        json!(source("{ id: p, branch: { on: k, cases: [x, y, z] } }, { id: a, run: x, when: z }"));
    let flow = &mut base["flowDraft"];
    flow["nodes"].as_array_mut().unwrap().push(json!({ "id": "other", "kind": "output" }));
    for edge in flow["edges"].as_array_mut().unwrap() {
        if edge["when"]["caseId"] == "y" || edge["from"] == "a" {
            edge["to"] = json!("other");
        }
    }
    flow["layout"] = json!({ "p": [1, 2], "gone": [3, 4] });
    let base = serde_json::from_value(base).unwrap();
    let revised = revise(&base, json!([step("first"), outline(&base)[0]])).unwrap();
    assert_eq!(edges(&revised), "$entry>step-1 step-1>p p>a p>$output p>other a>other");
    assert_eq!(Vec::from_iter(revised.flow_draft.layout.keys()), ["p"]);
}

#[test]
fn the_dispatch_limit_is_raised_only_for_steps_that_are_added() {
    let mut base = source("{ id: a, run: x, each: input.x }");
    let mut limit = |given, stages| {
        base.flow_draft.limits.max_node_dispatches = given;
        revise(&base, stages).unwrap().flow_draft.limits.max_node_dispatches
    };
    assert_eq!(limit(Some(5), json!([{ "id": "a" }])), Some(5));
    assert_eq!(limit(Some(5), json!([{ "id": "a" }, step("b")])), Some(10_003));
    assert_eq!(limit(Some(20_000), json!([{ "id": "a" }, step("b")])), Some(20_000));
}
