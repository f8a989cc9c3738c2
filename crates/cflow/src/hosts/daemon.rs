//! The files in a gate's home by which clients find its servers, and are known to them.

use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use cflow_core::{Code, Error, Result};
use cflow_host::FileLock;
use cflow_host::{Home, IoContext, read_text, variable, write_atomically};
use serde::{Deserialize, Serialize};
use serde_json::json;

const MIN_TOKEN_CHARS: usize = 16;

/// The secret that clients of the HTTP server must show.
#[non_exhaustive]
pub struct HttpToken {
    /// The secret.
    pub secret: String,
    /// The file that holds it, unless `CFLOW_MCP_TOKEN` gave it.
    pub file: Option<PathBuf>,
}

impl HttpToken {
    /// `CFLOW_MCP_TOKEN`, or else the home's own. That is made once, so hosts' settings stay valid.
    pub fn from_env() -> Result<Self> {
        if let Some(secret) = named_token("CFLOW_MCP_TOKEN")? {
            return Ok(Self { secret, file: None });
        }
        let file = Home::open(&Home::default_path()?)?.path().join("mcp-token");
        let kept = read_text(&file)?
            .map(|it| it.trim().to_owned())
            .filter(|it| it.len() >= MIN_TOKEN_CHARS);
        let secret = kept.map_or_else(new_token, Ok)?;
        // Written anew each time, which also takes back a mode that lets others read it.
        write_atomically(&file, secret.as_bytes())?;
        Ok(Self { secret, file: Some(file) })
    }
}

/// Where the Bridge of one home listens.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BridgeAddress {
    /// Its port on 127.0.0.1.
    pub port: u16,
    /// Its process.
    pub pid: u32,
}

/// The files of one home's Bridge.
pub struct BridgeFiles {
    home: Home,
}

/// The right to be a home's Bridge. Its files go when it is dropped.
pub struct BridgeLease<'a> {
    files: &'a BridgeFiles,
    _lock: FileLock,
}

impl BridgeFiles {
    /// Those of the home that the environment names.
    pub fn from_env() -> Result<Self> {
        Ok(Self { home: Home::open(&Home::default_path()?)? })
    }

    /// The home.
    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// Takes the lease; `None` if another process has it.
    pub fn lease(&self) -> Result<Option<BridgeLease<'_>>> {
        let lock = FileLock::try_take(&self.file("bridge.lock"), false)?;
        Ok(lock.map(|lock| BridgeLease { files: self, _lock: lock }).inspect(BridgeLease::withdraw))
    }

    /// The address and the token of the Bridge, if it runs. One that died leaves its port to
    /// anybody, so its files count only while its lock is held.
    pub fn find(&self) -> Result<Option<(BridgeAddress, String)>> {
        if !FileLock::is_held(&self.file("bridge.lock")) {
            return Ok(None);
        }
        let address =
            read_text(&self.file("bridge.json"))?.and_then(|it| serde_json::from_str(&it).ok());
        Ok(address.zip(read_text(&self.file("bridge-token"))?))
    }

    /// Starts `bridge` for this home, apart from the caller and its project.
    pub fn start(&self, mut bridge: Command) -> Result<Child> {
        let program = PathBuf::from(bridge.get_program());
        bridge
            .env("CFLOW_HOME", self.home())
            .current_dir(self.home().ancestors().last().unwrap_or(self.home()));
        cflow_host::process::start_detached(bridge).at(&program)
    }

    fn file(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }
}

impl BridgeLease<'_> {
    /// Says that this process listens on `port`, and returns the token that clients must show:
    /// `CARLOS_BRIDGE_TOKEN`, or else a new one. Only the user can read the files.
    pub fn publish(&self, port: u16) -> Result<String> {
        let token = named_token("CARLOS_BRIDGE_TOKEN")?.map_or_else(new_token, Ok)?;
        write_atomically(&self.files.file("bridge-token"), token.as_bytes())?;
        let address = json!(BridgeAddress { port, pid: std::process::id() });
        write_atomically(&self.files.file("bridge.json"), address.to_string().as_bytes())
            .map(|()| token)
    }

    fn withdraw(&self) {
        for name in ["bridge.json", "bridge-token"] {
            // One that stays is overwritten, and counts for nothing without the lock.
            let _ = std::fs::remove_file(self.files.file(name));
        }
    }
}

impl Drop for BridgeLease<'_> {
    fn drop(&mut self) {
        self.withdraw();
    }
}

fn new_token() -> Result<String> {
    Ok(cflow_host::random_digest()?.name())
}

fn named_token(name: &str) -> Result<Option<String>> {
    match variable(name) {
        Some(token) if token.len() < MIN_TOKEN_CHARS => {
            let message = format!("It is shorter than {MIN_TOKEN_CHARS} characters.");
            Err(Error::new(
                Code::BadUsage,
                name,
                message,
                "Give a longer one, or unset it for a random one.",
            ))
        }
        token => Ok(token),
    }
}
