//! The hooks of agent hosts: what their payloads say, and the answers that they understand.

mod answer;
mod farewell;
mod host;
mod payload;

pub use answer::{Decision, HookReply};
pub use farewell::{Farewell, asks_to_fix_behaviour, is_about_failing_test, says_tests_pass};
pub use host::Host;
pub use payload::{HookCall, MAX_PAYLOAD_BYTES, Moment};

/// Starts all that a hook tells an agent. Some hosts feed that back as a prompt, and it must not
/// pass for the user's words.
pub const MARK: &str = "[cflow]";
