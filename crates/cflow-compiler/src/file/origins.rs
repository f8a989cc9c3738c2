//! Which part of a short file each part of its draft came from.

use crate::problems::ancestors;

/// The fields of a node or capability, and the keys of a step that they come from.
const STEP_KEYS: [(&str, &str); 23] = [
    ("/cases", "/branch/cases"),
    ("/caseConditions", "/branch/cases"),
    ("/cond", "/branch/on"),
    ("/defaultCase", "/branch/default"),
    ("/does", "/does"),
    ("/each", "/each"),
    ("/effects", "/effects"),
    ("/executor", "/agent"),
    ("/fileReferences", "/files"),
    ("/gate", "/gate"),
    ("/id", "/id"),
    ("/isolate", "/isolate"),
    ("/model", "/model"),
    ("/onError", "/retry"),
    ("/outputContract", "/output"),
    ("/queue", "/queue"),
    ("/sandbox", "/sandbox"),
    ("/timeoutMs", "/timeout"),
    ("/toolInput", ""),
    ("/toolInput/flow", "/flow"),
    ("/toolInput/input", "/input"),
    ("/uses", "/uses"),
    ("/wrap", "/wrap"),
];
const FLOW_KEYS: [(&str, &str); 6] = [
    ("/flowDraft/flowId", "/name"),
    ("/flowDraft/inputContract", "/input"),
    ("/flowDraft/limits", "/limits"),
    ("/flowDraft/resources", "/resources"),
    ("/flowDraft/nodes", "/steps"),
    ("/flowDraft/edges", "/steps"),
];

/// For each node, capability and edge, the index of the step that gave it.
#[derive(Clone, Debug, Default)]
pub(super) struct Origins {
    pub(super) nodes: Vec<usize>,
    pub(super) capabilities: Vec<usize>,
    /// With the key of the step that asked for the edge.
    pub(super) edges: Vec<(usize, &'static str)>,
}

impl Origins {
    /// The place in the short file for `pointer`, a place in the draft.
    pub(super) fn trace(&self, pointer: &str) -> String {
        let within = |list: &str| {
            let rest = pointer.strip_prefix(list)?;
            let (index, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            Some((index.parse::<usize>().ok()?, rest))
        };
        for (list, steps) in
            [("/flowDraft/nodes/", &self.nodes), ("/cfDrafts/", &self.capabilities)]
        {
            if let Some((step, rest)) =
                within(list).and_then(|(index, rest)| Some((steps.get(index)?, rest)))
            {
                return format!("/steps/{step}{}", rename(rest, &STEP_KEYS));
            }
        }
        match within("/flowDraft/edges/").and_then(|(index, _)| self.edges.get(index)) {
            Some((step, key)) => format!("/steps/{step}/{key}"),
            None => rename(pointer, &FLOW_KEYS),
        }
    }
}

fn rename(pointer: &str, keys: &[(&str, &str)]) -> String {
    let renamed = ancestors(pointer).find_map(|start| {
        let (_, short) = keys.iter().find(|(long, _)| *long == start)?;
        Some(format!("{short}{}", &pointer[start.len()..]))
    });
    renamed.unwrap_or_default()
}
