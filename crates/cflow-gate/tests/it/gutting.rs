//! What gutting makes of new code, language by language.

use cflow_gate::report::Report;

use crate::files::{Memory, written};

/// Each gutted form of the file, in order, with `THROW` for whatever throws.
fn gutted(name: &str, old: &str, new: &str) -> Vec<String> {
    let throws = [
        "raise SystemError('cflow gutted this')",
        "if (Date.now() > 0) throw new Error('cflow gutted this');",
        "if true { panic!(\"cflow gutted this\") }",
        "if true { panic(\"cflow gutted this\") };",
    ];
    let split = Memory(&[(name, old, new)]).split(&Report::EMPTY);
    let shorten = |text| throws.iter().fold(text, |text: String, it| text.replace(it, "THROW"));
    split.trees.gutted.iter().map(written).map(shorten).collect()
}

/// An empty expectation means that there is nothing to gut.
#[track_caller]
fn expect(name: &str, cases: &[(&str, &str)]) {
    for (new, expected) in cases {
        assert_eq!(gutted(name, "", new).join(" | "), *expected, "{new}");
    }
}

#[test]
fn a_changed_body_is_first_put_back_and_then_made_to_throw() {
    for (old, new, expected) in [
        ("fn a() { 1 }", "fn a() { 2 }", &["fn a() { 1 }", "fn a() { THROW 2 }"][..]),
        ("fn a() { 1 }", "fn a(b: u8) { 2 }", &["fn a(b: u8) { THROW 2 }"]),
        ("fn a() { 1 }", "fn a() { /* b */ 1 }", &[]),
        ("fn a() { \"b\r\n\" }", "fn a() { \"b\n\" } struct B;", &[]),
        ("mod m { fn a() {} }", "pub mod m { fn a() {} }", &[]),
    ] {
        assert_eq!(gutted("a.rs", old, new), expected, "{new}");
    }
    let nested = ["def a():\n if b:\n  c\n  d", "def a():\n if b:\n  c\n d"];
    assert_eq!(gutted("a.py", nested[0], nested[1]).len(), 2, "indentation is a change");
    assert_eq!(gutted("a.py", "class A:\n b = 1", "class A(B):\n b = 1"), [""; 0]);
}

#[test]
fn rust_is_gutted() {
    expect(
        "a.rs",
        &[
            ("impl A { fn a() { 1 } }", "impl A { fn a() { THROW 1 } }"),
            ("trait A { fn a() {} fn b(); }", "trait A { fn a() { THROW} fn b(); }"),
            ("static A: B = (1.5, true, false);", "static A: B = ((1.5*2.0+1.0), false, true);"),
            ("const fn a() {} const B: C = a();", "const fn a() { THROW} const B: C = a();"),
            ("const A: &str = include_str!(\"a\");", ""),
            ("#[test] fn t() {} struct A;", ""),
        ],
    );
}

#[test]
fn a_new_build_script_is_left_whole_and_a_module_of_that_name_is_not() {
    for (name, is_script) in [("a/build.rs", true), ("a/src/build.rs", false)] {
        let files = [("a/Cargo.toml", "[package]", "[package]"), (name, "", "fn main() { b() }")];
        let split = Memory(&files).split(&Report::EMPTY);
        assert_eq!((split.trees.gutted.is_empty(), split.has_unread_code), (is_script, is_script));
    }
}

#[test]
fn go_is_gutted() {
    expect(
        "a.go",
        &[
            ("func a() { b() }", "func a() { THROW b() }"),
            ("func (r R) a() { b() }", "func (r R) a() { THROW b() }"),
            ("const a, b = 1, \"c\"", "const a, b = (1^1), \"guttedc\""),
            ("func a() {}\nvar b = a(1)", "func a() {} var b = a((1^1))"),
            ("type A struct{}", ""),
        ],
    );
}

#[test]
fn javascript_is_gutted() {
    expect(
        "a.ts",
        &[
            ("export function a() { b }", "export function a() {THROW b }"),
            ("export default () => { b }", "export default () => {THROW b }"),
            ("class A { b() { c } d = 1 }", "class A { b() {THROW c } d = (1*2+1) }"),
            ("const A = class { b() { 1 } }", "const A = class { b() {THROW 1 } }"),
            (
                "const a = { b: () => { 1 }, c: 'd' }",
                "const a = { b: () => {THROW 1 }, c: 'guttedd' }",
            ),
            ("const a = { 1: true, c: 2n }", "const a = { (1*2+1): false, c: 2n }"),
            ("exports.a = function () { b }", "exports.a = function () {THROW b }"),
            ("A.prototype.b = () => { c }", "A.prototype.b = () => {THROW c }"),
            ("const a = <T>b(1)", "const a = <T>b((1*2+1))"),
            ("function a() {} const b = a()", "function a() {} const b = JSON.parse('null')"),
            ("a.b = 1; const c = require('d'), { e } = f(1), g = [require('h')]", ""),
            ("class A { constructor() {} } new A()", ""),
        ],
    );
    expect(
        "a.jsx",
        &[("const a = () => <b>c</b>", "const a = () => { THROW return (<b>c</b>); }")],
    );
}

#[test]
fn python_is_gutted() {
    expect(
        "a.py",
        &[
            ("def a():\n  'b'\n  # c\n  d", "def a(): 'b' # c THROW d"),
            ("A = [True, False, 'b']", "A = [False, True, 'guttedb']"),
            ("A = f(1)", "A = f((1^1))"),
            ("class A:\n  b: int", "class A: b: int def __new__(cls, *a, **k): THROW"),
            ("class A: pass", "class A: pass; __new__ = None"),
            ("class A(Enum):\n  b = 1", "class A(Enum): b = (1^1)"),
            ("__all__ = ['a']", ""),
        ],
    );
}

#[test]
fn what_a_file_calls_as_it_loads_is_spared() {
    expect(
        "a.py",
        &[
            ("def a(): b()\ndef b(): 1\nC = a()", "def a(): b() def b(): 1 C = None"),
            ("def a(f): 1\n@a\ndef b(): 2", "def a(f): 1 @a def b(): THROW; 2"),
            ("def a(): b()\ndef b(): 1", "def a(): THROW; b() def b(): THROW; 1"),
            ("def a(): 1\nif b: a()", ""),
            ("def a(): 1\nif __name__ == 'm': a()", "def a(): THROW; 1 if __name__ == 'm': a()"),
            (
                "class A:\n  def __init__(s): 1\n  def b(s): 2\nA()",
                "class A: def __init__(s): 1 def b(s): THROW; 2 A()",
            ),
        ],
    );
}
