//! The executor of `extract` steps.

use cflow_compiler::{ExtractInput, ExtractSource};
use cflow_core::Code;
use cflow_engine::StepError;
use serde::Deserialize;
use serde_json::{Value, json};

use super::link::stopped;
use super::{Executor, Step};
use crate::extract::{Extractor, Options};

/// A step's output is held in memory and handed on, and a cell's place is many times its text.
const MAX_PLACES: usize = 50_000;

pub(super) struct Documents(pub(super) Extractor, pub(super) ExtractInput);

impl Executor for Documents {
    async fn execute(&self, step: Step) -> Result<Value, StepError> {
        let Self(extractor, input) = self;
        let (paths, mut options) = (paths(&input.source, &step.input)?, Options::default());
        (options.encoding, options.max_chars) = (input.encoding.clone(), input.max_chars);
        let mut read = step
            .stop
            .run_until_cancelled(extractor.read(&step.folder, &paths, &options))
            .await
            .ok_or_else(stopped)??;
        let mut room = MAX_PLACES;
        for document in &mut read.documents {
            let content = &mut document.content;
            let places = content
                .blocks
                .iter()
                .map(|block| 1 + block.rows.iter().map(Vec::len).sum::<usize>())
                .sum();
            room = room.checked_sub(places).unwrap_or_else(|| {
                content.blocks.truncate(room);
                content.blocks.iter_mut().for_each(|block| block.rows.clear());
                content.warnings.push(format!("The text is whole. A step gives the places of only {MAX_PLACES} blocks and cells."));
                room - content.blocks.len()
            });
            let note = json!({ "path": document.path, "chars": content.original_chars, "warnings": content.warnings, "error": document.error });
            step.link.note(&format!("tool.file.{}", document.status), note);
        }
        match read.shortfall(input.require_all) {
            Some(shortfall) if shortfall.blocks() => {
                let mut error = StepError::new(shortfall.code, shortfall.message, shortfall.next);
                error.fields = shortfall.fields;
                return Err(error.permanent());
            }
            Some(mut shortfall) => {
                shortfall.subject.clone_from(&step.id);
                step.link.notice(&shortfall);
            }
            None => {}
        }
        Ok(json!(read))
    }
}

fn paths(source: &ExtractSource, input: &Value) -> Result<Vec<String>, StepError> {
    let found = match source {
        ExtractSource::Files { paths } => return Ok(paths.clone()),
        ExtractSource::Input(source) => source.find(input),
        _ => None,
    };
    // A command lists paths one to a line.
    let lines = found.and_then(Value::as_str).map(|text| text.lines().map(Into::into).collect());
    lines.or_else(|| Vec::deserialize(found?).ok()).ok_or_else(|| {
        let message = "The source of the files is not a path or a list of paths.";
        StepError::new(Code::CfInputContractFailed, message, "Point the step's `from` at one.")
            .with_variant("source-no-paths")
            .permanent()
    })
}
