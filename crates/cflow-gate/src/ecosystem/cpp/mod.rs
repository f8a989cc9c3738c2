//! C and C++, with CMake and CTest. One grammar reads both.

mod cmake;
mod ctest;
mod macros;
mod meaning;
mod signs;
mod syntax;
mod tracing;

use cflow_core::RepoPath;

use super::LeftoverSort::ConfiguredCache;
use super::{Ecosystem, Leftover, Packaging, Probing, Runner};
use crate::dependencies::Lock;
use crate::source::{Language, Literal};
use crate::split::BuildFile;

const EXTENSIONS: &[&str] = &["c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "ipp"];

pub(super) static CPP: Ecosystem = Ecosystem {
    name: "C and C++",
    language: Some(Language {
        for_parser: macros::masked,
        is_told_by_its_tokens: true,
        meaning: meaning::meaning,
        tracing: Some(tracing::TRACING),
        signs: signs::SIGNS,
        is_test_file,
        suites_of: syntax::suites,
        computes_test_names: true,
        suppressions: &["NOLINT", "clang-format off", "cppcheck-suppress"],
        literals: &[
            ("number_literal", Literal::Number),
            ("true", Literal::Boolean),
            ("false", Literal::Boolean),
            ("string_content", Literal::Text),
        ],
        loaders: &["getenv"],
        ..Language::new(
            EXTENSIONS,
            |_| tree_sitter_cpp::LANGUAGE.into(),
            syntax::shapes,
            syntax::throw_first,
        )
    }),
    test_folders: &["unittest", "unittests"],
    detect: cmake::detect,
    build_for: cmake::build_for,
    packaging: Packaging {
        runs_tests_of: |_, _| Ok(true),
        names_its_tests: cmake::has_tests,
        ..Packaging::of(&["CMakeLists.txt"])
    },
    build_files: &[
        BuildFile { file: "CMakeLists.txt", read: cmake::entries },
        BuildFile { file: "*.cmake", read: cmake::entries },
    ],
    locks: &[Lock::by_hand("conanfile.txt"), Lock::by_hand("vcpkg.json")],
    lint_settings: &[".clang-format", ".clang-tidy"],
    tool_settings: &[".clangd", "Doxyfile*"],
    toolchain: |_| ["cc -dumpversion", "cmake --version"].map(String::from).into(),
    runners: &[
        Runner::narrowed("CTest, with GoogleTest", "tests"),
        Runner::narrowed("CTest, with Catch2 or any other program", "the tests that CTest lists"),
    ],
    test_runners: &["ctest"],
    junit_writers: &["ctest"],
    dialects: ctest::DIALECTS,
    no_tests_phrases: &["No tests were found"],
    linters: &["clang-format", "clang-tidy", "cppcheck"],
    advice: &[
        (
            "ctest",
            "CTest reports single tests from version 3.21 on, if it is called by its name and not its path.",
        ),
        ("cmake", "Build first, and then call `ctest` itself."),
    ],
    probing: Probing { stand_ins: &["ctest"], ..Probing::NONE },
    leftovers: &[
        build_folder("build*"),
        build_folder("*build"),
        build_folder("cmake-build-*"),
        build_folder("out"),
        build_folder("*ebug"),
        build_folder("*elease"),
    ],
    ..Ecosystem::EMPTY
};

const fn build_folder(name: &'static str) -> Leftover {
    Leftover::new(ConfiguredCache, name).if_it_holds("CMakeCache.txt")
}

fn is_test_file(path: &RepoPath) -> bool {
    let name = path.file_name();
    let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
    matches!(stem, "test" | "tests")
        || stem.starts_with("test_")
        || ["-test", ".test", "_spec", "_test", "_tests", "_unittest"]
            .iter()
            .any(|end| stem.ends_with(end))
}
