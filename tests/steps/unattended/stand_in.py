"""As much of GitHub's API as the worker reads, served on a Unix socket, with pages of two."""

import json
import re
import socketserver
from http.server import BaseHTTPRequestHandler

PAGE = 2


def actor(login):
    kind = "Bot" if login and login.endswith("[bot]") else "User"
    return login and {"__typename": kind, "login": login.removesuffix("[bot]")}


def page(nodes, after=None):
    end = int(after or 0) + PAGE
    return {
        "pageInfo": {"hasNextPage": end < len(nodes), "endCursor": str(end)},
        "nodes": nodes[end - PAGE : end],
    }


class GitHub(socketserver.ThreadingUnixStreamServer):
    """`failure`, while it is set, is the status, headers and body of every answer."""

    daemon_threads = True

    def __init__(self, socket):
        super().__init__(socket, Handler)
        self.pulls, self.threads, self.requests, self.failure = [], {}, [], None
        self.permissions = {"writer": "write", "owner": "admin", "reader": "read"}

    def comment(self, body, by="writer", thread=None, editor=None, **fields):
        """Add a comment to a thread, by default a new one on pull request 7."""
        if thread is None:
            thread = f"T{len(self.threads)}"
            self.threads[thread] = {
                "id": thread,
                "isResolved": False,
                "path": "src/cart.py",
                "line": 5,
                "all": [],
            }
        comments = self.threads[thread]["all"]
        comment = {
            "id": f"{thread}C{len(comments)}",
            "body": body,
            "state": "SUBMITTED",
            "isMinimized": False,
        }
        comments.append(comment | {"author": actor(by), "editor": actor(editor)} | fields)
        return thread

    def answer(self, method, path, body):
        self.requests.append((method, path, body.get("query", "")))
        if self.failure:
            return self.failure
        if path == "/graphql":
            return 200, {}, {"data": {"parent": {"page": self.query(**body["variables"])}}}
        login = re.fullmatch("/repos/shop/shop/collaborators/(.*)/permission", path)[1]
        if login not in self.permissions:
            return 404, {}, {"message": f"{login} is not a user"}
        return 200, {}, {"permission": self.permissions[login]}

    def query(self, owner=None, name=None, id=None, endCursor=None):
        if id is None:
            assert (owner, name) == ("shop", "shop")
            return page(self.pulls, endCursor)
        threads = [each | {"comments": {"nodes": each["all"]}} for each in self.threads.values()]
        return page(threads, endCursor)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status, headers, body = self.server.answer(self.command, self.path, request)
        self.send_response(status)
        for name, value in {"Content-Type": "application/json; charset=utf-8", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def log_message(self, *arguments):
        pass
