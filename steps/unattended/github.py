"""Reads pull requests and their review comments through `gh`. Nothing here writes to GitHub."""

import json
import os
import re
import subprocess
from collections.abc import Iterator

from guard import git
from guard.errors import GuardError
from guard.repo import Repo
from guard.util.json_objects import Json

SECONDS = 300
PLAIN_OUTPUT = {"NO_COLOR": "1", "CLICOLOR_FORCE": "0", "GH_FORCE_TTY": "", "GH_NO_UPDATE_NOTIFIER": "1"}

# Each query names the list that is paged `parent.page`.
PULLS = """query($owner: String!, $name: String!, $endCursor: String) {
  parent: repository(owner: $owner, name: $name) {
    page: pullRequests(states: OPEN, first: 100, after: $endCursor) {
      pageInfo { hasNextPage endCursor }
      nodes { id number viewerDidAuthor headRefName headRefOid baseRefOid } } } }"""
THREADS = """query($id: ID!, $endCursor: String) {
  parent: node(id: $id) { ... on PullRequest {
    page: reviewThreads(first: 100, after: $endCursor) {
      pageInfo { hasNextPage endCursor }
      nodes { id isResolved path line comments(last: 100) {
        nodes { id body state isMinimized
          author { __typename login } editor { __typename login } } } } } } } }"""


def own_pull_requests(repo: Repo) -> list[Json]:
    pulls = _nodes(repo, PULLS, "-F", "owner={owner}", "-F", "name={repo}")
    return [pull for pull in pulls if pull["viewerDidAuthor"]]


def open_comments(repo: Repo, pull: Json) -> Iterator[Json]:
    """List the comments of unresolved threads with their places, without drafts and hidden ones."""
    for thread in _nodes(repo, THREADS, "-f", f"id={pull['id']}"):
        for comment in [] if thread["isResolved"] else thread["comments"]["nodes"]:
            if comment["state"] == "SUBMITTED" and not comment["isMinimized"]:
                yield comment | {"thread": thread["id"], "file": thread["path"], "line": thread["line"]}


def login(actor: Json | None) -> str:
    """Return a user's name as the REST API spells it, so that an app cannot pass for a user."""
    if not actor:
        return ""
    return f"{actor['login']}[bot]" if actor["__typename"] == "Bot" else str(actor["login"])


def can_write(repo: Repo, name: str) -> bool:
    """Ask whether a user has write access, which a comment's `authorAssociation` does not tell."""
    path = f"repos/{{owner}}/{{repo}}/collaborators/{name}/permission"
    try:
        answers = _api(repo, path, "--jq", "{permission}")
    except GuardError as error:
        if re.search(r"HTTP 40[34]", str(error)) and "rate limit" not in str(error):
            return False
        raise
    return answers[0]["permission"] in ("admin", "write")


def _nodes(repo: Repo, query: str, *fields: str) -> list[Json]:
    paging = ("--paginate", "--jq", ".data.parent.page.nodes[]")
    return _api(repo, "graphql", *paging, "-f", f"query={query}", *fields)


def _api(repo: Repo, *arguments: str) -> list[Json]:
    env = git.environment() | PLAIN_OUTPUT
    argv = ["gh", "api", *arguments]
    done = subprocess.run(argv, cwd=repo.root, env=env, input=b"", capture_output=True, timeout=SECONDS)
    if done.returncode:
        raise GuardError(f"`gh api` failed: {os.fsdecode(done.stderr).strip()}")
    return list(map(json.loads, done.stdout.splitlines()))
