//! Findings, and the one error type that carries them.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fields::Fields;
use crate::{Code, Digest, Severity};

/// The result of any cflow operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// One thing that cflow found, with what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    /// The stable name of this kind of finding.
    pub code: Code,
    /// How much it weighs.
    pub severity: Severity,
    /// The path, test, field or line that it is about.
    pub subject: String,
    /// What was found.
    pub message: String,
    /// The next step.
    pub next: String,
    /// Present when a person may release the finding: names exactly what they would approve.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<Digest>,
    /// What the command printed, where that helps to explain the finding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// The values in the message, by name. Some refusals of bad input have none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub fields: Fields,
    /// Where in a flow or a file it stands. The schemas of the gate's tools omit it.
    #[serde(flatten)]
    #[schemars(skip)]
    pub location: Option<Box<Location>>,
}

/// A place in a flow, or in a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Location {
    /// A JSON Pointer into the flow file or draft. Empty for a file of the project.
    pub pointer: String,
    /// The step that it belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node_id: Option<String>,
    /// The file, unless it is a flow that was read from none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line in that file, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// The column in that line, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<u64>,
}

impl Finding {
    /// A finding with the severity of its code.
    pub fn new(
        code: Code,
        subject: impl fmt::Display,
        message: impl Into<String>,
        next: impl Into<String>,
    ) -> Self {
        Self {
            code,
            severity: code.severity(),
            subject: subject.to_string(),
            message: message.into(),
            next: next.into(),
            approval: None,
            output: None,
            fields: None,
            location: None,
        }
    }

    /// Lets a person release this finding for as long as `context` stays the same.
    #[must_use]
    pub fn releasable(mut self, context: Digest) -> Self {
        self.approval = Some(Digest::of_json(&(self.code, &self.subject, context)));
        self
    }

    /// Whether the finding stands in the way of a pass.
    pub fn blocks(&self) -> bool {
        self.severity > Severity::Note
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Location { file: Some(file), line: Some(line), .. }) = self.location.as_deref()
        {
            write!(f, "{file}:{line}: ")?;
        }
        write!(f, "{} {}: {}", self.code, self.subject, self.message)
    }
}

/// A refusal or a fault: one or more findings, the worst first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    // Never empty.
    pub(crate) findings: Vec<Finding>,
}

impl Error {
    /// An error of one finding.
    pub fn new(
        code: Code,
        subject: impl fmt::Display,
        message: impl Into<String>,
        next: impl Into<String>,
    ) -> Self {
        Finding::new(code, subject, message, next).into()
    }

    /// Refuses with all of `findings` if any of them blocks, and hands them back otherwise.
    pub fn unless_clear(mut findings: Vec<Finding>) -> Result<Vec<Finding>> {
        if !findings.iter().any(Finding::blocks) {
            return Ok(findings);
        }
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        Err(Self { findings })
    }

    /// The finding that decides the refusal.
    pub fn worst(&self) -> &Finding {
        &self.findings[0]
    }

    /// The code of the worst finding.
    pub fn code(&self) -> Code {
        self.worst().code
    }

    /// Every finding, the worst first.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }
}

impl From<Finding> for Error {
    fn from(finding: Finding) -> Self {
        Self { findings: vec![finding] }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.worst(), self.worst().next)
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use super::*;

    fn finding(code: Code) -> Finding {
        Finding::new(code, "subject", "message", "next")
    }

    #[test]
    fn the_worst_finding_leads_and_none_is_lost() {
        let findings = [Code::NoScope, Code::Refactor, Code::OutOfScope].map(finding);
        let error = Error::unless_clear(findings.to_vec()).unwrap_err();
        assert_eq!(error.code(), Code::OutOfScope);
        assert_eq!(error.findings().len(), 3);
    }

    #[test]
    fn notes_alone_refuse_nothing() {
        assert_eq!(Error::unless_clear(vec![finding(Code::NoScope)]).unwrap().len(), 1);
    }
}
