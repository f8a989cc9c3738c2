//! The audit key, and the hash that it chooses.

use std::fmt;

use cflow_core::{Code, Error, Result};
use hmac::{Hmac, KeyInit, Mac};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const MIN_CHARS: usize = 16;
pub(crate) const HASH_DIGITS: usize = 64;

/// How a chain is hashed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Mode {
    /// SHA-256. It shows damage and careless edits; whoever can write the store can recompute it.
    Plain,
    /// HMAC-SHA256. A record cannot be made without the key.
    Hmac,
}

impl Mode {
    /// The mode of records written with `key`.
    pub fn of(key: Option<&Key>) -> Self {
        if key.is_some() { Self::Hmac } else { Self::Plain }
    }
}

/// The secret of a keyed chain.
#[derive(Clone)]
pub struct Key {
    secret: String,
    mac: Hmac<Sha256>,
    id: String,
}

impl Key {
    /// Takes a secret of at least 16 characters. A shorter one is refused, not ignored.
    pub fn new(secret: impl Into<String>) -> Result<Self> {
        let secret = secret.into();
        let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).ok();
        let mac = mac.filter(|_| secret.chars().count() >= MIN_CHARS).ok_or_else(|| {
            Error::new(
                Code::BadAuditKey,
                "audit key",
                format!("The key has fewer than {MIN_CHARS} characters."),
                "Give a longer key, such as the output of `openssl rand -hex 32`.",
            )
        })?;
        let id = mac.clone().chain_update("cflow key id").finalize().into_bytes();
        Ok(Self { secret, mac, id: hex::encode(&id[..8]) })
    }

    /// A public name for the key, which each record carries.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub(crate) fn secret(&self) -> &str {
        &self.secret
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Key({})", self.id)
    }
}

/// SHA-256, or HMAC-SHA256 under a key, in lower-case hex.
pub(crate) struct Hash([u8; HASH_DIGITS]);

impl Hash {
    pub(crate) fn of(key: Option<&Key>, bytes: &[u8]) -> Self {
        let digest = match key {
            Some(key) => key.mac.clone().chain_update(bytes).finalize().into_bytes(),
            None => Sha256::digest(bytes),
        };
        let mut digits = [0; HASH_DIGITS];
        hex::encode_to_slice(digest, &mut digits).expect("32 bytes are 64 digits");
        Self(digits)
    }

    pub(crate) fn is(&self, digits: &str) -> bool {
        self.0 == digits.as_bytes()
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.0))
    }
}
