//! The workbench: an HTTP server over one [`Workspace`], with the web app inside it.
//!
//! **Invariant:** nothing under `/api` answers without this launch's token, or to another site.
//! This crate adds no rule of its own: each route calls the `cflow` library.
//!
//! This library is internal to cflow's binaries, and its API may change in any release. The
//! crate to embed is `cflow`.

mod api;
mod app;
mod assets;
mod body;
mod guard;
mod refusal;
mod routes;

use std::io::{ErrorKind, Write};
use std::net::SocketAddr;

use cflow::{Code, Error, Result, Workspace};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::app::App;
use crate::guard::Guard;

const DEFAULT_HOST: &str = "127.0.0.1";
const DEFAULT_PORT: u16 = 3000;

/// The OpenAPI document of every route.
pub fn openapi() -> Value {
    routes::all().finish().1
}

/// Serves `workspace` at `HOST` and `PORT` until the process ends. It prints the link that opens
/// the workbench, as JSON if `as_json`, and opens it unless `CFLOW_NO_OPEN` is set.
pub async fn serve(workspace: Workspace, as_json: bool) -> Result<()> {
    let host = variable("HOST").unwrap_or_else(|| DEFAULT_HOST.into());
    let listener = listen(&host).await?;
    let broken = |error: std::io::Error| {
        Error::new(Code::Io, "server", format!("{error}."), "Start it again.")
    };
    let address = listener.local_addr().map_err(broken)?;
    let (guard, app) = (Guard::new(host)?, App::new(&workspace));
    announce(&guard, address, as_json);
    app.recover().await?;
    let router = routes::all().finish().0.fallback(assets::serve).with_state(app);
    // A bare router is copied, with all its handlers, for each connection.
    axum::serve(listener, guard.protect(router).into_make_service()).await.map_err(broken)
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

async fn listen(host: &str) -> Result<TcpListener> {
    let port = variable("PORT").map_or(Ok(DEFAULT_PORT), |port| port.parse());
    let port = port.map_err(|_| {
        Error::new(Code::BadUsage, "PORT", "It is no port number.", "Give one from 0 to 65535.")
    })?;
    TcpListener::bind((host, port)).await.map_err(|error| {
        let (message, next) = match error.kind() {
            ErrorKind::AddrInUse => (
                "The port is in use.".into(),
                "Stop what has it, or choose another, as with `PORT=3001`.",
            ),
            _ => (format!("The server cannot listen there: {error}."), "Check `HOST` and `PORT`."),
        };
        Error::new(Code::CannotListen, format!("{host}:{port}"), message, next)
    })
}

fn announce(guard: &Guard, mut address: SocketAddr, as_json: bool) {
    if !address.ip().is_loopback() {
        eprintln!(
            "The workbench can be reached from other machines, and its traffic is not encrypted."
        );
    }
    if address.ip().is_unspecified() {
        address.set_ip([127, 0, 0, 1].into());
    }
    let url = format!("http://{address}/?token={}", guard.token());
    let line = if as_json {
        json!({ "ok": true, "url": url, "token": guard.token() }).to_string()
    } else {
        format!("The cflow workbench is at {url}")
    };
    let _ = writeln!(std::io::stdout(), "{line}");
    match assets::why_missing() {
        Some(reason) => eprintln!("{reason}"),
        None if variable("CFLOW_NO_OPEN").is_none() => {
            _ = open::that_detached(format!("http://{address}{}", guard.invitation()))
        }
        None => {}
    }
}
