//! Finds agents. A later place overrides an earlier one: `PATH`, presets, the project's packages,
//! the user's manifests, the project's manifests.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cflow_core::{Code, Finding};
use serde_json::Value;

use crate::{Backend, Manifest, Origin, Profile, presets};

/// Where a workspace keeps its manifests.
pub const PROJECT_MANIFESTS: &str = ".cflow/agents.d";
const MAX_MANIFEST_BYTES: u64 = 1 << 20;

/// The agents of one workspace.
#[derive(Clone, Debug, Default)]
pub struct Discovered {
    /// By id.
    pub profiles: BTreeMap<String, Profile>,
    /// The presets' ids, in the order in which one is chosen as the default.
    pub presets: Vec<String>,
    /// A finding for each manifest that was left out.
    pub warnings: Vec<Finding>,
}

/// Finds the agents of the workspace at `root`. It only reads files.
pub fn discover(root: &Path) -> Discovered {
    let (mut found, presets) = (Discovered::default(), presets::all());
    for manifest in
        on_path().filter(|it| !presets.iter().any(|preset| preset.command == it.command))
    {
        found.add(manifest, Origin::Path, None);
    }
    for manifest in presets {
        found.presets.push(manifest.id.clone());
        found.add(manifest, Origin::Preset, None);
    }
    let is_scope =
        |it: &Path| it.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"@"));
    let packages = entries(&root.join("node_modules")).into_iter();
    for package in packages.flat_map(|it| if is_scope(&it) { entries(&it) } else { vec![it] }) {
        found.read(&package.join("package.json"), Origin::Package, root);
    }
    let settings =
        std::env::var_os("XDG_CONFIG_HOME").filter(|it| !it.is_empty()).map(PathBuf::from);
    let users = settings
        .or_else(|| Some(std::env::home_dir()?.join(".config")))
        .map(|it| (it.join("cflow/agents.d"), Origin::User));
    for (folder, origin) in
        users.into_iter().chain([(root.join(PROJECT_MANIFESTS), Origin::Project)])
    {
        for file in entries(&folder)
            .iter()
            .filter(|it| it.extension().is_some_and(|it| it.eq_ignore_ascii_case("json")))
        {
            found.read(file, origin, root);
        }
    }
    found
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        folder.read_dir().into_iter().flatten().flatten().map(|it| it.path()).collect();
    paths.sort();
    paths
}

fn on_path() -> impl Iterator<Item = Manifest> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders: Vec<_> = std::env::split_paths(&path).filter(|it| it.is_absolute()).collect();
    let files =
        folders.into_iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
    files.filter_map(|file| {
        let name = file.file_name().into_string().ok()?;
        let name = name.trim_end_matches(".exe").trim_end_matches(".cmd");
        let args = match name {
            "copilot" => vec!["--acp".into()],
            _ if name.starts_with("acp-") || name.ends_with("-acp") => Vec::new(),
            _ => return None,
        };
        Some(Manifest { args, ..Manifest::plain(name, Backend::Acp, name)? })
    })
}

impl Discovered {
    fn add(&mut self, manifest: Manifest, source: Origin, path: Option<PathBuf>) {
        self.profiles.insert(manifest.id.clone(), Profile::new(manifest, source, path));
    }

    fn read(&mut self, file: &Path, source: Origin, root: &Path) {
        let path = file.strip_prefix(root).unwrap_or(file);
        let is_small =
            file.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_MANIFEST_BYTES);
        let text = is_small.then(|| cflow_host::read_text(file).ok().flatten()).flatten();
        if source == Origin::Package
            && !text.as_ref().is_some_and(|it| it.contains("\"cflowAgent\""))
        {
            return;
        }
        let not_json = |reason: &str| {
            let message = format!("The file is not JSON: {reason}.");
            let next = "Correct it; until then it is left out.";
            Finding::new(Code::BadManifest, path.display(), message, next)
        };
        let Some(text) = text else {
            let warning = not_json("it is no readable file of at most 1 MiB");
            return self.warnings.push(warning.with_variant("manifest-unreadable"));
        };
        let json = serde_json::from_str::<Value>(&text);
        let manifests = match json
            .map(|it| if source == Origin::Package { it["cflowAgent"].clone() } else { it })
        {
            Ok(Value::Array(manifests)) => manifests,
            Ok(manifest) => vec![manifest],
            Err(error) => {
                let said = error.to_string();
                let warning = not_json(&said).with_variant("manifest-not-json");
                return self.warnings.push(warning.with_field("said", said));
            }
        };
        for manifest in &manifests {
            match Manifest::read(manifest, &path.display().to_string()) {
                Ok(manifest) => self.add(manifest, source, Some(path.to_owned())),
                Err(warning) => self.warnings.push(warning),
            }
        }
    }
}
