//! Every route, by subject.

mod agents;
mod assistant;
mod drafts;
mod flows;
mod gate;
mod runs;
mod streams;
mod workspace;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::api::Api;

/// The one parameter of a route about one thing.
#[derive(Deserialize, JsonSchema)]
struct Id {
    id: String,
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
    ))
}
