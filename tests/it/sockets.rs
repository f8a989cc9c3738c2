//! The tools over a socket: streamable HTTP, and the Bridge.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::harness::{Project, Reply, binary, source, wait_until};

struct HttpServer {
    child: Child,
    address: String,
    token: String,
}

impl HttpServer {
    fn start(project: &Project) -> Self {
        let mut command = project.command(binary("cflow-mcp"));
        let mut child =
            command.args(["--http", "--port", "0"]).stdout(Stdio::piped()).spawn().unwrap();
        let started = json_line(child.stdout.as_mut().unwrap());
        let address = started["url"].as_str().unwrap().split('/').nth(2).unwrap().into();
        assert!(is_private(project, "mcp-token"));
        Self { child, address, token: project.read(started["tokenFile"].as_str().unwrap()) }
    }

    /// The whole answer to a request with these further headers.
    fn post(&self, headers: &str, body: &str) -> String {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let usual = "Content-Type: application/json\r\nAccept: application/json, text/event-stream";
        // A server that refuses at once does not read the body.
        let _ = write!(
            stream,
            "POST /mcp HTTP/1.0\r\n{usual}\r\nContent-Length: {}\r\n{headers}\r\n\r\n{body}",
            body.len()
        );
        let mut answer = Vec::new();
        let _ = stream.read_to_end(&mut answer);
        String::from_utf8(answer).unwrap()
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn json_line(from: impl Read) -> Value {
    let mut line = String::new();
    BufReader::new(from).read_line(&mut line).unwrap();
    serde_json::from_str(&line).unwrap()
}

fn is_private(project: &Project, file: &str) -> bool {
    project.home().join(file).metadata().unwrap().permissions().mode() & 0o777 == 0o600
}

#[test]
fn a_real_client_of_each_era_reaches_pass_over_http() {
    for mode in ["legacy", "auto"] {
        let project = Project::shell();
        let server = HttpServer::start(&project);
        let fix = "echo 'echo $(($1 * (100 - $2) / 100))' > discount.sh";
        let plan =
            json!({ "steps": [["flow_start", project.card(json!({}))], fix, ["flow_finish", {}]] });
        let url = format!("http://{}/mcp?token={}", server.address, server.token);
        let mut client = project.command("python3");
        client.arg(source("drivers/mcp_client.py")).args([&url, mode, &plan.to_string()]);
        let seen = Reply::from(client.output().unwrap());
        assert_eq!(seen.json["results"][1]["structuredContent"]["completed_ok"], true, "{seen:?}");
    }
}

#[test]
fn http_refuses_a_wrong_token_a_foreign_page_and_an_oversized_body() {
    let project = Project::shell();
    let token = HttpServer::start(&project).token.clone();
    let server = HttpServer::start(&project);
    let hello = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {
        "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" },
    } });
    let (hello, host) = (hello.to_string(), format!("Host: {}", server.address));
    let bearer = format!("Authorization: Bearer {token}");
    for (headers, body, status, text) in [
        (format!("{host}\r\n{bearer}"), &hello, "200", "serverInfo"),
        (host.clone(), &hello, "401", "TOKEN_REQUIRED"),
        (format!("{host}\r\n{bearer}0"), &hello, "401", "TOKEN_REQUIRED"),
        (format!("Host: shop.example\r\n{bearer}"), &hello, "403", "Host"),
        (format!("{host}\r\n{bearer}\r\nOrigin: http://shop.example"), &hello, "403", "Origin"),
        (format!("{host}\r\n{bearer}"), &" ".repeat((16 << 20) + 1), "413", ""),
    ] {
        let answer = server.post(&headers, body);
        assert!(
            answer.split(' ').nth(1) == Some(status) && answer.contains(text),
            "{headers}: {answer}"
        );
    }
    let port = server.address.rsplit(':').next().unwrap();
    let second = project.cli(&["mcp", "--http", "--port", port]);
    assert!(second.status == 2 && second.stderr.contains("--port"), "{second:?}");
}

impl Project {
    /// Its Bridge takes any free port.
    fn bridged(mut self, idle_seconds: u32) -> Self {
        self.env.insert("BRIDGE_PORT", "0".into());
        self.env.insert("CFLOW_BRIDGE_IDLE", idle_seconds.to_string());
        self
    }

    fn relay(&self, line: impl std::fmt::Display) -> Value {
        self.cli_with_input(&["bridge"], format!("{line}\n")).json
    }

    fn bridge(&self) -> Value {
        serde_json::from_str(&self.read("../home/bridge.json")).unwrap()
    }

    fn ask_bridge(&self, line: impl std::fmt::Display) -> Value {
        let port = u16::try_from(self.bridge()["port"].as_u64().unwrap()).unwrap();
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
        stream.write_all(format!("{line}\n").as_bytes()).unwrap();
        json_line(stream)
    }

    fn end_bridge(&self) {
        let pid = &self.bridge()["pid"];
        self.sh(&format!("kill -9 {pid}"));
    }
}

fn request(method: &str, params: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": 7, "method": method, "params": params })
}

#[test]
fn the_bridge_starts_on_demand_and_is_gone_when_idle() {
    let project = Project::shell().bridged(1);
    let call = |name, arguments| {
        let answer =
            project.relay(request("tools/call", json!({ "name": name, "arguments": arguments })));
        answer["result"]["structuredContent"].clone()
    };
    assert_eq!(call("flow_start", project.card(json!({})))["ok"], true);
    wait_until(|| !project.home().join("bridge-token").exists());
    project.sh("fix");
    assert_eq!(call("flow_finish", json!({}))["completed_ok"], true);
}

#[test]
fn the_bridge_refuses_a_wrong_token_an_oversized_line_and_one_that_is_not_json() {
    let project = Project::shell().bridged(60);
    assert_eq!(
        project.relay(request("tools/list", json!({})))["result"]["tools"]
            .as_array()
            .unwrap()
            .len(),
        22
    );
    let token = project.read("../home/bridge-token");
    assert!(is_private(&project, "bridge-token") && token.len() >= 32);
    assert_eq!(
        project.ask_bridge(request("ping", json!({ "_token": token })))["result"],
        json!({})
    );
    for params in [json!({}), json!({ "_token": "" }), json!({ "_token": format!("{token}0") })] {
        assert_eq!(project.ask_bridge(request("ping", params))["error"]["message"], "Unauthorized");
    }
    let oversized = request("ping", json!({ "padding": "x".repeat(1 << 20) }));
    assert_eq!(project.ask_bridge(&oversized)["error"], "413 Payload Too Large");
    assert_eq!(project.relay(&oversized)["error"]["message"], "413 Payload Too Large");
    assert_eq!(project.ask_bridge("hello")["error"]["code"], -32700);
    project.end_bridge();
}

#[test]
fn a_home_never_uses_the_bridge_of_another_nor_the_port_of_its_own_dead_one() {
    let [first, mut second] = [(); 2].map(|()| Project::shell().bridged(60));
    let ping = request("ping", json!({}));
    first.relay(&ping);
    second.env.insert("BRIDGE_PORT", first.bridge()["port"].to_string());
    second.write("../home/bridge.json", first.read("../home/bridge.json"));
    second.write("../home/bridge-token", first.read("../home/bridge-token"));
    assert_eq!(second.relay(&ping)["result"], json!({}));
    assert_eq!(second.ask_bridge("GET /health")["flow_home"], json!(second.home()));
    assert_ne!(first.read("../home/bridge-token"), second.read("../home/bridge-token"));
    second.end_bridge();

    first.end_bridge();
    let port = u16::try_from(first.bridge()["port"].as_u64().unwrap()).unwrap();
    let mut squatter = None;
    wait_until(|| {
        squatter = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).ok();
        squatter.is_some()
    });
    assert_eq!(first.relay(&ping)["result"], json!({}));
    let squatter = squatter.unwrap();
    assert!(squatter.set_nonblocking(true).is_ok() && squatter.accept().is_err());
    first.end_bridge();
}

#[test]
fn cindys_plugin_reaches_the_tools_in_the_conversations_folder() {
    let project = Project::of_new_user().bridged(1);
    project.init("--target cindy").ok();
    let mut arguments = project.card(json!({}));
    arguments["session_context"] = json!({ "workdir": project.cwd });
    let mut cindy = project.command("node");
    cindy.arg(source("drivers/cindy.mjs")).arg(project.top.join("user/.cindy/ghosts/cflow"));
    let reply = Reply::from(cindy.args(["flow_start", &arguments.to_string()]).output().unwrap());
    assert_eq!(reply.ok()["result"]["ok"], true);
    assert_eq!(project.cli(&["status", "--json"]).ok()["task"]["state"], "open");
}
