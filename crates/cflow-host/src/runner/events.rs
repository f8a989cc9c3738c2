//! The events that probes write during a run: how far it has come, and whether it has hung.

use std::path::Path;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use cflow_core::{Code, Error, Result};
use cflow_gate::report::{Report, Run, Status};

use super::MAX_REPORT_BYTES;
use crate::disk::IoContext;

/// How much longer a run may stay silent when no test is known to be under way.
const SILENCE_FACTOR: u32 = 6;

/// How long a scratch run may go without progress before it counts as hung. Old code may loop.
#[derive(Clone, Copy, Debug)]
pub(super) struct HangLimit {
    silence: Duration,
    /// Whether probes see this command's tests. If not, all the time that it takes is silence.
    pub(super) is_probed: bool,
}

impl HangLimit {
    /// For a command whose verify run was `verify`.
    pub(super) fn after(verify: &Run) -> Self {
        let is_probed = verify.report.is_from_probe();
        let (floor, factor) = match (is_probed, verify.report.can_be_narrowed()) {
            (true, _) => (10, 3),
            // Maven compiles anew on each tree, which its verify run need not have done.
            (false, true) => (120, 5),
            (false, false) => (20, 5),
        };
        let silence = Duration::from_secs(floor).max(Duration::from_millis(verify.millis) * factor);
        Self { silence, is_probed }
    }
}

/// How many files of events there are, and their total size.
fn measure(reports: &Path) -> (usize, u64) {
    let sizes =
        reports.read_dir().into_iter().flatten().flatten().filter_map(|it| it.metadata().ok());
    sizes.fold((0, 0), |(files, bytes), it| (files + 1, bytes + it.len()))
}

pub(super) fn read(reports: &Path) -> Result<Report> {
    if measure(reports).1 > MAX_REPORT_BYTES {
        let message = "The runners reported more than 256 MiB of results.";
        let next = "Give a narrower verify command.";
        return Err(Error::new(Code::TooLarge, "test report", message, next)
            .with_variant("report-too-large"));
    }
    let files = reports.read_dir().at(reports)?.map(|entry| std::fs::read(entry?.path()));
    let files = files.collect::<std::io::Result<Vec<_>>>().at(reports)?;
    let texts: Vec<_> = files.iter().map(|bytes| bytes.to_str_lossy()).collect();
    let mut report = Report::default();
    report.add_events(texts.iter().map(|text| &**text));
    Ok(report)
}

/// Follows a run's events as they are written.
pub(super) struct Watch<'a> {
    reports: &'a Path,
    limit: Option<HangLimit>,
    size: (usize, u64),
    last_event: Instant,
    next_look: Instant,
}

impl<'a> Watch<'a> {
    pub(super) fn new(reports: &'a Path, limit: Option<HangLimit>) -> Self {
        let now = Instant::now();
        Self {
            reports,
            limit,
            size: (0, 0),
            last_event: now,
            next_look: now + Duration::from_secs(1),
        }
    }

    /// `progress` hears how many tests have ended.
    pub(super) fn has_hung(&mut self, progress: &mut dyn FnMut(usize)) -> bool {
        let now = Instant::now();
        if now < self.next_look {
            return false;
        }
        let size = measure(self.reports);
        if std::mem::replace(&mut self.size, size) != size {
            self.last_event = now;
        }
        let report = read(self.reports).unwrap_or_default();
        progress(report.tests.values().filter(|status| **status != Status::Unfinished).count());
        // Reading a huge report must not take the tests' time.
        self.next_look = Instant::now() + Duration::from_secs(1).max(now.elapsed() * 50);
        let Some(limit) = self.limit else { return false };
        let silence = now - self.last_event;
        // With no test under way a compiler may be at work, unless tests have run already.
        let is_testing = !limit.is_probed || report.is_cut_short();
        (is_testing && silence > limit.silence)
            || (size.0 > 1 && silence > limit.silence * SILENCE_FACTOR)
    }
}
