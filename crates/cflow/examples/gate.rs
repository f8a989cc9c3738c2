//! Judges the uncommitted change in the current folder: `cargo run --example gate -- src tests`.

use std::process::ExitCode;

use cflow::{Check, Config, Gate, Outcome};

#[tokio::main(flavor = "current_thread")]
async fn main() -> cflow::Result<ExitCode> {
    let gate =
        Gate::open(Config::from_env()?).await?.with_progress(|progress| eprintln!("{progress}"));
    let mut check = Check::default();
    check.scope = std::env::args().skip(1).collect();

    let ruling = gate.check(check).await?.ruling;
    println!("{:?}", ruling.outcome);
    ruling.findings.iter().for_each(|finding| println!("{finding}"));
    Ok(if ruling.outcome == Outcome::Pass { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
