//! Agent steps, against a scripted agent that speaks the real protocol.

use serde_json::{Value, json};

use crate::flow_kit::say;
use crate::harness::{Project, source};

fn with_step(mut step: Value) -> Project {
    (step["id"], step["agent"], step["does"]) = (json!("a"), json!("bot"), json!("Do the thing."));
    Project::with_steps(json!([step]))
}

fn done() -> Value {
    say(json!({ "summary": "done" }))
}

#[test]
fn an_agent_sees_its_task_input_and_contract_and_gets_one_repair_turn() {
    let mut project = with_step(
        json!({ "model": "large", "output": { "type": "object", "required": ["count"] } }),
    );
    project.env.insert("OTHER_SECRET", "x".into());
    let turns = json!([
        { "when": "Do none of the work again", "do": [{ "say": "Warning: old version\n" }, say(json!({ "count": 2 })), { "usage": { "input": 10, "output": 5, "cost": 0.5 } }] },
        { "do": [{ "stdout": "npm WARN noise" }, { "stderr": "more" }, { "say": "Key ghp_abcdefgh12345678, and {\"total\": 2}" }] },
    ]);
    project.agent("bot", json!({ "turns": turns, "models": ["small", "large"] }), json!({}));
    let run = project.json(r#"flow run ../flow.yaml --input {"word":"marmot"}"#);
    let spent = &run.json["spent"];
    assert_eq!(
        [&spent["turns"], &spent["tokens"], &spent["costUsd"], &spent["turnsWithoutCost"]],
        [&json!(2), &json!(15), &json!(0.5), &json!(1)]
    );
    assert_eq!(run.result(), json!({ "count": 2 }));
    let (prompts, log) = (project.prompts("bot"), project.agent_log("bot"));
    assert!(
        ["Do the thing.", "marmot", r#""required":["count"]"#]
            .iter()
            .all(|it| prompts[0].contains(it)),
        "{}",
        prompts[0]
    );
    assert!(log.iter().any(|it| it["params"]["value"] == "large"));
    assert!(log[0]["env"].get("OTHER_SECRET").is_none() && log[0]["env"].get("OUTSIDE").is_some());
    assert!(json!(project.events("step.trace")).to_string().contains("Key [redacted]"));
    let repair = project.events("step.trace").into_iter().find(|it| it["variant"] == "repair");
    assert_eq!(repair.unwrap()["error"]["code"], "CF_OUTPUT_CONTRACT_FAILED");
}

#[test]
fn each_fault_of_an_agent_has_its_code_and_effect_state_and_leaves_no_process() {
    let child = json!({ "sh": "setsid sleep 600 >/dev/null 2>&1 & echo $! > $OUTSIDE/child" });
    let signed_out = json!([{ "error": { "code": -32000, "message": "Authentication required" } }]);
    let turn = |mut actions: Value| {
        actions.as_array_mut().unwrap().insert(0, child.clone());
        json!({ "turns": [{ "do": actions }] })
    };
    let cases = [
        (json!({ "initialize": [child, { "exit": 3 }] }), "AGENT_CRASHED", "none"),
        (json!({ "initialize": [child], "session": signed_out }), "AGENT_SIGNED_OUT", "none"),
        (json!({ "initialize": [child, { "hang": true }] }), "STEP_TIMED_OUT", "none"),
        (turn(signed_out.clone()), "AGENT_SIGNED_OUT", "none"),
        (turn(json!([{ "say": "half" }, { "exit": 1 }])), "AGENT_CRASHED", "unknown"),
        (turn(json!([{ "sleep": 600 }])), "STEP_TIMED_OUT", "unknown"),
        (turn(json!([{ "hang": true }])), "STEP_TIMED_OUT", "unknown"),
        (turn(json!([{ "say": "All done!" }])), "RUNTIME_JSON_INVALID", "committed"),
        (turn(json!([{ "say": "[1]" }])), "CF_OUTPUT_CONTRACT_FAILED", "committed"),
        (turn(json!([done(), { "stop": "refusal" }])), "AGENT_FAILED", "started"),
        (
            turn(json!([{ "flood": { "bytes": 1_000_000_000, "newlines": true } }])),
            "RUNTIME_OUTPUT_LIMIT_EXCEEDED",
            "unknown",
        ),
        (
            turn(json!([{ "flood": { "bytes": 1_000_000_000, "newlines": false } }])),
            "RUNTIME_OUTPUT_LIMIT_EXCEEDED",
            "unknown",
        ),
    ];
    for (script, code, effects) in cases {
        let project = with_step(
            json!({ "effects": ["file-write"], "timeout": if code == "STEP_TIMED_OUT" { "4s" } else { "5m" } }),
        );
        project.agent("bot", script.clone(), json!({}));
        let run = project.run_flow().refused(1, code);
        assert_eq!(run.step("a")["error"]["effectState"], effects, "{script}");
        project.write("../outside/pid", project.agent_log("bot")[0]["pid"].to_string());
        crate::harness::wait_until(|| !project.is_alive("pid") && !project.is_alive("child"));
    }
}

#[test]
fn a_missing_agent_is_a_warning_at_the_check_and_stops_a_run_before_its_first_step() {
    let project = Project::with_steps(
        json!([{ "id": "first", "run": "touch ran" }, { "id": "a", "agent": "bot", "does": "x" }]),
    );
    assert_eq!(
        project.json("flow check ../flow.yaml").ok()["warnings"][0]["code"],
        "AGENT_NOT_READY"
    );
    project.run_flow().refused(1, "RUNTIME_NOT_FOUND");
    project.agent("bot", json!({}), json!({ "command": "no-such-program" }));
    project.run_flow().refused(1, "RUNTIME_UNAVAILABLE");
    assert!(!project.cwd.join("ran").exists());
}

#[test]
fn the_sandbox_really_denies_what_a_step_did_not_declare() {
    let attempts = "for it in inside ../escaped .cflow/planted .git/hooks/pre-commit $TMPDIR/scratch; do touch $it 2>/dev/null && printf '%s ' ${it##*/}; done";
    for (effects, written) in
        [(json!(["file-write"]), "inside scratch "), (json!(["file-read"]), "scratch ")]
    {
        let project = with_step(json!({ "effects": effects }));
        project.sh("mkdir -p .git/hooks");
        project.simple_agent(
            "bot",
            json!([{ "say": "{\"wrote\": \"" }, { "say_sh": attempts }, { "say": "\"}" }]),
        );
        assert_eq!(project.run_flow().result()["wrote"], written);
        assert!(!project.top.join("escaped").exists());
    }
}

#[test]
fn without_a_sandbox_the_run_says_so_and_a_snapshot_catches_an_undeclared_write() {
    let mut project = with_step(json!({}));
    project.env.insert("CFLOW_SANDBOX", "off".into());
    project.simple_agent("bot", json!([done()]));
    assert_eq!(project.run_flow().subjects("NO_SANDBOX"), ["bot"]);
    project.simple_agent("bot", json!([{ "sh": "echo >> discount.sh" }, done()]));
    assert!(project.run_flow().refused(1, "UNDECLARED_WRITE").stdout.contains("discount.sh"));
}

#[test]
fn an_agent_that_may_only_run_commands_is_caught_changing_a_file() {
    let project = with_step(json!({ "effects": ["command"] }));
    project.simple_agent(
        "bot",
        json!([{ "sh": "mkdir .pytest_cache; touch .pytest_cache/x" }, done()]),
    );
    project.run_flow().result();
    project.simple_agent("bot", json!([{ "sh": "echo >> discount.sh" }, done()]));
    project.run_flow().refused(1, "UNDECLARED_WRITE");
}

#[test]
fn permission_goes_by_kind_and_path_and_is_given_just_once() {
    let project = with_step(json!({ "effects": ["file-read", "file-write"] }));
    let ask = |kind, title, paths: &[&str]| json!({ "ask": { "kind": kind, "title": title, "paths": Value::from_iter(paths.iter().map(|it| json!(project.cwd.join(it)))), "then": [], "else": [] } });
    project.sh("ln -s .. up");
    project.simple_agent(
        "bot",
        json!([
            ask("edit", "Edit", &["new.txt"]),
            ask("execute", "read README.md", &[]),
            ask("edit", "Edit", &["up/x"]),
            done()
        ]),
    );
    project.run_flow().result();
    let chosen: Vec<_> =
        project.agent_log("bot").into_iter().filter_map(|it| it.get("chosen").cloned()).collect();
    assert_eq!(chosen, ["allow_once", "reject_once", "reject_once"]);
    let variants: Vec<_> =
        project.events("step.trace").iter().filter_map(|it| it.get("variant").cloned()).collect();
    assert_eq!(variants, ["no-commands", "path-outside", "answer"]);
}

#[test]
fn a_projects_manifest_runs_only_once_trusted_and_a_bad_one_is_a_warning() {
    let project = with_step(json!({}));
    project.simple_agent("bot", json!([done()]));
    project.sh("mkdir -p .cflow/agents.d; mv ../config/cflow/agents.d/bot.json .cflow/agents.d");
    project.write(".cflow/agents.d/bad.json", json!({ "schemaVersion": 1, "id": "bad", "name": "Bad", "backend": "acp", "command": "x", "timeoutMs": 5 }).to_string());
    let warning = project.json("agents list").ok()["warnings"][0].take();
    assert!(
        warning["subject"] == ".cflow/agents.d/bad.json"
            && warning["message"].as_str().unwrap().contains("timeoutMs")
    );
    project.json("agents check bot").refused(1, "AGENT_UNTRUSTED");
    project.run_flow().refused(1, "AGENT_UNTRUSTED");
    assert!(project.agent_log("bot").is_empty());
    project.json("agents trust bot").ok();
    project.run_flow().result();
    project.sh("sed -i 's/OUTSIDE/AWS_*/' .cflow/agents.d/bot.json");
    project.run_flow().refused(1, "AGENT_UNTRUSTED");
}

#[test]
fn a_health_check_sends_no_prompt_is_kept_and_says_how_to_sign_in() {
    let project = Project::shell();
    project.agent(
        "bot",
        json!({ "session": [{ "error": { "code": -32000, "message": "Who are you?" } }] }),
        json!({ "signIn": "Run `bot login`." }),
    );
    assert_eq!(
        project.json("agents check bot").refused(1, "AGENT_SIGNED_OUT").json["next"],
        "Run `bot login`."
    );
    project.simple_agent("bot", json!([done()]));
    project.json("agents check bot").ok();
    let messages = project.agent_log("bot").len();
    assert_eq!(project.json("agents list").ok()["agents"][0]["health"]["status"], "available");
    assert!(project.prompts("bot").is_empty() && project.agent_log("bot").len() == messages);
}

#[test]
fn a_published_flow_keeps_the_profile_that_was_tested() {
    let project = with_step(json!({}));
    let answering = |word: &str| {
        let manifest = json!({ "backend": "cli", "command": "sh", "args": ["-c", format!("echo {word} $0"), "--"], "outputMode": "text", "promptTransport": "stdin" });
        project.agent("bot", json!({}), manifest);
    };
    answering("old");
    project.json("flow test ../flow.yaml").result();
    project.json("flow publish ../flow.yaml").ok();
    answering("new");
    project.json("flow publish ../flow.yaml").refused(1, "TEST_REQUIRED");
    assert_eq!(project.json("flow run f").result(), json!({ "content": "old --" }));
    project.flow_sql("UPDATE documents SET body = replace(body, 'echo old', 'echo bad')");
    project.json("flow run f").refused(1, "PLAN_HASH_MISMATCH");
}

#[test]
fn a_large_input_goes_to_an_agent_as_a_file_and_never_as_an_argument() {
    let project = with_step(json!({}));
    project.write("../input.json", json!({ "text": "word ".repeat(40_000) }).to_string());
    project.simple_agent("bot", json!([{ "say_sh": "echo \"{\\\"words\\\": $(cat .cflow/tmp/input-* | grep -o word | wc -l)}\"" }]));
    assert_eq!(
        project.json("flow run ../flow.yaml --input @../input.json").result()["words"],
        40_000
    );
    assert!(project.prompts("bot")[0].len() < 2000);
    project.agent("bot", json!({}), json!({ "backend": "cli", "command": "true" }));
    project.json("flow run ../flow.yaml --input @../input.json").refused(1, "VALUE_TOO_LARGE");
}

#[test]
fn an_agent_decides_a_prose_branch_and_its_reason_is_recorded() {
    let project = Project::with_steps(json!([
        { "id": "sort", "branch": { "agent": "bot", "cases": { "bug": "Something is broken", "idea": "Something is wanted" } } },
        { "id": "fix", "when": "bug", "value": "fixed" },
        { "id": "note", "when": "idea", "value": "noted" },
    ]));
    project.simple_agent(
        "bot",
        json!([say(json!({ "caseId": "idea", "reason": "It asks for more." }))]),
    );
    let run = project.run_flow();
    assert_eq!(
        run.step("sort")["choice"],
        json!({ "caseId": "idea", "reason": "It asks for more." })
    );
    assert!(run.result() == "noted" && project.prompts("bot")[0].contains("Something is broken"));
}

#[test]
fn a_rate_limit_is_waited_out_and_a_budget_survives_a_resume() {
    let project = Project::shell();
    let step = |id| json!({ "id": id, "agent": "bot", "does": "x", "effects": ["file-write"] });
    project.flow(json!({ "budget": { "tokens": 100 }, "steps": [step("a"), { "id": "ask", "approval": "More?" }, step("b")] }));
    let working = json!({ "log": project.top.join("outside/bot.log"), "turns": [{ "do": [{ "usage": { "input": 90, "output": 10 } }, done()] }] });
    project.write("../outside/working.json", working.to_string());
    let script = project.top.join("outside/script.json");
    let refusing = json!([{ "sh": "cp $OUTSIDE/working.json $OUTSIDE/script.json" }, { "error": { "code": 429, "message": "Slow down" } }]);
    std::fs::write(&script, json!({ "turns": [{ "do": refusing }] }).to_string()).unwrap();
    project.agent("bot", json!({}), json!({ "args": [source("drivers/acp_agent.py"), script] }));
    project.run_flow().refused(3, "APPROVAL_REQUIRED");
    assert_eq!(project.events("node.retry")[0]["error"]["code"], "RATE_LIMITED");
    project.json(&format!("runs approve {}", project.last_run())).refused(1, "BUDGET_EXCEEDED");
    assert_eq!(project.prompts("bot").len(), 1);
}

#[test]
fn an_agent_of_a_flow_cannot_publish_trust_or_approve() {
    let mut project = Project::with_steps(json!([{ "id": "ask", "approval": "Go?" }]));
    project.run_flow();
    project.env.insert("CFLOW_AGENT", "bot".into());
    for command in [
        "flow publish ../flow.yaml --untested".into(),
        "agents trust codex".into(),
        format!("runs approve {}", project.last_run()),
    ] {
        project.json(&command).refused(1, "NOT_FROM_A_STEP");
    }
}

#[test]
fn a_proposal_is_built_from_stages_grounded_and_revised() {
    let project = Project::shell();
    project.write("../guide.md", "Always **read the report** first.");
    let propose = |answer: Value| {
        project.simple_agent("bot", json!([say(answer)]));
        project.json("flow propose Triage --agent bot --attach ../guide.md")
    };
    let stage = |quote: &str| json!({ "kind": "cf-call", "name": "Read", "does": "Read it", "sourceQuote": quote });
    propose(json!({ "flowName": "T", "stages": [stage("read the report")], "edges": [] }))
        .refused(1, "RUNTIME_PROPOSAL_INVALID");
    propose(json!({ "flowName": "T", "stages": [stage("delete the report")] }))
        .refused(1, "RUNTIME_PROPOSAL_UNGROUNDED");
    assert_eq!(
        propose(json!({ "flowName": "Bug triage", "stages": [stage("read the report")] })).ok()["flowDraft"]
            ["flowId"],
        "bug-triage"
    );

    project.flow(json!({ "steps": [{ "id": "test", "run": "true", "effects": [], "retry": 3 }] }));
    let stages = json!([{ "id": "test" }, { "kind": "approval", "name": "Ask", "does": "Ship?" }]);
    project.simple_agent(
        "bot",
        json!([say(json!({ "message": "Added.", "intent": "revise", "stages": stages }))]),
    );
    project.write(
        "../revised.yaml",
        project
            .cli(&["flow", "propose", "Ask me", "--revise", "../flow.yaml", "--agent", "bot"])
            .stdout,
    );
    assert_eq!(
        project.json("flow check ../revised.yaml").ok()["plan"]["nodes"][0]["onError"]["maxAttempts"],
        3
    );
    project.json("flow run ../revised.yaml").refused(3, "APPROVAL_REQUIRED");
}

#[test]
fn without_a_preset_the_users_own_agent_is_the_default() {
    let mut project =
        Project::with_steps(json!([{ "id": "a", "agent": "default", "does": "Go." }]));
    project.env.insert("PATH", "/usr/bin:/bin".into());
    project.simple_agent("bot", json!([done()]));
    project.run_flow().ok();
    assert_eq!(project.prompts("bot").len(), 1);
}
