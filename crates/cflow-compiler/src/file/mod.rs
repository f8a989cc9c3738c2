//! Flow files, in YAML or JSON: the long form `{flowDraft, cfDrafts}`, and the short form.

mod lenient;
mod lower;
mod nested;
mod origins;
mod short;
mod wiring;
mod yaml;

use std::collections::BTreeMap;

use cflow_core::{Code, Error, Finding, Location, Result};
use schemars::JsonSchema;
use serde_json::Value;

use self::origins::Origins;
use self::short::ShortFlow;
use self::yaml::Positions;
pub use self::yaml::{MAX_FILE_BYTES, decode, to_yaml};
use crate::compile::{self, MAX_NODES};
use crate::problems::{At, Problems};
use crate::{Catalogue, CfDraft, Compiled, FlowSource};

/// Gives the text of a file that a flow file names, or says why it cannot.
type ReadFile<'a> = &'a dyn Fn(&str) -> Result<String, String>;

/// A flow file that has been read. What was wrong with it is reported when it is compiled.
#[derive(Clone, Debug)]
pub struct FlowFile {
    name: String,
    /// `None` for a flow that was never text.
    text: Option<String>,
    source: FlowSource,
    /// Present for the short form.
    origins: Option<Origins>,
    problems: Problems,
    /// The files that its steps run, by the names that they use.
    nested: BTreeMap<String, Result<FlowFile>>,
    /// For a flow that lies inside the text of another, a JSON Pointer to it.
    place_in_text: String,
}

impl From<FlowSource> for FlowFile {
    fn from(source: FlowSource) -> Self {
        Self {
            name: String::new(),
            text: None,
            source,
            origins: None,
            problems: Problems::default(),
            nested: BTreeMap::new(),
            place_in_text: String::new(),
        }
    }
}

impl FlowFile {
    /// Reads the file `name`. `read_file` gives the text of each `does_file` and of each flow file
    /// that a step runs, by its path from the folder of this one, or says why it cannot.
    pub fn read(name: &str, bytes: &[u8], read_file: ReadFile) -> Result<Self> {
        nested::read_all(name, bytes, read_file)
    }

    fn read_alone(name: &str, bytes: &[u8], read_file: ReadFile) -> Result<Self> {
        let (text, mut document) = Self::document(name, bytes)?;
        let mut problems = Problems::default();
        let top = At::default();
        let (source, origins) = if document.get("flowDraft").is_some() {
            (read_long(document, &mut problems), None)
        } else {
            let steps =
                lenient::read_list(Some(&mut document), "steps", &top, Some("id"), &mut problems);
            let mut flow: ShortFlow = lenient::read(document, &top, &mut problems);
            flow.steps.extend(steps);
            let stem = name.rsplit(['/', '\\']).next().and_then(|it| it.split('.').next());
            let (source, origins) =
                lower::lower(flow, stem.unwrap_or(name), read_file, &mut problems);
            (source, Some(origins))
        };
        Ok(Self { name: name.into(), text: Some(text), origins, problems, ..source.into() })
    }

    /// Reads the long form from JSON that is already parsed. Problems have pointers, and no lines.
    pub fn from_json(document: Value) -> Self {
        let mut problems = Problems::default();
        let source = read_long(document, &mut problems);
        Self { problems, ..source.into() }
    }

    /// Adds capabilities that the flow calls and that were kept elsewhere.
    pub fn add_capabilities(&mut self, drafts: Vec<CfDraft>) {
        self.source.cf_drafts.extend(drafts);
    }

    /// Reads any YAML or JSON object within the limits of a flow file, and gives its text too.
    pub fn document(name: &str, bytes: &[u8]) -> Result<(String, Value)> {
        let refuse = |code, message: &str, next: &str| Error::new(code, name, message, next);
        if bytes.len() > MAX_FILE_BYTES {
            let error =
                refuse(Code::TooLarge, "The file is larger than 16 MiB.", "Make it smaller.");
            return Err(error.with_variant("flow-file-too-large"));
        }
        let Some(text) = decode(bytes) else {
            let error =
                refuse(Code::BadFlowFile, "The file is not UTF-8 or UTF-16.", "Save it as UTF-8.");
            return Err(error.with_variant("flow-file-not-text"));
        };
        let mut document = yaml::parse(name, &text)?;
        let Some(fields) = document.as_object_mut() else {
            let next = "A flow has `name` and `steps`; `cflow-cli flow example` prints one.";
            let error =
                refuse(Code::BadFlowFile, "The file is empty, or does not hold a map.", next);
            return Err(error.with_variant("flow-file-no-map"));
        };
        // These are for editors, for anchors that steps share, and from an export with `--json`.
        fields.retain(|key, value| {
            key != "$schema" && !key.starts_with("x-") && !(key == "ok" && *value == true)
        });
        if fields.get("steps").and_then(Value::as_array).is_some_and(|it| it.len() >= MAX_NODES) {
            let message = format!("It has {MAX_NODES} steps or more.");
            let error = refuse(Code::TooLarge, &message, "Split it, or use `each`.");
            return Err(error.with_variant("too-many-steps").with_field("limit", MAX_NODES));
        }
        Ok((text, document))
    }

    /// Refuses a file of which some part could not be read, and so is not in [`source`](Self::source).
    pub fn check_form(&self) -> Result<()> {
        Error::unless_clear(self.place(self.problems.findings.clone(), Vec::new()))?;
        for nested in self.nested.values() {
            nested.as_ref().map_err(Clone::clone)?.check_form()?;
        }
        Ok(())
    }

    /// The flow in the long form.
    pub fn source(&self) -> &FlowSource {
        &self.source
    }

    /// Compiles the flow, or refuses it with every problem, each at its line.
    pub fn compile(&self, published: &Catalogue) -> Result<Compiled> {
        let mut found = Problems::default();
        let mut compiled = compile::build(&self.source, published, &mut found)?;
        compiled.warnings =
            Error::unless_clear(self.place(self.problems.findings.clone(), found.findings))?;
        Ok(compiled)
    }

    /// `finding`, as being about the field `key` of the node at `index`.
    pub fn about_node(&self, mut finding: Finding, index: usize, key: &str) -> Finding {
        let mut location = Location::default();
        location.pointer = format!("/flowDraft/nodes/{index}/{key}");
        location.node_id = self.source.flow_draft.nodes.get(index).map(|node| node.id.clone());
        finding.location = Some(Box::new(location));
        finding
    }

    /// Gives findings about the draft their places in the file.
    pub fn locate(&self, findings: Vec<Finding>) -> Vec<Finding> {
        self.place(Vec::new(), findings)
    }

    fn place(&self, mut all: Vec<Finding>, about_draft: Vec<Finding>) -> Vec<Finding> {
        let has_cycle = about_draft.iter().any(|it| it.code == Code::NonTerminatingPath);
        for mut finding in about_draft {
            if let (Some(origins), Some(location)) = (&self.origins, &mut finding.location) {
                location.pointer = origins.trace(&location.pointer);
            }
            // The short form makes its own entry and output, so these only follow from other problems.
            let is_echo = match finding.code {
                Code::FlowNoEntry | Code::UnreachableNode | Code::NonTerminalNode => {
                    self.origins.is_some() && (has_cycle || !all.is_empty())
                }
                _ => false,
            };
            let is_unreadable = |it: &Location| self.problems.is_unreadable(&it.pointer);
            if !is_echo && !finding.location.as_deref().is_some_and(is_unreadable) {
                all.push(finding);
            }
        }
        for location in all.iter_mut().filter_map(|it| it.location.as_deref_mut()) {
            location.pointer.insert_str(0, &self.place_in_text);
        }
        if let Some(text) = self.text.as_ref().filter(|_| !all.is_empty()) {
            let positions = Positions::of(text);
            for location in all.iter_mut().filter_map(|it| it.location.as_deref_mut()) {
                let (line, column) = positions.find(&location.pointer);
                (location.file, location.line, location.column) =
                    (Some(self.name.clone()), Some(line), Some(column));
            }
            all.sort_by_key(|it| it.location.as_ref().map(|it| (it.line, it.column)));
        }
        all
    }
}

fn read_long(mut document: Value, problems: &mut Problems) -> FlowSource {
    let (top, at) = (At::default(), At::new("/flowDraft"));
    let nodes =
        lenient::read_list(document.get_mut("flowDraft"), "nodes", &at, Some("id"), problems);
    let edges = lenient::read_list(document.get_mut("flowDraft"), "edges", &at, None, problems);
    let capabilities = lenient::read_list(Some(&mut document), "cfDrafts", &top, None, problems);
    let mut source: FlowSource = lenient::read(document, &top, problems);
    source.flow_draft.nodes.extend(nodes);
    source.flow_draft.edges.extend(edges);
    source.cf_drafts.extend(capabilities);
    source
}

/// The JSON Schema of a flow file, for editors.
pub fn file_schema() -> Value {
    /// A cflow flow, in the short form or the long one.
    #[derive(JsonSchema)]
    #[schemars(untagged, rename = "Flow")]
    #[expect(dead_code, reason = "only its schema is used")]
    enum Either {
        Short(ShortFlow),
        Long(FlowSource),
    }
    let mut schema = schemars::schema_for!(Either).to_value();
    for form in ["ShortFlow", "FlowSource"] {
        schema["$defs"][form]["patternProperties"] =
            serde_json::json!({ "^(x-|\\$schema$)": true });
    }
    schema
}
