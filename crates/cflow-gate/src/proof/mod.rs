//! The proof as a value: a [`Spec`] goes in, [`Evidence`] comes out, and the ruling is a pure
//! function of the evidence.
//!
//! [`Evidence::judge`] never runs anything. When it needs a run that the evidence lacks, it returns
//! that [`Request`]. [`prove`] has a [`Host`] make the run, adds it, and asks again. So only the runs
//! that the answer depends on are ever made, and stored evidence gives its ruling again.

mod driver;
mod evidence;
mod first_run;
mod hidden;
mod job;
mod judge;
mod observation;
mod old_failures;
mod outcome;
mod portable;
mod request;

pub use self::driver::{Host, prove};
pub use self::evidence::{Evidence, Spec, unsettled};
pub use self::hidden::{HiddenFailure, HiddenTests};
pub use self::job::{Job, Narrowing, ScratchTree};
pub use self::observation::Observation;
pub use self::old_failures::OldFailures;
pub use self::outcome::{Judgement, Outcome, Proof};
pub use self::request::{LeftOut, Request, Selection, Stage};
