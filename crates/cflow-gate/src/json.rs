//! Strict reading of JSON arguments: `null` is absence, and nothing is coerced.

use cflow_core::{Code, Error, Result};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// Reads `fields` as a `T`, naming the first argument that does not fit.
pub fn arguments<T: DeserializeOwned>(fields: Map<String, Value>) -> Result<T> {
    let mut fields = Value::Object(fields);
    drop_nulls(&mut fields);
    serde_path_to_error::deserialize(fields).map_err(|error| {
        let place = error.path().to_string();
        Error::new(
            Code::BadArgument,
            if place == "." { "arguments" } else { &place },
            format!("The value does not fit: {}.", error.inner()),
            "Send it as the tool's input schema says.",
        )
    })
}

/// A `null` in a list stays, and is refused there.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
