//! A crate depends only on crates before it, and a pure crate has no I/O, clock or randomness.

use std::fs;
use std::path::Path;

use anyhow::Result;
use proc_macro2::{TokenStream, TokenTree};
use serde::Deserialize;
use walkdir::WalkDir;

use crate::shell::{cargo, read};

/// In the order in which they may depend on one another.
const PURE: [&str; 6] =
    ["cflow-core", "cflow-audit", "cflow-gate", "cflow-compiler", "cflow-engine", "cflow-extract"];
const IMPURE: [&str; 12] = [
    "cflow-store",
    "cflow-host",
    "cflow-acp",
    "cflow",
    "cflow-temporal",
    "cflow-mcp",
    "cflow-http",
    "cflow-cli",
    "cflow-tests",
    "cflow-fuzz",
    "cflow-rig",
    "xtask",
];
/// These parse, call the library and render, so they may not reach beneath it.
const BINARIES: [&str; 4] = ["cflow-temporal", "cflow-mcp", "cflow-http", "cflow-cli"];
/// Edges that the order allows, and that would drag a large crate in for a few types.
const CUT_EDGES: [(&str, &str); 3] = [
    ("cflow-compiler", "cflow-gate"),
    ("cflow-engine", "cflow-gate"),
    ("cflow-acp", "cflow-engine"),
];
/// The modules of `cflow`, each with those that it may not name.
const CUT_MODULE_EDGES: [(&str, &[&str]); 3] =
    [("agents", &["flows", "gate", "tools"]), ("gate", &["flows", "tools"]), ("flows", &["tools"])];

/// What a pure crate may use. A new entry is a claim that the library does no I/O as it is used.
const PURE_LIBRARIES: &[&str] = &[
    "blake3",
    "bstr",
    "calamine",
    "chardetng",
    "csv",
    "encoding_rs",
    "globset",
    "hex",
    "hmac",
    "html5gum",
    "humantime",
    "json5",
    // Without its default features, which fetch what a `$ref` names.
    "jsonschema",
    "pdf_oxide",
    "petgraph",
    "quick-xml",
    "regex",
    "roxmltree",
    "schemars",
    "serde",
    "serde-saphyr",
    "serde_json",
    "serde_json_canonicalizer",
    "serde_path_to_error",
    "sha2",
    // Without a deadline, for which it would read the clock.
    "similar",
    "strsim",
    "toml",
    // It only hands events to a subscriber, which a binary sets up.
    "tracing",
    "zip",
];
const IMPURE_MODULES: &[&str] = &["env", "fs", "io", "net", "os", "path", "process", "thread"];
/// The hash tables are here because their order is random.
const IMPURE_NAMES: &[&str] = &[
    "HashMap",
    "HashSet",
    "Instant",
    "RandomState",
    "SystemTime",
    "dbg",
    "eprint",
    "eprintln",
    "print",
    "println",
];

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    kind: Option<String>,
}

pub(crate) fn check() -> Result<()> {
    let metadata: Metadata = serde_json::from_str(&read(&mut cargo(&[
        "metadata",
        "--no-deps",
        "--format-version",
        "1",
    ]))?)?;
    let mut problems = problems(Path::new(""), &metadata)?;
    if read(&mut cargo(&["tree", "--locked", "--prefix", "none"]))?.contains("temporalio") {
        problems.push("the default build has Temporal's SDK in it".into());
    }
    crate::report("check-layers", &problems)
}

fn problems(root: &Path, metadata: &Metadata) -> Result<Vec<String>> {
    let mut problems = Vec::new();
    for package in &metadata.packages {
        let shipped = package.dependencies.iter().filter(|it| it.kind.as_deref() != Some("dev"));
        problems.extend(misplaced(&package.name, shipped.map(|it| &*it.name)));
    }
    for name in PURE {
        check_sources(&root.join("crates").join(name).join("src"), &mut problems)?;
    }
    for (module, barred) in CUT_MODULE_EDGES {
        problems.extend(barred_names(&root.join("crates/cflow/src").join(module), barred)?);
    }
    // Archive readers take bytes in memory only through `std::io`. Its other modules stay barred.
    problems.retain(|it| !(it.contains("crates/cflow-extract/") && it.ends_with("uses `io`")));
    Ok(problems)
}

fn misplaced<'a>(name: &str, dependencies: impl Iterator<Item = &'a str>) -> Vec<String> {
    let rank = |name: &str| PURE.iter().chain(&IMPURE).position(|it| *it == name);
    let Some(own) = rank(name) else { return vec![format!("{name} has no place in the layers")] };
    let fault = |dependency| match rank(dependency) {
        Some(theirs) if theirs >= own => Some("which comes after it"),
        _ if CUT_EDGES.contains(&(name, dependency)) => Some("which it has to do without"),
        theirs @ Some(_) if BINARIES.contains(&name) && theirs < rank("cflow") => {
            Some("and not through `cflow`")
        }
        None if PURE.contains(&name)
            && !PURE_LIBRARIES.contains(&dependency)
            && !dependency.starts_with("tree-sitter") =>
        {
            Some("which is not known to be pure")
        }
        _ => None,
    };
    dependencies.filter_map(|it| Some(format!("{name} depends on {it}, {}", fault(it)?))).collect()
}

/// The places under `folder` that name one of the modules `barred`.
fn barred_names(folder: &Path, barred: &[&str]) -> Result<Vec<String>> {
    let mut problems = Vec::new();
    for entry in WalkDir::new(folder).into_iter().flatten().filter(|it| it.file_type().is_file()) {
        let text = fs::read_to_string(entry.path())?;
        for module in barred.iter().filter(|it| text.contains(&format!("crate::{it}"))) {
            problems.push(format!("{} uses the module `{module}`", entry.path().display()));
        }
    }
    Ok(problems)
}

fn check_sources(folder: &Path, problems: &mut Vec<String>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            check_sources(&path, problems)?;
        } else if path.extension().is_some_and(|it| it == "rs") {
            let tokens = fs::read_to_string(&path)?
                .parse()
                .map_err(|error| anyhow::anyhow!("{}: {error}", path.display()))?;
            problems.extend(
                impurities(tokens, false)
                    .iter()
                    .map(|name| format!("{} uses `{name}`", path.display())),
            );
        }
    }
    Ok(())
}

/// Reads tokens, so that comments and strings do not count. `in_std` holds inside `std::{…}`.
fn impurities(tokens: TokenStream, in_std: bool) -> Vec<String> {
    let (mut found, mut after_std) = (Vec::new(), in_std);
    for token in tokens {
        match token {
            TokenTree::Group(group) => found.extend(impurities(group.stream(), after_std)),
            TokenTree::Ident(name) => {
                let name = name.to_string();
                // `use std as other` would hide all that follows.
                let is_module = after_std && (IMPURE_MODULES.contains(&&*name) || name == "as");
                after_std = name == "std";
                found.extend((is_module || IMPURE_NAMES.contains(&&*name)).then_some(name));
            }
            TokenTree::Punct(mark) if mark.as_char() == ':' => {}
            _ => after_std = in_std,
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dependency_in_the_wrong_direction_is_found() {
        let faults = |name, dependency| misplaced(name, [dependency].into_iter()).len();
        assert_eq!(
            [
                faults("cflow-gate", "cflow-core"),
                faults("cflow-host", "tokio"),
                faults("cflow-cli", "cflow")
            ],
            [0; 3]
        );
        let planted = [
            ("cflow-core", "cflow-gate"),
            ("cflow-gate", "tokio"),
            ("cflow-cli", "cflow-store"),
            ("cflow-new", "serde"),
            ("cflow-engine", "cflow-gate"),
        ];
        assert_eq!(planted.map(|(name, dependency)| faults(name, dependency)), [1; 5]);
    }

    #[test]
    fn io_in_a_pure_crate_is_found() {
        let found = |source: &str| impurities(source.parse().unwrap(), false);
        assert!(
            found("use std::{fmt, time::Duration}; // std::fs\nfn f(path: u8) { \"std::fs\"; }")
                .is_empty()
        );
        assert_eq!(
            found("use std::{fmt, fs::File}; fn f() { std::process::exit(0); Instant::now(); }"),
            ["fs", "process", "Instant"]
        );
    }

    #[test]
    fn faults_are_found_in_any_folder_of_a_crate_and_in_no_test_dependency() {
        let root = tempfile::tempdir().unwrap();
        let write = |name: &str, text| {
            let path = root.path().join("crates").join(name).join("src/deep/mod.rs");
            crate::sources::write(&path, text).unwrap();
        };
        let found = |kind: Option<&str>| {
            let dependencies =
                vec![Dependency { name: "tokio".into(), kind: kind.map(Into::into) }];
            let packages = vec![Package { name: "cflow-gate".into(), dependencies }];
            problems(root.path(), &Metadata { packages }).unwrap().len()
        };
        PURE.iter().for_each(|name| write(name, ""));
        write("cflow-extract", "use std::io;");
        assert_eq!([found(Some("dev")), found(Some("build")), found(None)], [0, 1, 1]);
        write("cflow-gate", "use std::io;");
        write("cflow-extract", "use std::fs;");
        assert_eq!(found(Some("dev")), 2);
        let in_gate = root.path().join("crates/cflow/src/gate/mod.rs");
        crate::sources::write(&in_gate, "use crate::flows::Step;").unwrap();
        assert_eq!(found(Some("dev")), 3);
    }
}
