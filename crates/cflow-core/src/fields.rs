//! The values in a finding's message, by name, from which a program can word it in its own way.
//!
//! Three names mean the same everywhere. `variant` tells apart the things that one code can say,
//! and decides which other names there are. `said` is what a command, an agent or a person said.
//! `causes` lists the findings that led to this one.

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::{Error, Finding, StepError};

/// Boxed, since most findings have none and a finding is a common error type.
pub(crate) type Fields = Option<Box<Map<String, Value>>>;

const VARIANT: &str = "variant";
const SAID: &str = "said";
const CAUSES: &str = "causes";

fn set(fields: &mut Fields, name: &str, value: impl Serialize) {
    let value = serde_json::to_value(value).unwrap_or_default();
    fields.get_or_insert_default().insert(name.to_owned(), value);
}

impl Finding {
    /// Gives a value of the message by name.
    #[must_use]
    pub fn with_field(mut self, name: &str, value: impl Serialize) -> Self {
        set(&mut self.fields, name, value);
        self
    }

    /// Says which of its code's messages this is.
    #[doc(hidden)]
    #[must_use]
    pub fn with_variant(self, variant: &str) -> Self {
        self.with_field(VARIANT, variant)
    }

    /// Lists the findings that the message repeats.
    #[doc(hidden)]
    #[must_use]
    pub fn with_causes<'a>(self, causes: impl IntoIterator<Item = &'a Finding>) -> Self {
        self.with_field(CAUSES, Vec::from_iter(causes.into_iter().map(as_cause)))
    }

    /// Ends the message with what a program or a person `said`, or with a full stop if nothing.
    #[doc(hidden)]
    #[must_use]
    pub fn quoting(mut self, said: &str) -> Self {
        if said.is_empty() {
            self.message.push('.');
            return self;
        }
        self.message = format!("{}: {said}", self.message);
        self.with_field(SAID, said)
    }
}

/// Each of these is about the worst finding.
impl Error {
    /// Gives a value of the message by name.
    #[doc(hidden)]
    #[must_use]
    pub fn with_field(mut self, name: &str, value: impl Serialize) -> Self {
        set(&mut self.findings[0].fields, name, value);
        self
    }

    /// Says which of its code's messages this is.
    #[doc(hidden)]
    #[must_use]
    pub fn with_variant(self, variant: &str) -> Self {
        self.with_field(VARIANT, variant)
    }

    /// Lists the findings that the message repeats.
    #[doc(hidden)]
    #[must_use]
    pub fn with_causes<'a>(self, causes: impl IntoIterator<Item = &'a Finding>) -> Self {
        self.with_field(CAUSES, Vec::from_iter(causes.into_iter().map(as_cause)))
    }
}

impl StepError {
    /// Gives a value of the message by name.
    #[must_use]
    pub fn with_field(mut self, name: &str, value: impl Serialize) -> Self {
        set(&mut self.fields, name, value);
        self
    }

    /// Says which of its code's messages this is.
    #[doc(hidden)]
    #[must_use]
    pub fn with_variant(self, variant: &str) -> Self {
        self.with_field(VARIANT, variant)
    }

    /// Lists the findings that the message repeats.
    #[doc(hidden)]
    #[must_use]
    pub fn with_causes<'a>(self, causes: impl IntoIterator<Item = &'a Finding>) -> Self {
        self.with_field(CAUSES, Vec::from_iter(causes.into_iter().map(as_cause)))
    }

    /// The failure of a part as that of the whole, with `place` before its message.
    #[doc(hidden)]
    #[must_use]
    pub fn passed_up(self, place: &str) -> Self {
        let cause = self.about("");
        let message = format!("{place} {}", self.message);
        Self { message, fields: None, ..self }.with_causes([&cause])
    }
}

/// Where the fields say it all, the message is left out: it would be repeated at every depth.
fn as_cause(finding: &Finding) -> Value {
    let mut cause = json!({ "code": finding.code, "subject": finding.subject });
    if let Some(fields) = &finding.fields {
        cause["fields"] = json!(fields);
    }
    if !finding.fields.as_ref().is_some_and(|fields| fields.contains_key(VARIANT)) {
        cause["message"] = json!(finding.message);
    }
    cause
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;
    use crate::Code;

    fn failure() -> StepError {
        StepError::new(Code::CommandFailed, "It ended with status 2.", "Run it.")
    }

    #[test]
    fn fields_are_absent_from_json_until_one_is_set_and_are_read_back() {
        assert_eq!(json!(failure()).get("fields"), None);
        assert_eq!(json!(failure().about("a")).get("fields"), None);
        let error = failure().with_field("status", 2);
        let finding = error.about("a");
        assert_eq!(json!(finding)["fields"], json!({ "status": 2 }));
        assert_eq!(Finding::deserialize(json!(finding)).unwrap(), finding);
        assert_eq!(StepError::deserialize(json!(error)).unwrap(), error);
    }

    #[test]
    fn a_quotation_ends_the_message_and_is_a_field() {
        let fails = |said| Finding::new(Code::TestFailed, "t", "It fails", "").quoting(said);
        assert_eq!((&*fails("").message, fails("").fields), ("It fails.", None));
        assert_eq!(fails("1 != 2").message, "It fails: 1 != 2");
        assert_eq!(json!(fails("1 != 2").fields), json!({ "said": "1 != 2" }));
    }

    #[test]
    fn a_refusal_keeps_its_fields_and_its_subject_as_a_steps_error() {
        let refusal = Error::from(failure().about("a")).with_field("status", 2);
        assert_eq!(json!(StepError::from(refusal).fields), json!({ "status": 2, "subject": "a" }));
    }

    #[test]
    fn a_failure_that_is_passed_up_has_the_first_as_its_cause() {
        let whole = failure().passed_up("Item 3 failed.");
        assert_eq!(whole.message, "Item 3 failed. It ended with status 2.");
        assert_eq!(json!(whole.fields)["causes"][0]["message"], "It ended with status 2.");
        let whole = failure().with_variant("command-ended").passed_up("Item 3 failed.");
        let fields = json!({ "variant": "command-ended" });
        let cause = json!({ "code": "COMMAND_FAILED", "subject": "", "fields": fields });
        assert_eq!(json!(whole.fields), json!({ "causes": [cause] }));
    }
}
