//! Runs the targets of the `fuzz` crate under libFuzzer.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::shell::{cargo, command, read, run};

const MANIFEST: &str = "fuzz/Cargo.toml";
const OUTPUT: &str = "target/fuzz";
/// What cargo-fuzz passes for coverage. Without a sanitizer, a stable compiler takes it.
const COVERAGE: &str = "-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares";

/// Takes `[TARGET] [SECONDS]`, and by default gives each target ten minutes.
pub(crate) fn fuzz(arguments: &[&str]) -> Result<()> {
    let (seconds, names) = match arguments.split_last() {
        Some((last, names)) if last.parse::<u32>().is_ok() => (*last, names),
        _ => ("600", arguments),
    };
    let all = targets()?;
    let is_known = |name: &&str| all.iter().any(|target| target == name);
    ensure!(names.iter().all(is_known), "the targets are {}", all.join(", "));
    // Naming the platform keeps the flags from build scripts, which do not link libFuzzer.
    let platform = read(command("rustc").args(["--print", "host-tuple"]))?;
    let platform = platform.trim();
    for target in all.iter().filter(|target| names.is_empty() || names.contains(&target.as_str())) {
        run(cargo(&["build", "--manifest-path", MANIFEST, "--target-dir", OUTPUT])
            .args(["--target", platform, "--bin", target])
            .env("RUSTFLAGS", COVERAGE))?;
        let corpus = format!("{OUTPUT}/corpus/{target}");
        fs::create_dir_all(&corpus)?;
        run(command(Path::new(OUTPUT).join(platform).join("debug").join(target))
            .args([corpus, format!("fuzz/seeds/{target}")])
            .arg(format!("-dict=fuzz/dictionaries/{target}"))
            .arg(format!("-artifact_prefix={OUTPUT}/{target}-"))
            .arg(format!("-max_total_time={seconds}"))
            .args(["-timeout=30", "-print_final_stats=1"]))?;
    }
    Ok(())
}

/// The crate is no member of the workspace, so `cargo fmt --all` passes it by.
pub(crate) fn check_format() -> Result<()> {
    run(&mut cargo(&["fmt", "--manifest-path", MANIFEST, "--check"]))
}

fn targets() -> Result<Vec<String>> {
    let mut targets = Vec::new();
    for entry in fs::read_dir("fuzz/src/bin")? {
        let path = entry?.path();
        targets.push(path.file_stem().context("a target has no name")?.to_string_lossy().into());
    }
    targets.sort();
    Ok(targets)
}
