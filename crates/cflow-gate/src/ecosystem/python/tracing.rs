//! Python's statements, and the markers that report them.

use tree_sitter::Node;

use super::syntax::{docstring, put_first, statement_break};
use crate::source::{Marker, TextEdit, Tracing, Wrap, children};

pub(super) const TRACING: Tracing = Tracing {
    is_step,
    mark,
    prelude,
    return_first: |body, source| put_first("return None", body, source),
    empty_statement: "pass",
};

/// It takes what it needs at import, before a test can mock `os` or clear the environment.
const REPORTER: &str = r#"def _cflow_reporter():
    import os
    environment, start, write, close, seen = os.environ, os.open, os.write, os.close, set()
    path, flags = environment.get("CFLOW_TRACE"), os.O_WRONLY | os.O_APPEND
    def report(number):
        test = environment.get("PYTEST_CURRENT_TEST", "::")
        if path and (number, test) not in seen:
            seen.add((number, test))
            line = "%d\t%s\n" % (number, test.rsplit(" (", 1)[0].replace("::", "\t", 1))
            file = start(path, flags)
            write(file, line.encode("utf-8", "replace"))
            close(file)
    return report
_cflow_report = _cflow_reporter()
"#;

fn is_step(node: Node, _: &[u8]) -> bool {
    let Some(block) = node.parent() else { return false };
    matches!(block.kind(), "block" | "module")
        && !node.is_extra()
        && !matches!(node.kind(), "case_clause" | "future_import_statement")
        && (node.named_child(0).is_none_or(|it| it.kind() != "string")
            || docstring(block) != Some(node))
}

fn mark(step: Node, Marker { number, .. }: Marker, source: &[u8]) -> Wrap {
    let call = format!("_cflow_report({number})").into_bytes();
    Wrap::new(step, [call, statement_break(source, step.start_byte())].concat(), "")
}

fn prelude(file: Node, _: usize) -> Vec<TextEdit> {
    let first = children(file).into_iter().find(|node| is_step(*node, b""));
    Vec::from_iter(first.map(|it| (it.start_byte()..it.start_byte(), REPORTER.into())))
}
