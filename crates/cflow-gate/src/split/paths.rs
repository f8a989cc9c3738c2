//! What a file is, by the conventions that projects follow.

use bstr::ByteSlice;
use cflow_core::RepoPath;

use crate::ecosystem::{self, Ecosystem, fits};
use crate::edit::EditRole;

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
/// Files of git, editors and bots.
const HOUSEKEEPING: &[&str] = &[
    ".codeclimate.yml",
    ".codecov.yml",
    ".coveralls.yml",
    ".dockerignore",
    ".editorconfig",
    ".env.example",
    ".env.sample",
    ".git-blame-ignore-revs",
    ".gitattributes",
    ".gitignore",
    ".ignore",
    ".mailmap",
    ".markdownlint*",
    ".mise.toml",
    ".readthedocs.y*",
    ".renovaterc*",
    ".scrutinizer.yml",
    ".styleci.yml",
    ".tool-versions",
    ".yamllint*",
    "CITATION.cff",
    "codecov.yml",
    "mise.toml",
    "mkdocs.yml",
    "renovate.json*",
    "sonar-project.properties",
    crate::policy::FILE_NAME,
];
const TOP_HOUSEKEEPING_FOLDERS: &[&str] = &[".changeset", ".devcontainer", ".idea", ".vscode"];
/// Where agents' hosts keep a project's servers and hooks.
const HOST_SETTINGS: &[&str] = &[
    ".claude/settings.json",
    ".clinerules/hooks",
    ".cursor/hooks.json",
    ".cursor/mcp.json",
    ".devin/hooks.v1.json",
    ".gemini/settings.json",
    ".github/hooks",
    ".github/mcp.json",
    ".mcp.json",
    ".opencode/plugins/cflow.js",
    ".vscode/mcp.json",
    ".windsurf/hooks.json",
    "opencode.json",
    "opencode.jsonc",
];
const CI_FILES: &[&str] = &[
    ".gitlab-ci.yml",
    ".pre-commit-config.yaml",
    ".travis.yml",
    "Jenkinsfile",
    "appveyor.yml",
    "azure-pipelines.yml",
];
const TOP_CI_FOLDERS: &[&str] = &[".buildkite", ".ci", ".circleci", ".github", ".husky"];
const TOP_DOC_FOLDERS: &[&str] = &["doc", "docs"];
const TOP_LICENCE_FOLDERS: &[&str] = &["LICENSES", "licences", "licenses"];
const TOP_TOOLING_FOLDERS: &[&str] =
    &["_examples", "bench", "benchmark", "benchmarks", "example", "examples"];
const FOREIGN_FOLDERS: &[&str] =
    &["external", "node_modules", "third-party", "third_party", "vendor"];
const PICTURE_EXTENSIONS: &[&str] = &["avif", "gif", "ico", "jpeg", "jpg", "png", "svg", "webp"];
/// Style sheets, fonts and translations.
const ASSET_EXTENSIONS: &[&str] = &[
    "css", "ftl", "less", "mo", "otf", "po", "pot", "sass", "scss", "ttf", "woff", "woff2", "xlf",
    "xliff",
];
const TRANSLATION_FOLDERS: &[&str] = &["i18n", "locale", "locales", "translations"];
const DATA_EXTENSIONS: &[&str] =
    &["csv", "html", "json", "jsonl", "out", "tsv", "txt", "xml", "yaml", "yml"];
const TEST_DATA_WORDS: &[&str] =
    &["approved", "corpus", "expected", "fixture", "golden", "snapshot", "testcase", "want"];
/// What follows `test` in the name of a helper.
const HELPER_WORDS: &[&str] = &["helper", "kit", "setup", "support", "util"];

fn folders(path: &RepoPath) -> Vec<String> {
    let parent = path.parent().unwrap_or_default();
    parent.names().map(|name| name.to_str_lossy().into_owned()).collect()
}

/// Whether its name or its folder puts `path` on the test side.
pub fn is_test_path(path: &RepoPath) -> bool {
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
    is_named_so || is_setting(path) || is_in_test_folder(path)
}

fn is_in_test_folder(path: &RepoPath) -> bool {
    let is_for_tests = |folder: &String| {
        TEST_FOLDERS.contains(&&**folder)
            || ecosystem::listed(|it| it.test_folders).any(|it| fits(it, folder))
    };
    folders(path).iter().any(is_for_tests) || is_in_top_folder(path, TOP_TEST_FOLDERS)
}

/// Whether a manifest in `folder` is that of one of the project's own packages, and not of an example,
/// a dependency or, unless `tests_are_packages`, a fixture.
pub(crate) fn may_hold_a_package(folder: &RepoPath, tests_are_packages: bool) -> bool {
    let file = folder.child("file");
    role_by_name(&file).is_none()
        && (tests_are_packages || !is_in_test_folder(&file))
        && !folders(&file).iter().any(|it| FOREIGN_FOLDERS.contains(&&**it))
}

/// Whether `path` is a page or housekeeping, which no package needs to be tested for.
pub(crate) fn is_paperwork(path: &RepoPath) -> bool {
    let is_so = role_by_name(path) == Some(EditRole::Docs) || is_housekeeping(path);
    let is_about_gate = path.file_name() == crate::policy::FILE_NAME || is_host_setting(path);
    is_so && !is_test_path(path) && !is_about_gate
}

/// Whether `path` is a page or a test, and no file of settings.
pub(crate) fn is_docs_or_test_by_name(path: &RepoPath) -> bool {
    !is_setting(path) && (is_test_path(path) || role_by_name(path) == Some(EditRole::Docs))
}

/// A file that a runner or a linter reads by itself, and that can change what any check says.
pub(super) fn is_setting(path: &RepoPath) -> bool {
    is_listed(path, |it| it.runner_settings) || is_lint_setting(path)
}

/// A file that keeps linters from looking at other files.
pub(super) fn is_ignore_file(path: &RepoPath) -> bool {
    matches!(&*path.file_name(), ".gitignore" | ".ignore")
}

pub(super) fn is_lint_setting(path: &RepoPath) -> bool {
    is_listed(path, |it| it.lint_settings)
}

fn is_listed(path: &RepoPath, list: fn(&'static Ecosystem) -> &'static [&'static str]) -> bool {
    let name = path.file_name();
    let folder = format!("{}/", path.parent().unwrap_or_default().file_name());
    ecosystem::listed(list).any(|entry| fits(entry, &*name) || *entry == folder)
}

fn is_in_top_folder(path: &RepoPath, names: &[&str]) -> bool {
    folders(path).first().is_some_and(|folder| names.contains(&&**folder))
}

/// The role that conventions give `path`, unless that is `test` or `behaviour`.
pub(super) fn role_by_name(path: &RepoPath) -> Option<EditRole> {
    let extension = path.extension();
    let is_translation = matches!(&*extension, "json" | "properties" | "yaml" | "yml")
        && folders(path).iter().any(|folder| TRANSLATION_FOLDERS.contains(&&**folder));
    if is_about_the_project(path) || is_in_docs(path) {
        Some(EditRole::Docs)
    } else if is_housekeeping(path)
        || is_in_top_folder(path, TOP_TOOLING_FOLDERS)
        || path.as_bytes() == crate::trigger::Config::FILE_NAME.as_bytes()
    {
        Some(EditRole::Tooling)
    } else if DOC_EXTENSIONS.contains(&&*extension) {
        Some(EditRole::Docs)
    } else if is_listed(path, |it| it.type_declarations) {
        Some(EditRole::Inert)
    } else if is_translation
        || [ASSET_EXTENSIONS, PICTURE_EXTENSIONS].concat().contains(&&*extension)
    {
        Some(EditRole::Asset)
    } else {
        None
    }
}

/// Whether it is a README, a licence or the like.
fn is_about_the_project(path: &RepoPath) -> bool {
    let stem = path.file_name().split(['.', '-']).next().unwrap_or_default().to_uppercase();
    let extension = path.extension();
    DOC_NAMES.contains(&&*stem)
        && (matches!(&*extension, "" | "txt") || DOC_EXTENSIONS.contains(&&*extension))
}

pub(super) fn is_in_docs(path: &RepoPath) -> bool {
    let is_picture = PICTURE_EXTENSIONS.contains(&&*path.extension());
    is_in_top_folder(path, TOP_DOC_FOLDERS)
        || (is_in_top_folder(path, TOP_LICENCE_FOLDERS) && path.extension() == "txt")
        || (is_picture && folders(path).iter().any(|it| it == "docs"))
}

/// Whether it is a file that no program of the project reads, whatever its source says of it.
pub(super) fn is_housekeeping(path: &RepoPath) -> bool {
    is_about_the_project(path)
        || HOUSEKEEPING.iter().any(|name| fits(name, &*path.file_name()))
        || is_listed(path, |it| it.tool_settings)
        || is_host_setting(path)
        || CI_FILES.contains(&&*path.file_name())
        || is_in_top_folder(path, &[TOP_CI_FOLDERS, TOP_HOUSEKEEPING_FOLDERS].concat())
}

/// Whether it is one of the files that `init` writes for a host, or lies beside such a hook.
pub(crate) fn is_host_setting(path: &RepoPath) -> bool {
    let (path, folder) = (path.to_string(), path.parent().unwrap_or_default().to_string());
    HOST_SETTINGS.iter().any(|entry| *entry == path || *entry == folder)
}

/// Whether it says what a CI service runs.
pub(crate) fn is_ci_file(path: &RepoPath) -> bool {
    let is_page = DOC_EXTENSIONS.contains(&&*path.extension());
    CI_FILES.contains(&&*path.file_name()) || (is_in_top_folder(path, TOP_CI_FOLDERS) && !is_page)
}

pub(super) fn is_task_file(path: &RepoPath) -> bool {
    is_listed(path, |it| it.task_files)
}

pub(super) fn is_data(path: &RepoPath) -> bool {
    [DATA_EXTENSIONS, DOC_EXTENSIONS, PICTURE_EXTENSIONS].concat().contains(&&*path.extension())
}

pub(super) fn is_named_like_test_data(path: &RepoPath) -> bool {
    let name = path.to_string().to_lowercase();
    TEST_DATA_WORDS.iter().any(|word| name.contains(word))
}

/// As `test-helpers.js` is, and a file in `internal/testutil`.
pub(super) fn is_named_like_test_helper(path: &RepoPath) -> bool {
    let name = path.to_string().to_lowercase().replace(['-', '_', '.'], "");
    name.split('/')
        .any(|name| HELPER_WORDS.iter().any(|word| name.contains(&format!("test{word}"))))
}
