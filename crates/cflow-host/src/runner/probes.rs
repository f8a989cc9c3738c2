//! The probes: scripts that watch a test runner from inside it, and a program that stands in for one.
//!
//! They are built into cflow and reach the runner through the environment, so they work behind any
//! wrapper and need nothing installed. Each ecosystem says how, in its [`ecosystem::Probing`].

use std::collections::BTreeMap;
use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use bstr::ByteSlice;
use cflow_core::{Digest, Result};
use cflow_gate::command::{prefix_assignments, quoted, with_first_words};
use cflow_gate::ecosystem::{self, Joint, RunPlaces};
use cflow_gate::proof::Narrowing;

use crate::Home;
use crate::disk::{self, IoContext};
use crate::process::without_secrets;

/// The path and text of each file under `probes/`.
const SCRIPTS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/probes.rs"));
/// The program under `stand-in/`.
const STAND_IN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/stand-in.bin"));
/// Its names in the roles for which no program of the user's is needed.
const OWN_NAMES: [&str; 3] = ["cflow-libtest", "cflow-gotest", "cflow-rustdoc"];
const SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

pub(super) struct Probes {
    folder: PathBuf,
    /// Cargo's variable for the runner of the host's test binaries.
    cargo_runner: Option<String>,
}

/// The variables of a command that differ from this process's.
type Variables = BTreeMap<String, OsString>;

impl Probes {
    /// Unpacks the probes, unless that was done before. `cargo_root` is the tree, if it has Rust.
    pub(super) fn unpack(home: &Home, cargo_root: Option<&Path>) -> Result<Self> {
        // A stand-in for a program that is not there would fool a script that looks for it.
        let installed =
            ecosystem::listed(|it| it.probing.stand_ins).filter(|it| which::which(it).is_ok());
        let names: Vec<_> = OWN_NAMES.iter().chain(installed).collect();
        let contents = Digest::of_json(&(SCRIPTS, &names, Digest::of(STAND_IN)));
        let folder = home.path().join("probes").join(contents.name());

        // A cleaner of old files may have taken some, and the proof would silently be a weaker one.
        let is_whole = |path: &Path, bytes: &[u8]| {
            path.metadata().is_ok_and(|it| it.len() == bytes.len() as u64)
        };
        for (name, text) in
            SCRIPTS.iter().filter(|it| !is_whole(&folder.join(it.0), it.1.as_bytes()))
        {
            disk::write_with_mode(&folder.join(name), text.as_bytes(), 0o644)?;
        }
        let programs = Vec::from_iter(
            names.iter().map(|it| folder.join("bin").join(format!("{it}{EXE_SUFFIX}"))),
        );
        for program in programs.iter().filter(|it| !is_whole(it, STAND_IN)) {
            if fs::hard_link(&programs[0], program).is_err() {
                disk::write_with_mode(program, STAND_IN, 0o755)?;
            }
        }
        Ok(Self { folder, cargo_runner: cargo_root.and_then(cargo_runner) })
    }

    /// Adds to `variables` those that load the probes for a run whose folder is `run`, and returns the
    /// text to run.
    pub(super) fn inject(
        &self,
        text: &str,
        run: &Path,
        narrowing: &Narrowing,
        is_scratch: bool,
        variables: &mut Variables,
    ) -> Result<String> {
        write_narrowing(run, narrowing).at(run)?;
        let [probes, run] = [&*self.folder, run].map(with_slashes);
        let skips_suites = !narrowing.suites.is_empty();
        let places = RunPlaces { probes: &probes, run: &run, skips_suites, is_scratch };
        let mut text = text.to_owned();
        for probing in ecosystem::all().map(|it| &it.probing) {
            for (name, value, joint) in (probing.variables)(&places) {
                join(variables, name, &value, joint);
            }
            if let Some((programs, words)) = probing.first_words {
                let words =
                    Vec::from_iter(words(&places).iter().map(|it| quoted(it, cfg!(windows))));
                text = with_first_words(&text, programs, &words.join(" "));
            }
        }
        let programs = self.folder.join("bin");
        join(variables, "PATH", &programs.to_string_lossy(), Joint::FirstFolder);
        if let Some(runner) = &self.cargo_runner {
            put_in_front(variables, runner, "cflow-libtest".into(), "CFLOW_CARGO_RUNNER");
            let rustdoc = programs.join(format!("cflow-rustdoc{EXE_SUFFIX}"));
            put_in_front(variables, "RUSTDOC", rustdoc.into(), "CFLOW_RUSTDOC");
        }
        variables.insert("CFLOW_PROBES".into(), self.folder.clone().into());
        if cfg!(unix) {
            text = prefix_assignments(&text, "PYTHONPATH", r#""$CFLOW_PROBES/python":"#);
        }
        Ok(text)
    }
}

fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn value_of(variables: &Variables, name: &str) -> OsString {
    variables.get(name).cloned().or_else(|| env::var_os(name)).unwrap_or_default()
}

fn join(variables: &mut Variables, name: &str, ours: &str, joint: Joint) {
    let joined = joint.join(ours, &value_of(variables, name), SEPARATOR);
    variables.insert(name.into(), joined);
}

/// Sets the variable `name` to a program of ours, which finds the user's own in `kept_as`.
fn put_in_front(variables: &mut Variables, name: &str, ours: OsString, kept_as: &str) {
    let theirs = value_of(variables, name);
    // In a run inside another run, the previous value is a probe too.
    if !theirs.is_empty() && !theirs.as_encoded_bytes().contains_str("cflow-") {
        variables.insert(kept_as.into(), theirs);
    }
    variables.insert(name.into(), ours);
}

/// Tells the probes what they may leave out.
fn write_narrowing(folder: &Path, narrowing: &Narrowing) -> io::Result<()> {
    if narrowing.is_empty() {
        return Ok(());
    }
    let tests = narrowing.tests.iter().flat_map(|id| [id.suite(), "\t", id.name(), "\n"]);
    fs::write(folder.join("skip"), String::from_iter(tests))?;
    let suites = |line: fn(&str) -> String| {
        String::from_iter(narrowing.suites.iter().map(|it| line(it) + "\n"))
    };
    fs::write(folder.join("skip-suites"), suites(str::to_owned))?;
    for (name, line) in ecosystem::all().filter_map(|it| it.probing.exclusions) {
        fs::write(folder.join(name), suites(line))?;
    }
    if narrowing.lists_tests {
        fs::write(folder.join("list-tests"), "")?;
    }
    Ok(())
}

fn cargo_runner(root: &Path) -> Option<String> {
    let about =
        without_secrets(Command::new("rustc")).arg("-vV").current_dir(root).output().ok()?.stdout;
    let host = about.lines().find_map(|line| line.strip_prefix(b"host: "))?.to_str().ok()?;
    Some(format!("CARGO_TARGET_{}_RUNNER", host.to_uppercase().replace(['-', '.'], "_")))
}
