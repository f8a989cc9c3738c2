//! Reads the file that libtest writes for `--logfile`.
//!
//! That option is deprecated, and has no sound successor: every other format goes to standard
//! output, where a test's own child process can break or imitate a line.

use crate::events::Events;

/// A record is `STATUS NAME` or `STATUS: MESSAGE NAME`, and the message may span lines.
#[derive(Default)]
pub(crate) struct Records {
    /// That of the record whose name has not come yet.
    status: Option<&'static str>,
    pub(crate) count: usize,
    has_failure: bool,
}

impl Records {
    /// Reports the record that `line` ends, if it does. `identify` gives the suite and the name of
    /// the test with whose name a line ends.
    pub(crate) fn take(
        &mut self,
        line: &[u8],
        events: &Events,
        identify: impl FnOnce(&str) -> Option<(String, String)>,
    ) {
        let line = String::from_utf8_lossy(line);
        let line = without_duration(line.trim_end());
        self.status = self.status.or(match line.split([' ', ':']).next() {
            Some("ok") => Some("passed"),
            Some("ignored") => Some("skipped"),
            Some("failed") => Some("failed"),
            _ => None,
        });
        if let Some(status) = self.status
            && let Some((suite, name)) = identify(line)
        {
            events.write(&["result", &suite, &name, status]);
            self.count += 1;
            self.has_failure |= status == "failed";
            self.status = None;
        }
    }

    /// Reports a harness that ended with `status`, if it failed though none of its tests did.
    pub(crate) fn report_stray_failure(&self, suite: &str, status: i32, events: &Events) {
        if status != 0 && !self.has_failure {
            let message = format!("exit status {status}, though no test failed");
            events.write(&["suite", suite, "failed", &message]);
        }
    }
}

/// `--report-time` adds one, as in `ok name <0.012s>`.
fn without_duration(line: &str) -> &str {
    match line.rsplit_once(" <") {
        Some((record, time)) if time.starts_with(char::is_numeric) && time.ends_with("s>") => {
            record
        }
        _ => line,
    }
}
