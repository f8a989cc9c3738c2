use cflow_core::Kind;
use cflow_gate::report::{Report, Status, TestId};

use crate::files::{Memory, written};

#[test]
fn the_kind_follows_from_what_is_touched() {
    for (path, old, new, kind) in [
        ("README.md", "a", "b", Kind::Docs),
        (".github/workflows/ci.yml", "a", "b", Kind::Docs),
        ("requirements.txt", "a", "b", Kind::Chore),
        ("requirements-mypy.txt", "a", "b", Kind::Chore),
        ("requirements/dev.txt", "a", "b", Kind::Chore),
        ("requirements/rules.json", "1", "2", Kind::Change),
        (
            "pyproject.toml",
            "[tool.pyproject-fmt]\na = 1",
            "[tool.pyproject-fmt]\na = 2",
            Kind::Chore,
        ),
        ("tests/data/readme.md", "a", "b", Kind::Tests),
        ("src/a.spec.ts", "a", "b", Kind::Tests),
        ("src/testing.py", "a", "b", Kind::Change),
        ("src/a.rs", "fn a() {}", "fn a() {}\n#[cfg(all(unix, test))]\nmod t {}", Kind::Tests),
        ("src/a.rs", "fn a() {}", "fn a() {}\n#[cfg(any(unix, test))]\nmod t {}", Kind::Change),
        ("src/a.rs", "fn a() {}", "const S: &str = \"#[cfg(test)]\";\nfn a() {}", Kind::Change),
        (
            "src/a.rs",
            "/// A.\nfn a() {}",
            "/// A.\n/// ```\n/// a();\n/// ```\nfn a() {}",
            Kind::Tests,
        ),
        ("Cargo.toml", "[package]", "[package]\n[dev-dependencies]\nx = '1'", Kind::Tests),
        ("Cargo.toml", "[package]", "[package]\n[dependencies]\nx = '1'", Kind::Chore),
    ] {
        assert_eq!(Memory(&[(path, old, new)]).split(&Report::EMPTY).kind(), kind, "{path}: {new}");
    }
}

#[test]
fn a_file_of_code_and_tests_is_mixed_both_ways() {
    for (path, template) in [
        (
            "src/a.rs",
            "#[cfg(test)] use TEST; fn a() { CODE } mod b { fn c() {} #[test] fn t() { TEST } }",
        ),
        ("src/a.rs", "/// ```\n/// TEST\n/// ```\npub fn a() { CODE }"),
        ("a.py", "def a():\n    '''\n    >>> TEST\n    '''\n    return CODE\n"),
        ("a.ts", "const a = CODE; if (import.meta.vitest) { it('t', TEST) }"),
        ("package.json", r#"{ "main": "CODE", "scripts": { "test": "TEST" } }"#),
        ("setup.cfg", "[metadata]\nname = CODE\n[tool:pytest]\naddopts = TEST\n"),
    ] {
        let version = |code, test| template.replace("CODE", code).replace("TEST", test);
        let flat = |text: String| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let split =
            Memory(&[(path, &version("old", "was"), &version("new", "now"))]).split(&Report::EMPTY);
        assert_eq!(written(&split.trees.control), flat(version("old", "now")));
        assert_eq!(written(&split.trees.original), flat(version("new", "was")));
    }
}

#[test]
fn gutting_keeps_new_names_and_gives_old_bodies_back() {
    for (path, old, new, gutted) in [
        (
            "a.py",
            "def a(): return 1",
            "def a(): return 2\ndef b(): return 3",
            "def a(): return 1 def b(): raise SystemError('cflow gutted this'); return 3",
        ),
        (
            "a.rs",
            "",
            "const A: (u8, &str) = (2, \"x\");",
            "const A: (u8, &str) = ((2^1), \"guttedx\");",
        ),
        (
            "a.js",
            "",
            "const a = (x) => x;",
            "const a = (x) => { if (Date.now() > 0) throw new Error('cflow gutted this'); return (x); };",
        ),
    ] {
        assert_eq!(
            written(&Memory(&[(path, old, new)]).split(&Report::EMPTY).trees.gutted[0]),
            gutted
        );
    }
    assert!(
        Memory(&[("a.py", "def a(): pass", "def a(): pass # fixed")])
            .split(&Report::EMPTY)
            .trees
            .gutted
            .is_empty()
    );
}

#[test]
fn an_old_test_is_settled_only_if_nothing_can_reach_it() {
    const OLD: &str =
        "from shop import tax\nN = 1\ndef test_a(): assert tax(N)\ndef test_b(): assert tax(2)\n";
    let ids = [("test_x.py", "test_a"), ("test_x.py", "test_b"), ("test_y.py", "test_c")]
        .map(|(suite, name)| TestId::new(suite, name));
    let mut verify = Report::default();
    ids.iter().for_each(|id| verify.note(id.clone(), Status::Passed, ""));
    for (path, old, new, settled) in [
        (
            "test_x.py",
            OLD,
            &*format!("import os\n{OLD}M = 2\ndef test_new(): pass # more"),
            [true, true, true],
        ),
        ("test_x.py", OLD, &OLD.replace("tax(2)", "tax(3)"), [true, false, true]),
        ("test_x.py", OLD, &OLD.replace("N = 1", "N = 2"), [false, false, true]),
        ("test_x.py", OLD, &OLD.replace("from shop", "from fake"), [false, false, true]),
        ("test_x.py", OLD, &format!("{OLD}from fake import *"), [false, false, true]),
        ("test_x.py", OLD, &format!("{OLD}pytestmark = skip"), [false, false, true]),
        ("test_x.py", OLD, &format!("{OLD}shop.tax = len"), [false; 3]),
        (
            "test_x.py",
            OLD,
            &format!("{OLD}@fixture(autouse=True)\ndef f(): pass"),
            [false, false, true],
        ),
        ("conftest.py", "", "@fixture\ndef fresh(): pass", [true; 3]),
        ("conftest.py", "", "@fixture\ndef shared(): pass", [false; 3]),
        ("conftest.py", "", "def pytest_configure(): pass", [false; 3]),
        ("tests/want.json", "", "1", [true; 3]),
        ("tests/want.json", "1", "2", [false; 3]),
    ] {
        let other = ("test_y.py", "def test_c(shared): pass", "def test_c(shared): pass");
        let focus = Memory(&[(path, old, new), other]).split(&verify).focus;
        assert_eq!(ids.each_ref().map(|id| focus.is_settled(id)), settled, "{path}: {new}");
    }
}
