//! Hooks that `init` writes from a package manager's cache.

use crate::harness::{Project, Reply, binary};

#[test]
fn hooks_outlive_the_cache_that_init_ran_from_and_follow_an_upgrade() {
    for cache in ["_npx/1/node_modules/cflow-cli-linux-x64", "uv/archive/bin"] {
        let mut project = Project::new("python");
        let (home, cached) = (project.top.join("outside"), project.top.join("cache").join(cache));
        project.env.insert("HOME", home.display().to_string());
        project.env.insert("CACHED", cached.display().to_string());
        project.env.insert("BUILT", binary("cflow-cli").display().to_string());
        project.sh(r#"mkdir -p "$CACHED"; touch "$CACHED/../pyvenv.cfg"; cp "$BUILT" "$CACHED"
            PATH=$CACHED:$PATH cflow-cli init --target claude-code --dry-run; [ ! -e ~/.cflow/bin ]
            PATH=$CACHED:$PATH cflow-cli init --target claude-code; rm -r ../cache"#);

        let settings: serde_json::Value =
            serde_json::from_str(&project.read(".claude/settings.json")).unwrap();
        let line =
            settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"].as_str().unwrap();
        let payload =
            r#"{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "Fix it"}"#;
        let answer = project.sh(&format!("echo '{payload}' | {{ {line}; }}"));
        assert!(
            !answer.contains("was not found") && project.home().join("gate.sqlite").exists(),
            "{answer}"
        );

        let kept = home.join(".cflow/bin/cflow-cli");
        for (version, is_renewed) in [("99.0.0", false), ("0.0.1", true)] {
            project.sh(&format!("cd ~/.cflow/bin; rm cflow-cli; echo 'exit 9' > cflow-cli; chmod +x cflow-cli; echo {version} > cflow-cli.version"));
            project.cli(&["status"]);
            let mut shell = project.command("sh");
            let reply =
                Reply::from(shell.args(["-c", "$0 --version"]).arg(&kept).output().unwrap());
            assert_eq!(reply.status == 0, is_renewed);
        }
    }
}
