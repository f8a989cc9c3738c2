//! The policy lines that a history suggests.

use cflow_core::{Code, Finding, RepoPath};
use cflow_gate::edit::Edit;
use cflow_gate::history::hints;
use serde_json::json;

use crate::policy::policy;

/// Each commit has one finding, and edits to the behaviour of some paths.
fn lines(commits: &[(Code, &str, &[&str])]) -> Vec<String> {
    let mut rulings = Vec::new();
    for (code, subject, paths) in commits {
        let edits =
            Vec::from_iter(paths.iter().map(|it| json!({ "path": it, "role": "behaviour" })));
        let edits: Vec<Edit> = serde_json::from_value(edits.into()).unwrap();
        rulings.push(([Finding::new(*code, subject, "", "")], edits));
    }
    let hints = hints(rulings.iter().map(|it| (&it.0[..], &it.1[..])), &RepoPath::ROOT);
    // Pasted as they are, they must be a policy.
    policy(&String::from_iter(hints.iter().map(|it| it.line.clone() + "\n")));
    hints.iter().map(|it| format!("{}: {}", it.commits, it.line)).collect()
}

#[test]
fn each_line_answers_some_finding_and_the_most_useful_comes_first() {
    let found = lines(&[
        (Code::DependenciesStale, "uv.lock", &[]),
        (Code::Flaky, "t.py::a[\"x\"]", &[]),
        (Code::AlreadyFailing, "t.py::b", &[]),
        (Code::AlreadyFailing, "t.py::b", &[]),
        (Code::AlreadyFailing, "the test suite", &[]),
        (Code::Unwitnessed, "pytest", &["scripts/release.py", "Dockerfile"]),
        (Code::OldTestFails, "t.py::c", &["scripts/release.py"]),
    ]);
    let expected = [
        r#"3: known_failing = ["t.py::b", 't.py::a["x"]']"#,
        r#"1: roles.tooling = ["Dockerfile", "scripts"]"#,
        r#"1: setup = "uv sync""#,
    ];
    assert_eq!(found, expected);
}

#[test]
fn the_product_is_never_offered_as_tooling() {
    for paths in [&["src/a.py"][..], &["a.py"], &["package.json"], &["scripts/a.py", "src/a.json"]]
    {
        assert_eq!(lines(&[(Code::Unwitnessed, "pytest", paths)]), [""; 0], "{paths:?}");
    }
}
