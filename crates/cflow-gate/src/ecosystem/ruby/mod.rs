//! Ruby, with RSpec and Minitest.

mod meaning;
mod signs;
mod syntax;
mod tracing;

use cflow_core::{RepoPath, Result};

use super::LeftoverSort::CacheFile;
use super::packages::value_in;
use super::{Ecosystem, Joint, Leftover, Packaging, Probing, Project, RunPlaces, Runner, Variable};
use crate::change::Age;
use crate::dependencies::Lock;
use crate::edit::EditRole;
use crate::source::{Language, Literal};
use crate::split::{BuildEntry, BuildFile};

pub(super) static RUBY: Ecosystem = Ecosystem {
    name: "Ruby",
    language: Some(Language {
        meaning: meaning::meaning,
        tracing: Some(tracing::TRACING),
        signs: signs::SIGNS,
        is_test_file,
        computes_test_names: true,
        tests_import_each_other: true,
        helpers_export_every_name: true,
        callee: |node| node.child_by_field_name("method"),
        suppressions: &["rubocop:disable", "rubocop:todo", "standard:disable"],
        literals: &[
            ("integer", Literal::Integer),
            ("float", Literal::Float),
            ("true", Literal::Boolean),
            ("false", Literal::Boolean),
            ("string_content", Literal::Text),
        ],
        loaders: &["ENV[", "fetch", "require", "require_relative"],
        constructors: &["initialize"],
        empty_value: Some("nil"),
        ..Language::new(
            &["rb"],
            |_| tree_sitter_ruby::LANGUAGE.into(),
            syntax::shapes,
            syntax::throw_first,
        )
    }),
    unread_extensions: &["rake"],
    detect,
    packaging: Packaging {
        name: |manifest| value_in(manifest, "name"),
        ..Packaging::of(&["Gemfile", "*.gemspec"])
    },
    build_files: &[BuildFile { file: "*.gemspec", read: gemspec_entries }],
    locks: &[
        Lock::of("Gemfile", "Gemfile.lock"),
        Lock::by_hand("Gemfile"),
        Lock::by_hand("*.gemfile"),
        Lock::by_hand("Appraisals"),
    ],
    runner_settings: &[".rspec", ".simplecov"],
    lint_settings: &[".rubocop*.yml", ".standard.yml"],
    tool_settings: &[".ruby-version", ".yardopts", ".document", "Manifest.txt"],
    task_files: &["Rakefile"],
    type_declarations: &["*.rbi", "*.rbs"],
    coverage_floors: &["minimum_coverage"],
    toolchain: |_| vec!["ruby -e print(RUBY_VERSION)".into()],
    runners: &[Runner::narrowed("RSpec", "tests"), Runner::narrowed("Minitest", "tests")],
    test_runners: &["rspec"],
    junit_writers: &["rspec"],
    linters: &["rubocop", "standardrb"],
    installers: &["bundle install"],
    interpreters: &["ruby"],
    launchers: &["bundle exec"],
    advice: &[(
        "rake",
        "Of Ruby's runners, cflow watches RSpec and Minitest. Have any other write JUnit XML into the project.",
    )],
    probing: Probing { variables, ..Probing::NONE },
    leftovers: &[Leftover::new(CacheFile, ".rspec_status")],
    ..Ecosystem::EMPTY
};

/// Loads every test file, as Rake's test task does.
const LOAD_TESTS: &str = r#"ruby -Ilib -Itest -e "Dir['test/**/{test_*,*_test}.rb'].sort.each { |f| require './' + f }""#;
/// What a gem says of itself.
const METADATA: [&str; 12] = [
    "author",
    "date",
    "description",
    "email",
    "extra_rdoc_files",
    "homepage",
    "license",
    "metadata",
    "rdoc_options",
    "rubygems_version",
    "summary",
    "version",
];

fn is_test_file(path: &RepoPath) -> bool {
    let name = path.file_name();
    let is_in_library = path.names().any(|folder| folder == b"lib" || folder == b"app");
    name.ends_with("_spec.rb")
        || name.ends_with("_test.rb")
        || (path.names().any(|folder| folder == b"spec") && !is_in_library)
}

fn detect(project: &Project) -> Result<Option<String>> {
    let has_tests = |folder: &str, is_test: fn(&str) -> bool| -> Result<bool> {
        let mut paths = project.files.paths(Age::New, &project.folder.child(folder))?;
        paths.extend(project.files.paths(Age::Old, &project.folder.child(folder))?);
        Ok(paths.iter().any(|path| path.extension() == "rb" && is_test(&path.file_name())))
    };
    let has_specs = has_tests("spec", |name| name.ends_with("_spec.rb"))?;
    if !has_specs
        && !has_tests("test", |name| name.starts_with("test_") || name.ends_with("_test.rb"))?
    {
        return Ok(None);
    }
    // A gem has no lock, and its tests may well run without the tools that its Gemfile adds.
    let is_installed =
        || project.machine.output_of("bundle", &["check", "--dry-run"], &project.folder).is_some();
    let is_bundled = project.has("Gemfile.lock") || (project.has("Gemfile") && is_installed());
    let has_task = project.text("Rakefile")?.is_some_and(|it| it.contains("TestTask"));
    let launcher = if is_bundled { "bundle exec " } else { "" };
    Ok(Some(if has_specs {
        format!("{launcher}rspec")
    } else if project.has("bin/rails") {
        "ruby bin/rails test".into()
    } else if has_task && (is_bundled || !project.has("Gemfile")) {
        format!("{launcher}rake test")
    } else {
        format!("{launcher}{LOAD_TESTS}")
    }))
}

fn gemspec_entries(gemspec: &str) -> Option<Vec<BuildEntry>> {
    let mut entries = Vec::new();
    let mut last = (EditRole::Behaviour, "");
    for line in gemspec.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with('#')) {
        let is_apart = |c: char| !c.is_alphanumeric() && c != '_';
        let setting = line.split_once('.').filter(|(owner, _)| !owner.contains(is_apart));
        match setting.and_then(|(_, rest)| rest.split(is_apart).next()) {
            Some(key) if key.ends_with("dependency") || key.starts_with("required_") => {
                last = (EditRole::Dependency, key);
            }
            Some(key) if METADATA.iter().any(|it| key.starts_with(it)) => {
                last = (EditRole::Inert, key)
            }
            Some(key) => last = (EditRole::Behaviour, key),
            // A list or a table goes on.
            None if line.starts_with(['"', '\'', ']', '}']) => {}
            None => last = (EditRole::Behaviour, line),
        }
        entries.push(BuildEntry::new(last.0, last.1, line.replace('\'', "\"")));
    }
    Some(entries)
}

fn variables(places: &RunPlaces) -> Vec<Variable> {
    vec![
        // `RUBYOPT` can hold no path with a space.
        ("RUBYLIB", format!("{}/ruby", places.probes), Joint::FirstFolder),
        ("RUBYOPT", "-rcflow_probe".into(), Joint::FirstWords),
    ]
}
