//! The map of edits and the hidden tests, with real runners.

use serde_json::{Value, json};

use crate::harness::Project;

/// For each edit to behaviour: its name, its evidence and its unrun lines.
fn map(ruling: &Value) -> String {
    let edits = ruling["edits"].as_array().unwrap().iter().filter(|it| it["role"] == "behaviour");
    let rows = edits.map(|it| format!("{} {} {}", it["name"], it["evidence"], it["unrunLines"]));
    Vec::from_iter(rows).join(", ").replace('"', "").to_lowercase()
}

/// Adds `code`, in which `half` is checked, `note` is only called, and `sign` has a branch that no
/// test takes, on the line `unrun`.
#[track_caller]
fn assert_maps(project: &Project, files: &[(&str, &str)], verify: &str, unrun: usize) {
    project.sh("fix; git commit -qam fix");
    for (path, text) in files {
        project.write(path, text);
    }
    let ruling = project.cli(&["check", "--json", "--verify", verify]).ok();
    assert_eq!(
        map(&ruling),
        format!("half proved [], note run [], sign unrun [{unrun}]"),
        "{ruling:#}"
    );
}

/// A cold build on a busy machine must not use up the map's time.
fn unhurried(sample: &str) -> Project {
    let project = Project::new(sample);
    project.sh("echo 'map_time = \"1h\"' > cflow.toml; git add -A");
    project
}

#[test]
fn python_is_mapped() {
    let code = "'Docs.'\nfrom __future__ import annotations\ndef half(n): return n // 2\n\
        def note(n):\n    'Docs.'\n    return n\n\
        def sign(n):\n    if n < 0:\n        return -1\n    return 1\n";
    let test = "from shop.more import *\ndef test_more():\n    note(1)\n    assert half(8) + sign(3) == 5\n";
    let files = [("shop/more.py", code), ("tests/test_more.py", test)];
    assert_maps(&unhurried("python"), &files, "python3 -m pytest", 9);
}

#[test]
fn an_edited_statement_at_the_top_of_a_file_is_undone_by_its_old_form() {
    let project = unhurried("python");
    let code = "R = []\nR.append('a')\nR.append('b')\ndef f(): pass\nR.append('c')\n";
    project.write("shop/rules.py", code);
    project.sh("fix; git add -A; git commit -qm rules");
    project.write("shop/rules.py", code.replace("'a'", "1").replace("'c'", "3"));
    let test = "from shop.rules import R\ndef test_rules(): assert 'a' not in R\n";
    project.write("tests/test_rules.py", test);
    let ruling = project.cli(&["check", "--json", "--verify", "python3 -m pytest"]).ok();
    let edits = ruling["edits"].as_array().unwrap();
    let at = |line: u64| &edits.iter().find(|it| it["line"] == line).unwrap()["evidence"];
    assert_eq!([at(2), at(5)], ["proved", "run"], "{ruling:#}");
}

#[test]
fn javascript_and_typescript_are_mapped_under_each_runner() {
    let body = "EXPORT half = (n) => n / 2\nEXPORT note = function (n) { 'use strict'; return n }\n\
        EXPORT sign = (n) => {\n  if (n < 0)\n    return -1\n  else return 1\n}\n";
    let test = "test('more', () => { m.note(1); assert.equal(m.half(8) + m.sign(3), 5) })";
    let loads = "const m = require('../src/more.js'), assert = require('node:assert');";
    let imports = "import * as m from '../src/more'; import assert from 'node:assert';";
    for (verify, extension, head) in [
        (
            "node --test test/more.test.js",
            "js",
            format!("{loads} const test = require('node:test');"),
        ),
        ("jest test/more", "js", loads.into()),
        ("vitest run --globals test/more", "ts", imports.into()),
    ] {
        let code =
            body.replace("EXPORT ", if extension == "ts" { "export const " } else { "exports." });
        let paths = [format!("src/more.{extension}"), format!("test/more.test.{extension}")];
        let project = unhurried("node");
        project.sh("fix; git commit -qam fix");
        project.write(&paths[0], code);
        project.write(&paths[1], format!("{head}\n{test}"));
        let ruling = project.cli(&["check", "--json", "--verify", verify]).ok();
        let expected = "half proved [], note run [], sign unrun [5]";
        assert_eq!(map(&ruling).replace("exports.", ""), expected, "{verify}: {ruling:#}");
    }
}

#[test]
fn rust_is_mapped_in_a_crate_without_the_standard_library() {
    let project = unhurried("rust");
    project.sh("sed -i '1i #![no_std]\\n#![deny(warnings)]\\npub mod more;' src/lib.rs; touch src/more.rs; git add -A");
    let code = "pub fn half(n: i32) -> i32 { n / 2 }\n\
        pub fn note(n: i32) -> i32 { #[allow(unused)] let m = n; m }\n\
        pub fn sign(n: i32) -> i32 {\n    match n {\n        ..0 => -1,\n        _ => 1,\n    }\n}\n";
    let test =
        "use shop::more::*;\n#[test]\nfn more() { note(1); assert_eq!(half(8) + sign(3), 5); }";
    assert_maps(
        &project,
        &[("src/more.rs", code), ("tests/more.rs", test)],
        "cargo test --offline --tests",
        5,
    );
}

#[test]
fn go_is_mapped() {
    let code = "package shop\nfunc Half(n int) int { return n / 2 }\n\
        func Note(n int) (a, b int) { return n, n }\n\
        func Sign(n int) int {\n\tswitch {\n\tcase n < 0:\n\t\treturn -1\n\t}\n\treturn 1\n}";
    let test = "package shop\nimport \"testing\"\n\
        func TestMore(t *testing.T) { Note(1); if Half(8)+Sign(3) != 5 { t.Fail() } }";
    assert_maps(&unhurried("go"), &[("more.go", code), ("more_test.go", test)], "go test ./...", 7);
}

#[test]
fn every_format_opens_with_what_to_read() {
    let project = unhurried("python");
    project.sh(
        "git commit -qm policy; fix; fix_tax; mkdir .github; echo 'run: true' > .github/ci.yml",
    );
    let text =
        project.cli(&["check", "--write", "markdown=../md", "--write", "sarif=../sarif"]).stdout;
    let lines: Vec<_> = text.lines().skip(1).take(4).map(str::trim).collect();
    let expected = [
        "1 of 2 edits proved; read this one",
        "shop/price.py:10 `tax`: no test runs line 10",
        "and then",
        ".github/ci.yml: CI settings",
    ];
    assert_eq!(lines, expected);
    assert!(
        project.read("../md").contains("read this one.**\n\n- `shop/price.py:10` `tax`: no test")
    );
    let sarif: Value = serde_json::from_str(&project.read("../sarif")).unwrap();
    let first = &sarif["runs"][0]["results"][0];
    let line = &first["locations"][0]["physicalLocation"]["region"]["startLine"];
    assert_eq!((&first["ruleId"], line), (&json!("READ_UNRUN"), &json!(10)));
}

const SECRET_TEST: &str =
    "from shop.price import discount\ndef test_zebra():\n    assert discount(50, 50) == 25\n";

#[test]
fn hidden_tests_judge_a_task_and_only_a_person_sees_which_fail() {
    let project = Project::new("python");
    project.write("tests/test_quagga.py", SECRET_TEST);
    project.sh("git add -A; git update-ref refs/cflow/hidden $(git commit-tree $(git write-tree) -m hidden)
        git rm -qf tests/test_quagga.py
        echo 'hidden_tests = \"refs/cflow/hidden\"' > cflow.toml; git add -A; git commit -qm policy");
    let narrow = json!({ "verify": { "cmd": "python3 -m pytest tests/test_price.py" } });
    let project = project.start(narrow);
    project.sh("sed -i 's/price - percent/price - 2 * percent/' shop/price.py");
    let refused = project.call("finish").refused(1, "HIDDEN_TESTS_FAIL");
    let record = project.tool("audit", json!({ "limit": 0 }));
    for reply in
        [refused, record, project.cli(&["audit", "evidence"]), project.cli(&["check", "-vv"])]
    {
        let all = reply.stdout + &reply.stderr;
        assert!(!all.contains("zebra") && !all.contains("quagga"), "{all}");
    }
    assert_eq!(project.sh("find . ../home/trees -name 'test_quagga*'"), "");
    project.cli(&["audit", "hidden", "--json"]).refused(1, "NEEDS_TERMINAL");
    assert!(project.at_terminal(&["audit", "hidden"], "", "").stdout.contains("test_zebra"));

    project.sh("git checkout shop; fix");
    project.call("finish").ok();
}

#[test]
fn a_folder_of_hidden_tests_must_lie_outside_and_be_found_by_the_runner() {
    let project = Project::new("python");
    project.write("../outside/tests/secret.py", SECRET_TEST);
    let check = |place: &str| {
        project.sh(&format!(
            "git stash -q; echo 'hidden_tests = \"{place}\"' > cflow.toml
            git add -A; git commit -qm policy --allow-empty; fix"
        ));
        project.cli(&["check", "--json"])
    };
    check("tests").refused(2, "BAD_POLICY");
    check("refs/absent").refused(2, "BAD_POLICY");
    check("../outside").refused(4, "NO_TEST_RAN");
    project.sh("mv ../outside/tests/secret.py ../outside/tests/test_secret.py");
    check("../outside").ok();
    project
        .write("../outside/tests/test_secret.py", "import pytest\npytest.importorskip('absent')");
    check("../outside").refused(1, "HIDDEN_TESTS_FAIL");
}

#[test]
fn the_projects_own_tests_do_not_make_up_for_a_command_that_runs_none() {
    let none = json!({ "verify": { "cmd": "python3 -m pytest -k no_such_test" } });
    let project = Project::new("python").start(none);
    project.sh("fix");
    project.call("finish").refused(4, "NO_TEST_RAN");
}
