//! An error as a response.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use cflow::{Code, Error, Finding};
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) struct Refusal(pub(crate) Error);

/// Why a request was refused.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Refusal")]
pub(crate) struct Body<'a> {
    /// Always false.
    ok: bool,
    /// The same as `code`.
    error: Code,
    /// The code of the worst finding.
    code: Code,
    subject: &'a str,
    message: &'a str,
    next: &'a str,
    /// Every finding, the worst first.
    findings: &'a [Finding],
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let Finding { code, subject, message, next, .. } = self.0.worst();
        let status = match code {
            Code::TokenRequired => StatusCode::UNAUTHORIZED,
            Code::ForeignRequest => StatusCode::FORBIDDEN,
            Code::NotFound | Code::NoTask => StatusCode::NOT_FOUND,
            Code::BadUsage => StatusCode::METHOD_NOT_ALLOWED,
            Code::FlowDraftStale
            | Code::CfVersionExists
            | Code::RunNotRunning
            | Code::RunBusy
            | Code::NotWaiting
            | Code::Superseded => StatusCode::CONFLICT,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::Io | Code::StoreUnavailable | Code::StoreCorrupt => {
                StatusCode::INTERNAL_SERVER_ERROR
            }
            _ => StatusCode::BAD_REQUEST,
        };
        (
            status,
            Json(Body {
                ok: false,
                error: *code,
                code: *code,
                subject,
                message,
                next,
                findings: self.0.findings(),
            }),
        )
            .into_response()
    }
}
