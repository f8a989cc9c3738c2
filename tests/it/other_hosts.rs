//! The scenario of `real_hosts`, in the hosts that `cargo xtask hosts` installs. They are too large
//! to install for every run of the tests.

use crate::harness::source;
use crate::real_hosts::is_denied_then_sent_back_and_then_passes;

/// Each program is started by its full path, since the two OpenCodes have one name.
fn plays(agent: &str, host: &str, program: &str, options: &str) {
    let program = source("../target/tools/hosts/node_modules").join(program);
    let session = format!(r#""{}" {options} "$1""#, program.display());
    is_denied_then_sent_back_and_then_passes(agent, host, &session);
}

#[test]
#[ignore = "run by `cargo xtask hosts`"]
fn copilot_cli_is_denied_a_write_and_sent_back_and_then_passes() {
    plays("copilot", "vscode", ".bin/copilot", "-p");
}

#[test]
#[ignore = "run by `cargo xtask hosts`"]
fn gemini_cli_is_denied_a_write_and_sent_back_and_then_passes() {
    plays("gemini", "gemini", ".bin/gemini", "--approval-mode yolo -p");
}

#[test]
#[ignore = "run by `cargo xtask hosts`"]
fn opencode_2_is_denied_a_write_and_sent_back_and_then_passes() {
    plays("opencode", "opencode", "@opencode/cli-linux-x64/bin/opencode", "run --standalone");
}

#[test]
#[ignore = "run by `cargo xtask hosts`"]
fn opencode_1_is_denied_a_write_and_sent_back_and_then_passes() {
    plays("opencode", "opencode", "opencode-linux-x64/bin/opencode", "run");
}

#[test]
#[ignore = "run by `cargo xtask hosts`"]
fn cline_cli_is_denied_a_write_and_sent_back_and_then_passes() {
    plays("cline", "cline", ".bin/cline", "");
}
