//! The GitHub Action and the pre-commit hook. The scenarios are in `drivers/pull_requests`.

use crate::harness::{Project, Reply, binary, source};

/// Runs one file of scenarios. pytest also fails if it finds none.
#[track_caller]
fn play(scenarios: &str) {
    let project = Project::shell();
    let output = project
        .command("python3")
        .args(["-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "--basetemp"])
        .arg(project.top.join("scenarios"))
        .arg(source("drivers/pull_requests").join(scenarios))
        .env("CFLOW_CLI", binary("cflow-cli"))
        .output()
        .unwrap();
    let reply = Reply::from(output);
    assert_eq!(reply.status, 0, "{}{}", reply.stdout, reply.stderr);
}

#[test]
fn the_action_judges_a_shallow_clone_by_the_base_branchs_policy() {
    play("test_checkouts.py");
}

#[test]
fn the_action_works_in_a_container_with_submodules_and_in_a_sparse_clone() {
    play("test_clones.py");
}

#[test]
fn a_merge_queue_keeps_holds_and_releases_and_follows_the_entry_ahead() {
    play("test_queues.py");
}

#[test]
fn a_title_declares_a_kind_a_bots_update_passes_and_the_summary_maps_the_edits() {
    play("test_titles.py");
}

#[test]
fn only_another_maintainer_releases_a_hold_and_only_for_one_commit() {
    play("test_releases.py");
}

#[test]
fn the_action_builds_cflow_once_and_keeps_the_token_and_the_runner_from_the_tests() {
    play("test_job.py");
}

#[test]
fn the_job_for_gitlab_judges_by_the_target_branchs_policy() {
    play("test_gitlab.py");
}

#[test]
fn pre_commit_judges_what_is_committed() {
    play("test_pre_commit.py");
}

#[test]
fn actionlint_accepts_the_workflows() {
    let mut workflows = Vec::new();
    for folder in ["../examples/github", "../.github/workflows"].map(source) {
        if folder.exists() {
            workflows.extend(std::fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()));
        }
    }
    assert!(workflows.iter().any(|it| it.ends_with("cflow.yml")), "{workflows:?}");
    let project = Project::shell();
    let reply = Reply::from(project.command("actionlint").args(workflows).output().unwrap());
    assert_eq!(reply.status, 0, "{}{}", reply.stdout, reply.stderr);
}

/// actionlint reads an action's own file only when a workflow of the same repository uses it.
#[test]
fn actionlint_accepts_the_actions_inputs_as_the_examples_give_them() {
    let project = Project::shell();
    let read = |path: &str| std::fs::read_to_string(source(path)).unwrap();
    project.write("cflow/action.yml", read("../action.yml"));
    for name in ["cflow.yml", "cflow-cache.yml"] {
        let example = read(&format!("../examples/github/{name}"));
        assert!(example.contains("OWNER/cflow@main"), "{name}");
        let local = example.replace("OWNER/cflow@main", "./cflow");
        project.write(&format!(".github/workflows/{name}"), local);
    }
    let reply = Reply::from(project.command("actionlint").output().unwrap());
    assert_eq!(reply.status, 0, "{}{}", reply.stdout, reply.stderr);
}
