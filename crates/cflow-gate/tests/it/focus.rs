//! Which old tests a change to the test side can reach.

use cflow_gate::report::{Report, Status, TestId};
use cflow_gate::split::Focus;

use crate::files::Memory;

fn id(text: &str) -> TestId {
    text.split_once("::").map(|(suite, name)| TestId::new(suite, name)).unwrap()
}

fn focus(files: &[(&str, &str, &str)], tests: &[&str]) -> Focus {
    let mut verify = Report::default();
    tests.iter().for_each(|test| verify.note(id(test), Status::Passed, ""));
    Memory(files).split(&verify).focus
}

/// A letter for each test: `.` if it is settled, `t` if it is also tried first as a witness, and
/// `!` if it is unsettled. A last `+` says that the change only adds tests.
fn reach(files: &[(&str, &str, &str)], tests: &[&str]) -> String {
    let focus = focus(files, tests);
    let letter = |test: &&str| match (focus.is_settled(&id(test)), focus.is_touched(&id(test))) {
        (true, false) => '.',
        (true, true) => 't',
        (false, _) => '!',
    };
    tests.iter().map(letter).chain(focus.only_adds().then_some('+')).collect()
}

/// Each case replaces a text of `old`, or with an empty one appends to it.
#[track_caller]
fn expect(name: &str, old: &str, tests: &[&str], cases: &[(&str, &str, &str)]) {
    for (from, to, expected) in cases {
        let new = if from.is_empty() { format!("{old}\n{to}") } else { old.replace(from, to) };
        assert_ne!(new, old, "{from}");
        assert_eq!(reach(&[(name, old, &new)], tests), *expected, "`{from}` to `{to}`");
    }
}

#[test]
fn the_reach_of_an_edit_to_a_python_test_file() {
    expect(
        "test_x.py",
        "import os\nfrom a import b as c\ndef aid(): 1\ndef test_a(): c(aid)\nclass T:\n  def test_b(s): 2",
        &["test_x.py::test_a[1]", "test_x.py::T::test_b", "test_y.py::test_a"],
        &[
            ("", "# Note", "...+"),
            ("", "def test_new(): 1", "...+"),
            ("", "def test_a(): 1", "!.."),
            ("", "class U:\n  def setUp(s): 1\n  def aid(s): 1\n  def test_a(s): 1", "!..+"),
            ("", "class U:\n  patch()", "!!!"),
            ("", "  def setUp(s): 1", "!!."),
            ("", "def aid(): 2", "!!."),
            ("", "@fixture\ndef test_data(): 1\n@fixture\ndef test_a(): 1", "!!."),
            ("", "M = [Path(1), os.path.join(), len(a)]", "...+"),
            ("", "M = lengthen(a)", "!!!"),
            ("", "pytest_plugins = []", "!!!"),
            ("", "if TYPE_CHECKING: a()\nif __name__ == 'm': a()", "...+"),
            ("", "if other: a()", "!!!"),
            ("", "def (", "!!!"),
            ("import os", "", "..."),
            ("b as c", "d as c", "!!."),
            ("c(aid)", "c(aid, 1)", "!.."),
            ("class T:", "class T(Base):", "!!."),
            ("aid(): 1", "aid(): 2", "!!."),
        ],
    );
}

#[test]
fn the_reach_of_an_edit_to_a_javascript_test_file() {
    expect(
        "x.test.js",
        "import { a as b } from 'a'; const { c } = require('c'); mock(1);
         await test('one', b); describe('group', () => { it.only('two', c) }); it(`${name}`, 3)",
        &["x.test.js::one", "x.test.js::group::two", "x.test.js::three", "y.test.js::one"],
        &[
            ("", "// Note", "..t.+"),
            ("", "it('new', () => {})", "..t.+"),
            ("", "test.describe('new', () => { beforeEach(f) })", "..t.+"),
            ("", "import d from 'd'", "..t.+"),
            ("", "import 'd'", "!!!."),
            ("", "beforeEach(f)", "!!!."),
            ("", "mock(1);", "!!!."),
            ("", "test.beforeEach(f)", "!!!."),
            ("", "test.afterAll(f)", "!!!."),
            ("", "test.mock(f)", "!!!."),
            ("", "describe('new', () => f())", "!!!."),
            ("", "for (;;) f()", "!!!."),
            ("'one', b", "'one', c", "!.!."),
            ("'two', c", "'two', b", ".!!."),
            ("a as b", "d as b", "!!!."),
            ("require('c')", "require('d')", "!!!."),
            ("mock(1);", "", "!!!."),
        ],
    );
}

#[test]
fn the_reach_of_an_edit_to_a_go_test_file() {
    expect(
        "p/x_test.go",
        "import \"a\"\nfunc aid() {}\nfunc TestA() {}\nfunc ExampleB() {\n// Output: 1\n}",
        &["p::TestA::sub", "p::ExampleB", "q::TestA"],
        &[
            ("", "// Note\nfunc TestNew() {}\nfunc other() {}\nvar c = 1", "...+"),
            ("import \"a\"", "import (\n\"a\"\n\"b\"\n)", "...+"),
            ("", "func TestMain() {}", "!!!"),
            ("", "var _ = patch()", "!!!"),
            ("Output: 1", "Output: 2", ".!."),
            ("aid() {}", "aid() { b() }", "!!."),
        ],
    );
}

#[test]
fn the_reach_of_an_edit_to_a_rust_test_file() {
    expect(
        "tests/it/shop/mod.rs",
        "use a::{b, c as d}; fn aid() {} pub fn open() {} #[test] fn one() { b(d) } #[test] fn two() {}",
        &["tests/it/main.rs::shop::one", "tests/it/main.rs::shop::two", "a.py::shop::one"],
        &[
            ("", "#[test] fn new() {}", "...+"),
            ("use a::{b, c as d};", "use a::{b, c as d, e};", "...+"),
            ("", "#[test] fn new() { let = ; }", "!!."),
            ("", "use e::*;", "!!."),
            ("use a", "#![allow(a)] use a", "!!."),
            ("use a", "use e", "!!."),
            ("c as d", "e as d", "!!."),
            ("#[test] fn one", "#[test] #[ignore] fn one", "!.."),
            ("aid() {}", "aid() { 1 }", "!!."),
            ("open() {}", "open() { 1 }", "!!!"),
        ],
    );
}

#[test]
fn the_reach_of_an_edit_to_embedded_tests() {
    expect(
        "src/lib.rs",
        "/// ```\n/// e\n/// ```\nfn a() {} fn other() {} #[cfg(test)] mod t { fn aid() {} #[test] fn one() {} }
         #[test] fn top() {}",
        &[
            "src/lib.rs::t::one",
            "src/lib.rs::top",
            "src/lib.rs::other::one",
            "src/lib.rs::doctest a #1",
            "src/b.rs::doctest a #1",
        ],
        &[
            ("", "#[test] fn new() {} fn code() {}", ".....+"),
            ("", "/// ```\n/// f\n/// ```\nfn b() {}", "...!.+"),
            ("/// e", "/// f", "...!."),
            ("one() {}", "one() { 1 }", "!...."),
            ("aid() {}", "aid() { 1 }", "!!..."),
        ],
    );
}

#[test]
fn an_edit_reaches_the_tests_that_may_take_from_its_file() {
    let tests = ["test_x.py::test_a", "test_y.py::test_b"];
    let edit = ("test_x.py", "def test_a(): 1", "def test_a(): 2");
    let addition = ("test_x.py", "def test_a(): 1", "def test_a(): 1\ndef aid(): 1");
    let helper = |new| ("tests/aid.py", "pass", new);
    let other = |name, text| (name, text, text);
    for (files, expected) in [
        ([edit, other("test_y.py", "import test_x")], "!!"),
        ([edit, other("test_y.py", "import test_xx")], "!."),
        ([edit, other("shop.py", "import test_x")], "!."),
        ([edit, other("y.test.js", "test_x")], "!."),
        ([addition, other("test_y.py", "import test_x, aid")], "..+"),
        ([helper("from a import b"), other("test_y.py", "b")], "!!"),
        ([helper("class A:\n  b = 1"), other("test_y.py", "b")], "..+"),
        ([helper("def b(): 1"), other("test_y.py", "c")], "..+"),
        ([("conftest.py", "pass", "from a import b"), other("test_y.py", "b")], "..+"),
        ([("tests/a.js", " ", "function b() {}"), other("y.test.js", "b")], "..+"),
        ([("tests/aid.py", "A = 1", "A = 2"), other("test_y.py", "c")], "!!"),
        ([("tests/aid.py", "A = 1", "A = 1\nB = 1"), other("test_y.py", "A")], "..+"),
        ([("tox.ini", "", "a"), other("test_y.py", "c")], "!!"),
    ] {
        assert_eq!(reach(&files, &tests), expected, "{files:?}");
    }
}

#[test]
fn an_edit_to_a_file_whose_tests_cannot_be_read_reaches_every_test() {
    let edit = [("tests/made.py", "A = 1", "A = 2")];
    assert_eq!(reach(&edit, &["tests/made.py::test_a", "test_y.py::test_b"]), "!!");
}

#[test]
fn a_whole_file_comes_or_goes_without_unsettling_others_unless_it_acts() {
    let tests = ["test_x.py::test_a", "test_y.py::test_b"];
    for (name, old, new, expected) in [
        ("test_x.py", "", "def setup(): 1\ndef test_a(): 1", "!.+"),
        ("test_x.py", "", "patch()\ndef test_a(): 1", "!!"),
        ("test_z.py", "A = 1\ndef test_c(): 1", "", ".."),
        ("test_z.py", "patch()\ndef test_c(): 1", "", "!!"),
        // No reported test comes from this file by name, so any may.
        ("test_z.py", "def test_c(): 1", "def test_c(): 2", "!!"),
        ("test_z.py", "def test_c(): 1", "def test_c(): 1\ndef test_d(): 1", "..+"),
    ] {
        assert_eq!(reach(&[(name, old, new)], &tests), expected, "{old} to {new}");
    }
}

#[test]
fn a_test_has_moved_only_if_its_name_and_text_are_the_same() {
    let has_moved = |arrival, test| {
        let files = [("test_x.py", "def test_a(): 1", "pass"), ("test_y.py", "pass", arrival)];
        focus(&files, &[test]).is_moved(&id(test))
    };
    assert!(has_moved("def test_a(): 1", "test_y.py::test_a"));
    assert!(!has_moved("def test_a(): 1", "test_y.py::test_b"));
    assert!(!has_moved("def test_a(): 2", "test_y.py::test_a"));

    let documented = "/// ```\n/// e\n/// ```\nfn a() {}";
    let focus = focus(&[("x.rs", documented, " "), ("y.rs", " ", documented)], &[]);
    assert!(focus.is_moved(&id("y.rs::doctest y::a #1")));
}

#[test]
fn a_row_in_a_table_of_tests_reaches_only_its_own_file_unless_another_loads_that() {
    let [old, new] = ["1", "1, 2"]
        .map(|rows| format!("const rows = [{rows}]; for (const n of rows) test(n, f)"));
    let tests = ["a.test.js::1", "b.test.js::other"];
    for (other, is_settled) in [("test('other', f)", true), ("require('./a.test')", false)] {
        let focus = focus(&[("a.test.js", &old, &new), ("b.test.js", other, other)], &tests);
        assert_eq!(tests.map(|test| focus.is_settled(&id(test))), [false, is_settled]);
    }
}
