//! Publishing one version of a flow after another.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Outcome, Work};
use crate::soak::dice::Dice;
use crate::soak::files::Files;
use crate::soak::world::{Call, Reply, World, items, text};

#[derive(Default)]
pub(super) struct Publishes {
    /// The flow's file, until it has been published.
    file: Option<String>,
    /// What the flow gives.
    value: String,
    files: Option<Files>,
    /// The versions that were last listed, the newest first.
    versions: Vec<Value>,
}

impl Work for Publishes {
    fn begin(&mut self, world: &World, dice: &mut Dice) -> Result<()> {
        // Large enough for the plan to take many pages of the store.
        self.value = dice.number().to_string().repeat(1000);
        let flow = json!({ "steps": [{ "id": "give", "value": self.value }] });
        self.file = Some(world.write_flow("published", &flow)?);
        self.files = Some(Files::read(&world.repo)?);
        Ok(())
    }

    fn next(&mut self, _: &World, _: &mut Dice) -> Result<Option<Call>> {
        Ok(self.file.as_ref().map(|file| Call::of(&["flow", "publish", file, "--untested"])))
    }

    fn check(&mut self, world: &World, reply: &Reply) -> Result<Outcome> {
        let before = self.files.as_ref().context("the work has not begun")?;
        Files::read(&world.repo)?.check_against(before, |_| false)?;
        let versions = check_versions(world, reply.is_ok().then_some(&reply.json))?;
        ensure!(versions.ends_with(&self.versions), "an acknowledged version is lost or changed");
        let added = &versions[..versions.len() - self.versions.len()];
        ensure!(added.len() <= 1, "one command published {} versions", added.len());
        for version in added {
            let name = format!("published@{}", text(&version["flowVersion"]));
            let run = world.ask(&Call::of(&["flow", "run", &name]))?;
            ensure!(run["value"]["value"] == self.value, "{name} is not what was published");
        }
        let outcome = Outcome::of(reply.is_ok(), !added.is_empty());
        self.file.take_if(|_| reply.is_ok());
        self.versions = versions;
        Ok(outcome)
    }
}

/// Lists the versions of a workspace's one flow. Fails if a number is missing or used twice, or if
/// one of the `acknowledged` is not among them.
pub(in crate::soak) fn check_versions<'a>(
    world: &World,
    acknowledged: impl IntoIterator<Item = &'a Value>,
) -> Result<Vec<Value>> {
    let listed = world.ask(&Call::of(&["flow", "list", "--limit", "1000"]))?;
    let versions = items(&listed["flows"]);
    for (version, number) in versions.iter().rev().zip(1..) {
        ensure!(version["flowVersion"] == format!("{number}.0.0"), "version {number} is amiss");
    }
    for told in acknowledged {
        let is_it = |it: &Value| ["flowVersion", "planHash"].iter().all(|key| it[key] == told[key]);
        ensure!(versions.iter().any(is_it), "an acknowledged version is lost: {told}");
    }
    Ok(versions.to_vec())
}
