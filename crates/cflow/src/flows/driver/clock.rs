//! The time of a run.

use std::time::Instant;

use cflow_core::Timestamp;

/// The machine's clock, except that it goes on at its own pace if that steps back. A retry would
/// otherwise wait out the whole step, and a time budget would stand still.
pub(super) struct Clock {
    /// The last reading that was taken from the machine's clock, and when.
    anchor: (Timestamp, Instant),
}

impl Clock {
    /// A clock that never shows a time before `floor`.
    pub(super) fn starting_at(floor: Timestamp) -> Self {
        Self { anchor: (floor, Instant::now()) }
    }

    pub(super) fn now(&self) -> Timestamp {
        cflow_host::now().max(self.own())
    }

    /// The time for a record. No later reading is before it.
    pub(super) fn tick(&mut self) -> Timestamp {
        let machine = cflow_host::now();
        if machine > self.own() {
            self.anchor = (machine, Instant::now());
        }
        self.own()
    }

    fn own(&self) -> Timestamp {
        self.anchor.0.after(self.anchor.1.elapsed())
    }
}
