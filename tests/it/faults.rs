//! A full disk, a read-only folder and a clock that steps back, each at the very moment that
//! matters. `cargo xtask soak` strikes at random ones.

use serde_json::json;

use crate::harness::{Project, Reply, binary, wait_until};

impl Project {
    /// Runs `script` where it may mount, with the binary as `$0`.
    pub(crate) fn with_own_mounts(&self, script: &str) -> Reply {
        let mut unshare = self.command("unshare");
        unshare.args(["--map-root-user", "--mount", "sh", "-ec", script]).arg(binary("cflow-cli"));
        unshare.output().unwrap().into()
    }

    /// From now on, the clock is off by what `../outside/clock` says.
    fn fake_the_clock(&mut self, offset: &str) {
        self.write("../outside/clock", offset);
        let library = self.sh("faketime -m -f +0 printenv LD_PRELOAD");
        self.env.extend([
            ("LD_PRELOAD", library.trim().into()),
            ("FAKETIME_TIMESTAMP_FILE", self.top.join("outside/clock").display().to_string()),
            ("FAKETIME_NO_CACHE", "1".into()),
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1".into()),
        ]);
    }
}

#[test]
fn a_store_that_is_made_on_a_full_disk_is_whole_or_absent_and_the_cause_is_named() {
    let project = Project::shell();
    for kibibytes in (16..=176).step_by(16) {
        let reply = project.with_own_mounts(&format!(
            r#"mkdir -p .cflow; mount -t tmpfs -o size={kibibytes}k none .cflow
            $0 runs list > ../outside/said 2>&1 || grep -q 'No space left' ../outside/said
            mount -o remount,size=4m .cflow; $0 runs list"#
        ));
        assert_eq!(reply.status, 0, "{kibibytes}: {}{reply:?}", project.read("../outside/said"));
    }
}

#[test]
fn a_read_only_folder_is_named_as_the_cause_with_its_next_step() {
    let project = Project::shell().start(json!({}));
    project.sh("fix");
    for (folder, code) in [("../home", "STORE_UNAVAILABLE"), ("$PWD", "UNDO_BLOCKED")] {
        let script = format!("mount --bind -o ro {folder} {folder}; cd $PWD; $0 undo --yes --json");
        let said = project.with_own_mounts(&script).json;
        assert_eq!(said["code"], code);
        assert!(said["message"].as_str().unwrap().contains("Read-only file system"), "{said}");
        assert!(said["next"].as_str().unwrap().contains("writable"), "{said}");
    }
}

#[test]
fn a_repository_that_takes_no_new_ref_is_named_as_the_cause() {
    let project = Project::with_steps(json!([{ "id": "a", "run": "echo 2 > src/value" }]));
    let script = "mount --bind -o ro .git .git; $0 flow run ../flow.yaml --isolate --json";
    let said = project.with_own_mounts(script).json;
    assert!(said["message"].as_str().unwrap().contains("Read-only file system"), "{said}");
    assert!(said["next"].as_str().unwrap().contains("writable"), "{said}");
}

#[test]
fn a_time_budget_runs_on_when_the_clock_steps_back() {
    let mut project = Project::shell();
    let step = "echo -1d > ../outside/next; mv ../outside/next ../outside/clock; sleep 20";
    project.flow(json!({ "budget": { "time": "2s" }, "steps": [{ "id": "a", "run": step }] }));
    project.fake_the_clock("+0");
    project.run_flow().refused(1, "BUDGET_EXCEEDED");
}

#[test]
fn a_retry_does_not_wait_for_a_clock_that_stepped_back() {
    let step = "echo x >> ../outside/starts; [ $CFLOW_ATTEMPT != 1 ] || exit 75; echo 7";
    let retry = json!({ "attempts": 2, "backoff": "3s" });
    let mut project = Project::with_steps(json!([{ "id": "a", "run": step, "retry": retry }]));
    let mut owner = project.start_flow(&[], 1);
    wait_until(|| !project.events("node.retry").is_empty());
    owner.kill().unwrap();
    owner.wait().unwrap();
    project.fake_the_clock("-1d");
    let mut resume = project.command("timeout");
    resume.arg("60").arg(binary("cflow-cli")).args(["runs", "resume", &project.last_run()]);
    assert_eq!(Reply::from(resume.arg("--json").output().unwrap()).result(), 7);
}

#[test]
fn a_health_check_from_the_future_is_not_fresh() {
    let mut project = Project::shell();
    project.simple_agent("fake", json!([]));
    project.json("agents check fake").ok();
    project.fake_the_clock("-1d");
    let agents = project.json("agents list").ok()["agents"].take();
    let agent = agents.as_array().unwrap().iter().find(|it| it["id"] == "fake").unwrap();
    assert_eq!(agent["health"]["status"], "unchecked");
}

#[test]
fn a_report_from_the_future_is_not_taken_for_this_runs() {
    let project = Project::new("junit");
    let old = r#"<testsuite name="old"><testcase name="gone"><failure/></testcase></testsuite>"#;
    project.write("results/old.xml", old);
    project.write(".gitignore", "results\n");
    let project = project.start(json!({}));
    project.sh("fix; touch -d tomorrow results/old.xml");
    assert_eq!(project.call("finish").ok()["proof"], "per-test");
}
