"""`guard push`: shows unpushed commits and what CI will say, pushes, and opens the pull request."""

import json
import os
import re
import shlex
import shutil
import subprocess

from guard import git, person
from guard.errors import Declined, GuardError
from guard.evidence import base
from guard.evidence.change import Change
from guard.gates import ci, push
from guard.repo import Repo
from guard.sandbox.pushes import HOSTED
from guard.tasks import branches, registry
from guard.util import screen
from guard.util.text import line, markdown

BEGIN, END = "<!-- guard -->", "<!-- /guard -->"
MAX_BODY = 60_000  # GitHub takes 65,536 characters


def run(task: str | None, pr: bool) -> int:
    """Push a branch under its own name or onto a pull request's, never by force."""
    person.require("`guard push`")
    found = registry.find(Repo.here(), task) if task else None
    repo = found.repo if found else Repo.here()
    branch = found.branch if found else repo.branch()
    name = (found and found.push_to) or branch
    if not (head := git.commit(repo, f"refs/heads/{branch}")):
        raise GuardError("there is no branch with commits to push. Run `git switch -c NAME` and commit.")
    remote = branches.remote_for(repo, name)
    if git.commit(repo, f"refs/remotes/{remote}/{name}") == head and not pr:
        screen.say(f"{remote} already has all of {branch}.")
        return 0
    if unfit := push.unfit(repo, head, remote):
        raise Declined("\n".join(["nothing was pushed.", *map(str, unfit)]))
    commits = git.names(repo, "log", "--format=%h %s", head, "--not", f"--remotes={remote}", "--")
    notes = ci.forecast(repo, head)
    notes += ["Uncommitted changes stay behind."] if git.run(repo, "status", "--porcelain") else []
    draft = _draft(repo, name, head) if pr else None
    granted = [f"{len(commits)} new commit(s). {notes[0]}"]
    granted += [f"Then open or update its pull request into {draft[0]}: {draft[1]}"] if draft else []
    screen.section("Unpushed commits", commits)
    screen.say("\n".join(map(line, notes + granted[1:])))
    person.confirm(line(f"Push {name} to {remote}?"), granted, [head, git.run(repo, "remote", "-v")])
    if git.commit(repo, f"refs/heads/{branch}") != head:
        raise Declined(f"{branch} moved while you were asked. Run `guard push` again.")
    argv = ["git", "push", "--set-upstream", remote, f"refs/heads/{branch}:refs/heads/{name}"]
    if subprocess.run(argv, cwd=repo.root, env=git.environment()).returncode:  # it may ask for a password
        again = shlex.join(["git", "push", "--force-with-lease", remote, f"{branch}:{name}"])
        raise GuardError(f"git could not push. After a rebase or an amend, push with `{again}`.")
    if draft:
        screen.say(_publish(repo, remote, name, *draft), "good")
    return 0


def _draft(repo: Repo, branch: str, head: str) -> tuple[str, str, str]:
    """The base, the title and the body: from the newest task's report or, with none, from the commits."""
    if not shutil.which("gh"):
        raise GuardError("--pr needs GitHub's `gh`. Install it and run `gh auth login`, or leave --pr out.")
    target = base.require(repo)
    fork = base.merge_base(repo, target.commit, head)
    own = (head, f"^{target.commit}", "--")
    subjects = git.names(repo, "log", "--reverse", "--no-merges", "--format=%s", *own)
    if target.branch == branch or not (subjects and fork):
        raise GuardError(
            f"a pull request needs a branch with commits that {target.name} lacks. "
            "Run `git switch -c NAME` if you are on the base, and commit."
        )
    tasks = Change(repo, fork, head).tasks()
    for each in sorted(tasks, key=lambda each: each["task.md"].get("created", ""), reverse=True):
        for report in git.files_at(repo, head, [each.path("final-report.md")]).values():
            return target.branch, each.title(), os.fsdecode(report)
    return target.branch, subjects[0], "\n".join(f"- {markdown(each)}" for each in subjects)


def _publish(repo: Repo, remote: str, branch: str, target: str, title: str, body: str) -> str:
    """Open the pull request, or replace guard's part of an open one's description. Returns its address."""
    part = f"{BEGIN}\n{body[:MAX_BODY].strip()}\n{END}"
    hosted = HOSTED.fullmatch(git.config(repo, f"remote.{remote}.url"))
    owner = hosted[2].partition("/")[0] if hosted else ""
    listing = _gh(repo, "pr", "list", f"--head={branch}", "--json=number,url,body,headRepositoryOwner")
    for found in json.loads(listing):
        if owner and found["headRepositoryOwner"]["login"].lower() != owner.lower():  # another fork's
            continue
        body, count = re.subn(f"(?s){BEGIN}.*{END}", lambda _: part, found["body"])
        if not count:
            body = f"{body}\n\n{part}".strip()
        # An older `gh pr edit` also asks for classic projects, which GitHub refuses.
        address = f"repos/{{owner}}/{{repo}}/pulls/{found['number']}"
        _gh(repo, "api", "-X", "PATCH", address, "-F", "body=@-", stdin=body)
        return str(found["url"])
    has_upstream = "\n" in git.run(repo, "remote")
    head = f"{owner}:{branch}" if owner and has_upstream else branch
    options = (f"--base={target}", f"--head={head}", f"--title={title}", "--body-file=-")
    return _gh(repo, "pr", "create", *options, stdin=part)


def _gh(repo: Repo, *words: str, stdin: str = "") -> str:
    done = subprocess.run(["gh", *words], cwd=repo.root, input=os.fsencode(stdin), capture_output=True)
    if done.returncode:
        cure = "Fix that, and run `guard push --pr` again."
        raise GuardError(f"the branch is pushed, but `gh` failed: {os.fsdecode(done.stderr)}{cure}")
    return os.fsdecode(done.stdout).strip()
