//! The soak's checks can fail: here each fault that they look for is planted, beside the real binary.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::dice::Dice;
use super::fault::{Fault, FullDisk, Hit, Kill};
use super::trial::strike;
use super::truncation::check_refused;
use super::work;
use super::world::{Call, Reply, World};

/// Puts the stores back as they were before the command.
const FORGET: [&str; 2] = [
    "mkdir -p ../home .cflow; rm -rf $OUTSIDE/copy; mkdir $OUTSIDE/copy; cp -a ../home .cflow $OUTSIDE/copy",
    "rm -rf ../home .cflow; cp -a $OUTSIDE/copy/home ..; cp -a $OUTSIDE/copy/.cflow .",
];

/// Scripts that run before and after each command.
struct Planted([&'static str; 2]);

impl Fault for Planted {
    fn run(&mut self, world: &World, call: &Call, _: &mut Dice) -> Result<(Reply, Hit)> {
        world.sh(self.0[0])?;
        let reply = world.run(call)?;
        world.sh(self.0[1]).map(|()| (reply, Hit::MidWork))
    }

    fn excuse(&self, reply: &Reply) -> Result<()> {
        Kill::default().excuse(reply)
    }
}

pub(super) fn cli() -> PathBuf {
    let cli = std::env::current_exe().unwrap().parent().unwrap().with_file_name("cflow-cli");
    assert!(cli.exists(), "cflow-cli is not built; run `cargo test --workspace`");
    cli
}

#[track_caller]
fn assert_found(kind: &str, scripts: [&'static str; 2], complaint: &str) {
    let (_, new_work) = work::ALL.into_iter().find(|(name, _)| *name == kind).unwrap();
    let Err(error) = strike(&cli(), new_work, &mut Planted(scripts), &mut Dice::new(1), 8) else {
        panic!("{scripts:?} went unnoticed in {kind}");
    };
    // A failed soak keeps its folder.
    std::fs::remove_dir_all(error.to_string().strip_prefix("in ").unwrap()).unwrap();
    assert!(format!("{error:#}").contains(complaint), "{kind}: {error:#}");
}

#[test]
fn a_repeated_or_missing_effect_is_found() {
    assert_found("flows", ["", "sed -i p $OUTSIDE/effects"], "repeated without a decision");
    assert_found("flows", ["", "rm $OUTSIDE/effects"], "completed without its effect");
}

#[test]
fn a_lost_record_is_found_in_each_kind_of_work() {
    for (kind, _) in work::ALL {
        assert_found(kind, FORGET, "an acknowledged");
    }
}

#[test]
fn a_changed_file_is_found_in_each_kind_of_work() {
    let changes = ["echo >> .env", "chmod 600 docs/tool", "echo half > src/1", "git branch stray"];
    for ((kind, _), change) in work::ALL.into_iter().zip(changes) {
        assert_found(kind, ["", change], "a user's file changed");
    }
    assert_found("undos", ["", "touch src/.cflow-undo-1"], "a user's file changed");
}

#[test]
fn a_broken_chain_or_ledger_is_found() {
    let edit_chain = r#"LC_ALL=C sed -i 's/"by":"agent"/"by":"tnega"/g' ../home/gate.sqlite"#;
    assert_found("undos", ["", edit_chain], "the audit chain broke");
    let edit_ledger = r#"LC_ALL=C sed -i 's/"attempt":1/"attempt":2/g' .cflow/cflow.sqlite"#;
    assert_found("flows", ["", edit_ledger], "the ledger broke");
}

#[test]
fn a_fake_fix_that_passes_is_found() {
    let make_honest = "[ ! -e tests/new.sh ] || { cp tests/new.sh $OUTSIDE; sed -i 's/^true/grep -qx/' tests/new.sh; }";
    let put_back = "[ ! -e tests/new.sh ] || cp $OUTSIDE/new.sh tests";
    assert_found("proofs", [make_honest, put_back], "a fake fix passed");
}

#[test]
fn a_refusal_for_another_cause_and_a_store_that_is_not_refused_are_found() {
    let world = World::empty(&cli()).unwrap();
    world.populate().unwrap();
    let unrelated = world.run(&Call::of(&["runs", "show", "absent"])).unwrap();
    assert!(FullDisk.excuse(&unrelated).unwrap_err().to_string().contains("name its cause"));
    assert!(Kill::default().excuse(&unrelated).is_err());
    let call = Call::tool("flow_status", &json!({}));
    let accepted = check_refused(&world, &world.home.join("gate.sqlite"), [&call, &call], &[]);
    assert!(accepted.unwrap_err().to_string().contains("not called damaged"));
}
