//! Plans, runs and batches, for a person.

use anstyle::Style;
use cflow::flows::{
    BatchReport, BatchSummary, Checked, Exact, FlowPlan, Listing, RunMode, RunReport, RunStatus,
    RunSummary, Spent, StepState, StepStatus,
};
use cflow::{Code, Finding};
use serde_json::{Value, json};

use crate::Output;
use crate::render::{self, DIM, GREEN, Plain, RED, YELLOW, add_line, count, gist, table};

const MAX_VALUE_LINES: usize = 60;
/// Of the findings of one try, and of the witnesses of one step.
const MAX_LISTED: usize = 5;

pub(super) fn checked(checked: Checked, as_graph: bool) -> Output {
    let Checked { plan, warnings, programs, .. } = checked;
    let graph = as_graph.then(|| plan.mermaid());
    let text = graph.clone().unwrap_or_else(|| {
        let steps =
            count(plan.nodes.iter().filter(|it| !it.node.id.starts_with('$')).count(), "step");
        let hashes = format!(
            "{DIM}contentHash {}\nplanHash    {}{DIM:#}",
            plan.content_hash, plan.plan_hash
        );
        format!(
            "{GREEN}OK{GREEN:#}  {}, {steps}\n{hashes}\n{}",
            Plain(&plan.flow_id),
            render::findings(&warnings)
        )
    });
    #[derive(serde::Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Reply<'a, P> {
        flow_id: &'a str,
        content_hash: cflow::Digest,
        plan_hash: cflow::Digest,
        warnings: &'a [Finding],
        #[serde(skip_serializing_if = "Option::is_none")]
        graph: Option<String>,
        plan: &'a FlowPlan,
        programs: P,
    }
    let FlowPlan { flow_id, content_hash, plan_hash, .. } = &plan;
    let reply = Reply {
        flow_id,
        content_hash: *content_hash,
        plan_hash: *plan_hash,
        warnings: &warnings,
        graph,
        plan: &plan,
        programs,
    };
    Output::new(&reply, &[], text)
}

/// A run whose steps were shown as they went.
pub(super) fn run(run: &RunReport) -> Output {
    describe(run, String::new())
}

pub(super) fn run_with_steps(run: &RunReport) -> Output {
    let mut steps = String::new();
    for state in run.steps.iter().filter(|it| !it.id.starts_with('$')) {
        steps += &step(state, "");
        if let Some(child) = run.children.get(&state.id) {
            let round = child.round.map(|round| format!(", round {round}")).unwrap_or_default();
            steps += &format!("  {DIM}{}{round}{DIM:#}", child.run_id);
        }
        if let Some(worker) = run.workers.get(&state.id) {
            steps += &format!("  {DIM}on {}{DIM:#}", Plain(worker));
        }
        steps.push('\n');
        for refused in run.refusals.iter().filter(|it| it.step == state.id) {
            for finding in refused.findings.iter().take(MAX_LISTED) {
                let why = gist(&finding.to_string().replace('\n', " "), 160);
                add_line!(steps, "      try {} of {}: {}", refused.r#try, refused.of, Plain(&why));
            }
        }
    }
    describe(run, steps)
}

/// What showed that the gated step `step` did its work.
fn proof(step: &str, shown: &Value) -> String {
    let word = |value: &Value| Plain(&gist(value.as_str().unwrap_or_default(), 160)).to_string();
    let later_try = shown["tries"].as_u64().filter(|tries| *tries > 1);
    let later_try = later_try.map(|tries| format!(", on try {tries}")).unwrap_or_default();
    let mut text = format!("proof   {}: {}{later_try}\n", Plain(step), word(&shown["proof"]));
    for witness in shown["witnesses"].as_array().into_iter().flatten().take(MAX_LISTED) {
        add_line!(text, "        witness {}", word(witness));
    }
    if let review @ Value::Object(_) = &shown["review"] {
        add_line!(text, "        {} approved: {}", word(&review["agent"]), word(&review["reason"]));
    }
    text
}

fn describe(run: &RunReport, steps: String) -> Output {
    let (style, status) = (style_of(run.status), status(run).replace('-', " ").to_uppercase());
    let mut text = format!(
        "{style}{status}{style:#}  {}  {DIM}{}, {}{DIM:#}\n{steps}",
        Plain(&flow_name(run)),
        run.run_id,
        spent(run.spent)
    );
    if let Some(parent) = &run.parent {
        add_line!(text, "step    {} of {}", Plain(&parent.step), parent.run_id);
    }
    for (step, shown) in &run.proofs {
        text += &proof(step, shown);
    }
    let of_children = run.steps.iter().filter_map(|it| run.children.get(&it.id)?.branch.as_ref());
    for branch in run.branch.iter().chain(of_children) {
        add_line!(text, "branch  {}", Plain(branch));
    }
    text.extend(
        run.value.iter().map(|result| format!("\n{}", value(&result.value, MAX_VALUE_LINES))),
    );
    Output::new(run, &run.findings, text + &render::findings(&run.findings))
}

pub(super) fn status(run: &RunSummary) -> &'static str {
    if run.interrupted { "interrupted" } else { run.status.as_str() }
}

fn style_of(status: RunStatus) -> Style {
    match status {
        RunStatus::Completed => GREEN,
        RunStatus::Failed | RunStatus::Cancelled => RED,
        _ => YELLOW,
    }
}

fn spent(
    Spent { busy_ms, turns, tokens, cost_usd, turns_without_tokens, turns_without_cost, .. }: Spent,
) -> String {
    let amount = |known: Option<String>, gaps, unknown: &str| match known {
        Some(known) if gaps > 0 => format!("at least {known}"),
        known => known.unwrap_or_else(|| unknown.into()),
    };
    let tokens =
        amount(tokens.map(|it| format!("{it} tokens")), turns_without_tokens, "tokens unknown");
    let cost = amount(cost_usd.map(|it| format!("${it:.4}")), turns_without_cost, "cost unknown");
    if turns == 0 { seconds(busy_ms) } else { format!("{}, {tokens}, {cost}", seconds(busy_ms)) }
}

fn seconds(millis: u64) -> String {
    format!("{:.1} s", millis as f64 / 1000.0)
}

/// A line about `step`, whose path starts with `above`.
pub(super) fn step(step: &StepState, above: &str) -> String {
    let why = || {
        step.error
            .as_ref()
            .map_or_else(String::new, |it| format!("{} {}", it.code, gist(&it.message, 100)))
    };
    let (style, mark, remark) = match step.status {
        StepStatus::Completed => (
            GREEN,
            '✓',
            step.choice
                .as_ref()
                .map(|it| format!("→ {}: {}", it.case_id, gist(&it.reason, 100)))
                .unwrap_or_else(|| seconds(step.busy_ms)),
        ),
        StepStatus::Failed => (RED, '✗', why()),
        StepStatus::Retrying if step.error.is_none() => (YELLOW, '↻', "is taken up again".into()),
        StepStatus::Retrying => (YELLOW, '↻', format!("will be tried again. {}", why())),
        StepStatus::Waiting if step.parked => {
            (YELLOW, '?', "waits for another run, or for workers".into())
        }
        StepStatus::Waiting => (YELLOW, '?', "waits for a person".into()),
        StepStatus::NeedsReconciliation => (YELLOW, '!', "was interrupted".into()),
        StepStatus::Running => (YELLOW, '…', "running".into()),
        StepStatus::Cancelled => (RED, '✗', "cancelled".into()),
        StepStatus::Blocked => (DIM, '-', "blocked by a failure".into()),
        StepStatus::Inactive => (DIM, '-', "skipped".into()),
        _ => (DIM, ' ', "not started".into()),
    };
    let tries = if step.attempts > 1 { format!(" (try {})", step.attempts) } else { String::new() };
    format!(
        "  {style}{mark}{style:#} {}  {DIM}{}{tries}{DIM:#}",
        Plain(&format!("{above}{}", step.id)),
        Plain(remark.trim_end())
    )
}

/// Text as it is, and anything else as JSON.
pub(super) fn value(value: &Value, max_lines: usize) -> String {
    let whole = value.as_str().map_or_else(|| format!("{:#}", Exact(value)), Into::into);
    let width = if max_lines == usize::MAX { usize::MAX } else { 400 };
    let mut text: String = whole
        .lines()
        .take(max_lines)
        .map(|line| format!("{}\n", Plain(&gist(line, width))))
        .collect();
    if whole.lines().nth(max_lines).is_some() {
        add_line!(text, "{DIM}… `--json` prints it all.{DIM:#}");
    }
    text
}

pub(super) fn batch(batch: &BatchReport) -> Output {
    let rows = batch.rows.iter().map(|row| {
        let only_field =
            row.input.as_object().filter(|it| it.len() == 1).and_then(|it| it.values().next());
        let input = only_field.unwrap_or(&row.input);
        let reason = row
            .reason
            .as_ref()
            .or(row.not_delivered.as_ref())
            .map(|it| format!("{} {}: {}", it.code, it.subject, it.message.replace('\n', " ")));
        [
            row.run_id.clone(),
            gist(&input.as_str().map_or_else(|| Exact(input).to_string(), Into::into), 40),
            match &row.reason {
                Some(it) if it.code == Code::RunInterrupted && row.status == RunStatus::Running => {
                    "interrupted".into()
                }
                _ => row.status.as_str().into(),
            },
            row.proof.clone().unwrap_or_else(|| "-".into()),
            row.branch.clone().unwrap_or_else(|| "-".into()),
            gist(&reason.unwrap_or_default(), 160),
        ]
    });
    let mut text = table(["RUN", "INPUT", "OUTCOME", "PROOF", "BRANCH", "REASON"], rows);
    let done = batch.rows.iter().filter(|row| row.status == RunStatus::Completed).count();
    add_line!(
        text,
        "\n{done} of {} completed. {DIM}{}; `cflow-cli runs show RUN` has the details.{DIM:#}",
        batch.rows.len(),
        batch.batch_id
    );
    let (id, has) = (&batch.batch_id, |status| batch.rows.iter().any(|row| row.status == status));
    if has(RunStatus::NeedsReconciliation) {
        add_line!(
            text,
            "To run the interrupted steps again, and then the rest: cflow-cli runs resolve {id} --retry"
        );
    } else if has(RunStatus::Queued) || has(RunStatus::Running) {
        add_line!(text, "To carry it on: cflow-cli runs resume {id}");
    }
    let mut reasons: Vec<_> = batch.rows.iter().filter_map(|row| row.reason.clone()).collect();
    reasons.sort_by_key(|reason| std::cmp::Reverse(reason.severity));
    Output::new(&json!(batch), &reasons, text)
}

pub(super) fn batches(batches: &Listing<BatchSummary>) -> Output {
    let rows = batches.items.iter().map(|batch| {
        let runs =
            Vec::from_iter(batch.runs.iter().map(|(status, runs)| format!("{runs} {status}")));
        [batch.batch_id.clone(), batch.flow_id.clone(), minute(&batch.created_at), runs.join(", ")]
    });
    let text = match batches.items.len() {
        0 => "There is no batch here. `cflow-cli flow run FLOW --each FILE` makes one.\n".into(),
        _ => table(["BATCH", "FLOW", "STARTED (UTC)", "RUNS"], rows) + &more(batches.next_cursor),
    };
    Output::new(&json!({ "batches": batches.items, "nextCursor": batches.next_cursor }), &[], text)
}

pub(super) fn flow_name(run: &RunSummary) -> String {
    match run.mode {
        RunMode::Test => format!("{} (test)", run.flow_id),
        _ if run.flow_version == FlowPlan::UNPUBLISHED => run.flow_id.clone(),
        _ => format!("{}@{}", run.flow_id, run.flow_version),
    }
}

/// `2026-01-31 09:30`, from a time in JSON.
pub(super) fn minute(time: &str) -> String {
    format!("{:.16}", time.replace('T', " "))
}

pub(super) fn more(cursor: Option<i64>) -> String {
    cursor
        .map(|cursor| format!("{DIM}There are more: add `--cursor {cursor}`.{DIM:#}\n"))
        .unwrap_or_default()
}
