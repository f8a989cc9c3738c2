//! A client of one server, with Temporal's own settings.

use std::error::Error as _;
use std::fmt::Display;
use std::time::Duration;

use cflow::{Code, Error, Result};
use temporalio_client::{Client, ClientOptions, Connection, ConnectionOptions};
use temporalio_common::envconfig::{ClientConfigProfile, load_client_config_profile};

/// The SDK tries a call again for much longer, and a silent link would never end one.
const CALL_LIMIT: Duration = Duration::from_secs(8);

/// The namespace that Temporal's settings name for this process.
pub fn namespace() -> Result<String> {
    Ok(settings()?.namespace.unwrap_or_else(|| "default".into()))
}

fn settings() -> Result<ClientConfigProfile> {
    load_client_config_profile(Default::default(), None).map_err(|it| bad_setting("Temporal", it))
}

fn bad_setting(subject: &str, error: impl Display) -> Error {
    let next = "Correct the address, the `TEMPORAL_*` variables, `temporal.toml` or the files that they name.";
    Error::new(Code::BadArgument, subject, format!("{error}."), next)
        .with_variant("temporal-settings-unusable")
        .with_field("said", error.to_string())
}

pub(crate) async fn connect(server: &str, namespace: &str, identity: &str) -> Result<Client> {
    let mut profile = settings()?;
    profile.address = Some(server.into());
    let mut options = ConnectionOptions::try_from(profile).map_err(|it| bad_setting(server, it))?;
    options.identity = identity.into();
    let connection = in_time(server, Connection::connect(options)).await?.map_err(|error| {
        // The outer errors say only that the transport failed.
        let first_cause = std::iter::successors(error.source(), |it| (*it).source()).last();
        unreachable(server, first_cause.unwrap_or(&error))
    })?;
    Client::new(connection, ClientOptions::new(namespace).build())
        .map_err(|it| bad_setting(server, it))
}

pub(crate) async fn in_time<T>(server: &str, call: impl Future<Output = T>) -> Result<T> {
    let answer = tokio::time::timeout(CALL_LIMIT, call).await;
    answer.map_err(|_| unreachable(server, format!("no answer in {CALL_LIMIT:?}")))
}

pub(crate) fn unreachable(server: &str, cause: impl Display) -> Error {
    let message =
        format!("The Temporal server cannot be used: {}.", cause.to_string().trim_end_matches('.'));
    let next = "Check its address, and the `TEMPORAL_*` variables for its namespace and TLS. `temporal server start-dev` starts one.";
    Error::new(Code::WorkersUnreachable, server, message, next)
        .with_variant("server-unusable")
        .with_field("server", server)
        .with_field("said", cause.to_string())
}
