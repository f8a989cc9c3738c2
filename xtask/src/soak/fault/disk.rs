//! A disk that is full, and a folder that is read-only. Both are mounts, which bind root too.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Result, ensure};

use super::{Fault, Hit};
use crate::shell::{command, read};
use crate::soak::dice::Dice;
use crate::soak::world::{Call, Reply, World, text};

const PAGE_BYTES: u64 = 4096;

/// The project and the home share a small disk, which has from 0 to 512 KiB left.
#[derive(Default)]
pub(in crate::soak) struct FullDisk;

impl Fault for FullDisk {
    fn set_up(&mut self, world: &mut World) -> Result<()> {
        let options = ["--types", "tmpfs", "--options", "size=24m", "soak"];
        read(command("mount").args(options).arg(&world.disk)).map(drop)
    }

    fn run(&mut self, world: &World, call: &Call, dice: &mut Dice) -> Result<(Reply, Hit)> {
        let path = world.disk.join("ballast");
        let mut ballast = File::create(&path)?;
        let filled = io::copy(&mut io::repeat(0), &mut ballast);
        ensure!(filled.is_err_and(|it| it.kind() == ErrorKind::StorageFull), "the disk has room");
        let most_pages = dice.pick(&[16, 64, 128]);
        let room = dice.below(most_pages) * PAGE_BYTES;
        ballast.set_len(ballast.metadata()?.len().saturating_sub(room))?;
        let reply = world.run(call)?;
        ballast.set_len(0)?;
        fs::remove_file(path)?;
        Ok(with_hit(reply))
    }

    fn excuse(&self, reply: &Reply) -> Result<()> {
        check_cause(reply, &["no space left", "disk is full"])
    }

    fn tear_down(&mut self, world: &World) -> Result<()> {
        unmount(&world.disk)
    }
}

/// One folder of the project or the home is read-only.
#[derive(Default)]
pub(in crate::soak) struct ReadOnly;

impl Fault for ReadOnly {
    fn run(&mut self, world: &World, call: &Call, dice: &mut Dice) -> Result<(Reply, Hit)> {
        let folders = ["", "home", "home/trees", "repo", "repo/.cflow", "repo/.git", "repo/src"];
        let folders = folders.map(|folder| world.disk.join(folder));
        let folder = dice.pick(&Vec::from_iter(folders.iter().filter(|folder| folder.exists())));
        read(command("mount").args(["--bind", "--options", "ro"]).args([folder, folder]))?;
        let probe = File::create(folder.join("probe"));
        ensure!(
            probe.is_err_and(|it| it.kind() == ErrorKind::ReadOnlyFilesystem),
            "it is writable"
        );
        let reply = world.run(call);
        unmount(folder)?;
        Ok(with_hit(reply?))
    }

    fn excuse(&self, reply: &Reply) -> Result<()> {
        check_cause(reply, &["read-only file system"])
    }
}

fn unmount(folder: &Path) -> Result<()> {
    read(command("umount").arg("--lazy").arg(folder)).map(drop)
}

/// A run that waits for a person, or a change that is refused, was not stopped by the disk.
fn with_hit(reply: Reply) -> (Reply, Hit) {
    let is_stopped = reply.status.code() == Some(2) || reply.json["status"] == "failed";
    (reply, if is_stopped { Hit::MidWork } else { Hit::Grazed })
}

/// Fails unless `reply` names the cause in one of the `ways`. When it is the project's own test
/// command that could not write, cflow knows only that the tests did not pass.
fn check_cause(reply: &Reply, ways: &[&str]) -> Result<()> {
    reply.check_explained()?;
    let answer = reply.json.to_string().to_lowercase();
    let is_named = ways.iter().any(|way| answer.contains(way));
    let is_ruling = !reply.json["outcome"].is_null() || reply.json["code"] == "GATE_REFUSED";
    ensure!(is_named || is_ruling, "the refusal does not name its cause: {reply}");
    let cries_damage =
        ["CORRUPT", "BROKEN"].iter().any(|it| text(&reply.json["code"]).contains(it));
    ensure!(!cries_damage, "a sound store is called damaged: {reply}");
    Ok(())
}
