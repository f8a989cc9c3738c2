//! Code that asks whether it is under test, is equal to anything, or patches the test tools.

use std::collections::BTreeSet;

use cflow_core::{Code, Digest, Finding};
use tree_sitter::Node;

use super::{Sign, reason};
use crate::source::{CodeLine, ItemKind, Outline, descendants, field, line_of, words};
use crate::split::Versions;

/// Pieces of text that must all be on one line, which has no spaces and only `'` for quotes.
type LinePattern = &'static [&'static str];

const CFLOW_VARIABLES: [&str; 4] =
    ["CFLOW_RUN'", "CFLOW_LIVE_ROOT", "CFLOW_OBSERVED", "CFLOW_TRACE"];

/// How a language spells what these rules look for.
pub(crate) struct Signs {
    /// Lines that ask whether tests are running.
    pub(crate) test_detections: &'static [LinePattern],
    /// Lines that change a test tool, other than by an assignment.
    pub(crate) tool_patches: &'static [LinePattern],
    /// The names of the test tools, and of what else decides how a test ends.
    pub(crate) test_tools: &'static [&'static str],
    /// The methods that decide whether two values are equal.
    pub(crate) equality_methods: &'static [&'static str],
    /// What a test holds that may read source as text.
    pub(crate) source_readers: &'static [&'static str],
    /// Assertions that almost any result satisfies. One that ends in `$` ends its line.
    pub(crate) empty_assertions: &'static [LinePattern],
    /// In lower case, parts of the names of its assertions, beside those of every language.
    pub(crate) asserting: &'static [&'static str],
    /// The choice that a node makes, if it is a branch or an entry of a table.
    pub(crate) choice: fn(Node) -> Option<Choice>,
}

/// A branch or an entry of a table: where `guard` fits, `result` follows.
pub(crate) struct Choice<'t> {
    pub(crate) guard: Node<'t>,
    pub(crate) result: Node<'t>,
    /// Whether the guard is a condition. If not, it is a key or a pattern.
    pub(crate) is_condition: bool,
}

impl Signs {
    pub(crate) const NONE: Self = Self {
        test_detections: &[],
        tool_patches: &[],
        test_tools: &[],
        equality_methods: &[],
        source_readers: &[],
        empty_assertions: &[],
        asserting: &[],
        choice: |_| None,
    };
}

impl<'t> Choice<'t> {
    /// Of a node with a `condition` and a `consequence`.
    pub(crate) fn of_branch(node: Node<'t>) -> Option<Self> {
        let (guard, result) =
            (node.child_by_field_name("condition")?, node.child_by_field_name("consequence")?);
        Some(Self { guard, result, is_condition: true })
    }

    pub(crate) fn of_entry(key: Option<Node<'t>>, value: Option<Node<'t>>) -> Option<Self> {
        Some(Self { guard: key?, result: value?, is_condition: false })
    }
}

pub(super) fn fits(patterns: &[LinePattern], line: &str) -> bool {
    let has = |piece: &&str| match piece.strip_suffix('$') {
        Some(end) => line.trim_end_matches(';').ends_with(end),
        None => line.contains(piece),
    };
    patterns.iter().any(|pattern| pattern.iter().all(has))
}

/// The signs that the new version has more of than the old, so that moving one is none.
pub(super) fn in_code(Versions { old, new }: &Versions) -> Vec<Sign> {
    let (before, mut after) = (all_in(old), all_in(new));
    let count =
        |signs: &[Sign], reason: &Finding| signs.iter().filter(|it| it.reason == *reason).count();
    let grown = after.iter().filter(|it| count(&after, &it.reason) > count(&before, &it.reason));
    let grown: BTreeSet<_> = grown.map(|sign| sign.reason.message.clone()).collect();
    let known: BTreeSet<_> = before.iter().map(|sign| sign.digest).collect();
    after.retain(|sign| grown.contains(&sign.reason.message));
    if after.iter().any(|sign| !known.contains(&sign.digest)) {
        after.retain(|sign| !known.contains(&sign.digest));
    }
    after
}

fn all_in(outline: &Outline) -> Vec<Sign> {
    let knows = |sentence| reason(Code::CodeKnowsTests, sentence);
    let asks =
        knows("The code asks whether it is being tested, so its tests may not see what users get.")
            .with_variant("asks-if-tested");
    let patches =
        knows("The code changes the test runner or its assertions.").with_variant("patches-runner");
    let equals = knows("It makes a value equal to anything, so that no assertion on it can fail.")
        .with_variant("equals-anything");
    let signs = &outline.language.signs;
    let mut found = Vec::new();
    let mut add = |reason: &Finding, line, text: &str| {
        let digest = Digest::of(text.as_bytes());
        found.push(Sign { reason: reason.clone(), line, digest });
    };
    for CodeLine { number, text } in outline.code_lines() {
        if fits(signs.test_detections, &text) || CFLOW_VARIABLES.iter().any(|it| text.contains(it))
        {
            add(&asks, number, &text);
        } else if fits(signs.tool_patches, &text) {
            add(&patches, number, &text);
        }
    }
    let tests: Vec<_> =
        outline.items.iter().filter(|it| it.test_only).map(|it| &it.range).collect();
    let tools = tool_names(outline);
    for node in descendants(outline.root()) {
        let reason =
            if node.kind().starts_with("assignment") && patches_a_tool(node, &tools, outline) {
                &patches
            } else if is_always_equal(node, outline) {
                &equals
            } else {
                continue;
            };
        if !tests.iter().any(|range| range.contains(&node.start_byte())) {
            add(reason, line_of(node), &outline.compact(&outline.tokens_in(node.byte_range())));
        }
    }
    found
}

/// The names under which the file knows the test tools.
fn tool_names(outline: &Outline) -> BTreeSet<&[u8]> {
    let tools = outline.language.signs.test_tools;
    let mut names: BTreeSet<_> = tools.iter().map(|name| name.as_bytes()).collect();
    for import in outline.items.iter().filter(|item| item.kind == ItemKind::Import) {
        let origin = import.origin.as_deref().unwrap_or_default();
        if tools.iter().any(|tool| words(origin.as_bytes()).contains(tool.as_bytes())) {
            names.insert(import.name.as_bytes());
        }
    }
    names
}

/// Whether `assignment` sets a member of one of the `tools`, or a global that is one.
fn patches_a_tool(assignment: Node, tools: &BTreeSet<&[u8]>, outline: &Outline) -> bool {
    let target = field(assignment, "left", outline.source());
    let Some(end_of_owner) = target.rfind(['.', '[']) else { return false };
    let (owner, member) = target.split_at(end_of_owner);
    let is_global = matches!(owner, "builtins" | "global" | "globalThis" | "sys.modules");
    let is_own = ["self.", "this.", "exports.", "module."].iter().any(|it| owner.starts_with(it));
    !is_own && !words(if is_global { member } else { owner }.as_bytes()).is_disjoint(tools)
}

fn is_always_equal(node: Node, outline: &Outline) -> bool {
    let methods = outline.language.signs.equality_methods;
    let Some(body) = node.child_by_field_name("body") else { return false };
    let name = match node.child_by_field_name("declarator") {
        Some(declarator) => field(declarator, "declarator", outline.source()),
        None => field(node, "name", outline.source()),
    };
    if !methods.contains(&&*name) {
        return false;
    }
    let tokens = outline.tokens_in(body.byte_range());
    let text = outline.compact(&tokens).to_lowercase();
    let text = text.trim_end_matches([';', '}']);
    let (yes, no) = if name.contains("ne") { ("false", "true") } else { ("true", "false") };
    let returns = text.matches("return").count();
    let is_constant = text.trim_start_matches('{') == yes
        || (returns > 0
            && returns == text.matches(&format!("return{yes}")).count()
            && text.ends_with(yes));
    (is_constant && !text.contains(no)) || text.ends_with("ortrue") || text.ends_with("||true")
}
