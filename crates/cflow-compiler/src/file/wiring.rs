//! The edges of a short flow, from the order of its steps, `needs`, `when` and `on_failure`.

use std::collections::{BTreeMap, BTreeSet};

use cflow_core::Code;

use super::lower::{Lowering, step_at};
use super::short::Step;
use crate::{ENTRY, Edge, EdgeOutcome, Node, NodeKind, When};

/// The id of the output node. No step's id starts with `$`.
pub(super) const OUTPUT: &str = "$output";

/// Adds every edge. The node of step `n` is node `n`.
pub(super) fn wire(lowering: &mut Lowering, steps: &[Step]) {
    let mut wiring =
        Wiring { lowering, steps, followed: BTreeSet::new(), cases_above: BTreeMap::new() };
    let mut watchers = wiring.watchers();
    let mut above = None;
    for (index, step) in steps.iter().enumerate() {
        let watched = watchers.remove(&index).unwrap_or_default();
        // A step below a failure's handler must not come to run only after that failure.
        let is_aside = !watched.is_empty() && step.needs.is_none();
        wiring.refuse_jump_back(index, &watched);
        wiring.lead_to(index, watched, above);
        above = if is_aside { above } else { Some(index) };
        let cases = &wiring.lowering.source.flow_draft.nodes[index].cases;
        wiring.cases_above.extend(cases.iter().map(|case| (case.clone(), index)));
    }
    for index in 0..steps.len() {
        let mut loose = wiring.ways_out(index);
        loose.retain(|when| !wiring.followed.contains(&(index, when.case_id.clone())));
        loose.into_iter().for_each(|when| wiring.link(Some(index), OUTPUT, when, (index, "id")));
    }
}

struct Wiring<'a, 'b> {
    lowering: &'a mut Lowering<'b>,
    steps: &'a [Step],
    /// The steps, and cases of branches, that some step follows.
    followed: BTreeSet<(usize, Option<String>)>,
    /// For each case, the nearest branch above that has it.
    cases_above: BTreeMap<String, usize>,
}

fn on(outcome: EdgeOutcome, case_id: Option<String>) -> When {
    When { outcome, case_id, guard: false }
}

impl Wiring<'_, '_> {
    fn node(&self, index: usize) -> &Node {
        &self.lowering.source.flow_draft.nodes[index]
    }

    fn link(&mut self, from: Option<usize>, to: &str, when: When, origin: (usize, &'static str)) {
        let tail = from.map_or(ENTRY, |index| &self.node(index).id).to_owned();
        let edges = &mut self.lowering.source.flow_draft.edges;
        let when = Some(when).filter(|when| *when != When::default());
        edges.push(Edge {
            id: format!("edge-{}", edges.len() + 1),
            from: tail,
            to: to.into(),
            when,
        });
        self.lowering.origins.edges.push(origin);
    }

    /// Every way in which the run goes on after step `index`.
    fn ways_out(&self, index: usize) -> Vec<When> {
        let node = self.node(index);
        let cases = node.cases.iter().map(|case| on(EdgeOutcome::BranchCase, Some(case.clone())));
        let mut ways: Vec<_> = match node.kind {
            Some(NodeKind::Branch) => cases.collect(),
            _ => vec![When::default()],
        };
        let continues = self.steps[index].on_failure.as_ref().is_some_and(|it| it.0 == "continue");
        ways.extend(continues.then(|| on(EdgeOutcome::Failed, None)));
        ways
    }

    /// The step `id`, which the key `key` of step `index` names.
    fn find(&mut self, id: &str, index: usize, key: &str, code: Code) -> Option<usize> {
        let Lowering { ids, problems, .. } = self.lowering;
        let found = ids.get(id).copied();
        if found.is_none() {
            let next =
                problems.suggest(id, ids.keys().map(String::as_str), "Name a step of this flow.");
            let at = step_at(index, &self.steps[index]).key(key);
            problems.add(code, &at, format!("There is no step `{id}`."), next);
        }
        found
    }

    /// For each step that handles failures, the steps whose failure it handles.
    fn watchers(&mut self) -> BTreeMap<usize, Vec<usize>> {
        let mut watchers = BTreeMap::<_, Vec<_>>::new();
        for (index, step) in self.steps.iter().enumerate() {
            let named =
                step.on_failure.as_ref().filter(|it| !matches!(&*it.0, "stop" | "continue"));
            if let Some(handler) =
                named.and_then(|id| self.find(&id.0, index, "on_failure", Code::BadEdgeTo))
            {
                watchers.entry(handler).or_default().push(index);
            }
        }
        watchers
    }

    /// A handler runs only after a failure. If just steps below it name it, it reads as an ordinary
    /// step that is repeated, and would be skipped. Its own `needs` or `when` can say otherwise.
    fn refuse_jump_back(&mut self, handler: usize, watched: &[usize]) {
        let Some(&first) = watched.first().filter(|first| **first > handler) else { return };
        let step = &self.steps[handler];
        let is_below = |id: &str| self.lowering.ids.get(id).is_some_and(|index| *index > handler);
        if step.when.is_some() || step.needs.iter().flat_map(|it| it.iter()).any(is_below) {
            return;
        }
        let id = &step.id.0;
        self.lowering.problems.add(
            Code::NonTerminatingPath,
            &step_at(first, &self.steps[first]).key("on_failure"),
            format!("It leads back to `{id}`, and no route may."),
            "Put a handler below this step. To try again, use `retry`, a gate's `attempts`, or a `flow` step with `repeat`.",
        );
    }

    /// The cases that step `index` runs for, each with its branch.
    fn cases(&mut self, index: usize) -> Vec<(usize, When)> {
        let step = &self.steps[index];
        let mut found = Vec::new();
        for named in step.when.iter().flat_map(|when| when.iter()) {
            let (branch, case) = match (self.cases_above.get(named), named.split_once('.')) {
                (Some(&branch), _) => (Some(branch), named),
                (None, Some((id, case))) => (self.find(id, index, "when", Code::BadEdgeFrom), case),
                (None, None) => {
                    let (problems, known) = (&mut self.lowering.problems, self.cases_above.keys());
                    let next = "Name a case of a branch above, as `CASE` or `BRANCH.CASE`.";
                    let next = problems.suggest(named, known.map(String::as_str), next);
                    let message = format!("No branch above has the case `{named}`.");
                    problems.add(
                        Code::UnknownBranchCase,
                        &step_at(index, step).key("when"),
                        message,
                        next,
                    );
                    (None, named)
                }
            };
            found.extend(branch.map(|it| (it, on(EdgeOutcome::BranchCase, Some(case.into())))));
        }
        found
    }

    fn lead_to(&mut self, index: usize, watched: Vec<usize>, above: Option<usize>) {
        let (step, id) = (&self.steps[index], self.node(index).id.clone());
        let mut guards = self.cases(index);
        guards.extend(watched.into_iter().map(|from| (from, on(EdgeOutcome::Failed, None))));
        let mut needs: Vec<_> = match &step.needs {
            Some(needs) => needs
                .iter()
                .filter_map(|id| self.find(id, index, "needs", Code::BadEdgeFrom))
                .collect(),
            None => above.filter(|_| guards.is_empty()).into_iter().collect(),
        };
        let mut seen: BTreeSet<_> = guards.iter().map(|(from, _)| *from).collect();
        needs.retain(|need| seen.insert(*need));
        if needs.is_empty() && guards.is_empty() {
            self.link(None, &id, When::default(), (index, "needs"));
        }
        for (from, when) in guards {
            let origin =
                if when.case_id.is_some() { (index, "when") } else { (from, "on_failure") };
            self.followed.extend(when.case_id.clone().map(|case| (from, Some(case))));
            self.link(Some(from), &id, When { guard: !needs.is_empty(), ..when }, origin);
        }
        for from in needs {
            for when in self.ways_out(from) {
                self.followed.insert((from, when.case_id.clone()));
                self.link(Some(from), &id, when, (index, "needs"));
            }
        }
    }
}
