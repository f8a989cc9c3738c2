//! Child processes: their limits, their end, and what they can reach.

use serde_json::json;

use crate::harness::{Project, Reply, binary, wait_until};

/// A real fix, checked by a script that first runs `prelude`.
fn fixed_with(prelude: &str, policy: &str) -> Project {
    let project = Project::shell();
    project.write("check.sh", format!("{prelude}\n{}", project.read("check.sh")));
    project.write("cflow.toml", policy);
    let project = project.start(json!({}));
    project.sh("fix");
    project
}

fn wait_until_dead(project: &Project, count: usize) {
    let pids = project.read("../outside/pids");
    assert_eq!(pids.lines().count(), count);
    wait_until(|| {
        project
            .sh(&format!("ps -o stat= -p {} || true", pids.trim().replace('\n', ",")))
            .lines()
            .all(|it| it.starts_with('Z'))
    });
}

#[test]
fn a_time_limit_ends_the_whole_group() {
    let sleepers = r#"for start in env setsid; do $start sh -c 'trap "" TERM; echo $$ >> "$OUTSIDE/pids"; exec sleep 600' & done; wait"#;
    let project = fixed_with(sleepers, "timeout = \"2s\"");
    assert_eq!(project.call("run_verify").refused(4, "TIMED_OUT").json["exitCode"], -1);
    wait_until_dead(&project, 2);
    project.pass().refused(4, "TIMED_OUT");
}

#[test]
fn a_background_process_neither_holds_up_the_run_nor_outlives_it() {
    let project = fixed_with(r#"sleep 600 & echo $! >> "$OUTSIDE/pids""#, "");
    project.call("finish").ok();
    wait_until_dead(&project, 4);
}

#[test]
fn a_daemon_that_a_test_starts_ends_with_its_run() {
    let daemon = r#"python3 -c 'import subprocess as s; print(s.Popen(["sleep", "600"], start_new_session=True, stdout=s.DEVNULL, stderr=s.DEVNULL).pid)' >> "$OUTSIDE/pids""#;
    let project = fixed_with(daemon, "");
    project.call("finish").ok();
    wait_until_dead(&project, 4);
}

#[test]
fn a_step_that_asks_on_the_terminal_fails_at_once() {
    let project = Project::with_steps(
        json!([{ "id": "a", "timeout": "60s", "run": "read answer < /dev/tty" }]),
    );
    let screen = project.at_terminal(&["flow", "run", "../flow.yaml"], "", "").stdout;
    assert!(screen.contains("COMMAND_FAILED") && screen.contains("/dev/tty"), "{screen}");
}

#[test]
fn more_steps_than_the_limit_of_open_files_allows_take_turns() {
    let project = Project::shell();
    let steps = json!([{ "id": "list", "value": Vec::from_iter(0..60) }, { "id": "a", "each": "list", "run": "sleep 0.5" }]);
    project.flow(json!({ "limits": { "maxConcurrency": 60 }, "steps": steps }));
    for limit in ["-Sn 100", "-n 256"] {
        project.sh(&format!("ulimit {limit}; {:?} flow run ../flow.yaml", binary("cflow-cli")));
    }
}

#[test]
fn an_answer_that_cannot_be_written_is_an_error_and_a_reader_that_leaves_is_not() {
    let project = Project::with_steps(json!([{ "id": "a", "value": 1 }]));
    project.write("a.txt", "text");
    let cli = binary("cflow-cli");
    for command in
        ["flow run ../flow.yaml --json", "extract a.txt", "extract a.txt --json", "flow example"]
    {
        assert_eq!(
            project.sh(&format!("{cli:?} {command} > /dev/full || echo $?")),
            "2\n",
            "{command}"
        );
    }
    project.sh(&format!("set -o pipefail; {cli:?} flow example | true"));
}

#[test]
fn probes_that_a_cleaner_removed_are_written_again() {
    let project = Project::new("python");
    project.sh("fix");
    project.json("check").ok();
    project.sh("find ../home/probes -type f -delete");
    assert_eq!(project.json("check --fresh").ok()["proof"], "per-test");
}

#[test]
fn killed_at_any_run_of_a_proof_the_files_are_whole_and_the_next_proof_works() {
    for run in 1..=4 {
        let pause = format!(
            r#"echo >> "$OUTSIDE/runs"; [ $(wc -l < "$OUTSIDE/runs") != {run} ] || {{ echo $$ > "$OUTSIDE/pids"; exec sleep 600; }}"#
        );
        let project = fixed_with(&pause, "");
        let before = project.sh("ls -A; cat *");
        let mut proof =
            project.cli_command(&["flow_finish", r#"{"sessionId":"s"}"#]).spawn().unwrap();
        wait_until(|| project.top.join("outside/pids").metadata().is_ok_and(|it| it.len() > 0));
        proof.kill().unwrap();
        proof.wait().unwrap();
        wait_until_dead(&project, 1);
        assert_eq!(project.sh("ls -A; cat *"), before);
        project.pass().refused(1, "NO_EVIDENCE");
        project.call("finish").ok();
    }
}

#[test]
fn a_gigabyte_of_output_is_capped() {
    let flood = r#"[ -n "$CFLOW_LIVE_ROOT" ] || { yes | head -c 1000000000; printf '\262 测试失败\n'; grep VmHWM /proc/$(ps -o ppid= -p $PPID | tr -d ' ')/status /proc/$PPID/status; }"#;
    let stdout =
        fixed_with(flood, "").call("run_verify").ok()["stdout"].as_str().unwrap().to_owned();
    assert!(stdout.len() < 40_000 && stdout.contains("测试失败"));
    let peaks: Vec<u64> = stdout
        .lines()
        .filter_map(|line| line.strip_suffix(" kB")?.split_whitespace().last()?.parse().ok())
        .collect();
    assert!(peaks.len() == 2 && peaks.iter().all(|kib| *kib < 100 << 10), "{peaks:?}");
}

#[test]
fn a_scratch_run_cannot_damage_the_live_tree_or_its_dependencies() {
    let project = Project::shell();
    project
        .sh("echo deps > .gitignore; mkdir deps; echo whole > deps/lib; pwd -P > ../outside/live");
    let vandal = r#"sh discount.sh 200 10 | grep -q 180 || for top in . "$(cat "$OUTSIDE/live")"; do
        echo broken > "$top/deps/lib"; rm -f "$top/.gitignore"; git -C "$top" tag vandal; done
        grep -q whole deps/lib || exit 1"#;
    project.write("check.sh", format!("{vandal}\n{}", project.read("check.sh")));
    let project = project.start(json!({}));
    project.sh("fix");
    project.call("finish").ok();
    assert_eq!(project.sh("cat deps/lib .gitignore; git tag"), "whole\ndeps\n");
}

#[test]
fn old_code_that_eats_memory_is_stopped_and_is_a_witness() {
    let project = Project::shell();
    project
        .write("discount.sh", r#"python3 -c 'x = [b"x" * 2**26 for _ in range(128)]' && echo 180"#);
    let project = project.start(json!({}));
    project.sh("fix");
    project.call("finish").ok();
}

#[test]
fn no_child_gets_the_audit_key() {
    let mut project = Project::shell();
    project.write("check.sh", format!("env >> \"$OUTSIDE/env\"\n{}", project.read("check.sh")));
    project.env.extend(
        ["CFLOW_AUDIT_KEY", "CARLOS_FLOW_AUDIT_KEY"]
            .map(|name| (name, "a key of sixteen letters".to_owned())),
    );
    let project = project.start(json!({}));
    project.sh("fix");
    project.call("finish").ok();
    let seen = project.read("../outside/env");
    assert!(seen.contains("OUTSIDE=") && !seen.contains("sixteen"));
}

#[test]
fn a_home_with_a_tilde_with_spaces_or_inside_the_tree_works() {
    for home in ["~/my home", "inside/my home"] {
        let mut project = Project::new("python");
        project.env.insert("HOME", project.top.join("outside").display().to_string());
        project.env.extend([("CFLOW_HOME", String::new()), ("CARLOS_FLOW_HOME", home.to_owned())]);
        project.sh("fix");
        let reply: Reply = project.cli(&["check", "--json", "--scope", "shop"]);
        assert_eq!(reply.ok()["proof"], "per-test");
        assert!(project.cwd.join(home.replace('~', "../outside")).join("gate.sqlite").exists());
    }
}
