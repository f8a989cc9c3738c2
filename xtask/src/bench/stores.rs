//! Stores that have grown large, against fresh ones.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::Project;
use super::figures::Target::AtMost;
use super::figures::{Figure, in_turns, time, time_of_each};

const RECORDS: usize = 1_000_000;
const RUNS: usize = 10_000;
/// How many runs `runs list` shows.
const PAGE: usize = 50;

pub(super) fn audit(large: &Project) -> Result<()> {
    let (tenth, fresh) = (&Project::new()?, &Project::new()?);
    for (project, records) in [(large, RECORDS), (tenth, RECORDS / 10), (fresh, 0)] {
        pass_a_task(project)?;
        project.rig(&["records", "../home/gate.sqlite", &records.to_string()])?;
    }
    verify(large, tenth)?;

    let message = json!({ "sessionId": "another", "text": "Measure the gate again" });
    for (tool, arguments) in [("flow_status", json!({})), ("flow_add_user_msg", message)] {
        let work = format!("{tool} at {RECORDS} records");
        against_fresh(&work, large, fresh, &[tool, &arguments.to_string()])?;
    }
    Ok(())
}

/// Leaves the records of one whole task in the chain.
fn pass_a_task(project: &Project) -> Result<()> {
    project.write("test.sh", "grep -q fixed src/state")?;
    project.write("src/state", "broken")?;
    project.sh("git add -A; git commit -qm base")?;
    project.start("sh test.sh")?;
    project.write("src/state", "fixed")?;
    project.tool("flow_finish", &json!({})).map(drop)
}

fn verify(large: &Project, tenth: &Project) -> Result<()> {
    large.cli(&["audit", "export", "../export"])?;
    let (mut hash, mut bytes) = (vec!["hash".to_owned()], 0);
    for file in fs::read_dir(large.root.join("../export"))? {
        let file = file?;
        bytes += file.metadata()?.len();
        hash.push(file.path().display().to_string());
    }
    let hash = Vec::from_iter(hash.iter().map(String::as_str));
    large.sh("sync -f .")?;

    let verify = |project: &Project, records: usize| {
        let intact = format!("INTACT  {records} records");
        project.measure("audit verify", &intact)
    };
    let [ours, hashing, small] =
        in_turns([&|| verify(large, RECORDS), &|| time(|| large.rig(&hash)), &|| {
            verify(tenth, RECORDS / 10)
        }])?;
    let figure = Figure(&format!("audit verify of {RECORDS} records"), ours);
    figure.time_against(&format!("hashing their {} MB", bytes / 1_000_000), hashing, AtMost(4.0));
    figure.memory_against("a tenth as many", small, AtMost(1.1));
    figure.growth_from(small);
    Ok(())
}

/// The fresh store has one page of runs, so that both print as much.
pub(super) fn listing(large: &Project) -> Result<()> {
    let (fresh, list) = (&Project::new()?, ["runs", "list", "--json"]);
    for (project, runs) in [(large, RUNS), (fresh, PAGE)] {
        project.chain("flow.json", 1, &json!({ "value": 1 }))?;
        // The run that warms up is one of them.
        project.rig(&["runs", "flow.json", "flow.json", &(runs - 1).to_string()])?;
        let page: Value = serde_json::from_str(&project.cli(&list)?)?;
        ensure!(page["runs"].as_array().map(Vec::len) == Some(PAGE), "a page is not {PAGE} runs");
    }
    against_fresh(&format!("runs list at {RUNS} runs"), large, fresh, &list)
}

fn against_fresh(work: &str, large: &Project, fresh: &Project, arguments: &[&str]) -> Result<()> {
    let call = |project: &Project| time_of_each(|| project.cli(arguments));
    let [ours, theirs] = in_turns([&|| call(large), &|| call(fresh)])?;
    Figure(work, ours).time_against("a fresh store", theirs, AtMost(1.5));
    Ok(())
}
