//! An undo of many changes, and then the undo of that.

use anyhow::{Context, Result, ensure};

use super::{Outcome, Work, reset};
use crate::soak::dice::Dice;
use crate::soak::files::{Files, is_draft};
use crate::soak::world::{Call, Reply, World};

/// Uncommitted work, which git could not bring back.
const BEFORE_TASK: &str =
    "for n in $(seq 30); do seq $n 2000 > src/$n; done; echo mine >> docs/tool";
const IN_TASK: &str = "
for n in $(seq 20); do echo $task >> src/$n; done; rm src/2[1-5]; chmod 600 src/26
mkdir -p src/new/deep; for n in 1 2 3; do echo $task > src/new/deep/$n; done
ln -sfn tool docs/link; printf 'a\\nb\\n' > docs/crlf.txt";

#[derive(Default)]
pub(super) struct Undos {
    /// The tree as the command found it the first time, and as it is to leave it.
    sides: Option<(Files, Files)>,
    /// How many paths are still to be written.
    left: usize,
    /// The undo to take back, once it has been made.
    reverts: Option<String>,
    has_ended: bool,
}

impl Work for Undos {
    fn begin(&mut self, world: &World, dice: &mut Dice) -> Result<()> {
        reset(world)?;
        world.sh(BEFORE_TASK)?;
        let (task, baseline) = (dice.number().to_string(), Files::read(&world.repo)?);
        world.use_session(&task);
        world.ask(&Call::start_task(&task, &["src", "docs"]))?;
        world.sh(&format!("task={task}{IN_TASK}"))?;
        let edited = Files::read(&world.repo)?;
        let left = edited.differences(&baseline).count();
        *self = Self { sides: Some((edited, baseline)), left, ..Self::default() };
        Ok(())
    }

    fn next(&mut self, world: &World, _: &mut Dice) -> Result<Option<Call>> {
        Ok(match &self.reverts {
            // The next task would otherwise take these changes over.
            _ if self.has_ended => world.ask(&Call::of(&["undo", "--yes"])).map(|_| None)?,
            None => Some(Call::of(&["undo", "--yes"])),
            Some(id) => Some(Call::of(&["undo", "--yes", "--revert", "--id", id])),
        })
    }

    fn check(&mut self, world: &World, reply: &Reply) -> Result<Outcome> {
        let (from, to) = self.sides.take().context("the work has not begun")?;
        let now = Files::read(&world.repo)?;
        // Wherever it stops, each file is whole: as it was, or as it is meant to be.
        let is_pending = |path: &_| is_draft(path) || now.agrees_with(&from, path);
        now.check_against(&to, |path| !reply.is_ok() && is_pending(path))?;
        let left = now.differences(&to).filter(|path| !is_draft(path)).count();
        let outcome = Outcome::of(reply.is_ok(), left < std::mem::replace(&mut self.left, left));
        if reply.is_ok() {
            let id = latest_undo(world)?;
            let is_kept = reply.json["id"].as_u64().is_none_or(|told| Some(told) == id);
            ensure!(is_kept, "an acknowledged undo is lost: {reply}");
            let id = id.context("files were written, and no undo is recorded")?;
            self.has_ended = self.reverts.replace(id.to_string()).is_some();
            self.left = to.differences(&from).count();
        }
        self.sides = Some(if reply.is_ok() { (to, from) } else { (from, to) });
        Ok(outcome)
    }
}

fn latest_undo(world: &World) -> Result<Option<u64>> {
    let records = world.records()?;
    Ok(records.iter().rfind(|record| record["kind"] == "undo").and_then(|it| it["seq"].as_u64()))
}
