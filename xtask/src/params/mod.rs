//! Every parameter that a tool, a command or a route declares changes an outcome.
//!
//! The real binary is called twice from the same state, with arguments that differ in that one
//! parameter. A text that the case names, its sign, must show in just one of the two outcomes.

mod call;
mod cases;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, anyhow};

use self::call::Stage;
use self::cases::{Arguments, Case, Cases};
use crate::operations::{self, Operation};
use crate::surface::Surface;

/// An argument that is refused for its form has not been read by anything but the parser.
const UNPARSED: [&str; 5] = ["BAD_USAGE", "BAD_JSON", "does not fit", "Usage: ", "try '--help'"];

pub(crate) fn check() -> Result<()> {
    let (operations, cases) = (operations::all(&Surface::read()?)?, Cases::read()?);
    let mut problems = gaps(&operations, &cases);
    let mut by_state = BTreeMap::<_, Vec<_>>::new();
    cases.cases.iter().for_each(|case| by_state.entry(&case.state).or_default().push(case));
    std::thread::scope(|scope| {
        let operations = &operations;
        let plays = by_state.iter().map(|(state, it)| scope.spawn(|| play(state, it, operations)));
        for play in Vec::from_iter(plays) {
            problems.extend(play.join().map_err(|_| anyhow!("a case panicked"))??);
        }
        crate::report("check-params", &problems)
    })
}

fn play(state: &str, cases: &[&Case], operations: &[Operation]) -> Result<Vec<String>> {
    let stage = Stage::set(state).with_context(|| format!("in the state `{state}`"))?;
    let mut problems = Vec::new();
    for case in cases {
        for operation in operations.iter().filter(|it| case.of.contains(&it.name)) {
            let outcome = |arguments: &Arguments| stage.outcome(operation, case, arguments);
            let found = ignored(case, outcome).unwrap_or_else(|error| vec![format!("{error:#}")]);
            problems.extend(found.iter().map(|problem| format!("{}: {problem}", operation.name)));
        }
    }
    Ok(problems)
}

/// The parameters that no case tries, and the cases that try what is not there.
fn gaps(operations: &[Operation], cases: &Cases) -> Vec<String> {
    let (mut problems, mut covered) = (Vec::new(), BTreeSet::new());
    for (name, parameter) in cases.named() {
        let operation = operations.iter().find(|it| it.name == name);
        match operation.and_then(|it| it.parameter(parameter)) {
            Some(parameter) => _ = covered.insert((&parameter.owner, &parameter.name)),
            None => problems.push(format!("{name} does not declare `{parameter}`")),
        }
    }
    for parameter in operations.iter().flat_map(|operation| &operation.parameters) {
        let is_claps_own = ["--help", "--version"].contains(&&*parameter.name);
        if !is_claps_own && covered.insert((&parameter.owner, &parameter.name)) {
            let (owner, name) = (&parameter.owner, &parameter.name);
            problems.push(format!("{owner}: no case in {} tries `{name}`", cases::FOLDER));
        }
    }
    problems
}

/// The parameters of `case` that do not change its outcome as it says.
fn ignored(case: &Case, outcome: impl Fn(&Arguments) -> Result<String>) -> Result<Vec<String>> {
    let usual = outcome(&case.with)?;
    let mut problems = Vec::new();
    for (name, variation) in &case.tries {
        let (varied, sign) = (outcome(&variation.apply(name, &case.with))?, &variation.sign);
        let fault = if UNPARSED.iter().any(|it| usual.contains(it) || varied.contains(it)) {
            "is tried in a call that is refused for its form"
        } else if usual.contains(sign) == varied.contains(sign) {
            "makes no difference"
        } else {
            continue;
        };
        problems.push(format!(
            "`{name}` {fault}; its sign is {sign:?}\n--- without:\n{usual:.900}\n--- with:\n{varied:.900}"
        ));
    }
    Ok(problems)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::operations::Kind;

    const CASE: &str = "[[case]]\nof = ['greet']\nstate = 'any'\ntry.name = ['Ada', 'Hi, Ada']\n";

    #[test]
    fn a_parameter_without_a_case_and_a_case_without_a_parameter_are_found() {
        let gaps = |declared: &[&str], cases: &str| {
            let tool = Operation::new(Kind::Tool, "greet", declared.iter().copied());
            gaps(&[tool], &toml::from_str(cases).unwrap()).join("\n")
        };
        assert_eq!(gaps(&["name"], CASE), "");
        assert!(gaps(&["name", "loud"], CASE).contains("tries `loud`"));
        assert_eq!(gaps(&[], CASE), "greet does not declare `name`");
        let excused = format!("{CASE}[unread.greet]\nloud = 'Old clients send it.'");
        assert_eq!(gaps(&["name", "loud"], &excused), "");
        assert_eq!(gaps(&["name"], &excused), "greet does not declare `loud`");
    }

    #[test]
    fn a_parameter_that_is_ignored_or_only_parsed_is_found() {
        let cases: Cases = toml::from_str(CASE).unwrap();
        let problems = |greet: fn(Option<&str>) -> String| {
            let outcome = |it: &Arguments| Ok(greet(it.get("name").and_then(|it| it.as_str())));
            ignored(&cases.cases[0], outcome).unwrap().join("\n")
        };
        assert_eq!(problems(|name| format!("Hi, {}", name.unwrap_or("you"))), "");
        assert!(problems(|_| "Hi, you".into()).contains("`name` makes no difference"));
        assert!(problems(|_| "Hi, Ada".into()).contains("`name` makes no difference"));
        let refusal = problems(|name| name.map_or("", |_| "BAD_USAGE: Hi, Ada").into());
        assert!(refusal.contains("refused for its form"));
    }
}
