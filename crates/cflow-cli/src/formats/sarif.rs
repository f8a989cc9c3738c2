//! A result in SARIF 2.1.0.

use std::collections::BTreeSet;

use cflow::{
    ChangedPath, Checked, Code, Digest, Finding, Location, PlaceToRead, ReadReason, Result,
    Severity,
};
use serde_json::{Value, json};

use crate::explain;
use crate::render::is_for_review;

pub(super) fn render(result: &Result<Checked>) -> Value {
    let checked = result.as_ref().ok();
    // That no scope applies says nothing about the change, and would be an alert on every one.
    let findings = super::findings(result);
    let codes: BTreeSet<_> = findings.iter().map(|it| it.code).collect();
    let rules = codes.into_iter().map(|code| {
        rule(code.as_str(), level(code.severity()), code.meaning(), explain::page(code))
    });
    let ruling = checked.map(|it| &it.ruling).filter(|ruling| is_for_review(ruling));
    let places = ruling.map_or(&[][..], |ruling| &ruling.to_read.places);
    let reasons: BTreeSet<_> = places.iter().map(|place| place.reason).collect();
    let rules = rules.chain(reasons.into_iter().map(|reason| {
        let text = "A place that the tests do not vouch for, and that a reviewer should read.";
        rule(
            &rule_of(reason),
            "note",
            text,
            "It blocks nothing. Read the lines, or add a test for them.",
        )
    }));
    let paths = checked.map_or(&[][..], |it| &it.changes);
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "cflow", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(rules) } },
            "invocations": [{ "executionSuccessful": checked.is_some() }],
            "results": Vec::from_iter(findings.iter().map(|it| entry(it, paths)).chain(places.iter().map(|it| to_read(it, paths)))),
            "properties": { "outcome": checked.map(|it| it.ruling.outcome), "proof": checked.map(|it| it.ruling.proof), "toRead": ruling.map(|it| it.to_read.headline()) },
        }],
    })
}

fn rule(id: &str, level: &str, meaning: &str, help: &str) -> Value {
    json!({
        "id": id,
        "shortDescription": { "text": meaning },
        "fullDescription": { "text": meaning },
        "help": { "text": help, "markdown": help },
        "defaultConfiguration": { "level": level },
    })
}

fn entry(finding: &Finding, changed: &[ChangedPath]) -> Value {
    let Finding { code, severity, subject, message, next, .. } = finding;
    let text = format!("{subject}: {message}\nNext: {next}");
    let identity = Digest::of_json(&(code, subject));
    result_at(place(finding, changed), code.as_str(), level(*severity), &text, identity)
}

fn to_read(place: &PlaceToRead, changed: &[ChangedPath]) -> Value {
    let PlaceToRead { reason, path, line, name, .. } = place;
    let identity = Digest::of_json(&(reason, path, name));
    let line = line_in_diff(path, line.unwrap_or(1), changed);
    result_at((path, line), &rule_of(*reason), "note", &place.to_string(), identity)
}

/// Such as `READ_OLD_TEST`.
fn rule_of(reason: ReadReason) -> String {
    format!("READ_{}", json!(reason).as_str().unwrap_or_default().to_uppercase().replace('-', "_"))
}

fn result_at(
    (path, line): (&str, u64),
    rule: &str,
    level: &str,
    text: &str,
    identity: Digest,
) -> Value {
    // Square brackets would make a link, and braces a placeholder.
    let text = text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    json!({
        "ruleId": rule,
        "level": level,
        "message": { "text": text.replace('{', "{{").replace('}', "}}") },
        "locations": [{ "physicalLocation": {
            "artifactLocation": { "uri": uri(path), "uriBaseId": "%SRCROOT%" },
            "region": { "startLine": line, "startColumn": 1, "endLine": line, "endColumn": 2 },
        } }],
        "partialFingerprints": { "cflow/v1": identity.name(), "primaryLocationLineHash": identity.name() },
    })
}

/// Code scanning drops a result without a file, so one about no changed file stands at the first.
fn place<'a>(finding: &'a Finding, changed: &'a [ChangedPath]) -> (&'a str, u64) {
    if let Some(Location { file: Some(file), line: Some(line), .. }) = finding.location.as_deref() {
        return (file, *line);
    }
    if finding.code == Code::BadPolicy
        && let Some((path, line)) = finding.subject.rsplit_once(':')
    {
        return (path, line.parse().unwrap_or(1));
    }
    let named = finding.subject.split("::").next().unwrap_or_default();
    let with_lines = || changed.iter().find(|it| it.lines.iter().any(|lines| !lines.is_empty()));
    let file = changed.iter().find(|it| it.path == named).or_else(with_lines).or(changed.first());
    let file = file.map_or("cflow.toml", |it| &it.path);
    (file, line_in_diff(file, 1, changed))
}

/// A pull request shows only the results that stand in its diff. This is the first changed line of
/// `file` from the line `from` on, or else its last.
fn line_in_diff(file: &str, from: usize, changed: &[ChangedPath]) -> u64 {
    let hunks = changed.iter().find(|it| it.path == file).map_or(&[][..], |it| &it.lines);
    let line = match hunks.iter().find(|lines| lines.end > from) {
        Some(lines) => lines.start.max(from),
        None => hunks.last().map_or(from, |lines| lines.start),
    };
    line.max(1) as u64
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Note => "note",
        Severity::Hold => "warning",
        _ => "error",
    }
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    path.bytes().map(encode).collect()
}
