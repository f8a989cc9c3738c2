//! Every route, by subject.

mod agents;
mod assistant;
mod batches;
mod drafts;
mod flows;
mod gate;
mod runs;
mod streams;
mod workspace;

use cflow::Digest;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::api::Api;

/// The one parameter of a route about one thing.
#[derive(Deserialize, JsonSchema)]
struct Id {
    id: String,
}

/// The parameters of a route that changes one thing.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct IdAsRead {
    id: String,
    /// The `x-digest` that came with it. If it has changed since, nothing is done.
    based_on: Option<Digest>,
}

pub(crate) fn all() -> Api {
    let mut api = Api::new();
    let subjects = [
        workspace::add,
        agents::add,
        drafts::add,
        flows::add,
        assistant::add,
        runs::add,
        batches::add,
        streams::add,
        gate::add,
    ];
    subjects.into_iter().for_each(|add| add(&mut api));
    api
}

/// Refuses a body that is about something else than its path.
fn same_id(in_path: &str, in_body: &str) -> cflow::Result<()> {
    if in_path == in_body {
        return Ok(());
    }
    Err(cflow::Error::new(
        cflow::Code::BadArgument,
        "id",
        "The path and the body have different ids.",
        "Make them the same.",
    )
    .with_variant("id-changed"))
}
