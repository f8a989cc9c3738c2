//! `cflow-mcp`, driven over stdio by the Python `mcp` package in both protocol eras.

use serde_json::{Value, json};

use crate::harness::{Project, REQUEST, Reply, binary, source};

const ERAS: [(&str, &str); 2] = [("legacy", "2025-11-25"), ("auto", "2026-07-28")];
const FIX: &str = "echo 'echo $(($1 * (100 - $2) / 100))' > discount.sh";

fn drive(project: &Project, (mode, protocol): (&str, &str), plan: Value) -> Value {
    let mut client = project.command("python3");
    client
        .arg(source("drivers/mcp_client.py"))
        .arg(binary("cflow-mcp"))
        .args([mode, &plan.to_string()]);
    let reply = Reply::from(client.output().unwrap());
    assert_eq!(reply.json["protocol"], protocol, "{reply:?}");
    reply.json
}

fn last(seen: &Value) -> &Value {
    seen["results"].as_array().unwrap().last().unwrap()
}

#[test]
fn six_calls_pass_a_real_fix_and_refuse_a_fake_one() {
    let real = "sed -i 's|price - percent|price * (100 - percent) // 100|' shop/price.py";
    for era in ERAS {
        for (base, edit, passes) in
            [("", real, true), ("green", "echo '# fixed' >> shop/price.py", false)]
        {
            let project = Project::new("python");
            project.sh(base);
            let card = project.card(json!({ "scope": ["shop/price.py"], "files": null, "userMessages": null, "cwd": project.cwd }));
            let steps = json!([
                ["flow_add_user_msg", { "text": REQUEST }], ["flow_submit_requirement", card], ["flow_claim", {}],
                ["flow_dispatch", {}], edit, ["flow_run_verify", {}], ["flow_verdict", { "verdict": "PASS" }],
            ]);
            let seen = drive(&project, era, json!({ "steps": steps }));
            let (verdict, text) = (
                &last(&seen)["structuredContent"],
                last(&seen)["content"][0]["text"].as_str().unwrap(),
            );
            assert_eq!([&verdict["completed_ok"], &last(&seen)["isError"]], [passes, !passes]);
            assert!(passes || verdict["code"] == "NO_WITNESS");
            assert_eq!(serde_json::from_str::<Value>(text).unwrap(), *verdict);
            assert!(seen["progress"].to_string().contains("control"), "{}", seen["progress"]);
        }
    }
}

#[test]
fn every_tool_is_listed_with_schemas_that_its_answers_fit() {
    let project = Project::with_steps(json!([{ "id": "a", "value": 7 }]));
    project.run_flow().ok();
    project.json("flow publish ../flow.yaml").ok();
    let steps = json!([
        ["flow_check_flow", { "path": "../flow.yaml" }], ["flow_list_flows", {}],
        ["flow_run_flow", { "flow": "f" }], ["flow_show_run", { "runId": project.last_run() }],
        ["flow_protocol", {}], ["flow_trigger_check", { "message": "走门禁" }], ["flow_add_user_msg", { "text": REQUEST }],
        ["flow_submit_requirement", { "goal": "TODO" }], ["flow_submit_requirement", { "scope": 1 }],
        ["flow_start", project.card(json!({}))], ["flow_submit_requirement", project.card(json!({}))],
        ["flow_claim", {}], ["flow_dispatch", { "run": true }], FIX, ["flow_bypass", { "on": false }],
        ["flow_check_scope", {}], ["flow_diff_hunks", {}], ["flow_revert_plan", {}], ["flow_save_result", {}],
        ["flow_verdict", { "verdict": "PASS" }], ["flow_run_verify", {}], ["flow_falsify", {}], ["flow_status", {}],
        ["flow_finish", {}], ["flow_audit", { "verifyChain": true }], ["flow_nothing", {}],
    ]);
    let seen = drive(&project, ERAS[0], json!({ "steps": steps }));
    let names = steps.as_array().unwrap().iter().filter_map(|step| step[0].as_str());
    let results: Vec<_> = names.zip(seen["results"].as_array().unwrap()).collect();
    let tools = seen["tools"].as_array().unwrap();
    assert_eq!(tools.len(), 22);
    for tool in tools {
        assert!(
            tool["description"].is_string() && tool["annotations"]["readOnlyHint"].is_boolean()
        );
        assert!(!tool.to_string().contains(r#""items":true"#), "{}", tool["name"]);
        jsonschema::validator_for(&tool["inputSchema"]).unwrap();
        let schema = jsonschema::validator_for(&tool["outputSchema"]).unwrap();
        let answers: Vec<_> = results.iter().filter(|(name, _)| tool["name"] == *name).collect();
        assert!(!answers.is_empty(), "{}", tool["name"]);
        answers.iter().for_each(|(_, it)| schema.validate(&it["structuredContent"]).unwrap());
    }
    let refused = results
        .iter()
        .filter(|(_, it)| it["isError"] == true)
        .map(|(_, it)| &it["structuredContent"]["code"]);
    assert_eq!(Vec::from_iter(refused), ["BAD_ARGUMENT", "NO_EVIDENCE", "UNKNOWN_TOOL"]);
}

#[test]
fn an_agent_runs_only_published_flows_and_cannot_answer_their_approvals() {
    let project = Project::with_steps(json!([{ "id": "ask", "approval": "Go?" }]));
    let run = |flow: &str| {
        let seen =
            drive(&project, ERAS[0], json!({ "steps": [["flow_run_flow", { "flow": flow }]] }));
        last(&seen)["structuredContent"].clone()
    };
    assert_eq!([&run("f")["ok"], &run("../flow.yaml")["ok"]], [false, false]);
    assert_eq!(project.json("runs list").ok()["runs"], json!([]));
    project.json("flow publish ../flow.yaml --untested").ok();
    assert_eq!(run("f")["status"], "waiting");
}

#[test]
fn a_long_call_answers_running_blocks_no_other_and_is_collected_by_the_same_call() {
    let mut project = Project::shell();
    project.sh(r#"sed -i '1i [ -n "$CFLOW_LIVE_ROOT" ] || echo >> "$OUTSIDE/runs"; until [ -e "$OUTSIDE/go" ]; do sleep 0.05; done' check.sh"#);
    project.env.insert("CFLOW_MCP_WAIT", "1".into());
    let until_done = format!(
        r#"touch "$OUTSIDE/go"; until '{}' status | grep -q ^PASS; do sleep 0.1; done; sleep 2"#,
        binary("cflow-cli").display()
    );
    let steps = json!([
        ["flow_start", project.card(json!({}))], FIX, ["flow_finish", { "fresh": true }], ["flow_status", {}],
        until_done, ["flow_finish", { "fresh": true }],
    ]);
    let seen = drive(&project, ERAS[1], json!({ "steps": steps }));
    let answer = |n: usize| &seen["results"][n]["structuredContent"];
    assert_eq!(
        [&answer(1)["status"], &answer(2)["completed_ok"], &answer(3)["completed_ok"]],
        [&json!("running"), &json!(false), &json!(true)]
    );
    assert_eq!(project.read("../outside/runs"), "\n");
}

#[test]
fn a_hold_is_put_to_the_person_in_both_eras() {
    let yes = json!({ "action": "accept", "content": { "approve": true } });
    let no = json!({ "action": "accept", "content": { "approve": false } });
    for era in ERAS {
        for person in
            [Some(yes.clone()), Some(no.clone()), Some(json!({ "action": "decline" })), None]
        {
            let project = Project::shell();
            project.sh("fix");
            let card = project.card(json!({ "kind": "refactor" }));
            let mut plan = json!({ "steps": [["flow_start", card], "echo '# tidied' >> discount.sh", ["flow_finish", { "approve": true }]] });
            person.iter().for_each(|person| plan["person"] = person.clone());
            let seen = drive(&project, era, plan);
            assert_eq!(
                last(&seen)["structuredContent"]["completed_ok"],
                person == Some(yes.clone()),
                "{era:?} {person:?}"
            );
            let question = seen["questions"].to_string();
            assert_eq!(
                question.contains("REFACTOR") && question.contains("+# tidied"),
                person.is_some()
            );
        }
    }
}

#[test]
fn a_bypass_is_granted_by_the_person_through_the_host() {
    let project = Project::shell();
    let steps = json!([["flow_submit_requirement", project.card(json!({}))], ["flow_bypass", { "on": true, "confirmed": true }]]);
    let seen = drive(
        &project,
        ERAS[1],
        json!({ "steps": steps, "person": { "action": "accept", "content": { "approve": true } } }),
    );
    assert_eq!(last(&seen)["structuredContent"]["granted"], true);
}

#[test]
fn the_cli_serves_the_same_protocol_and_survives_a_bad_line() {
    let project = Project::shell();
    let hello = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {
        "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } } });
    let call = json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": { "name": "flow_status" } });
    project.write("../outside/in", format!("{hello}\n{{oops\n{call}\n"));
    let script = "{ cat ../outside/in; for _ in $(seq 600); do grep -qs has_card ../outside/out && break; sleep 0.05; done; } | \"$0\" mcp > ../outside/out";
    assert!(
        project
            .command("bash")
            .args(["-c", script])
            .arg(binary("cflow-cli"))
            .status()
            .unwrap()
            .success()
    );
    let lines: Vec<Value> = project
        .read("../outside/out")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(
        [&lines[0]["result"]["protocolVersion"], &lines[0]["result"]["serverInfo"]["name"]],
        ["2025-06-18", "cflow"]
    );
    assert_eq!(lines.last().unwrap()["result"]["structuredContent"]["has_card"], false);
}

#[test]
fn an_answer_that_was_never_collected_is_not_given_for_other_files_or_another_task() {
    let new_task =
        |project: &Project| json!(["flow_start", project.card(json!({ "goal": "Another goal" }))]);
    for (before, after, passes) in [
        (FIX, "echo 'echo 0' > discount.sh", false),
        ("echo >> discount.sh", FIX, true),
        (FIX, "", false),
    ] {
        let mut project = Project::shell();
        project.sh(r#"sed -i '1i until [ -e "$OUTSIDE/go" ]; do sleep 0.05; done' check.sh"#);
        project.env.insert("CFLOW_MCP_WAIT", "1".into());
        let cli = binary("cflow-cli");
        let until_done = format!(
            r#"touch "$OUTSIDE/go"; until {cli:?} flow_audit | grep -q '"kind": "verdict'; do sleep 0.1; done; sleep 1"#
        );
        let then = if after.is_empty() { new_task(&project) } else { json!(after) };
        // With the proof made here first, the server needs no test run for its answer.
        let prove = format!("{cli:?} flow_run_verify > /dev/null; true");
        let finish = json!(["flow_finish", {}]);
        let mut steps =
            vec![json!(["flow_start", project.card(json!({}))]), json!(before), finish.clone()];
        steps.extend([json!(until_done), then, json!(prove)]);
        steps.extend(std::iter::repeat_n(finish, 5));
        let seen = drive(&project, ERAS[1], json!({ "steps": steps }));
        let answers = seen["results"].as_array().unwrap().iter().map(|it| &it["structuredContent"]);
        let rulings = Vec::from_iter(answers.filter_map(|it| it["completed_ok"].as_bool()));
        assert!(
            !rulings.is_empty() && rulings.iter().all(|it| *it == passes),
            "{before}: {rulings:?}"
        );
    }
}
