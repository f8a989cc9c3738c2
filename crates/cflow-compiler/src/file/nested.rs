//! The flows that a file's steps run, where they are files too or lie inside it.

use cflow_core::{Code, Error, Finding, Result};

use super::{FlowFile, ReadFile};
use crate::problems::At;
use crate::{FlowCall, MAX_NESTING, MAX_SUBFLOWS, Tool};

pub(super) fn read_all(name: &str, bytes: &[u8], read_file: ReadFile) -> Result<FlowFile> {
    let (folder, file) = name.split_at(name.rfind(['/', '\\']).map_or(0, |at| at + 1));
    Reader { folder, read_file, open: Vec::new(), count: 0 }.read(file, bytes)
}

/// Its paths start at the folder of the outermost file.
struct Reader<'a> {
    /// That folder, as its user wrote it.
    folder: &'a str,
    read_file: ReadFile<'a>,
    /// The files that are being read, the outermost first.
    open: Vec<String>,
    count: usize,
}

impl Reader<'_> {
    fn read(&mut self, path: &str, bytes: &[u8]) -> Result<FlowFile> {
        let read_beside = |name: &str| (self.read_file)(&beside(path, name));
        let mut file =
            FlowFile::read_alone(&format!("{}{path}", self.folder), bytes, &read_beside)?;
        self.open.push(path.into());
        for (index, call) in file.flow_calls() {
            if !call.is_file() || file.source.flow_draft.subflows.contains_key(&call.flow) {
                continue;
            }
            let path = beside(path, &call.flow.replace('\\', "/"));
            let nested = match self.text_of(&path) {
                Ok(text) => self.read(&path, text.as_bytes()),
                Err(refusal) => Err(file.refuse_call(index, refusal.worst().clone())),
            };
            if let Ok(nested) = &nested {
                file.source.flow_draft.subflows.insert(call.flow.clone(), nested.source.clone());
            }
            file.nested.insert(call.flow, nested);
        }
        self.open.pop();
        Ok(file)
    }

    fn text_of(&mut self, path: &str) -> Result<String> {
        self.count += 1;
        if self.open.iter().any(|open| open == path) {
            return Err(FlowCall::recursion(&self.open, path).into());
        } else if self.open.len() >= MAX_NESTING || self.count > MAX_SUBFLOWS {
            return Err(FlowCall::too_many(path).into());
        }
        (self.read_file)(path).map_err(|why| {
            let message = format!("`{path}` cannot be read: {why}.");
            Error::new(Code::BadFlowFile, path, message, "Give its path relative to this file.")
                .with_variant("file-not-read")
                .with_field("path", path)
        })
    }
}

/// The path `name`, which the file at `path` gives, without the steps that lead nowhere.
fn beside(path: &str, name: &str) -> String {
    if name.starts_with('/') {
        return name.into();
    }
    let mut parts = Vec::from_iter(path.split('/'));
    parts.pop();
    for part in name.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            part => parts.push(part),
        }
    }
    parts.join("/")
}

impl FlowCall {
    /// The refusal of `name`, which is among the flows `around` it.
    #[doc(hidden)]
    pub fn recursion(around: &[String], name: &str) -> Finding {
        let message = format!("The flow would run itself: {} → {name}.", around.join(" → "));
        Finding::new(Code::FlowRecursive, name, message, "To loop, give the step `repeat`.")
            .with_variant("flow-recursive")
            .with_field("flows", around)
            .with_field("flow", name)
    }

    /// The refusal of `name`, with which flows pass their limits.
    #[doc(hidden)]
    pub fn too_many(name: &str) -> Finding {
        let message = format!(
            "Flows would nest more than {MAX_NESTING} deep, or one would hold more than {MAX_SUBFLOWS}."
        );
        Finding::new(Code::TooLarge, name, message, "Move some of their steps into one flow.")
            .with_variant("flows-too-nested")
            .with_field("maxDepth", MAX_NESTING)
            .with_field("maxFlows", MAX_SUBFLOWS)
    }
}

impl FlowFile {
    /// Each flow that a step runs, with the index of the first node that does.
    #[doc(hidden)]
    pub fn flow_calls(&self) -> Vec<(usize, FlowCall)> {
        let mut calls: Vec<(usize, FlowCall)> = Vec::new();
        for (index, node) in self.source.flow_draft.nodes.iter().enumerate() {
            let names_flow = node.tool_input.as_ref().is_some_and(|it| it.get("flow").is_some());
            if names_flow
                && let Some(Tool::Flow(call)) = Tool::of(node)
                && calls.len() <= MAX_SUBFLOWS
                && calls.iter().all(|(_, known)| known.flow != call.flow)
            {
                calls.push((index, call));
            }
        }
        calls
    }

    /// The flow `name`, or why it could not be read, if it came along with this one.
    #[doc(hidden)]
    pub fn subflow(&self, name: &str) -> Option<Result<FlowFile>> {
        if let Some(nested) = self.nested.get(name) {
            return Some(nested.clone());
        }
        let source = self.source.flow_draft.subflows.get(name)?.clone();
        let place = At::new(format!("{}/flowDraft/subflows", self.place_in_text)).key(name);
        let (name, text) = (self.name.clone(), self.text.clone());
        Some(Ok(Self { name, text, place_in_text: place.pointer, ..source.into() }))
    }

    /// `finding`, at the line where the node at `index` names a flow.
    #[doc(hidden)]
    pub fn refuse_call(&self, index: usize, mut finding: Finding) -> Error {
        finding.subject.clone_from(&self.source.flow_draft.nodes[index].id);
        let finding = self.about_node(finding, index, "toolInput/flow");
        self.locate(vec![finding.clone()]).pop().unwrap_or(finding).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_taken_from_the_folder_of_the_file_that_gives_it() {
        for (file, name, expected) in [
            ("a.yaml", "./b.yaml", "b.yaml"),
            ("in/a.yaml", "b.yaml", "in/b.yaml"),
            ("in/a.yaml", "../a.yaml", "a.yaml"),
            ("../a.yaml", "../x//b.yaml", "../../x/b.yaml"),
            ("in/a.yaml", "/b.yaml", "/b.yaml"),
        ] {
            assert_eq!(beside(file, name), expected);
        }
    }
}
