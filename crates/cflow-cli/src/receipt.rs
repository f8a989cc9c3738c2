//! `receipt verify`.

use std::path::PathBuf;

use cflow::{Receipt, ReceiptTerms, Result};
use clap::Subcommand;

use crate::render::{self, DIM, Plain, add_line};
use crate::{Output, io_error};

#[derive(Subcommand)]
pub(crate) enum ReceiptCommand {
    /// Rule on a receipt again, and compare it with this checkout
    Verify {
        /// The receipt
        file: PathBuf,
        /// Also make the check again; this runs the commands that the receipt names
        #[arg(long)]
        rerun: bool,
        /// The commit that the change must have been compared with [default: any]
        #[arg(long, value_name = "REV")]
        base: Option<String>,
        /// The commit whose cflow.toml must have applied [default: the receipt's base]
        #[arg(long, value_name = "REV")]
        policy_from: Option<String>,
    },
}

pub(crate) async fn run(command: ReceiptCommand) -> Result<Output> {
    let ReceiptCommand::Verify { file, rerun, base, policy_from } = command;
    let receipt =
        Receipt::from_json(&std::fs::read(&file).map_err(|error| io_error(&file, &error))?)?;
    let mut terms = ReceiptTerms::default();
    terms.rerun = rerun;
    terms.base = base;
    terms.policy_from = policy_from;
    terms.file = Some(file);
    let verified = crate::with_gate(async |gate| gate.verify_receipt(receipt, terms).await).await?;

    let mut text = render::ruling(&verified.ruling);
    let base = verified.base.as_deref().unwrap_or("no commit that this repository has");
    add_line!(
        text,
        "\n{DIM}The receipt compares the tree {} with {}.{DIM:#}",
        Plain(&verified.tree),
        Plain(base)
    );
    if !verified.rerun {
        add_line!(
            text,
            "{DIM}Nothing was run, and anyone can write a receipt. Check its signature, or add `--rerun`.{DIM:#}"
        );
    }
    Ok(Output::new(&verified, &verified.ruling.findings, text))
}
