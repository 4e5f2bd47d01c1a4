"""What confines a run on this machine, and a person's choice to do without where nothing can."""

import os

from guard import person
from guard.confine import canary, wrapper
from guard.repo import Repo
from guard.util import paths

CLAUDE = "Claude Code's sandbox"
CODEX = "Codex's sandbox"
WRAPPER = f"guard's wrapper ({wrapper.NAME})"
OUTER = "a sandbox around guard"
UNCONFINED = "nothing, by a person's choice"
VARIABLE = "GUARD_UNCONFINED"


def for_checks(repo: Repo) -> str | None:
    """What confines test commands. None if nothing can, and no person has chosen to do without."""
    return WRAPPER if canary.wrapper_holds() else _last_resort(repo)


def for_claude(repo: Repo) -> str | None:
    return CLAUDE if canary.claude_holds() else for_checks(repo)


def for_codex(repo: Repo) -> str | None:
    return CODEX if canary.codex_holds() else _last_resort(repo)


def _last_resort(repo: Repo) -> str | None:
    if canary.is_inside_a_sandbox():
        return OUTER
    is_set_by_a_person = os.environ.get(VARIABLE) == "1" and not person.agent_marker()
    return UNCONFINED if is_set_by_a_person or paths.read(file(repo)) else None


def file(repo: Repo) -> str:
    return f"{repo.store}/unconfined"


def remember_unconfined(repo: Repo) -> None:
    paths.write(file(repo), "A person chose to run unconfined where no sandbox starts.\n")
