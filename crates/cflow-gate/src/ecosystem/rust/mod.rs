//! Rust and Cargo.

mod meaning;
mod signs;
mod syntax;
mod tracing;

use bstr::ByteSlice;
use cflow_core::{RepoPath, Result};

use super::LeftoverSort::Cache;
use super::packages::value_in;
use super::{Ecosystem, Leftover, Packaging, Probing, Project, Runner};
use crate::change::{Age, Change, Files};
use crate::dependencies::Lock;
use crate::edit::EditRole;
use crate::source::{Examples, ItemKind, Language, Literal, Outline, words};
use crate::split::{Manifest, Syntax};

pub(super) static RUST: Ecosystem = Ecosystem {
    name: "Rust",
    language: Some(Language {
        meaning: meaning::meaning,
        tracing: Some(tracing::TRACING),
        signs: signs::SIGNS,
        telling_words: meaning::TELLING_WORDS,
        is_test_module,
        module_of: Some(module_of),
        build_script: Some(("build.rs", "Cargo.toml")),
        runs_code_at_load: false,
        effects_stay_in_their_file: true,
        helpers_export_every_name: true,
        is_shared: |text| {
            let words = words(text);
            words.contains(&b"pub"[..]) || words.contains(&b"macro_use"[..])
        },
        examples: Some(Examples {
            among: syntax::examples_among,
            replace: syntax::replace_docs,
            includes: &["doc = include_str!", "doc=include_str!", "doctest!"],
        }),
        suppressions: &["[allow(", ", allow(", "[expect(", "[rustfmt::skip"],
        literals: &[
            ("integer_literal", Literal::Integer),
            ("float_literal", Literal::Float),
            ("boolean_literal", Literal::Boolean),
            ("string_content", Literal::Text),
        ],
        loaders: &["env", "include_bytes", "include_str"],
        ..Language::new(
            &["rs"],
            |_| tree_sitter_rust::LANGUAGE.into(),
            syntax::shapes,
            syntax::throw_first,
        )
    }),
    detect,
    packaging: Packaging {
        name: |manifest| value_in(manifest, "name"),
        runs_tests_of: is_member,
        embedded_tests: Some("test]"),
        ..Packaging::of(&["Cargo.toml"])
    },
    manifests: &[Manifest {
        file: "Cargo.toml",
        syntax: Syntax::Toml,
        settings: &[
            "/package/autotests",
            "/test",
            "/lib/test",
            "/lib/doctest",
            "/lib/harness",
            "/profile/test",
            "/workspace/default-members",
        ],
        lint_settings: &["/lints", "/workspace/lints"],
        roles: &[
            (
                EditRole::Inert,
                &[
                    "/badges",
                    "/package/authors",
                    "/package/categories",
                    "/package/description",
                    "/package/documentation",
                    "/package/homepage",
                    "/package/keywords",
                    "/package/license",
                    "/package/readme",
                    "/package/repository",
                    "/package/rust-version",
                    "/package/version",
                    "/workspace/package/authors",
                    "/workspace/package/categories",
                    "/workspace/package/description",
                    "/workspace/package/documentation",
                    "/workspace/package/homepage",
                    "/workspace/package/keywords",
                    "/workspace/package/license",
                    "/workspace/package/readme",
                    "/workspace/package/repository",
                    "/workspace/package/rust-version",
                    "/workspace/package/version",
                ],
            ),
            (
                EditRole::Dependency,
                &["/build-dependencies", "/dependencies", "/workspace/dependencies"],
            ),
            (
                EditRole::Tooling,
                &["/bench", "/example", "/package/metadata", "/package/publish", "/profile/bench"],
            ),
        ],
        test_dependencies: &["/dev-dependencies"],
        may_hold_only_settings: false,
    }],
    locks: &[Lock::of("Cargo.toml", "Cargo.lock")],
    runner_settings: &[".cargo/", "nextest.toml"],
    lint_settings: &[".clippy.toml", ".rustfmt.toml", "clippy.toml", "deny.toml", "rustfmt.toml"],
    tool_settings: &["release.toml", "rust-toolchain*"],
    toolchain: |_| vec!["rustc --version".into()],
    runners: &[Runner::narrowed("`cargo test`", "tests"), Runner::narrowed("nextest", "tests")],
    probing: Probing { stand_ins: &["cargo"], ..Probing::NONE },
    test_runners: &["cargo test", "cargo nextest"],
    linters: &["cargo check", "cargo clippy", "cargo deny", "cargo doc", "cargo fmt"],
    installers: &["cargo fetch"],
    leftovers: &[Leftover::new(Cache, "target").if_there_is("Cargo.toml")],
    ..Ecosystem::EMPTY
};

fn detect(project: &Project) -> Result<Option<String>> {
    let Some(manifest) = project.text("Cargo.toml")? else { return Ok(None) };
    let is_workspace = manifest.lines().any(|line| line.trim() == "[workspace]");
    Ok(Some(if is_workspace { "cargo test --workspace" } else { "cargo test" }.into()))
}

/// Whether `inner` belongs to the workspace of `outer`.
fn is_member(outer: &Project, inner: &Project) -> Result<bool> {
    let workspace = |project: &Project| -> Result<_> {
        let manifest = project.text("Cargo.toml")?.unwrap_or_default();
        Ok(toml::from_str::<serde_json::Value>(&manifest).unwrap_or_default()["workspace"].clone())
    };
    let (around, own) = (workspace(outer)?, workspace(inner)?);
    let excluded = around["exclude"].as_array().into_iter().flatten();
    let mut excluded = excluded.filter_map(|it| outer.folder.resolve(it.as_str()?));
    Ok(around.is_object() && own.is_null() && !excluded.any(|it| inner.folder.is_within(&it)))
}

fn module_of(path: &RepoPath) -> String {
    match path.file_name().trim_end_matches(".rs") {
        "mod" => path.parent().unwrap_or_default().file_name().into_owned(),
        stem => stem.to_owned(),
    }
}

/// Whether the file is, or lies under, a module that its parent declares with `#[cfg(test)]`.
fn is_test_module(change: &Change, files: &dyn Files) -> Result<bool> {
    // A file that was code at the baseline stays code, whatever is now declared of it.
    let age = if change.old.is_some() { Age::Old } else { Age::New };
    for module in change.path.ancestors() {
        if module.is_root() || module.file_name() == "src" {
            break;
        }
        let folder = module.parent().unwrap_or_default();
        let parents = [
            folder.child("lib.rs"),
            folder.child("main.rs"),
            folder.child("mod.rs"),
            folder.sibling(format!("{}.rs", folder.file_name())),
        ];
        for parent in parents {
            let source = files.read(age, &parent)?.unwrap_or_default();
            if declares_for_tests(&parent, source, module.file_name().trim_end_matches(".rs")) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

fn declares_for_tests(path: &RepoPath, source: Vec<u8>, module: &str) -> bool {
    if !source.contains_str("test") {
        return false;
    }
    let Some(outline) = Outline::new(path, source) else { return false };
    outline.items.iter().any(|item| {
        item.test_only
            && item.kind == ItemKind::Declaration
            && item.container.is_empty()
            && item.name == module
    })
}
