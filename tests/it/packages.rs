//! Repositories with several packages, missing tools, and commands that show no test.

use serde_json::json;

use crate::harness::Project;

/// `api` needs `core` by its path, and `web` stands apart and is broken.
const REPOSITORY: &str = r#"
mkdir -p core/tests api/tests web
printf '[project]\nname = "core"\n' > core/pyproject.toml
printf 'def rate():\n    return 10\n' > core/rates.py
printf 'import rates\n\ndef test_rate():\n    assert rates.rate() > 0\n' > core/tests/test_rates.py
printf '[pytest]\npythonpath = . ../core\n' > api/pytest.ini
printf 'import rates\n\ndef test_price():\n    assert rates.rate() < 20\n' > api/tests/test_price.py
echo '{"scripts": {"test": "node --test"}}' > web/package.json; echo 'throw 1' > web/a.test.js
git init -q; git add -A; git commit -qm base"#;

#[test]
fn without_a_policy_a_change_runs_its_package_and_the_dependants_and_no_other() {
    let project = Project::without_git("empty", ".");
    project.sh(REPOSITORY);
    let raise_to = |rate: u32| {
        project.write("core/rates.py", format!("def rate():\n    return {rate}\n"));
        project.write(
            "core/tests/test_new.py",
            "import rates\n\ndef test_new():\n    assert rates.rate() > 10\n",
        );
        project.cli(&["check", "--json"])
    };
    let passed = raise_to(15).ok();
    assert_eq!(passed["witnesses"], json!(["core/tests/test_new.py::test_new"]));
    assert_eq!(passed["commands"].as_array().unwrap().len(), 2);
    assert_eq!(raise_to(25).subjects("TEST_FAILED"), ["api/tests/test_price.py::test_price"]);

    project.sh("git stash -qu; echo More. >> README.md");
    assert_eq!(project.cli(&["check", "--json"]).ok()["runs"], json!([]));
}

#[test]
fn a_missing_tool_is_named_and_a_command_without_tests_gives_no_pass() {
    let project = Project::new("empty");
    project.sh("mkdir test; printf 'test:\n\t@echo never\n' > Makefile; touch test/a; git add -A; git commit -qm make");
    project.sh("echo More. >> README.md");
    let check = |command| project.cli(&["check", "--json", "--verify", command]);
    let missing = check("cmake-of-tomorrow --build . && ctest").refused(4, "NO_TEST_RAN");
    assert!(missing.json["message"].as_str().unwrap().contains("cmake-of-tomorrow"), "{missing:?}");
    // The folder `test` is newer than its target's sources, so make does nothing.
    check("LC_ALL=C make test").refused(4, "NO_TEST_RAN");
    project.sh("rm -r test");
    check("node --test").refused(4, "NO_TEST_RAN");
    let silent = project.cli(&["check", "--verify", "true"]);
    assert!(
        silent.stdout.contains("EXIT_CODE_ONLY") && !silent.stdout.contains("tests still"),
        "{silent:?}"
    );
}

#[test]
fn a_proof_by_exit_code_says_why_and_what_would_bring_single_tests_back() {
    let project = Project::new("python");
    project.sh("fix");
    let note = |command| {
        let ruling = project.cli(&["check", "--json", "--verify", command]).ok();
        let mut findings = ruling["findings"].as_array().unwrap().iter();
        findings
            .find(|it| it["code"] == "EXIT_CODE_ONLY")
            .map(ToString::to_string)
            .unwrap_or_default()
    };
    assert!(note("python3 -E -m pytest").contains("drops the variables"));
    assert!(
        note("python3 -c 'import shop.price as p; assert p.discount(200, 10) == 180'")
            .contains("JUnit XML")
    );
    assert_eq!(note("python3 -m pytest"), "");
}
