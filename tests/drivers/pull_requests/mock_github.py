"""GitHub on loopback: private repositories over git's HTTP protocol, and one pull request."""

import base64
import gzip
import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "token-of-the-job"
BASIC = "Basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
NUMBER = 7
PAGE_SIZE = 100


class MockGitHub(ThreadingHTTPServer):
    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root = root
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.head = None
        self.title = "Correct the discount"
        self.reviews = []
        self.lets_fetch = True
        self.lets_read_reviews = True
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def review(self, body, login="maintainer", kind="User", **fields):
        """Adds a maintainer's approval of the head commit, with `fields` laid over it."""
        minutes, seconds = divmod(len(self.reviews), 60)
        review = {
            "author": {"__typename": kind, "login": login},
            "authorCanPushToRepository": True,
            "body": body,
            "commit": {"oid": self.head},
            "lastEditedAt": None,
            "state": "APPROVED",
            "submittedAt": f"2026-01-01T00:{minutes:02}:{seconds:02}Z",
        }
        self.reviews.append({**review, **fields})

    def answer(self, variables):
        asked_for = [variables[name] for name in ("owner", "name", "number")]
        if not self.lets_read_reviews or asked_for != ["OWNER", "shop", NUMBER]:
            return {"data": None, "errors": [{"message": "Resource not accessible"}]}
        start = int(variables["after"] or 0)
        end = start + PAGE_SIZE
        reviews = {
            "pageInfo": {"hasNextPage": end < len(self.reviews), "endCursor": str(end)},
            "nodes": self.reviews[start:end],
        }
        pull = {"author": {"login": "author"}, "headRefOid": self.head, "reviews": reviews}
        return {"data": {"repository": {"pullRequest": {**pull, "title": self.title}}}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        credentials = self.headers.get_all("Authorization")
        if self.path == "/graphql" and credentials == [f"Bearer {TOKEN}"]:
            answer = self.server.answer(json.loads(body)["variables"])
            self.reply(b"Content-Type: application/json\r\n\r\n" + json.dumps(answer).encode())
        elif credentials == [BASIC] and self.server.lets_fetch:
            self.reply(self.ask_git(body))
        else:
            self.send_error(403)

    def do_GET(self):
        self.do_POST()

    def ask_git(self, body):
        path, _, query = self.path.partition("?")
        request = {
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
        }
        variables = {**os.environ, **request}
        return subprocess.check_output(["git", "http-backend"], input=body, env=variables)

    def reply(self, headers_and_body):
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + headers_and_body)

    def log_message(self, *_):
        pass
