//! An answer is about the caller's work tree, whoever else uses its session id or its path.

use serde_json::{Value, json};

use crate::harness::{Project, Reply};

const NO_ID: fn() -> Value = || json!({ "sessionId": null });

impl Project {
    /// Does `work` from `folder`, which is relative to the project.
    fn from<T>(&mut self, folder: &str, work: impl FnOnce(&Self) -> T) -> T {
        let own = self.cwd.clone();
        self.cwd = own.join(folder);
        let result = work(self);
        self.cwd = own;
        result
    }

    fn start_without_id(&self) {
        self.tool("start", self.card(NO_ID())).ok();
    }

    fn finish_without_id(&self) -> Reply {
        self.tool("finish", NO_ID())
    }
}

#[test]
fn two_worktrees_with_one_session_id_are_judged_apart() {
    for other in ["../other", "inside/other"] {
        let mut project = Project::shell();
        project.start_without_id();
        project.sh(&format!("git worktree add -q {other} -b other"));
        project.from(other, |it| it.finish_without_id()).refused(1, "NO_CARD");
        project.from(other, |it| {
            it.start_without_id();
            it.sh("fix");
        });
        project.sh("echo 'echo 0' > discount.sh");
        let broken = project.finish_without_id();
        assert!(broken.status != 0 && broken.subjects("OUT_OF_SCOPE").is_empty(), "{broken:?}");
        project.from(other, |it| it.finish_without_id()).ok();
        assert_eq!(project.tool("status", NO_ID()).ok()["completed_ok"], false);

        project.json("undo --yes --session unknown").ok();
        assert_eq!(project.sh(&format!("git diff --stat; sh {other}/discount.sh 200 10")), "180\n");
    }
}

#[test]
fn agents_that_share_a_server_and_a_session_id_must_name_their_tree() {
    let project = Project::shell();
    project.sh("git worktree add -q ../a -b a; git worktree add -q ../b -b b");
    project.tool("start", project.card(json!({ "cwd": "../a" }))).ok();
    project.tool("start", project.card(json!({ "cwd": "../b" }))).ok();
    project.sh("cd ../b; fix");
    for tool in ["finish", "run_verify", "check_scope", "revert_plan", "status"] {
        project.call(tool).refused(1, "WRONG_FOLDER");
    }
    project.tool("finish", json!({ "cwd": "../b" })).ok();
    project.call("finish").refused(1, "WRONG_FOLDER");
    project.tool("finish", json!({ "cwd": "../a" })).refused(1, "NOTHING_CHANGED");
    assert_eq!(project.tool("status", json!({ "cwd": "../a" })).ok()["completed_ok"], false);
}

#[test]
fn a_card_for_another_tree_is_followed_from_where_it_was_sent() {
    let project = Project::shell().start(json!({}));
    project.sh("fix; git worktree add -q ../next -b next; git worktree add -q ../third -b third");
    project.call("finish").ok();
    project.tool("start", project.card(json!({ "cwd": "../next" }))).ok();
    project.call("finish").refused(1, "NOTHING_CHANGED");
    project.sh("cd ../next; fix");
    project.tool("finish", json!({ "cwd": "../third" })).refused(1, "WRONG_FOLDER");
    project.call("finish").ok();
}

#[test]
fn a_new_project_at_the_path_of_a_deleted_one_inherits_nothing() {
    for replace in [
        "cd ..; rm -rf repo; mkdir repo; cd repo; git init -q; echo x > mine; git add -A; git commit -qm new",
        "git clone -q . ../up; cd ../up; echo x > mine; git add -A; git commit -qm new; rm -rf ../repo; git clone -q . ../repo",
        "find . -mindepth 1 -delete; git init -q; echo x > mine",
        "cd ..; cp -r repo template; rm -rf repo; mv template repo; echo x > repo/mine",
    ] {
        let project = Project::shell().start(json!({}));
        project.sh("fix");
        project.json("undo --yes").ok();
        project.sh(replace);
        assert!(project.cli(&["status"]).stdout.starts_with("No task"), "{replace}");
        project.json("undo --yes").refused(1, "NO_TASK");
        project.json("undo --revert --yes").refused(1, "NOTHING_TO_DO");
        project.call("finish").refused(1, "NOT_DISPATCHED");
        assert_eq!(project.tool("start", project.card(json!({}))).ok()["dispatch_count"], 1);
        assert_eq!(project.call("check_scope").ok()["checked"], json!([]));
    }
}

#[test]
fn a_task_outlives_a_new_repository_and_a_backup_that_comes_with_its_home() {
    for renew in [
        "rm -rf .git; git init -q",
        "cd ..; mkdir backup; cp -r repo home backup; rm -rf repo home; mv backup/* .",
    ] {
        let project = Project::shell().start(json!({}));
        project.sh(&format!("echo x > stray; {renew}"));
        assert_eq!(project.call("check_scope").subjects("OUT_OF_SCOPE"), ["stray"], "{renew}");
    }
}

#[test]
fn a_project_that_has_moved_is_told_so_and_its_task_is_there_when_it_moves_back() {
    let mut project = Project::shell().start(json!({}));
    project.sh("fix; mv ../repo ../moved");
    let old = std::mem::replace(&mut project.cwd, project.top.join("moved"));
    let refusal = project.call("finish").refused(1, "NO_CARD");
    assert!(refusal.stdout.contains("has gone or moved"), "{refusal:?}");
    project.json("prune --older-than 0s").ok();
    project.sh("mv ../moved ../repo");
    project.cwd = old;
    project.call("finish").ok();
}

#[test]
fn a_long_session_is_read_from_its_checkpoint_and_from_the_start_once_that_is_pruned() {
    let project = Project::shell().start(json!({}));
    project.sh("fix; echo x > mine");
    project.person("approve");
    (0..30).for_each(|n| drop(project.tool("add_user_msg", json!({ "text": n.to_string() })).ok()));
    let kinds = project.tool("audit", json!({})).ok()["by_kind"].take();
    assert_eq!(kinds["session_checkpoint"], 1);
    let status = project.call("status").ok();
    project.json("prune --older-than 0s").ok();
    assert_eq!(project.call("status").ok(), status);

    (0..32).for_each(|n| drop(project.tool("add_user_msg", json!({ "text": n.to_string() })).ok()));
    assert_eq!(project.call("run_verify").subjects("APPROVED"), ["mine"]);
    // A call no longer reads the first records, and a pass still answers for them all.
    project.sql(
        "UPDATE records SET line = replace(line, 'executor', 'auditor') WHERE kind = 'claimed'",
    );
    project.call("status").ok();
    project.pass().refused(1, "CHAIN_BROKEN");
}
