"""Finds the gates that are off by reading their files, and puts git's hooks back."""

import fcntl
import os
import re

from guard import clients
from guard.errors import GuardError, describe
from guard.gates.cache import is_adopted
from guard.repo import Repo
from guard.setup import agents, githooks, hookfile, launcher
from guard.setup.launcher import GIT_HOOKS
from guard.setup.ledger import Ledger
from guard.util import git, paths

INIT = "Run `guard init`."


def repair(repo: Repo) -> list[str]:
    """Put git's hooks back if another tool dropped them. Returns what was done, and what is still off."""
    if launcher.is_installed(repo):
        return repair_git_hooks(repo) + _dead_clients(repo)
    return dead(repo)


def dead(repo: Repo) -> list[str]:
    """A line for each gate that is off in a repository that uses guard. Nothing is written."""
    if not uses_guard(repo):
        return []
    hooks = git.hooks_folder(repo.root)
    return _lines({hook: git_fault(repo, hooks, hook) for hook in GIT_HOOKS}) + _dead_clients(repo)


def _dead_clients(repo: Repo) -> list[str]:
    installed = filter(agents.is_installed, clients.CLIENTS + clients.GUESTS)
    return _lines({name: client_fault(repo, name) for name in installed})


def _lines(faults: dict[str, str | None]) -> list[str]:
    return [f"guard's {name} gate is off: {fault}" for name, fault in faults.items() if fault]


def uses_guard(repo: Repo) -> bool:
    return launcher.is_installed(repo) or is_adopted(repo)


def repair_git_hooks(repo: Repo) -> list[str]:
    """Put git's hooks back in a clone where `guard init` has run. Returns what was done."""
    lock = os.open(repo.store, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)  # an agent's calls can run side by side
        ledger = Ledger(repo)
        githooks.restore(ledger)
    except (OSError, GuardError) as error:
        return [f"guard could not put its git hooks back: {describe(error)}"]
    finally:
        os.close(lock)
    return [f"guard renewed {done}" for done in ledger.done]


def git_fault(repo: Repo, hooks: str, hook: str) -> str | None:
    """Why git would not start guard from this folder of hooks, with the cure."""
    if githooks.runs_guard(hooks, hook):
        return None
    return f"{os.path.relpath(f'{hooks}/{hook}', repo.root)} does not run guard. {INIT}"


def client_fault(repo: Repo, name: str) -> str | None:
    """Why a client would not start guard at each of its events, with the cure."""
    client = clients.load(name)
    try:
        missing = [event for event in (client.event, *client.later_events) if not commands(repo, name, event)]
    except GuardError as error:
        return str(error)
    if missing:
        return f"{client.settings} does not run guard at every {', '.join(missing)}. {INIT}"
    for file in client.switch_files(repo):
        if found := re.search(client.switch, paths.text(file), re.MULTILINE):
            if not found[1]:  # the first file that sets the switch decides, and this one leaves hooks on
                return None
            return f"`{found[0].strip()}` in {file} switches hooks off. Remove it."
    return None


def commands(repo: Repo, name: str, event: str) -> list[str]:
    """Guard's commands that a client runs at this event, whatever the tool."""
    groups = []
    for file in clients.load(name).hook_files(repo):
        settings = hookfile.load(paths.text(file), os.path.relpath(file, repo.root))
        groups += settings["hooks"].get(event, [])
    return hookfile.commands([group for group in groups if group.get("matcher", "") in ("", "*", ".*")])
