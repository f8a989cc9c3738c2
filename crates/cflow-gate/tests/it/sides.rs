//! Which side of a change each file is on, and the trees that mix the two sides.

use cflow_gate::change::{Content, Recipe};
use cflow_gate::check::parts;
use cflow_gate::ecosystem::is_source;
use cflow_gate::report::{Report, Status, TestId};
use cflow_gate::split::Split;

use crate::files::{Memory, path, written};
use crate::host::spec;

fn sides(split: &Split) -> String {
    let sides = [("code", &split.code), ("tests", &split.tests), ("docs", &split.docs)];
    Vec::from_iter(sides.iter().filter(|it| !it.1.is_empty()).map(|it| it.0)).join(" ")
}

fn split(files: &[(&str, &str, &str)]) -> Split {
    Memory(files).split(&Report::EMPTY)
}

fn split_under(command: &str, files: &[(&str, &str, &str)]) -> Split {
    let files = Memory(files);
    let (spec, changes) =
        (spec(command, "tests = ['golden']\nno_proof = ['*.css']"), files.changes());
    let parts = parts(&spec.checks, &spec.policy, &changes, &files, &files).unwrap();
    Split::new(&changes, &files, &spec.policy, &parts, &Report::EMPTY).unwrap()
}

#[test]
fn a_files_name_and_folder_say_its_side() {
    let tests = "test_a.py a_test.py conftest.py a/tests.py a.test.js a-test.ts test.js a/test.js \
        a_test.go a.snap a.bats a_spec.rb a_test.c a/tests/b.c spec/b.c tox.ini jest.config.ts \
        .cargo/config.toml a/__mocks__/b.js";
    let code = "test.py attest.py commands/test.js contest.js test.go a_test.rs spec.rb a/spec/b.c \
        readme.py licenses/check.py a/docs/b.c a/.cargo/b/c";
    let docs = "a/b.md a/.gitignore LICENSE a/licence-mit.txt docs/conf.py a/docs/b.png \
        LICENSES/MIT.txt .scrutinizer.yml mise.toml .tool-versions";
    for (side, names) in [("tests", tests), ("code", code), ("docs", docs)] {
        for name in names.split_whitespace() {
            assert_eq!(sides(&split(&[(name, "a", "b")])), side, "{name}");
        }
    }
    assert_eq!(["a.c", "a.go", "a.css"].map(|it| is_source(&path(it))), [true, true, false]);
    assert_eq!(
        ["a.zig", "a.unheard", "package.json"].map(|it| split(&[(it, "a", "b")]).has_unread_code),
        [true, true, false]
    );
}

#[test]
fn the_policy_and_the_command_add_to_the_sides() {
    for (name, side) in
        [("golden/a.c", "tests"), ("a.css", "docs"), ("check.sh", "tests"), ("other.sh", "code")]
    {
        assert_eq!(sides(&split_under("sh check.sh", &[(name, "a", "b")])), side, "{name}");
    }
}

#[test]
fn a_file_in_which_the_runner_found_tests_is_a_test_file_unless_it_holds_code() {
    for (name, test, new, side) in [
        ("checks.py", "a", "def a(): pass", "tests"),
        ("checks.py", "doctest a", "def a(): pass", "code"),
        ("src/lib.rs", "a", "fn a() {}", "code"),
        ("a.js", "a", "const a = 1; if (import.meta.vitest) { it('a', f) }", "code tests"),
    ] {
        let mut verify = Report::default();
        verify.note(TestId::new(name, test), Status::Passed, "");
        assert_eq!(sides(&Memory(&[(name, " ", new)]).split(&verify)), side, "{name}: {test}");
    }
}

#[test]
fn a_document_with_tests_is_on_the_test_side_unless_only_its_prose_changed() {
    let old = "Sums.\n\n>>> 1 + 1\n2\n\n```toml\nv = 7\n```\n```\nassert!(f());\n```\nThe end.\n";
    for (name, test, (from, to), side) in [
        ("docs/a.rst", "doctest a.rst", ("2", "3"), "tests"),
        ("shop/a.txt", "doctest a.txt", (">>> 1", ">>> 2"), "tests"),
        ("README.md", "doctest  #1", ("f()", "!f()"), "tests"),
        ("README.md", "doctest  #1", ("```\nassert", "```ignore\nassert"), "tests"),
        ("docs/a.rst", "doctest a.rst", ("Sums", "Adds"), "docs"),
        ("README.md", "doctest  #1", ("end", "last line"), "docs"),
        ("README.md", "doctest  #1", ("```\nassert", "```text\nassert"), "tests"),
        ("README.md", "doctest  #1", ("v = 7", "v = 8"), "docs"),
        ("docs/a.md", "line 5", ("Sums", "Adds"), "tests"),
        ("shop/a.yaml", "schema", ("2", "3"), "code"),
    ] {
        let mut verify = Report::default();
        verify.note(TestId::new(name, test), Status::Passed, "");
        let split = Memory(&[(name, old, &old.replace(from, to))]).split(&verify);
        assert_eq!(sides(&split), side, "{name}: {to}");
    }
}

#[test]
fn a_document_has_the_doctests_of_the_source_that_takes_it_for_its_docs() {
    for (source, side) in [
        (r#"#![doc = include_str!("help.md")]"#, "tests"),
        (r#"doc_comment::doctest!("help.md");"#, "tests"),
        (r#"#![doc = include_str!("other.md")]"#, "docs"),
        (r#"const HELP: &str = include_str!("help.md");"#, "code"),
    ] {
        let mut verify = Report::default();
        verify.note(TestId::new("src/lib.rs", "doctest  #1"), Status::Passed, "");
        let files = [("src/lib.rs", source, source), ("src/help.md", "```\na\n```", "```\nb\n```")];
        assert_eq!(sides(&Memory(&files).split(&verify)), side, "{source}");
    }
}

#[test]
fn a_new_test_file_that_the_command_names_is_left_empty_among_the_old_tests() {
    let is_emptied = |recipe: &Recipe| matches!(&recipe.edits[..], [(_, Content::Written(..))]);
    for (command, name, old, expected) in [
        ("pytest tests/test_a.py", "tests/test_a.py", "", true),
        ("cargo test --test api", "tests/api.rs", "", true),
        ("pytest tests/test_a.py", "tests/test_a.py", "old", false),
        ("pytest tests/test_b.py", "tests/test_a.py", "", false),
        ("python tests/test_a.py", "tests/test_a.py", "", false),
        ("pytest tests/a.json", "tests/a.json", "", false),
    ] {
        let split = split_under(command, &[(name, old, "new")]);
        assert_eq!(
            [&split.trees.original, &split.trees.baseline].map(is_emptied),
            [expected; 2],
            "{command}"
        );
    }
}

#[test]
fn a_rust_file_is_a_test_if_its_parent_always_declared_it_so() {
    const DECLARED: &str = "#[cfg(test)] mod aid;";
    for (name, old, parent, was, now, is_test) in [
        ("src/aid.rs", "a", "src/lib.rs", DECLARED, DECLARED, true),
        ("src/aid/deep.rs", "a", "src/main.rs", DECLARED, DECLARED, true),
        ("src/shop/aid.rs", "a", "src/shop.rs", DECLARED, DECLARED, true),
        ("src/aid.rs", "", "src/lib.rs", "", DECLARED, true),
        ("src/aid.rs", "a", "src/lib.rs", "mod aid;", DECLARED, false),
        ("src/aid.rs", "a", "src/lib.rs", "mod aid; // test", "", false),
        ("src/other.rs", "a", "src/lib.rs", DECLARED, DECLARED, false),
        ("src/aid.rs", "a", "src/lib.rs", "#[cfg(test)] fn aid() {}", "", false),
        ("src/aid.rs", "a", "src/lib.rs", "mod a { #[cfg(test)] mod aid; }", "", false),
        ("aid/src/a.rs", "a", "lib.rs", DECLARED, DECLARED, false),
        ("src/aid/a.py", "a", "src/lib.rs", DECLARED, DECLARED, false),
    ] {
        let split = split(&[(name, old, "b"), (parent, was, now)]);
        assert_eq!(split.tests.contains(&path(name)), is_test, "{name} under `{was}`");
    }
}

#[test]
fn only_what_is_compiled_for_tests_alone_is_a_test_in_a_rust_file() {
    for (mark, side) in [
        ("#[test]", "tests"),
        ("#[tokio::test(flavor = \"x\")]", "tests"),
        ("#[test_case(1)]", "tests"),
        ("#[bench]", "tests"),
        ("#[cfg(doctest)]", "tests"),
        ("#![cfg(test)]", "tests"),
        ("#[cfg(all(any(a, b), test))]", "tests"),
        ("#[cfg(all(test, a))]", "tests"),
        ("#[cfg(all(a, any(b, test, c)))]", "code"),
        ("#[cfg(all(a, not(test)))]", "code"),
        ("#![cfg(unix)]", "code"),
        ("#[inline]", "code"),
    ] {
        let [old, new] = [1, 2].map(|value| format!("{mark}\nfn a() {{ {value} }}"));
        assert_eq!(sides(&split(&[("src/a.rs", &old, &new)])), side, "{mark}");
    }
    assert_eq!(sides(&split(&[("a.rs", "#[test] const A = 1;", "#[test] const A = 2;")])), "code");
}

#[test]
fn only_the_examples_in_docs_are_tests() {
    for (name, template, side) in [
        ("a.rs", "/// ```\n/// a\n/// ```\n/// X\nfn a() {}", "docs"),
        ("a.rs", "//! ```\n//! X\n//! ```\nfn a() {}", "tests"),
        ("a.rs", "// ```\n// X\n// ```\nfn a() {}", "docs"),
        ("a.rs", "/// >>> X\nfn a() {}", "docs"),
        ("a.rs", "#[test] fn t() {} // X", "docs"),
        ("a.py", "'''\n>>> a\nX\n'''", "tests"),
        ("a.py", "'''\n>>> a\n\nX\n'''", "docs"),
        ("a.py", "'''\n```\nX\n```\n'''", "docs"),
        ("a.py", "class A:\n    '''\n    >>> X\n    '''", "tests"),
        ("a.py", "def a():\n    # Note\n    '''\n    >>> X\n    '''", "tests"),
        ("a.py", "def a():\n    f('''\n    >>> X\n    ''')", "code"),
        ("a.js", "if (import.meta.env) { it('t', X) }", "code"),
    ] {
        let [old, new] = ["1", "2"].map(|value| template.replace('X', value));
        assert_eq!(sides(&split(&[(name, &old, &new)])), side, "{template}");
    }
}

#[test]
fn embedded_tests_are_carried_to_their_place_in_the_other_version() {
    let example = |lead: &str| format!("{lead} ```\n{lead} e\n{lead} ```\n");
    let (outer, inner) = (example("///") + "fn a() {}", example("//!") + "fn a() {}");
    for (name, old, new, control, original) in [
        (
            "a.rs",
            "fn a() {} mod m { fn b() {} } fn c() {}",
            "fn a() {} #[test] fn t() {} #[test] fn u() {} mod m { fn b() {} #[test] fn v() {} } fn c() {}",
            "fn a() {} #[test] fn t() {} #[test] fn u() {} mod m { fn b() {} #[test] fn v() {} } fn c() {}",
            "fn a() {} mod m { fn b() {} } fn c() {}",
        ),
        (
            "a.rs",
            "fn a() {}",
            "#[cfg(test)] use x::{b, c}; mod m { #[test] fn t() {} }",
            "fn a() {} #[cfg(test)] use x::{b, c};",
            "mod m { }",
        ),
        ("a.rs", "fn a() {}", "#[cfg(test)] fn a() {}", "fn a() {}", "#[cfg(test)] fn a() {}"),
        ("a.rs", "fn a() {}", &outer, "/// ``` /// e /// ``` fn a() {}", "/// . fn a() {}"),
        (
            "a.rs",
            "//! A.\nfn a() {}",
            &inner,
            "//! ``` //! e //! ``` fn a() {}",
            "//! A. fn a() {}",
        ),
        (
            "a.py",
            "def a():\n    return 1",
            "def a():\n    '''\n    >>> e'''\n    return 2",
            "def a(): ''' >>> e''' return 1",
            "def a(): '' return 2",
        ),
        (
            "a.py",
            "def a(): return 1",
            "def a():\n    '''\n    >>> e'''",
            "def a(): ''' >>> e'''; return 1",
            "def a(): ''",
        ),
    ] {
        let split = split(&[(name, old, new)]);
        assert_eq!(
            [&split.trees.control, &split.trees.original].map(written),
            [control, original],
            "{new}"
        );
    }
}

#[test]
fn a_manifests_test_settings_and_needs_are_its_test_side() {
    let id = TestId::new("t.py", "a");
    for (name, old, new, side, is_settled) in [
        ("Cargo.toml", "[lib]\na = 1", "[lib]\na = 1\ntest = false", "tests", false),
        ("Cargo.toml", "[lib]", "[lib]\na = 1\ntest = false", "code tests", false),
        ("Cargo.toml", "a = 1", "a = 1\n[dev-dependencies]\nx = '1'", "tests", true),
        ("Cargo.toml", "", "[dev-dependencies]\nx = '1'", "code", true),
        ("Cargo.toml", "a = 1", "[dev-dependencies", "code", true),
        ("pyproject.toml", "", "[tool.pytest]\na = 1", "tests", false),
        ("setup.cfg", "[a]\nb = 1", "[a]\n\nb = 1\n[tool:pytest]\nc = 1", "tests", false),
    ] {
        let split = split(&[(name, old, new)]);
        assert_eq!((&*sides(&split), split.focus.is_settled(&id)), (side, is_settled), "{new}");
    }
    let [old, new] = ["old", "new"].map(|it| format!("[dev-dependencies]\n{it} = 1"));
    let split = split(&[("Cargo.toml", &old, &new)]);
    assert_eq!(written(&split.trees.control), "[dev-dependencies] old = 1 new = 1");
}
