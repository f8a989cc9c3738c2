//! The length and head of a chain, in a form that can be kept elsewhere.

use std::fmt;
use std::str::FromStr;

use cflow_core::{Code, Error, Result};

const PREFIX: &str = "cflow-checkpoint:1:";

/// Where a chain stood: how many records it had, and the hash of the last.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checkpoint {
    /// The number of records.
    pub length: u64,
    /// The hash of the last record; 64 zeros for an empty chain.
    pub head: String,
}

impl Checkpoint {
    /// The start of every chain.
    pub fn empty() -> Self {
        Self::at(0, &"0".repeat(64))
    }

    pub(crate) fn at(length: u64, head: &str) -> Self {
        Self { length, head: head.to_owned() }
    }
}

impl fmt::Display for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PREFIX}{}:{}", self.length, self.head)
    }
}

impl FromStr for Checkpoint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (length, head) = text.trim().strip_prefix(PREFIX)?.split_once(':')?;
            let is_hash = head.len() == 64 && head.bytes().all(|byte| byte.is_ascii_hexdigit());
            is_hash.then_some(Self::at(length.parse().ok()?, head))
        };
        parse().ok_or_else(|| {
            Error::new(
                Code::BadCheckpoint,
                "checkpoint",
                format!("A checkpoint reads `{PREFIX}LENGTH:HASH`."),
                "Pass the whole line that `cflow-cli audit checkpoint` printed.",
            )
        })
    }
}
