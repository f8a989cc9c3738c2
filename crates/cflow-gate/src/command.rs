//! A verify command, and what can be told from its words without running it.

use std::collections::BTreeSet;

use cflow_core::{Code, Finding, RepoPath, Result};
use serde::Serialize;
use tree_sitter::Node;

use crate::change::{Age, Files};
use crate::source::{descendants, parse_shell};

const INTERPRETERS: &[&str] = &[
    "bash", "bats", "dash", "lua", "node", "perl", "php", "python", "ruby", "sh", "ts-node", "tsx",
    "zsh",
];
/// Programs that run the rest of their words as a command.
const WRAPPERS: &[&str] =
    &["command", "cross-env", "env", "exec", "nice", "npx", "time", "timeout"];
/// Programs for which `run` or `exec` does that.
const LAUNCHERS: &[&str] = &["bundle", "hatch", "pdm", "pipenv", "poetry", "uv"];
const PACKAGE_MANAGERS: &[&str] = &["bun", "npm", "pnpm", "yarn"];
/// Test runners that cflow knows only by the JUnit XML that they write.
const JUNIT_WRITERS: &[&str] = &[
    "ava",
    "bats",
    "ctest",
    "deno",
    "dotnet",
    "gradle",
    "mix",
    "mvn",
    "phpunit",
    "playwright",
    "rspec",
    "sbt",
    "swift",
];
/// Programs that cannot tell old code from new, and so add nothing to what a command shows.
const PLUMBING: &[&str] = &["cd", "head", "mkdir", "set", "tail", "tee"];
const REPORT_WORDS: &[&str] =
    &["coverage", "coverprofile", "html", "junit", "log", "output", "report", "result", "xml"];
const MAX_SCRIPT_DEPTH: usize = 4;

/// Who chose a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Author {
    /// The agent, on its card.
    Agent,
    /// cflow, from the project's files.
    Detection,
    /// A person, on the command line or in the policy.
    Person,
    /// A person, in a flow. Unlike their word on the command line, it does not replace the policy.
    Flow,
}

/// A shell command that runs tests.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct VerifyCommand {
    /// The command, exactly as it was given.
    pub text: String,
    /// Where it runs.
    pub folder: RepoPath,
    /// Who chose it.
    pub author: Author,
}

/// How far a command is believed when it shows no runner that cflow can watch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    /// The agent could have made it say anything.
    None,
    /// Its JUnit report is believed: it calls a known program that writes one.
    Report,
    /// Its exit code is believed: a person chose it, or it only calls unchanged baseline scripts.
    ExitCode,
}

/// What the words of a command say, with the npm scripts that it calls read too.
#[derive(Clone, Debug)]
pub struct Reading {
    /// The scripts and runner configuration that it names. They belong to the test side.
    pub scripts: BTreeSet<RepoPath>,
    /// Every word, read as a path. Most are no file's name.
    pub named: BTreeSet<RepoPath>,
    /// The paths that it redirects to, or gives to an option that is named for reports.
    outputs: BTreeSet<RepoPath>,
    /// How far it is believed.
    pub trust: Trust,
    /// Whether it calls a script that the baseline lacks, and so cannot run on the old tests.
    pub is_new: bool,
}

impl VerifyCommand {
    /// The command `text`, to run in `folder`.
    pub fn new(text: &str, folder: &RepoPath, author: Author) -> Self {
        Self { text: text.trim().to_owned(), folder: folder.clone(), author }
    }

    /// The program that it starts with, if that is a plain name or path and not the shell's own.
    pub fn program(&self) -> Option<&str> {
        let word = self.text.split_whitespace().find(|word| !word.contains('='))?;
        let is_plain = word.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c));
        let is_shells =
            [".", "cd", "exec", "export", "for", "if", "set", "source", "time", "ulimit"]
                .contains(&word);
        (is_plain && !is_shells).then_some(word)
    }

    /// A refusal, if one of the command's own programs is plainly destructive. This guards against
    /// accidents only: any script that it calls can do the same.
    pub fn danger(&self) -> Option<Finding> {
        let is_destructive = |command: &str| {
            let words = command.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
            let words: Vec<_> =
                words.skip_while(|it| it.contains('=') || WRAPPERS.contains(it)).collect();
            let program = words.first().and_then(|it| it.rsplit('/').next()).unwrap_or_default();
            let has = |any: &[&str]| words.iter().any(|word| any.contains(word));
            match program {
                "dd" | "halt" | "poweroff" | "reboot" | "shutdown" | "sudo" => true,
                "rm" => has(&["*", ".", "..", "/", "/*", "~", "~/", "$HOME"]),
                "git" => has(&["--hard", "clean", "push"]),
                // A shell without a script runs whatever is piped to it.
                "bash" | "sh" => words.len() == 1,
                _ => program.starts_with("mkfs"),
            }
        };
        let tree = parse_shell(&self.text)?;
        let commands = descendants(tree.root_node()).filter(|node| node.kind() == "command");
        let found = commands
            .filter_map(|node| self.text.get(node.byte_range()))
            .find(|it| is_destructive(it))?;
        let message = "The verify command runs this, and `CARLOS_FLOW_BLOCK_DANGEROUS` is set.";
        Some(Finding::new(
            Code::DangerousCommand,
            found,
            message,
            "Give one that only runs the tests.",
        ))
    }

    /// Reads the command against the files of a change.
    pub fn read(&self, files: &dyn Files) -> Result<Reading> {
        let (scripts, named, outputs) = Default::default();
        let mut reading = Reading { scripts, named, outputs, trust: Trust::None, is_new: false };
        let trust = reading.add(&self.text, self.folder.clone(), files, 0)?;
        reading.trust = if matches!(self.author, Author::Person | Author::Flow) {
            Trust::ExitCode
        } else {
            trust
        };
        Ok(reading)
    }
}

impl Reading {
    /// Whether the command names `path`, or a folder that holds it, as a place for its reports.
    pub fn writes(&self, path: &RepoPath) -> bool {
        let is_report_folder = |folder: &RepoPath| {
            let name = folder.file_name().to_lowercase();
            let mut words = name.split(['-', '_']).map(|word| word.trim_end_matches('s'));
            path.is_within(folder) && words.any(|word| REPORT_WORDS.contains(&word))
        };
        self.outputs.contains(path) || self.outputs.iter().any(is_report_folder)
    }

    /// Takes in one shell text, and returns the trust of its least trusted program.
    fn add(
        &mut self,
        text: &str,
        mut folder: RepoPath,
        files: &dyn Files,
        depth: usize,
    ) -> Result<Trust> {
        let Some(tree) = parse_shell(text) else { return Ok(Trust::None) };
        let mut trusts = Vec::new();
        for node in descendants(tree.root_node()) {
            let words: Vec<_> = match node.kind() {
                "command" => {
                    let mut cursor = node.walk();
                    let arguments = node.children_by_field_name("argument", &mut cursor);
                    let words = node.child_by_field_name("name").into_iter().chain(arguments);
                    words.map(|word| unquoted(word, text)).collect()
                }
                "file_redirect" | "variable_assignment" => {
                    let target = ["destination", "value"].map(|it| node.child_by_field_name(it));
                    let target = target.into_iter().flatten().map(|word| unquoted(word, text));
                    let whole = &text[node.byte_range()];
                    let target = target.filter(|_| whole.contains('>') || is_about_reports(whole));
                    self.outputs.extend(target.filter_map(|word| folder.resolve(word)));
                    continue;
                }
                // `[ … ]` and `(( … ))` decide an exit code without calling a program.
                "test_command" | "negated_command" | "arithmetic_expansion" => {
                    trusts.push(Trust::None);
                    continue;
                }
                _ => continue,
            };
            let pieces = words.iter().flat_map(|word| word.split(['=', ':']));
            self.named.extend(pieces.filter_map(|piece| folder.resolve(piece)));
            let words: Vec<_> = words.iter().map(String::as_str).collect();
            self.outputs.extend(outputs(&words).filter_map(|word| folder.resolve(word)));
            match without_wrappers(&words) {
                ["cd", to] => folder = folder.resolve(to).unwrap_or(folder),
                [program, ..] if PLUMBING.contains(program) => {}
                [program, arguments @ ..] => {
                    trusts.push(self.add_call(program, arguments, &folder, files, depth)?);
                }
                [] => {}
            }
        }
        Ok(trusts.into_iter().min().unwrap_or(Trust::None))
    }

    fn add_call(
        &mut self,
        program: &str,
        arguments: &[&str],
        folder: &RepoPath,
        files: &dyn Files,
        depth: usize,
    ) -> Result<Trust> {
        let name = program.rsplit('/').next().unwrap_or(program);
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let operands: Vec<_> =
            arguments.iter().filter(|it| !it.starts_with('-')).copied().collect();
        let value_of = |flags: &[&str]| {
            let joined = arguments.iter().filter_map(|word| word.split_once('='));
            let mut pairs = arguments.windows(2).map(|pair| (pair[0], pair[1])).chain(joined);
            pairs.find(|(flag, _)| flags.contains(flag)).map(|(_, value)| value)
        };

        if PACKAGE_MANAGERS.contains(&name) {
            let script = match operands[..] {
                ["run" | "run-script", script, ..] => script,
                ["t", ..] => "test",
                [script, ..] => script,
                [] => return Ok(Trust::None),
            };
            return self.add_npm_script(script, folder, files, depth);
        }
        let script = if name == "make" {
            let folder = value_of(&["-C"]).map_or(Some(folder.clone()), |it| folder.resolve(it));
            folder.and_then(|it| it.resolve(value_of(&["-f", "--file"]).unwrap_or("Makefile")))
        } else if INTERPRETERS.contains(&name) {
            let is_shell = name.ends_with("sh");
            let runs_no_file = |word: &&str| match *word {
                "-c" | "-m" | "--check" | "--eval" => true,
                "-e" | "-p" => !is_shell,
                _ => false,
            };
            let mut flags = arguments.iter().take_while(|word| word.starts_with('-'));
            operands.first().filter(|_| !flags.any(runs_no_file)).and_then(|it| folder.resolve(it))
        } else {
            program.contains('/').then(|| folder.resolve(program)).flatten()
        };
        self.scripts.extend(value_of(&["-c", "--config"]).and_then(|it| folder.resolve(it)));
        match script {
            Some(script) if files.has(Age::New, &script)? => self.add_script(script, files),
            _ if JUNIT_WRITERS.contains(&name) => Ok(Trust::Report),
            _ => Ok(Trust::None),
        }
    }

    fn add_script(&mut self, script: RepoPath, files: &dyn Files) -> Result<Trust> {
        let old = files.entry(Age::Old, &script)?;
        let is_unchanged = old == files.entry(Age::New, &script)?;
        self.is_new |= old.is_none();
        self.scripts.insert(script);
        Ok(if is_unchanged { Trust::ExitCode } else { Trust::None })
    }

    fn add_npm_script(
        &mut self,
        name: &str,
        folder: &RepoPath,
        files: &dyn Files,
        depth: usize,
    ) -> Result<Trust> {
        let manifest = folder.child("package.json");
        let script =
            |age| Ok(files.read(age, &manifest)?.and_then(|bytes| npm_script(&bytes, name)));
        let (old, new): (Result<_>, Result<_>) = (script(Age::Old), script(Age::New));
        let (old, Some(new)) = (old?, new?) else { return Ok(Trust::None) };
        self.is_new |= old.as_ref().is_none_or(|old| old.contains("no test specified"));
        let before = self.scripts.clone();
        if depth < MAX_SCRIPT_DEPTH {
            self.add(&new, folder.clone(), files, depth + 1)?;
        }
        let mut is_unchanged = old == Some(new);
        for script in self.scripts.difference(&before) {
            is_unchanged &= files.entry(Age::Old, script)? == files.entry(Age::New, script)?;
        }
        Ok(if is_unchanged { Trust::ExitCode } else { Trust::None })
    }
}

/// The words that say where a command writes: what `tee` is given, and the values of options such
/// as `--junitxml`, `--outputFile` and `--cov-report`.
fn outputs<'a>(words: &[&'a str]) -> impl Iterator<Item = &'a str> {
    let values = words.iter().enumerate().filter_map(|(at, word)| {
        let (option, joined) =
            word.split_once('=').map_or((*word, None), |(it, value)| (it, Some(value)));
        let names_output = option == "-o" || (option.starts_with('-') && is_about_reports(option));
        let value = joined.or_else(|| words.get(at + 1).copied());
        value.filter(|_| names_output || words[0] == "tee")
    });
    values.filter_map(|value| value.rsplit([':', '=']).next())
}

fn is_about_reports(setting: &str) -> bool {
    let name = setting.split('=').next().unwrap_or_default().to_lowercase();
    REPORT_WORDS.iter().any(|word| name.contains(word))
}

fn without_wrappers<'a, 'b>(mut words: &'a [&'b str]) -> &'a [&'b str] {
    loop {
        words = match words {
            [program, "run" | "exec", rest @ ..] if LAUNCHERS.contains(program) => rest,
            [program, rest @ ..] if WRAPPERS.contains(program) => rest,
            _ => return words,
        };
        let is_setting = |word: &&&str| {
            word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) || word.contains('=')
        };
        words = &words[words.iter().take_while(is_setting).count()..];
    }
}

fn unquoted(word: Node, text: &str) -> String {
    text[word.byte_range()].replace(['"', '\''], "")
}

/// The script `name` of a `package.json`.
pub(crate) fn npm_script(manifest: &[u8], name: &str) -> Option<String> {
    let manifest = manifest.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(manifest);
    let manifest: serde_json::Value = serde_json::from_slice(manifest).ok()?;
    Some(manifest["scripts"][name].as_str()?.to_owned())
}

/// `text` with `prefix` put before each value that it assigns to `variable`.
///
/// `PYTHONPATH=src .venv/bin/pytest` would otherwise drop the probe that watches the runner.
pub fn prefix_assignments(text: &str, variable: &str, prefix: &str) -> String {
    let assignment = format!("{variable}=");
    let Some(tree) = text.contains(&assignment).then(|| parse_shell(text)).flatten() else {
        return text.to_owned();
    };
    let is_assignment = |node: &Node| {
        matches!(node.kind(), "variable_assignment" | "word")
            && text[node.byte_range()].starts_with(&assignment)
    };
    let starts: BTreeSet<_> =
        descendants(tree.root_node()).filter(is_assignment).map(|it| it.start_byte()).collect();
    let mut patched = text.to_owned();
    for start in starts.into_iter().rev() {
        patched.insert_str(start + assignment.len(), prefix);
    }
    patched
}

/// The refusal of a command or path that holds a literal secret.
pub fn secret_in(field: &str) -> Finding {
    Finding::new(
        Code::SecretInCommand,
        field,
        "It holds what looks like a literal secret, which would be written to the audit record.",
        "Put the secret in the environment or an ignored `.env` file, and refer to it as `$NAME`.",
    )
}
