//! Hook payloads: each is read or refused with a reason, no file that one names for a write is
//! lost, and a refusal is never answered as an allowance is.

use cflow_gate::hook::{Decision, Farewell, HookReply, Host, MARK, Moment};
use serde_json::{Value, json};

use crate::assert_explained;

pub(crate) fn run(payload: &[u8]) {
    for &host in Host::ALL {
        let call = match host.read(payload) {
            Ok(call) => call,
            Err(error) => {
                assert_explained(error.findings());
                assert_eq!(HookReply::unreadable(host, &error).status, 2);
                continue;
            }
        };
        let refusal = call.answer(&Decision::Refuse("No.".into()));
        assert_ne!(refusal, call.answer(&Decision::Allow));
        assert!(
            refusal.stdout.is_empty() || serde_json::from_str::<Value>(&refusal.stdout).is_ok()
        );
        match call.moment {
            Moment::Prompt(Some(text)) => {
                assert!(!text.starts_with(MARK), "our words are the user's")
            }
            Moment::Stop { message: Some(message), .. } => _ = Farewell::of(&message),
            _ => {}
        }
    }
    assert_path_is_kept(&String::from_utf8_lossy(payload));
}

/// Whatever the path and the content hold, even beside half a character.
fn assert_path_is_kept(text: &str) {
    let path = format!("a{text}");
    let input = json!({ "file_path": path, "content": text });
    let payload = format!(
        r#"{{"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {input}, "cut": "\ud83d"}}"#
    );
    let moment = Host::ClaudeCode.read(payload.as_bytes()).map(|call| call.moment);
    assert_eq!(moment, Ok(Moment::Edit(vec![path])));
}
