//! Flows that run other flows: once, for each item, and in rounds.

use serde_json::{Value, json};

use crate::flow_kit::{WAITER, say};
use crate::harness::{Project, Reply, wait_until};

const FIX: &str = "echo 'echo $(($1 * (100 - $2) / 100))' > discount.sh";

impl Project {
    /// Writes the flow file `../NAME.yaml`.
    fn subflow(&self, name: &str, steps: Value) {
        self.write(&format!("../{name}.yaml"), format!("{:#}", json!({ "steps": steps })));
    }

    fn statuses(&self) -> String {
        self.flow_sql("SELECT status FROM runs ORDER BY key")
    }
}

/// A flow whose step `items` runs `inner` for 0 and 1, through one more flow in between.
fn two_deep(inner: Value) -> Project {
    let project = Project::with_steps(json!([
        { "id": "list", "value": [0, 1] },
        { "id": "items", "flow": "middle.yaml", "each": "list", "on_failure": "continue" },
    ]));
    project.subflow("middle", json!([{ "id": "in", "flow": "inner.yaml" }]));
    project.subflow("inner", inner);
    project
}

#[test]
fn each_item_takes_its_own_route_and_one_failure_stops_no_other() {
    let project = two_deep(json!([
        { "id": "which", "branch": { "on": "input", "cases": [0, 1] } },
        { "id": "good", "when": 0, "run": "jq .flowInput+5" },
        { "id": "bad", "when": 1, "run": "exit 3" },
    ]));
    let run = project.run_flow();
    let child = run.json["children"]["items[1]"]["runId"].as_str().unwrap().to_owned();
    let result = run.result();
    assert_eq!((&result[0], &result[1]["error"]["code"]), (&json!(5), &json!("COMMAND_FAILED")));
    assert!(result[1]["error"]["message"].as_str().unwrap().contains("at `bad`"));
    assert_eq!(project.json(&format!("runs show {child}")).ok()["parent"]["step"], "items[1]");
    let listed = |command: &str| project.json(command).ok()["runs"].as_array().unwrap().len();
    assert_eq!(listed("runs list"), 1);
    assert_eq!(listed(&format!("runs list --parent {}", project.last_run())), 2);
}

#[test]
fn a_published_flow_keeps_its_subflows_and_exports_them() {
    let project = Project::with_steps(json!([
        { "id": "a", "flow": "file.yaml", "input": "input.n" },
        { "id": "b", "flow": "named" },
    ]));
    for (name, add) in [("file", 1), ("named", 10)] {
        project.subflow(name, json!([{ "id": "add", "run": format!("jq .flowInput+{add}") }]));
    }
    project.json("flow check ../flow.yaml").refused(1, "NOT_FOUND");
    project.json("flow publish ../named.yaml --untested").ok();
    let published = project.json("flow publish ../flow.yaml --untested").ok();
    for name in ["file", "named"] {
        project.subflow(name, json!([{ "id": "add", "value": 0 }]));
    }
    project.json("flow publish ../named.yaml --untested").ok();
    assert_eq!(project.json(r#"flow run f --input {"n":100}"#).result(), 111);
    assert_ne!(
        project.json("flow check ../flow.yaml").ok()["contentHash"],
        published["contentHash"]
    );

    let elsewhere = Project::shell();
    elsewhere.write("f.yaml", project.cli(&["flow", "export", "f"]).stdout);
    assert_eq!(elsewhere.json("flow check f.yaml").ok()["contentHash"], published["contentHash"]);
}

#[test]
fn every_mistake_is_reported_at_its_own_file_and_line_before_anything_runs() {
    let project = Project::shell();
    project.write(
        "top.yaml",
        "steps:\n- {id: a, run: touch ran}\n- {id: b, flow: in/b.yaml}\n- id: c\n  flow: gone.yaml\n\
         - {id: d, flow: in/b.yaml, retry: 2}\n- {id: e, flow: in/b.yaml, repeat: {max: 0}}\n",
    );
    project.write(
        "in/b.yaml",
        "steps:\n- {id: x, rnu: ls}\n- id: y\n  flow: ../top.yaml\n- {id: z, flow: c.yaml}\n",
    );
    project.write("in/c.yaml", "steps:\n\n- {id: [}\n");
    let refusal = project.json("flow run top.yaml");
    let findings = refusal.json["details"].as_array().or(refusal.json["findings"].as_array());
    let place = |it: &Value| {
        format!("{}:{} {}", it["file"].as_str().unwrap(), it["line"], it["code"].as_str().unwrap())
    };
    let mut found = Vec::from_iter(findings.unwrap().iter().map(place));
    found.sort();
    assert_eq!(
        found,
        [
            "in/b.yaml:2 UNKNOWN_KEY",
            "in/b.yaml:4 FLOW_RECURSIVE",
            "in/c.yaml:3 BAD_FLOW_FILE",
            "top.yaml:5 BAD_FLOW_FILE",
            "top.yaml:6 BAD_VALUE",
            "top.yaml:7 TOOL_INPUT_INVALID",
        ]
    );
    assert!(!project.cwd.join("ran").exists());
}

#[test]
fn recursion_through_a_published_name_and_deep_nesting_are_refused() {
    let project = Project::with_steps(json!([{ "id": "a", "value": 1 }]));
    project.json("flow publish ../flow.yaml --untested").ok();
    project.flow(json!({ "steps": [{ "id": "a", "flow": "f" }] }));
    project.json("flow check ../flow.yaml").refused(1, "FLOW_RECURSIVE");

    for depth in 1..=6 {
        project.subflow(
            &format!("d{depth}"),
            json!([{ "id": "a", "flow": format!("d{}.yaml", depth + 1) }]),
        );
    }
    project.subflow("d7", json!([{ "id": "a", "value": 7 }]));
    project.json("flow check ../d1.yaml").refused(2, "TOO_LARGE");
    assert_eq!(project.json("flow run ../d2.yaml").result(), 7);
}

#[test]
fn rounds_get_the_last_result_and_end_at_their_condition_or_their_bound() {
    let project = Project::shell();
    project.subflow(
        "round",
        json!([{ "id": "count", "run": "jq '.flowInput | .n += 1 | .done = .n >= 3'" }]),
    );
    let run = |repeat: Value| {
        project
            .flow(json!({ "steps": [{ "id": "loop", "flow": "round.yaml", "repeat": repeat }] }));
        project.run_flow()
    };
    let ended = run(json!({ "until": "done", "max": 9 }));
    assert_eq!(ended.json["children"]["loop"]["round"], 3);
    assert_eq!(ended.result()["n"], 3);
    assert_eq!(run(json!({ "max": 5 })).result()["n"], 5);
    run(json!({ "until": "done", "max": 2 })).refused(1, "ROUNDS_EXHAUSTED");
}

#[test]
fn a_question_at_any_depth_is_answered_through_the_outermost_run_or_its_own() {
    let project = two_deep(json!([{ "id": "ask", "approval": "Go?" }]));
    let waiting = project.run_flow().refused(3, "APPROVAL_REQUIRED");
    assert_eq!(waiting.subjects("APPROVAL_REQUIRED"), ["items[0]/in/ask", "items[1]/in/ask"]);
    let id = project.last_run();
    project.json(&format!("runs approve {id}")).refused(1, "STEP_AMBIGUOUS");
    let one_left = project.json(&format!("runs approve {id} --step items[1]/in/ask"));
    assert_eq!(one_left.subjects("APPROVAL_REQUIRED"), ["items[0]/in/ask"]);

    let inner =
        project.flow_sql("SELECT id FROM runs WHERE flow_id = 'inner' AND status = 'waiting'");
    project.json(&format!("runs reject {inner}")).refused(1, "APPROVAL_REJECTED");
    let result = project.json(&format!("runs show {id}")).result();
    assert_eq!((&result[0]["error"]["code"], &result[1]), (&json!("APPROVAL_REJECTED"), &json!(1)));
}

#[test]
fn an_answer_reaches_a_subflow_while_another_process_drives_the_run() {
    let project = Project::with_steps(json!([
        { "id": "in", "flow": "inner.yaml" },
        { "id": "slow", "needs": [], "run": WAITER },
    ]));
    project.subflow(
        "inner",
        json!([{ "id": "ask", "approval": "Go?" }, { "id": "go", "run": "touch ../outside/go" }]),
    );
    let driver = project.start_flow(&[], 1);
    wait_until(|| project.statuses() == "running waiting");
    project.json(&format!("runs approve {}", project.last_run())).ok();
    Reply::from(driver.wait_with_output().unwrap()).result();
}

#[test]
fn a_cancel_ends_every_run_under_it_whether_that_works_or_waits() {
    let project = two_deep(json!([{ "id": "ask", "approval": "Go?" }]));
    project.run_flow();
    project.json(&format!("runs cancel {}", project.last_run())).ok();
    assert_eq!(project.statuses(), ["cancelled"; 5].join(" "));

    let project = two_deep(json!([{ "id": "work", "run": WAITER }]));
    let driver = project.start_flow(&[], 2);
    project.json(&format!("runs cancel {}", project.last_run())).ok();
    Reply::from(driver.wait_with_output().unwrap()).refused(1, "RUN_CANCELLED");
    assert_eq!(project.statuses(), ["cancelled"; 5].join(" "));
    assert!(!project.is_alive("pid"));
}

#[test]
fn a_cancel_says_where_the_edits_of_a_held_step_under_it_went() {
    let gate = json!({ "scope": ["discount.sh"], "verify": "sh check.sh", "approval": "Keep it?" });
    let project = two_deep(
        json!([{ "id": "why", "value": "Read me" }, { "id": "fix", "run": FIX, "gate": gate }]),
    );
    project.run_flow().refused(3, "APPROVAL_REQUIRED");
    let id = project.last_run();
    assert_eq!(
        project.json(&format!("runs show {id} --step items[0]/in/why")).ok()["output"],
        "Read me"
    );
    let cancelled = project.json(&format!("runs cancel {id}"));
    assert_eq!(cancelled.subjects("EDITS_SET_ASIDE"), ["items[0]/in/fix"]);
    assert_eq!(project.sh("git status --porcelain"), "");
}

#[test]
fn cancelling_one_subflow_fails_only_its_step() {
    let project = two_deep(json!([{ "id": "ask", "approval": "Go?" }]));
    let child = project.run_flow().json["children"]["items[0]"]["runId"].take();
    project.json_with("runs cancel", &[child.as_str().unwrap()]).ok();
    let result = project.json(&format!("runs approve {}", project.last_run())).result();
    assert_eq!((&result[0]["error"]["code"], &result[1]), (&json!("STEP_ABANDONED"), &json!(1)));
}

#[test]
fn after_a_crash_no_round_runs_again_and_the_interrupted_step_waits_for_a_person() {
    let project = Project::with_steps(
        json!([{ "id": "loop", "flow": "round.yaml", "repeat": { "max": 3 } }]),
    );
    let wait_in_second =
        "echo x >> ../outside/starts; [ $(wc -l < ../outside/starts) != 2 ] || sleep 600";
    project.subflow("round", json!([{ "id": "work", "run": wait_in_second }]));
    let mut driver = project.start_flow(&[], 2);
    driver.kill().unwrap();
    driver.wait().unwrap();
    let resumed = project.json("runs resume");
    assert_eq!(resumed.json["runs"][0]["status"], "needs-reconciliation");
    assert_eq!(
        (resumed.subjects("NEEDS_RECONCILIATION"), project.starts()),
        (vec!["loop/work"], 2)
    );
    project.json(&format!("runs resolve {} --accept 1", project.last_run())).result();
    assert_eq!((project.starts(), project.statuses()), (3, ["completed"; 4].join(" ")));
}

#[test]
fn what_subflows_spend_counts_against_every_budget_above_them() {
    let project = Project::shell();
    let steps = json!([{ "id": "loop", "flow": "middle.yaml", "repeat": { "max": 9 } }]);
    project.flow(json!({ "budget": { "tokens": 250 }, "steps": steps }));
    project.subflow("middle", json!([{ "id": "in", "flow": "inner.yaml" }]));
    project.subflow("inner", json!([{ "id": "think", "agent": "bot", "does": "Think." }]));
    project
        .simple_agent("bot", json!([{ "usage": { "input": 90, "output": 10 } }, say(json!({}))]));
    let run = project.run_flow().refused(1, "BUDGET_EXCEEDED");
    assert_eq!((&run.json["spent"]["tokens"], project.prompts("bot").len()), (&json!(300), 3));

    project.flow(
        json!({ "budget": { "time": "1s" }, "steps": [{ "id": "in", "flow": "inner.yaml" }] }),
    );
    project.subflow("inner", json!([{ "id": "work", "run": WAITER }]));
    project.run_flow().refused(1, "BUDGET_EXCEEDED");
    assert!(!project.statuses().contains("running"));
}

#[test]
fn a_subflow_of_an_isolated_run_works_in_its_copy_and_its_proof_is_made_again() {
    let gate = json!({ "scope": ["discount.sh"], "verify": "sh check.sh" });
    let run = |later: &str| {
        let project = Project::with_steps(
            json!([{ "id": "in", "flow": "fix.yaml" }, { "id": "later", "run": later }]),
        );
        let work =
            format!(r#"{FIX}; echo '{{"summary": "Take a percentage off. It took cents."}}'"#);
        project.subflow("fix", json!([{ "id": "fix", "run": work, "gate": gate }]));
        (project.json("flow run ../flow.yaml --isolate"), project)
    };
    let (kept, project) = run("echo note > notes.md");
    let branch = kept.ok()["branch"].take();
    let shown = project.sh(&format!(
        "git status --porcelain; git show --name-only --format='%s%n%(trailers)' {}",
        branch.as_str().unwrap()
    ));
    assert!(shown.starts_with("Take a percentage off\nProof: exit-code (in/fix)\n"), "{shown}");
    assert!(shown.ends_with("discount.sh\nnotes.md\n"), "{shown}");
    run("git checkout -q discount.sh").0.refused(1, "GATE_REFUSED");
}

#[test]
fn a_step_of_an_isolated_run_can_push_the_branch_of_its_subflow() {
    let push = r#"git push -q "$OUTSIDE/remote.git" "$(jq -r '.upstream[0].output.branch')""#;
    let project = Project::with_steps(
        json!([{ "id": "in", "flow": "fix.yaml", "isolate": true }, { "id": "push", "run": push }]),
    );
    project.subflow("fix", json!([{ "id": "fix", "run": FIX }]));
    project.sh("git init -q --bare ../outside/remote.git");
    let run = project.json("flow run ../flow.yaml --isolate").ok();
    assert_eq!(run["findings"], json!([]));
    assert_eq!(
        project.sh("git -C ../outside/remote.git log --all -1 --format=%s"),
        "Change discount.sh\n"
    );
}
