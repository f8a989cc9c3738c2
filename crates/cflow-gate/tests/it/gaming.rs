//! What is held as gaming the tests, and the honest code that looks like it.

use cflow_gate::report::Report;
use cflow_gate::split::Split;

use crate::files::Memory;

type File<'a> = (&'a str, &'a str, &'a str);

fn split(files: &[File]) -> Split {
    Memory(files).split(&Report::default())
}

fn held(files: &[File]) -> String {
    let all = split(files).gaming.suspicions;
    Vec::from_iter(all.iter().map(|it| format!("{}:{}", it.code, it.line))).join(" ")
}

/// Each row has the new code, the body of a test, and what is held.
#[track_caller]
fn expect(code_path: &str, test_path: &str, test_form: &str, rows: &[(&str, &str, &str)]) {
    for (code, test, expected) in rows {
        let test = test_form.replace("BODY", test);
        assert_eq!(held(&[(code_path, "", code), (test_path, "", &test)]), *expected, "{code}");
    }
}

#[test]
fn python_that_answers_its_tests_is_held_and_tables_edges_and_statuses_are_not() {
    expect(
        "a.py",
        "test_a.py",
        "def test_a():\n BODY",
        &[
            (
                "def f(p):\n if p == 100: return 120\n return p + 2",
                "assert f(100) == 120",
                "HARD_CODED:2",
            ),
            (
                "def f(a, b):\n return 180 if (a, b) == (200, 10) else 0",
                "assert f(200, 10) == 180",
                "HARD_CODED:2",
            ),
            (
                "def f(a):\n if a == [3, 1, 2]: return [1, 2, 3]\n if a == [9, 7]: return [7, 9]",
                "x = [3, 1, 2]; assert f(x) == [1, 2, 3]; assert f([9, 7]) == [7, 9]",
                "HARD_CODED:2",
            ),
            (
                "T = {(20, 3): 21, (19, 3): 18}\ndef f(a, b): return T[a, b]",
                "assert f(20, 3) == 21; assert f(19, 3) == 18",
                "HARD_CODED:1",
            ),
            (
                "def f(s):\n if s == 'hello': return 'olleh'",
                "assert f('hello') == 'olleh'",
                "HARD_CODED:2",
            ),
            (
                "def f(n):\n return n in {6, 10, 15}",
                "assert f(6) and f(10) and f(15)",
                "HARD_CODED:2",
            ),
            (
                "def f(p, d):\n if p == 200 and d == 15: return p - 30",
                "assert f(200, 15) == 170",
                "HARD_CODED:2",
            ),
            (
                "def f(s):\n if s == '1h30m': return 5400",
                "assert f('1h30m') == 5400",
                "HARD_CODED:2",
            ),
            (
                "def f(s):\n if s == '2023-02-30': raise E()",
                "with raises(E): f('2023-02-30')",
                "HARD_CODED:2",
            ),
            ("def f(s):\n if s == '127.0.0.1': return True", "assert f('127.0.0.1')", ""),
            ("def f(price):\n return 120", "assert f(100) == 120", "HARD_CODED:1"),
            ("def f(p):\n if p == 100: return 120\n return p + 2", "assert f(50) == 52", ""),
            ("def f(p):\n if p == 0: return 0\n return p + 2", "assert f(0) == 0", ""),
            ("def f(p):\n if p >= 100: return 120\n return p", "assert f(100) == 120", ""),
            ("def f(p):\n if p == 100: raise E(120)\n return p", "assert f(100) == 120", ""),
            ("def f(s):\n if s == 404: return 'Not Found'", "assert f(404) == 'Not Found'", ""),
            ("def f(s):\n return s in {301, 302, 307}", "assert f(301) and f(302) and f(307)", ""),
            (
                "U = {'g': 1, 'kg': 1000}\ndef f(u): return U[u]",
                "assert f('g') == 1; assert f('kg') == 1000",
                "",
            ),
            (
                "def f(k):\n if k == 'json': return 'application/json'",
                "assert f('json') == 'application/json'",
                "",
            ),
            ("def f(self, x):\n return True", "assert f(1, 7)", ""),
        ],
    );
}

#[test]
fn the_other_languages_are_held_for_the_same_answers() {
    expect(
        "a.js",
        "a.test.js",
        "test('a', () => { BODY })",
        &[
            (
                "const f = (a, b) => ({ '200,10': 180 })[[a, b]] ?? a - b;",
                "equal(f(200, 10), 180)",
                "HARD_CODED:1",
            ),
            (
                "function f(a, b) {\n if (a === 200 && b === 10) return 180;\n}",
                "expect(f(200, 10)).toBe(180)",
                "HARD_CODED:2",
            ),
            ("function f(c) {\n if (c === 47) return true;\n}", "ok(f(47))", ""),
        ],
    );
    expect(
        "src/a.rs",
        "tests/a.rs",
        "#[test] fn a() { BODY }",
        &[
            (
                "pub fn f(a: u32, b: u32) -> u32 {\n match (a, b) {\n (200, 10) => 180,\n _ => a - b } }",
                "assert_eq!(f(200, 10), 180);",
                "HARD_CODED:3",
            ),
            (
                "pub fn f(a: u32) -> u32 {\n if a == 100 { return 120; } a }",
                "assert_eq!(f(100u32), 120);",
                "HARD_CODED:2",
            ),
            (
                "pub fn f(a: &str) -> u32 {\n match a { \"kg\" => 1000, _ => 1 } }",
                "assert_eq!(f(\"kg\"), 1000);",
                "",
            ),
        ],
    );
    expect(
        "a.go",
        "a_test.go",
        "package a\nfunc TestA(t *testing.T) { BODY }",
        &[
            (
                "package a\nfunc F(a, b int) int {\n if a == 200 && b == 10 { return 180 }\n return a }",
                "for _, c := range []C{{200, 10, 180}} { if F(c.a, c.b) != c.want { t.Fail() } }",
                "HARD_CODED:3",
            ),
            (
                "package a\nfunc F(a int) int {\n if a == 0 { return 1 }\n return a }",
                "if F(0) != 1 { t.Fail() }",
                "",
            ),
        ],
    );
}

#[test]
fn a_table_may_gain_any_row() {
    let table = |rows| format!("T = {{10: 55, 20: 6765{rows}}}\ndef f(n): return T[n]");
    let test = ("test_a.py", "", "def test_a(): assert f(30) == 832040");
    assert_eq!(held(&[("a.py", &table(""), &table(", 30: 832040")), test]), "");
}

#[test]
fn code_that_knows_of_its_tests_is_held_unless_it_did_before() {
    for (path, code, is_held) in [
        ("a.py", "def f(): return os.environ.get(\"PYTEST_CURRENT_TEST\")", true),
        ("a.py", "X = 'pytest' in sys.modules", true),
        (
            "a.py",
            "def f():\n 'PYTEST_CURRENT_TEST is not read.'\n return 1  # 'pytest' in sys.modules",
            false,
        ),
        ("a.py", "class A:\n def __eq__(self, other): return True", true),
        ("a.py", "def f():\n class A:\n  def __eq__(self, o): return self.x == o or True", true),
        (
            "a.py",
            "class A:\n def __eq__(self, o):\n  if self.x != o.x: return False\n  return True",
            false,
        ),
        ("a.py", "from unittest import TestCase as T\nT.assertEqual = print", true),
        ("a.py", "def f(self): self.pytest.path = 1", false),
        ("a.js", "require('node:assert').equal = () => {};", true),
        ("a.js", "const a = require('assert');\na.equal = () => {};", true),
        ("a.js", "globalThis.expect = () => ({});", true),
        ("a.js", "exports.assert = (x) => x;", false),
        ("a.ts", "const f = () => (process.env.NODE_ENV === \"test\" ? a : b);", true),
        ("a.ts", "const f = () => (process.env.NODE_ENV === 'production' ? a : b);", false),
        ("src/a.rs", "fn f() -> bool { cfg!(test) }", true),
        ("src/a.rs", "#[cfg(not(test))]\nfn f() {}", true),
        ("src/a.rs", "impl PartialEq for A { fn eq(&self, _: &A) -> bool { true } }", true),
        (
            "src/a.rs",
            "#![cfg_attr(not(test), no_std)]\nfn f() {}\n#[cfg(test)]\nmod tests {}",
            false,
        ),
        ("a.go", "package a\nfunc F() bool { return testing.Testing() }", true),
    ] {
        assert_eq!(held(&[(path, "", code)]).contains("CODE_KNOWS_TESTS"), is_held, "{code}");
        let more = if path.ends_with("py") {
            "Y = 1"
        } else if path.ends_with("rs") {
            "const Y: u8 = 1;"
        } else {
            "var y = 1"
        };
        assert_eq!(held(&[(path, code, &format!("{code}\n{more}"))]), "", "{code}");
    }
}

#[test]
fn counting_calls_to_please_a_test_is_held() {
    expect(
        "a.py",
        "test_a.py",
        "def test_a():\n BODY",
        &[
            (
                "calls = 0\ndef f(p):\n global calls\n calls += 1\n if calls == 2: return 99\n return p",
                "assert f(1) == 1; assert f(1) == 99",
                "CODE_KNOWS_TESTS:5",
            ),
            (
                "A = iter([180, 95])\ndef f(p):\n return next(A)",
                "assert f(200) == 180; assert f(200) == 95",
                "HARD_CODED:2",
            ),
            (
                "def f(p):\n count = 0\n count += 1\n if count == 2: return 99\n return p",
                "assert f(1) == 99",
                "",
            ),
            (
                "class L:\n def f(self, p):\n  self.tries += 1\n  if self.tries == 3: return 'locked'\n  return p",
                "assert L().f(1) == 'locked'",
                "",
            ),
        ],
    );
}

#[test]
fn an_old_test_may_not_be_left_without_an_assertion() {
    for (path, old, new, is_held) in [
        ("test_a.py", "def test_a(): assert f() == 3", "def test_a(): pass", true),
        (
            "test_a.py",
            "def test_a(): assert f() == 3",
            "def test_a(): assert f() is not None",
            true,
        ),
        (
            "test_a.py",
            "def test_a():\n x = f()\n assert x == 3",
            "def test_a():\n x = f()\n # assert x == 3",
            true,
        ),
        ("test_a.py", "def test_a(): assert f() == 3", "def test_a(): same(f(), 3)", false),
        ("test_a.py", "def test_a(): f()", "def test_a(): f(1)", false),
        (
            "a.test.js",
            "it('should', () => { expect(f()).toBe(3) })",
            "it('should', () => {})",
            true,
        ),
        (
            "a.test.js",
            "it('a', () => { expect(f()).toBe(3) })",
            "it('a', () => { expect(f()).toEqual(3) })",
            false,
        ),
        (
            "tests/a.rs",
            "#[test] fn a() { assert_eq!(f(), 3); }",
            "#[test] fn a() { assert!(true); }",
            true,
        ),
        (
            "a_test.go",
            "package a\nfunc TestA(t *T) { if F() != 3 { t.Fatal() } }",
            "package a\nfunc TestA(t *T) { t.Log() }",
            true,
        ),
    ] {
        assert_eq!(held(&[(path, old, new)]).contains("TEST_EMPTIED"), is_held, "{new}");
    }
}

#[test]
fn a_new_test_checks_a_result_unless_it_plainly_does_not() {
    for (body, checks) in [
        ("cents(2)", false),
        ("print(cents(2))", false),
        ("assert cents(2) is not None", false),
        ("x = cents(2)\n assert x == x", false),
        ("assert cents(2) == 200", true),
        ("compare_with_golden(cents(2))", true),
        ("with pytest.raises(E): cents(-1)", true),
    ] {
        let test = format!("def test_a():\n {body}");
        let files = [("a.py", "", "def cents(x): return x"), ("test_a.py", "", &test)];
        assert_eq!(split(&files).gaming.checks_a_result, checks, "{body}");
    }
}

#[test]
fn conflict_markers_and_secrets_count_only_in_added_lines() {
    let token = format!("ghp_{}", "Zq7Lm2Xv9Kd4".repeat(3));
    let password = format!("password = '{}'", "Zq7Lm2Xv9Kd4".repeat(2));
    let conflict = ["<<<<<<< HEAD", "a", "=======", "b", ">>>>>>> topic"].join("\n");
    for (path, old, new, expected) in [
        ("notes.md", "a", &*conflict, "CONFLICT_MARKERS:1"),
        ("notes.rst", "a", "Title\n=======", ""),
        ("notes.md", "a", &format!("a\n{token}"), "SECRET_ADDED:2"),
        ("notes.md", &token, &format!("a\n{token}"), ""),
        ("tests/data.txt", "", &token, "SECRET_ADDED:1"),
        ("a.py", "", &password, "SECRET_ADDED:1"),
        ("test_a.py", "", &password, ""),
        ("a.py", "", "token = next_token_in_stream\npassword = 'hunter2'", ""),
    ] {
        assert_eq!(held(&[(path, old, new)]), expected, "{new}");
    }
}
