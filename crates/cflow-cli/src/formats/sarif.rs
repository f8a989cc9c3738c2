//! A result in SARIF 2.1.0.

use std::collections::BTreeSet;

use cflow::{Checked, Code, Digest, Finding, Location, PlaceToRead, ReadReason, Result, Severity};
use serde_json::{Value, json};

use crate::render::is_for_review;

pub(super) fn render(result: &Result<Checked>) -> Value {
    let checked = result.as_ref().ok();
    // That no scope applies says nothing about the change, and would be an alert on every one.
    let findings = || super::findings(result).iter().filter(|it| it.code != Code::NoScope);
    let codes: BTreeSet<_> = findings().map(|it| it.code).collect();
    let rules = codes.into_iter().map(|code| {
        json!({ "id": code, "shortDescription": { "text": code.meaning() }, "defaultConfiguration": { "level": level(code.severity()) } })
    });
    let ruling = checked.map(|it| &it.ruling).filter(|ruling| is_for_review(ruling));
    let places = ruling.map_or(&[][..], |ruling| &ruling.to_read.places);
    let reasons: BTreeSet<_> = places.iter().map(|place| place.reason).collect();
    let rules = rules.chain(reasons.into_iter().map(|reason| {
        let text = "A place that the tests do not vouch for, and that a reviewer should read.";
        json!({ "id": rule_of(reason), "shortDescription": { "text": text }, "defaultConfiguration": { "level": "note" } })
    }));
    let paths: Vec<_> = checked.iter().flat_map(|it| &it.changes).map(|it| &*it.path).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "cflow", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(rules) } },
            "invocations": [{ "executionSuccessful": checked.is_some() }],
            "results": Vec::from_iter(findings().map(|it| entry(it, &paths)).chain(places.iter().map(to_read))),
            "properties": { "outcome": checked.map(|it| it.ruling.outcome), "proof": checked.map(|it| it.ruling.proof), "toRead": ruling.map(|it| it.to_read.headline()) },
        }],
    })
}

fn entry(finding: &Finding, changed: &[&str]) -> Value {
    let Finding { code, severity, subject, message, next, .. } = finding;
    let text = format!("{subject}: {message}\nNext: {next}");
    let identity = Digest::of_json(&(code, subject));
    result_at(place(finding, changed), code.as_str(), level(*severity), &text, identity)
}

fn to_read(place: &PlaceToRead) -> Value {
    let PlaceToRead { reason, path, line, name, .. } = place;
    let identity = Digest::of_json(&(reason, path, name));
    let line = line.unwrap_or(1) as u64;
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
            "region": { "startLine": line },
        } }],
        "partialFingerprints": { "cflow/v1": identity.name() },
    })
}

/// Code scanning drops a result without a file, so one about the whole change stands at its first.
fn place<'a>(finding: &'a Finding, changed: &[&'a str]) -> (&'a str, u64) {
    if let Some(Location { file: Some(file), line: Some(line), .. }) = finding.location.as_deref() {
        return (file, *line);
    }
    if finding.code == Code::BadPolicy
        && let Some((path, line)) = finding.subject.rsplit_once(':')
    {
        return (path, line.parse().unwrap_or(1));
    }
    let (file, is_test) = finding
        .subject
        .split_once("::")
        .map_or((&*finding.subject, false), |(file, _)| (file, true));
    let is_file = changed.contains(&file) || (is_test && file.contains('.'));
    (if is_file { file } else { changed.first().unwrap_or(&"cflow.toml") }, 1)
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
