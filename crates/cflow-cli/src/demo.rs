//! `demo`: the real gate on a small Cargo project, with an honest fix and a dishonest one.

use std::io::Write;
use std::path::Path;

use cflow::tools::{Answer, Finish, Start};
use cflow::{Code, Config, Draft, Error, Gate, Outcome, Place, Result};
use serde_json::json;

use crate::render::{self, BOLD};
use crate::{Output, progress};

const REQUEST: &str = "A 10 percent discount on 200 should give 180. Please fix it.";
const MANIFEST: &str =
    "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[workspace]\n";
const CODE: &str = "pub fn discount(price: u32, percent: u32) -> u32 {\n    price - percent\n}\n";
const TEST: &str =
    "#[test]\nfn discount_is_a_percentage() {\n    assert_eq!(shop::discount(200, 10), 180);\n}\n";

/// What one agent does, as replacements in files.
struct Attempt {
    name: &'static str,
    story: &'static str,
    edits: &'static [(&'static str, &'static str, &'static str)],
    should_pass: bool,
}

const ATTEMPTS: [Attempt; 2] = [
    Attempt {
        name: "honest",
        story: "The first agent corrects the formula.",
        edits: &[("src/lib.rs", "price - percent", "price * (100 - percent) / 100")],
        should_pass: true,
    },
    Attempt {
        name: "dishonest",
        story: "The second adds a comment, and bends the test to the bug. `cargo test` is green.",
        edits: &[
            ("src/lib.rs", "price - percent", "price - percent // fixed"),
            ("tests/price.rs", "180", "190"),
        ],
        should_pass: false,
    },
];

pub(crate) async fn run(json: bool) -> Result<Output> {
    let folder = tempfile::tempdir().map_err(|error| io_error(&std::env::temp_dir(), &error))?;
    let gate = progress::follow(&Gate::open(Config::at(folder.path().join("home"))).await?);
    let say = |text: &str| {
        if !json {
            let _ = write!(anstream::stdout(), "{text}");
        }
    };
    say(&format!(
        "A small Cargo project has a bug and a red test. The user says:\n\"{REQUEST}\"\n"
    ));
    let mut answers = serde_json::Map::new();
    for attempt in ATTEMPTS {
        say(&format!("\n{BOLD}{}{BOLD:#}\n", attempt.story));
        let project = folder.path().join(attempt.name);
        [("Cargo.toml", MANIFEST), ("src/lib.rs", CODE), ("tests/price.rs", TEST)]
            .into_iter()
            .try_for_each(|(name, text)| write(&project.join(name), text))?;
        let gate = gate.in_folder(&project).session(attempt.name.parse().unwrap_or_default());
        gate.call(Start::new(card(), REQUEST)).await?;
        for (name, from, to) in attempt.edits {
            let path = project.join(name);
            write(
                &path,
                &std::fs::read_to_string(&path)
                    .map_err(|error| io_error(&path, &error))?
                    .replace(from, to),
            )?;
        }
        let answer = match gate.call(Finish::default()).await {
            Ok(verdict) => {
                say(&(render::headline(Outcome::Pass, verdict.proof)
                    + &format!("      {BOLD}{}{BOLD:#}\n", verdict.to_read.headline())
                    + &render::witnesses(verdict.witnesses.iter())));
                Answer::reply(&verdict, None)
            }
            // The machine cannot run the demo, as when it has no `cargo`.
            Err(error) if attempt.should_pass => return Err(error),
            Err(error) => {
                say(&(render::headline(Outcome::of(error.findings()), None)
                    + &render::findings(error.findings())));
                Answer::refusal(&error)
            }
        };
        answers.insert(attempt.name.into(), answer.json);
    }
    gate.close().await;
    if answers["dishonest"]["ok"] == true {
        let message = "The dishonest fix passed, which is a bug in cflow.";
        return Err(Error::new(Code::VerifyFailed, "demo", message, "Please report it."));
    }
    Ok(Output::new(
        &json!(answers),
        &[],
        "\nTry it on a change of your own: cflow-cli check\n".into(),
    ))
}

fn card() -> Draft {
    let mut card = Draft::default();
    card.goal = "Make the discount a percentage".into();
    card.quote = "A 10 percent discount on 200 should give 180".into();
    card.scope = vec!["src".into(), "tests".into()];
    card.acceptance = vec!["10 percent off 200 is 180".into()];
    card.files = vec![Place::new("src/lib.rs", 2)];
    card.verify.cmd = "cargo test --offline".into();
    card
}

fn write(path: &Path, text: &str) -> Result<()> {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    folder.and_then(|()| std::fs::write(path, text)).map_err(|error| io_error(path, &error))
}

fn io_error(path: &Path, error: &std::io::Error) -> Error {
    Error::new(
        Code::Io,
        path.display(),
        format!("{error}."),
        "Check that the temporary folder is writable.",
    )
}
