//! Writing, testing, publishing and running flows from the command line.

use serde_json::{Value, json};

use crate::flow_kit::WAITER;
use crate::harness::{Project, Reply, source, wait_until};

#[test]
fn a_flow_is_checked_tested_published_run_and_exported() {
    let project = Project::shell();
    project.write("../flow.yaml", project.cli(&["flow", "example"]).stdout);
    let checked = project.json("flow check ../flow.yaml").ok();
    assert!(
        project
            .cli(&["flow", "check", "../flow.yaml", "--graph"])
            .stdout
            .contains(r#"n1 -->|"formal"| n2"#)
    );
    project.json("flow publish ../flow.yaml").refused(1, "TEST_REQUIRED");
    project.json(r#"flow test ../flow.yaml --input {"mood":"rude"}"#).refused(2, "BAD_FLOW_INPUT");
    let tested = project.json("flow test ../flow.yaml").ok();
    assert_eq!(project.json("flow publish ../flow.yaml").ok()["testedBy"], tested["runId"]);

    project.sh("sed -i 's/Good day/Good night/' ../flow.yaml");
    project.json("flow publish ../flow.yaml").refused(1, "TEST_REQUIRED");
    assert_eq!(project.json("flow publish ../flow.yaml --untested").ok()["flowVersion"], "2.0.0");
    let greeting = |name| {
        project.json(&format!(r#"flow run {name} --input {{"mood":"formal"}}"#)).result()["upstream"][0]["output"].take()
    };
    assert_eq!([greeting("greet@1"), greeting("greet")], ["Good day.", "Good night."]);
    assert_eq!(project.sh("git status --porcelain"), "");

    let elsewhere = Project::shell();
    elsewhere.write("copy.yaml", project.cli(&["flow", "export", "greet@1.0.0"]).stdout);
    let copy = elsewhere.json("flow check copy.yaml").ok();
    assert!(
        copy["contentHash"] == checked["contentHash"] && copy["planHash"] != checked["planHash"]
    );
}

#[test]
fn published_things_never_change_and_no_number_or_path_is_reused() {
    let project = Project::shell();
    let publish = |does: &str| {
        let mut source = json!(cflow::flows::hello_world());
        source["cfDrafts"][0]["does"] = does.into();
        project.write("../flow.json", source.to_string());
        project.json("flow publish ../flow.json --untested")
    };
    publish("First").ok();
    publish("Second").refused(1, "CF_VERSION_EXISTS");
    project.json("flow delete hello-world@1").ok();
    project.json("flow run hello-world@1").refused(1, "NOT_FOUND");
    assert_eq!(publish("First").ok()["flowVersion"], "2.0.0");
    project.sh("cp -r . ../moved");
    assert_eq!(
        project.json("flow run hello-world@2 -C ../moved").result()["greeting"],
        "Hello, World!"
    );
    assert!(!project.flow_sql("SELECT body FROM blobs").contains(project.top.to_str().unwrap()));
}

#[test]
fn both_routes_of_hello_world_finish() {
    let project = Project::shell();
    for (style, skipped) in [("illustrated", "plain-page"), ("plain", "assemble")] {
        let run =
            project.json(&format!(r#"flow run hello-world --input {{"pageStyle":"{style}"}}"#));
        assert_eq!(run.step(skipped)["status"], "inactive");
        assert_eq!(run.result()["pageStyle"], style);
    }
}

#[test]
fn the_example_flows_compile() {
    let examples =
        std::fs::read_dir(source("../examples/flows")).unwrap().map(|it| it.unwrap().path());
    let flows: Vec<_> =
        examples.filter(|it| it.extension().is_some_and(|it| it == "yaml")).collect();
    assert!(flows.len() >= 3);
    let project = Project::shell();
    flows
        .iter()
        .for_each(|flow| _ = project.json_with("flow check", &[flow.to_str().unwrap()]).ok());
}

#[test]
fn a_steps_own_output_decides_a_branch_before_the_runs_input_and_values_stay_data() {
    let project = Project::with_steps(json!([
        { "id": "kind", "value": { "route": true, "text": "$(touch pasted)" } },
        { "id": "pick", "branch": { "on": "route", "cases": [true, false] } },
        { "id": "yes", "when": true, "run": "cat" },
        { "id": "no", "when": false, "value": "wrong" },
    ]));
    let input = project.json(r#"flow run ../flow.yaml --input {"route":false}"#).result();
    assert_eq!(input["upstream"][0]["output"]["text"], "$(touch pasted)");
    assert!(!project.cwd.join("pasted").exists());
    project.flow(
        json!({ "steps": [{ "id": "pick", "branch": { "on": "input.k", "cases": ["a"] } }] }),
    );
    project.run_flow().refused(1, "BRANCH_NO_MATCH");
}

#[test]
fn each_gives_every_item_its_own_input_and_keeps_their_order() {
    let project = Project::with_steps(json!([
        { "id": "list", "value": { "items": [3, 0, 1] } },
        { "id": "item", "each": "list.items", "on_failure": "continue",
          "run": "python3 -c 'import json,sys,time; it = json.load(sys.stdin); time.sleep(it[\"item\"] / 20); print([6 // it[\"item\"], it[\"index\"]])'" },
    ]));
    let outputs = project.run_flow().result();
    assert_eq!(
        [&outputs[0], &outputs[1]["error"]["code"], &outputs[2]],
        [&json!([2, 0]), &json!("COMMAND_FAILED"), &json!([6, 2])]
    );
}

#[test]
fn a_command_fails_with_its_code_and_effect_state_and_only_a_safe_one_is_retried() {
    let count = "echo x >> ../outside/starts;";
    let cases = [
        (json!({ "run": format!("{count} exit 1") }), "COMMAND_FAILED", "started", 1),
        (json!({ "run": format!("{count} exit 75") }), "COMMAND_FAILED", "none", 2),
        (json!({ "run": format!("{count} exit 1"), "effects": [] }), "COMMAND_FAILED", "none", 2),
        (
            json!({ "run": format!("{count} echo 1"), "output": { "type": "object" } }),
            "CF_OUTPUT_CONTRACT_FAILED",
            "committed",
            1,
        ),
        (json!({ "run": format!("{count} yes") }), "RUNTIME_OUTPUT_LIMIT_EXCEEDED", "unknown", 1),
        (
            json!({ "run": format!("{count} python3 -c 'print(\"[\" * 99 + \"]\" * 99)'") }),
            "VALUE_TOO_LARGE",
            "committed",
            1,
        ),
        (
            json!({ "run": format!("trap '' TERM; {WAITER}"), "timeout": "2s" }),
            "STEP_TIMED_OUT",
            "unknown",
            1,
        ),
    ];
    for (mut step, code, effects, starts) in cases {
        (step["id"], step["retry"]) = (json!("a"), json!({ "attempts": 2, "backoff": "1ms" }));
        let project = Project::with_steps(json!([step]));
        let run = project.run_flow().refused(1, code);
        assert_eq!(
            (&run.json["status"], &run.step("a")["error"]["effectState"], project.starts()),
            (&json!("failed"), &json!(effects), starts)
        );
        assert!(code != "STEP_TIMED_OUT" || !project.is_alive("pid"));
    }
}

#[test]
fn an_approval_waits_without_a_process_and_each_answer_takes_its_route() {
    let project = Project::with_steps(json!([
        { "id": "draft", "value": "text" },
        { "id": "ask", "approval": "Send it?", "on_failure": "drop" },
        { "id": "send", "run": "cat" },
        { "id": "drop", "value": "dropped" },
    ]));
    let run = project.run_flow().refused(3, "APPROVAL_REQUIRED").json;
    assert_eq!([&run["status"], &run["message"]], ["waiting", "Send it?\ntext"]);
    let id = project.last_run();
    project.json(&format!("runs resolve {id} --retry")).refused(1, "NOT_WAITING");
    project.json(&format!("runs resume {id}")).refused(3, "APPROVAL_REQUIRED");
    assert_eq!(
        project.json(&format!("runs approve {}", &id[..9])).result()["upstream"][0]["output"],
        "text"
    );
    assert_eq!(project.events("node.approved")[0]["by"], "script");
    project.json(&format!("runs reject {id}")).refused(1, "RUN_NOT_RUNNING");
    project.run_flow();
    assert_eq!(project.json(&format!("runs reject {}", project.last_run())).result(), "dropped");
}

#[test]
fn an_approval_after_several_steps_shows_what_each_gave() {
    let project = Project::with_steps(json!([
        { "id": "draft", "value": "two\nlines" },
        { "id": "count", "needs": [], "value": 2 },
        { "id": "ask", "needs": ["draft", "count"], "approval": "Send it?" },
    ]));
    let run = project.run_flow().refused(3, "APPROVAL_REQUIRED").json;
    assert_eq!(run["message"], "Send it?\ndraft:\ntwo\nlines\n\ncount:\n2");
}

#[test]
fn an_approval_shows_the_steps_that_it_uses_and_passes_on_only_the_one_before_it() {
    let project = Project::with_steps(json!([
        { "id": "version", "value": "1.2" },
        { "id": "notes", "value": "Faster." },
        { "id": "ask", "uses": ["version"], "approval": "Ship?" },
    ]));
    let run = project.run_flow().refused(3, "APPROVAL_REQUIRED").json;
    assert_eq!(run["message"], "Ship?\nnotes:\nFaster.\n\nversion:\n1.2");
    assert_eq!(project.json(&format!("runs approve {}", project.last_run())).result(), "Faster.");
}

#[test]
fn a_live_owner_hears_an_approval_and_a_yes_is_never_spread_over_two_steps() {
    let ask = |id| json!({ "id": id, "needs": [], "approval": "Go?" });
    let project = Project::with_steps(
        json!([ask("a"), ask("b"), { "id": "after", "run": "touch ../outside/go" }, { "id": "work", "needs": [], "run": WAITER }]),
    );
    let child = project.start_flow(&[], 1);
    let id = project.last_run();
    wait_until(|| project.events("node.waiting").len() == 2);
    project.json(&format!("runs approve {id}")).refused(1, "STEP_AMBIGUOUS");
    project.json(&format!("runs approve {id} --step b"));
    let run = Reply::from(child.wait_with_output().unwrap()).refused(3, "APPROVAL_REQUIRED");
    assert_eq!([&run.step("work")["status"], &run.step("a")["status"]], ["completed", "waiting"]);
}

#[test]
fn ctrl_c_and_runs_cancel_end_the_run_and_its_processes() {
    for by_signal in [true, false] {
        let project = Project::with_steps(
            json!([{ "id": "a", "run": WAITER }, { "id": "b", "run": "touch late" }]),
        );
        let child = project.start_flow(&[], 1);
        if by_signal {
            project.sh(&format!("kill -INT {}", child.id()));
        } else {
            assert_eq!(
                project.json(&format!("runs cancel {}", project.last_run())).ok()["status"],
                "cancelled"
            );
        }
        let run = Reply::from(child.wait_with_output().unwrap()).refused(1, "RUN_CANCELLED");
        assert_eq!(
            (&run.json["status"], run.subjects("STEP_INCOMPLETE")),
            (&json!("cancelled"), vec!["a"])
        );
        assert!(!project.is_alive("pid") && !project.cwd.join("late").exists());
    }
}

#[test]
fn a_batch_is_cancelled_as_a_whole() {
    let project = Project::with_steps(json!([{ "id": "a", "run": WAITER }]));
    project.write("../items.jsonl", "1\n\n2\n3\n");
    let child = project.start_flow(&["--each", "../items.jsonl"], 1);
    project
        .json_with(
            "runs cancel",
            &[project.json("runs list").json["runs"][0]["batchId"].as_str().unwrap()],
        )
        .ok();
    let rows = Reply::from(child.wait_with_output().unwrap()).json["rows"].take();
    assert!(project.starts() == 1 && (0..3).all(|it| rows[it]["status"] == "cancelled"), "{rows}");
}

#[test]
fn a_large_output_is_stored_once_and_a_secret_reaches_the_next_step_but_no_event() {
    let project = Project::with_steps(json!([
        { "id": "big", "run": "head -c 300000 /dev/zero | tr '\\0' q" },
        { "id": "pick", "branch": { "on": "k", "cases": ["x"], "default": "x" } },
        { "id": "key", "needs": [], "run": "echo ghp_$(echo abcdefgh12345678) | tee /dev/stderr" },
        { "id": "both", "needs": ["big", "pick"], "join": "any", "value": 1 },
        { "id": "last", "needs": ["pick", "key", "both"], "run": "tr -s q" },
    ]));
    assert_eq!(project.run_flow().result()["upstream"][1]["output"], "ghp_abcdefgh12345678");
    assert_eq!(project.flow_sql("SELECT count(*) FROM blobs WHERE length(body) > 100000"), "1");
    assert_eq!(
        project.flow_sql(
            "SELECT count(*) FROM events WHERE length(line) > 2000 OR line LIKE '%ghp_a%'"
        ),
        "0"
    );
    let output = project.json(&format!("runs show {} --step pick", project.last_run())).ok();
    assert_eq!(output["output"].as_str().unwrap().len(), 300_000);
}

#[test]
fn resources_are_bound_at_the_start_or_the_run_is_refused() {
    let project = Project::shell();
    project.flow(json!({ "resources": [{ "id": "db", "type": "database", "required": true }], "steps": [{ "id": "a", "run": "cat" }] }));
    let run = |bindings: &[(&str, &str)]| {
        let bindings = bindings.iter().map(
            |(id, kind)| json!({ "requirementId": id, "resourceId": "staging-db", "type": kind }),
        );
        project.write(
            "../profile.json",
            json!({ "id": "p", "bindings": Value::from_iter(bindings) }).to_string(),
        );
        project.json("flow resources add ../profile.json").ok();
        project.json("flow run ../flow.yaml --resources p")
    };
    project.run_flow().refused(1, "RESOURCE_BINDING_REQUIRED");
    run(&[("db", "queue")]).refused(1, "RESOURCE_TYPE_MISMATCH");
    run(&[("db", "database"), ("db", "database")]).refused(1, "RESOURCE_BINDING_DUPLICATE");
    run(&[("db", "database"), ("other", "x")]).refused(1, "RESOURCE_BINDING_UNKNOWN_REQUIREMENT");
    assert_eq!(run(&[("db", "database")]).result()["resources"][0]["resourceId"], "staging-db");
}

#[test]
fn lists_come_in_pages_and_checks_do_not_pile_up() {
    let project = Project::with_steps(json!([{ "id": "a", "value": 1 }]));
    assert_eq!(
        (project.json("runs list").ok()["runs"].take(), project.cwd.join(".cflow").exists()),
        (json!([]), false)
    );
    let ids: Vec<_> =
        (0..22).map(|_| project.json("flow test ../flow.yaml").ok()["runId"].take()).collect();
    let first = project.json("runs list --limit 20").ok();
    let rest = project.json(&format!("runs list --cursor {}", first["nextCursor"])).ok();
    assert_eq!(
        [&first["runs"][0]["runId"], &rest["runs"][1]["runId"], &rest["nextCursor"]],
        [&ids[21], &ids[0], &Value::Null]
    );
    assert_eq!(first["runs"][0]["value"], json!({ "outputId": "result", "value": 1 }));
    assert_eq!(
        project.flow_sql("SELECT count(*) FROM documents UNION ALL SELECT count(*) FROM blobs"),
        "20 1"
    );
}

#[test]
fn an_agent_can_list_check_run_and_read_flows_and_run_only_published_ones() {
    let project = Project::with_steps(json!([{ "id": "ask", "approval": "Go?" }]));
    let call = |name, arguments| project.tool(name, arguments);
    assert!(
        call("check_flow", json!({ "path": "../flow.yaml" })).ok()["graph"]
            .as_str()
            .unwrap()
            .contains("ask")
    );
    assert_eq!(
        (
            call("list_flows", json!({})).ok()["flows"].take(),
            project.json("runs list").ok()["runs"].take()
        ),
        (json!([]), json!([]))
    );
    call("run_flow", json!({ "flow": "../flow.yaml" })).refused(1, "NOT_FOUND");
    project.json("flow publish ../flow.yaml --untested").ok();
    assert_eq!(call("list_flows", json!({})).ok()["flows"][0]["flowId"], "f");
    let id = call("run_flow", json!({ "flow": "f", "input": { "n": null } }))
        .refused(3, "APPROVAL_REQUIRED")
        .json["runId"]
        .take();
    project.json(&format!("runs approve {}", id.as_str().unwrap())).ok();
    assert_eq!(call("show_run", json!({ "runId": id })).result(), json!({ "n": null }));
    project.write("../flow.yaml", "steps:\n  - { id: a, rnu: x }\n");
    assert_eq!(
        call("check_flow", json!({ "path": "../flow.yaml" })).refused(1, "UNKNOWN_KEY").json["findings"]
            [0]["line"],
        2
    );
}

#[test]
fn an_integer_of_any_size_passes_through_steps_and_contracts_as_a_number() {
    let large = "-123456789012345678901234567890";
    let double =
        "python3 -c 'import json, sys; print(json.load(sys.stdin)[\"flowInput\"][\"n\"] * 2)'";
    let project = Project::shell();
    project.flow(json!({
        "input": { "type": "object", "properties": { "n": { "type": "integer", "maximum": 0 } } },
        "steps": [{ "id": "double", "run": double, "output": { "type": "integer" } }],
    }));
    let run = |n: &str| {
        project.json_with("flow run ../flow.yaml --input", &[&format!(r#"{{"n": {n}}}"#)])
    };
    let printed = run(large).stdout;
    assert!(printed.contains(r#""value": -246913578024691357802469135780"#), "{printed}");
    run(&large[1..]).refused(2, "BAD_FLOW_INPUT");
}
