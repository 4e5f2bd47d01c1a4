"""`guard push --pr` with the real `gh`, whose requests all go to a socket that the test serves."""

import json
import shutil
import tempfile
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingUnixStreamServer

import pytest

from guard.commands.push import BEGIN, END

URL = "https://github.invalid/acme/shop/pull/7"
REPOSITORY = {"id": "R1", "name": "shop", "owner": {"login": "acme"}, "viewerPermission": "WRITE"}


class GitHub(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.command == "PATCH":
            self.server.writes.append(request | {"path": self.path})
            data = {}
        elif "createPullRequest" in request["query"]:
            self.server.writes.append(request["variables"]["input"])
            data = {"createPullRequest": {"pullRequest": {"id": "P7", "url": URL}}}
        elif "pullRequests(" in request["query"]:
            data = {"repository": {"pullRequests": {"nodes": self.server.pulls}}}
        else:
            data = {"repository": REPOSITORY, "repo_000": REPOSITORY, "viewer": {"login": "dev"}}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"data": data}).encode())

    do_PATCH = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def github(finished):
    finished.add_origin()
    finished.git("remote", "set-url", "origin", "https://github.invalid/acme/shop.git")
    finished.git("remote", "set-url", "--push", "origin", "../origin.git")
    finished.env |= {"GH_HOST": "github.invalid", "GH_ENTERPRISE_TOKEN": "none", "GH_NO_UPDATE_NOTIFIER": "1"}
    finished.env["PATH"] += f":{Path(shutil.which('gh')).parent}"
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder, ThreadingUnixStreamServer(f"{folder}/s", GitHub) as server:
        finished.write({"../home/.config/gh/config.yml": f"http_unix_socket: {folder}/s\n"})
        server.pulls, server.writes = [], []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def pull(body, owner="acme"):
    return {"number": 7, "url": URL, "body": body, "headRepositoryOwner": {"login": owner}}


def test_a_pull_request_is_opened_with_the_report_though_another_fork_has_one(finished, github):
    github.pulls = [pull("Theirs.", owner="stranger")]
    assert URL in finished.decide("push --pr").stdout
    (made,) = github.writes
    assert (made["title"], made["baseRefName"], made["headRefName"]) == ("Count items", "main", "feature")
    assert finished.read(".ai/tasks/cart/final-report.md").strip() in made["body"]


@pytest.mark.parametrize("body", ["Mine.", f"Mine.\n\n{BEGIN}\nAn older report.\n{END}"])
def test_an_open_one_gets_the_new_report_and_keeps_the_persons_words(finished, github, body):
    github.pulls = [pull(body)]
    assert URL in finished.decide("push --pr").stdout
    (update,) = github.writes
    report = finished.read(".ai/tasks/cart/final-report.md").strip()
    assert update["path"].endswith("/repos/acme/shop/pulls/7")
    assert update["body"] == f"Mine.\n\n{BEGIN}\n{report}\n{END}"
