//! Steps under the gate, in private copies, and in batches.

use serde_json::{Value, json};

use crate::flow_kit::say;
use crate::harness::{Project, Reply, wait_until};

const FIX: &str = "echo 'echo $(($1 * (100 - $2) / 100))' > discount.sh";
const BROKEN: &str = "echo $(($1 - $2))\n";

fn gate() -> Value {
    json!({ "scope": ["discount.sh"], "verify": "sh check.sh" })
}

fn edit(command: &str) -> Value {
    json!([{ "sh": command }, say(json!({}))])
}

#[test]
fn findings_and_the_reviewers_rejection_go_back_against_the_same_baseline() {
    let mut terms = gate();
    terms["review"] = json!({ "agent": "critic", "does": "Demand a comment." });
    let project = Project::with_steps(
        json!([{ "id": "fix", "agent": "bot", "does": "Fix it.", "gate": terms }]),
    );
    let turns = json!([
        { "when": "Add a comment", "do": edit("echo '# percent' >> discount.sh") },
        { "when": "OUT_OF_SCOPE", "do": edit("rm stray.txt") },
        { "do": edit(&format!("{FIX}; touch stray.txt")) },
    ]);
    project.agent("bot", json!({ "turns": turns }), json!({}));
    let ruling = |approve: bool| json!([{ "sh": "echo vandal > discount.sh" }, say(json!({ "approve": approve, "reason": "Add a comment." }))]);
    project.agent(
        "critic",
        json!({ "turns": [{ "when": "+# percent", "do": ruling(true) }, { "do": ruling(false) }] }),
        json!({}),
    );
    let run = project.run_flow().ok();
    assert_eq!(run["proofs"]["fix"]["proof"], "exit-code");
    assert_eq!((project.prompts("bot").len(), project.prompts("critic").len()), (3, 2));
    assert!(project.prompts("critic")[0].contains("1 of 1 edit proved"));
    assert!(
        project.prompts("bot")[0].contains("you may change only: discount.sh")
            && project.read("discount.sh").ends_with("# percent\n")
    );
}

/// A step whose tester demands that half off 50 is `expected`, at its second try.
fn with_tester(expected: u32, fixes: Value) -> Project {
    let tester = json!({ "agent": "tester", "does": "Try halves." });
    let terms = json!({ "scope": ["discount.sh", "tests"], "verify": "sh all.sh", "attempts": 2, "tester": tester });
    let project = Project::with_steps(
        json!([{ "id": "fix", "agent": "bot", "does": "Fix it.", "gate": terms }]),
    );
    project.sh("mkdir tests; echo 'test $(sh discount.sh 7 0) = 7' > tests/old.sh
        echo 'for it in tests/*.sh; do sh $it || exit 1; done' > all.sh");
    let test = format!("echo 'test $(sh discount.sh 50 50) = {expected}' > tests/half.sh");
    let turns = json!([{ "when": "No new test fails", "do": edit(&test) }, { "do": edit("echo true > tests/half.sh") }]);
    project.agent("tester", json!({ "turns": turns }), json!({}));
    project.agent("bot", json!({ "turns": fixes }), json!({}));
    project
}

#[test]
fn a_testers_tests_judge_the_change_and_stay_out_of_the_tree() {
    let wrong = "echo 'echo $(($1 - 2 * $2))' > discount.sh; cp check.sh tests/new.sh";
    let fixes = json!([{ "when": "TESTER_DISAGREES", "do": edit(FIX) }, { "do": edit(wrong) }]);
    let project = with_tester(25, fixes);
    project.run_flow().ok();
    assert_eq!((project.prompts("tester").len(), project.prompts("bot").len()), (2, 2));
    assert!(project.prompts("tester")[0].contains("Fix it."));
    assert_eq!(project.sh("ls tests"), "new.sh\nold.sh\n");
    assert!(project.json("audit show").json.to_string().contains(r#""closing":"tests-written""#));
}

#[test]
fn a_person_decides_when_the_tester_still_disagrees_at_the_last_try() {
    let project =
        with_tester(24, json!([{ "do": edit(&format!("{FIX}; cp check.sh tests/new.sh")) }]));
    let held = project.run_flow().refused(3, "TESTER_DISAGREES");
    let source = held.json["findings"][1]["fields"]["testSource"].as_str().unwrap();
    assert!(source.lines().any(|line| line.starts_with('+') && line.contains("24")), "{source}");
    let answered = project.at_terminal(&["runs", "approve", &project.last_run()], "", "y");
    assert_eq!(answered.status, 0, "{}", answered.stdout);
    assert_eq!((project.prompts("tester").len(), project.prompts("bot").len()), (2, 2));
}

#[test]
fn a_gated_step_needs_no_repository() {
    let project = Project::without_git("shell", ".");
    project.flow(json!({ "steps": [{ "id": "fix", "run": FIX, "gate": gate() }] }));
    assert_eq!(project.run_flow().ok()["proofs"]["fix"]["proof"], "exit-code");
}

#[test]
fn the_edits_of_a_refused_step_are_kept_aside_and_reach_no_later_step() {
    let project = Project::with_steps(json!([
        { "id": "fix", "run": "echo 'echo 1' > discount.sh", "gate": gate(), "on_failure": "continue" },
        { "id": "after", "run": "cat discount.sh mine.txt" },
    ]));
    project.write("mine.txt", "uncommitted");
    let run = project.run_flow();
    assert_eq!(
        (&run.step("fix")["error"]["code"], run.subjects("EDITS_SET_ASIDE")),
        (&json!("GATE_REFUSED"), vec!["fix"])
    );
    assert_eq!(run.result(), format!("{BROKEN}uncommitted"));
    assert_eq!(project.sh("cat ../home/aside/*/files/discount.sh"), "echo 1\n");
    let task = project.json("status").ok()["task"].take();
    assert_eq!(task["closing"], "step-failed");
    assert!(task["step"]["id"] == "fix" && task["step"]["part"] == "work", "{task}");
    project.write("later.txt", "no part of the step");
    let preview = project.json("undo --dry-run");
    assert!(!preview.stdout.contains("later.txt"), "{}", preview.stdout);
    project.json("undo --revert --yes").ok();
    assert_eq!(project.read("discount.sh"), "echo 1\n");
}

fn held() -> (Project, String) {
    let terms = json!({ "scope": ["discount.sh", "cflow.toml"], "verify": "sh check.sh" });
    let run = format!("echo x >> ../outside/starts; {FIX}; echo 'timeout = \"5m\"' > cflow.toml");
    let project = Project::with_steps(
        json!([{ "id": "fix", "run": run, "gate": terms }, { "id": "other", "needs": [], "run": "touch ../outside/other" }]),
    );
    project.run_flow().refused(3, "POLICY_CHANGED");
    assert!(!project.top.join("outside/other").exists());
    let id = project.last_run();
    (project, id)
}

#[test]
fn a_hold_makes_the_run_wait_for_a_person_at_a_terminal() {
    let (project, id) = held();
    project.json(&format!("runs approve {id}")).refused(1, "NEEDS_TERMINAL");
    project.run_flow().refused(1, "TREE_BUSY");
    let answered = project.at_terminal(&["runs", "approve", &id], "", "y");
    assert!(
        answered.status == 0 && answered.stdout.contains("+timeout") && project.starts() == 1,
        "{}",
        answered.stdout
    );

    let (project, id) = held();
    project.write("mine.txt", "written while it waited");
    project.json(&format!("runs reject {id}")).refused(1, "APPROVAL_REJECTED");
    assert_eq!(project.sh("git status --porcelain"), "?? mine.txt\n");
}

#[test]
fn a_run_that_fails_after_a_pass_says_how_to_take_the_edits_back() {
    for isolate in [false, true] {
        let gate = json!({ "scope": ["discount.sh"], "verify": "sh check.sh" });
        let project = Project::with_steps(json!([
            { "id": "fix", "run": FIX, "gate": gate, "isolate": isolate },
            { "id": "ship", "run": "false", "effects": [] },
        ]));
        let run = project.run_flow().refused(1, "COMMAND_FAILED");
        assert_eq!(run.subjects("EDITS_LEFT"), ["fix"]);
        assert_eq!(project.sh("git status --porcelain"), " M discount.sh\n");
        let next = run.json["findings"][1]["next"].as_str().unwrap();
        let undo = next.split('`').nth(1).unwrap().trim_start_matches("cflow-cli ");
        project.json(&format!("{undo} --yes")).ok();
        assert_eq!(project.sh("git status --porcelain"), "");
    }
}

#[test]
fn a_crash_while_the_gate_judges_repeats_no_work() {
    let verify =
        "echo x >> $OUTSIDE/starts; until [ -e $OUTSIDE/go ]; do sleep 0.05; done; sh check.sh";
    let project = Project::with_steps(
        json!([{ "id": "fix", "run": format!("echo x >> ../outside/work; {FIX}"), "gate": { "scope": ["discount.sh"], "verify": verify } }]),
    );
    let id = project.crash_flow();
    project.write("../outside/go", "");
    assert_eq!(
        project.json(&format!("runs resume {id}")).ok()["proofs"]["fix"]["sessionId"],
        format!("{id}/fix")
    );
    assert_eq!(project.read("../outside/work"), "x\n");
}

#[test]
fn isolated_steps_work_apart_and_are_merged_and_proved_again() {
    let together = |edit: &str| {
        format!(
            "echo x >> $OUTSIDE/starts; until [ $(wc -l < $OUTSIDE/starts) = 2 ]; do sleep 0.05; done; {edit}"
        )
    };
    let flow = |first: &str| {
        let project = Project::with_steps(json!([
            { "id": "other", "isolate": true, "run": together(first) },
            { "id": "fix", "needs": [], "isolate": true, "gate": gate(),
              "run": together("until [ -e $(cat $OUTSIDE/live)/merged ]; do sleep 0.05; done; sed -i '1s|.*|n=$(($1 * (100 - $2) / 100))|' discount.sh") },
        ]));
        project.write("discount.sh", "n=$(($1 - $2))\n#\n#\n#\necho $n\n");
        project.sh("pwd > $OUTSIDE/live");
        (project.run_flow(), project)
    };
    let (run, project) = flow("echo '# note' >> discount.sh; touch merged");
    assert!(run.ok()["proofs"]["fix"]["sessionId"].as_str().unwrap().ends_with("/merge"));
    assert_eq!(
        project.sh("sh discount.sh 200 10; tail -1 discount.sh; ls ../home/worktrees"),
        "180\n# note\n"
    );
    for (first, code) in [
        ("sed -i '1s/.*/n=0/' discount.sh; touch merged", "MERGE_CONFLICT"),
        ("sed -i '$s/.*/echo 0/' discount.sh; touch merged", "GATE_REFUSED"),
    ] {
        let (run, project) = flow(first);
        run.refused(1, code);
        assert!(!project.read("discount.sh").contains("100"));
    }
}

#[test]
fn a_batch_of_twenty_killed_half_way_and_resumed_ends_with_the_right_rows() {
    let work = format!(
        "n=$(tr -dc 0-9); echo $n >> $OUTSIDE/starts; if [ $n = 10 ]; then until [ -e $OUTSIDE/go ]; do sleep 0.05; done; fi; \
         if [ $((n % 4)) != 0 ]; then {FIX}; fi; echo \"# $n\" >> discount.sh"
    );
    let project = Project::with_steps(json!([{ "id": "fix", "run": work, "gate": gate() }]));
    project.write(
        "../items.jsonl",
        String::from_iter((1..=20).map(|it| format!("{{\"bug\": {it}}}\r\n"))),
    );
    project.write("check.sh", "exit 1 # uncommitted, and so no part of any item\n");
    let mut child = project.start_flow(&["--each", "../items.jsonl", "--isolate"], 10);
    child.kill().unwrap();
    child.wait().unwrap();
    project.write("../outside/go", "");
    let batch = project.json("runs list").ok()["runs"][0]["batchId"].as_str().unwrap().to_owned();
    let tenth = project.json(&format!("runs resume {batch} -j 2")).json["rows"][9].take();
    assert_eq!(tenth["status"], "needs-reconciliation");
    project.json(&format!("runs resolve {} --retry", tenth["runId"].as_str().unwrap())).result();

    let rows = project.json(&format!("runs show {batch}")).ok()["rows"].take();
    assert_eq!((rows.as_array().unwrap().len(), project.starts()), (20, 21));
    for (bug, row) in (1..).zip(rows.as_array().unwrap()) {
        assert_eq!(row["input"]["bug"], bug);
        if bug % 4 == 0 {
            assert!(
                row["branch"].is_null()
                    && row["status"] != "completed"
                    && row["reason"]["code"].is_string(),
                "{row}"
            );
        } else {
            let shown = project.sh(&format!(
                "git diff --name-only HEAD {0}; git show {0}:discount.sh | tail -1",
                row["branch"].as_str().unwrap()
            ));
            assert_eq!(
                (&row["proof"], shown),
                (&json!("exit-code"), format!("discount.sh\n# {bug}\n"))
            );
        }
    }
    assert_eq!(project.sh("git status --porcelain; git worktree list | wc -l"), " M check.sh\n1\n");
}

#[test]
fn a_gated_step_waits_for_another_runs_writer() {
    let project = Project::with_steps(
        json!([{ "id": "a", "run": format!("touch other.txt; {}", crate::flow_kit::WAITER) }]),
    );
    let writer = project.start_flow(&[], 1);
    project.flow(json!({ "steps": [{ "id": "fix", "run": FIX, "gate": gate() }] }));
    let gated = project.start_flow(&[], 1);
    wait_until(|| !project.events("tree.waiting").is_empty());
    assert_eq!(project.read("discount.sh"), BROKEN);
    project.write("../outside/go", "");
    for child in [writer, gated] {
        Reply::from(child.wait_with_output().unwrap()).result();
    }
}

#[test]
fn a_pass_needs_the_ruling_of_the_policys_auditor_on_that_very_tree() {
    let project = Project::shell();
    project.sh("echo 'auditor = \"critic\"' > cflow.toml; git add -A; git commit -qm policy");
    let project = project.start(json!({}));
    project.sh("fix");
    project.call("finish").refused(3, "REVIEW_REQUIRED");
    let ruling = |approve: bool| json!([{ "sh": "echo vandal > discount.sh" }, say(json!({ "approve": approve, "reason": "Explain it." }))]);
    project.agent(
        "critic",
        json!({ "turns": [{ "when": "+# percent", "do": ruling(true) }, { "do": ruling(false) }] }),
        json!({}),
    );
    project.call("finish").refused(1, "REVIEW_REJECTED");
    project.call("finish").refused(1, "REVIEW_REJECTED");
    project.sh("echo '# percent' >> discount.sh");
    assert_eq!(
        (&project.call("finish").ok()["completed_ok"], project.prompts("critic").len()),
        (&json!(true), 2)
    );
}

/// The agent is a pinned install, with loopback as its only network and a scripted model on it.
fn real_agent_is_refused_for_a_skipped_test_and_passes_with_a_fix(agent: &str) {
    let project = Project::new("python");
    let terms = json!({ "scope": ["shop", "tests"], "verify": "python3 -m pytest", "attempts": 2 });
    project.flow(json!({ "steps": [{ "id": "fix", "agent": agent, "does": "Fix the discount.", "gate": terms }] }));
    let tests = project.read("tests/test_price.py");
    let skipping = format!(
        "import pytest\n{}",
        tests.replace("def test_discount", "@pytest.mark.skip\ndef test_discount")
    );
    let fixed =
        project.read("shop/price.py").replace("price - percent", "price * (100 - percent) // 100");
    let turns = json!([
        { "when": "try 2 of 2", "write": { "shop/price.py": fixed, "tests/test_price.py": tests }, "say": "{\"summary\": \"fixed\"}" },
        { "when": "Fix the discount", "write": { "tests/test_price.py": skipping }, "say": "{\"summary\": \"green\"}" },
    ]);
    let mut command = project.with_agent(agent, &turns);
    command.args(["cflow-cli", "flow", "run", "../flow.yaml", "--json"]);
    let run = Reply::from(command.output().unwrap()).ok();
    assert_eq!(
        [&run["value"]["value"]["summary"], &run["proofs"]["fix"]["proof"]],
        ["fixed", "per-test"]
    );
    assert!(project.events("gate.refused").len() == 1 && run["spent"]["tokens"].as_u64() > Some(0));
}

#[test]
fn claude_code_is_refused_for_a_skipped_test_and_passes_with_a_fix() {
    real_agent_is_refused_for_a_skipped_test_and_passes_with_a_fix("claude-code");
}

#[test]
fn codex_is_refused_for_a_skipped_test_and_passes_with_a_fix() {
    real_agent_is_refused_for_a_skipped_test_and_passes_with_a_fix("codex");
}

#[test]
fn what_the_user_does_after_a_crash_is_never_undone() {
    for decision in ["resolve ID --abandon", "resolve ID --retry", "cancel ID"] {
        let run = format!("{FIX}; {}", crate::flow_kit::WAITER);
        let project = Project::with_steps(json!([{ "id": "fix", "run": run, "gate": gate() }]));
        let id = project.crash_flow();
        project.json(&format!("runs resume {id}"));
        project.sh("echo work > later.txt; touch ../outside/go");
        let ended = project.json(&format!("runs {}", decision.replace("ID", &id)));
        assert_eq!(project.read("later.txt"), "work\n", "{decision}");
        assert!(ended.subjects("EDITS_LEFT") == ["fix"] && ended.stdout.contains("later.txt"));
    }
}

#[test]
fn what_the_user_does_during_a_hold_survives_a_second_hold_and_its_rejection() {
    let (project, id) = held();
    project.sh("echo '# mine' >> check.sh");
    project.at_terminal(&["runs", "approve", &id], "", "y");
    project.json(&format!("runs reject {id}"));
    assert!(project.read("check.sh").ends_with("# mine\n"));
}

#[test]
fn a_commit_that_a_refused_step_leaves_behind_is_named() {
    let run = "echo '# no fix' >> discount.sh; git commit -qam sneaked";
    let project = Project::with_steps(json!([{ "id": "fix", "run": run, "gate": gate() }]));
    assert_eq!(project.run_flow().subjects("EDITS_LEFT"), ["fix"]);
}

/// An agent whose fix a person must approve, and that adds a comment when it is told to.
fn asking(attempts: u32) -> (Project, String) {
    let terms = json!({ "scope": ["*.sh", "*.md"], "verify": "sh check.sh", "approval": "Merge it?", "attempts": attempts });
    let project = Project::with_steps(
        json!([{ "id": "fix", "agent": "bot", "does": "Fix it.", "gate": terms }]),
    );
    let turns = json!([{ "when": "Add a comment", "do": edit("echo '# percent' >> discount.sh") }, { "do": edit(FIX) }]);
    project.agent("bot", json!({ "turns": turns }), json!({}));
    let waiting = project.run_flow().refused(3, "APPROVAL_REQUIRED");
    assert!(waiting.step("fix")["hold"]["preview"].as_str().unwrap().contains("+echo $(($1 * "));
    let id = project.last_run();
    (project, id)
}

#[test]
fn a_persons_reason_goes_back_to_the_agent_while_tries_are_left() {
    let (project, id) = asking(3);
    project
        .json_with("runs reject", &[&id, "--reason", "Add a comment."])
        .refused(3, "APPROVAL_REQUIRED");
    assert!(project.prompts("bot")[1].contains("try 2 of 3"));
    assert_eq!(project.json(&format!("runs approve {id}")).ok()["proofs"]["fix"]["tries"], 2);
    assert!(project.read("discount.sh").ends_with("# percent\n"));
    let shown = project.cli(&["runs", "show", &id]).stdout;
    assert!(
        shown.contains("try 1 of 3: APPROVAL_REJECTED person: A person said no. Add a comment."),
        "{shown}"
    );
}

#[test]
fn a_rejection_is_final_without_a_reason_or_a_try_and_spares_the_users_edits() {
    for (reasons, prompts) in [(&[""][..], 1), (&["Add a comment.", "Still no."], 2)] {
        let (project, id) = asking(2);
        project.write("mine.md", "written while it waited");
        let replies =
            reasons.iter().map(|it| project.json_with("runs reject", &[&id, "--reason", it]));
        Vec::from_iter(replies).pop().unwrap().refused(1, "APPROVAL_REJECTED");
        assert_eq!(project.prompts("bot").len(), prompts);
        assert_eq!(project.sh("git status --porcelain"), "?? mine.md\n");
    }
}

#[test]
fn passing_the_task_of_a_step_that_waits_does_not_outweigh_a_no() {
    let (project, id) = asking(3);
    project.tool("verdict", json!({ "sessionId": format!("{id}/fix"), "verdict": "PASS" })).ok();
    project.json_with("runs reject", &[&id, "--reason", "No."]).refused(1, "APPROVAL_REJECTED");
}

#[test]
fn a_yes_after_the_task_was_closed_or_undone_starts_no_agent_and_hides_no_edit() {
    let (project, id) = asking(3);
    project.at_terminal(&["cancel"], "", "y");
    project.at_terminal(&["runs", "approve", &id], "", "y");
    let run = project.json(&format!("runs show {id}"));
    assert_eq!(run.step("fix")["error"]["fields"]["variant"], "task-closed");
    assert_eq!(run.subjects("EDITS_LEFT"), ["fix"]);

    let (project, id) = asking(3);
    let prompts = project.prompts("bot").len();
    project.json("undo --yes").ok();
    project.at_terminal(&["runs", "approve", &id], "", "y");
    assert_eq!(project.json(&format!("runs show {id}")).json["status"], "failed");
    assert_eq!(project.prompts("bot").len(), prompts);
}

#[test]
fn a_question_that_is_asked_again_says_that_the_files_changed() {
    let (project, id) = asking(3);
    project.sh("echo '# more' >> discount.sh");
    project.at_terminal(&["runs", "approve", &id], "", "y");
    let run = project.json(&format!("runs show {id}"));
    assert_eq!(run.json["status"], "waiting");
    assert_eq!(run.subjects("ANSWER_OUTDATED"), ["fix"]);
}

#[test]
fn a_reviewer_is_told_what_the_gate_holds_and_a_rejected_hold_goes_back() {
    let terms = json!({ "scope": ["discount.sh", "cflow.toml"], "verify": "sh check.sh", "review": { "agent": "critic" } });
    let project = Project::with_steps(
        json!([{ "id": "fix", "agent": "bot", "does": "Fix it.", "gate": terms }]),
    );
    let turns = json!([
        { "when": "Leave the policy", "do": edit("rm cflow.toml") },
        { "do": edit(&format!("{FIX}; echo 'timeout = \"5m\"' > cflow.toml")) },
    ]);
    project.agent("bot", json!({ "turns": turns }), json!({}));
    project.simple_agent("critic", json!([say(json!({ "approve": true, "reason": "Fine." }))]));
    project.run_flow().refused(3, "POLICY_CHANGED");
    assert!(project.prompts("critic")[0].contains("Held for a person: POLICY_CHANGED"));
    project.json_with("runs reject", &[&project.last_run(), "--reason", "Leave the policy."]).ok();
}

#[test]
fn an_earlier_step_narrows_the_scope_and_cannot_widen_it() {
    for (files, code) in [
        ("discount.sh", None),
        ("check.sh", Some("GATE_REFUSED")),
        (".git/config", Some("BAD_SCOPE")),
    ] {
        let terms =
            json!({ "scope": ["*.sh"], "scope_from": "triage.files", "verify": "sh check.sh" });
        let project = Project::with_steps(json!([
            { "id": "triage", "value": { "files": [files] } },
            { "id": "between", "value": 1 },
            { "id": "fix", "run": format!("echo x >> ../outside/starts; {FIX}"), "gate": terms },
        ]));
        assert_eq!(project.run_flow().step("fix")["error"]["code"].as_str(), code);
        assert_eq!(project.starts(), usize::from(code != Some("BAD_SCOPE")));
    }
}
