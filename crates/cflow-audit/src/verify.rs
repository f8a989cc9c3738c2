//! Walks a chain one line at a time, in constant memory.

use cflow_core::{Code, Finding};
use schemars::JsonSchema;
use serde::Serialize;

use crate::carlos::CarlosRecord;
use crate::{Checkpoint, Key, Mode, Record};

const MAX_BREAKS_LISTED: usize = 10;

/// Which program wrote a chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Format {
    /// cflow's store, or an export of it.
    Cflow,
    /// Carlos Flow's daily logs.
    CarlosFlow,
}

impl Format {
    /// Tells the format from the first line of a log.
    pub fn of_first_line(line: &str) -> Self {
        let is_carlos = CarlosRecord::parse(line).is_some_and(|record| !record.has("seq"));
        if is_carlos { Self::CarlosFlow } else { Self::Cflow }
    }
}

/// One place where a chain does not hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Break {
    /// The place of the record among those read, from 1.
    pub position: u64,
    /// The time that the record gives, if it can be read.
    pub ts: String,
    /// The type that the record gives.
    pub r#type: String,
    /// The kind that the record gives.
    pub kind: String,
    /// What is wrong.
    pub reason: String,
}

/// One day of a chain.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct DayReport {
    /// The local day.
    pub date: String,
    /// The places in it where the chain does not hold.
    pub day_broken: u64,
    /// Its records without a hash.
    pub day_legacy: u64,
    /// The hash of its last record.
    pub tail_hash: String,
}

/// What a walk over a chain found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ChainReport {
    /// Whether the chain holds.
    pub ok: bool,
    /// Which program wrote it.
    pub format: Format,
    /// `hmac` if it was checked with a key.
    pub mode: Mode,
    /// The records read.
    pub total: u64,
    /// The places where it does not hold.
    pub broken: u64,
    /// Carlos Flow's records from before it had a chain. Nothing vouches for them.
    pub legacy: u64,
    /// Records from before the key was set. The first keyed record seals them as they then stood.
    pub unkeyed: u64,
    /// Days on which an early Carlos Flow began a new chain. A whole such day can go unnoticed.
    pub restarts: u64,
    /// The first ten breaks.
    pub broken_at: Vec<Break>,
    /// Each day that has records.
    pub by_day: Vec<DayReport>,
    /// Where the chain stands, to keep elsewhere.
    pub checkpoint: String,
}

impl ChainReport {
    /// The first break as a finding, if there is one.
    pub fn finding(&self) -> Option<Finding> {
        let Break { position, reason, .. } = self.broken_at.first()?;
        Some(Finding::new(
            Code::ChainBroken,
            format!("audit record {position}"),
            format!("The chain does not hold here: {reason}."),
            "Keep the files as evidence, and trust no record from there on.",
        ))
    }
}

/// Checks each line against the one before it.
pub struct Verifier<'a> {
    key: Option<&'a Key>,
    expected: Option<Checkpoint>,
    head: Checkpoint,
    keyed: bool,
    at_new_day: bool,
    linked_across_days: bool,
    report: ChainReport,
}

impl<'a> Verifier<'a> {
    /// A walk from the start of a chain.
    pub fn new(format: Format, key: Option<&'a Key>) -> Self {
        Self {
            key,
            expected: None,
            head: Checkpoint::empty(),
            keyed: false,
            at_new_day: false,
            linked_across_days: false,
            report: ChainReport {
                ok: false,
                format,
                mode: Mode::of(key),
                total: 0,
                broken: 0,
                legacy: 0,
                unkeyed: 0,
                restarts: 0,
                broken_at: Vec::new(),
                by_day: Vec::new(),
                checkpoint: String::new(),
            },
        }
    }

    /// Starts the walk in the middle of a chain.
    #[must_use]
    pub fn after(self, head: Checkpoint) -> Self {
        Self { head, ..self }
    }

    /// Also demands that the chain passes through `checkpoint`.
    #[must_use]
    pub fn through(self, checkpoint: Option<Checkpoint>) -> Self {
        Self { expected: checkpoint.filter(|checkpoint| *checkpoint != self.head), ..self }
    }

    /// Says that the next line is the first of the day `date`.
    pub fn new_day(&mut self, date: String) {
        self.report.by_day.push(DayReport {
            date,
            day_broken: 0,
            day_legacy: 0,
            tail_hash: String::new(),
        });
        self.at_new_day = true;
    }

    /// Reads the next line.
    pub fn push(&mut self, line: &str) {
        self.push_filed(line, |_| true);
    }

    /// Reads the next line of a store, whose index must agree with the record itself.
    pub fn push_filed(&mut self, line: &str, is_filed_right: impl FnOnce(&Record) -> bool) {
        self.report.total += 1;
        let before = (self.report.broken, self.report.legacy);
        let checked = match self.report.format {
            Format::Cflow => self.check_own(line, is_filed_right),
            Format::CarlosFlow => self.check_carlos(line),
        };
        if let Err(reason) = checked {
            self.note_break(line, reason);
        }
        let length = self.head.length;
        if self.expected.take_if(|it| it.length == length).is_some_and(|it| it != self.head) {
            self.note_break(line, "it is not the record that the checkpoint names");
        }
        if let Some(day) = self.report.by_day.last_mut() {
            day.day_broken += self.report.broken - before.0;
            day.day_legacy += self.report.legacy - before.1;
            day.tail_hash.clone_from(&self.head.head);
        }
    }

    /// Ends the walk.
    pub fn finish(mut self) -> ChainReport {
        if let Some(checkpoint) = self.expected.take() {
            let reason = format!("the checkpoint's record {} is missing", checkpoint.length);
            self.note_break("", &reason);
        }
        let ChainReport { total, legacy, unkeyed, .. } = self.report;
        if total > 0 && legacy == total {
            self.note_break("", "no record has a hash");
        }
        if total > 0 && unkeyed == total {
            self.note_break("", "a key was given, and no record was written with it");
        }
        ChainReport {
            ok: self.report.broken == 0,
            checkpoint: self.head.to_string(),
            ..self.report
        }
    }

    fn check_own(
        &mut self,
        line: &str,
        is_filed_right: impl FnOnce(&Record) -> bool,
    ) -> Result<(), &'static str> {
        let record = Record::parse(line).ok_or("it is not a record")?;
        // The walk goes on from the stored hash, so that one edit is one break.
        let follows = record.advance(&mut self.head);
        record.check(self.key)?;
        match record.header.mode {
            Mode::Hmac => self.keyed = true,
            Mode::Plain if self.keyed => return Err("it has no key, and the chain is keyed"),
            Mode::Plain => self.report.unkeyed += u64::from(self.key.is_some()),
        }
        if !follows {
            return Err("it does not follow the record before it");
        }
        if is_filed_right(&record) { Ok(()) } else { Err("the store's index disagrees with it") }
    }

    fn check_carlos(&mut self, line: &str) -> Result<(), &'static str> {
        let record = CarlosRecord::parse(line).ok_or("it is not a record")?;
        if !record.has("hash") {
            if self.key.is_some() && self.head.length > 0 {
                return Err("it has no hash, and the chain is keyed");
            }
            self.report.legacy += 1;
            return Ok(());
        }
        let next = Checkpoint::at(self.head.length + 1, &record.text("hash"));
        let head = std::mem::replace(&mut self.head, next);
        let opens_a_day = std::mem::take(&mut self.at_new_day) && head.length > 0;
        if !record.hash_holds(self.key) {
            return Err("its hash does not match its content, or the key is not the log's");
        }
        let previous = record.text("prevHash");
        if previous == head.head {
            self.linked_across_days |= opens_a_day;
        } else if opens_a_day && !self.linked_across_days && previous == Checkpoint::empty().head {
            self.report.restarts += 1;
        } else {
            return Err("it does not follow the record before it");
        }
        Ok(())
    }

    fn note_break(&mut self, line: &str, reason: &str) {
        self.report.broken += 1;
        if self.report.broken_at.len() < MAX_BREAKS_LISTED {
            let record = CarlosRecord::parse(line);
            let field = |name| record.as_ref().map(|record| record.text(name)).unwrap_or_default();
            self.report.broken_at.push(Break {
                position: self.report.total,
                ts: field("ts"),
                r#type: field("type"),
                kind: field("kind"),
                reason: reason.to_owned(),
            });
        }
    }
}
