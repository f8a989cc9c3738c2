//! The audit record: tampering, keys, secrets and export.

use serde_json::json;

use crate::harness::{Project, source};

const KEY: &str = "a key of sixteen letters";
const VERIFY: [&str; 3] = ["audit", "verify", "--json"];

fn proved(key: Option<&str>) -> Project {
    let mut project = Project::shell();
    project.env.extend(key.map(|key| ("CFLOW_AUDIT_KEY", key.to_owned())));
    let project = project.start(json!({}));
    project.sh("fix");
    project.call("run_verify").ok();
    project
}

#[test]
fn an_edited_removed_reordered_or_forged_record_is_found_and_blocks_pass() {
    for tamper in [
        "UPDATE records SET line = replace(line, 'discount.sh', '**') WHERE kind = 'record'",
        "DELETE FROM records WHERE kind = 'claimed'",
        "UPDATE records SET seq = -seq WHERE seq IN (2, 3); UPDATE records SET seq = 5 + seq WHERE seq < 0",
        "UPDATE records SET stream = 'elsewhere' WHERE kind = 'claimed'",
        "INSERT INTO records SELECT (SELECT max(seq) + 1 FROM records), at, stream, kind, line FROM records WHERE kind = 'claimed'",
    ] {
        for key in [None, Some(KEY)] {
            let project = proved(key);
            assert_eq!(
                project.cli(&VERIFY).ok()["mode"],
                if key.is_some() { "hmac" } else { "plain" }
            );
            project.sql(tamper);
            project.cli(&VERIFY).refused(1, "CHAIN_BROKEN");
            project.tool("audit", json!({ "verifyChain": true })).refused(1, "CHAIN_BROKEN");
            project.pass().refused(1, "CHAIN_BROKEN");
        }
    }
}

#[test]
fn an_edited_test_report_is_not_reused() {
    let project = proved(None);
    project.sql("UPDATE payloads SET body = replace(body, 'exited', 'exited ')");
    project.call("run_verify").refused(1, "CHAIN_BROKEN");
}

#[test]
fn a_checkpoint_finds_a_chain_that_was_cut_off() {
    let project = proved(None);
    let checkpoint = project.cli(&["audit", "checkpoint"]).stdout;
    let verify = || project.cli(&[&VERIFY[..], &["--checkpoint", &checkpoint]].concat());
    verify().ok();
    project.sql("DELETE FROM records WHERE seq > 4");
    project.cli(&VERIFY).ok();
    verify().refused(1, "CHAIN_BROKEN");
    project.cli(&[&VERIFY[..], &["--checkpoint", "4:abc"]].concat()).refused(2, "BAD_CHECKPOINT");
}

#[test]
fn a_keyed_chain_takes_no_record_without_its_key() {
    let mut project = proved(Some(KEY));
    project.env.clear();
    project.call("claim").refused(1, "AUDIT_KEY_REQUIRED");
    project
        .tool("add_user_msg", json!({ "sessionId": "new", "text": "hello" }))
        .refused(1, "AUDIT_KEY_REQUIRED");
    project.cli(&VERIFY).refused(1, "AUDIT_KEY_REQUIRED");
    for (key, status, code) in
        [("another key, just as long", 1, "AUDIT_KEY_REQUIRED"), ("short", 2, "BAD_AUDIT_KEY")]
    {
        project.write("../home/audit.key", key);
        project.pass().refused(status, code);
    }
    project.write("../home/audit.key", format!("{KEY}\r\n"));
    project.pass().ok();
}

#[test]
fn evidence_from_before_the_key_is_not_believed_under_it() {
    let mut project = proved(None);
    project.env.insert("CARLOS_FLOW_AUDIT_KEY", KEY.into());
    project.pass().refused(1, "NO_EVIDENCE");
    project.call("finish").ok();
    assert!(project.cli(&VERIFY).ok()["unkeyed"].as_u64() > Some(0));
}

#[test]
fn no_secret_or_user_name_reaches_the_store_or_an_export() {
    let secret = format!("ghp_{}", "s3cret".repeat(6));
    let mut project = Project::new("python");
    project.env.extend([
        ("SECRET", secret.clone()),
        ("CFLOW_AUDIT_KEY", KEY.into()),
        ("HOME", project.top.display().to_string()),
    ]);
    let said = format!("Fix the login with {secret} and {KEY}");
    project.tool("trigger_check", json!({ "message": format!("走门禁 {said}") })).ok();
    project.tool("add_user_msg", json!({ "text": said })).ok();
    project
        .submit(json!({ "verify": { "cmd": format!("TOKEN={secret} pytest") } }))
        .refused(1, "SECRET_IN_COMMAND");
    project.cli(&[
        "check",
        "--json",
        "--base",
        "HEAD",
        "--verify",
        &format!("TOKEN={secret} pytest"),
    ]);
    let text = format!("FLOW_CARD: {{password: 'hunter2-s3cret', '{secret}': 1}}");
    let card = project
        .submit(json!({ "goal": said, "quote": said, "acceptance": [said], "cardText": text }))
        .ok();
    assert_eq!(card["card"]["goal"], "Fix the login with [redacted] and [redacted]");
    project.call("claim").ok();
    project.tool("dispatch", json!({ "message": said, "run": true })).ok();
    project.write("tests/test_leak.py", "import os, pytest\n@pytest.mark.parametrize('it', [os.environ['SECRET']])\ndef test_token(it):\n    assert not it\n");
    project.call("run_verify").refused(1, "TEST_FAILED");
    project.tool("save_result", json!({ "stdout": said, "stderr": said })).ok();
    project.tool("bypass", json!({ "on": true, "confirmed": true, "reason": said })).ok();
    project.tool("verdict", json!({ "verdict": "LOCAL", "notes": said, "role": said })).ok();
    project.tool("finish", json!({ "giveUp": true, "reason": said }));
    project.cli(&["audit", "export", "--json", "../export"]).ok();

    let holders =
        |text: &str, places: &str| project.sh(&format!("grep -rlaF '{text}' {places} || true"));
    assert_ne!(holders("[redacted]", "../home/gate.sqlite ../export"), "");
    assert_eq!(
        holders("s3cret", "../home ../export --exclude-dir=scratch")
            + &holders(KEY, "../home ../export"),
        ""
    );
    assert_eq!(holders(project.top.to_str().unwrap(), "../export"), "");
}

#[test]
fn an_export_has_a_file_for_each_local_day_and_one_chain_across_them() {
    let mut project = Project::shell();
    std::fs::create_dir(project.home()).unwrap();
    std::fs::copy(source("fixtures/format-1/gate.sqlite"), project.home().join("gate.sqlite"))
        .unwrap();
    project.submit(json!({})).ok();
    // The fixture was written at noon UTC on 2 January, which is the next day in this zone.
    project.env.insert("TZ", "XYZ-14".into());
    let on = |date: &str| {
        project.cli(&["audit", "show", "--json", "--date", date]).ok()["total"].as_u64().unwrap()
    };
    assert!(on("2026-01-02") == 0 && on("2026-01-03") > 0);
    let today = project.cli(&["flow_audit", r#"{"limit":1}"#]).ok();
    assert_eq!(
        (&today["total"], today["events"][0]["kind"].as_str()),
        (&json!(2), Some("accepted"))
    );

    let export = || project.cli(&["audit", "export", "--json", "../export"]);
    let verify = || project.cli(&["audit", "verify", "--json", "../export"]);
    assert_eq!(export().ok()["files"].as_array().unwrap().len(), 2);
    project.call("claim").ok();
    assert_eq!(export().ok()["records"], verify().ok()["total"]);
    let by_day = project.cli(&VERIFY).ok()["byDay"].clone();
    assert!(by_day[0]["date"] == "2026-01-03" && by_day == verify().ok()["byDay"]);
    project.sh(r"sed -i 's/$/\r/' ../export/*");
    verify().ok();
    export().refused(1, "WOULD_OVERWRITE");
    project.sh("sed -i '$d' ../export/2026-01-03.jsonl");
    verify().refused(1, "CHAIN_BROKEN");
    project.cli(&["audit", "verify", "--json", "../outside"]).refused(2, "BAD_FOLDER");
}

#[test]
fn carlos_flows_logs_verify_across_days_and_shards() {
    let project = Project::shell();
    let writer = r#"
        const [fs, crypto] = ['fs', 'crypto'].map(require);
        let prevHash = '0'.repeat(64);
        for (const file of ['2026-01-01', '2026-01-01.2', '2026-01-01.10', '2026-01-02']) {
          const [ts, event] = ['2026-01-01T00:00:00.000Z', { kind: 'record', goal: '修复', ratio: 1e21 }];
          const hash = crypto.createHash('sha256').update(ts + 'rundemo' + JSON.stringify(event) + prevHash).digest('hex');
          fs.writeFileSync(`${file}.jsonl`, JSON.stringify({ ts, type: 'run', sessionID: 'demo', ...event, prevHash, hash }) + '\n');
          prevHash = hash;
        }"#;
    project.write("writer.js", writer);
    project.sh("cd ../outside; node ../repo/writer.js");
    let verify = || project.cli(&["audit", "verify", "--json", "../outside"]);
    let report = verify().ok();
    assert_eq!((&report["total"], &report["format"]), (&json!(4), &json!("carlos-flow")));
    project.sh("rm ../outside/2026-01-01.2.jsonl");
    assert_eq!(verify().refused(1, "CHAIN_BROKEN").json["brokenAt"][0]["position"], 2);
}
