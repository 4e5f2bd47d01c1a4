"""`guard hook pre-push`: refuses a push that an agent started. An agent's own hook is in `gates/hook.py`."""

import os
import subprocess
from collections.abc import Iterator

from guard import person, rules
from guard.findings import Outcome
from guard.gates import output
from guard.policy import Policy
from guard.repo import Repo
from guard.settings import Settings
from guard.util import git, paths


def run(client: str) -> int:
    marker = person.agent_marker()
    if not marker or _is_allowed(marker):
        return 0
    output.as_text(Outcome([rules.agents_push(marker)], [], "Checked who is pushing."))
    return 1


def _is_allowed(marker: str) -> bool:
    """Whether HEAD's `allow:` lists this `git push`, or a command of the agent's that led to it."""
    repo = Repo.holding(os.getcwd())
    if not repo or not git.commit(repo.root, "HEAD"):
        return False
    policy = Policy(Settings.at(repo, "HEAD", "HEAD").rules())
    if not policy.allow:
        return False
    commands = []
    for words in _callers(marker):
        for command in filter(None, (words, words[1:])):  # a script follows its interpreter
            commands.append([os.path.basename(command[0]), *command[1:]])
    return rules.allows(commands, policy)


def _callers(marker: str) -> Iterator[list[str]]:
    """The command lines of the processes above this one. With /proc, only those that are the agent's."""
    pid = os.getppid()
    while pid > 1:
        try:
            pid, words = _from_proc(pid, marker) if os.path.isdir("/proc/self") else _from_ps(pid)
        except (OSError, ValueError):  # it has ended, or is another user's
            return
        yield words


def _from_proc(pid: int, marker: str) -> tuple[int, list[str]]:
    """A process's parent and its words."""
    words = paths.text(f"/proc/{pid}/cmdline").rstrip("\0").split("\0")
    if len(words) == 1:  # npm and others write their own title, over their environment too
        words = words[0].split()
    elif f"\0{marker}=" not in "\0" + paths.text(f"/proc/{pid}/environ"):
        return 0, []
    _state, parent, *_ = paths.text(f"/proc/{pid}/stat").rpartition(")")[2].split()
    return int(parent), words


def _from_ps(pid: int) -> tuple[int, list[str]]:
    command = ["ps", "-ww", "-o", "ppid=", "-o", "args=", "-p", str(pid)]
    parent, *words = os.fsdecode(subprocess.run(command, capture_output=True, check=False).stdout).split()
    return int(parent), words
