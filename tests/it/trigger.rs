//! The trigger, and the activation gate that it opens.

use serde_json::{Value, json};

use crate::harness::Project;

fn say(project: &Project, session: &str, message: &str) -> Value {
    project.tool("trigger_check", json!({ "sessionId": session, "message": message })).ok()
}

#[test]
fn activation_holds_until_the_card_is_whole() {
    let project = Project::shell();
    let reply = say(&project, "s", "走门禁，修复折扣计算");
    assert_eq!(
        (&reply["activated"], &reply["pending_fields"]),
        (&json!(true), &json!(["scope", "acceptance", "verify.cmd"]))
    );
    project.call("claim").refused(1, "ACTIVATION_PENDING");
    project.tool("verdict", json!({ "verdict": "LOCAL" })).refused(1, "ACTIVATION_PENDING");
    for (field, pending) in
        [("scope", "scope"), ("acceptance", "acceptance"), ("verify", "verify.cmd")]
    {
        let half = project
            .submit(json!({ field: null, "quote": "修复折扣计算", "userMessages": null }))
            .ok();
        assert_eq!(half["state"]["activation_pending"], json!([pending]));
        project.call("claim").refused(1, "ACTIVATION_PENDING");
        project.pass().refused(1, "ACTIVATION_PENDING");
    }
    project.submit(json!({})).ok();
    project.dispatch().ok();
    let kinds = &project.call("audit").ok()["by_kind"];
    assert_eq!(
        ["activation", "activation_gate_held", "activation_released"].map(|it| &kinds[it]),
        [1, 3, 1]
    );
}

#[test]
fn an_ordinary_card_is_not_gated_and_is_not_replaced() {
    let project = Project::shell();
    project.submit(json!({ "goal": "start the workflow", "verify": null })).ok();
    assert_eq!(say(&project, "s", "start the workflow")["activated"], false);
    assert_eq!(project.call("claim").ok()["card"]["scope"], json!(["discount.sh"]));
}

#[test]
fn a_question_or_a_dry_run_activates_nothing() {
    let project = Project::shell();
    let dry = project
        .tool("trigger_check", json!({ "message": "start the workflow", "execute": false }))
        .ok();
    let question = say(&project, "s", "explain the workflow");
    for reply in [dry, question] {
        assert_eq!(
            [&reply["should_trigger"], &reply["execute_suppressed"], &reply["has_card"]],
            [true, true, false]
        );
    }
}

#[test]
fn the_cooldown_is_each_sessions_own_and_reports_the_true_score() {
    let project = Project::shell();
    say(&project, "a/b", "走门禁");
    let again = say(&project, "a/b", "走门禁");
    assert_eq!((&again["decision"], &again["score"]), (&json!("throttled"), &json!(17)));
    assert_eq!(say(&project, "a_b", "走门禁")["activated"], true);
}

#[test]
fn the_config_file_adds_words_and_a_bad_one_only_warns() {
    let project = Project::shell();
    assert_eq!(say(&project, "1", "请评审")["decision"], "ignore");
    project.write("../home/trigger-config.json", "\u{FEFF}{\"keywordWeights\": {\"评审\": 8}}");
    assert_eq!(
        [&say(&project, "2", "请评审")["decision"], &say(&project, "3", "走门禁")["decision"]],
        ["trigger", "trigger"]
    );
    project.write("trigger-config.json", "{\"triggerThreshold\": \"high\"}");
    let reply = say(&project, "4", "走门禁");
    assert_eq!(
        [&reply["decision"], &reply["findings"][0]["code"]],
        ["trigger", "BAD_TRIGGER_CONFIG"]
    );
}
