//! How checks are taken apart, and what each part is taken for.

use cflow_core::RepoPath;
use cflow_gate::check::{self, Part};

use crate::files::Memory;
use crate::policy::policy;

type File<'a> = (&'a str, &'a str, &'a str);

const CODE: File = ("src/price.js", "1", "2");

fn parts(text: &str, files: &[File]) -> Vec<Part> {
    let (files, policy) = (Memory(files), policy(text));
    let named = check::named(&policy, None, &files.changes());
    let checks = check::complete(named, &policy, &RepoPath::ROOT, &[], &files, &files).unwrap();
    check::parts(&checks, &policy, &files.changes(), &files, &files).unwrap()
}

fn described(text: &str, files: &[File]) -> String {
    let parts = parts(text, files).into_iter();
    Vec::from_iter(parts.map(|part| format!("{}: {}", part.role, part.command.text))).join(" | ")
}

#[test]
fn a_chain_is_split_where_each_part_can_answer_for_itself() {
    for (command, expected) in [
        ("mypy . && pytest", "lint: mypy . | test: pytest"),
        ("pip install . && pytest -q", "install: pip install . | test: pytest -q"),
        ("cd api && ruff check && pytest", "lint: cd api && ruff check | test: cd api && pytest"),
        (
            "export A=1 && make lint && go test",
            "lint: export A=1 && make lint | test: export A=1 && go test",
        ),
        (
            "cargo clippy && cargo test 2>&1 | tail",
            "lint: cargo clippy | test: cargo test 2>&1 | tail",
        ),
        (
            "coverage run -m pytest && coverage report",
            "test: coverage run -m pytest && coverage report",
        ),
        ("mypy .", "test: mypy ."),
        ("mypy . || true && pytest", "test: mypy . || true && pytest"),
        ("mypy .; pytest && ruff", "test: mypy .; pytest && ruff"),
        ("D=$(mktemp -d) && mypy && pytest", "test: D=$(mktemp -d) && mypy && pytest"),
        ("(mypy && pytest)", "test: (mypy && pytest)"),
        ("echo \"a && b\"", "test: echo \"a && b\""),
    ] {
        assert_eq!(described(&format!("verify = '{command}'"), &[CODE]), expected);
    }
}

#[test]
fn a_package_script_that_lints_and_tests_is_split_unless_it_changed() {
    let manifest = |test: &str| format!(r#"{{"scripts": {{"test": "{test}"}}}}"#);
    let (both, only_tests) = (manifest("eslint . && jest"), manifest("jest && mocha"));
    for (old, new, expected) in [
        (&both, &both, "lint: npm exec -c 'eslint .' | test: npm exec -c 'jest'"),
        (&only_tests, &only_tests, "test: npm test"),
        (&only_tests, &both, "test: npm test"),
    ] {
        assert_eq!(described("", &[CODE, ("package.json", old, new)]), expected);
    }
}

#[test]
fn set_up_comes_first_and_then_the_build() {
    let text = "build = 'make'\nsetup = 'uv sync'\nverify = 'npm ci && jest'";
    assert_eq!(
        described(text, &[CODE]),
        "setup: uv sync | install: npm ci | build: make | test: jest"
    );
}

#[test]
fn a_check_keeps_its_own_name_folder_paths_and_limit() {
    let text = "timeout = '9s'\n\
        [[check]]\nname = 'unit'\nrun = 'mypy && pytest'\nfolder = 'api'\ntimeout = '2s'\n\
        [[check]]\nrun = 'sh style.sh'\nrole = 'lint'\n\
        [[check]]\nrun = 'jest'\npaths = ['web']";
    let describe =
        |it: &Part| format!("{} {} {:?} in {}", it.role, it.name, it.timeout, it.command.folder);
    assert_eq!(
        Vec::from_iter(parts(text, &[CODE]).iter().map(describe)),
        ["lint unit: mypy 2s in api", "test unit: pytest 2s in api", "lint sh style.sh 9s in ."]
    );
}

#[test]
fn a_packages_build_is_run_only_if_its_tests_load_what_that_makes() {
    const MANIFEST: &str =
        r#"{"name": "shop", "main": "dist/index.js", "scripts": {"build": "tsc", "test": "jest"}}"#;
    for (test, is_built) in [
        ("require('../dist/price')", true),
        ("require('shop')", true),
        ("require('..')", true),
        ("require('../src/price')", false),
    ] {
        // Without text it is in no snapshot, and is still on disk, as an ignored file is.
        let ignored = ("dist/index.js", "", "");
        let files =
            [CODE, ("package.json", MANIFEST, MANIFEST), ("test/a.js", test, test), ignored];
        let expected =
            if is_built { "build: npm run build | test: npm test" } else { "test: npm test" };
        assert_eq!(described("", &files), expected, "{test}");
        assert_eq!(described("", &files[..3]), expected, "{test}, before the first build");
    }
}
