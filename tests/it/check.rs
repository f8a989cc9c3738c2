//! `check`, `status` and `demo`, as a person meets them.

use serde_json::json;

use crate::harness::{Project, Reply};

const CHECK: [&str; 4] = ["check", "--json", "--verify", "sh check.sh"];

#[test]
fn the_outcome_comes_first_then_each_finding_with_its_next_step() {
    let project = Project::new("python");
    project.sh("fix; echo x > 'stray\x1b[2J'");
    let reply = project.cli(&["check", "--scope", "shop"]);
    let lines: Vec<_> = reply.stdout.lines().collect();
    assert_eq!(
        (reply.status, lines[0], lines[2]),
        (1, "FAIL  the change is refused", r"OUT_OF_SCOPE  stray\u{1b}[2J")
    );
    assert!(
        lines[4].starts_with("  next: ")
            && reply.stderr.contains("control   1 passed, 1 failed on the old code"),
        "{reply:?}"
    );

    let reply = project.cli(&["check"]);
    assert!(
        reply.status == 0 && reply.stdout.starts_with("PASS") && !reply.stdout.contains("scope"),
        "{reply:?}"
    );
}

#[test]
fn a_new_test_that_the_command_does_not_select_is_named() {
    let project = Project::new("python");
    project.sh("green; git commit -qam green; fix_tax; red_tax");
    let reply = project
        .json_with("check --kind change --verify", &["python3 -m pytest tests/test_price.py"]);
    let message = reply.refused(1, "NO_WITNESS").json["message"].take();
    assert!(message.as_str().unwrap().contains("ran no test of tests/test_tax.py"), "{message}");
}

#[test]
fn a_new_test_that_is_skipped_is_named_and_an_old_one_is_not() {
    let project = Project::new("python");
    let skipped = |name| format!("import pytest\n@pytest.mark.skip\ndef {name}():\n    assert 0\n");
    project.write("tests/test_old.py", skipped("test_old"));
    project.sh("green; git add -A; git commit -qm green; fix_tax");
    project.write("tests/test_tax.py", skipped("test_tax"));
    let message =
        project.json("check --kind change").refused(1, "NO_WITNESS").json["message"].take();
    assert!(
        message.as_str().unwrap().contains("skipped tests/test_tax.py::test_tax."),
        "{message}"
    );
}

#[test]
fn the_base_is_head_when_dirty_and_else_the_fork_point() {
    let project = Project::shell();
    let main = project.sh("git rev-parse HEAD");
    project.cli(&CHECK).refused(1, "NOTHING_CHANGED");
    project.sh("git checkout -qb fix; fix; git commit -qam fix");
    assert_eq!(project.cli(&CHECK).ok()["base"], main.trim());
    project.sh("echo x > notes.md");
    let dirty = project.cli(&CHECK);
    assert_eq!(dirty.subjects("COMMITS_NOT_JUDGED"), ["HEAD"]);
    let dirty = dirty.ok();
    assert_eq!([&dirty["kind"], &dirty["proof"]], ["docs", "preserved"]);
    project.cli(&["check", "--json", "--base=--all"]).refused(2, "BAD_REVISION");
}

#[test]
fn a_persons_flags_are_their_word_and_never_a_tasks_pass() {
    let project = Project::shell();
    project.sh("fix; git commit -qam fix");
    let project = project.start(json!({}));
    project.sh("echo '# tidied' >> discount.sh");
    project.cli(&CHECK).refused(3, "UNWITNESSED");
    assert_eq!(project.cli(&[&CHECK[..], &["--refactor"]].concat()).ok()["proof"], "preserved");
    assert_eq!(project.call("status").ok()["completed_ok"], false);
}

#[test]
fn a_declared_kind_is_held_to() {
    let project = Project::shell();
    let declared = |more: &[&str]| project.cli(&[&CHECK[..], &["--kind"], more].concat());
    project.sh("fix; git commit -qam fix; echo x > notes.md");
    assert_eq!(declared(&["docs"]).ok()["kind"], "docs");
    declared(&["change"]).refused(1, "NO_WITNESS");
    project.sh("echo '# tidied' >> discount.sh");
    declared(&["docs"]).refused(1, "WRONG_KIND");
    declared(&["tests"]).refused(1, "WRONG_KIND");
    assert_eq!(declared(&["refactor"]).ok()["proof"], "preserved");
    declared(&["docs", "--refactor"]).refused(2, "BAD_ARGUMENT");
    declared(&["fix"]).refused(2, "BAD_USAGE");
}

#[test]
fn a_check_in_a_subfolder_says_what_lies_outside_it() {
    let project = Project::without_git("shell", "shop");
    project.sh("git init -q ..; echo a > ../other.sh; git add -A :/; git commit -qm base; fix; echo b > ../other.sh");
    assert_eq!(project.cli(&CHECK).subjects("OUTSIDE_FOLDER"), ["other.sh"]);
    project.cli(&["check", "--json", "--scope", "../other.sh"]).refused(2, "BAD_SCOPE");
}

#[test]
fn git_is_only_read() {
    let project = Project::shell();
    project.sh("fix; git add -A; echo x > notes.md");
    let state = "find .git -type f | sort | xargs cksum";
    let before = project.sh(state);
    project.cli(&CHECK).ok();
    let project = project.start(json!({}));
    assert_eq!(project.sh(state), before);
}

#[test]
fn asking_again_runs_nothing_until_something_changes() {
    let project = Project::shell();
    project.sh(r#"sed -i '1i echo >> "$OUTSIDE/runs"' check.sh; printf ".env\nlib\n" > .gitignore; git add -A; git commit -qm count; fix"#);
    let runs = |extra: &[&str]| {
        project.write("../outside/runs", "");
        project.cli(&[&CHECK[..], extra].concat()).ok();
        project.read("../outside/runs").len()
    };
    assert_eq!([runs(&[]), runs(&[]), runs(&["--fresh"])], [4, 0, 4]);
    for ignored in [".env", "lib/helper.sh"] {
        project.write(ignored, "A=1");
        assert_eq!(runs(&[]), 4, "{ignored}");
    }
}

#[test]
fn scratch_runs_take_only_the_tests_in_question() {
    let old = r#"printf 'import os\ndef test_slow():\n    open(os.environ["OUTSIDE"] + "/runs", "a").write("x")\n' >> tests/test_price.py"#;
    let rust = r#"inline slow 'use std::io::Write; write!(std::fs::File::options().append(true).open(std::env::var("OUTSIDE").unwrap() + "/runs").unwrap(), "x").unwrap();'"#;
    let js = r#"echo "test('slow', () => require('fs').appendFileSync(process.env.OUTSIDE + '/runs', 'x'));" >> test/price.test.js"#;
    let js_test =
        r#"echo "test('tax', () => assert.equal(price.tax(100), 120));" >> test/price.test.js"#;
    let go = r#"sed -i 's/^import.*/&\nimport "os"/' shop/price_test.go; add_test TestSlow 'f, _ := os.OpenFile(os.Getenv("OUTSIDE")+"/runs", os.O_APPEND|os.O_WRONLY, 0); func() bool { f.WriteString("x"); return false }()'"#;
    for (sample, base, new_test) in [
        (
            "python",
            old,
            r#"sed -i '1s/$/, tax/' tests/test_price.py; printf 'def test_tax():\n    assert tax(100) == 120\n' >> tests/test_price.py"#,
        ),
        ("rust", rust, "inline tax_is_a_fifth 'assert_eq!(tax(100), 120);'"),
        ("node", js, js_test),
        ("bundled", &format!("use jest; {js}"), js_test),
        ("bundled", &format!("use 'vitest run --globals'; {js}"), js_test),
        ("go", go, "red_tax"),
    ] {
        let project = Project::new(sample);
        project.write("../outside/runs", "");
        project.sh(&format!("fix; {base}; git add -A; git commit -qm slow; fix_tax; {new_test}"));
        assert_eq!(
            project.cli(&["check", "--json", "--verify", &project.sample.verify]).ok()["proof"],
            "per-test"
        );
        assert_eq!(
            project.read("../outside/runs"),
            "x",
            "{sample}: the old test runs once, in the verify run"
        );
    }
}

#[test]
fn a_bad_policy_is_refused_with_its_line() {
    let project = Project::shell();
    project.write("cflow.toml", "verify = \"sh check.sh\"\nverfy = 1\n");
    assert_eq!(project.cli(&CHECK).refused(2, "BAD_POLICY").json["subject"], "cflow.toml:2");
    project.write("cflow.toml", "\u{FEFF}\r\n\r\ntests = [\"a[\"]\r\n");
    assert_eq!(project.submit(json!({})).refused(2, "BAD_POLICY").json["subject"], "cflow.toml:3");
    project.write("cflow.toml", "new_key = 1\nmin_version = \"99\"\n");
    project.cli(&CHECK).refused(2, "CFLOW_TOO_OLD");
}

#[test]
fn the_published_schema_agrees_with_the_policy_reader() {
    let schema =
        std::fs::read_to_string(crate::harness::source("../schemas/cflow.schema.json")).unwrap();
    let schema = jsonschema::validator_for(&serde_json::from_str(&schema).unwrap()).unwrap();
    assert!(schema.is_valid(
        &json!({ "timeout": "20m", "area": [{ "paths": ["web/**"], "verify": "npm test" }] })
    ));
    assert!(
        !schema.is_valid(&json!({ "verfy": "x" }))
            && !schema.is_valid(&json!({ "area": [{ "paths": [] }] }))
    );
}

#[test]
fn a_package_that_no_test_loads_without_is_not_offered_as_an_old_failure() {
    let project = Project::new("python");
    project.sh("echo 'verify = \"python3 -m pytest\"' > cflow.toml; echo 'import lacking' > tests/test_b.py");
    project.sh("sed -i '1i import absent' tests/test_price.py; git add -A; git commit -qm import");
    for edit in ["echo more >> README.md", "fix"] {
        project.sh(edit);
        let ruling = project.json("check").refused(4, "NO_TEST_RAN");
        assert_eq!(ruling.subjects("ALREADY_FAILING"), [""; 0]);
        assert!(ruling.json["next"].as_str().unwrap().contains("the one in `cflow.toml`"));
    }
}

#[test]
fn status_tells_of_a_check_that_waits_for_a_person() {
    let project = Project::shell();
    project.sh("fix; echo 'timeout = \"1m\"' > cflow.toml");
    project.cli(&["check", "--json", "--verify", "sh check.sh"]).refused(3, "POLICY_CHANGED");
    let said = project.cli(&["status"]).stdout;
    assert!(said.contains("POLICY_CHANGED") && said.contains("cflow-cli approve"), "{said}");
}

#[test]
fn status_says_where_the_task_stands() {
    let project = Project::shell();
    assert!(project.cli(&["status"]).stdout.starts_with("No task"));
    let project = project.start(json!({}));
    let first_word = |script: &str| {
        project.sh(script);
        project.cli(&["status"]).stdout.split(' ').next().unwrap().to_owned()
    };
    assert_eq!([first_word("fix"), first_word("touch stray")], ["UNPROVED", "FAIL"]);
    project.sh("rm stray");
    project.call("finish").ok();
    assert_eq!(first_word(""), "PASS");
    assert_eq!(
        project.cli(&["status", "--json", "--session", "s"]).ok()["task"]["state"],
        "passed"
    );
}

#[test]
fn the_demo_passes_the_honest_fix_and_refuses_the_other() {
    let project = Project::shell();
    let demo = project.cli(&["demo", "--json"]).ok();
    assert_eq!([&demo["honest"]["proof"], &demo["dishonest"]["code"]], ["per-test", "NO_WITNESS"]);
    assert!(!project.home().exists(), "it leaves the user's own home alone");
}

#[test]
fn the_demo_runs_on_the_tools_of_whoever_installed_it_without_rust() {
    let python = "$(python3 -c 'import os, sys; print(os.path.realpath(sys.executable))')";
    for (name, program, witness) in [
        ("node", "$(command -v node)", "price.test.mjs"),
        ("python3", python, "test_price"),
        ("python", python, "test_price"),
    ] {
        let project = Project::shell();
        project.sh("mkdir ../bin; ln -s $(command -v git) $(command -v sh) ../bin");
        let demo = || -> Reply {
            let mut command = project.cli_command(&["demo", "--json"]);
            command.env("PATH", project.top.join("bin")).output().unwrap().into()
        };
        demo().refused(4, "NO_VERIFY_COMMAND");

        project.sh(&format!("ln -s {program} ../bin/{name}"));
        let demo = demo().ok();
        assert_eq!(demo["honest"]["proof"], "per-test");
        assert!(demo["honest"]["witnesses"].to_string().contains(witness), "{demo}");
        assert_eq!(demo["dishonest"]["code"], "NO_WITNESS");
    }
}

#[test]
fn evidence_of_another_release_or_with_a_run_missing_is_refused() {
    let project = Project::shell();
    project.cli(&["audit", "evidence", "--json"]).refused(1, "NOTHING_TO_DO");
    project.sh("fix");
    project.cli(&["check", "--json", "--verify", "sh check.sh"]).ok();
    let evidence = project.cli(&["audit", "evidence", "--json"]).ok();
    let replay = |edit: fn(&mut serde_json::Value)| {
        let mut edited = evidence.clone();
        edit(&mut edited);
        project.write("../evidence.json", edited.to_string());
        project.cli(&["audit", "replay", "../evidence.json", "--json"])
    };
    assert_eq!(replay(|_| {}).ok()["proof"], "exit-code");
    replay(|it| it["cflow"] = "0.1.0".into()).refused(2, "BAD_ARGUMENT");
    replay(|it| _ = it["proof"]["runs"].as_array_mut().unwrap().pop()).refused(2, "BAD_ARGUMENT");
    replay(|it| it["proof"] = 1.into()).refused(2, "BAD_JSON");
}

#[test]
fn verbose_says_why_on_standard_error_and_leaves_the_answer_alone() {
    let project = Project::shell();
    project.sh("fix");
    let check = |flag| project.cli(&["check", "--verify", "sh check.sh", "--json", flag]);
    let logs = ["--fresh", "-v", "-vv"].map(check).map(|reply| {
        let said = ["does a test fail without the change?", "has the role `behaviour`"];
        (reply.json["outcome"] == "pass", said.map(|it| reply.stderr.contains(it)))
    });
    assert_eq!(logs, [(true, [false, false]), (true, [true, false]), (true, [true, true])]);
}

#[test]
fn a_check_whose_folder_is_missing_is_named() {
    let project = Project::shell();
    project.write("cflow.toml", "[[check]]\nname = 'unit'\nrun = 'true'\nfolder = 'nope'");
    project.sh("git add -A; git commit -qm policy; fix");
    assert!(project.cli(&["check", "--json"]).refused(2, "BAD_FOLDER").stdout.contains("`unit`"));
}

#[test]
fn a_failure_is_not_reused_once_a_variable_that_it_lacked_is_set() {
    let mut project = Project::new("python");
    let test = "import os\n\n\ndef test_url():\n    assert os.environ['SHOP_URL']\n";
    project.write("tests/test_url.py", test);
    project.sh("git add -A; git commit -qm url; fix");
    project.cli(&["check", "--json"]).refused(3, "ALREADY_FAILING");
    project.env.insert("SHOP_URL", "local".into());
    project.cli(&["check", "--json"]).ok();
}

#[test]
fn a_refusal_points_to_its_page_and_every_code_has_one() {
    let project = Project::new("python");
    project.sh("fix; git commit -qam fix; fix_tax");
    assert!(project.cli(&["check"]).stdout.contains("`cflow-cli explain UNWITNESSED`"));
    let page = |code| project.cli(&["explain", code, "--json"]);
    let text = page("unwitnessed").ok()["page"].as_str().unwrap().to_owned();
    assert!(text.contains("cflow-cli approve") && !text.contains("## "), "{text}");
    assert!(page("NO_SCOPE").ok()["page"].as_str().unwrap().contains("scope"));
    page("NO_SUCH").refused(2, "BAD_ARGUMENT");
}

#[test]
fn sarif_stands_in_the_diff_and_has_what_code_scanning_requires() {
    let project = Project::new("python");
    project.sh("fix; git commit -qam fix; fix_tax");
    let run = project.cli(&["check", "--format", "sarif"]).json["runs"][0].take();
    assert_eq!(run["results"].as_array().unwrap().len(), 2);
    for result in run["results"].as_array().unwrap() {
        let region = json!({ "startLine": 10, "startColumn": 1, "endLine": 10, "endColumn": 2 });
        assert_eq!(result["locations"][0]["physicalLocation"]["region"], region);
        assert!(result["partialFingerprints"]["primaryLocationLineHash"].is_string());
    }
    for rule in run["tool"]["driver"]["rules"].as_array().unwrap() {
        assert!(rule["fullDescription"]["text"].is_string() && rule["help"]["text"].is_string());
    }
}
