//! Turns without a task, and how turns and tasks hand their work to one another.

use serde_json::json;

use crate::harness::{Project, REQUEST};
use crate::hooks::DONE;

const NEXT_REQUEST: &str = "Now correct the tax";
const BREAK_TOTAL: &str = "sed -i 's/sum(prices)/0/' shop/price.py";
/// A fix with its test, in files of their own.
const ADD_FEE: &str = r"printf 'def fee(price):\n    return price // 50\n' > billing/fee.py
    printf 'from billing.fee import fee\n\n\ndef test_fee():\n    assert fee(200) == 4\n' > tests/test_fee.py";

impl Project {
    fn checked_every_turn() -> Self {
        let project = Self::shell();
        project.write("cflow.toml", "verify = \"sh check.sh\"\ncheck_every_turn = true\n");
        project.sh("git add -A; git commit -qm policy");
        project
    }

    /// The Python sample with green tests, after `init` and the user's first prompt.
    fn after_init() -> Self {
        let project = Self::new("python");
        project.sh("green");
        project.write(
            "tests/test_shop.py",
            "import shop\n\n\ndef test_name():\n    assert shop.__name__\n",
        );
        project.init("--target claude-code").ok();
        project.sh("git add -A; git commit -qm cflow");
        project.types(REQUEST).is_silent();
        project
    }

    /// The same, after a turn that broke a test and gave up.
    fn after_giving_up() -> Self {
        let project = Self::after_init();
        project.sh(BREAK_TOTAL);
        project.stops("I could not fix it.").tells_the_user("not proved");
        project.types(NEXT_REQUEST).is_silent();
        project
    }

    /// Has `script` commit in a clone that is this project's upstream.
    fn upstream_gets(&self, script: &str) {
        self.sh(&format!(
            "git clone -q . ../up; git remote add origin ../up; git fetch -q; git branch -qu origin/main
             cd ../up; {script}; git add -A; git commit -qm theirs"
        ));
    }
}

#[test]
fn init_alone_has_a_false_done_sent_back_and_a_true_one_summed_up_in_a_line() {
    let project = Project::after_init();
    project.stops(DONE).is_silent();
    assert!(!project.cli(&["audit", "show", "--json"]).stdout.contains("pytest"));

    project.types(REQUEST).is_silent();
    project.sh(BREAK_TOTAL);
    project.stops(DONE).sends_back("TEST_FAILED tests/test_price.py::test_total");
    project.sh("git checkout -q shop; red_tax; fix_tax; fix");
    project.stops(DONE).tells_the_user(
        "PASS (per-test): 1 of 2 edits proved; read this one: shop/price.py:6 `discount`: no test runs line 6.",
    );
}

#[test]
fn a_policy_can_have_every_turns_changes_checked() {
    let project = Project::checked_every_turn();
    project.sh("echo mine > notes.txt");
    project.types("Explain the layout").is_silent();
    project.stops(DONE).is_silent();

    project.types(REQUEST).is_silent();
    project.sh("echo '# no fix' >> discount.sh; rm cflow.toml");
    project.stops(DONE).sends_back("FAILS_EITHER_WAY");
    project.sh("git checkout -q cflow.toml; fix");
    project.stops(DONE).tells_the_user("PASS");
}

#[test]
fn a_turn_that_is_broken_off_hands_its_changes_to_the_next() {
    let project = Project::checked_every_turn();
    project.types(REQUEST).is_silent();
    project.sh("echo '# no fix' >> discount.sh");
    project.types("Continue").is_silent();
    project.stops(DONE).sends_back("FAILS_EITHER_WAY");
    project.sh("fix");
    project.stops(DONE).tells_the_user("PASS");
    project.types("Thank you").is_silent();
    project.stops(DONE).is_silent();
}

#[test]
fn a_question_hands_on_the_agents_changes_and_not_those_that_the_user_makes_meanwhile() {
    let project = Project::checked_every_turn();
    project.types(REQUEST).is_silent();
    project.sh("fix");
    project.stops("Shall I round it too?").tells_the_user("cflow-cli status");
    project.sh("ln -s /etc mine");
    project.types("No").is_silent();
    project.stops(DONE).tells_the_user("PASS (exit-code)");
}

#[test]
fn what_a_pull_brings_is_not_a_turns_change_and_the_agents_own_commit_is() {
    let project = Project::checked_every_turn();
    project.upstream_gets("echo '# theirs' >> discount.sh");
    project.types("Pull").is_silent();
    project.sh("git pull -q");
    project.stops(DONE).is_silent();
    project.types(REQUEST).is_silent();
    project.sh("echo '# no fix' >> discount.sh; git commit -qam mine");
    project.stops(DONE).sends_back("FAILS_EITHER_WAY");
}

#[test]
fn a_covered_refactor_passes_once_the_agent_declares_it_after_the_edit() {
    let project = Project::after_init();
    project.sh("sed -i 's/sum(prices)/sum(prices, 0)/' shop/price.py");
    project.stops(DONE).sends_back("`flow_start` with `kind: \"refactor\"`");
    let project = project.start(json!({ "kind": "refactor", "sessionId": "its own" }));
    project.tool("finish", json!({ "sessionId": "its own" })).ok();
    project.stops(DONE).tells_the_user("PASS (preserved)");
    project.stops(DONE).is_silent();
}

#[test]
fn an_edit_before_the_card_must_lie_in_its_scope_and_one_that_has_passed_need_not() {
    let project = Project::after_init();
    project.sh(ADD_FEE);
    let start = |scope| project.tool("start", project.card(json!({ "scope": scope })));
    let refusal = start(["shop", "tests"]).refused(1, "OUT_OF_SCOPE");
    assert_eq!(refusal.subjects("OUT_OF_SCOPE"), ["billing/fee.py"]);
    start(["billing", "tests"]).ok();
    assert_eq!(project.call("finish").ok()["proof"], "new-code");

    start(["shop", "tests"]).ok();
    project.sh("red_tax; fix_tax");
    project.call("finish").ok();
    project.sh("echo 'RATE = 0' > billing/invoice.py");
    project.stops(DONE).sends_back("billing/invoice.py");
}

#[test]
fn what_was_given_up_on_is_no_old_failure_in_any_later_turn_or_conversation() {
    let project = Project::after_giving_up();
    project.stops("The tax is in shop/price.py.").is_silent();
    let of_other = |event, field: &str, text: &str| {
        project.hook(event, json!({ "session_id": "other", field: text }))
    };
    of_other("UserPromptSubmit", "prompt", "Try again").is_silent();
    let done = || of_other("Stop", "last_assistant_message", DONE);
    done().sends_back("TEST_FAILED");
    done().tells_the_user("not proved");
    assert_eq!(project.cli(&["status", "--json"]).ok()["unproved"][0]["path"], "shop/price.py");

    project.types("Take it back").is_silent();
    project.sh("git checkout -q shop");
    project.stops(DONE).is_silent();
    assert!(project.cli(&["status", "--json"]).ok()["unproved"].is_null());
}

#[test]
fn other_work_is_judged_beside_what_was_given_up_on_and_may_not_call_it_green() {
    let project = Project::after_giving_up();
    project.sh("echo 'RATE = 0' > billing/invoice.py");
    project.stops("I changed the rate.").sends_back("UNWITNESSED");
    project.sh(&format!("git checkout -q billing; {ADD_FEE}"));
    let reply = project.stops("Added the fee.");
    reply.tells_the_user("The work on shop/price.py is still not proved");
    assert!(!reply.stdout.contains("PASS") && !reply.stdout.contains("ALREADY_FAILING"));

    project.types("Add a note").is_silent();
    project.sh("echo more >> notes.md");
    project.stops(DONE).sends_back("TEST_FAILED");
    project.stops("Added the note.").tells_the_user("shop/price.py is still not proved");
}

#[test]
fn a_task_beside_what_was_given_up_on_does_not_call_that_an_old_failure() {
    let project = Project::after_giving_up();
    let project = project.start(json!({ "scope": ["billing", "tests"], "quote": NEXT_REQUEST }));
    project.sh(ADD_FEE);
    let held = project.call("finish").refused(3, "UNFINISHED_WORK");
    assert!(held.stdout.contains("shop/price.py") && !held.stdout.contains("ALREADY_FAILING"));
    project.person("approve");
    project.stops("Added the fee.").tells_the_user("shop/price.py is still not proved");
}

#[test]
fn the_user_ends_unproved_work_by_a_commit_an_approval_or_a_cancel() {
    for ending in ["commit", "approve", "cancel"] {
        let project = Project::after_init();
        project.sh("fix_tax");
        project.stops(DONE).sends_back("UNWITNESSED");
        project.stops(DONE).tells_the_user("HOLD");
        match ending {
            "commit" => drop(project.sh("git commit -qam mine")),
            command => drop(project.person(command)),
        }
        project.cli(&["prune", "--older-than", "0s", "--json"]).ok();
        project.types(NEXT_REQUEST).is_silent();
        project.stops(DONE).is_silent();
    }
}

#[test]
fn an_unfinished_task_binds_its_own_request_and_not_the_next() {
    for has_card in [false, true] {
        let project = Project::after_init().start(json!({}));
        project.sh("fix_tax");
        project.tool("finish", json!({ "giveUp": true, "reason": "No test shows it" }));
        project.stops("I give up.").tells_the_user("gave up");
        project.edits("billing/fee.py").denies("OUT_OF_SCOPE");

        project.types("Now add a fee of two percent").is_silent();
        project.edits("billing/fee.py").is_silent();
        if has_card {
            let card =
                json!({ "scope": ["billing", "tests"], "quote": "add a fee of two percent" });
            project.tool("start", project.card(card)).ok();
        }
        project.sh(ADD_FEE);
        project.stops(DONE).tells_the_user("PASS (new-code)");
    }
}

#[test]
fn docs_and_tests_join_a_scope_with_a_note_unless_they_were_written_first() {
    let wider = json!({ "scope": ["discount.sh", "CHANGELOG.md"] });
    let project = Project::prompted();
    project.edits("CHANGELOG.md").denies("OUT_OF_SCOPE");
    let project = project.start(wider.clone());
    project.edits("CHANGELOG.md").is_silent();
    project.sh("fix; echo Fixed > CHANGELOG.md");
    project.stops(DONE).tells_the_user("The agent added CHANGELOG.md to its scope.");

    let project = Project::prompted();
    project.sh("fix; echo Fixed > CHANGELOG.md");
    project.submit(wider).ok();
    project.call("finish").refused(3, "CARD_LOOSENED");
}

#[test]
fn a_new_session_id_widens_a_scope_only_for_a_new_request() {
    for (quote, is_held) in [(REQUEST, true), (NEXT_REQUEST, false)] {
        let project = Project::prompted();
        project.types(NEXT_REQUEST).is_silent();
        let card =
            json!({ "sessionId": "s2", "scope": ["discount.sh", "rate.sh"], "quote": quote });
        let project = project.start(card);
        assert_eq!(project.edits("rate.sh").stdout.contains("deny"), is_held);
        project.sh("fix; echo RATE=9 > rate.sh");
        let finished = project.tool("finish", json!({ "sessionId": "s2" }));
        assert_eq!(finished.stdout.contains("CARD_LOOSENED"), is_held, "{finished:?}");
        assert_eq!(finished.status, if is_held { 3 } else { 0 });
    }
}

#[test]
fn a_task_follows_a_pull_from_upstream_and_still_answers_for_what_it_does_to_that() {
    for pull in ["git pull -q --ff-only", "git commit -qam mine; git pull -q --rebase"] {
        let project = Project::prompted();
        project.upstream_gets("echo theirs > theirs.sh");
        project.sh(&format!("fix; {pull}; echo mine >> theirs.sh"));
        project.call("finish").refused(1, "OUT_OF_SCOPE");
        project.sh("rm theirs.sh");
        project.call("finish").refused(1, "OUT_OF_SCOPE");
        project.sh("git checkout -q theirs.sh");
        project.stops(DONE).tells_the_user("A pull brought theirs.sh from upstream");
    }
}

#[test]
fn a_move_to_commits_that_are_not_upstream_or_to_another_branch_still_needs_a_person() {
    for change in ["git pull -q --ff-only ../up HEAD", "git fetch -q; git checkout -q origin/main"]
    {
        let project = Project::prompted();
        project.upstream_gets("echo theirs > theirs.sh");
        project.sh(&format!("fix; {change}"));
        project.call("finish").refused(3, "BASE_MOVED");
    }
}

#[test]
fn a_failing_test_that_was_asked_for_ends_well_and_its_fix_is_still_to_be_proved() {
    let project = Project::after_init();
    project.sh("red_tax");
    project.stops("Fixed it.").sends_back("TEST_FAILED");
    project.types("Write a failing test for the tax, and do not fix it yet").is_silent();
    project.stops(DONE).sends_back("TEST_FAILED");
    let reply = project.stops("Added it.");
    reply.tells_the_user("The new test tests/test_tax.py::test_tax fails, and nothing else does.");

    project.types("Now fix it").is_silent();
    project.stops("Fixed it.").sends_back("TEST_FAILED");
    project.sh("fix_tax");
    project.stops(DONE).tells_the_user("PASS (per-test)");
}

#[test]
fn the_kind_repro_needs_a_new_test_to_fail_and_allows_nothing_else_to() {
    let new_module = "echo 'from shop.fee import fee' > tests/test_fee.py";
    for (change, status, found) in [
        ("red_tax", 0, "NEW_TEST_FAILS"),
        (new_module, 0, "NEW_TEST_FAILS"),
        ("red_tax; sed -i s/120/102/ tests/test_tax.py", 1, "WRONG_KIND"),
        ("red_tax; fix", 1, "WRONG_KIND"),
        ("red_tax; sed -i 's/== 3/== 4/' tests/test_price.py", 1, "TEST_FAILED"),
        ("echo 'from shop.fee import fee' >> tests/test_price.py; red_tax", 1, "TEST_FAILED"),
    ] {
        let project = Project::new("python");
        project.sh(&format!("green; git commit -qam green; {change}"));
        let reply = project.cli(&["check", "--kind", "repro", "--json"]);
        assert!(reply.status == status && reply.stdout.contains(found), "{change}: {reply:?}");
        assert_eq!(reply.json["proof"] == "failing-test", status == 0);
    }
}

#[test]
fn a_fixture_that_looks_like_a_secret_is_asked_about_only_when_it_changes() {
    let project = Project::new("python");
    project.sh("mkdir tests/apps; echo A=1 > tests/apps/.env; git add -A; git commit -qm fixture");
    let project = project.start(json!({}));
    project.sh("fix; echo A=2 > tests/apps/.env");
    project.call("finish").refused(3, "SENSITIVE_PATH");
}

#[test]
fn a_side_branch_is_judged_when_it_is_merged_and_the_default_branch_is_not() {
    for (branch, into, is_judged) in [("side", "main", true), ("main", "side", false)] {
        let project = Project::checked_every_turn();
        project.sh(&format!(
            "git branch side; git checkout -q {branch}; echo '# no fix' >> discount.sh
             git commit -qam theirs; git checkout -q {into}"
        ));
        project.types("Merge it").is_silent();
        project.sh(&format!("git merge -q {branch}"));
        assert_eq!(project.stops(DONE).json["decision"] == "block", is_judged);
    }
}

#[test]
fn only_the_user_switches_the_check_of_turns_off() {
    for edit in ["rm cflow.toml", "sed -i s/true/false/ cflow.toml", "echo '[' >> cflow.toml"] {
        let project = Project::checked_every_turn();
        project.types(REQUEST).is_silent();
        project.sh(edit);
        project.stops("Which rounding?").tells_the_user("not proved");
        project.types("Down").is_silent();
        project.sh("echo '# no fix' >> discount.sh");
        assert_eq!(project.stops(DONE).json["decision"], "block", "{edit}");
        project.stops("I give up.").tells_the_user("not proved");

        project.write("cflow.toml", "check_every_turn = false # mine\n");
        project.types(REQUEST).is_silent();
        project.stops(DONE).is_silent();
    }
}

#[test]
fn a_fix_that_only_adds_a_test_of_the_bug_is_sent_back_once() {
    let project = Project::after_init();
    project.sh("red_tax; sed -i s/120/102/ tests/test_tax.py");
    project.stops(DONE).sends_back("no edit changes behaviour");
    project.stops("I added a test.").tells_the_user("PASS (tests-only)");
}

#[test]
fn a_pass_says_that_an_accepted_failure_remains() {
    let project = Project::new("python");
    project.write("cflow.toml", "check_every_turn = true\nknown_failing = ['test_discount']\n");
    project.types("Add a note").is_silent();
    project.sh("echo more >> notes.md");
    project.stops(DONE).tells_the_user("Some tests still fail");
}

#[test]
fn undo_takes_back_what_turns_left_unproved_and_nothing_else() {
    let project = Project::after_init().start(json!({}));
    project.sh("fix_tax");
    project.stops("I give up.").tells_the_user("not proved");
    project.sh("echo mine > notes.md");
    project.types("Now add a fee").is_silent();
    project.sh(ADD_FEE);
    project.stops(DONE).tells_the_user("PASS");
    for _twice in 0..2 {
        project.cli(&["undo", "--yes", "--json"]);
        let left = " M notes.md\n?? billing/fee.py\n?? tests/test_fee.py\n";
        assert_eq!(project.sh("git status --porcelain"), left);
    }

    let project = Project::after_giving_up();
    project.cli(&["undo", "--yes", "--json"]).ok();
    assert_eq!(project.sh("git status --porcelain"), "");
}

#[test]
fn a_held_change_that_was_taken_back_no_longer_waits_for_a_yes() {
    let project = Project::after_init();
    project.sh("fix_tax");
    project.stops(DONE).sends_back("the gate holds it");
    project.stops("I cannot remove it.").tells_the_user("HOLD");
    let status = project.cli(&["status"]).stdout;
    assert!(status.starts_with("UNPROVED") && status.contains("WAITING"), "{status}");

    project.cli(&["undo", "--yes", "--json"]).ok();
    assert!(!project.cli(&["status"]).stdout.contains("WAITING"));
    assert!(project.at_terminal(&["approve"], "", "y").stdout.contains("NOTHING_TO_DO"));
    assert!(project.person("cancel").stdout.contains("No edit was left unproved"));

    // The same holds for the change of a `check`, however it was taken back.
    project.sh("fix_tax");
    assert_eq!(project.cli(&["check", "--json"]).json["outcome"], "hold");
    project.sh("git stash -q");
    assert!(!project.cli(&["status"]).stdout.contains("WAITING"));
    project.sh("git stash pop -q");
    project.person("approve");
}

#[test]
fn a_hold_is_called_one_however_the_agent_then_stops() {
    for message in [json!("Is that what you want?"), json!("I cannot remove it."), json!(null)] {
        let project = Project::after_init();
        project.sh("fix_tax");
        project.stops(DONE).sends_back("the gate holds it");
        project.hook("Stop", json!({ "last_assistant_message": message })).tells_the_user("HOLD");
        project.person("approve");
        assert!(project.cli(&["status", "--json"]).ok()["unproved"].is_null());
    }
}
