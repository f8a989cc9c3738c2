//! Flows against other durable workflow engines. Every sample starts with no store.

use anyhow::Result;
use serde_json::{Value, json};

use super::Project;
use super::figures::Target::{AtLeast, AtMost};
use super::figures::{Figure, Sample, Target, in_turns};
use super::peers::Engines;
use super::project::COMPLETED;

const STEPS: usize = 1_000;
const RUNS: usize = 200;
const SHORT_RUN: usize = 5;

pub(super) fn chain(project: &Project) -> Result<()> {
    let ours = |steps| {
        project.chain("flow.json", steps, &step())?;
        run_warm(project, 1)
    };
    race("steps in a chain", "chain", STEPS, ours, AtLeast(3.0))?;

    let commits = || {
        project.sh("rm -f bare.sqlite")?;
        project.rig_time(&["commits", "bare.sqlite", &STEPS.to_string()])
    };
    let [chain, bare] = in_turns([&|| ours(STEPS), &commits])?;
    let figure = Figure(&format!("{STEPS} steps in a chain"), chain);
    figure.speed_against("as many bare commits", bare, AtLeast(0.8));
    Ok(())
}

pub(super) fn fanout(project: &Project) -> Result<()> {
    let ours = |width| {
        let ids = Vec::from_iter((0..width).map(|index| format!("step-{index}")));
        let needing = |id: &str, needs: &[String]| {
            let mut step = step();
            (step["id"], step["needs"]) = (id.into(), needs.into());
            step
        };
        let steps = ids.iter().map(|id| needing(id, &[])).chain([needing("join", &ids)]);
        let flow = json!({ "name": "bench", "limits": { "maxConcurrency": STEPS }, "steps": Vec::from_iter(steps) });
        project.write("flow.json", &flow.to_string())?;
        run_warm(project, 1)
    };
    race("steps side by side, and a join", "fanout", STEPS, ours, AtLeast(10.0)).map(drop)
}

pub(super) fn runs(project: &Project) -> Result<()> {
    project.chain("flow.json", SHORT_RUN, &step())?;
    let work = format!("runs of {SHORT_RUN} steps");
    race(&work, "runs", RUNS, |count| run_warm(project, count), AtLeast(3.0)).map(drop)
}

pub(super) fn cold(project: &Project) -> Result<()> {
    let ours = |steps| {
        project.chain("flow.json", steps, &step())?;
        project.sh("rm -rf .cflow ../home")?;
        project.measure("flow run flow.json --json", COMPLETED)
    };
    let work = "steps, from the start of the process";
    let (ours, peer, theirs) = race(work, "cold", SHORT_RUN, ours, AtLeast(20.0))?;
    Figure(&format!("{SHORT_RUN} {work}"), ours).memory_against(peer, theirs, AtMost(1.0 / 3.0));
    Ok(())
}

/// Its output is of the same shape as that of the peers' steps.
fn step() -> Value {
    json!({ "value": { "i": 999, "ok": true } })
}

/// Runs `flow.json` `count` times in a process that has made one short run already.
fn run_warm(project: &Project, count: usize) -> Result<Sample> {
    project.chain("warm-up.json", SHORT_RUN, &step())?;
    project.sh("rm -rf .cflow")?;
    project.rig_time(&["runs", "warm-up.json", "flow.json", &count.to_string()])
}

/// Prints `ours` against the fastest peer and against ten times its own size. Returns our median,
/// that peer and its median. The slowest peer of a first heat is left out, as it takes minutes.
fn race(
    work: &str,
    workload: &str,
    size: usize,
    ours: impl Fn(usize) -> Result<Sample>,
    target: Target,
) -> Result<(Sample, &'static str, Sample)> {
    let engines = Engines::install()?;
    let theirs = |peer| engines.measure(peer, workload, size);
    let mut heat = Engines::NAMES.map(|peer| (Default::default(), peer));
    for (time, peer) in &mut heat {
        *time = theirs(peer)?.time;
    }
    heat.sort();
    let [(_, first), (_, second), (slowest_time, slowest)] = heat;

    let [own, one, other, tenfold] =
        in_turns([&|| ours(size), &|| theirs(first), &|| theirs(second), &|| ours(size * 10)])?;
    let mut finalists = [(first, one), (second, other)];
    finalists.sort_by_key(|(_, sample)| sample.time);
    let [(fastest, best), (runner_up, next)] = finalists;
    let figure = Figure(&format!("{size} {work}"), own);
    figure.speed_against(fastest, best, target);
    figure.speed_against(runner_up, next, Target::None);
    figure.speed_against(&format!("{slowest}, run once"), Sample::from(slowest_time), Target::None);
    Figure(&format!("{} {work}", size * 10), tenfold).growth_from(own);
    Ok((own, fastest, best))
}
