//! Which steps of a plan go to workers, and on which queue.

use std::collections::BTreeSet;

use crate::{FlowPlan, PlanNode, Tool};

/// The queue of the steps that stay on the machine that drives the run.
const LOCAL: &str = "local";
const MAX_NAME_BYTES: usize = 100;

/// Why `name` cannot be the name of a queue, if it cannot.
pub fn queue_fault(name: &str) -> Option<&'static str> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    let fits = is_plain && (1..=MAX_NAME_BYTES).contains(&name.len());
    (!fits).then_some("A queue's name is 1 to 100 letters, digits, `.`, `_` or `-`.")
}

impl FlowPlan {
    /// The queue that does the work of `step`, where `usual` is that of steps which name none.
    /// `None` if the work is done by the process that drives the run.
    #[doc(hidden)]
    pub fn queue<'a>(&self, step: &'a PlanNode, usual: &'a str) -> Option<&'a str> {
        let mut agents =
            step.executor_profile.iter().chain(&step.reviewer_profile).chain(&step.tester_profile);
        let starts_programs =
            step.executor_profile.is_some() || matches!(self.tool(step), Some(Tool::Command(_)));
        // An agent without a hash is code in that process.
        let can_travel = starts_programs && agents.all(|pin| pin.profile_hash.is_some());
        let queue = step.node.queue.as_deref().unwrap_or(usual);
        (can_travel && queue != LOCAL).then_some(queue)
    }

    /// The queues of all its steps, at any depth.
    #[doc(hidden)]
    pub fn queues<'a>(&'a self, usual: &'a str) -> BTreeSet<&'a str> {
        let mut queues = BTreeSet::new();
        for step in &self.nodes {
            match self.subflow(step) {
                Some(inner) => {
                    queues.extend(inner.queues(step.node.queue.as_deref().unwrap_or(usual)))
                }
                None => queues.extend(self.queue(step, usual)),
            }
        }
        queues
    }
}
