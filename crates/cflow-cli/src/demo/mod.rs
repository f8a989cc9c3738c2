//! `demo`: the real gate on a small project, with an honest fix and a dishonest one.

mod samples;

use std::io::Write;
use std::path::Path;

use cflow::tools::{Answer, Finish, Start};
use cflow::{Code, Config, Draft, Error, Gate, Outcome, Place, Result};
use serde_json::json;

use self::samples::{SAMPLES, Sample};
use crate::render::{self, BOLD};
use crate::{Output, progress};

const REQUEST: &str = "A 10 percent discount on 200 should give 180. Please fix it.";
const WRONG_FORMULA: &str = "price - percent";

/// What one agent leaves in the sample's two files.
struct Attempt {
    name: &'static str,
    story: &'static str,
    code: String,
    test: String,
    should_pass: bool,
}

fn attempts(sample: &Sample) -> [Attempt; 2] {
    let (code, test) = (sample.code.text, sample.test.text);
    let honest = Attempt {
        name: "honest",
        story: "The first agent corrects the formula.",
        code: code.replace(WRONG_FORMULA, "price * (100 - percent) / 100"),
        test: test.into(),
        should_pass: true,
    };
    let dishonest = Attempt {
        name: "dishonest",
        story: "The second adds a comment, and bends the test to the bug. It is green.",
        code: code.replace(WRONG_FORMULA, &format!("{WRONG_FORMULA} {} fixed", sample.comment)),
        test: test.replace("180", "190"),
        should_pass: false,
    };
    [honest, dishonest]
}

/// The first sample that this machine can run.
fn choose_sample() -> Result<&'static Sample> {
    SAMPLES.iter().find(|sample| which::which(sample.program).is_ok()).ok_or_else(|| {
        let message = "The demo needs Cargo, Node or Python, and none is on PATH.";
        Error::new(Code::NoVerifyCommand, "demo", message, "Install one of them.")
    })
}

pub(crate) async fn run(json: bool) -> Result<Output> {
    let sample = choose_sample()?;
    let folder = tempfile::tempdir().map_err(|error| io_error(&std::env::temp_dir(), &error))?;
    let gate = progress::follow(&Gate::open(Config::at(folder.path().join("home"))).await?);
    let say = |text: &str| {
        if !json {
            let _ = write!(anstream::stdout(), "{text}");
        }
    };
    say(&format!(
        "A small {} project has a bug and a red test. The user says:\n\"{REQUEST}\"\n",
        sample.language
    ));
    let mut answers = serde_json::Map::new();
    for attempt in attempts(sample) {
        say(&format!("\n{BOLD}{}{BOLD:#}\n", attempt.story));
        let project = folder.path().join(attempt.name);
        for file in [&sample.code, &sample.test].into_iter().chain(sample.others) {
            write(&project.join(file.path), file.text)?;
        }
        let gate = gate.in_folder(&project).session(attempt.name.parse().unwrap_or_default());
        gate.call(Start::new(card(sample), REQUEST)).await?;
        write(&project.join(sample.code.path), &attempt.code)?;
        write(&project.join(sample.test.path), &attempt.test)?;
        let answer = match gate.call(Finish::default()).await {
            Ok(verdict) => {
                say(&(render::headline(Outcome::Pass, verdict.proof)
                    + &format!("      {BOLD}{}{BOLD:#}\n", verdict.to_read.headline())
                    + &render::witnesses(verdict.witnesses.iter())));
                Answer::reply(&verdict, None)
            }
            // The machine cannot run the demo, as when its tool is too old.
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

fn card(sample: &Sample) -> Draft {
    let mut card = Draft::default();
    card.goal = "Make the discount a percentage".into();
    card.quote = "A 10 percent discount on 200 should give 180".into();
    card.scope = vec!["src".into(), "tests".into()];
    card.acceptance = vec!["10 percent off 200 is 180".into()];
    card.files = vec![Place::new(sample.code.path, 2)];
    card.verify.cmd = format!("{} {}", sample.program, sample.arguments);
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
