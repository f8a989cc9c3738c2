//! Streamable HTTP on loopback. The library refuses foreign `Host` and `Origin` headers.

use std::io::Write;
use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use cflow::hosts::HttpToken;
use cflow::tools::Answer;
use cflow::{Code, Error, Result};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::json;
use tokio::net::TcpListener;

use crate::server::Server;
use crate::{broken, is_token};

const DEFAULT_PORT: u16 = 19098;
/// Past the tools' own limit, so that they are the ones to refuse.
const MAX_BODY_BYTES: usize = 16 << 20;

pub(crate) async fn serve(port: Option<u16>) -> Result<()> {
    let (server, token) = (Arc::new(Server::new()?), HttpToken::from_env()?);
    let port = port.unwrap_or(DEFAULT_PORT);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|error| {
        let message = format!("The server cannot listen there: {error}.");
        Error::new(
            Code::CannotListen,
            format!("127.0.0.1:{port}"),
            message,
            "Choose another port with `--port`.",
        )
    })?;
    let address = listener.local_addr().map_err(broken)?;
    let origins =
        ["127.0.0.1", "localhost"].map(|name| format!("http://{name}:{}", address.port()));
    let config = StreamableHttpServerConfig::default()
        .with_allowed_origins(origins)
        .with_max_request_body_bytes(MAX_BODY_BYTES);
    // All sessions share one server, so that a client that reconnects finds its running job.
    let service = StreamableHttpService::new(
        move || Ok(server.clone()),
        Arc::new(LocalSessionManager::default()),
        config,
    );
    let router = Router::new()
        .route_service("/mcp", service)
        .layer(from_fn_with_state(Arc::from(token.secret), screen));
    let token_file = token.file.map(|file| file.display().to_string());
    let _ = writeln!(
        std::io::stdout(),
        "{}",
        json!({ "ok": true, "url": format!("http://{address}/mcp"), "tokenFile": token_file })
    );
    axum::serve(listener, router.into_make_service()).await.map_err(broken)
}

async fn screen(State(token): State<Arc<str>>, request: Request, next: Next) -> Response {
    let header =
        request.headers().get(AUTHORIZATION).and_then(|it| it.to_str().ok()?.split_once(' '));
    let bearer =
        header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, it)| it);
    // Some clients take only a URL.
    let mut query = request.uri().query().into_iter().flat_map(|it| it.split('&'));
    if is_token(bearer.or_else(|| query.find_map(|it| it.strip_prefix("token="))), &token) {
        return next.run(request).await;
    }
    let refusal = Error::new(
        Code::TokenRequired,
        "Authorization",
        "The request lacks this server's token.",
        "Send `Authorization: Bearer TOKEN`, with `CFLOW_MCP_TOKEN` or the text of `mcp-token` in the gate's home.",
    );
    (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], Json(Answer::refusal(&refusal).json))
        .into_response()
}
