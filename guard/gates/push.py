"""Git's pre-push hook: refuses an agent's push, unless a person has said yes to just that one."""

import os
import subprocess
import sys
from collections.abc import Iterator

from guard import git, person, rules
from guard.evidence import base, trees
from guard.evidence.change import Change
from guard.gates import commit
from guard.gates.inspection import Inspection
from guard.policy import Policy
from guard.repo import Repo
from guard.rules import Finding
from guard.settings import Settings
from guard.util.json_objects import Json
from guard.util.patterns import name_matches


def check(repo: Repo, remote: list[str]) -> list[Finding]:
    """`remote` is the hook's arguments: a name and a URL. The refs are on standard input."""
    marker = person.agent_marker()
    if not marker or _is_allowed(repo):
        return []
    granted = person.grant().get("pushes")
    if not granted:
        cause = f"an agent started this push ({marker} is set)."
        return [Finding("push", "", f"{cause} {rules.RULES['push']} Do not look for another way.")]
    findings = []
    for _, new, ref, old in map(str.split, filter(str.strip, sys.stdin if remote else ())):
        is_forced = bool(old.strip("0")) and not (new.strip("0") and git.is_ancestor(repo, old, new))
        if not any(_covers(each, remote, ref, is_forced) for each in granted):
            what = f"{'a forced push or a deletion of ' if is_forced else ''}{ref} on {remote[0]}"
            message = f"the person was not asked about {what}. Push it in a call of its own."
            findings.append(Finding("push", "", message))
        elif new.strip("0"):
            findings += unfit(repo, new, remote[0])
    return findings


def _covers(push: Json, remote: list[str], ref: str, is_forced: bool) -> bool:
    is_named = any(name_matches(pattern, ref) for pattern in push["refs"])
    return push["remote"] in ("", *remote) and is_named and (push["force"] or not is_forced)


def unfit(repo: Repo, tip: str, remote: str) -> list[Finding]:
    """The secrets and forged records in the commits that a remote lacks. Those may have skipped a hook."""
    unpushed = (tip, "--not", f"--remotes={remote}")
    history = trees.edits_by_commit(repo, *unpushed)
    target = base.find(repo)
    trusted = target.commit if target else tip
    change = Change(repo, base.merge_base(repo, trusted, tip) or git.run(repo, "mktree"), tip)
    inspection = Inspection(change, trusted, "the base")
    inspection.judge([edit for edit in history if edit.new != trees.ABSENT], [])
    inspection.judge_messages(*unpushed)
    written = {(edit.path, edit.new) for edit in history}
    records = [edit for edit in change.record_edits if (edit.path, edit.new) in written]
    return [each for each in inspection.findings if each.rule == "secret"] + commit.forged(repo, records)


def _is_allowed(repo: Repo) -> bool:
    """Whether HEAD's `allow:` lists this `git push`, or a command that led to it."""
    policy = Policy(Settings.at(repo, "HEAD", "HEAD").rules())
    return bool(policy.allow) and "GUARD_ROLE" not in os.environ and rules.allows(list(_callers()), policy)


def _callers() -> Iterator[list[str]]:
    """The command lines of the processes above this one. A script also counts without its interpreter."""
    listing = subprocess.run(["ps", "-Aww", "-o", "pid=,ppid=,args="], capture_output=True).stdout
    rows = {row[0]: row[1:] for row in map(str.split, os.fsdecode(listing).splitlines())}
    pid = str(os.getppid())
    while pid in rows:
        pid, *words = rows.pop(pid)
        for command in filter(None, (words, words[1:])):
            yield [os.path.basename(command[0]), *command[1:]]
