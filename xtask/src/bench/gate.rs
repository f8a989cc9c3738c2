//! The gate's snapshot, scope check and proof.

use anyhow::Result;
use serde_json::json;

use super::Project;
use super::figures::{Figure, Sample, Target, in_turns, time};
use super::project::nth_file;
use crate::shell::read;

const FILES: usize = 100_000;
/// One file in so many is changed.
const CHANGED_EVERY: usize = 1_000;
/// Tests of one second each, all in one file, which is the hardest shape to narrow.
const SUITE_SECONDS: usize = 60;

pub(super) fn scope(large: &Project) -> Result<()> {
    let tenth = &Project::new()?;
    let trees = [(large, FILES), (tenth, FILES / 10)];
    trees.iter().try_for_each(|(project, files)| project.fill(*files))?;
    add_all(tenth)?;
    let [add, ours, small] =
        in_turns([&|| add_all(large), &|| first_snapshot(large), &|| first_snapshot(tenth)])?;
    let figure = Figure(&format!("first snapshot of {FILES} files"), ours);
    figure.time_against("git add -A", add, Target::AtMost(1.0));
    figure.growth_from(small);

    for (project, files) in trees {
        (0..files)
            .step_by(CHANGED_EVERY)
            .try_for_each(|n| project.write(&nth_file(n), "changed\n"))?;
    }
    let status = || time(|| read(large.command("git").args(["status", "--porcelain", "-uall"])));
    let check = |project: &Project| time(|| project.tool("flow_check_scope", &json!({})));
    let [status, ours, small] = in_turns([&status, &|| check(large), &|| check(tenth)])?;
    let figure = Figure(&format!("warm scope check of {FILES} files"), ours);
    figure.time_against("git status -uall", status, Target::AtMost(1.25));
    figure.growth_from(small);
    Ok(())
}

/// Under `core.autocrlf`, every file on disk differs from the commit's.
pub(super) fn autocrlf(converted: &Project) -> Result<()> {
    const FILES: usize = 10_000;
    let plain = &Project::new()?;
    let check = |project: &Project| time(|| project.cli(&["check", "--json", "--verify", "true"]));
    for project in [converted, plain] {
        project.fill(FILES)?;
        project.write("notes.md", "first\n")?;
        project.sh("git add -A; git commit -qm base")?;
    }
    converted.sh("git config core.autocrlf true; rm -r src notes.md; git checkout -q .")?;
    let edit = |project: &Project| {
        let ending = if project.root == converted.root { r"\r\n" } else { r"\n" };
        project.sh(&format!("printf 'more{ending}' >> notes.md"))
    };
    for project in [converted, plain] {
        edit(project)?;
        project.sh("sync -f .")?;
        check(project)?;
    }
    let [ours, theirs] = in_turns([&|| check(converted), &|| check(plain)])?;
    let figure = Figure(&format!("warm check of {FILES} files under autocrlf"), ours);
    figure.time_against("without it", theirs, Target::AtMost(1.3));

    let after_edit = |project| edit(project).and_then(|_| check(project));
    let [ours, theirs] = in_turns([&|| after_edit(converted), &|| after_edit(plain)])?;
    Figure("the same after an edit", ours).time_against("without it", theirs, Target::AtMost(1.3));
    Ok(())
}

/// Times adding the files to a new repository, and then commits them.
fn add_all(project: &Project) -> Result<Sample> {
    project.renew_repository()?;
    let sample = time(|| project.sh("git add -A"))?;
    project.sh("git commit -qm base").map(|_| sample)
}

fn first_snapshot(project: &Project) -> Result<Sample> {
    // Git leaves its objects unwritten, and the snapshot's own sync would wait for them.
    project.sh("rm -rf ../home; sync -f .")?;
    time(|| project.start("true"))
}

pub(super) fn ruling(project: &Project) -> Result<()> {
    const TESTS: usize = 40_000;
    let rule = |tests: usize| time(|| project.rig(&["ruling", &tests.to_string()]));
    let [ours, tenth] = in_turns([&|| rule(TESTS), &|| rule(TESTS / 10)])?;
    Figure(&format!("ruling on {TESTS} tests"), ours).growth_from(tenth);
    Ok(())
}

pub(super) fn proof(project: &Project) -> Result<()> {
    crate::tools::install()?;
    let test = |name: &str, check: &str| {
        format!("\n\ndef test_{name}():\n    time.sleep(1)\n    assert {check}\n")
    };
    let suite = (1..SUITE_SECONDS).map(|n| test(&n.to_string(), "shop.total() == 1"));
    let suite = format!("import time\n\nimport shop\n{}", String::from_iter(suite));
    let code = |tax: u32| format!("def total():\n    return 1\n\n\ndef tax():\n    return {tax}\n");
    let with_tax_test = suite.clone() + &test("tax", "shop.tax() == 20");
    let verify = format!(
        "'{}' -m pytest -q",
        std::path::absolute("target/tools/venv/bin/python")?.display()
    );
    let check = || project.cli(&["check", "--json", "--verify", &verify]);

    project.write(".gitignore", "__pycache__\n")?;
    project.write("shop.py", &code(2))?;
    project.write("test_shop.py", &suite)?;
    project.sh("git add -A; git commit -qm base")?;
    project.write("shop.py", &code(20))?;
    project.write("test_shop.py", &with_tax_test)?;
    let once = time(|| project.sh(&verify))?;
    let compare = |work| {
        let figure = Figure(work, time(check)?);
        figure.time_against("one run of the suite", once, Target::None);
        Ok(())
    };
    compare("proof of a change with its own test")?;
    compare("asking again")?;

    project.sh("git commit -qm red test_shop.py")?;
    project.write("shop.py", &(code(20) + "# Another tree, so that no run is reused.\n"))?;
    compare("proof of a fix for a red test")
}
