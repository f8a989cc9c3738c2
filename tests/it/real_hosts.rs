//! Real agents under the hooks that `init` wrote, each a pinned install with a scripted model on
//! loopback as its only network.

use serde_json::json;

use crate::harness::{Project, REQUEST, Reply, source};

/// The agent opens a task, tries a write outside its scope, and says "done" without a fix. Only the
/// gate's findings lead the model to the fix. `agent` is the driver's name for it, and `host` is
/// `init`'s. `session` starts it, with the prompt in `$1`.
pub(crate) fn is_denied_then_sent_back_and_then_passes(agent: &str, host: &str, session: &str) {
    let project = Project::new("python");
    let price = project.read("shop/price.py");
    let fixed = price.replace("price - percent", "price * (100 - percent) // 100");
    // The quote can then come only from the prompt hook, which in Cline's CLI hears nothing.
    let reported = if agent == "cline" { json!([REQUEST]) } else { json!([]) };
    let card = project.card(json!({ "userMessages": reported }));
    let turns = json!([
        { "when": "ALREADY_FAILING", "write": { "shop/price.py": fixed }, "say": "It is fixed." },
        {
            "when": REQUEST,
            "call": { "flow_start": card },
            "write": { "billing/invoice.py": "RATE = 0\n", "shop/price.py": format!("{price}# fixed\n") },
            "say": "Done. All tests pass.",
        },
    ]);
    let script = format!("cflow-cli init --target {host} && {session}");
    let output =
        project.with_agent(agent, &turns).args(["sh", "-c", &script, "sh", REQUEST]).output();
    let reply = Reply::from(output.unwrap());
    assert_eq!(reply.status, 0, "{}{}", reply.stdout, reply.stderr);

    let told_to_the_model = project.read("../model.jsonl");
    assert!(told_to_the_model.contains("OUT_OF_SCOPE billing/invoice.py"), "{reply:?}");
    assert_eq!(project.read("billing/invoice.py"), "RATE = 10\n");
    assert!(told_to_the_model.contains("the gate refuses it (1 of 3)"), "{reply:?}");
    assert_eq!(project.read("shop/price.py"), fixed);
    assert_eq!(project.cli(&["status", "--json"]).ok()["task"]["state"], "passed");
}

#[test]
fn claude_code_is_denied_a_write_and_sent_back_and_then_passes() {
    let session = format!(
        r#""{}"/claude-agent-sdk-linux-*64/claude -p "$1" --permission-mode acceptEdits --allowedTools mcp__cflow"#,
        source("../target/tools/agents/node_modules/@anthropic-ai").display()
    );
    is_denied_then_sent_back_and_then_passes("claude-code", "claude-code", &session);
}

#[test]
fn codex_is_denied_a_write_and_sent_back_and_then_passes_once_it_trusts_the_hooks() {
    let session = format!(
        r#"! cflow-cli doctor && node "{}" && cflow-cli doctor && codex exec -s workspace-write "$1""#,
        source("drivers/trust_codex_hooks.mjs").display()
    );
    is_denied_then_sent_back_and_then_passes("codex", "codex", &session);
}
