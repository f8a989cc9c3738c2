"""github.py SOCKET ISSUES.json PULLS.jsonl: a GitHub for `gh issue list` and `gh pr create`.

It listens on a Unix socket, which gh's `http_unix_socket` names, until its standard input closes.
Each pull request that is opened becomes a line of PULLS.jsonl.
"""

import json
import socketserver
import sys
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path

SOCKET, ISSUES, PULLS = sys.argv[1:]
REPOSITORY = {
    "id": "shop",
    "name": "shop",
    "owner": {"login": "acme"},
    "hasIssuesEnabled": True,
    "viewerPermission": "WRITE",
    "defaultBranchRef": {"name": "main"},
}


def answer(query, variables):
    if "createPullRequest" in query:
        with open(PULLS, "a") as pulls:
            pulls.write(json.dumps(variables["input"]) + "\n")
        number = len(Path(PULLS).read_text().splitlines())
        pull = {"id": "pull", "url": f"https://github.localhost/acme/shop/pull/{number}"}
        return {"createPullRequest": {"pullRequest": pull}}
    if "search(" in query:
        issues = json.loads(Path(ISSUES).read_text())
        found = {"issueCount": len(issues), "nodes": issues, "pageInfo": {"hasNextPage": False}}
        return {"repository": REPOSITORY, "search": found}
    if "pullRequests(" in query:
        return {"repository": {"pullRequests": {"nodes": []}}}
    if "repo_000" in query:
        return {"viewer": {"login": "acme"}, "repo_000": REPOSITORY}
    return {"repository": REPOSITORY}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps({"data": answer(request["query"], request.get("variables"))}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


server = socketserver.ThreadingUnixStreamServer(SOCKET, Handler)
threading.Thread(target=server.serve_forever, daemon=True).start()
sys.stdin.read()
