//! `cflow.toml`, and the command that is detected where it names none.

use cflow_core::Code;
use cflow_gate::change::Age;
use cflow_gate::ecosystem::detect;
use cflow_gate::policy::Policy;
use cflow_gate::report::TestId;

use crate::files::{Memory, path};

const AREA: &str = "[[area]]\npaths = ['web']\nverify = 'npm test'";

pub(crate) fn policy(text: &str) -> Policy {
    Policy::parse(&path("cflow.toml"), text.as_bytes()).unwrap()
}

#[test]
fn a_bad_policy_is_refused_with_its_line() {
    for (text, line) in [
        (&b"unknown = 1"[..], 1),
        (b"\xEF\xBB\xBF\nverify = ' '", 2),
        (b"\n\ntimeout = '0s'", 3),
        (b"tests = [\n'a',\n'../b']", 3),
        (b"[[check]]\nrun = 'a'\nrole = 'build'", 3),
        (b"[[check]]\nrun = 'a'\nfolder = '../b'", 3),
        (b"\nsetup = ''", 2),
        (b"\nmin_version = 'v1'", 2),
        (b"min_version = '0.1.0.0'", 1),
        (b"min_version = 0.1", 1),
    ] {
        let refusal = Policy::parse(&path("cflow.toml"), text).unwrap_err();
        assert_eq!(refusal.worst().subject, format!("cflow.toml:{line}"));
    }
}

#[test]
fn a_policy_for_a_newer_cflow_says_so_before_any_other_complaint() {
    let own = env!("CARGO_PKG_VERSION");
    for (version, rest, expected) in [
        ("0.1", "", None),
        ("0", "", None),
        (own, "", None),
        (own, "unknown = 1", Some(Code::BadPolicy)),
        ("0.100", "", Some(Code::CflowTooOld)),
        ("99", "unknown = 1\ntimeout = 5\n[[new", Some(Code::CflowTooOld)),
    ] {
        let text = format!("min_version = '{version}'\n{rest}");
        let refusal = Policy::parse(&path("cflow.toml"), text.as_bytes()).err();
        assert_eq!(refusal.map(|it| it.code()), expected, "{text}");
    }
}

#[test]
fn the_nearest_policy_of_the_age_asked_for_applies() {
    let files = Memory(&[("a/cflow.toml", "timeout = '1s'", "timeout = '2s'")]);
    let seconds =
        |age, folder| Policy::nearest(&files, age, &path(folder)).unwrap().timeout().as_secs();
    assert_eq!(
        [seconds(Age::Old, "a/b"), seconds(Age::New, "a"), seconds(Age::Old, "b")],
        [1, 2, 1200]
    );
}

#[test]
fn an_areas_command_runs_only_for_its_paths() {
    let both = format!("verify = 'make'\n{AREA}");
    for (text, changed, commands, is_left_out) in [
        ("", "api/a", "", false),
        (AREA, "web/a", "npm test", false),
        (AREA, "api/a", "", true),
        (&both, "api/a", "make", false),
        (&both, "web/a", "make, npm test", false),
    ] {
        let (policy, changed) = (policy(text), path(changed));
        let texts = Vec::from_iter(
            policy.checks_for([&changed].into_iter()).into_iter().map(|it| it.command.text),
        );
        assert_eq!((&*texts.join(", "), policy.leaves_out(&changed)), (commands, is_left_out));
    }
    assert_eq!(policy(&both).all_checks().len(), 2);
}

#[test]
fn a_policy_adds_to_the_sensitive_paths() {
    let policy = policy("sensitive = ['infra']");
    assert_eq!(
        ["infra/a", ".env", "src/a"].map(|it| policy.is_sensitive(&path(it))),
        [true, true, false]
    );
}

#[test]
fn a_known_failure_covers_its_own_test_group_or_file_and_no_namesake() {
    for (entry, name, is_known) in [
        ("app/t.py", "A::b", true),
        ("t.py::A", "A::b", true),
        ("t.py::b", "b", true),
        ("t.py::b", "b[1]", true),
        ("A::b", "A::b", true),
        ("app.t.A::b", "A::b", true),
        ("app.t::b", "bb", false),
        ("t.py::b", "bb", false),
        ("t.p", "b", false),
        ("b", "bb", false),
    ] {
        let text = format!("known_failing = ['{entry}']");
        let policy = Policy::parse(&path("app/cflow.toml"), text.as_bytes()).unwrap();
        assert_eq!(policy.is_known_failing(&TestId::new("app/t.py", name)), is_known, "{entry}");
    }
}

#[test]
fn the_command_is_detected_from_the_nearest_projects_files() {
    let npm = r#"{"scripts": {"test": "jest"}}"#;
    let unset = r#"{"scripts": {"test": "echo no test specified"}}"#;
    for (names, content, expected) in [
        ("Cargo.toml", "[package]", "cargo test"),
        ("Cargo.toml", "[package]\n [workspace]", "cargo test --workspace"),
        ("Cargo.toml sub/go.mod", "x", "go test ./..."),
        ("package.json", npm, "npm test"),
        ("sub/package.json yarn.lock", npm, "yarn test"),
        ("package.json", unset, ""),
        ("setup.py pytest", "x", "python3 -m pytest"),
        ("setup.py uv.lock", "x", "uv run pytest"),
        ("setup.py uv.lock venv/bin/python pytest", "x", "venv/bin/python -m pytest"),
        ("a_test.py", "x", "python3 -m unittest discover"),
        ("pyproject.toml", "[tool.pytest.ini_options]", "python3 -m pytest"),
        ("setup.cfg", "[tool:pytest]", "python3 -m pytest"),
        ("tests/test_a.py tests/conftest.py", "x", "python3 -m pytest"),
        ("sub/tests/test_a.py", "x", "python3 -m unittest discover -s tests"),
        ("tests/test_a.py tests/__init__.py", "x", "python3 -m unittest discover"),
        ("tests/test_a.sh tests/helper.py", "x", ""),
        ("Makefile", "all:\ntest: all", "make test"),
        ("Makefile pom.xml", "test:", "mvn test"),
        ("mvnw sub/pom.xml", "x", "../mvnw test"),
        ("gradlew build.gradle.kts pom.xml", "x", "./gradlew test"),
        ("settings.gradle", "x", "gradle test"),
        ("setup.py poetry.lock pytest", "x", "poetry run python -m pytest"),
        ("sub/setup.py .venv/bin/python pytest", "x", "../.venv/bin/python -m pytest"),
        ("package.json bun.lock", npm, "bun run test"),
        ("deno.json", "{}", "deno test"),
        ("spec/a_spec.rb Gemfile.lock", "x", "bundle exec rspec"),
        ("test/a_test.rb bin/rails Gemfile.lock", "x", "ruby bin/rails test"),
        ("phpunit.xml.dist vendor/bin/phpunit", "x", "php vendor/bin/phpunit"),
        ("Shop.sln", "x", "dotnet test --logger trx"),
        ("CMakeLists.txt", "project(a)", ""),
        (
            "CMakeLists.txt Makefile",
            "project(a)\nenable_testing()\noption(A_BUILD_TESTS \"x\" OFF)\noption(A_FUZZ_TESTS \"x\" OFF)\n#[[\ntest:]]",
            "cmake -S . -B build -DA_BUILD_TESTS=ON && cmake --build build && ctest --test-dir build -C Debug",
        ),
    ] {
        let files = Vec::from_iter(names.split(' ').map(|name| (name, "", content)));
        let found = detect(&Memory(&files), &Memory(&files), &path("sub")).unwrap();
        assert_eq!(found.map(|command| command.text).unwrap_or_default(), expected, "{names}");
    }
}
