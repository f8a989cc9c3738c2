//! Hello World: a flow that needs no agent.

use crate::{FlowFile, FlowSource};

/// The name of the example flow.
pub const HELLO_WORLD: &str = "hello-world";
/// The built-in executor that answers the example's steps.
pub const DEMO_EXECUTOR: &str = "cflow-demo";

/// The example flow. Its input `{"pageStyle": "plain"}` takes the second route.
pub fn hello_world() -> FlowSource {
    let text = include_bytes!("hello-world.yaml");
    let file = FlowFile::read(HELLO_WORLD, text, &|_| Err("it names no file".into()));
    file.expect("the example is a flow file").source().clone()
}
