//! The probes: small scripts that watch a test runner from inside it.
//!
//! They are built into cflow and reach the runner through the environment, so they work behind
//! any wrapper and need nothing installed. A new runner is one more probe that writes the events
//! of `cflow_gate::report`.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use bstr::ByteSlice;
use cflow_core::{Digest, Result};
use cflow_gate::command::prefix_assignments;
use cflow_gate::ecosystem;

use crate::Home;
use crate::disk;
use crate::process::without_secrets;

/// The path and text of each file under `probes/`.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/probes.rs"));
const RELAY: &str = "bin/relay";
/// Stand-ins with a script of their own.
const WRAPPED: [&str; 2] = ["bin/cargo", "bin/go"];

pub(super) struct Probes {
    folder: PathBuf,
    /// Cargo's variable for the runner of the host's test binaries.
    cargo_runner: Option<String>,
}

impl Probes {
    /// Unpacks the probes, unless that was done before. `cargo_root` is the tree, if it has Rust.
    pub(super) fn unpack(home: &Home, cargo_root: Option<&Path>) -> Result<Self> {
        // A stand-in for a program that is not there would fool a script that looks for it.
        let mut files = Vec::new();
        for &(name, text) in FILES {
            if name == RELAY {
                for program in ecosystem::listed(|it| it.relayed).filter(|it| is_on_path(it)) {
                    files.push((format!("bin/{program}"), text));
                }
            } else if !WRAPPED.contains(&name) || is_on_path(name.trim_start_matches("bin/")) {
                files.push((name.to_owned(), text));
            }
        }
        let folder = home.path().join("probes").join(Digest::of_json(&files).name());
        // A cleaner of old files may have taken some, and the proof would silently be a weaker one.
        for (name, text) in files {
            let path = folder.join(name);
            if !path.metadata().is_ok_and(|it| it.len() == text.len() as u64) {
                disk::write_with_mode(&path, text.as_bytes(), 0o755)?;
            }
        }
        Ok(Self { folder, cargo_runner: cargo_root.filter(|_| cfg!(unix)).and_then(cargo_runner) })
    }

    /// Adds the variables that load the probes to `environment`, and returns the text to run.
    pub(super) fn inject(
        &self,
        text: &str,
        environment: &mut BTreeMap<String, OsString>,
    ) -> String {
        let mut set = |name: &str, ours: OsString, joint: &str, kept_as: Option<&str>| {
            let theirs = environment.get(name).cloned().or_else(|| env::var_os(name));
            let value = match (theirs.filter(|it| !it.is_empty()), kept_as) {
                (Some(theirs), None) => [ours, joint.into(), theirs].into_iter().collect(),
                (theirs, _) => {
                    // In a run inside another run, the previous value is a probe too.
                    let theirs = theirs.filter(|it| !it.as_encoded_bytes().contains_str("cflow-"));
                    environment
                        .extend(kept_as.zip(theirs).map(|(name, theirs)| (name.into(), theirs)));
                    ours
                }
            };
            environment.insert(name.into(), value);
        };
        let separator = if cfg!(windows) { ";" } else { ":" };
        let preload = self.folder.join("node/preload.cjs").display().to_string().replace('\\', "/");
        set("PYTHONPATH", self.folder.join("python").into(), separator, None);
        set("NODE_OPTIONS", format!("--require \"{preload}\"").into(), " ", None);
        if cfg!(unix) {
            set("PATH", self.folder.join("bin").into(), separator, None);
        }
        if let Some(runner) = &self.cargo_runner {
            set(runner, "cflow-libtest".into(), "", Some("CFLOW_CARGO_RUNNER"));
            set("RUSTDOC", self.folder.join("bin/cflow-rustdoc").into(), "", Some("CFLOW_RUSTDOC"));
        }
        environment.insert("CFLOW_PROBES".into(), self.folder.clone().into());
        if cfg!(unix) {
            prefix_assignments(text, "PYTHONPATH", r#""$CFLOW_PROBES/python":"#)
        } else {
            text.to_owned()
        }
    }
}

fn is_on_path(program: &str) -> bool {
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .any(|folder| folder.join(program).is_file())
}

fn cargo_runner(root: &Path) -> Option<String> {
    let about =
        without_secrets(Command::new("rustc")).arg("-vV").current_dir(root).output().ok()?.stdout;
    let host = about.lines().find_map(|line| line.strip_prefix(b"host: "))?.to_str().ok()?;
    Some(format!("CARGO_TARGET_{}_RUNNER", host.to_uppercase().replace(['-', '.'], "_")))
}
