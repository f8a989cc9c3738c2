//! Go's statements, and the markers that report them.

use tree_sitter::Node;

use crate::source::{Marker, TextEdit, Tracing, Wrap, children, field, text};

pub(super) const TRACING: Tracing =
    Tracing { is_step, mark, prelude, return_first, empty_statement: "" };

const IMPORTS: &str = r#"; import (cflowos "os"; cflowsync "sync")"#;
/// `FILE` tells it from the reporters of the package's other files. A test runs in the folder of
/// its package.
const REPORTER: &str = r#"
var cflowSeenFILE cflowsync.Map
var cflowPathFILE = cflowos.Getenv("CFLOW_TRACE")

func cflowReportFILE(number string) {
	if _, isSeen := cflowSeenFILE.LoadOrStore(number, true); isSeen {
		return
	}
	folder, _ := cflowos.Getwd()
	if file, err := cflowos.OpenFile(cflowPathFILE, cflowos.O_WRONLY|cflowos.O_APPEND, 0); err == nil {
		file.WriteString(number + "\t" + folder + "\t\n")
		file.Close()
	}
}
"#;

fn is_step(node: Node, _: &[u8]) -> bool {
    let is_listed = node.parent().is_some_and(|parent| parent.kind() == "statement_list");
    let kind = node.kind();
    is_listed
        && kind != "empty_statement"
        && (kind.ends_with("_statement") || kind.contains("var_"))
}

fn mark(step: Node, Marker { number, first_in_file }: Marker, _: &[u8]) -> Wrap {
    Wrap::new(step, format!(r#"cflowReport{first_in_file}("{number}"); "#), "")
}

fn prelude(file: Node, first: usize) -> Vec<TextEdit> {
    let package = children(file).into_iter().find(|node| node.kind() == "package_clause");
    let (start, end) = (package.map_or(0, |it| it.end_byte()), file.end_byte());
    let reporter = REPORTER.replace("FILE", &first.to_string());
    vec![(start..start, IMPORTS.into()), (end..end, reporter.into_bytes())]
}

fn return_first(body: Node, source: &[u8]) -> Vec<TextEdit> {
    let mut types = Vec::new();
    match body.parent().and_then(|function| function.child_by_field_name("result")) {
        Some(list) if list.kind() == "parameter_list" => {
            for result in children(list).into_iter().filter(|it| !it.is_extra()) {
                let names = result.children_by_field_name("name", &mut result.walk()).count();
                types.extend(vec![field(result, "type", source); names.max(1)]);
            }
        }
        result => types.extend(result.map(|it| text(it, source))),
    }
    let zeros: Vec<_> = types.iter().map(|name| format!("*new({name})")).collect();
    let inside = body.start_byte() + "{".len();
    vec![(inside..inside, format!(" if true {{ return {} }};", zeros.join(", ")).into_bytes())]
}
