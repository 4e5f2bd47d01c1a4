"""Reads pull requests and their review comments through `gh`. Nothing here writes to GitHub."""

import email
import json
import shutil
import subprocess
import time
from collections.abc import Iterator

from guard import git
from guard.errors import GuardError
from guard.repo import Repo
from guard.util.json_objects import Json

SECONDS = 60
SIGNED_OUT = 4  # gh's exit code
PLAIN_OUTPUT = {"NO_COLOR": "1", "CLICOLOR_FORCE": "0", "GH_FORCE_TTY": "", "GH_NO_UPDATE_NOTIFIER": "1"}

# Each query names the list that is paged `parent.page`.
PULLS = """query($owner: String!, $name: String!, $after: String) {
  parent: repository(owner: $owner, name: $name) {
    page: pullRequests(states: OPEN, first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { id number viewerDidAuthor headRefName headRefOid baseRefOid } } } }"""
PAGE_OF_COMMENTS = """ fragment Comments on PullRequestReviewCommentConnection {
  pageInfo { hasNextPage endCursor }
  nodes { id body state isMinimized author { __typename login } editor { __typename login } } }"""
THREADS = """query($id: ID!, $after: String) {
  parent: node(id: $id) { ... on PullRequest {
    page: reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { id isResolved path line comments(first: 100) { ...Comments } } } } } }"""
COMMENTS = """query($id: ID!, $after: String) {
  parent: node(id: $id) { ... on PullRequestReviewThread {
    page: comments(first: 100, after: $after) { ...Comments } } } }"""


class RateLimited(GuardError):
    def __init__(self, until: float) -> None:
        super().__init__("GitHub's rate limit is reached.")
        self.until = until


class Refused(GuardError):
    """GitHub answered 403 or 404."""


def own_pull_requests(repo: Repo) -> list[Json]:
    pulls = _nodes(repo, PULLS, "-F", "owner={owner}", "-F", "name={repo}")
    return [pull for pull in pulls if pull["viewerDidAuthor"]]


def open_comments(repo: Repo, pull: Json) -> Iterator[Json]:
    """List the comments of unresolved threads with their places, without drafts and hidden ones."""
    for thread in _nodes(repo, THREADS + PAGE_OF_COMMENTS, "-f", f"id={pull['id']}"):
        if thread["isResolved"]:
            continue
        comments = thread["comments"]["nodes"]
        if thread["comments"]["pageInfo"]["hasNextPage"]:
            comments = _nodes(repo, COMMENTS + PAGE_OF_COMMENTS, "-f", f"id={thread['id']}")
        for comment in comments:
            if comment["state"] == "SUBMITTED" and not comment["isMinimized"]:
                yield comment | {"thread": thread["id"], "file": thread["path"], "line": thread["line"]}


def login(actor: Json | None) -> str:
    """Return a user's name as the REST API spells it, so that an app cannot pass for a user."""
    if not actor:
        return ""
    return f"{actor['login']}[bot]" if actor["__typename"] == "Bot" else str(actor["login"])


def can_write(repo: Repo, name: str) -> bool:
    """Ask whether a user has write access, which a comment's `authorAssociation` does not tell."""
    if not name or name.endswith("[bot]"):
        return False
    try:
        answer = _api(repo, f"repos/{{owner}}/{{repo}}/collaborators/{name}/permission")
    except Refused:
        return False
    return answer["permission"] in ("admin", "write")


def _nodes(repo: Repo, query: str, *fields: str) -> Iterator[Json]:
    """Fetch a list page by page. `gh --paginate` would hide the headers that name a rate limit."""
    after: list[str] = []
    while True:
        page = _api(repo, "graphql", "-f", f"query={query}", *fields, *after)["data"]["parent"]["page"]
        yield from page["nodes"]
        if not page["pageInfo"]["hasNextPage"]:
            return
        after = ["-f", f"after={page['pageInfo']['endCursor']}"]


def _api(repo: Repo, *arguments: str) -> Json:
    if not shutil.which("gh"):
        raise GuardError("`review_comments` needs GitHub's `gh` on the worker's PATH. Install it.")
    argv = ["gh", "api", "--include", *arguments]
    env = git.environment() | PLAIN_OUTPUT
    try:
        done = subprocess.run(
            argv, cwd=repo.root, env=env, input="", capture_output=True, encoding="utf-8", timeout=SECONDS
        )
    except subprocess.TimeoutExpired:
        raise GuardError(f"GitHub did not answer within {SECONDS} s.") from None
    head, _, body = done.stdout.partition("\n\n")
    if done.returncode == 0:
        return dict(json.loads(body))
    status_line, _, rest = head.partition("\n")
    status = "".join(status_line.split()[1:2])
    headers = email.message_from_string(rest)
    if done.returncode == SIGNED_OUT or status == "401":
        raise GuardError("`gh` is signed out. Run `gh auth login`.")
    if headers["retry-after"]:
        raise RateLimited(time.time() + int(headers["retry-after"]))
    if headers["x-ratelimit-remaining"] == "0":
        raise RateLimited(int(headers["x-ratelimit-reset"]))
    if status == "429" or "rate limit" in done.stderr.lower():
        raise RateLimited(time.time() + 900)
    raise (Refused if status in ("403", "404") else GuardError)(f"`gh api` failed: {done.stderr.strip()}")
