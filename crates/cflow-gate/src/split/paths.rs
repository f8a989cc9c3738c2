//! Which side a file is on, by the conventions that projects follow.

use bstr::ByteSlice;
use cflow_core::{RepoPath, Result};

use crate::change::{Age, Change, Files};
use crate::source::{Kind, Language, Outline};

const TEST_FOLDERS: &[&str] = &[
    "__fixtures__",
    "__mocks__",
    "__snapshots__",
    "__test__",
    "__tests__",
    "test",
    "test-data",
    "test_data",
    "testdata",
    "tests",
];
/// Deeper in a tree, these names are as likely to be a product's own modules.
const TOP_TEST_FOLDERS: &[&str] = &["benches", "e2e", "fixtures", "spec", "specs", "testing"];
const RUNNER_FILES: &[&str] = &[
    ".coveragerc",
    ".pytest.ini",
    ".rspec",
    "nextest.toml",
    "noxfile.py",
    "phpunit.xml",
    "pytest.ini",
    "pytest.py",
    "pytest.toml",
    "sitecustomize.py",
    "tox.ini",
    "usercustomize.py",
];
const RUNNER_PREFIXES: &[&str] = &[
    ".mocharc.",
    "ava.config.",
    "jest.config.",
    "jest.setup.",
    "playwright.config.",
    "setupTests.",
    "vitest.config.",
    "vitest.setup.",
    "vitest.workspace.",
];
const DOC_EXTENSIONS: &[&str] = &["adoc", "markdown", "md", "mdx", "rst"];
const DOC_NAMES: &[&str] = &[
    "AUTHORS",
    "CHANGELOG",
    "CHANGES",
    "CODEOWNERS",
    "CONTRIBUTORS",
    "COPYING",
    "HISTORY",
    "LICENCE",
    "LICENSE",
    "NEWS",
    "NOTICE",
    "README",
];
const HOUSEKEEPING: &[&str] = &[
    ".editorconfig",
    ".gitattributes",
    ".gitignore",
    ".gitlab-ci.yml",
    ".mailmap",
    ".pre-commit-config.yaml",
    ".readthedocs.yaml",
    ".travis.yml",
    "Jenkinsfile",
    "azure-pipelines.yml",
    "mkdocs.yml",
    crate::policy::FILE_NAME,
];
const TOP_DOC_FOLDERS: &[&str] =
    &[".buildkite", ".changeset", ".ci", ".circleci", ".github", "doc", "docs"];
const OTHER_LANGUAGES: &[&str] = &[
    "c", "cc", "cpp", "cs", "dart", "ex", "h", "hpp", "java", "kt", "lua", "php", "pl", "pyx",
    "rb", "scala", "sh", "svelte", "swift", "vue", "zig",
];

fn folders(path: &RepoPath) -> Vec<String> {
    let parent = path.parent().unwrap_or_default();
    parent.names().map(|name| name.to_str_lossy().into_owned()).collect()
}

pub(super) fn is_test(path: &RepoPath) -> bool {
    let (name, folders) = (path.file_name(), folders(path));
    let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
    let is_named_so = match Language::of(path) {
        Some(Language::Python) => {
            stem.starts_with("test_")
                || stem.ends_with("_test")
                || matches!(stem, "conftest" | "tests")
        }
        Some(Language::JavaScript) => {
            [".test", ".spec", ".test-d", "-test", "_test"].iter().any(|end| stem.ends_with(end))
                || (stem == "test" && folders.last().is_none_or(|folder| folder != "commands"))
        }
        Some(Language::Go) => stem.ends_with("_test"),
        Some(Language::Rust) => false,
        None => {
            matches!(&*path.extension(), "snap" | "bats")
                || stem.ends_with("_spec")
                || stem.ends_with("_test")
        }
    };
    is_named_so
        || is_runner_setting(path)
        || folders.iter().any(|folder| TEST_FOLDERS.contains(&&**folder))
        || folders.first().is_some_and(|folder| TOP_TEST_FOLDERS.contains(&&**folder))
}

/// A file that a runner reads by itself, and that can change how any test runs.
pub(super) fn is_runner_setting(path: &RepoPath) -> bool {
    let name = path.file_name();
    RUNNER_FILES.contains(&&*name)
        || RUNNER_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || folders(path).last().is_some_and(|folder| folder == ".cargo" || folder == "__mocks__")
}

pub(super) fn needs_no_proof(path: &RepoPath) -> bool {
    let (name, extension, folders) = (path.file_name(), path.extension(), folders(path));
    let stem = name.split(['.', '-']).next().unwrap_or_default().to_uppercase();
    let is_picture = matches!(&*extension, "gif" | "jpg" | "png" | "svg");
    DOC_EXTENSIONS.contains(&&*extension)
        || HOUSEKEEPING.contains(&&*name)
        || (DOC_NAMES.contains(&&*stem) && matches!(&*extension, "" | "txt"))
        || folders.first().is_some_and(|folder| TOP_DOC_FOLDERS.contains(&&**folder))
        || (is_picture && folders.iter().any(|folder| folder == "docs"))
}

/// Whether `path` is source code in any common language.
pub fn is_source(path: &RepoPath) -> bool {
    OTHER_LANGUAGES.contains(&&*path.extension()) || Language::of(path).is_some()
}

/// Whether the file is, or lies under, a module that its parent declares with `#[cfg(test)]`.
pub(super) fn is_rust_test_module(change: &Change, files: &dyn Files) -> Result<bool> {
    if Language::of(&change.path) != Some(Language::Rust) {
        return Ok(false);
    }
    // A file that was code at the baseline stays code, whatever is now declared of it.
    let age = if change.old.is_some() { Age::Old } else { Age::New };
    for module in change.path.ancestors().take_while(|it| !it.is_root() && it.file_name() != "src")
    {
        let name = module.file_name();
        let folder = module.parent().unwrap_or_default();
        let beside = folder.sibling(format!("{}.rs", folder.file_name()));
        for parent in
            ["lib.rs", "main.rs", "mod.rs"].map(|it| folder.child(it)).into_iter().chain([beside])
        {
            let source = files.read(age, &parent)?.filter(|source| source.contains_str("test"));
            let Some(outline) = source.and_then(|source| Outline::new(&parent, source)) else {
                continue;
            };
            let mut declared =
                outline.items.iter().filter(|it| it.test_only && it.kind == Kind::Declaration);
            if declared.any(|it| it.container.is_empty() && it.name == name.trim_end_matches(".rs"))
            {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
