//! A plan as a Mermaid flowchart.

use std::fmt::Write;

use crate::{EdgeOutcome, FlowPlan, NodeKind, Tool};

impl FlowPlan {
    /// The graph as a Mermaid flowchart.
    pub fn mermaid(&self) -> String {
        let mut chart = String::from("flowchart TD\n  entry((start))\n");
        for step in &self.nodes {
            let node = &step.node;
            let [open, close] = match (node.kind, self.tool(step)) {
                (Some(NodeKind::Branch), _) => ["{", "}"],
                (Some(NodeKind::Join), _) => ["{{", "}}"],
                (Some(NodeKind::Output), _) => ["([", "])"],
                (_, Some(Tool::Approval(_))) => ["[/", "/]"],
                (_, Some(Tool::Flow(_))) => ["[(", ")]"],
                _ if node.gate.is_some() => ["[[", "]]"],
                _ => ["[", "]"],
            };
            let name = node.name.as_ref().or(node.output_id.as_ref()).unwrap_or(&node.id);
            let each = if node.each.is_some() { " (each)" } else { "" };
            let _ = writeln!(chart, "  n{}{open}\"{}{each}\"{close}", step.index, text(name));
        }
        for edge in &self.edges {
            let from = edge.from.node().map_or("entry".into(), |index| format!("n{index}"));
            let arrow = match edge.when.as_ref().map(|when| (when.outcome, &when.case_id)) {
                Some((EdgeOutcome::Failed, _)) => "-.->|failed|".into(),
                Some((_, Some(case))) => format!("-->|\"{}\"|", text(case)),
                _ => "-->".into(),
            };
            let _ = writeln!(chart, "  {from} {arrow} n{}", edge.to);
        }
        chart
    }
}

/// A name that Mermaid shows as it is, and reads no markup in.
fn text(name: &str) -> String {
    let escape = |c: char| match c {
        _ if c.is_alphanumeric() || matches!(c, ' ' | '-' | '_' | '.' | ',' | '?') => c.to_string(),
        _ => format!("#{};", u32::from(c)),
    };
    name.chars().map(escape).collect()
}
