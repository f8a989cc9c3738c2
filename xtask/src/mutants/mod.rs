//! Named regressions, each of which a named test must catch.
//!
//! All are planted together in a copy of the sources, each behind a switch, so one build serves.

mod plant;
mod trial;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Deserialize;

use self::trial::{Build, Ending};
use crate::shell::target;
use crate::sources;

const LIST: &str = "tests/mutants.toml";

/// By name.
type Mutants = BTreeMap<String, Mutant>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Mutant {
    file: PathBuf,
    anchor: String,
    becomes: String,
    test: String,
}

pub(crate) fn check_anchors() -> Result<()> {
    crate::report("check-anchors", &plant::bad_anchors(Path::new("."), &sources::read_toml(LIST)?))
}

pub(crate) fn check() -> Result<()> {
    check_anchors()?;
    let mutants = sources::read_toml(LIST)?;
    crate::report("mutants", &uncaught(&std::env::current_dir()?, &target()?, &mutants)?)
}

fn uncaught(root: &Path, target: &Path, mutants: &Mutants) -> Result<Vec<String>> {
    let build = Build::new(root, target, mutants)?;
    for test in BTreeSet::from_iter(mutants.values().map(|mutant| &mutant.test)) {
        let (ending, printed) = build.run(test, None)?;
        ensure!(ending == Ending::Passed, "`{test}` does not pass without a mutant:\n{printed}");
    }
    let mut problems = Vec::new();
    for (name, Mutant { test, .. }) in mutants {
        match build.run(test, Some(name))? {
            (Ending::FailedInMutant, _) => eprintln!("caught: {name}"),
            (Ending::Passed, _) => problems.push(format!("`{test}` misses \"{name}\"")),
            (Ending::FailedElsewhere, printed) => {
                problems.push(format!("`{test}` broke, and not by \"{name}\":\n{printed}"));
            }
        }
    }
    Ok(problems)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIBRARY: &str =
        "pub fn double(n: u8) -> u8 { n * 2 }\npub fn half(n: u8) -> u8 { n / 2 }";
    const TESTS: &str = r#"
        #[test] fn doubles() { assert_eq!(sample::double(3), 6); }
        #[test] fn red() { panic!(); }
        #[test] #[ignore] fn ignored() {}
        #[test] fn fails_by_itself() { assert!(std::env::var("XTASK_MUTANT").is_err()); }"#;

    fn sample() -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        let manifest = "[package]\nname = 'sample'\nedition = '2024'\n[workspace]";
        for (path, text) in [
            ("Cargo.toml", manifest),
            ("src/lib.rs", LIBRARY),
            ("src/main.rs", "fn main() {}"),
            ("tests/it.rs", TESTS),
        ] {
            sources::write(&root.path().join(path), text).unwrap();
        }
        root
    }

    fn mutants(list: &[(&str, &str, &str)]) -> Mutants {
        let named = list.iter().map(|(anchor, becomes, test)| {
            let [anchor, becomes, test] = [anchor, becomes, test].map(ToString::to_string);
            (becomes.clone(), Mutant { file: "src/lib.rs".into(), anchor, becomes, test })
        });
        named.collect()
    }

    #[test]
    fn only_a_green_test_that_fails_in_the_mutant_is_a_catch() {
        let root = sample();
        let outcome = |list: &[_]| {
            let problems = uncaught(root.path(), &root.path().join("target"), &mutants(list));
            problems.map_or_else(|error| error.to_string(), |problems| problems.join("\n"))
        };
        assert_eq!(outcome(&[("n * 2", "n + 2", "doubles"), ("n * 2", "0", "doubles")]), "");
        for (mutant, expected) in [
            (("n * 2", "n + 3", "doubles"), "`doubles` misses \"n + 3\""),
            (("n / 2", "n", "fails_by_itself"), "broke, and not by \"n\""),
            (("n / 2", "n", "red"), "does not pass without a mutant"),
            (("n / 2", "n", "ignored"), "does not pass without a mutant"),
            (("n / 2", "n", "absent"), "0 tests are called `absent`"),
            (("n / 2", "no_such_name", "doubles"), "the mutants do not build"),
        ] {
            let outcome = outcome(&[mutant]);
            assert!(outcome.contains(expected), "{outcome}");
        }
        assert_eq!(sources::read(root.path().join("src/lib.rs")).unwrap(), LIBRARY);
    }

    #[test]
    fn an_anchor_must_match_exactly_once() {
        let root = sample();
        let problems = |list: &[_]| plant::bad_anchors(root.path(), &mutants(list)).join("\n");
        assert_eq!(problems(&[("n * 2", "0", ""), ("n * 2", "1", ""), ("n / 2", "2", "")]), "");
        assert!(problems(&[("n * 3", "0", "")]).contains("matches 0 times"));
        assert!(problems(&[("n: u8", "0", "")]).contains("matches 2 times"));
        assert!(problems(&[("n * 2", "0", ""), ("{ n * 2 }", "1", "")]).contains("overlaps"));
        assert!(problems(&[]).contains("no mutant"));
    }
}
