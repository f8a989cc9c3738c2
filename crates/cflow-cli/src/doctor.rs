//! `doctor`: a line for each thing that the gate needs, with the fix for each that is amiss.

use cflow::hosts::Health;
use cflow::{Code, Finding, Result};
use serde_json::json;

use crate::Output;
use crate::render::{BOLD, GREEN, Plain, RED, YELLOW, add_line};

pub(crate) async fn run() -> Result<Output> {
    let checks = crate::init::machine(".".as_ref())?.examine().await;
    let (mut text, mut failures) = (String::new(), Vec::new());
    for check in &checks {
        let (style, word) = match check.status {
            Health::Ok => (GREEN, "ok"),
            Health::Warn => (YELLOW, "warn"),
            _ => (RED, "FAIL"),
        };
        add_line!(text, "{style}{word:<4}{style:#}  {:<11}  {}", check.name, Plain(&check.detail));
        let Some(fix) = &check.fix else { continue };
        add_line!(text, "{:19}{BOLD}fix:{BOLD:#} {}", "", Plain(fix));
        if check.status == Health::Fail {
            failures.push(Finding::new(Code::SetupBroken, check.name, &check.detail, fix));
        }
    }
    Ok(Output::new(&json!({ "checks": checks }), &failures, text))
}
