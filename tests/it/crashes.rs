//! Runs whose owner dies, runs that two processes want, and stores that were tampered with.

use serde_json::json;

use crate::flow_kit::WAITER;
use crate::harness::{Project, Reply, source};

fn writer() -> Project {
    Project::with_steps(json!([
        { "id": "first", "run": "echo x >> ../outside/firsts; head -c 2000 /dev/zero | tr '\\0' q" },
        { "id": "write", "run": WAITER, "output": { "type": "integer" } },
        { "id": "last", "run": "cat" },
    ]))
}

#[test]
fn a_kill_inside_a_writing_step_needs_a_person_and_each_resolution_works() {
    for (resolution, starts, output) in
        [("--retry", 2, Some(7)), ("--accept 5", 1, Some(5)), ("--abandon", 1, None)]
    {
        let project = writer();
        let id = project.crash_flow();
        assert_eq!(project.json("runs list").ok()["runs"][0]["interrupted"], true);
        for _ in 0..2 {
            let run = project.json(&format!("runs resume {id}")).refused(3, "NEEDS_RECONCILIATION");
            assert_eq!(run.json["status"], "needs-reconciliation");
        }
        assert!(!project.is_alive("pid"));
        project.write("../outside/go", "");
        project
            .json(&format!("runs resolve {id} --accept {{}}"))
            .refused(1, "CF_OUTPUT_CONTRACT_FAILED");
        let run = project.json(&format!("runs resolve {id} {resolution}"));
        match output {
            Some(output) => assert_eq!(run.result()["upstream"][0]["output"], output),
            None => assert_eq!(run.refused(1, "STEP_ABANDONED").step("last")["status"], "blocked"),
        }
        assert_eq!((project.starts(), &*project.read("../outside/firsts")), (starts, "x\n"));
    }
}

#[test]
fn a_step_without_effects_runs_again_and_what_its_dead_owner_left_is_ended_and_recorded() {
    // It says its id only once it has left the group, and the step waits for that.
    let escapee = "[ -e ../outside/go ] || { setsid sh -c 'echo $$ > ../outside/escapee; exec sleep 600' >/dev/null 2>&1 & }; \
        until [ -s ../outside/escapee ]; do sleep 0.01; done;";
    let project = Project::with_steps(
        json!([{ "id": "a", "run": format!("{escapee} {WAITER}"), "effects": [] }]),
    );
    project.crash_flow();
    crate::harness::wait_until(|| !project.is_alive("pid"));
    assert!(project.is_alive("escapee"));
    project.write("../outside/go", "");
    assert_eq!(project.json("runs resume").ok()["runs"][0]["value"]["value"], 7);
    assert!(!project.is_alive("escapee"));
    assert_eq!(
        project.events("node.interrupted"),
        [json!({ "effectState": "none", "processes": 1 })]
    );
}

#[test]
fn two_processes_never_drive_one_run() {
    let project = Project::with_steps(json!([{ "id": "a", "run": WAITER, "effects": [] }]));
    let id = project.crash_flow();
    let mut racers: Vec<_> = (0..5)
        .map(|_| project.cli_command(&["runs", "resume", &id, "--json"]).spawn().unwrap())
        .collect();
    crate::harness::wait_until(|| {
        racers.iter_mut().filter_map(|it| it.try_wait().unwrap()).count() == 4
    });
    project.write("../outside/go", "");
    let replies: Vec<_> =
        racers.into_iter().map(|it| Reply::from(it.wait_with_output().unwrap())).collect();
    assert_eq!(
        (replies.iter().filter(|it| it.json["code"] == "RUN_BUSY").count(), project.starts()),
        (4, 2)
    );
}

#[test]
fn an_owner_whose_lock_was_lost_is_fenced_off() {
    let project = writer();
    let owner = project.start_flow(&[], 1);
    project.sh("rm .cflow/tmp/run-*.lock");
    project.json(&format!("runs resume {}", project.last_run())).refused(3, "NEEDS_RECONCILIATION");
    Reply::from(owner.wait_with_output().unwrap()).refused(1, "LEASE_LOST");
    project.json(&format!("runs resolve {} --accept 1", project.last_run())).result();
}

#[test]
fn a_changed_byte_in_a_plan_a_ledger_or_a_value_is_found_before_anything_runs() {
    let project = writer();
    let id = project.crash_flow();
    project.write("../outside/go", "");
    project.flow_sql("PRAGMA wal_checkpoint(TRUNCATE)");
    project.sh("cp .cflow/cflow.sqlite ../whole");
    let damages = [
        ("UPDATE blobs SET body = replace(body, 'echo 7', 'echo 8')", "PLAN_HASH_MISMATCH"),
        ("UPDATE runs SET flow_version = '9.0.0'", "PLAN_HASH_MISMATCH"),
        ("UPDATE blobs SET body = replace(body, 'qq\"', 'qr\"')", "LEDGER_BROKEN"),
        ("UPDATE events SET line = replace(line, '\"node\":1', '\"node\":2')", "LEDGER_BROKEN"),
        ("DELETE FROM events WHERE key = (SELECT max(key) FROM events)", "LEDGER_BROKEN"),
        ("DELETE FROM events WHERE key % 4 = 2", "LEDGER_BROKEN"),
    ];
    for (damage, code) in damages {
        project.sh("cp ../whole .cflow/cflow.sqlite");
        project.flow_sql(damage);
        for command in ["resume", "show", "resolve --retry"] {
            project.json(&format!("runs {command} {id}")).refused(1, code);
        }
    }
    project.sh("cp ../whole .cflow/cflow.sqlite");
    project.json("flow publish ../flow.yaml --untested").ok();
    project.flow_sql(damages[0].0);
    project.json("flow run f").refused(1, "PLAN_HASH_MISMATCH");
    assert_eq!((project.starts(), &*project.read("../outside/firsts")), (1, "x\n"));
}

/// Adds an event of the type that it is given to the one ledger, as a newer cflow would.
const ADD_EVENT: &str = r#"
import hashlib, json, sqlite3, sys
db = sqlite3.connect(".cflow/cflow.sqlite")
[(key, last)] = db.execute("SELECT key, line FROM events ORDER BY key DESC LIMIT 1")
event = json.loads(last)
event |= {"seq": event["seq"] + 1, "type": sys.argv[1], "data": {}, "prevHash": event.pop("hash")}
body = json.dumps(event, separators=(",", ":"))[:-1]
head = hashlib.sha256(body.encode()).hexdigest()
db.execute("INSERT INTO events VALUES (?, ?)", [key + 1, body + ',"hash":"%s"}' % head])
db.execute("UPDATE runs SET length = length + 1, head = ?", [head])
db.commit()
"#;

#[test]
fn an_event_of_a_newer_cflow_is_refused_by_name_unless_it_is_only_a_note() {
    let project = Project::with_steps(json!([{ "id": "ask", "approval": "Go?" }]));
    project.run_flow().refused(3, "APPROVAL_REQUIRED");
    let id = project.last_run();
    let add = |name: &str| {
        let added = project.command("python3").args(["-c", ADD_EVENT, name]).status();
        assert!(added.unwrap().success());
    };
    add("agent.mood");
    assert_eq!(project.json(&format!("runs show {id}")).ok()["status"], "waiting");
    add("run.paused");
    let refusal = project.json(&format!("runs approve {id}")).refused(2, "STORE_NEWER");
    assert!(refusal.stdout.contains("run.paused"), "{refusal:?}");
}

#[test]
fn a_keyed_ledger_needs_its_key_and_a_keyless_one_is_not_carried_on_with_it() {
    let mut project = Project::with_steps(json!([{ "id": "ask", "approval": "Go?" }]));
    project.run_flow();
    let keyless = project.last_run();
    project.env.insert("CFLOW_AUDIT_KEY", "sixteen characters or more".into());
    project.json(&format!("runs approve {keyless}")).refused(1, "LEDGER_BROKEN");
    project.run_flow().refused(3, "APPROVAL_REQUIRED");
    project.env.clear();
    project.json(&format!("runs approve {}", project.last_run())).refused(1, "AUDIT_KEY_REQUIRED");
}

#[test]
fn a_foreign_or_newer_store_is_refused_and_left_as_it_is() {
    for (damage, code) in [
        ("PRAGMA application_id = 0", "STORE_FOREIGN"),
        ("PRAGMA user_version = 99", "STORE_NEWER"),
    ] {
        let project = writer();
        project.json("flow check ../flow.yaml").ok();
        project.flow_sql(damage);
        let before = project.sh("cksum .cflow/cflow.sqlite");
        project.run_flow().refused(2, code);
        assert_eq!(project.sh("cksum .cflow/cflow.sqlite"), before);
    }
}

/// The fixture is never made anew: it stands for what users have stored.
#[test]
fn a_store_of_format_1_opens_and_its_waiting_run_goes_on() {
    let project = Project::shell();
    project.write(
        ".cflow/cflow.sqlite",
        std::fs::read(source("fixtures/flows-1/cflow.sqlite")).unwrap(),
    );
    let runs = project.json("runs list").ok()["runs"].take();
    let shown = runs.as_array().unwrap().iter().map(|run| {
        project.json(&format!("runs show {}", run["runId"].as_str().unwrap())).ok()["status"].take()
    });
    assert_eq!(Vec::from_iter(shown), ["waiting", "completed"]);
    // As the release that made the fixture stored them.
    let hashes = [
        "blake3:c55b3d8015fc691028c208bb1cec9b8711e6f67e2422e4059291ea2c8167c483",
        "blake3:260235b572395ad3fbf28ba45d53af090dbb113b6e534e90b988a2e28597d019",
    ];
    let waited = project.last_run();
    let started = project.json("flow run fixture@1").refused(3, "APPROVAL_REQUIRED").json;
    for id in [&waited, started["runId"].as_str().unwrap()] {
        let run = project.json(&format!("runs approve {id}"));
        assert_eq!([&run.json["planHash"], &run.json["contentHash"]], hashes);
        assert_eq!(run.result(), "done");
    }
    project.write("../flow.yaml", project.cli(&["flow", "export", "fixture"]).stdout);
    assert_eq!(
        project.json("flow check ../flow.yaml").ok()["contentHash"],
        project.json("flow list").ok()["flows"][0]["contentHash"]
    );
}
