//! The page of limits, whose numbers are read from the constants that enforce them.
//!
//! In the template, `{{count FILE NAME}}` stands for the constant `NAME` in `crates/FILE`.
//! `{{bytes FILE NAME}}` gives it in KiB, MiB or GiB.

use anyhow::{Context, Result, bail};
use regex::Regex;

use crate::generate::NOTICE;
use crate::sources;

const TEMPLATE: &str = "xtask/src/reference/limits.md.in";

pub(crate) fn page() -> Result<String> {
    let filled = fill(&sources::read(TEMPLATE)?, |file| sources::read(format!("crates/{file}")));
    Ok(format!("{NOTICE}\n{}", filled.with_context(|| format!("could not fill {TEMPLATE}"))?))
}

fn fill(template: &str, read: impl Fn(&str) -> Result<String>) -> Result<String> {
    let mut page = template.to_owned();
    for found in Regex::new(r"\{\{(\w+) (\S+) (\w+)\}\}")?.captures_iter(template) {
        let (placeholder, [unit, file, name]) = found.extract();
        let value = constant(&read(file)?, name).with_context(|| format!("{name} in {file}"))?;
        let written = match unit {
            "bytes" => in_binary_units(value),
            "count" => with_commas(value),
            _ => bail!("{placeholder} has an unknown unit"),
        };
        page = page.replace(placeholder, &written);
    }
    Ok(page)
}

/// The value of a constant that is written as `1_000`, `4 << 20` or `Duration::from_secs(60)`.
fn constant(source: &str, name: &str) -> Result<u64> {
    let pattern =
        format!(r"const {name}: \w+ = (?:Duration::from_secs\()?([\d_]+)(?: << (\d+))?\)?;");
    let found = Regex::new(&pattern)?.captures(source).context("it is gone, or not a number")?;
    let number: u64 = found[1].replace('_', "").parse()?;
    match found.get(2) {
        Some(shift) => Ok(number << shift.as_str().parse::<u32>()?),
        None => Ok(number),
    }
}

fn in_binary_units(bytes: u64) -> String {
    for (unit, size) in [("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)] {
        if bytes.is_multiple_of(size) {
            return format!("{} {unit}", bytes / size);
        }
    }
    format!("{} bytes", with_commas(bytes))
}

fn with_commas(number: u64) -> String {
    if number < 1000 {
        return number.to_string();
    }
    format!("{},{:03}", with_commas(number / 1000), number % 1000)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = "const FILES: usize = 2_000_050;\npub const SIZE: u64 = 16 << 20;\n\
        const WAIT: Duration = Duration::from_secs(60);\nconst SUM: u32 = 1 + 2;";

    #[test]
    fn numbers_come_from_the_constants_and_one_that_cannot_be_read_is_an_error() {
        let filled = |template| fill(template, |_| Ok(SOURCE.to_owned()));
        let all = "{{count a FILES}}; {{bytes a SIZE}}; {{count a WAIT}} s; {{bytes a WAIT}}";
        assert_eq!(filled(all).unwrap(), "2,000,050; 16 MiB; 60 s; 60 bytes");
        for template in ["{{count a GONE}}", "{{count a SUM}}", "{{miles a SIZE}}"] {
            assert!(filled(template).is_err(), "{template}");
        }
    }
}
