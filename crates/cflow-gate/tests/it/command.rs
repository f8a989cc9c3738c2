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
    ] {
        assert_eq!(read(text).writes(&path(file)), is_report, "{text}");
    }
}

#[test]
fn only_real_assignments_are_prefixed() {
    let patched = prefix_assignments("P=a env P='b c' x 'P=d' XP=e; export P=f", "P", "probe:");
    assert_eq!(patched, "P=probe:a env P=probe:'b c' x 'P=d' XP=e; export P=probe:f");
}
