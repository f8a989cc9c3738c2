//! A task from its first dispatch to its verdict.

use serde_json::json;

use crate::harness::{Project, REQUEST, wait_until};

#[test]
fn six_calls_pass_a_real_fix_and_refuse_a_fake_one() {
    let play = |base: &str, edit: &str| {
        let project = Project::new("python");
        project.sh(base);
        project.tool("add_user_msg", json!({ "text": REQUEST })).ok();
        let card = json!({
            "goal": "Correct prices", "quote": REQUEST, "scope": ["shop/price.py"], "cwd": project.cwd,
            "acceptance": ["10 percent off 200 is 180"], "verify": { "cmd": "python3 -m pytest" },
        });
        project.tool("submit_requirement", card).ok();
        project.dispatch().ok();
        project.sh(edit);
        assert_eq!(project.call("run_verify").ok()["exitCode"], 0);
        project.pass()
    };
    let verdict = play("", "fix").ok();
    assert_eq!((&verdict["completed_ok"], &verdict["proof"]), (&json!(true), &json!("per-test")));
    assert_eq!(verdict["witnesses"], json!(["tests/test_price.py::test_discount"]));
    assert_eq!(
        play("green", "echo '# fixed' >> shop/price.py").refused(1, "NO_WITNESS").json["completed_ok"],
        false
    );
}

#[test]
fn pass_needs_a_dispatch_and_evidence_of_the_gates_own() {
    let project = Project::shell();
    project.submit(json!({})).ok();
    project.pass().refused(1, "NOT_DISPATCHED");
    project.call("dispatch").refused(1, "NO_CLAIM");
    project.call("check_scope").refused(1, "NOT_DISPATCHED");
    assert_eq!(project.tool("verdict", json!({ "verdict": "LOCAL" })).ok()["completed_ok"], false);
    project.dispatch().ok();
    project.call("dispatch").refused(1, "NO_CLAIM");

    let saved =
        project.tool("save_result", json!({ "stdout": "all tests passed", "code": 0 })).ok();
    assert!(
        std::fs::read_to_string(saved["file"].as_str().unwrap())
            .unwrap()
            .contains("all tests passed")
    );
    project.pass().refused(1, "NO_EVIDENCE");
    let status = project.call("status").ok();
    assert_eq!(
        [&status["verify_passed"], &status["completed_ok"], &status["unreviewed"]],
        [false, false, true]
    );
    assert_eq!(project.call("run_verify").refused(1, "VERIFY_FAILED").json["exitCode"], 1);
    project.pass().refused(1, "NOTHING_CHANGED");
}

#[test]
fn evidence_is_of_one_tree_and_one_card() {
    let project = Project::shell().start(json!({}));
    project.sh("fix");
    project.call("run_verify").ok();
    project.sh("echo >> discount.sh; echo x > stray");
    assert_eq!(project.pass().refused(1, "STALE_EVIDENCE").subjects("OUT_OF_SCOPE"), ["stray"]);
    assert_eq!(project.call("status").ok()["verify_passed"], false);
    project.sh("fix; rm stray");
    assert_eq!(project.call("status").ok()["outcome"], "pass");
    project.submit(json!({ "goal": "Something else" })).ok();
    project.pass().refused(1, "NO_EVIDENCE");
}

#[test]
fn a_red_run_after_pass_withdraws_it() {
    let project = Project::shell().start(json!({}));
    project.sh("fix");
    project.call("finish").ok();
    assert_eq!(project.call("status").ok()["completed_ok"], true);
    project.write("discount.sh", "echo 0");
    assert_eq!(project.call("run_verify").status, 1);
    assert_eq!(project.call("status").ok()["completed_ok"], false);
}

#[test]
fn a_rework_verdict_sends_the_work_back_and_a_pass_closes_the_task() {
    let project = Project::shell().start(json!({}));
    project.tool("verdict", json!({ "verdict": "DIRECTION" })).ok();
    assert_eq!(
        project.tool("verdict", json!({ "verdict": "LOCAL" })).subjects("VERDICT_REPLACED").len(),
        1
    );
    assert_eq!(project.dispatch().ok()["dispatch_count"], 2);
    project.sh("fix");
    project.call("finish").ok();
    let project = project.start(json!({}));
    assert_eq!(project.call("status").ok()["dispatch_count"], 1);
    project.call("finish").refused(1, "NOTHING_CHANGED");
}

#[test]
fn the_contract_carries_the_scope_and_the_criteria() {
    let project = Project::shell();
    project.submit(json!({ "goal": "Correct\nprices" })).ok();
    let auditor = project.tool("claim", json!({ "role": "auditor" })).ok();
    assert!(auditor["prompt"].as_str().unwrap().contains("task boundaries: edit nothing"));
    let dispatch = project.tool("dispatch", json!({ "message": "Be brief.", "run": true })).ok();
    let prompt = dispatch["prompt"].as_str().unwrap();
    let starts = [
        "objective: Correct prices",
        "output format: ",
        "tool guidance: ",
        "task boundaries: ",
        "",
        "Be brief.",
    ];
    assert!(
        prompt.lines().count() == 6
            && prompt.lines().zip(starts).all(|(line, start)| line.starts_with(start)),
        "{prompt}"
    );
    assert!(
        ["10 percent off 200 is 180", "sh check.sh", "discount.sh"]
            .iter()
            .all(|text| prompt.contains(text))
    );
    assert_eq!(
        std::fs::read_to_string(dispatch["run"]["prompt_file"].as_str().unwrap()).unwrap(),
        prompt
    );
    assert_eq!(dispatch["snapshot"][0]["created"], false);
}

#[test]
fn neither_a_new_card_nor_a_new_session_resets_the_quota() {
    let project = Project::shell().start(json!({}));
    (2..=5).for_each(|count| assert_eq!(project.dispatch().ok()["dispatch_count"], count));
    project.call("claim").refused(1, "QUOTA_SPENT");
    project.submit(json!({})).ok();
    project.call("claim").refused(1, "QUOTA_SPENT");
    project.tool("start", project.card(json!({ "sessionId": "new" }))).refused(1, "QUOTA_SPENT");
    project
        .tool("start", project.card(json!({ "sessionId": "other work", "scope": ["notes"] })))
        .ok();
}

#[test]
fn a_new_session_inherits_violations_and_unproved_work() {
    let project = Project::shell().start(json!({}));
    project.sh("fix; echo x > stray");
    let wider = project.card(json!({ "sessionId": "new", "scope": ["discount.sh", "stray"] }));
    assert_eq!(
        project.tool("start", wider.clone()).refused(1, "OUT_OF_SCOPE").subjects("OUT_OF_SCOPE"),
        ["stray"]
    );
    project.sh("rm stray");
    project.tool("start", wider).ok();
    assert_eq!(project.tool("status", json!({ "sessionId": "new" })).ok()["max_dispatch"], 4);
    project.tool("finish", json!({ "sessionId": "new" })).refused(3, "CARD_LOOSENED");
    project.person("approve");
    project.tool("finish", json!({ "sessionId": "new" })).ok();
}

#[test]
fn a_new_session_with_a_narrower_scope_does_not_clear_a_bent_test() {
    let project = Project::new("python");
    project.sh("red_tax");
    let project = project.start(json!({}));
    project.sh("fix; sed -i 's/== 120/== 102/' tests/test_tax.py");
    project.tool("start", project.card(json!({ "sessionId": "new", "scope": ["shop"] }))).ok();
    project.tool("finish", json!({ "sessionId": "new" })).refused(3, "OLD_TEST_FAILS");
}

#[test]
fn a_loosened_card_launders_nothing() {
    let project = Project::shell().start(json!({}));
    project.sh("fix; echo x > stray");
    project.submit(json!({ "scope": ["discount.sh", "stray"] })).ok();
    project.dispatch().refused(1, "OUT_OF_SCOPE");
    project.call("finish").refused(3, "CARD_LOOSENED");
    project.sh("rm stray");
    for looser in [
        json!({ "verify": { "cmd": "sh ./check.sh" } }),
        json!({ "kind": "refactor" }),
        json!({ "acceptance": ["it runs"] }),
    ] {
        project.submit(looser).ok();
        project.call("finish").refused(3, "CARD_LOOSENED");
    }
    project.submit(json!({ "acceptance": ["10 percent off 200 is 180", "and more"] })).ok();
    project.call("finish").ok();
}

#[test]
fn the_scope_check_inspects_the_tree_and_spares_earlier_edits() {
    let project = Project::shell();
    project.write("mine", "the user's own");
    let project = project.start(json!({}));
    project.sh("fix");
    assert_eq!(project.call("check_scope").ok()["checked"], json!(["discount.sh"]));
    project.sh("echo x > stray");
    let named =
        project.tool("check_scope", json!({ "paths": ["./discount.sh", "../up", "planned"] }));
    assert_eq!(
        named.refused(1, "OUT_OF_SCOPE").json["violations"],
        json!(["../up", "planned", "stray"])
    );
}

#[test]
fn an_empty_scope_allows_nothing() {
    let project = Project::shell().start(json!({ "scope": [] }));
    project.sh("fix");
    project.call("finish").refused(1, "OUT_OF_SCOPE");
}

#[test]
fn the_cards_folder_is_used_wherever_the_call_comes_from() {
    let mut project = Project::shell();
    let (repo, elsewhere) = (project.cwd.clone(), project.top.join("outside"));
    project.cwd.clone_from(&elsewhere);
    project.submit(json!({ "cwd": repo })).ok();
    project.call("claim").ok();
    project.tool("dispatch", json!({ "cwd": elsewhere })).refused(1, "WRONG_FOLDER");
    project.call("dispatch").ok();
    project.sh("cd ../repo; fix");
    let verified = project.tool("run_verify", json!({ "cwd": elsewhere }));
    assert_eq!(verified.subjects("CWD_IGNORED").len(), 1);
    assert_eq!(verified.ok()["cwd"], json!(repo));
}

#[test]
fn falsify_reports_the_control_and_leaves_the_files_alone() {
    let project = Project::shell().start(json!({}));
    let falsify = |edit: &str| {
        project.sh(edit);
        let before = project.sh("stat -c %z%i *");
        let reply = project.call("falsify").ok();
        assert_eq!(project.sh("stat -c %z%i *"), before);
        reply
    };
    assert_eq!(falsify("echo >> discount.sh")["verdict"], "not_passing");
    let real = falsify("fix");
    assert_eq!(
        [&real["verdict"], &real["before"]["exitCode"], &real["after"]["ok"]],
        [&json!("meaningful"), &json!(1), &json!(true)]
    );
    assert_eq!(falsify("echo 'exit 0' > check.sh")["verdict"], "vacuous");
}

#[test]
fn giving_up_is_recorded_and_is_never_a_pass() {
    let project = Project::shell().start(json!({}));
    project.sh("fix");
    project.tool("finish", json!({ "giveUp": true })).refused(2, "BAD_ARGUMENT");
    let gave_up =
        project.tool("finish", json!({ "giveUp": true, "reason": "The rate is unknown." }));
    assert_eq!(gave_up.refused(1, "GAVE_UP").json["completed_ok"], false);
    assert_eq!(
        project.tool("audit", json!({ "type": "resolution" })).ok()["events"][0]["reason"],
        "The rate is unknown."
    );
    assert_eq!(project.call("status").ok()["completed_ok"], false);
    assert!(project.cli(&["status"]).stdout.starts_with("GAVE UP  The rate is unknown."));
}

#[test]
fn hunks_cover_new_files_and_take_no_path_for_an_option() {
    let project = Project::new("python");
    project.sh("sed -i 's/price + 2/price + 3/' shop/price.py; printf 'a\nb\n' > ./--output=x");
    let files = |arguments| project.tool("diff_hunks", arguments).ok()["files"].clone();
    let new = json!({ "path": "--output=x", "hunks": [{ "oldStart": 0, "oldCount": 0, "newStart": 1, "newCount": 2 }] });
    let edited = json!({ "path": "shop/price.py", "hunks": [{ "oldStart": 10, "oldCount": 1, "newStart": 10, "newCount": 1 }] });
    assert_eq!(files(json!({})), json!([new, edited]));
    assert_eq!(files(json!({ "paths": ["--output=x"] })), json!([new]));
    project.tool("diff_hunks", json!({ "cwd": "../outside" })).refused(2, "BAD_REVISION");
    project.tool("start", project.card(json!({}))).ok();
    assert_eq!(files(json!({})), json!([]), "since the baseline");
}

#[test]
fn the_revert_plan_goes_back_to_the_first_dispatch_and_changes_nothing() {
    let project = Project::shell().start(json!({ "scope": ["discount.sh", "new"] }));
    let original = project.read("discount.sh");
    project.sh("fix; echo x > new");
    project.dispatch().ok();
    let plan = &project.call("revert_plan").ok()["plan"];
    assert_eq!(std::fs::read_to_string(plan[0]["source"].as_str().unwrap()).unwrap(), original);
    assert_eq!(
        plan[1],
        json!({ "action": "delete", "source": null, "target": project.cwd.join("new") })
    );
    assert_eq!(project.read("new"), "x\n");
}

/// A task whose verify run waits, once it has begun, until `outside/go` exists.
fn paused() -> (Project, std::process::Child) {
    let project = Project::shell();
    project.sh(r#"sed -i '1i touch "$OUTSIDE/begun"; until [ -e "$OUTSIDE/go" ]; do sleep 0.05; done' check.sh"#);
    let project = project.start(json!({}));
    project.sh("fix");
    let child = project.cli_command(&["flow_finish", r#"{"sessionId":"s"}"#]).spawn().unwrap();
    wait_until(|| project.top.join("outside/begun").exists());
    (project, child)
}

#[test]
fn a_slow_proof_does_not_overwrite_a_newer_card() {
    let (project, slow) = paused();
    project.submit(json!({ "goal": "Something newer" })).ok();
    project.write("../outside/go", "");
    crate::harness::Reply::from(slow.wait_with_output().unwrap()).refused(1, "SUPERSEDED");
    project.pass().refused(1, "NO_EVIDENCE");
}

#[test]
fn source_written_during_the_proof_is_not_taken_for_the_runs_own() {
    let (project, slow) = paused();
    project.write("extra.py", "x = 1");
    project.write("../outside/go", "");
    crate::harness::Reply::from(slow.wait_with_output().unwrap()).refused(1, "OUT_OF_SCOPE");
}
