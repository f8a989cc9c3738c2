//! The chain as a whole: verifying, listing and exporting it, and pruning its payloads.

use std::fmt;
use std::str::FromStr;

use cflow_audit::{ChainReport, Checkpoint, Format, Record, Verifier};
use cflow_core::{Code, Digest, Error, Result, Timestamp};
use futures_util::TryStreamExt;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde_json::Value;

use crate::batch::{Batch, Filed};
use crate::database::corrupt;
use crate::gate::{GateStore, Transaction, broken};
use crate::record::parse_time;

/// A calendar day in the machine's own time zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Day(Date);

impl Day {
    /// The day in which `at` falls.
    pub fn of(at: Timestamp) -> Self {
        let at = jiff::Timestamp::from_millisecond(at.0).unwrap_or_default();
        Self(TimeZone::system().to_datetime(at).date())
    }

    /// Its first moment, and the first of the next day.
    fn bounds(self) -> (i64, i64) {
        let start =
            |date: Date| TimeZone::system().to_timestamp(date.into()).map(|it| it.as_millisecond());
        (start(self.0).unwrap_or(i64::MAX), self.0.tomorrow().and_then(start).unwrap_or(i64::MAX))
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Day {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let day = text.parse().ok().map(Self).filter(|day| day.to_string() == text);
        day.ok_or_else(|| {
            Error::new(
                Code::BadArgument,
                "date",
                format!("`{text}` is not a date."),
                "Write it as `2026-01-31`.",
            )
            .with_variant("date-unreadable")
            .with_field("typed", text)
        })
    }
}

/// Gives each record of a chain its day. Days never go back, though clocks may.
#[derive(Default)]
struct Calendar(Option<(Day, i64)>);

impl Calendar {
    /// The day of the next record, and whether it is the first of that day.
    fn turn_to(&mut self, at: i64) -> (Day, bool) {
        if let Some((day, _)) = self.0.filter(|(_, end)| at < *end) {
            return (day, false);
        }
        let day = Day::of(Timestamp(at));
        self.0 = Some((day, day.bounds().1));
        (day, true)
    }
}

impl GateStore {
    /// Walks the whole chain.
    pub async fn verify(&self, checkpoint: Option<Checkpoint>) -> Result<ChainReport> {
        let mut read = self.read().await?;
        // Without its key, every record of a keyed chain would look forged.
        if let Err(error) = read.head().await
            && error.code() == Code::AuditKeyRequired
        {
            return Err(error);
        }
        read.walk(i64::MIN, Verifier::new(Format::Cflow, self.key.as_ref()).through(checkpoint))
            .await
    }

    /// The records of `day` as they are stored, those of one session if it is named.
    pub async fn records_of(&self, day: Day, session: Option<&str>) -> Result<Vec<Value>> {
        let (start, end) = day.bounds();
        let session = session.map(|session| self.screen.hide(session.into()));
        let query = sqlx::query_scalar::<_, String>(
            "SELECT line FROM records WHERE at >= ? AND at < ? ORDER BY seq",
        );
        let mut lines = query.bind(start).bind(end).fetch(&self.pool);
        let mut records = Vec::new();
        while let Some(line) = lines.try_next().await.map_err(self.fault())? {
            // A damaged line is shown, not hidden.
            let record = serde_json::from_str(&line).unwrap_or(Value::String(line));
            if session.as_ref().is_none_or(|session| record["sessionID"] == *session) {
                records.push(record);
            }
        }
        Ok(records)
    }

    /// Hands each line to `write` in order, with its day.
    pub async fn export(&self, mut write: impl FnMut(Day, &str) -> Result<()>) -> Result<()> {
        let mut rows =
            sqlx::query_as::<_, (i64, String)>("SELECT at, line FROM records ORDER BY seq")
                .fetch(&self.pool);
        let mut calendar = Calendar::default();
        while let Some((at, line)) = rows.try_next().await.map_err(self.fault())? {
            write(calendar.turn_to(at).0, &line)?;
        }
        Ok(())
    }

    /// Drops the payloads written before `cutoff` but for those in `keep`, and counts them.
    pub async fn prune_payloads(&self, cutoff: Timestamp, keep: &[Digest]) -> Result<u64> {
        let query =
            "DELETE FROM payloads WHERE at < ? AND digest NOT IN (SELECT value FROM json_each(?))";
        let delete = sqlx::query(query).bind(cutoff.0).bind(serde_json::json!(keep).to_string());
        Ok(delete.execute(&self.pool).await.map_err(self.fault())?.rows_affected())
    }
}

impl Transaction<'_> {
    /// Refuses unless the chain holds from record `seq` to its end. Reading a stream checks each
    /// record; only this finds one that was removed.
    pub async fn check_since(&mut self, seq: u64) -> Result<()> {
        let (store, seq) = (self.store, seq.cast_signed());
        let first = sqlx::query_scalar("SELECT line FROM records WHERE seq = ?").bind(seq);
        let first: String = first.fetch_one(&mut *self.inner).await.map_err(store.fault())?;
        let verifier = Verifier::new(Format::Cflow, store.key.as_ref())
            .after(store.intact(seq, &first)?.before());
        match self.walk(seq, verifier).await?.broken_at.first() {
            Some(first) => Err(broken(seq.cast_unsigned() + first.position - 1, &first.reason)),
            None => Ok(()),
        }
    }

    async fn walk(&mut self, from: i64, mut verifier: Verifier<'_>) -> Result<ChainReport> {
        let mut calendar = Calendar::default();
        let mut check = |Filed { seq, at, stream, kind, line }: Filed| {
            if let (day, true) = calendar.turn_to(at) {
                verifier.new_day(day.to_string());
            }
            verifier.push_filed(line, |Record { header, .. }| {
                (header.seq.cast_signed(), header.stream, header.kind) == (seq, stream, kind)
                    && parse_time(header.ts) == Some(Timestamp(at))
            });
        };
        let mut next = Batch::read(&mut self.inner, Some(from)).await;
        while let Some(batch) = next.map_err(self.store.fault())? {
            // SQLite's thread reads the next batch while this thread checks the last.
            let (read, checked) = tokio::join!(
                biased;
                Batch::read(&mut self.inner, batch.following()),
                async { batch.for_each(&mut check) },
            );
            let damage = || corrupt(&self.store.path, "a row of its chain is not one record");
            next = checked.map(|()| read).ok_or_else(damage)?;
        }
        Ok(verifier.finish())
    }
}
