//! Sixteen processes at once on one home and one workspace, neither of which exists at the start.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use serde_json::{Value, json};

use super::dice::Dice;
use super::files::Files;
use super::trial::Chain;
use super::work::{EFFECTS, check_effects, check_versions, effect};
use super::world::{Call, Reply, VERIFY, World, text};

const PROCESSES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Errand {
    Run,
    Publish,
    Message,
    Check,
}

const ERRANDS: [Errand; 4] = [Errand::Run, Errand::Publish, Errand::Message, Errand::Check];

pub(super) fn run(cli: &Path, mut dice: Dice, rounds: usize) -> Result<String> {
    let mut world = World::empty(cli)?;
    world.populate()?;
    let result = mingle(&world, &mut dice, rounds).and_then(|()| contest_approval(&world));
    world.keep_if_failed(result)?;
    let commands = PROCESSES * rounds;
    Ok(format!("  {PROCESSES} processes gave {commands} commands, and raced for one approval"))
}

/// Every command must succeed, and leave exactly its own trace.
fn mingle(world: &World, dice: &mut Dice, rounds: usize) -> Result<()> {
    world.sh("echo 1 > src/value; echo 'grep -qx 1 src/value' > tests/new.sh")?;
    let steps = json!([{ "id": "first", "run": effect() }, { "id": "last", "run": effect() }]);
    let flow = world.write_flow("shared", &json!({ "steps": steps }))?;
    let call = |errand| match errand {
        Errand::Run => Call::of(&["flow", "run", &flow]),
        Errand::Publish => Call::of(&["flow", "publish", &flow, "--untested"]),
        Errand::Message => Call::tool("flow_add_user_msg", &json!({ "text": "Hello" })),
        Errand::Check => Call::of(&["check", "--fresh", "--verify", VERIFY]),
    };
    let mut errands = Vec::from_iter(ERRANDS.into_iter().cycle().take(PROCESSES));
    errands.extend((PROCESSES..PROCESSES * rounds).map(|_| dice.pick(&ERRANDS)));
    let before = Files::read(&world.repo)?;
    let replies = at_once(|process| {
        let own = errands.iter().skip(process).step_by(PROCESSES);
        own.map(|&errand| Ok((errand, world.ask(&call(errand))?))).collect::<Result<Vec<_>>>()
    })?;
    let answers =
        |errand| replies.iter().flatten().filter(move |it| it.0 == errand).map(|it| &it.1);

    Files::read(&world.repo)?.check_against(&before, |_| false)?;
    Chain::default().check(world)?;
    answers(Errand::Run).try_for_each(|run| check_completed_once(world, run))?;
    let versions = check_versions(world, answers(Errand::Publish))?;
    ensure!(versions.len() == answers(Errand::Publish).count(), "two publishes share a version");
    let records = world.records()?;
    for (errand, kind) in [(Errand::Message, "user_message"), (Errand::Check, "check")] {
        let recorded = records.iter().filter(|record| record["kind"] == kind).count();
        ensure!(recorded == answers(errand).count(), "an acknowledged `{kind}` record is lost");
    }
    Ok(())
}

/// Everyone approves the same step. One approval counts, and what follows it runs once.
fn contest_approval(world: &World) -> Result<()> {
    let steps = json!([{ "id": "ask", "approval": "Go?" }, { "id": "last", "run": effect() }]);
    let flow = world.write_flow("contested", &json!({ "steps": steps }))?;
    let run = world.run(&Call::of(&["flow", "run", &flow]))?.json;
    let replies = at_once(|_| world.run(&Call::of(&["runs", "approve", text(&run["runId"])])))?;
    ensure!(replies.iter().any(Reply::is_ok), "nobody could approve: {}", replies[0]);
    replies.iter().filter(|reply| !reply.is_ok()).try_for_each(Reply::check_explained)?;
    check_completed_once(world, &run)
}

fn check_completed_once(world: &World, run: &Value) -> Result<()> {
    let run = world.ask(&Call::of(&["runs", "show", text(&run["runId"]), "--events"]))?;
    ensure!(run["status"] == "completed", "an acknowledged end is lost: {run}");
    check_effects(&run, &world.traces(EFFECTS), &BTreeMap::new())
}

fn at_once<T: Send>(act: impl Fn(usize) -> Result<T> + Sync) -> Result<Vec<T>> {
    std::thread::scope(|scope| {
        let act = &act;
        let threads =
            Vec::from_iter((0..PROCESSES).map(|process| scope.spawn(move || act(process))));
        threads.into_iter().map(|it| it.join().map_err(|_| anyhow!("a thread panicked"))?).collect()
    })
}
