//! What goes on beside the work while it is being killed: `prune`, `git gc`, and another agent in a
//! second worktree that has the same session id.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::json;

use super::dice::Dice;
use super::world::{Call, World};

const SECOND: &str = "../second";
/// Leaves the work most of the machine.
const PAUSE: Duration = Duration::from_millis(300);

/// Does `work` with company, and returns how many things the company did meanwhile.
pub(super) fn beside(
    world: &World,
    mut dice: Dice,
    work: impl FnOnce() -> Result<()>,
) -> Result<usize> {
    world.sh(&format!("git worktree add -q --detach {SECOND}"))?;
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let company = scope.spawn(|| {
            let chores = [prune, collect_garbage, fix_in_second_worktree];
            let mut done = 0;
            while !is_over.load(Ordering::Relaxed) {
                dice.pick(&chores)(world, dice.number()).context("beside the work")?;
                done += 1;
                std::thread::sleep(PAUSE);
            }
            Ok(done)
        });
        let worked = work();
        is_over.store(true, Ordering::Relaxed);
        worked.and(company.join().unwrap_or_else(|_| Err(anyhow!("the company panicked"))))
    })
}

fn prune(world: &World, _: u64) -> Result<()> {
    world.ask(&Call::of(&["prune", "--older-than", "0s"])).map(drop)
}

fn collect_garbage(world: &World, _: u64) -> Result<()> {
    world.sh("git gc --quiet")
}

/// A fake fix and then an honest one. Each must be judged on its own tree.
fn fix_in_second_worktree(world: &World, value: u64) -> Result<()> {
    let session = world.session();
    let finish = Call::tool("flow_finish", &json!({ "sessionId": session })).in_folder(SECOND);
    let edit = |test: &str| {
        world.sh(&format!(
            "cd {SECOND}; echo {value} > src/value; echo '{test} {value} src/value' > tests/new.sh"
        ))
    };
    world.sh(&format!("cd {SECOND}; git checkout -q .; git clean -qfd"))?;
    world.ask(&Call::start_task(&session, &["src", "tests"]).in_folder(SECOND))?;
    edit("true")?;
    let fake = world.run(&finish)?;
    ensure!(fake.json["code"] == "NO_WITNESS", "a fake fix was not refused as one: {fake}");
    edit("grep -qx")?;
    world.ask(&finish).map(drop)
}
