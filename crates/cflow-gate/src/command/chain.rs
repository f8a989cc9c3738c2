//! Takes `a && b && c` apart.

use tree_sitter::Node;

use crate::source::{descendants, parse_shell};

/// Programs that do nothing but change the shell that runs them.
const SHELL_SETTINGS: &[&str] =
    &[".", "cd", "conda", "eval", "nvm", "popd", "pushd", "set", "source", "ulimit", "umask"];

/// One command of a chain.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Link<'a> {
    /// The `cd`, `export` and the like that come before it in the chain.
    pub(crate) settings: Vec<&'a str>,
    pub(crate) text: &'a str,
}

impl Link<'_> {
    /// What a shell of its own has to run.
    pub(crate) fn with_settings(&self) -> String {
        [&self.settings[..], &[self.text]].concat().join(" && ")
    }
}

/// The commands that `&&` joins in `text`. Anything with more structure than that is one command.
pub(crate) fn links(text: &str) -> Vec<Link<'_>> {
    let whole = || vec![Link { settings: Vec::new(), text }];
    let Some(pieces) = pieces(text) else { return whole() };
    let mut settings = Vec::new();
    let mut links = Vec::new();
    for piece in pieces {
        if sets_up_the_shell(piece) {
            // Each later command would work this out again, and may get another value.
            if piece.contains('`') || (piece.contains("$(") && !piece.contains("$(pwd)")) {
                return whole();
            }
            settings.push(piece);
        } else {
            links.push(Link { settings: settings.clone(), text: piece });
        }
    }
    if links.len() < 2 { whole() } else { links }
}

fn pieces(text: &str) -> Option<Vec<&str>> {
    let tree = parse_shell(text)?;
    let root = tree.root_node();
    let has_here_document = descendants(root).any(|node| node.kind() == "heredoc_redirect");
    // A second child is a second statement, or the `&` that puts the first in the background.
    if root.has_error() || root.child_count() != 1 || has_here_document {
        return None;
    }
    let mut joints = Vec::new();
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        match node.kind() {
            // The grammar lets a redirection or a pipe at the end of a list hold the whole list.
            "program" | "list" | "redirected_statement" | "pipeline" => {
                pending.extend(node.children(&mut node.walk()));
            }
            "&&" => joints.push(node.byte_range()),
            "||" => return None,
            _ => {}
        }
    }
    joints.sort_by_key(|joint| joint.start);
    let mut pieces = Vec::new();
    let mut start = 0;
    for joint in joints.into_iter().chain(std::iter::once(text.len()..text.len())) {
        let piece = text.get(start..joint.start)?;
        pieces.push(piece.trim_matches(|c: char| c.is_whitespace() || c == '\\'));
        start = joint.end;
    }
    // An exit trap would run at the end of the first command.
    let has_trap = pieces.iter().any(|piece| piece.starts_with("trap "));
    (!has_trap).then_some(pieces)
}

fn sets_up_the_shell(piece: &str) -> bool {
    let is_setting = |statement: Node| {
        let program = piece.split_whitespace().next().unwrap_or_default();
        let is_assignment = statement.kind().starts_with("variable_assignment")
            || matches!(statement.kind(), "declaration_command" | "unset_command");
        // `conda run` is the one call of conda that runs a command.
        is_assignment || (SHELL_SETTINGS.contains(&program) && !piece.starts_with("conda run"))
    };
    parse_shell(piece).is_some_and(|tree| tree.root_node().child(0).is_some_and(is_setting))
}
