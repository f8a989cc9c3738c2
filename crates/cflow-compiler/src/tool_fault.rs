//! What can be wrong with the `toolInput` of a built-in tool.

use std::fmt;

use crate::Repeat;
use crate::problems::Message;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ToolFault {
    /// The input lacks the tool's shape, or there is no such tool. It holds the reason.
    Unreadable(String),
    NoCommand,
    NoQuestion,
    NoFlow,
    NoFiles,
    NoMaxRounds,
    BadVariable,
    VariablesNotText,
    NoChars,
    UnknownEncoding,
    RoundsOutOfRange,
    IsWithoutUntil,
    UntilIsNoName,
}

impl ToolFault {
    /// The message of its finding. `setting` is the key of `toolInput` that is at fault.
    pub(crate) fn message(&self) -> Message {
        let text = format!("The tool cannot be called: {self}.");
        let blank = |text: String, setting: &str| {
            Message::with_variant("setting-blank", text).with_field("setting", setting)
        };
        match self {
            Self::Unreadable(reason) => {
                Message::with_variant("settings-unreadable", text).with_field("said", reason)
            }
            Self::NoCommand => blank(text, "command"),
            Self::NoQuestion => blank(text, "question"),
            Self::NoFlow => blank(text, "flow"),
            Self::NoFiles => blank(text, "paths"),
            Self::NoMaxRounds => blank(text, "max"),
            Self::IsWithoutUntil => blank(text, "until"),
            Self::BadVariable => Message::with_variant("variable-unusable", text),
            Self::VariablesNotText => {
                Message::with_variant("variables-not-text", text).with_field("setting", "env")
            }
            Self::NoChars => Message::with_variant("no-characters", text),
            Self::UnknownEncoding => Message::with_variant("encoding-unknown", text),
            Self::RoundsOutOfRange => Message::with_variant("setting-out-of-range", text)
                .with_field("setting", "max")
                .with_field("min", 1)
                .with_field("max", Repeat::MAX_ROUNDS),
            Self::UntilIsNoName => {
                Message::with_variant("setting-no-name", text).with_field("setting", "until")
            }
        }
    }
}

impl fmt::Display for ToolFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unreadable(reason) => reason.as_str(),
            Self::NoCommand => "the command is blank",
            Self::NoQuestion => "the question is blank",
            Self::NoFlow => "it names no flow",
            Self::NoFiles => "no file is listed",
            Self::NoMaxRounds => "missing field `max`",
            Self::BadVariable => "a variable's name is not usable, or there is a zero byte",
            Self::VariablesNotText => "`env` must map each name to a string",
            Self::NoChars => "`maxChars` is 0",
            Self::UnknownEncoding => "the encoding is unknown",
            Self::RoundsOutOfRange => "`max` must be from 1 to 10000",
            Self::IsWithoutUntil => "`is` needs `until`",
            Self::UntilIsNoName => "`until` names a field, and `is` the value that it must have",
        })
    }
}
