//! The table of routes. Each is declared once, by its handler's types, and both the router and the
//! OpenAPI document come from that.

use axum::extract::{FromRequestParts, RawPathParams, Request, State};
use axum::http::{HeaderValue, Method};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, on};
use axum::{Json, Router};
use cflow::flows::Listing;
use cflow::{Code, Digest, Error, Location, Result};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::app::App;
use crate::body;
use crate::refusal::{self, Refusal};

const CURSOR_HEADER: &str = "x-next-cursor";
const DIGEST_HEADER: &str = "x-digest";

/// No parameters, no body, or an answer with nothing in it.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Nothing {}

/// What a route answers with.
pub(crate) trait Reply {
    fn respond(self) -> Response;
    /// The OpenAPI response object.
    fn describe(schemas: &mut SchemaGenerator) -> Value;
}

impl<T: Serialize + JsonSchema> Reply for Json<T> {
    fn respond(self) -> Response {
        self.into_response()
    }

    fn describe(schemas: &mut SchemaGenerator) -> Value {
        json!({ "description": "Done.", "content": { "application/json": { "schema": schemas.subschema_for::<T>() } } })
    }
}

/// A page is a bare list, with its cursor in a header.
impl<T: Serialize + JsonSchema> Reply for Listing<T> {
    fn respond(self) -> Response {
        let mut response = Json(self.items).into_response();
        self.next_cursor
            .into_iter()
            .for_each(|it| _ = response.headers_mut().insert(CURSOR_HEADER, HeaderValue::from(it)));
        response
    }

    fn describe(schemas: &mut SchemaGenerator) -> Value {
        let mut response = Json::<Vec<T>>::describe(schemas);
        response["headers"] = json!({ CURSOR_HEADER: { "description": "The `cursor` of the next page, if there is one.", "schema": { "type": "integer" } } });
        response
    }
}

/// A document that can be sent back as it is, so its digest is in a header.
pub(crate) struct Versioned<T> {
    pub(crate) document: T,
    pub(crate) digest: Digest,
}

impl<T: Serialize + JsonSchema> Reply for Versioned<T> {
    fn respond(self) -> Response {
        ([(DIGEST_HEADER, self.digest.to_string())], Json(self.document)).into_response()
    }

    fn describe(schemas: &mut SchemaGenerator) -> Value {
        let mut response = Json::<T>::describe(schemas);
        let description = "The `basedOn` of a change to it.";
        response["headers"] = json!({ DIGEST_HEADER: { "description": description, "schema": { "type": "string" } } });
        response
    }
}

pub(crate) struct Api {
    router: Router<App>,
    paths: Value,
    requests: SchemaGenerator,
    responses: SchemaGenerator,
}

impl Api {
    pub(crate) fn new() -> Self {
        let settings = SchemaSettings::draft2020_12()
            .with(|it| it.definitions_path = "/components/schemas".into());
        let (requests, responses) =
            (settings.clone().into_generator(), settings.for_serialize().into_generator());
        Self { router: Router::new(), paths: json!({}), requests, responses }
    }

    /// Serves `handler` at `/api` and `path`. It takes the path's and the query's parameters, and the body.
    pub(crate) fn route<Parameters, Body, Answer, Work>(
        &mut self,
        method: Method,
        path: &str,
        summary: &str,
        handler: fn(App, Parameters, Body) -> Work,
    ) -> &mut Self
    where
        Parameters: DeserializeOwned + JsonSchema + Send + 'static,
        Body: DeserializeOwned + JsonSchema + Send + 'static,
        Answer: Reply,
        Work: Future<Output = Result<Answer>> + Send + 'static,
    {
        let path = format!("/api{path}");
        let mut operation = json!({
            "summary": summary,
            "parameters": describe_parameters(&path, Parameters::json_schema(&mut self.requests).as_value()),
            "responses": { "200": Answer::describe(&mut self.responses), "default": Json::<refusal::Body>::describe(&mut self.responses) },
        });
        operation["responses"]["default"]["description"] = "Refused.".into();
        if Body::schema_name() != Nothing::schema_name() {
            operation["requestBody"] = json!({ "content": { "application/json": { "schema": self.requests.subschema_for::<Body>() } } });
        }
        self.paths[&path][method.as_str().to_lowercase()] = operation;
        let serve = move |State(app): State<App>, request: Request| async move {
            let (mut parts, content) = request.into_parts();
            let in_path = RawPathParams::from_request_parts(&mut parts, &()).await;
            let in_path = in_path.map_err(|error| {
                Error::new(Code::BadArgument, "path", error.body_text(), "Encode it as UTF-8.")
            })?;
            let resumed = parts
                .headers
                .get("last-event-id")
                .and_then(|id| Some(("lastEventId", id.to_str().ok()?)));
            let parameters = body::parameters(
                &Vec::from_iter(in_path.iter().chain(resumed)),
                parts.uri.query(),
            )?;
            let body = body::read(Request::from_parts(parts, content)).await?;
            Ok::<_, Refusal>(handler(app, parameters, body).await?.respond())
        };
        let filter = MethodFilter::try_from(method).expect("the routes use the usual methods");
        self.router = std::mem::take(&mut self.router).route(&path, on(filter, serve));
        self
    }

    /// The router, and the OpenAPI document, which it also serves.
    pub(crate) fn finish(mut self) -> (Router<App>, Value) {
        self.responses.subschema_for::<Location>();
        // A type that goes both ways is described as it is sent back, which is the stricter.
        let mut schemas = self.requests.take_definitions(true);
        schemas.extend(self.responses.take_definitions(true));
        schemas.sort_keys();
        let place =
            schemas.shift_remove("Location").and_then(|it| it["properties"].as_object().cloned());
        place
            .into_iter()
            .flatten()
            .for_each(|(name, field)| schemas["Finding"]["properties"][name] = field);
        let fields = schemas["StepError"]["properties"]["fields"].clone();
        schemas["Finding"]["properties"]["fields"] = fields;
        let document = json!({
            "openapi": "3.1.0",
            "info": { "title": "cflow workbench", "version": env!("CARGO_PKG_VERSION") },
            "security": [{ "token": [] }],
            "paths": self.paths,
            "components": { "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } }, "schemas": schemas },
        });
        let served = document.clone();
        let router =
            self.router.route("/api/openapi.json", axum::routing::get(async move || Json(served)));
        let unknown = async |method: Method| {
            Refusal(Error::new(
                Code::BadUsage,
                method,
                "The route does not take this method.",
                "/api/openapi.json lists them.",
            ))
        };
        (router.method_not_allowed_fallback(unknown), document)
    }
}

fn describe_parameters(path: &str, schema: &Value) -> Vec<Value> {
    let describe = |(name, field): (&String, &Value)| {
        let is_in_path = path.contains(&format!("{{{name}}}"));
        let is_required = is_in_path
            || schema["required"].as_array().is_some_and(|names| names.iter().any(|it| it == name));
        json!({ "name": name, "in": if is_in_path { "path" } else { "query" }, "required": is_required, "schema": field })
    };
    schema["properties"].as_object().unwrap_or(&Map::new()).iter().map(describe).collect()
}
