//! Runs the targets of the `fuzz` crate under libFuzzer.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::shell::{cargo, command, read, run};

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
    run(cargo(&["build", "--locked", "--package", "cflow-fuzz", "--features", "libfuzzer"])
        .args(["--config", "fuzz/profile.toml", "--target-dir", OUTPUT, "--target", platform])
        .env("RUSTFLAGS", COVERAGE))?;
    for target in all.iter().filter(|target| names.is_empty() || names.contains(&target.as_str())) {
        let corpus = format!("{OUTPUT}/corpus/{target}");
        fs::create_dir_all(&corpus)?;
        run(command(Path::new(OUTPUT).join(platform).join("debug/cflow-fuzz"))
            .env("CFLOW_FUZZ_TARGET", target)
            .args([corpus, format!("fuzz/seeds/{target}")])
            .arg(format!("-dict=fuzz/dictionaries/{target}"))
            .arg(format!("-artifact_prefix={OUTPUT}/{target}-"))
            .arg(format!("-max_total_time={seconds}"))
            .args(["-timeout=30", "-print_final_stats=1"]))?;
    }
    Ok(())
}

fn targets() -> Result<Vec<String>> {
    let mut targets = Vec::new();
    for entry in fs::read_dir("fuzz/seeds")? {
        targets.push(entry?.file_name().to_string_lossy().into());
    }
    targets.sort();
    Ok(targets)
}
