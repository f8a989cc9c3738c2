//! The life of a task: its card, its dispatches, its proof and its verdict. Tools, hooks and the
//! gated steps of flows all go through these.

mod card;
mod dispatch;
mod opening;
mod proof;
mod trigger;
mod verdict;

pub(crate) use self::trigger::Triggered;
pub(crate) use self::verdict::RecordedVerdict;
