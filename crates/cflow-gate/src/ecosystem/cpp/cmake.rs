//! CMake: how a project is built and tested, and the commands of its files.

use cflow_core::Result;

use crate::change::Age;
use crate::ecosystem::Project;
use crate::edit::EditRole;
use crate::split::BuildEntry;

/// Where people keep a build, the likeliest first.
const BUILD_FOLDERS: [&str; 6] =
    ["build", "_build", "cmake-build-debug", "build/debug", "build/Debug", "out/build"];
/// How the options end that say whether tests are built.
const TEST_OPTIONS: [&str; 3] = ["_TEST", "_TESTING", "_TESTS"];

/// One call, such as `add_test(NAME a COMMAND a)`.
struct Command {
    /// In lower case.
    name: String,
    arguments: Vec<String>,
}

pub(super) fn detect(project: &Project) -> Result<Option<String>> {
    let Some(top) = project.text("CMakeLists.txt")? else { return Ok(None) };
    let top = commands(&top).unwrap_or_default();
    // The file of a subfolder cannot be configured by itself.
    if !top.iter().any(|it| it.name == "project") || !has_tests(project)? {
        return Ok(None);
    }
    let configured =
        BUILD_FOLDERS.into_iter().find(|it| project.has(&format!("{it}/CMakeCache.txt")));
    let is_taken = !project.files.paths(Age::New, &project.folder.child("build"))?.is_empty();
    let folder = configured.unwrap_or(if is_taken { "_build" } else { "build" });
    let mut options = String::new();
    for Command { arguments, .. } in top.iter().filter(|it| it.name == "option") {
        if let [name, _, default] = &arguments[..]
            && default == "OFF"
            && TEST_OPTIONS.iter().any(|end| name.ends_with(end))
            && name
                .trim_end_matches(|c| c != '_')
                .trim_end_matches('_')
                .rsplit('_')
                .next()
                .is_some_and(is_general)
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        {
            options += &format!(" -D{name}=ON");
        }
    }
    Ok(Some(format!(
        "cmake -S . -B {folder}{options} && cmake --build {folder} && ctest --test-dir {folder} -C Debug"
    )))
}

/// `SHOP_BUILD_TESTS` is about all the tests, and `SHOP_FUZZ_TESTS` about some that need more.
fn is_general(word_before: &str) -> bool {
    matches!(word_before, "BUILD" | "ENABLE" | "UNIT" | "WITH")
}

pub(super) fn has_tests(project: &Project) -> Result<bool> {
    for path in project.files.paths(Age::New, &project.folder)? {
        if path.file_name() == "CMakeLists.txt" || path.extension() == "cmake" {
            let text = project.files.text(Age::New, &path)?.unwrap_or_default().to_lowercase();
            if text.contains("enable_testing") || text.contains("include(ctest") {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// CTest runs the programs that were last built, from whatever code.
pub(super) fn build_for(call: &str) -> Option<String> {
    let words: Vec<_> = call.strip_prefix("ctest")?.split([' ', '=']).collect();
    let value_of = |option| words.iter().skip_while(|word| **word != option).nth(1);
    if words.contains(&"--preset") || words.contains(&"--build-and-test") {
        return None;
    }
    Some(format!("cmake --build {}", value_of("--test-dir").unwrap_or(&".")))
}

pub(super) fn entries(text: &str) -> Option<Vec<BuildEntry>> {
    let mut entries = Vec::new();
    for Command { name, mut arguments } in commands(text)? {
        let first = arguments.first().cloned().unwrap_or_default();
        let version = arguments.iter().position(|word| word == "VERSION").map(|at| at + 1);
        if let Some(at) = version.filter(|at| name == "project" && *at < arguments.len()) {
            entries.push(BuildEntry::new(EditRole::Inert, "project", arguments.remove(at)));
        }
        let is_about_tests = |word: &str| word.to_lowercase().contains("test");
        let role = match &*name {
            "cmake_minimum_required" | "export" | "install" | "message" => EditRole::Tooling,
            "find_package" | "fetchcontent_declare" | "fetchcontent_makeavailable" => {
                EditRole::Dependency
            }
            "set" if first.contains("VERSION") => EditRole::Inert,
            // Its first word is the target, the variable or the folder that it is about.
            _ if is_about_tests(&name) || is_about_tests(&first) => EditRole::Test,
            _ => EditRole::Behaviour,
        };
        entries.push(BuildEntry::new(role, format!("{name}({first})"), arguments.join(" ")));
    }
    Some(entries)
}

/// `None` if the brackets or the quotes do not match.
fn commands(text: &str) -> Option<Vec<Command>> {
    let mut commands: Vec<Command> = Vec::new();
    let (mut rest, mut depth) = (text.trim_start(), 0_usize);
    while let Some(first) = rest.chars().next() {
        let end = match first {
            '#' if rest.starts_with("#[[") => rest.find("]]")? + 2,
            '#' => rest.find('\n').unwrap_or(rest.len()),
            '"' => 2 + rest[1..].replace("\\\\", "  ").replace("\\\"", "  ").find('"')?,
            '(' | ')' => 1,
            _ => {
                rest.find(|c: char| c.is_whitespace() || "()\"#".contains(c)).unwrap_or(rest.len())
            }
        };
        let word = &rest[..end];
        depth = depth.checked_sub(usize::from(first == ')'))?;
        match first {
            '#' => {}
            '(' | ')' if depth == 0 => {}
            _ if depth == 0 => {
                commands.push(Command { name: word.to_lowercase(), arguments: Vec::new() })
            }
            _ => commands.last_mut()?.arguments.push(word.to_owned()),
        }
        depth += usize::from(first == '(');
        rest = rest[end..].trim_start();
    }
    (depth == 0).then_some(commands)
}
