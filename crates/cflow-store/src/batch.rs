//! Reads the chain hundreds of records at a time. SQLite runs on a thread of its own, and to hand
//! over each row by itself costs several times as much as to hash it.

use sqlx::sqlite::SqliteRow;
use sqlx::{Row, SqliteConnection};

/// JSON escapes it, and no name of a stream or a kind has it.
const SEPARATOR: char = '\u{1F}';

/// Records that follow one another, with the values of each column joined into one text.
pub(crate) struct Batch {
    last: i64,
    row: SqliteRow,
}

/// A record's line, and the columns that index it.
pub(crate) struct Filed<'a> {
    pub(crate) seq: i64,
    pub(crate) at: i64,
    pub(crate) stream: &'a str,
    pub(crate) kind: &'a str,
    pub(crate) line: &'a str,
}

impl Batch {
    /// The batch that starts at record `from`, or at the next that there is. `None` past the end.
    pub(crate) async fn read(
        connection: &mut SqliteConnection,
        from: Option<i64>,
    ) -> sqlx::Result<Option<Self>> {
        let query = sqlx::query(include_str!("batch.sql")).bind(from).bind(SEPARATOR.to_string());
        let row = query.fetch_one(connection).await?;
        Ok(row.try_get::<Option<i64>, _>(0)?.map(|last| Self { last, row }))
    }

    /// Where the next batch starts.
    pub(crate) fn following(&self) -> Option<i64> {
        self.last.checked_add(1)
    }

    /// Hands each record to `visit`. `None` if the texts do not come apart into just the rows that
    /// they were made of, as when one row was edited to pass for two.
    pub(crate) fn for_each(&self, mut visit: impl FnMut(Filed)) -> Option<()> {
        let [rows, well_typed] = [1, 2].map(|index| self.row.try_get::<i64, _>(index).ok());
        let rows = rows.filter(|_| rows == well_typed)?;
        let column = |index| Some(self.row.try_get::<&str, _>(index).ok()?.split(SEPARATOR));
        let mut columns = [column(3)?, column(4)?, column(5)?, column(6)?, column(7)?];
        for _ in 0..rows {
            let [seq, at, stream, kind, line] = columns.each_mut().map(Iterator::next);
            let (seq, at) = (seq?.parse().ok()?, at?.parse().ok()?);
            visit(Filed { seq, at, stream: stream?, kind: kind?, line: line? });
        }
        columns.iter_mut().all(|rest| rest.next().is_none()).then_some(())
    }
}

#[cfg(test)]
mod tests {
    use sqlx::Connection;

    use super::*;

    /// Records 1 to 1200, each with its number for a line, after `edit`. The table is not strict,
    /// as whoever can edit the file can see to that.
    async fn batches(edit: &'static str) -> Vec<Option<Vec<(i64, String)>>> {
        let mut connection = SqliteConnection::connect("sqlite::memory:").await.unwrap();
        let fill = "
            CREATE TABLE records (seq INTEGER PRIMARY KEY, at, stream, kind, line);
            WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 1200)
            INSERT INTO records SELECT n, n, 'stream', '', CAST(n AS TEXT) FROM up;";
        for statements in [fill, edit] {
            sqlx::raw_sql(statements).execute(&mut connection).await.unwrap();
        }
        let (mut batches, mut from) = (Vec::new(), Some(i64::MIN));
        while let Some(batch) = Batch::read(&mut connection, from).await.unwrap() {
            let mut records = Vec::new();
            let whole = batch.for_each(|it| records.push((it.seq, it.line.to_owned())));
            batches.push(whole.map(|()| records));
            from = batch.following();
        }
        batches
    }

    #[tokio::test]
    async fn every_record_comes_once_and_in_order_whatever_its_key() {
        let edit = "
            DELETE FROM records WHERE seq BETWEEN 400 AND 1100;
            UPDATE records SET seq = -9223372036854775808 WHERE seq = 1;
            UPDATE records SET seq = 9223372036854775807 WHERE seq = 1200;";
        let records = batches(edit).await.into_iter().flat_map(Option::unwrap);
        let expected = (1..400).chain(1101..=1200).map(|it| it.to_string());
        assert!(records.map(|(_, line)| line).eq(expected));
    }

    #[tokio::test]
    async fn a_long_record_ends_its_batch() {
        let edit = "UPDATE records SET line = hex(zeroblob(5000)) WHERE seq IN (10, 11)";
        let ends = batches(edit).await.into_iter().map(|it| it.unwrap().pop().unwrap().0);
        assert_eq!(Vec::from_iter(ends), [1, 10, 11, 512, 1013, 1200]);
    }

    #[tokio::test]
    async fn a_row_that_is_not_one_record_spoils_its_batch() {
        for edit in [
            "UPDATE records SET line = '7' || char(31) || '8' WHERE seq = 7",
            "UPDATE records SET line = iif(seq = 7, '7' || char(31) || '8', NULL) WHERE seq IN (7, 8)",
            "UPDATE records SET stream = CAST(stream AS BLOB) WHERE seq = 7",
            "UPDATE records SET at = '7' WHERE seq = 7",
        ] {
            assert!(batches(edit).await.contains(&None), "{edit}");
        }
    }
}
