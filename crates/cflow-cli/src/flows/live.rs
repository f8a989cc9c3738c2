//! A run's progress on standard error: a line for each thing that happens to a step, and in a
//! terminal one more that says what is running.

use std::collections::BTreeMap;
use std::io::{IsTerminal, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use cflow::Workspace;
use cflow::flows::{RunEvent, StepState, StepStatus};

use super::summary;
use crate::progress::{CLEAR_LINE, MAX_LIVE_CHARS};
use crate::render::{DIM, Plain, gist};

/// The running steps by run and id, each with its start and what it last did.
type Running = Mutex<BTreeMap<(String, String), (Instant, String)>>;

pub(super) fn say(line: &str) {
    if std::io::stderr().is_terminal() {
        let _ = write!(std::io::stderr(), "{CLEAR_LINE}");
    }
    let _ = anstream::stderr().write_all(format!("{line}\n").as_bytes());
}

pub(super) fn follow(workspace: &Workspace) -> Workspace {
    let (running, is_live) = (Arc::new(Running::default()), std::io::stderr().is_terminal());
    let shown = Arc::downgrade(&running);
    if is_live {
        tokio::spawn(async move {
            while let Some(running) = shown.upgrade() {
                show(&running);
                drop(running);
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
        });
    }
    let last_run = Mutex::new(String::new());
    workspace.with_progress(move |event| {
        let (run_id, above) = match &event.within {
            Some(within) => (&within.run_id, format!("{}/", within.step)),
            None => (&event.run_id, String::new()),
        };
        let line = line(event, &above, is_live);
        if line.is_some() || event.r#type == "run.started" {
            let mut last = last_run.lock().unwrap_or_else(PoisonError::into_inner);
            if *last != *run_id {
                say(&format!("{DIM}{run_id}{DIM:#}"));
                last.clone_from(run_id);
            }
        }
        if let Some(step) = &event.step {
            let (key, mut running) = (
                (run_id.clone(), format!("{above}{}", step.id)),
                running.lock().unwrap_or_else(PoisonError::into_inner),
            );
            if step.status != StepStatus::Running {
                running.remove(&key);
            } else if let Some(title) = event.data["title"].as_str() {
                running.entry(key).and_modify(|(_, last)| *last = title.into());
            } else {
                running.entry(key).or_insert_with(|| (Instant::now(), String::new()));
            }
        }
        if let Some(line) = line {
            say(&line);
        }
    })
}

fn show(running: &Running) {
    let running = running.lock().unwrap_or_else(PoisonError::into_inner);
    let steps = running
        .iter()
        .take(5)
        .map(|((_, id), (since, last))| format!("{id} {} s {last}", since.elapsed().as_secs()));
    let line =
        gist(&Plain(&steps.collect::<Vec<_>>().join(" | ")).to_string(), MAX_LIVE_CHARS / 2 + 20);
    if !line.is_empty() {
        let _ = write!(std::io::stderr(), "{CLEAR_LINE}");
        let _ = write!(anstream::stderr(), "{DIM}  … {line}{DIM:#}");
    }
}

fn line(
    RunEvent { r#type, data, step, .. }: &RunEvent,
    above: &str,
    is_live: bool,
) -> Option<String> {
    let text = |field: &str| data[field].as_str().unwrap_or_default();
    let Some(step) = step.as_ref().filter(|step| !step.id.starts_with('$')) else {
        return match r#type.as_str() {
            "run.stopping" => Some(format!(
                "{DIM}  stopping: {}{DIM:#}",
                Plain(data["error"]["message"].as_str()?)
            )),
            _ => None,
        };
    };
    let remark = match r#type.as_str() {
        "node.completed" | "node.failed" | "node.retry" | "node.waiting" | "node.inactive"
        | "node.blocked" | "node.interrupted" | "node.parked" => {
            return Some(summary::step(step, above));
        }
        "node.started" if !is_live && is_work(step) => "started".into(),
        "node.expanded" => format!("{} items", data["count"]),
        "flow.started" => format!("round {}", data["round"].as_u64()?),
        "flow.branch" => format!("branch {}", text("branch")),
        "step.taken" => format!("runs on {}", text("worker")),
        "step.returned" => format!("came back from {}", text("worker")),
        "step.delayed" => format!("{} {}: {}", text("code"), text("subject"), text("message")),
        "tree.waiting" => "waiting for another run to leave the work tree".into(),
        "gate.run" if data["passed"] == 0 && data["failed"] == 0 => {
            format!("gate: {}, exit code {}", text("stage"), data["exitCode"])
        }
        "gate.run" => {
            format!("gate: {}, {} passed, {} failed", text("stage"), data["passed"], data["failed"])
        }
        "gate.tester" => format!("tester: wrote {}, which fail on the old code", data["files"]),
        "gate.reviewed" => format!(
            "review: {} {}",
            if data["approve"] == true { "approved." } else { "rejected." },
            text("reason")
        ),
        "gate.refused" => format!(
            "gate: try {} of {} refused, {}",
            data["try"],
            data["of"],
            data["findings"][0]["code"].as_str()?
        ),
        "gate.passed" => format!("gate: passed ({})", text("proof")),
        "step.trace" if text("status") == "denied" => {
            format!("denied {}: {}", text("title"), text("detail"))
        }
        _ => return None,
    };
    let path = format!("{above}{}", step.id);
    Some(format!("{DIM}  · {}  {}{DIM:#}", Plain(&path), Plain(&gist(&remark, 160))))
}

fn is_work(step: &StepState) -> bool {
    step.kind == Some(cflow::flows::NodeKind::CfCall)
}
