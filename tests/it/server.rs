//! The workbench's server, over a real socket. The browser tests are with the web app.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;

use serde_json::{Value, json};

use crate::flow_kit::{WAITER, say};
use crate::harness::{Project, Reply, wait_until};

pub(crate) struct Server {
    child: Child,
    address: String,
    token: String,
}

impl Server {
    pub(crate) fn start(project: &Project) -> Self {
        let mut child = project
            .cli_command(&["serve", "--json"])
            .env("PORT", "0")
            .env("CFLOW_NO_OPEN", "1")
            .spawn()
            .unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let started: Value = serde_json::from_str(&line).unwrap();
        let address = started["url"].as_str().unwrap().split('/').nth(2).unwrap().into();
        Self { child, address, token: started["token"].as_str().unwrap().into() }
    }

    /// Sends a request in HTTP/1.0, whose answer ends with the connection.
    fn send(&self, route: &str, headers: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let length = if headers.contains("Content-Length") {
            String::new()
        } else {
            format!("Content-Length: {}\r\n", body.len())
        };
        write!(stream, "{route} HTTP/1.0\r\n{headers}{length}\r\n{body}").unwrap();
        stream
    }

    fn own(&self) -> String {
        format!("Host: {}\r\nAuthorization: Bearer {}\r\n", self.address, self.token)
    }

    pub(crate) fn call(&self, route: &str, body: Value) -> (u16, Value) {
        let (status, _, body) = answer(self.send(
            route,
            &self.own(),
            &if body.is_null() { String::new() } else { body.to_string() },
        ));
        (status, serde_json::from_str(&body).unwrap())
    }

    #[track_caller]
    pub(crate) fn ok(&self, route: &str, body: Value) -> Value {
        let (status, answer) = self.call(route, body);
        assert_eq!(status, 200, "{route}: {answer}");
        answer
    }

    pub(crate) fn get(&self, path: &str) -> Value {
        self.ok(&format!("GET {path}"), Value::Null)
    }

    /// The `x-digest` that comes with the answer.
    pub(crate) fn digest(&self, route: &str, body: Value) -> String {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let (_, head, body) = answer(self.send(route, &self.own(), &body));
        head.lines().find_map(|line| line.strip_prefix("x-digest: ")).expect(&body).into()
    }

    pub(crate) fn await_status(&self, id: &str, status: &str) {
        wait_until(|| self.get(&format!("/api/runs/{id}?events=0"))["run"]["status"] == status);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

fn answer(mut stream: TcpStream) -> (u16, String, String) {
    let mut text = String::new();
    stream.read_to_string(&mut text).unwrap();
    let (head, body) = text.split_once("\r\n\r\n").unwrap();
    (head[9..12].parse().unwrap(), head.into(), body.into())
}

#[test]
fn no_route_answers_without_the_token_to_another_site_or_under_another_name() {
    let project = Project::shell();
    let server = Server::start(&project);
    let (own, host) = (server.own(), format!("Host: {}\r\n", server.address));
    let strangers = [
        (host.clone(), 401),
        (format!("{host}Authorization: Bearer {}\r\n", &server.token[1..]), 401),
        (format!("{own}Origin: http://evil.example\r\n"), 403),
        (format!("{own}Origin: http://127.0.0.1:1\r\n"), 403),
        (format!("{own}Origin: null\r\n"), 403),
        (own.replace("127.0.0.1", "evil.example"), 403),
    ];
    for (path, methods) in server.get("/api/openapi.json")["paths"].as_object().unwrap() {
        for (method, (headers, status)) in methods
            .as_object()
            .unwrap()
            .keys()
            .flat_map(|method| strangers.iter().map(move |it| (method, it)))
        {
            let route = format!("{} {}", method.to_uppercase(), path.replace(['{', '}'], ""));
            assert_eq!(answer(server.send(&route, headers, "")).0, *status, "{route}\n{headers}");
        }
    }
    let (_, head, page) = answer(server.send("GET /", &host, ""));
    assert!(
        head.contains("content-security-policy: default-src 'self'")
            && !page.contains(&server.token)
    );

    let port = server.address.rsplit(':').next().unwrap();
    Reply::from(project.cli_command(&["serve", "--json"]).env("PORT", port).output().unwrap())
        .refused(2, "CANNOT_LISTEN");
}

#[test]
fn a_bad_request_gets_a_coded_4xx() {
    let project = Project::shell();
    let server = Server::start(&project);
    let deep = "[".repeat(1000);
    let cases = [
        ("POST /api/runs", "", "{", 400, "BAD_JSON"),
        ("POST /api/runs", "", &deep, 400, "BAD_JSON"),
        ("POST /api/runs", "", r#"{"flowId": 1}"#, 400, "BAD_ARGUMENT"),
        ("POST /api/runs", "Content-Length: 99000000\r\n", "", 413, "TOO_LARGE"),
        (
            "POST /api/flow-proposals",
            "Content-Type: multipart/form-data; boundary=b\r\n",
            "--b\r\nhalf",
            400,
            "BAD_JSON",
        ),
        (
            "POST /api/flow-compilations",
            "",
            r#"{"flowDraft": {"flowId": "f", "nodes": [{"id": "a", "kind": "loop"}]}}"#,
            400,
            "FLOW_NODE_KIND_INVALID",
        ),
        ("PUT /api/settings", "", r#"{"locale": "fr"}"#, 400, "BAD_ARGUMENT"),
        (
            "PUT /api/gate/policy",
            "",
            r#"{"text": "nope = 1", "digest": "blake3:af1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262"}"#,
            400,
            "BAD_POLICY",
        ),
        ("GET /api/runs?limit=many", "", "", 400, "BAD_ARGUMENT"),
        ("GET /api/runs/absent", "", "", 404, "NOT_FOUND"),
        ("GET /../Cargo.toml", "", "", 404, "NOT_FOUND"),
        ("DELETE /api/settings", "", "", 405, "BAD_USAGE"),
    ];
    for (route, headers, body, status, code) in cases {
        let (got, _, text) = answer(server.send(route, &(server.own() + headers), body));
        assert_eq!(
            (got, &serde_json::from_str::<Value>(&text).unwrap()["error"]),
            (status, &json!(code)),
            "{route} {body:.40}"
        );
    }
}

#[test]
fn a_draft_goes_to_a_finished_run_and_a_stale_revision_is_refused() {
    let project = Project::shell();
    let server = Server::start(&project);
    let mut source = server.ok("POST /api/flow-drafts/demo", Value::Null);
    let id = source["flowDraft"]["flowId"].as_str().unwrap().to_owned();
    let mut save = |revision: u32, name: &str| {
        (source["flowDraft"]["revision"], source["flowDraft"]["name"]) =
            (revision.into(), name.into());
        server.call(&format!("PUT /api/flow-drafts/{id}"), source.clone()).0
    };
    assert_eq!(
        [
            save(2, "One tab"),
            save(2, "Another"),
            save(1, "Older"),
            save(4, "Ahead"),
            save(2, "One tab")
        ],
        [200, 409, 409, 409, 200]
    );

    let draft = server.get(&format!("/api/flow-drafts/{id}"))["flowDraft"].take();
    assert_eq!(server.call("POST /api/flows", draft.clone()).1["error"], "TEST_REQUIRED");
    let test = server.ok("POST /api/flow-tests", json!({ "flowDraft": draft }));
    server.await_status(test["runId"].as_str().unwrap(), "completed");
    assert_eq!(server.ok("POST /api/flows", draft)["flowVersion"], "1.0.0");
    let run = server.ok("POST /api/runs", json!({ "flowId": id, "flowVersion": "1.0.0" }))["runId"]
        .as_str()
        .unwrap()
        .to_owned();
    server.await_status(&run, "completed");
    assert_eq!(server.call(&format!("POST /api/runs/{run}/cancel"), Value::Null).0, 409);
    assert!(
        answer(server.send("GET /api/runs?limit=1", &server.own(), ""))
            .1
            .contains("x-next-cursor: 2")
    );
}

#[test]
fn a_hundred_clients_each_get_every_event_of_a_command_line_run_once_and_in_order() {
    let project = Project::with_steps(
        json!([{ "id": "a", "run": WAITER }, { "id": "b", "each": "input.items", "value": 1 }]),
    );
    let server = Server::start(&project);
    let run = project.start_flow(&["--input", &json!({ "items": vec![0; 150] }).to_string()], 1);
    let route = format!("GET /api/runs/{}/events", project.last_run());
    let clients: Vec<_> = (0..100)
        .map(|index| {
            (
                index % 3,
                server.send(
                    &route,
                    &format!("{}Last-Event-ID: {}\r\n", server.own(), index % 3),
                    "",
                ),
            )
        })
        .collect();
    project.write("../outside/go", "");
    let count = Reply::from(run.wait_with_output().unwrap()).ok()["eventCount"].as_u64().unwrap();
    for (after, client) in clients {
        let (_, _, body) = answer(client);
        let ids: Vec<u64> =
            body.lines().filter_map(|line| line.strip_prefix("id: ")?.parse().ok()).collect();
        assert_eq!(ids, Vec::from_iter(after + 1..=count));
    }
    let heap =
        project.sh(&format!("awk '/RssAnon/ {{ print $2 }}' /proc/{}/status", server.child.id()));
    assert!(heap.trim().parse::<u64>().unwrap() < 64 << 10, "{heap} KiB");
}

#[test]
fn at_its_start_the_server_recovers_this_users_runs_and_none_that_came_with_the_folder() {
    let mut project = Project::with_steps(json!([{ "id": "a", "run": WAITER, "effects": [] }]));
    let id = project.crash_flow();
    project.write("../outside/go", "");
    project.env.insert("CFLOW_HOME", project.top.join("stranger").display().to_string());
    assert_eq!(Server::start(&project).get("/api/runs")[0]["interrupted"], true);
    project.env.clear();
    Server::start(&project).await_status(&id, "completed");
}

#[test]
fn a_form_brings_attachments_and_the_assistants_trace_can_be_read() {
    let project = Project::shell();
    let stages =
        json!([{ "name": "Read", "does": "Read it", "sourceQuote": "read the whole report" }]);
    project.simple_agent("bot", json!([say(json!({ "flowName": "F", "stages": stages }))]));
    let server = Server::start(&project);
    let parts = [
        ("objective\"", "Triage"),
        ("runtimeId\"", "bot"),
        ("invocationId\"", "one"),
        ("files\"; filename=\"SKILL.md\"", "Read the whole report."),
        ("files\"; filename=\".env/keys.txt\"", "hidden"),
    ];
    let form = String::from_iter(parts.map(|(name, text)| {
        format!("--b\r\nContent-Disposition: form-data; name=\"{name}\r\n\r\n{text}\r\n")
    })) + "--b--\r\n";
    let (status, _, body) = answer(server.send(
        "POST /api/flow-proposals",
        &(server.own() + "Content-Type: multipart/form-data; boundary=b\r\n"),
        &form,
    ));
    assert!(status == 200 && !project.prompts("bot")[0].contains("hidden"), "{body}");
    assert!(
        answer(server.send("GET /api/agent-invocations/one/events", &server.own(), ""))
            .2
            .contains("event: complete")
    );
}

#[test]
fn a_hold_is_released_and_a_task_undone_only_as_they_were_shown() {
    let project = Project::shell().start(json!({}));
    project.sh("fix; touch stray.txt");
    project.call("finish").refused(1, "OUT_OF_SCOPE");
    let server = Server::start(&project);
    let shown = server.get("/api/gate/task?sessionId=s");
    assert_eq!([&shown["files"][0]["inScope"], &shown["files"][1]["inScope"]], [true, false]);
    let preview = server.ok("POST /api/gate/undo-preview", json!({ "sessionId": "s" }));
    project.sh("echo more > stray.txt");
    let approve = |question: &Value| {
        server
            .call(
                "POST /api/gate/approve",
                json!({ "sessionId": "s", "questionId": question["id"] }),
            )
            .0
    };
    assert_eq!(approve(&shown["question"]), 409);
    assert_eq!(
        server.call("POST /api/gate/undo", json!({ "sessionId": "s", "planId": preview["id"] })).0,
        409
    );
    assert_eq!(approve(&server.get("/api/gate/task?sessionId=s")["question"]), 200);
    project.call("finish").ok();
    assert_eq!(
        [&server.get("/api/gate/tasks")[0]["state"], &server.get("/api/gate/audit")["chain"]["ok"]],
        [&json!("passed"), &json!(true)]
    );
}

#[test]
fn trust_covers_only_the_manifest_that_was_shown() {
    let project = Project::shell();
    let server = Server::start(&project);
    let save = |command: &str| {
        let manifest = json!({ "schemaVersion": 1, "id": "bot", "name": "bot", "backend": "cli", "command": command });
        json!({ "seen": server.ok("POST /api/project-agents", manifest) })
    };
    let (shown, swapped) = (save("cat"), save("sh"));
    assert_eq!(server.call("POST /api/runtimes/bot/trust", shown).1["code"], "SUPERSEDED");
    assert_eq!(server.get("/api/project-agents")[0]["trusted"], false);
    assert_eq!(server.ok("POST /api/runtimes/bot/trust", swapped)["trusted"], true);
}

#[test]
fn deleting_the_default_resource_profile_leaves_no_default_that_would_refuse_every_run() {
    let project = Project::with_steps(json!([{ "id": "a", "value": 1 }]));
    project.write("../profile.json", r#"{"id": "p", "bindings": []}"#);
    project.json("flow resources add ../profile.json").ok();
    let server = Server::start(&project);
    server.ok("PUT /api/settings", json!({ "defaultResourceProfileId": "p" }));
    project.json("flow resources remove p").ok();
    assert_eq!(server.get("/api/settings")["defaultResourceProfileId"], Value::Null);
    assert_eq!(project.run_flow().result(), 1);
}
