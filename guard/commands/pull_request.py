"""Opens or updates a branch's pull request, through `gh`."""

import json
import os
import re
import shutil
import subprocess
from typing import NamedTuple

from guard.confine.pushes import HOSTED
from guard.errors import GuardError
from guard.evidence import base
from guard.evidence.change import Change
from guard.repo import Repo
from guard.util import git
from guard.util.text import markdown

BEGIN, END = "<!-- guard -->", "<!-- /guard -->"
MAX_BODY = 60_000  # GitHub takes 65,536 characters


class Draft(NamedTuple):
    base: str
    title: str
    body: str


def draft(repo: Repo, branch: str, head: str) -> Draft:
    """Draft the pull request from the newest task's report or, with none, from the commits' subjects."""
    if not shutil.which("gh"):
        raise GuardError("--pr needs GitHub's `gh`. Install it and run `gh auth login`, or leave --pr out.")
    target = base.require_base(repo, None)
    fork = base.merge_bases(repo, target, head)[0]
    subjects = git.log(repo.root, fork, head)
    if target.is_branch(branch) or not subjects:
        cure = "Run `git switch -c NAME` if you are on the base, and commit."
        raise GuardError(f"a pull request needs a branch with commits that {target.name} lacks. {cure}")
    if reported := [each for each in Change(repo, fork, head).tasks() if each.has("final-report.md")]:
        newest = max(reported, key=lambda each: each.header()["created"])
        return Draft(target.local_name, newest.title(), newest.text("final-report.md"))
    return Draft(target.local_name, subjects[0], "\n".join(f"- {markdown(each)}" for each in subjects))


def publish(repo: Repo, remote: str, branch: str, new: Draft) -> str:
    """Open the pull request, or replace guard's part of an open one's description. Returns its address."""
    part = f"{BEGIN}\n{new.body[:MAX_BODY].strip()}\n{END}"
    hosted = HOSTED.fullmatch(git.config(repo.root, f"remote.{remote}.url"))
    owner = hosted[2].partition("/")[0] if hosted else ""
    listing = _gh(
        repo, "list", f"--head={branch}", "--state=open", "--json=number,url,body,headRepositoryOwner"
    )
    for found in json.loads(listing):
        found_owner = (found.get("headRepositoryOwner") or {}).get("login", owner)
        if owner and found_owner.lower() != owner.lower():  # another fork's branch of the same name
            continue
        old = found.get("body") or ""
        body, count = re.subn(f"(?s){BEGIN}.*{END}", lambda _: part, old)
        if not count:
            body = f"{old}\n\n{part}".strip()
        _gh(repo, "edit", str(found["number"]), "--body-file=-", body=body)
        return str(found.get("url", ""))
    may_be_a_fork = owner and len(git.remotes(repo.root)) > 1
    head = f"{owner}:{branch}" if may_be_a_fork else branch
    options = [f"--base={new.base}", f"--head={head}", f"--title={new.title}", "--body-file=-"]
    return _gh(repo, "create", *options, body=part)


def _gh(repo: Repo, *words: str, body: str = "") -> str:
    done = subprocess.run(["gh", "pr", *words], cwd=repo.root, input=os.fsencode(body), capture_output=True)
    if done.returncode:
        cure = "Fix that, and run `guard push --pr` again."
        raise GuardError(
            f"the branch is pushed, but `gh pr {words[0]}` failed: {os.fsdecode(done.stderr)}{cure}"
        )
    return os.fsdecode(done.stdout).strip()
