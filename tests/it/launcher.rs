//! The launcher that npm installs. The scenarios are beside it, in `packaging/npm`.

use crate::harness::{Project, Reply, binary, source};

#[test]
fn the_npm_launcher_passes_on_signals_and_exit_codes() {
    let project = Project::shell();
    let scenarios = source("../packaging/npm/launcher.test.cjs");
    let mut node = project.command("node");
    node.env("CFLOW_CLI", binary("cflow-cli")).arg("--test").arg(scenarios);
    let reply = Reply::from(node.output().unwrap());
    assert_eq!(reply.status, 0, "{}{}", reply.stdout, reply.stderr);
}
