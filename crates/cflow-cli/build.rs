//! Has the linker pack the binary's relocations, where the C library can read them so.
//!
//! Unpacked they are 1.6 MiB, which every start reads, and a hook starts at each edit.

use std::env::var;
use std::process::Command;

/// The first glibc that reads packed relocations.
const NEEDED: (u32, u32) = (2, 36);

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Only this machine's library can be asked.
    let is_native = var("HOST") == var("TARGET") && cfg!(target_env = "gnu");
    // Another linker may link against an older library, as zig does for the packages.
    let has_usual_linker = var("RUSTC_LINKER").is_err();
    if is_native && has_usual_linker && glibc().is_some_and(|version| version >= NEEDED) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
}

fn glibc() -> Option<(u32, u32)> {
    let printed = Command::new("getconf").arg("GNU_LIBC_VERSION").output().ok()?.stdout;
    let printed = String::from_utf8(printed).ok()?;
    let mut numbers = printed.trim().strip_prefix("glibc ")?.split('.').map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
}
