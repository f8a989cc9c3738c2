//! A database that has lost its end, as by a copy that was cut short.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;

use super::dice::Dice;
use super::world::{Call, World, text};

const PAGE_BYTES: u64 = 4096;

/// A store's file, a call that reads much of it, and one that writes to it.
struct Store {
    path: PathBuf,
    read: Call,
    write: Call,
}

pub(super) fn run(cli: &Path, mut dice: Dice, count: usize) -> Result<String> {
    let mut world = World::empty(cli)?;
    world.populate()?;
    let result = fill(&world).and_then(|stores| {
        let share = count.div_ceil(stores.len());
        stores.iter().try_for_each(|store| cut(&world, store, &mut dice, share))?;
        Ok(share * stores.len())
    });
    Ok(format!("  {} cuts, each refused and left as it was", world.keep_if_failed(result)?))
}

fn fill(world: &World) -> Result<[Store; 2]> {
    let message = Call::tool("flow_add_user_msg", &json!({ "text": "Hello. ".repeat(1000) }));
    world.ask(&Call::start_task("task", &["src"]))?;
    world.ask(&message)?;
    let steps = json!([{ "id": "count", "run": "seq 3000" }]);
    let run = Call::of(&["flow", "run", &world.write_flow("counter", &json!({ "steps": steps }))?]);
    let show = Call::of(&["runs", "show", text(&world.ask(&run)?["runId"]), "--events"]);
    let verify = Call::of(&["audit", "verify"]);
    Ok([
        Store { path: world.home.join("gate.sqlite"), read: verify, write: message },
        Store { path: world.repo.join(".cflow/cflow.sqlite"), read: show, write: run },
    ])
}

/// Cuts `store` short `count` times, and each time puts it back as from a backup.
fn cut(world: &World, store: &Store, dice: &mut Dice, count: usize) -> Result<()> {
    let (answer, whole) = (world.ask(&store.read)?, fs::read(&store.path)?);
    let size = whole.len() as u64;
    for turn in 0..count {
        let length = match turn % 3 {
            0 => dice.below(size),
            1 => dice.below(size / PAGE_BYTES) * PAGE_BYTES,
            _ => size - 1 - dice.below(PAGE_BYTES),
        };
        let part = &whole[..length as usize];
        fs::write(&store.path, part)?;
        check_refused(world, &store.path, [&store.read, &store.write], part)?;
        fs::write(&store.path, &whole)?;
    }
    ensure!(world.ask(&store.read)? == answer, "the backup does not bring the store back");
    Ok(())
}

/// Fails unless each call refuses the store at `path` as damaged, and leaves it holding `bytes`.
pub(super) fn check_refused(
    world: &World,
    path: &Path,
    calls: [&Call; 2],
    bytes: &[u8],
) -> Result<()> {
    for call in calls {
        let (reply, length) = (world.run(call)?, bytes.len());
        let is_refused = reply.json["code"] == "STORE_CORRUPT";
        ensure!(is_refused, "a store cut to {length} bytes is not called damaged: {reply}");
        reply.check_explained()?;
        ensure!(fs::read(path)? == bytes, "a damaged store was written to: {reply}");
    }
    Ok(())
}
