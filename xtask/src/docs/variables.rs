//! The page of environment variables has all of cflow's own, and none that the code lacks.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use regex::Regex;

use crate::page::{Page, Part};
use crate::sources;

pub(super) const PAGE: &str = "docs/reference/variables.md";
const OWN_PREFIXES: [&str; 2] = ["CFLOW_", "CARLOS_"];

/// Names that no user sets or reads: those between cflow's own processes, and an error code.
const INTERNAL: [&str; 17] = [
    "CFLOW_CARGO_RUNNER",
    "CFLOW_GO_EXEC",
    "CFLOW_RELAYED_CALL",
    "CFLOW_RELAYED_IN",
    "CFLOW_RELAYED_TO",
    "CFLOW_LAUNCHER",
    "CFLOW_LIVE_ROOT",
    "CFLOW_OBSERVED",
    "CFLOW_ORIGIN_ROOT",
    "CFLOW_PROBES",
    "CFLOW_PROCESS_GROUP",
    "CFLOW_ROOT",
    "CFLOW_RUN",
    "CFLOW_RUSTDOC",
    "CFLOW_TOO_OLD",
    "CFLOW_TRACE",
    "CFLOW_WARDEN_OF",
];

pub(super) fn check(page: &Page) -> Result<Vec<String>> {
    let mut code = String::new();
    let crates = Path::new("crates");
    for file in sources::under(crates)? {
        let is_test = file.iter().any(|folder| folder == "tests");
        if !is_test && file.extension().is_some_and(|it| it == "rs") {
            let text = sources::read(crates.join(file))?;
            code += text.split("#[cfg(test)]\nmod tests {").next().unwrap_or_default();
        }
    }
    differences(page, &code)
}

fn differences(page: &Page, code: &str) -> Result<Vec<String>> {
    let mut in_code = BTreeSet::new();
    for found in Regex::new(r#""([A-Z][A-Z_]+)""#)?.captures_iter(code) {
        in_code.insert(found[1].to_owned());
    }
    let (mut on_page, variable) = (BTreeSet::new(), Regex::new("^[A-Z][A-Z_]+$")?);
    for (_, part) in &page.parts {
        if let Part::Code(name) = part
            && variable.is_match(name)
        {
            on_page.insert(name.clone());
        }
    }
    let mut problems = Vec::new();
    for name in on_page.difference(&in_code) {
        problems.push(format!("{PAGE} has {name}, and the code does not"));
    }
    for name in in_code.difference(&on_page) {
        let is_own = OWN_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        if is_own && !INTERNAL.contains(&name.as_str()) {
            problems.push(format!("{name} is in neither {PAGE} nor INTERNAL in {}", file!()));
        }
    }
    Ok(problems)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_that_only_the_page_or_only_the_code_has_is_found() {
        let code = r#"var("CFLOW_HOME"); var("PORT"); var("PATH"); set("CFLOW_RUN")"#;
        let problems = |text| differences(&Page::new(PAGE, text), code).unwrap().join("\n");
        assert_eq!(problems("`CFLOW_HOME`, `PORT`, `off`"), "");
        assert!(problems("`PORT`").starts_with("CFLOW_HOME is in neither"));
        assert!(problems("`CFLOW_HOME`, `HOST`").ends_with("has HOST, and the code does not"));
    }
}
