//! What an ecosystem says of its language, so that cflow can read, mix and gut its source.

use cflow_core::{RepoPath, Result};
use tree_sitter::Node;

use super::{Context, Item, Meaning, Outline, Shape, TextEdit, Tracing};
use crate::change::{Change, Files};
use crate::gaming::Signs;

type Shapes = for<'t> fn(Node<'t>, &[u8]) -> Vec<Shape<'t>>;
type ThrowFirst = fn(Node, &[u8]) -> Vec<TextEdit>;

pub(crate) struct Language {
    pub(crate) extensions: &'static [&'static str],
    pub(crate) grammar: fn(&RepoPath) -> tree_sitter::Language,
    /// The source as the parser is to see it, with every byte in its place.
    pub(crate) for_parser: fn(&[u8]) -> Vec<u8>,
    /// Whether its tokens alone say what a file means, so that one which the grammar misreads can
    /// still be compared.
    pub(crate) is_told_by_its_tokens: bool,
    /// The definitions and statements of a file, or of a container's block.
    pub(crate) shapes: Shapes,
    /// What a node adds to what its file does when it runs.
    pub(crate) meaning: fn(Node, &Context) -> Meaning,
    /// Words whose presence in a file bears on that.
    pub(crate) telling_words: &'static [&'static str],
    /// Whether a comment can change what a test does.
    pub(crate) comments_count: bool,
    /// What a comment or an attribute holds that silences a linter.
    pub(crate) suppressions: &'static [&'static str],
    /// How tests are written in documentation, if they are.
    pub(crate) examples: Option<Examples>,

    /// Whether a file's name says that it holds tests.
    pub(crate) is_test_file: fn(&RepoPath) -> bool,
    /// Whether other files say that it holds only tests.
    pub(crate) is_test_module: fn(&Change, &dyn Files) -> Result<bool>,
    /// The suites under which a runner reports the tests of a file. One `*` stands for any text.
    pub(crate) suites_of: fn(&RepoPath, &Outline) -> Vec<String>,
    /// Where a suite spans files, the name by which its tests' paths go through one of them.
    pub(crate) module_of: Option<fn(&RepoPath) -> String>,
    /// Whether a test's name may be worked out at run time.
    pub(crate) computes_test_names: bool,

    /// Whether what a test file does when it is loaded can reach only its own tests.
    pub(crate) effects_stay_in_their_file: bool,
    /// Whether a test file can import another by its name.
    pub(crate) tests_import_each_other: bool,
    /// Whether a name that is added to a helper file can reach tests that do not import it by name.
    pub(crate) helpers_export_every_name: bool,
    /// The name of a helper file that the runner loads, and whose imports no test sees.
    pub(crate) implicit_helper: Option<&'static str>,
    /// Whether the text of a definition says that other files can use it.
    pub(crate) is_shared: fn(&[u8]) -> bool,

    /// Makes a function's body throw before it does anything. The rest stays, so that types are
    /// inferred and names used as before.
    pub(crate) throw_first: ThrowFirst,
    /// Makes a class impossible to use, given its head, its body and the source.
    pub(crate) forbid_instances: fn(&[u8], Node, &[u8]) -> Option<TextEdit>,
    /// Whether a definition's payload is a value, though the definition is no constant.
    pub(crate) is_value: fn(Node) -> bool,
    /// An expression of any type that is of no use.
    pub(crate) empty_value: Option<&'static str>,
    /// The kinds of syntax node that are literals.
    pub(crate) literals: &'static [(&'static str, Literal)],
    /// How the names end of functions whose argument names a file or a variable.
    pub(crate) loaders: &'static [&'static str],
    pub(crate) constructors: &'static [&'static str],
    /// The name of a script that runs while its package is built, and of the manifest beside it.
    pub(crate) build_script: Option<(&'static str, &'static str)>,
    /// Whether a file's functions can be called just by loading it.
    pub(crate) runs_code_at_load: bool,
    /// The name of what a node calls, if it is a call.
    pub(crate) callee: fn(Node) -> Option<Node>,

    /// Without it, the map of edits knows only what a whole file's old version shows.
    pub(crate) tracing: Option<Tracing>,
    /// How its code would game its tests.
    pub(crate) signs: Signs,
}

/// Tests in documentation.
pub(crate) struct Examples {
    /// Those of the trimmed lines of some docs that are part of an example.
    pub(crate) among: for<'a> fn(&[&'a [u8]]) -> Vec<&'a [u8]>,
    /// Gives an item of the source other docs, which may be empty.
    pub(crate) replace: fn(&Item, Vec<u8>, &[u8]) -> Vec<TextEdit>,
    /// What stands on a line that takes docs from another file.
    pub(crate) includes: &'static [&'static str],
}

#[derive(Clone, Copy)]
pub(crate) enum Literal {
    Boolean,
    Float,
    Integer,
    /// Of a language that has one type for both.
    Number,
    /// What stands between the quotes.
    Text,
}

impl Language {
    /// A language of which nothing else is known.
    pub(crate) const fn new(
        extensions: &'static [&'static str],
        grammar: fn(&RepoPath) -> tree_sitter::Language,
        shapes: Shapes,
        throw_first: ThrowFirst,
    ) -> Self {
        Self {
            extensions,
            grammar,
            for_parser: <[u8]>::to_vec,
            is_told_by_its_tokens: false,
            shapes,
            meaning: |_, _| Meaning::Usual,
            telling_words: &[],
            comments_count: false,
            suppressions: &[],
            examples: None,
            is_test_file: |_| false,
            is_test_module: |_, _| Ok(false),
            suites_of: |path, _| vec![path.to_string()],
            module_of: None,
            computes_test_names: false,
            effects_stay_in_their_file: false,
            tests_import_each_other: false,
            helpers_export_every_name: false,
            implicit_helper: None,
            is_shared: |_| false,
            throw_first,
            forbid_instances: |_, _, _| None,
            is_value: |_| false,
            empty_value: None,
            literals: &[],
            loaders: &[],
            constructors: &[],
            build_script: None,
            runs_code_at_load: true,
            callee: |node| match node.kind() {
                "call" | "call_expression" | "new_expression" | "decorator" => node.named_child(0),
                _ => None,
            },
            tracing: None,
            signs: Signs::NONE,
        }
    }

    /// What `node` is, if it is a literal.
    pub(crate) fn literal(&self, node: Node) -> Option<Literal> {
        let is_it = |(kind, _): &&(&str, _)| node.is_named() && *kind == node.kind();
        self.literals.iter().find(is_it).map(|(_, literal)| *literal)
    }
}
