//! Taking measurements by turns, and printing their ratios beside the targets.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

const ROUNDS: usize = 5;
const REPEATS: u32 = 20;
/// How much longer ten times the work may take.
const TENFOLD: Target = Target::AtMost(12.0);

/// What one piece of work took.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Sample {
    pub(super) time: Duration,
    /// The peak of memory; zero where it was not measured.
    pub(super) mebibytes: f64,
}

impl From<Duration> for Sample {
    fn from(time: Duration) -> Self {
        Self { time, mebibytes: 0.0 }
    }
}

/// What a ratio is to reach.
#[derive(Clone, Copy)]
pub(super) enum Target {
    AtLeast(f64),
    AtMost(f64),
    None,
}

impl Target {
    fn judge(self, ratio: f64) -> String {
        let (side, bound, is_met) = match self {
            Self::AtLeast(bound) => ("least", bound, ratio >= bound),
            Self::AtMost(bound) => ("most", bound, ratio <= bound),
            Self::None => return String::new(),
        };
        format!("; target at {side} {bound:.2}: {}", if is_met { "met" } else { "MISSED" })
    }
}

pub(super) fn time<T>(work: impl FnOnce() -> Result<T>) -> Result<Sample> {
    let start = Instant::now();
    work().map(|_| start.elapsed().into())
}

/// The mean time of a piece of work that is too short to time by itself.
pub(super) fn time_of_each<T>(work: impl Fn() -> Result<T>) -> Result<Sample> {
    let all = time(|| (0..REPEATS).try_for_each(|_| work().map(drop)))?;
    Ok((all.time / REPEATS).into())
}

/// A field of a live process's status, such as `VmRSS:`.
pub(super) fn mebibytes(process: u32, field: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let kibibytes = status.split_once(field).and_then(|(_, rest)| rest.split_whitespace().next());
    Ok(kibibytes.context("no such field")?.parse::<f64>()? / 1024.0)
}

/// The median of each of `works`. They take turns, so that a slow minute of the machine hits all.
pub(super) fn in_turns<const N: usize>(
    works: [&dyn Fn() -> Result<Sample>; N],
) -> Result<[Sample; N]> {
    let mut samples = [const { Vec::new() }; N];
    for _ in 0..ROUNDS {
        for (work, samples) in works.iter().zip(&mut samples) {
            samples.push(work()?);
        }
    }
    Ok(samples.map(median))
}

fn median(mut samples: Vec<Sample>) -> Sample {
    let middle = samples.len() / 2;
    samples.sort_by_key(|it| it.time);
    let time = samples[middle].time;
    samples.sort_by(|a, b| a.mebibytes.total_cmp(&b.mebibytes));
    Sample { time, ..samples[middle] }
}

/// One piece of our work, and what it took.
pub(super) struct Figure<'a>(pub(super) &'a str, pub(super) Sample);

impl Figure<'_> {
    /// Prints our time as a multiple of the peer's.
    pub(super) fn time_against(&self, peer: &str, theirs: Sample, target: Target) {
        let ratio = self.1.time.div_duration_f64(theirs.time);
        self.print(ratio, &format!("the time of {peer}"), self.times(theirs), target);
    }

    /// Prints our speed as a multiple of the peer's.
    pub(super) fn speed_against(&self, peer: &str, theirs: Sample, target: Target) {
        let ratio = theirs.time.div_duration_f64(self.1.time);
        self.print(ratio, &format!("the speed of {peer}"), self.times(theirs), target);
    }

    /// Prints our memory as a multiple of the peer's.
    pub(super) fn memory_against(&self, peer: &str, theirs: Sample, target: Target) {
        let (ours, theirs) = (self.1.mebibytes, theirs.mebibytes);
        let amounts = format!("{ours:.1} MiB against {theirs:.1} MiB");
        self.print(ours / theirs, &format!("the memory of {peer}"), amounts, target);
    }

    /// Prints our time as a multiple of that for a tenth of the work.
    pub(super) fn growth_from(&self, tenth: Sample) {
        self.time_against("a tenth as many", tenth, TENFOLD);
    }

    pub(super) fn peak(&self) {
        println!("{}: {:.1} MiB at the peak", self.0, self.1.mebibytes);
    }

    fn times(&self, theirs: Sample) -> String {
        format!("{:.2?} against {:.2?}", self.1.time, theirs.time)
    }

    fn print(&self, ratio: f64, of: &str, amounts: String, target: Target) {
        println!("{}: {ratio:.3} times {of} ({amounts}){}", self.0, target.judge(ratio));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_and_memory_each_have_their_own_median() {
        let sample =
            |(seconds, mebibytes)| Sample { time: Duration::from_secs(seconds), mebibytes };
        assert_eq!(median([(9, 2.0), (1, 3.0), (2, 1.0)].map(sample).into()), sample((2, 2.0)));
    }

    #[test]
    fn a_target_is_missed_on_its_own_side() {
        let is_missed = |target: Target| [2.9, 3.1].map(|it| target.judge(it).contains("MISSED"));
        assert_eq!(is_missed(Target::AtLeast(3.0)), [true, false]);
        assert_eq!(is_missed(Target::AtMost(3.0)), [false, true]);
    }
}
