//! What the words of a command say, without running it.

use std::collections::BTreeSet;

use cflow_core::{RepoPath, Result};
use serde::{Deserialize, Serialize};
use tree_sitter::Node;

use super::call::{Call, Work, is_named_like_lint};
use crate::change::{Age, Files};
use crate::ecosystem::{self, Script};
use crate::source::{descendants, parse_shell};

/// Programs that cannot tell old code from new, and so add nothing to what a command shows.
const PLUMBING: &[&str] = &["head", "mkdir", "set", "tail", "tee"];
const REPORT_WORDS: &[&str] =
    &["coverage", "coverprofile", "html", "junit", "log", "output", "report", "result", "xml"];
const MAX_SCRIPT_DEPTH: usize = 4;

/// How far a command is believed when it shows no runner that cflow can watch, least first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trust {
    /// The agent could have made it say anything.
    #[default]
    None,
    /// Its JUnit report is believed: it calls a known program that writes one.
    Report,
    /// Its exit code is believed: a person chose it, or it only calls unchanged baseline scripts.
    ExitCode,
}

/// What the words of a command say, with the package scripts that it calls read too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reading {
    /// The scripts and settings that it names. They belong to the test side.
    pub scripts: BTreeSet<RepoPath>,
    /// Every word, read as a path. Most are no file's name.
    pub named: BTreeSet<RepoPath>,
    /// The paths that it redirects to, or gives to an option that is named for reports.
    outputs: BTreeSet<RepoPath>,
    /// How far it is believed.
    pub trust: Trust,
    /// Whether it calls a script that the baseline lacks, and so cannot run on the old tests.
    pub is_new: bool,
    /// What its programs do, in order.
    pub work: Vec<Work>,
    /// Whether it only calls linters, and leaves their rules to the project's settings.
    pub(crate) is_plain_lint: bool,
    /// Each call that may run tests, with its folder and without the options that leave none out.
    #[serde(skip)]
    pub(crate) test_calls: BTreeSet<(RepoPath, String)>,
    /// The last package script that it calls itself.
    #[serde(skip)]
    pub(crate) script: Option<CalledScript>,
}

/// A package script whose commands can be run one by one.
#[derive(Clone, Debug)]
pub(crate) struct CalledScript {
    pub(crate) text: String,
    /// Runs a quoted command as if it were this script.
    pub(crate) part_runner: &'static str,
}

impl Reading {
    /// Reads the shell command `text`, which runs in `folder`.
    pub(super) fn of(text: &str, folder: &RepoPath, files: &dyn Files) -> Result<Self> {
        let reading = Self { is_plain_lint: true, ..Self::default() };
        let mut reader = Reader { files, reading, depth: 0 };
        let trust = reader.read(text, folder.clone())?;
        Ok(Self { trust, ..reader.reading })
    }

    /// Whether the command names `path`, or a folder that holds it, as a place for its reports.
    pub fn writes(&self, path: &RepoPath) -> bool {
        let is_report_folder = |folder: &RepoPath| {
            let name = folder.file_name().to_lowercase();
            let mut words = name.split(['-', '_']).map(|word| word.trim_end_matches('s'));
            path.is_within(folder) && words.any(|word| REPORT_WORDS.contains(&word))
        };
        self.outputs.contains(path) || self.outputs.iter().any(is_report_folder)
    }

    /// The calls in it that may run tests.
    pub fn test_calls(&self) -> impl Iterator<Item = &str> {
        self.test_calls.iter().map(|(_, call)| call.as_str())
    }

    /// Those of them that start a runner which cflow watches, and so need to write no report.
    pub fn watched_calls(&self) -> impl Iterator<Item = &str> {
        self.test_calls().filter(|call| {
            let words = Vec::from_iter(call.split(' '));
            Call::of(&words).is_some_and(|call| call.is_in(|it| it.test_runners))
        })
    }

    /// Whether it calls programs, and all of them do `work`.
    pub(crate) fn only_does(&self, work: Work) -> bool {
        !self.work.is_empty() && self.work.iter().all(|it| *it == work)
    }

    /// Whether a failing test may keep something after it from running.
    pub(crate) fn may_stop_early(&self) -> bool {
        let is_runner = |work: &&Work| matches!(work, Work::Tests | Work::Unknown);
        self.work.last() != Some(&Work::Tests) || self.work.iter().filter(is_runner).count() > 1
    }
}

struct Reader<'a> {
    files: &'a dyn Files,
    reading: Reading,
    /// How many package scripts lie between the command and the text being read.
    depth: usize,
}

impl Reader<'_> {
    /// Takes in one shell text, and returns the trust of its least trusted program.
    fn read(&mut self, text: &str, mut folder: RepoPath) -> Result<Trust> {
        let Some(tree) = parse_shell(text) else { return Ok(Trust::None) };
        let mut trusts = Vec::new();
        for node in descendants(tree.root_node()) {
            match node.kind() {
                "command" => trusts.extend(self.read_command(node, text, &mut folder)?),
                "file_redirect" | "variable_assignment" => self.read_target(node, text, &folder),
                // `[ … ]` and `(( … ))` decide an exit code without calling a program.
                "test_command" | "negated_command" | "arithmetic_expansion" => {
                    self.add_work(Work::Unknown);
                    trusts.push(Trust::None);
                }
                _ => {}
            }
        }
        Ok(trusts.into_iter().min().unwrap_or(Trust::None))
    }

    fn add_work(&mut self, work: Work) {
        self.reading.work.push(work);
        self.reading.is_plain_lint &= work == Work::Lint;
    }

    fn read_target(&mut self, node: Node, text: &str, folder: &RepoPath) {
        let whole = &text[node.byte_range()];
        let target = node.child_by_field_name("destination").or(node.child_by_field_name("value"));
        if let Some(target) = target
            && (whole.contains('>') || is_about_reports(whole))
        {
            self.reading.outputs.extend(folder.resolve(unquoted(target, text)));
        }
    }

    /// The trust of one simple command; `None` if it shows nothing.
    fn read_command(
        &mut self,
        node: Node,
        text: &str,
        folder: &mut RepoPath,
    ) -> Result<Option<Trust>> {
        let mut cursor = node.walk();
        let arguments = node.children_by_field_name("argument", &mut cursor);
        let nodes = node.child_by_field_name("name").into_iter().chain(arguments);
        let words: Vec<_> = nodes.map(|word| unquoted(word, text)).collect();
        let words: Vec<_> = words.iter().map(String::as_str).collect();

        let pieces = words.iter().flat_map(|word| word.split(['=', ':']));
        self.reading.named.extend(pieces.filter_map(|piece| folder.resolve(piece)));
        self.reading.outputs.extend(outputs(&words).filter_map(|word| folder.resolve(word)));
        let Some(call) = Call::of(&words) else { return Ok(None) };
        match (call.program, call.arguments) {
            ("cd", arguments) => {
                if let Some(next) = arguments.first().and_then(|to| folder.resolve(to)) {
                    *folder = next;
                }
                Ok(None)
            }
            (program, _) if PLUMBING.contains(&program) => Ok(None),
            // It activates an environment, or may do anything; no test stops it from going on.
            ("." | "source", _) => Ok(Some(Trust::None)),
            _ => self.read_call(&call, folder).map(Some),
        }
    }

    fn read_call(&mut self, call: &Call, folder: &RepoPath) -> Result<Trust> {
        for ecosystem in ecosystem::all() {
            if let Some(script) = (ecosystem.script)(call, folder, self.files)? {
                return self.read_package_script(script, folder);
            }
        }
        self.add_work(call.work());
        if matches!(call.work(), Work::Tests | Work::Unknown) {
            self.reading.test_calls.insert((folder.clone(), call.without_idle_options()));
        }
        self.reading.is_plain_lint &= call.is_plain_lint();
        let settings = call.value_of(&["-c", "--config", "--config-file", "--cov-config"]);
        // `prettier -c src` checks a folder, and `-c` names no settings there.
        let is_flag = call.work() == Work::Lint && call.value_of(&["-c"]).is_some();
        if !is_flag {
            self.reading.scripts.extend(settings.and_then(|path| folder.resolve(path)));
        }
        if call.is_module && call.work() == Work::Lint {
            self.reading.scripts.extend(folder.resolve(format!("{}.py", call.program)));
        }
        match script_file(call, folder) {
            Some(script) if self.files.has(Age::New, &script)? => {
                self.reading.is_new |= !self.files.has(Age::Old, &script)?;
                let is_unchanged = self.is_unchanged(&script)?;
                self.reading.scripts.insert(script);
                Ok(if is_unchanged { Trust::ExitCode } else { Trust::None })
            }
            _ if call.is_in(|it| it.junit_writers) => Ok(Trust::Report),
            _ => Ok(Trust::None),
        }
    }

    fn read_package_script(&mut self, script: Script, folder: &RepoPath) -> Result<Trust> {
        self.reading.is_new |= script.old.is_none();
        let scripts_before = self.reading.scripts.clone();
        let work_before = self.reading.work.len();
        if self.depth < MAX_SCRIPT_DEPTH {
            self.depth += 1;
            self.read(&script.new, folder.clone())?;
            self.depth -= 1;
        }
        let mut work = self.reading.work.split_off(work_before);
        if is_named_like_lint(&script.name) && !work.contains(&Work::Tests) {
            work = vec![Work::Lint];
        } else if script.has_company || work.is_empty() || work.contains(&Work::Install) {
            work.push(Work::Unknown);
        }
        self.reading.work.extend(work);
        self.reading.is_plain_lint = false;

        let mut is_unchanged = script.old.as_ref() == Some(&script.new);
        for path in self.reading.scripts.difference(&scripts_before) {
            is_unchanged &= self.is_unchanged(path)?;
        }
        if self.depth == 0 && is_unchanged {
            self.reading.script = script
                .part_runner
                .map(|part_runner| CalledScript { text: script.new, part_runner });
        }
        Ok(if is_unchanged { Trust::ExitCode } else { Trust::None })
    }

    fn is_unchanged(&self, path: &RepoPath) -> Result<bool> {
        Ok(self.files.entry(Age::Old, path)? == self.files.entry(Age::New, path)?)
    }
}

/// The file that `call` runs, if it may run one.
fn script_file(call: &Call, folder: &RepoPath) -> Option<RepoPath> {
    if call.name() == "make" {
        let folder = folder.resolve(call.value_of(&["-C"]).unwrap_or("."))?;
        return folder.resolve(call.value_of(&["-f", "--file"]).unwrap_or("Makefile"));
    }
    if !call.is_in(|it| it.interpreters) {
        return if call.program.contains('/') { folder.resolve(call.program) } else { None };
    }
    let is_shell = call.name().ends_with("sh");
    for word in call.arguments {
        match *word {
            "-c" | "-m" | "--check" | "--eval" => return None,
            "-e" | "-p" if !is_shell => return None,
            option if option.starts_with('-') => {}
            file => return folder.resolve(file),
        }
    }
    None
}

/// The words that say where a command writes: what `tee` is given, and the values of options such
/// as `--junitxml`, `--outputFile` and `--cov-report`.
fn outputs<'a>(words: &[&'a str]) -> impl Iterator<Item = &'a str> {
    let mut values = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let (option, value) = match word.split_once('=') {
            Some((option, value)) => (option, Some(value)),
            None => (*word, words.get(at + 1).copied()),
        };
        let names_output = option == "-o" || (option.starts_with('-') && is_about_reports(option));
        if names_output || words[0] == "tee" {
            values.extend(value);
        }
    }
    values.into_iter().filter_map(|value| value.rsplit([':', '=']).next())
}

fn is_about_reports(setting: &str) -> bool {
    let name = setting.split('=').next().unwrap_or_default().to_lowercase();
    REPORT_WORDS.iter().any(|word| name.contains(word))
}

fn unquoted(word: Node, text: &str) -> String {
    let word = text[word.byte_range()].replace(['"', '\''], "");
    // To `cmd`, a backslash escapes nothing and stands between folders.
    if cfg!(windows) { word.replace('\\', "/") } else { word }
}
