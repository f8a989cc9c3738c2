//! Reads a request's parameters and body, within limits, and refuses the rest with a code.

use axum::body::to_bytes;
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use cflow::flows::parse_json;
use cflow::{Code, Error, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

const MAX_BODY_BYTES: usize = 16 << 20;
const ATTACHABLE: [&str; 12] =
    ["md", "mdx", "txt", "json", "yaml", "yml", "ts", "tsx", "js", "jsx", "py", "sh"];

/// The parameters of the path and of the query, as one `T`.
pub(crate) fn parameters<T: DeserializeOwned>(
    path: &[(&str, &str)],
    query: Option<&str>,
) -> Result<T> {
    let all = format!(
        "{}&{}",
        serde_urlencoded::to_string(path).unwrap_or_default(),
        query.unwrap_or_default()
    );
    serde_urlencoded::from_str(&all).map_err(|error| unfit("parameters", error))
}

/// The body as a `T`: JSON, nothing at all, or a form whose files are attachments.
pub(crate) async fn read<T: DeserializeOwned>(request: Request) -> Result<T> {
    let headers = request.headers().clone();
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    if header(CONTENT_LENGTH).parse().is_ok_and(|length: usize| length > MAX_BODY_BYTES) {
        return Err(too_large("16 MiB"));
    }
    let value = if header(CONTENT_TYPE).starts_with("multipart/form-data") {
        form(request).await?
    } else {
        let bytes =
            to_bytes(request.into_body(), MAX_BODY_BYTES).await.map_err(|_| too_large("16 MiB"))?;
        let json =
            Some(bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&bytes)).filter(|it| !it.is_empty());
        parse_json(str::from_utf8(json.unwrap_or(b"{}")).map_err(malformed)?).map_err(malformed)?
    };
    if !value.is_object() {
        return Err(malformed("it is not an object"));
    }
    fit(value)
}

/// `value` as a `T`, or the place at which it does not fit.
pub(crate) fn fit<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_path_to_error::deserialize(value)
        .map_err(|error| unfit(&error.path().to_string(), error.inner()))
}

/// axum keeps a form to 2 MiB, which is more than attachments may have.
async fn form(request: Request) -> Result<Value> {
    let refuse = |error: axum::extract::multipart::MultipartError| match error.status() {
        axum::http::StatusCode::PAYLOAD_TOO_LARGE => too_large("2 MiB"),
        _ => malformed(error),
    };
    let mut form = Multipart::from_request(request, &()).await.map_err(malformed)?;
    let (mut fields, mut attachments) = (json!({}), Vec::new());
    while let Some(field) = form.next_field().await.map_err(refuse)? {
        let (name, path) =
            (field.name().unwrap_or_default().to_owned(), field.file_name().map(str::to_owned));
        let text = cflow::flows::decode(&field.bytes().await.map_err(refuse)?);
        match path {
            Some(path) if !is_attachable(&path) => {}
            Some(path) => attachments
                .push(json!({ "content": text.ok_or_else(|| not_text(&path))?, "path": path })),
            None => fields[name] = text.into(),
        }
    }
    fields["attachments"] = attachments.into();
    Ok(fields)
}

/// A folder that is uploaded whole brings much that nobody meant to attach.
fn is_attachable(path: &str) -> bool {
    let is_hidden =
        path.split(['/', '\\']).any(|part| part.starts_with('.') || part == "node_modules");
    !is_hidden
        && path.rsplit_once('.').is_some_and(|(_, end)| ATTACHABLE.contains(&&*end.to_lowercase()))
}

fn too_large(limit: &str) -> Error {
    Error::new(Code::TooLarge, "body", format!("It is larger than {limit}."), "Send less.")
        .with_variant("request-too-large")
        .with_field("limit", limit)
}

fn malformed(reason: impl std::fmt::Display) -> Error {
    Error::new(
        Code::BadJson,
        "body",
        format!("It cannot be read: {reason}."),
        "Send one JSON object.",
    )
    .with_variant("request-unreadable")
    .with_field("said", reason.to_string())
}

fn not_text(path: &str) -> Error {
    let (message, next) =
        ("It does not fit: it is not text.", "Send it as /api/openapi.json says.");
    Error::new(Code::BadArgument, path, message, next).with_variant("attachment-not-text")
}

fn unfit(place: &str, reason: impl std::fmt::Display) -> Error {
    let place = if place == "." { "body" } else { place };
    Error::new(
        Code::BadArgument,
        place,
        format!("It does not fit: {reason}."),
        "Send it as /api/openapi.json says.",
    )
    .with_variant("request-unfit")
    .with_field("said", reason.to_string())
}
