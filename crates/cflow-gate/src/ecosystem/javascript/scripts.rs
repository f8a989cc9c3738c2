//! The scripts of `package.json`: the one that tests, the one that builds, and those that a
//! command calls.

use cflow_core::{RepoPath, Result};
use serde_json::Value;

use super::EXTENSIONS;
use crate::change::{Age, Files};
use crate::command::Call;
use crate::ecosystem::{Project, Script};
use crate::ignored::BUILD_FOLDERS;
use crate::split::is_test_path;

const MANIFEST: &str = "package.json";
/// What `npm init` writes as the test script.
const PLACEHOLDER: &str = "no test specified";

fn manifest(files: &dyn Files, age: Age, folder: &RepoPath) -> Result<Value> {
    let text = files.text(age, &folder.child(MANIFEST))?.unwrap_or_default();
    Ok(serde_json::from_str(&text).unwrap_or_default())
}

fn script_in<'a>(manifest: &'a Value, name: &str) -> Option<&'a str> {
    manifest["scripts"][name].as_str().filter(|script| !script.contains(PLACEHOLDER))
}

fn package_manager(project: &Project) -> &'static str {
    if project.has_here_or_above("pnpm-lock.yaml") {
        "pnpm"
    } else if project.has_here_or_above("yarn.lock") {
        "yarn"
    } else if project.has_here_or_above("bun.lock") || project.has_here_or_above("bun.lockb") {
        "bun"
    } else {
        "npm"
    }
}

pub(super) fn detect(project: &Project) -> Result<Option<String>> {
    let manifest = manifest(project.files, Age::New, &project.folder)?;
    let command = match (script_in(&manifest, "test"), package_manager(project)) {
        (Some(_), "bun") => "bun run test".into(),
        (Some(_), manager) => format!("{manager} test"),
        (None, _) if project.has("bun.lock") || project.has("bunfig.toml") => "bun test".into(),
        (None, _) => return detect_deno(project),
    };
    Ok(Some(command))
}

fn detect_deno(project: &Project) -> Result<Option<String>> {
    let Some(text) = project.text("deno.json")?.or(project.text("deno.jsonc")?) else {
        return Ok(None);
    };
    let has_task = json5::from_str::<Value>(&text).is_ok_and(|it| !it["tasks"]["test"].is_null());
    Ok(Some(if has_task { "deno task test" } else { "deno test" }.into()))
}

/// Whether the test script names a file or a folder of the package, as `node check.js` does.
pub(super) fn names_its_tests(project: &Project) -> Result<bool> {
    let manifest = manifest(project.files, Age::New, &project.folder)?;
    let words = script_in(&manifest, "test").unwrap_or_default().split([' ', '"', '\'']);
    let mut names = words.filter_map(|word| word.trim_start_matches("./").split('/').next());
    Ok(names.any(|name| !matches!(name, "" | "." | "..") && project.has(name)))
}

/// A package with a test script of its own is run by that, unless the workspace's script does more
/// than call it: it may build first, or be a task runner that knows the order.
pub(super) fn runs_tests_of(outer: &Project, inner: &Project) -> Result<bool> {
    let around = manifest(outer.files, Age::New, &outer.folder)?;
    let Some(script) = script_in(&around, "test") else { return Ok(false) };
    let is_workspace = !around["workspaces"].is_null() || outer.has("pnpm-workspace.yaml");
    let has_own = script_in(&manifest(inner.files, Age::New, &inner.folder)?, "test").is_some();
    let does_more = script_in(&around, "pretest").is_some()
        || script.split_whitespace().any(|word| matches!(word, "&&" | "lerna" | "nx" | "turbo"));
    Ok(!has_own || (is_workspace && does_more))
}

pub(super) fn detect_install(project: &Project) -> Result<Option<String>> {
    let command = match package_manager(project) {
        "npm" => "npm install --no-save --no-audit --no-fund",
        "pnpm" => "pnpm install --no-frozen-lockfile",
        "bun" => "bun install",
        _ => "yarn install",
    };
    Ok(project.text(MANIFEST)?.map(|_| command.into()))
}

pub(super) fn script(call: &Call, folder: &RepoPath, files: &dyn Files) -> Result<Option<Script>> {
    let part_runner = match call.name() {
        "npm" => Some("npm exec -c"),
        "pnpm" => Some("pnpm -c exec"),
        "bun" | "yarn" => None,
        _ => return Ok(None),
    };
    let operands = call.operands();
    let (name, passed_on) = match &operands[..] {
        ["run" | "run-script", name, rest @ ..] => (*name, rest),
        // That is Bun's own runner, whatever script has the name.
        ["test", ..] if call.name() == "bun" => return Ok(None),
        ["t", rest @ ..] => ("test", rest),
        [name, rest @ ..] => (*name, rest),
        [] => return Ok(None),
    };
    let (old, new) = (manifest(files, Age::Old, folder)?, manifest(files, Age::New, folder)?);
    let Some(text) = script_in(&new, name) else { return Ok(None) };
    // An option may choose the scripts of other packages.
    let has_options = call.options().any(|option| !matches!(option, "-s" | "--silent"));
    let has_company = has_options
        || script_in(&new, &format!("pre{name}")).is_some()
        || script_in(&new, &format!("post{name}")).is_some();
    Ok(Some(Script {
        name: name.to_owned(),
        old: script_in(&old, name).map(str::to_owned),
        new: text.to_owned(),
        has_company,
        part_runner: if passed_on.is_empty() && !has_company { part_runner } else { None },
    }))
}

pub(super) fn detect_build(project: &Project) -> Result<Option<String>> {
    let manifest = manifest(project.files, Age::New, &project.folder)?;
    // Its paths lead from the project to Yarn's cache, so each tree needs its own.
    if project.has(".pnp.cjs") && project.text(".pnp.cjs")?.is_none() {
        return Ok(Some("yarn install --mode=skip-build".into()));
    } else if script_in(&manifest, "build").is_none() {
        return Ok(None);
    }
    for name in BUILD_FOLDERS {
        let is_tracked = !project.files.paths(Age::New, &project.folder.child(name))?.is_empty();
        if !is_tracked && tests_load(project, &manifest, name)? {
            return Ok(Some(format!("{} run build", package_manager(project))));
        }
    }
    Ok(None)
}

/// Whether tests reach into the package's folder `output`: by its path, or through the package's
/// entry points.
fn tests_load(project: &Project, manifest: &Value, output: &str) -> Result<bool> {
    let mentions_output =
        |text: &str| text.split(['/', '"', '\'', '`', ' ', '=']).any(|word| word == output);
    // Before the first build, only a path that leads there says that the word means this folder.
    let is_built = project.has(output);
    if is_built && script_in(manifest, "test").is_some_and(mentions_output) {
        return Ok(true);
    }
    let entry_points = ["main", "module", "exports", "bin"].map(|key| manifest[key].to_string());
    let is_entry = entry_points.iter().any(|entry| mentions_output(entry));
    let name = manifest["name"].as_str();
    let is_by_name = |literal: &str| {
        let rest = name.and_then(|name| literal.strip_prefix(name));
        is_entry && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };

    for path in project.files.paths(Age::New, &RepoPath::ROOT)? {
        let folder = path.parent().unwrap_or_default();
        let is_test = EXTENSIONS.contains(&&*path.extension()) && is_test_path(&path);
        let is_other_manifest = path.file_name() == MANIFEST && folder != project.folder;
        if !is_test && !is_other_manifest {
            continue;
        }
        let is_own_test = is_test && path.is_within(&project.folder);
        let text = project.files.text(Age::New, &path)?.unwrap_or_default();
        for literal in text.split(['"', '\'', '`']) {
            let target = if literal.starts_with('.') { folder.resolve(literal) } else { None };
            let is_by_path = target.is_some_and(|target| {
                target.is_within(&project.folder.child(output))
                    || (is_entry && target == project.folder)
            });
            // As in `join(root, "dist", "cli.js")` and `run("dist/cli.js")`.
            let is_by_folder = is_built && is_own_test && literal.split('/').next() == Some(output);
            if is_by_name(literal) || (is_test && is_by_path) || is_by_folder {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
