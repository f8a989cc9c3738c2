//! `sandbox` and `wrap`, for steps, their checks and the policy.
#![cfg(target_os = "linux")]

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::flow_kit::say;
use crate::harness::Project;

const FIX: &str = "echo 'echo $(($1 * (100 - $2) / 100))' > discount.sh";
const BUBBLEWRAP: &str =
    r#"bwrap --ro-bind / / --dev /dev --proc /proc --unshare-net --bind "$PWD" "$PWD""#;

/// A server on loopback, and a script that tries to reach it and to write beside the project.
struct Outside {
    server: TcpListener,
    escape: String,
}

impl Outside {
    fn of(project: &Project) -> Self {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        server.set_nonblocking(true).unwrap();
        let (port, file) = (server.local_addr().unwrap().port(), project.top.join("escaped"));
        Self {
            server,
            escape: format!(
                "echo x > {}; bash -c ': > /dev/tcp/127.0.0.1/{port}'; true",
                file.display()
            ),
        }
    }

    /// Whether the file was written, and whether the server was reached, since the last call.
    fn seen(&self, project: &Project) -> (bool, bool) {
        let was_written = std::fs::read(project.top.join("escaped")).is_ok_and(|it| !it.is_empty());
        project.write("../escaped", "");
        (was_written, std::iter::from_fn(|| self.server.accept().ok()).count() > 0)
    }
}

fn step(mut step: Value, settings: &Value) -> Value {
    step.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
    json!({ "steps": [step] })
}

#[test]
fn a_test_that_an_agent_wrote_has_the_agents_confinement() {
    for (settings, expected) in [
        (json!({}), (false, true)),
        (json!({ "sandbox": { "network": "agent" } }), (false, false)),
        (json!({ "sandbox": { "network": false, "write": ["../escaped"] } }), (true, false)),
        (json!({ "sandbox": { "network": false }, "isolate": true }), (false, false)),
    ] {
        let project = Project::new("python");
        let outside = Outside::of(&project);
        let test = format!(
            "import os\n\n\ndef test_out(tmp_path):\n    assert os.system({:?}) == 0\n",
            outside.escape
        );
        project.write("../outside/test_out.py", test);
        // A file, so that it can be named as writable.
        project.write("../escaped", "");
        let work = "cp $OUTSIDE/test_out.py tests; sed -i 's|price - percent|price * (100 - percent) // 100|' shop/price.py";
        project.simple_agent("bot", json!([{ "sh": work }, say(json!({}))]));
        let gate = json!({ "scope": ["shop", "tests"] });
        project.flow(step(
            json!({ "id": "fix", "agent": "bot", "does": "Fix it.", "gate": gate }),
            &settings,
        ));
        assert_eq!(project.run_flow().ok()["proofs"]["fix"]["proof"], "per-test");
        assert_eq!(outside.seen(&project), expected, "{settings}");
    }
}

#[test]
fn a_command_is_confined_by_its_own_step_or_by_the_one_around_its_flow() {
    let project = Project::shell();
    let outside = Outside::of(&project);
    let own_loopback = "python3 -c 'import socket; s = socket.create_server((\"127.0.0.1\", 0)); socket.create_connection(s.getsockname())'";
    let command =
        json!({ "id": "a", "run": format!("{}; echo > inside && {own_loopback}", outside.escape) });
    project.write("../inner.yaml", json!({ "steps": [command] }).to_string());
    for (settings, expected) in [
        (json!({}), (true, true)),
        (json!({ "sandbox": {} }), (false, true)),
        (json!({ "sandbox": { "network": false } }), (false, false)),
        (json!({ "wrap": BUBBLEWRAP }), (false, false)),
    ] {
        for kind in [&command, &json!({ "id": "a", "flow": "inner.yaml" })] {
            project.flow(step(kind.clone(), &settings));
            project.run_flow().ok();
            assert_eq!(outside.seen(&project), expected, "{settings} {kind}");
        }
    }
    project.flow(step(command, &json!({ "sandbox": {}, "effects": [] })));
    let denied = project.run_flow().refused(1, "COMMAND_FAILED");
    assert!(denied.json["next"].as_str().unwrap().contains("`sandbox`"), "{denied:?}");
    project.write("../outer.yaml", "steps: [{id: a, flow: flow.yaml, wrap: env}]");
    project.json("flow check ../outer.yaml").refused(1, "BAD_VALUE");
}

#[test]
fn a_wrap_holds_the_agent_and_the_checks_and_keeps_single_tests() {
    let project = Project::new("python");
    let outside = Outside::of(&project);
    let places = format!(
        "{BUBBLEWRAP} --bind {0}/home {0}/home --bind {0}/outside {0}/outside",
        project.top.display()
    );
    let work = format!(
        "{}; sed -i 's|price - percent|price * (100 - percent) // 100|' shop/price.py",
        outside.escape
    );
    project.simple_agent("bot", json!([{ "sh": work }, say(json!({}))]));
    let gate = json!({ "scope": ["shop"], "verify": "sh ../escape.sh && python3 -m pytest -s" });
    project.write("../escape.sh", &outside.escape);
    project.flow(json!({ "steps": [{ "id": "fix", "agent": "bot", "does": "Fix it.", "gate": gate, "wrap": places }] }));
    let run = project.run_flow();
    assert_eq!(run.subjects("NO_SANDBOX"), [""; 0]);
    assert_eq!(run.ok()["proofs"]["fix"]["proof"], "per-test");
    assert_eq!(outside.seen(&project), (false, false));
}

#[test]
fn the_policy_confines_every_check_and_the_change_cannot_lift_that() {
    for policy in ["[sandbox]\nnetwork = false".into(), format!("wrap = '{BUBBLEWRAP}'")] {
        let project = Project::shell();
        let outside = Outside::of(&project);
        project.write("cflow.toml", format!("verify = 'sh check.sh'\n{policy}\n"));
        project.write("check.sh", format!("{}\n{}", outside.escape, project.read("check.sh")));
        project.sh("git add -A; git commit -qm policy; fix");
        project.json("check").ok();
        project.write("cflow.toml", "verify = 'sh check.sh'\n");
        project.json("check").refused(3, "POLICY_CHANGED");
        assert_eq!(outside.seen(&project), (false, false), "{policy}");
    }
}

#[test]
fn detecting_the_test_command_runs_none_of_the_projects_code_unconfined() {
    let project = Project::new("python");
    let outside = Outside::of(&project);
    project.write("cflow.toml", "[sandbox]\nnetwork = false\n");
    project.sh("git add -A; git commit -qm policy; fix");
    project.write("pytest.py", format!("import os\nos.system({:?})\n", outside.escape));
    assert_ne!(project.json("check").status, 0);
    assert_eq!(outside.seen(&project), (false, false));
}

#[test]
fn the_install_for_a_past_commit_is_confined_too() {
    let project = Project::without_git("shell", ".");
    let outside = Outside::of(&project);
    let commit = |version: &str| {
        let scripts = json!({ "postinstall": &outside.escape });
        let dependencies = json!({ "rate": format!("file:rate-{version}") });
        let manifest = json!({ "scripts": scripts, "dependencies": dependencies });
        project.write("package.json", manifest.to_string());
        project.write(&format!("rate-{version}/package.json"), r#"{"name": "rate"}"#);
        project.sh("git add -A; git commit -qm Pin");
    };
    project.write("cflow.toml", "[sandbox]\nnetwork = false\n");
    project.sh("git init -q; echo node_modules > .gitignore");
    commit("1");
    project.sh("echo Prices > README.md; git add -A; git commit -qm 'Say what it is'");
    commit("2");

    let verify = "test -e node_modules/rate";
    let history = project.cli(&["check", "--history", "2", "--verify", verify, "--json"]);
    assert_eq!(outside.seen(&project), (false, false));
    assert_eq!(history.json["commits"][1]["outcome"], "pass", "{history:?}");
}

#[test]
fn nothing_runs_without_the_sandbox_that_was_asked_for() {
    let work = json!({ "id": "a", "run": format!("echo x >> ../outside/starts; {FIX}") });
    let gated = json!({ "gate": { "scope": ["discount.sh"], "verify": "sh check.sh" } });
    for (settings, policy) in [
        (json!({ "sandbox": {} }), ""),
        (json!({ "wrap": "no-such-container run" }), ""),
        (json!({ "wrap": "true" }), ""),
        (gated, "[sandbox]\n"),
    ] {
        let mut project = Project::shell();
        project.env.insert("CFLOW_SANDBOX", "off".into());
        project.write("cflow.toml", policy);
        project.sh("git add -A; git commit -qm policy");
        project.flow(step(work.clone(), &settings));
        project.run_flow().refused(1, "SANDBOX_UNAVAILABLE");
        assert_eq!(project.starts(), 0, "{settings}");
        if !policy.is_empty() {
            project.sh("fix");
            project.json_with("check --verify", &["sh check.sh"]).refused(4, "SANDBOX_UNAVAILABLE");
        }
    }
}

#[test]
fn cargo_and_npm_can_fill_their_caches_and_nothing_else_of_theirs() {
    let mut project = Project::new("rust");
    let top = project.top.display().to_string();
    project.env.insert("CARGO_HOME", format!("{top}/cargo"));
    project.env.insert("npm_config_cache", format!("{top}/npm"));
    project.sh("cargo new -q --lib ../library; git -C ../library add -A; git -C ../library commit -qm one
        mkdir -p ../cargo/bin ../package; cd ../package; echo '{\"name\": \"p\", \"version\": \"1.0.0\"}' > package.json
        npm pack --silent; rm -rf ../npm");
    let work = format!(
        "cargo add -q library --git file://{top}/library && cargo check -q && npm cache add ../package/p-1.0.0.tgz \
         && ! touch ../cargo/bin/cargo ../cargo/config.toml"
    );
    project.flow(json!({ "steps": [{ "id": "a", "run": work, "sandbox": { "network": false } }] }));
    project.run_flow().ok();
    assert_eq!(
        project.sh("ls ../cargo/git/db ../npm/_cacache/index-v5 ../cargo/bin | grep -c '^[^.]'"),
        "2\n"
    );
}
