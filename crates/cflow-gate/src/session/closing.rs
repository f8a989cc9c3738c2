//! Why a task was closed without a pass.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Why a task was closed without a pass, when no person cancelled it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Closing {
    /// The user moved on to other work.
    Lapsed,
    /// Its step failed.
    StepFailed,
    /// Its step was stopped or interrupted, or its run ended while the step waited.
    StepStopped,
    /// A person marked its interrupted step as done.
    MarkedDone,
    /// It was a tester's, whose tests fail on the old code as they should.
    TestsWritten,
    /// It was a merge's, and had only holds that a person had already released.
    Released,
    /// A flow closed it, and recorded no reason that this cflow knows.
    #[serde(other)]
    ByFlow,
}
