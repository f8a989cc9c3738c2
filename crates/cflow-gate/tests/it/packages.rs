//! Which packages of a repository a change can reach.

use cflow_core::RepoPath;
use cflow_gate::ecosystem::detect_for;

use crate::files::{Memory, path};

/// Each row has the changed paths, and the folder and the first word of each command.
#[track_caller]
fn expect(files: &[(&str, &str)], rows: &[(&str, &str)]) {
    let files = Vec::from_iter(files.iter().map(|(name, text)| (*name, "", *text)));
    for (changed, expected) in rows {
        let changed = Vec::from_iter(changed.split_whitespace().map(path));
        let changed = Vec::from_iter(&changed);
        let found =
            detect_for(&Memory(&files), &Memory(&files), &RepoPath::ROOT, &changed).unwrap();
        let mut found = Vec::from_iter(
            found.iter().map(|it| format!("{}:{}", it.folder, it.program().unwrap())),
        );
        found.sort();
        assert_eq!(found.join(" "), *expected, "{changed:?}");
    }
}

const TESTED: &str =
    r#"{"name": "web", "scripts": {"test": "jest"}, "dependencies": {"@shop/ui": "*"}}"#;

#[test]
fn a_change_reaches_its_own_package_and_all_that_depend_on_it() {
    expect(
        &[
            ("core/pyproject.toml", "[project]\nname = \"shop_core\""),
            ("core/tests/test_a.py", "x"),
            ("api/requirements.txt", "shop-core>=1"),
            ("api/tests/test_b.py", "x"),
            ("jobs/requirements.txt", "-e ../api"),
            ("jobs/tests/test_c.py", "x"),
            ("ui/package.json", r#"{"name": "@shop/ui"}"#),
            ("web/package.json", TESTED),
            ("web/a.test.js", "x"),
            ("web/tests/fixture/go.mod", "module x"),
            ("examples/demo/Cargo.toml", "x"),
            ("tool/go.mod", "module tool"),
            ("tool/a_test.go", "x"),
        ],
        &[
            ("core/a.py", "api:python3 core:python3 jobs:python3"),
            ("jobs/a.py tool/a.go", "jobs:python3 tool:go"),
            ("ui/a.js", "web:npm"),
            ("web/tests/fixture/a.go", "web:npm"),
            ("README.md .github/ci.yml", ""),
            ("schema.json", "api:python3 core:python3 jobs:python3 tool:go web:npm"),
            ("", "api:python3 core:python3 jobs:python3 tool:go web:npm"),
        ],
    );
}

#[test]
fn a_dependant_runs_though_its_tests_have_odd_names_or_are_deleted() {
    let script = |test: &str| TESTED.replace("jest", test);
    for (name, manifest, (test, old, new), is_run) in [
        ("web/package.json", script("node ./check.js"), ("web/check.js", "x", "x"), true),
        ("web/package.json", script("tape 'checks/*'"), ("web/checks/a.js", "x", "x"), true),
        ("web/package.json", script("jest"), ("web/a.test.js", "x", ""), true),
        ("web/package.json", script("jest"), ("web/a.js", "x", "x"), false),
        ("web/Gemfile", "gem 'a', path: '../ui'".into(), ("web/spec/a_spec.rb", "x", ""), true),
        ("web/composer.json", "../ui".into(), ("web/phpunit.xml", "x", "x"), true),
    ] {
        let files = Memory(&[
            ("ui/package.json", "", r#"{"name": "@shop/ui", "scripts": {"test": "jest"}}"#),
            ("ui/a.test.js", "", "x"),
            (name, "", &manifest),
            (test, old, new),
        ]);
        let found = detect_for(&files, &files, &RepoPath::ROOT, &[&path("ui/a.js")]).unwrap();
        assert_eq!(found.iter().any(|it| it.folder == path("web")), is_run, "{manifest}");
    }
}

#[test]
fn in_one_folder_source_belongs_to_its_own_language_and_other_files_to_all() {
    expect(
        &[
            ("package.json", TESTED),
            ("a.test.js", "x"),
            ("setup.py", "x"),
            ("tests/test_a.py", "x"),
        ],
        &[("a.py", ".:python3"), ("a.js", ".:npm"), ("data.json", ".:npm .:python3")],
    );
}

#[test]
fn a_workspaces_own_command_runs_the_members_that_it_covers() {
    expect(
        &[
            ("Cargo.toml", "[workspace]\nexclude = ['apart', 'fuzz']"),
            ("a/Cargo.toml", "[package]"),
            ("a/src/lib.rs", "#[test]"),
            ("apart/Cargo.toml", "[package] "),
            ("apart/tests/a.rs", "x"),
            ("fuzz/Cargo.toml", "[package]  "),
        ],
        &[
            ("a/src/lib.rs", ".:cargo"),
            ("apart/src/lib.rs", ".:cargo apart:cargo"),
            ("fuzz/a.rs", ".:cargo"),
        ],
    );
    for (script, expected) in [("npm test --workspaces", "web:npm"), ("turbo test", ".:npm")] {
        let root = format!(r#"{{"workspaces": ["web", "b"], "scripts": {{"test": "{script}"}}}}"#);
        let other = r#"{"scripts": {"test": "jest"}}"#;
        let files = [
            ("package.json", &*root),
            ("web/package.json", TESTED),
            ("web/a.test.js", "x"),
            ("b/package.json", other),
            ("b/a.test.js", "x"),
        ];
        expect(&files, &[("web/a.js", expected)]);
    }
    expect(
        &[("Makefile", "test:"), ("web/package.json", TESTED), ("web/a.test.js", "x")],
        &[("web/a.js", ".:make")],
    );
    expect(
        &[
            ("A/A.csproj", "<a/>"),
            ("A.Tests/A.Tests.csproj", r#"<a Include="..\A\A.csproj"/>"#),
            ("A.Tests/T.cs", "x"),
        ],
        &[("A/Price.cs", "A.Tests:dotnet")],
    );
}
