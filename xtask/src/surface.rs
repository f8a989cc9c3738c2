//! What the product exposes, as the product itself reports it.

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use crate::shell::{built, cargo_on_all, command, read};

#[derive(Deserialize)]
pub(crate) struct Surface {
    pub(crate) tools: Vec<Tool>,
    pub(crate) codes: Vec<Code>,
    pub(crate) policy: Value,
    pub(crate) flow: Value,
    pub(crate) openapi: Value,
    pub(crate) ecosystems: Vec<crate::reference::ecosystems::Ecosystem>,
}

#[derive(Default, Deserialize)]
pub(crate) struct Tool {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) input: Value,
    pub(crate) output: Value,
}

#[derive(Deserialize)]
pub(crate) struct Code {
    pub(crate) name: String,
    pub(crate) severity: String,
    pub(crate) meaning: String,
}

impl Surface {
    pub(crate) fn read() -> Result<Self> {
        build()?;
        Ok(serde_json::from_str(&read(&mut command(built("debug", "surface")?))?)?)
    }
}

/// Builds the product with the targets and features of the tests, so that nothing is built twice.
pub(crate) fn build() -> Result<()> {
    read(&mut cargo_on_all("build", &["--all-targets", "--quiet"])).map(drop)
}
