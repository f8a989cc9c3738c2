//! The Linux binary starts on an old C library.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use crate::shell::{command, read};

/// That of Debian 10 and RHEL 8.
pub(super) const OLDEST: [u32; 2] = [2, 28];

/// What `binary` needs, and the oldest supported glibc lacks.
pub(super) fn too_new(binary: &Path) -> Result<Vec<String>> {
    let mut readelf = command("readelf");
    readelf.env("LC_ALL", "C").args(["--dynamic", "--version-info", "--wide"]).arg(binary);
    Ok(problems(&read(&mut readelf)?))
}

fn problems(listing: &str) -> Vec<String> {
    let words = BTreeSet::from_iter(listing.split([' ', '(', ')', '\n']));
    let versions = Vec::from_iter(words.iter().filter_map(|word| word.strip_prefix("GLIBC_")));
    let mut problems = Vec::new();
    if versions.is_empty() {
        problems.push("readelf lists no version of glibc".to_owned());
    }
    for version in versions.into_iter().filter(|version| !is_old_enough(version)) {
        problems.push(format!("the binary needs GLIBC_{version}"));
    }
    // A linker can pack them without asking for the version that reads them.
    if words.contains("RELR") {
        problems.push("the binary has packed relocations, which need glibc 2.36".to_owned());
    }
    problems
}

fn is_old_enough(version: &str) -> bool {
    let numbers: Result<Vec<u32>, _> = version.split('.').map(str::parse).collect();
    numbers.is_ok_and(|numbers| numbers[..] <= OLDEST[..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_an_old_glibc_lacks_is_found() {
        let old = "004: 2 (GLIBC_2.2.5) 3 (GLIBC_2.9)\n Name: GLIBC_2.28  Flags: none\n";
        assert!(problems(old).is_empty());
        for (more, expected) in [
            ("Name: GLIBC_2.29", "needs GLIBC_2.29"),
            ("Name: GLIBC_ABI_DT_RELR", "needs GLIBC_ABI_DT_RELR"),
            ("0x24 (RELR) 0x5e8", "packed relocations"),
        ] {
            assert!(problems(&format!("{old}{more}")).concat().contains(expected), "{more}");
        }
        assert_eq!(problems(""), ["readelf lists no version of glibc"]);
    }
}
