//! Puts a hook's decision in the words of its host.

use cflow_core::{Error, Finding};
use serde_json::{Value, json};

use super::{HookCall, Host, MARK, Moment};

const MAX_LISTED: usize = 10;
const MAX_MESSAGE_CHARS: usize = 1500;

/// What the gate makes of one call of a hook.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decision {
    /// Go on, and say nothing.
    Allow,
    /// Go on, and tell the agent this. Only for a prompt.
    Brief(String),
    /// Go on, and tell the user this.
    Notify(String),
    /// Deny the write, or send the agent back, and tell it why.
    Refuse(String),
}

impl Decision {
    /// `headline`, and then each of `findings` that blocks, with its next step.
    pub fn explain(headline: &str, findings: &[Finding]) -> String {
        let blocking: Vec<_> = findings.iter().filter(|it| it.blocks()).collect();
        let mut text = headline.to_owned();
        for it in blocking.iter().take(MAX_LISTED) {
            text += &format!(
                "\n- {} {}: {:.MAX_MESSAGE_CHARS$} Next: {}",
                it.code, it.subject, it.message, it.next
            );
        }
        if blocking.len() > MAX_LISTED {
            text += &format!("\n- and {} more", blocking.len() - MAX_LISTED);
        }
        text
    }
}

/// What the hook's process prints, and how it exits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HookReply {
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
    /// Its exit status.
    pub status: u8,
}

impl HookReply {
    /// The reply to a payload that could not be read. Every host takes status 2 as a refusal.
    pub fn unreadable(host: Host, error: &Error) -> Self {
        let text = format!("{MARK} {error}");
        let stdout = (host == Host::Cline).then(|| json!({ "cancel": true, "errorMessage": text }));
        Self {
            stdout: stdout.map(|it| it.to_string()).unwrap_or_default(),
            stderr: text,
            status: 2,
        }
    }
}

impl HookCall {
    /// What to do when the gate itself fails. Nothing is allowed in silence, and yet the user can
    /// still talk to the agent, and the agent can stop.
    pub fn decide_on_failure(&self, error: &Error) -> Decision {
        let explain = |headline| Decision::explain(headline, error.findings());
        match &self.moment {
            Moment::Edit(_) => Decision::Refuse(explain(
                "The gate failed, so the write is denied. Tell the user, who can run `cflow-cli doctor`.",
            )),
            Moment::Stop { is_repeat: false, .. } => Decision::Refuse(explain(
                "The gate failed, so your work is unproved. Correct the cause, or tell the user.",
            )),
            _ => Decision::Notify(explain(
                "The gate failed, and checked nothing. Run `cflow-cli doctor`.",
            )),
        }
    }

    /// `decision`, as the host that made this call reads it.
    pub fn answer(&self, decision: &Decision) -> HookReply {
        let text = match decision {
            Decision::Allow => String::new(),
            Decision::Brief(text) | Decision::Notify(text) | Decision::Refuse(text) => {
                format!("{MARK} {text}")
            }
        };
        let is_edit = matches!(self.moment, Moment::Edit(_));
        // The agent that Windsurf had before Devin Local.
        let is_cascade = matches!(&*self.event, "pre_user_prompt" | "pre_write_code");
        let stdout = match (self.host, decision) {
            (Host::Windsurf, Decision::Refuse(_)) if is_cascade => {
                return HookReply { stdout: String::new(), stderr: text, status: 2 };
            }
            (Host::Windsurf, _) if is_cascade => Value::Null,
            (Host::Windsurf, Decision::Refuse(_)) => json!({ "decision": "block", "reason": text }),

            // In Cline's CLI, `cancel` ends the run and tells nobody why. A call without its
            // arguments fails alone.
            (Host::Cline, Decision::Refuse(_)) if self.event == "tool_call" => {
                json!({ "cancel": false, "overrideInput": {}, "contextModification": text })
            }
            (Host::Cline, Decision::Refuse(_)) => json!({ "cancel": true, "errorMessage": text }),
            (Host::Cline, Decision::Allow) => json!({ "cancel": false }),
            (Host::Cline, _) => json!({ "cancel": false, "contextModification": text }),

            // Cursor has been seen to give the model the message that it documents as the user's.
            (Host::Cursor, Decision::Refuse(_)) if is_edit => {
                json!({ "permission": "deny", "agent_message": text, "user_message": text })
            }
            (Host::Cursor, Decision::Refuse(_)) => json!({ "followup_message": text }),
            // A hook that fails closed must always answer.
            (Host::Cursor, _) if is_edit => json!({ "permission": "allow" }),
            (Host::Cursor, _) if matches!(self.moment, Moment::Prompt(_)) => {
                json!({ "continue": true })
            }
            (Host::Cursor, _) => json!({}),

            // Saying "allow" would skip the host's own question to the user.
            (_, Decision::Allow) => Value::Null,
            // Copilot shows only a line of progress, and VS Code's older agent only `systemMessage`.
            (Host::VsCode, Decision::Notify(_)) => {
                json!({ "type": "progress", "message": text, "systemMessage": text })
            }
            (_, Decision::Notify(_)) => json!({ "systemMessage": text }),
            // Copilot reads the top level, and VS Code's older agent the inner object.
            (Host::VsCode, Decision::Brief(_)) => json!({
                "additionalContext": text,
                "hookSpecificOutput": { "hookEventName": "UserPromptSubmit", "additionalContext": text },
            }),
            (host, Decision::Brief(_)) => {
                let event = if host == Host::Gemini { "BeforeAgent" } else { "UserPromptSubmit" };
                json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } })
            }
            (Host::Gemini, Decision::Refuse(_)) => json!({ "decision": "deny", "reason": text }),
            (_, Decision::Refuse(_)) if is_edit => json!({ "hookSpecificOutput": {
                "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": text,
            } }),
            (Host::VsCode, Decision::Refuse(_)) => json!({
                "decision": "block",
                "reason": text,
                "hookSpecificOutput": { "hookEventName": "Stop", "decision": "block", "reason": text },
            }),
            (_, Decision::Refuse(_)) => json!({ "decision": "block", "reason": text }),
        };
        // These two have no field for a notice, and log standard error.
        let is_unsaid =
            (self.host == Host::Cursor || is_cascade) && !matches!(decision, Decision::Refuse(_));
        HookReply {
            stdout: if stdout.is_null() { String::new() } else { stdout.to_string() },
            stderr: if is_unsaid { text } else { String::new() },
            status: 0,
        }
    }
}
