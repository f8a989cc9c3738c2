//! `cflow-cli extract`.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use cflow::Finding;
use cflow::extract::{Extraction, Extractor, Options};
use clap::Args;
use serde::Serialize;

use crate::Output;
use crate::render::{self, BOLD, DIM, Plain, add_line};

#[derive(Args)]
pub(crate) struct ExtractArgs {
    /// Files, folders and globs in the workspace
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<String>,
    /// The encoding of text files without a byte order mark [default: detected]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Cut each document's text at this many characters
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_chars: Option<u32>,
    /// Fail unless every file is read
    #[arg(long)]
    all: bool,
    /// The folder that the files must lie in
    #[arg(long, short = 'C', value_name = "DIR", default_value = ".")]
    workspace: PathBuf,
}

#[derive(Serialize)]
struct Reply<'a> {
    #[serde(flatten)]
    answer: &'a serde_json::Value,
    #[serde(flatten)]
    read: &'a Extraction,
}

/// It prints for itself: a million cells, built up as a JSON value first, would take ten times the memory.
pub(crate) async fn run(args: ExtractArgs, json: bool) -> cflow::Result<Output> {
    let mut options = Options::default();
    (options.encoding, options.max_chars) = (args.encoding, args.max_chars.map(|it| it as usize));
    let read = Extractor::default().read(&args.workspace, &args.paths, &options).await?;
    let findings: Vec<Finding> = read.shortfall(args.all).into_iter().collect();
    let mut output =
        Output::new(&serde_json::json!({ "findings": findings }), &findings, String::new());
    let mut stdout = BufWriter::with_capacity(1 << 16, std::io::stdout().lock());
    if json {
        let reply = Reply { answer: &output.answer.json, read: &read };
        let printed = serde_json::to_writer(&mut stdout, &reply).map_err(std::io::Error::from);
        crate::delivered(printed.and_then(|()| writeln!(stdout)).and_then(|()| stdout.flush()))?;
    } else {
        output.text = text(&read);
    }
    let _ = write!(anstream::stderr(), "{}", remarks(&read) + &render::findings(&findings));
    output.is_printed = json;
    Ok(output)
}

fn text(read: &Extraction) -> String {
    let mut text = String::new();
    for document in read.documents.iter().filter(|it| it.error.is_none()) {
        if read.documents.len() > 1 {
            add_line!(
                text,
                "{}{BOLD}== {} =={BOLD:#}",
                if text.is_empty() { "" } else { "\n" },
                Plain(&document.path)
            );
        }
        document.content.text.lines().for_each(|line| add_line!(text, "{}", Plain(line)));
    }
    text
}

fn remarks(read: &Extraction) -> String {
    let mut text = String::new();
    for document in &read.documents {
        let cut = document.content.truncated.then(|| {
            format!("It has {} characters, and was cut.", document.content.original_chars)
        });
        for remark in document.content.warnings.iter().chain(&cut) {
            add_line!(text, "{DIM}{}: {}{DIM:#}", Plain(&document.path), Plain(remark));
        }
    }
    text
}
