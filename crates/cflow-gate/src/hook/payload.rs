//! Reads what a host writes to its hook.

use cflow_core::{Code, Error, Result};
use serde_json::Value;

use super::{Host, MARK};

/// The largest payload. One holds the whole of a file that is about to be written.
pub const MAX_PAYLOAD_BYTES: usize = 64 << 20;

/// The tools that write files, in lower case and without underscores.
const EDITORS: &[&str] = &[
    "applypatch",
    "create",
    "createfile",
    "delete",
    "deletefile",
    "edit",
    "editfile",
    "editfiles",
    "editnotebook",
    "editnotebookfile",
    "editor",
    "inserteditintofile",
    "multiedit",
    "multireplacestringinfile",
    "notebookedit",
    "patch",
    "replace",
    "replaceinfile",
    "replacestringinfile",
    "strreplace",
    "write",
    "writefile",
    "writetofile",
];
const PATH_FIELDS: [&str; 8] = [
    "absolutePath",
    "filePath",
    "file_path",
    "files",
    "notebook_path",
    "path",
    "target_file",
    "target_notebook",
];
const PATCH_FIELDS: [&str; 4] = ["command", "input", "patch", "patchText"];
const PATCH_HEADINGS: [&str; 4] =
    ["*** Add File: ", "*** Delete File: ", "*** Move to: ", "*** Update File: "];

/// One call of a hook.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HookCall {
    /// The host that wrote it. Cursor and VS Code also run the hooks of Claude Code.
    pub host: Host,
    /// The host's name for the conversation.
    pub conversation: Option<String>,
    /// The folder in which the agent works.
    pub folder: Option<String>,
    /// What is happening.
    pub moment: Moment,
    /// The host's name for that. Programs that share a `Host` may need different answers.
    pub(super) event: String,
}

/// What is happening in a conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Moment {
    /// A turn begins: with the user's words, or with none if a program began it.
    Prompt(Option<String>),
    /// A tool is about to write these paths. Most tools write none.
    Edit(Vec<String>),
    /// The agent wants to end its turn.
    #[non_exhaustive]
    Stop {
        /// Its last message, if the host passes that on.
        message: Option<String>,
        /// Whether a hook has already sent it back in this turn.
        is_repeat: bool,
    },
    /// A turn ends that the user broke off, or that was none of the user's.
    Aside,
}

impl HookCall {
    /// Whether there is anything to decide. A gate that cannot be opened holds up no other call.
    pub fn needs_gate(&self) -> bool {
        match &self.moment {
            Moment::Prompt(text) => text.is_some(),
            Moment::Edit(paths) => !paths.is_empty(),
            Moment::Stop { .. } => true,
            Moment::Aside => false,
        }
    }
}

impl Host {
    /// Reads the payload of a hook that was set up for this host.
    pub fn read(self, payload: &[u8]) -> Result<HookCall> {
        if payload.len() > MAX_PAYLOAD_BYTES {
            let next = "Write the file in smaller pieces.";
            return Err(Error::new(Code::TooLarge, "payload", "It is longer than 64 MiB.", next));
        } else if !self.has_hooks() {
            return Err(Error::new(Code::BadUsage, self, "It has no hooks.", "Name another host."));
        }
        let payload =
            parse(payload).map_err(|error| self.refusal(&format!("is not JSON: {error}")))?;
        let host = self.writer_of(&payload);
        let first = |pointers: &[&str]| text_at(&payload, pointers).map(str::to_owned);
        let event =
            first(&["/hook_event_name", "/hookEventName", "/hookName", "/agent_action_name"]);
        let event = event.ok_or_else(|| host.refusal("names no event"))?;
        Ok(HookCall {
            host,
            conversation: first(&[
                "/conversation_id",
                "/session_id",
                "/sessionId",
                "/taskId",
                "/trajectory_id",
            ]),
            folder: first(&["/cwd", "/workspace_roots/0", "/workspaceRoots/0"]),
            moment: host.moment(&event, &payload)?,
            event,
        })
    }

    fn writer_of(self, payload: &Value) -> Self {
        match self {
            Self::ClaudeCode if payload.get("cursor_version").is_some() => Self::Cursor,
            Self::ClaudeCode
                if payload.get("timestamp").is_some()
                    && payload.get("permission_mode").is_none() =>
            {
                Self::VsCode
            }
            host => host,
        }
    }

    fn moment(self, event: &str, payload: &Value) -> Result<Moment> {
        // Codex asks its model for a title in a conversation of its own, which keeps no transcript.
        let is_side_request =
            self == Self::Codex && payload.get("transcript_path").is_some_and(Value::is_null);
        match event {
            // Cline's CLI reports what is added to a run, and never the prompt that began it. To hear
            // only that would leave a card nothing to quote.
            "prompt_submit" => Ok(Moment::Prompt(None)),
            "UserPromptSubmit" | "BeforeAgent" | "beforeSubmitPrompt" | "pre_user_prompt" => {
                let places = ["/prompt", "/userPromptSubmit/prompt", "/tool_info/user_prompt"];
                let text = places.iter().find_map(|place| payload.pointer(place)?.as_str());
                let text = text.ok_or_else(|| self.refusal("holds no prompt"))?;
                let is_reminder = self == Self::Cline && text.starts_with("[SYSTEM]");
                let is_users =
                    !is_side_request && !is_reminder && !text.trim_start().starts_with(MARK);
                Ok(Moment::Prompt(is_users.then(|| text.to_owned())))
            }
            // Cline has no stop hook that it waits for, but an unattended run ends with this tool.
            // It does not say if this is a repeat, and itself ends a run after three failed calls.
            "tool_call" if payload["tool_call"]["name"] == "submit_and_exit" => {
                let message = text_at(payload, &["/tool_call/input/summary"]);
                Ok(Moment::Stop { message: message.map(str::to_owned), is_repeat: false })
            }
            "PreToolUse" | "BeforeTool" | "preToolUse" | "tool_call" => {
                let tool =
                    text_at(payload, &["/tool_name", "/preToolUse/toolName", "/tool_call/name"]);
                let tool = tool.ok_or_else(|| self.refusal("names no tool"))?;
                let inputs = ["/tool_input", "/preToolUse/parameters", "/tool_call/input"];
                let input = inputs.iter().find_map(|place| payload.pointer(place));
                self.edit(tool, input.unwrap_or(&Value::Null))
            }
            "pre_write_code" => self.edit("write", &payload["tool_info"]),
            "Stop" | "AfterAgent" | "stop" => {
                let was_broken_off =
                    text_at(payload, &["/status"]).is_some_and(|it| it != "completed");
                if is_side_request || was_broken_off {
                    return Ok(Moment::Aside);
                }
                let message = text_at(payload, &["/last_assistant_message", "/prompt_response"]);
                Ok(Moment::Stop {
                    message: message.map(str::to_owned),
                    is_repeat: payload["stop_hook_active"] == true
                        || payload["loop_count"].as_u64() > Some(0),
                })
            }
            _ => Err(self
                .refusal(&format!("is of the event `{event:.60}`, which cflow does not handle"))),
        }
    }

    fn edit(self, tool: &str, input: &Value) -> Result<Moment> {
        let patches =
            || PATCH_FIELDS.iter().filter_map(|it| input[it].as_str()).chain(input.as_str());
        if !EDITORS.contains(&&*tool.to_lowercase().replace('_', "")) {
            // Codex also takes a patch as a shell command. What other commands write cannot be told.
            let shell_patches = patches().filter(|it| it.trim_start().starts_with("apply_patch"));
            return Ok(Moment::Edit(shell_patches.flat_map(patched_paths).collect()));
        }
        // One of Copilot's editing tools also reads.
        if input["command"] == "view" {
            return Ok(Moment::Edit(Vec::new()));
        }
        let replacements = input["replacements"].as_array().into_iter().flatten();
        let mut paths: Vec<_> =
            [input].into_iter().chain(replacements).flat_map(named_paths).collect();
        paths.extend(patches().flat_map(patched_paths));
        if paths.is_empty() {
            return Err(self.refusal(&format!("names no file for the tool `{tool}`")));
        }
        Ok(Moment::Edit(paths))
    }

    fn refusal(self, fault: &str) -> Error {
        Error::new(
            Code::BadHookPayload,
            format!("hook {self}"),
            format!("The payload {fault}."),
            format!(
                "Run `cflow-cli init --target {self}` again. If that changes nothing, upgrade cflow."
            ),
        )
    }
}

/// JavaScript hosts may cut a text between the halves of a character, which Rust refuses.
fn parse(payload: &[u8]) -> serde_json::Result<Value> {
    let payload = &*cflow_core::decode(payload);
    serde_json::from_str(payload)
        .or_else(|_| serde_json::from_str(&without_half_characters(payload)))
}

fn without_half_characters(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut whole, mut rest) = (String::new(), json);
    while let Some(at) = rest.find('\\') {
        whole += &rest[..at];
        rest = &rest[at..];
        let (kept, length) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => (&rest[..12], 12),
            (Some(0xD800..0xE000), _) => ("\u{FFFD}", 6),
            _ if rest.starts_with("\\\\") => (&rest[..2], 2),
            _ => (&rest[..1], 1),
        };
        whole += kept;
        rest = &rest[length..];
    }
    whole + rest
}

/// The first text at one of `pointers` that is not empty.
fn text_at<'a>(payload: &'a Value, pointers: &[&str]) -> Option<&'a str> {
    pointers.iter().find_map(|place| payload.pointer(place)?.as_str().filter(|it| !it.is_empty()))
}

fn named_paths(input: &Value) -> impl Iterator<Item = String> {
    let values = PATH_FIELDS.iter().flat_map(|field| match &input[field] {
        Value::Array(values) => values.as_slice(),
        value => std::slice::from_ref(value),
    });
    values.filter_map(Value::as_str).filter(|path| !path.is_empty()).map(str::to_owned)
}

fn patched_paths(patch: &str) -> impl Iterator<Item = String> {
    let path = |line: &str| {
        let path = PATCH_HEADINGS.iter().find_map(|it| line.trim_start().strip_prefix(it))?;
        Some(path.trim().to_owned())
    };
    patch.lines().filter_map(path)
}
