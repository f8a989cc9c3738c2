//! Stores that a released cflow wrote in the middle of its work, carried on by this one.

use serde_json::{Value, json};

use crate::harness::{Project, source};

/// One open task in each format of the gate's store, with a checkpoint of its chain.
const KEYED: [(&str, &str); 2] = [
    ("keyed-1", "1:32:d93bd8ffc52d1bed539fb1fa523ef35cc44f5bc7114fc904d3315beb1d02afc4"),
    ("keyed-2", "1:49:9a624b1a0fd7832ff7ede3566d959a448aaf073ded65b2bb7c4548cd5cc628b2"),
];

fn frozen(path: &str) -> Vec<u8> {
    std::fs::read(source("fixtures").join(path)).unwrap()
}

/// The work tree of the task `frozen`, as its agent left it, and the gate's home.
fn with_open_task(fixture: &str) -> Project {
    let mut project = Project::without_git("shell", ".");
    project.env.insert("CFLOW_AUDIT_KEY", "the key of the frozen chain".into());
    project.write("notes/draft.txt", "first draft\n");
    project.sh("fix; echo stray > stray; ln -s notes/draft.txt latest");
    project.sh("chmod 644 *.sh stray; chmod 755 notes/draft.txt");

    // The gate names a tree's folder, so it is made to open one before the old data moves in.
    project.submit(json!({})).ok();
    let objects = source("fixtures").join(fixture).join("objects");
    project.sh(&format!(
        "cd ../home; rm gate.sqlite*; cd trees/*/; rm -rf objects stat-cache; cp -r {objects:?} ."
    ));
    project.write("../home/gate.sqlite", frozen(&format!("{fixture}/gate.sqlite")));
    // Records name paths from the user's home, so this moves the task to the present project.
    project.sql(&format!("UPDATE settings SET value = '{}'", project.top.display()));
    project
}

#[test]
fn a_keyed_store_of_each_format_keeps_its_evidence_and_its_approval() {
    for (fixture, checkpoint) in KEYED {
        let mut project = with_open_task(fixture);
        let checkpoint = format!("cflow-checkpoint:{checkpoint}");
        let chain = project.json_with("audit verify --checkpoint", &[&checkpoint]).ok();
        assert_eq!(chain["mode"], "hmac");
        let pass =
            |session| project.tool("verdict", json!({ "sessionId": session, "verdict": "PASS" }));
        pass("dropped").refused(1, "NOT_DISPATCHED");
        let passed = pass("frozen");
        assert_eq!(passed.subjects("APPROVED"), ["stray"]);
        assert_eq!(passed.ok()["proof"], "exit-code");
        project.env.clear();
        project.tool("status", json!({ "sessionId": "frozen" })).refused(1, "AUDIT_KEY_REQUIRED");
    }
}

#[test]
fn objects_of_format_1_give_back_content_modes_and_links() {
    let project = with_open_task("keyed-1");
    project.sh("rm -r latest notes");
    project.json("undo --yes --session frozen").ok();
    assert_eq!(
        project.sh("ls; readlink latest; test -x latest; cat latest discount.sh"),
        "check.sh\ndiscount.sh\nlatest\nnotes\nnotes/draft.txt\nfirst draft\necho $(($1 - $2))\n"
    );
}

#[test]
fn ledgers_of_format_1_replay_and_an_interrupted_run_is_reconciled() {
    let project = Project::shell();
    project.write(".cflow/cflow.sqlite", frozen("crashed-1/cflow.sqlite"));
    let runs = project.json("runs list").ok()["runs"].take();
    let show = |run: &Value| project.json_with("runs show", &[run["runId"].as_str().unwrap()]);
    let statuses = runs.as_array().unwrap().iter().map(|run| show(run).ok()["status"].take());
    assert_eq!(
        Vec::from_iter(statuses),
        ["running", "completed", "completed", "cancelled", "failed"]
    );
    assert_eq!(show(&runs[4]).step("after")["status"], "blocked");

    let id = project.last_run();
    project.json(&format!("runs resume {id}")).refused(3, "NEEDS_RECONCILIATION");
    let input = project.json(&format!("runs resolve {id} --accept 5")).result();
    assert_eq!(input["upstream"][0]["output"], 5);
    assert_eq!(input["resources"][0]["resourceId"], "shop-staging");

    // The agent is installed nowhere: the published plan has it pinned.
    project.write("go", "");
    assert_eq!(
        project.json("flow run risky --resources staging").result()["upstream"][0]["output"],
        7
    );
}

#[test]
fn a_store_of_format_2_keeps_its_key_and_carries_its_subflows_on() {
    let project = Project::shell();
    project.write(".cflow/cflow.sqlite", frozen("flows-2/cflow.sqlite"));
    let again = project.json("flow run outer --once frozen").refused(3, "ALREADY_STARTED");
    assert_eq!(again.subjects("APPROVAL_REQUIRED"), ["loop/ask"]);
    let run = project.json(&format!("runs approve {}", project.last_run()));
    assert_eq!(run.json["children"]["loop"]["round"], 2);
    assert_eq!(run.result(), 2);
}
