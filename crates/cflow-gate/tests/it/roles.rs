//! The role of each edit, and what the proof then asks of the change.

use cflow_core::Kind;
use cflow_gate::check::{Part, parts};
use cflow_gate::edit::EditRole;
use cflow_gate::proof::{Job, Spec};
use cflow_gate::report::{End, Report, Status, TestId};
use cflow_gate::split::Split;
use proptest::prelude::*;

use crate::files::Memory;
use crate::host::{FakeHost, run_of, spec, summary};

type File<'a> = (&'a str, &'a str, &'a str);

fn split(command: &str, policy: &str, files: &[File]) -> Split {
    let (files, spec) = (Memory(files), spec(command, policy));
    let parts = parts(&spec.checks, &spec.policy, &files.changes(), &files, &files).unwrap();
    Split::new(&files.changes(), &files, &spec.policy, &parts, &Report::EMPTY).unwrap()
}

/// The weightiest role among the edits of the first file.
fn role(files: &[File]) -> EditRole {
    let edits = split("pytest", "", files).edits;
    edits.iter().filter(|edit| edit.path == files[0].0).map(|edit| edit.role).min().unwrap()
}

#[track_caller]
fn expect(expected: EditRole, changes: &[File]) {
    let wrong =
        Vec::from_iter(changes.iter().map(|it| (it, role(&[*it]))).filter(|it| it.1 != expected));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn comments_and_docstrings_are_docs() {
    expect(
        EditRole::Docs,
        &[
            (
                "a.py",
                "def f():\n    return 1",
                "# Why.\ndef f():\n    '''Gives one.'''\n    return 1  # one",
            ),
            ("a.py", "'''Old.'''\nclass A:\n    pass", "'''New.'''\nclass A:\n    '''An A.'''"),
            ("a.js", "const a = 1;", "/** One. */\nconst a = 1; // one"),
            ("a.rs", "fn a() { b() }", "//! A.\n/// Calls `b`.\nfn a() { /* now */ b() }"),
            (
                "a.go",
                "package a\nfunc A() {\n\tb()\n}\n",
                "// Package a.\npackage a\n\n// A calls b.\nfunc A() {\n\t// Now.\n\tb() // b\n}\n",
            ),
        ],
    );
}

#[test]
fn layout_types_and_versions_are_inert() {
    expect(
        EditRole::Inert,
        &[
            ("a.py", "x = f(a, 'b')", "x = (\n    f(\n        a,\n        \"b\",\n    )\n)"),
            ("a.py", "from a import b, c", "from a import (\n    b,\n    c,\n)"),
            (
                "a.py",
                "def f(a, b=1, *c):\n    d = a",
                "def f(a: int, b: int = 1, *c: str) -> None:\n    d: int = a",
            ),
            (
                "a.py",
                "def f(a): pass",
                "from __future__ import annotations\nimport typing as t\nif t.TYPE_CHECKING:\n    import b\ndef f(a: t.Any): pass",
            ),
            (
                "a.py",
                "class A:\n    @property\n    def f(self): pass",
                "class A:\n    @property\n    def f(self) -> int: pass",
            ),
            (
                "a.py",
                "x = u'a', f'{b}', 0XFF, 1., 'it\\'s'",
                "x = \"a\", f\"{b}\", 0xFF, 1.0, \"it's\"",
            ),
            (
                "a.py",
                "class A:\n    b = 1",
                "from pathlib import Path\nclass A:\n    c: Path\n    b = 1",
            ),
            (
                "a.js",
                "f(x => ({'a': .5, b: 1.50}), new Date)",
                "f((x) => ({ a: 0.5, b: 1.5 }), new Date());",
            ),
            ("a.ts", "class A { b = 1 }", "class A { private readonly b = 1 }"),
            ("a.py", "__version__ = '1.0.0'", "__version__ = '1.1.0rc1'"),
            ("a.py", "x = 1\ny = 2\n", "x = 1\r\ny = 2\r\n"),
            ("a.pyi", "def f() -> int: ...", "def f() -> str: ..."),
            ("a.js", "const a = f('b', [1, 2])", "const a = (f(\n  \"b\",\n  [1, 2,],\n));"),
            (
                "a.ts",
                "function f(a) { return a }",
                "import type { A } from 'a'\nexport interface B {}\nfunction f<T>(a?: T): A { return a! as A }",
            ),
            ("a.d.ts", "export type A = 1", "export type A = 2"),
            (
                "a.rs",
                "fn a(b: u8) { c(b) }",
                "#[allow(unused)]\nfn a(\n    b: u8,\n) {\n    c(b)\n}",
            ),
            (
                "a.go",
                "package a\nconst Version = \"v1.0.0\"\n",
                "package a\n\nconst Version = \"v1.1.0\"\n",
            ),
            (
                "package.json",
                r#"{"version": "1", "main": "a"}"#,
                r#"{"main": "a", "version": "2"}"#,
            ),
            ("Cargo.toml", "[package]\nversion = '1'", "[package]\nversion = '2'\nlicense = 'MIT'"),
        ],
    );
}

#[test]
fn whatever_may_change_what_runs_is_behaviour() {
    expect(
        EditRole::Behaviour,
        &[
            ("a.py", "for a in b:\n    c()\nd()", "for a in b:\n    c()\n    d()"),
            ("a.py", "x = 'a b'", "x = 'a  b'"),
            ("a.py", "x = '{a}'", "x = f'{a}'"),
            ("a.py", "x = (a + b) * c", "x = a + b * c"),
            ("a.py", "x = (a)", "x = (a,)"),
            ("a.py", "x = 1", "x = 1.0"),
            ("a.py", "x = 10.5", "x = 1.05"),
            ("a.py", "x = r'\\''", "x = r\"'\""),
            ("a.py", "x = \'\'\'a\'\'\'", "x = \"''a''\""),
            (
                "a.py",
                "VERSION = '1.0'\ndef f(v): return v == VERSION",
                "VERSION = '2.0'\ndef f(v): return v == VERSION",
            ),
            ("a.py", "def f(a: int): pass\ntyper.run(f)", "def f(a: str): pass\ntyper.run(f)"),
            ("a.js", "f((a, b) => c)", "f(a, b => c)"),
            ("a.js", "x = { a: 1 }", "x = { [a]: 1 }"),
            ("a.ts", "class A { constructor(b) {} }", "class A { constructor(private b) {} }"),
            ("a.py", "x = a[1]", "x = a[1,]"),
            ("a.py", "a()\nb()", "b()\na()"),
            ("a.py", "import a", "import b as a"),
            ("a.py", "from typing import cast\ncast(a, b)", "cast(a, b)"),
            ("a.py", "@dataclass\nclass A:\n    b = 0", "@dataclass\nclass A:\n    b: int = 0"),
            ("a.py", "class A(Model):\n    b: int", "class A(Model):\n    b: str"),
            ("a.py", "@app.get('/')\ndef f(a: int): pass", "@app.get('/')\ndef f(a: str): pass"),
            ("a.py", "def f(a: A[int, Dep(b)]): pass", "def f(a: A[int, Dep(c)]): pass"),
            (
                "a.py",
                "@cli.command()\ndef f():\n    '''Old.'''",
                "@cli.command()\ndef f():\n    '''New.'''",
            ),
            ("a.py", "'''Usage: a'''\ndocopt(__doc__)", "'''Usage: b'''\ndocopt(__doc__)"),
            ("a.py", "#!/usr/bin/python2\nx = 1", "#!/usr/bin/python3\nx = 1"),
            ("a.py", "API_VERSION = '1.0'", "API_VERSION = '2.0'"),
            ("a.py", "def f(:\n # a", "def f(:\n # b"),
            ("a.py", "", "# Makes its folder a package."),
            ("a.js", "function f() { return a }", "function f() { return\na }"),
            ("a.js", "x = `a b`", "x = `a  b`"),
            ("a.js", "x = [1,]", "x = [1,,]"),
            ("a.js", "x = (a?.b).c", "x = a?.b.c"),
            ("a.js", "if (a) b()", "if (a); b()"),
            ("a.js", "for (;a;) b()", "for (;;a) b()"),
            ("a.js", "const a = 1", "export const a = 1"),
            ("a.js", "import(a)", "import(/* webpackIgnore: true */ a)"),
            ("a.jsx", "x = <p><b/> <i/></p>", "x = <p><b/><i/></p>"),
            (
                "a.ts",
                "class A { constructor(b: B) {} }",
                "class A { constructor(private b: B) {} }",
            ),
            (
                "a.ts",
                "@Injectable()\nclass A { constructor(b: B) {} }",
                "@Injectable()\nclass A { constructor(b: C) {} }",
            ),
            ("a.ts", "import type { A } from 'a'", "import { A } from 'a'"),
            ("a.rs", "fn a() -> u8 { b() }", "fn a() -> u16 { b() }"),
            ("a.rs", "fn a() { b() }", "fn a() { b(); }"),
            ("a.rs", "const A: B = [0; 3];", "const A: B = [0, 3];"),
            ("a.rs", "fn a() {}", "#[cfg(unix)]\nfn a() {}"),
            (
                "a.rs",
                "use clap::Parser;\n/// Old.\nstruct A;",
                "use clap::Parser;\n/// New.\nstruct A;",
            ),
            ("a.go", "package a\n", "//go:build linux\n\npackage a\n"),
            (
                "a.go",
                "package a\n// int a = 1;\nimport \"C\"\n",
                "package a\n// int a = 2;\nimport \"C\"\n",
            ),
            ("a.zig", "var a; // one", "var a; // two"),
            ("package.json", r#"{"main": "a"}"#, r#"{"main": "b"}"#),
            (
                "package.json",
                r#"{"exports": {"a": "1", "b": "2"}}"#,
                r#"{"exports": {"b": "2", "a": "1"}}"#,
            ),
            ("pyproject.toml", "[project.scripts]\na = 'b'", "[project.scripts]\na = 'c'"),
            ("go.mod", "module a\ngo 1.21", "module a\ngo 1.22"),
            ("settings.json", "true", "false"),
            ("Dockerfile", "FROM a", "FROM b"),
        ],
    );
}

#[test]
fn dependencies_tooling_and_assets_are_known_by_their_keys_and_names() {
    expect(
        EditRole::Dependency,
        &[
            ("package.json", r#"{"dependencies": {"a": "1"}}"#, r#"{"dependencies": {"a": "2"}}"#),
            (
                "pyproject.toml",
                "[project]\ndependencies = ['a']",
                "[project]\ndependencies = ['b']",
            ),
            (
                "go.mod",
                "module a\nrequire (\n\tb v1\n)",
                "module a\nrequire (\n\tb v2 // indirect\n)",
            ),
            ("Cargo.lock", "1", "2"),
            ("requirements.txt", "a", "b"),
        ],
    );
    expect(
        EditRole::Tooling,
        &[
            ("pyproject.toml", "[tool.ruff]\na = 1", "[tool.ruff]\na = 2"),
            ("eslint.config.js", "a", "b"),
            ("Makefile", "a:", "b:"),
            ("examples/a.py", "a", "b"),
            (".github/workflows/ci.yml", "a", "b"),
        ],
    );
    expect(
        EditRole::Asset,
        &[("a/b.css", "a", "b"), ("a/de.po", "a", "b"), ("a/locales/de.json", "1", "2")],
    );
}

#[test]
fn settings_and_task_files_are_no_tooling_where_a_check_may_use_them() {
    for (command, name, expected) in [
        ("ruff check && pytest", "ruff.toml", EditRole::Test),
        ("sh all.sh", "Makefile", EditRole::Behaviour),
    ] {
        assert_eq!(split(command, "", &[(name, "a", "b")]).edits[0].role, expected);
    }
}

#[test]
fn who_reads_a_file_decides_with_its_name() {
    let [test, product] = ["tests/test_a.py", "shop/a.py"];
    for (name, reader, text, expected) in [
        ("shop/golden/a.txt", test, "open('shop/golden/a.txt')", EditRole::Test),
        ("shop/golden/a.txt", test, "listdir('shop/golden')", EditRole::Test),
        ("shop/golden/a.txt", product, "open('golden/a.txt')", EditRole::Behaviour),
        ("schema.json", test, "open('schema.json')", EditRole::Behaviour),
        ("shop/prompts/a.md", product, "open(here / 'prompts' / name)", EditRole::Behaviour),
        ("shop/prompts/a.md", product, "# See 'a.md'.", EditRole::Docs),
        ("README.md", "setup.py", "open('README.md')", EditRole::Docs),
        ("shop/test_utils.js", "test/a.js", "require('../shop/test_utils')", EditRole::Test),
        ("shop/test_utils.js", "shop/a.js", "require('./test_utils')", EditRole::Behaviour),
        ("shop/testing.py", test, "import shop.testing", EditRole::Behaviour),
        ("bench/cli/a.py", test, "from bench.cli import a", EditRole::Behaviour),
        ("benchmarks/total.py", test, "from shop import total", EditRole::Tooling),
        ("examples/a.py", "shop/b.py", "from examples import a", EditRole::Behaviour),
    ] {
        assert_eq!(role(&[(name, "a", "b"), (reader, text, text)]), expected, "{name} in {reader}");
    }
    let text = "open('shop/total.txt')";
    let beside_code = [("shop/total.txt", "9", "5"), (test, text, text), (product, "a", "b")];
    assert_eq!(role(&beside_code), EditRole::Test);
}

#[test]
fn the_policy_can_give_any_path_any_role() {
    let policy = "[roles]\nbehaviour = ['docs']\ntooling = ['scripts']";
    let edits =
        split("pytest", policy, &[("docs/a.md", "a", "b"), ("scripts/a.sh", "a", "b")]).edits;
    assert_eq!([edits[0].role, edits[1].role], [EditRole::Behaviour, EditRole::Tooling]);
}

#[test]
fn each_edited_definition_is_listed_with_its_lines() {
    let old =
        "def a(): return 1\nclass B:\n    def c(self): return 1\ndef gone(): pass\ndef d(x): pass";
    let new =
        "def a(): return 1\nclass B:\n    def c(self):\n        return 2\ndef d(x: int): pass";
    let edits = split("pytest", "", &[("a.py", old, new)]).edits;
    assert_eq!(
        Vec::from_iter(
            edits.iter().map(|edit| format!("{} {edit} {:?}", edit.role, edit.end_line))
        ),
        [
            "behaviour `c` in a.py:3 Some(4)",
            "inert `d` in a.py:5 Some(5)",
            "behaviour `gone` in a.py None"
        ]
    );
}

#[test]
fn the_outcome_follows_from_the_edits_the_declared_kind_and_the_witness() {
    const BEHAVIOUR: File = ("a.py", "x = 1", "x = 2");
    const INERT: File = ("a.py", "x = 1", "x: int = 1");
    for (file, kind, is_witnessed, expected, runs) in [
        (INERT, None, false, "preserved", 1),
        (INERT, Some(Kind::Chore), false, "preserved", 1),
        (INERT, Some(Kind::Refactor), false, "preserved", 1),
        (INERT, Some(Kind::Docs), false, "WRONG_KIND", 1),
        (INERT, Some(Kind::Change), false, "NO_WITNESS", 2),
        (BEHAVIOUR, None, true, "per-test", 4),
        (BEHAVIOUR, Some(Kind::Change), true, "per-test", 4),
        (BEHAVIOUR, Some(Kind::Change), false, "NO_WITNESS", 2),
        (BEHAVIOUR, None, false, "UNWITNESSED", 2),
        (BEHAVIOUR, Some(Kind::Refactor), false, "REFACTOR", 2),
        (BEHAVIOUR, Some(Kind::Chore), true, "WRONG_KIND", 2),
    ] {
        let script = |job: &Job, part: &Part| {
            let fails = is_witnessed && job.request.stage.to_string() == "control";
            let mut report = Report { runners: ["pytest".into()].into(), ..Report::EMPTY };
            report.note(
                TestId::new("t.py", "a"),
                if fails { Status::Failed } else { Status::Passed },
                "",
            );
            run_of(part, End::Exited(fails.into()), report)
        };
        let files = [file];
        let mut host = FakeHost::new(&files, &script);
        let judgement = host.prove(Spec { kind, ..spec("pytest", "") });
        assert_eq!(
            (&*summary(&judgement), host.made.len()),
            (expected, runs),
            "{file:?} as {kind:?}"
        );
    }
}

/// An expression that all four languages read alike. Two different texts are different programs,
/// since it has one layout and brackets only where they group.
fn expression() -> impl Strategy<Value = String> {
    let leaf = prop_oneof!["[a-c]", "[1-3]", "\"[ab ]{0,3}\""];
    leaf.prop_recursive(3, 12, 2, |inner| {
        prop_oneof![
            (inner.clone(), "[-+*/]|==|!=", inner.clone())
                .prop_map(|(a, op, b)| format!("({a} {op} {b})")),
            (inner.clone(), inner.clone()).prop_map(|(a, b)| format!("f({a}, {b})")),
            inner.clone().prop_map(|a| format!("g({a}).h")),
            inner.prop_map(|a| format!("k[{a}]")),
        ]
    })
}

/// Places for an expression `X`, many of them beside what has no meaning.
const PLACES: [(&str, &str); 14] = [
    ("a.py", "def f(a: int) -> int:\n    '''Doc.'''\n    return X  # note\n"),
    ("a.py", "def f(a: int = X): pass\n"),
    ("a.py", "version: str = X\n"),
    ("a.py", "class A:\n    b: int = X\n"),
    ("a.py", "def f():\n    f'{X}'\n"),
    ("a.js", "function f(a) { /* note */ return X; }"),
    ("a.js", "const a = `${X}`"),
    ("a.ts", "function f<T>(a: T = X): T { return a! }"),
    ("a.ts", "export const a = X as number"),
    ("a.tsx", "const a = <p b={X} />"),
    ("a.rs", "/// Doc.\n#[allow(unused)]\nfn f() -> u8 { X }"),
    ("a.rs", "fn f() { m!(X,); }\n#[test] fn t() {}"),
    ("a.go", "package a\n\n// F.\nfunc F() int {\n\treturn X // note\n}\n"),
    ("a.go", "package a\n\nvar a = []int{X,}\n"),
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, ..crate::seeded() })]

    #[test]
    fn another_expression_is_always_behaviour(old in expression(), new in expression(), place in 0..PLACES.len()) {
        prop_assume!(old != new);
        let (name, template) = PLACES[place];
        let [old, new] = [old, new].map(|it| template.replace('X', &it));
        prop_assert_eq!(role(&[(name, &old, &new)]), EditRole::Behaviour);
    }

    #[test]
    fn one_changed_character_of_an_expression_is_always_behaviour(
        old in expression(), at in any::<prop::sample::Index>(), with in "[a-c1-3+*,.)(\"]", place in 0..PLACES.len(),
    ) {
        let (at, mut new) = (at.index(old.len()), old.clone());
        prop_assume!(old[at..=at] != with);
        new.replace_range(at..=at, &with);
        let (name, template) = PLACES[place];
        let [old, new] = [old, new].map(|it| template.replace('X', &it));
        prop_assert_eq!(role(&[(name, &old, &new)]), EditRole::Behaviour, "{} to {}", old, new);
    }
}

#[test]
fn changed_expectations_and_a_removed_feature_are_one_finding_each() {
    const OLD: &str = "def test_a():\n    assert a == 1\ndef test_b():\n    assert b == 1";
    for (new, expected) in [
        (
            &*OLD.replace('1', "2"),
            Some("test_a in t_test.py:\n- assert a == 1\n+ assert a == 2\ntest_b"),
        ),
        ("pass", None),
    ] {
        let script = |job: &Job, part: &Part| {
            let stage = job.request.stage.to_string();
            let fails = stage == "original" || (stage == "control" && new != "pass");
            let mut report = Report { runners: ["pytest".into()].into(), ..Report::EMPTY };
            report.note(TestId::new("u_test.py", "test_c"), Status::Passed, "");
            if new != "pass" || matches!(&*stage, "original" | "baseline") {
                for name in ["test_a", "test_b"] {
                    report.note(
                        TestId::new("t_test.py", name),
                        if fails { Status::Failed } else { Status::Passed },
                        name,
                    );
                }
            }
            run_of(part, End::Exited(fails.into()), report)
        };
        let files = [("a.py", "a = b = 1", "a = b = 2"), ("t_test.py", OLD, new)];
        let judgement =
            FakeHost::new(&files, &script).prove(Spec { kind: None, ..spec("pytest", "") });
        assert_eq!(summary(&judgement), "OLD_TEST_FAILS");
        let finding = &judgement.findings[0];
        assert!(finding.message.contains("t_test.py::test_b"), "{finding}");
        assert_eq!(
            finding.output.as_ref().map(|it| it.starts_with(expected.unwrap())),
            expected.map(|_| true)
        );
    }
}
