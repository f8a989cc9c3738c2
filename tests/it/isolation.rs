//! Nothing that an isolated run or step makes is lost, and its branch is what was proved.

use serde_json::{Value, json};

use crate::flow_kit::WAITER;
use crate::harness::{Project, Reply, wait_until};

const FIX: &str = "echo 'echo $(($1 * (100 - $2) / 100))' > discount.sh";

const ADD_SUBMODULE: &str = "
git init -q ../lib; echo 1 > ../lib/k; git -C ../lib add -A; git -C ../lib commit -qm k
git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm lib";

fn gate() -> Value {
    json!({ "scope": ["discount.sh", "lib", ".gitignore"], "verify": "sh check.sh" })
}

impl Project {
    fn run_isolated(&self) -> Reply {
        self.json("flow run ../flow.yaml --isolate")
    }

    /// The paths that the branch of `run` changes.
    fn changed_by(&self, run: &Value) -> String {
        self.sh(&format!("git diff --name-only HEAD {}", run["branch"].as_str().unwrap()))
    }

    fn set_aside(&self, path: &str) -> String {
        self.sh(&format!("cat ../home/aside/*/files/{path}"))
    }

    /// Starts an isolated run that writes a file and then waits for a person.
    fn with_waiting_run() -> (Self, String) {
        let project = Self::with_steps(json!([
            { "id": "work", "run": "echo work > out.txt" }, { "id": "ask", "approval": "Ship?" },
        ]));
        project.run_isolated().refused(3, "APPROVAL_REQUIRED");
        let id = project.last_run();
        (project, id)
    }
}

#[test]
fn a_branch_takes_what_git_would_and_all_else_is_saved_and_named() {
    let work =
        "echo cache > .gitignore; echo .env >> .gitignore; echo LOCAL=1 > .env; mkdir cache open
        echo 1 > cache/made; echo 2 > open/made; echo more >> mine; echo more >> secret";
    let project = Project::with_steps(json!([{ "id": "work", "run": work }]));
    project.sh("printf 'cache\nopen\nsecret\n' > .gitignore; git add -A; git commit -qm ignore
        echo mine >> .git/info/exclude; echo mine > mine; echo secret > secret");
    let run = project.run_isolated();
    assert_eq!(run.subjects("NOT_DELIVERED").len(), 1);
    assert_eq!(project.changed_by(&run.ok()), ".gitignore\nopen/made\n");
    assert_eq!(
        project.set_aside("{.env,cache/made,mine,secret}"),
        "LOCAL=1\n1\nmine\nmore\nsecret\nmore\n"
    );
    assert_eq!(project.sh("ls ../home/worktrees; git for-each-ref refs/cflow"), "");
}

#[test]
fn an_isolated_step_saves_its_ignored_files_whether_it_is_merged_or_fails() {
    for end in ["true", "false"] {
        let run = format!("echo 1 > build.out; touch kept; {end}");
        let project = Project::with_steps(json!([{ "id": "work", "run": run, "isolate": true }]));
        project.sh("echo build.out >> .git/info/exclude");
        assert_eq!(project.run_flow().subjects("NOT_DELIVERED"), ["work"]);
        assert_eq!(project.set_aside("build.out"), "1\n");
    }
}

#[test]
fn a_commit_on_a_side_branch_or_in_a_stash_can_still_be_had() {
    let work = "echo 1 > kept; git add -A; git commit -qm kept; git switch -qc side; echo 2 > side; git add -A
        git commit -qm side; git switch -q --detach HEAD^; echo 3 > kept; git stash -q";
    let project = Project::with_steps(json!([{ "id": "work", "run": work }]));
    let run = project.run_isolated().ok();
    let said = run["findings"][0]["message"].as_str().unwrap();
    assert!(said.contains("side") && said.contains("refs/stash"), "{said}");
    assert_eq!(project.changed_by(&run), "kept\n");
    assert_eq!(
        project.sh("git fetch -q ../home/aside/*/commits.git side:side; git show side:side"),
        "2\n"
    );
}

#[test]
fn a_submodule_stays_one_and_an_edit_inside_it_is_saved() {
    let project =
        Project::with_steps(json!([{ "id": "work", "run": "echo 2 > lib/k; touch new" }]));
    project.sh(ADD_SUBMODULE);
    let run = project.run_isolated().ok();
    assert_eq!(
        (project.changed_by(&run), project.set_aside("lib/k")),
        ("new\n".into(), "2\n".into())
    );
}

#[test]
fn a_branch_keeps_the_modes_that_git_has_and_the_lock_file_that_the_tests_wrote() {
    let terms =
        json!({ "scope": ["discount.sh"], "verify": "touch Cargo.lock litter.txt; sh check.sh" });
    let project = Project::with_steps(json!([{ "id": "fix", "run": FIX, "gate": terms }]));
    project.sh("git config core.fileMode false; chmod +x *.sh");
    let run = project.run_isolated().ok();
    assert_eq!(project.changed_by(&run), "Cargo.lock\ndiscount.sh\n");
    assert!(
        project.sh(&format!("git ls-tree {} discount.sh", run["branch"])).starts_with("100644")
    );
    assert_eq!(project.set_aside("litter.txt"), "");
}

#[test]
fn a_fix_that_needs_a_file_which_stays_behind_is_refused() {
    let hidden = "mkdir lib; echo 'echo $(($1 * (100 - $2) / 100))' > lib/f.sh; echo '. ./lib/f.sh' > discount.sh";
    for (is_own_copy, ignore, first) in
        [(false, "lib", ""), (true, "lib", ""), (false, "other", "echo lib > .gitignore; ")]
    {
        let step = json!({ "id": "fix", "run": format!("{first}{hidden}"), "gate": gate(), "isolate": is_own_copy });
        let project = Project::with_steps(json!([step]));
        project.sh(&format!("echo {ignore} > .gitignore; git add -A; git commit -qm ignore"));
        let run = if is_own_copy { project.run_flow() } else { project.run_isolated() };
        let run = run.refused(1, "GATE_REFUSED");
        assert!(run.stdout.contains("FILE_LEFT_OUT") && run.json["branch"].is_null(), "{run:?}");
        assert!(project.set_aside("lib/f.sh").contains("100"));
    }
}

#[test]
fn what_an_earlier_step_built_and_litter_that_no_test_needs_refuse_nothing() {
    let terms = json!({ "scope": ["discount.sh"], "verify": "test -e built && sh check.sh" });
    let project = Project::with_steps(json!([
        { "id": "build", "run": "touch built; sleep 0.1" },
        { "id": "fix", "run": format!("{FIX}; touch notes"), "gate": terms },
    ]));
    project.sh("printf 'built\nnotes\n' >> .git/info/exclude");
    assert_eq!(project.changed_by(&project.run_isolated().ok()), "discount.sh\n");
}

#[test]
fn a_later_step_cannot_leave_a_branch_that_fails_the_gates_tests() {
    let after = |later: &str| {
        let steps =
            json!([{ "id": "fix", "run": FIX, "gate": gate() }, { "id": "later", "run": later }]);
        let project = Project::with_steps(steps);
        (project.run_isolated(), project)
    };
    let (run, project) = after("echo '# tidied' >> discount.sh; touch CHANGELOG");
    assert_eq!(project.changed_by(&run.ok()), "CHANGELOG\ndiscount.sh\n");
    let (run, project) = after("echo 'echo 0' > discount.sh");
    assert!(run.refused(1, "GATE_REFUSED").json["branch"].is_null());
    assert_eq!(project.set_aside("discount.sh"), "echo 0\n");
}

#[test]
fn a_waiting_run_outlives_a_prune_and_a_gc_that_drops_its_commit_from_every_branch() {
    let (project, id) = Project::with_waiting_run();
    project.at_terminal(&["prune", "--older-than", "0s"], "", "y");
    project.sh("git commit -q --amend -m other; git reflog expire --expire=now --all; git gc -q --prune=now");
    let run = project.json(&format!("runs approve {id}")).ok();
    assert_eq!(project.changed_by(&run), "out.txt\n");
}

#[test]
fn a_running_step_outlives_a_prune() {
    let work = format!("echo work > out.txt; cd $OUTSIDE; {WAITER}");
    let project = Project::with_steps(json!([{ "id": "work", "run": work, "isolate": true }]));
    let run = project.start_flow(&["--isolate"], 1);
    project.json("prune --older-than 0s").ok();
    project.write("../outside/go", "");
    assert_eq!(project.changed_by(&Reply::from(run.wait_with_output().unwrap()).ok()), "out.txt\n");
}

#[test]
fn only_a_person_prunes_what_was_set_aside_and_anyone_the_scratch_tree_of_a_removed_worktree() {
    let mut project = Project::with_steps(json!([{ "id": "work", "run": "touch out; exit 1" }]));
    project.run_isolated().refused(1, "COMMAND_FAILED");
    project.sh("mkdir -p ../home/worktrees/half-made/tree; git worktree add -q ../other -b other");
    let own = std::mem::replace(&mut project.cwd, project.top.join("other"));
    project.sh("fix");
    project.json_with("check --verify", &["sh check.sh"]).ok();
    project.cwd = own;
    project.sh("git worktree remove --force ../other");

    let left = || {
        project.sh("cd ../home; find aside worktrees trees/*/ -mindepth 1 -maxdepth 1 -name scratch -o -name '*-*' ! -path 'trees/*' | cut -d/ -f1")
    };
    assert_eq!(left(), "aside\nworktrees\ntrees\n");
    project.json("prune").ok();
    project.json("prune --older-than 0s").ok();
    project.at_terminal(&["prune"], "", "y");
    assert_eq!(left(), "aside\n");
    project.at_terminal(&["prune", "--older-than", "0s"], "", "y");
    assert_eq!(left(), "");
}

#[test]
fn a_run_can_be_finished_or_cancelled_after_its_project_has_moved() {
    for decision in ["approve", "cancel"] {
        let (mut project, id) = Project::with_waiting_run();
        project.sh("mv ../repo ../renamed");
        project.cwd = project.top.join("renamed");
        let run = project.json(&format!("runs {decision} {id}")).ok();
        match decision {
            "approve" => assert_eq!(project.changed_by(&run), "out.txt\n"),
            _ => assert_eq!(project.set_aside("out.txt"), "work\n"),
        }
    }
}

#[test]
fn a_run_whose_copy_cannot_be_read_can_be_cancelled_and_the_copy_is_kept() {
    let (project, id) = Project::with_waiting_run();
    project.sh("rm -r ../home/trees");
    assert_eq!(project.json(&format!("runs cancel {id}")).ok()["status"], "cancelled");
    assert_eq!(project.sh("cat ../home/aside/*/copy/tree/repo/out.txt"), "work\n");
}

#[test]
fn a_branch_called_cflow_is_no_obstacle() {
    let project = Project::with_steps(json!([{ "id": "work", "run": "touch out" }]));
    project.sh("git branch cflow");
    assert_eq!(project.changed_by(&project.run_isolated().ok()), "out\n");
}

#[test]
fn an_error_in_one_run_of_a_batch_stops_no_other() {
    let work = "n=$(tr -dc 0-9); touch out; [ $n != 1 ] || echo broken > .git/HEAD; echo $n >> $OUTSIDE/starts";
    let project = Project::with_steps(json!([{ "id": "work", "run": work }]));
    project.write("../items.jsonl", "{\"n\": 1}\n{\"n\": 2}\n{\"n\": 3}\n");
    let batch = project.json("flow run ../flow.yaml --each ../items.jsonl --isolate").json;
    let column = |name: &str| Vec::from_iter((0..3).map(|row| batch["rows"][row][name].clone()));
    assert_eq!(column("status"), ["running", "completed", "completed"]);
    assert_eq!(column("reason")[0]["code"], "GIT_FAILED");
    let cancelled =
        project.json(&format!("runs cancel {}", batch["batchId"].as_str().unwrap())).ok();
    assert_eq!(cancelled["rows"][0]["status"], "cancelled");
}

#[test]
fn accepting_a_step_waits_its_turn_at_the_work_tree() {
    let work = format!("echo step > out; cd $OUTSIDE; {WAITER}");
    let project = Project::with_steps(json!([{ "id": "work", "run": work, "isolate": true }]));
    let id = project.crash_flow();
    project.json(&format!("runs resume {id}")).refused(3, "NEEDS_RECONCILIATION");
    project.flow(json!({ "steps": [{ "id": "other", "run": WAITER }] }));
    let other = project.start_flow(&[], 2);
    let accept = || project.json(&format!("runs resolve {id} --accept 1"));
    accept().refused(1, "TREE_BUSY");
    project.write("../outside/go", "");
    Reply::from(other.wait_with_output().unwrap()).result();
    wait_until(|| accept().status == 0);
    assert_eq!(project.read("out"), "step\n");
}

#[test]
fn a_decision_that_cannot_be_carried_out_is_noted_and_is_not_tried_for_ever() {
    let work = format!("echo step > out; cd $OUTSIDE; {WAITER}");
    let project = Project::with_steps(json!([{ "id": "work", "run": work, "isolate": true }]));
    let id = project.crash_flow();
    project.json(&format!("runs resume {id}")).refused(3, "NEEDS_RECONCILIATION");
    project.write("out", "mine\n");
    // This is how another process hands a decision to the run's owner.
    let accept = json!({ "decision": { "accept": 1 }, "step": null, "by": "script" });
    project.flow_sql(&format!("INSERT INTO requests (run, body) SELECT key, '{accept}' FROM runs"));
    project.json(&format!("runs resume {id}")).refused(3, "DECISION_FAILED");
    assert_eq!(project.flow_sql("SELECT count(*) FROM requests"), "0");
    assert_eq!(project.json(&format!("runs cancel {id}")).ok()["status"], "cancelled");
    assert_eq!((&*project.read("out"), &*project.set_aside("out")), ("mine\n", "step\n"));
}

#[test]
fn a_submodule_blocks_no_gated_step_and_its_untested_move_reaches_no_branch() {
    let terms = json!({ "scope": ["discount.sh"], "verify": "sh check.sh" });
    let fix = json!({ "id": "fix", "run": FIX, "gate": terms });
    let project = Project::with_steps(json!([fix]));
    project.sh(ADD_SUBMODULE);
    assert_eq!(project.changed_by(&project.run_isolated().ok()), "discount.sh\n");

    let run = format!("git update-index --cacheinfo 160000,{},lib", "1".repeat(40));
    let bump = json!({ "id": "bump", "run": run });
    for steps in [json!([fix, bump]), json!([bump, fix])] {
        project.flow(json!({ "steps": steps }));
        let run = project.run_isolated().refused(1, "GATE_REFUSED");
        assert!(run.stdout.contains("UNTESTED_CHANGE") && run.json["branch"].is_null(), "{run:?}");
    }
}

#[test]
fn an_edit_to_the_users_ignored_file_is_refused_only_if_the_tests_need_it() {
    for (edit, is_needed) in [("echo RATE=100 > .env", true), ("echo OTHER=1 >> .env", false)] {
        let fix = "echo '. ./.env; echo $(($1 * ($RATE - $2) / 100))' > discount.sh";
        let step = json!({ "id": "fix", "run": format!("{fix}; {edit}"), "gate": gate() });
        let project = Project::with_steps(json!([step]));
        project.write(".env", if is_needed { "RATE=1\n" } else { "RATE=100\n" });
        project.sh("echo .env >> .git/info/exclude");
        let run = project.run_isolated();
        assert_eq!(run.stdout.contains("FILE_LEFT_OUT"), is_needed, "{run:?}");
        assert_eq!(run.json["branch"].is_null(), is_needed);
    }
}

#[test]
fn a_branch_from_which_a_later_step_took_the_fix_or_its_test_is_not_called_proved() {
    let fix = format!("{FIX}; cp $OUTSIDE/check.sh .");
    let terms = json!({ "scope": ["discount.sh", "check.sh"], "verify": "sh check.sh" });
    for later in ["git reset -q --hard; echo x > README.md", "git checkout -q check.sh"] {
        let project = Project::with_steps(json!([
            { "id": "fix", "run": fix, "gate": terms },
            { "id": "later", "run": later },
        ]));
        project.sh("mv check.sh $OUTSIDE; echo true > check.sh; git commit -qam green");
        let run = project.run_isolated().refused(1, "GATE_REFUSED");
        assert!(run.stdout.contains("Later steps") && run.json["branch"].is_null(), "{run:?}");
    }
}

#[test]
fn work_beside_the_copy_is_saved_and_a_batch_says_so() {
    let work = "git worktree add -q ../other; echo precious > ../other/work; touch new";
    let project = Project::with_steps(json!([{ "id": "work", "run": work }]));
    project.write("../items.jsonl", "{}\n");
    let batch =
        project.cli(&["flow", "run", "../flow.yaml", "--each", "../items.jsonl", "--isolate"]);
    assert!(batch.status == 0 && batch.stdout.contains("NOT_DELIVERED"), "{batch:?}");
    assert_eq!(project.sh("cat ../home/aside/*/beside/other/work"), "precious\n");
}

#[test]
fn a_later_step_cannot_hide_the_old_test_that_it_breaks() {
    let project = Project::new("python");
    let fix = "sed -i 's|price - percent|price * (100 - percent) // 100|' shop/price.py";
    let later = "sed -i 's/sum(prices)/0/' shop/price.py; sed -i 's/test_total/old_total/' tests/test_price.py";
    let gate = json!({ "scope": ["shop"], "verify": "python3 -m pytest" });
    project.flow(json!({ "steps": [{ "id": "fix", "run": fix, "gate": gate }, { "id": "later", "run": later }] }));
    let run = project.json("flow run ../flow.yaml --isolate").refused(1, "GATE_REFUSED");
    assert!(run.json["message"].as_str().unwrap().contains("test_total"), "{}", run.stdout);
}
