//! Gives libFuzzer the target that `CFLOW_FUZZ_TARGET` names.
#![no_main]

use std::sync::LazyLock;

use cflow_fuzz::{TARGETS, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("CFLOW_FUZZ_TARGET").unwrap_or_default();
    TARGETS.into_iter().find(|it| it.0 == name).expect("`cargo xtask fuzz` names a target").1
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));
