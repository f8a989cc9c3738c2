//! Python.

mod meaning;
mod packages;
mod signs;
mod syntax;
mod tracing;

use cflow_core::{RepoPath, Result};

use super::LeftoverSort::{Bytecode, Cache, CacheFile, Installed};
use super::packages::value_in;
use super::project::callable;
use super::{Ecosystem, Joint, Leftover, Packaging, Probing, Project, Runner};
use crate::change::Age;
use crate::edit::EditRole;
use crate::source::{Examples, Language, Literal};
use crate::split::{Manifest, Syntax};

pub(super) static PYTHON: Ecosystem = Ecosystem {
    name: "Python",
    language: Some(Language {
        meaning: meaning::meaning,
        tracing: Some(tracing::TRACING),
        signs: signs::SIGNS,
        telling_words: meaning::TELLING_WORDS,
        is_test_file,
        tests_import_each_other: true,
        helpers_export_every_name: true,
        implicit_helper: Some("conftest"),
        examples: Some(Examples {
            among: syntax::examples_among,
            replace: syntax::replace_docs,
            includes: &[],
        }),
        suppressions: &[
            "fmt: off",
            "fmt: skip",
            "mypy: ",
            "no_type_check",
            "noqa",
            "nosec",
            "pylint: ",
            "pyrefly: ignore",
            "pyright: ",
            "ruff: ",
            "ty: ignore",
            "type: ignore",
            "type:ignore",
        ],
        literals: &[
            ("integer", Literal::Integer),
            ("float", Literal::Float),
            ("true", Literal::Boolean),
            ("false", Literal::Boolean),
            ("string_content", Literal::Text),
        ],
        loaders: &["env", "import"],
        constructors: &["__init__", "__post_init__"],
        empty_value: Some("None"),
        is_value: |payload| payload.kind() != "block",
        forbid_instances: syntax::forbid_instances,
        ..Language::new(
            &["py"],
            |_| tree_sitter_python::LANGUAGE.into(),
            syntax::shapes,
            syntax::throw_first,
        )
    }),
    unread_extensions: &["pyx"],
    packaging: Packaging {
        name: |manifest| {
            value_in(manifest, "name").map(|name| name.trim_end_matches(['"', '\'', ',']).into())
        },
        names_its_tests: |project| {
            let settings = project.text("pyproject.toml")?.unwrap_or_default();
            Ok(project.has("pytest.ini") || settings.contains("python_files"))
        },
        ..Packaging::of(&[
            "pyproject.toml",
            "setup.py",
            "setup.cfg",
            "pytest.ini",
            "requirements*.txt",
        ])
    },
    detect,
    detect_install: packages::detect_install,
    manifests: &[
        Manifest {
            file: "pyproject.toml",
            syntax: Syntax::Toml,
            settings: &["/tool/coverage", "/tool/pytest", "/tool/tox"],
            lint_settings: &[
                "/tool/basedpyright",
                "/tool/black",
                "/tool/flake8",
                "/tool/isort",
                "/tool/mypy",
                "/tool/pylint",
                "/tool/pyrefly",
                "/tool/pyright",
                "/tool/ruff",
                "/tool/ty",
            ],
            roles: &[
                (
                    EditRole::Inert,
                    &[
                        "/project/authors",
                        "/project/classifiers",
                        "/project/description",
                        "/project/keywords",
                        "/project/license",
                        "/project/license-files",
                        "/project/maintainers",
                        "/project/readme",
                        "/project/urls",
                        "/project/version",
                        "/tool/poetry/authors",
                        "/tool/poetry/classifiers",
                        "/tool/poetry/description",
                        "/tool/poetry/documentation",
                        "/tool/poetry/homepage",
                        "/tool/poetry/keywords",
                        "/tool/poetry/license",
                        "/tool/poetry/readme",
                        "/tool/poetry/repository",
                        "/tool/poetry/version",
                    ],
                ),
                (
                    EditRole::Dependency,
                    &[
                        "/build-system/requires",
                        "/project/dependencies",
                        "/project/optional-dependencies",
                        "/project/requires-python",
                        "/tool/poetry/dependencies",
                        "/tool/poetry/dev-dependencies",
                        "/tool/poetry/group",
                        "/tool/uv/dev-dependencies",
                    ],
                ),
                (
                    EditRole::Tooling,
                    &[
                        "/tool/autoflake",
                        "/tool/autopep8",
                        "/tool/bandit",
                        "/tool/bumpversion",
                        "/tool/check-manifest",
                        "/tool/check-wheel-contents",
                        "/tool/cibuildwheel",
                        "/tool/codespell",
                        "/tool/commitizen",
                        "/tool/deptry",
                        "/tool/doc8",
                        "/tool/docformatter",
                        "/tool/flit/sdist",
                        "/tool/gha-update",
                        "/tool/git-cliff",
                        "/tool/interrogate",
                        "/tool/mutmut",
                        "/tool/pycln",
                        "/tool/pydocstyle",
                        "/tool/pyproject-fmt",
                        "/tool/repo-review",
                        "/tool/scriv",
                        "/tool/semantic_release",
                        "/tool/tbump",
                        "/tool/tomlsort",
                        "/tool/towncrier",
                        "/tool/typos",
                        "/tool/uv/default-groups",
                        "/tool/uv/required-version",
                        "/tool/vulture",
                        "/tool/yapf",
                    ],
                ),
            ],
            test_dependencies: &["/dependency-groups"],
            may_hold_only_settings: true,
        },
        Manifest {
            file: "setup.cfg",
            syntax: Syntax::Ini,
            settings: &["/[coverage:*", "/[tool:pytest]"],
            lint_settings: &["/[flake8]", "/[isort]", "/[mypy*"],
            roles: &[],
            test_dependencies: &[],
            may_hold_only_settings: true,
        },
    ],
    locks: packages::LOCKS,
    runner_settings: &[
        ".coveragerc",
        ".pytest.ini",
        "noxfile.py",
        "pytest.ini",
        "pytest.py",
        "pytest.toml",
        "sitecustomize.py",
        "tox.ini",
        "usercustomize.py",
    ],
    lint_settings: &[
        ".flake8",
        ".isort.cfg",
        ".mypy.ini",
        ".pylintrc",
        ".ruff.toml",
        "mypy.ini",
        "pylintrc",
        "pyrefly.toml",
        "pyrightconfig.json",
        "ruff.toml",
        "ty.toml",
    ],
    tool_settings: &[".bumpversion.cfg", ".python-version", "MANIFEST.in", "asv.conf.json"],
    type_declarations: &["*.pyi", "py.typed"],
    coverage_floors: &["fail_under", "fail-under"],
    toolchain: |project| {
        let python = own_interpreter(project).unwrap_or(SYSTEM_PYTHON.into());
        vec![format!("{python} --version"), format!("{python} -m pytest --version")]
    },
    runners: &[Runner::narrowed("pytest, unittest", "tests")],
    test_runners: &["py.test", "pytest", "unittest"],
    linters: &[
        "bandit",
        "basedpyright",
        "black",
        "flake8",
        "isort",
        "mypy",
        "pycodestyle",
        "pyflakes",
        "pylint",
        "pyrefly",
        "pyright",
        "ruff",
        "ty",
    ],
    installers: &["pdm install", "pip install", "poetry install", "uv pip install", "uv sync"],
    coverage_reports: &[
        "coverage combine",
        "coverage html",
        "coverage json",
        "coverage report",
        "coverage xml",
    ],
    interpreters: &["python"],
    launchers: &[
        "coverage run",
        "hatch run",
        "pdm run",
        "pipenv run",
        "poetry run",
        "python -m",
        "uv run",
        "uvx",
    ],
    leftovers: &[
        Leftover::new(Bytecode(".pyc"), "__pycache__"),
        Leftover::new(Cache, ".hypothesis"),
        Leftover::new(Cache, ".mypy_cache"),
        Leftover::new(Cache, ".nox"),
        Leftover::new(Cache, ".pytest_cache"),
        Leftover::new(Cache, ".ruff_cache"),
        Leftover::new(Cache, ".tox"),
        Leftover::new(CacheFile, ".coverage"),
        Leftover::new(Installed, ".venv").if_it_holds("pyvenv.cfg"),
        Leftover::new(Installed, "venv").if_it_holds("pyvenv.cfg"),
        Leftover::new(Installed, "site-packages").if_there_is("../../pyvenv.cfg"),
        Leftover::new(Installed, "*.egg-info"),
    ],
    probing: Probing {
        stand_ins: &["poetry", "pytest", "python", "python3", "uv"],
        variables: |places| {
            vec![("PYTHONPATH", format!("{}/python", places.probes), Joint::FirstFolder)]
        },
        ..Probing::NONE
    },
    scratch_variables: &[
        // A sync would reinstall the project from the scratch tree, into a shared environment too.
        ("UV_NO_SYNC", Some("1")),
        // The scratch tree keeps bytecode of its own. Without it, every run compiles pytest too.
        ("PYTHONDONTWRITEBYTECODE", None),
    ],
    scratch_install_variables: &[("PIP_REQUIRE_VIRTUALENV", "1")],
    clone_install_variables: &[("UV_PROJECT_ENVIRONMENT", None), ("CONDA_PREFIX", None)],
    ..Ecosystem::EMPTY
};

const PROJECT_MARKERS: [&str; 5] =
    ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini"];
const SYSTEM_PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
const FIND_PYTEST: &str = "import importlib.util as u; raise SystemExit(not u.find_spec('pytest'))";

fn is_test_file(path: &RepoPath) -> bool {
    let name = path.file_name();
    name.starts_with("test_")
        || name.ends_with("_test.py")
        || matches!(&*name, "conftest.py" | "tests.py")
}

/// The interpreter of the project's own virtual environment, or of its workspace's.
fn own_interpreter(project: &Project) -> Option<String> {
    let paths = [
        ".venv/bin/python",
        "venv/bin/python",
        ".venv/Scripts/python.exe",
        "venv/Scripts/python.exe",
    ];
    let found = paths.into_iter().filter_map(|path| Some((project.way_up_to(path)?, path)));
    found.min_by_key(|(way, _)| way.len()).map(|(way, path)| way + path)
}

fn detect(project: &Project) -> Result<Option<String>> {
    let test_folder = ["tests", "test"].into_iter().find(|name| project.has(name));
    if !is_project(project, test_folder)? {
        return Ok(None);
    }
    let is_installed =
        |program| project.machine.output_of(program, &["--version"], &project.folder).is_some();
    let is_poetrys = project.has("poetry.lock")
        || project.text("pyproject.toml")?.is_some_and(|it| it.contains("[tool.poetry"));
    let python = match own_interpreter(project) {
        Some(own) => own,
        None if project.has_here_or_above("uv.lock") => return Ok(Some("uv run pytest".into())),
        None if is_poetrys && is_installed("poetry") => "poetry run python".into(),
        None => SYSTEM_PYTHON.into(),
    };
    let words: Vec<_> = python.split(' ').chain(["-c", FIND_PYTEST]).collect();
    let has_pytest = project.machine.output_of(words[0], &words[1..], &project.folder).is_some();
    let python = callable(&python, cfg!(windows));
    if has_pytest {
        return Ok(Some(format!("{python} -m pytest")));
    }
    // These install the runner, in an environment of their own.
    if project.has("tox.ini") && is_installed("tox") {
        return Ok(Some("tox -e py".into()));
    }
    let noxfile = project.text("noxfile.py")?.unwrap_or_default();
    if let Some(session) =
        ["tests", "test"].into_iter().find(|it| noxfile.contains(&format!("def {it}(")))
        && is_installed("nox")
    {
        return Ok(Some(format!("nox -s {session}")));
    }
    // unittest would pass over the tests that are plain functions, and nobody would know.
    if has_pytest_settings(project, test_folder)? {
        return Ok(Some(format!("{python} -m pytest")));
    }
    Ok(Some(match test_folder {
        Some(name) if !project.has(&format!("{name}/__init__.py")) => {
            format!("{python} -m unittest discover -s {name}")
        }
        _ => format!("{python} -m unittest discover"),
    }))
}

fn has_pytest_settings(project: &Project, test_folder: Option<&str>) -> Result<bool> {
    for (file, section) in [
        ("pyproject.toml", "[tool.pytest"),
        ("setup.cfg", "[tool:pytest]"),
        ("tox.ini", "[pytest]"),
    ] {
        if project.text(file)?.is_some_and(|text| text.contains(section)) {
            return Ok(true);
        }
    }
    Ok(project.has("pytest.ini")
        || project.has("conftest.py")
        || test_folder.is_some_and(|name| project.has(&format!("{name}/conftest.py"))))
}

fn is_project(project: &Project, test_folder: Option<&str>) -> Result<bool> {
    if PROJECT_MARKERS.into_iter().any(|marker| project.has(marker)) {
        return Ok(true);
    }
    let searched = match test_folder {
        Some(name) => project.folder.child(name),
        None if project.folder.is_root() => RepoPath::ROOT,
        // A folder of tests is a part of the project above it, not a project.
        None => return Ok(false),
    };
    Ok(project.files.paths(Age::New, &searched)?.iter().any(|path| {
        let name = path.file_name();
        name.ends_with("_test.py") || (name.starts_with("test") && name.ends_with(".py"))
    }))
}
