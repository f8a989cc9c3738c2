//! What has been released, as lists of promises under `tests/released`.
//!
//! Each line is one thing that a program may rely on. The lists only grow: a line that the product
//! no longer gives is a break, and no command takes it out.

mod api;
mod commands;
mod schemas;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use crate::shell::{command, read};
use crate::surface::Surface;

const FOLDER: &str = "tests/released";
const FIXTURES: &str = "tests/fixtures";
const CLIENT: &str = "tests/src/client.rs";

type Promises = BTreeSet<String>;

pub(crate) fn check() -> Result<()> {
    let mut problems = Vec::new();
    for (file, offered) in lists()? {
        problems.extend(differences(&file, &read_list(&file)?, &offered));
    }
    let listed = read_list(&Path::new(FOLDER).join("api.txt"))?;
    for name in api::unused_closed_types(&listed, &fs::read_to_string(CLIENT)?) {
        problems.push(format!("{CLIENT} does not spell out `{name}`, which cannot grow"));
    }
    crate::report("check-released", &problems)
}

/// Adds to the lists what the product has gained.
pub(crate) fn freeze() -> Result<()> {
    for (file, mut promises) in lists()? {
        promises.extend(read_list(&file)?);
        fs::write(file, String::from_iter(promises.iter().map(|line| format!("{line}\n"))))?;
    }
    Ok(())
}

/// Each list's file, and what the product offers today.
fn lists() -> Result<Vec<(PathBuf, Promises)>> {
    let surface = Surface::read()?;
    let lists = [
        ("api.txt", api::promises()?),
        ("commands.txt", commands::promises()?),
        ("tools.txt", schemas::of_tools(&surface)),
        ("routes.txt", schemas::of_routes(&surface.openapi)),
        ("files.txt", schemas::of_files(&surface)),
        ("fixtures.txt", fixtures()?),
    ];
    Ok(lists.map(|(name, promises)| (Path::new(FOLDER).join(name), promises)).into())
}

/// A fixture stands for what users have stored, so it may not be made anew to fit the code.
fn fixtures() -> Result<Promises> {
    let mut promises = Promises::new();
    for entry in WalkDir::new(FIXTURES).min_depth(2) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let mut hash = command("git");
            let id = read(hash.args(["hash-object", "--no-filters"]).arg(entry.path()))?;
            promises.insert(format!("{} {}", entry.path().display(), id.trim()));
        }
    }
    Ok(promises)
}

fn read_list(file: &Path) -> Result<Promises> {
    if !file.exists() {
        return Ok(Promises::new());
    }
    Ok(fs::read_to_string(file)?.lines().map(Into::into).collect())
}

fn differences(file: &Path, promised: &Promises, offered: &Promises) -> Vec<String> {
    let file = file.display();
    let mut problems = Vec::new();
    // Rustdoc lists `impl From<A> for B` under `A` too, but only while both are in one crate.
    let conversion = |line: &String| Some(line.split_once(" | impl From<")?.1.to_owned());
    let conversions: Promises = offered.iter().filter_map(conversion).collect();
    for line in promised.difference(offered) {
        if conversion(line).is_some_and(|it| conversions.contains(&it)) {
            continue;
        }
        problems.push(format!("{file}: this was released, and is gone or changed: {line}"));
    }
    for line in offered.difference(promised) {
        problems.push(format!("{file}: this is new; `cargo xtask freeze` promises it: {line}"));
    }
    problems
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_promise_that_is_gone_and_one_that_is_not_listed_are_both_found() {
        let list = |text: &str| text.split(' ').map(Into::into).collect();
        let found = |offered| differences(Path::new("list"), &list("a b"), &list(offered));
        assert!(found("a b").is_empty());
        assert_eq!(found("a"), ["list: this was released, and is gone or changed: b"]);
        assert_eq!(found("a b c"), ["list: this is new; `cargo xtask freeze` promises it: c"]);
    }

    #[test]
    fn a_conversion_is_kept_if_either_of_its_types_still_has_it() {
        let [under_a, under_b] = ["A", "B"].map(|it| format!("{it} | impl From<A> for B"));
        let promised = Promises::from([under_a, under_b.clone()]);
        let found = |offered| differences(Path::new("list"), &promised, &offered).len();
        assert_eq!([found([under_b].into()), found(Promises::new())], [0, 2]);
    }
}
