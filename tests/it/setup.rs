//! `init`, `doctor`, completions and man pages, for a user whose home is a temporary folder.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::harness::{Project, Reply, binary};

/// Each host, and the files that it reads, from the project. The user's home is `../user`.
const HOSTS: [(&str, &[&str]); 10] = [
    ("claude-code", &[".mcp.json", ".claude/settings.json"]),
    ("codex", &["../user/.codex/config.toml", "../user/.codex/hooks.json"]),
    ("gemini", &[".gemini/settings.json"]),
    ("opencode", &["opencode.json", ".opencode/plugins/cflow.js"]),
    ("cursor", &[".cursor/mcp.json", ".cursor/hooks.json"]),
    ("vscode", &[".vscode/mcp.json", ".github/mcp.json", ".github/hooks/cflow.json"]),
    (
        "windsurf",
        &[
            "../config/devin/mcp_config.json",
            "../user/.codeium/windsurf/mcp_config.json",
            ".devin/hooks.v1.json",
        ],
    ),
    (
        "cline",
        &[
            "../user/.cline/data/settings/cline_mcp_settings.json",
            ".clinerules/hooks/UserPromptSubmit",
            ".clinerules/hooks/PreToolUse",
        ],
    ),
    ("claude", &["../config/Claude/claude_desktop_config.json"]),
    (
        "cindy",
        &[
            "../user/.cindy/ghosts/cflow/ghost.json",
            "../user/.cindy/ghosts/cflow/main.js",
            "../user/.cindy/ghosts/cflow/worker.cjs",
        ],
    ),
];

impl Project {
    /// The shell sample. No agent that this machine has is on its `PATH`.
    pub(crate) fn of_new_user() -> Self {
        let mut project = Self::shell();
        project.sh("mkdir ../user ../bin; for it in bash cat cmp cp find git grep ls mkdir node rm sed sh sort; do ln -s \"$(command -v $it)\" ../bin; done");
        project
            .sh("ln -s \"$(python3 -c 'import sys; print(sys._base_executable)')\" ../bin/python3");
        project.env.insert("HOME", project.top.join("user").display().to_string());
        project.env.insert("PATH", project.top.join("bin").display().to_string());
        project
    }

    pub(crate) fn init(&self, options: &str) -> Reply {
        self.cli(
            &["init", "--json"].into_iter().chain(options.split_whitespace()).collect::<Vec<_>>(),
        )
    }

    fn files(&self) -> String {
        self.sh("find .. -type f -not -path '*/.git/*' -not -path '../home/*' | sort")
    }

    fn read_json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// Puts a `program` on the `PATH` that only says its version.
    fn install_host(&self, program: &str, version: &str) {
        let path = format!("../bin/{program}");
        self.write(&path, format!("#!/bin/sh\necho {program} v{version}\n"));
        std::fs::set_permissions(self.cwd.join(path), PermissionsExt::from_mode(0o755)).unwrap();
    }

    /// The status and the fix of one of the doctor's checks.
    fn examined(&self, name: &str) -> (String, String) {
        let reply = self.cli(&["doctor", "--json"]);
        let checks = reply.json["checks"].as_array().unwrap();
        assert_eq!(reply.status != 0, checks.iter().any(|it| it["status"] == "fail"), "{reply:?}");
        let check = checks.iter().find(|it| it["name"] == name).unwrap();
        ["status", "fix"].map(|key| check[key].as_str().unwrap_or_default().to_owned()).into()
    }
}

#[test]
fn each_host_is_set_up_where_it_reads_and_once_and_can_be_taken_out() {
    for (host, files) in HOSTS {
        let project = Project::of_new_user();
        let before = project.files();
        let planned = project.init(&format!("--target {host} --dry-run")).ok();
        assert_eq!(project.files(), before, "{host}");

        let made = project.init(&format!("--target {host}")).ok();
        assert_eq!(made["files"], planned["files"]);
        let policies = usize::from(!matches!(host, "claude" | "cindy"));
        assert_eq!(made["files"].as_array().unwrap().len(), files.len() + policies, "{host}");
        assert!(files.iter().all(|path| project.read(path).contains("cflow")), "{host}");
        assert_eq!(project.init(&format!("--target {host}")).ok()["files"], json!([]));

        let serves_every_project = files.iter().any(|path| path.starts_with("../"));
        let bare = project.init("--remove");
        assert_eq!(project.files() != before, serves_every_project, "{host}");
        assert_eq!(bare.stdout.contains(&format!("--target {host}")), serves_every_project);
        project.init(&format!("--remove --target {host}")).ok();
        assert_eq!(project.files(), before, "{host}");
        project.init("").refused(1, "NO_HOST");
    }
}

#[test]
fn the_users_settings_keep_their_comments_order_and_line_endings() {
    let originals = [
        (
            ".vscode/mcp.json",
            "\u{FEFF}// mine\r\n{\r\n\t\"servers\": {\r\n\t\t/* keep */ \"db\": { \"env\": { \"KEY\": \"s3cr3t\" } },\r\n\t},\r\n}\r\n",
        ),
        (
            ".claude/settings.json",
            "{\n  \"model\": \"x\",\n  \"hooks\": {\n    \"Stop\": [\n      { \"hooks\": [{ \"type\": \"command\", \"command\": \"say done\" }] }\n    ]\n  }\n}\n",
        ),
        ("opencode.jsonc", "{\n  // 主题\n  \"theme\": \"dark\"\n}\n"),
        (
            "../user/.codex/config.toml",
            "# mine\r\nmodel = \"x\" # the best\r\n\r\n[mcp_servers.db]\r\ncommand = \"db\"\r\n",
        ),
    ];
    let project = Project::of_new_user();
    originals.iter().for_each(|(path, text)| project.write(path, text));
    let made = project.init("");
    assert_eq!(made.json["hosts"], json!(["claude-code", "codex", "opencode", "vscode"]));
    assert!(!made.stdout.contains("s3cr3t"));
    for (path, original) in originals {
        let now = project.read(path);
        let mut rest = now.chars();
        assert!(now.contains("cflow") && original.chars().all(|c| rest.any(|it| it == c)), "{now}");
        assert_eq!(now.replace("\r\n", "").contains('\n'), !original.contains('\r'), "{now:?}");
    }
    project.init("--remove --target claude-code,codex,opencode,vscode").ok();
    originals.iter().for_each(|(path, text)| assert_eq!(project.read(path), *text));
}

#[test]
fn a_host_whose_file_does_not_parse_is_left_untouched_and_the_others_are_set_up() {
    let cases: [(_, _, &[u8], _); 6] = [
        ("claude-code", ".claude/settings.json", b"{\n\"hooks\": {,}", "line 2"),
        ("claude-code", ".claude/settings.json", b"{\"hooks\": []}", "`hooks` is not an object"),
        ("gemini", ".gemini/settings.json", b"\xFF\xFE{\0}\0", "UTF-8"),
        ("codex", "../user/.codex/config.toml", b"a = 1\nb = \n", "line 2"),
        ("opencode", ".opencode/plugins/cflow.js", b"// my own plugin", "did not write"),
        ("cline", ".clinerules", b"Be brief.", "It is a file"),
    ];
    for (host, path, content, reason) in cases {
        let project = Project::of_new_user();
        project.write(path, content);
        let reply = project.init(&format!("--target {host},cursor")).refused(2, "BAD_HOST_CONFIG");
        assert!(reply.json["message"].as_str().unwrap().contains(reason), "{reply:?}");
        assert!(reply.json["next"].as_str().unwrap().contains("the same command"), "{reply:?}");
        assert_eq!(std::fs::read(project.cwd.join(path)).unwrap(), content);
        let written = reply.json["files"].as_array().unwrap();
        let of_cursor = written.iter().filter(|it| it["path"].to_string().contains(".cursor"));
        assert_eq!((of_cursor.count(), written.len()), (2, 3));
    }
}

#[test]
fn a_linked_file_is_edited_where_it_lies_and_keeps_its_mode() {
    let project = Project::of_new_user();
    let kept = project.top.join("outside/mcp.json");
    std::fs::write(&kept, "{}").unwrap();
    std::fs::set_permissions(&kept, PermissionsExt::from_mode(0o600)).unwrap();
    std::os::unix::fs::symlink(&kept, project.cwd.join(".mcp.json")).unwrap();
    project.init("--target claude-code").ok();
    assert!(
        project.cwd.join(".mcp.json").is_symlink() && project.read(".mcp.json").contains("cflow")
    );
    assert_eq!(kept.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn without_a_target_hosts_are_detected_or_named_by_carlos_flows_variable() {
    let mut project = Project::of_new_user();
    project.init("").refused(1, "NO_HOST");
    project.init("--target emacs").refused(2, "BAD_USAGE");
    project.sh("mkdir ../user/.gemini .cursor");
    assert_eq!(project.init("--dry-run").ok()["hosts"], json!(["gemini", "cursor"]));
    project.env.insert("CARLOS_INIT_TARGET", "cindy".into());
    assert_eq!(project.init("--dry-run").ok()["hosts"], json!(["cindy"]));
}

#[test]
fn starting_files_are_offered_and_are_valid_and_replace_nothing() {
    let project = Project::of_new_user();
    assert_eq!(project.init("--target cursor").ok()["offered"].as_array().unwrap().len(), 1);
    assert!(!project.cwd.join("trigger-config.json").exists());
    project.at_terminal(&["init", "--target", "gemini"], "", "y");
    let trigger = project.tool("trigger_check", json!({ "message": "走查", "execute": false }));
    assert!(trigger.stdout.contains("走查") && !trigger.stdout.contains("BAD_"), "{trigger:?}");

    let switched_on =
        project.read("cflow.toml").replace("# verify = \"make test\"", "verify = \"sh check.sh\"");
    let switched_on = ["no_proof", "sensitive"]
        .iter()
        .fold(switched_on, |text, key| text.replace(&format!("# {key}"), key));
    project.write("cflow.toml", &switched_on);
    project.sh("git add -A; git commit -qm policy; fix");
    project.cli(&["check", "--json"]).ok();
    project.init("--target cursor --starters").ok();
    assert_eq!(project.read("cflow.toml"), switched_on);
}

#[test]
fn the_edit_hook_as_installed_survives_an_odd_path_and_denies_if_the_program_is_killed() {
    let mut project = Project::of_new_user();
    project.env.insert("CFLOW_HOME", project.top.join("it's $home").display().to_string());
    let program = project.top.join("my tools/cflow-cli");
    std::fs::create_dir(program.parent().unwrap()).unwrap();
    project.sh(&format!(
        "cp '{}' '../my tools'; '../my tools/cflow-cli' init --target claude-code",
        binary("cflow-cli").display()
    ));
    let mut project = project.start(json!({}));
    project.env.remove("CFLOW_HOME");

    let settings = project.read_json(".claude/settings.json");
    let command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let payload = json!({ "hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": { "file_path": "check.sh" } });
    let call = || project.sh(&format!("echo '{payload}' | ({command}) || echo status $?"));
    assert!(call().contains("OUT_OF_SCOPE"));
    std::fs::remove_file(&program).unwrap();
    assert_eq!(call(), "");
    project.sh(r"printf '#!/bin/sh\nkill -9 $$\n' > '../my tools/cflow-cli'");
    std::fs::set_permissions(program, PermissionsExt::from_mode(0o755)).unwrap();
    assert_eq!(call(), "status 2\n");
}

#[test]
fn a_teammate_without_cflow_is_told_so_at_each_prompt_and_is_denied_nothing() {
    let project = Project::of_new_user();
    let program = binary("cflow-cli");
    project.sh(&format!(
        "cp '{}' ../bin; cflow-cli init --target claude-code,gemini,cursor,vscode,windsurf,cline; rm ../bin/cflow-cli",
        program.display()
    ));
    let command = |file: &str, event: &str| {
        let settings = project.read_json(file);
        let item = &settings.get("hooks").unwrap_or(&settings)[event][0];
        item.pointer("/hooks/0").unwrap_or(item)["command"].as_str().unwrap().to_owned()
    };
    let usual = ["UserPromptSubmit", "PreToolUse"];
    let hooks = [
        (usual.map(|it| command(".claude/settings.json", it)), ""),
        (["BeforeAgent", "BeforeTool"].map(|it| command(".gemini/settings.json", it)), ""),
        (usual.map(|it| command(".github/hooks/cflow.json", it)), ""),
        (usual.map(|it| command(".devin/hooks.v1.json", it)), ""),
        (
            ["beforeSubmitPrompt", "preToolUse"].map(|it| command(".cursor/hooks.json", it)),
            r#"{"permission":"allow"}"#,
        ),
        (usual.map(|it| format!(".clinerules/hooks/{it}")), r#"{"cancel":false}"#),
    ];
    for ([prompt, edit], allowed) in hooks {
        let notice: Value = serde_json::from_str(&project.sh(&prompt)).unwrap();
        assert!(notice.to_string().contains("see the README of cflow"), "{prompt}");
        assert_eq!(project.sh(&edit).trim(), allowed, "{edit}");
    }
}

#[test]
fn the_hooks_of_an_older_cflow_are_renewed_or_removed() {
    let project = Project::of_new_user();
    let before = project.files();
    let copilot = json!({ "type": "command", "command": "cflow-cli hook vscode || exit 2" });
    let cascade = json!({ "command": "cflow-cli hook windsurf || exit 2" });
    project.write(
        ".github/hooks/cflow.json",
        json!({ "hooks": { "PreToolUse": [copilot] } }).to_string(),
    );
    project.write(
        ".windsurf/hooks.json",
        json!({ "hooks": { "pre_write_code": [cascade] } }).to_string(),
    );

    project.init("--target vscode,windsurf").ok();
    let hooks = project.read_json(".github/hooks/cflow.json");
    let handlers = hooks["hooks"]["PreToolUse"].as_array().unwrap();
    assert!(handlers.len() == 1 && handlers[0]["matcher"] == "Write|Edit", "{hooks}");
    assert!(handlers[0]["command"].as_str().unwrap().starts_with("command -v"), "{hooks}");
    project.init("--remove --target vscode,windsurf").ok();
    assert_eq!(project.files(), before);
}

#[test]
fn codex_passes_the_server_the_variables_of_tests_and_those_that_the_user_named() {
    let (project, config) = (Project::of_new_user(), "../user/.codex/config.toml");
    project.write(config, "[mcp_servers.cflow]\nenv_vars = [\"MINE\"]\n");
    project.init("--target codex").ok();
    let written = project.read(config);
    assert!(written.contains("\"MINE\"") && written.contains("\"DATABASE_URL\""), "{written}");
    assert_eq!(project.init("--target codex").ok()["files"], json!([]));
}

#[test]
fn init_says_that_the_agent_needs_a_virtual_environment_that_lies_outside_the_project() {
    for (environment, is_said) in [("", false), ("/elsewhere/venv", true)] {
        let mut project = Project::of_new_user();
        project.env.insert("VIRTUAL_ENV", environment.into());
        project.write("pytest.ini", "[pytest]\n");
        let said = project.cli(&["init", "--target", "gemini"]).stdout;
        assert_eq!(said.contains("virtual environment active"), is_said, "{said}");
    }
}

#[test]
fn the_starting_policy_has_the_detected_command_and_speaks_the_users_language() {
    for (language, word) in [("en_GB.UTF-8", "The command"), ("zh_CN.UTF-8", "必须通过的命令")]
    {
        let mut project = Project::of_new_user();
        project.env.insert("LC_ALL", language.into());
        project.write("go.mod", "module shop\n");
        let said = project.cli(&["init", "--target", "gemini"]).stdout;
        assert!(
            said.contains("`go test ./...` must pass") && said.contains("check_every_turn = false")
        );
        let policy = project.read("cflow.toml");
        for line in [word, "\nverify = \"go test ./...\"", "\nallow_refactor = \"covered\""] {
            assert!(policy.contains(line), "{policy}");
        }
        project.write("cflow.toml", policy.replace("./...", "./shop"));
        project.init("--remove").ok();
        assert!(project.read("cflow.toml").contains("./shop"));
    }
}

#[test]
fn a_projects_own_policy_gains_the_switch_unless_it_has_one() {
    let table = "[[check]]\r\nrun = 'sh check.sh'\r\n";
    let switched_on = format!("\u{FEFF}check_every_turn = true\r\n{table}");
    let off = "check_every_turn = false\n";
    for (before, after) in [(&*format!("\u{FEFF}{table}"), &*switched_on), (off, off)] {
        let project = Project::of_new_user();
        project.write("cflow.toml", before);
        project.init("--target gemini").ok();
        assert_eq!(project.read("cflow.toml"), after);
        assert_eq!(project.examined("turns").0, if before == off { "warn" } else { "ok" });
    }
}

#[test]
fn what_init_writes_needs_no_test_and_a_later_edit_of_it_needs_a_person() {
    let project = Project::of_new_user();
    let hosts = Vec::from_iter(HOSTS.iter().map(|(host, _)| *host)).join(",");
    project.sh("fix; git add -A; git commit -qm fix");
    project.init(&format!("--starters --target {hosts}")).ok();
    let held = |expected: &[&str]| {
        let ruling = project.cli(&["check", "--json", "--verify", "sh check.sh"]);
        let mut blocking = ruling.json["findings"].as_array().unwrap().clone();
        blocking.retain(|it| it["severity"] != "note");
        assert_eq!(blocking.len(), expected.len(), "{blocking:#?}");
        assert_eq!(ruling.subjects("POLICY_CHANGED"), expected);
    };
    held(&["cflow.toml"]);
    project.sh("git add -A; git commit -qm init; rm .github/hooks/cflow.json");
    project.write(".claude/settings.json", "{}");
    held(&[".claude/settings.json", ".github/hooks/cflow.json"]);
}

#[test]
fn the_doctor_tries_the_hooks_and_knows_the_hosts_version_and_what_the_command_runs() {
    let project = Project::of_new_user();
    let doctor = || project.cli(&["doctor"]).stdout;
    project.write("package.json", r#"{ "scripts": { "test": "node --test lib" } }"#);
    std::os::unix::fs::symlink("node", project.top.join("bin/npm")).unwrap();
    project.init("--target opencode").ok();
    project.install_host("opencode", "2.3.0");
    let said = doctor();
    for part in ["denied a write", "`opencode` is 2.3.0", "runs `node --test lib`"] {
        assert!(said.contains(part), "{said}");
    }
    assert_eq!(project.examined("opencode").0, "ok");
    project.install_host("opencode", "3.0.0");
    assert_eq!(project.examined("opencode").0, "warn");
    // A trial that cannot be made is no pass.
    let mut project = project;
    project.env.insert("TMPDIR", "/absent".into());
    assert_eq!(project.examined("opencode").0, "fail");
}

#[test]
fn cindys_manifest_lists_no_more_tools_than_it_accepts() {
    let project = Project::of_new_user();
    project.init("--target cindy").ok();
    let manifest = project.read_json("../user/.cindy/ghosts/cflow/ghost.json");
    let tools = manifest["tools"].as_array().unwrap();
    assert!(tools.len() == 16 && tools.iter().any(|it| it["name"] == "flow_finish"));
}

#[test]
fn the_doctor_promises_single_results_only_of_a_runner_that_is_watched() {
    let project = Project::of_new_user();
    std::os::unix::fs::symlink("node", project.top.join("bin/npm")).unwrap();
    project.write("node_modules/.keep", "");
    for (script, said) in [
        ("jest", "runs `jest`, which is read test by test."),
        ("ava && tsd", "runs `ava`, `tsd`. Only its exit code counts, unless"),
        ("jest && tsd", "Of those, `jest` is read test by test."),
    ] {
        project.write("package.json", json!({ "scripts": { "test": script } }).to_string());
        let doctor = project.cli(&["doctor"]).stdout;
        assert!(doctor.contains(said), "{doctor}");
    }
}

#[test]
fn the_doctor_names_each_fault_with_its_fix() {
    let mut project = Project::of_new_user();
    let is = |project: &Project, name, status, fix| {
        let found = project.examined(name);
        assert!(found.0 == status && found.1.contains(fix), "{name}: {found:?}");
    };
    is(&project, "git", "ok", "");
    is(&project, "hosts", "warn", "init --target");
    is(&project, "runner", "warn", "`verify`");
    project.write("cflow.toml", "verify = \"absent-runner test\"\n");
    is(&project, "runner", "fail", "install it");
    project.write("package.json", r#"{ "scripts": { "test": "jest" } }"#);
    std::os::unix::fs::symlink("node", project.top.join("bin/npm")).unwrap();
    for (command, status) in [
        ("python3 -m absent_runner", "fail"),
        ("python3 -m unittest", "ok"),
        ("npm test", "fail"),
        ("sh check.sh", "ok"),
    ] {
        project.write("cflow.toml", format!("verify = \"{command}\"\n"));
        is(&project, "runner", status, "");
    }

    is(&project, "audit", "warn", "audit.key");
    project.write("../home/audit.key", "a secret that is long enough");
    is(&project, "audit", "ok", "");
    project.env.insert("CFLOW_SANDBOX", "off".into());
    is(&project, "sandbox", "warn", "CFLOW_SANDBOX");

    project.sh("mkdir .claude");
    is(&project, "claude-code", "warn", "init --target claude-code");
    project.init("--target claude-code,codex,gemini").ok();
    is(&project, "claude-code", "warn", "Install it.");
    project.install_host("claude", "2.1.0");
    project.install_host("gemini", "0.72.0");
    is(&project, "claude-code", "ok", "");
    project.sh("sed -i 's/Write|Edit/Read/' .claude/settings.json");
    is(&project, "claude-code", "fail", "init --target claude-code");
    project.init("--target claude-code").ok();
    is(&project, "claude-code", "ok", "");
    is(&project, "codex", "fail", "/hooks");
    is(&project, "gemini", "fail", "trust the folder");
    let trusted = json!({ project.cwd.to_str().unwrap(): "TRUST_FOLDER" });
    project.write("../user/.gemini/trustedFolders.json", trusted.to_string());
    is(&project, "gemini", "ok", "");
    project.write(".claude/settings.local.json", r#"{ "disableAllHooks": true }"#);
    is(&project, "claude-code", "fail", "disableAllHooks");
    project.sh("rm .mcp.json");
    is(&project, "claude-code", "fail", "init --target claude-code");
    project.sh("rm ../bin/git");
    is(&project, "git", "fail", "Install git");
}

#[test]
fn bash_completes_commands_and_hosts_and_each_command_has_a_man_page() {
    let project = Project::shell();
    project.write("../completions", project.cli(&["completions", "bash"]).stdout);
    let complete = |words: &str, last: &str, before: &str| {
        project.sh(&format!(
            ". ../completions; COMP_WORDS=(cflow-cli {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             $(complete -p cflow-cli | grep -o '_cflow[^ ]*') cflow-cli {last} {before}; echo ${{COMPREPLY[*]}}"
        ))
    };
    assert_eq!(complete("doc", "doc", "cflow-cli"), "doctor\n");
    assert_eq!(complete("flow_fi", "flow_fi", "cflow-cli"), "flow_finish\n");
    assert_eq!(complete("init --target ge", "ge", "--target"), "gemini\n");

    assert!(project.cli(&["man"]).stdout.contains(".TH cflow-cli 1"));
    project.cli(&["man", "../man", "--json"]).ok();
    assert!(project.read("../man/cflow-cli-check.1").contains(r"\-\-policy\-from"));
}
