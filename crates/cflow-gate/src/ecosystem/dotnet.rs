//! .NET, whose source cflow does not read.

use cflow_core::Result;

use super::LeftoverSort::Cache;
use super::{Ecosystem, Leftover, Packaging, Project, Runner, fits};
use crate::change::Age;
use crate::dependencies::Lock;
use crate::edit::EditRole;
use crate::split::{BuildFile, xml_entries};

const SOLUTIONS: [&str; 2] = ["*.sln", "*.slnx"];
const PROJECTS: [&str; 2] = ["*.csproj", "*.fsproj"];

pub(super) static DOTNET: Ecosystem = Ecosystem {
    name: ".NET",
    unread_extensions: &["cs", "fs", "vb"],
    test_folders: &["*.IntegrationTests", "*.Test", "*.Tests", "*.UnitTests"],
    detect: |project| {
        let is_project = has_any(project, &SOLUTIONS)? || has_any(project, &PROJECTS)?;
        Ok(is_project.then(|| "dotnet test --logger trx".into()))
    },
    packaging: Packaging {
        runs_tests_of: |outer, _| has_any(outer, &SOLUTIONS),
        tests_are_packages: true,
        ..Packaging::of(&["*.sln", "*.slnx", "*.csproj", "*.fsproj"])
    },
    build_files: &[
        BuildFile { file: "*.csproj", read: |xml| xml_entries(xml, "", role_of) },
        BuildFile { file: "*.props", read: |xml| xml_entries(xml, "", role_of) },
    ],
    locks: &[Lock::by_hand("packages.lock.json")],
    runner_settings: &["*.runsettings", "xunit.runner.json"],
    tool_settings: &["dotnet-tools.json", "global.json"],
    toolchain: |_| vec!["dotnet --version".into()],
    runners: &[Runner::whole("`dotnet test`, by its TRX or JUnit report").untried()],
    junit_writers: &["dotnet"],
    no_tests_phrases: &["No test is available", "No test matches"],
    advice: &[("dotnet", "Give `dotnet test` the option `--logger trx`.")],
    leftovers: &[
        Leftover::new(Cache, "TestResults"),
        Leftover::new(Cache, "obj").if_it_holds("project.assets.json"),
        Leftover::new(Cache, "bin").if_there_is("obj/project.assets.json"),
    ],
    ..Ecosystem::EMPTY
};

fn has_any(project: &Project, patterns: &[&str]) -> Result<bool> {
    let paths = project.files.paths(Age::New, &project.folder)?;
    Ok(paths.iter().any(|path| {
        patterns.iter().any(|it| fits(it, &*path.file_name()))
            && path.parent().as_ref() == Some(&project.folder)
    }))
}

fn role_of(path: &[String]) -> EditRole {
    let has = |names: &[&str]| path.iter().any(|part| names.contains(&&**part));
    if has(&["PackageReference", "PackageVersion"]) {
        EditRole::Dependency
    } else if has(&[
        "Authors",
        "Copyright",
        "Description",
        "PackageReleaseNotes",
        "PackageTags",
        "Version",
        "VersionPrefix",
    ]) {
        EditRole::Inert
    } else {
        EditRole::Behaviour
    }
}
