//! Which side a file is on, by the conventions that projects follow.

use bstr::ByteSlice;
use cflow_core::RepoPath;

use crate::ecosystem::{self, fits};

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
    ".ignore",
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

fn folders(path: &RepoPath) -> Vec<String> {
    let parent = path.parent().unwrap_or_default();
    parent.names().map(|name| name.to_str_lossy().into_owned()).collect()
}

/// Whether its name or its folder puts `path` on the test side.
pub(crate) fn is_test_path(path: &RepoPath) -> bool {
    let is_named_so = match ecosystem::language(path) {
        Some(language) => (language.is_test_file)(path),
        None => {
            let name = path.file_name();
            let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
            matches!(&*path.extension(), "ambr" | "bats" | "snap")
                || stem.ends_with("_spec")
                || stem.ends_with("_test")
        }
    };
    let folders = folders(path);
    is_named_so
        || is_setting(path)
        || folders.iter().any(|folder| TEST_FOLDERS.contains(&&**folder))
        || folders.first().is_some_and(|folder| TOP_TEST_FOLDERS.contains(&&**folder))
}

/// A file that a runner or a linter reads by itself, and that can change what any check says.
pub(super) fn is_setting(path: &RepoPath) -> bool {
    let name = path.file_name();
    let folder = format!("{}/", path.parent().unwrap_or_default().file_name());
    ecosystem::listed(|it| it.runner_settings)
        .chain(ecosystem::listed(|it| it.lint_settings))
        .any(|setting| fits(setting, &*name) || *setting == folder)
}

/// A file that keeps linters from looking at other files.
pub(super) fn is_ignore_file(path: &RepoPath) -> bool {
    matches!(&*path.file_name(), ".gitignore" | ".ignore")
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
