//! The workbench's server, over a real socket.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{PATIENCE, Playground, Talk};

pub(crate) struct Server {
    _process: Talk,
    address: String,
    token: String,
}

#[derive(Deserialize)]
struct Announcement {
    url: String,
    token: String,
}

impl Server {
    pub(crate) fn start(playground: &Playground) -> Result<Self> {
        let mut serve = playground.command("cflow-cli");
        serve.args(["serve", "--json"]);
        let process = Talk::start(serve)?;
        let line = process.hear()?;
        let Announcement { url, token } = serde_json::from_str(&line).context(line)?;
        let address = url.split('/').nth(2).context("the link has no host")?.to_owned();
        Ok(Self { _process: process, address, token })
    }

    /// The whole response to `route`, such as `GET /api/runs?limit=1`.
    pub(crate) fn call(&self, route: &str, body: &str) -> Result<String> {
        let mut response = String::new();
        self.send(route, body)?.read_to_string(&mut response)?;
        Ok(response)
    }

    /// The same, without the body of an event stream, which may never end.
    pub(crate) fn glance(&self, route: &str) -> Result<String> {
        let lines = BufReader::new(self.send(route, "")?).lines().map_while(Result::ok);
        Ok(Vec::from_iter(lines.take_while(|line| !line.contains("text/event-stream"))).join("\n"))
    }

    /// In HTTP/1.0, whose response ends with the connection.
    fn send(&self, route: &str, body: &str) -> Result<TcpStream> {
        let Self { address, token, .. } = self;
        let mut stream = TcpStream::connect(address)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        let request = format!(
            "{route} HTTP/1.0\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n\
             Content-Length: {}\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(request.as_bytes())?;
        Ok(stream)
    }
}
