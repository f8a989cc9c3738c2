//! Prints what the library exposes as JSON, for `xtask`, which does not link the product.

use cflow::{Code, tools};
use serde_json::json;

fn main() {
    let tools = tools::specs().iter().map(|tool| {
        json!({
            "name": tool.name,
            "description": tool.description(),
            "input": tool.input_schema(),
            "output": tool.output_schema(),
        })
    });
    let codes = Code::ALL.iter().map(
        |code| json!({ "name": code, "severity": code.severity(), "meaning": code.meaning() }),
    );
    println!(
        "{}",
        json!({ "tools": Vec::from_iter(tools), "codes": Vec::from_iter(codes), "policy": cflow::policy_schema(), "flow": cflow::flows::file_schema(), "ecosystems": cflow_gate::ecosystem::support(), "openapi": cflow_http::openapi() })
    );
}
