//! The files of the web app.

use std::borrow::Cow;
use std::path::PathBuf;

use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use cflow::{Code, Error};

use crate::refusal::Refusal;

include!(concat!(env!("OUT_DIR"), "/app.rs"));

/// A build of the app to serve in place of the embedded one, for those who work on it.
fn folder() -> Option<PathBuf> {
    std::env::var_os("CFLOW_WEB_DIR").map(Into::into)
}

/// What to tell the user if this build has no web app.
pub(crate) fn why_missing() -> Option<String> {
    let advice = "Install Node.js 20.19 or later with npm, and install cflow again. The routes under /api work without it.";
    (!WHY_MISSING.is_empty() && folder().is_none())
        .then(|| format!("This build has no web app, because {WHY_MISSING}. {advice}"))
}

pub(crate) async fn serve(uri: Uri) -> Response {
    let path = if uri.path() == "/" { "/index.html" } else { uri.path() };
    let bytes = match folder() {
        Some(folder) if !path.contains("..") => {
            std::fs::read(folder.join(path.trim_start_matches('/'))).ok().map(Cow::Owned)
        }
        _ => FILES.iter().find(|(name, _)| *name == path).map(|(_, bytes)| Cow::Borrowed(*bytes)),
    };
    let media_type = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        _ => "application/octet-stream",
    };
    match (bytes, why_missing().filter(|_| uri.path() == "/")) {
        (Some(bytes), _) => ([(CONTENT_TYPE, media_type)], bytes).into_response(),
        (None, Some(reason)) => (StatusCode::SERVICE_UNAVAILABLE, reason).into_response(),
        (None, None) => Refusal(Error::new(
            Code::NotFound,
            uri.path(),
            "There is no such route.",
            "/api/openapi.json lists them.",
        ))
        .into_response(),
    }
}
