//! Manifests, whose test settings are test side and whose other keys are code side.

use cflow_core::Result;
use serde_json::{Map, Value};

use crate::change::{Age, Change, Content, Files};

#[derive(Clone, Copy)]
enum Syntax {
    Ini,
    Json,
    Toml,
}

struct Layout {
    file: &'static str,
    syntax: Syntax,
    /// Keys that decide which tests run and how, as JSON pointers.
    settings: &'static [&'static str],
    /// Tables of what only the tests need.
    needs: &'static [&'static str],
}

const LAYOUTS: [Layout; 4] = [
    Layout {
        file: "Cargo.toml",
        syntax: Syntax::Toml,
        settings: &[
            "/package/autotests",
            "/test",
            "/lib/test",
            "/lib/doctest",
            "/lib/harness",
            "/profile/test",
            "/workspace/default-members",
        ],
        needs: &["/dev-dependencies"],
    },
    Layout {
        file: "package.json",
        syntax: Syntax::Json,
        settings: &["/scripts", "/ava", "/c8", "/jest", "/mocha", "/nyc"],
        needs: &["/devDependencies"],
    },
    Layout {
        file: "pyproject.toml",
        syntax: Syntax::Toml,
        settings: &["/tool/pytest", "/tool/coverage", "/tool/tox"],
        needs: &["/dependency-groups"],
    },
    Layout { file: "setup.cfg", syntax: Syntax::Ini, settings: &["/[tool:pytest]"], needs: &[] },
];

/// A manifest whose test side changed, mixed both ways.
pub(super) struct Mix {
    pub(super) control: Content,
    pub(super) original: Content,
    pub(super) code_differs: bool,
    pub(super) settings_differ: bool,
}

/// `None` unless `change` is to a readable manifest and touches its test side.
pub(super) fn mix(change: &Change, files: &dyn Files) -> Result<Option<Mix>> {
    let Some(layout) = LAYOUTS.iter().find(|layout| change.path.file_name() == layout.file) else {
        return Ok(None);
    };
    let (old, new) = (files.read(Age::Old, &change.path)?, files.read(Age::New, &change.path)?);
    let mix = || {
        let form = change.new?.form;
        // A new `pyproject.toml` can hold settings too; any other new manifest is a new package.
        let old =
            old.or_else(|| matches!(layout.file, "pyproject.toml" | "setup.cfg").then(Vec::new))?;
        let (old, new) = (layout.syntax.read(&old)?, layout.syntax.read(&new?)?);
        let differ = |keys: &[&str]| keys.iter().any(|key| old.pointer(key) != new.pointer(key));
        let settings_differ = differ(layout.settings);
        if !settings_differ && !differ(layout.needs) {
            return None;
        }
        let write = |code, tests| {
            Some(Content::Written(form, layout.syntax.write(&layout.graft(code, tests))?))
        };
        Some(Mix {
            control: write(&old, &new)?,
            original: write(&new, &old)?,
            code_differs: layout.code_of(&old) != layout.code_of(&new),
            settings_differ,
        })
    };
    Ok(mix())
}

impl Layout {
    fn graft(&self, code: &Value, tests: &Value) -> Value {
        let mut mixed = code.clone();
        for key in self.settings {
            set(&mut mixed, key, tests.pointer(key).cloned());
        }
        // Tests that did not change need what they had, so the two tables are joined.
        for key in self.needs {
            let tables = [code, tests].into_iter().filter_map(|it| it.pointer(key)?.as_object());
            let joined: Map<_, _> = tables.flatten().map(|(k, v)| (k.clone(), v.clone())).collect();
            set(&mut mixed, key, (!joined.is_empty()).then(|| joined.into()));
        }
        mixed
    }

    fn code_of(&self, manifest: &Value) -> Value {
        let mut code = manifest.clone();
        self.settings.iter().chain(self.needs).for_each(|key| set(&mut code, key, None));
        code
    }
}

/// Sets or removes the value at `pointer`. A table that is left empty goes too.
fn set(table: &mut Value, pointer: &str, value: Option<Value>) {
    let Some(table) = table.as_object_mut() else { return };
    let rest = &pointer[1..];
    let (key, value) = match rest.find('/') {
        Some(at) => {
            let mut inner = table.get(&rest[..at]).cloned().unwrap_or_else(|| Map::new().into());
            set(&mut inner, &rest[at..], value);
            (&rest[..at], Some(inner).filter(|it| it.as_object().is_none_or(|it| !it.is_empty())))
        }
        None => (rest, value),
    };
    match value {
        Some(value) => table.insert(key.to_owned(), value),
        None => table.shift_remove(key),
    };
}

impl Syntax {
    fn read(self, bytes: &[u8]) -> Option<Value> {
        let text = std::str::from_utf8(bytes).ok()?.trim_start_matches('\u{FEFF}');
        match self {
            Self::Json => serde_json::from_str(text).ok(),
            Self::Toml => toml::from_str(text).ok(),
            Self::Ini => {
                let mut sections = vec![("", String::new())];
                for line in text.lines().filter(|line| !line.trim().is_empty()) {
                    if line.starts_with('[') {
                        sections.push((line.trim_end(), String::new()));
                    }
                    sections.last_mut()?.1.extend([line, "\n"]);
                }
                Some(sections.into_iter().collect())
            }
        }
    }

    fn write(self, manifest: &Value) -> Option<Vec<u8>> {
        let text = match self {
            Self::Json => serde_json::to_string_pretty(manifest).ok()?,
            Self::Toml => toml::to_string(manifest).ok()?,
            Self::Ini => manifest.as_object()?.values().filter_map(Value::as_str).collect(),
        };
        Some(text.into_bytes())
    }
}
