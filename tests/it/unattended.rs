//! Runs that nobody watches: keys, batches that are paused or queue for the tree, pruning, following.

use std::io::{BufRead, BufReader, Read};

use serde_json::json;

use crate::flow_kit::WAITER;
use crate::harness::{Project, Reply};

fn statuses(batch: &Reply) -> Vec<&str> {
    let rows = batch.json["rows"].as_array().unwrap();
    rows.iter().map(|row| row["status"].as_str().unwrap()).collect()
}

#[test]
fn a_key_starts_one_run_however_many_call_and_also_after_a_prune() {
    let project = Project::with_steps(json!([{ "id": "a", "run": "echo x >> ../outside/starts" }]));
    let callers = [(); 4].map(|()| project.start_flow(&["--once", "monday"], 0));
    let runs =
        callers.map(|caller| Reply::from(caller.wait_with_output().unwrap()).ok()["runId"].take());
    assert!(runs.iter().all(|id| *id == runs[0]) && project.starts() == 1, "{runs:?}");
    assert_eq!(project.json("runs prune --older-than 0s").ok()["deleted"], 1);
    let again = project.json("flow run ../flow.yaml --once monday");
    assert_eq!(
        (again.status, again.subjects("ALREADY_STARTED").len(), project.starts()),
        (0, 1, 1)
    );

    project.write("../items.csv", "n\n1\n2\n");
    for _ in 0..2 {
        let batch = project.json("flow run ../flow.yaml --once tuesday --each ../items.csv");
        assert_eq!((statuses(&batch), project.starts()), (vec!["completed"; 2], 3));
    }
    project.json("flow run ../flow.yaml --once tuesday").refused(2, "BAD_ARGUMENT");
    assert_eq!(
        project.json("runs list --batches").ok()["batches"][0]["runs"],
        json!({ "completed": 2 })
    );
}

#[test]
fn ctrl_c_pauses_a_batch_and_no_finished_step_runs_again() {
    for (effects, after_ctrl_c) in
        [(json!([]), "running"), (json!(["command"]), "needs-reconciliation")]
    {
        let project = Project::with_steps(json!([
            { "id": "first", "run": "echo x >> ../outside/firsts" },
            { "id": "in", "flow": "inner.yaml" },
        ]));
        let inner = json!({ "steps": [{ "id": "wait", "run": WAITER, "effects": effects }] });
        project.write("../inner.yaml", inner.to_string());
        project.write("../items.json", "[1, 2]");
        let driver = project.start_flow(&["--each", "../items.json"], 1);
        project.sh(&format!("kill -INT {}", driver.id()));
        let paused = Reply::from(driver.wait_with_output().unwrap());
        assert_eq!(
            (statuses(&paused), project.is_alive("pid")),
            (vec![after_ctrl_c, "queued"], false)
        );

        project.write("../outside/go", "");
        let batch = paused.json["batchId"].as_str().unwrap();
        let command =
            if after_ctrl_c == "running" { "runs resume" } else { "runs resolve --retry" };
        assert_eq!(statuses(&project.json_with(command, &[batch])), ["completed"; 2]);
        assert_eq!((project.read("../outside/firsts"), project.starts()), ("x\nx\n".into(), 3));
    }
}

#[test]
fn the_gated_steps_of_a_batch_queue_behind_one_that_is_held() {
    let work = "n=$(jq .flowInput); echo $n >> ../outside/starts; echo $n > notes$n.md";
    let gate = json!({ "scope": ["*.md"], "kind": "docs", "verify": "sh check.sh", "approval": "Keep it?" });
    let project = Project::with_steps(json!([{ "id": "write", "run": work, "gate": gate }]));
    project.sh("fix; git commit -qam fixed");
    project.write("../items.json", "[1, 2, 3]");
    let held = project.json("flow run ../flow.yaml --each ../items.json");
    assert_eq!(statuses(&held), ["waiting", "waiting", "queued"], "{}", held.stdout);
    assert_eq!(
        (&held.json["rows"][1]["reason"]["code"], project.starts()),
        (&json!("TREE_QUEUED"), 1)
    );

    let batch = held.json["batchId"].as_str().unwrap();
    for (row, answer) in ["runs approve", "runs reject", "runs approve"].into_iter().enumerate() {
        project.json_with(answer, &[held.json["rows"][row]["runId"].as_str().unwrap()]);
        project.json_with("runs resume", &[batch]);
    }
    assert_eq!(
        statuses(&project.json_with("runs show", &[batch])),
        ["completed", "failed", "completed"]
    );
    assert_eq!((project.sh("cat notes*.md"), project.starts()), ("1\n3\n".into(), 3));
}

#[test]
fn a_prune_takes_ended_runs_with_their_subflows_and_values_and_nothing_else() {
    let large =
        |letter: &str| json!({ "id": "large", "run": format!("yes {letter} | head -2000") });
    let project = Project::with_steps(json!([{ "id": "in", "flow": "inner.yaml" }]));
    project.write("../inner.yaml", json!({ "steps": [large("old")] }).to_string());
    project.run_flow().ok();
    project.json("flow publish ../flow.yaml").ok();
    project.write(
        "../inner.yaml",
        json!({ "steps": [large("kept"), { "id": "ask", "approval": "Go?" }] }).to_string(),
    );
    project.run_flow().refused(3, "APPROVAL_REQUIRED");

    assert_eq!(project.json("runs prune").ok()["deleted"], 0);
    assert_eq!(project.json("runs prune --older-than 0s").ok()["deleted"], 2);
    let left = "SELECT (SELECT count(*) FROM blobs WHERE body LIKE '%old\\nold%'), 0 UNION ALL SELECT count(DISTINCT key >> 32), 0 FROM events";
    assert_eq!(project.flow_sql(left), "0 2");
    let result = project.json(&format!("runs approve {}", project.last_run())).result();
    assert_eq!(result.as_str().unwrap().lines().count(), 2000);
    project.json("flow run f").result();
}

#[test]
fn a_follower_gets_every_line_of_a_running_command_with_secrets_masked() {
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    let project = Project::with_steps(json!([{ "id": "in", "flow": "inner.yaml" }]));
    let work = format!("echo first; {WAITER}; seq 5000; cat ../outside/secret >&2");
    project.write("../outside/secret", format!("token {secret}"));
    project
        .write("../inner.yaml", json!({ "steps": [{ "id": "build", "run": work }] }).to_string());
    let driver = project.start_flow(&[], 1);
    let mut follower =
        project.cli_command(&["runs", "follow", &project.last_run(), "--json"]).spawn().unwrap();
    let (mut lines, mut text) = (BufReader::new(follower.stderr.take().unwrap()), String::new());
    lines.read_line(&mut text).unwrap();
    assert_eq!(text, "in/build | first\n");
    project.write("../outside/go", "");
    lines.read_to_string(&mut text).unwrap();
    assert_eq!(text.lines().count(), 5003);
    assert!(text.contains("in/build | token ") && !text.contains(&secret));
    for process in [driver, follower] {
        assert!(process.wait_with_output().unwrap().status.success());
    }
}
