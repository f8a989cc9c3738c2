//! The launcher that npm installs. The scenarios are beside it, in `packaging/npm`.

use crate::harness::{Project, Reply, source};

#[test]
fn the_npm_launcher_passes_on_signals_and_exit_codes() {
    let project = Project::shell();
    let scenarios = source("../packaging/npm/launcher.test.cjs");
    let reply = Reply::from(project.command("node").arg("--test").arg(scenarios).output().unwrap());
    assert_eq!(reply.status, 0, "{}{}", reply.stdout, reply.stderr);
}
