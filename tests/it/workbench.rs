//! What the workbench needs of its server in order to lose no edit and to show things as they are.

use serde_json::{Value, json};

use crate::flow_kit::WAITER;
use crate::harness::{Project, Reply, wait_until};
use crate::server::Server;

fn bot(id: &str, command: &str) -> Value {
    json!({ "schemaVersion": 1, "id": id, "name": id, "backend": "cli", "command": command })
}

#[test]
fn a_manifest_is_never_saved_over_other_agents_or_over_an_edit_by_hand() {
    let project = Project::shell();
    let team = json!([bot("one", "cat"), bot("two", "cat")]).to_string();
    project.write(".cflow/agents.d/team.json", &team);
    let server = Server::start(&project);
    let added = server.call("POST /api/project-agents", bot("team", "sh")).1;
    assert_eq!(added["code"], "WOULD_OVERWRITE");
    assert_eq!(project.read(".cflow/agents.d/team.json"), team);

    server.ok("POST /api/project-agents", bot("own", "cat"));
    assert_eq!(server.get("/api/project-agents/own"), bot("own", "cat"));
    let as_read = || {
        let digest = server.digest("GET /api/project-agents/own", Value::Null);
        format!("/api/project-agents/own?basedOn={digest}")
    };
    let stale = as_read();
    project.write(".cflow/agents.d/own.json", bot("own", "tac").to_string());
    for method in ["PUT", "DELETE"] {
        let refusal = server.call(&format!("{method} {stale}"), bot("own", "sh")).1;
        assert_eq!(refusal["code"], "SUPERSEDED");
    }
    assert_eq!(server.ok(&format!("PUT {}", as_read()), bot("own", "sh"))["command"], "sh");
}

#[test]
fn a_draft_that_was_deleted_or_made_again_takes_no_change_from_a_stale_tab() {
    let project = Project::shell();
    let server = Server::start(&project);
    let import = |task: &str| {
        let text = "{name: f, steps: [{id: a, agent: default, does_file: task.md}]}";
        let upload = json!({ "name": "f.yaml", "text": text, "files": { "task.md": task } });
        server.ok("POST /api/flow-imports", upload)
    };
    let first = import("Read it.");
    assert_eq!(first["cfDrafts"][0]["does"], "Read it.");
    let stale = server.digest("PUT /api/flow-drafts/f", first.clone());
    assert_eq!(server.digest("GET /api/flow-drafts/f", Value::Null), stale);
    let mut edited = first.clone();
    edited["flowDraft"]["revision"] = 2.into();
    let try_each_change = || {
        for route in ["PUT /api/flow-drafts/f", "DELETE /api/flow-drafts/f", "POST /api/flows"] {
            let refusal = server.call(&format!("{route}?basedOn={stale}"), edited.clone()).1;
            assert_eq!(refusal["code"], "FLOW_DRAFT_STALE", "{route}");
        }
    };
    server.ok("DELETE /api/flow-drafts/f", Value::Null);
    try_each_change();
    let mut again = first;
    again["flowDraft"]["objective"] = "Another".into();
    let current = server.digest("PUT /api/flow-drafts/f", again);
    try_each_change();
    server.ok(&format!("PUT /api/flow-drafts/f?basedOn={current}"), edited.clone());
}

#[test]
fn the_undo_of_a_cancelled_task_shows_its_diff_and_leaves_later_files() {
    let project = Project::shell().start(json!({}));
    project.sh("fix");
    let server = Server::start(&project);
    let standing = || server.get("/api/gate/tasks")[0]["standing"].take();
    assert_eq!(standing(), "unproved");
    project.sh("echo x > stray");
    assert_eq!(standing(), "fail");
    server.ok("POST /api/gate/cancel", json!({}));
    assert_eq!(standing(), "cancelled");
    project.sh("echo later >> stray; echo mine > afterwards");
    project.json("prune").ok();

    assert_eq!(server.get("/api/gate/task")["files"].as_array().unwrap().len(), 2);
    let preview = server.ok("POST /api/gate/undo-preview", json!({}));
    assert_eq!(preview["root"], json!(project.cwd));
    let steps = json!([
        { "path": "discount.sh", "action": "restore", "changedSince": false },
        { "path": "stray", "action": "delete", "changedSince": true },
    ]);
    assert_eq!(preview["steps"], steps);
    assert!(preview["diffs"][1].as_str().unwrap().contains("-x\n-later\n"), "{preview}");
    server.ok("POST /api/gate/undo", json!({ "planId": preview["id"] }));
    assert_eq!(project.sh("git status --short"), "?? afterwards\n");
}

#[test]
fn in_a_subfolder_the_policy_that_applies_is_the_one_that_is_edited() {
    let project = Project::without_git("shell", "sub");
    project.write("../cflow.toml", "timeout = \"7m\"\n");
    project.sh("git init -q ..");
    let server = Server::start(&project);
    let mut policy = server.get("/api/gate/policy");
    assert_eq!([&policy["path"], &policy["text"]], ["../cflow.toml", "timeout = \"7m\"\n"]);
    policy["text"] = "timeout = \"8m\"\n".into();
    server.ok("PUT /api/gate/policy", policy);
    assert_eq!(project.sh("cat $(find .. -name cflow.toml)"), "timeout = \"8m\"\n");
}

#[test]
fn a_run_of_another_process_shows_what_it_prints_and_that_a_step_waits_beside_it() {
    let loud = format!("echo out; echo password=hunter2hunter2 >&2; printf half; {WAITER}");
    let project = Project::with_steps(json!([
        { "id": "loud", "run": loud },
        { "id": "ask", "needs": [], "approval": "Go?" },
    ]));
    let run = project.start_flow(&[], 1);
    let (server, id) = (Server::start(&project), project.last_run());
    let printed = || {
        let answer = server.get(&format!("/api/runs/{id}/printed?step=loud"));
        answer["text"].as_str().unwrap().to_owned()
    };
    wait_until(|| printed().contains("out") && printed().contains("password"));
    assert!(!printed().contains("hunter2"), "{}", printed());
    wait_until(|| server.get("/api/runs")[0]["waitsForPerson"] == true);
    assert_eq!(server.get("/api/runs")[0]["status"], "running");

    server.ok(&format!("POST /api/runs/{id}/cancel"), json!({}));
    assert_eq!(Reply::from(run.wait_with_output().unwrap()).json["waitsForPerson"], false);
    assert_eq!(printed(), "");
}

#[test]
fn a_killed_batch_is_carried_on_or_cancelled_as_one() {
    for (action, status) in [("resume", "completed"), ("cancel", "cancelled")] {
        let project = Project::with_steps(json!([{ "id": "a", "run": WAITER, "effects": [] }]));
        project.write("../items.jsonl", "{}\n{}\n{}\n");
        let mut batch = project.start_flow(&["--each", "../items.jsonl"], 1);
        batch.kill().unwrap();
        batch.wait().unwrap();
        let server = Server::start(&project);
        let id = server.get("/api/runs")[0]["batchId"].take();
        let path = format!("/api/batches/{}", id.as_str().unwrap());
        server.ok(&format!("POST {path}/{action}"), json!({}));
        project.write("../outside/go", "");
        wait_until(|| (0..3).all(|row| server.get(&path)["rows"][row]["status"] == status));
    }
}

#[test]
fn resuming_a_batch_again_runs_no_more_of_it_at_a_time() {
    // Each run ends by noting how many have started.
    let run = format!("{WAITER}; grep -c x ../outside/starts >> ../outside/seen");
    let project = Project::with_steps(json!([{ "id": "a", "run": run, "effects": [] }]));
    project.write("../items.jsonl", "{}\n{}\n{}\n");
    let mut batch = project.start_flow(&["--each", "../items.jsonl"], 1);
    batch.kill().unwrap();
    batch.wait().unwrap();
    wait_until(|| !project.is_alive("pid"));

    let server = Server::start(&project);
    let id = server.get("/api/runs")[0]["batchId"].take();
    let path = format!("/api/batches/{}", id.as_str().unwrap());
    for _ in 0..10 {
        server.ok(&format!("POST {path}/resume"), json!({}));
        wait_until(|| project.starts() >= 2);
    }
    project.write("../outside/go", "");
    wait_until(|| (0..3).all(|row| server.get(&path)["rows"][row]["status"] == "completed"));
    assert_eq!(project.sh("cat ../outside/seen"), "2\n3\n4\n");
}
