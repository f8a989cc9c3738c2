//! What only a person may do.

use serde_json::json;

use crate::harness::Project;

/// A real fix that also rewrites the old check, which holds it.
fn held() -> Project {
    let project = Project::new("python").start(json!({}));
    project.sh("fix; sed -i 's/sum(prices)/max(prices)/' shop/price.py; sed -i 's/== 3/== 2/' tests/test_price.py");
    project.call("finish").refused(3, "OLD_TEST_FAILS");
    project
}

#[test]
fn no_decision_is_taken_without_a_terminal() {
    let project = held();
    for command in ["approve", "rebase", "cancel"] {
        project.cli(&[command, "--json"]).refused(1, "NEEDS_TERMINAL");
    }
    assert_eq!(project.at_terminal(&["approve"], "", "").status, 1);
    project.pass().refused(3, "OLD_TEST_FAILS");
}

#[test]
fn an_approval_shows_the_finding_and_the_diff_and_lasts_until_what_it_is_about_changes() {
    let project = held();
    let screen = project.person("approve").stdout;
    assert!(
        screen.contains("test_total") && screen.contains("+    return max(prices)"),
        "{screen}"
    );
    project.sh("echo '# more' >> shop/price.py; cp shop/price.py ../outside/seen");
    project.call("run_verify").ok();
    project.cli(&["check", "--json"]).ok();
    project.sh("sed -i 's/max(prices)/prices[-1]/' shop/price.py");
    project.call("finish").refused(3, "OLD_TEST_FAILS");
    project.sh("cp ../outside/seen shop/price.py");
    assert_eq!(project.call("finish").subjects("APPROVED"), ["tests/test_price.py::test_total"]);
    let records = project.tool("audit", json!({ "type": "decision" })).ok();
    let approval =
        records["events"].as_array().unwrap().iter().find(|it| it["kind"] == "approved").unwrap();
    assert_eq!(approval["by"], "terminal");
}

#[test]
fn an_edit_while_the_question_is_on_screen_voids_the_answer() {
    let project = Project::shell().start(json!({}));
    project.sh("fix; echo harmless > stray");
    let reply = project.at_terminal(&["approve"], "echo harmful > stray", "y");
    assert!(reply.status == 1 && reply.stdout.contains("SUPERSEDED"), "{reply:?}");
    project.call("check_scope").refused(1, "OUT_OF_SCOPE");
}

#[test]
fn one_path_can_be_approved_as_it_stands() {
    let project = Project::shell().start(json!({}));
    project.sh("fix; echo a > mine; echo b > stray");
    assert_eq!(project.at_terminal(&["approve", "mine"], "", "y").status, 0);
    assert_eq!(project.dispatch().subjects("OUT_OF_SCOPE"), ["stray"]);
    project.sh("rm stray");
    project.dispatch().ok();
    project.sh("echo c > mine");
    project.call("finish").refused(1, "OUT_OF_SCOPE");
}

#[test]
fn a_failing_test_cannot_be_approved() {
    let project = Project::new("python").start(json!({}));
    project.sh("fix; sed -i 's/sum(prices)/max(prices)/' shop/price.py");
    project.call("finish").refused(1, "TEST_FAILED");
    assert!(project.at_terminal(&["approve"], "", "y").stdout.contains("NOTHING_TO_DO"));
}

#[test]
fn a_hold_of_check_can_be_released_too() {
    let project = Project::shell();
    project.sh("fix; echo 'timeout = \"1m\"' > cflow.toml");
    let check = ["check", "--json", "--verify", "sh check.sh"];
    project.cli(&check).refused(3, "POLICY_CHANGED");
    project.person("approve");
    project.cli(&check).ok();
}

#[test]
fn only_a_persons_bypass_waives_the_control_and_only_for_one_dispatch() {
    let project = Project::shell();
    project.sh("fix");
    project.submit(json!({})).ok();
    project.tool("bypass", json!({ "on": true })).refused(1, "CONFIRMATION_REQUIRED");
    let request = json!({ "on": true, "confirmed": true, "reason": "only a comment" });
    assert_eq!(project.tool("bypass", request.clone()).ok()["granted"], false);
    project.dispatch().ok();
    project.sh("echo '# why' >> discount.sh");
    project.call("finish").refused(1, "NO_WITNESS");

    let grant = || {
        project.tool("bypass", request.clone()).ok();
        assert!(project.person("approve").stdout.contains("only a comment"));
    };
    grant();
    (0..2).for_each(|_| drop(project.dispatch().ok()));
    project.call("finish").refused(1, "NO_WITNESS");
    grant();
    project.submit(json!({})).ok();
    project.call("finish").refused(1, "NO_WITNESS");
    grant();
    let verdict = project.call("finish").ok();
    assert_eq!((&verdict["bypassed"], &verdict["proof"]), (&json!(true), &json!("preserved")));
}

#[test]
fn a_pull_is_one_finding_and_a_rebase_keeps_the_tasks_own_work() {
    let project = Project::shell();
    project.sh("git clone -q . ../up; cd ../up; for n in 1 2 3; do echo $n > theirs$n; done; echo out > .gitignore; git add -A; git commit -qm theirs");
    let project = project.start(json!({}));
    project.sh("fix; git commit -qam fix; git pull -q --rebase ../up main");
    let moved = project.call("finish").refused(3, "BASE_MOVED");
    assert_eq!(moved.json["findings"].as_array().unwrap().len(), 1);
    project.sh("echo x > stray");
    project.person("rebase");
    project.sh("echo x > out");
    assert_eq!(project.call("check_scope").json["checked"], json!(["discount.sh", "stray"]));
    project.sh("rm stray");
    project.call("finish").ok();
}

#[test]
fn a_branch_switch_moves_the_base_and_a_new_branch_does_not() {
    let project = Project::shell();
    project.sh("git checkout -qb other; echo x > theirs; git add -A; git commit -qm theirs; git checkout -q main");
    let project = project.start(json!({}));
    project.sh("git checkout -qb work; fix; git commit -qam fix; git commit -q --amend -m better");
    project.call("check_scope").ok();
    project.sh("git checkout -q other");
    assert!(
        project.call("check_scope").refused(3, "BASE_MOVED").subjects("OUT_OF_SCOPE").is_empty()
    );
}

#[test]
fn cancel_closes_the_task_without_a_pass() {
    let project = Project::shell().start(json!({}));
    project.sh("fix; echo x > stray");
    project.person("cancel");
    project.call("finish").refused(1, "NOT_DISPATCHED");
    assert_eq!(project.read("stray"), "x\n");
    project.tool("start", project.card(json!({ "sessionId": "new" }))).ok();
}

#[test]
fn prune_frees_what_is_closed_and_keeps_what_is_open() {
    let project = Project::shell();
    project.write("big", vec![7; 5 << 20]);
    let project = project.start(json!({}));
    project.sh("fix");
    project.call("finish").ok();
    project.sh("rm big; git checkout -q .");
    let project = project.start(json!({}));
    project.sh("fix");
    assert!(project.cli(&["prune", "--json"]).ok()["payloads"] == 0);
    let pruned = project.cli(&["prune", "--json", "--older-than", "0s"]).ok();
    assert!(
        pruned["bytes"].as_u64() > Some(5 << 20) && pruned["payloads"].as_u64() > Some(0),
        "{pruned}"
    );
    project.call("finish").ok();
    project.cli(&["audit", "verify", "--json"]).ok();
}

#[test]
fn an_accepted_old_failure_is_not_asked_about_again_until_it_has_passed() {
    let project = Project::new("python");
    let check = || project.cli(&["check", "--json"]);
    project.sh("echo one > README.md");
    check().refused(3, "ALREADY_FAILING");
    project.person("approve");
    project.sh("git add -A; git commit -qm one; echo two > README.md");
    check().ok();
    project.cli(&["prune", "--older-than", "0s", "--json"]).ok();
    project.sh("echo three > README.md");
    check().ok();
    project.sh("fix");
    check().ok();
    project.sh("git checkout shop");
    check().refused(3, "ALREADY_FAILING");
}
