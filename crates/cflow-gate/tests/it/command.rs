use cflow_core::RepoPath;
use cflow_gate::command::{Author, Reading, Trust, VerifyCommand, prefix_assignments};

use crate::files::{Memory, path};

const PACKAGE: &str = r#"{"scripts": {"test": "node tools/run.js", "unit": "sh check.sh"}}"#;
const FILES: Memory = Memory(&[
    ("check.sh", "same", "same"),
    ("Makefile", "test:", "test:"),
    ("package.json", PACKAGE, PACKAGE),
    ("tools/run.js", "old", "new"),
    ("shop.py", "bug", "fix"),
]);

fn read(text: &str) -> Reading {
    VerifyCommand::new(text, &RepoPath::ROOT, Author::Agent).read(&FILES).unwrap()
}

#[test]
fn only_unchanged_scripts_are_believed_by_their_exit_code() {
    for (text, trust, script) in [
        ("A=1 timeout 5 bash -e 'check.sh' 2>&1 | tail", Trust::ExitCode, Some("check.sh")),
        ("make test", Trust::ExitCode, Some("Makefile")),
        ("npm run unit", Trust::ExitCode, Some("check.sh")),
        ("npm test", Trust::None, Some("tools/run.js")),
        ("cd tools && node run.js", Trust::None, Some("tools/run.js")),
        ("./check.sh; grep -q fix shop.py", Trust::None, Some("check.sh")),
        ("sh check.sh || [ -s shop.py ]", Trust::None, Some("check.sh")),
        ("python3 -m doctest shop.py", Trust::None, None),
        ("mvn -q test", Trust::Report, None),
        ("npm t", Trust::None, Some("tools/run.js")),
        ("npm", Trust::None, None),
        ("npm run missing", Trust::None, None),
        ("uv run --frozen ./check.sh", Trust::ExitCode, Some("check.sh")),
        ("go run ./check.sh", Trust::None, None),
        ("make --file=check.sh", Trust::ExitCode, Some("check.sh")),
        ("make -C tools -f run.js", Trust::None, Some("tools/run.js")),
        ("python3.12 check.sh -c", Trust::ExitCode, Some("check.sh")),
        ("node -e check.sh", Trust::None, None),
        ("node -r check.sh", Trust::ExitCode, Some("check.sh")),
        ("python -m check.sh", Trust::None, None),
        ("sh missing.sh", Trust::None, None),
        ("check.sh", Trust::None, None),
        ("! sh check.sh", Trust::None, Some("check.sh")),
        ("jest --config check.sh", Trust::None, Some("check.sh")),
    ] {
        let reading = read(text);
        let scripts = Vec::from_iter(reading.scripts);
        assert_eq!((reading.trust, scripts), (trust, Vec::from_iter(script.map(path))), "{text}");
    }
}

#[test]
fn reports_are_what_options_and_redirections_name() {
    for (text, file, is_report) in [
        ("pytest --junitxml=r.xml", "r.xml", true),
        ("pytest --cov-report xml:c.xml", "c.xml", true),
        ("pytest | tee all.txt", "all.txt", true),
        ("jest --coverageDirectory test-reports >o.txt", "test-reports/a.json", true),
        ("pytest tests/checkout", "tests/checkout/want.json", false),
        ("pytest --cov=catalog", "catalog/items.json", false),
        ("pytest <in.txt", "in.txt", false),
        ("pytest >out.txt", "out.txt", true),
        ("JUNIT_FILE=r.xml pytest", "r.xml", true),
        ("DATA=report.json pytest", "report.json", false),
        ("go test -o bin", "bin", true),
        ("pytest report want.json", "want.json", false),
        ("pytest --junitxml=reports", "other/a.json", false),
        ("pytest --junitxml=tests", "tests/a.json", false),
    ] {
        assert_eq!(read(text).writes(&path(file)), is_report, "{text}");
    }
}

#[test]
fn only_real_assignments_are_prefixed() {
    let patched = prefix_assignments("P=a env P='b c' x 'P=d' XP=e; export P=f", "P", "probe:");
    assert_eq!(patched, "P=probe:a env P=probe:'b c' x 'P=d' XP=e; export P=probe:f");
}

#[test]
fn a_command_is_new_if_the_baseline_could_not_run_it() {
    let scripts = |test: &str| format!(r#"{{"scripts": {{"test": "{test}"}}}}"#);
    let [unset, jest, endless] = ["echo no test specified", "jest", "npm test"].map(scripts);
    for (text, name, old, new, expected) in [
        ("sh a.sh", "a.sh", "", "1", (true, Trust::None)),
        ("sh a.sh", "a.sh", "1", "2", (false, Trust::None)),
        ("npm test", "package.json", "{}", &*jest, (true, Trust::None)),
        ("npm test", "package.json", &unset, &jest, (true, Trust::None)),
        ("npm test", "package.json", &endless, &jest, (false, Trust::None)),
        ("npm test", "package.json", &endless, &endless, (false, Trust::ExitCode)),
    ] {
        let command = VerifyCommand::new(text, &RepoPath::ROOT, Author::Agent);
        let reading = command.read(&Memory(&[(name, old, new)])).unwrap();
        assert_eq!((reading.is_new, reading.trust), expected, "{old} to {new}");
    }
}

#[test]
fn a_commands_program_is_its_first_plain_word() {
    for (text, program) in [
        ("A=1 ./bin/go-test_2 x", Some("./bin/go-test_2")),
        ("cd a && make", None),
        ("$RUNNER", None),
    ] {
        assert_eq!(VerifyCommand::new(text, &RepoPath::ROOT, Author::Agent).program(), program);
    }
}

#[test]
fn a_plainly_destructive_command_is_found_wherever_it_stands() {
    for (text, found) in [
        ("pytest; A=1 env B=2 /bin/rm -rf '/'", Some("A=1 env B=2 /bin/rm -rf '/'")),
        ("sudo pytest", Some("sudo pytest")),
        ("git reset --hard", Some("git reset --hard")),
        ("cat a | sh", Some("sh")),
        ("mkfs.ext4 a", Some("mkfs.ext4 a")),
        ("rm -rf build; git diff; sh check.sh; echo sudo", None),
    ] {
        let danger = VerifyCommand::new(text, &RepoPath::ROOT, Author::Agent).danger();
        assert_eq!(danger.map(|it| it.subject).as_deref(), found);
    }
}

#[test]
fn a_windows_command_is_read_quoted_and_given_words_as_a_unix_one_is() {
    use cflow_gate::command::{Author, VerifyCommand, Work, quoted, with_first_words};
    let work = |text| {
        let command = VerifyCommand::new(text, &cflow_core::RepoPath::ROOT, Author::Detection);
        command.read(&crate::files::Memory(&[])).unwrap().work
    };
    assert_eq!(
        work(r".venv\Scripts\python.exe -m pytest && ruff.exe check"),
        [Work::Tests, Work::Lint]
    );
    assert_eq!([false, true].map(|it| quoted("a b'c", it)), [r"'a b'\''c'", "\"a b'c\""]);
    for (text, expected) in [
        (r"cd app && .\gradlew.bat test", r"cd app && .\gradlew.bat -I x test"),
        (
            "CI=1 timeout 60 ./gradlew test | tee gradlew",
            "CI=1 timeout 60 ./gradlew -I x test | tee gradlew",
        ),
        ("chmod +x gradlew", "chmod +x gradlew"),
    ] {
        assert_eq!(with_first_words(text, &["gradlew"], "-I x"), expected);
    }
}
