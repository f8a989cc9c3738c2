//! JavaScript and TypeScript.

mod meaning;
mod packages;
mod runners;
mod scripts;
mod signs;
mod syntax;
mod tracing;

use cflow_core::RepoPath;

use super::LeftoverSort::{Cache, CacheFile, Installed};
use super::{Ecosystem, Leftover, Packaging, Runner, json_name};
use crate::edit::EditRole;
use crate::source::{Language, Literal};
use crate::split::{Manifest, Syntax};

const EXTENSIONS: &[&str] = &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];

pub(super) static JAVASCRIPT: Ecosystem = Ecosystem {
    name: "JavaScript and TypeScript",
    language: Some(Language {
        meaning: meaning::meaning,
        tracing: Some(tracing::TRACING),
        signs: signs::SIGNS,
        is_test_file,
        // A test file has a process or a sandbox of its own.
        effects_stay_in_their_file: true,
        computes_test_names: true,
        suppressions: &[
            "@ts-expect-error",
            "@ts-ignore",
            "@ts-nocheck",
            "biome-ignore",
            "eslint-disable",
            "oxlint-disable",
            "prettier-ignore",
        ],
        literals: &[
            ("number", Literal::Number),
            ("true", Literal::Boolean),
            ("false", Literal::Boolean),
            ("string_fragment", Literal::Text),
        ],
        loaders: &["env", "import", "require"],
        constructors: &["constructor"],
        empty_value: Some("JSON.parse('null')"),
        ..Language::new(EXTENSIONS, grammar, syntax::shapes, syntax::throw_first)
    }),
    unread_extensions: &["svelte", "vue"],
    packaging: Packaging {
        name: json_name,
        runs_tests_of: scripts::runs_tests_of,
        names_its_tests: scripts::names_its_tests,
        ..Packaging::of(&["package.json", "deno.json", "deno.jsonc"])
    },
    detect: scripts::detect,
    detect_build: scripts::detect_build,
    detect_install: scripts::detect_install,
    manifests: &[
        Manifest {
            file: "package.json",
            syntax: Syntax::Json,
            settings: &["/scripts", "/ava", "/c8", "/jest", "/mocha", "/nyc"],
            lint_settings: &["/eslint*", "/prettier", "/xo"],
            roles: &[
                (
                    EditRole::Inert,
                    &[
                        "/author",
                        "/bugs",
                        "/contributors",
                        "/description",
                        "/funding",
                        "/homepage",
                        "/keywords",
                        "/license",
                        "/maintainers",
                        "/repository",
                        "/version",
                    ],
                ),
                (
                    EditRole::Dependency,
                    &[
                        "/dependencies",
                        "/engines",
                        "/optionalDependencies",
                        "/overrides",
                        "/peerDependencies",
                        "/peerDependenciesMeta",
                        "/pnpm",
                        "/resolutions",
                    ],
                ),
                (
                    EditRole::Tooling,
                    &[
                        "/commitlint",
                        "/husky",
                        "/lint-staged",
                        "/packageManager",
                        "/private",
                        "/publishConfig/access",
                        "/publishConfig/provenance",
                        "/simple-git-hooks",
                        "/size-limit",
                        "/volta",
                    ],
                ),
            ],
            test_dependencies: &["/devDependencies"],
            may_hold_only_settings: false,
        },
        Manifest {
            file: "tsconfig*.json",
            syntax: Syntax::Json,
            settings: &[
                "/compilerOptions/allowUn*",
                "/compilerOptions/checkJs",
                "/compilerOptions/exactOptionalPropertyTypes",
                "/compilerOptions/noCheck",
                "/compilerOptions/noFallthroughCasesInSwitch",
                "/compilerOptions/noImplicit*",
                "/compilerOptions/noUn*",
                "/compilerOptions/skipLibCheck",
                "/compilerOptions/strict*",
                "/compilerOptions/useUnknownInCatchVariables",
                "/exclude",
                "/files",
                "/include",
            ],
            lint_settings: &[],
            roles: &[],
            test_dependencies: &[],
            may_hold_only_settings: false,
        },
    ],
    locks: packages::LOCKS,
    runner_settings: &[
        ".c8rc*",
        ".mocharc.*",
        ".nycrc*",
        "__mocks__/",
        "ava.config.*",
        "bunfig.toml",
        "jest.config.*",
        "jest.setup.*",
        "playwright.config.*",
        "setupTests.*",
        "vitest.config.*",
        "vitest.setup.*",
        "vitest.workspace.*",
    ],
    lint_settings: &[
        ".eslintignore",
        ".eslintrc*",
        ".oxlintrc.json",
        ".prettierignore",
        ".prettierrc*",
        "biome.json*",
        "eslint.config.*",
        "prettier.config.*",
    ],
    tool_settings: &[
        ".node-version",
        ".nvmrc",
        ".releaserc*",
        "commitlint.config.*",
        "lint-staged.config.*",
        "typedoc.json",
    ],
    type_declarations: &["*.d.cts", "*.d.mts", "*.d.ts"],
    coverage_floors: &["branches", "functions", "lines", "statements"],
    toolchain: |_| vec!["node --version".into()],
    runners: &[
        Runner::narrowed("`node --test`, Jest, Vitest, Mocha", "tests"),
        Runner::whole("`bun test`, `deno test`"),
    ],
    dialects: runners::DIALECTS,
    no_tests_phrases: &["# tests 0", "ℹ tests 0"],
    advice: &[
        ("ava", "Have AVA write JUnit XML into the project, as with `--tap` and `tap-xunit`."),
        (
            "playwright",
            "Give Playwright `--reporter=junit`, and set `PLAYWRIGHT_JUNIT_OUTPUT_NAME`.",
        ),
        ("deno", "Call `deno test` itself, or a task that is just one such call."),
    ],
    test_runners: &["bun test", "deno test", "jest", "mocha", "node --test", "vitest"],
    junit_writers: &["ava", "deno", "playwright"],
    linters: &[
        "biome",
        "eslint",
        "oxlint",
        "prettier",
        "standard",
        "stylelint",
        "tsc --noEmit",
        "vue-tsc --noEmit",
        "xo",
    ],
    installers: &["bun install", "npm ci", "npm i", "npm install", "pnpm install", "yarn install"],
    coverage_reports: &["c8 check-coverage", "c8 report", "nyc check-coverage", "nyc report"],
    interpreters: &["node", "ts-node", "tsx"],
    launchers: &["cross-env", "npx", "pnpm exec"],
    script: scripts::script,
    leftovers: &[
        Leftover::new(Cache, ".nyc_output"),
        Leftover::new(Cache, ".turbo"),
        Leftover::new(CacheFile, ".eslintcache"),
        Leftover::new(CacheFile, "*.tsbuildinfo"),
        Leftover::new(Installed, "node_modules").if_there_is("package.json"),
    ],
    probing: runners::PROBING,
    // Without it, pnpm asks before it replaces what another version installed.
    clone_install_variables: &[("CI", Some("1"))],
    ..Ecosystem::EMPTY
};

fn grammar(path: &RepoPath) -> tree_sitter::Language {
    // `<T>value` is a cast in a `.ts` file and a tag in any other.
    if path.extension().ends_with("ts") {
        tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()
    } else {
        tree_sitter_typescript::LANGUAGE_TSX.into()
    }
}

fn is_test_file(path: &RepoPath) -> bool {
    let name = path.file_name();
    let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
    if stem == "test" {
        // A command-line program keeps its `test` command there.
        return path.parent().unwrap_or_default().file_name() != "commands";
    }
    [".test", ".spec", ".test-d", "-test", "_test"].iter().any(|end| stem.ends_with(end))
}
