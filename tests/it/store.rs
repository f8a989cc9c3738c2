//! The store under damage and under contention.

use serde_json::{Value, json};

use crate::harness::{Project, Reply, source};

#[test]
fn a_damaged_foreign_or_newer_store_is_refused_and_left_as_it_is() {
    type Damage = fn(&Project);
    let damages: [(Damage, &str); 7] = [
        (
            |it| {
                it.write(
                    "../home/gate.sqlite",
                    "not a database, though long enough to have a header".repeat(9),
                )
            },
            "STORE_CORRUPT",
        ),
        (|it| it.write("../home/gate.sqlite", ""), "STORE_CORRUPT"),
        (|it| drop(it.sh("truncate -s 5000 ../home/gate.sqlite")), "STORE_CORRUPT"),
        (|it| drop(it.sh("truncate -s -100 ../home/gate.sqlite")), "STORE_CORRUPT"),
        (|it| it.sql("DROP TABLE records"), "STORE_CORRUPT"),
        (|it| it.sql("PRAGMA application_id = 7"), "STORE_FOREIGN"),
        (|it| it.sql("PRAGMA user_version = 99"), "STORE_NEWER"),
    ];
    for (damage, code) in damages {
        let project = Project::shell().start(json!({}));
        damage(&project);
        let before = project.sh("cksum ../home/gate.sqlite");
        project.call("status").refused(2, code);
        project.submit(json!({})).refused(2, code);
        assert_eq!(project.sh("cksum ../home/gate.sqlite"), before);
    }
}

#[test]
fn an_unreadable_store_or_a_damaged_snapshot_is_never_taken_as_clean() {
    let project = Project::shell().start(json!({}));
    project.sh("fix; for data in ../home/trees/*/objects/data-*; do tr a-z b-za < $data > ../outside/x; cp ../outside/x $data; done");
    project.call("check_scope").refused(2, "STORE_CORRUPT");
    project.cli(&["undo", "--json", "--yes"]).refused(2, "STORE_CORRUPT");
    project.sh("rm ../home/gate.sqlite*; mkdir ../home/gate.sqlite");
    project.call("status").refused(2, "STORE_UNAVAILABLE");
}

#[test]
fn a_pass_that_cannot_be_recorded_does_not_stand() {
    let project = Project::shell().start(json!({}));
    project.sh("fix");
    project.call("run_verify").ok();
    project.sql(
        "CREATE TRIGGER full BEFORE INSERT ON records BEGIN SELECT RAISE(ABORT, 'disk full'); END",
    );
    project.pass().refused(2, "STORE_UNAVAILABLE");
    assert_eq!(project.call("status").ok()["completed_ok"], false);
}

/// Makes one call in each of eight processes at once.
fn race(project: &Project, tool: &str, arguments: impl Fn(usize) -> Value + Sync) -> Vec<Reply> {
    std::thread::scope(|scope| {
        let arguments = &arguments;
        let racers: Vec<_> =
            (0..8).map(|n| scope.spawn(move || project.tool(tool, arguments(n)))).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    })
}

#[test]
fn eight_processes_lose_no_update_spend_no_claim_twice_and_leave_one_chain() {
    let project = Project::shell();
    let message = |n| format!("request number {n} {}", "long ".repeat(10_000));
    race(&project, "add_user_msg", |n| json!({ "text": message(n) }))
        .into_iter()
        .for_each(|it| drop(it.ok()));
    let card =
        |n| project.card(json!({ "quote": format!("request number {n}"), "userMessages": null }));
    race(&project, "submit_requirement", card).into_iter().for_each(|it| drop(it.ok()));
    for round in 1..=3 {
        project.call("claim").ok();
        let (won, lost): (Vec<_>, Vec<_>) =
            race(&project, "dispatch", |_| json!({})).into_iter().partition(|it| it.status == 0);
        assert_eq!(won.len(), 1);
        lost.into_iter().for_each(|it| drop(it.refused(1, "NO_CLAIM")));
        assert_eq!(project.call("status").ok()["dispatch_count"], round);
    }
    project.sh("fix");
    race(&project, "run_verify", |_| json!({}))
        .into_iter()
        .for_each(|it| assert_eq!(it.ok()["outcome"], "pass"));
    let audit = project.tool("audit", json!({ "verifyChain": true })).ok();
    let counts = ["user_message", "record", "dispatch_baseline", "dispatch"]
        .map(|kind| audit["by_kind"][kind].as_u64().unwrap());
    assert_eq!((counts, &audit["chain"]["ok"]), ([8, 8, 1, 3], &json!(true)));
}

#[test]
fn a_store_and_an_export_of_format_1_still_open() {
    let project = Project::shell();
    std::fs::create_dir(project.home()).unwrap();
    std::fs::copy(source("fixtures/format-1/gate.sqlite"), project.home().join("gate.sqlite"))
        .unwrap();
    let status = project.tool("status", json!({ "sessionId": "frozen" })).ok();
    assert_eq!(
        [&status["verdict"], &status["proof"], &status["card"]["goal"]],
        ["PASS", "exit-code", "Correct prices"]
    );
    assert_eq!(status["stale"], true);
    project.tool("claim", json!({ "sessionId": "frozen" })).refused(1, "CARD_STALE");

    let export = project
        .cli(&["audit", "verify", "--json", source("fixtures/format-1/export").to_str().unwrap()])
        .ok();
    project.submit(json!({})).ok();
    project
        .cli(&["audit", "verify", "--json", "--checkpoint", export["checkpoint"].as_str().unwrap()])
        .ok();
}

/// Adds a record to the plain chain, in the stream of the last record of the kind `beside`.
const ADD_RECORD: &str = r#"
import hashlib, json, sqlite3, sys
db = sqlite3.connect("../home/gate.sqlite")
[(stream,)] = db.execute("SELECT stream FROM records WHERE kind = ? LIMIT 1", [sys.argv[1]])
[(at, last)] = db.execute("SELECT at, line FROM records ORDER BY seq DESC LIMIT 1")
last = json.loads(last)
record = {"v": 1, "seq": last["seq"] + 1, "ts": last["ts"], "type": "decision", "sessionID": "s"}
record |= json.loads(sys.argv[2]) | {"by": "terminal", "stream": stream}
record |= {"mode": "plain", "keyId": None, "prevHash": last["hash"]}
body = json.dumps(record, separators=(",", ":"))[:-1]
line = body + ',"hash":"%s"}' % hashlib.sha256(body.encode()).hexdigest()
db.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?)", [record["seq"], at, stream, record["kind"], line])
db.commit()
"#;

#[test]
fn a_record_of_a_newer_cflow_is_refused_by_name_unless_it_is_only_a_remark() {
    for beside in ["dispatch", "snapshot"] {
        let project = Project::shell().start(json!({}));
        let add = |record: Value| {
            let mut python = project.command("python3");
            assert!(
                python
                    .args(["-c", ADD_RECORD, beside, &record.to_string()])
                    .status()
                    .unwrap()
                    .success()
            );
        };
        add(json!({ "kind": "weather", "remark": true }));
        project.call("check_scope").ok();
        add(json!({ "kind": "approval_revoked" }));
        let refusal = project.call("check_scope").refused(2, "STORE_NEWER");
        assert!(refusal.stdout.contains("approval_revoked"), "{refusal:?}");
        project.json("audit verify").ok();
    }
}
