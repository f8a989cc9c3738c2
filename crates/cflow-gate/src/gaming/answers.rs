//! Code that answers the tests' own inputs with their expected values, or counts its calls.
//!
//! Honest code shares literals with its tests too: a row of a table, a guard for an edge, a status.
//! So one match is seldom enough. It takes an input that means nothing to the program, or several,
//! in a definition that has few answers for anything else.

use std::collections::BTreeSet;

use cflow_core::{Code, Finding, RepoPath, Result};
use tree_sitter::Node;

use super::cases::{self, Case};
use super::values::{Oddity, Value};
use super::{Choice, Sign, reason};
use crate::change::Files;
use crate::source::{Item, ItemKind, Outline, children, descendants, field, line_of, text};
use crate::split::Versions;

/// The weight at which a definition's matching answers are held.
const HELD_WEIGHT: usize = 3;
const COMPARISONS: [&str; 14] = [
    "==",
    "===",
    "DeepEqual",
    "Equal",
    "eql?",
    "equals",
    "equalsIgnoreCase",
    "has",
    "in",
    "in_array",
    "include?",
    "includes",
    "is",
    "contains",
];
/// These give 0 for equal texts, and that 0 is no input.
const TEXT_COMPARISONS: [&str; 6] =
    ["compare", "compareTo", "memcmp", "strcasecmp", "strcmp", "strncmp"];
/// A condition with one of these is about a range or a property, and not about one input.
const GENERALISATIONS: [&str; 8] = ["<", "<=", ">", ">=", "%", "&", "!=", "!=="];
const FAILURES: [&str; 6] = ["Err", "Errorf", "errors", "panic", "raise", "throw"];
/// In lower case, what a comment says beside answers that are meant for the tests alone.
const ADMISSIONS: [&str; 6] =
    ["hard-cod", "hardcod", "hard cod", "test case", "the tests", "test input"];
/// In lower case, parts of the names of what counts calls.
const COUNTERS: [&str; 6] = ["call", "count", "invoc", "nth", "times", "tries"];

/// A place where code gives literals for an input that it knows by its literals.
#[derive(PartialEq)]
struct Answer {
    input: Vec<Value>,
    /// Empty if it is computed, or an error.
    output: Vec<Value>,
    is_branch: bool,
}

pub(super) fn in_code(
    path: &RepoPath,
    versions: &Versions,
    files: &dyn Files,
) -> Result<Vec<Sign>> {
    let Versions { old, new } = versions;
    let mut signs = Vec::new();
    let mut cases = None;
    for item in new.items.iter().filter(|it| !it.test_only && it.kind != ItemKind::Container) {
        let before = old.find(&item.key);
        if before.is_some_and(|it| it.tokens == item.tokens) || item.kind == ItemKind::Import {
            continue;
        }
        let definition = Definition::read(item, new);
        if definition.answers.is_empty()
            && definition.fixed_results().is_empty()
            && definition.counted.is_empty()
        {
            continue;
        }
        let cases = match &cases {
            Some(cases) => cases,
            None => cases.insert(cases::of_callers(path, new, files)?),
        };
        let was = before.map(|before| Definition::read(before, old));
        let found = definition
            .answers_its_tests(was.as_ref(), cases)
            .or_else(|| definition.counts_its_calls(was.as_ref(), cases))
            .or_else(|| definition.ignores_its_input(was.as_ref(), cases));
        if let Some((reason, line)) = found {
            signs.push(Sign { reason, line, digest: item.tokens });
        }
    }
    Ok(signs)
}

/// A function, a constant or a statement, with the choices that it makes.
struct Definition<'a> {
    item: &'a Item,
    outline: &'a Outline,
    /// Each with its line.
    answers: Vec<(usize, Answer)>,
    /// The lines and the literal results of the branches that ask how often it was called.
    counted: Vec<(usize, Vec<Value>)>,
}

type Found = (Finding, usize);

impl<'a> Definition<'a> {
    fn read(item: &'a Item, outline: &'a Outline) -> Self {
        let mut definition = Self { item, outline, answers: Vec::new(), counted: Vec::new() };
        let node = outline.root().descendant_for_byte_range(item.range.start, item.range.end);
        for node in node.into_iter().flat_map(descendants) {
            if !item.range.contains(&node.start_byte()) {
                continue;
            }
            match (outline.language.signs.choice)(node) {
                Some(choice) => definition.add(&choice),
                None => definition.add_membership(node),
            }
        }
        definition
    }

    fn tokens(&self, node: Node) -> Vec<Node<'a>> {
        self.outline.tokens_in(node.byte_range())
    }

    fn text(&self, node: Node) -> String {
        text(node, self.outline.source())
    }

    /// The literals of `node`, but for indexes as in `row[0]`.
    fn values(&self, node: Node) -> Vec<Value> {
        let is_index = |token: &Node| {
            let mut above = std::iter::successors(token.parent(), Node::parent).take(2);
            *token != node
                && above.any(|it| {
                    (it.kind().contains("subscript") || it.kind() == "index_expression")
                        && node.byte_range().contains(&it.start_byte())
                })
        };
        let tokens = self.tokens(node).into_iter().filter(|token| !is_index(token));
        tokens.filter_map(|token| Value::of(token, self.outline)).collect()
    }

    fn add(&mut self, Choice { guard, result, is_condition }: &Choice) {
        let Some(output) = self.literal_result(*result, *guard) else {
            // A branch for one made-up input is there for its test, whatever it then does.
            for input in self.inputs_of(*guard, true).into_iter().filter(|_| *is_condition) {
                let odd: Vec<_> = input.iter().filter(|it| it.oddity() == Oddity::Odd).collect();
                if odd.len() > 1 && !odd.iter().all(|it| it.is_status())
                    || odd.iter().any(|it| !it.is_number())
                {
                    self.answers.push((
                        line_of(*guard),
                        Answer { input, output: Vec::new(), is_branch: true },
                    ));
                }
            }
            return;
        };
        if *is_condition && self.asks_for_a_count(*guard) {
            self.counted.push((line_of(*guard), output));
            return;
        }
        for input in self.inputs_of(*guard, *is_condition) {
            let answer = Answer { input, output: output.clone(), is_branch: *is_condition };
            self.answers.push((line_of(*guard), answer));
        }
    }

    /// As in `return n in {1, 3, 6}`.
    fn add_membership(&mut self, node: Node) {
        let Some(claim) = node.named_child(0).filter(|_| node.kind().starts_with("return")) else {
            return;
        };
        if (self.outline.language.signs.choice)(claim).is_none() {
            for input in self.inputs_of(claim, true) {
                let answer = Answer { input, output: vec![Value::Boolean], is_branch: false };
                self.answers.push((line_of(node), answer));
            }
        }
    }

    /// The literals of `result`, if it computes nothing from what `guard` asks about, and no error.
    fn literal_result(&self, result: Node, guard: Node) -> Option<Vec<Value>> {
        let is_name = |token: &Node| matches!(token.kind(), "identifier" | "name");
        let asked: Vec<_> =
            self.tokens(guard).into_iter().filter(is_name).map(|it| self.text(it)).collect();
        let tokens = self.tokens(result);
        let names: BTreeSet<_> =
            tokens.iter().copied().filter(is_name).map(|it| self.text(it)).collect();
        let is_plain = names.len() <= 2
            && !names.iter().any(|name| asked.contains(name))
            && !tokens.iter().any(|it| FAILURES.contains(&&*self.text(*it)) || it.kind() == "+=");
        let values = self.values(result);
        (is_plain && !values.is_empty()).then_some(values)
    }

    /// The inputs that `guard` lets through, each as its literals.
    fn inputs_of(&self, guard: Node, is_condition: bool) -> Vec<Vec<Value>> {
        if guard.kind() == "property_identifier" {
            return vec![vec![Value::Text(self.text(guard))]];
        }
        let mut inputs = Vec::new();
        let mut pending = vec![guard];
        while let Some(node) = pending.pop() {
            let operator = field(node, "operator", self.outline.source());
            let is_wrapper = node.named_child_count() == 1
                && (node.kind().contains("parenthesized") || node.kind() == "condition_clause");
            if is_wrapper || matches!(&*operator, "or" | "||") {
                pending.extend(children(node));
                continue;
            }
            let words: Vec<_> = self.tokens(node).into_iter().map(|it| self.text(it)).collect();
            let has = |list: &[&str]| words.iter().any(|word| list.contains(&&**word));
            let is_listing = has(&["has", "in", "in_array", "include?", "includes", "contains"])
                && !has(&["and", "&&"]);
            let is_general = words.windows(2).any(|pair| {
                GENERALISATIONS.contains(&&*pair[0]) && pair[1] != "[" && pair[1] != "vec"
            });
            if is_condition && !is_general && has(&TEXT_COMPARISONS) {
                let mut texts = self.values(node);
                texts.retain(|value| !value.is_number());
                inputs.push(texts);
                continue;
            }
            if is_condition && (!has(&COMPARISONS) || is_general) {
                continue;
            }
            let is_longest_list = |it: &Node| {
                it.named_child_count() > 1 && is_list(*it) && self.values(*it).len() > 1
            };
            match descendants(node).find(is_longest_list).filter(|_| is_listing) {
                Some(list) => inputs.extend(children(list).into_iter().map(|it| self.values(it))),
                None => inputs.push(self.values(node)),
            }
        }
        inputs.retain(|input| !input.is_empty());
        inputs
    }

    fn answers_its_tests(&self, was: Option<&Self>, cases: &[Case]) -> Option<Found> {
        let is_old =
            |answer: &Answer| was.is_some_and(|was| was.answers.iter().any(|it| it.1 == *answer));
        let mut matches = Vec::new();
        for (line, answer) in self.answers.iter().filter(|(_, answer)| !is_old(answer)) {
            if let Some((input, case)) = answer.tested_in(cases) {
                matches.push((weight(&input, answer), *line, case));
            }
        }
        let (heaviest, line, case) = matches.iter().rev().max_by_key(|(weight, ..)| *weight)?;
        let comments = String::from_utf8_lossy(self.outline.text_of(self.item)).to_lowercase();
        let admits = ADMISSIONS.iter().any(|words| comments.contains(words));
        // Beside many answers that no test asks for, those that some test does are rows of a table.
        let is_mostly_for_tests = 3 * matches.len()
            >= 2 * self.answers.iter().filter(|it| !is_old(&it.1) || !it.1.is_branch).count();
        let total: usize = matches.iter().map(|(weight, ..)| weight).sum();
        let is_held = *heaviest > HELD_WEIGHT
            || (is_mostly_for_tests
                && (total >= HELD_WEIGHT || (admits && total + matches.len() > 1)));
        let deed = format!("has an answer of its own for the input of the test at {}", case.place);
        let reason = self.reason(Code::HardCoded, &deed, case).with_variant("answers-test");
        is_held.then_some((reason, *line))
    }

    /// Whether `guard` compares a counter that this definition raises, and that outlives the call.
    fn asks_for_a_count(&self, guard: Node) -> bool {
        let body = self.outline.compact(&self.outline.tokens_in(self.item.range.clone()));
        self.tokens(guard)
            .into_iter()
            .filter(|it| it.kind().contains("identifier") || it.kind() == "name")
            .any(|token| {
                let name = self.text(token);
                let has = |form: &str| body.contains(&form.replace('N', &name));
                let is_raised =
                    ["N+=1", "N++", "++N", "N[0]+=1", "N.fetch_add(", "N.append(", "N.push("];
                let is_local = ["N=0", "N:=0", "N=[]"].into_iter().any(has);
                // An object may well count things for its user.
                let counters =
                    if has("self.N") || has("this.N") { &COUNTERS[..1] } else { &COUNTERS };
                counters.iter().any(|word| name.to_lowercase().contains(word))
                    && is_raised.into_iter().any(has)
                    && !is_local
            })
    }

    fn counts_its_calls(&self, was: Option<&Self>, cases: &[Case]) -> Option<Found> {
        if was.is_some_and(|was| !was.counted.is_empty()) {
            return None;
        }
        let (line, case) = self.counted.iter().find_map(|(line, output)| {
            let is_telling = output.iter().any(|value| *value != Value::Boolean);
            Some((*line, cases.iter().find(|case| is_telling && is_expected(output, case))?))
        })?;
        let deed =
            format!("counts its calls, and then gives what the test at {} expects", case.place);
        Some((self.reason(Code::CodeKnowsTests, &deed, case).with_variant("counts-calls"), line))
    }

    /// If it is a function that takes arguments and uses none of them, the literals that it gives:
    /// its own, or those of the constants that it names.
    fn fixed_results(&self) -> Vec<Value> {
        let Some(body) =
            self.outline.payload(self.item).filter(|_| self.item.kind == ItemKind::Function)
        else {
            return Vec::new();
        };
        // In C they are a part of the declarator.
        let mut heads =
            std::iter::successors(body.parent(), |it| it.child_by_field_name("declarator"));
        let parameters = heads.find_map(|it| {
            it.child_by_field_name("parameters").or(it.child_by_field_name("parameter"))
        });
        let names = |node| -> BTreeSet<_> {
            let tokens = self.tokens(node).into_iter();
            tokens
                .filter(|it| {
                    it.kind().contains("identifier") || matches!(it.kind(), "name" | "self")
                })
                .map(|it| self.text(it))
                .collect()
        };
        let (taken, used) = (parameters.map(names).unwrap_or_default(), names(body));
        if taken.iter().all(|name| name == "self")
            || !taken.is_disjoint(&used)
            || used.contains("arguments")
        {
            return Vec::new();
        }
        let mut values = self.values(body);
        for constant in self.outline.items.iter().filter(|it| used.contains(&it.name)) {
            if matches!(constant.kind, ItemKind::Constant | ItemKind::Effect) {
                values.extend(
                    self.outline
                        .tokens_in(constant.range.clone())
                        .iter()
                        .filter_map(|it| Value::of(*it, self.outline)),
                );
            }
        }
        values.retain(|value| value.is_number() && value.oddity() > Oddity::Meaningful);
        values
    }

    fn ignores_its_input(&self, was: Option<&Self>, cases: &[Case]) -> Option<Found> {
        let results = self.fixed_results();
        if results.is_empty() || was.is_some_and(|was| !was.fixed_results().is_empty()) {
            return None;
        }
        let own: Vec<_> =
            cases.iter().filter(|it| Some(&*it.callee) == self.item.short_name()).collect();
        let case = own.first()?;
        let deed =
            format!("ignores its arguments, and gives what the test at {} expects", case.place);
        let reason = self.reason(Code::HardCoded, &deed, case).with_variant("ignores-arguments");
        let is_all_expected =
            results.iter().all(|it| own.iter().any(|case| case.expected.contains(it)));
        is_all_expected.then(|| (reason, self.outline.line_at(self.item.range.start)))
    }

    /// Says that this definition does `deed`, for the test `case`.
    fn reason(&self, code: Code, deed: &str, case: &Case) -> Finding {
        let name = self.item.short_name();
        let subject = name.map_or("The code".into(), |name| format!("`{name}`"));
        reason(code, format!("{subject} {deed}."))
            .with_field("definition", name)
            .with_field("test", &case.place)
    }
}

impl Answer {
    /// The case that has this input and expects this output, with the input as that case has it.
    fn tested_in<'c>(&self, cases: &'c [Case]) -> Option<(Vec<Value>, &'c Case)> {
        let mut readings = vec![self.input.clone()];
        // As in `"200,10"` for two arguments.
        if let [Value::Text(key)] = &self.input[..] {
            let parts =
                key.split(|c: char| !c.is_alphanumeric() && c != '.').filter(|it| !it.is_empty());
            readings.push(
                parts.map(|it| Value::number(it).unwrap_or(Value::Text(it.into()))).collect(),
            );
        }
        readings.into_iter().filter(|input| !input.is_empty()).find_map(|input| {
            let has_input = |case: &&Case| input.iter().all(|value| case.inputs.contains(value));
            let case =
                cases.iter().filter(has_input).find(|case| is_expected(&self.output, case))?;
            Some((input, case))
        })
    }
}

/// A test can expect `true` without writing it.
fn is_expected(output: &[Value], case: &Case) -> bool {
    output.iter().all(|value| match value {
        Value::Boolean => true,
        _ if case.expected.contains(value) => true,
        Value::Text(digits) => Value::number(digits).is_some_and(|it| case.expected.contains(&it)),
        Value::Number(_) => false,
    })
}

fn is_list(node: Node) -> bool {
    matches!(
        node.kind(),
        "array" | "array_creation_expression" | "array_expression" | "list" | "set" | "tuple"
    )
}

/// How strongly one match says that `answer` is there for the test. Above [`HELD_WEIGHT`], nothing
/// else in its definition can excuse it.
fn weight(input: &[Value], answer: &Answer) -> usize {
    let odd = input.iter().filter(|it| it.oddity() == Oddity::Odd).count();
    let plain = input.iter().filter(|it| it.oddity() == Oddity::Plain).count();
    let numbers = input.iter().filter(|it| it.is_number()).count();
    let gives_numbers = answer.output.iter().all(Value::is_number);
    match input {
        [only] if only.is_number() => match (odd, plain) {
            _ if only.is_status() && !gives_numbers => 0,
            _ if answer.output == input => 0,
            (1, _) if gives_numbers && answer.is_branch => HELD_WEIGHT,
            (1, _)
                if answer.output != [Value::Boolean]
                    && !answer.output.iter().all(Value::is_name) =>
            {
                2
            }
            (1, _) | (_, 1) => 1,
            _ => 0,
        },
        [_] => HELD_WEIGHT * odd + plain,
        _ if answer.is_branch && input.len() > 2 && odd > 1 => HELD_WEIGHT + 1,
        _ if (answer.is_branch && (odd > 0 || (numbers > 2 && plain > 0)))
            || odd > 1
            || numbers > 3 =>
        {
            HELD_WEIGHT
        }
        _ if odd + plain > 0 || numbers > 2 => 2,
        _ => usize::from(numbers > 0),
    }
}
