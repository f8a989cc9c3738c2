//! One record: a line of JSON whose last field is the hash of all that comes before it.

use serde::{Deserialize, Serialize};

use crate::Checkpoint;
use crate::key::{HASH_DIGITS, Hash, Key, Mode};

const FORMAT_VERSION: u32 = 1;
const HASH_FIELD: &str = r#","hash":""#;
const CLOSE: &str = r#""}"#;

/// The fields that every record has, whatever it is about.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Header<'a> {
    /// The version of the record format.
    pub v: u32,
    /// The place in the chain, from 1.
    pub seq: u64,
    /// When it was written, in UTC.
    #[serde(default)]
    pub ts: &'a str,
    /// What it records.
    #[serde(default)]
    pub kind: &'a str,
    /// Whose history it belongs to.
    #[serde(default)]
    pub stream: &'a str,
    /// How it is hashed.
    pub mode: Mode,
    /// The id of the key, for a keyed record.
    pub key_id: Option<&'a str>,
    /// The hash of the record before it.
    pub prev_hash: &'a str,
}

/// A stored line, taken apart. Its hash is not checked until [`Record::check`] is called.
#[derive(Clone, Debug)]
pub struct Record<'a> {
    /// The common fields.
    pub header: Header<'a>,
    covered: &'a str,
    hash: &'a str,
}

impl<'a> Record<'a> {
    /// `None` unless `line` has the shape of a record.
    pub fn parse(line: &'a str) -> Option<Self> {
        let rest = line.strip_suffix(CLOSE)?;
        let (rest, hash) = rest.split_at_checked(rest.len().checked_sub(HASH_DIGITS)?)?;
        let covered = rest.strip_suffix(HASH_FIELD)?;
        Some(Self { header: serde_json::from_str(line).ok()?, covered, hash })
    }

    /// Checks the record's own hash, and says what is wrong if it does not hold.
    pub fn check(&self, key: Option<&Key>) -> Result<(), &'static str> {
        if self.header.v != FORMAT_VERSION {
            return Err("it has a format version that this cflow does not know");
        }
        let key = match self.header.mode {
            Mode::Plain => None,
            Mode::Hmac if self.opens_with(key) => key,
            Mode::Hmac if key.is_some() => return Err("it was written with another key"),
            Mode::Hmac => return Err("it is keyed, and no key was given"),
        };
        let intact = Hash::of(key, self.covered.as_bytes()).is(self.hash);
        if intact { Ok(()) } else { Err("its hash does not match its content") }
    }

    /// Whether `key` is what it takes to check this record, or to append after it.
    pub fn opens_with(&self, key: Option<&Key>) -> bool {
        self.header.mode == Mode::Plain
            || key.is_some_and(|key| self.header.key_id == Some(key.id()))
    }

    /// The chain as it stood before this record, by the record's own account.
    pub fn before(&self) -> Checkpoint {
        Checkpoint::at(self.header.seq.saturating_sub(1), self.header.prev_hash)
    }

    /// Moves `head` on to this record, and returns whether the record follows where it stood.
    pub(crate) fn advance(&self, head: &mut Checkpoint) -> bool {
        let follows =
            (self.header.seq.saturating_sub(1), self.header.prev_hash) == (head.length, &head.head);
        head.length = self.header.seq;
        self.hash.clone_into(&mut head.head);
        follows
    }

    /// The chain as it stands with this record.
    pub fn after(&self) -> Checkpoint {
        Checkpoint::at(self.header.seq, self.hash)
    }
}

/// Writes `body` as the record that follows `head`.
///
/// # Errors
/// If `body` does not serialize as a JSON object.
pub fn seal(
    head: &Checkpoint,
    key: Option<&Key>,
    body: &impl Serialize,
) -> serde_json::Result<String> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Unsealed<'a, Body> {
        v: u32,
        seq: u64,
        #[serde(flatten)]
        body: &'a Body,
        mode: Mode,
        key_id: Option<&'a str>,
        prev_hash: &'a str,
    }

    let mut covered = serde_json::to_string(&Unsealed {
        v: FORMAT_VERSION,
        seq: head.length + 1,
        body,
        mode: Mode::of(key),
        key_id: key.map(Key::id),
        prev_hash: &head.head,
    })?;
    covered.pop();
    let hash = Hash::of(key, covered.as_bytes());
    Ok(format!("{covered}{HASH_FIELD}{hash}{CLOSE}"))
}
