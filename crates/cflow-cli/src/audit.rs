//! `audit`: the record, and the evidence of a proof.

use std::path::Path;

use cflow::tools::Audit;
use cflow::{ChainReport, Checkpoint, Config, Evidence, Gate, Mode, Result};
use serde_json::{Value, json};

use crate::Output;
use crate::args::AuditCommand;
use crate::render::{self, DIM, GREEN, Plain, RED, add_line, count};

const MAX_GIST_CHARS: usize = 70;

pub(crate) async fn run(gate: &Gate, command: AuditCommand) -> Result<Output> {
    let mode = gate.audit_mode();
    match command {
        AuditCommand::Show { date, session, limit } => {
            let mut audit = Audit::default();
            (audit.date, audit.limit) = (date, limit);
            let day = session
                .map_or_else(|| gate.clone(), |session| gate.session(session))
                .call(audit)
                .await?;
            let mut text: String = day.events.iter().map(row).collect();
            add_line!(
                text,
                "{DIM}{} of {} on {} (times in UTC); {}.{DIM:#}",
                day.events.len(),
                count(day.total, "record"),
                day.date,
                guarantee(mode)
            );
            Ok(Output::new(&day, &[], text))
        }
        AuditCommand::Export { dir } => {
            let exported = gate.export(&dir).await?;
            let (records, files) =
                (count(exported.records as usize, "record"), count(exported.files.len(), "file"));
            Ok(Output::new(
                &exported,
                &[],
                format!("Wrote {records} in {files} to {}; {}.\n", dir.display(), guarantee(mode)),
            ))
        }
        AuditCommand::Evidence => {
            let evidence = gate.evidence().await?;
            Ok(Output::new(&evidence, &[], format!("{}\n", json!(evidence))))
        }
        AuditCommand::Hidden => {
            crate::person::need_terminal("audit hidden")?;
            let failures = gate.hidden_failures(crate::person::channel()).await?;
            let mut text = format!("{} failed.\n", count(failures.len(), "hidden test"));
            for failure in &failures {
                add_line!(text, "\n{}\n  {}", Plain(&failure.test), Plain(&failure.cause));
            }
            Ok(Output::new(&json!({ "failures": failures }), &[], text))
        }
        AuditCommand::Replay { file } => replay(&file),
        AuditCommand::Checkpoint => {
            let checkpoint = gate.checkpoint().await?;
            let reply = json!({ "checkpoint": checkpoint.to_string(), "length": checkpoint.length, "head": checkpoint.head, "mode": mode });
            Ok(Output::new(&reply, &[], format!("{checkpoint}\n")))
        }
        AuditCommand::Verify { checkpoint, .. } => {
            Ok(verified(&gate.verify_chain(parse(checkpoint)?).await?))
        }
    }
}

pub(crate) fn replay(file: &Path) -> Result<Output> {
    let bytes = std::fs::read(file).map_err(|error| crate::io_error(file, &error))?;
    let ruling = Evidence::from_json(&bytes)?.ruling()?;
    Ok(Output::new(&ruling, &ruling.findings, render::ruling(&ruling)))
}

pub(crate) fn verify_logs(dir: &Path, checkpoint: Option<String>) -> Result<Output> {
    Ok(verified(&cflow::verify_logs(dir, &Config::from_env()?, parse(checkpoint)?)?))
}

fn parse(checkpoint: Option<String>) -> Result<Option<Checkpoint>> {
    checkpoint.map(|text| text.parse()).transpose()
}

fn verified(report: &ChainReport) -> Output {
    let (style, word) = if report.ok { (GREEN, "INTACT") } else { (RED, "BROKEN") };
    let mut text = format!(
        "{style}{word}{style:#}  {}; {}\n",
        count(report.total as usize, "record"),
        guarantee(report.mode)
    );
    for place in &report.broken_at {
        add_line!(
            text,
            "  record {} {}: {}",
            place.position,
            Plain(format!("{} {}", place.ts, place.kind).trim()),
            place.reason
        );
    }
    let caveats = [
        (report.broken - report.broken_at.len() as u64, "Further breaks"),
        (report.legacy, "Records with no hash, for which nothing vouches"),
        (report.unkeyed, "Records that were written without the key"),
        (
            report.restarts,
            "Days that begin a new chain, so that a whole missing day would not show",
        ),
    ];
    for (number, what) in caveats {
        if number > 0 {
            add_line!(text, "  {what}: {number}");
        }
    }
    Output::new(report, &Vec::from_iter(report.finding()), text)
}

fn guarantee(mode: Mode) -> &'static str {
    if mode == Mode::Plain {
        "mode plain, which whoever can write the files could recompute"
    } else {
        "mode hmac"
    }
}

fn row(record: &Value) -> String {
    let field = |pointer: &str| record.pointer(pointer).and_then(Value::as_str);
    let gists = [
        "/verdict",
        "/outcome",
        "/card/goal",
        "/text",
        "/reason",
        "/findings/0",
        "/findings/0/code",
        "/runs/0/stage",
        "/role",
    ];
    let gist: String = gists
        .into_iter()
        .find_map(field)
        .unwrap_or_default()
        .chars()
        .take(MAX_GIST_CHARS)
        .collect();
    let [time, session, by, kind] =
        ["/ts", "/sessionID", "/by", "/kind"].map(|it| Plain(field(it).unwrap_or("?")).to_string());
    let time = time.get(11..19).unwrap_or(&time);
    format!(
        "{DIM}{:>5} {time}{DIM:#} {session:<12} {by:<8} {kind:<17} {}\n",
        record["seq"].to_string(),
        Plain(&gist)
    )
}
