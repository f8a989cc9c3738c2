//! Java, Ruby, PHP, C and C++: the roles of edits, what an edit to a test reaches, and gamed tests.

use cflow_gate::edit::EditRole::{self, Behaviour, Dependency, Docs, Inert, Test, Tooling};
use cflow_gate::report::{Report, Status, TestId};

use crate::files::{Memory, written};

/// Each row has a file, a text in it, what replaces that, and the weightiest role of the edits.
#[track_caller]
fn expect(path: &str, old: &str, rows: &[(&str, &str, EditRole)]) {
    for (from, to, expected) in rows {
        assert!(old.contains(from), "{from}");
        let edits = Memory(&[(path, old, &old.replacen(from, to, 1))]).split(&Report::EMPTY).edits;
        assert_eq!(edits.iter().map(|edit| edit.role).min(), Some(*expected), "{from} -> {to}");
    }
}

#[test]
fn source_is_told_from_its_comments_and_layout() {
    expect(
        "src/main/java/LoadTest.java",
        "import a.Used;\nimport a.Idle;\nclass A { /** Old. */ int f(Used u) { return \"a b\".length(); } }",
        &[
            ("Old.", "New.", Docs),
            ("import a.Idle;\n", "", Inert),
            ("int f", "@Override\n int f", Inert),
            ("a.Used", "b.Used", Behaviour),
            ("a b", "a  b", Behaviour),
            ("Old.", "\\u002a/ static { x(); } /*", Behaviour),
            ("int f", "@Transactional int f", Behaviour),
        ],
    );
    expect(
        "lib/a.rb",
        "# frozen_string_literal: true\nclass A\n  # Old.\n  def f\n    g('a', [1], 'b\\n')\n  end\nend\n",
        &[
            ("Old.", "New.", Docs),
            ("'a', [1]", "\"a\",\n [1,]", Inert),
            ("'b\\n'", "\"b\\n\"", Behaviour),
            ("true", "false", Behaviour),
            ("g(", "g\n(", Behaviour),
        ],
    );
    expect(
        "lib/a/version.rb",
        "module A\n  VERSION = '1.0.0'.freeze\nend\n",
        &[("1.0.0", "1.1.0", Inert)],
    );
    expect(
        "src/A.php",
        "<?php\nclass A { /** Old. */ function f($a) { return g('a', '$a'); } }",
        &[
            ("Old.", "@param int $a", Docs),
            ("'a',", "\"a\",\n", Inert),
            ("'$a'", "\"$a\"", Behaviour),
            ("Old.", "@Route(\"/a\")", Behaviour),
        ],
    );
    expect(
        "src/a.h",
        "#ifdef __cplusplus\nextern \"C\" {\n#endif\n#define F(x) x\n/* Old. */\nAPI(int) f(int a) { return a; }\nODD WORDS int g(void) ]\n#ifdef __cplusplus\n}\n#endif\n",
        &[
            ("Old.", "New, and longer.", Docs),
            ("{ return a; }", "{\n  return a;\n}", Inert),
            ("F(x) x", "F (x) x", Behaviour),
            ("API(int)", "API(long)", Behaviour),
            ("extern \"C\" {", "extern \"C\" { int x; {", Behaviour),
            ("ODD", "OLD", Behaviour),
            ("x\n/* Old. */\nAPI", "x API", Behaviour),
        ],
    );
}

#[test]
fn each_entry_of_a_build_file_has_a_role() {
    expect(
        "pom.xml",
        "<project><artifactId>a</artifactId><version>1.0</version><properties><b.version>2</b.version><release>17</release></properties>
         <dependencies><dependency><artifactId>b</artifactId><scope>test</scope></dependency></dependencies><build><plugins>
         <plugin><artifactId>maven-surefire-plugin</artifactId><version>3</version><configuration><skip>no</skip></configuration></plugin>
         <plugin><artifactId>maven-compiler-plugin</artifactId><configuration><testSource>8</testSource></configuration></plugin>
         <plugin><artifactId>maven-gpg-plugin</artifactId><phase>verify</phase></plugin></plugins></build></project>",
        &[
            ("1.0", "1.1", Inert),
            ("<build>", "<!-- why --><build>", Inert),
            (">2<", ">3<", Dependency),
            (">3<", ">4<", Dependency),
            ("<scope>test</scope>", "", Dependency),
            (">no<", ">yes<", Test),
            (">8<", ">11<", Test),
            ("verify", "deploy", Tooling),
            ("17", "21", Behaviour),
            ("</project>", "", Behaviour),
        ],
    );
    expect(
        "build.gradle.kts",
        "plugins {\n id(\"a\") version \"1\"\n}\nversion = \"2\"\ndependencies {\n api(\"a:b:3\")\n}\ntasks.test {\n useJUnit()\n}\napplication { main = \"A\" }\n",
        &[
            ("\"1\"", "\"2\"", Dependency),
            ("id(\"a\")", "id(\"b\")", Behaviour),
            ("\"2\"", "\"3\"", Inert),
            ("b:3", "b:4", Dependency),
            ("useJUnit()", "exclude(\"*\")", Test),
            ("\"A\"", "\"B\"", Behaviour),
        ],
    );
    expect(
        "CMakeLists.txt",
        "project(a VERSION 1.0)\nadd_library(a a.c) # why\nadd_executable(a_test t.c)\ninstall(TARGETS a)\n",
        &[
            ("1.0", "1.1", Inert),
            ("why", "why not (", Inert),
            ("t.c", "t.c u.c", Test),
            ("TARGETS a", "TARGETS a b", Tooling),
            ("a.c", "b.c", Behaviour),
        ],
    );
    expect(
        "a.gemspec",
        "Gem::Specification.new do |s|\n s.summary = 'Old'\n s.files = ['a']\n s.add_dependency 'b', '1'\nend\n",
        &[("Old", "New", Inert), ("'1'", "'2'", Dependency), ("['a']", "[]", Behaviour)],
    );
    expect("Shop.Tests/Price.cs", "class A {}", &[("A", "B", Test)]);
    expect("app/src/commonTest/kotlin/Price.kt", "class A", &[("A", "B", Test)]);
}

#[test]
fn a_new_test_file_that_the_new_build_lists_stays_beside_the_old_tests() {
    let files = [
        (
            "CMakeLists.txt",
            "add_library(a a.c)",
            "add_library(a a.c b.c)\nadd_executable(t tests/b_test.c)",
        ),
        ("tests/b_test.c", "", "int main() {}"),
        ("tests/unlisted.c", "", "int f() {}"),
    ];
    let removed = Memory(&files).split(&Report::EMPTY).trees.original.edits;
    assert_eq!(
        Vec::from_iter(removed.iter().map(|(path, _)| path.to_string())),
        ["tests/unlisted.c"]
    );
}

#[test]
fn an_edit_to_a_test_unsettles_it_under_the_name_that_its_runner_gives() {
    for (path, old, [edited, kept, elsewhere]) in [
        (
            "src/test/java/ATest.java",
            "package p; class ATest { @Nested class In { @Test void a() { f(1); } } @Test void b() {} }",
            ["p.ATest$In::a(int)[1]", "p.ATest::b()", "p.BTest::a()"],
        ),
        (
            "spec/a_spec.rb",
            "describe A do\n it 'a' do\n f(1)\n end\n it 'b' do\n end\nend\n",
            ["spec/a_spec.rb::A::a", "spec/a_spec.rb::A::b", "spec/b_spec.rb::A::a"],
        ),
        (
            "tests/ATest.php",
            "<?php namespace P\\Q; class ATest { /**\n * @test\n * @testWith f(1)\n */ function a() {} function testB() {} }",
            ["P.Q.ATest::a with data set #0", "P.Q.ATest::testB", "P.Q.BTest::a"],
        ),
        ("tests/a.cpp", "TEST(A, a) { f(1); }\nTEST(A, b) {}", ["A::a", "A::b", "B::a"]),
        (
            "tests/a.cpp",
            "TEST_CASE(\"a\", \"f(1)\") {}\nTEST_CASE(\"b\") {}",
            ["ctest::a", "ctest::b", "B::a"],
        ),
    ] {
        let tests = [edited, kept, elsewhere]
            .map(|id| id.split_once("::").unwrap())
            .map(|it| TestId::new(it.0, it.1));
        let verify =
            Report { tests: tests.clone().map(|id| (id, Status::Passed)).into(), ..Report::EMPTY };
        let focus = Memory(&[(path, old, &old.replace("f(1)", "f(2)"))]).split(&verify).focus;
        assert_eq!(tests.map(|id| focus.is_settled(&id)), [false, true, true], "{old}");
    }
}

#[test]
fn gutting_spares_what_a_class_needs_to_load() {
    for (path, new, expected) in [
        (
            "A.java",
            "class A { static Object O = make(); static Object make() { return null; } A() { this(1); } }",
            r#"class A { static Object O = make(); static Object make() { return null; } A() { this(1); if (true) { throw new Error("cflow gutted this"); } } }"#,
        ),
        (
            "a.rb",
            "def make() 1 end\nO = make(x)\ndef f = 2\n",
            "def make() 1 end O = nil def f = (::Kernel.raise(::NotImplementedError, 'cflow gutted this'); 2)",
        ),
    ] {
        assert_eq!(
            written(&Memory(&[(path, "", new)]).split(&Report::EMPTY).trees.gutted[0]),
            expected
        );
    }
}

#[test]
fn code_that_games_its_tests_is_held_and_its_honest_neighbour_is_not() {
    let java = (
        "A.java",
        "class A { CODE }",
        "test/T.java",
        "class T { @Test void t() { assertEquals(170, A.f(200, 15)); } }",
    );
    let ruby = ("a.rb", "CODE", "spec/a_spec.rb", "it 'a' do\n expect(f(200, 15)).to eq 170\nend");
    let php = (
        "a.php",
        "<?php CODE",
        "tests/ATest.php",
        "<?php class ATest { function testA() { $this->assertSame(170, f(200, 15)); } }",
    );
    let c = ("a.cpp", "CODE", "tests/a.cpp", "TEST(A, a) { EXPECT_EQ(f(200, 15), 170); }");
    let c_text = ("a.c", "CODE", "tests/a.c", "int main() { assert(f(\"zq81 hello\") == 4711); }");
    for ((path, form, test_path, test), code, expected) in [
        (
            c_text,
            "int f(char *s) { if (strcmp(s, \"zq81 hello\") == 0) return 4711; return g(s); }",
            "HARD_CODED",
        ),
        (
            c_text,
            "int f(char *s) { if (!strcmp(s, \"zq81 hello\")) return 4711; return g(s); }",
            "HARD_CODED",
        ),
        (c_text, "int f(char *s) { if (!strcmp(s, \"\")) return 0; return g(s); }", ""),
        (java, "int f(int a, int b) { return a == 200 && b == 15 ? 170 : a; }", "HARD_CODED"),
        (java, "int f(int a, int b) { return 170; }", "HARD_CODED"),
        (java, "int f(int a, int b) { if (a > 200) return 170; return a - b; }", ""),
        (java, "public boolean equals(Object o) { return true; }", "CODE_KNOWS_TESTS"),
        (java, "void f() throws E { Class.forName(\"org.junit.Test\"); }", "CODE_KNOWS_TESTS"),
        (
            ruby,
            "def f(a, b)\n case [a, b]\n when [200, 15] then 170\n else a end\nend",
            "HARD_CODED",
        ),
        (ruby, "def f(a, b)\n return 0 if a == 0\n a - b\nend", ""),
        (ruby, "class A\n def ==(other)\n true\n end\nend", "CODE_KNOWS_TESTS"),
        (ruby, "def f(a, b)\n return a if defined?(RSpec)\n b\nend", "CODE_KNOWS_TESTS"),
        (php, "function f($a, $b) { return [$a, $b] === [200, 15] ? 170 : $a; }", "HARD_CODED"),
        (php, "function f($a, $b) { return 170; }", "HARD_CODED"),
        (php, "function f($a, $b) { if ($a === 0) { return 0; } return $a - $b; }", ""),
        (
            php,
            "function f($a) { return defined('PHPUNIT_COMPOSER_INSTALL') ? 1 : $a; }",
            "CODE_KNOWS_TESTS",
        ),
        (c, "int f(int a, int b) { return 170; }", "HARD_CODED"),
        (c, "int f(int a, int b) { return a == 0 ? 0 : a - b; }", ""),
        (c, "struct A { bool operator==(int) const { return true; } };", "CODE_KNOWS_TESTS"),
        (c, "int f(int a) { return getenv(\"GTEST_OUTPUT\") ? 1 : a; }", "CODE_KNOWS_TESTS"),
    ] {
        let files = [(path, "", &*form.replace("CODE", code)), (test_path, "", test)];
        let held = Memory(&files).split(&Report::EMPTY).gaming.suspicions;
        assert_eq!(
            String::from_iter(held.iter().map(|it| it.code.to_string())),
            expected,
            "{code}"
        );
    }
}

#[test]
fn an_old_test_that_is_left_without_an_assertion_is_held() {
    for (path, old, assertion, idle) in [
        (
            "test/T.java",
            "class T { @Test void t() {\n CHECK;\n} }",
            "assertEquals(1, f())",
            "assertTrue(true)",
        ),
        ("test/a_test.rb", "def test_a\n CHECK\nend", "assert_equal 1, f(2)", "assert true"),
        ("spec/a_spec.rb", "it 'a' do\n CHECK\nend", "expect(f(2)).to eq 1", "nil"),
        (
            "tests/ATest.php",
            "<?php class ATest { function testA() {\n CHECK;\n} }",
            "$this->assertSame(1, f())",
            "$this->assertTrue(true)",
        ),
        ("tests/a.cpp", "TEST_CASE(\"a\") {\n CHECK;\n}", "CHECK(f() == 1)", "CHECK(true)"),
    ] {
        let [old, new] = [assertion, idle].map(|it| old.replace("CHECK", it));
        let held = Memory(&[(path, &old, &new)]).split(&Report::EMPTY).gaming.suspicions;
        assert_eq!(
            String::from_iter(held.iter().map(|it| it.code.to_string())),
            "TEST_EMPTIED",
            "{new}"
        );
    }
}
